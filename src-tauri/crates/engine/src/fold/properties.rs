//! Seeded runs of every way of playing turns, with a user who speaks, stops, follows up and goes back at random.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::model::{Assignment, Landing, Progress, Results, RunEvent, Turn, TurnKind};
use crate::policy::played::{Played, finding, foul, not_yet, with};
use crate::policy::{self, Decision, Step, UMPIRE};

const STEPS: usize = 60;

/// What a rewind to a turn has to give back.
#[derive(Debug, PartialEq)]
struct Before {
    progress: Progress,
    results: Results,
    turns: Vec<u32>,
    trees: Value,
}

struct Game {
    run: Played,
    random: Rng,
    sent: Vec<String>,
    /// Each prompt that a player has kept, by its turn.
    heard: BTreeMap<u32, String>,
    /// With the number of messages that had been sent by then.
    before: BTreeMap<u32, (Before, Assignment, usize)>,
}

impl Game {
    fn new(mut random: Rng) -> Self {
        let agent = json!({ "name": random.choice(["hermes", "cmd:script"]) });
        let work = match random.u8(..3) {
            0 => json!({ "type": "repair", "task": "The task", "agent": agent }),
            1 => json!({ "type": "repair", "task": "The task", "team": {} }),
            _ => {
                json!({ "type": "pair", "items": ["one", "two"], "one": agent, "two": agent, "refactor": random.bool() })
            }
        };
        let challenge = json!({ "agent": random.bool().then(|| json!({ "name": "claude" })) });
        let options =
            json!({ "worktree": true, "challenge": challenge, "task": random.bool().then(|| json!({})) });
        let run = Played::new(work, json!({ "options": options }));
        Self { run, random, sent: Vec::new(), heard: BTreeMap::new(), before: BTreeMap::new() }
    }

    fn now(&self) -> Before {
        let state = &self.run.state;
        Before {
            progress: state.progress.clone(),
            // What was paid for stays paid.
            results: Results { challenge_usage: None, ..state.results.clone() },
            turns: state.live_turns().map(|turn| turn.number).collect(),
            trees: json!([state.tree, state.base]),
        }
    }

    fn maybe_speak(&mut self) {
        if self.random.u8(..5) == 0 {
            self.sent.push(format!("<message {}>", self.sent.len()));
            self.run.say(self.sent.last().unwrap());
        }
    }

    fn follow_up(&mut self) {
        let text = format!("<follow-up {}>", self.random.u32(..));
        self.run.record(RunEvent::follow_up(text, Vec::new())).record(RunEvent::Resumed);
    }

    fn advance(&mut self) {
        match self.run.step() {
            Step::Play(assignment) => self.play(assignment),
            Step::Decide(Decision::Dispute { .. }) => {
                let question =
                    json!({ "id": 1, "topic": "dispute", "title": "", "detail": "", "choices": [] });
                self.run
                    .apply(json!({ "type": "questionAsked", "question": question }))
                    .apply(json!({ "type": "questionAnswered", "id": 1, "answer": { "reply": "yes" } }))
                    .record(RunEvent::TestChangesApproved { tests: vec!["test_old".into()] })
                    .record(RunEvent::note("I agree."));
            }
            Step::Decide(_) => _ = self.run.record(RunEvent::TriesGranted),
            Step::CheckTask => {
                let check = json!({ "holds": self.random.u8(..4) > 0, "summary": "", "text": "Lint fails." });
                self.run.apply(json!({ "type": "taskChecked", "check": check }));
            }
            Step::Finish(outcome) => {
                if outcome.is_success() {
                    self.check_all_is_told_and_committed();
                }
                self.run.record(RunEvent::Finished { outcome: outcome.clone() });
                match (outcome.is_success(), self.random.bool()) {
                    (true, true) => self.begin_merge(),
                    (false, true) => _ = self.run.record(RunEvent::TriesGranted),
                    _ => self.follow_up(),
                }
            }
            step => panic!("{step:?}"),
        }
    }

    fn begin_merge(&mut self) {
        let played = self.run.state.turn_count();
        let merging = json!({ "branch": "main", "joined": "j", "tree": "j", "theirs": "t", "conflicts": [], "afterTurn": played });
        self.run
            .record(RunEvent::LandingRequested { landing: Landing::Merge, is_automatic: false })
            .apply(json!({ "type": "mergeBegan", "merging": merging }));
    }

    fn play(&mut self, assignment: Assignment) {
        let (number, is_umpires) = (self.run.state.turn_count() + 1, assignment.player == UMPIRE);
        self.before.insert(number, (self.now(), assignment.clone(), self.sent.len()));
        self.run.begin_turn(assignment.clone());
        self.maybe_speak();
        if policy::refusal_of_job(&self.run.state).is_none() && self.random.bool() {
            let role = self.random.choice(["research", "coder", "qa"]);
            self.run.apply(json!({ "type": "delegated", "role": role, "task": "A job" }));
        }
        let script = match self.random.u8(..12) {
            _ if is_umpires && self.random.u8(..4) > 0 => json!({}),
            _ if is_umpires => not_yet(),
            0 | 1 => json!({ "mishap": null }),
            2 => json!({ "mishap": "agentFailed" }),
            3 => not_yet(),
            4 => foul(),
            5 => with(not_yet(), json!({ "signals": { "dispute": "It is wrong." } })),
            6 => json!({ "verdict": "review", "warnings": [finding("copied-literal")] }),
            7 => {
                json!({ "mutants": { "killed": 0, "alive": [finding("mutant-alive")], "notChecked": 0, "ms": 0 } })
            }
            8 if assignment.kind == TurnKind::Challenge => {
                json!({ "idle": true, "signals": { "concedes": true } })
            }
            _ => json!({}),
        };
        // A player with memory keeps the prompt of a turn that is stopped, if that had arrived.
        let remembers = self.run.state.player(&assignment.player).is_some_and(|player| player.has_memory);
        let is_stopped = script.get("mishap") == Some(&Value::Null);
        let was_heard = is_stopped && remembers && self.random.bool();
        if let Some((count, _)) = self.run.turn().offered.filter(|_| was_heard) {
            self.run.record(RunEvent::MessagesDelivered { count });
        }
        if was_heard || script.get("mishap").is_none() {
            self.heard.insert(number, self.run.prompt.clone());
        }
        self.run.finish_turn(&script);
        if is_stopped && self.random.u8(..3) == 0 {
            self.follow_up();
        }
    }

    fn overrule(&mut self) {
        let state = &self.run.state;
        let refused = state.live_turns().filter(|turn| turn.call.is_some() && !turn.is_accepted());
        let open: Vec<_> =
            refused.filter(|turn| policy::terms(state, turn).settling.may_be_overruled).collect();
        if let Some(number) = self.random.choice(open).map(|turn| turn.number) {
            self.run.overrule(number, &[&format!("test_{number}")]);
        }
    }

    /// Gives the kind of the turn that was gone back to.
    fn rewind(&mut self) -> Option<TurnKind> {
        let number =
            self.random.choice(self.run.state.live_turns().map(|turn| turn.number).collect::<Vec<_>>())?;
        let (mut expected, assignment, sent) = self.before.remove(&number).unwrap();
        let mut found = {
            self.run.rewind(number);
            self.now()
        };
        let later = found.progress.messages.split_off(expected.progress.messages.len());
        assert_eq!(
            later.iter().map(|message| &message.text).collect::<Vec<_>>(),
            Vec::from_iter(&self.sent[sent..])
        );
        found.progress.messages_sent = sent;
        let begins_merge = assignment.kind == TurnKind::Merge && assignment.player == UMPIRE;
        if begins_merge {
            expected.progress.merge = Default::default();
        }
        assert_eq!(found, expected, "after a rewind to turn {number}");
        if later.is_empty() && !begins_merge {
            assert!(
                matches!(self.run.step(), Step::Play(next) if next == assignment),
                "{:?}",
                self.run.step()
            );
        }
        Some(assignment.kind)
    }

    fn live_prompts(&self) -> impl Iterator<Item = &String> {
        self.run.state.live_turns().filter_map(|turn| self.heard.get(&turn.number))
    }

    fn story(&self) -> Vec<String> {
        let line = |turn: &Turn| {
            let (kind, follow_ups) = (turn.kind(), turn.progress_before.follow_ups.len());
            format!("{} {kind:?}: {:?}, after {follow_ups} follow-ups", turn.number, turn.verdict())
        };
        self.run.state.live_turns().map(line).collect()
    }

    fn check_each_message_is_in_one_place(&self) {
        let progress = &self.run.state.progress;
        for text in &self.sent {
            let told = self
                .live_prompts()
                .filter(|prompt| prompt.contains(&format!("From the user: {text}")))
                .count();
            let waiting = progress.messages.iter().filter(|message| message.text == *text).count();
            // One that came in a repair's last round has become a follow-up.
            let followed_up = progress.follow_ups.iter().filter(|follow_up| follow_up.contains(text)).count();
            assert_eq!(told + waiting + followed_up, 1, "{text}: told {told}, waiting {waiting}");
        }
    }

    fn check_all_is_told_and_committed(&self) {
        for text in self.run.state.progress.follow_ups.iter() {
            let is_told = self.live_prompts().any(|prompt| prompt.contains(text));
            assert!(is_told, "{text} reached nobody in {:#?}", self.story());
        }
        assert!(self.run.state.provisional_turns().is_empty());
    }
}

#[test]
fn each_message_reaches_one_player_or_waits_and_a_rewind_gives_the_state_from_before() {
    let (mut rewound_to, mut delivered) = (BTreeSet::new(), 0);
    for random in umpire_seeded::cases(300) {
        let mut game = Game::new(random);
        for _ in 0..STEPS {
            game.maybe_speak();
            match game.random.u8(..14) {
                0 => rewound_to.extend(game.rewind().map(TurnKind::name)),
                1 => game.overrule(),
                _ => game.advance(),
            }
            game.check_each_message_is_in_one_place();
        }
        delivered += game.live_prompts().filter(|prompt| prompt.contains("<message")).count();
    }
    let unmet: Vec<_> = "repair strengthen closing red green refactor research code qa merge challenge mend withdrawal conclusion"
        .split(' ')
        .filter(|kind| !rewound_to.contains(kind))
        .collect();
    assert!(
        unmet.is_empty() && delivered > 1000,
        "No case went back to {unmet:?}, and {delivered} were delivered."
    );
}
