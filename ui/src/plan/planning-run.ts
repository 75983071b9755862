// The conversation in which an agent writes the requirements or drafts the tasks.

import { call } from "../backend.ts";
import type { RunSummary } from "../generated/engine.ts";
import { h, redraw, setChildren } from "../lib/dom.ts";
import { kept } from "../lib/kept.ts";
import { button, field, form, loadInto, waiting } from "../lib/widgets.ts";
import { agentPicker } from "../new-run/agent-picker.ts";
import { send } from "../run/controls.ts";
import { followRun } from "../run/follow.ts";
import { runNotice } from "../run/notice.ts";
import { requests } from "../run/requests.ts";
import { succeeded } from "../run/status.ts";
import { noAgentNote } from "../screens/agents.ts";
import { isLive } from "../store.ts";
import { changing } from "./store.ts";

export interface Asking {
  command: "clarify" | "break_down";
  label: string;
  placeholder: string;
  start: string;
  /** Whether this is the thing to do next. */
  primary: boolean;
}

function askForm(folder: string, { command, label, placeholder, start, primary }: Asking): HTMLElement {
  return loadInto(h("div"), "Looking for agents…", async () => {
    const agents = await call("installed_agents");
    const text = h("textarea", { name: "wishes", rows: primary ? 4 : 2, placeholder });
    const agent = agentPicker("Agent", "agent", agents);
    const submit = () => changing(call(command, { folder, text: text.value, agent: agent.chosen() }));
    const go = h("div", "row", h("button", { type: "submit", class: primary ? "primary" : null }, start));
    const asking = form(
      "stack",
      submit,
      !agents.some(({ path }) => path) && noAgentNote(),
      field(label, text),
      h("div", "columns pairs", agent.element),
      go,
    );
    return kept(`${command}.${folder}`, asking);
  });
}

function progress(id: string, lifetime: AbortSignal): HTMLElement {
  const [state, cards] = [h("div", "stack"), requests()];
  void followRun(id, lifetime, (run) => {
    cards.update(run);
    const link = h("a", { class: "end", href: `#/run/${id}` }, "Show the conversation");
    const stop = button("Stop", () => send(run, { type: "stop" }));
    redraw(state, [run.status, run.stalled], () =>
      succeeded(run)
        ? null
        : [
            runNotice(run),
            h(
              "div",
              "line",
              run.status === "running" && waiting(`${run.players[0]?.label ?? "The agent"} is working…`),
              link,
              isLive(run) && !run.question && stop,
            ),
          ],
    );
  });
  return h("div", "stack interview", cards.element, state);
}

/** Shows the conversation while it lasts, and the form that starts one where that is offered. */
export function planningRun(folder: string, lifetime: AbortSignal) {
  const [talk, ask] = [h("div"), h("div")];
  let following: { id: string; leave: AbortController } | null = null;
  lifetime.addEventListener("abort", () => following?.leave.abort());
  return {
    element: h("div", "stack", talk, ask),
    update(run: RunSummary | null, asking: Asking | null) {
      const id = run && !succeeded(run) && (asking || isLive(run)) ? run.id : undefined;
      if (following?.id !== id) {
        following?.leave.abort();
        following = id ? { id, leave: new AbortController() } : null;
        setChildren(talk, following && progress(following.id, following.leave.signal));
      }
      redraw(ask, asking, () => asking && askForm(folder, asking));
    },
  };
}
