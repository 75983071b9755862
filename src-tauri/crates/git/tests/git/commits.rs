use std::time::Duration;

use umpire_git::{Committed, GitError};

use crate::project::{Project, commit, commit_within};

#[tokio::test]
async fn only_what_the_turn_changed_is_committed() {
    let project =
        Project::with(&[("code", "0"), ("mine", "0"), ("gone", "0"), (".gitignore", "local.ini\n")]);
    project.write("notes.txt", "private");
    project.write("mine", "staged");
    project.git(&["add", "mine"]);
    let repo = project.open().await.keeping_ignored(|path| path == "local.ini");
    let before = repo.snapshot().await.unwrap();
    for path in ["code", "new", "local.ini"] {
        project.write(path, "1");
    }
    std::fs::remove_file(project.root.join("gone")).unwrap();

    let Committed::Done(id) = commit(&repo, &before, true).await.unwrap() else { panic!("no commit") };
    assert_eq!(project.git(&["show", "--format=%an", "--name-status"]), "Tester\n\nM\tcode\nD\tgone\nA\tnew");
    assert_eq!(project.git(&["status", "--porcelain"]), "M  mine\n?? notes.txt");
    let log = repo.log("HEAD^!").await.unwrap();
    assert_eq!((&log[0].id, log[0].subject.as_str()), (&id, "# --amend $(touch x)"));
    assert_eq!(log[0].trailer("umpire-phase").collect::<Vec<_>>(), ["green"]);
    assert_eq!(commit(&repo, &before, true).await.unwrap(), Committed::Nothing);
}

#[tokio::test]
async fn the_first_commit_goes_on_a_new_branch() {
    let project = Project::unborn();
    let repo = project.open().await;
    repo.door().create_branch("umpire/first").await.unwrap();
    let before = repo.snapshot().await.unwrap();
    project.write("a", "1");
    commit(&repo, &before, true).await.unwrap();
    assert_eq!(project.git(&["status", "--porcelain", "--branch"]), "## umpire/first");
    assert!(matches!(repo.door().create_branch("umpire/first").await, Err(GitError::BranchExists(_))));
    for name in ["-D", "a b", "a..b", "HEAD", ""] {
        assert!(matches!(repo.door().create_branch(name).await, Err(GitError::InvalidBranch(_))), "{name}");
    }
}

#[tokio::test]
async fn a_hook_sees_the_staged_change_and_may_refuse_it() {
    let project = Project::with(&[("a", "0")]);
    project.git(&["config", "core.hooksPath", ".git/elsewhere"]);
    project.script(".git/elsewhere/pre-commit", "git diff --cached --name-only; exit 1");
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("a", "1");
    let refused = Committed::Refused { hook: "pre-commit", output: "a\n".into() };
    assert_eq!(commit(&repo, &before, true).await.unwrap(), refused);
    assert_eq!(project.git(&["status", "--porcelain"]), " M a");
    assert!(matches!(commit(&repo, &before, false).await.unwrap(), Committed::Done(_)));
}

#[tokio::test]
async fn a_tree_that_a_hook_rewrote_is_not_committed_until_it_is_offered_again() {
    let project = Project::with(&[("a", "0")]);
    project.script(".git/hooks/pre-commit", "printf formatted > a; git add a");
    project.script(".git/hooks/commit-msg", "echo 'Change-Id: 7' >> \"$1\"");
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("a", "1");
    assert!(matches!(commit(&repo, &before, true).await.unwrap(), Committed::Rewritten { .. }));
    assert_eq!(project.git(&["rev-list", "--count", "HEAD"]), "1");
    assert!(matches!(commit(&repo, &before, true).await.unwrap(), Committed::Done(_)));
    assert_eq!(project.git(&["show", "HEAD:a"]), "formatted");
    assert!(project.git(&["log", "-1", "--format=%B"]).ends_with("Change-Id: 7"));
}

#[tokio::test]
async fn a_held_index_or_a_hanging_signer_commits_nothing() {
    let project = Project::with(&[("a", "0")]);
    project.script(".git/signer", "sleep 600");
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("a", "1");
    project.write(".git/index.lock", "");
    assert!(commit(&repo, &before, true).await.unwrap_err().to_string().contains("index.lock"));
    std::fs::remove_file(project.root.join(".git/index.lock")).unwrap();

    project.git(&["config", "commit.gpgSign", "true"]);
    project.git(&["config", "gpg.program", ".git/signer"]);
    let signed = commit_within(&repo, &before, true, Duration::from_millis(300)).await;
    assert!(matches!(signed, Err(GitError::Unsigned { .. })));
    assert_eq!(project.git(&["rev-list", "--count", "HEAD"]), "1");
}

#[tokio::test]
async fn the_branch_goes_back_and_the_files_stay() {
    let project = Project::with(&[("a", "0")]);
    let repo = project.open().await;
    let head = repo.head().await.unwrap();
    project.write("a", "1");
    project.git(&["commit", "-qam", "By the player"]);
    project.git(&["checkout", "-qb", "other"]);
    repo.door().move_branch(&repo.head().await.unwrap(), &head).await.unwrap();
    assert_eq!(repo.head().await.unwrap(), head);
    assert_eq!(project.git(&["status", "--porcelain", "--branch"]), "## main\n M a");
}

#[tokio::test]
async fn a_worktree_belongs_to_the_same_project_and_gets_the_listed_files() {
    let project =
        Project::with(&[(".gitignore", ".env\ndeps/\nlog\n"), (".worktreeinclude", "\u{feff}.env\r\n")]);
    for path in [".env", "deps/x/index.js", "log"] {
        project.write(path, "1");
    }
    let repo = project.open().await;
    let folder = project.folder.path().join("second");
    repo.add_worktree(&folder, Some("side"), &repo.commit_of("HEAD").await.unwrap()).await.unwrap();
    assert_eq!(repo.copy_untracked(&["deps/".into()], &folder).await.unwrap(), [".env", "deps/x/index.js"]);
    assert!(folder.join("deps/x/index.js").is_file());
    assert_eq!(umpire_git::project_root(&folder).await.unwrap(), repo.root());
    repo.door().remove_worktree(&folder).await.unwrap();
    assert!(!folder.exists());
}

#[tokio::test]
async fn the_users_own_lines_and_files_that_were_ignored_stay_uncommitted() {
    let project = Project::with(&[("code", "1\n2\n3\n4\n5\n"), (".gitignore", ".env\nlib/\n")]);
    for (path, text) in [("code", "mine\n2\n3\n4\n5\n"), (".env", "secret"), ("lib/old", "0")] {
        project.write(path, text);
    }
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    for (path, text) in [("code", "mine\n2\n3\n4\nfive\n"), (".gitignore", ""), ("lib/new", "1")] {
        project.write(path, text);
    }
    let later = std::time::SystemTime::now() + Duration::from_secs(1);
    std::fs::File::open(project.root.join("lib/new")).unwrap().set_modified(later).unwrap();
    commit(&repo, &before, true).await.unwrap();
    assert_eq!(project.git(&["show", "HEAD:code"]), "1\n2\n3\n4\nfive");
    assert_eq!(project.git(&["status", "--porcelain"]), " M code\n?? .env\n?? lib/old");
}

#[tokio::test]
async fn nothing_is_copied_through_a_link_in_the_other_tree() {
    let project = Project::with(&[("a", "0")]);
    project.write("deps/x", "1");
    let (other, outside) = (project.folder.path().join("other"), project.folder.path().join("outside"));
    for folder in [&other, &outside] {
        std::fs::create_dir(folder).unwrap();
    }
    std::os::unix::fs::symlink(&outside, other.join("deps")).unwrap();
    assert!(project.open().await.copy_untracked(&["deps/".into()], &other).await.unwrap().is_empty());
    assert!(!outside.join("x").exists());
}
