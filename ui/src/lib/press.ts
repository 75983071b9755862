// A control that is replaced between press and release gets no click, so live redraws wait for the release.

let pressed: Element | null = null;
const waiting = new Map<Element, () => void>();

/** Changes `host` now, or once the control that is pressed in it is let go. Only the last change is made. */
export function afterPress(host: Element, change: () => void): void {
  waiting.delete(host);
  if (host.contains(pressed)) waiting.set(host, change);
  else change();
}

function release(): void {
  pressed = null;
  // The click comes after the release, but before any timer.
  setTimeout(() => {
    for (const [host, change] of [...waiting]) afterPress(host, change);
  });
}

export function followPresses(): void {
  window.addEventListener("pointerdown", ({ target, button }) => {
    pressed = button === 0 ? (target as Element).closest("a[href], button, summary, label") : null;
  });
  for (const type of ["pointerup", "pointercancel", "dragend", "contextmenu", "blur"])
    window.addEventListener(type, release);
}
