//! What the user does to tasks and to the plan. What could harm a run is refused unless `standing` offers it.

use umpire_plan::{Archived, Move, NewTask, Plan, PlanPhase, Revision, Saved, Task, UnknownDependencies};

use super::Planner;
use super::standing::unmerged_work;
use crate::error::{Error, Result};
use crate::model::{PlanAction, TaskAction, TaskCard};

impl Planner {
    /// The task's card, if it still offers the action. A page may be a moment behind.
    pub(crate) async fn offering(&self, id: &str, action: TaskAction) -> Result<TaskCard> {
        let card = self.task(id.into()).await?.card;
        if !card.actions.contains(&action) {
            let why = format!("That cannot be done to {id} as it stands now: {}", card.line);
            return Err(Error::invalid_state(why));
        }
        Ok(card)
    }

    /// The plan goes to implement, unless its requirements or its tasks are still being worked out.
    pub async fn create_task(&self, new: NewTask) -> Result<Task> {
        self.confirm_commands(new.verify.iter().cloned().collect()).await?;
        let task = self.with(move |plan| plan.create(&new, UnknownDependencies::Refuse)).await?;
        if self.phase().await?.is_none_or(|phase| phase > PlanPhase::Implement) {
            self.implement().await?;
        }
        Ok(task)
    }

    /// From any phase, also from none.
    pub async fn implement(&self) -> Result<()> {
        self.with(Plan::implement).await
    }

    /// From implement to deliver, for a plan whose last tasks were completed by hand.
    pub async fn move_on(&self) -> Result<()> {
        if !self.with(Plan::tasks).await?.is_complete() {
            return Err(Error::invalid_state("The plan moves to deliver only when every task is completed."));
        }
        self.with(|plan| plan.move_to(PlanPhase::Deliver).map(drop)).await
    }

    pub async fn save_task(&self, id: String, revision: Revision) -> Result<Saved> {
        self.with(move |plan| plan.revise(&id, &revision)).await
    }

    pub async fn remove_task(&self, id: String) -> Result<()> {
        self.offering(&id, TaskAction::Remove).await?;
        self.with(move |plan| plan.remove(&id, true).map(drop)).await
    }

    pub async fn restore_task(&self, id: String) -> Result<()> {
        self.with(move |plan| plan.restore(&id)).await
    }

    /// A loop that is running takes the task up again.
    pub(crate) async fn retry(&self, id: String, hint: Option<String>) -> Result<()> {
        let hint = hint.filter(|hint| !hint.trim().is_empty());
        self.with(move |plan| plan.make_move(&id, Move::Retry { hint: hint.as_deref() }).map(drop)).await
    }

    pub async fn reopen_task(&self, id: String) -> Result<()> {
        self.offering(&id, TaskAction::Reopen).await?;
        self.with(move |plan| plan.make_move(&id, Move::Reopen)).await?;
        match self.phase().await? > Some(PlanPhase::Implement) {
            true => self.implement().await,
            false => Ok(()),
        }
    }

    pub async fn rebuild_index(&self) -> Result<()> {
        self.with(Plan::rebuild_index).await
    }

    pub async fn dismiss_taken_back(&self, id: String) -> Result<()> {
        self.with(move |plan| plan.dismiss_taken_back(&id)).await
    }

    /// A sentence for each loop whose work is only in its worktree.
    pub async fn unmerged_work(&self) -> Result<Vec<String>> {
        Ok(unmerged_work(&self.loops().await?).collect())
    }

    /// Gives the archive's name. `accepted` holds the view's warnings that the user has read.
    pub async fn archive(&self, accepted: &[String]) -> Result<String> {
        let view = self.view().await?;
        if let Some(warning) = view.archive_warnings.iter().find(|warning| !accepted.contains(warning)) {
            return Err(Error::invalid_state(warning));
        }
        if !view.actions.contains(&PlanAction::Archive) {
            return Err(Error::invalid_state("There is no plan to archive, or a run is working on it."));
        }
        match self.with(|plan| plan.archive(true)).await? {
            Archived::Moved { path, .. } => {
                Ok(path.file_name().unwrap_or_default().to_string_lossy().into_owned())
            }
            _ => Err(Error::not_found("There is no plan to archive.")),
        }
    }
}
