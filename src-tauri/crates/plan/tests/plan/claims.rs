use umpire_plan::{Move, NewTask, PlanError, UnknownDependencies};

#[test]
fn of_several_claims_on_one_task_one_wins() {
    let (_workspace, plan) = crate::workspace(&[]);
    let task =
        NewTask { id: "a.one".into(), module: "a".into(), description: "One".into(), ..NewTask::default() };
    plan.create(&task, UnknownDependencies::Refuse).unwrap();
    let won = std::thread::scope(|scope| {
        let claims: Vec<_> = (0..8).map(|_| scope.spawn(|| plan.make_move("a.one", Move::Claim))).collect();
        claims.into_iter().filter_map(|claim| claim.join().unwrap().ok()).count()
    });
    assert_eq!(won, 1);
}

#[test]
fn a_loop_keeps_out_another_loop_and_an_archive_but_a_stale_notice_does_not() {
    let (_workspace, plan) =
        crate::workspace(&[(".hermes-coding/.loop.lock", "1"), (".hermes-coding/prd.md", "")]);
    let lock = plan.lock_loop().unwrap();
    assert!(matches!(plan.lock_loop(), Err(PlanError::LoopRunning)));
    assert!(matches!(plan.archive(true), Err(PlanError::LoopRunning)));
    drop(lock);
    assert!(!plan.folder().join(".loop.lock").exists());
    plan.archive(true).unwrap();
}
