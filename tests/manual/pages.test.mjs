// The manual's links lead somewhere, and its commands are today's.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { program, repository, sandbox } from "../support/index.mjs";
import { linesOf, PAGES, tokensOf } from "./markdown.mjs";

const exists = (path) => existsSync(join(repository, path));

/** As GitHub names a heading. */
const anchorOf = ({ text }) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, "")
    .replaceAll(" ", "-");

const links = PAGES.flatMap((page) =>
  tokensOf(page, "link", "image")
    .filter(({ href }) => !/^[a-z]+:/.test(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");
      return { page, href, anchor, target: path ? join(dirname(page), path) : page };
    }),
);

const WORD = /"[^"]*"|'[^']*'|[^\s"'&;#()<>]+/g;

/** In a synopsis, brackets hold what is optional and a bar parts flags. Any other bar ends the command. */
function argumentsOf(text) {
  const words = text.match(WORD) ?? [];
  const end = words.findIndex((word, at) => word.startsWith("|") && !words[at + 1]?.startsWith("--"));
  const bare = (word) => (/^["']/.test(word) ? word.slice(1, -1) : word.replace(/[[\]|…]|\.\.\.$/g, ""));
  return (end < 0 ? words : words.slice(0, end)).map(bare).filter(Boolean);
}

/** The words of each command of these programs that a page gives, with that page. */
function commandsOf(programs) {
  const command = new RegExp(
    String.raw`(?:^ *|&& |\| |\$\(|; )(${programs})((?: +(?:${WORD.source}))*)`,
    "g",
  );
  const found = new Map();
  for (const page of PAGES) {
    for (const { type, lang, text } of tokensOf(page, "code", "codespan")) {
      // The reference is generated from the commands, so only its examples can be wrong.
      const isExample = (line) => page.endsWith("commands.md") && line.startsWith("  umpire ");
      const isTyped = (line) => type === "codespan" || ["sh", "yaml"].includes(lang) || isExample(line);
      for (const line of linesOf(text).filter(isTyped)) {
        for (const [, name, rest] of line.replace(/(\S) {3,}[a-z].*/, "$1").matchAll(command)) {
          const words = argumentsOf(rest);
          found.set([name, ...words].join(" "), { page, name, words });
        }
      }
    }
  }
  return found;
}

test("every link leads to a file and a heading", () => {
  const isSound = ({ target, anchor }) =>
    exists(target) && (!anchor || tokensOf(target, "heading").map(anchorOf).includes(anchor));
  assert.ok(links.length > 100);
  assert.deepEqual(
    links.filter((link) => !isSound(link)).map(({ page, href }) => `${page}: ${href}`),
    [],
  );
});

test("another page links to every page", () => {
  const isLinked = (path) => links.some(({ page, target }) => target === path && page !== path);
  assert.deepEqual(
    PAGES.filter((page) => page !== "README.md" && !isLinked(page)),
    [],
  );
});

test("every command of umpire and hermes-coding parses", async (t) => {
  const [box, commands, refused] = [sandbox(t), commandsOf("umpire|hermes-coding"), []];
  assert.ok(commands.size > 100);
  for (const [line, { page, name, words }] of commands) {
    // A placeholder may stand for a number. With --help a command reads its words, and does nothing.
    const args = words.map((word) => (/^[A-Z]+$/.test(word) ? "1" : word));
    const { code, stderr } = await box.start(program(name), [...args, "--help"]);
    if (code !== 0) refused.push(`${page}: ${line}: ${stderr.split("\n")[0]}`);
  }
  assert.deepEqual(refused, []);
});

test("every task of cargo xtask exists", () => {
  const source = readFileSync(join(repository, "src-tauri/crates/xtask/src/main.rs"), "utf8");
  const arms = [...source.matchAll(/^ +\[(".*)\] => /gm)].map(([, arm]) => arm.split(", "));
  const variables = {
    part: (word) => word === "rust" || exists(`tests/${word}`),
    name: (word) => exists(`tests/bench/${word}.bench.mjs`),
    folder: () => true,
  };
  const fits = (part, word) =>
    part === `"${word}"` || (part in variables && (/^[A-Z]+$/.test(word) || variables[part](word)));
  const isTask = (words) =>
    arms.some((arm) => {
      const fixed = arm.filter((part) => !part.endsWith(".."));
      const isWhole =
        fixed.length < arm.length ? words.length >= fixed.length : words.length === fixed.length;
      return isWhole && fixed.every((part, index) => fits(part, words[index]));
    });
  const commands = [...commandsOf("cargo xtask")];
  assert.ok(commands.length > 5);
  assert.deepEqual(
    commands
      .filter(([, { words }]) => words.length > 0 && !isTask(words))
      .map(([line, { page }]) => `${page}: ${line}`),
    [],
  );
});
