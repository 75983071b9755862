// The ways into a project.

import { call } from "../backend.ts";
import type { Project, RunSummary } from "../generated/engine.ts";
import { hold } from "../lib/hold.ts";
import { offerUndo } from "../lib/undo.ts";
import { refreshStore, setProject, store, storeChanged, wholeRuns } from "../store.ts";
import { go } from "./router.ts";

export async function openProject(path: string): Promise<void> {
  await setProject(await call("open_project", { path }));
  const [latest] = wholeRuns();
  go(latest ? `#/run/${latest.id}` : "#/new");
}

export async function pickProject(): Promise<void> {
  const path = await call("pick_folder");
  if (path !== null) await openProject(path);
}

/** Shows a run of any project. */
export async function openRun({ id, project }: Pick<RunSummary, "id" | "project">): Promise<void> {
  if (project !== store.project?.id) {
    const owner = (await call("projects")).find((known) => known.id === project);
    if (owner) await setProject(await call("open_project", { path: owner.root }).catch(() => owner));
  }
  go(`#/run/${id}`);
}

export async function startPractice(): Promise<void> {
  await openRun(await call("run_summary", { run: await call("practice") }));
}

/** Takes it off the list. Its folder, its runs and its rules stay. */
export async function removeProject({ id, name }: Project): Promise<void> {
  await call("set_project_listed", { project: id, listed: false });
  hold();
  offerUndo(`${name} is off the list. Its files, runs and rules are kept.`, async () => {
    await call("set_project_listed", { project: id, listed: true });
    await refreshStore();
  });
  await (store.project?.id === id ? setProject(null) : refreshStore());
}

/** The open project's folder may be moved, or go missing, while the window is open. */
export function followProject(): void {
  storeChanged.listen(null, () => {
    const shown = store.project;
    const now = store.projects.find(({ id }) => id === shown?.id);
    if (!shown || !now) return;
    const hasMoved = now.root !== shown.root || now.isMissing !== shown.isMissing;
    if (!hasMoved && now.name === shown.name) return;
    store.project = now;
    storeChanged.emit();
    if (hasMoved) go(location.hash);
  });
}
