import { call } from "../backend.ts";
import { diffView } from "../diff/view.ts";
import type { DeliveredTask, Delivery, DeliveryCheck } from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { type Child, h, joined, redraw } from "../lib/dom.ts";
import { problem, withCode } from "../lib/problem.ts";
import { coalesced } from "../lib/signal.ts";
import { button, emptyState, field, loadInto, sign } from "../lib/widgets.ts";
import { listed } from "../run/call-view.ts";
import { changing, type PhaseView, type Plan } from "./store.ts";
import { TASK_LOOKS } from "./task.ts";

const MOST_TASKS = 300;

function check({ command, passed, output }: DeliveryCheck): HTMLElement {
  const mark =
    passed === null
      ? sign("○", "dim", "Not run yet")
      : passed
        ? sign("✓", "green", "Passed")
        : sign("✕", "red", "Failed");
  const heading = h("summary", {}, mark, h("code", "clip", command));
  return h(
    "details",
    { class: "tool", open: passed === false },
    heading,
    h(
      "div",
      "stack",
      h("pre", { class: "block", tabindex: 0 }, passed === null ? "Not run on this tree yet." : output),
    ),
  );
}

function evidence(task: DeliveredTask, signOff: (id: string) => unknown): HTMLElement {
  const { id, title, status, needsSignOff, commit, run, newTests } = task;
  const proof = joined(
    [
      withCode(task.evidence),
      commit && h("code", {}, commit.slice(0, 7)),
      run && h("a", { href: `#/run/${run}` }, "run"),
    ],
    " · ",
  );
  const words = h(
    "span",
    "grow",
    title,
    h("span", "hint", proof),
    newTests.length > 0 && h("span", "hint", h("code", {}, newTests.slice(0, 5).join(", "))),
  );
  return h(
    "li",
    "evidence",
    needsSignOff
      ? sign("◇", "purple", "For review")
      : sign(...TASK_LOOKS[status === "completed" ? "done" : "waiting"]),
    words,
    needsSignOff && button("Sign off", () => signOff(id)),
  );
}

export function deliver(first: Plan): PhaseView {
  const { folder } = first;
  const [facts, diff] = [
    h("div", "stack padded"),
    h("section", { class: "fill inspector", "aria-label": "The whole diff" }),
  ];
  let plan = first;

  const then = async (change: Promise<unknown>) => {
    await changing(change);
    await draw();
  };

  function openPullRequest({ title, body, branch }: Delivery): void {
    const [heading, text] = [
      h("input", { type: "text", name: "title", value: title, required: true }),
      h("textarea", { name: "body", rows: 10 }, body),
    ];
    const open = () => then(call("pull_request", { folder, title: heading.value, body: text.value }));
    formDialog(
      "Open a pull request",
      "Push and open",
      open,
      field("Title", heading),
      field("Description", text, `This pushes ${branch ?? "the branch"} and calls gh.`),
    );
  }

  function page(delivery: Delivery): Child {
    const { checks, tasks, obstacles, pullRequest } = delivery;
    const unchecked = checks.some(({ passed }) => !passed);
    const shown = tasks
      .toSorted((a, b) => Number(b.needsSignOff) - Number(a.needsSignOff))
      .slice(0, MOST_TASKS);
    const finish = button("Finish the plan", () => then(call("finish_plan", { folder })), {
      class: obstacles.length ? null : "primary",
      disabled: obstacles.length > 0,
    });
    return [
      h(
        "div",
        "line",
        h("h2", {}, "Checks"),
        button(
          "Run every check",
          () => then(call("run_checks", { folder })),
          unchecked ? "primary end" : "end",
        ),
      ),
      checks.length ? checks.map(check) : h("p", "dim", "The project has no verify command."),
      h("h2", {}, "Evidence"),
      h(
        "ul",
        "list bare",
        shown.map((task) => evidence(task, (id) => then(call("sign_off", { folder, id })))),
        tasks.length > shown.length && h("li", "dim", `and ${tasks.length - shown.length} more`),
      ),
      listed("Before it can be finished", obstacles, (why) => [
        sign("!", "amber", "To do"),
        h("span", {}, withCode(why)),
      ]),
      h(
        "div",
        "row",
        plan.view.phase === "deliver" && finish,
        pullRequest
          ? h("a", { href: pullRequest }, pullRequest)
          : button("Open a pull request…", () => openPullRequest(delivery)),
      ),
    ];
  }

  const draw = coalesced(async () => {
    if (!plan.view.cards.length)
      return redraw(facts, null, () =>
        emptyState("Nothing to deliver yet", "Finished tasks gather here, each with its evidence."),
      );
    redraw(diff, plan.view.overall.completed, () =>
      loadInto(h("div", "fill"), "Comparing…", () =>
        diffView({ load: (most_lines) => call("plan_diff", { folder, most_lines }) }),
      ),
    );
    await call("delivery", { folder }).then(
      (delivery) => redraw(facts, [delivery, plan.view.phase], () => page(delivery)),
      (thrown) => redraw(facts, thrown, () => problem(thrown)),
    );
  });

  return {
    element: h("div", "run-body", h("div", "scroll conversation", facts), diff),
    update(latest) {
      plan = latest;
      void draw();
    },
  };
}
