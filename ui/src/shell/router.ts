// Addresses are `#/SCREEN` or `#/SCREEN/ARGUMENT`.

import type { Project } from "../generated/engine.ts";
import { type Child, h, setChildren } from "../lib/dom.ts";
import { problem, withdrawProblems } from "../lib/problem.ts";
import { Emitter } from "../lib/signal.ts";
import { store } from "../store.ts";

export interface Visit {
  argument: string;
  /** Aborted when the user leaves the screen. */
  lifetime: AbortSignal;
}

export type Screen = {
  path: string;
  /** Screens with a title are in the command list. */
  title?: string;
  /** Opens the screen together with Ctrl, or Cmd on macOS. */
  key?: string;
  /** Gives the screen a place in the sidebar. This is drawn beside its title whenever the store changes. */
  sidebar?: () => Child;
} & (
  | { needsProject: true; draw(visit: Visit, project: Project): Child }
  | { needsProject: false; draw(visit: Visit): Child }
);

export const navigated = new Emitter();
const sameAddress = new Emitter();

/** Going to the address that is shown draws it afresh, as after a change of project. */
export function go(address: string): void {
  if (location.hash === address) sameAddress.emit();
  else location.hash = address;
}

export function canOpen(screen: Screen): boolean {
  return !screen.needsProject || store.project !== null;
}

export function startRouter(main: HTMLElement, screens: Screen[], first: string): void {
  let visit = new AbortController();

  function show(): void {
    const [, path, ...rest] = location.hash.split("/");
    const screen = screens.find((known) => known.path === path);
    if (!screen || !canOpen(screen)) {
      location.replace("#/projects");
      return;
    }
    visit.abort();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    visit = new AbortController();
    const given = { argument: decodeURIComponent(rest.join("/")), lifetime: visit.signal };
    try {
      setChildren(
        main,
        screen.needsProject ? store.project && screen.draw(given, store.project) : screen.draw(given),
      );
    } catch (thrown) {
      setChildren(main, h("div", "page", problem(thrown)));
    }
    (main.querySelector<HTMLElement>("[autofocus]") ?? main).focus();
    document.title = store.project ? `${store.project.name} · Umpire` : "Umpire";
    navigated.emit();
  }

  if (!location.hash) history.replaceState(null, "", first);
  const leave = () => {
    withdrawProblems();
    show();
  };
  window.addEventListener("hashchange", leave);
  sameAddress.listen(null, leave);
  show();
}
