// The options that every run has: where it works, and its limits.

import type { AgentStatus, ApprovalMode, ProjectFacts, RunOptions } from "../generated/engine.ts";
import { h } from "../lib/dom.ts";
import { codeInput, field, select, tick } from "../lib/widgets.ts";

export function branchName(text: string): string {
  const firstLine = text.trim().split("\n")[0] ?? "";
  const words = firstLine
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .match(/[a-z0-9]+/g) ?? ["run"];
  return `umpire/${words.slice(0, 4).join("-").slice(0, 40)}`;
}

function limit(name: string, step: string): HTMLInputElement {
  return h("input", { type: "number", name, min: step, step });
}

function amount(input: HTMLInputElement): number | null {
  return input.value ? input.valueAsNumber : null;
}

/** Where a run works unless the user says otherwise. With `worktrees` there is no choice. */
export type UsualPlace = "folder" | "branch" | "worktrees";

export function optionFields(
  facts: ProjectFacts,
  agents: AgentStatus[],
  text: HTMLTextAreaElement,
  place: UsualPlace,
  own: HTMLElement[],
) {
  const [onBranch, choosesPlace] = [place === "branch", place !== "worktrees"];
  const branch = tick("Work on a new branch", onBranch && facts.isRepository);
  const name = codeInput({
    name: "branch",
    class: "code grow",
    "aria-label": "Branch name",
    placeholder: branchName(text.value),
  });
  text.addEventListener("input", () => name.setAttribute("placeholder", branchName(text.value)));
  const showName = () => name.toggleAttribute("hidden", !branch.box.checked);
  branch.box.addEventListener("change", showName);
  showName();

  const setUp = facts.setupCommand ? ` It is set up with: ${facts.setupCommand}` : "";
  const worktree = tick(
    "Work in a separate worktree",
    false,
    `The run gets a folder and a branch of its own, starting from your files as they are now.${setUp}`,
  );
  branch.box.disabled = worktree.box.disabled = !facts.isRepository;
  const edits =
    onBranch &&
    facts.hasUncommittedEdits &&
    h(
      "p",
      "note caution",
      "This project has uncommitted edits, and this run commits. Commit them first, or work in a separate worktree.",
    );

  const approvals = select<ApprovalMode>(
    [
      ["ask", "Ask me"],
      ["unattended", "Deny it and go on"],
      ["allowAll", "Allow it"],
    ],
    { name: "approvals" },
  );
  const [timeout, minutes, cost] = [limit("timeout", "1"), limit("minutes", "1"), limit("cost", "0.01")];
  const installed = agents
    .filter(({ path }) => path)
    .map(({ name, label, fromRegistry }): [string, string] => [
      name,
      `Hand over to ${label}${fromRegistry ? " (not tried)" : ""}`,
    ]);
  const fallback = select([["", "Wait until it resets"], ...installed], { name: "fallback" });
  const stopOnRepeat = tick("Stop when the same change fails in the same way three times", false);
  const more = h(
    "div",
    "stack",
    own,
    choosesPlace && !edits && worktree.element,
    stopOnRepeat.element,
    h(
      "div",
      "columns",
      field("A request that no rule covers", approvals),
      field("At an agent's usage limit", fallback),
      field("Seconds for one run of the tests", timeout),
      field("Most minutes in all", minutes),
      field("Most dollars in all", cost),
    ),
  );

  const details = h("details", "options", h("summary", {}, "More options"), more);
  // An option that was kept from earlier must not apply unseen.
  more.addEventListener("change", () => details.setAttribute("open", ""));

  return {
    element: h(
      "div",
      "stack",
      choosesPlace
        ? h("div", "row", branch.element, name)
        : h(
            "p",
            "hint",
            `Each attempt gets a folder and a branch of its own, starting from your files as they are now.${setUp}`,
          ),
      edits && [edits, worktree.element],
      details,
    ),
    options: (): RunOptions => ({
      approvals: approvals.value,
      branch: branch.box.checked ? name.value.trim() || branchName(text.value) : null,
      worktree: worktree.box.checked,
      acceptKnown: false,
      changesTests: [],
      testTimeoutSeconds: amount(timeout),
      maxCostUsd: amount(cost),
      maxMinutes: amount(minutes),
      stopOnRepeat: stopOnRepeat.box.checked,
      fallback: fallback.value ? { name: fallback.value } : null,
      land: null,
    }),
  };
}
