use umpire_plan::{Move, NewTask, Plan, TaskEdit, UnknownDependencies};

fn new(id: &str) -> NewTask {
    NewTask { id: id.into(), module: "a".into(), description: "Do".into(), ..NewTask::default() }
}

/// The plan as the user holds it, and as a player or an editor reaches it.
fn frozen() -> (tempfile::TempDir, Plan, Plan) {
    let (workspace, anyone) = crate::workspace(&[]);
    let user = anyone.clone().vouched_for(workspace.path().join("copy.json"));
    for id in ["a.one", "a.two", "a.three"] {
        user.create(&NewTask { test_pattern: Some("*".into()), ..new(id) }, UnknownDependencies::Refuse)
            .unwrap();
    }
    user.freeze().unwrap();
    (workspace, user, anyone)
}

#[test]
fn what_is_not_a_players_to_change_is_taken_back_but_the_user_may_change_it() {
    let text = |text: &str| Some(text.to_owned());
    let edits = [
        TaskEdit { verify: text("true"), ..TaskEdit::default() },
        TaskEdit { kind: text("upgrade"), ..TaskEdit::default() },
        TaskEdit { test_pattern: text(""), ..TaskEdit::default() },
        TaskEdit { changes_tests: Some(vec!["t".into()]), ..TaskEdit::default() },
    ];
    let deed = |number: usize, plan: &Plan| match number {
        0..4 => drop(plan.edit("a.two", &edits[number]).unwrap()),
        4 => drop(plan.remove("a.two", true).unwrap()),
        5 => drop(
            plan.create(&NewTask { verify: text("true"), ..new("a.four") }, UnknownDependencies::Refuse)
                .unwrap(),
        ),
        _ => [Move::Claim, Move::Complete { duration: None }]
            .into_iter()
            .for_each(|step| drop(plan.make_move("a.two", step).unwrap())),
    };
    for number in 0..7 {
        let (_workspace, user, anyone) = frozen();
        let before = user.document("a.two").unwrap();
        deed(number, &anyone);
        assert_eq!(user.enforce(&[]).unwrap().len(), 1, "{number}");
        assert_eq!((user.document("a.two").unwrap(), user.tasks().unwrap().counts().total), (before, 3));

        let (_workspace, user, _) = frozen();
        deed(number, &user);
        assert_eq!(user.enforce(&[]).unwrap(), [""; 0], "{number}");
    }
}

#[test]
fn an_editors_words_stay_unless_the_task_is_in_play_and_are_never_lost() {
    let (_workspace, user, anyone) = frozen();
    for id in ["a.one", "a.two"] {
        anyone.edit(id, &TaskEdit { criteria: Some(vec!["Mine".into()]), ..TaskEdit::default() }).unwrap();
    }
    assert_eq!(user.enforce(&["a.one".into()]).unwrap(), ["a.one"]);
    assert!(user.task("a.one").unwrap().acceptance_criteria.is_empty());
    assert_eq!(user.task("a.two").unwrap().acceptance_criteria, ["Mine"]);
    let saved = std::fs::read_dir(user.folder().join("removed")).unwrap().next().unwrap().unwrap().path();
    assert!(std::fs::read_to_string(saved.join("a.one.md")).unwrap().contains("Mine"));
}
