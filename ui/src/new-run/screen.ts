import { call } from "../backend.ts";
import type { AgentStatus, Project, ProjectFacts } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { forgetKept, keepValue, kept, keptValue } from "../lib/kept.ts";
import { remember, remembered } from "../lib/preferences.ts";
import { problem } from "../lib/problem.ts";
import { onReturn } from "../lib/signal.ts";
import { offerUndo } from "../lib/undo.ts";
import { button, codeInput, emptyState, field, form, loadInto, pageHeader } from "../lib/widgets.ts";
import { raceFields } from "../race/fields.ts";
import { noAgentNote } from "../screens/agents.ts";
import { shortcut } from "../shell/actions.ts";
import { pickProject, removeProject } from "../shell/projects.ts";
import { go, type Screen } from "../shell/router.ts";
import { checkup } from "./checkup.ts";
import { noteStart, recoverFailedStart } from "./last-start.ts";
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
    about: "Two agents take turns: a failing test, then the code.",
    rounds: ["Tries at a turn", 3],
    testHint: "Umpire runs it after every turn. Leave it empty if the project has no tests yet.",
    start: "Start ping-pong",
    place: "branch",
    needsGit: "Ping-pong commits each turn",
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

const keyOf = (project: Project, way: Way) => `new-run.${project.id}.${way}`;
const drawAfresh = () => go(location.hash);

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
  const key = keyOf(project, way);
  const test = codeInput({ name: "test", value: facts.testCommand ?? "" });
  const rounds = h("input", {
    type: "number",
    name: "rounds",
    min: 1,
    max: 1000,
    required: true,
    value: usualRounds,
  });

  const doctor = checkup(
    async () => ({
      workspace: project.root,
      work: await fields.work(),
      testCommand: test.value.trim() || null,
      rounds: rounds.valueAsNumber,
      options: { ...common.options(), ...fields.runOptions?.() },
    }),
    () => facts.isRepository || drawAfresh(),
  );

  async function submit(): Promise<boolean> {
    const run = await doctor.start();
    if (run === null) return false;
    noteStart(key, run);
    forgetKept(element);
    go(`#/run/${run}`);
    return true;
  }

  function clear(): void {
    const values = keptValue(key);
    if (values === undefined) return;
    forgetKept(element);
    offerUndo("Cleared the form.", () => {
      keepValue(key, values);
      go("#/new");
    });
    drawAfresh();
  }

  const makeRepository = () => call("make_repository", { folder: project.root }).then(drawAfresh);
  const element: HTMLElement = form(
    `stack ${way}`,
    submit,
    needsGit &&
      !facts.isRepository &&
      h(
        "div",
        "note caution line",
        h("p", "grow", `${needsGit}, and this folder is no git repository.`),
        button("Make it a git repository", makeRepository),
      ),
    fields.element,
    h("div", "test-and-rounds", field("Test command", test, testHint), field(roundsLabel, rounds)),
    common.element,
    doctor.element,
    h(
      "div",
      "row",
      h("button", { type: "submit", class: "primary" }, start, h("kbd", {}, shortcut("Enter"))),
      button("Clear the form", clear, "quiet end"),
    ),
  );
  return kept(key, element);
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

function missing(project: Project): HTMLElement {
  return emptyState(
    "The project's folder is gone",
    "If it has moved, open it in its new place, and its runs and rules come along.",
    button("Find it…", pickProject, "primary"),
    button("Remove from the list", () => removeProject(project).then(() => go("#/projects"))),
  );
}

export const newRunScreen: Screen = {
  path: "new",
  title: "New run",
  key: "n",
  needsProject: true,
  draw({ lifetime }, project) {
    const header = pageHeader("New run", project.root);
    if (project.isMissing) return [header, missing(project)];
    const look = () =>
      Promise.all([call("project_facts", { folder: project.root }), call("installed_agents")]);
    let drawnFrom = "";
    const body = loadInto(h("div", "page"), "Looking at the project…", async () => {
      const [found] = await Promise.all([
        look(),
        ...ORDER.map((way) => recoverFailedStart(keyOf(project, way))),
      ]);
      drawnFrom = JSON.stringify(found);
      return page(project, ...found);
    });
    // Its notes ask for things that are done elsewhere, such as a commit or an agent's installation.
    onReturn(lifetime, async () => {
      const now = await look().then(JSON.stringify, () => drawnFrom);
      const isIdle = !lifetime.aborted && !body.querySelector("[aria-busy]");
      if (drawnFrom && now !== drawnFrom && isIdle) drawAfresh();
    });
    return [header, h("div", "scroll", body)];
  },
};
