// Finds words in the transcript of one run (`#/search/RUN`), or of all the project's runs.

import { call } from "../backend.ts";
import type { SearchHit } from "../generated/engine.ts";
import { h, setChildren } from "../lib/dom.ts";
import { problem } from "../lib/problem.ts";
import { coalesced } from "../lib/signal.ts";
import { emptyState, pageHeader, tick } from "../lib/widgets.ts";
import { listedTitle } from "../race/names.ts";
import type { Screen } from "../shell/router.ts";
import { store } from "../store.ts";

/** Kept, so that coming back from a result shows the others again. */
let lastSought = "";

function titleOf(run: string): string {
  const summary = store.runs.find(({ id }) => id === run);
  return summary ? listedTitle(summary) : run;
}

function result({ run, turn, before, found, after }: SearchHit): HTMLElement {
  return h(
    "li",
    "hit",
    h(
      "div",
      "line",
      h("a", { class: "clip", href: `#/run/${run}/${turn}` }, titleOf(run)),
      turn > 0 && h("span", "dim fixed", `turn ${turn}`),
    ),
    h("p", "dim", before, h("mark", {}, found), after),
  );
}

export const searchScreen: Screen = {
  path: "search",
  title: "Search",
  key: "f",
  needsProject: true,
  sidebar: () => null,
  draw({ argument: run }, project) {
    const words = h("input", {
      type: "text",
      name: "search",
      class: "grow",
      autofocus: true,
      value: lastSought,
      "aria-label": "Words to find",
      placeholder: "Words from a reply, a command or a call",
    });
    const within = tick(`Only in “${titleOf(run)}”`, true);
    const results = h("div", { role: "status" });
    const search = coalesced(async () => {
      lastSought = words.value;
      const text = words.value.trim();
      if (!text)
        return setChildren(
          results,
          emptyState("Search the transcripts", "Type above. Each result opens its run at that turn."),
        );
      const list = (hits: SearchHit[]) =>
        hits.length
          ? h("ul", "list bare", hits.map(result))
          : emptyState("Nothing matches", "Try fewer words. They are looked for exactly as typed.");
      setChildren(
        results,
        await call("search", { project: project.id, run: run && within.box.checked ? run : null, text }).then(
          list,
          problem,
        ),
      );
    });
    words.addEventListener("input", search);
    within.box.addEventListener("change", search);
    void search();
    return [
      pageHeader("Search", `The runs of ${project.name}`),
      h("div", "scroll", h("div", "page", h("div", "stack tight", words, run && within.element), results)),
    ];
  },
};
