// Long plain text, such as a log, with a search box.

import { type Child, h } from "./dom.ts";
import { clipped, lines } from "./format.ts";
import { virtualList } from "./virtual-list.ts";

const LONGEST_LINE = 2000;

export interface TextView {
  element: HTMLElement;
  setText(text: string): void;
}

export function textView(label: string, ...tools: Child[]): TextView {
  const list = virtualList(label, 19, "code");
  const search = h("input", { type: "search", placeholder: "Find", "aria-label": `Find in ${label}` });
  const tally = h("span", { class: "dim", role: "status" });
  let all: string[] = [];
  let matches: number[] = [];
  let current = 0;

  function draw(): void {
    const wanted = search.value.toLowerCase();
    matches = wanted
      ? all.flatMap((line, index) => (line.toLowerCase().includes(wanted) ? [index] : []))
      : [];
    current = matches.length && (current + matches.length) % matches.length;
    tally.textContent = wanted && (matches.length ? `${current + 1} of ${matches.length}` : "No match");
    const found = new Set(matches);
    const width = all.reduce((most, line) => Math.max(most, line.length), 0);
    const row = (index: number) => {
      const state = index === matches[current] ? "found current" : found.has(index) ? "found" : "";
      return h("div", `text-line ${state}`, clipped(all[index] ?? "", LONGEST_LINE));
    };
    list.setRows(all.length, row, Math.min(width, LONGEST_LINE) + 4);
  }

  function find(position: number): void {
    current = position;
    draw();
    const line = matches[current];
    if (line !== undefined) list.reveal(line);
  }

  search.addEventListener("input", () => find(0));
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") find(current + (event.shiftKey ? -1 : 1));
  });

  return {
    element: h("div", "fill", h("div", "toolbar", search, tally, h("span", "end"), tools), list.element),
    setText(text) {
      all = lines(text);
      draw();
    },
  };
}
