//! Finds runs and reads their state, whichever process owns them.

use super::Store;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Control, RunState, RunStatus, RunSummary, Situation};

impl Store {
    /// Newest first.
    pub async fn runs(&self, project: i64) -> Result<Vec<RunSummary>> {
        Ok(self.journal.runs(project).await?.into_iter().map(|run| self.with_true_status(run)).collect())
    }

    /// Takes a run's id, or enough of its start.
    pub async fn find_run(&self, id: &str) -> Result<RunSummary> {
        let id = id.trim().to_lowercase();
        let mut found = self.journal.runs_starting_with(&id).await?;
        match (found.pop(), found.is_empty()) {
            (Some(run), true) if !id.is_empty() => Ok(self.with_true_status(run)),
            (Some(_), false) => {
                Err(Error::invalid_input(format!("Several runs start with \"{id}\"; give more of the id.")))
            }
            _ => {
                Err(Error::not_found(format!("There is no run \"{id}\".")).next("`umpire runs` lists them."))
            }
        }
    }

    pub fn with_true_status(&self, mut run: RunSummary) -> RunSummary {
        if run.status != RunStatus::Finished && !self.is_owned(&run.id) {
            run.status = RunStatus::Interrupted;
        }
        // Format 1 stored no words.
        if run.status == RunStatus::Interrupted || run.situation_words.is_empty() {
            run.situation = Situation::plain(run.status, run.outcome.as_ref());
            run.situation_words = run.situation.words().into();
        }
        run
    }

    pub(crate) fn is_owned(&self, run: &str) -> bool {
        self.home.run_lock(run).is_held()
    }

    pub async fn state(&self, run: &str) -> Result<RunState> {
        let id = self.find_run(run).await?.id;
        // Asked first: an owner that leaves in between has written its last event by then.
        let owned = self.is_owned(&id);
        let state = RunState::replay(self.journal.state_entries(&id, 0).await?);
        let mut state = state.ok_or_else(|| {
            Error::new(ErrorCode::Parse, format!("The database lacks the start of run {id}."))
        })?;
        state.note_owner(owned);
        Ok(state)
    }

    /// Refuses a control that comes too late for the run's owner to read it.
    pub async fn send_control(&self, run: &str, control: &Control) -> Result<()> {
        let seq = self.journal.send_control(run, control).await?;
        if self.find_run(run).await?.status == RunStatus::Finished
            && control.is_lasting()
            && self.journal.remove_control(seq).await?
        {
            return Err(Error::invalid_state(format!("Run {run} has just ended.")));
        }
        Ok(())
    }
}
