use umpire_furnishing::installs_for;

use crate::write;

/// Each install as `folder: command`, where `?` is none.
fn installs(files: &[(&str, &str)], changed: &[&str]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write(root, files);
    let changed: Vec<_> = changed.iter().map(|path| path.to_string()).collect();
    let found = installs_for(root, root, &changed, &vec![("VIRTUAL_ENV".into(), String::new())]);
    let lines = found.into_iter().map(|one| {
        format!("{}/: {}", one.folder.display(), one.command.map_or("?".into(), |words| words.join(" ")))
    });
    lines.map(|line| line.replace(&format!("{}/", root.display()), "")).collect()
}

#[test]
fn a_workspace_is_installed_once_by_its_own_manager() {
    let files = [
        ("pnpm-lock.yaml", ""),
        ("packages/a/node_modules/x", ""),
        ("web/yarn.lock", ""),
        ("web/node_modules/x", ""),
    ];
    assert_eq!(
        installs(&files, &["packages/a/package.json", "pnpm-lock.yaml", "web/yarn.lock"]),
        [": pnpm install --frozen-lockfile --prefer-offline", "web/: yarn install --frozen-lockfile"]
    );
}

#[test]
fn nothing_is_installed_for_a_fixture_for_cargo_or_for_a_manifest_without_dependencies() {
    let files = [("tests/old/package-lock.json", ""), ("package.json", "{}")];
    let changed = ["tests/old/package-lock.json", "package.json", "Cargo.lock", "src/a.rs"];
    assert_eq!(installs(&files, &changed), [""; 0]);
}

#[test]
fn no_command_is_guessed_where_it_could_do_harm() {
    let by_hand = [("package.json", r#"{"dependencies": {"a": "1"}}"#), ("node_modules/a/index.js", "")];
    assert_eq!(installs(&by_hand, &["package.json"]), [": ?"]);
    assert_eq!(installs(&[("requirements.txt", "a")], &["requirements.txt"]), [": ?"]);
    assert_eq!(installs(&[], &["mix.lock"]), [": ?"]);
}

#[test]
fn pip_gets_the_lists_that_the_user_has_installed() {
    let manifest = "\u{feff}[project]\r\nname = 'My.Shop'\r\ndependencies = ['a >= 2', '--index-url=x']\r\n\
        optional-dependencies = { test = ['Py.Test', 'new'], docs = ['sphinx'], all = ['my-shop[test]'] }\r\n";
    let files = [
        (".venv/pyvenv.cfg", ""),
        (".venv/lib/python3.11/site-packages/py_test-1.0.dist-info/RECORD", ""),
        (".venv/lib/python3.11/site-packages/my_shop-1.0.dist-info/RECORD", ""),
        ("pyproject.toml", manifest),
        ("docs/requirements.txt", "sphinx"),
        ("requirements/dev.txt", "# Tools\npy-test==2\nnew"),
    ];
    let pip = ": .venv/bin/python -m pip install --disable-pip-version-check";
    assert_eq!(
        installs(&files, &["pyproject.toml", "docs/requirements.txt", "requirements/dev.txt"]),
        [format!("{pip} a >= 2 Py.Test new"), format!("{pip} -r requirements/dev.txt")]
    );
}
