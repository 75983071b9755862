// Finds words in the transcript of one run (`#/search/RUN`), or of all the project's runs.

import { call } from "../backend.ts";
import type { SearchHit, SearchPlace } from "../generated/engine.ts";
import { h, redraw } from "../lib/dom.ts";
import { kept } from "../lib/kept.ts";
import { problem } from "../lib/problem.ts";
import { coalesced } from "../lib/signal.ts";
import { emptyState, pageHeader, tick } from "../lib/widgets.ts";
import { listedTitle } from "../race/names.ts";
import type { Screen } from "../shell/router.ts";
import { store, storeChanged } from "../store.ts";

const PLACES: Record<SearchPlace, string> = {
  transcript: "",
  call: "in the call",
  toolOutput: "in a tool's output",
  testOutput: "in the tests' output",
};

const latestChange = () => store.runs.reduce((latest, run) => Math.max(latest, run.updatedAt), 0);

function titleOf(run: string): string {
  const summary = store.runs.find(({ id }) => id === run);
  return summary ? listedTitle(summary) : run;
}

function result({ run, turn, place, before, found, after }: SearchHit): HTMLElement {
  return h(
    "li",
    "hit",
    h(
      "div",
      "line",
      h("a", { class: "clip", href: `#/run/${run}/${turn}` }, titleOf(run)),
      turn > 0 && h("span", "dim fixed", `turn ${turn}`),
      h("span", "dim fixed", PLACES[place]),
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
  draw({ argument: run, lifetime }, project) {
    const words = h("input", {
      type: "text",
      name: "search",
      class: "grow",
      autofocus: true,
      "aria-label": "Words to find",
      placeholder: "Words from a reply, a command, a test's name or any output",
    });
    const within = tick(`Only in “${titleOf(run)}”`, true);
    const results = h("div", { role: "status" });
    const search = coalesced(async () => {
      const text = words.value.trim();
      const only = run && within.box.checked ? run : null;
      const list = (hits: SearchHit[]) =>
        hits.length
          ? h("ul", "list bare", hits.map(result))
          : emptyState("Nothing matches", "Try fewer words. They are looked for exactly as typed.");
      const shown = text
        ? await call("search", { project: project.id, run: only, text }).then(list, problem)
        : emptyState("Search the transcripts", "Type above. Each result opens its run at that turn.");
      redraw(results, shown.outerHTML, () => shown);
    });
    // So that coming back from a result shows the others again.
    kept(`search.${project.id}`, words).select();
    kept(`search-only.${run}`, within.box);
    let searchedAt = latestChange();
    storeChanged.listen(lifetime, () => {
      if (searchedAt !== latestChange()) void search();
      searchedAt = latestChange();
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
