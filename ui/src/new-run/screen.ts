import { call } from "../backend.ts";
import type { AgentStatus, Project, ProjectFacts } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { remember, remembered } from "../lib/preferences.ts";
import { problem } from "../lib/problem.ts";
import { codeInput, field, form, loadInto, pageHeader } from "../lib/widgets.ts";
import { noAgentNote } from "../screens/agents.ts";
import { shortcut } from "../shell/actions.ts";
import { go, type Screen } from "../shell/router.ts";
import { checkup } from "./checkup.ts";
import { optionFields } from "./option-fields.ts";
import { matchFields, repairFields } from "./work-fields.ts";

const WAYS = {
  repair: {
    title: "Repair",
    about: "One agent works until your test command passes.",
    rounds: ["Rounds", 5],
    testHint: "Umpire runs it after every round. Without one here or in umpire.toml, nothing is verified.",
    start: "Start the repair",
  },
  pair: {
    title: "Ping-pong",
    about: "Two players take turns: a failing test, then the code.",
    rounds: ["Tries at a turn", 3],
    testHint: "Umpire runs it after every turn. Leave it empty if the project has no tests yet.",
    start: "Start the match",
  },
  team: {
    title: "Team",
    about: "A Lead delegates to Research, Coder and QA.",
    rounds: ["Rounds", 5],
    testHint: "Umpire runs it whenever the Lead says that the work is done.",
    start: "Start the team",
  },
} as const;
type Way = keyof typeof WAYS;

/** What was typed and not yet started, so that a look at another screen loses nothing. */
const drafts = new Map<string, string>();

function wayForm(way: Way, project: Project, facts: ProjectFacts, agents: AgentStatus[]): HTMLElement {
  const {
    rounds: [roundsLabel, usualRounds],
    testHint,
    start,
  } = WAYS[way];
  const fields =
    way === "pair" ? matchFields(agents) : repairFields(agents, facts.isRepository, way === "team");
  const common = optionFields(facts, agents, fields.text, way === "pair", fields.options);
  const draft = `${project.id}.${way}`;
  fields.text.value = drafts.get(draft) ?? "";
  fields.text.addEventListener("input", () => drafts.set(draft, fields.text.value));
  fields.text.dispatchEvent(new Event("input"));
  const test = codeInput({ name: "test", value: facts.testCommand ?? "" });
  const rounds = h("input", {
    type: "number",
    name: "rounds",
    min: 1,
    max: 1000,
    required: true,
    value: usualRounds,
  });

  const doctor = checkup(async () => ({
    workspace: project.root,
    work: await fields.work(),
    testCommand: test.value.trim() || null,
    rounds: rounds.valueAsNumber,
    options: common.options(),
  }));

  async function submit(): Promise<void> {
    const run = await doctor.start();
    if (run === null) return;
    drafts.delete(draft);
    go(`#/run/${run}`);
  }

  return form(
    `stack ${way}`,
    submit,
    way === "pair" &&
      !facts.isRepository &&
      h(
        "p",
        "note caution",
        "A match commits each turn, and this folder is no git repository. Run ",
        h("code", {}, "git init"),
        " in it first.",
      ),
    fields.element,
    h("div", "test-and-rounds", field("Test command", test, testHint), field(roundsLabel, rounds)),
    common.element,
    doctor.element,
    h(
      "div",
      "row",
      h("button", { type: "submit", class: "primary" }, start, h("kbd", {}, shortcut("Enter"))),
    ),
  );
}

function page(project: Project, facts: ProjectFacts, agents: AgentStatus[]): Child {
  const formFor = (way: Way) => wayForm(way, project, facts, agents);
  const forms = { repair: formFor("repair"), pair: formFor("pair"), team: formFor("team") };
  const show = (way: Way) => {
    remember("way", way);
    for (const [name, shown] of Object.entries(forms)) shown.hidden = name !== way;
  };
  const first = (["pair", "team"] as const).find((way) => way === remembered("way")) ?? "repair";
  const choice = (way: Way) =>
    h(
      "label",
      "card tick way",
      h("input", {
        type: "radio",
        name: "way",
        value: way,
        checked: way === first,
        onchange: () => show(way),
      }),
      h("span", {}, h("strong", {}, WAYS[way].title), h("span", "hint", WAYS[way].about)),
    );
  show(first);
  requestAnimationFrame(
    () => document.activeElement?.matches("main") && forms[first].querySelector("textarea")?.focus(),
  );
  return [
    !agents.some((agent) => agent.path) && noAgentNote(),
    facts.problem && problem(facts.problem),
    h(
      "fieldset",
      {},
      h("legend", "unseen", "Way of working"),
      h("div", "columns", choice("repair"), choice("pair"), choice("team")),
    ),
    Object.values(forms),
  ];
}

export const newRunScreen: Screen = {
  path: "new",
  title: "New run",
  key: "n",
  needsProject: true,
  draw(_, project) {
    const body = loadInto(h("div", "page"), "Looking at the project…", async () => {
      const [facts, agents] = await Promise.all([
        call("project_facts", { folder: project.root }),
        call("installed_agents"),
      ]);
      return page(project, facts, agents);
    });
    return [pageHeader("New run", project.root), h("div", "scroll", body)];
  },
};
