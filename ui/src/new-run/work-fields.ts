// The fields that differ between a repair and a match.

import { call } from "../backend.ts";
import type { AgentStatus, RunOptions, Team, Work } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { button, field, select, tick } from "../lib/widgets.ts";
import { agentPicker, challengerPicker } from "./agent-picker.ts";

export interface WorkFields {
  element: HTMLElement;
  /** What the user typed. A branch is named after it. */
  text: HTMLTextAreaElement;
  options: HTMLElement[];
  /** Those of the run's options that only this way of working offers. */
  runOptions?(): Partial<RunOptions>;
  work(): Promise<Work>;
}

export function taskInput(): HTMLTextAreaElement {
  return h("textarea", {
    name: "task",
    rows: 4,
    placeholder: "Totals are a cent short when a discount applies. Find out why and fix it.",
  });
}

export function testChangesTick(): ReturnType<typeof tick> {
  return tick(
    "Let the agent change earlier tests",
    false,
    "Otherwise that is for review, or a foul if the test was failing.",
  );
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
  const text = taskInput();
  const agent = asTeam ? agentPicker("Lead", "lead", agents) : agentPicker("Agent", "agent", agents);
  const workers = asTeam ? teamPickers(agents) : null;
  const commit = tick("Commit the work when the tests pass", false);
  commit.box.disabled = !isRepository;
  const testChanges = testChangesTick();
  const challenger = challengerPicker(agents, "Automatic joins in when Umpire has a doubt.");
  return {
    element: h(
      "div",
      "stack",
      field("Task", text),
      h("div", "columns pairs", agent.element, workers?.elements, challenger.element),
    ),
    text,
    options: [commit.element, testChanges.element],
    runOptions: () => ({ challenge: challenger.chosen() }),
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
  const background = h("textarea", { name: "heading", rows: 2 });
  const loaded = field("What the file says beside its items", background, "Both agents are told this.");
  const describe = () => {
    loaded.hidden = source.value !== "items" || !background.value;
    text.placeholder = SOURCES[source.value].placeholder;
    hint.textContent = SOURCES[source.value].hint;
  };
  source.addEventListener("change", describe);
  background.addEventListener("change", describe);
  describe();
  const load = async () => {
    const file = await call("pick_checklist");
    if (!file) return;
    [source.value, text.value, background.value] = ["items", file.items.join("\n"), file.heading ?? ""];
    text.dispatchEvent(new Event("input", { bubbles: true }));
    describe();
  };
  const player = (label: string, name: string) =>
    agentPicker(label, name, agents, { others: [["me", "Me, in my own editor"]] });
  const [one, two] = [player("Player One", "one"), player("Player Two", "two")];
  const refactor = tick("Let the agents refactor after a green", true);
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
      loaded,
      h("div", "columns pairs", one.element, two.element),
    ),
    text,
    options: [refactor.element],
    async work() {
      const typed = source.value === "items" ? await call("typed_items", { text: text.value }) : null;
      return {
        type: "pair",
        items: typed?.items ?? [],
        heading: (typed && [background.value.trim(), typed.heading].filter(Boolean).join("\n")) || null,
        task: typed ? null : text.value,
        one: one.chosen(),
        two: two.chosen(),
        refactor: refactor.box.checked,
      };
    },
  };
}
