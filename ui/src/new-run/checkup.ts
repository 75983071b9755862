// The doctor's findings, where a run is started.

import { call } from "../backend.ts";
import type { Cure, Diagnosis, Health, RunSpec } from "../generated/engine.ts";
import { ask } from "../lib/dialog.ts";
import { type Child, h, joined, setChildren } from "../lib/dom.ts";
import { problem, reportProblem, withCode } from "../lib/problem.ts";
import { reveal } from "../lib/validity.ts";
import { button, sign, tick, waiting } from "../lib/widgets.ts";
import { refreshStore } from "../store.ts";

const LOOKS: Record<Health, [glyph: string, tone: string, words: string]> = {
  fine: ["✓", "green", "Fine"],
  warning: ["!", "amber", "Warning"],
  problem: ["✕", "red", "Problem"],
};
const CONSENT = "Go on, although the agent may pass these deny rules";

const isProblem = ({ health }: Diagnosis) => health === "problem";

/** `cured` is told once the cure is carried out. */
function cureButton(cure: Cure, folder: string, form: Element | null, cured: () => unknown): Child {
  if (cure.type === "changeField") {
    const control = form?.querySelector<HTMLElement>(`[name=${cure.field}]`);
    return control && button(cure.advice, () => reveal(control), "cure");
  }
  if (cure.type === "openRules") return h("a", { class: "button", href: "#/rules" }, "Open the rules");
  if (cure.type === "makeRepository")
    return button("Make it a git repository", () => call("make_repository", { folder }).then(cured));
  const save = async () => {
    const project = (await call("open_project", { path: folder })).id;
    for (const rule of cure.rules) await call("save_rule", { project, rule });
    await Promise.all([refreshStore(), cured()]);
  };
  const patterns = cure.rules.map(({ pattern }) => h("code", {}, pattern));
  return button(
    [cure.rules[0]?.kind === "edit" ? "Allow edits in " : "Allow ", joined(patterns, ", ")],
    save,
    "cure",
  );
}

function line({ check, health, message, remedy, needsConsent }: Diagnosis, cure: Child): HTMLElement {
  const next = needsConsent ? "Choose another agent, or give your consent below." : remedy;
  return h(
    "li",
    { "data-check": check, "data-health": health },
    sign(...LOOKS[health]),
    h(
      "div",
      "grow",
      h("p", "as-typed", withCode(message)),
      cure ? h("div", "row", cure) : next && h("p", "as-typed dim", withCode(next)),
    ),
  );
}

/** `describe` gives the run as its form has it now. `changed` is told when a cure has changed the project. */
export function checkup(describe: () => Promise<Required<RunSpec>>, changed?: () => unknown) {
  const report = h("div", { class: "stack tight", "aria-live": "polite" });
  const consent = tick(CONSENT, false);
  consent.element.hidden = true;
  // Consent is given to the findings on screen, not to those of an agent that is chosen later.
  let shown: string[] = [];
  let isFollowing = false;

  function show(...content: Child[]): void {
    setChildren(report, content);
    (element.closest("form")?.querySelector("[type=submit]") ?? element).scrollIntoView({ block: "nearest" });
  }

  async function examine(full: boolean): Promise<{ spec: RunSpec; findings: Diagnosis[] }> {
    const spec = await describe();
    show(waiting(full ? "Checking, and running the tests…" : "Checking the agents and the project…"));
    const found = await call("doctor", { spec, full }).finally(() => setChildren(report));
    const open = found.filter(({ needsConsent }) => needsConsent).map(({ message }) => message);
    consent.box.checked &&= open.length > 0 && open.every((message) => shown.includes(message));
    consent.element.hidden = open.length === 0;
    shown = open;
    const acceptUnasked = consent.box.checked;
    const settled = (one: Diagnosis): Diagnosis =>
      one.needsConsent && acceptUnasked ? { ...one, health: "warning" } : one;
    return { spec: { ...spec, options: { ...spec.options, acceptUnasked } }, findings: found.map(settled) };
  }

  function showFindings(heading: string, findings: Diagnosis[], { workspace }: RunSpec): void {
    const form = element.closest("form");
    const cured = () => check(false).then(changed);
    const lines = findings.map((one) => line(one, one.cure && cureButton(one.cure, workspace, form, cured)));
    show(h("strong", {}, heading), h("ul", "list bare findings", lines));
    // They are about the form as it was. Consent is an answer to them, and leaves them up.
    const outdate = ({ target }: Event) => {
      if (target === consent.box) return;
      setChildren(report);
      consent.element.hidden = true;
      consent.box.checked = false;
    };
    if (!isFollowing) form?.addEventListener("input", outdate);
    isFollowing = true;
  }

  async function check(full: boolean): Promise<void> {
    try {
      const { spec, findings } = await examine(full);
      showFindings(
        findings.some(isProblem) ? "This run will not work yet." : "Ready to run.",
        findings,
        spec,
      );
    } catch (thrown) {
      show(problem(thrown));
    }
  }

  const element: HTMLElement = h(
    "div",
    "stack tight checkup",
    h(
      "div",
      "row",
      button("Check that this run will work", () => check(true), "link"),
    ),
    report,
    consent.element,
  );

  return {
    element,
    /** Gives the run's id, or `null` once it shows the problems. The run itself reports the warnings. */
    async start(): Promise<string | null> {
      const { spec, findings } = await examine(false);
      const problems = findings.filter(isProblem);
      const isCancelled = element.closest("dialog")?.open === false;
      if (isCancelled) return null;
      if (problems.length === 0) return call("start_run", { spec });
      // The user has gone on to another screen.
      if (!element.isConnected)
        for (const { message, remedy } of problems)
          reportProblem({ message: `The run was not started. ${message}`, nextStep: remedy });
      showFindings("The run was not started.", problems, spec);
      return null;
    },
  };
}

/** Asks for consent first, if a deny rule that was saved since calls for it. */
export async function resume(run: string): Promise<void> {
  const open = await call("consent_needed", { run });
  const reasons = open.map(({ message }) => h("p", {}, withCode(message)));
  const consents = open.length > 0;
  if (consents && !(await ask("The agent may pass your deny rules", reasons, "Go on all the same"))) return;
  await call("resume", { run, consents });
}
