//! Puts a policy's decision to the user, and says what happens when nobody is there.

use std::sync::atomic::Ordering;

use super::Run;
use crate::model::{Answer, Outcome, Question, Reply, RunEvent, RunResult, Topic, Turn, TurnKind, Work};
use crate::narrator::listed;
use crate::policy::{Decision, count};
use crate::{Error, ErrorCode, Result};

impl Run {
    /// Gives an outcome when the decision ends the run.
    pub(super) async fn decide(&mut self, decision: Decision) -> Result<Option<Outcome>> {
        match decision {
            Decision::KnownFailures => self.accept_known_failures().await?,
            Decision::Checklist { items } => self.confirm_checklist(items).await?,
            Decision::TestCommand { proposed } => self.confirm_test_command(proposed).await?,
            Decision::ExpiredApproval => self.go_on_after_expiry().await?,
            Decision::Dispute { turn } => self.settle_dispute(&self.turn(turn)?).await?,
            Decision::OutOfTries { turn } => return self.out_of_tries(&self.turn(turn)?).await,
        }
        Ok(None)
    }

    /// As `Desk::ask`, but the choice to stop ends the run.
    pub(super) async fn ask(&self, question: Question) -> Result<Option<Answer>> {
        let answer = self.desk.ask(question.choice(Reply::Stop, "Stop the run")).await?;
        self.has_waited.fetch_or(answer.is_some(), Ordering::Relaxed);
        if answer.as_ref().is_some_and(|answer| answer.reply == Reply::Stop) {
            self.desk.stop.cancel();
            return Err(Error::interrupted());
        }
        Ok(answer)
    }

    pub(super) fn needs_person(&self, why: impl Into<String>) -> Error {
        let next = format!("Run `umpire resume {}` in a terminal, or open the run in the window.", self.id());
        Error::new(ErrorCode::NeedsPerson, why).next(next)
    }

    /// A cloned `umpire.toml` must not run a command that the user has not seen. A parent run has asked already.
    pub(super) async fn confirm_configured_commands(&self) -> Result<()> {
        let state = self.state();
        let sets_up = state.spec.options.worktree || matches!(state.spec.work, Work::Plan(_));
        let test = self.config.test.iter().filter(|test| Some(*test) == state.spec.test_command.as_ref());
        let commands: Vec<_> =
            test.chain(self.config.worktree.setup.iter().filter(|_| sets_up)).cloned().collect();
        if self.is_child { Ok(()) } else { self.confirm_from_config(commands).await }
    }

    pub(super) async fn confirm_from_config(&self, commands: Vec<String>) -> Result<()> {
        if commands.is_empty() {
            return Ok(());
        }
        let state = self.state();
        let planner = self.desk.umpire.plan(&state.spec.workspace).await?;
        let commands =
            planner.unconfirmed_from("umpire.toml", commands, state.spec.options.approvals).await?;
        if commands.is_empty() {
            return Ok(());
        }
        let title = "umpire.toml came with the repository, and runs commands that you have not confirmed";
        let question =
            Question::new(Topic::Commands, title, commands.join("\n")).choice(Reply::Yes, "Run them");
        if self.ask(question).await?.is_none() {
            let next = format!(
                "Confirm them with `umpire resume {}` in a terminal, or allow them with `umpire rules allow`.",
                self.id()
            );
            return Err(
                Error::new(ErrorCode::NeedsPerson, format!("{title}: {}", commands.join("; "))).next(next)
            );
        }
        planner.confirm_commands(commands).await
    }

    async fn accept_known_failures(&self) -> Result<()> {
        let tests =
            self.state().baseline.iter().flat_map(|baseline| baseline.failing.clone()).collect::<Vec<_>>();
        let title = format!("{} failed before the start", count(tests.len(), "test"));
        let question = Question::new(Topic::KnownFailures, &title, tests.join("\n"));
        let is_accepted = self.state().spec.options.accept_known;
        if !is_accepted && self.ask(question.choice(Reply::Yes, "Accept as known failures")).await?.is_none()
        {
            return Err(Error::invalid_state(format!("{title}: {}.", listed(tests.iter()))).next(
                "Mend them first, for example with `umpire run`, or start again with --accept-known.",
            ));
        }
        self.record(RunEvent::KnownFailuresAccepted { tests }).await
    }

    async fn confirm_checklist(&self, drafted: Vec<String>) -> Result<()> {
        let text: String = drafted.iter().map(|item| format!("- {item}\n")).collect();
        let question =
            Question::new(Topic::Checklist, "Check the list", "Each item takes one red and one green.")
                .field("One item a line", text, true)
                .choice(Reply::Yes, "Start the match");
        let items = match self.ask(question).await?.and_then(|answer| answer.text) {
            Some(text) => listed_lines(&text),
            None => drafted,
        };
        if items.is_empty() {
            return self.desk.recorder.notice("The checklist needs at least one item.").await;
        }
        self.record(RunEvent::ChecklistSet { items }).await
    }

    async fn confirm_test_command(&self, proposed: Option<String>) -> Result<()> {
        let state = self.state();
        if let Some(command) = state.spec.test_command.clone() {
            return self.record(RunEvent::TestCommandSet { command }).await;
        }
        let detected = umpire_plan::test_command(&state.place.folder);
        let question =
            Question::new(Topic::TestCommand, "Confirm the test command", "Umpire runs it after every turn.")
                .field("Test command", proposed.or(detected.clone()).unwrap_or_default(), false)
                .choice(Reply::Yes, "Use this command");
        // With nobody there, only Umpire's own finding is run, never the player's word.
        let command = match self.ask(question).await? {
            Some(answer) => answer.text.unwrap_or_default().trim().to_owned(),
            None => detected.ok_or_else(|| self.needs_person("The test command needs your confirmation."))?,
        };
        if command.is_empty() {
            return self.desk.recorder.notice("A match needs a test command.").await;
        }
        self.record(RunEvent::TestCommandSet { command }).await
    }

    async fn go_on_after_expiry(&self) -> Result<()> {
        let title = "The agent stopped waiting for your approval";
        let question = Question::new(
            Topic::ExpiredApproval,
            title,
            "That turn used up no round. The agent will ask again.",
        );
        let answer = self.ask(question.choice(Reply::Yes, "Play the turn again")).await?;
        answer.map(drop).ok_or_else(|| self.needs_person(format!("{title}.")))
    }

    /// Lets a player change the earlier tests that it named, if the user agrees.
    pub(super) async fn approve_test_changes(&self, turn: &Turn) -> Result<()> {
        let approved = self.state().changes_tests.clone();
        let tests: Vec<_> =
            turn.signals.changes_tests.iter().filter(|test| !approved.contains(test)).cloned().collect();
        if tests.is_empty() || !matches!(turn.kind(), TurnKind::Red | TurnKind::Repair) {
            return Ok(());
        }
        let title = format!("{} asks to change earlier tests", turn.assignment.player);
        let question = Question::new(Topic::TestChanges, title, "The turn's diff shows how.")
            .field("Tests that may change", tests.join("\n"), true)
            .choice(Reply::Yes, "Allow the change")
            .choice(Reply::No, "Refuse");
        match self.ask(question).await? {
            Some(Answer { reply: Reply::Yes, text }) => {
                self.record(RunEvent::TestChangesApproved { tests: listed_lines(&text.unwrap_or_default()) })
                    .await
            }
            Some(_) => Ok(()),
            None => {
                let hint = format!(
                    "Nobody could approve a change to {}. --changes-test NAME allows one.",
                    tests.join(", ")
                );
                self.desk.recorder.notice(hint).await
            }
        }
    }

    async fn settle_dispute(&mut self, turn: &Turn) -> Result<()> {
        let reason = turn.signals.dispute.clone().unwrap_or_default();
        let title = format!("{} disputes a test", turn.assignment.player);
        let failing = turn.call.iter().flat_map(|call| call.failing.clone()).collect::<Vec<_>>();
        let question = Question::new(Topic::Dispute, &title, &reason)
            .field("Tests that may change, if you agree", failing.join("\n"), true)
            .choice(Reply::No, "The test stands")
            .choice(Reply::Yes, "The test is wrong");
        let answer =
            self.ask(question).await?.ok_or_else(|| self.needs_person(format!("{title}: {reason}")))?;
        if answer.reply != Reply::Yes {
            return self.record(RunEvent::message("The disputed test stands. Make it pass.")).await;
        }
        if let Some(red) = self.open_red() {
            self.rewind(red, false).await?;
        }
        self.record(RunEvent::TestChangesApproved { tests: listed_lines(&answer.text.unwrap_or_default()) })
            .await?;
        self.record(RunEvent::message(format!("I agree with this dispute, so correct the test: {reason}")))
            .await
    }

    async fn out_of_tries(&mut self, turn: &Turn) -> Result<Option<Outcome>> {
        let title =
            format!("{} has used up the tries at this {} turn", turn.assignment.player, turn.kind().name());
        let why = turn.call.as_ref().map_or("The reply held no checklist.".into(), |call| call.feedback());
        let mut question = Question::new(Topic::OutOfTries, &title, &why)
            .field("A hint", "", true)
            .choice(Reply::Yes, "Try again");
        if turn.call.is_some() {
            question = question.choice(Reply::Overrule, "Overrule and accept");
        }
        if turn.assignment.item.is_some() {
            let is_pin = turn.kind() == TurnKind::Pin;
            question = question
                .choice(Reply::Skip, if is_pin { "Waive these error paths" } else { "Skip this item" });
        }
        // A plan's task fails instead, so that the other tasks go on.
        let answer = if self.state().spec.options.task.is_some() { None } else { self.ask(question).await? };
        let Some(answer) = answer else {
            let outcome = Outcome::new(RunResult::NotAccepted, format!("{title}. {}", why.trim_end()));
            return Ok(Some(outcome.next(format!("Grant more tries with `umpire resume {}`.", self.id()))));
        };
        match (answer.reply, turn.assignment.item) {
            (Reply::Overrule, _) => self.overrule(turn.number).await?,
            (Reply::Skip, Some(_)) if turn.kind() == TurnKind::Pin => {
                self.record(RunEvent::DebtsWaived).await?
            }
            (Reply::Skip, Some(item)) => {
                // A red with no green would leave the branch failing.
                self.rewind(self.open_red().unwrap_or(turn.number), false).await?;
                self.record(RunEvent::ItemClosed { item, skipped: true }).await?;
            }
            _ => self.record(RunEvent::TriesGranted).await?,
        }
        if let Some(text) = answer.text.filter(|hint| !hint.trim().is_empty()) {
            self.record(RunEvent::message(text)).await?;
        }
        Ok(None)
    }

    /// The accepted red that still waits for its green.
    fn open_red(&self) -> Option<u32> {
        let state = self.state();
        let last = state.live_turns().rfind(|turn| turn.is_accepted())?;
        (last.played_as() == TurnKind::Red).then_some(last.number)
    }
}

/// One entry a line, with or without a list's marks. Not read as Markdown, which would alter a test's name.
fn listed_lines(text: &str) -> Vec<String> {
    let item = |line: &str| {
        let line = line.trim();
        let bare = line.strip_prefix("- ").or(line.strip_prefix("* ")).unwrap_or(line);
        crate::text::one_line(bare.strip_prefix("[ ]").unwrap_or(bare))
    };
    text.lines().map(item).filter(|item| !item.is_empty()).collect()
}
