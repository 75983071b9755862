// Lays a diff out as equally tall rows.

import type { FileDiff } from "../generated/engine.ts";
import { type Matched, matched } from "./line.ts";

export type Row = { file: FileDiff } & (
  | { type: "file" }
  | { type: "note" | "gap"; text: string }
  | { type: "line"; shown: Matched }
  | { type: "pair"; left?: Matched; right?: Matched }
);

export function whyNoLines(file: FileDiff): string | null {
  if (file.binary) return "A binary file, so its contents are not shown.";
  if (file.tooLarge) return "Too large to show. Open the file to read it.";
  if (file.added + file.removed > 0) return null;
  return file.kind === "renamed" ? "Renamed, with the same contents." : "No line changed.";
}

function sideBySide(file: FileDiff, shown: Matched): Row[] {
  const { line, partner } = shown;
  if (line.kind === "context") return [{ file, type: "pair", left: shown, right: shown }];
  if (line.kind === "added") return partner ? [] : [{ file, type: "pair", right: shown }];
  return [{ file, type: "pair", left: shown, right: partner && { line: partner, partner: line } }];
}

export function rowsOf(files: FileDiff[], split: boolean): Row[] {
  return files.flatMap((file): Row[] => {
    const note = whyNoLines(file);
    const hunks = file.hunks.flatMap((hunk, index): Row[] => {
      const lines = matched(hunk).flatMap((shown): Row[] =>
        split ? sideBySide(file, shown) : [{ file, type: "line", shown }],
      );
      return index ? [{ file, type: "gap", text: hunk.header }, ...lines] : lines;
    });
    return [{ file, type: "file" }, ...(note ? [{ file, type: "note", text: note } as const] : hunks)];
  });
}
