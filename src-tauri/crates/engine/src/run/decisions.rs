//! Puts a policy's decision to the user, and says what happens when nobody is there.

use crate::context::{RunContext, listed_lines};
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Intervention, Outcome, Question, Reply, RunEvent, RunResult, Topic, Turn};
use crate::policy::{Decision, Skip};
use crate::text::{count, listed};
use crate::workspace::{Workspace, check_way_back};

/// Gives an outcome when the decision ends the run.
pub(super) async fn decide(
    run: &RunContext,
    workspace: &Workspace,
    decision: Decision,
) -> Result<Option<Outcome>> {
    match decision {
        Decision::KnownFailures => accept_known_failures(run).await?,
        Decision::Checklist { items } => confirm_checklist(run, items).await?,
        Decision::TestCommand { proposed } => confirm_test_command(run, proposed).await?,
        Decision::ExpiredApproval => go_on_after_expiry(run).await?,
        Decision::Dispute { turn, written_in } => {
            settle_dispute(run, workspace, &run.turn(turn)?, written_in).await?
        }
        Decision::OutOfTries { turn, skip } => {
            return out_of_tries(run, workspace, &run.turn(turn)?, skip).await;
        }
        Decision::Interview { questions } => answer_interview(run, &questions).await?,
    }
    Ok(None)
}

async fn accept_known_failures(run: &RunContext) -> Result<()> {
    let tests = run
        .state()
        .progress
        .baseline
        .iter()
        .flat_map(|baseline| baseline.failing.clone())
        .collect::<Vec<_>>();
    let title = format!("{} failed before the start", count(tests.len(), "test"));
    let question = Question::new(Topic::KnownFailures, &title, tests.join("\n"));
    let is_accepted = run.state().spec.options.accept_known;
    if !is_accepted && run.ask(question.choice(Reply::Yes, "Accept as known failures")).await?.is_none() {
        return Err(Error::invalid_state(format!("{title}: {}.", listed(tests.iter())))
            .next("Fix them first, for example with `umpire run`, or start again with --accept-known."));
    }
    run.record(RunEvent::KnownFailuresAccepted { tests }).await
}

async fn confirm_checklist(run: &RunContext, drafted: Vec<String>) -> Result<()> {
    let text: String = drafted.iter().map(|item| format!("- {item}\n")).collect();
    let question =
        Question::new(Topic::Checklist, "Check the list", "Each item takes one red and one green.")
            .field("One item a line", text, true)
            .choice(Reply::Yes, "Start ping-pong");
    let items = match run.ask(question).await?.and_then(|answer| answer.text) {
        Some(text) => listed_lines(&text),
        None => drafted,
    };
    if items.is_empty() {
        return run.notice("The checklist needs at least one item.").await;
    }
    run.record(RunEvent::ChecklistSet { items }).await
}

async fn confirm_test_command(run: &RunContext, proposed: Option<String>) -> Result<()> {
    let state = run.state();
    if let Some(command) = state.spec.test_command.clone() {
        return run.record(RunEvent::TestCommandSet { command }).await;
    }
    let detected = umpire_runners::test_command(&state.place.folder);
    let question =
        Question::new(Topic::TestCommand, "Confirm the test command", "Umpire runs it after every turn.")
            .field("Test command", proposed.or(detected.clone()).unwrap_or_default(), false)
            .choice(Reply::Yes, "Use this command");
    // With nobody there, only Umpire's own finding is run, never the player's word.
    let command = match run.ask(question).await? {
        Some(answer) => answer.text.unwrap_or_default().trim().to_owned(),
        None => detected.ok_or_else(|| run.needs_person("The test command needs your confirmation."))?,
    };
    if command.is_empty() {
        return run.notice("Ping-pong needs a test command.").await;
    }
    run.record(RunEvent::TestCommandSet { command }).await
}

async fn go_on_after_expiry(run: &RunContext) -> Result<()> {
    let title = "The agent stopped waiting for your approval";
    let question =
        Question::new(Topic::ExpiredApproval, title, "That turn used up no round. The agent will ask again.");
    let answer = run.ask(question.choice(Reply::Yes, "Repeat the turn")).await?;
    answer.map(drop).ok_or_else(|| run.needs_person(format!("{title}.")))
}

/// The run's next step carries it out. What is recorded until then counts after it.
async fn go_back(run: &RunContext, workspace: &Workspace, intervention: Intervention) -> Result<()> {
    check_way_back(workspace.repo(), &run.state(), intervention.turn(), false).await?;
    run.record(RunEvent::InterventionAsked { intervention }).await
}

async fn settle_dispute(
    run: &RunContext,
    workspace: &Workspace,
    turn: &Turn,
    written_in: Option<u32>,
) -> Result<()> {
    let reason = turn.signals.dispute.clone().unwrap_or_default();
    let title = format!("{} disputes a test", turn.assignment.player);
    let failing = turn.call.iter().flat_map(|call| call.failing.clone()).collect::<Vec<_>>();
    let question = Question::new(Topic::Dispute, &title, &reason)
        .field("Tests that may change, if you agree", failing.join("\n"), true)
        .choice(Reply::No, "The test stands")
        .choice(Reply::Yes, "The test is wrong");
    let answer = run.ask(question).await?.ok_or_else(|| run.needs_person(format!("{title}: {reason}")))?;
    if answer.reply != Reply::Yes {
        return run.record(RunEvent::note("The disputed test stands. Make it pass.")).await;
    }
    if let Some(turn) = written_in {
        go_back(run, workspace, Intervention::Rewind { turn, force: false }).await?;
    }
    run.record(RunEvent::TestChangesApproved { tests: listed_lines(&answer.text.unwrap_or_default()) })
        .await?;
    run.record(RunEvent::note(format!("I agree with this dispute, so correct the test: {reason}"))).await
}

async fn out_of_tries(
    run: &RunContext,
    workspace: &Workspace,
    turn: &Turn,
    skip: Option<Skip>,
) -> Result<Option<Outcome>> {
    let title =
        format!("{} has used up the tries at this {} turn", turn.assignment.player, turn.kind().name());
    let why = turn.call.as_ref().map_or("The reply held no checklist.".into(), |call| call.feedback());
    let mut question = Question::new(Topic::OutOfTries, &title, &why)
        .field("A hint", "", true)
        .choice(Reply::Yes, "Try again");
    if turn.call.is_some() {
        question = question.choice(Reply::Overrule, "Overrule and accept");
    }
    if let Some(skip) = &skip {
        question = question.choice(
            Reply::Skip,
            if *skip == Skip::Debts { "Waive these error paths" } else { "Skip this item" },
        );
    }
    // A loop's task fails instead, so that the other tasks go on.
    let answer = if run.is_child { None } else { run.ask(question).await? };
    let Some(answer) = answer else {
        let outcome = Outcome::new(RunResult::NotAccepted, format!("{title}. {}", why.trim_end()));
        return Ok(Some(outcome.next(format!("Grant more tries with `umpire resume {}`.", run.id()))));
    };
    match (answer.reply, skip) {
        (Reply::Overrule, _) => go_back(run, workspace, Intervention::Overrule { turn: turn.number }).await?,
        (Reply::Skip, Some(Skip::Debts)) => run.record(RunEvent::DebtsWaived).await?,
        (Reply::Skip, Some(Skip::Item { item, from_turn })) => {
            go_back(run, workspace, Intervention::Rewind { turn: from_turn, force: false }).await?;
            run.record(RunEvent::ItemClosed { item, skipped: true }).await?;
        }
        _ => run.record(RunEvent::TriesGranted).await?,
    }
    if let Some(text) = answer.text.filter(|hint| !hint.trim().is_empty()) {
        run.record(RunEvent::UserMessage { text, images: Vec::new(), key: None, is_note: false }).await?;
    }
    Ok(None)
}

async fn answer_interview(run: &RunContext, questions: &str) -> Result<()> {
    const ENOUGH: &str =
        "Ask nothing more. Use the answers that you would choose, and write the requirements now.";
    let question = Question::new(Topic::Interview, "The agent has questions", questions)
        .field("Your answers", "", true)
        .choice(Reply::Yes, "Send")
        .choice(Reply::Skip, "Write the requirements now");
    let Some(answer) = run.ask(question).await? else {
        let next = format!("Answer with `umpire follow-up {} \"...\"`.", run.id());
        return Err(
            Error::new(ErrorCode::NeedsPerson, format!("The agent has questions.\n\n{questions}")).next(next)
        );
    };
    let typed = answer.text.unwrap_or_default();
    let text = match (answer.reply, typed.trim()) {
        (Reply::Yes, "") => "Use the answers that you would choose.",
        (Reply::Yes, typed) => typed,
        (_, typed) => &format!("{typed}\n\n{ENOUGH}"),
    };
    run.record(RunEvent::follow_up(text.trim_start(), Vec::new())).await
}
