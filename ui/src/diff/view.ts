// A whole diff: its file list, and its lines inline or side by side.

import type { DiffLine, DiffPage, FileDiff } from "../generated/engine.ts";
import { type Child, h, setChildren, styled } from "../lib/dom.ts";
import { count } from "../lib/format.ts";
import { remember, remembered } from "../lib/preferences.ts";
import { reportProblem } from "../lib/problem.ts";
import { virtualList } from "../lib/virtual-list.ts";
import { button, emptyState } from "../lib/widgets.ts";
import { fileName, tally } from "./excerpt.ts";
import { drawLine, LONGEST_LINE, lineNumber, type Marks, type Matched, markOn } from "./line.ts";
import { type Row, rowsOf } from "./rows.ts";

const FIRST_LINES = 300;
const FILE_ROW = 24;

export interface DiffSource {
  /** With a limit, every file is listed but only so many lines come. */
  load(mostLines: number | null): Promise<DiffPage>;
  marks?: Marks;
  /** Where to start. */
  place?: { file: string; line: number | null };
  openFile?(path: string): unknown;
  comment?(path: string, line: DiffLine): void;
}

/** Shows the first lines at once. The rest follow after those are drawn. */
export async function diffView(source: DiffSource): Promise<Child> {
  const first = await source.load(source.place ? null : FIRST_LINES);
  if (!first.files.length)
    return emptyState("No file changed", "Changes appear here once an agent has made some.");
  const { marks = new Map(), comment, openFile } = source;
  const list = virtualList("Changed lines", 20, "diff code");
  let { files } = first;
  let split = remembered("diff") === "split";
  let rows: Row[] = [];
  let wanted = source.place;

  function line(file: FileDiff, shown: Matched | undefined, side?: "old" | "new"): HTMLElement {
    if (!shown) return h("div", "diff-line absent");
    const number = (side && shown.line[side]) || lineNumber(shown.line);
    const element = drawLine(file.path, shown, markOn(marks, file.path, shown), number);
    const label = `Comment on line ${number}`;
    const opener =
      comment &&
      h(
        "button",
        {
          class: "number",
          title: label,
          "aria-label": label,
          tabindex: -1,
          onclick: () => comment(file.path, shown.line),
        },
        number,
      );
    if (opener) element.firstChild?.replaceWith(opener);
    return element;
  }

  function drawRow(index: number): HTMLElement {
    const row = rows[index];
    if (!row) return h("div");
    if (row.type === "line") return line(row.file, row.shown);
    if (row.type === "pair")
      return h("div", "diff-pair", line(row.file, row.left, "old"), line(row.file, row.right, "new"));
    if (row.type !== "file") return h("div", `diff-${row.type}`, row.text);
    const open =
      openFile &&
      row.file.kind !== "deleted" &&
      button("Open ↗", () => openFile(row.file.path), {
        class: "quiet end",
        "aria-label": `Open ${row.file.path}`,
      });
    return h("div", "diff-file", h("div", "line", fileName(row.file), open));
  }

  function reveal(place: typeof wanted): void {
    wanted = place;
    if (!place) return;
    const inFile = (row: Row) => row.file.path === place.file;
    const numberOf = (row: Row) =>
      (row.type === "line" ? row.shown : row.type === "pair" ? (row.right ?? row.left) : undefined)?.line;
    const exact = rows.findIndex(
      (row) => inFile(row) && place.line !== null && numberOf(row)?.new === place.line,
    );
    if (exact >= 0) list.reveal(exact);
    else list.reveal(Math.max(0, rows.findIndex(inFile)), "top");
  }

  function draw(): void {
    rows = rowsOf(files, split);
    const width = rows.reduce(
      (most, row) => (row.type === "line" ? Math.max(most, row.shown.line.text.length) : most),
      0,
    );
    list.setRows(rows.length, drawRow, split ? 0 : Math.min(width, LONGEST_LINE) + 20);
    const layout = (label: string, isSplit: boolean) => {
      const choose = () => {
        split = isSplit;
        remember("diff", split ? "split" : "inline");
        draw();
        layouts.querySelector<HTMLElement>("[aria-pressed=true]")?.focus();
      };
      return button(label, choose, { class: "quiet", "aria-pressed": split === isSplit });
    };
    setChildren(layouts, layout("Inline", false), layout("Side by side", true));
  }

  const layouts = h("span", "end");
  const fileList = virtualList("Changed files", FILE_ROW, "file-list");
  styled(fileList.element, { height: `${Math.min(files.length, 5) * FILE_ROW + 1}px` });
  fileList.setRows(files.length, (index) => {
    const file = files[index];
    return file
      ? button(
          [fileName(file), h("span", "end"), tally(file)],
          () => reveal({ file: file.path, line: null }),
          "quiet",
        )
      : h("div");
  });
  new ResizeObserver(() => styled(list.element, { "--view": `${list.element.clientWidth}px` })).observe(
    list.element,
  );
  if (comment) walkByKeyboard(list.element);
  draw();
  reveal(wanted);

  async function loadRest(): Promise<void> {
    ({ files } = await source.load(null));
    draw();
    reveal(wanted);
  }
  if (first.cut) requestAnimationFrame(() => setTimeout(() => loadRest().catch(reportProblem)));

  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  const totals = tally({ added: sum("added"), removed: sum("removed"), binary: false });
  return [
    h("div", "toolbar", h("span", "dim", count(files.length, "file")), totals, layouts),
    files.length > 1 && fileList.element,
    list.element,
  ];
}

/** Enter moves into the line numbers, and the arrow keys move among them. */
function walkByKeyboard(list: HTMLElement): void {
  list.addEventListener("keydown", (event) => {
    const numbers = [...list.querySelectorAll<HTMLElement>("button.number")];
    const at = numbers.indexOf(event.target as HTMLElement);
    const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
    if (event.target === list && event.key === "Enter") {
      numbers
        .find((number) => number.getBoundingClientRect().top >= list.getBoundingClientRect().top)
        ?.focus();
    } else if (at >= 0 && step) numbers[at + step]?.focus();
    else return;
    event.preventDefault();
  });
}
