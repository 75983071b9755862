//! Runs the project's own tests beside a test command that is no suite, such as a linter.

use umpire_git::TreeId;
use umpire_referee::{Call, Io, ProjectSuite, RefereeError, Standing};

use super::Run;
use super::judging::allowances;
use crate::Result;
use crate::model::{Base, RunEvent, Turn, TurnKind, Work};

const AT_START: &str = "suite-at-start.json";

impl Run {
    fn suite_io(&self) -> Io {
        Io { output_file: self.files.path("suite.txt"), ..self.io(0) }
    }

    /// Gives the suite's command, if one is wanted. What it leaves in the folder joins `base`.
    pub(super) async fn measure_own_suite(
        &self,
        base: &mut Base,
        standing: &Standing,
    ) -> Result<Option<String>> {
        let state = self.state();
        if !matches!(state.spec.work, Work::Repair(_)) || !ProjectSuite::is_wanted_beside(standing) {
            return Ok(None);
        }
        let suite = self.config.test.clone().or_else(|| umpire_plan::test_command(&state.place.folder));
        let Some(command) = suite.filter(|suite| Some(suite) != state.spec.test_command.as_ref()) else {
            return Ok(None);
        };
        self.confirm_from_config(self.config.test.iter().cloned().collect()).await?;
        self.record(RunEvent::TestsStarted { command: command.clone() }).await?;
        let measured = self.suite_referee(&command).await?.baseline(&base.tree, self.suite_io()).await;
        base.tree = self.referee.checkpoint().await?;
        match measured {
            Ok(baseline) => self.files.save(AT_START, &baseline.standing.moved_to(base.tree.clone()))?,
            Err(RefereeError::CouldNotStart { .. }) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(Some(command))
    }

    pub(super) async fn hold_to_own_suite(&self, turn: &Turn, after: &TreeId, call: Call) -> Result<Call> {
        let state = self.state();
        let applies = call.stands() && matches!(turn.kind(), TurnKind::Repair | TurnKind::Strengthen);
        let Some(command) =
            state.baseline.as_ref().and_then(|baseline| baseline.suite.as_ref()).filter(|_| applies)
        else {
            return Ok(call);
        };
        let Ok(mut before) = self.files.load::<Standing>(AT_START) else {
            let why = "It could not be started before the run. Install it.".into();
            return Ok(ProjectSuite { command, ran: Err(why) }.judge(call));
        };
        let referee = self.suite_referee(command).await?;
        if before.tree != turn.base.tree {
            before = referee.baseline_elsewhere(&turn.base.tree, self.suite_io()).await?.standing;
        }
        self.record(RunEvent::TestsStarted { command: command.clone() }).await?;
        let allowances = &ProjectSuite::allowances(&allowances(&state, turn), &before);
        let to_call = umpire_referee::Turn { phase: call.phase, before: &before, after, allowances };
        let ruling = referee.call(to_call, self.suite_io()).await?;
        Ok(ProjectSuite { command, ran: Ok((before.state(), &ruling)) }.judge(call))
    }
}
