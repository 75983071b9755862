import { call } from "../backend.ts";
import type { AgentStatus, Project, ProjectFacts } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { remember, remembered } from "../lib/preferences.ts";
import { problem } from "../lib/problem.ts";
import { codeInput, field, form, loadInto, pageHeader } from "../lib/widgets.ts";
import { raceFields } from "../race/fields.ts";
import { noAgentNote } from "../screens/agents.ts";
import { shortcut } from "../shell/actions.ts";
import { go, type Screen } from "../shell/router.ts";
import { checkup } from "./checkup.ts";
import { optionFields, type UsualPlace } from "./option-fields.ts";
import { matchFields, repairFields, type WorkFields } from "./work-fields.ts";

interface WayOfWorking {
  title: string;
  about: string;
  rounds: [label: string, usual: number];
  testHint: string;
  start: string;
  place: UsualPlace;
  /** Why it needs a git repository, if it does. */
  needsGit?: string;
  fields(agents: AgentStatus[], facts: ProjectFacts): WorkFields;
}

const WAYS = {
  repair: {
    title: "Repair",
    about: "One agent works until your test command passes.",
    rounds: ["Rounds", 5],
    testHint: "Umpire runs it after every round. Without one here or in umpire.toml, nothing is verified.",
    start: "Start the repair",
    place: "folder",
    fields: (agents, facts) => repairFields(agents, facts.isRepository, false),
  },
  pair: {
    title: "Ping-pong",
    about: "Two players take turns: a failing test, then the code.",
    rounds: ["Tries at a turn", 3],
    testHint: "Umpire runs it after every turn. Leave it empty if the project has no tests yet.",
    start: "Start the match",
    place: "branch",
    needsGit: "A match commits each turn",
    fields: matchFields,
  },
  team: {
    title: "Team",
    about: "A Lead delegates to Research, Coder and QA.",
    rounds: ["Rounds", 5],
    testHint: "Umpire runs it whenever the Lead says that the work is done.",
    start: "Start the team",
    place: "folder",
    fields: (agents, facts) => repairFields(agents, facts.isRepository, true),
  },
  race: {
    title: "Race",
    about: "Two to four agents try one task. Tests rank them.",
    rounds: ["Rounds for each", 5],
    testHint: "It judges each attempt. Then each one's new tests run on the others' code.",
    start: "Start the race",
    place: "worktrees",
    needsGit: "Each attempt works in a git worktree",
    fields: raceFields,
  },
} satisfies Record<string, WayOfWorking>;
type Way = keyof typeof WAYS;
const ORDER = Object.keys(WAYS) as Way[];

/** What was typed and not yet started, so that a look at another screen loses nothing. */
const drafts = new Map<string, string>();

function wayForm(way: Way, project: Project, facts: ProjectFacts, agents: AgentStatus[]): HTMLElement {
  const {
    rounds: [roundsLabel, usualRounds],
    testHint,
    start,
    place,
    needsGit,
    fields: makeFields,
  }: WayOfWorking = WAYS[way];
  const fields = makeFields(agents, facts);
  const common = optionFields(facts, agents, fields.text, place, fields.options);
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
    options: { ...common.options(), ...fields.runOptions?.() },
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
    needsGit &&
      !facts.isRepository &&
      h(
        "p",
        "note caution",
        `${needsGit}, and this folder is no git repository. Run `,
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
  const forms = new Map(ORDER.map((way) => [way, wayForm(way, project, facts, agents)]));
  const show = (way: Way) => {
    remember("way", way);
    for (const [name, shown] of forms) shown.hidden = name !== way;
  };
  const first = ORDER.find((way) => way === remembered("way")) ?? "repair";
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
    () => document.activeElement?.matches("main") && forms.get(first)?.querySelector("textarea")?.focus(),
  );
  return [
    !agents.some((agent) => agent.path) && noAgentNote(),
    facts.problem && problem(facts.problem),
    h("fieldset", {}, h("legend", "unseen", "Way of working"), h("div", "columns ways", ORDER.map(choice))),
    [...forms.values()],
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
