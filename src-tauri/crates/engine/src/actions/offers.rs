//! Puts a run's state and its actions into words.

use super::{Circumstances, Scene, is_out_of_tries, is_whole, next_step_for_window, race};
use crate::model::RunAction::{self, *};
use crate::model::{Outlook, RunOffer, RunResult, RunState, RunStatus, Situation, TurnAction};

/// In the order in which front ends show them.
const ALL: [RunAction; 19] = [
    Answer, Resume, GiveUp, Pause, Unpause, Stop, Message, FollowUp, Refactor, WaiveDebts, Merge, Squash,
    Keep, Discard, BringBack, OpenFile, ShowParent, ShowPlan, NewRun,
];

/// Gives the run its outlook, and each of its turns its actions.
pub(crate) fn describe(state: &mut RunState, around: &Circumstances) {
    race::bring_up_to_date(&mut state.race, &around.attempts);
    for index in 0..state.turns.len() {
        let turn = &state.turns[index];
        if turn.may_be_overruled.is_none() && turn.call.is_some() && !turn.is_accepted() && !turn.rewound {
            state.turns[index].may_be_overruled = Some(is_whole(state, turn));
        }
    }
    let scene = Scene { state, around };
    let can_go_back = scene.going_back().is_ok();
    let of_turn = |turn| {
        let both = [TurnAction::Overrule, TurnAction::Rewind].into_iter();
        both.filter(|action| can_go_back && scene.turns_part(turn, *action).is_ok()).collect()
    };
    let of_turns: Vec<_> = state.turns.iter().map(of_turn).collect();
    let (situation, next_step) = (Situation::of(state), scene.next_step());
    // After these the way on is a button, and nothing else.
    let is_plain = scene.obstacle().is_none()
        && !state.race.is_outdated
        && state.outcome.as_ref().is_none_or(|end| end.is_success() || end.result == RunResult::Stopped);
    let advice = next_step.as_deref().filter(|_| !is_plain).and_then(next_step_for_window);
    state.outlook = Outlook {
        situation,
        situation_words: situation.words().into(),
        advice: advice.map(|advice| advice.replace("“Resume”", &format!("“{}”", scene.offer(Resume).label))),
        actions: ALL
            .into_iter()
            .filter(|action| scene.allow(*action).is_ok())
            .map(|action| scene.offer(action))
            .collect(),
        attempt_actions: scene.attempt_offers(),
    };
    state.turns.iter_mut().zip(of_turns).for_each(|(turn, actions)| turn.actions = actions);
    if let Some(outcome) = &mut state.outcome {
        outcome.next_step = next_step;
    }
}

impl Scene<'_> {
    /// Why a run that has not reached its goal cannot go on.
    fn obstacle(self) -> Option<String> {
        let error = self.resuming().err().filter(|_| !self.state.is_live() && !self.has_succeeded())?;
        Some([Some(error.message), error.next_step].into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    /// What the run said at its end, for as long as that holds.
    fn next_step(self) -> Option<String> {
        let state = self.state;
        if state.race.is_outdated && !state.is_live() {
            let news = "An attempt has changed since they were ranked.";
            return Some(format!("{news} `umpire resume {}` ranks them again.", state.id));
        }
        let said = state.outcome.as_ref().and_then(|outcome| outcome.next_step.clone());
        let is_spent = self.is_race() && self.has_succeeded() && state.race.landed.is_some();
        self.obstacle().or(said.filter(|_| !is_spent))
    }

    fn offer(self, action: RunAction) -> RunOffer {
        let (state, id) = (self.state, &self.state.id);
        let is_race = self.is_race();
        let lands_as_it_is = is_race || self.has_succeeded() || !state.plan.tasks.is_empty();
        let (label, command) = match action {
            Answer => ("Answer", format!("answer {id}")),
            Message => ("Send", format!("say {id} TEXT")),
            Pause if is_race => ("Pause before the ranking", format!("pause {id}")),
            Pause => ("Pause after this turn", format!("pause {id}")),
            Unpause if state.status == RunStatus::Paused => ("Go on", format!("resume {id}")),
            Unpause => ("Do not pause", format!("resume {id}")),
            Stop => ("Stop", format!("stop {id}")),
            Refactor => ("Ask for a refactor", format!("refactor {id}")),
            WaiveDebts => ("Waive the error paths", format!("waive {id}")),
            Resume if state.race.is_outdated => ("Rank again", format!("resume {id}")),
            Resume if is_out_of_tries(state) => ("Try again", format!("resume {id}")),
            Resume => ("Resume", format!("resume {id}")),
            GiveUp => ("Give up", format!("stop {id}")),
            FollowUp => ("Follow up", format!("follow-up {id} TEXT")),
            Merge if lands_as_it_is => ("Merge", format!("worktree {id} merge")),
            Merge => ("Finish and merge", format!("worktree {id} merge")),
            Squash if lands_as_it_is => ("Squash", format!("worktree {id} squash")),
            Squash => ("Finish and squash", format!("worktree {id} squash")),
            Keep => {
                (if is_race { "Keep all branches" } else { "Keep branch" }, format!("worktree {id} keep"))
            }
            Discard => (if is_race { "Discard all" } else { "Discard" }, format!("worktree {id} discard")),
            Pick => ("Pick", format!("pick {id} ATTEMPT")),
            BringBack => ("Bring back", format!("bring-back {id}")),
            OpenFile => return RunOffer { action, label: "Open".into(), command: None, run: None },
            ShowParent => (
                if self.is_of_plan() { "Show its loop" } else { "Show its race" },
                format!("show {}", self.around.parent.as_deref().unwrap_or_default()),
            ),
            ShowPlan => ("Show the plan", "status".into()),
            NewRun => ("Start a new run", "run --task TEXT".into()),
        };
        let run = self.around.parent.clone().filter(|_| action == ShowParent);
        RunOffer { action, label: label.into(), command: Some(format!("umpire {command}")), run }
    }

    fn attempt_offers(self) -> Vec<RunOffer> {
        let (race, mut offers) = (&self.state.race, Vec::new());
        let chosen = race.pick.as_ref().or(race
            .ranking
            .first()
            .map(|first| &first.run)
            .filter(|_| race.why.is_some()));
        for (number, attempt) in (1..).zip(&race.attempts) {
            for (action, label, flags) in
                [(Merge, "Merge", " --land merge"), (Squash, "Squash", " --land squash"), (Pick, "Pick", "")]
            {
                let is_idle = action == Pick && chosen == Some(&attempt.run);
                if !is_idle && self.allow_attempt(&attempt.run, action).is_ok() {
                    let command = Some(format!("umpire pick {} {number}{flags}", self.state.id));
                    offers.push(RunOffer {
                        action,
                        label: label.into(),
                        command,
                        run: Some(attempt.run.clone()),
                    });
                }
            }
        }
        offers
    }
}
