//! Puts work that was set aside back into the tree, as edits of the user's own.

use std::path::Path;

use umpire_git::{ChangeKind, Kept, Purpose, Repo, Shift, TreeId, Winner};

use super::Umpire;
use crate::error::{Error, Result};
use crate::model::{BringBack, Fit, ReturningFile, RunAction, RunState, SetAside};
use crate::text::listed;

/// What a request would do to the working tree as it is now.
struct Return {
    files: Vec<ReturningFile>,
    /// The tree before and after, where checkpoints hold the work.
    trees: Option<(TreeId, TreeId)>,
}

impl Umpire {
    /// What `bring_back` would do to each file, were it to replace the lines that clash. It changes nothing.
    pub async fn preview_bring_back(&self, run: &str, request: &BringBack) -> Result<Vec<ReturningFile>> {
        let state = self.state_allowing(run, RunAction::BringBack).await?;
        let (aside, repo) = (named(&state, request)?, self.working_tree(&state).await?);
        Ok(plan_return(&repo, aside, &request.paths).await?.files)
    }

    /// Returns a line for each file. Where lines clash it changes nothing, unless the request says to replace them.
    pub async fn bring_back(&self, run: &str, request: &BringBack) -> Result<Vec<String>> {
        self.ensure_not_a_player("bring work back").await?;
        let state = self.state_allowing(run, RunAction::BringBack).await?;
        let (aside, repo) = (named(&state, request)?, self.working_tree(&state).await?);
        let door = repo.door();
        let mut kept = door.finish_interrupted().await?;
        let Return { files, trees } = plan_return(&repo, aside, &request.paths).await?;
        let paths = |wanted: fn(&ReturningFile) -> bool| -> Vec<_> {
            files.iter().filter(|file| wanted(file)).map(|file| file.path.clone()).collect()
        };
        let clashing = paths(|file| file.fit == Fit::Clashes);
        if !clashing.is_empty() && !request.replace {
            let why = format!(
                "Nothing was brought back, because the same lines have changed since in {}.",
                listed(clashing.iter())
            );
            return Err(Error::invalid_state(why).next(
                "Leave those files out, or replace the lines that clash, with a copy of yours kept (--replace).",
            ));
        }
        if let Some((from, to)) = &trees {
            // The door itself saves what is in the way and in no checkpoint.
            let is_lost = |file: &ReturningFile| {
                file.fit != Fit::Clean
                    && file.diff.as_ref().is_some_and(|diff| diff.file.kind != ChangeKind::Added)
            };
            kept.extend(door.keep(&paths(is_lost))?);
            kept.extend(door.shift(Shift { from, to, branch: None, purpose: Purpose::Add }).await?.kept);
        } else if let Some(folder) = &aside.folder {
            let only = if request.paths.is_empty() { Vec::new() } else { paths(|_| true) };
            kept.extend(door.put_back(folder, &only).await?);
        }
        let replaced = |Kept { folder, files }: Kept| {
            files.into_iter().map(move |file| {
                format!("{file} (what was there is kept as {})", folder.join(&file).display())
            })
        };
        Ok(paths(|_| true).into_iter().chain(kept.into_iter().flat_map(replaced)).collect())
    }
}

fn named<'a>(state: &'a RunState, request: &BringBack) -> Result<&'a SetAside> {
    let wanted = request.reference.as_deref();
    let is_named =
        |name: &str| wanted.is_none_or(|wanted| name == wanted || name.ends_with(&format!("/{wanted}")));
    state.set_aside.iter().rfind(|aside| is_named(&aside.reference)).ok_or_else(|| {
        Error::not_found(format!("Run {} set nothing aside as {}.", state.id, wanted.unwrap_or_default()))
    })
}

/// Each path is a file or a folder, from the workspace or from the top of the repository.
fn chosen(repo: &Repo, aside: &SetAside, paths: &[String]) -> Result<Vec<String>> {
    let mut files = if paths.is_empty() { aside.files.clone() } else { Vec::new() };
    for path in paths {
        let given = Path::new(path.strip_prefix("./").unwrap_or(if path == "." { "" } else { path }));
        let given = given.strip_prefix(repo.root()).unwrap_or(given);
        let within = |top: &Path| -> Vec<_> {
            aside.files.iter().filter(|file| Path::new(file).starts_with(top)).cloned().collect()
        };
        let found = [within(&Path::new(repo.prefix()).join(given)), within(given)];
        files.extend(found.into_iter().find(|found| !found.is_empty()).ok_or_else(|| {
            Error::not_found(format!("{path} is not part of {}.", aside.reference))
                .next(format!("That holds {}.", listed(aside.files.iter())))
        })?);
    }
    files.sort();
    files.dedup();
    Ok(files)
}

async fn plan_return(repo: &Repo, aside: &SetAside, paths: &[String]) -> Result<Return> {
    let paths = chosen(repo, aside, paths)?;
    let is_there = |path: &str| repo.root().join(path).symlink_metadata().is_ok();
    if aside.folder.is_some() {
        let file = |path: String| ReturningFile {
            fit: if is_there(&path) { Fit::Replaces } else { Fit::Clean },
            diff: None,
            path,
        };
        return Ok(Return { files: paths.into_iter().map(file).collect(), trees: None });
    }
    let (now, after) = (repo.snapshot().await?, repo.with_files(&aside.before, &aside.after, &paths).await?);
    let careful = repo.weave(&now, &aside.before, &after, Winner::Current).await?;
    let (mut tree, mut clashing) = (careful.tree, Vec::new());
    if !careful.tangled.is_empty() {
        let merged = repo.merge(&now, &aside.before, &after).await?;
        let mergeable: Vec<_>;
        (clashing, mergeable) = careful.tangled.into_iter().partition(|path| merged.conflicts.contains(path));
        let forced = repo.weave(&now, &aside.before, &after, Winner::Incoming).await?.tree;
        tree = repo.with_files(&tree, &merged.tree, &mergeable).await?;
        tree = repo.with_files(&tree, &forced, &clashing).await?;
    }
    let mut diffs = std::collections::HashMap::new();
    for diff in repo.diff(&now, &tree, None).await? {
        diffs.extend(diff.file.old_path.clone().map(|old| (old, diff.clone())));
        diffs.insert(diff.file.path.clone(), diff);
    }
    let file = |path: String| {
        let diff = diffs.remove(&path);
        let fit = match &diff {
            None => Fit::Present,
            Some(diff) if clashing.contains(&path) && diff.file.binary => Fit::Replaces,
            Some(_) if clashing.contains(&path) => Fit::Clashes,
            Some(diff) if diff.file.kind == ChangeKind::Added && is_there(&path) => Fit::Replaces,
            Some(_) => Fit::Clean,
        };
        ReturningFile { path, fit, diff }
    };
    Ok(Return { files: paths.into_iter().map(file).collect(), trees: Some((now, tree)) })
}
