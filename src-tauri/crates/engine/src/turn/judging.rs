//! Has a turn called.

use umpire_git::TreeId;
use umpire_referee::{
    AddedTests, Allowances, Call, CalledTurn, HopelessSuite, Phase, TreeFacts, TurnToCall, Verdict,
};

use super::Executor;
use crate::context::listed_lines;
use crate::error::{Error, Result};
use crate::model::{Answer, Question, Reply, RunEvent, Topic, Turn};
use crate::policy::{self, Against, Judged, Judging, Observed, Terms};

const MOST_DISTURBANCES: u32 = 3;

impl Executor<'_> {
    pub(super) async fn judge(&mut self, turn: &Turn, terms: Terms) -> Result<()> {
        let after = turn.after.as_ref().ok_or_else(|| Error::invalid_state("The turn has no checkpoint."))?;
        let judging = &terms.judging;
        if judging.by == Judged::Never {
            return self
                .workspace
                .undo_and_end_turn(after, &turn.before, "This turn may change no file.")
                .await;
        }
        if judging.may_decline && turn.changed_nothing() && turn.git_files.is_empty() {
            return self.run.record(RunEvent::turn_ends_at(after)).await;
        }
        if turn.base.is_stale {
            return self.workspace.test_base_again(&turn.before).await;
        }
        let conduct = self.conduct(turn, judging, after).await?;
        let (call, facts) = match (judging.by, &conduct) {
            (by, Some(conduct)) if by == Judged::ByLimits || !conduct.files.is_empty() => {
                (conduct.call(judging.phase), None)
            }
            (Judged::Never | Judged::Later | Judged::ByLimits, _) => return self.keep(turn, &terms).await,
            (Judged::AsTurn(number), _) => {
                let earlier = self.run.turn(number)?;
                let call = earlier.call.ok_or_else(|| Error::invalid_state("That turn has no call."))?;
                (self.weigh(turn, call, &self.run.files.facts(&earlier.base)?), earlier.facts)
            }
            (Judged::WithoutTests, _) => {
                let call = self.hold_to_task_checks(judging, Call::without_tests(judging.phase)).await?;
                let call = self.workspace.referee.note_dependencies([&turn.base.tree, after], call).await?;
                match self.weigh(turn, call, &self.run.files.facts(&turn.base)?) {
                    call if call.accepted() && call.evidence == Default::default() => {
                        return self.keep(turn, &terms).await;
                    }
                    call => (call, None),
                }
            }
            (Judged::ByTests, _) => return self.judge_by_tests(turn, after, conduct).await,
        };
        self.run.record(RunEvent::Called { call: Box::new(call), facts }).await
    }

    async fn judge_by_tests(
        &mut self,
        turn: &Turn,
        after: &TreeId,
        conduct: Option<umpire_referee::Conduct>,
    ) -> Result<()> {
        if self.terms(turn).judging.may_ask_to_change_tests {
            self.approve_test_changes(turn).await?;
        }
        // They now hold the user's answer.
        let judging = &self.terms(turn).judging;
        let (mut before, mut called) =
            self.call(turn, after, judging, (judging.phase, &judging.against)).await?;
        if let Some((phase, against)) = judging.if_it_passes.as_ref().filter(|_| called.call.is_pin()) {
            (before, called) = self.call(turn, after, judging, (*phase, against)).await?;
        }
        let CalledTurn { mut call, facts, excerpt } = called;
        let saved = self.run.files.save_facts(&facts)?;
        if judging.excuses_hopeless_suite {
            let before = if judging.against == Against::LastFinal {
                before.state()
            } else {
                self.run.files.facts(&turn.base)?.state()
            };
            call = HopelessSuite { before, after: facts.state() }.judge(call);
        }
        if judging.runs_own_suite {
            call = self.hold_to_own_suite([&before.tree, after], &judging.allowances, call).await?;
        }
        // An edit or a pull during the tests can look like a foul, and makes their result worthless.
        if (call.verdict() == Verdict::Foul || self.workspace.repo().head().await? != turn.head)
            && self.was_disturbed(turn, after).await?
        {
            return Ok(());
        }
        call = conduct.iter().fold(call, |call, conduct| conduct.judge(call));
        if let (Against::OtherSide(_), Some(first)) = (&judging.against, self.run.state().turns.first()) {
            let (at_start, own_side) =
                (&self.run.files.facts(&first.base)?, &self.run.files.facts(&turn.base)?);
            call = AddedTests { at_start, sides: [own_side, &before], merged: &facts }.judge(call);
        }
        call = self.workspace.referee.note_dependencies([&before.tree, after], call).await?;
        call = self.weigh(turn, self.hold_to_task_checks(judging, call).await?, &before);
        self.run.files.save_excerpt(turn.number, &excerpt)?;
        self.run.record(RunEvent::TestOutput { text: excerpt }).await?;
        self.run.record(RunEvent::Called { call: Box::new(call), facts: Some(saved) }).await
    }

    /// Also gives what the turn was compared with.
    async fn call(
        &self,
        turn: &Turn,
        after: &TreeId,
        judging: &Judging,
        (phase, against): (Phase, &Against),
    ) -> Result<(TreeFacts, CalledTurn)> {
        let mut allowances = judging.allowances.clone();
        let mut before = self.facts_of(turn, against, &mut allowances).await?;
        if judging.waives_debts {
            before = before.without_debts();
        }
        if let Some(command) = self.run.state().spec.test_command.clone().filter(|_| phase != Phase::Setup) {
            self.run.record(RunEvent::TestsStarted { command }).await?;
        }
        let to_call = TurnToCall { phase, before: &before, after, allowances: &allowances };
        let called = self.workspace.referee.call(to_call, self.run.io(turn.number)).await?;
        Ok((before, called))
    }

    /// Adds what may go on failing there to `allowances`.
    async fn facts_of(
        &self,
        turn: &Turn,
        against: &Against,
        allowances: &mut Allowances,
    ) -> Result<TreeFacts> {
        let referee = &self.workspace.referee;
        match against {
            Against::Base => self.run.files.facts(&turn.base),
            Against::LastFinal => match self.workspace.last_final(&turn.base).await? {
                base if base.is_stale => {
                    Ok(referee.test_elsewhere(&base.tree, self.run.io_to("tests-elsewhere.txt")).await?.facts)
                }
                base => self.run.files.facts(&base),
            },
            Against::OtherSide(tree) => {
                let theirs =
                    referee.test_elsewhere(tree, self.run.io_to("tests-of-the-other-side.txt")).await?.facts;
                allowances.known_failures.extend(self.workspace.known_on_other_side(&theirs).await?);
                Ok(theirs)
            }
        }
    }

    async fn hold_to_task_checks(&self, judging: &Judging, call: Call) -> Result<Call> {
        if judging.runs_task_checks { self.workspace.task_checks().judge(call).await } else { Ok(call) }
    }

    fn weigh(&self, turn: &Turn, call: Call, before: &TreeFacts) -> Call {
        let observed = Observed {
            suite_before: before.state(),
            verify_failed_before: self.workspace.task_checks().verify_failed_before(),
            is_unchanged: turn.after.as_ref() == Some(&before.tree),
        };
        policy::weigh(&self.run.state(), turn, call, &observed)
    }

    /// Whether the user has changed something under the turn, which must then be judged again.
    pub(super) async fn was_disturbed(&mut self, turn: &Turn, after: &TreeId) -> Result<bool> {
        let Some(meanwhile) = self.workspace.take_in_later_changes(turn, after).await? else {
            return Ok(false);
        };
        self.setbacks.disturbances += 1;
        self.workspace.ask_about(turn, meanwhile).await?;
        if self.setbacks.disturbances > MOST_DISTURBANCES {
            self.setbacks.disturbances = 0;
            let why = "The code has changed during each of the last runs of the tests.".into();
            self.run
                .hold(why, "Nothing was undone or committed. Leave the files alone while the tests run.")
                .await?;
        }
        Ok(true)
    }

    /// Lets a player change the earlier tests that it named, if the user agrees.
    async fn approve_test_changes(&self, turn: &Turn) -> Result<()> {
        let approved = self.run.state().progress.changes_tests.clone();
        let tests: Vec<_> =
            turn.signals.changes_tests.iter().filter(|test| !approved.contains(test)).cloned().collect();
        if tests.is_empty() {
            return Ok(());
        }
        let title = format!("{} asks to change earlier tests", turn.assignment.player);
        let question = Question::new(Topic::TestChanges, title, "The turn's diff shows how.")
            .field("Tests that may change", tests.join("\n"), true)
            .choice(Reply::Yes, "Allow the change")
            .choice(Reply::No, "Refuse");
        match self.run.ask(question).await? {
            Some(Answer { reply: Reply::Yes, text }) => {
                self.run
                    .record(RunEvent::TestChangesApproved { tests: listed_lines(&text.unwrap_or_default()) })
                    .await
            }
            Some(_) => Ok(()),
            None => {
                let hint = format!(
                    "Nobody could approve a change to {}. --changes-test NAME allows one.",
                    tests.join(", ")
                );
                self.run.notice(hint).await
            }
        }
    }
}
