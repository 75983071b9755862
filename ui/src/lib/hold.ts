// When a card or a row goes, another takes its place under the pointer. A click or a key that was meant for
// the first must not reach the second, so controls of the class `weighty` wait a moment.

const HELD_FOR_MS = 1000;
let timer: ReturnType<typeof setTimeout> | undefined;

/** Call it whenever `weighty` controls may have moved. */
export function hold(): void {
  document.body.classList.add("held");
  clearTimeout(timer);
  timer = setTimeout(() => document.body.classList.remove("held"), HELD_FOR_MS);
}

/** The styles turn the pointer away. This does so for keys, and for a double click however slow it is set. */
export function guardWeightyControls(): void {
  const guard = (event: MouseEvent) => {
    const isUnmeant = document.body.classList.contains("held") || event.detail > 1;
    if (!isUnmeant || !(event.target as Element).closest(".weighty")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  window.addEventListener("click", guard, { capture: true });
}
