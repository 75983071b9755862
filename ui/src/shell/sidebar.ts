import type { RunSummary } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { virtualList } from "../lib/virtual-list.ts";
import { planChanged } from "../plan/store.ts";
import { attemptOf, listedTitle } from "../race/names.ts";
import { statusSign } from "../run/status.ts";
import { isLive, store, storeChanged, wholeRuns } from "../store.ts";
import { openCommandList, shortcut } from "./actions.ts";
import { canOpen, go, navigated, type Screen } from "./router.ts";

const isHere = (address: string) => `${location.hash}/`.startsWith(`${address}/`);

function place(address: string, ...content: Child[]): HTMLElement {
  return h(
    "a",
    { class: "place", href: address, "data-key": address, "aria-current": isHere(address) ? "page" : null },
    content,
  );
}

/** A race's attempts come under it, while it or one of them is running or on screen. */
function listedRuns(): RunSummary[] {
  return wholeRuns().flatMap((run) => {
    if (run.kind !== "race") return run;
    const attempts = store.runs.filter(({ parent }) => parent === run.id);
    const all = [
      run,
      ...attempts.toSorted((one, other) => listedTitle(one).localeCompare(listedTitle(other))),
    ];
    return all.some((one) => isLive(one) || isHere(`#/run/${one.id}`)) ? all : run;
  });
}

function projectButton(): HTMLElement {
  const { project } = store;
  return h(
    "button",
    { class: "project", title: project?.root, "data-key": "project", onclick: () => go("#/projects") },
    h("span", "clip", project?.name ?? "Umpire"),
    h("span", "unseen", ": choose a project"),
    h("span", { class: "end dim", "aria-hidden": true }, "▾"),
  );
}

export function sidebar(screens: Screen[]): HTMLElement {
  const top = h("div");
  const runs = virtualList("Runs", 31);
  let drawnRuns = "";

  function drawRuns(): void {
    const list = listedRuns();
    const shown = list.map((run) => [run.id, run.title, run.status, run.outcome?.result]);
    const key = JSON.stringify([shown, location.hash]);
    if (key === drawnRuns) return;
    drawnRuns = key;
    runs.setRows(list.length, (index) => {
      const run = list[index];
      if (!run) return h("div");
      const [attempt, title] = [attemptOf(run.id), listedTitle(run)];
      const link = place(
        `#/run/${run.id}`,
        statusSign(run),
        h("span", { class: "clip", title }, attempt?.name ?? title),
      );
      link.classList.toggle("under", attempt !== undefined);
      return link;
    });
  }

  function draw(): void {
    const places = screens
      .filter((screen) => screen.sidebar && canOpen(screen))
      .map((screen) => place(`#/${screen.path}`, screen.title, h("span", "end dim", screen.sidebar?.())));
    redraw(
      top,
      [store.project, store.runs.length > 0, location.hash, places.map((link) => link.textContent)],
      () => [
        projectButton(),
        store.project && h("a", { class: "button new", href: "#/new" }, "+ New run"),
        places,
        store.project && h("h2", "caption", "Runs"),
        store.project &&
          !store.runs.length &&
          h("p", "hint", "Runs that you start here or in a terminal are listed here."),
      ],
    );
    drawRuns();
  }

  storeChanged.listen(null, draw);
  planChanged.listen(null, draw);
  navigated.listen(null, draw);
  runs.element.tabIndex = -1;
  const commands = h(
    "button",
    { class: "quiet commands", onclick: () => openCommandList(screens) },
    "Commands",
    h("kbd", {}, shortcut("K")),
  );
  return h("nav", { class: "sidebar", "aria-label": "Project" }, top, runs.element, commands);
}
