// Putting a plan away, and looking at earlier ones.

import { call } from "../backend.ts";
import type { PlanArchive } from "../generated/engine.ts";
import { ask, openDialog } from "../lib/dialog.ts";
import { type Child, h } from "../lib/dom.ts";
import { markdown } from "../lib/markdown.ts";
import { button, loadInto, sign } from "../lib/widgets.ts";
import { go } from "../shell/router.ts";
import { progressBars } from "./implement.ts";
import { changing, type Plan } from "./store.ts";
import { showArchivedTask, TASK_LOOKS, wholeFile } from "./task.ts";

function showArchive(folder: string, { name, title }: PlanArchive): void {
  const page = loadInto(h("div", "page"), "Reading the archive…", async () => {
    const { view, drafts, prd, notes } = await call("archived_plan", { folder, name });
    const section = (caption: string, content: Child) =>
      content && h("section", "stack tight", h("h3", "caption", caption), content);
    const prose = (source: string | null) => source && h("div", "prose", markdown(source));
    const tasks = view.cards.map(({ id, title, state }) =>
      h(
        "li",
        {},
        sign(...TASK_LOOKS[state]),
        h("code", "dim", id),
        button(title, () => showArchivedTask(folder, name, id), "link"),
      ),
    );
    return [
      h("div", "columns", progressBars(view)),
      section("Tasks", tasks.length > 0 && h("ul", "list bare", tasks)),
      section(
        "Drafts that were not approved",
        drafts.length > 0 && drafts.map(({ text }) => wholeFile(text)),
      ),
      section("Requirements", prose(prd)),
      section("Notes", prose(notes)),
    ];
  });
  openDialog(title ?? name, "large", h("div", { class: "scroll", tabindex: 0 }, page));
}

export async function archiveList(folder: string): Promise<Child> {
  const row = (archive: PlanArchive) =>
    h(
      "li",
      "archive",
      button(archive.title ?? archive.name, () => showArchive(folder, archive), "link"),
      h("code", "end dim", archive.name),
    );
  const archives = await call("archives", { folder });
  return [
    h("h2", {}, "Archives"),
    archives.length
      ? h("ul", "list bare", archives.map(row))
      : h("p", "dim", "Plans that you archive are kept here."),
  ];
}

/** Absent while the engine does not offer it. It asks first, if the engine has warnings. */
export function archiveButton({ folder, view }: Plan): Child {
  const accepted = view.archiveWarnings;
  const archive = async () => {
    const detail = accepted.map((warning) => h("p", "as-typed", warning));
    if (accepted.length && !(await ask("Archive this plan?", detail, "Archive anyway"))) return;
    await changing(call("archive_plan", { folder, accepted }));
    go("#/plan/complete");
  };
  return (
    view.actions.includes("archive") && button("Archive the plan", archive, accepted.length ? "" : "primary")
  );
}
