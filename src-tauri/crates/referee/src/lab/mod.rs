//! Makes the experiments that checks ask for: in the scratch checkout, and within a budget of time.

mod experiment;
pub mod mutants;
pub mod nearby;
mod overlay;
pub mod renaming;
pub mod rivals;
pub mod scratch;
pub mod search;
mod trees;
mod trial;

use std::fs;
use std::time::{Duration, Instant};

pub use experiment::{Experiment, Outcome, Results, Status, Step, Tested, Trial, only};
use umpire_git::TreeId;
use umpire_runners::{KeptRunner, SuiteRun, TestId, Variant};

use crate::change::Change;
use crate::change::roles::Layout;
use crate::error::Result;
use crate::gather::suite::{SharedIo, Wanted};
use crate::queue::Place;
use crate::{Referee, RefereeError, languages};

const LEAST_BUDGET: Duration = Duration::from_secs(20);
/// Where each trial needs a build, the usual budget has room for only one. Trials then get this many
/// runs of the suite more, up to a limit.
const RESERVE_RUNS: u32 = 3;
const LARGEST_RESERVE: Duration = Duration::from_secs(90);
/// Code that was made wrong may never end. It gets this on top of twice the time of a run that did.
const PATIENCE: Duration = Duration::from_secs(3);
/// In the scratch checkout's folder, once a command has run there. The first run builds everything.
const HAS_BUILT: &str = "has-built";
/// Files, for one search.
const MOST_SEARCHED: usize = 100;

pub struct Lab<'a> {
    referee: &'a Referee,
    before: &'a TreeId,
    after: &'a TreeId,
    layout: &'a Layout,
    shared_io: SharedIo,
    /// The scratch checkout from the first experiment on, or why it cannot be had.
    scratch: Option<Result<Referee, String>>,
    runner: KeptRunner,
    place: Option<Place>,
    /// Tests have passed in the checkout, so the kept runner may get changed files.
    has_passed: bool,
    budget: Duration,
    left: Duration,
    /// The part of `left` that mutants may not use.
    reserve: Duration,
    /// Of the runs that came to their end.
    longest: Duration,
    /// No run has yet shown that the tests load the checkout's own code.
    wants_coverage: bool,
    /// The changed code is compiled, so a first run may take far longer than the suite.
    builds: bool,
    pub spent: Duration,
}

impl<'a> Lab<'a> {
    /// `run` is the turn's own run of the tests.
    pub fn new(
        referee: &'a Referee,
        [before, after]: [&'a TreeId; 2],
        run: &SuiteRun,
        (change, layout): (&Change, &'a Layout),
        shared_io: &SharedIo,
    ) -> Lab<'a> {
        let suite = run.duration;
        // A second run of a suite may be a little slower than the first.
        let budget = referee
            .settings
            .config
            .experiment_budget
            .map_or(LEAST_BUDGET.max(suite + suite / 10), Duration::from_secs);
        let languages = || change.files.iter().filter_map(|file| languages::of(&file.path));
        let wants_coverage = languages().any(|language| language.shows_loads_by_coverage());
        let builds = languages().any(|language| language.is_compiled());
        let reserve = match builds && referee.settings.config.experiment_budget.is_none() {
            true => LARGEST_RESERVE.min(suite * RESERVE_RUNS),
            false => Duration::ZERO,
        };
        let (shared_io, spent) = (shared_io.aside(), Duration::ZERO);
        Lab {
            referee,
            before,
            after,
            layout,
            shared_io,
            scratch: None,
            runner: KeptRunner::for_suite(run),
            place: None,
            has_passed: false,
            budget,
            left: budget + reserve,
            reserve,
            longest: suite,
            wants_coverage,
            builds,
            spent,
        }
    }

    pub async fn make(&mut self, experiment: &Experiment) -> Result<Outcome> {
        let began = Instant::now();
        let outcome = match self.try_making(experiment).await {
            Err(error @ (RefereeError::Scratch(_) | RefereeError::Io { .. })) => {
                Ok(Outcome::Unusable(error.to_string()))
            }
            outcome => outcome,
        };
        self.spent += began.elapsed();
        outcome
    }

    /// Ends the runner that was kept for the experiments.
    pub async fn close(&mut self) -> Result<()> {
        let began = Instant::now();
        self.stop_runner().await?;
        self.spent += began.elapsed();
        Ok(())
    }

    async fn try_making(&mut self, experiment: &Experiment) -> Result<Outcome> {
        if let Experiment::Search(texts) = experiment {
            return self.search(texts).await.map(Outcome::Found);
        }
        let is_mutants = matches!(experiment, Experiment::Mutants { .. });
        if self.left.is_zero() || is_mutants && self.left <= self.reserve {
            return Ok(self.out_of_time());
        }
        let scratch = self.scratch().await?;
        let has_built = scratch.settings.state_dir.join(HAS_BUILT);
        let is_first = !has_built.exists();
        let began = Instant::now();
        let outcome = match experiment {
            Experiment::Trial(trial) => self.run(&scratch, trial, is_first).await,
            Experiment::Mutants { variants, excused } => self.try_mutants(&scratch, variants, excused).await,
            Experiment::Search(_) => unreachable!("it needs no checkout"),
        };
        if is_first {
            // Without the note, one more run goes uncharged.
            let _ = fs::write(has_built, "");
        } else {
            self.left = self.left.saturating_sub(began.elapsed());
        }
        outcome
    }

    async fn search(&mut self, texts: &[String]) -> Result<search::Found> {
        let spellings: Vec<_> = texts
            .iter()
            .flat_map(|text| search::spellings(text))
            .filter(|text| !text.contains('\n'))
            .collect();
        let mut paths: Vec<_> = self
            .referee
            .repo
            .grep(self.before, &spellings)
            .await?
            .iter()
            .map(|path| self.referee.local(path))
            .collect();
        // The code that the tests load knows most, and its tests come next.
        paths.sort_by_key(|path| (!self.layout.loaded.contains(path), languages::of(path).is_none()));
        paths.truncate(MOST_SEARCHED);
        let mut found = search::Found::default();
        found.add_paths(texts, &self.referee.repo.list_files(self.after).await?);
        for (bytes, path) in self.referee.read(self.before, &paths).await?.into_iter().zip(paths) {
            found.add(texts, path, bytes.unwrap_or_default(), self.layout);
        }
        Ok(found)
    }

    async fn scratch(&mut self) -> Result<Referee> {
        if self.scratch.is_none() {
            self.scratch = Some(match self.referee.in_scratch(self.after, &self.shared_io).await {
                Err(RefereeError::Scratch(why)) => Err(why),
                scratch => Ok(scratch?),
            });
        }
        self.scratch.clone().unwrap_or(Err(String::new())).map_err(RefereeError::Scratch)
    }

    fn out_of_time(&self) -> Outcome {
        let budget = self.budget.as_secs();
        Outcome::Unusable(format!(
            "The {budget} s for experiments ran out. `experiment_budget` in umpire.toml sets them."
        ))
    }

    async fn try_mutants(
        &mut self,
        scratch: &Referee,
        variants: &[Variant],
        excused: &[TestId],
    ) -> Result<Outcome> {
        let began = Instant::now();
        let wanted = Wanted { limit: Some(self.longest * 2 + PATIENCE), ..Wanted::default() };
        let (variants, excused, cancel) =
            (variants.to_vec(), excused.to_vec(), self.shared_io.cancel.clone());
        let request = scratch.request(wanted, &self.shared_io);
        self.hold_place(scratch).await?;
        let results = umpire_runners::try_variants(
            &mut self.runner,
            request,
            variants,
            excused,
            began + (self.left - self.reserve),
            cancel,
        )
        .await?;
        if self.shared_io.cancel.is_cancelled() {
            return Err(RefereeError::Cancelled);
        }
        Ok(Outcome::Tried { results, ms: crate::call::millis(began.elapsed()) })
    }
}
