use umpire_git::{ChangeKind, LineKind};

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
    repo.restore(&merged.tree).await.unwrap();
    assert_eq!(project.read("apart").unwrap(), "one\n2\n3\n4\nfive\n");
    assert!(project.read("same").unwrap().starts_with("<<<<<<< current\nours\n"));
}

#[tokio::test]
async fn changing_every_file_of_one_tree_gives_the_other() {
    let project = Project::with(&[("a", "0")]);
    let repo = project.open().await;
    let mut before = repo.snapshot().await.unwrap();
    for mut random in umpire_seeded::cases(15) {
        for top in ["a", "b", "a.b"].map(|name| project.root.join(name)) {
            let _ = std::fs::remove_file(&top).or_else(|_| std::fs::remove_dir_all(&top));
        }
        for _ in 0..random.usize(..6) {
            let path = project
                .root
                .join(umpire_seeded::text(&mut random, &["a/", "b/", "a.b/"], 1..4).trim_end_matches('/'));
            // A path that clashes with an earlier one is passed over.
            let _ = std::fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| std::fs::write(path, [random.u8(..2)]));
        }
        let after = repo.snapshot().await.unwrap();
        let paths = repo.changed_paths(&before, &after).await.unwrap();
        assert_eq!(repo.with_files(&before, &after, &paths).await.unwrap(), after, "{paths:?}");
        before = after;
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
