//! Opens reviews, and starts the turns that a decision on one calls for.

use std::path::Path;

use umpire_git::{Commit, Repo};
use umpire_plan::Plan;

use super::Umpire;
use crate::context::Expected;
use crate::error::{Error, Result};
use crate::model::{Answer, ApprovalChange, Reply, ReviewOf, RunResult, RunSummary, Topic};
use crate::review::{Reviewer, Sending, Settlements, Way, answered_by};
use crate::run::{Checkup, Run, RunHandle};

impl Umpire {
    pub async fn reviewer(&self, of: &ReviewOf) -> Result<Reviewer> {
        Reviewer::open(&self.store, of).await
    }

    /// Whether its work stands, and its review has nothing open.
    pub(super) async fn is_reviewed(&self, run: &RunSummary) -> bool {
        let Some(outcome) = run.outcome.as_ref().filter(|outcome| outcome.is_success()) else { return false };
        let review = async { self.reviewer(&ReviewOf::Run { run: run.id.clone() }).await?.review().await };
        review.await.map_or(outcome.result != RunResult::Review, |review| !review.needs_a_person())
    }

    /// The workspace's plan or its latest run, whichever was worked on last.
    pub async fn latest_review(&self, workspace: &Path) -> Result<ReviewOf> {
        let planner = self.plan(workspace).await?;
        let has_plan = planner.with(Plan::state).await?.is_some();
        let runs = self.runs(planner.project()).await?.into_iter();
        let runs = runs.filter(|run| run.parent.is_none() && run.kind != "planning");
        let plan = ReviewOf::Plan { folder: workspace.into() };
        let Some(latest) = runs.max_by_key(|run| run.updated_at) else {
            let nothing = || Error::not_found("This project has no run and no plan to review.");
            return has_plan.then_some(plan).ok_or_else(nothing);
        };
        let is_the_plans = latest.kind == "plan"
            || latest.updated_at < planner.began().await?
            || self.state(&latest.id).await?.spec.options.task.is_some();
        if has_plan && is_the_plans {
            return Ok(plan);
        }
        Ok(ReviewOf::Run { run: answered_by(&self.store, planner.project(), latest.id)? })
    }

    /// The review that has this item, task or run.
    pub async fn review_with(&self, workspace: &Path, id: &str) -> Result<ReviewOf> {
        let names = [id.trim(), id.trim().rsplit_once(':').map_or("", |(name, _)| name)].map(str::to_owned);
        let planner = self.plan(workspace).await?;
        let run = names.iter().rfind(|name| !name.is_empty()).cloned().unwrap_or_default();
        if planner.with(move |plan| Ok(names.iter().any(|name| plan.task(name).is_ok()))).await? {
            return Ok(ReviewOf::Plan { folder: workspace.into() });
        }
        let run = self.find_run(&run).await.map_err(|_| {
            Error::not_found(format!("There is no item, task or run \"{id}\"."))
                .next("`umpire review` lists the items.")
        })?;
        Ok(ReviewOf::Run { run: run.id })
    }

    /// Lets the run that waits on this dispute change the tests, and go on.
    pub async fn agree(&self, of: &ReviewOf, dispute: &str) -> Result<RunHandle> {
        self.ensure_not_a_player("approve a review").await?;
        let (run, tests) = self.reviewer(of).await?.dispute(dispute).await?;
        let run = Run::take_up(&self.store, &run).await?;
        run.context
            .answer_in_advance(Topic::Dispute, Answer { reply: Reply::Yes, text: Some(tests.join("\n")) });
        Ok(run.launch(Checkup::First))
    }

    /// Starts the turn that answers.
    pub async fn send_back(&self, sending: Sending, approvals: ApprovalChange) -> Result<RunHandle> {
        match &sending.way {
            Way::NextLoop => Err(Error::invalid_state("The task waits for the next loop.")),
            Way::FollowUp { run, text } => {
                let handle = self.follow_up(run, text, approvals).await?;
                sending.note_answer(run).await.map(|()| handle)
            }
            Way::NewRun(spec) => {
                let run = Run::start(&self.store, (**spec).clone()).await?;
                sending.note_answer(run.context.id()).await?;
                if spec.options.task.is_some() {
                    let passed = sending.reviewer.planner().seen_passing().await?;
                    run.context.files.expect(&Expected { passed, users: None })?;
                }
                run.set_approvals(approvals).await?;
                Ok(run.launch(Checkup::First))
            }
        }
    }

    /// With `shared`, the repository's own word counts for runs that this data folder does not know.
    pub async fn settlements(&self, repo: &Repo, commits: &[Commit], shared: bool) -> Result<Settlements> {
        let Some(last) = commits.last() else { return Ok(Settlements::default()) };
        Settlements::read(&self.store, repo, commits, &last.tree, shared).await
    }
}
