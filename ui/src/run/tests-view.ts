// What the test command printed for one turn, also while it runs.

import { call } from "../backend.ts";
import type { RunState, Turn } from "../generated/engine.ts";
import { type Child, h } from "../lib/dom.ts";
import { coalesced } from "../lib/signal.ts";
import { textView } from "../lib/text-view.ts";
import { emptyState, sign } from "../lib/widgets.ts";
import { isLive } from "../store.ts";
import { listed, testCounts } from "./call-view.ts";

/** Without a turn, this is the run of the tests from before the start. */
export async function testsView(run: RunState, turn: Turn | undefined): Promise<Child> {
  if (!run.spec.testCommand)
    return emptyState(
      "There is no test command",
      "Give one when you start a run, and Umpire verifies every turn with it.",
    );
  const view = textView("the test output", turn?.call && h("span", "dim", testCounts(turn.call)));
  const load = async () => {
    const { text, cut, path } = await call("test_output", { run: run.id, turn: turn?.number ?? 0 });
    view.setText(cut ? `[The start is in ${path}]\n${text}` : text);
    return text;
  };
  const running = isLive(run) && (turn ? turn.stage === "testing" : !run.baseline);
  if (!(await load()) && !running)
    return emptyState(
      "No test output",
      "Umpire runs the tests once the agent is quiet, and shows what they print here.",
    );
  if (running) {
    const again = coalesced(async () => void (await load()));
    const timer = setInterval(() => (view.element.isConnected ? again() : clearInterval(timer)), 500);
  }
  const results = turn ? turn.call : run.baseline;
  const named = (glyph: string, tone: string, meaning: string) => (test: string) => [
    sign(glyph, tone, meaning),
    h("code", {}, test),
  ];
  const lists = [
    listed(turn ? "Failing" : "Failing before the start", results?.failing ?? [], named("✕", "red", "Fails")),
    listed("Added or extended", turn?.call?.newTests ?? [], named("+", "green", "New")),
    listed("Flaky", results?.flaky ?? [], named("~", "amber", "Flaky")),
  ];
  return [
    h("h2", "unseen", "Tests"),
    lists.some(Boolean) && h("div", { class: "stack test-lists", tabindex: 0 }, lists),
    view.element,
  ];
}
