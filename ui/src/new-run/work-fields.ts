// The fields that differ between a repair and a match.

import { call } from "../backend.ts";
import type { AgentStatus, Team, Work } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { button, field, select, tick } from "../lib/widgets.ts";
import { agentPicker } from "./agent-picker.ts";

export interface WorkFields {
  element: HTMLElement;
  /** What the user typed. A branch is named after it. */
  text: HTMLTextAreaElement;
  options: HTMLElement[];
  work(): Promise<Work>;
}

export function teamPickers(agents: AgentStatus[]): { elements: HTMLElement[]; chosen(): Team } {
  const picker = (role: string) => agentPicker(role, role.toLowerCase(), agents);
  const [research, coder, qa] = [picker("Research"), picker("Coder"), picker("QA")];
  return {
    elements: [research.element, coder.element, qa.element],
    chosen: () => ({ research: research.chosen(), coder: coder.chosen(), qa: qa.chosen() }),
  };
}

export function repairFields(agents: AgentStatus[], isRepository: boolean, asTeam: boolean): WorkFields {
  const text = h("textarea", {
    name: "task",
    rows: 4,
    placeholder: "Totals are a cent short when a discount applies. Find out why and fix it.",
  });
  const agent = asTeam ? agentPicker("Lead", "lead", agents) : agentPicker("Agent", "agent", agents);
  const workers = asTeam ? teamPickers(agents) : null;
  const commit = tick("Commit the work when the tests pass", false);
  commit.box.disabled = !isRepository;
  const testChanges = tick(
    "Let the agent change earlier tests",
    false,
    "Otherwise that is for review, or a foul if the test was failing.",
  );
  return {
    element: h(
      "div",
      "stack",
      field("Task", text),
      h("div", "columns pairs", agent.element, workers?.elements),
    ),
    text,
    options: [commit.element, testChanges.element],
    work: async () => ({
      type: "repair",
      task: text.value,
      agent: agent.chosen(),
      team: workers?.chosen() ?? null,
      commit: commit.box.checked,
      allowTestChanges: testChanges.box.checked,
    }),
  };
}

const SOURCES = {
  items: {
    placeholder: "Plain seconds\nMinutes and seconds\nReject unknown units",
    hint: "One behaviour a line, or a Markdown checklist. Each takes a failing test and then the code.",
  },
  task: {
    placeholder: "Parse durations such as 1h 30m into seconds.",
    hint: "Player One first breaks it into a checklist, which you can edit.",
  },
};

export function matchFields(agents: AgentStatus[]): WorkFields {
  const source = select<keyof typeof SOURCES>(
    [
      ["items", "From a checklist"],
      ["task", "From a task"],
    ],
    { name: "source", "aria-label": "Where the items come from" },
  );
  const text = h("textarea", { name: "items", id: "items", rows: 4, "aria-describedby": "items-hint" });
  const hint = h("p", { class: "hint", id: "items-hint" });
  const describe = () => {
    text.placeholder = SOURCES[source.value].placeholder;
    hint.textContent = SOURCES[source.value].hint;
  };
  source.addEventListener("change", describe);
  describe();
  const load = async () => {
    const items = await call("pick_checklist");
    if (!items) return;
    [source.value, text.value] = ["items", items.join("\n")];
    text.dispatchEvent(new Event("input", { bubbles: true }));
    describe();
  };
  const one = agentPicker("Player One", "one", agents, true);
  const two = agentPicker("Player Two", "two", agents, true);
  const refactor = tick("Let players refactor after a green", true);
  const heading = h(
    "div",
    "row",
    h("label", { for: text.id }, h("strong", {}, "What to build")),
    h("span", "end"),
    button("Load a file…", load, "quiet"),
    source,
  );
  return {
    element: h(
      "div",
      "stack",
      h("div", "field", heading, text, hint),
      h("div", "columns pairs", one.element, two.element),
    ),
    text,
    options: [refactor.element],
    work: async () => ({
      type: "pair",
      items: source.value === "items" ? await call("typed_items", { text: text.value }) : [],
      task: source.value === "task" ? text.value : null,
      one: one.chosen(),
      two: two.chosen(),
      refactor: refactor.box.checked,
    }),
  };
}
