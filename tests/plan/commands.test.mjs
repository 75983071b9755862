// The commands, files, JSON shapes and exit codes that scripts written for hermes-coding rely on.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { bin, create, INDEX, Project, taskPath, taskText } from "./project.mjs";

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

test("the version is a bare number, also through the short names", (t) => {
  const project = new Project(t);
  for (const name of ["hc", "hcc", "hermes-coding-cli"]) {
    fs.symlinkSync(path.join(bin, "hermes-coding"), project.path(name));
    assert.match(spawnSync(project.path(name), ["-V"], { encoding: "utf8" }).stdout, /^\d+\.\d+\.\d+\n$/);
  }
});

test("reading an empty project gives empty answers and creates nothing", (t) => {
  const project = new Project(t);
  const { timestamp, ...envelope } = project.json("state", "get");
  assert.deepEqual(envelope, {
    schemaVersion: "1.0.0",
    success: true,
    data: { phase: "none", active: false },
  });
  assert.match(timestamp, TIME);
  assert.deepEqual(project.data("tasks", "list"), {
    tasks: [],
    total: 0,
    offset: 0,
    limit: 100,
    returned: 0,
  });
  assert.equal(project.data("tasks", "next").result, "all_done");
  assert.equal(project.data("status").hasActiveTasks, false);
  assert.deepEqual(project.data("state", "archive"), { archived: false, archivePath: null, files: [] });
  assert.deepEqual(fs.readdirSync(project.root), []);
});

test("the state walks the five phases, one at a time", (t) => {
  const project = new Project(t);
  project.refuses(3, "STATE_NOT_FOUND", "state", "update", "--phase", "clarify");
  project.refuses(2, "INVALID_INPUT", "state", "set", "--task", "a.b");
  project.refuses(2, "INVALID_INPUT", "state", "set", "--phase", "polish");
  assert.deepEqual(project.json("state", "set", "-p", "clarify").metadata, { operation: "set" });
  project.refuses(7, "INVALID_STATE", "state", "update", "--phase", "deliver");
  project.refuses(9, "INVALID_JSON", "state", "update", "--prd", "{");
  const { data, metadata } = project.json(
    ...[
      "state",
      "update",
      "--add-error",
      '"late"',
      "--prd",
      '{"title":"Shop"}',
      "--task",
      "a.b",
      "--phase",
      "breakdown",
    ],
  );
  assert.deepEqual(metadata.updatedFields, ["phase", "currentTask", "prd", "errors"]);
  assert.deepEqual([data.currentTask, data.prd, data.errors], ["a.b", { title: "Shop" }, ["late"]]);
  for (const phase of ["implement", "deliver", "complete"]) {
    assert.equal(project.data("state", "update", "--phase", phase, "--task", "").phase, phase);
  }
  assert.deepEqual(
    [project.data("state", "clear"), project.data("state", "clear")],
    [{ cleared: true }, { cleared: false }],
  );
});

test("archive waits for the complete phase, and names the folder after the requirements", (t) => {
  const project = new Project(t, {
    ".hermes-coding/prd.md": "# Product Requirements Document: Gift Cards 2!\n",
  });
  project.seed({ "a.one": {} }).data("state", "set", "--phase", "deliver");
  const blocked = project.data("state", "archive");
  assert.deepEqual([blocked.archived, blocked.blocked, blocked.currentPhase], [false, true, "deliver"]);
  const { archivePath, files } = project.data("state", "archive", "--force");
  assert.deepEqual(files, ["state.json", "prd.md", "tasks"]);
  assert.match(archivePath, /archive\/gift-cards-2_\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d$/);
  assert.equal(fs.readFileSync(path.join(archivePath, "tasks/a/one.md"), "utf8"), taskText("a.one"));
  assert.deepEqual(project.ids(), []);
});

test("a task made of flags is written in the usual form", (t) => {
  const project = new Project(t);
  project.data(...create("cart.model"));
  const flags = [
    "--priority",
    "3",
    "--criteria",
    "A",
    "B",
    "--dependencies",
    "cart.model, cart.model",
    "--test-pattern",
    "t/*",
  ];
  assert.deepEqual(project.data(...create("cart.total", ...flags)), {
    taskId: "cart.total",
    module: "cart",
    priority: 3,
    estimatedMinutes: 30,
    status: "pending",
  });
  assert.equal(
    project.read(taskPath("cart.total")),
    "---\nid: cart.total\nmodule: cart\npriority: 3\nstatus: pending\nestimatedMinutes: 30\ndependencies:\n  - cart.model\n" +
      "testRequirements:\n  unit:\n    required: true\n    pattern: t/*\n---\n\n# cart.total\n\n## Acceptance Criteria\n1. A\n2. B\n\n",
  );
  assert.equal(JSON.parse(project.read(INDEX)).tasks["cart.total"].filePath, "cart/total.md");
  project.refuses(6, "ALREADY_EXISTS", ...create("cart.total"));
  project.refuses(2, "INVALID_INPUT", "tasks", "create", "cart.x", "--module", "cart");
  project.refuses(2, "VALIDATION_ERROR", ...create("cart.x", "--priority", "11"));
});

test("a document may be UTF-16, as Windows PowerShell writes one", (t) => {
  const project = new Project(t, {
    "draft.md": Buffer.from(`\ufeff${taskText("a.one")}\nCafé\n`, "utf16le"),
  });
  project.data("tasks", "create", "--content-file", "draft.md");
  assert.match(project.read(".hermes-coding/tasks/a/one.md"), /^---\n.*Café/s);
});

test("a document is stored as it is, or refused with the reason", (t) => {
  const good = taskText("a.one", { fields: "owner: kim # ask first" });
  const project = new Project(t, { "good.md": good });
  const from = (text) => {
    project.write("draft.md", text);
    return ["tasks", "create", "--content-file", "draft.md"];
  };
  project.refuses(8, "FILE_SYSTEM_ERROR", "tasks", "create", "--content-file", "absent.md");
  for (const [reason, text] of [
    ["missing_frontmatter", "# Only a title"],
    ["invalid_yaml", "---\nid: [\n---\n"],
    ["missing_required_field", "---\nid: a.one\n---\n"],
    ["invalid_field_value", good.replace("pending", "soon")],
  ]) {
    assert.equal(project.refuses(9, "PARSING_ERROR", ...from(text)).details.reason, reason);
  }
  const { violations } = project.refuses(
    2,
    "VALIDATION_ERROR",
    ...from(taskText("a.one", { status: "failed", criteria: [] })),
  ).details;
  assert.deepEqual(
    violations.map(({ field }) => field),
    ["acceptanceCriteria", "status"],
  );
  assert.match(project.refuses(2, "INVALID_INPUT", ...from(good + "x".repeat(1 << 20))).message, /1 MiB/);
  project.data(...from(good), "--module", "a");
  assert.equal(project.read(taskPath("a.one")), good);
});

test("list filters, sorts and pages; status counts by module", (t) => {
  const project = new Project(t).seed({
    "b.done": { status: "completed", fields: "estimatedMinutes: 9" },
    "A.busy": { status: "in_progress", fields: "estimatedMinutes: 5" },
    "b.ready": { fields: "dependencies: b.done" },
  });
  project.data("tasks", "edit", "b.done", "--priority", "2");
  assert.deepEqual(project.ids(), ["A.busy", "b.ready", "b.done"]);
  assert.deepEqual(project.ids("--sort", "status"), ["b.done", "A.busy", "b.ready"]);
  assert.deepEqual(project.ids("--sort", "estimatedMinutes"), ["b.ready", "A.busy", "b.done"]);
  assert.deepEqual(project.ids("-s", "completed", "--ready"), ["b.ready"]);
  assert.deepEqual(project.ids("-m", "b", "-p", "2"), ["b.done"]);
  const page = project.data("tasks", "list", "--limit", "1", "--offset", "1");
  assert.deepEqual([page.tasks[0].id, page.total, page.returned], ["b.ready", 3, 1]);
  const { overall, byModule } = project.data("status");
  assert.deepEqual(overall, {
    total: 3,
    pending: 1,
    inProgress: 1,
    completed: 1,
    failed: 0,
    completionPercentage: 33,
  });
  assert.deepEqual(
    byModule.map((row) => [row.module, row.completionPercentage]),
    [
      ["A", 0],
      ["b", 50],
    ],
  );
  assert.match(project.run("status").stdout, /^b +█{12}░{12} +50% +1 of 2$/m);
});

test("moves keep the state and the log in step, and a retry's hint reaches the prompt", (t) => {
  const project = new Project(t, { ".hermes-coding/prd.md": "# Shop\nPrices are in cents.\n" }).seed({
    "a.one": {},
  });
  project.data("state", "set", "--phase", "implement");
  assert.deepEqual(project.data("tasks", "start", "a.one", "--dry-run"), {
    dryRun: true,
    wouldUpdate: { taskId: "a.one", currentStatus: "pending", newStatus: "in_progress" },
  });
  project.data("tasks", "start", "a.one");
  assert.equal(project.data("state", "get").currentTask, "a.one");
  assert.equal(project.data("tasks", "fail", "a.one", "-r", "No key").reason, "No key");
  assert.equal(project.data("state", "get").currentTask, undefined);
  project.data("tasks", "retry", "a.one", "--hint", "Look under the mat");
  project.data("progress", "append", "Doors stick", "--project");
  const { prompt } = project.data("tasks", "get", "a.one", "--prompt");
  for (const part of [
    "Prices are in cents.",
    "1. It works",
    "Look under the mat",
    "Doors stick",
    "# TDD Protocol",
  ]) {
    assert.ok(prompt.includes(part), part);
  }
  for (const move of ["start", "start", "complete", "complete"]) project.data("tasks", move, "a.one");
  assert.match(project.json("tasks", "get", "a.one").completedAt, TIME);
  const log = project.read(".hermes-coding/saga.log").replace(/^\[.*?\] /gm, "");
  assert.equal(
    log,
    "STARTED: a.one\nFAILED: a.one - No key\nRETRIED: a.one - Look under the mat\nSTARTED: a.one\nCOMPLETED: a.one\n",
  );
  project.refuses(2, "INVALID_INPUT", "progress", "append", "x");
  project.refuses(3, "TASK_NOT_FOUND", "progress", "append", "x", "--task", "a.none");
});

test("remove keeps the file, refuses a task that others need, and can be undone", (t) => {
  const project = new Project(t).seed({ "a.one": {}, "a.two": { fields: "dependencies: [a.one]" } });
  assert.match(project.refuses(7, "INVALID_STATE", "tasks", "remove", "a.one").message, /a\.two/);
  project.data("tasks", "remove", "a.one", "--force");
  assert.deepEqual(project.ids("--ready"), ["a.two"]);
  const [folder] = fs.readdirSync(project.path(".hermes-coding/removed"));
  assert.equal(project.read(`.hermes-coding/removed/${folder}/one.md`), taskText("a.one"));

  project.data("tasks", "restore", "a.one");
  assert.deepEqual([project.ids(), project.ids("--ready")], [["a.one", "a.two"], ["a.one"]]);
  project.refuses(6, "ALREADY_EXISTS", "tasks", "restore", "a.one");
  project.refuses(3, "NOT_FOUND", "tasks", "restore", "a.never");
});

test("detect --save stores the result, and Umpire's own commands follow the lock file", (t) => {
  const manifest = { scripts: { test: "vitest" }, devDependencies: { vitest: "1", vue: "3" } };
  const project = new Project(t, { "package.json": JSON.stringify(manifest), "pnpm-lock.yaml": "" });
  const { languageConfig, saved, checks } = project.data("detect", "--save");
  assert.deepEqual(languageConfig, {
    language: "javascript",
    framework: "vue",
    testFramework: "vitest",
    verifyCommands: ["npm test"],
  });
  assert.deepEqual([saved, checks], [true, [{ kind: "test", command: "pnpm test" }]]);
  assert.deepEqual(project.data("tasks", "init", "--project-goal", "Shop").metadata, {
    projectGoal: "Shop",
    languageConfig,
  });
});

test("a shell loop over tasks next finishes a plan in the order of its dependencies", (t) => {
  const project = new Project(t).seed({
    "a.last": { fields: "dependencies: [b.mid]" },
    "b.mid": { fields: "dependencies: [a.first]" },
    "a.first": {},
  });
  project.data("state", "set", "--phase", "implement");
  const script = `set -e
    for round in 1 2 3 4 5; do
      next=$(hermes-coding tasks next --json)
      if echo "$next" | jq -e .error >/dev/null; then exit 0; fi
      id=$(echo "$next" | jq -r .task.id)
      hermes-coding tasks start "$id" >/dev/null
      hermes-coding state update --task "$id" >/dev/null
      umpire tasks complete "$id" >/dev/null
      echo "$id"
    done
    exit 1`;
  const { status, stdout, stderr } = spawnSync("bash", ["-c", script], {
    cwd: project.root,
    env: project.env,
    encoding: "utf8",
  });
  assert.deepEqual([status, stdout], [0, "a.first\nb.mid\na.last\n"], stderr);
  assert.equal(project.data("status").overall.completionPercentage, 100);
});
