//! Runs that are made of events alone, for the tests of the policies.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use umpire_referee::{Call, SuiteState};

use super::{Child, Judged, Observed, Step, Surroundings};
use crate::model::{Assignment, Keeping, Outcome, Player, RunEvent, RunSpec, RunState, Turn, TurnKind};
use crate::prompts::{Feedback, Prompts, Shown};

static PROMPTS: LazyLock<Prompts> = LazyLock::new(|| Prompts::new(&Default::default()).unwrap());

pub(crate) struct Played {
    pub state: RunState,
    pub around: Surroundings,
    /// The last turn's.
    pub prompt: String,
    clock: i64,
}

pub(crate) fn finding(rule: &str) -> Value {
    json!({ "rule": rule, "message": format!("It is {rule}.") })
}

fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    base
}

impl Played {
    /// `more` holds further fields of the spec.
    pub fn new(work: Value, more: Value) -> Self {
        let spec = merged(json!({ "workspace": ".", "work": work, "rounds": 2, "testCommand": "t" }), &more);
        Self::of("run", serde_json::from_value(spec).unwrap())
    }

    pub fn of(id: &str, spec: RunSpec) -> Self {
        let outline = super::outline(&spec);
        let players: Vec<_> =
            outline.seats.iter().map(|(name, agent)| Player::new(name, agent).unwrap()).collect();
        let started = json!({ "type": "started", "spec": spec, "title": outline.title, "players": players, "place": { "folder": "." } });
        let state = RunState::begin(id, 0, serde_json::from_value(started).unwrap()).unwrap();
        let mut run = Self { state, around: Surroundings::default(), prompt: String::new(), clock: 0 };
        run.apply(
            json!({ "type": "baselineTaken", "base": { "tree": "start" }, "baseline": { "passed": true } }),
        );
        run
    }

    pub fn apply(&mut self, event: Value) -> &mut Self {
        self.record(serde_json::from_value(event).unwrap())
    }

    pub fn record(&mut self, event: RunEvent) -> &mut Self {
        self.clock += 1;
        self.state.apply(self.clock, event);
        self
    }

    pub fn say(&mut self, text: &str) -> &mut Self {
        self.apply(json!({ "type": "userMessage", "text": text, "key": text }))
    }

    /// The next step that is more than a record.
    pub fn step(&mut self) -> Step {
        for _ in 0..100 {
            self.around.spare_id = format!("child-{}", self.state.race.attempts.len() + 1);
            match super::next_step(&self.state, &self.around) {
                Step::Record(event) => self.record(event),
                step => return step,
            };
        }
        panic!("The policies go round in a circle.");
    }

    /// Plays the turn that comes next, which must be of this kind. See [`finish_turn`](Self::finish_turn).
    pub fn play(&mut self, kind: TurnKind, script: Value) -> &mut Self {
        match self.step() {
            Step::Play(assignment) if assignment.kind == kind => {
                self.begin_turn(assignment).finish_turn(&script)
            }
            step => panic!("{step:?} came in place of {kind:?}"),
        }
    }

    /// Starts the turn, and writes its prompt.
    pub fn begin_turn(&mut self, assignment: Assignment) -> &mut Self {
        let agent = self.state.player(&assignment.player).map_or("Umpire", |player| &player.label);
        self.apply(json!({ "type": "turnStarted", "assignment": assignment, "agent": agent, "before": self.state.tree, "head": {} }));
        let (state, turn) = (&self.state, self.turn());
        let playing = super::terms(state, turn).playing;
        if playing.umpires_move.is_some() {
            self.prompt.clear();
            return self;
        }
        let briefing = super::briefing(state, turn);
        let feedback =
            briefing.refused.and_then(|number| state.turn(number)?.call.as_ref()).map(|call| Feedback {
                call: call.feedback(),
                is_question: call.is_question(),
                output: String::new(),
                undone: Vec::new(),
                kept: Vec::new(),
            });
        let messages = if playing.takes_messages { state.progress.message_texts() } else { Vec::new() };
        let count = messages.len();
        let shown = Shown {
            feedback,
            failure: String::new(),
            diff: format!("turns {:?}", briefing.work_of),
            messages,
        };
        self.prompt = PROMPTS.for_turn(state, turn, briefing, shown).unwrap();
        self.record(RunEvent::MessagesOffered { count })
    }

    /// Does what the executor would. The script has parts of the call and, if wanted, `signals`, `cost`, `idle` for
    /// a turn that changes nothing, or a `mishap`, which is null for a stop.
    pub fn finish_turn(&mut self, script: &Value) -> &mut Self {
        let turn = self.turn().clone();
        let (before, terms) = (json!(turn.before), super::terms(&self.state, &turn));
        let settled = |tree: &Value| json!({ "type": "settled", "tree": tree });
        if let Some(mishap) = script.get("mishap") {
            return self
                .apply(json!({ "type": "uncharged", "reason": "", "mishap": mishap }))
                .apply(settled(&before));
        }
        let after = match terms.playing.umpires_move {
            Some(super::Move::Withdraw { turn, .. }) => json!(self.state.turn(turn).unwrap().before),
            Some(super::Move::Nothing) => before.clone(),
            _ if script["idle"] == true => before.clone(),
            _ => json!(format!("tree-{}", turn.number)),
        };
        let (signals, usage) = (merged(json!({}), &script["signals"]), json!({ "costUsd": script["cost"] }));
        self.apply(
            json!({ "type": "replied", "after": after, "files": [], "signals": signals, "usage": usage }),
        );
        let judging = super::terms(&self.state, self.turn()).judging;
        let call = match judging.by {
            Judged::Never => return self.apply(settled(&before)),
            _ if judging.may_decline && self.turn().changed_nothing() => return self.apply(settled(&after)),
            Judged::Later => None,
            Judged::AsTurn(number) => self.state.turn(number).unwrap().call.clone(),
            _ => {
                let passing = merged(
                    json!(Call::without_tests(judging.phase)),
                    &json!({ "exitCode": 0, "provedBy": ["t"] }),
                );
                Some(serde_json::from_value(merged(passing, script)).unwrap())
            }
        };
        if let Some(call) = call {
            let observed = Observed {
                suite_before: SuiteState::Passing,
                verify_failed_before: false,
                is_unchanged: false,
            };
            let call = Box::new(super::weigh(&self.state, self.turn(), call, &observed));
            self.record(RunEvent::Called { call, facts: None });
        }
        let (turn, terms) = (self.turn().clone(), super::terms(&self.state, self.turn()));
        match terms.settling.keeping.filter(|_| turn.call.is_none() || turn.is_accepted()) {
            Some(keeping) => {
                let commit = (keeping == Keeping::Final)
                    .then(|| json!({ "id": after, "subject": terms.commit.subject }));
                let kept = json!({ "base": { "tree": after }, "commit": commit, "isProvisional": keeping == Keeping::Provisional });
                self.apply(merged(settled(&after), &kept))
            }
            None if terms.is_optional => self.apply(settled(&before)),
            None if turn.was_asked() || turn.signals.dispute.is_some() => {
                self.apply(json!({ "type": "uncharged", "reason": "" })).apply(settled(&after))
            }
            None => self.apply(settled(&after)),
        }
    }

    pub fn turn(&self) -> &Turn {
        self.state.turns.last().unwrap()
    }

    /// The run must have nothing left to do.
    pub fn finish(&mut self) -> Outcome {
        match self.step() {
            Step::Finish(outcome) => {
                self.record(RunEvent::Finished { outcome: outcome.clone() });
                outcome
            }
            step => panic!("{step:?} came in place of the end"),
        }
    }

    pub fn rewind(&mut self, number: u32) -> &mut Self {
        let turn = self.state.turn(number).unwrap();
        self.apply(json!({ "type": "rewound", "turn": number, "base": turn.base, "tree": turn.before }))
    }

    pub fn overrule(&mut self, number: u32, pardoned: &[&str]) -> &mut Self {
        let Turn { base, after, .. } = self.state.turn(number).unwrap().clone();
        self.apply(
            json!({ "type": "interventionAsked", "intervention": { "type": "overrule", "turn": number } }),
        )
        .apply(json!({ "type": "overrulingBegan", "turn": number, "base": base, "tree": after }))
        .apply(
            json!({ "type": "overruled", "turn": number, "base": { "tree": after }, "pardoned": pardoned }),
        )
    }

    pub fn commits(&self) -> Vec<TurnKind> {
        self.state.live_turns().filter(|turn| turn.commit.is_some()).map(Turn::kind).collect()
    }

    /// As its parent sees it once it has ended with that outcome.
    pub fn into_ended(mut self, outcome: Outcome) -> Child {
        self.record(RunEvent::Finished { outcome: outcome.clone() });
        Child::Ended { state: Arc::new(self.state), outcome, was_stopped: false }
    }

    pub fn into_found(self) -> Child {
        Child::Found(Arc::new(self.state))
    }
}

pub(crate) fn not_yet() -> Value {
    json!({ "verdict": "notYet", "exitCode": 1, "shortfalls": [finding("tests-fail")] })
}

pub(crate) fn foul() -> Value {
    json!({ "verdict": "foul", "fouls": [finding("test-changed")] })
}

pub(crate) fn with(script: Value, more: Value) -> Value {
    merged(script, &more)
}
