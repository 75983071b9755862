use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use umpire_furnishing::{Furnished, Furnisher, variable};
use umpire_git::Repo;

use crate::write;

struct Project {
    _folder: tempfile::TempDir,
    top: PathBuf,
    origin: PathBuf,
    copy: PathBuf,
    furnisher: Furnisher,
}

impl Project {
    /// Git ignores all of `ignored`, and there is a worktree.
    async fn with(ignored: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        let (origin, copy) = (top.join("mój projekt"), top.join("the copy"));
        write(&origin, &[(".gitignore", "*\n!.gitignore\n!/app/\n!/app/code\n"), ("app/code", "1")]);
        let commit = "git init -q; git add .; git -c user.name=T -c user.email=t@example.com -c commit.gpgSign=false commit -qm Start";
        assert!(Command::new("sh").args(["-ec", commit]).current_dir(&origin).status().unwrap().success());
        let open =
            async |root: &Path| Repo::open(root, &top.join("private"), &top.join("store")).await.unwrap();
        let repo = open(&origin).await;
        repo.add_worktree(&copy, None, &repo.commit_of("HEAD").await.unwrap()).await.unwrap();
        write(&origin, ignored);
        let furnisher = Furnisher {
            origin: repo,
            origins_own: Furnished::default(),
            variables: Vec::new(),
            checkout: open(&copy).await,
            state: top.join("state"),
            copy: Vec::new(),
            has_set_up_command: false,
            takes: |_| true,
            is_scratch: false,
            cancel: Default::default(),
        };
        Self { _folder: folder, top, origin, copy, furnisher }
    }

    async fn furnish(&self) -> Furnished {
        self.furnisher.furnish(&self.furnisher.checkout.head_tree().await.unwrap()).await.unwrap()
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.copy.join(path)).ok()
    }
}

#[tokio::test]
async fn small_ignored_files_come_with_their_modes_and_the_rest_stays_behind() {
    let project = Project::with(&[
        (".env", "KEY=1"),
        ("app/node_modules/a/index.js", "a"),
        ("dist/a.js", "a"),
        ("dist/__pycache__/a.pyc", ""),
        ("build/CMakeCache.txt", ""),
        ("data/small", "1"),
        ("clone/.git/HEAD", ""),
    ])
    .await;
    fs::File::create(project.origin.join("data/large")).unwrap().set_len(21 << 20).unwrap();
    fs::set_permissions(project.origin.join(".env"), fs::Permissions::from_mode(0o600)).unwrap();
    assert!(Command::new("mkfifo").arg(project.origin.join("dist/pipe")).status().unwrap().success());
    let furnished = project.furnish().await;
    for path in [".env", "app/node_modules/a/index.js", "dist/a.js"] {
        assert_eq!(project.copy.join(path).metadata().unwrap().nlink(), 1, "{path}");
    }
    assert_eq!(project.copy.join(".env").metadata().unwrap().mode() & 0o777, 0o600);
    for path in ["dist/__pycache__", "dist/pipe", "build", "data", "clone"] {
        assert!(!project.copy.join(path).exists(), "{path}");
    }
    assert_eq!(furnished.left_behind, ["clone", "data"]);
}

#[tokio::test]
async fn a_second_call_brings_what_is_missing_and_replaces_nothing() {
    let project =
        Project::with(&[(".env", "1"), ("local.cfg", "1"), ("node_modules/a", "1"), ("vendor/b", "1")]).await;
    project.furnish().await;
    write(&project.copy, &[(".env", "22"), ("node_modules/a", "22"), ("report.txt", "")]);
    fs::remove_dir_all(project.copy.join("vendor")).unwrap();
    write(&project.origin, &[("local.cfg", "the user's, later")]);
    project.furnish().await;
    let texts = [".env", "node_modules/a", "vendor/b"].map(|path| project.read(path).unwrap());
    assert_eq!(texts, ["22", "22", "1"]);

    let furnished = Furnished::load(&project.furnisher.state);
    let unchanged =
        ["local.cfg", "vendor/b", ".env", "report.txt"].map(|path| furnished.is_unchanged(path.as_ref()));
    assert_eq!(unchanged, [true, true, false, false]);
}

#[tokio::test]
async fn a_scratch_checkout_follows_the_origin_and_writes_through_no_link() {
    let mut project =
        Project::with(&[(".env", "1"), ("node_modules/a/x", "1"), ("node_modules/b/x", "1")]).await;
    project.furnisher.is_scratch = true;
    fs::create_dir(project.copy.join("node_modules")).unwrap();
    symlink(project.origin.join("node_modules/a"), project.copy.join("node_modules/a")).unwrap();
    project.furnish().await;
    assert!(!project.copy.join("node_modules/a").is_symlink());
    assert!(project.origin.join("node_modules/a/x").exists());

    write(&project.origin, &[(".env", "22"), ("node_modules/a/x", "22")]);
    fs::remove_dir_all(project.origin.join("node_modules/b")).unwrap();
    project.furnish().await;
    let texts = [".env", "node_modules/a/x", "node_modules/b/x"].map(|path| project.read(path));
    assert_eq!(texts, [Some("22".into()), Some("22".into()), None]);
}

#[tokio::test]
async fn an_environment_behind_a_link_is_copied_and_names_the_copy() {
    let project = Project::with(&[]).await;
    let (real, app) = (project.top.join("env"), project.origin.join("app").display().to_string());
    let packages = "lib/python3.11/site-packages";
    let (link, list) = (format!("{packages}/app.egg-link"), format!("{packages}/easy-install.pth"));
    write(&real, &[("pyvenv.cfg", ""), (&link, &format!("{app}\n.")), (&list, &format!("{app}\r\n"))]);
    symlink(&real, project.origin.join(".venv")).unwrap();
    let furnished = project.furnish().await;

    assert!(!project.copy.join(".venv").is_symlink());
    for file in [link, list] {
        let text = project.read(&format!(".venv/{file}")).unwrap();
        assert_eq!(Path::new(text.lines().next().unwrap()), project.copy.join("app"));
    }
    let given = vec![("PATH".into(), format!("{}/bin:/bin", real.display())), ("PYTHONPATH".into(), app)];
    let variables = furnished.variables(given);
    assert_eq!(variable(&variables, "PATH").unwrap(), format!("{}/.venv/bin:/bin", project.copy.display()));
    assert_eq!(variable(&variables, "PYTHONPATH").unwrap(), format!("{}/app", project.copy.display()));
}

#[tokio::test]
async fn a_set_up_command_finds_no_folder_in_its_way() {
    let mut project = Project::with(&[(".env", "1"), ("node_modules/a", "1"), ("deps/a", "1")]).await;
    project.furnisher.has_set_up_command = true;
    assert_eq!(project.furnish().await.copied, [".env"]);
    assert!(!project.copy.join("node_modules").exists() && !project.copy.join("deps").exists());
}
