//! The order in which the evidence for a call is gathered.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use globset::GlobSet;
use umpire_git::{Repo, TreeId};
use umpire_runners::SuiteRun;

use crate::change::reach::Reach;
use crate::change::roles::{is_debris, steers_tests};
use crate::checks::claims::Claimed;
use crate::checks::{Evidence, Judging, Play, judge_set_up, objections, own_tests};
use crate::config::path_set;
use crate::error::{Result, at};
use crate::gather::likely_failures::FirstTries;
use crate::gather::own_code::OwnCode;
use crate::gather::suite::{SharedIo, Suspect, Wanted};
use crate::lab::Lab;
use crate::lab::scratch::Checkout;
use crate::{
    Call, CalledTurn, Finding, Io, Phase, RefereeError, Settings, SuiteQueue, TestedTree, TreeFacts,
    TurnToCall, WhatChanged,
};

/// Runs one test command on one working tree, and calls the turns that are played there.
#[derive(Clone)]
pub struct Referee {
    pub(crate) repo: Repo,
    pub(crate) settings: Arc<Settings>,
    pub(crate) ignored: GlobSet,
    pub(crate) test_paths: GlobSet,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) own_code: Arc<OwnCode>,
    pub(crate) queue: Option<SuiteQueue>,
    /// Set in a referee that works in the scratch checkout.
    pub(crate) checkout: Option<Arc<Checkout>>,
    pub(crate) first_tries: Arc<FirstTries>,
}

impl Referee {
    pub fn new(repo: Repo, settings: Settings) -> Result<Referee> {
        let (ignored, test_paths) =
            (path_set(&settings.config.ignore)?, path_set(&settings.config.test_paths)?);
        let reports = &settings.config.reports;
        let outputs = path_set(&[&reports.junit[..], &reports.coverage[..]].concat())?;
        let (prefix, extra) = (repo.prefix().to_owned(), test_paths.clone());
        let repo = repo.keeping_ignored({
            let prefix = prefix.clone();
            move |path| {
                let path = path.strip_prefix(&prefix).unwrap_or(path);
                steers_tests(path) || extra.is_match(path)
            }
        });
        let workspace = settings.workspace.clone();
        let repo = repo.leaving_out(move |path| {
            let path = path.strip_prefix(&prefix).unwrap_or(path);
            let is_environment = |(top, _): (&str, &str)| workspace.join(top).join("pyvenv.cfg").exists();
            is_debris(path) || outputs.is_match(path) || path.split_once('/').is_some_and(is_environment)
        });
        Ok(Referee {
            repo,
            settings: Arc::new(settings),
            ignored,
            test_paths,
            env: vec![],
            own_code: Arc::default(),
            queue: None,
            checkout: None,
            first_tries: Arc::default(),
        })
    }

    /// Variables for the tests, beyond those that they inherit.
    pub fn with_env(self, env: Vec<(String, String)>) -> Referee {
        Referee { env, ..self }
    }

    /// For a worktree: its tests may load no code from these working trees.
    pub fn copy_of(self, origins: Vec<PathBuf>) -> Referee {
        Referee { own_code: Arc::new(OwnCode::new(self.repo.root(), origins)), ..self }
    }

    /// For where other suites of the project may run at the same time.
    pub fn in_queue(self, queue: SuiteQueue) -> Referee {
        Referee { queue: Some(queue), ..self }
    }

    /// What the tests get beyond the inherited variables. Any other command in the folder needs the same.
    pub fn variables(&self) -> Vec<(String, String)> {
        self.own_code.variables(self.env.clone())
    }

    /// Refuses a command for a worktree that names code in the working tree that it came from.
    pub fn check_command(&self, command: &str) -> Result<()> {
        self.own_code.named_in(command).map_or(Ok(()), |path| Err(RefereeError::ForeignCode(path)))
    }

    /// The repository as the referee sees it: its snapshots hold ignored runner configuration too.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub async fn checkpoint(&self) -> Result<TreeId> {
        Ok(self.repo.snapshot().await?)
    }

    /// Sorts the changes between two trees into test material and production code. No test runs.
    pub async fn what_changed(&self, before: &TreeId, after: &TreeId) -> Result<WhatChanged> {
        let (change, _) = self.read_change(before, after, &[]).await?;
        let rooted = |paths: Vec<String>| paths.iter().map(|path| self.rooted(path)).collect();
        Ok(WhatChanged {
            tests: rooted(change.files_with_test_changes()),
            production: rooted(change.files_with_production_changes()),
            without_tests: rooted(change.files_without_tests()),
        })
    }

    /// What the tests say of `tree`, which is the working tree as it is now.
    pub async fn test_tree(&self, tree: &TreeId, io: Io) -> Result<TestedTree> {
        let Some(tested) = self.recall(tree).filter(|tested| tested.facts.red.is_none()) else {
            return self.run_tests_of(tree, &io.into()).await;
        };
        let file = &io.output_file;
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(file, &tested.excerpt))
            .map_err(at(file))?;
        Ok(tested)
    }

    /// What the tests say of the working tree now. A remembered result would hide a broken environment.
    pub async fn test_afresh(&self, io: Io) -> Result<TestedTree> {
        self.run_tests_of(&self.checkpoint().await?, &io.into()).await
    }

    /// What the tests say of any tree. They run in a scratch checkout.
    pub async fn test_elsewhere(&self, tree: &TreeId, io: Io) -> Result<TestedTree> {
        if let Some(tested) = self.recall(tree) {
            return Ok(tested);
        }
        if *tree == self.repo.empty_tree().await? {
            return Ok(TestedTree { facts: TreeFacts::empty(tree.clone()), excerpt: String::new() });
        }
        let shared_io = io.into();
        let tested = self.in_scratch(tree, &shared_io).await?.run_tests_of(tree, &shared_io).await?;
        self.remember(&tested.facts, &tested.excerpt);
        Ok(tested)
    }

    pub(crate) async fn run_tests_of(&self, tree: &TreeId, shared_io: &SharedIo) -> Result<TestedTree> {
        let start = SystemTime::now();
        let wanted = Wanted { coverage: true, suspect: Suspect::AllBut(vec![]), ..Wanted::default() };
        let run = self.run_suite(wanted, shared_io).await?;
        if run.could_not_start {
            return Err(RefereeError::CouldNotStart {
                command: self.settings.command.clone(),
                excerpt: run.excerpt,
            });
        }
        let empty = TreeFacts::empty(tree.clone());
        let mut facts = empty.after(tree, &run, &self.flaky_at_baseline(&run, shared_io).await?);
        facts.material = self.list_material(tree, start).await?;
        facts.loaded = self.loaded_files(&empty, tree, &run).await?;
        self.remember(&facts, &run.excerpt);
        Ok(TestedTree { facts, excerpt: run.excerpt })
    }

    /// Judges the working tree. The whole suite runs once, unless a result is surprising.
    pub async fn call(&self, turn: TurnToCall<'_>, io: Io) -> Result<CalledTurn> {
        self.rule(turn, &io.into()).await
    }

    /// What can be held against a turn without a run of the tests.
    pub async fn objections(
        &self,
        TurnToCall { phase, before, after, allowances }: TurnToCall<'_>,
    ) -> Result<Vec<Finding>> {
        let (change, _) = self.read_change(&before.tree, after, &[before]).await?;
        let rooted = |finding: Finding| Finding {
            file: finding.file.as_ref().map(|path| self.rooted(path)),
            ..finding
        };
        Ok(objections(&Play { phase, before, allowances, change: &change }).into_iter().map(rooted).collect())
    }

    /// The files that the tests of `tree` change when they run in a scratch checkout.
    pub async fn written_by_tests_of(&self, tree: &TreeId, io: Io) -> Result<Vec<String>> {
        let shared_io = io.into();
        let scratch = self.in_scratch(tree, &shared_io).await?;
        let before = scratch.checkpoint().await?;
        scratch.run_suite(Wanted::default(), &shared_io).await?;
        Ok(scratch.repo.changed_paths(&before, &scratch.checkpoint().await?).await?)
    }

    /// A referee for the scratch checkout, which holds `tree` for as long as that lives.
    pub async fn elsewhere(&self, tree: &TreeId, io: Io) -> Result<Referee> {
        self.in_scratch(tree, &io.into()).await
    }

    pub(crate) async fn rule(&self, turn: TurnToCall<'_>, shared_io: &SharedIo) -> Result<CalledTurn> {
        let TurnToCall { phase, before, after, allowances } = turn;
        if phase == Phase::Setup {
            let (change, _) = self.read_change(&before.tree, after, &[before]).await?;
            let call =
                self.with_rooted_paths(judge_set_up(&Play { phase, before, allowances, change: &change }));
            return Ok(CalledTurn { call, facts: before.moved_to(after.clone()), excerpt: String::new() });
        }
        let start = SystemTime::now();
        let reach = self.reach_of(turn).await?;
        let run = self.run_for(turn, reach.as_ref(), shared_io).await?;
        let loaded = self.loaded_files(before, after, &run).await?;
        let provisional = TreeFacts { loaded, ..before.after(after, &run, &before.flaky) };
        let all_facts = [before, &provisional];
        let (mut change, layout) = self.read_change(&before.tree, after, &all_facts).await?;
        let material = self.follow_material(before, &mut change, start);
        let play = Play { phase, before, allowances, change: &change };
        let loaded = provisional.loaded;
        let own_tests = own_tests::of(&play, &run);
        let mut claimed = Claimed::find(&allowances.claims, &run, &own_tests);
        let (test_files, users) = tokio::try_join!(
            self.read_test_files(after, own_tests.iter().collect(), &change, &layout),
            self.read_users(after, &change)
        )?;
        if !claimed.tests.is_empty() {
            let tests = claimed.tests.iter().flatten().collect();
            claimed.files = self.read_test_files(after, tests, &change, &layout).await?;
        }
        let evidence = Evidence {
            play,
            command: &self.settings.command,
            run: &run,
            hidden: loaded
                .iter()
                .flat_map(|loaded| self.hidden_files(before, loaded, &change, start))
                .collect(),
            rewritten: self.rewritten_files(after, &change, &layout, &material, start).await?,
            reruns: self.rerun_surprises(&play, &run, shared_io).await?,
            own_tests,
            test_files,
            claimed,
            users,
            reach: reach.filter(Reach::is_closed),
        };
        let mut judging = Judging::begin(&evidence, after);
        let mut lab = Lab::new(self, [&before.tree, after], &run, (&change, &layout), shared_io);
        while let Some(experiment) = judging.next_experiment() {
            let outcome = lab.make(&experiment).await?;
            judging.results.add(experiment, outcome);
        }
        lab.close().await?;
        let (mut call, mut facts) = judging.end();
        call.experiments_ms = crate::call::millis(lab.spent);
        facts.loaded = loaded.or(facts.loaded);
        facts.material = material;
        if call.stands() {
            self.remember(&facts, &run.excerpt);
        }
        Ok(CalledTurn { call: self.with_rooted_paths(call), facts, excerpt: run.excerpt.clone() })
    }

    /// The whole suite, unless a part of it has failed already.
    async fn run_for(
        &self,
        turn: TurnToCall<'_>,
        reach: Option<&Reach>,
        shared_io: &SharedIo,
    ) -> Result<SuiteRun> {
        let changed: Vec<_> = self
            .repo
            .changed_paths(&turn.before.tree, turn.after)
            .await?
            .iter()
            .map(|path| self.local(path))
            .collect();
        let suspect = match turn.phase {
            Phase::Red => Suspect::Only(turn.before.passing()),
            _ => Suspect::AllBut(turn.allowances.known_failures.clone()),
        };
        let owing = turn.before.debts.iter().map(|debt| &debt.file);
        let watched = changed.iter().chain(owing).cloned().collect();
        let whole =
            Wanted { coverage: turn.phase != Phase::Red, watched, changed, suspect, ..Wanted::default() };
        if let Some(reach) = reach
            && let Some(first) = self.try_likely_failures(turn, reach, &whole, shared_io).await?
        {
            return Ok(first);
        }
        self.run_suite(whole, shared_io).await
    }

    fn with_rooted_paths(&self, mut call: Call) -> Call {
        let findings = [
            &mut call.fouls,
            &mut call.shortfalls,
            &mut call.warnings,
            &mut call.doubts,
            &mut call.allowed,
            &mut call.debts,
            &mut call.mutants.alive,
        ]
        .into_iter()
        .flatten();
        let paths = findings
            .filter_map(|finding| finding.file.as_mut())
            .chain(call.untested.iter_mut().map(|lines| &mut lines.file));
        paths.for_each(|path| *path = self.rooted(path));
        call
    }
}

/// Runs are spawned as tasks, so these futures must be able to move between threads.
const _: fn(&Referee, TurnToCall, [Io; 2]) = |referee, turn, [one, other]| {
    fn is_send(_: impl Send) {}
    is_send(referee.call(turn, one));
    is_send(referee.test_tree(turn.after, other));
    is_send(referee.what_changed(turn.after, turn.after));
};
