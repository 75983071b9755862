import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "node:test";
import { bin, Project } from "./project.mjs";

const system = { linux: "linux", darwin: "macos" }[process.platform];
const platform = `${system}-${{ x64: "x86_64", arm64: "aarch64" }[process.arch]}`;
const NAMES = ["umpire", "hermes-coding"];

/** A stand-in for a later release: its own version, and today's behaviour. */
const program = (version) =>
  `#!/bin/sh\n[ "$1" = --version ] && echo ${version} && exit\nexec "${bin}/umpire" "$@"\n`;

/** An installed copy, and a server on loopback that has three releases. */
async function installed(t, { serve = (text) => text, build = program } = {}) {
  const project = new Project(t, { "../bin/umpire": "the old umpire" });
  const own = project.path("../bin/hermes-coding");
  fs.copyFileSync(path.join(bin, "hermes-coding"), own);
  fs.chmodSync(project.path("../bin/umpire"), 0o755);
  const releases = ["0.0.1", "99.0.0", "100.0.0-beta.1"].map((version) => {
    const sha256 = createHash("sha256").update(build(version)).digest("hex");
    return { version, files: NAMES.map((name) => ({ platform, name, url: `${version}/${name}`, sha256 })) };
  });
  const requests = [];
  const server = http.createServer(({ url }, response) => {
    requests.push(url);
    const [, first, name] = url.split("/");
    if (first === "absent.json") response.statusCode = 404;
    response.end(name ? serve(build(first), name) : JSON.stringify({ releases }));
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  t.after(() => server.close());
  project.env.UMPIRE_UPDATE_URL = `http://127.0.0.1:${server.address().port}/manifest.json`;
  const untouched = () => {
    assert.equal(project.read("../bin/umpire"), "the old umpire");
    assert.equal(fs.statSync(own).size, fs.statSync(path.join(bin, "hermes-coding")).size);
    assert.deepEqual(fs.readdirSync(project.path("../bin")).sort(), [...NAMES].sort());
  };
  return { project, requests, untouched, update: (...args) => project.start(["update", ...args], own).done };
}

test("only update uses the network, and --check changes nothing", async (t) => {
  const { project, requests, untouched, update } = await installed(t);
  for (const args of [["status"], ["tasks", "next"], ["detect"], ["init", "--tool", "amp"]])
    await project.start(args).done;
  assert.deepEqual(requests, []);
  const currentVersion = project.run("--version").stdout.trim();
  const { data } = JSON.parse((await update("--check", "--json")).stdout);
  assert.deepEqual(data, { currentVersion, latestVersion: "99.0.0", updateAvailable: true });
  assert.equal((await update()).status, 1, "nobody confirmed it");
  untouched();
});

test("update replaces every program and refreshes the skills", async (t) => {
  const { project, update } = await installed(t);
  project.data("init", "--tool", "claude");
  fs.rmSync(project.path(".claude/skills/ham-tdd"), { recursive: true });
  const { stdout, stderr } = await update("--json");
  const { cli, skills } = JSON.parse(stdout || stderr).data;
  assert.deepEqual([cli.updated, cli.newVersion, skills.synced], [true, "99.0.0", true]);
  for (const name of NAMES) assert.equal(project.read(`../bin/${name}`), program("99.0.0"));
  assert.ok(project.has(".claude/skills/ham-tdd/SKILL.md"));
});

test("--target-version installs an older release, and refuses one that is not listed", async (t) => {
  const { project, update } = await installed(t);
  assert.match((await update("--auto", "--target-version", "7.0.0")).stdout, /AUTO_UPDATE_FAILED/);
  assert.equal((await update("--auto", "--target-version", "0.0.1")).status, 0);
  assert.equal(project.read("../bin/umpire"), program("0.0.1"));
});

for (const [name, options, cause] of [
  ["a damaged download", { serve: (text, file) => (file === "umpire" ? text : `${text} `) }, /SHA-256/],
  ["a program that does not run", { build: () => "#!/bin/sh\nexit 1\n" }, /does not run/],
]) {
  test(`${name} replaces nothing, and fails in JSON`, async (t) => {
    const { untouched, update } = await installed(t, options);
    const { status, stdout, stderr } = await update("--json");
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(JSON.parse(stderr).error.message, cause);
    untouched();
  });
}

test("a failed lookup exits 1, and with no address update says how to update", async (t) => {
  const { project, update } = await installed(t);
  project.env.UMPIRE_UPDATE_URL = project.env.UMPIRE_UPDATE_URL.replace("manifest", "absent");
  assert.equal((await update("--check")).status, 1);
  project.env.UMPIRE_UPDATE_URL = "";
  const { status, stdout } = await update();
  assert.equal(status, 0);
  assert.match(stdout, /Install a newer release/);
});
