use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use crate::project::Project;

#[tokio::test]
async fn a_folder_without_git_is_checkpointed_and_stays_without() {
    let project = Project::without_git();
    project.write("a.txt", "one\r\n");
    project.write(".gitattributes", "* text eol=lf\n");
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("a.txt", "two\n");
    project.write("new/b.txt", "b");
    repo.door().check_out(&before).await.unwrap();
    assert_eq!(project.read("a.txt").unwrap(), "one\r\n");
    assert!(!project.root.join("new").exists() && !project.root.join(".git").exists());
    assert!(!repo.is_repository());
}

#[tokio::test]
async fn a_restore_keeps_staged_unstaged_untracked_and_ignored_work() {
    let project = Project::with(&[("staged", "0"), ("unstaged", "0"), ("code", "0"), (".gitignore", "")]);
    project.write("staged", "1");
    project.git(&["add", "staged"]);
    for (path, text) in [("unstaged", "1"), ("notes.txt", "n"), (".gitignore", "data/\n"), ("data/big", "d")]
    {
        project.write(path, text);
    }
    let status = project.git(&["status", "--porcelain"]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();

    for (path, text) in [(".gitignore", ""), ("code", "bent"), ("extra", "x")] {
        project.write(path, text);
    }
    project.git(&["add", "code", "extra"]);
    repo.door().check_out(&before).await.unwrap();

    assert_eq!(project.git(&["status", "--porcelain"]), status);
    assert_eq!(project.read("data/big").unwrap(), "d");
    assert_eq!(repo.snapshot().await.unwrap(), before);
}

#[tokio::test]
async fn a_change_hidden_from_git_is_seen() {
    let project = Project::with(&[("a", "0"), ("b", "0")]);
    project.write("untracked", "0");
    project.git(&["update-index", "--assume-unchanged", "a"]);
    project.git(&["update-index", "--skip-worktree", "b"]);
    let repo =
        project.open().await.keeping_ignored(|path| path == "hidden/" || path.ends_with("conftest.py"));
    let before = repo.snapshot().await.unwrap();
    project.write(".git/info/exclude", "untracked\nhidden/\n");
    for path in ["a", "b", "untracked", "hidden/conftest.py", "hidden/other"] {
        project.write(path, "1");
    }
    let after = repo.snapshot().await.unwrap();
    assert_eq!(
        repo.changed_paths(&before, &after).await.unwrap(),
        ["a", "b", "hidden/conftest.py", "untracked"]
    );
}

#[tokio::test]
async fn own_folders_and_caches_are_outside_checkpoints_and_restores() {
    let project = Project::with(&[(".hermes-coding/state.json", "0"), ("api/code", "0")]);
    let repo = project.open_at(&project.root.join("api")).await;
    let before = repo.snapshot().await.unwrap();
    let outside =
        [".hermes-coding/state.json", "api/collab_logs/log", "__pycache__/a.pyc", "target/CACHEDIR.TAG"];
    for path in outside {
        project.write(path, "1");
    }
    assert_eq!(repo.snapshot().await.unwrap(), before);
    assert!(repo.uncommitted_edits().await.unwrap().is_empty());
    project.write("api/code", "1");
    repo.door().check_out(&repo.tree_of("HEAD").await.unwrap()).await.unwrap();
    assert_eq!(project.read("api/code").unwrap(), "0");
    assert!(outside.iter().all(|path| project.read(path).unwrap() == "1"));
}

#[tokio::test]
async fn odd_names_and_a_file_that_becomes_a_folder_come_back() {
    let names = ["--force", ":(top)x", "two\nlines", "*", "was-file", "was-folder/a"];
    let project = Project::with(&names.map(|name| (name, "old")));
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    fs::remove_file(project.root.join("was-file")).unwrap();
    fs::remove_dir_all(project.root.join("was-folder")).unwrap();
    for name in ["--force", ":(top)x", "two\nlines", "*", "was-file/a", "was-folder", ".gitignore", ":new"] {
        project.write(name, "new");
    }
    // Some file systems refuse a name that is not UTF-8.
    let _ = fs::write(project.root.join(OsStr::from_bytes(b"caf\xe9")), "new");
    let after = repo.snapshot().await.unwrap();
    repo.door().check_out(&before).await.unwrap();
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    let read = repo.read_files(&after, &["two\nlines", "absent", "was-file", "*"]).await.unwrap();
    assert_eq!(read, [Some(b"new".to_vec()), None, None, Some(b"new".to_vec())]);
}

#[tokio::test]
async fn keeping_work_needs_no_identity_signer_hook_or_index() {
    let project = Project::with(&[("a", "0")]);
    project.script("signer", "sleep 600");
    project.script(".git/hooks/reference-transaction", "exit 1");
    for (key, value) in [("commit.gpgSign", "true"), ("gpg.program", "./signer"), ("user.name", "")] {
        project.git(&["config", key, value]);
    }
    project.write(".git/index.lock", "someone else's");
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("a", "1");
    let after = repo.snapshot().await.unwrap();
    let shown = repo.commit_to_show(&repo.head().await.unwrap(), &before, &after, "A foul").await.unwrap();
    let kept = repo.door().keep_commit("run/1", &shown.unwrap()).await.unwrap();
    assert_eq!(project.git(&["show", "--format=%an %s", "--name-only", &kept]), "Umpire A foul\n\na");
    assert_eq!(project.read(".git/index.lock").unwrap(), "someone else's");
    assert!(repo.check_identity().await.is_err());
}

#[tokio::test]
async fn checkpoints_never_get_in_the_way_of_the_users_commits() {
    let project = std::sync::Arc::new(Project::with(&[("a", "0")]));
    let repo = project.open().await;
    let start = repo.snapshot().await.unwrap();
    let user = project.clone();
    let committing = std::thread::spawn(move || {
        for count in 1..=200 {
            user.git(&["commit", "-q", "--allow-empty", "-m", &count.to_string()]);
        }
    });
    project.write("b", "1");
    while !committing.is_finished() {
        assert_eq!(repo.diff(&start, &repo.snapshot().await.unwrap(), None).await.unwrap().len(), 1);
        repo.uncommitted_edits().await.unwrap();
    }
    committing.join().unwrap();
    assert_eq!(project.git(&["rev-list", "--count", "HEAD"]), "201");
}

#[tokio::test]
async fn a_checkpoint_is_outside_the_repository_and_outlives_its_history() {
    let project = Project::with(&[("a", "0"), ("b", "committed")]);
    let repo = project.open().await;
    project.write("a", "private");
    let tree = repo.snapshot().await.unwrap();
    assert_eq!(project.git(&["fsck", "--unreachable"]), "");
    project.git(&["rm", "-qf", "a", "b"]);
    project.git(&["commit", "-q", "--amend", "--allow-empty", "-m", "Nothing"]);
    project.git(&["reflog", "expire", "--expire=now", "--all"]);
    project.git(&["gc", "-q", "--prune=now"]);
    repo.door().check_out(&tree).await.unwrap();
    assert_eq!([project.read("a").unwrap(), project.read("b").unwrap()], ["private", "committed"]);
}

#[tokio::test]
async fn the_store_drops_only_what_no_checkpoint_needs() {
    let project = Project::with(&[("a", "0")]);
    let repo = project.open().await;
    let mut trees = Vec::new();
    for text in ["needed", "spare"] {
        project.write("a", text);
        trees.push(repo.snapshot().await.unwrap());
    }
    let in_use = project.open().await;
    repo.hold_only([&trees[0]]).await.unwrap();
    assert!(repo.list_files(&trees[1]).await.is_ok());
    drop(in_use);
    repo.hold_only([&trees[0]]).await.unwrap();
    assert_eq!(repo.read_files(&trees[0], &["a"]).await.unwrap(), [Some(b"needed".to_vec())]);
    assert!(repo.list_files(&trees[1]).await.is_err());
}

#[tokio::test]
async fn a_folder_that_becomes_a_link_comes_back() {
    let project = Project::with(&[("lib/a", "0")]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    fs::rename(project.root.join("lib"), project.root.join("moved")).unwrap();
    std::os::unix::fs::symlink("moved", project.root.join("lib")).unwrap();
    let after = repo.snapshot().await.unwrap();
    repo.door().check_out(&before).await.unwrap();
    assert_eq!(repo.list_files(&after).await.unwrap(), ["lib", "moved/a"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

#[tokio::test]
async fn what_a_crash_left_is_removed_and_an_index_in_use_is_not() {
    let project = Project::with(&[("a", "0")]);
    let private = project.folder.path().join("private");
    fs::create_dir_all(private.join("scratch-left")).unwrap();
    let repo = project.open().await;
    assert!(!private.join("scratch-left").exists());
    let before = repo.snapshot().await.unwrap();
    project.open().await;
    project.write("b", "1");
    assert_eq!(repo.changed_paths(&before, &repo.snapshot().await.unwrap()).await.unwrap(), ["b"]);
}
