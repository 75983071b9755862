// Starts and steers the loop that plays the tasks.

import { call } from "../backend.ts";
import type { RunSpec } from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { type Child, h, joined } from "../lib/dom.ts";
import { duration } from "../lib/format.ts";
import { button, codeInput, field, select, tick } from "../lib/widgets.ts";
import { agentPicker, challengerPicker } from "../new-run/agent-picker.ts";
import { checkup, resume } from "../new-run/checkup.ts";
import { optionFields } from "../new-run/option-fields.ts";
import { teamPickers } from "../new-run/work-fields.ts";
import { send } from "../run/controls.ts";
import type { Action } from "../shell/actions.ts";
import { isLive, refreshStore, store } from "../store.ts";
import { changing, type Plan } from "./store.ts";
import { addTask } from "./task.ts";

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
  const challenger = challengerPicker(agents, "Automatic plays on every task.");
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
    h(
      "div",
      "columns",
      field("Way of working", way),
      field("Tasks at a time", jobs),
      field("Rounds for a task", rounds),
    ),
    h("div", "columns pairs", agent.element, two.element, team.elements, challenger.element),
    field("Test command", test),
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
    common.element,
    doctor.element,
  );
}

export function loopActions(plan: Plan): Action[] {
  const { folder, view, activity } = plan;
  const loop = activity.loopRun;
  const adding = { title: "+ Task", perform: () => addTask(folder) };
  if (loop && isLive(loop)) {
    const steer = (title: string, type: "pause" | "unpause" | "stop") => ({
      title,
      perform: () => changing(send(loop, { type })),
    });
    return [
      loop.status === "paused" ? steer("Go on", "unpause") : steer("Pause", "pause"),
      steer("Stop", "stop"),
      adding,
    ];
  }
  if (loop?.status === "interrupted")
    return [{ title: "Resume", perform: () => changing(resume(loop.id)) }, adding];
  const { total, completed } = view.overall;
  if (total > completed) return [{ title: "Start the loop", perform: () => startLoop(plan) }, adding];
  return total && view.phase === "implement"
    ? [{ title: "Go on to Deliver", perform: () => changing(call("move_on", { folder })) }, adding]
    : [adding];
}

export function loopControls(plan: Plan): Child {
  const { view, activity } = plan;
  const live = activity.loopRun !== null && isLive(activity.loopRun);
  const left =
    view.minutesLeft > 0 &&
    `about ${duration((view.minutesLeft * 60_000) / Math.max(1, activity.jobs))} left`;
  const actions = loopActions(plan);
  return [
    live && h("span", "dim", joined([`${activity.jobs} at a time`, left], " · ")),
    actions.map(({ title, perform }, index) =>
      button(title, perform, !live && index === 0 && actions.length > 1 ? "primary" : ""),
    ),
  ];
}
