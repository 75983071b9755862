//! The interview that writes the requirements, and the conversation that drafts the tasks.
//! The agent only replies; Umpire writes the files.

use umpire_plan::{PlanPhase, Revision, Saved, text::now_as_name};

use crate::model::{Assignment, Outcome, PlanningWork, Question, Reply, RunResult, Topic, TurnKind};
use crate::plan::Planner;
use crate::policy::count;
use crate::run::Run;
use crate::{Error, ErrorCode, Result};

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

impl Run {
    /// Gives an outcome when the conversation is over.
    pub(in crate::run) async fn step_planning(&mut self, work: &PlanningWork) -> Result<Option<Outcome>> {
        let state = self.state();
        let unanswered = state.live_turns().rfind(|turn| turn.number > state.followed_up_at);
        let replied = unanswered.and_then(|turn| Some((turn.number, turn.signals.summary.as_ref()?)));
        let Some((number, reply)) = replied else {
            let kind = if work.phase == PlanPhase::Clarify { TurnKind::Clarify } else { TurnKind::Draft };
            let assignment =
                Assignment { player: state.players[0].name.clone(), kind, item: None, attempt: 1 };
            return self.begin_turn(assignment).await.map(|()| None);
        };
        let planner = self.desk.umpire.plan(&state.spec.workspace).await?;
        match work.phase {
            PlanPhase::Clarify => self.take_requirements(&planner, work, reply).await,
            _ => self.take_drafts(&planner, work, reply, number <= state.tries_granted_at).await,
        }
    }

    async fn take_requirements(
        &self,
        planner: &Planner,
        work: &PlanningWork,
        reply: &str,
    ) -> Result<Option<Outcome>> {
        let Some(prd) = blocks(reply, "requirements").pop() else {
            return self.pass_questions_on(reply).await.map(|()| None);
        };
        let state = self.state();
        let rounds = state.replies().into_iter().zip(&state.follow_ups);
        let rounds: String = rounds
            .map(|(asked, answer)| format!("\n## Asked\n\n{asked}\n\n## Answered\n\n{answer}\n"))
            .collect();
        let interview = format!("# Interview\n\n{}\n{rounds}", work.wishes);
        let opened = self.started_from(work, "requirements").pop().unwrap_or_default();
        let saved = planner
            .with(move |plan| {
                if let Some(earlier) = plan.prd()?.filter(|earlier| *earlier != prd) {
                    plan.save_context(&format!("prd.{}.bak", now_as_name()), &earlier)?;
                }
                plan.save_context(&format!("interview-{}.md", state.id), &interview)?;
                plan.save_prd(&Revision { opened, text: prd })
            })
            .await?;
        let message = match saved {
            Saved::Written => "The requirements are in .hermes-coding/prd.md.".into(),
            Saved::Merged => {
                "The requirements are in .hermes-coding/prd.md, with your edits of the meantime.".into()
            }
            Saved::Conflict { kept, .. } => format!(
                "You changed .hermes-coding/prd.md meanwhile, so it stays as it is. The agent's version is in {kept}."
            ),
        };
        let outcome = Outcome::new(RunResult::Passed, message);
        Ok(Some(outcome.next("Read and edit them, then break them into tasks with `umpire plan breakdown`.")))
    }

    /// The texts that the agent knew when it wrote its last reply: its own earlier ones, or those it was given.
    fn started_from(&self, work: &PlanningWork, name: &str) -> Vec<String> {
        let replies = self.state().replies();
        let mut earlier = replies.iter().rev().skip(1).map(|reply| blocks(reply, name));
        earlier.find(|texts| !texts.is_empty()).unwrap_or_else(|| work.opened.clone())
    }

    async fn pass_questions_on(&self, reply: &str) -> Result<()> {
        const ENOUGH: &str =
            "Ask nothing more. Use the answers that you would choose, and write the requirements now.";
        let question = Question::new(Topic::Interview, "The agent has questions", reply)
            .field("Your answers", "", true)
            .choice(Reply::Yes, "Send")
            .choice(Reply::Skip, "Write the requirements now");
        let Some(answer) = self.ask(question).await? else {
            let next = format!("Answer with `umpire follow-up {} \"...\"`.", self.id());
            return Err(
                Error::new(ErrorCode::NeedsPerson, format!("The agent has questions.\n\n{reply}")).next(next)
            );
        };
        let typed = answer.text.unwrap_or_default();
        let text = match (answer.reply, typed.trim()) {
            (Reply::Yes, "") => "Use the answers that you would choose.",
            (Reply::Yes, typed) => typed,
            (_, typed) => &format!("{typed}\n\n{ENOUGH}"),
        };
        self.follow_up(text.trim_start(), Vec::new()).await
    }

    /// A run that `is_resumed` has refused this reply already, and the user may have edited its drafts.
    async fn take_drafts(
        &self,
        planner: &Planner,
        work: &PlanningWork,
        reply: &str,
        is_resumed: bool,
    ) -> Result<Option<Outcome>> {
        let drafts = match blocks(reply, "task") {
            texts if texts.is_empty() => Vec::new(),
            _ if is_resumed => planner.drafts().await?,
            texts => {
                let seen = self.started_from(work, "task");
                for kept in planner.with(move |plan| plan.redraft(&seen, texts)).await? {
                    self.notice(format!(
                        "You changed a draft meanwhile, so yours stays. The agent's version is in {kept}."
                    ))
                    .await?;
                }
                planner.drafts().await?
            }
        };
        let named = drafts
            .iter()
            .flat_map(|draft| draft.problems.iter().map(|why| format!("- {}: {why}\n", draft.name)));
        let problems = if drafts.is_empty() {
            "The reply held no task between <task> and </task>.\n".into()
        } else {
            named.collect::<String>()
        };
        let next = "`umpire plan drafts` shows them, and `umpire plan approve` makes them tasks.";
        if problems.is_empty() {
            return Ok(Some(
                Outcome::new(RunResult::Passed, format!("Drafted {}.", count(drafts.len(), "task")))
                    .next(next),
            ));
        }
        let state = self.state();
        if !is_resumed && state.replies().len().is_multiple_of(state.spec.rounds as usize) {
            let message = format!("The drafts cannot be approved yet:\n{}", problems.trim_end());
            return Ok(Some(Outcome::new(RunResult::NotAccepted, message).next(format!(
                "Edit them in .hermes-coding/drafts/tasks, or grant more tries with `umpire resume {}`.",
                state.id
            ))));
        }
        self.follow_up(&format!("Umpire cannot use these drafts.\n{problems}"), Vec::new())
            .await
            .map(|()| None)
    }
}

#[cfg(test)]
mod tests {
    use super::blocks;

    #[test]
    fn blocks_are_read_in_the_forms_that_models_write() {
        let reply = "Each goes between `<task>` and `</task>`. Here: <task>one</task>\r\n<task>\r\n```markdown\r\ntwo\r\n```\r\n</task><task>cut off";
        assert_eq!(blocks(reply, "task"), ["one\n", "two\n"]);
    }
}
