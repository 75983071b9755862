import { call } from "../backend.ts";
import { h, redraw } from "../lib/dom.ts";
import { coalesced } from "../lib/signal.ts";
import { button } from "../lib/widgets.ts";
import { isLive } from "../store.ts";
import { type Asking, planningRun } from "./planning-run.ts";
import { editRequirements, requirements } from "./requirements.ts";
import { changing, type PhaseView, type Plan } from "./store.ts";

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
    const { planningRun: run } = plan.activity;
    const [live, isNow] = [run !== null && isLive(run), (plan.view.phase ?? "clarify") === "clarify"];
    const approve = () =>
      button("Approve the requirements", () => changing(call("approve_prd", { folder })), "primary");
    const byHand = () => button("write them yourself", () => editRequirements(folder, ""), "link");
    redraw(written, [text, live, isNow], () =>
      text === null
        ? h(
            "p",
            "dim",
            "An agent asks you what it needs to know, and writes the requirements.",
            !live && [" You can also ", byHand(), "."],
          )
        : requirements(folder, text, isNow && !live && approve()),
    );
    talk.element.hidden = !isNow;
    talk.update(run, text === null ? FIRST : AGAIN);
  });

  return {
    element: h("div", "scroll", h("div", "page", written, talk.element)),
    update(latest) {
      plan = latest;
      void draw();
    },
  };
}
