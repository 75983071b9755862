//! Joining a worktree with what its branch has gained: Umpire tries first, and a player mends what is left.

use umpire_referee::Limit;

use super::{
    Against, Briefing, Files, Judged, Move, Policy, Step, Surroundings, Terms, UMPIRE, charged_tries,
    files_of,
};
use crate::model::{Assignment, Outcome, RunEvent, RunResult, RunState, Turn, TurnKind};
use crate::text::one_line;

pub(super) struct Merge;

/// A pending merge and the request to land hang on that turn.
pub(super) fn begins_with(assignment: &Assignment) -> bool {
    assignment.kind == TurnKind::Merge && assignment.player == UMPIRE
}

impl Policy for Merge {
    fn apply(&self, state: &mut RunState, event: &RunEvent) {
        let (played, is_merge) =
            (state.turn_count(), state.turns.last().is_some_and(|turn| self.owns(state, turn)));
        let merge = &mut state.progress.merge;
        match event {
            RunEvent::LandingRequested { landing, is_automatic } => {
                (merge.landing, merge.is_landing_confirmed) = (Some(*landing), !is_automatic);
            }
            // The user has asked to land what there was, and not what is to come.
            RunEvent::FollowUp { .. } | RunEvent::LoopRestarted { .. } => {
                (merge.landing, merge.is_landing_confirmed) = (None, false);
            }
            RunEvent::MergeBegan { merging } => {
                merge.merging = Some(merging.clone());
                state.progress.tries_granted_at = played;
            }
            RunEvent::Settled { base: Some(_), .. } if is_merge => merge.merging = None,
            _ => {}
        }
    }

    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        let began_after = state.progress.merge.merging.as_ref()?.after_turn;
        if !state.live_turns().any(|turn| turn.number > began_after && turn.call.is_some()) {
            return Some(Step::play(UMPIRE, TurnKind::Merge, 1));
        }
        let used = charged_tries(state).filter(|turn| turn.assignment.player != UMPIRE).count() as u32;
        if used < state.spec.rounds {
            return Some(Step::play(&state.players[0].name, TurnKind::Merge, used + 1));
        }
        let message =
            "It passes alone, but not together with what the branch has gained since. Nothing was merged.";
        let next = format!("Grant more rounds with `umpire resume {}`.", state.id);
        Some(Step::Finish(Outcome::new(RunResult::NotAccepted, message).next(next)))
    }

    fn owns(&self, _: &RunState, turn: &Turn) -> bool {
        turn.kind() == TurnKind::Merge
    }

    fn terms(&self, state: &RunState, turn: &Turn) -> Terms {
        let mut terms = Terms::usual(state, turn).with_approved_changes(state);
        let merging = state.progress.merge.merging.as_ref();
        let conflicts = merging.map(|merging| merging.conflicts.clone()).unwrap_or_default();
        let judging = &mut terms.judging;
        judging.runs_task_checks = true;
        judging.allowances.frozen.clear();
        judging.allowances.runner_upgrade |= state.live_turns().any(|turn| turn.kind() == TurnKind::Setup);
        if judging.by == Judged::WithoutTests {
            judging.by = Judged::ByLimits;
        }
        terms.settling.may_be_overruled = false;
        terms.commit.subject = one_line(&format!("Merge {}", merging.map_or("", |merging| &merging.branch)));
        terms.commit.merging = merging.cloned();
        if begins_with(&turn.assignment) {
            // It changes nothing that one side had not changed.
            (judging.allowances.allow_test_changes, judging.allowances.is_plain_merge) = (true, true);
            judging.limits = vec![(Limit::Conflicts, Files::These(conflicts))];
            return terms
                .played_by_umpire(merging.map_or(Move::Nothing, |merging| Move::Lay(merging.tree.clone())));
        }
        let own = files_of(state.live_turns().filter(|turn| turn.kind() != TurnKind::Merge));
        judging.limits = vec![
            (Limit::OtherSidesTests, Files::TestsBeyond(own)),
            (Limit::Conflicts, Files::StillInConflict(conflicts)),
        ];
        // Both sides may have changed tests, so a player's merge is judged as a change to the other side.
        judging.against = merging.map_or(Against::Base, |merging| Against::OtherSide(merging.theirs.clone()));
        terms
    }

    fn briefing(&self, state: &RunState, _: &Turn) -> Briefing {
        let merging = state.progress.merge.merging.as_ref();
        let last = state.live_turns().rfind(|turn| turn.has_reply());
        Briefing::of("merge")
            .with("conflicts", merging.map(|merging| merging.conflicts.clone()))
            .after(last.filter(|last| merging.is_some_and(|merging| last.number > merging.after_turn)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Landing;
    use crate::policy::played::{Played, not_yet};

    fn merging() -> Played {
        let work = json!({ "type": "repair", "task": "Add", "agent": { "name": "cmd:a" } });
        let mut run = Played::new(work, json!({ "options": { "worktree": true } }));
        run.play(TurnKind::Repair, json!({})).finish();
        let merging = json!({ "branch": "main", "joined": "j", "tree": "j", "theirs": "t", "conflicts": [], "afterTurn": 1 });
        run.record(RunEvent::LandingRequested { landing: Landing::Merge, is_automatic: false })
            .apply(json!({ "type": "mergeBegan", "merging": merging }));
        run
    }

    #[test]
    fn umpire_tries_first_and_the_player_has_its_rounds() {
        let mut run = merging();
        run.play(TurnKind::Merge, not_yet())
            .play(TurnKind::Merge, not_yet())
            .play(TurnKind::Merge, not_yet());
        let players: Vec<_> =
            run.state.turns[1..].iter().map(|turn| turn.assignment.player.clone()).collect();
        assert_eq!(
            (players, run.finish().result),
            (vec![UMPIRE.into(), "Agent".into(), "Agent".into()], RunResult::NotAccepted)
        );
    }

    #[test]
    fn neither_a_follow_up_nor_a_rewind_leaves_the_landing_asked_for() {
        let mut run = merging();
        assert_eq!(run.state.landing(), Some(Landing::Merge));
        assert_eq!(run.record(RunEvent::follow_up("More", Vec::new())).state.landing(), None);
        let mut run = merging();
        run.play(TurnKind::Merge, not_yet()).rewind(2);
        assert_eq!((run.state.landing(), run.finish().result), (None, RunResult::Passed));
    }
}
