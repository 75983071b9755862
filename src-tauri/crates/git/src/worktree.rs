//! Further working trees of one repository.

use std::path::Path;

use crate::{
    Repo, Result,
    command::{Git, records, text},
    error::at,
};

const INCLUDE_FILE: &str = ".worktreeinclude";

impl Repo {
    /// What is ignored, and what is untracked whether ignored or not, here and in these submodules.
    /// A folder has a closing `/`, and its files are not listed.
    pub async fn outside_git(&self, submodules: &[String]) -> Result<(Vec<String>, Vec<String>)> {
        const UNTRACKED: [&str; 4] = ["ls-files", "-z", "--others", "--directory"];
        let untracked = self.git(&UNTRACKED).bytes().await?;
        let (mut ignored, mut untracked) = (
            self.ignored().await?,
            records(&untracked).filter(|path| !self.is_own(path)).map(text).collect::<Vec<_>>(),
        );
        for submodule in submodules {
            for (all, flags) in
                [(&mut ignored, &["--ignored", "--exclude-standard"][..]), (&mut untracked, &[])]
            {
                let listing = Git::new(&self.root().join(submodule), &UNTRACKED).args(flags).bytes().await?;
                all.extend(records(&listing).map(|path| format!("{submodule}/{}", text(path))));
            }
        }
        Ok((ignored, untracked))
    }

    /// Those of these submodules that have edits or untracked files.
    pub async fn edited_submodules(&self, submodules: &[String]) -> Result<Vec<String>> {
        let mut edited = Vec::new();
        for submodule in submodules {
            let status = Git::new(&self.root().join(submodule), &["status", "--porcelain"]).bytes().await?;
            edited.extend((!status.is_empty()).then(|| submodule.clone()));
        }
        Ok(edited)
    }

    /// Copies the untracked files that `.worktreeinclude` or `patterns` name, in the syntax of
    /// `.gitignore`, into another working tree. Returns the paths of those that it lacked.
    pub async fn copy_untracked(&self, patterns: &[String], to: &Path) -> Result<Vec<String>> {
        let mut rules: Vec<_> = patterns.iter().map(|pattern| format!("--exclude={pattern}")).collect();
        if self.root().join(INCLUDE_FILE).is_file() {
            rules.push(format!("--exclude-from={INCLUDE_FILE}"));
        }
        if rules.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.git(&["ls-files", "-z", "--others", "--ignored"]).args(rules).bytes().await?;
        let mut paths: Vec<_> = records(&output).map(text).collect();
        paths.retain(|path| {
            !path.ends_with('/') && !is_beyond_link(to, path) && to.join(path).symlink_metadata().is_err()
        });
        for path in &paths {
            let target = to.join(path);
            copy_entry(&self.root().join(path), &target).map_err(at(target))?;
        }
        Ok(paths)
    }

    /// Git reads the files of every worktree when it adds one, and fails on one that is half made.
    pub(crate) async fn lock_worktrees(&self) -> Result<std::fs::File> {
        crate::private_folder::lock(self.common_dir.join("umpire-worktrees")).await
    }
}

/// The tree that is checked out in `root` may have a link where the user has a folder.
fn is_beyond_link(root: &Path, path: &str) -> bool {
    path.match_indices('/').any(|(end, _)| root.join(&path[..end]).is_symlink())
}

/// A symbolic link stays a link, so nothing outside the project is read.
fn copy_entry(from: &Path, to: &Path) -> std::io::Result<()> {
    if let Some(folder) = to.parent() {
        std::fs::create_dir_all(folder)?;
    }
    match std::fs::read_link(from) {
        Ok(target) => umpire_disk::link_like(from, &target, to),
        Err(_) => std::fs::copy(from, to).map(drop),
    }
}
