//! The interview that writes a plan's requirements, and the conversation that drafts its tasks.
//! The agent only replies; Umpire writes the files.

use umpire_plan::PlanPhase;

use super::{
    Briefing, Decision, Judged, Outline, PlanStep, Policy, ReplyForm, Step, Surroundings, Terms,
    new_follow_ups,
};
use crate::error::Result;
use crate::model::{Outcome, PlanningWork, RunEvent, RunResult, RunSpec, RunState, Turn, TurnKind, Work};
use crate::text::{count, ensure_text, title};

pub(super) struct Interview;

impl Policy for Interview {
    fn check(&self, spec: &mut RunSpec) -> Result<()> {
        let Work::Planning(work) = &spec.work else { return Ok(()) };
        ensure_text("idea", &work.wishes)
    }

    fn outline(&self, spec: &RunSpec) -> Option<Outline> {
        let Work::Planning(work) = &spec.work else { return None };
        let topic =
            if work.phase == PlanPhase::Clarify { title(&work.wishes) } else { "draft the tasks".into() };
        Some(Outline {
            title: format!("Plan: {topic}"),
            seats: vec![("Agent", work.agent.clone())],
            ..Outline::default()
        })
    }

    fn apply(&self, state: &mut RunState, event: &RunEvent) {
        match event {
            RunEvent::DraftsChecked { count, problems } => {
                state.progress.interview.drafts = Some((*count, problems.clone()))
            }
            RunEvent::FollowUp { .. } | RunEvent::TriesGranted => state.progress.interview.drafts = None,
            _ => {}
        }
    }

    fn next_step(&self, state: &RunState, _: &Surroundings) -> Option<Step> {
        let Work::Planning(work) = &state.spec.work else { return None };
        let is_interview = work.phase == PlanPhase::Clarify;
        let last = state.turns_at_task().next_back();
        Some(match last.and_then(|turn| Some((turn.number, turn.signals.summary.as_ref()?))) {
            Some((_, reply)) if is_interview => take_requirements(state, work, reply),
            Some((number, reply)) => {
                take_drafts(state, work, reply, number <= state.progress.tries_granted_at)
            }
            None => Step::play(
                &state.players[0].name,
                if is_interview { TurnKind::Clarify } else { TurnKind::Draft },
                1,
            ),
        })
    }

    fn owns(&self, _: &RunState, turn: &Turn) -> bool {
        is_own(turn)
    }

    fn terms(&self, state: &RunState, turn: &Turn) -> Terms {
        let mut terms = Terms::usual(state, turn);
        (terms.judging.by, terms.playing.reply) = (Judged::Never, ReplyForm::Document);
        terms
    }

    fn briefing(&self, state: &RunState, turn: &Turn) -> Briefing {
        Briefing::of(turn.kind().name())
            .with("replies", replies(state))
            .with("new_follow_ups", new_follow_ups(state, is_own))
    }
}

fn is_own(turn: &Turn) -> bool {
    matches!(turn.kind(), TurnKind::Clarify | TurnKind::Draft)
}

fn replies(state: &RunState) -> Vec<String> {
    state.live_turns().filter_map(|turn| turn.signals.summary.clone()).collect()
}

fn take_requirements(state: &RunState, work: &PlanningWork, reply: &str) -> Step {
    let Some(text) = blocks(reply, "requirements").pop() else {
        return Step::Decide(Decision::Interview { questions: reply.into() });
    };
    let rounds = replies(state).into_iter().zip(&*state.progress.follow_ups);
    let rounds: String =
        rounds.map(|(asked, answer)| format!("\n## Asked\n\n{asked}\n\n## Answered\n\n{answer}\n")).collect();
    Step::Plan(PlanStep::SaveRequirements {
        text,
        opened: started_from(state, work, "requirements").pop().unwrap_or_default(),
        interview: format!("# Interview\n\n{}\n{rounds}", work.wishes),
    })
}

/// A run that `is_resumed` has refused this reply already, and the user may have edited its drafts.
fn take_drafts(state: &RunState, work: &PlanningWork, reply: &str, is_resumed: bool) -> Step {
    let texts = blocks(reply, "task");
    let (drafts, problems) = match &state.progress.interview.drafts {
        Some((drafts @ 1.., problems)) => {
            (*drafts, problems.iter().map(|problem| format!("- {problem}\n")).collect())
        }
        None if !texts.is_empty() => {
            let (texts, seen) = (Some(texts).filter(|_| !is_resumed), started_from(state, work, "task"));
            return Step::Plan(PlanStep::CheckDrafts { texts, seen });
        }
        _ => (0, "The reply held no task between <task> and </task>.\n".to_owned()),
    };
    if problems.is_empty() {
        let next = "`umpire plan drafts` shows them, and `umpire plan approve` makes them tasks.";
        return Step::Finish(
            Outcome::new(RunResult::Passed, format!("Drafted {}.", count(drafts, "task"))).next(next),
        );
    }
    if !is_resumed && replies(state).len().is_multiple_of(state.spec.rounds as usize) {
        let message = format!("The drafts cannot be approved yet:\n{}", problems.trim_end());
        return Step::Finish(Outcome::new(RunResult::NotAccepted, message).next(format!(
            "Edit them in .hermes-coding/drafts/tasks, or grant more tries with `umpire resume {}`.",
            state.id
        )));
    }
    Step::Record(RunEvent::follow_up(format!("Umpire cannot use these drafts.\n{problems}"), Vec::new()))
}

/// The texts that the agent knew when it wrote its last reply: its own earlier ones, or those it was given.
fn started_from(state: &RunState, work: &PlanningWork, name: &str) -> Vec<String> {
    let replies = replies(state);
    let mut earlier = replies.iter().rev().skip(1).map(|reply| blocks(reply, name));
    earlier.find(|texts| !texts.is_empty()).unwrap_or_else(|| work.opened.clone())
}

/// What stands between `<name>` and `</name>`, without a code fence around it.
fn blocks(reply: &str, name: &str) -> Vec<String> {
    let (reply, closing) = (reply.replace("\r\n", "\n"), format!("</{name}>"));
    let opening = format!("<{name}>");
    let block = |part: &str| {
        let (start, _) = part.match_indices(&opening).filter(|(at, _)| !part[..*at].ends_with('`')).last()?;
        let text = part[start + opening.len()..].trim();
        let fenced = text.strip_prefix("```").and_then(|text| text.strip_suffix("```")?.split_once('\n'));
        Some(format!("{}\n", fenced.map_or(text, |(_, inner)| inner.trim()))).filter(|text| text.len() > 1)
    };
    reply.split_inclusive(&closing).filter_map(|part| block(part.strip_suffix(&closing)?)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::policy::played::Played;

    fn planning(phase: &str) -> Played {
        Played::new(
            json!({ "type": "planning", "phase": phase, "wishes": "Refunds", "agent": { "name": "hermes" } }),
            json!({}),
        )
    }

    fn replies(text: &str) -> serde_json::Value {
        json!({ "signals": { "summary": text } })
    }

    #[test]
    fn questions_go_to_the_user_until_the_requirements_come() {
        let mut run = planning("clarify");
        run.play(TurnKind::Clarify, replies("In full?"));
        assert!(
            matches!(run.step(), Step::Decide(Decision::Interview { questions }) if questions == "In full?")
        );
        run.record(RunEvent::follow_up("Yes", Vec::new()));
        run.play(TurnKind::Clarify, replies("<requirements># Refunds</requirements>"));
        let Step::Plan(PlanStep::SaveRequirements { text, interview, .. }) = run.step() else { panic!() };
        assert!(text == "# Refunds\n" && interview.contains("In full?\n\n## Answered\n\nYes"), "{interview}");
    }

    #[test]
    fn drafts_go_back_until_the_tries_are_used_up_and_a_resume_reads_the_users_edits() {
        let mut run = planning("breakdown");
        run.play(TurnKind::Draft, replies("No task.")).play(TurnKind::Draft, replies("<task>one</task>"));
        assert!(matches!(run.step(), Step::Plan(PlanStep::CheckDrafts { texts: Some(_), .. })));
        run.record(RunEvent::DraftsChecked { count: 1, problems: vec!["one: no id".into()] });
        assert_eq!(run.finish().result, RunResult::NotAccepted);
        run.record(RunEvent::TriesGranted);
        assert!(matches!(run.step(), Step::Plan(PlanStep::CheckDrafts { texts: None, .. })));
        run.record(RunEvent::DraftsChecked { count: 1, problems: Vec::new() });
        assert_eq!(run.finish().message, "Drafted 1 task.");
    }

    #[test]
    fn blocks_are_read_in_the_forms_that_models_write() {
        let reply = "Each goes between `<task>` and `</task>`. Here: <task>one</task>\r\n<task>\r\n```markdown\r\ntwo\r\n```\r\n</task><task>cut off";
        assert_eq!(blocks(reply, "task"), ["one\n", "two\n"]);
    }
}
