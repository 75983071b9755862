//! What a review needs of one run. It is kept beside the run, so that a large plan replays no journal.

use serde::{Deserialize, Serialize};
use umpire_agents::TurnUsage;
use umpire_git::{LineKind, Repo};
use umpire_referee::{CallRule, CheckResult, Finding, Verdict};

use super::concerns::{self, Raised};
use super::work::{MOST_LINES, RunWork, shown};
use crate::context::RunFiles;
use crate::error::Result;
use crate::model::{
    Concern, ConcernKind, Evidence, Keeping, Millis, Outcome, ReviewLine, RunResult, RunState, RunStatus,
    RunSummary, Turn, TurnKind, WorktreeEnd,
};
use crate::store::Store;
use crate::text::{count, listed, one_line};

const FILE: &str = "review.json";
const MOST_REMARKS: usize = 30;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Digest {
    /// The run's last event, and the version that read it.
    made_from: (Millis, String),
    pub run: String,
    pub is_live: bool,
    /// Some commit of it says so, whatever has become of the reasons.
    pub was_for_review: bool,
    /// About the work that stands.
    pub concerns: Vec<Raised>,
    /// Why it did not come to an end with such work.
    pub stop: Option<Raised>,
    /// The tests that may change if the user agrees with that.
    pub disputed: Vec<String>,
    pub evidence: Evidence,
    pub work: RunWork,
    /// The packages that it took out of a manifest.
    pub dropped: Vec<String>,
    pub remarks: Vec<String>,
    pub known_failures: Vec<String>,
    /// What failed at its start. Empty if the tests gave no report, and absent if they passed.
    pub failed_before: Option<Vec<String>>,
    /// When its last work was accepted.
    pub ended_at: Millis,
    pub turns: usize,
    pub worked: Millis,
    pub usage: TurnUsage,
    pub challenge_usage: Option<TurnUsage>,
}

fn made_from(run: &RunSummary) -> (Millis, String) {
    (run.updated_at, env!("CARGO_PKG_VERSION").into())
}

impl Digest {
    pub fn kept(store: &Store, run: &RunSummary) -> Option<Self> {
        let kept = RunFiles::of(&store.home, &run.id).load::<Self>(FILE).ok()?;
        (run.status == RunStatus::Finished && kept.made_from == made_from(run)).then_some(kept)
    }

    pub async fn of(store: &Store, repo: &Repo, run: &RunSummary) -> Result<Self> {
        if let Some(kept) = Self::kept(store, run) {
            return Ok(kept);
        }
        let digest =
            Self { made_from: made_from(run), ..Self::read(repo, &store.state(&run.id).await?).await? };
        if run.status == RunStatus::Finished
            && let Err(error) = RunFiles::of(&store.home, &run.id).save_unflushed(FILE, &digest)
        {
            tracing::warn!(%error, "a run's review was not kept");
        }
        Ok(digest)
    }

    async fn read(repo: &Repo, state: &RunState) -> Result<Self> {
        let (work, mut concerns) = (RunWork::read(repo, state).await?, concerns(state));
        for Raised { concern, .. } in concerns.iter_mut().filter(|raised| raised.concern.lines.is_empty()) {
            concern.lines = match concern.kind {
                ConcernKind::Unchecked => work.excerpt.clone(),
                _ => line_pointed_at(repo, state, concern).await?,
            };
        }
        let kept = state.live_turns().filter(|turn| turn.keeping.is_some()).flat_map(|turn| &turn.call);
        let dropped = kept.flat_map(|call| &call.evidence.dropped).map(|gone| gone.name.clone()).collect();
        let (stop, disputed) = stop(state).unzip();
        let baseline = state.progress.baseline.as_ref().filter(|baseline| !baseline.passed);
        Ok(Self {
            made_from: Default::default(),
            run: state.id.clone(),
            is_live: state.is_live(),
            was_for_review: !work.commits.is_empty()
                && (!state.results.reviews.is_empty()
                    || state
                        .live_turns()
                        .any(|turn| turn.commit.is_some() && turn.verdict() == Some(Verdict::Review))),
            ended_at: state
                .live_turns()
                .filter(|turn| turn.keeping.is_some())
                .filter_map(|turn| turn.ended_at)
                .max()
                .unwrap_or(0),
            stop: stop.map(Raised::from),
            disputed: disputed.unwrap_or_default(),
            evidence: state.results.evidence.clone(),
            remarks: remarks(state),
            known_failures: state.results.known_failures.clone(),
            failed_before: baseline.map(|baseline| baseline.failing.clone()),
            turns: state.turns.len(),
            worked: state.time_worked(),
            usage: state.usage(),
            challenge_usage: state.results.challenge_usage,
            concerns,
            work,
            dropped,
        })
    }
}

fn concerns(state: &RunState) -> Vec<Raised> {
    let is_untestable = state.spec.options.task.as_ref().is_some_and(|task| task.is_untestable);
    let found = state.results.reviews.iter().map(|finding| concerns::of_finding(finding, is_untestable));
    let overruled = state.live_turns().filter(|turn| turn.overruled).map(|turn| {
        let (title, call) = (format!("You overruled the call on turn {}", turn.number), turn.call.as_ref());
        let why = call.map_or("", |call| &call.summary);
        let lines = call.iter().flat_map(|call| &call.fouls).flat_map(concerns::before_and_after);
        Concern {
            lines: lines.take(MOST_LINES).collect(),
            ..Concern::new(ConcernKind::Overruled, title, why)
        }
    });
    let skipped = state.progress.pair.items.iter().filter(|item| item.skipped);
    let skipped =
        skipped.map(|item| Concern::new(ConcernKind::Unfinished, format!("Skipped: {}", item.title), ""));
    let dependencies = state.results.evidence.dependencies.iter().map(concerns::of_dependency);
    let mut all: Vec<_> =
        found.chain(overruled.chain(skipped).chain(dependencies).map(Raised::from)).collect();
    let is_unverified = match &state.outcome {
        Some(outcome) if state.spec.options.task.is_some() => {
            let end = crate::policy::plan::task_end(state, outcome);
            end.result == crate::model::TaskResult::Review && state.results.reviews.is_empty()
        }
        Some(outcome) => outcome.result == RunResult::NotVerified && !has_proof(&state.results.evidence),
        None => false,
    };
    if is_unverified && !state.live_turns().any(|turn| turn.overruled) {
        all.push(Concern::new(ConcernKind::Unchecked, "No test shows that the change works", "").into());
    }
    all
}

fn has_proof(evidence: &Evidence) -> bool {
    evidence.tests.iter().any(|proof| proof.kind == crate::model::ProofKind::FailedBefore)
}

/// With the line after it, as the turn left them.
async fn line_pointed_at(repo: &Repo, state: &RunState, concern: &Concern) -> Result<Vec<ReviewLine>> {
    let is_it = |found: &Finding| (&found.file, found.line) == (&concern.file, concern.line);
    let has_it = |turn: &&Turn| turn.call.iter().any(|call| call.findings().any(is_it));
    let tree = state.live_turns().rfind(has_it).and_then(|turn| turn.after.as_ref());
    let (Some(file), Some(line), Some(tree)) = (&concern.file, concern.line, tree) else {
        return Ok(Vec::new());
    };
    let bytes = repo.read_files(tree, &[file]).await?.pop().flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let from_there = text.lines().skip((line as usize).saturating_sub(1));
    let lines = [LineKind::Added, LineKind::Context].into_iter().zip(from_there);
    Ok(lines.map(|(kind, text)| shown(kind, text)).filter(|line| !line.text.is_empty()).collect())
}

/// With the tests that a dispute is about.
fn stop(state: &RunState) -> Option<(Concern, Vec<String>)> {
    let (result, message) = match &state.outcome {
        Some(outcome) if outcome.is_success() => return None,
        // Only its landing was held up, and Merge tries that again.
        Some(Outcome { result: RunResult::NeedsPerson, .. })
            if state.progress.has_passed
                && state.progress.merge.is_landing_confirmed
                && state.progress.merge.merging.is_none() =>
        {
            return None;
        }
        Some(outcome) => (outcome.result, outcome.message.as_str()),
        None if state.is_live() => return None,
        None => (RunResult::Stopped, "Umpire ended while it was under way."),
    };
    if let Some(turn) = crate::policy::open_dispute(state) {
        return Some(dispute(state, turn));
    }
    let last = state.turns_at_task().rfind(|turn| turn.call.is_some() && !turn.kind().is_extra());
    let failing = last.iter().flat_map(|turn| &turn.call).flat_map(|call| &call.failing);
    let failing: Vec<_> = failing.filter(|test| !state.results.known_failures.contains(test)).collect();
    let (kind, title) = match result {
        RunResult::NotAccepted | RunResult::Failed if failing.is_empty() => {
            (ConcernKind::Failed, "Failed".into())
        }
        RunResult::NotAccepted | RunResult::Failed => {
            let more = (failing.len() > 1).then(|| format!(" and {} more", failing.len() - 1));
            (ConcernKind::Failed, format!("Failed: {}{}", failing[0], more.unwrap_or_default()))
        }
        RunResult::Stopped => (ConcernKind::Parked, "Stopped before its end".into()),
        _ => (ConcernKind::Parked, "Parked, and waits for you".into()),
    };
    let is_aside = state.shelf.is_some() || state.worktree_end == Some(WorktreeEnd::Discard);
    let aside = if is_aside { "\nIts work is kept, and is not on the branch." } else { "" };
    let detail = format!("{}{aside}", umpire_process::excerpt(message.trim(), 1000));
    let reason = last.and_then(|turn| turn.signals.left_undone.clone());
    let reason = reason.filter(|words| !detail.contains(words));
    Some((Concern { reason, ..Concern::new(kind, title, detail) }, Vec::new()))
}

/// The edit that a player proposes is the last that was refused.
fn dispute(state: &RunState, turn: &Turn) -> (Concern, Vec<String>) {
    let calls = state.turns_at_task().rev().filter_map(|turn| turn.call.as_ref());
    let edits = calls.map(|call| Vec::from_iter(call.fouls.iter().filter(|foul| foul.change.is_some())));
    let edit = edits.into_iter().find(|edit| !edit.is_empty()).unwrap_or_default();
    let mut tests: Vec<_> = edit.iter().filter_map(|foul| foul.test.clone().or(foul.file.clone())).collect();
    if tests.is_empty() {
        tests.extend(turn.call.iter().flat_map(|call| call.failing.clone()));
    }
    tests.dedup();
    let detail = match tests.is_empty() {
        true => "It waits for your word.".into(),
        false => format!("If you approve, it may change: {}.", listed(tests.iter())),
    };
    let concern = Concern {
        reason: turn.signals.dispute.clone(),
        file: edit.first().and_then(|foul| foul.file.clone()),
        lines: edit.into_iter().flat_map(concerns::before_and_after).take(2 * MOST_LINES).collect(),
        ..Concern::new(ConcernKind::Dispute, "The agent disputes a test", detail)
    };
    (concern, tests)
}

fn remarks(state: &RunState) -> Vec<String> {
    // A merge is called on what the other side brings.
    let kept = state
        .live_turns()
        .filter(|turn| turn.keeping == Some(Keeping::Final) && turn.kind() != TurnKind::Merge);
    let kept: Vec<_> = kept.filter_map(|turn| turn.call.as_ref()).collect();
    let said = |what: &str, finding: &Finding| {
        let place = finding.file.as_ref().map(|file| format!(" ({file})")).unwrap_or_default();
        format!("{what}: {}{place}", one_line(&finding.message))
    };
    let checks =
        kept.iter().flat_map(|call| &call.checks).filter(|check| check.result == CheckResult::NotChecked);
    let calls =
        || state.turns.iter().filter(|turn| turn.kind() != TurnKind::Challenge).flat_map(|turn| &turn.call);
    let fouls = calls().filter(|call| call.verdict() == Verdict::Foul).flat_map(|call| call.fouls.first());
    let tricks =
        calls().flat_map(|call| &call.shortfalls).filter(|found| found.rule == CallRule::CopiedLiteral);
    let left_out = &state.progress.left_out;
    let all =
        (kept.iter().flat_map(|call| &call.allowed).map(|found| said("Changed with your permission", found)))
            .chain(state.results.known_failures.iter().map(|test| format!("Fails, as it did before: {test}")))
            .chain((!left_out.is_empty()).then(|| crate::narrator::left_out(left_out)))
            .chain(checks.map(|check| format!("Not checked: {}. {}", check.title, one_line(&check.detail))))
            .chain(kept.last().into_iter().flat_map(|call| &call.debts).map(|found| said("Untested", found)))
            .chain(calls().flat_map(|call| &call.flaky).map(|test| format!("Flaky: {test}")))
            .chain(fouls.map(|found| said("A foul on the way", found)))
            .chain(tricks.map(|found| {
                said("Sent back on the way", &Finding { message: first_line(found), ..found.clone() })
            }));
    let mut seen = std::collections::HashSet::new();
    let mut remarks: Vec<_> = all.filter(|remark| seen.insert(remark.clone())).collect();
    if remarks.len() > MOST_REMARKS {
        let more = remarks.split_off(MOST_REMARKS).len();
        remarks.push(format!("And {}.", count(more, "further remark")));
    }
    remarks
}

fn first_line(finding: &Finding) -> String {
    finding.message.lines().next().unwrap_or_default().into()
}
