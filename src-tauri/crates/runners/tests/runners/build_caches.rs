//! A task runner neither answers for Umpire's run nor stores it, and every package is heard.

use std::process::Command;

use umpire_runners::Ending;

use crate::project::Project;

const CODE: &str = "exports.one = (n) => {\n  if (n) {\n    return 0;\n  }\n  return 1;\n};\n";
const TEST: &str = "require('node:test')('one', () => {
  require('node:assert').equal(require('./code').one() + (process.env.KEPT_OUT ?? 0), 1);
});";

/// Package b depends on a.
fn monorepo(top: &str, of_package: &str) -> Project {
    let project = Project::new(&[
        (".gitignore", "node_modules\n.turbo\n.nx\n.wireit\n"),
        (
            "package.json",
            &format!(r#"{{"name": "top", "packageManager": "npm@11.0.0", "workspaces": ["p/*"], {top}}}"#),
        ),
    ]);
    for (name, needs) in [("a", "{}"), ("b", r#"{"a": "*"}"#)] {
        let manifest =
            format!(r#"{{"name": "{name}", "version": "1.0.0", "dependencies": {needs}, {of_package}}}"#);
        project.write(&format!("p/{name}/package.json"), &manifest);
        project.write(&format!("p/{name}/code.js"), CODE);
        project.write(&format!("p/{name}/x.test.js"), TEST);
    }
    project.with_more_node_modules()
}

/// Whether the command passes when the user runs it.
fn passes_alone(project: &Project, command: &str) -> bool {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).current_dir(&project.root).envs(project.request("").env);
    let output = shell.envs([("NX_DAEMON", "false"), ("WIREIT_CACHE", "local")]).output().unwrap();
    println!("$ {command}\n{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    output.status.success()
}

/// `stricter` is the command with flags that ask for the cache, for changed packages and for an early end.
fn tells_the_truth(project: &Project, command: &str, stricter: &str) {
    assert!(passes_alone(project, command));
    let seen = project.run(command);
    assert_eq!(seen.whole(), ["p/a/x.test.js::one Passed", "p/b/x.test.js::one Passed"]);
    assert_eq!([seen.unrun("p/a/code.js"), seen.unrun("p/b/code.js")], [[3], [3]]);

    project.write("p/a/code.js", &CODE.replace("return 1", "return 2"));
    let seen = project.run(stricter);
    assert_eq!(seen.whole(), ["p/a/x.test.js::one Failed", "p/b/x.test.js::one Passed"]);
    assert_ne!(seen.0.ending, Ending::Exited(0));
    assert_eq!(project.run_only(command, "p/b/x.test.js::one").0.ending, Ending::Exited(0));
    assert!(!passes_alone(project, command), "Umpire's run of one package was stored as a pass of both");
}

const NODE: &str = r#""scripts": {"test": "node x.test.js"}"#;
const RUNNER: &str = r#""scripts": {"test": "node --test"}"#;

#[test]
fn nx() {
    let project = monorepo(r#""devDependencies": {"nx": "*"}"#, RUNNER);
    let settings =
        r#"{"analytics": false, "targetDefaults": {"test": {"cache": true, "dependsOn": ["^test"]}}}"#;
    project.write("nx.json", settings);
    assert_eq!(umpire_runners::test_command(&project.root).unwrap(), "npx nx run-many -t test");
    let stricter = "nx affected -t test --base HEAD --nxBail --skip-nx-cache=false";
    tells_the_truth(&project, "nx run-many -t test", stricter);
}

#[test]
fn turbo() {
    let project = monorepo(r#""devDependencies": {"turbo": "*"}"#, RUNNER);
    project.write("turbo.json", r#"{"tasks": {"test": {"dependsOn": ["^test"]}}}"#);
    assert_eq!(umpire_runners::test_command(&project.root).unwrap(), "npx turbo run test");
    let stricter = "turbo test --affected --filter '...[HEAD]' --cache local:rw --continue=never";
    tells_the_truth(&project, "KEPT_OUT=1 turbo run test", stricter);
}

#[test]
fn wireit() {
    let project = monorepo(
        r#""scripts": {"test": "wireit"}, "wireit": {"test": {"dependencies": ["./p/a:test", "./p/b:test"]}}"#,
        r#""scripts": {"test": "wireit"}, "wireit": {"test": {"command": "node --test", "files": ["*.js"], "output": []}}"#,
    );
    tells_the_truth(&project, "npm test", "WIREIT_PARALLEL=1 npm test");
}

#[test]
fn the_native_pnpm_goes_on_after_a_failure_and_hides_none() {
    let project = monorepo(r#""scripts": {"fail": "exit 3"}"#, NODE);
    project.write("package.json", r#"{"scripts": {"fail": "exit 3"}}"#);
    project.write("pnpm-workspace.yaml", "packages: ['p/*']\nverifyDepsBeforeRun: false\n");
    project.write("p/a/code.js", "exports.one = () => 2;");
    for pnpm in ["pnpm", "$(ls node_modules/@pnpm/exe.*/pnpm | head -1)"] {
        let seen = project.run(&format!("{pnpm} -r --workspace-concurrency=1 test"));
        assert_eq!(seen.whole(), ["p/a/x.test.js::one Failed", "p/b/x.test.js::one Passed"]);
        assert_ne!(seen.0.ending, Ending::Exited(0));
        assert_ne!(project.run(&format!("{pnpm} run fail")).0.ending, Ending::Exited(0));
    }
}
