use std::{
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use umpire_git::{CommitRequest, Committed, Repo, Result, Supervision, TreeId};

pub struct Project {
    pub folder: tempfile::TempDir,
    pub root: PathBuf,
}

impl Project {
    pub fn without_git() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("mój projekt");
        fs::create_dir(&root).unwrap();
        Self { root, folder }
    }

    pub fn unborn() -> Self {
        let project = Self::without_git();
        project.git(&["init", "-q", "-b", "main"]);
        for (key, value) in
            [("user.name", "Tester"), ("user.email", "t@example.com"), ("commit.gpgSign", "false")]
        {
            project.git(&["config", key, value]);
        }
        project
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::unborn();
        for (path, text) in files {
            project.write(path, text);
        }
        project.git(&["add", "-A"]);
        project.git(&["commit", "-q", "-m", "Start"]);
        project
    }

    pub async fn open(&self) -> Repo {
        self.open_at(&self.root).await
    }

    pub async fn open_at(&self, folder: &Path) -> Repo {
        Repo::open(folder, &self.folder.path().join("private"), &self.folder.path().join("store"))
            .await
            .unwrap()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git").args(arguments).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    pub fn write(&self, path: &str, text: &str) {
        let file = self.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn script(&self, path: &str, body: &str) {
        self.write(path, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.root.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }
}

pub async fn commit(repo: &Repo, before: &TreeId, run_hooks: bool) -> Result<Committed> {
    commit_within(repo, before, run_hooks, Duration::from_secs(120)).await
}

pub async fn commit_within(
    repo: &Repo,
    before: &TreeId,
    run_hooks: bool,
    timeout: Duration,
) -> Result<Committed> {
    let supervision = supervision(repo, timeout);
    let (head, committed) = (&repo.head().await?, &repo.head_tree().await?);
    let tree = &repo.committable(committed, before, &repo.snapshot().await?).await?.tree;
    let message = "# --amend $(touch x)\n\nUmpire-Phase: green\n";
    repo.commit(CommitRequest {
        head: (head, committed),
        tree,
        message,
        run_hooks,
        merges: None,
        supervision: &supervision,
    })
    .await
}

pub fn supervision(repo: &Repo, timeout: Duration) -> Supervision {
    let marker = repo.root().display().to_string();
    Supervision {
        marker,
        timeout,
        signing_limit: timeout,
        users_hooks: None,
        variables: vec![],
        cancel: Default::default(),
    }
}
