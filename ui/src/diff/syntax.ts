// Syntax colours, one line at a time, so that only the lines in view cost anything.

import type { createLowlight } from "lowlight";

export interface Piece {
  text: string;
  colour: string;
}

type Highlighter = ReturnType<typeof createLowlight>;
type Nodes = ReturnType<Highlighter["highlight"]>["children"];

const LONGEST_COLOURED = 400;
let make: (() => Highlighter) | undefined;
let highlighter: Highlighter | undefined;

function flattened(nodes: Nodes, colour: string): Piece[] {
  return nodes.flatMap((node) => {
    if (node.type === "element")
      return flattened(node.children, String(node.properties.className).replaceAll(",", " "));
    return node.type === "text" ? [{ text: node.value, colour }] : [];
  });
}

/** Until then, lines have no colours. */
export async function loadGrammars(): Promise<void> {
  make = (await import("./grammars.ts")).makeHighlighter;
}

export function coloured(path: string, line: string): Piece[] {
  highlighter ??= make?.();
  const extension = /\.(\w+)$/.exec(path)?.[1] ?? "";
  if (line.length > LONGEST_COLOURED || !highlighter?.registered(extension))
    return [{ text: line, colour: "" }];
  return flattened(highlighter.highlight(extension, line).children, "");
}
