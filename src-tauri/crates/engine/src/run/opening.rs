//! Checks what the user asked for, and takes ownership of a new or an earlier run.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use tokio_util::sync::CancellationToken;
use umpire_git::{Kept, Repo};
use umpire_referee::{ProjectConfig, Referee, Settings};

use super::caps::Spending;
use super::desk::Desk;
use super::players::{check_agent, players};
use super::recorder::Recorder;
use super::{Run, RunFiles, test_timeout};
use crate::model::{Place, RunEvent, RunSpec, RunState, RunSummary, Work, now};
use crate::narrator::listed;
use crate::prompts::Prompts;
use crate::sites::Job;
use crate::text::{LONGEST_TEXT_BYTES, one_line, title};
use crate::umpire::existing_folder;
use crate::{Error, ErrorCode, Result, Umpire};

const FROZEN_CONFIG: &str = "config.json";
const FROZEN_PROMPTS: &str = "prompts.json";

/// Who starts a run, and what stops it from above.
pub(crate) struct Origin {
    parent: Option<String>,
    stop: CancellationToken,
    spending: Spending,
}

impl Origin {
    pub fn user(quitting: &CancellationToken) -> Self {
        Self { parent: None, stop: quitting.child_token(), spending: Spending::default() }
    }

    /// The parent holds the workspace's lock for its children.
    pub fn child(parent: &Run, stop: &CancellationToken) -> Self {
        Self { parent: Some(parent.id().into()), stop: stop.child_token(), spending: parent.spending.clone() }
    }
}

pub(crate) fn ensure_text(what: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Error::invalid_input(format!("The {what} is empty.")).next(format!("Type the {what}.")));
    }
    if text.len() > LONGEST_TEXT_BYTES {
        return Err(Error::invalid_input(format!("The {what} is longer than the limit of 1 MiB.")));
    }
    Ok(())
}

impl Run {
    /// Bad input is refused before anything is recorded or changed.
    pub async fn create(umpire: &Umpire, mut spec: RunSpec, origin: Origin) -> Result<Self> {
        check_spec(&mut spec)?;
        spec.workspace = existing_folder(&spec.workspace)?;
        for agent in spec.agents_mut().into_iter().filter(|agent| !agent.is_me() && !agent.is_scripted()) {
            agent.name = umpire.saved_agents().resolve(&agent.name)?.to_string();
        }
        let players = players(&spec)?;
        for agent in players.iter().map(|player| &player.agent).chain(&spec.options.fallback) {
            check_agent(agent, &spec.workspace)?;
        }
        let config = ProjectConfig::load(&spec.workspace)?;
        if let Some(typed) =
            spec.test_command.as_deref().filter(|typed| Some(*typed) == config.test.as_deref())
            && origin.parent.is_none()
            && umpire.ensure_not_a_player("confirm a command").await.is_ok()
        {
            crate::plan::Ledger::open(&umpire.home, &spec.workspace)?.confirm([typed])?;
        }
        spec.test_command = spec.test_command.take().or_else(|| match spec.work {
            Work::Pair(_) | Work::Plan(_) => {
                config.test.clone().or_else(|| umpire_plan::test_command(&spec.workspace))
            }
            Work::Repair(_) => config.test.clone(),
            Work::Planning(_) => None,
        });
        let configured = config.test_timeout.map(|seconds| u32::try_from(seconds).unwrap_or(u32::MAX));
        spec.options.test_timeout_seconds = spec.options.test_timeout_seconds.or(configured);
        let templates = Prompts::read_overrides(&spec.workspace)?;
        let prompts = Prompts::new(&templates)?;

        let project = umpire.open_project(&spec.workspace).await?.id;
        let repo = umpire.repo(project, &spec.workspace).await?;
        let _for_the_title = umpire_process::Secrets::from_env().watching(&spec.workspace);
        let id = new_id();
        let place = place(umpire, project, &id, &spec, &repo).await?;
        let tree_lock = lock_tree(umpire, project, &spec, &repo, &origin).await?;
        let kept = put_in_order(umpire, &repo).await?;
        check_repository(&spec, &repo, &place, &origin).await?;

        let started =
            RunEvent::Started { title: run_title(&spec.work), spec: Box::new(spec), players, place };
        let state =
            RunState::begin(&id, now(), started.clone()).ok_or_else(|| Error::invalid_state("No start."))?;
        let recorder = Recorder::new(umpire.journal.clone(), project, origin.parent.clone(), state)?;
        let locks = [lock_run(umpire, &id).await?].into_iter().chain(tree_lock).collect();
        let files = RunFiles::of(&umpire.home, &id);
        files.save(FROZEN_CONFIG, &config)?;
        files.save(FROZEN_PROMPTS, &templates)?;
        recorder.record(started).await?;
        let run = Self::assemble(umpire, recorder, repo, config, prompts, locks, origin)?;
        run.tell_of(kept).await?;
        run.warn_of_silent_players().await.map(|()| run)
    }

    async fn tell_of(&self, kept: Vec<Kept>) -> Result<()> {
        for kept in kept {
            self.list_kept(kept, "These files were in the way of a change that was cut short.").await?;
        }
        Ok(())
    }

    async fn warn_of_silent_players(&self) -> Result<()> {
        let state = self.state();
        let silent = state.players.iter().find(|player| !player.reports_its_edits() && !player.agent.is_me());
        let has_own_folders = state.spec.options.worktree
            || matches!(&state.spec.work, Work::Plan(plan) if plan.jobs > Some(1));
        let Some(player) = silent.filter(|_| !self.is_child && !has_own_folders) else { return Ok(()) };
        self.notice(format!(
            "{} does not report its edits, so all that changes in this folder during its turns counts as its work. Pause the run before you edit, or use --worktree.",
            player.label
        ))
        .await
    }

    pub async fn reopen(umpire: &Umpire, run: &RunSummary, origin: Origin) -> Result<Self> {
        let run_lock = lock_run(umpire, &run.id).await?;
        let mut state = umpire.state(&run.id).await?;
        let has_worktree = umpire.home.worktree_folder(run.project, &run.id).exists();
        let has_ended = state.outcome.as_ref().is_some_and(|outcome| outcome.error.is_none());
        if state.worktree_end.is_some() && has_ended && !has_worktree {
            return Err(Error::invalid_state(format!("The worktree of run {} is gone.", run.id))
                .next("Start a new run."));
        }
        state.drop_requests();
        let is_in_place = state.prepared && state.worktree_end.is_none();
        let mut kept = Vec::new();
        if state.spec.options.worktree {
            let workspace = umpire.repo(run.project, &existing_folder(&state.spec.workspace)?).await?;
            kept = put_in_order(umpire, &workspace).await?;
        }
        let was_deleted = is_in_place && state.spec.options.worktree && !has_worktree;
        if was_deleted {
            super::worktree::restore_worktree(umpire, run.project, &state).await?;
        }
        let folder = existing_folder(if is_in_place { &state.place.folder } else { &state.spec.workspace })?;
        let repo = umpire.repo(run.project, &folder).await?;
        let tree_lock = lock_tree(umpire, run.project, &state.spec, &repo, &origin).await?;
        // Format 1 left an interrupted run's checkpoints in the repository, with nothing to hold them.
        if state.place.origin.is_none() {
            repo.hold(state.trees()).await?;
        }
        kept.extend(put_in_order(umpire, &repo).await?);
        umpire.journal.drop_controls(&run.id).await?;

        let files = RunFiles::of(&umpire.home, &run.id);
        // Only a disk that ignores flushes leaves these empty, after a power cut.
        let is_empty = |name| std::fs::metadata(files.path(name)).is_ok_and(|file| file.len() == 0);
        let config = if is_empty(FROZEN_CONFIG) {
            ProjectConfig::load(&state.spec.workspace)?
        } else {
            files.load(FROZEN_CONFIG)?
        };
        let templates = if is_empty(FROZEN_PROMPTS) {
            Prompts::read_overrides(&state.spec.workspace)?
        } else {
            files.load(FROZEN_PROMPTS)?
        };
        let prompts = Prompts::new(&templates)?;
        let recorder = Recorder::new(umpire.journal.clone(), run.project, run.parent.clone(), state)?;
        let locks = [run_lock].into_iter().chain(tree_lock).collect();
        let run = Self::assemble(umpire, recorder, repo, config, prompts, locks, origin)?;
        run.tell_of(kept).await?;
        if was_deleted {
            run.notice(
                "The worktree's folder was deleted, and has been made again from the run's last checkpoint.",
            )
            .await?;
        }
        Ok(Self { is_reopened: true, is_unfurnished: was_deleted, has_waited: AtomicBool::new(true), ..run })
    }

    fn assemble(
        umpire: &Umpire,
        recorder: Recorder,
        repo: Repo,
        config: ProjectConfig,
        prompts: Prompts,
        locks: Vec<File>,
        origin: Origin,
    ) -> Result<Self> {
        let state = recorder.state();
        let job = Job::for_work(&umpire.home, recorder.project, &state.spec.work)?;
        Ok(Self {
            referee: referee(umpire, recorder.project, &state, repo, &config, &job, None)?,
            job,
            files: RunFiles::of(&umpire.home, &state.id),
            spending: origin.spending,
            desk: Desk::new(umpire.clone(), recorder, origin.stop),
            config,
            prompts,
            conversations: Default::default(),
            mishaps: 0,
            rewrites: 0,
            commits: Default::default(),
            disturbances: 0,
            broken_by_user: None,
            uncommitted_at_start: Default::default(),
            is_reopened: false,
            is_unfurnished: false,
            has_waited: AtomicBool::new(false),
            is_child: origin.parent.is_some(),
            landing_lock: None,
            locks,
        })
    }

    /// For when the folder or the test command has changed.
    pub(super) async fn renew_referee(&mut self) -> Result<()> {
        let (umpire, project, state) = (&self.desk.umpire, self.desk.recorder.project, self.state());
        let repo = umpire.repo(project, &state.place.folder).await?;
        self.referee = referee(umpire, project, &state, repo, &self.config, &self.job, None)?;
        Ok(())
    }

    /// For the project's own suite, where the test command is another.
    pub(super) async fn suite_referee(&self, suite: &str) -> Result<Referee> {
        let (umpire, project, state) = (&self.desk.umpire, self.desk.recorder.project, self.state());
        let repo = umpire.repo(project, &state.place.folder).await?;
        referee(umpire, project, &state, repo, &self.config, &self.job, Some(suite))
    }
}

/// Finishes what an earlier process left undone in this working tree. Returns what that had to save.
async fn put_in_order(umpire: &Umpire, repo: &Repo) -> Result<Vec<Kept>> {
    umpire.move_checkpoints_to_the_store(repo).await?;
    Ok(repo.door().finish_interrupted().await?)
}

fn referee(
    umpire: &Umpire,
    project: i64,
    state: &RunState,
    repo: Repo,
    config: &ProjectConfig,
    job: &Job,
    suite: Option<&str>,
) -> Result<Referee> {
    let settings = Settings {
        workspace: repo.root().join(repo.prefix()).components().collect(),
        command: suite.or(state.spec.test_command.as_deref()).unwrap_or_default().into(),
        timeout: test_timeout(state),
        config: config.clone(),
        marker: Some(state.id.clone()),
        state_dir: umpire.tree_folder(project, &state.place.folder).join(if suite.is_some() {
            "suite"
        } else {
            "referee"
        }),
    };
    Ok(umpire.equip(Referee::new(repo, settings)?, project, &state.spec.workspace, job))
}

pub(crate) fn check_spec(spec: &mut RunSpec) -> Result<()> {
    if spec.rounds == 0 {
        return Err(Error::invalid_input("--rounds must be at least 1."));
    }
    let options = &spec.options;
    if options.test_timeout_seconds == Some(0) {
        return Err(Error::invalid_input("--test-timeout must be at least 1 second."));
    }
    if [options.max_cost_usd, options.max_minutes]
        .into_iter()
        .flatten()
        .any(|cap| !cap.is_finite() || cap <= 0.0)
    {
        return Err(Error::invalid_input("A cap on cost or time must be more than 0."));
    }
    if options.land.is_some() && !options.worktree {
        return Err(Error::invalid_input("Only a run in a worktree can be merged or squashed.")
            .next("Add --worktree."));
    }
    spec.test_command.iter().try_for_each(|command| ensure_text("test command", command))?;
    match &mut spec.work {
        Work::Repair(repair) => ensure_text("task", &repair.task),
        Work::Planning(planning) => ensure_text("idea", &planning.wishes),
        Work::Plan(plan)
            if plan.jobs.is_some_and(|jobs| !(1..=64).contains(&jobs)) || plan.max_tasks == Some(0) =>
        {
            Err(Error::invalid_input("A loop needs from 1 to 64 jobs, and a maximum of at least one task."))
        }
        Work::Plan(_) => Ok(()),
        Work::Pair(pair) if pair.items.is_empty() => {
            ensure_text("task", pair.task.as_deref().unwrap_or_default())
        }
        Work::Pair(pair) => {
            pair.items.iter_mut().for_each(|item| *item = one_line(item));
            pair.items.iter().try_for_each(|item| ensure_text("item", item))
        }
    }
}

async fn check_repository(spec: &RunSpec, repo: &Repo, place: &Place, origin: &Origin) -> Result<()> {
    if !spec.commits() && place.branch.is_none() {
        return Ok(());
    }
    if !repo.is_repository() {
        let message =
            format!("{} is not in a git repository, and this run commits.", spec.workspace.display());
        return Err(
            Error::invalid_state(message).next("Run `git init` there, or use `umpire run` without --commit.")
        );
    }
    repo.check_identity().await?;
    if let Some(branch) = &place.branch {
        repo.check_new_branch(branch).await?;
    }
    if spec.options.worktree {
        return match repo.head().await?.commit {
            Some(_) => Ok(()),
            None => {
                Err(Error::invalid_state("A worktree needs a commit to start from.")
                    .next("Make a first commit."))
            }
        };
    }
    let edits = repo.uncommitted_edits().await?;
    // The user may keep working while a loop goes from task to task.
    if spec.commits() && !edits.is_empty() && origin.parent.is_none() {
        let message =
            format!("This run commits, and these files have uncommitted edits: {}.", listed(edits.iter()));
        return Err(Error::invalid_state(message)
            .next("Commit them, or add --worktree to work on a copy that has them."));
    }
    Ok(())
}

async fn place(umpire: &Umpire, project: i64, id: &str, spec: &RunSpec, repo: &Repo) -> Result<Place> {
    let (branch, origin) = (spec.options.branch.clone(), Some(repo.head().await?));
    if !spec.options.worktree {
        return Ok(Place { folder: spec.workspace.clone(), branch, origin });
    }
    let root = umpire.home.worktree_folder(project, id);
    let folder = root.components().chain(Path::new(repo.prefix()).components()).collect();
    Ok(Place { folder, branch: branch.or_else(|| Some(format!("umpire/{id}"))), origin })
}

fn run_title(work: &Work) -> String {
    match work {
        Work::Repair(repair) => title(&repair.task),
        Work::Plan(_) => "Plan: implement the tasks".into(),
        Work::Planning(planning) if planning.phase == umpire_plan::PlanPhase::Clarify => {
            format!("Plan: {}", title(&planning.wishes))
        }
        Work::Planning(_) => "Plan: draft the tasks".into(),
        Work::Pair(pair) => title(pair.task.as_ref().or(pair.items.first()).map_or("", String::as_str)),
    }
}

/// Short enough to type, and all of one length so that none is the start of another.
fn new_id() -> String {
    const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
    std::iter::repeat_with(|| char::from(LETTERS[fastrand::usize(..LETTERS.len())])).take(8).collect()
}

async fn lock_run(umpire: &Umpire, run: &str) -> Result<File> {
    let running = || {
        Error::invalid_state(format!("Run {run} is running.")).next(format!("`umpire stop {run}` stops it."))
    };
    umpire.home.run_lock(run).take().await?.ok_or_else(running)
}

/// A worktree has only its own run, whose lock is enough.
async fn lock_tree(
    umpire: &Umpire,
    project: i64,
    spec: &RunSpec,
    repo: &Repo,
    origin: &Origin,
) -> Result<Option<File>> {
    if spec.options.worktree || origin.parent.is_some() {
        return Ok(None);
    }
    let lock = umpire.home.tree_lock(project, repo.root()).take().await?;
    lock.map(Some).ok_or_else(|| {
        Error::new(ErrorCode::InvalidState, format!("Another run is working in {}.", repo.root().display()))
            .next("Wait for it, stop it, or add --worktree.")
    })
}
