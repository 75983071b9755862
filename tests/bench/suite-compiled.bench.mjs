// What a Rust or Go suite costs, warm and with its build, as Umpire judges a change, beside the plain command.
// Arguments choose suites by a part of their names. UMPIRE_ROUNDS sets how often each side runs.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

const LIMIT = 1.5;
const tools = process.env.UMPIRE_TOOLS ?? join(homedir(), ".cache", "umpire-dev");
process.env.PATH = [join(tools, "go", "bin"), process.env.PATH].join(delimiter);

const manifest = (name, more = "") => `[package]\nname = "${name}"\nedition = "2021"\n${more}`;
const RUST_PUZZLES = `pub fn fib(n: u32) -> u64 {
    if n < 2 { n.into() } else { fib(n - 1) + fib(n - 2) }
}

pub fn steps(mut n: u64) -> u32 {
    let mut count = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        count += 1;
    }
    count
}
`;
const RUST_TESTS = `use puzzles::{fib, steps};

#[test]
fn calls() {
    assert_eq!(fib(39), 63_245_986);
}

#[test]
fn loops() {
    assert_eq!((1..1_000_000).max_by_key(|n| steps(*n)), Some(837_799));
}
`;
const GO_PUZZLES = `package puzzles

func Fib(n int) int {
	if n < 2 {
		return n
	}
	return Fib(n-1) + Fib(n-2)
}

func Steps(n int) (count int) {
	for ; n != 1; count++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	return count
}
`;
const GO_TESTS = `package puzzles

import "testing"

func TestCalls(t *testing.T) {
	t.Parallel()
	if Fib(42) != 267914296 {
		t.Fail()
	}
}

func TestLoops(t *testing.T) {
	t.Parallel()
	most := 0
	for n := 1; n < 2_000_000; n++ {
		most = max(most, Steps(n))
	}
	if most != 556 {
		t.Error(most)
	}
}
`;

const RUST = { command: "cargo test", edit: (n) => `pub const EDITION: u32 = ${n};` };
// Go replays its cached result unless the edit changes the test program.
const GO = { command: "go test ./...", edit: (n) => `var Edition int\n\nfunc init() { Edition = ${n} }` };

/** `changed` is the file that gets the edit. `crate` is from crates.io, and `standard` from Go's own library. */
const SUITES = [
  {
    ...RUST,
    name: "Rust, calls and loops",
    files: { "Cargo.toml": manifest("puzzles"), "src/lib.rs": RUST_PUZZLES, "tests/all.rs": RUST_TESTS },
    changed: "src/lib.rs",
  },
  {
    ...RUST,
    name: "Rust, the same in another package",
    files: {
      "Cargo.toml": '[workspace]\nmembers = ["puzzles", "other"]\nresolver = "2"\n',
      "puzzles/Cargo.toml": manifest("puzzles"),
      "puzzles/src/lib.rs": RUST_PUZZLES,
      "puzzles/tests/all.rs": RUST_TESTS,
      "other/Cargo.toml": manifest("other"),
      "other/src/lib.rs": "",
    },
    changed: "other/src/lib.rs",
  },
  { ...RUST, name: "Rust, rustc-demangle", crate: ["rustc-demangle", "0.1.27"], changed: "src/v0.rs" },
  { ...RUST, name: "Rust, strsim", crate: ["strsim", "0.11.1"], changed: "src/lib.rs" },
  {
    ...GO,
    name: "Go, calls and loops",
    files: { "puzzles.go": GO_PUZZLES, "puzzles_test.go": GO_TESTS },
    changed: "puzzles.go",
  },
  { ...GO, name: "Go, regexp/syntax", standard: "regexp/syntax", changed: "parse.go" },
  { ...GO, name: "Go, text/template/parse", standard: "text/template/parse", changed: "lex.go" },
].filter(
  ({ name }) => process.argv.length === 2 || process.argv.slice(2).some((part) => name.includes(part)),
);

const run = (cwd, file, ...args) => execFileSync(file, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();

/** The crate's sources, with its dependencies in cargo's cache. */
function downloaded([name, version]) {
  const folder = join(tools, `crate-${name}-${version}`);
  const sources = join(folder, "vendor", name);
  if (!fs.existsSync(join(folder, ".installed"))) {
    fs.mkdirSync(folder, { recursive: true });
    const wanting = `[lib]\npath = "none.rs"\n[dependencies]\n${name} = "=${version}"\n[workspace]\nexclude = ["vendor"]\n`;
    fs.writeFileSync(join(folder, "Cargo.toml"), manifest("wanting", wanting));
    run(folder, "cargo", "vendor");
    run(sources, "cargo", "fetch");
    fs.writeFileSync(join(folder, ".installed"), version);
  }
  return sources;
}

for (const suite of SUITES) {
  if (suite.crate) suite.folder = downloaded(suite.crate);
  if (suite.standard) suite.folder = join(run(".", "go", "env", "GOROOT"), "src", suite.standard);
}

// Only now, because this import starts the script again without a network.
const { sandbox } = await import("../support/index.mjs");
const { reportCost, suiteCost } = await import("./suite-cost.mjs");

for (const { name, command, edit, files, folder, changed } of SUITES) {
  const box = sandbox();
  // Go's standard library is compiled once for all suites.
  Object.assign(box.env, { CARGO_NET_OFFLINE: "true", CGO_ENABLED: "0", GOCACHE: join(tools, "go-cache") });
  const project = box.project(files);
  if (folder) fs.cpSync(folder, project.dir, { recursive: true });
  project.write({ ".gitignore": "target\nCargo.lock\n" });
  if (command === GO.command) project.write({ "go.mod": "module example.com/suite\n\ngo 1.24\n" });
  project.commit("Add the sources");
  const original = project.read(changed);
  const costs = await suiteCost(box, project, {
    command,
    change: (n) => ({ [changed]: `${original}\n${edit(n)}\n` }),
    rounds: Number(process.env.UMPIRE_ROUNDS ?? 3),
  });
  reportCost(name, costs, LIMIT);
  await box.close();
}
