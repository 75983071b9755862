// The first screen, and the list of recent projects.

import { call } from "../backend.ts";
import type { Project } from "../generated/engine.ts";
import { h, redraw } from "../lib/dom.ts";
import { moment } from "../lib/format.ts";
import { onReturn } from "../lib/signal.ts";
import { button } from "../lib/widgets.ts";
import { openProject, pickProject, removeProject, startPractice } from "../shell/projects.ts";
import type { Screen } from "../shell/router.ts";
import { refreshStore, store, storeChanged } from "../store.ts";
import { noAgentNote } from "./agents.ts";

function recent(project: Project): HTMLElement {
  return h(
    "li",
    "recent",
    project.isMissing
      ? h("span", "fixed", project.name)
      : button(project.name, () => openProject(project.root), "link fixed"),
    h("span", { class: "dim clip", title: project.root }, project.root),
    project.isMissing
      ? [h("span", "end amber fixed", "Not found"), button("Find it…", pickProject, "quiet")]
      : h("span", "end dim fixed", moment(project.openedAt)),
    button("Remove", () => removeProject(project), {
      class: "quiet weighty",
      "aria-label": `Remove ${project.name} from the list`,
    }),
  );
}

function way(title: string, text: string, start: HTMLElement): HTMLElement {
  return h(
    "section",
    "card stack",
    h("div", {}, h("h2", {}, title), h("p", "dim", text)),
    h("div", "row", start),
  );
}

export const projectsScreen: Screen = {
  path: "projects",
  title: "Projects",
  key: "p",
  needsProject: false,
  draw({ lifetime }) {
    const list = h("section", "stack tight");
    const draw = () =>
      redraw(
        list,
        store.projects,
        () =>
          store.projects.length > 0 && [
            h("h2", "caption", "Recent projects"),
            h("ul", "list bare", store.projects.map(recent)),
          ],
      );
    storeChanged.listen(lifetime, draw);
    draw();
    const agents = h("div");
    const lookForAgents = async () => {
      const hasNone = !(await call("installed_agents")).some((agent) => agent.path);
      redraw(agents, hasNone, () => hasNone && noAgentNote());
    };
    onReturn(lifetime, lookForAgents);
    void lookForAgents();
    void refreshStore();
    const titles = h(
      "div",
      {},
      h("h1", {}, "Umpire"),
      h("p", "dim", "Agents write the code. Umpire runs the tests itself and makes the calls."),
    );
    const ways = h(
      "div",
      "columns",
      way(
        "Work on a project",
        "Give an agent a task, or let two take turns at test and code.",
        button("Open a folder…", pickProject, "primary"),
      ),
      way(
        "See how it works",
        "A short run in a sample project, with real git, real tests and scripted agents. It needs no agent of yours.",
        button("Start the practice run", startPractice),
      ),
    );
    return h(
      "div",
      "scroll",
      h("div", "page welcome stack", h("header", "row", h("span", "logo"), titles), ways, agents, list),
    );
  },
};
