//! Runs the project's own tests beside a test command that is no suite, such as a linter.

use umpire_git::TreeId;
use umpire_referee::{Allowances, Call, ProjectSuite, TreeFacts, TurnToCall};

use super::Executor;
use crate::context::SUITE_AT_START;
use crate::error::Result;
use crate::model::RunEvent;

impl Executor<'_> {
    pub(super) async fn hold_to_own_suite(
        &self,
        [base, after]: [&TreeId; 2],
        allowances: &Allowances,
        call: Call,
    ) -> Result<Call> {
        let suite = self.run.state().progress.baseline.as_ref().and_then(|baseline| baseline.suite.clone());
        let Some(command) = &suite.filter(|_| call.stands()) else { return Ok(call) };
        let Ok(mut before) = self.run.files.load::<TreeFacts>(SUITE_AT_START) else {
            let why = "It could not be started before the run. Install it.".into();
            return Ok(ProjectSuite { command, ran: Err(why) }.judge(call));
        };
        let (referee, io) = (self.workspace.suite_referee(command).await?, || self.run.io_to("suite.txt"));
        if before.tree != *base {
            before = referee.test_elsewhere(base, io()).await?.facts;
        }
        self.run.record(RunEvent::TestsStarted { command: command.clone() }).await?;
        let allowances = &ProjectSuite::allowances(allowances, &before);
        let called =
            referee.call(TurnToCall { phase: call.phase, before: &before, after, allowances }, io()).await?;
        Ok(ProjectSuite { command, ran: Ok((before.state(), &called)) }.judge(call))
    }
}
