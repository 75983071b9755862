import { h } from "./dom.ts";
import { hold } from "./hold.ts";
import { offers, showNote, withCode } from "./problem.ts";
import { button } from "./widgets.ts";

const OFFERED_FOR_MS = 30_000;

/**
 * Says what was just removed, with a button that calls `undo`:
 * `offerUndo("Removed the rule.", () => call("save_rule", …))`. The offer follows the user to other screens.
 */
export function offerUndo(message: string, undo: () => unknown): void {
  const takeBack = async () => {
    await undo();
    note.remove();
    hold();
  };
  const note = h(
    "div",
    "note line undo",
    h("p", "grow", withCode(message)),
    button("Undo", takeBack, "weighty"),
  );
  const expire = () => {
    if (note.matches(":hover, :focus-within")) setTimeout(expire, OFFERED_FOR_MS);
    else note.remove();
  };
  setTimeout(expire, OFFERED_FOR_MS);
  showNote(note, offers);
}
