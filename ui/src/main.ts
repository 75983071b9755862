import { call, onEvent } from "./backend.ts";
import { loadGrammars } from "./diff/syntax.ts";
import type { Opening } from "./generated/engine.ts";
import { h } from "./lib/dom.ts";
import { isWebAddress } from "./lib/format.ts";
import { guardWeightyControls } from "./lib/hold.ts";
import { dropOldKept } from "./lib/kept.ts";
import { loadLexer } from "./lib/markdown.ts";
import { followPresses } from "./lib/press.ts";
import { offers, problem, reportProblem, toasts } from "./lib/problem.ts";
import { followPlan } from "./plan/store.ts";
import { learnAttempts } from "./race/names.ts";
import { screens } from "./screens/index.ts";
import { listenForKeys } from "./shell/actions.ts";
import { listenForAnswerKeys } from "./shell/answer-keys.ts";
import { askBeforeClosing } from "./shell/closing.ts";
import { followProject, openProject } from "./shell/projects.ts";
import { startRouter } from "./shell/router.ts";
import { sidebar } from "./shell/sidebar.ts";
import { followJournal, isLive, lookAgain, store, wholeRuns } from "./store.ts";

/** The page goes only to its own screens. Web links open in the user's browser. */
function interceptLink(event: MouseEvent): void {
  const address = (event.target as Element).closest("a")?.getAttribute("href");
  if (!address || (address.startsWith("#") && event.type === "click")) return;
  event.preventDefault();
  if (isWebAddress(address) && event.button < 2) call("open_link", { address }).catch(reportProblem);
}

/** The app hands the page its first data, which is out of date after a reload. */
async function takeOpening(): Promise<void> {
  const reloaded = location.hash !== "";
  const handed = reloaded ? undefined : (window as { opening?: Opening }).opening;
  const { problem: refusal, ...first } = handed ?? (await call("opening", { reloaded }));
  await learnAttempts(first.runs);
  Object.assign(store, first);
  if (refusal) reportProblem(refusal);
}

function firstScreen(): string {
  const run = wholeRuns().find(isLive) ?? wholeRuns()[0];
  return run ? `#/run/${run.id}` : store.project ? "#/new" : "#/projects";
}

async function start(): Promise<void> {
  const main = h("main", { tabindex: -1 });
  document.body.append(sidebar(screens), main, toasts, offers);
  document.addEventListener("click", interceptLink);
  document.addEventListener("auxclick", interceptLink);
  window.addEventListener("unhandledrejection", (event) => reportProblem(event.reason));
  window.addEventListener("error", (event) => event.error && reportProblem(event.error));
  followPresses();
  listenForKeys(screens);
  followPlan();
  listenForAnswerKeys();
  guardWeightyControls();
  const listening = Promise.all([
    followJournal(),
    onEvent("closing", askBeforeClosing),
    onEvent("open", openProject),
  ]);
  try {
    await takeOpening();
    startRouter(main, screens, firstScreen());
  } catch (thrown) {
    document.body.replaceChildren(
      h("main", {}, h("div", "page", h("h1", {}, "Umpire cannot start"), problem(thrown))),
    );
    return void call("ready");
  }
  await new Promise(requestAnimationFrame);
  void call("ready");
  // Half of the page's code. It loads while the first screen waits for its contents.
  await Promise.all([listening, loadLexer(), loadGrammars()]);
  // What happened before the page listened, and what the first screen could do without.
  lookAgain.emit();
  followProject();
  setTimeout(dropOldKept, 10_000);
}

void start();
