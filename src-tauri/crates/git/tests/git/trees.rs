use umpire_git::{ChangeKind, LineKind, Repo, TreeId};
use umpire_seeded::Rng;

use crate::project::Project;

#[tokio::test]
async fn a_diff_has_lines_renames_and_binary_files() {
    let project = Project::with(&[("edited", "a\nb\n"), ("old name", "one\ntwo\nthree\n"), ("gone", "x\n")]);
    let repo = project.open().await;
    let before = repo.snapshot().await.unwrap();
    project.write("edited", "a\nc\n");
    project.write("image", "\0\x01");
    project.git(&["mv", "old name", "new name"]);
    project.git(&["rm", "-q", "gone"]);
    let after = repo.snapshot().await.unwrap();

    let diffs = repo.diff(&before, &after, None).await.unwrap();
    let files: Vec<_> = diffs
        .iter()
        .map(|diff| (diff.file.path.as_str(), diff.file.kind, diff.file.binary, diff.hunks.len()))
        .collect();
    let expected = [
        ("edited", ChangeKind::Modified, false, 1),
        ("gone", ChangeKind::Deleted, false, 1),
        ("image", ChangeKind::Added, true, 0),
        ("new name", ChangeKind::Renamed, false, 0),
    ];
    assert_eq!(files, expected);
    let lines: Vec<_> =
        diffs[0].hunks[0].lines.iter().map(|line| (line.kind, line.new, line.text.as_str())).collect();
    assert_eq!(
        lines,
        [(LineKind::Context, Some(1), "a"), (LineKind::Removed, None, "b"), (LineKind::Added, Some(2), "c")]
    );
    assert_eq!(repo.grep(&after, &["three", "absent"]).await.unwrap(), ["new name"]);
}

#[tokio::test]
async fn a_merge_joins_separate_lines_and_marks_a_conflict() {
    let project = Project::with(&[("apart", "1\n2\n3\n4\n5\n"), ("same", "x\n")]);
    let repo = project.open().await;
    let common = repo.snapshot().await.unwrap();
    project.write("apart", "one\n2\n3\n4\n5\n");
    project.write("same", "ours\n");
    let ours = repo.snapshot().await.unwrap();
    project.write("apart", "1\n2\n3\n4\nfive\n");
    project.write("same", "theirs\n");
    let theirs = repo.snapshot().await.unwrap();

    let merged = repo.merge(&ours, &common, &theirs).await.unwrap();
    assert_eq!(merged.conflicts, ["same"]);
    repo.door().check_out(&merged.tree).await.unwrap();
    assert_eq!(project.read("apart").unwrap(), "one\n2\n3\n4\nfive\n");
    assert!(project.read("same").unwrap().starts_with("<<<<<<< current\nours\n"));
}

/// The project's files are replaced. A path that clashes with an earlier one is passed over.
async fn tree_with(project: &Project, repo: &Repo, files: &[(impl AsRef<str>, u8)]) -> TreeId {
    for top in ["a", "b", "a.b"].map(|name| project.root.join(name)) {
        let _ = std::fs::remove_file(&top).or_else(|_| std::fs::remove_dir_all(&top));
    }
    for (path, content) in files {
        let path = project.root.join(path.as_ref());
        let _ =
            std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, [*content]));
    }
    repo.snapshot().await.unwrap()
}

async fn random_tree(project: &Project, repo: &Repo, random: &mut Rng) -> TreeId {
    let mut files = Vec::new();
    for _ in 0..random.usize(..6) {
        let path = umpire_seeded::text(random, &["a/", "b/", "a.b/"], 1..4);
        files.push((path.trim_end_matches('/').to_owned(), random.u8(..2)));
    }
    tree_with(project, repo, &files).await
}

#[tokio::test]
async fn changing_every_file_of_one_tree_gives_the_other() {
    let project = Project::with(&[("a", "0")]);
    let repo = project.open().await;
    let mut before = repo.snapshot().await.unwrap();
    for mut random in umpire_seeded::cases(15) {
        let after = random_tree(&project, &repo, &mut random).await;
        let paths = repo.changed_paths(&before, &after).await.unwrap();
        assert_eq!(repo.with_files(&before, &after, &paths).await.unwrap(), after, "{paths:?}");
        before = after;
    }
}

#[tokio::test]
async fn a_file_and_a_folder_of_one_name_conflict_and_the_incoming_one_stays() {
    let project = Project::unborn();
    let repo = project.open().await;
    let file = tree_with(&project, &repo, &[("a", 1)]).await;
    let folder = tree_with(&project, &repo, &[("a/b/a", 1)]).await;
    for common in [&[][..], &[("a", 0)], &[("a/b/a", 0)]] {
        let common = tree_with(&project, &repo, common).await;
        for (ours, theirs) in [(&file, &folder), (&folder, &file)] {
            let merged = repo.merge(ours, &common, theirs).await.unwrap();
            assert_eq!(merged.conflicts, ["a", "a/b/a"]);
            assert_eq!(merged.tree, *theirs);
        }
    }
}

#[tokio::test]
async fn a_merge_keeps_each_sides_change_or_names_it_as_a_conflict() {
    let project = Project::unborn();
    let repo = project.open().await;
    for mut random in umpire_seeded::cases(15) {
        let common = random_tree(&project, &repo, &mut random).await;
        let ours = random_tree(&project, &repo, &mut random).await;
        let theirs = random_tree(&project, &repo, &mut random).await;
        let merged = repo.merge(&ours, &common, &theirs).await.unwrap();
        for side in [&ours, &theirs] {
            let undone = repo.changed_paths(side, &merged.tree).await.unwrap();
            let mut lost = repo.changed_paths(&common, side).await.unwrap();
            lost.retain(|path| undone.contains(path) && !merged.conflicts.contains(path));
            assert!(lost.is_empty(), "{lost:?}");
        }
    }
}

#[tokio::test]
async fn a_link_that_both_sides_changed_conflicts_and_holds_no_markers() {
    let project = Project::unborn();
    let repo = project.open().await;
    let (link, mut trees) = (project.root.join("link"), Vec::new());
    for target in ["common", "ours", "theirs"] {
        std::os::unix::fs::symlink(target, &link).unwrap();
        trees.push(repo.snapshot().await.unwrap());
        std::fs::remove_file(&link).unwrap();
    }
    let merged = repo.merge(&trees[1], &trees[0], &trees[2]).await.unwrap();
    assert_eq!(merged.conflicts, ["link"]);
    assert_eq!(merged.tree, trees[2]);
}
