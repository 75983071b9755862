use std::path::Path;

use umpire_rules::Decision::{self, Allow, Ask, Deny};
use umpire_rules::{Action, Effect, Rule, RuleKind, judge, suggest};

use crate::project;

fn rule(effect: Effect, glob: &str) -> Rule {
    Rule::new(effect, RuleKind::Edit, glob).unwrap()
}

fn edit(paths: &[&str]) -> Action {
    Action::Edit { paths: paths.iter().map(Into::into).collect() }
}

#[track_caller]
fn assert_each(workspace: &Path, rules: &[Rule], expected: Decision, paths: &[&str]) {
    for path in paths {
        assert_eq!(judge(rules, &edit(&[path]), workspace).decision, expected, "{path}");
    }
}

#[test]
fn globs_read_as_in_gitignore() {
    let project = project();
    let rules = ["src/*.rs", "*.md", r"docs\", "./Makefile"].map(|glob| rule(Effect::Allow, glob));
    let absolute = project.path().join("src/a.rs");
    let covered =
        ["src/a.rs", "./src/../src/a.rs", "a/b/c.md", "docs/x/y", "Makefile", absolute.to_str().unwrap()];
    assert_each(project.path(), &rules, Allow, &covered);
    assert_each(project.path(), &rules, Ask, &["src/deep/a.rs", "lib/src/a.rs", "docs/../x", "src/Makefile"]);
}

#[test]
fn the_suggested_rule_covers_the_project_but_never_git_or_what_is_outside() {
    let project = project();
    let rules = suggest(&[], &edit(&["src/new/a.rs"]), project.path());
    assert_eq!(rules, [rule(Effect::Allow, "**")]);
    assert_each(project.path(), &rules, Allow, &["README.md", ".gitignore", ".github/ci.yml"]);
    let sibling = format!("{}-other/a", project.path().display());
    let barred = [
        ".git/config",
        ".GIT/config",
        "sub/.git",
        ".git./x",
        "../a",
        "new/../../a",
        "~/.bashrc",
        &sibling,
        "",
    ];
    assert_each(project.path(), &rules, Ask, &barred);
    for path in barred {
        assert_eq!(suggest(&[], &edit(&["src/a.rs", path]), project.path()), [], "{path}");
    }
    assert_eq!(judge(&rules, &edit(&[]), project.path()).decision, Ask);
}

#[test]
fn one_denied_path_denies_the_edit_whatever_its_case() {
    let project = project();
    let rules = [rule(Effect::Allow, "**"), rule(Effect::Deny, ".env")];
    assert_each(project.path(), &rules, Deny, &[".env", "src/.ENV"]);
    assert_eq!(judge(&rules, &edit(&["src/a.rs", ".env"]), project.path()).decision, Deny);
}

#[test]
#[cfg(unix)]
fn links_are_followed_also_to_files_that_do_not_exist_yet() {
    use std::os::unix::fs::symlink;
    let (project, elsewhere) = (project(), project());
    let link = |name: &str, target: &Path| symlink(target, project.path().join(name)).unwrap();
    link("out", elsewhere.path());
    link("dangling", &elsewhere.path().join("new.txt"));
    link("hooks", Path::new(".git/hooks"));
    link("loop", Path::new("loop"));
    link("inside", Path::new("src/deep"));
    link("alias", Path::new("secret.txt"));
    let rules = [rule(Effect::Allow, "**"), rule(Effect::Deny, "secret.txt")];
    assert_each(
        project.path(),
        &rules,
        Ask,
        &["out/new/a", "dangling", "hooks/pre-commit", "loop/a", "out/../a", "inside/../../a"],
    );
    assert_each(project.path(), &rules, Allow, &["inside/new.rs"]);
    assert_each(project.path(), &rules, Deny, &["alias"]);

    let linked_workspace = elsewhere.path().join("workspace");
    symlink(project.path(), &linked_workspace).unwrap();
    let (real, linked) = (project.path().join("a"), linked_workspace.join("a"));
    assert_each(&linked_workspace, &rules, Allow, &[real.to_str().unwrap(), linked.to_str().unwrap()]);
}
