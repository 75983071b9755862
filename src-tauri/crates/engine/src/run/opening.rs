//! Checks what the user asked for, and takes ownership of a new or an earlier run.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use umpire_git::{Kept, Repo};
use umpire_referee::ProjectConfig;

use super::Run;
use super::children::Children;
use crate::context::{Origin, Recorder, RunContext, RunFiles};
use crate::error::{Error, ErrorCode, Result};
use crate::home::existing_folder;
use crate::model::{
    AgentChoice, ApprovalChange, PageRequest, Place, Player, RunEvent, RunSpec, RunState, WorktreeEnd, now,
};
use crate::plan::Ledger;
use crate::policy;
use crate::prompts::Prompts;
use crate::store::Store;
use crate::text::{ensure_text, listed};
use crate::turn::Players;
use crate::workspace::{Workspace, restore_worktree};

const FROZEN_CONFIG: &str = "config.json";
const FROZEN_PROMPTS: &str = "prompts.json";

impl Run {
    pub async fn start(store: &Store, spec: RunSpec) -> Result<Self> {
        Self::create(store, new_id(), spec, Origin::user(store)).await
    }

    /// Bad input is refused before anything is recorded or changed.
    pub(super) async fn create(store: &Store, id: String, mut spec: RunSpec, origin: Origin) -> Result<Self> {
        check_spec(&mut spec)?;
        spec.workspace = existing_folder(&spec.workspace)?;
        let players = seat_players(store, &mut spec)?;
        let config = ProjectConfig::load(&spec.workspace)?;
        settle_test_command(store, &mut spec, &config, &origin).await?;
        let templates = Prompts::read_overrides(&spec.workspace)?;
        let prompts = Prompts::new(&templates)?;

        let project = store.open_project(&spec.workspace).await?.id;
        let repo = store.repo(project, &spec.workspace).await?;
        let _for_the_title = umpire_process::Secrets::from_env().watching(&spec.workspace);
        let place = place(store, project, &id, &spec, &repo).await?;
        let tree_lock = lock_tree(store, project, &spec, &repo, &origin).await?;
        let kept = put_in_order(store, &repo).await?;
        check_repository(&spec, &repo, &place, &origin).await?;

        let started =
            RunEvent::Started { title: policy::outline(&spec).title, spec: Box::new(spec), players, place };
        let state =
            RunState::begin(&id, now(), started.clone()).ok_or_else(|| Error::invalid_state("No start."))?;
        let recorder = Recorder::new(store.journal.clone(), project, origin.parent.clone(), state)?;
        let locks = [lock_run(store, &id).await?].into_iter().chain(tree_lock).collect();
        let files = RunFiles::of(&store.home, &id);
        files.save(FROZEN_CONFIG, &config)?;
        files.save(FROZEN_PROMPTS, &templates)?;
        recorder.record(started).await?;
        let run = Self::assemble(
            RunContext::new(store, recorder, (config, prompts), origin, false),
            repo,
            locks,
            kept,
        )
        .await?;
        warn_of_silent_players(&run.context).await.map(|()| run)
    }

    pub async fn reopen(store: &Store, run: &str, origin: Origin) -> Result<Self> {
        Self::reopen_with(store, run, origin, |_| false).await
    }

    /// `restores` says whether a worktree that was discarded is made again.
    pub(super) async fn reopen_with(
        store: &Store,
        run: &str,
        origin: Origin,
        restores: fn(&RunState) -> bool,
    ) -> Result<Self> {
        let run = store.find_run(run).await?;
        let run_lock = lock_run(store, &run.id).await?;
        let mut state = store.state(&run.id).await?;
        let has_worktree = store.home.worktree_folder(run.project, &run.id).exists();
        let has_ended = state.outcome.as_ref().is_some_and(|outcome| outcome.error.is_none());
        let is_restored = state.worktree_end == Some(WorktreeEnd::Discard) && restores(&state);
        if state.worktree_end.is_some() && has_ended && !has_worktree && !is_restored {
            return Err(Error::invalid_state(format!("The worktree of run {} is gone.", run.id))
                .next("Start a new run."));
        }
        state.waiting.drop_requests();
        let is_in_place = state.prepared && (state.worktree_end.is_none() || is_restored);
        let mut kept = Vec::new();
        if state.spec.options.worktree {
            let workspace = store.repo(run.project, &existing_folder(&state.spec.workspace)?).await?;
            kept = put_in_order(store, &workspace).await?;
        }
        let is_made_again = is_in_place && state.spec.options.worktree && (!has_worktree || is_restored);
        if is_made_again {
            restore_worktree(store, run.project, &state).await?;
        }
        let folder = existing_folder(if is_in_place { &state.place.folder } else { &state.spec.workspace })?;
        let repo = store.repo(run.project, &folder).await?;
        let tree_lock = lock_tree(store, run.project, &state.spec, &repo, &origin).await?;
        // Format 1 left an interrupted run's checkpoints in the repository, with nothing to hold them.
        if state.place.origin.is_none() {
            repo.hold(state.trees()).await?;
        }
        kept.extend(put_in_order(store, &repo).await?);

        let settings = frozen_settings(&RunFiles::of(&store.home, &run.id), &state.spec.workspace)?;
        let was_at_work = state.is_working;
        let recorder = Recorder::new(store.journal.clone(), run.project, run.parent, state)?;
        if was_at_work {
            let last = store
                .journal
                .page(&run.id, &PageRequest { limit: Some(1), ..PageRequest::default() })
                .await?;
            recorder.record(RunEvent::WorkStopped { at: last.last().map_or(0, |entry| entry.at) }).await?;
        }
        let context = RunContext::new(store, recorder, settings, origin, true);
        // A stop or an answer that a dead owner never read must not reach the next one.
        context.take_lasting_controls().await?;
        if is_restored {
            context.record(RunEvent::WorktreeRestored).await?;
        }
        if is_made_again {
            let why = if is_restored { "discarded" } else { "deleted" };
            let notice = format!(
                "The worktree's folder was {why}, and has been made again from the run's last checkpoint."
            );
            context.notice(notice).await?;
        }
        let locks = [run_lock].into_iter().chain(tree_lock).collect();
        Ok(Self { is_unfurnished: is_made_again, ..Self::assemble(context, repo, locks, kept).await? })
    }

    async fn assemble(
        context: std::sync::Arc<RunContext>,
        repo: Repo,
        locks: Vec<File>,
        kept: Vec<Kept>,
    ) -> Result<Self> {
        let workspace = Workspace::new(context.clone(), repo)?;
        for kept in kept {
            workspace.list_kept(kept, "These files were in the way of a change that was cut short.").await?;
        }
        Ok(Self {
            workspace,
            players: Players::new(context.clone()),
            setbacks: Default::default(),
            children: Children::new(context.clone()),
            task_loop: None,
            is_unfurnished: false,
            is_taken_up: false,
            landing_lock: None,
            locks,
            context,
        })
    }

    pub async fn set_approvals(&self, change: ApprovalChange) -> Result<()> {
        if change == ApprovalChange::default() {
            return Ok(());
        }
        let mode = change.mode.unwrap_or(self.context.state().spec.options.approvals);
        self.context.record(RunEvent::ApprovalModeSet { mode, accept_unasked: change.accept_unasked }).await
    }
}

/// Resolves the names of saved agents, refuses one that is not installed, and chooses the usual challenger.
fn seat_players(store: &Store, spec: &mut RunSpec) -> Result<Vec<Player>> {
    let workspace = spec.workspace.clone();
    let is_program = |agent: &AgentChoice| !agent.is_me() && !agent.is_scripted();
    let check = |agent: &AgentChoice| {
        Result::<()>::Ok(umpire_agents::check_installed(&agent.launch(&workspace, "")?)?)
    };
    for agent in spec.agents_mut().into_iter().filter(|agent| is_program(agent)) {
        agent.name = store.saved_agents().resolve(&agent.name)?.to_string();
    }
    let (outline, options) = (policy::outline(spec), &spec.options);
    let seated = outline.seats.iter().map(|(_, agent)| agent);
    seated
        .chain(&options.fallback)
        .chain(&options.challenge.agent)
        .filter(|agent| is_program(agent))
        .try_for_each(check)?;
    let own = outline.own_challenger.filter(|_| !options.challenge.off && options.challenge.agent.is_none());
    spec.options.challenge.usual =
        own.and_then(|own| policy::usual_challenger(spec, &own, |agent| check(agent).is_ok()));
    outline.seats.iter().map(|(name, agent)| Player::new(name, agent)).collect()
}

async fn settle_test_command(
    store: &Store,
    spec: &mut RunSpec,
    config: &ProjectConfig,
    origin: &Origin,
) -> Result<()> {
    if let Some(typed) = spec.test_command.as_deref().filter(|typed| Some(*typed) == config.test.as_deref())
        && origin.parent.is_none()
        && store.ensure_not_a_player("confirm a command").await.is_ok()
    {
        Ledger::open(&store.home, &spec.workspace)?.confirm([typed])?;
    }
    let outline = policy::outline(spec);
    let configured = config.test.clone().filter(|_| outline.takes_configured_command);
    let detected =
        || outline.takes_detected_command.then(|| umpire_runners::test_command(&spec.workspace)).flatten();
    spec.test_command = spec.test_command.clone().or(configured).or_else(detected);
    if let Some(why) = outline.needs_test_command.filter(|_| spec.test_command.is_none()) {
        return Err(Error::invalid_input(format!("{why}, and there is no test command."))
            .next("Name one with --verify."));
    }
    let configured = config.test_timeout.map(|seconds| u32::try_from(seconds).unwrap_or(u32::MAX));
    spec.options.test_timeout_seconds = spec.options.test_timeout_seconds.or(configured);
    Ok(())
}

fn frozen_settings(files: &RunFiles, workspace: &Path) -> Result<(ProjectConfig, Prompts)> {
    // Only a disk that ignores flushes leaves these empty, after a power cut.
    let is_empty = |name| std::fs::metadata(files.path(name)).is_ok_and(|file| file.len() == 0);
    let config =
        if is_empty(FROZEN_CONFIG) { ProjectConfig::load(workspace)? } else { files.load(FROZEN_CONFIG)? };
    let templates: BTreeMap<_, _> = if is_empty(FROZEN_PROMPTS) {
        Prompts::read_overrides(workspace)?
    } else {
        files.load(FROZEN_PROMPTS)?
    };
    Ok((config, Prompts::new(&templates)?))
}

async fn warn_of_silent_players(run: &RunContext) -> Result<()> {
    let state = run.state();
    let challenger =
        state.spec.options.challenge.agent.as_ref().and_then(|agent| Player::new("", agent).ok());
    let mut players = state.players.iter().chain(&challenger);
    let silent = players.find(|player| !player.reports_its_edits() && !player.agent.is_me());
    let has_own_folders = state.spec.options.worktree || state.spec.jobs() > 1;
    let Some(player) = silent.filter(|_| !run.is_child && !has_own_folders) else { return Ok(()) };
    run.notice(format!(
        "{} does not report its edits, so all that changes in this folder during its turns counts as its work. Pause the run before you edit, or use --worktree.",
        player.label
    ))
    .await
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
    if options.land.is_some() && !options.worktree && !policy::outline(spec).leaves_folder_alone {
        return Err(Error::invalid_input("Only a run in a worktree can be merged or squashed.")
            .next("Add --worktree."));
    }
    spec.test_command.iter().try_for_each(|command| ensure_text("test command", command))?;
    policy::check(spec)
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
    if spec.options.worktree || policy::outline(spec).leaves_folder_alone {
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

async fn place(store: &Store, project: i64, id: &str, spec: &RunSpec, repo: &Repo) -> Result<Place> {
    let (branch, origin) = (spec.options.branch.clone(), Some(repo.head().await?));
    if !spec.options.worktree {
        return Ok(Place { folder: spec.workspace.clone(), branch, origin });
    }
    let root = store.home.worktree_folder(project, id);
    let folder = root.components().chain(Path::new(repo.prefix()).components()).collect();
    Ok(Place { folder, branch: branch.or_else(|| Some(format!("umpire/{id}"))), origin })
}

/// Short enough to type, and all of one length so that none is the start of another.
pub(super) fn new_id() -> String {
    const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
    std::iter::repeat_with(|| char::from(LETTERS[fastrand::usize(..LETTERS.len())])).take(8).collect()
}

async fn lock_run(store: &Store, run: &str) -> Result<File> {
    let running = || {
        Error::invalid_state(format!("Run {run} is running.")).next(format!("`umpire stop {run}` stops it."))
    };
    store.home.run_lock(run).take().await?.ok_or_else(running)
}

/// A worktree has only its own run, whose lock is enough.
async fn lock_tree(
    store: &Store,
    project: i64,
    spec: &RunSpec,
    repo: &Repo,
    origin: &Origin,
) -> Result<Option<File>> {
    if spec.options.worktree || policy::outline(spec).leaves_folder_alone || origin.parent.is_some() {
        return Ok(None);
    }
    let lock = store.home.tree_lock(project, repo.root()).take().await?;
    lock.map(Some).ok_or_else(|| {
        Error::new(ErrorCode::InvalidState, format!("Another run is working in {}.", repo.root().display()))
            .next("Wait for it, stop it, or add --worktree.")
    })
}

/// Finishes what an earlier process left undone in this working tree. Returns what that had to save.
async fn put_in_order(store: &Store, repo: &Repo) -> Result<Vec<Kept>> {
    store.move_checkpoints_to_the_store(repo).await?;
    Ok(repo.door().finish_interrupted().await?)
}
