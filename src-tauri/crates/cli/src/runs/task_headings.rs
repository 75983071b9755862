//! Says whose lines follow, when several tasks or attempts are played at once.

use std::collections::HashMap;

use umpire_engine::model::RunEvent;

#[derive(Default)]
pub struct TaskHeadings {
    task_of_run: HashMap<String, String>,
    /// The run that the last heading on the screen stands for.
    shown: Option<String>,
}

impl TaskHeadings {
    /// The loop's own lines about a task are headings too.
    pub fn notice(&mut self, event: &RunEvent) {
        match event {
            RunEvent::TaskStarted { task, run: Some(run), .. } => {
                self.task_of_run.insert(run.clone(), task.clone());
                self.shown = Some(run.clone());
            }
            RunEvent::AttemptEntered { attempt } => {
                drop(self.task_of_run.insert(attempt.run.clone(), attempt.name.clone()))
            }
            RunEvent::TaskEnded { .. } => self.shown = None,
            _ => {}
        }
    }

    /// The heading that has to go before a line of this run, if any.
    pub fn before_line_of(&mut self, run: &str) -> Option<String> {
        let task = self.task_of_run.get(run)?;
        let before = self.shown.replace(run.into());
        (before.as_deref() != Some(run)).then(|| format!("\n##### {task}\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_named_again_only_after_another_had_the_screen() {
        let started = |task: &str, run: &str| RunEvent::TaskStarted {
            task: task.into(),
            run: Some(run.into()),
            from: None,
            messages: 0,
        };
        let mut headings = TaskHeadings::default();
        headings.notice(&started("cart.total", "one"));
        assert_eq!(headings.before_line_of("one"), None);
        headings.notice(&started("cart.tax", "two"));
        assert_eq!(headings.before_line_of("one").as_deref(), Some("\n##### cart.total\n"));
        assert_eq!(headings.before_line_of("one"), None);
        assert_eq!(headings.before_line_of("the loop"), None);
        assert_eq!(headings.before_line_of("two").as_deref(), Some("\n##### cart.tax\n"));
    }
}
