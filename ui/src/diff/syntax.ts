// Syntax colours, one line at a time, so that only the lines in view cost anything.

import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";

export interface Piece {
  text: string;
  colour: string;
}

type Highlighter = ReturnType<typeof createLowlight>;
type Nodes = ReturnType<Highlighter["highlight"]>["children"];

const LONGEST_COLOURED = 400;
const GRAMMARS = { bash, c: cpp, go, ini, java, javascript, json, python, ruby, rust, typescript, xml, yaml };
let highlighter: Highlighter | undefined;

function flattened(nodes: Nodes, colour: string): Piece[] {
  return nodes.flatMap((node) => {
    if (node.type === "element")
      return flattened(node.children, String(node.properties.className).replaceAll(",", " "));
    return node.type === "text" ? [{ text: node.value, colour }] : [];
  });
}

export function coloured(path: string, line: string): Piece[] {
  highlighter ??= createLowlight(GRAMMARS);
  const extension = /\.(\w+)$/.exec(path)?.[1] ?? "";
  if (line.length > LONGEST_COLOURED || !highlighter.registered(extension))
    return [{ text: line, colour: "" }];
  return flattened(highlighter.highlight(extension, line).children, "");
}
