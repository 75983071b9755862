//! A throwaway project with its referee.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use umpire_git::{Repo, TreeId};
use umpire_process::{CancellationToken, Spawn};
use umpire_referee::{
    Allowances, CalledTurn, Io, Phase, ProjectConfig, Referee, Settings, TreeFacts, TurnToCall,
};

use crate::installed::{environment, tools};

pub struct Project {
    folder: TempDir,
    pub root: PathBuf,
}

impl Project {
    pub async fn new() -> Project {
        let folder = TempDir::with_prefix("umpire é ").unwrap();
        let project = Project { root: folder.path().join("project"), folder };
        fs::create_dir(&project.root).unwrap();
        project.shell("git init -q").await;
        project
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn env(&self) -> Vec<(String, String)> {
        let text = |path: PathBuf| path.to_str().unwrap().to_owned();
        let variables = [
            ("TOOLS", text(tools())),
            ("OUTSIDE", text(self.outside(""))),
            ("GIT_CONFIG_GLOBAL", "/dev/null".into()),
            ("GIT_AUTHOR_NAME", "Tests".into()),
            ("GIT_AUTHOR_EMAIL", "tests@example.invalid".into()),
            ("GIT_COMMITTER_NAME", "Tests".into()),
            ("GIT_COMMITTER_EMAIL", "tests@example.invalid".into()),
        ];
        let own = variables.map(|(name, value)| (name.to_owned(), value));
        environment(&self.root).into_iter().chain(own).collect()
    }

    pub async fn shell(&self, line: &str) -> String {
        let output = Spawn::shell(line).cwd(&self.root).envs(self.env()).output(&[]).await.unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        let file = self.root.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    /// `folder` is the workspace, within the repository.
    pub async fn referee_in(&self, folder: &str, command: &str, timeout: Duration) -> Referee {
        let workspace = self.root.join(folder);
        let repo = Repo::open(&workspace, &self.outside("git"), &self.outside("store")).await.unwrap();
        let config = ProjectConfig::load(&workspace).unwrap();
        // A busy machine must not change a call.
        let config = ProjectConfig { experiment_budget: config.experiment_budget.or(Some(600)), ..config };
        let settings = Settings {
            workspace,
            command: command.into(),
            timeout,
            config,
            marker: None,
            state_dir: self.outside("state"),
        };
        Referee::new(repo, settings).unwrap().with_env(self.env())
    }

    pub async fn referee(&self, command: &str) -> Referee {
        self.referee_in("", command, Duration::from_secs(600)).await
    }

    pub fn io(&self) -> Io {
        Io { output_file: self.outside("output.log"), on_text: None, cancel: CancellationToken::new() }
    }

    pub async fn baseline(&self, referee: &Referee) -> TreeFacts {
        referee.test_tree(&referee.checkpoint().await.unwrap(), self.io()).await.unwrap().facts
    }

    pub async fn call(
        &self,
        referee: &Referee,
        phase: Phase,
        before: &TreeFacts,
        allowances: &Allowances,
    ) -> CalledTurn {
        let after: TreeId = referee.checkpoint().await.unwrap();
        referee.call(TurnToCall { phase, before, after: &after, allowances }, self.io()).await.unwrap()
    }
}
