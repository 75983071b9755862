// What hermes-coding 0.3.1 gets wrong. The loop's, init's and update's share is tested beside them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { bin, create, INDEX, Project, taskPath, taskText } from "./project.mjs";

const many = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const atOnce = (project, commands) => Promise.all(commands.map((args) => project.start(args).done));
const successes = (results) => results.filter(({ status }) => status === 0).length;

test("20 creates at once are all kept, one of 8 starts wins, and 10 added errors all stay", async (t) => {
  const project = new Project(t);
  assert.equal(
    successes(
      await atOnce(
        project,
        many(20, (n) => create(`a.t${n}`)),
      ),
    ),
    20,
  );
  assert.equal(Object.keys(JSON.parse(project.read(INDEX)).tasks).length, 20);
  assert.equal(
    successes(
      await atOnce(
        project,
        many(8, (n) => ["tasks", "start", `a.t${n}`]),
      ),
    ),
    1,
  );
  assert.equal(project.ids("-s", "in_progress").length, 1);
  project.data("state", "set", "--phase", "implement");
  await atOnce(
    project,
    many(10, (n) => ["state", "update", "--add-error", `${n}`]),
  );
  assert.deepEqual(project.data("state", "get").errors.sort(), many(10, Number));
});

test("two programs add 100 tasks each while a third is killed mid-write; no acknowledged write is lost", async (t) => {
  const project = new Project(t);
  project.data("tasks", "init");
  const acknowledged = [];
  const writer = async (name) => {
    for (const id of many(100, (n) => `${name}.t${n}`)) {
      const { status, stderr } = await project.start(create(id), path.join(bin, name)).done;
      assert.equal(status, 0, stderr);
      acknowledged.push(id);
    }
  };
  // The victim announces itself by its module's folder, which a create makes between two of its steps.
  const killer = async () => {
    for (const module of many(20, (n) => `killed${n}`)) {
      let victim;
      const watcher = fs.watch(
        project.path(".hermes-coding/tasks"),
        (_, name) => name === module && victim.child.kill("SIGKILL"),
      );
      victim = project.start(create(`${module}.t`));
      if ((await victim.done).status === 0) acknowledged.push(`${module}.t`);
      watcher.close();
    }
  };
  await Promise.all([writer("umpire"), writer("hermes-coding"), killer()]);
  const listed = project.ids();
  assert.deepEqual(
    acknowledged.filter((id) => !listed.includes(id)),
    [],
  );
  assert.equal(project.data("status").problems, undefined);
  for (const id of many(20, (n) => `killed${n}.t`))
    assert.equal(project.has(taskPath(id)), listed.includes(id), id);
});

test("long output reaches a slow pipe whole", (t) => {
  const project = new Project(t).seed(Object.fromEntries(many(600, (n) => [`a.t${n}`, {}])));
  const line = "hermes-coding tasks list --json --limit 600 | (sleep 0.2; cat)";
  const { stdout } = spawnSync("sh", ["-c", line], { cwd: project.root, env: project.env, encoding: "utf8" });
  assert.ok(stdout.length > 65_536);
  assert.equal(JSON.parse(stdout).data.tasks.length, 600);
});

test("a broken index or task is named, and never reads as all done", (t) => {
  const project = new Project(t).seed({ "a.done": { status: "completed" }, "a.odd": { status: "nearly" } });
  const next = project.json("tasks", "next");
  assert.equal(next.data.result, "blocked");
  assert.match(next.error.message, /a\.odd.*tasks\/a\/odd\.md:5/);
  assert.equal(project.data("status").overall.completionPercentage, 50);
  assert.match(project.run("tasks", "list").stderr, /odd\.md:5/);
  project.write(
    taskPath("a.odd"),
    `\ufeff${taskText("a.odd", { status: "Pending" }).replaceAll("\n", "\r\n")}`,
  );
  assert.equal(project.json("tasks", "next").task.id, "a.odd");
  project.write("draft.md", `\ufeff${taskText("a.new")}`);
  project.data("tasks", "create", "--content-file", "draft.md");
  project.edit(INDEX, (text) => text.slice(0, 90));
  assert.match(project.refuses(9, "INVALID_JSON", "tasks", "next").message, /index\.json.*line \d/);
  fs.rmSync(project.path(INDEX));
  project.refuses(9, "INVALID_JSON", "tasks", "next");
  project.data("tasks", "init");
  assert.deepEqual(project.ids(), ["a.done", "a.new", "a.odd"]);
});

test("a file that is missing for a while stays in the plan, and can be created again", (t) => {
  const project = new Project(t).seed({ "a.one": {}, "a.two": {} });
  for (const id of ["a.one", "a.two"]) fs.rmSync(project.path(taskPath(id)));
  assert.deepEqual(
    project.data("tasks", "list").problems.map(({ kind }) => kind),
    ["missingFile", "missingFile"],
  );
  project.write(taskPath("a.one"), taskText("a.one"));
  project.data(...create("a.two"));
  assert.deepEqual(project.ids(), ["a.one", "a.two"]);
});

test("a move changes the status and its time, and no other byte", (t) => {
  const forms = [
    "---\n# mine\nid: a.one\r\nmodule: a\nstatus: pending # soon\nwhy: |\n  ---\n  text\n---\r\n# T\n\n## Notes\nKeep\r\n",
    "---\n{id: a.one, module: a, status: pending}\n---\n# T\n## Extra\nKeep\n",
  ];
  for (const text of forms) {
    const project = new Project(t, {
      ".hermes-coding/tasks/elsewhere/x.md": text,
      [INDEX]: JSON.stringify({ tasks: { "a.one": { module: "a", filePath: "elsewhere/x.md" } } }),
      ".hermes-coding/state.json": '{"phase": "Implement", "mine": [1]}',
    });
    project.data("tasks", "start", "a.one");
    const after = project.read(".hermes-coding/tasks/elsewhere/x.md");
    assert.equal(
      after.replace(/startedAt: \S+Z\n|, startedAt: \S+Z/, "").replace("in_progress", "pending"),
      text,
    );
    assert.equal(project.status("a.one"), "in_progress");
    assert.ok(!project.has(taskPath("a.one")));
    assert.deepEqual(project.data("state", "get").mine, [1]);
  }
  const project = new Project(t);
  project.data("tasks", "create", "a.long", "--module", "a", "--description", "First\nSecond");
  assert.equal(project.json("tasks", "get", "a.long").description, "First\nSecond");
});

test("no edited module, file path or link reads or writes outside the plan", (t) => {
  const project = new Project(t, { "../outside/one.md": taskText("b.one", { title: "SECRET" }) }).seed({
    "a.one": {},
  });
  const outside = path.join(project.top, "outside");
  project.edit(taskPath("a.one"), (text) => text.replace("module: a", "module: ../../../outside"));
  project.refuses(9, "PARSING_ERROR", "progress", "append", "x", "--task", "a.one");

  project.write(taskPath("a.one"), taskText("a.one"));
  fs.symlinkSync(outside, project.path(".hermes-coding/tasks/linked"));
  fs.symlinkSync(path.join(outside, "one.md"), project.path(".hermes-coding/tasks/a/link.md"));
  for (const filePath of [
    "../../../outside/one.md",
    path.join(outside, "one.md"),
    "linked/one.md",
    "a/link.md",
  ]) {
    project.write(
      INDEX,
      JSON.stringify({ tasks: { "a.one": { module: "a" }, "b.one": { module: "b", filePath } } }),
    );
    assert.match(project.refuses(9, "PARSING_ERROR", "tasks", "get", "b.one").message, /outside/);
    project.refuses(9, "PARSING_ERROR", "tasks", "start", "b.one");
  }
  project.refuses(5, "PERMISSION_DENIED", ...create("linked.two"));
  fs.symlinkSync(path.join(outside, "one.md"), project.path(".hermes-coding/prd.md"));
  project.refuses(5, "PERMISSION_DENIED", "tasks", "get", "a.one", "--prompt");

  fs.rmSync(project.path(".hermes-coding"), { recursive: true });
  fs.symlinkSync(outside, project.path(".hermes-coding"));
  project.refuses(5, "PERMISSION_DENIED", ...create("a.two"));
  assert.deepEqual(fs.readdirSync(outside), ["one.md"]);
  assert.equal(project.read("../outside/one.md"), taskText("b.one", { title: "SECRET" }));
});

test("cycles and unknown dependencies are refused, or named when they come from an editor", (t) => {
  const project = new Project(t).seed({ "a.one": {}, "a.two": { fields: "dependencies: [a.one]" } });
  project.refuses(4, "DEPENDENCY_NOT_MET", "tasks", "start", "a.two");
  project.refuses(4, "DEPENDENCY_NOT_MET", ...create("a.new", "--dependencies", "a.none"));
  project.refuses(2, "VALIDATION_ERROR", ...create("a.self", "--dependencies", "a.self"));
  project.refuses(2, "VALIDATION_ERROR", "tasks", "edit", "a.one", "--dependencies", "a.two");
  project.write(taskPath("a.one"), taskText("a.one", { fields: "dependencies: [a.two, a.none]" }));
  const { result, problems } = project.data("tasks", "next");
  assert.equal(result, "blocked");
  assert.deepEqual(
    problems.map(({ kind, tasks }) => [kind, tasks]),
    [
      ["unknownDependency", ["a.one"]],
      ["cycle", ["a.one", "a.two"]],
    ],
  );
});

test("an illegal move or an unknown id has its own exit code and a reason, also in a dry run", (t) => {
  const project = new Project(t).seed({ "a.one": {}, "a.failed": { status: "failed" } });
  for (const dry of [[], ["--dry-run"]]) {
    assert.match(
      project.refuses(7, "INVALID_STATE", "tasks", "complete", "a.one", ...dry).message,
      /is pending/,
    );
    project.refuses(7, "INVALID_STATE", "tasks", "fail", "a.failed", "-r", "again", ...dry);
    project.refuses(3, "TASK_NOT_FOUND", "tasks", "start", "a.none", ...dry);
  }
});

test("--has-dependencies filters, and --ready sees dependencies in other modules", (t) => {
  const project = new Project(t).seed({
    "a.done": { status: "completed" },
    "b.next": { fields: "dependencies: [a.done]" },
  });
  assert.deepEqual(project.ids("--has-dependencies"), ["b.next"]);
  assert.deepEqual(project.ids("--ready", "-m", "b"), ["b.next"]);
});

test("odd numbers are refused, and odd names and texts are read rightly", (t) => {
  const project = new Project(t).seed({ "a.one": { fields: "startedAt: whenever" } });
  project.refuses(2, "INVALID_INPUT", ...create("a.x", "--priority", "abc"));
  project.refuses(2, "VALIDATION_ERROR", ...create("a.x", "--estimated-minutes", "-5"));
  for (const id of ["constructor", "data.x"])
    project.data("tasks", "create", id, "--module", "a", "--description", "D");
  assert.ok(project.has(".hermes-coding/tasks/a/data.x.md"));
  project.edit(taskPath("a.one"), (text) => text.replace("# Do", "```sh\n# a comment\n```\n# Do"));
  assert.deepEqual(
    project.data("tasks", "list").tasks.map((task) => task.description),
    ["Do a.one", "D", "D"],
  );
});

test("a listing reads the index once, however many tasks there are", (t) => {
  const project = new Project(t).seed(Object.fromEntries(many(500, (n) => [`a.t${n}`, {}])));
  project.ids();
  // Linux adds the bytes that a finished child read to its parent's count.
  const line = "hermes-coding tasks list --json >/dev/null; grep rchar /proc/$$/io";
  const { stdout } = spawnSync("sh", ["-c", line], { cwd: project.root, env: project.env, encoding: "utf8" });
  const [read, size] = [Number(stdout.split(" ")[1]), project.read(INDEX).length];
  assert.ok(read > size && read < 3 * size, `${read} bytes were read, and the index has ${size}`);
});

test("C# is detected, and a bar in a commit's subject stays there", (t) => {
  const project = new Project(t, { "Shop.csproj": "" }).seed({ "a.one": {} }).commitAll("Pipe a | b");
  assert.equal(project.data("detect").languageConfig.language, "csharp");
  const { branch, recentCommits } = project.data("tasks", "next").context.git;
  assert.deepEqual([branch, recentCommits[0].message], ["main", "Pipe a | b"]);
  assert.ok(project.git("rev-parse", "HEAD").startsWith(recentCommits[0].hash));
});
