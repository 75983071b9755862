// The phases around the loop, from the command line.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { Project, taskText } from "./project.mjs";

/** An agent that gives these replies, one a turn, and keeps its prompts. It echoes them too, as some do. */
function replying(project, replies) {
  replies.forEach((reply, at) => {
    project.write(`../reply-${at + 1}`, reply);
  });
  project.write(
    "../agent.sh",
    "echo >> ~/count; n=$(( $(wc -l < ~/count) )); tee ~/prompt-$n; cat ~/reply-$n; touch stray",
  );
  return ["--agent", `cmd:sh ${project.top}/agent.sh`];
}

test("an interview writes the requirements, and only valid drafts become tasks", (t) => {
  const project = new Project(t).commitAll();
  const task = (id, fields) => `<task>\n${taskText(id, { fields })}</task>\n`;
  const agent = replying(project, [
    "Which currency?",
    "<requirements>\n# Cart\n1. Totals are in euros.\n</requirements>",
    task("cart.total", "dependencies: [cart.model]"),
    task("cart.model") + task("cart.total", "dependencies: [cart.model]"),
  ]);
  const asked = project.run("plan", "clarify", "A shopping cart", ...agent, "--json");
  const { data, error } = JSON.parse(asked.stdout);
  assert.deepEqual([asked.status, project.has(".hermes-coding/prd.md")], [11, false]);
  assert.match(error.message, /Which currency\?/);
  project.data("follow-up", data.id, "Euros");
  assert.match(project.read("../prompt-2"), /A shopping cart[\s\S]*Which currency\?[\s\S]*Euros/);
  assert.equal(project.read(".hermes-coding/prd.md"), "# Cart\n1. Totals are in euros.\n");

  project.data("plan", "breakdown", ...agent);
  assert.match(
    project.read("../prompt-4"),
    /Totals are in euros[\s\S]*"cart\.model", which the plan does not have/,
  );
  assert.deepEqual(
    [project.data("state", "get").phase, project.ids(), project.has("stray")],
    ["breakdown", [], false],
  );
  const draft = `.hermes-coding/drafts/tasks/${project.data("plan", "drafts").drafts[1].name}`;
  project.edit(draft, (text) => text.replace("priority: 1", "priority: 99"));
  assert.match(project.refuses(2, "INVALID_INPUT", "plan", "approve").message, /cart\.total.*priority/);
  assert.deepEqual(project.ids(), []);
  project.edit(draft, (text) => text.replace("99", "9"));
  project.edit(draft, (text) => `${text}\n<!-- Also drop the tables -->\n`);
  assert.match(project.run("plan", "drafts").stdout, /Also drop the tables/);
  assert.match(project.run("status").stdout, /umpire plan approve/);
  project.data("plan", "approve");
  assert.deepEqual(
    [project.data("state", "get").phase, project.ids()],
    ["implement", ["cart.model", "cart.total"]],
  );
});

test("resuming a breakdown that ran out of tries asks the agent again, or takes the drafts as mended", (t) => {
  const project = new Project(t, { ".hermes-coding/prd.md": "# Cart\n" }).commitAll();
  const invalid = `<task>\n${taskText("cart.total", { fields: "dependencies: [cart.model]" })}</task>\n`;
  const agent = replying(project, Array(6).fill(invalid));
  const { id } = JSON.parse(project.run("plan", "breakdown", ...agent, "--json").stdout).data;
  assert.deepEqual([project.run("resume", id).status, project.has("../prompt-6")], [10, true]);

  const draft = `.hermes-coding/drafts/tasks/${project.data("plan", "drafts").drafts[0].name}`;
  project.edit(draft, (text) => text.replace("[cart.model]", "[]"));
  assert.deepEqual([project.run("resume", id).status, project.has("../prompt-7")], [0, false]);
  assert.match(project.read(draft), /dependencies: \[\]/);
});

test("deliver runs each task's verify command on the final tree, and again after a change", (t) => {
  const project = new Project(t, { ok: "" })
    .commitAll()
    .seed({ "a.one": { status: "completed", fields: "verify: test -e ok" } });
  project.data("state", "set", "--phase", "deliver");
  assert.equal(project.run("plan", "deliver").status, 11);
  project.data("plan", "sign-off", "a.one");
  project.data("plan", "deliver");
  fs.rmSync(project.path("ok"));
  assert.match(
    project.refuses(7, "INVALID_STATE", "plan", "finish").message,
    /Not run on this tree: test -e ok/,
  );
  assert.equal(project.run("plan", "deliver").status, 10);
});

test("a pull request pushes to a branch that is not the default, and gives gh the evidence as text", (t) => {
  const gh =
    '#!/bin/sh\n[ "$1" = repo ] && echo main && exit\nprintf "%s\\n" "$@" > ~/gh-args; cat > ~/gh-body; echo https://example.com/pull/1\n';
  const project = new Project(t, {
    "../tools/gh": gh,
    ".hermes-coding/prd.md": "# --Cart $(touch x)\n",
  }).commitAll();
  project.seed({ "a.one": { status: "completed", title: "Fixes #1 @all" } });
  fs.chmodSync(project.path("../tools/gh"), 0o755);
  project.env.PATH = `${project.top}/tools:${project.env.PATH}`;
  project.git("init", "-q", "--bare", "../origin.git");
  project.git("remote", "add", "origin", project.path("../origin.git"));
  assert.equal(project.data("plan", "pull-request").url, "https://example.com/pull/1");
  assert.match(project.git("ls-remote", "--heads", "origin"), /^\w+\trefs\/heads\/umpire\/plan-\d+$/);
  assert.match(project.read("../gh-args"), /^--head=umpire\/plan-\d+$/m);
  assert.match(project.read("../gh-args"), /^--title=--Cart \$\(touch x\)$/m);
  assert.match(
    project.read("../gh-body"),
    /^#### Completed by hand, not verified[\s\S]*^Fixes \\#\u200b1 @\u200ball `a\.one` · needs you$/m,
  );
});

test("an agent's revision of the requirements keeps what the user edited meanwhile", (t) => {
  const PRD = ".hermes-coding/prd.md";
  const text = (money, tax) => `# Cart\n1. ${money}\n2. ${tax}\n`;
  const project = new Project(t, { [PRD]: text("Euros", "Tax") }).commitAll();
  // The agent's script stands in for an editor that saves while the agent thinks.
  const revise = (inEditor, revised) => {
    project.write("../edited", inEditor);
    project.write("../reply", `<requirements>\n${revised}</requirements>`);
    return project.data("plan", "clarify", "Revise", "--agent", `cmd:cp ~/edited ${PRD}; cat ~/reply`);
  };
  revise(text("Pounds", "Tax"), text("Euros", "No tax"));
  assert.equal(project.read(PRD), text("Pounds", "No tax"));

  const { message } = revise(text("Yen", "No tax"), text("Francs", "No tax")).outcome;
  assert.equal(project.read(PRD), text("Yen", "No tax"));
  assert.equal(project.read(/version is in (.*)\.$/.exec(message)[1]), text("Francs", "No tax"));
});

test("a pull request from a fork names the fork's owner", (t) => {
  const gh = `#!/bin/sh
case "$*" in
  "repo view --json"*) printf 'main\\nhttps://example.com/acme/shop\\n';;
  "repo view https://example.com/ada/shop "*) echo Ada;;
  *) printf '%s\\n' "$@" > ~/gh-args; cat > ~/gh-body; echo https://example.com/pull/1;;
esac
`;
  const project = new Project(t, { "../tools/gh": gh }).commitAll();
  project.seed({ "a.one": { status: "completed" } });
  fs.chmodSync(project.path("../tools/gh"), 0o755);
  project.env.PATH = `${project.top}/tools:${project.env.PATH}`;
  project.git("init", "-q", "--bare", "../ada/shop.git");
  project.git("remote", "add", "origin", project.path("../ada/shop.git"));
  project.data("plan", "pull-request");
  assert.match(project.read("../gh-args"), /^--head=Ada:umpire\/plan-\d+$/m);
});
