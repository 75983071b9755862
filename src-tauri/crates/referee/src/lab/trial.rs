//! Makes one trial: in the kept runner where that can be trusted, or else by a run of the whole command.

use umpire_git::TreeId;
use umpire_runners::{Ending, KeptRunner, SuiteRun};

use super::overlay::{Files, Overlay};
use super::{Lab, Outcome, PATIENCE, Trial};
use crate::Referee;
use crate::error::Result;
use crate::gather::suite::{Suspect, Wanted};

impl Trial {
    /// What it lays over the scratch checkout. Its earlier files are read from `tree`.
    pub(super) async fn files(&self, referee: &Referee, tree: &TreeId) -> Result<Files<'_>> {
        let earlier = self.earlier.iter().zip(referee.read(tree, &self.earlier).await?);
        let written = self.written.iter().map(|(path, text)| (path, Some(text.clone().into_bytes())));
        Ok(earlier.chain(written).collect())
    }
}

impl Lab<'_> {
    pub(super) async fn run(&mut self, scratch: &Referee, trial: &Trial, is_first: bool) -> Result<Outcome> {
        let files = trial.files(self.referee, self.before).await?;
        let limit = match is_first && self.builds {
            true => self.referee.settings.timeout,
            false => self.left.min((self.longest * 2 + PATIENCE).max(self.budget / 2)),
        };
        let wanted = Wanted {
            only: trial.only.clone(),
            coverage: self.wants_coverage,
            watched: vec![],
            is_terse: trial.is_terse,
            changed: files.iter().map(|(path, _)| path.to_string()).collect(),
            suspect: if files.is_empty() { Suspect::AllBut(vec![]) } else { Suspect::None },
            limit: Some(limit),
        };
        let mut run = match self.run_in_kept_runner(scratch, &files, &wanted).await? {
            Some(run) => run,
            None => {
                self.stop_runner().await?;
                Overlay::run_suite(scratch, files, wanted, &self.shared_io).await?
            }
        };
        Ok(match run.ending {
            Ending::TimedOut if limit == self.left => self.out_of_time(),
            Ending::TimedOut => {
                Outcome::Unusable(format!("The run of {} did not end in {} s.", trial.name, limit.as_secs()))
            }
            _ if run.could_not_start => Outcome::Unusable(format!(
                "The test command does not start in a scratch checkout: {}",
                run.excerpt.trim()
            )),
            ending => {
                if ending == Ending::Exited(0) {
                    self.wants_coverage = false;
                    self.has_passed = true;
                }
                self.longest = if is_first { self.longest } else { self.longest.max(run.duration) };
                // No check reads it, and a large suite's is large.
                run.coverage.iter_mut().for_each(|coverage| coverage.files.clear());
                Outcome::Ran(Box::new(run))
            }
        })
    }

    async fn run_in_kept_runner(
        &mut self,
        scratch: &Referee,
        files: &Files<'_>,
        wanted: &Wanted,
    ) -> Result<Option<SuiteRun>> {
        let is_control = files.is_empty();
        // A runner looks for test files only once.
        let is_reread = |(path, content): &(&String, Option<Vec<u8>>)| {
            KeptRunner::rereads(path) && content.is_some() && scratch.settings.workspace.join(path).is_file()
        };
        if wanted.coverage || !(self.has_passed || is_control) || !files.iter().all(is_reread) {
            return Ok(None);
        }
        self.hold_place(scratch).await?;
        loop {
            let request = || scratch.request(wanted.clone(), &self.shared_io);
            if !self.runner.start(request(), &self.shared_io.cancel).await? {
                return Ok(None);
            }
            let overlay = Overlay::lay(scratch, files.clone())?;
            let run = self.runner.run(request()).await;
            overlay.lift()?;
            match run? {
                Some(run) if scratch.own_code.redirect_imports(&run.loaded_outside) => {
                    self.runner.stop().await?
                }
                // A control that fails here may fail only here.
                Some(run)
                    if (!is_control || run.ending == Ending::Exited(0))
                        && scratch.own_code.foreign(&run.loaded_outside, true).is_none() =>
                {
                    let Ok(report) = &run.report else { return Ok(None) };
                    return Ok(self.runner.confirms(report, request().timeout).await?.then_some(run));
                }
                // Each further try would cost a start.
                _ => return Ok(self.runner.give_up().await.map(|()| None)?),
            }
        }
    }

    /// Among the project's other suites, for as long as the runner is up: its worker may hold a port.
    pub(super) async fn hold_place(&mut self, scratch: &Referee) -> Result<()> {
        if self.place.is_none() {
            self.place = scratch.take_place(&self.shared_io.cancel).await?;
        }
        Ok(())
    }

    pub(super) async fn stop_runner(&mut self) -> Result<()> {
        self.runner.stop().await?;
        self.place = None;
        Ok(())
    }
}
