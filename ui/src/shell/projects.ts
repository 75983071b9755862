// The ways into a project.

import { call } from "../backend.ts";
import type { RunSummary } from "../generated/engine.ts";
import { setProject, store, wholeRuns } from "../store.ts";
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
