//! A task's moves: pending, in progress, then completed or failed; and back to pending by a retry.

use crate::TaskStatus::{Completed, Failed, InProgress, Pending};
use crate::document::Field;
use crate::error::{PlanError, Result};
use crate::index::{Index, TaskFile};
use crate::store::Reading;
use crate::{Plan, Task, TaskGraph, TaskStatus, text};

#[derive(Debug, Clone, Copy)]
pub enum Move<'a> {
    /// Refused while another task is in progress. Starting a started task changes nothing.
    Start,
    /// Takes a pending task for oneself, beside any others in progress. Of two claims, one wins.
    Claim,
    Complete {
        duration: Option<&'a str>,
    },
    Fail {
        reason: &'a str,
    },
    /// Back to pending, from failed or in progress. The hint joins the task's notes.
    Retry {
        hint: Option<&'a str>,
    },
    /// Back into progress from any status, since its run goes on.
    Resume,
    /// Completed from any status, on the user's word.
    MarkDone,
    /// Takes that word back.
    Reopen,
}

impl<'a> Move<'a> {
    pub fn target(self) -> TaskStatus {
        match self {
            Self::Start | Self::Claim | Self::Resume => InProgress,
            Self::Complete { .. } | Self::MarkDone => Completed,
            Self::Fail { .. } => Failed,
            Self::Retry { .. } | Self::Reopen => Pending,
        }
    }

    fn is_repeat(self, from: TaskStatus) -> bool {
        matches!((self, from), (Self::Start | Self::Resume, InProgress) | (Self::Complete { .. }, Completed))
    }

    fn is_legal(self, from: TaskStatus) -> bool {
        match self {
            Self::Start | Self::Claim => from == Pending,
            Self::Complete { .. } | Self::Fail { .. } => from == InProgress,
            Self::Retry { .. } => matches!(from, Failed | InProgress),
            Self::Resume => true,
            Self::MarkDone => from != Completed,
            Self::Reopen => from == Completed,
        }
    }

    fn log_line(self, id: &str, now: &str) -> String {
        let (word, remark) = match self {
            Self::Start | Self::Claim | Self::Resume => ("STARTED", None),
            Self::Complete { duration } => ("COMPLETED", duration),
            Self::Fail { reason } => ("FAILED", Some(reason)),
            Self::Retry { hint } => ("RETRIED", hint),
            Self::MarkDone => ("COMPLETED", Some("by hand")),
            Self::Reopen => ("RETRIED", None),
        };
        let remark = remark.map(|text| format!(" - {}", text.replace(char::is_control, " ")));
        format!("[{now}] {word}: {id}{}", remark.unwrap_or_default())
    }
}

impl Plan {
    /// The task as it is now, or the error that `make_move` would give.
    pub fn check_move(&self, id: &str, step: Move) -> Result<Task> {
        Ok(self.allow(id, step, &self.read_lock()?)?.1.task)
    }

    fn allow(&self, id: &str, step: Move, lock: &Reading) -> Result<(Index, TaskFile)> {
        let mut index = Index::load(&self.folder, lock)?;
        let file = index.read(&self.folder, id)?;
        let from = file.task.status;
        if step.is_repeat(from) {
            return Ok((index, file));
        }
        if !step.is_legal(from) {
            return Err(PlanError::IllegalMove { id: id.into(), from, to: step.target() });
        }
        if step.target() == InProgress {
            let (graph, _) = TaskGraph::load(&self.folder, &mut index);
            let unmet: Vec<_> = graph.unmet(&file.task).cloned().collect();
            if !unmet.is_empty() {
                return Err(PlanError::Waiting { id: id.into(), unmet });
            }
            if let (Move::Start, Some(busy)) =
                (step, graph.tasks.iter().find(|task| task.status == InProgress))
            {
                return Err(PlanError::Busy(busy.id.clone()));
            }
        }
        Ok((index, file))
    }

    /// Changes the task's file, the index, the state's current task and the log together.
    pub fn make_move(&self, id: &str, step: Move) -> Result<Task> {
        let lock = self.write_lock_for(id)?;
        let (mut index, mut file) = self.allow(id, step, &lock.reading)?;
        if step.is_repeat(file.task.status) {
            return Ok(file.task);
        }
        let now = text::now();
        let to = step.target();
        file.set(&["status"], &Field::text(to.as_str()))?;
        for (status, field) in [(InProgress, "startedAt"), (Completed, "completedAt"), (Failed, "failedAt")] {
            if status == to {
                file.set(&[field], &Field::Inline(now.clone()))?;
            } else if matches!(to, Pending | InProgress) {
                file.set(&[field], &Field::Absent)?;
            }
        }

        let mut change = lock.change();
        file.save(&mut index, &mut change);
        index.save(&mut change)?;
        if let Some(mut state) = self.read_state(&lock.reading)?
            && (to == InProgress || state.current_task.as_deref() == Some(id))
        {
            state.current_task = (to == InProgress).then(|| id.into());
            state.save(&mut change)?;
        }
        if let Move::Retry { hint: Some(hint) } = step {
            crate::notes::add_to_task(&mut change, &file.task, &format!("Hint for the next try: {hint}"))?;
        }
        change.append_line("saga.log", "", &step.log_line(id, &now))?;
        change.commit()?;
        Ok(file.task)
    }
}
