//! Makes whole calls from recorded runs of real runners, and compares each with its snapshot.
//!
//! Nothing runs, so a case takes milliseconds. After a change to a table or to an experiment, record again with
//! `UMPIRE_RECORD=1 INSTA_UPDATE=always cargo test -p umpire-referee --lib recorded`, and read the snapshots' diff.

#[path = "../../../../runners/tests/runners/installed.rs"]
mod installed;
mod tape;
#[path = "../../../tests/referee/turn_table.rs"]
mod turn_table;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use tape::Tape;
use turn_table::{Step, Table, TableTurn, steps};

use super::{Evidence, Judging, Play, Reruns, own_tests};
use crate::change::command::TestCommand;
use crate::change::roles::Layout;
use crate::change::{Change, FileEdit, Version};
use crate::lab::{Experiment, Outcome};
use crate::{Call, CheckResult, TreeFacts};

type Tree = BTreeMap<String, String>;

fn edited(mut tree: Tree, script: &str) -> Tree {
    for step in steps(script) {
        match step {
            Step::File(path, edit) => drop(tree.insert(path.into(), edit.made_to(|| tree[path].clone()))),
            Step::Shell(command) => {
                drop(tree.remove(command.strip_prefix("rm ").expect("only `rm` is played here")))
            }
        }
    }
    tree
}

fn facts(tape: &mut Tape, tree: &Tree) -> TreeFacts {
    let empty = TreeFacts::empty(serde_json::from_str("\"0\"").unwrap());
    empty.after(&empty.tree, &tape.whole_run(tree), &BTreeSet::new())
}

/// The call, and the experiments that it took.
fn judge(
    tape: &mut Tape,
    turn: &TableTurn,
    (old, before): &(Tree, TreeFacts),
    new: &Tree,
) -> (Call, TreeFacts, Vec<&'static str>) {
    let run = tape.whole_run(new);
    let command = tape.command.clone();
    let mut layout = Layout { command: TestCommand::follow(&command, old), ..Layout::default() };
    layout.learn_from(&[before, &before.after(&before.tree, &run, &BTreeSet::new())]);
    let edit = |path: &String| {
        let [old, new] = [old, new].map(|tree| tree.get(path).map(|text| text.clone().into_bytes()));
        FileEdit { path: path.clone(), old, new }
    };
    let paths: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let (same, changed): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| old.get(*path) == new.get(*path));
    let change = Change::read(changed.into_iter().map(edit).collect(), &layout);
    let allowances = turn.allowances(before);
    let play = Play { phase: turn.phase.unwrap(), before, allowances: &allowances, change: &change };
    let evidence = Evidence {
        play,
        command: &command,
        run: &run,
        reruns: Reruns::default(),
        hidden: vec![],
        rewritten: vec![],
        own_tests: own_tests::of(&play, &run),
        test_files: same
            .into_iter()
            .filter_map(|path| Some((path.clone(), layout.read(edit(path)).new?)))
            .collect(),
        claimed: Default::default(),
        reach: None,
        users: new.iter().map(|(path, text)| (path.clone(), Version::read(path, text.as_bytes()))).collect(),
    };
    let (mut judging, mut made) = (Judging::begin(&evidence, &before.tree), vec![]);
    while let Some(experiment) = judging.next_experiment() {
        let outcome = match &experiment {
            Experiment::Trial(trial) => {
                let mut tree = new.clone();
                tree.retain(|path, _| !trial.earlier.contains(path));
                tree.extend(old.clone().into_iter().filter(|(path, _)| trial.earlier.contains(path)));
                tree.extend(trial.written.iter().cloned());
                made.push(trial.name);
                tape.trial(&tree, &trial.only)
            }
            Experiment::Search(texts) => {
                let mut found = crate::lab::search::Found::default();
                found.add_paths(texts, new.keys());
                old.iter()
                    .for_each(|(path, text)| found.add(texts, path.clone(), text.clone().into(), &layout));
                Outcome::Found(found)
            }
            Experiment::Mutants { variants, excused } => {
                made.push("mutants");
                Outcome::Tried { results: tape.variants(new, variants, excused), ms: 0 }
            }
        };
        judging.results.add(experiment, outcome);
    }
    let (call, facts) = judging.end();
    (call, facts, made)
}

fn in_words(call: &Call, experiments: &[&str]) -> String {
    let mut text = call.feedback().replace("\n\n", "\n");
    for check in call.checks.iter().filter(|check| check.result == CheckResult::NotChecked) {
        writeln!(text, "Not checked: {}. {}", check.title, check.detail).unwrap();
    }
    call.mutants.alive.iter().for_each(|mutant| writeln!(text, "Alive: {mutant}").unwrap());
    for (label, list) in [("Proved by", call.proved_by.join(", ")), ("Experiments", experiments.join("; "))] {
        if !list.is_empty() {
            writeln!(text, "{label}: {list}").unwrap();
        }
    }
    text
}

fn play(name: &str) {
    let text = std::fs::read_to_string(format!("tests/recorded/{name}.turns")).unwrap();
    let Table { command, files, turns } = Table::read(&text);
    let mut tape = Tape::open(name, command);
    let start = edited(Tree::new(), files);
    let mut states = HashMap::from([("start", (start.clone(), facts(&mut tape, &start)))]);
    let (mut calls, mut wrong) = (String::new(), String::new());
    for turn in turns {
        let tree = edited(states[turn.from].0.clone(), turn.script);
        let after = if turn.phase.is_none() {
            facts(&mut tape, &tree)
        } else {
            let (call, after, experiments) = judge(&mut tape, &turn, &states[turn.from], &tree);
            let entry = format!("=== {}\n{}\n", turn.head, in_words(&call, &experiments));
            calls += &entry;
            wrong += if turn.is_right(&call) { "" } else { &entry };
            after
        };
        states.extend(turn.name.map(|name| (name, (tree, after))));
    }
    tape.close();
    assert!(wrong.is_empty(), "wrong calls:\n\n{wrong}");
    insta::with_settings!({ snapshot_path => "../../../tests/recorded", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, calls);
    });
}

macro_rules! tables {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            play(stringify!($name));
        }
    )*};
}

tables!(python_tests, python_code, javascript, rust, go, java, rspec, minitest, no_report);
