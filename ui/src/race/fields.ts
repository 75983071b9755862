// A race's part of the new-run form.

import type { AgentStatus, Landing } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { button, field, select } from "../lib/widgets.ts";
import { agentPicker, challengerPicker } from "../new-run/agent-picker.ts";
import { taskInput, testChangesTick, type WorkFields } from "../new-run/work-fields.ts";

const [FEWEST, MOST] = [2, 4];

export function raceFields(agents: AgentStatus[]): WorkFields {
  const text = taskInput();
  const installed = agents.filter(({ path, fromRegistry }) => path && !fromRegistry);
  const seats = Array.from({ length: MOST }, (_, index) =>
    agentPicker(`Attempt ${index + 1}`, `attempt-${index + 1}`, agents, {
      usual: installed[index % installed.length]?.name,
    }),
  );
  let entered = FEWEST;
  // A control, so that the number is kept with the rest of the form.
  const seated = h("input", { type: "hidden", name: "attempts", value: FEWEST });
  seated.addEventListener("change", () => enter(Number(seated.value)));
  const add = button("+ Add an attempt", () => enter(entered + 1), "link");
  const remove = button("Remove the last", () => enter(entered - 1), "link");

  function enter(amount: number): void {
    const pressed = document.activeElement;
    entered = amount;
    seated.value = String(amount);
    seated.dispatchEvent(new Event("input", { bubbles: true }));
    for (const [index, { element }] of seats.entries()) element.hidden = index >= entered;
    [add.hidden, remove.hidden] = [entered === MOST, entered === FEWEST];
    if (pressed === add && add.hidden) remove.focus();
    if (pressed === remove && remove.hidden) add.focus();
  }
  enter(FEWEST);

  const challenger = challengerPicker(agents, "Automatic joins in when Umpire has a doubt.");
  const land = select<Landing | "">(
    [
      ["", "Wait for my pick"],
      ["merge", "Merge the winner"],
      ["squash", "Squash the winner"],
    ],
    { name: "land" },
  );
  const testChanges = testChangesTick();
  return {
    element: h(
      "div",
      "stack",
      field("Task", text),
      h(
        "div",
        "columns pairs",
        seats.map(({ element }) => element),
      ),
      h("div", "row seats", add, remove, seated),
      h(
        "div",
        "columns pairs",
        challenger.element,
        field("When it is over", land, "Only an accepted winner lands by itself."),
      ),
    ),
    text,
    options: [testChanges.element],
    runOptions: () => ({ challenge: challenger.chosen(), land: land.value || null }),
    work: async () => ({
      type: "race",
      task: text.value,
      agents: seats.slice(0, entered).map((seat) => seat.chosen()),
      allowTestChanges: testChanges.box.checked,
    }),
  };
}
