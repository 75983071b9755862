// Markdown from agents is drawn from the lexer's tokens. Raw HTML stays text, and no image is fetched.

import type { Lexer, MarkedToken, Token, Tokens } from "marked";
import { type Child, h } from "./dom.ts";
import { isWebAddress } from "./format.ts";

/** The lexer is slow on hostile input, so longer text is shown as it is. */
const LONGEST_PARSED = 40_000;
const ENTITIES: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  "#39": "'",
  nbsp: "\u00a0",
};

let lexer: typeof Lexer | undefined;

export async function loadLexer(): Promise<void> {
  lexer = (await import("./lexer.ts")).Lexer;
}

export function markdown(source: string): Child {
  const plain = () => h("p", "as-typed", source);
  if (source.length > LONGEST_PARSED) return plain();
  if (!lexer) {
    const meanwhile = plain();
    void loadLexer().then(() => meanwhile.replaceWith(...h("div", {}, markdown(source)).childNodes));
    return meanwhile;
  }
  try {
    return nodes(lexer.lex(source, { gfm: true, breaks: true }));
  } catch {
    return plain();
  }
}

function nodes(tokens: Token[]): Child[] {
  return tokens.map((token) => node(token as MarkedToken));
}

function node(token: MarkedToken): Child {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return h("p", {}, nodes(token.tokens));
    case "heading":
      return h("p", `heading level-${token.depth}`, nodes(token.tokens));
    case "text":
      return token.tokens ? nodes(token.tokens) : decoded(token.text);
    case "escape":
      return token.text;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, {}, nodes(token.tokens));
    case "br":
    case "hr":
      return h(token.type);
    case "codespan":
      return h("code", {}, token.text);
    case "code":
      return h("pre", {}, h("code", {}, token.text));
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "list": {
      const items = token.items.map((item) => h("li", {}, nodes(item.tokens)));
      return token.ordered ? h("ol", { start: token.start }, items) : h("ul", {}, items);
    }
    case "link":
      return link(token.href, nodes(token.tokens));
    case "image":
      return link(token.href, token.text || token.href);
    case "table":
      return table(token);
    case "html":
      return h(token.block ? "p" : "span", "as-typed", token.raw);
    default:
      return token.raw;
  }
}

function decoded(text: string): string {
  return text.replace(
    /&(#?\w+);/g,
    (whole, name: string) => (Object.hasOwn(ENTITIES, name) && ENTITIES[name]) || whole,
  );
}

/** The page hands clicks on these to the engine. It never follows one itself. */
function link(address: string, label: Child): Child {
  return isWebAddress(address) ? h("a", { href: address, title: address }, label) : label;
}

function table({ header, rows }: Tokens.Table): Child {
  const row = (tag: "th" | "td", cells: Tokens.TableCell[]) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, {}, nodes(cell.tokens))),
    );
  return h(
    "table",
    {},
    h("thead", {}, row("th", header)),
    h(
      "tbody",
      {},
      rows.map((cells) => row("td", cells)),
    ),
  );
}
