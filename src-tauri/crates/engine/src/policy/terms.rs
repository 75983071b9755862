//! The terms of one turn: all that its executor needs to know of the way of working.

use std::collections::BTreeSet;
use std::time::Duration;

use minijinja::Value;
use umpire_git::TreeId;
use umpire_referee::{Allowances, Limit, Phase, SuiteState};

use crate::model::{Keeping, Merging, RunState, Turn, TurnKind, Work};
use crate::text::{one_line, title};

/// How one turn is played, judged, settled and committed.
pub(crate) struct Terms {
    /// The work has passed before it. If it cannot be played or is refused, it is undone and the run goes on.
    pub is_optional: bool,
    pub playing: Playing,
    pub judging: Judging,
    pub settling: Settling,
    pub commit: Committing,
}

pub(crate) struct Playing {
    /// Set where no player is asked.
    pub umpires_move: Option<Move>,
    pub takes_messages: bool,
    /// It has a conversation of its own, which ends with it.
    pub is_one_off: bool,
    /// Its agent gets the tool for that, which it keeps for its later turns.
    pub may_delegate: bool,
    pub requests: Requests,
    pub time_limit: Option<Duration>,
    pub needs_room_under_cap: bool,
    pub reply: ReplyForm,
    /// The run asks if the user changes a test or the branch meanwhile.
    pub minds_users_changes: bool,
}

pub(crate) enum Move {
    Nothing,
    Lay(TreeId),
    /// Takes out what that turn did, and keeps it aside.
    Withdraw {
        turn: u32,
        reason: &'static str,
    },
}

/// What becomes of a request that no rule covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Requests {
    /// The user answers it. With nobody there the run ends.
    Asked,
    /// The same, but with nobody there it is denied.
    AskedOrDenied,
    /// So is every other.
    Denied,
}

/// What is read from a reply, beyond the lines that any player may write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReplyForm {
    Plain,
    /// Whether it admits that work is left, and its reason where it was asked for one.
    Report,
    Summary,
    Document,
    Checklist,
    Concession,
}

pub(crate) struct Judging {
    pub by: Judged,
    pub phase: Phase,
    /// If it changes nothing, it ends without a call.
    pub may_decline: bool,
    /// The first that it breaks counts, or else the last.
    pub limits: Vec<(Limit, Files)>,
    pub against: Against,
    pub allowances: Allowances,
    pub waives_debts: bool,
    /// For a red whose test passes: the phase and the base to judge it by instead.
    pub if_it_passes: Option<(Phase, Against)>,
    /// The user is asked about the earlier tests that its reply names.
    pub may_ask_to_change_tests: bool,
    pub excuses_hopeless_suite: bool,
    pub runs_own_suite: bool,
    pub runs_task_checks: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Judged {
    /// It may change no file, and what it changed is undone.
    Never,
    /// It gets a call only if it breaks a limit.
    Later,
    ByLimits,
    /// By its task's commands and its own words alone.
    WithoutTests,
    ByTests,
    /// The call on that turn holds, since the trees are the same.
    AsTurn(u32),
}

/// The files that a limit forbids a turn to change, or to leave as they are.
pub(crate) enum Files {
    Any,
    Production,
    /// What git does not track may be no more than what a run of the tests left behind.
    TrackedButNoTest,
    Tests,
    TestsAmong(Vec<String>),
    TestsBeyond(Vec<String>),
    These(Vec<String>),
    StillInConflict(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Against {
    Base,
    /// The base without the provisional turns.
    LastFinal,
    /// The other side of a merge, whose added tests must stay like the run's own.
    OtherSide(TreeId),
}

pub(crate) struct Settling {
    /// For accepted work. Without it the work stays in the tree, to be judged again with a later turn's.
    pub keeping: Option<Keeping>,
    /// Why all the tries are undone if this one is refused.
    pub is_last_try: Option<&'static str>,
    pub may_be_overruled: bool,
    /// What it leaves failing when it is overruled becomes a known failure.
    pub pardons_failures: bool,
}

pub(crate) struct Committing {
    pub subject: String,
    /// What the commit says of where it came from.
    pub kind: TurnKind,
    pub phase: Phase,
    pub player: String,
    pub agent: String,
    pub trailers: Vec<(&'static str, String)>,
    /// Its tests fail by design, so only the hooks for the message run.
    pub is_red: bool,
    /// An audit needs the sentences of the task that its code singles out.
    pub quotes_cases: bool,
    pub merging: Option<Merging>,
}

/// What the executor found out for [`weigh`](super::weigh).
pub(crate) struct Observed {
    /// What the tests said of the tree that the turn is judged against.
    pub suite_before: SuiteState,
    pub verify_failed_before: bool,
    /// It left that tree as it was.
    pub is_unchanged: bool,
}

/// What goes into a turn's prompt, beside the values that all prompts have.
pub(crate) struct Briefing {
    pub template: &'static str,
    pub values: Vec<(&'static str, Value)>,
    /// The turn whose call and test output are fed back.
    pub refused: Option<u32>,
    /// The turn whose test output shows what there is to mend. Turn 0 is the run before the start.
    pub failure_of: Option<u32>,
    /// The turns whose work is shown as a diff.
    pub work_of: Vec<u32>,
}

impl Briefing {
    pub(super) fn of(template: &'static str) -> Self {
        Self { template, values: Vec::new(), refused: None, failure_of: None, work_of: Vec::new() }
    }

    pub(super) fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.values.push((name, value.into()));
        self
    }

    /// Feeds back the call on `last`, if that was refused.
    pub(super) fn after(self, last: Option<&Turn>) -> Self {
        Self {
            refused: last.filter(|last| last.call.is_some() && !last.is_accepted()).map(|last| last.number),
            ..self
        }
    }
}

impl Terms {
    /// Those of a turn that changes code and is committed if the tests pass.
    pub(super) fn usual(state: &RunState, turn: &Turn) -> Self {
        let (task, command) = (state.spec.options.task.as_ref(), &state.spec.test_command);
        let last_accepted =
            state.live_turns().rfind(|earlier| earlier.is_accepted()).map_or(0, |turn| turn.number);
        let follow_up = state.progress.follow_ups.last();
        let is_optional = turn.kind().is_extra();
        Self {
            is_optional,
            playing: Playing {
                umpires_move: None,
                takes_messages: !is_optional,
                is_one_off: false,
                may_delegate: turn.assignment.player == super::LEAD,
                requests: Requests::Asked,
                time_limit: None,
                needs_room_under_cap: is_optional,
                reply: ReplyForm::Plain,
                minds_users_changes: true,
            },
            judging: Judging {
                by: if command.is_some() { Judged::ByTests } else { Judged::WithoutTests },
                phase: Phase::Repair,
                may_decline: is_optional,
                limits: Vec::new(),
                against: Against::Base,
                allowances: allowances(state),
                waives_debts: last_accepted <= state.progress.pair.debts_waived_at,
                if_it_passes: None,
                may_ask_to_change_tests: false,
                excuses_hopeless_suite: task.is_some_and(|task| {
                    task.stands_alone && !task.requires_new_test && task.verify != *command
                }),
                runs_own_suite: false,
                runs_task_checks: false,
            },
            settling: Settling {
                keeping: Some(Keeping::Final),
                is_last_try: None,
                may_be_overruled: !is_optional,
                pardons_failures: true,
            },
            commit: Committing {
                subject: one_line(&follow_up.map_or_else(|| state.title.clone(), |text| title(text))),
                kind: turn.played_as(),
                phase: Phase::Repair,
                player: turn.assignment.player.clone(),
                agent: turn.agent.clone(),
                trailers: Vec::new(),
                is_red: false,
                quotes_cases: false,
                merging: None,
            },
        }
    }

    pub(super) fn in_phase(mut self, phase: Phase) -> Self {
        (self.judging.phase, self.commit.phase) = (phase, phase);
        self
    }

    /// With the user's leave to change the tests that they named.
    pub(super) fn with_approved_changes(mut self, state: &RunState) -> Self {
        self.judging.allowances.changed_tests = state.progress.changes_tests.clone();
        self
    }

    pub(super) fn played_by_umpire(mut self, umpires_move: Move) -> Self {
        (self.playing.umpires_move, self.settling.may_be_overruled) = (Some(umpires_move), false);
        self
    }
}

fn allowances(state: &RunState) -> Allowances {
    let flaky = state.progress.baseline.iter().flat_map(|baseline| &baseline.flaky);
    let flaky = flaky.chain(state.turns.iter().flat_map(|turn| &turn.call).flat_map(|call| &call.flaky));
    let task = state.spec.options.task.as_ref();
    Allowances {
        known_failures: state.results.known_failures.clone(),
        flaky: flaky.cloned().collect::<BTreeSet<_>>().into_iter().collect(),
        allow_test_changes: matches!(&state.spec.work, Work::Repair(repair) if repair.allow_test_changes),
        runner_upgrade: task.is_some_and(|task| task.runner_upgrade),
        frozen: task.map(|task| task.scripts.clone()).unwrap_or_default(),
        task: state.task_text(),
        ..Allowances::default()
    }
}

/// The files that those turns changed, where any of their work stayed.
pub(super) fn files_of<'a>(turns: impl Iterator<Item = &'a Turn>) -> Vec<String> {
    let turns = turns.filter(|turn| turn.left.as_ref() != Some(&turn.before));
    turns.flat_map(|turn| &turn.files).map(|file| file.path.clone()).collect()
}
