// The buttons that move a plan on, and the form that starts its loop. The engine says which it has.

import { call } from "../backend.ts";
import type { PlanAction, PlanPhase, RunSpec } from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { type Child, h, joined } from "../lib/dom.ts";
import { duration } from "../lib/format.ts";
import { kept } from "../lib/kept.ts";
import { button, codeInput, field, select, tick } from "../lib/widgets.ts";
import { agentPicker, challengerPicker } from "../new-run/agent-picker.ts";
import { checkup, resume } from "../new-run/checkup.ts";
import { optionFields } from "../new-run/option-fields.ts";
import { teamPickers } from "../new-run/work-fields.ts";
import type { Action } from "../shell/actions.ts";
import { go } from "../shell/router.ts";
import { refreshStore, store } from "../store.ts";
import { changing, current, type Plan } from "./store.ts";
import { addTask, showWhatIsNext } from "./task-actions.ts";

async function startLoop({ folder, view }: Plan): Promise<void> {
  const [preview, agents, facts] = await Promise.all([
    call("loop_preview", { folder }),
    call("installed_agents"),
    call("project_facts", { folder }),
  ]);
  const [agent, two, team] = [
    agentPicker("Agent", "agent", agents),
    agentPicker("Player Two", "two", agents),
    teamPickers(agents),
  ];
  const challenger = challengerPicker(agents, "Automatic challenges every task.");
  const way = select(
    [
      ["repair", "Repair"],
      ["pair", "Ping-pong"],
      ["team", "Team"],
    ],
    { name: "way" },
  );
  const showPlayers = () => {
    two.element.hidden = way.value !== "pair";
    for (const element of team.elements) element.hidden = way.value !== "team";
  };
  way.addEventListener("change", showPlayers);
  showPlayers();
  const number = (name: string, value: number) =>
    h("input", { type: "number", name, value, min: 1, max: 64, required: true });
  const [jobs, rounds, test] = [
    number("jobs", 1),
    number("rounds", 5),
    codeInput({ name: "test", value: preview.testCommand ?? "" }),
  ];
  const starters = preview.starterRules.map((rule) => ({
    rule,
    ...tick(`${rule.kind === "edit" ? "Edit" : "Run"} ${rule.pattern}`, false),
  }));
  const common = optionFields(facts, agents, h("textarea", {}, view.title ?? "plan"), "branch", []);

  /** The doctor judges by the commands that are confirmed and the rules that are saved. */
  async function describe(): Promise<Required<RunSpec>> {
    await call("confirm_commands", { folder, commands: preview.unconfirmed });
    for (const { rule, box } of starters)
      if (box.checked && store.project) await call("save_rule", { project: store.project.id, rule });
    return {
      workspace: folder,
      work: {
        type: "plan",
        agent: agent.chosen(),
        two: way.value === "pair" ? two.chosen() : null,
        team: way.value === "team" ? team.chosen() : null,
        jobs: jobs.valueAsNumber,
      },
      testCommand: test.value.trim() || null,
      rounds: rounds.valueAsNumber,
      options: { ...common.options(), challenge: challenger.chosen() },
    };
  }
  const doctor = checkup(describe);

  async function start(): Promise<boolean> {
    const run = doctor.start();
    await changing(run);
    await refreshStore();
    return (await run) !== null;
  }

  const commands = [...new Set([...preview.commands, ...preview.unconfirmed])];
  formDialog(
    "Start the loop",
    "Start",
    start,
    kept(
      `loop.${folder}`,
      h(
        "div",
        "stack",
        h(
          "div",
          "columns",
          field("Way of working", way),
          field("Tasks at a time", jobs),
          field("Rounds for a task", rounds),
        ),
        h("div", "columns pairs", agent.element, two.element, team.elements, challenger.element),
        field("Test command", test),
      ),
    ),
    commands.length > 0 &&
      h(
        "div",
        "field",
        h("strong", {}, "Umpire will also run"),
        h("pre", { class: "block", tabindex: 0 }, commands.join("\n")),
      ),
    starters.length > 0 &&
      h(
        "fieldset",
        "starters",
        h("legend", {}, "Rules to save, so that agents need not wait for you"),
        starters.map(({ element }) => element),
      ),
    kept(`loop-options.${folder}`, common.element),
    doctor.element,
  );
}

const steer =
  (type: "pause" | "unpause" | "stop") =>
  ({ activity: { loopRun } }: Plan) =>
    loopRun && changing(call("control", { run: loopRun.id, control: { type } }));
const moveOn =
  (command: "implement_plan" | "move_on" | "rebuild_index") =>
  ({ folder }: Plan) =>
    changing(call(command, { folder })).then(showWhatIsNext);

interface Control {
  title: string;
  perform(plan: Plan): unknown;
  /** It is in the header of every phase, and not only of Implement. */
  isEverywhere?: true;
}

/** `null` for those that a phase's own page holds. */
const CONTROLS: Record<PlanAction, Control | null> = {
  clarify: null,
  approveRequirements: null,
  breakDown: null,
  approveDrafts: { title: "Read the drafts", perform: () => go("#/plan/breakdown") },
  implement: { title: "Go on with these tasks", perform: moveOn("implement_plan"), isEverywhere: true },
  startLoop: { title: "Start the loop", perform: startLoop },
  resumeLoop: {
    title: "Resume the loop",
    perform: ({ activity: { loopRun } }) => loopRun && changing(resume(loopRun.id)),
  },
  pauseLoop: { title: "Pause", perform: steer("pause") },
  unpauseLoop: { title: "Go on", perform: steer("unpause") },
  stopLoop: { title: "Stop", perform: steer("stop") },
  moveOn: { title: "Go on to the review", perform: moveOn("move_on") },
  deliver: null,
  reopen: { title: "Back to Implement", perform: moveOn("implement_plan"), isEverywhere: true },
  addTask: { title: "+ Task", perform: ({ folder }) => addTask(folder) },
  archive: null,
  rebuildIndex: { title: "Rebuild the index", perform: moveOn("rebuild_index"), isEverywhere: true },
};

/** For the header and the command list, while that phase is shown. */
export function planActions(plan: Plan, shown: PlanPhase): (Action & { action: PlanAction })[] {
  return plan.view.actions.flatMap((action) => {
    const control = CONTROLS[action];
    if (!control || !(control.isEverywhere || shown === "implement")) return [];
    return { action, title: control.title, perform: () => control.perform(current.plan ?? plan) };
  });
}

export function planControls(plan: Plan, shown: PlanPhase): Child {
  const { view, activity } = plan;
  const live = view.actions.includes("stopLoop");
  const left =
    view.minutesLeft > 0 &&
    `about ${duration((view.minutesLeft * 60_000) / Math.max(1, activity.jobs))} left`;
  const look = (action: PlanAction) =>
    !live && action === view.actions[0] && action !== "addTask" ? "primary" : "";
  return [
    live && h("span", "dim", joined([`${activity.jobs} at a time`, left], " · ")),
    planActions(plan, shown).map(({ action, title, perform }) => button(title, perform, look(action))),
  ];
}
