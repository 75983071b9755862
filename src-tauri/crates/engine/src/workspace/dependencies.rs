//! Keeps installed dependencies in step with the files that Umpire has changed.

use std::path::Path;

use umpire_furnishing::{installs_for, is_manifest};
use umpire_process::Spawn;
use umpire_referee::CONFIG_FILE;
use umpire_rules::{Action, Decision};

use super::Workspace;
use crate::error::{ErrorCode, Result};
use crate::plan::Planner;
use crate::sites::root_of;
use crate::text::listed;

impl Workspace {
    /// Installs what the files in `folder` now ask for, or says that it has not. `folder` is the run's
    /// own or the workspace, and `changed` are paths from its root. Without a manifest among them, no
    /// process starts.
    pub async fn follow_dependencies(&self, folder: &Path, changed: &[String]) -> Result<()> {
        let manifests: Vec<_> = changed.iter().filter(|path| is_manifest(path)).cloned().collect();
        if manifests.is_empty() {
            return Ok(());
        }
        let variables = self.sites().variables(folder);
        if let Some(command) = &self.run.config.worktree.setup {
            let spawn = Spawn::shell(command).cwd(folder).envs(variables);
            let why = match self.is_confirmed(command).await? {
                true => self.install(command, spawn).await?,
                false => Some(format!("You have not confirmed `{command}` of {CONFIG_FILE}. Run it there.")),
            };
            return self.say_if_behind(folder, &listed(manifests.iter()), why).await;
        }
        for install in installs_for(root_of(folder, self.repo()), folder, &manifests, &variables) {
            let why = match install.command.as_deref() {
                Some(words @ [program, arguments @ ..]) => {
                    let spawn =
                        Spawn::new(program).args(arguments).cwd(&install.folder).envs(variables.clone());
                    let line = words.iter().map(|word| as_typed(word)).collect::<Vec<_>>().join(" ");
                    match self.is_denied(&line, &install.folder).await? {
                        true => Some(format!("A rule of yours denies `{line}`. Install them there.")),
                        false => self.install(&line, spawn).await?,
                    }
                }
                _ => Some(format!(
                    "Umpire knows no safe command for that. Install them there, or give one as `setup` under [worktree] in {CONFIG_FILE}."
                )),
            };
            self.say_if_behind(&install.folder, &install.because_of, why).await?;
        }
        Ok(())
    }

    /// Gives why it failed. The files have changed by now, so that ends no run.
    async fn install(&self, line: &str, spawn: Spawn) -> Result<Option<String>> {
        self.run.notice(format!("Bringing the dependencies in step: {line}")).await?;
        let sites = self.sites();
        let installed = async {
            let _no_copy = sites.hold_dependencies().await?;
            sites.failure_of(spawn, &self.run.files.path("setup.txt")).await
        };
        let how = installed.await.unwrap_or_else(|error| match error.code {
            ErrorCode::Interrupted => Some("was stopped.".into()),
            _ => Some(format!("did not start: {error}")),
        });
        Ok(how.map(|how| format!("Run `{line}` there. It {how}")))
    }

    async fn say_if_behind(&self, folder: &Path, files: &str, why: Option<String>) -> Result<()> {
        let Some(why) = why else { return Ok(()) };
        self.run
            .notice(format!("The dependencies in {} are not in step with {files}. {why}", folder.display()))
            .await
    }

    async fn is_confirmed(&self, command: &str) -> Result<bool> {
        let spec = &self.run.state().spec;
        let planner = Planner::open(&self.run.store, &self.run.users_folder()).await?;
        Ok(planner
            .unconfirmed_from(CONFIG_FILE, vec![command.into()], spec.options.approvals)
            .await?
            .is_empty())
    }

    async fn is_denied(&self, line: &str, folder: &Path) -> Result<bool> {
        let rules = self.run.store.journal.rules(self.run.project()).await?;
        let action = Action::Command { command: line.into(), cwd: None };
        Ok(umpire_rules::judge(&rules, &action, folder).decision == Decision::Deny)
    }
}

/// So that the user can paste the line. No shell of Umpire's reads it.
fn as_typed(word: &str) -> String {
    let is_plain = word.chars().all(|letter| letter.is_alphanumeric() || "-_./:=@".contains(letter));
    match () {
        () if is_plain => word.into(),
        () if cfg!(windows) => format!("\"{word}\""),
        () => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
