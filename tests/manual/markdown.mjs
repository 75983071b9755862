// Reads the manual's pages.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { repository } from "../support/index.mjs";

/** Their paths from the repository's root. */
export const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(repository, "docs"), { recursive: true }).map((name) => join("docs", name)),
].filter((path) => path.endsWith(".md"));

/**
 * A page's Markdown tokens of these types, at any depth and in order.
 * @param {string} page
 * @param {string[]} types
 */
export function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(repository, page), "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/**
 * The lines of a shell block, with continued ones joined.
 * @param {string} block
 */
export const linesOf = (block) => block.replaceAll("\\\n", "").split("\n").filter(Boolean);
