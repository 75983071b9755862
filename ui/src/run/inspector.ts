// The right-hand side of a run: its review, or one turn's call, diff, tests and prompt.

import { call } from "../backend.ts";
import { marksOf } from "../diff/line.ts";
import { type DiffSource, diffView } from "../diff/view.ts";
import type { RunState, Turn } from "../generated/engine.ts";
import { type Child, h, redraw } from "../lib/dom.ts";
import { coalesced, every } from "../lib/signal.ts";
import { button, emptyState, loadInto, tabs } from "../lib/widgets.ts";
import { type ReviewView, reviewView } from "../review/view.ts";
import { isLive } from "../store.ts";
import { callView } from "./call-view.ts";
import { isPending } from "./challenge.ts";
import { offers, showLog } from "./controls.ts";
import { setAsideList } from "./set-aside.ts";
import { isUmpires, turnName } from "./status.ts";
import { testsView } from "./tests-view.ts";

const LOOK_AGAIN_MS = 1500;
const LINES_COMPARED = 300;

export const TABS = ["Review", "Call", "Diff", "Tests", "Prompt"] as const;
export type Tab = (typeof TABS)[number];

export interface Inspector {
  element: HTMLElement;
  /** `picked` says that the user chose this turn, and the run did not just come to it. */
  update(run: RunState, turn: number, picked: boolean): void;
  open(tab: Tab): void;
}

export function inspector(id: string, lifetime: AbortSignal, comment: DiffSource["comment"]): Inspector {
  const panel = h("div", { class: "fill", role: "tabpanel" });
  const bar = tabs("Details", TABS, open);
  let shown: { run: RunState; turn: number; picked: boolean } | undefined;
  let chosenTab: Tab | undefined;
  let [review, isWatched] = [undefined as ReviewView | undefined, false];
  const aside = h("div");
  let wholeRun: boolean | undefined;
  let place: DiffSource["place"];
  /** Stands for what the player has changed so far in its turn. */
  let underWay = "";

  function open(tab: Tab, at?: DiffSource["place"]): void {
    [chosenTab, place] = [tab, at];
    if (tab === "Review") isWatched = false;
    if (at) wholeRun = false;
    draw();
    // In a small or zoomed window the details lie under the conversation.
    bar.element.scrollIntoView({ block: "nearest" });
  }

  function diff(run: RunState, turn: Turn | undefined, whole: boolean): Child {
    const scope = (label: string, isWhole: boolean) => {
      const choose = () => {
        wholeRun = isWhole;
        open("Diff");
      };
      return button(label, choose, { class: "quiet", "aria-pressed": whole === isWhole });
    };
    const source: DiffSource = {
      // A finding may be about lines that an earlier try wrote, and a conclusion writes none itself.
      load: (most_lines) =>
        turn && !whole && (place || turn.kind === "conclusion")
          ? call("judged_diff", { run: id, turn: turn.number })
          : call("diff", { run: id, turn: whole ? null : (turn?.number ?? null), most_lines }),
      marks: marksOf(whole ? null : turn?.call),
      openFile: offers(run, "openFile") ? (path) => call("open_file", { run: id, path }) : undefined,
      place,
      comment: offers(run, "message") || offers(run, "followUp") ? comment : undefined,
    };
    const scopes = h(
      "div",
      "toolbar",
      turn && scope(turnName(turn), false),
      scope("Whole run", true),
      h("span", "end hint clip", "Choose a line number to comment"),
    );
    return [scopes, loadInto(h("div", "fill"), "Comparing…", () => diffView(source))];
  }

  function draw(): void {
    if (!shown) return;
    const { run, picked } = shown;
    const turn = run.turns[shown.turn - 1];
    const overview = (!isLive(run) || run.spec.work.type === "plan") && !picked;
    const hasReview = run.spec.work.type !== "planning";
    const tab = chosenTab ?? (overview && hasReview ? "Review" : "Call");
    // A run that ends while the user reads its transcript does not take that away.
    isWatched ||= isLive(run) && tab !== "Review";
    element.parentElement?.classList.toggle("reviewing", tab === "Review" && !isLive(run) && !isWatched);
    redraw(aside, [run.setAside, run.actions], () => setAsideList(run));
    const whole = !turn || (wholeRun ?? overview);
    const scrolling = (content: Child) => h("div", { class: "scroll", tabindex: 0 }, content);
    const loaded = (load: () => Promise<Child>) => loadInto(h("div", "fill"), "Loading…", load);
    const noTurn = () =>
      emptyState(
        "No turn yet",
        "Umpire first runs the tests as they are. The Tests tab shows what they print.",
      );
    const progress = [
      run.status === "interrupted",
      run.outcome,
      run.turns.length,
      run.turns.at(-1)?.stage,
      run.tree,
    ];
    // Each view with what it is drawn from.
    const views: Record<Tab, [unknown, () => Child]> = {
      Review: [
        null,
        () => {
          if (!hasReview) return emptyState("No review", "This conversation changes no code.");
          void review?.refresh();
          review ??= reviewView({ type: "run", run: id }, lifetime, aside);
          return review.element;
        },
      ],
      Call: [
        [turn, isLive(run), run.debtsWaivedAt, run.turns.length, run.actions, turn && isPending(run, turn)],
        () =>
          turn ? scrolling(callView(run, turn, (file, line) => open("Diff", { file, line }))) : noTurn(),
      ],
      Diff: [
        [
          whole ? [progress, turn?.number] : [turn?.number, turn?.after, turn?.call?.verdict, place],
          [offers(run, "openFile"), offers(run, "message") || offers(run, "followUp")],
          (whole || turn?.stage === "playing") && underWay,
        ],
        () => diff(run, turn, whole),
      ],
      Tests: [[turn?.number, turn?.stage, run.baseline], () => loaded(() => testsView(run, turn))],
      Prompt: [
        [turn?.number, turn?.stage],
        () => {
          if (!turn) return noTurn();
          if (isUmpires(turn)) return emptyState("No prompt", "Umpire made this turn itself.");
          return loaded(async () =>
            scrolling(h("pre", "padded prompt", await call("prompt", { run: id, turn: turn.number }))),
          );
        },
      ],
    };
    bar.mark(tab);
    panel.setAttribute("aria-label", tab);
    redraw(panel, [tab, views[tab][0]], views[tab][1]);
  }

  // Not every agent reports its edits, so the files are looked at.
  const look = coalesced(async () => {
    const turn = shown?.run.turns.at(-1);
    if (chosenTab !== "Diff" || !shown || !isLive(shown.run) || turn?.stage !== "playing") return;
    const { files } = await call("diff", { run: id, turn: turn.number, most_lines: LINES_COMPARED });
    underWay = files.length ? JSON.stringify(files) : "";
    draw();
  });
  every(LOOK_AGAIN_MS, lifetime, () => void look().catch(() => {}));

  const widen = () =>
    wide.setAttribute("aria-pressed", String(element.parentElement?.classList.toggle("wide")));
  const wide = button("⇔", widen, {
    class: "quiet",
    "aria-label": "Use the whole width",
    title: "Use the whole width",
    "aria-pressed": false,
  });
  const element = h(
    "section",
    { class: "inspector fill", "aria-label": "Details" },
    h(
      "div",
      "toolbar",
      bar.element,
      button("Log", () => showLog(id), "quiet end"),
      wide,
    ),
    panel,
  );

  return {
    element,
    open,
    update(run, turn, picked) {
      if (picked && (turn !== shown?.turn || !shown.picked)) {
        [wholeRun, place] = [undefined, undefined];
        if (chosenTab === "Review") chosenTab = undefined;
      }
      shown = { run, turn, picked };
      draw();
    },
  };
}
