//! A checkout outside the project, in which the tests can run on any tree.
//!
//! It is a repository of its own that borrows the project's objects, so nothing of it shows in the
//! project's. It stays between uses, with its build output.

use std::fs;
use std::sync::Arc;

use umpire_furnishing::{FurnishError, Furnished, Furnisher, Variables, is_manifest};
use umpire_git::{Repo, TreeId};
use umpire_process::{Capture, Ending, Spawn};

use crate::change::roles::{file_name, steers_tests};
use crate::error::{Result, at};
use crate::gather::suite::SharedIo;
use crate::languages;
use crate::syntax::hash_of;
use crate::{Referee, RefereeError, Settings};

pub const WAY_OUT: &str =
    "Give `setup` under [worktree] in umpire.toml a command that installs the dependencies there.";

pub struct Checkout {
    /// The working tree that it was made from, and what the tests get there.
    origin: Repo,
    origins_variables: Variables,
    _lock: fs::File,
}

impl Referee {
    /// A referee for the scratch checkout, with `tree` checked out and ready for the tests.
    pub(crate) async fn in_scratch(&self, tree: &TreeId, shared_io: &SharedIo) -> Result<Referee> {
        let scratch = match &self.checkout {
            Some(_) => self.clone(),
            None => self.open_scratch(shared_io).await?,
        };
        scratch.check_out(tree, shared_io).await
    }

    async fn open_scratch(&self, shared_io: &SharedIo) -> Result<Referee> {
        let home = self.settings.state_dir.join("scratch");
        // Some tools take a project's name from its folder.
        let root = home.join("tree").join(self.repo.root().file_name().unwrap_or("project".as_ref()));
        let workspace = root.join(self.repo.prefix());
        fs::create_dir_all(&workspace).map_err(at(&workspace))?;
        let lock = fs::File::create(home.join("lock")).map_err(at(&home))?;
        crate::queue::wait_for(|| lock.try_lock(), &home, &shared_io.cancel).await?;

        self.repo.lend_objects(&root).await?;
        self.repo.lend_filters(&root).await?;
        let repo = self.repo.open_scratch(&workspace, &home.join("git")).await?;
        let checkout =
            Checkout { origin: self.repo.clone(), origins_variables: self.env.clone(), _lock: lock };
        let settings = Settings { workspace, state_dir: home, ..Settings::clone(&self.settings) };
        let origins = [&[self.repo.root().to_owned()][..], &self.own_code.origins].concat();
        let scratch = Referee::new(repo, settings)?.copy_of(origins);
        Ok(Referee { checkout: Some(Arc::new(checkout)), queue: self.queue.clone(), ..scratch })
    }

    async fn check_out(self, tree: &TreeId, shared_io: &SharedIo) -> Result<Referee> {
        let Some(checkout) = self.checkout.clone() else { return Ok(self) };
        self.repo.door().check_out(tree).await?;
        fs::create_dir_all(&self.settings.workspace).map_err(at(&self.settings.workspace))?;
        let config = self.settings.config.worktree.clone();
        let furnisher = Furnisher {
            origin: checkout.origin.clone(),
            origins_own: Furnished::default(),
            variables: checkout.origins_variables.clone(),
            checkout: self.repo.clone(),
            state: self.settings.state_dir.clone(),
            copy: config.copy,
            has_set_up_command: config.setup.is_some(),
            takes: suits_any_tree,
            is_scratch: true,
            cancel: shared_io.cancel.clone(),
        };
        let furnished = furnisher.furnish(tree).await.map_err(|error| match error {
            FurnishError::Cancelled => RefereeError::Cancelled,
            error => RefereeError::Scratch(format!("{error} {WAY_OUT}")),
        })?;
        let mut env = furnished.variables(furnisher.variables);
        let has_set_up_command = config.setup.is_some();
        env.extend(
            languages::ALL
                .iter()
                .flat_map(|language| language.scratch_variables(self.repo.root(), has_set_up_command)),
        );
        let scratch = self.with_env(env);
        if let Some(command) = &config.setup {
            scratch.set_up(command, tree, shared_io).await?;
        }
        Ok(scratch)
    }

    /// Runs the project's set-up command, unless it has run for the same dependencies.
    async fn set_up(&self, command: &str, tree: &TreeId, shared_io: &SharedIo) -> Result<()> {
        let mut files = self.repo.list_files(tree).await?;
        files.retain(|path| is_manifest(path));
        let manifests = self.repo.read_files(tree, &files).await?;
        let (key, record) =
            (hash_of((manifests, command)).to_string(), self.settings.state_dir.join("set-up-for"));
        if fs::read_to_string(&record).is_ok_and(|last| last == key) {
            return Ok(());
        }
        fs::write(&record, "").map_err(at(&record))?;
        let mut spawn = Spawn::shell(command).cwd(&self.settings.workspace).envs(self.env.iter().cloned());
        if let Some(marker) = &self.settings.marker {
            spawn = spawn.marker(marker);
        }
        let capture = Capture {
            cancel: shared_io.cancel.clone(),
            ..Capture::new(shared_io.aside().file(), self.settings.timeout)
        };
        let done = spawn.capture(capture).await?;
        match done.ending {
            Ending::Exited(0) => fs::write(&record, key).map_err(at(record)),
            Ending::Cancelled => Err(RefereeError::Cancelled),
            _ => Err(RefereeError::Scratch(format!(
                "The set-up command `{command}` failed:\n{}",
                done.excerpt.trim()
            ))),
        }
    }
}

/// What was built from today's code must not stand in for the code of another tree.
fn suits_any_tree(path: &str) -> bool {
    let is_code = languages::of(path).is_some() && !file_name(path).contains("version");
    !is_code && !steers_tests(path)
}
