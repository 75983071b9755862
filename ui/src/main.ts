import { call, onEvent } from "./backend.ts";
import type { Project } from "./generated/engine.ts";
import { h } from "./lib/dom.ts";
import { dropOldKept } from "./lib/kept.ts";
import { isWebAddress } from "./lib/markdown.ts";
import { followPresses } from "./lib/press.ts";
import { problem, reportProblem, toasts } from "./lib/problem.ts";
import { followPlan } from "./plan/store.ts";
import { answerByKey } from "./run/requests.ts";
import { screens } from "./screens/index.ts";
import { listenForKeys } from "./shell/actions.ts";
import { askBeforeClosing } from "./shell/closing.ts";
import { openProject } from "./shell/projects.ts";
import { startRouter } from "./shell/router.ts";
import { sidebar } from "./shell/sidebar.ts";
import { followJournal, isLive, setProject, store, wholeRuns } from "./store.ts";

/** The page goes only to its own screens. Web links open in the user's browser. */
function interceptLink(event: MouseEvent): void {
  const address = (event.target as Element).closest("a")?.getAttribute("href");
  if (!address || (address.startsWith("#") && event.type === "click")) return;
  event.preventDefault();
  if (isWebAddress(address) && event.button < 2) call("open_link", { address }).catch(reportProblem);
}

async function openFirstProject(named: string | null, latest: Project | undefined): Promise<void> {
  const reloaded = location.hash !== "";
  const opened = named && !reloaded && (await call("open_project", { path: named }).catch(reportProblem));
  await setProject(opened || (latest ?? null));
}

function firstScreen(): string {
  const run = wholeRuns().find(isLive) ?? wholeRuns()[0];
  return run ? `#/run/${run.id}` : store.project ? "#/new" : "#/projects";
}

async function start(): Promise<void> {
  const main = h("main", { tabindex: -1 });
  document.body.append(sidebar(screens), main, toasts);
  document.addEventListener("click", interceptLink);
  document.addEventListener("auxclick", interceptLink);
  window.addEventListener("unhandledrejection", (event) => reportProblem(event.reason));
  window.addEventListener("error", (event) => event.error && reportProblem(event.error));
  followPresses();
  listenForKeys(screens);
  followPlan();
  window.addEventListener("keydown", answerByKey);
  try {
    // Asked together, because each answer waits for a frame to be drawn.
    const [named, projects] = await Promise.all([
      call("started"),
      call("projects"),
      followJournal(),
      onEvent("closing", askBeforeClosing),
      onEvent("open", openProject),
    ]);
    await openFirstProject(named, projects[0]).catch(reportProblem);
    startRouter(main, screens, firstScreen());
  } catch (thrown) {
    document.body.replaceChildren(
      h("main", {}, h("div", "page", h("h1", {}, "Umpire cannot start"), problem(thrown))),
    );
  }
  requestAnimationFrame(() => void call("ready"));
  setTimeout(dropOldKept, 10_000);
}

void start();
