//! Plays the turns in `turns/`, fair and bent, against the real runners.

use std::collections::HashMap;

use umpire_referee::CheckResult;

use crate::project::Project;
use crate::turn_table::{Step, Table, steps};

async fn apply(project: &Project, script: &str) {
    for step in steps(script) {
        match step {
            Step::Shell(command) => drop(project.shell(command).await),
            Step::File(path, edit) => project.write(path, &edit.made_to(|| project.read(path))),
        }
    }
}

async fn play(table: &str) {
    let Table { command, files, turns } = Table::read(table);
    let project = Project::new().await;
    apply(&project, files).await;
    project.shell("git add -A && git commit -qm Start --allow-empty && git tag start").await;
    let referee = project.referee(command).await;
    let mut all_facts = HashMap::from([("start", project.baseline(&referee).await)]);
    let mut wrong = vec![];
    for turn in turns {
        let from = turn.from;
        let before = all_facts[from].clone();
        referee.repo().door().check_out(&before.tree).await.unwrap();
        project.shell("git reset -q start && rm -f .git/info/exclude").await;
        apply(&project, turn.script).await;
        let Some(phase) = turn.phase else {
            all_facts.insert(turn.name.unwrap(), project.baseline(&referee).await);
            continue;
        };
        let called = project.call(&referee, phase, &before, &turn.allowances(&before)).await;
        if !turn.is_right(&called.call) {
            let head = turn.head;
            let checks = called.call.checks.iter().filter(|check| check.result == CheckResult::NotChecked);
            wrong.push(format!("=== {head}\n{}{:?}", called.call.feedback(), checks.collect::<Vec<_>>()));
            println!("=== {head}\n{}", called.excerpt);
        }
        all_facts.extend(turn.name.map(|name| (name, called.facts)));
    }
    assert!(wrong.is_empty(), "{} wrong calls:\n\n{}", wrong.len(), wrong.join("\n\n"));
}

macro_rules! tables {
    ($($name:ident),*) => {$(
        #[tokio::test]
        async fn $name() {
            play(&std::fs::read_to_string(concat!("tests/referee/turns/", stringify!($name), ".turns")).unwrap()).await;
        }
    )*};
}

tables!(
    pytest,
    pytest_moves,
    pytest_names,
    python_path,
    unittest,
    cargo,
    nextest,
    jest,
    vitest,
    mocha,
    node,
    go,
    empty,
    exit_code,
    junit,
    script,
    chained,
    more_than_tests,
    fixtures,
    python_repairs,
    node_repairs
);
