//! The limits on what a member of a team, or a player that mends a merge, may change.

use umpire_git::TreeId;
use umpire_referee::{Call, CallRule, Check, CheckId, CheckResult, Finding, Phase, Standing, Verdict};

use super::Run;
use super::judging::plain_call;
use crate::Result;
use crate::model::{Turn, TurnKind};
use crate::narrator::listed;
use crate::policy::UMPIRE;

fn git_changed(turn: &Turn) -> Call {
    const LIMIT: &str = "Git's hooks and configuration must stay as they are";
    let detail = listed(turn.git_files.iter());
    let mut call = plain_call(
        turn.kind().phase().unwrap_or(Phase::Repair),
        Verdict::Foul,
        format!("{LIMIT}: {detail}."),
    );
    call.checks.push(Check { id: CheckId::Role, title: LIMIT.into(), result: CheckResult::Broken, detail });
    let finding = |file: &String| {
        Finding::new(CallRule::GitChanged, "The turn changed this, and it was restored.").in_file(file)
    };
    call.fouls = turn.git_files.iter().map(finding).collect();
    call
}

impl Run {
    /// `None` for a turn that has no such limit.
    pub(super) async fn check_limits(&self, turn: &Turn, after: &TreeId) -> Result<Option<Call>> {
        let state = self.state();
        if !turn.git_files.is_empty() {
            return Ok(Some(git_changed(turn)));
        }
        let changed = || self.referee.what_changed(&turn.before, after);
        let touched_by = |wanted: &dyn Fn(&Turn) -> bool| {
            let turns = state
                .live_turns()
                .filter(|earlier| earlier.left.as_ref() != Some(&earlier.before) && wanted(earlier));
            turns.flat_map(|earlier| &earlier.files).map(|file| file.path.clone()).collect::<Vec<_>>()
        };
        let (limit, rule, mut files) = match turn.kind() {
            TurnKind::Research => (
                "Research may change no file",
                CallRule::Frozen,
                self.repo().changed_paths(&turn.before, after).await?,
            ),
            TurnKind::Code => ("Coder may change no test", CallRule::TestChanged, changed().await?.tests),
            TurnKind::Qa => {
                ("QA may change no production code", CallRule::ProductionChanged, changed().await?.production)
            }
            TurnKind::Repair if state.spec.has_team() => {
                let from_qa = touched_by(&|earlier| earlier.kind() == TurnKind::Qa);
                let files = changed().await?.tests.into_iter().filter(|file| from_qa.contains(file));
                ("The Lead may not change QA's tests", CallRule::TestChanged, files.collect())
            }
            TurnKind::Merge if turn.assignment.player != UMPIRE => {
                let own = touched_by(&|earlier| earlier.kind() != TurnKind::Merge);
                let files = changed().await?.tests.into_iter().filter(|file| !own.contains(file));
                ("The other side's tests must stay", CallRule::TestChanged, files.collect())
            }
            TurnKind::Merge => ("Both sides merge without a conflict", CallRule::TestChanged, Vec::new()),
            _ => return Ok(None),
        };
        let mut verdict = if files.is_empty() { Verdict::Accepted } else { Verdict::Foul };
        let mut limit = limit;
        if verdict == Verdict::Accepted && turn.kind() == TurnKind::Merge {
            files = self.unresolved_conflicts(turn, after).await?;
            if !files.is_empty() {
                (limit, verdict) = ("Every conflict must be resolved", Verdict::NotYet);
            }
        }

        let detail = listed(files.iter());
        let summary = if files.is_empty() {
            format!("{} kept to its part.", turn.assignment.player)
        } else {
            format!("{limit}: {detail}.")
        };
        let mut call = plain_call(Phase::Repair, verdict, summary);
        let result = if files.is_empty() { CheckResult::Held } else { CheckResult::Broken };
        call.checks.push(Check { id: CheckId::Role, title: limit.into(), result, detail });
        let findings =
            |rule| files.iter().map(|file| Finding::new(rule, format!("{limit}.")).in_file(file)).collect();
        match verdict {
            Verdict::NotYet => call.shortfalls = findings(CallRule::Conflict),
            _ => call.fouls = findings(rule),
        }
        Ok(Some(call))
    }

    /// A merge is judged against the other side, which knows nothing of the tests that this run added.
    pub(super) fn check_own_tests_survive(&self, turn: &Turn, call: &mut Call, now: &Standing) -> Result<()> {
        let state = self.state();
        let is_players_merge = turn.kind() == TurnKind::Merge && turn.assignment.player != UMPIRE;
        let Some(first) = state.turns.first().filter(|_| is_players_merge && call.accepted()) else {
            return Ok(());
        };
        let (at_start, kept) = (self.files.standing(&first.base)?.passing(), now.passing());
        let own = self.files.standing(&turn.base)?.passing();
        let lost = own.iter().filter(|test| !at_start.contains(*test) && !kept.contains(*test));
        call.fouls.extend(lost.map(|test| {
            Finding::new(CallRule::TestLost, format!("`{test}` passed before the merge, and is gone."))
                .of_test(test)
        }));
        if let Some(foul) = call.fouls.first() {
            (call.verdict, call.summary) = (Verdict::Foul, foul.message.clone());
        }
        Ok(())
    }

    async fn unresolved_conflicts(&self, turn: &Turn, after: &TreeId) -> Result<Vec<String>> {
        let conflicts =
            self.state().merging.as_ref().map(|merging| merging.conflicts.clone()).unwrap_or_default();
        if turn.assignment.player == UMPIRE {
            return Ok(conflicts);
        }
        let contents = self.repo().read_files(after, &conflicts).await?;
        let has_markers = |content: &[u8]| {
            content
                .split(|byte| *byte == b'\n')
                .any(|line| line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> "))
        };
        let marked = conflicts
            .into_iter()
            .zip(contents)
            .filter(|(_, content)| content.as_deref().is_some_and(has_markers));
        Ok(marked.map(|(file, _)| file).collect())
    }
}
