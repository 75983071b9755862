// A scrolling list of equally tall rows that draws only those in view.

import { h, styled } from "./dom.ts";
import { afterPress } from "./press.ts";

/** Drawn beyond each edge, so that scrolling shows no gap. */
const SPARE_PIXELS = 400;

export interface VirtualList {
  element: HTMLElement;
  /** `characters` is the length of the longest row, for lists that scroll sideways. */
  setRows(count: number, draw: (index: number) => HTMLElement, characters?: number): void;
  reveal(index: number, where?: "top" | "middle"): void;
}

export function virtualList(label: string, rowHeight: number, className = ""): VirtualList {
  const rows = h("div", "virtual-rows");
  const element = h(
    "div",
    { class: `virtual ${className}`, tabindex: 0, role: "group", "aria-label": label },
    rows,
  );
  styled(element, { "--row": `${rowHeight}px` });
  const drawn = new Map<number, HTMLElement>();
  let count = 0;
  let draw = (_: number): HTMLElement => h("div");
  let wanted: (() => number) | null = null;

  function update(): void {
    // A list that is not laid out yet cannot scroll, so a request to reveal a row waits for it.
    if (wanted && element.clientHeight > 0) {
      element.scrollTop = wanted();
      wanted = null;
    }
    const first = Math.max(0, Math.floor((element.scrollTop - SPARE_PIXELS) / rowHeight));
    const end = Math.min(
      count,
      Math.ceil((element.scrollTop + element.clientHeight + SPARE_PIXELS) / rowHeight),
    );
    for (const [index, row] of drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      drawn.delete(index);
    }
    // Rows keep their order in the document, for copying and for screen readers.
    for (let index = end - 1; index >= first; index--) {
      if (drawn.has(index)) continue;
      const row = styled(draw(index), { top: `${index * rowHeight}px` });
      rows.insertBefore(row, drawn.get(index + 1) ?? null);
      drawn.set(index, row);
    }
  }

  element.addEventListener("scroll", update, { passive: true });
  new ResizeObserver(update).observe(element);

  return {
    element,
    setRows(rowCount, drawRow, characters = 0) {
      afterPress(rows, () => {
        [count, draw] = [rowCount, drawRow];
        drawn.clear();
        rows.replaceChildren();
        styled(rows, { height: `${count * rowHeight}px`, width: `${characters}ch` });
        update();
      });
    },
    reveal(index, where = "middle") {
      wanted = () => index * rowHeight - (where === "top" ? 0 : element.clientHeight / 2);
      update();
    },
  };
}
