use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::Mutex;

use crate::{
    CommitId, Result, TreeId,
    checkpoint::PrivateIndex,
    command::{Git, text},
    door::STAGING_FOLDER,
    error::at,
    private_folder::PrivateFolder,
    store::Store,
};

/// These are outside checkpoints, diffs, restores and commits.
const OWN_FOLDERS: [&str; 3] = [PLAN_FOLDER, "collab_logs/", STAGING_FOLDER];
pub const PLAN_FOLDER: &str = ".hermes-coding/";

type PathTest = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// A working tree. A folder that is no repository gets a hidden one elsewhere, for checkpoints only.
#[derive(Clone)]
pub struct Repo {
    root: PathBuf,
    prefix: String,
    is_hidden: bool,
    pub(crate) git_dir: PathBuf,
    /// What all worktrees share.
    pub(crate) common_dir: PathBuf,
    pub(crate) store: Arc<Store>,
    /// It holds nothing of the user's, so nothing in it is saved or flushed.
    pub(crate) is_scratch: bool,
    pub(crate) kept_if_ignored: PathTest,
    pub(crate) left_out: PathTest,
    pub(crate) index: Arc<Mutex<Option<PrivateIndex>>>,
    pub(crate) private: Arc<PrivateFolder>,
    /// The last commit made here, with its tree, which the next one starts from.
    pub(crate) last_commit: Arc<Mutex<Option<(CommitId, TreeId)>>>,
}

impl Repo {
    /// `private` is a folder outside the project for this working tree's temporary files and its hidden
    /// repository. `store` is one for the checkpoints of all the project's working trees.
    pub async fn open(workspace: &Path, private: &Path, store: &Path) -> Result<Self> {
        Self::open_with(workspace, private, Arc::new(Store::open(store)?)).await
    }

    /// A folder that [`Repo::lend_objects`] has made a repository, in which any checkpoint can be checked out.
    pub async fn open_scratch(&self, workspace: &Path, private: &Path) -> Result<Self> {
        Ok(Self { is_scratch: true, ..Self::open_with(workspace, private, self.store.clone()).await? })
    }

    async fn open_with(workspace: &Path, private: &Path, store: Arc<Store>) -> Result<Self> {
        let workspace = dunce::canonicalize(workspace).map_err(at(workspace))?;
        let private = Arc::new(PrivateFolder::open(private)?);
        let found = locate(&workspace).await?;
        let is_hidden = found.is_none();
        let Location { root, prefix, git_dir, common_dir } = match found {
            Some(location) => location,
            None => {
                let git_dir = hidden_repository(&private.path).await?;
                Location { root: workspace, prefix: String::new(), common_dir: git_dir.clone(), git_dir }
            }
        };
        Ok(Self {
            root,
            prefix,
            is_hidden,
            git_dir,
            common_dir,
            store,
            is_scratch: false,
            private,
            kept_if_ignored: Arc::new(|_| false),
            left_out: Arc::new(|_| false),
            index: Arc::default(),
            last_commit: Arc::default(),
        })
    }

    /// Checkpoints also hold the ignored files that pass `test`. They are still never committed.
    /// An ignored folder is offered first, with a closing `/`, and its files only if it passes.
    pub fn keeping_ignored(mut self, test: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.kept_if_ignored = Arc::new(test);
        self
    }

    /// Checkpoints leave out the untracked files that pass `test`.
    pub fn leaving_out(mut self, test: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.left_out = Arc::new(test);
        self
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The workspace within the root: empty, or a path with a closing `/`.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn workspace(&self) -> PathBuf {
        self.root.join(&self.prefix).components().collect()
    }

    pub fn is_repository(&self) -> bool {
        !self.is_hidden
    }

    /// Makes `folder` a repository that reads this one's objects. Safe to repeat.
    pub async fn lend_objects(&self, folder: &Path) -> Result<()> {
        let format = self.git(&["rev-parse", "--show-object-format"]).line().await?;
        Git::new(folder, &["init", "-q", "--template=", "--object-format", &format]).run().await?;
        let objects = self.common_dir.join("objects");
        let alternates = folder.join(".git/objects/info/alternates");
        std::fs::write(&alternates, objects.as_os_str().as_encoded_bytes()).map_err(at(&alternates))
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Git {
        let git = Git::new(&self.root, arguments);
        if self.is_hidden { git.env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.root) } else { git }
    }

    pub(crate) fn is_own(&self, path: &[u8]) -> bool {
        let in_workspace = path.strip_prefix(self.prefix.as_bytes()).unwrap_or(path);
        OWN_FOLDERS
            .iter()
            .any(|own| path.starts_with(own.as_bytes()) || in_workspace.starts_with(own.as_bytes()))
    }
}

/// Makes `folder` a repository, as the user's own `git init` would.
pub async fn init(folder: &Path) -> Result<()> {
    Git::new(folder, &["init", "-q"]).run().await.map(drop)
}

/// The folder that stands for a project: its main working tree, or the folder itself without git.
pub async fn project_root(folder: &Path) -> Result<PathBuf> {
    let folder = dunce::canonicalize(folder).map_err(at(folder))?;
    let Some(Location { root, common_dir: common, .. }) = locate(&folder).await? else { return Ok(folder) };
    let common = dunce::canonicalize(&common).map_err(at(common))?;
    Ok(common.parent().filter(|_| common.ends_with(".git")).map_or(root, Path::to_owned))
}

struct Location {
    root: PathBuf,
    prefix: String,
    git_dir: PathBuf,
    common_dir: PathBuf,
}

/// The working tree around `folder`.
async fn locate(folder: &Path) -> Result<Option<Location>> {
    let git = Git::new(folder, &["rev-parse", "--path-format=absolute", "--show-toplevel", "--show-prefix"]);
    let git = git.args(["--git-dir", "--git-common-dir"]);
    let output = git.output().await?;
    if !output.status.success() {
        return match text(&output.stderr).contains("not a git repository") {
            true => Ok(None),
            false => Err(git.failure(&output)),
        };
    }
    let lines = text(&output.stdout);
    let [root, prefix, git_dir, common_dir] = lines.lines().collect::<Vec<_>>()[..] else {
        return Err(at(folder)(std::io::Error::other("the path holds a line break")));
    };
    // A repository that ignores the folder, as one of dotfiles does, would see none of its changes.
    if !prefix.is_empty() && Git::new(folder, &["check-ignore", "-q", "."]).bytes_if_any().await?.is_some() {
        return Ok(None);
    }
    let root = dunce::canonicalize(root).map_err(at(root))?;
    Ok(Some(Location { root, prefix: prefix.into(), git_dir: git_dir.into(), common_dir: common_dir.into() }))
}

async fn hidden_repository(private: &Path) -> Result<PathBuf> {
    let git_dir = private.join("checkpoints.git");
    let attributes = git_dir.join("info").join("attributes");
    if !attributes.exists() {
        Git::new(private, &["init", "-q", "--bare", "--template="]).arg(&git_dir).run().await?;
        std::fs::create_dir_all(git_dir.join("info")).map_err(at(&git_dir))?;
        // Files come back byte for byte.
        std::fs::write(&attributes, "* -text -filter -ident -working-tree-encoding\n")
            .map_err(at(attributes))?;
    }
    Ok(git_dir)
}
