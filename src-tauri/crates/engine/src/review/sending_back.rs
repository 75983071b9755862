//! Works out how an item goes back to a player, and what that player is told.

use umpire_git::LineKind;
use umpire_plan::{Move, Plan, PlanPhase, TaskStatus, quoted};

use super::approving::{named, raised};
use super::decisions::{Decisions, SentBack};
use super::lines::Reach;
use super::page::code;
use super::{Gathered, Reviewer};
use crate::error::{Error, Result};
use crate::model::{
    Concern, ItemAction, Landing, PlanWork, RepairWork, ReviewItem, RunOptions, RunSpec, RunState, TaskTerms,
    Work,
};
use crate::store::Store;
use crate::text::ensure_text;

pub(crate) enum Way {
    /// The run goes on, in its conversation.
    FollowUp { run: String, text: String },
    /// Its worktree is gone, or other tasks have built on it.
    NewRun(Box<RunSpec>),
    /// The task had no run. The next loop gives it one.
    NextLoop,
}

/// Items on their way back.
pub struct Sending {
    pub(crate) reviewer: Reviewer,
    pub(crate) way: Way,
    /// Each with the run that raised it.
    sent: Vec<(String, SentBack)>,
}

impl Sending {
    pub fn starts_a_turn(&self) -> bool {
        !matches!(self.way, Way::NextLoop)
    }

    pub(crate) async fn note_answer(&self, run: &str) -> Result<()> {
        Decisions::change(&self.reviewer.store, self.reviewer.project, |decisions| {
            for (key, sent) in self.sent.clone() {
                decisions.sent_back.entry(key).or_default().push(SentBack { run: run.into(), ..sent });
            }
        })
        .await
    }
}

/// The run whose review this one answers, however remotely, or else this one.
pub(crate) fn answered_by(store: &Store, project: i64, mut run: String) -> Result<String> {
    let sent_back = Decisions::read(store, project)?.sent_back;
    let asker = |run: &String| {
        sent_back.iter().find(|(key, sent)| *key != run && sent.iter().any(|one| one.run == *run))
    };
    while let Some((earlier, _)) = asker(&run) {
        run = earlier.clone();
    }
    Ok(run)
}

impl Reviewer {
    /// A task that no run can go on with is pending once this returns. All else is for [`crate::Umpire::send_back`].
    pub async fn way_back(&self, id: &str, comment: &str) -> Result<Sending> {
        self.store.ensure_not_a_player("send work back").await?;
        ensure_text("comment", comment)?;
        let this = self.for_deciding().await?;
        let all = this.gather().await?;
        let review = this.page(&all).await?;
        let mut items = named(&review, id)?;
        items.retain(|item| item.actions.contains(&ItemAction::SendBack));
        let Some(first) = items.first() else {
            let why = if all.is_live() { "A run is still at work." } else { "It has no open item." };
            return Err(Error::invalid_state(format!("{id} cannot be sent back. {why}")));
        };
        let text = brief(&items, comment);
        let mut errand = Vec::new();
        for (job, key, raised) in items.iter().filter_map(|item| raised(&all, item)) {
            let passages = this.passages(&all, job, raised, Reach::Shown).await?;
            let sent = SentBack {
                code: code(key, raised),
                comment: comment.trim().into(),
                run: String::new(),
                passages,
            };
            errand.push((key.clone(), sent));
        }
        let stopped = items.iter().find(|item| raised(&all, item).is_none());
        let way = match stopped.unwrap_or(first).run.clone() {
            Some(run) => {
                let state = this.store.state(&run).await?;
                let is_task = state.spec.options.task.is_some();
                let has_place = state.worktree_end.is_none() && state.place.folder.is_dir();
                match () {
                    () if stopped.is_some() && is_task && !state.spec.workspace.is_dir() => {
                        this.retry(first, text).await?
                    }
                    () if stopped.is_some() && is_task || has_place && !is_task && is_repair(&state) => {
                        Way::FollowUp { run, text }
                    }
                    () if stopped.is_some() && has_place => Way::FollowUp { run, text },
                    () => Way::NewRun(Box::new(answer_to(&state, &all, text)?)),
                }
            }
            None => this.retry(first, text).await?,
        };
        Ok(Sending { reviewer: this, way, sent: errand })
    }

    async fn retry(&self, item: &ReviewItem, hint: String) -> Result<Way> {
        self.reopen_task(item.task.clone(), hint).await.map(|()| Way::NextLoop)
    }

    /// Makes a task pending, with a note for its next try.
    pub(super) async fn reopen_task(&self, id: String, hint: String) -> Result<()> {
        let reopen = move |plan: &Plan| {
            if plan.state()?.is_some_and(|state| state.phase > PlanPhase::Implement) {
                plan.implement()?;
            }
            match plan.task(&id)?.status {
                TaskStatus::Completed => drop(plan.make_move(&id, Move::Reopen)?),
                TaskStatus::Pending => {}
                _ => drop(plan.make_move(&id, Move::Retry { hint: None })?),
            }
            plan.add_task_note(&id, &hint).map(drop)
        };
        self.planner.with(reopen).await
    }

    /// The run that waits on this dispute, and the tests that agreeing lets it change.
    pub(crate) async fn dispute(&self, id: &str) -> Result<(String, Vec<String>)> {
        let all = self.for_deciding().await?.gather().await?;
        let job = all.jobs.iter().find(|job| id.rsplit_once(':').is_some_and(|(task, _)| task == job.id));
        let run = job.and_then(|job| {
            let run = job.stop.as_ref()?.0.as_ref()?;
            job.digests().find(|digest| digest.run == *run)
        });
        let run = run.ok_or_else(|| Error::invalid_state("That dispute no longer waits for an answer."))?;
        Ok((run.run.clone(), run.disputed.clone()))
    }
}

/// In a match a follow-up is one more item, which would have to begin with a failing test.
fn is_repair(state: &RunState) -> bool {
    matches!(state.spec.work, Work::Repair(_))
}

fn brief(items: &[&ReviewItem], comment: &str) -> String {
    let told = |item: &&ReviewItem| {
        let Concern { title, detail, file, test, lines, .. } = &item.concern;
        let lines = lines.iter().map(|line| match line.kind {
            LineKind::Added => format!("+ {}", line.text),
            LineKind::Removed => format!("- {}", line.text),
            LineKind::Context => format!("  {}", line.text),
        });
        let parts =
            [title.clone(), detail.clone()].into_iter().chain(test.clone().or(file.clone())).chain(lines);
        quoted(&parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
    };
    let shown: Vec<_> = items.iter().map(told).collect();
    format!(
        "{}\n\nThe user has reviewed the work, and sends it back with that comment. They were shown this:\n\n{}",
        comment.trim(),
        shown.join("\n\n")
    )
}

/// A repair on top of all that the branch has now, by the same agent and on the same terms.
fn answer_to(earlier: &RunState, all: &Gathered, text: String) -> Result<RunSpec> {
    let (place, options) = (&all.place, &earlier.spec.options);
    let workspace = place.checked_out()?.to_owned();
    let task = options.task.clone().map(|terms| TaskTerms {
        asks: format!("{}\n{text}", terms.asks),
        requires_new_test: false,
        is_sent_back: true,
        ..terms
    });
    let (agent, team, first) = match &earlier.spec.work {
        Work::Repair(work) => (work.agent.clone(), work.team.clone(), work.task.clone()),
        Work::Pair(work) => (work.one.clone(), None, earlier.wishes()),
        _ => (PlanWork::default().agent, None, String::new()),
    };
    let worktree = options.worktree && (task.is_some() || place.holder.is_none());
    let brief = format!(
        "Answer the review of: {}\n\n{text}\n\nThe earlier work is committed, so change only what the comment asks for. Its task was:\n\n{first}",
        earlier.title.trim_start_matches("Answer the review of: ")
    );
    Ok(RunSpec {
        workspace,
        work: Work::Repair(RepairWork { task: brief, agent, team, commit: true, allow_test_changes: false }),
        options: RunOptions {
            branch: None,
            land: worktree.then_some(Landing::Squash),
            gives_up_at_usage_limit: false,
            known_failures: earlier.results.known_failures.clone(),
            worktree,
            task,
            ..options.clone()
        },
        ..earlier.spec.clone()
    })
}
