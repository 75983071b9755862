// The command list: every screen, run and project, and what the open screen offers.

import { call } from "../backend.ts";
import type { RunSummary } from "../generated/engine.ts";
import { openDialog } from "../lib/dialog.ts";
import { h, setChildren } from "../lib/dom.ts";
import { capitalised } from "../lib/format.ts";
import { reportProblem } from "../lib/problem.ts";
import { coalesced } from "../lib/signal.ts";
import { learnAttempts, listedTitle } from "../race/names.ts";
import { statusWords } from "../run/status.ts";
import { store, storeChanged } from "../store.ts";
import { openProject, openRun, pickProject, startPractice } from "./projects.ts";
import { canOpen, go, type Screen } from "./router.ts";

export interface Action {
  title: string;
  hint?: string;
  /** Finds it, beside its title. */
  keywords?: string;
  perform(): unknown;
}

const MOST_LISTED = 50;
const onMac = navigator.userAgent.includes("Mac");
const offers = new Set<() => Action[]>();

export function shortcut(key: string): string {
  return (onMac ? "⌘" : "Ctrl+") + capitalised(key);
}

export function altShortcut(key: string): string {
  return (onMac ? "⌥" : "Alt+") + key.toUpperCase();
}

/** Adds a screen's own actions to the list for as long as it is open. */
export function offerActions(lifetime: AbortSignal, offer: () => Action[]): void {
  if (lifetime.aborted) return;
  offers.add(offer);
  lifetime.addEventListener("abort", () => offers.delete(offer));
}

async function runsOfOtherProjects(): Promise<RunSummary[]> {
  const others = store.projects.filter(({ id }) => id !== store.project?.id);
  const runs = (await Promise.all(others.map(({ id }) => call("runs", { project: id })))).flat();
  await learnAttempts(runs);
  return runs.sort((one, other) => other.startedAt - one.startedAt);
}

function allActions(screens: Screen[], elsewhere: RunSummary[]): Action[] {
  const names = new Map(store.projects.map(({ id, name }) => [id, name]));
  const places = screens
    .filter(canOpen)
    .flatMap(({ title, key, path }) =>
      title ? [{ title, hint: key && shortcut(key), perform: () => go(`#/${path}`) }] : [],
    );
  return [
    ...[...offers].flatMap((offer) => offer()),
    ...places,
    { title: "Open a folder…", hint: shortcut("O"), perform: pickProject },
    { title: "Start the practice run", perform: startPractice },
    { title: "Quit", hint: shortcut("Q"), perform: () => call("close") },
    ...store.runs.map((run) => ({
      title: listedTitle(run),
      hint: statusWords(run),
      perform: () => go(`#/run/${run.id}`),
    })),
    ...store.projects
      .filter(({ isMissing }) => !isMissing)
      .map(({ name, root }) => ({ title: `Open ${name}`, hint: root, perform: () => openProject(root) })),
    ...elsewhere.map((run) => ({
      title: listedTitle(run),
      hint: `${names.get(run.project)} · ${statusWords(run)}`,
      keywords: names.get(run.project),
      perform: () => openRun(run),
    })),
  ];
}

export function openCommandList(screens: Screen[]): void {
  let actions = allActions(screens, []);
  const list = h("ul", { class: "bare", id: "commands", role: "listbox", "aria-label": "Commands" });
  const search = h("input", {
    type: "text",
    role: "combobox",
    placeholder: "Type a command, or the name of a run or a project",
    "aria-label": "Command",
    "aria-controls": list.id,
    "aria-expanded": true,
  });
  const none = h("p", "dim", "Nothing matches. Try fewer words.");
  const dialog = openDialog("Commands", "palette", search, list, none);
  let matches: Action[] = [];
  let chosen = 0;

  async function perform(action: Action | undefined): Promise<void> {
    if (!action) return;
    dialog.close();
    await action.perform();
  }

  function matching(): Action[] {
    const words = search.value.toLowerCase().split(/\s+/);
    return actions
      .filter(({ title, keywords = "" }) =>
        words.every((word) => `${title} ${keywords}`.toLowerCase().includes(word)),
      )
      .slice(0, MOST_LISTED);
  }

  function draw(position: number): void {
    matches = matching();
    chosen = matches.length && (position + matches.length) % matches.length;
    const options = matches.map((action, index) =>
      h(
        "li",
        {
          id: `command-${index}`,
          role: "option",
          "aria-selected": index === chosen,
          onclick: () => perform(matches[index]),
        },
        h("span", "clip", action.title),
        h("span", "dim clip", action.hint),
      ),
    );
    setChildren(list, options);
    none.hidden = matches.length > 0;
    search.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }

  search.addEventListener("input", () => draw(0));
  search.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown") draw(chosen + 1);
    else if (event.key === "ArrowUp") draw(chosen - 1);
    else if (event.key === "Enter") void perform(matches[chosen]);
    else return;
    event.preventDefault();
  });
  draw(0);

  // The list follows the runs, and the choice stays on what it was.
  const refresh = coalesced(async () => {
    actions = allActions(screens, await runsOfOtherProjects());
    const title = matches[chosen]?.title;
    const now = matching();
    if (JSON.stringify(now) === JSON.stringify(matches)) matches = now;
    else
      draw(
        now[chosen]?.title === title
          ? chosen
          : Math.max(
              0,
              now.findIndex((action) => action.title === title),
            ),
      );
  });
  const shown = new AbortController();
  dialog.addEventListener("close", () => shown.abort());
  storeChanged.listen(shown.signal, refresh);
  void refresh();
}

export function listenForKeys(screens: Screen[]): void {
  window.addEventListener("keydown", (event) => {
    if (!(onMac ? event.metaKey : event.ctrlKey) || event.altKey || document.querySelector("dialog[open]"))
      return;
    const key = event.key.toLowerCase();
    const screen = screens.find((known) => known.key === key && canOpen(known));
    const run = /^#\/run(\/[^/]+)/.exec(location.hash)?.[1] ?? "";
    if (screen) go(`#/${screen.path}${screen.path === "search" ? run : ""}`);
    else if (key === "k") openCommandList(screens);
    else if (key === "q") call("close").catch(reportProblem);
    else if (key === "o") pickProject().catch(reportProblem);
    else return;
    event.preventDefault();
  });
}
