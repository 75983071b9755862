//! What the door finds on disk, beyond the checkpoints.

use std::{fs, os::unix::fs::PermissionsExt};

use umpire_git::{GitError, Head, LeftOut, Purpose, Repo, Shift, Shifted, TreeId, UNTRACKED_FILE_LIMIT};

use crate::project::Project;

async fn shift(repo: &Repo, from: &TreeId, to: &TreeId, purpose: Purpose) -> umpire_git::Result<Shifted> {
    repo.door().shift(Shift { from, to, branch: None, purpose }).await
}

/// The project as it is, and the same with a file at `path`, which is then taken away again.
async fn adding(project: &Project, repo: &Repo, path: &str) -> (TreeId, TreeId) {
    let before = repo.snapshot().await.unwrap();
    project.write(path, "the run's");
    let after = repo.snapshot().await.unwrap();
    repo.door().check_out(&before).await.unwrap();
    (before, after)
}

#[tokio::test]
async fn what_no_checkpoint_holds_refuses_a_landing_and_is_kept_by_an_undo() {
    type Place = fn(&Project);
    let ignored: Place = |project| project.write(".git/info/exclude", "data\n");
    let large: Place = |project| {
        fs::File::options()
            .write(true)
            .open(project.root.join("data"))
            .unwrap()
            .set_len(UNTRACKED_FILE_LIMIT + 1)
            .unwrap()
    };
    let nested: Place = |project| drop(project.git(&["init", "-q", "data"]));
    for (runs, users, hide) in [
        ("data", "data", ignored),
        ("data", "data", large),
        ("data/a", "data", ignored),
        ("data", "data/a", ignored),
        ("data", "data/a", nested),
    ] {
        let project = Project::with(&[("code", "0")]);
        let repo = project.open().await;
        let (before, after) = adding(&project, &repo, runs).await;
        project.write(users, "mine");
        hide(&project);

        let refusal = shift(&repo, &before, &after, Purpose::Land).await;
        assert!(
            matches!(&refusal, Err(GitError::InTheWay(files)) if files == &["data"]),
            "{runs} {users}: {refusal:?}"
        );
        assert!(project.read(users).unwrap().starts_with("mine"));

        let kept = shift(&repo, &before, &after, Purpose::Undo).await.unwrap().kept.unwrap();
        assert_eq!(project.read(runs).unwrap(), "the run's");
        repo.door().put_back(&kept.folder, &[]).await.unwrap();
        assert!(project.read(users).unwrap().starts_with("mine"), "{runs} {users}");
    }
}

#[tokio::test]
async fn a_file_keeps_its_mode_and_its_line_endings_and_a_deleted_one_stays_private() {
    let project = Project::with(&[("code", "0\n"), (".gitattributes", "code text\n")]);
    let mode = |path: &str| fs::metadata(project.root.join(path)).unwrap().permissions().mode() & 0o777;
    for (path, text, mode) in [("code", "1\r\n2\r\n", 0o640), ("key", "k", 0o600)] {
        project.write(path, text);
        fs::set_permissions(project.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("code", "bent\r\n");
    fs::remove_file(project.root.join("key")).unwrap();
    repo.door().check_out(&before).await.unwrap();
    assert_eq!(
        (project.read("code").unwrap().as_str(), mode("code"), mode("key")),
        ("1\r\n2\r\n", 0o640, 0o600)
    );
}

#[tokio::test]
async fn what_a_filter_strips_is_kept_before_the_file_is_replaced() {
    let project = Project::with(&[("book", "cell\n"), (".gitattributes", "book filter=strip\n")]);
    project.git(&["config", "filter.strip.clean", "grep -v output"]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("book", "bent\noutput of a long night\n");
    let kept = repo.door().check_out(&before).await.unwrap().kept.unwrap();
    assert!(fs::read_to_string(kept.folder.join("book")).unwrap().contains("a long night"));
}

#[tokio::test]
async fn a_change_that_cannot_be_written_whole_changes_nothing() {
    let project = Project::with(&[("a", "0"), ("b", "0"), (".gitattributes", "b filter=broken\n")]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    for (key, value) in [("clean", "cat"), ("smudge", "false"), ("required", "true")] {
        project.git(&["config", &format!("filter.broken.{key}"), value]);
    }
    ["a", "b"].into_iter().for_each(|path| project.write(path, "1"));
    assert!(repo.door().check_out(&before).await.is_err());
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), " M a\n M b");
}

/// A landing of `a` and `b` that the door has recorded, and the branch that it goes to.
async fn interrupted_landing() -> (Project, Head) {
    let project = Project::with(&[("a", "0\n"), ("b", "0\n")]);
    let repo = project.open().await;
    let (head, from) = (repo.head().await.unwrap(), repo.snapshot().await.unwrap());
    ["a", "b"].into_iter().for_each(|path| project.write(path, "1\n"));
    project.git(&["commit", "-qam", "Landed"]);
    let (new_head, to) = (repo.head().await.unwrap(), repo.snapshot().await.unwrap());
    project.git(&["reset", "-q", "--hard", "HEAD~"]);
    let intent =
        serde_json::json!({ "from": from, "to": to, "head": head, "new_head": new_head, "purpose": "Land" });
    fs::write(project.folder.path().join("private/intent.json"), intent.to_string()).unwrap();
    project.git(&["read-tree", new_head.commit.as_ref().unwrap().as_str()]);
    (project, new_head)
}

#[tokio::test]
async fn a_landing_that_was_killed_is_taken_back_before_its_branch_moved_and_finished_after() {
    let (project, _) = interrupted_landing().await;
    project.open().await.door().finish_interrupted().await.unwrap();
    assert_eq!(
        (project.git(&["status", "--porcelain"]).as_str(), project.read("a").unwrap().as_str()),
        ("", "0\n")
    );

    let (project, landed) = interrupted_landing().await;
    project.git(&["update-ref", "HEAD", landed.commit.unwrap().as_str()]);
    project.write("a", "1\n");
    project.write("b", "0\ntyped since\n");
    project.open().await.door().finish_interrupted().await.unwrap();
    assert_eq!(project.git(&["status", "--porcelain"]), " M b");
    assert_eq!(project.read("b").unwrap(), "1\ntyped since\n");
}

#[tokio::test]
async fn a_branch_that_has_moved_is_left_with_its_files() {
    let project = Project::with(&[("a", "0")]);
    let repo = project.open().await;
    let start = repo.head().await.unwrap();
    let (before, after) = adding(&project, &repo, "new").await;
    let mut heads = Vec::new();
    for subject in ["The run's", "Mine"] {
        project.git(&["commit", "-q", "--allow-empty", "-m", subject]);
        heads.push(repo.head().await.unwrap());
    }
    let landing =
        Shift { from: &before, to: &after, branch: Some((&start, &heads[0])), purpose: Purpose::Land };
    assert!(matches!(repo.door().shift(landing).await, Err(GitError::BranchMoved)));
    assert_eq!((repo.head().await.unwrap(), project.read("new")), (heads[1].clone(), None));
}

#[tokio::test]
async fn private_files_are_left_out_also_under_another_name() {
    let project = Project::with(&[("code", "0\n"), ("test.pem", "-----BEGIN PRIVATE KEY-----\n")]);
    project.write("local.cfg", "mine\n");
    project.write("diary", "dear diary\n");
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    for (path, text) in [
        ("code", "1\n"),
        ("local.cfg", "mine\nmore\n"),
        ("api/.env.local", "A=1"),
        ("dump", &"x".repeat(11 << 20)),
    ] {
        project.write(path, text);
    }
    for (from, to) in [("diary", "docs.md"), ("test.pem", "moved.pem")] {
        fs::rename(project.root.join(from), project.root.join(to)).unwrap();
    }
    let committed = repo.head_tree().await.unwrap();
    let fit = repo.committable(&committed, &before, &repo.snapshot().await.unwrap()).await.unwrap();
    assert_eq!(repo.changed_paths(&committed, &fit.tree).await.unwrap(), ["code", "moved.pem", "test.pem"]);
    let expected = [
        ("api/.env.local", LeftOut::Secret),
        ("docs.md", LeftOut::Untracked),
        ("dump", LeftOut::Large),
        ("local.cfg", LeftOut::Untracked),
    ];
    assert_eq!(fit.left_out, expected.map(|(path, why)| (path.to_owned(), why)).into());
}
