//! Repositories that are set up otherwise than git's defaults.

use std::fs;

use crate::project::{Project, commit};

/// Changes `code`, goes back, and commits another change to it.
async fn restore_and_commit(project: &Project) {
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("code", "foul\n");
    repo.door().check_out(&before).await.unwrap();
    assert_eq!(repo.snapshot().await.unwrap(), before);
    assert!(repo.uncommitted_edits().await.unwrap().is_empty());
    project.write("code", "1\n");
    commit(&repo, &before, true).await.unwrap();
    assert_eq!(project.git(&["diff-tree", "--name-only", "HEAD^", "HEAD"]), "code");
}

/// With a submodule `sub`, which holds the file `inner`.
fn with_submodule() -> Project {
    let (project, library) = (Project::with(&[("code", "0\n")]), Project::with(&[("inner", "0")]));
    let source = library.root.to_str().unwrap();
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", source, "sub"]);
    project.git(&["commit", "-qm", "Add the submodule"]);
    project
}

#[tokio::test]
async fn a_sparse_checkout_keeps_untracked_files_outside_its_patterns() {
    let project = Project::with(&[("code", "0\n"), ("near/a", "0"), ("far/b", "0")]);
    project.git(&["sparse-checkout", "set", "--cone", "--sparse-index", "near"]);
    project.write("far/notes", "mine");
    restore_and_commit(&project).await;
    assert_eq!((project.read("far/notes").as_deref(), project.read("far/b")), (Some("mine"), None));
}

#[tokio::test]
async fn a_partial_clone_needs_none_of_the_files_that_it_lacks() {
    let origin = Project::with(&[("code", "0\n"), ("far/b", "never fetched")]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let project = Project::without_git();
    let address = format!("file://{}", origin.root.display());
    project.git(&["clone", "-q", "--filter=blob:none", "--sparse", &address, "."]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("far/new", "1");
    let after = repo.snapshot().await.unwrap();
    assert_eq!(repo.with_files(&before, &after, &["far/new".into()]).await.unwrap(), after);
}

#[tokio::test]
async fn a_restore_leaves_edits_inside_a_submodule() {
    let project = with_submodule();
    project.git(&["config", "submodule.recurse", "true"]);
    project.write("sub/inner", "mine");
    restore_and_commit(&project).await;
    assert_eq!(project.read("sub/inner").unwrap(), "mine");
}

#[tokio::test]
async fn a_submodule_that_moved_is_a_change_even_if_git_is_told_to_ignore_it() {
    let project = with_submodule();
    project.git(&["config", "submodule.sub.ignore", "all"]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    let as_tester = ["-C", "sub", "-c", "user.name=Tester", "-c", "user.email=t@example.com"];
    project.git(
        &[as_tester.as_slice(), &["commit", "-q", "--no-gpg-sign", "--allow-empty", "-m", "Move"]].concat(),
    );
    assert_eq!(repo.changed_paths(&before, &repo.snapshot().await.unwrap()).await.unwrap(), ["sub"]);
}

#[tokio::test]
async fn a_file_restored_with_other_line_endings_is_no_edit() {
    let project = Project::with(&[("code", "0\n")]);
    project.git(&["config", "core.autocrlf", "true"]);
    restore_and_commit(&project).await;
}

#[tokio::test]
async fn settings_for_display_and_speed_change_nothing() {
    let project = Project::with(&[("code", "0\n")]);
    for (key, value) in [
        ("color.ui", "always"),
        ("core.splitIndex", "true"),
        ("core.untrackedCache", "true"),
        ("diff.external", "false"),
        ("diff.noprefix", "true"),
        ("diff.renames", "copies"),
        ("i18n.commitEncoding", "ISO-8859-2"),
        ("log.showSignature", "true"),
        ("status.branch", "true"),
        ("status.showUntrackedFiles", "no"),
    ] {
        project.git(&["config", key, value]);
    }
    project.git(&["update-index", "--split-index"]);
    project.git(&["checkout", "-q", "--detach"]);
    restore_and_commit(&project).await;
    assert!(!project.git(&["cat-file", "commit", "HEAD"]).contains("\nencoding "));
}

#[tokio::test]
async fn a_sha256_repository_lends_its_objects() {
    let project = Project::without_git();
    project.git(&["init", "-q", "--object-format=sha256"]);
    project.write("folder/code", "0");
    let repo = project.open().await;
    let borrower = project.folder.path().join("borrower");
    fs::create_dir(&borrower).unwrap();
    repo.lend_objects(&borrower).await.unwrap();
    project.open_at(&borrower).await.door().check_out(&repo.snapshot().await.unwrap()).await.unwrap();
    assert_eq!(fs::read_to_string(borrower.join("folder/code")).unwrap(), "0");
}

#[tokio::test]
async fn a_rename_by_case_alone_is_seen_undone_and_committed_where_git_ignores_case() {
    let project = Project::with(&[("Cart.py", "0"), ("Lib/tax.py", "1")]);
    project.git(&["config", "core.ignoreCase", "true"]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    let rename = || {
        for (from, to) in [("Cart.py", "cart.py"), ("Lib", "lib")] {
            fs::rename(project.root.join(from), project.root.join(to)).unwrap();
        }
    };
    rename();
    let changed = repo.changed_paths(&before, &repo.snapshot().await.unwrap()).await.unwrap();
    assert_eq!(changed, ["Cart.py", "Lib/tax.py", "cart.py", "lib/tax.py"]);
    repo.door().check_out(&before).await.unwrap();
    assert_eq!(repo.snapshot().await.unwrap(), before);
    rename();
    commit(&repo, &before, true).await.unwrap();
    assert_eq!(project.git(&["ls-tree", "-r", "--name-only", "HEAD"]), "cart.py\nlib/tax.py");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}
