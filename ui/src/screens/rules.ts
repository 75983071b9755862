import { call } from "../backend.ts";
import type {
  Decision,
  Effect,
  Entry,
  Project,
  RuleKind,
  RuleMatch,
  SavedRule,
} from "../generated/engine.ts";
import { formDialog } from "../lib/dialog.ts";
import { type Child, h, redraw, setChildren } from "../lib/dom.ts";
import { capitalised, clipped, moment } from "../lib/format.ts";
import { hold } from "../lib/hold.ts";
import { kept } from "../lib/kept.ts";
import { problem, withCode } from "../lib/problem.ts";
import { coalesced, every } from "../lib/signal.ts";
import { offerUndo } from "../lib/undo.ts";
import { button, codeLines, field, form, pageHeader, select } from "../lib/widgets.ts";
import type { Screen } from "../shell/router.ts";
import { feed, refreshStore, store, storeChanged } from "../store.ts";
import { APPROVAL_WORDS } from "../transcript/events.ts";

/** A terminal can change the rules, and the journal's feed does not tell. */
const LOOK_AGAIN_MS = 2000;

const KINDS: Record<RuleKind, { label: string; example: string }> = {
  command: { label: "Command", example: "npm test *" },
  edit: { label: "Edit", example: "src/**" },
  tool: { label: "Tool", example: "WebFetch" },
};

const DECISIONS: Record<Decision, { word: string; tone: string; sentence: string }> = {
  allow: { word: "✓ Allow", tone: "green", sentence: "It would run without asking." },
  ask: { word: "? Ask", tone: "amber", sentence: "Umpire would ask you." },
  deny: { word: "✕ Deny", tone: "red", sentence: "It would be denied." },
};

function decisionWord(decision: Decision): HTMLElement {
  return h("span", `effect ${DECISIONS[decision].tone}`, DECISIONS[decision].word);
}

function savedRule(project: Project, rule: SavedRule): HTMLElement {
  const remove = async () => {
    await call("remove_rule", { project: project.id, rule: rule.id });
    hold();
    offerUndo(
      `Removed the rule to ${rule.effect} \`${clipped(rule.pattern.replace(/\s+/g, " "), 120)}\`.`,
      async () => {
        await call("save_rule", { project: project.id, rule });
        await refreshStore();
      },
    );
    await refreshStore();
  };
  const edit = () => {
    const pattern = kept(
      `rule.${project.id}.${rule.id}`,
      codeLines(rule.pattern, { name: "edited", autofocus: true }),
    );
    const save = async () => {
      await call("replace_rule", {
        project: project.id,
        old: rule.id,
        rule: { effect: rule.effect, kind: rule.kind, pattern: pattern.value },
      });
      await refreshStore();
    };
    formDialog("Edit the rule", "Save", save, field("Pattern", pattern));
  };
  return h(
    "li",
    "rule",
    decisionWord(rule.effect),
    h("span", "kind dim", KINDS[rule.kind].label),
    h("code", "grow", rule.pattern),
    h("span", "dim fixed", moment(rule.createdAt)),
    button("Edit", edit, { class: "quiet", "aria-label": `Edit ${rule.pattern}` }),
    button("Remove", remove, { class: "quiet weighty", "aria-label": `Remove ${rule.pattern}` }),
  );
}

function addForm(project: Project): HTMLElement {
  const effect = select<Effect>(
    [
      ["allow", "Allow"],
      ["deny", "Deny"],
    ],
    { name: "effect", "aria-label": "Effect" },
  );
  const kinds = Object.entries(KINDS).map(([kind, { label }]): [RuleKind, string] => [
    kind as RuleKind,
    label,
  ]);
  const kind = select(kinds, { name: "kind", "aria-label": "Kind" });
  const pattern = codeLines("", {
    name: "pattern",
    class: "grow",
    "aria-label": "Pattern",
    placeholder: KINDS.command.example,
  });
  kind.addEventListener("change", () => pattern.setAttribute("placeholder", KINDS[kind.value].example));
  const save = async () => {
    await call("save_rule", {
      project: project.id,
      rule: { effect: effect.value, kind: kind.value, pattern: pattern.value },
    });
    pattern.value = "";
    pattern.dispatchEvent(new Event("input", { bubbles: true }));
    await refreshStore();
  };
  const element = form(
    "stack tight",
    save,
    h("h2", {}, "Add a rule"),
    h("div", "row", effect, kind, pattern, h("button", { type: "submit", class: "primary" }, "Add rule")),
    h(
      "p",
      "hint",
      withCode(
        "A final `*` matches any further arguments. Each part of a list or pipeline needs its own rule, and deny wins.",
      ),
    ),
  );
  return kept(`new-rule.${project.id}`, element);
}

function explanation({ decision, reason, parts }: RuleMatch): Child {
  const rows = parts.map((part) =>
    h(
      "li",
      {},
      decisionWord(part.decision),
      h("code", "grow", part.text),
      part.rule && h("span", "dim", "by ", h("code", {}, part.rule.pattern)),
    ),
  );
  return [
    h(
      "p",
      {},
      h("strong", DECISIONS[decision].tone, DECISIONS[decision].sentence),
      " ",
      h("span", "dim", withCode(reason)),
    ),
    rows.length > 1 && h("ul", "list bare", rows),
  ];
}

function trial(project: Project, lifetime: AbortSignal): HTMLElement {
  const command = codeLines("", { name: "trial", placeholder: "npm test && git push" });
  const result = h("div", { class: "stack trial", role: "status" });
  const explain = coalesced(async () => {
    const text = command.value.trim();
    setChildren(
      result,
      text && (await call("explain", { project: project.id, command: text }).then(explanation, problem)),
    );
  });
  command.addEventListener("input", explain);
  kept(`trial.${project.id}`, command);
  storeChanged.listen(lifetime, explain);
  return h(
    "section",
    "stack",
    field("Try a command", command, "See what the rules would answer. Nothing is run."),
    result,
  );
}

function answeredRequests(project: Project, lifetime: AbortSignal): HTMLElement {
  const host = h("section", "stack tight");
  const load = coalesced(async () => {
    const entries = await call("answered_requests", { project: project.id });
    redraw(host, entries, () => answers(entries));
  });
  feed.listen(lifetime, ({ changed }) => changed.length > 0 && load());
  void load();
  return host;
}

function answers(entries: Entry[]): Child {
  const rows = entries.map(({ event, run, turn, at }) => {
    if (event.type !== "approvalSettled") return null;
    const how = h("span", "hint", `${capitalised(APPROVAL_WORDS[event.outcome])}. `, withCode(event.reason));
    return h(
      "li",
      "answered",
      h("span", "grow", h("code", {}, clipped(event.title, 300)), how),
      h("a", { class: "fixed", href: `#/run/${run}/${turn}` }, moment(at)),
    );
  });
  return rows.length > 0 && [h("h2", {}, "Latest requests"), h("ul", "list bare", rows)];
}

export const rulesScreen: Screen = {
  path: "rules",
  title: "Rules",
  needsProject: true,
  sidebar: () => store.rules.length > 0 && store.rules.length,
  draw({ lifetime }, project) {
    const list = h("div");
    const draw = () =>
      redraw(list, store.rules, () =>
        store.rules.length
          ? h(
              "ul",
              "list bare",
              store.rules.map((rule) => savedRule(project, rule)),
            )
          : h(
              "p",
              "note dim",
              "No rules yet, so Umpire asks you about every request that an agent makes. Choose Always allow on a request, or add a rule below.",
            ),
      );
    storeChanged.listen(lifetime, draw);
    draw();
    void refreshStore();
    every(LOOK_AGAIN_MS, lifetime, async () => {
      const rules = await call("rules", { project: project.id });
      if (JSON.stringify(rules) === JSON.stringify(store.rules)) return;
      hold();
      await refreshStore();
    });
    const caveat = h(
      "p",
      "hint",
      "Rules are kept in your data folder, never in the repository. They are not a sandbox: an agent that may edit files and run tests can run any code.",
    );
    return [
      pageHeader("Rules", `What every agent may do in ${project.name} without asking`),
      h(
        "div",
        "scroll",
        h(
          "div",
          "page",
          list,
          addForm(project),
          trial(project, lifetime),
          answeredRequests(project, lifetime),
          caveat,
        ),
      ),
    ];
  },
};
