// Alt with a letter answers one request: the one that the user is in, or else the first.

function keyedCard(): HTMLElement | null {
  return document.activeElement?.closest<HTMLElement>(".request") ?? document.querySelector(".approval");
}

/** Only the card that the keys would answer shows them. */
export function markKeyedCard(): void {
  const keyed = keyedCard();
  for (const card of document.querySelectorAll(".approval")) card.classList.toggle("keyed", card === keyed);
}

function isInView(card: HTMLElement): boolean {
  const own = card.getBoundingClientRect();
  const frames = [card.closest(".requests"), card.closest(".scroll"), document.body];
  return frames.every((frame) => {
    const { top, bottom } = frame?.getBoundingClientRect() ?? own;
    return Math.min(bottom, own.bottom) - Math.max(top, own.top) >= Math.min(own.height, bottom - top) / 2;
  });
}

function answer(event: KeyboardEvent): void {
  if (!event.altKey || event.ctrlKey || event.metaKey || event.repeat) return;
  const card = keyedCard();
  const choices = card?.querySelectorAll<HTMLElement>("[data-shortcut]") ?? [];
  const chosen = [...choices].find((choice) => choice.dataset.shortcut === event.code);
  if (!card || !chosen || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  // A card that is scrolled away is shown first, and answered by the next press.
  if (isInView(card)) chosen.click();
  else card.scrollIntoView({ block: "nearest" });
}

export function listenForAnswerKeys(): void {
  window.addEventListener("keydown", answer);
  for (const type of ["focusin", "focusout"]) window.addEventListener(type, () => setTimeout(markKeyedCard));
}
