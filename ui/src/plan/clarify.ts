import { call } from "../backend.ts";
import { h, redraw } from "../lib/dom.ts";
import { coalesced } from "../lib/signal.ts";
import { button } from "../lib/widgets.ts";
import { go } from "../shell/router.ts";
import { type Asking, planningRun } from "./planning-run.ts";
import { editRequirements, requirements } from "./requirements.ts";
import { changing, type PhaseView, type Plan } from "./store.ts";
import { addTask } from "./task-actions.ts";

const FIRST: Asking = {
  command: "clarify",
  label: "What do you want to build?",
  placeholder: "An API that makes invoices and takes card payments for them.",
  start: "Start the interview",
  primary: true,
};
const AGAIN: Asking = {
  ...FIRST,
  label: "Have the agent revise them",
  placeholder: "Refunds are out of scope.",
  start: "Revise",
  primary: false,
};

export function clarify(first: Plan, lifetime: AbortSignal): PhaseView {
  const { folder } = first;
  const [written, talk] = [h("div"), planningRun(folder, lifetime)];
  let plan = first;

  const draw = coalesced(async () => {
    const text = plan.view.hasPrd ? await call("prd", { folder }) : null;
    const { actions } = plan.view;
    const [canApprove, canClarify] = [actions.includes("approveRequirements"), actions.includes("clarify")];
    const approve = () => changing(call("approve_prd", { folder })).then(() => go("#/plan"));
    const byHand = () => [
      " You can also ",
      button(
        "write them yourself",
        async () => editRequirements(folder, (await call("prd", { folder })) ?? ""),
        "link",
      ),
      ", or skip them and ",
      button("add a task", () => addTask(folder), "link"),
      ".",
    ];
    redraw(written, [text, canApprove, canClarify], () =>
      text === null
        ? h(
            "p",
            "dim",
            "An agent asks you what it needs to know, and writes the requirements.",
            canClarify && byHand(),
          )
        : requirements(folder, text, canApprove && button("Approve the requirements", approve, "primary")),
    );
    talk.update(plan.activity.planningRun, canClarify ? (text === null ? FIRST : AGAIN) : null);
  });

  return {
    element: h("div", "scroll", h("div", "page", written, talk.element)),
    update(latest) {
      plan = latest;
      void draw();
    },
  };
}
