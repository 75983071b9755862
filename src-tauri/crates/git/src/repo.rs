use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::sync::Mutex;

use crate::{
    Result,
    checkpoint::PrivateIndex,
    command::{Git, text},
    error::at,
    private_folder::PrivateFolder,
};

/// These are outside checkpoints, diffs, restores and commits.
const OWN_FOLDERS: [&str; 2] = [".hermes-coding/", "collab_logs/"];

type PathTest = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// A working tree. A folder that is no repository gets a hidden one elsewhere, for checkpoints only.
#[derive(Clone)]
pub struct Repo {
    root: PathBuf,
    prefix: String,
    hidden_git_dir: Option<PathBuf>,
    pub(crate) kept_if_ignored: PathTest,
    pub(crate) left_out: PathTest,
    pub(crate) index: Arc<Mutex<Option<PrivateIndex>>>,
    pub(crate) private: Arc<PrivateFolder>,
}

impl Repo {
    /// `private` is a folder outside the project for temporary indexes and the hidden repository.
    pub async fn open(workspace: &Path, private: &Path) -> Result<Self> {
        let workspace = dunce::canonicalize(workspace).map_err(at(workspace))?;
        let private = Arc::new(PrivateFolder::open(private)?);
        let (root, prefix, hidden_git_dir) = match locate(&workspace).await? {
            Some((root, prefix)) => (root, prefix, None),
            None => (workspace, String::new(), Some(hidden_repository(&private.path).await?)),
        };
        Ok(Self {
            root,
            prefix,
            hidden_git_dir,
            private,
            kept_if_ignored: Arc::new(|_| false),
            left_out: Arc::new(|_| false),
            index: Arc::default(),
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

    pub fn is_repository(&self) -> bool {
        self.hidden_git_dir.is_none()
    }

    /// Makes `folder` a repository that reads this one's objects. Safe to repeat.
    pub async fn lend_objects(&self, folder: &Path) -> Result<()> {
        let format = self.git(&["rev-parse", "--show-object-format"]).line().await?;
        Git::new(folder, &["init", "-q", "--template=", "--object-format", &format]).run().await?;
        let objects = self.git_path("objects").await?;
        let alternates = folder.join(".git/objects/info/alternates");
        std::fs::write(&alternates, objects.as_os_str().as_encoded_bytes()).map_err(at(&alternates))
    }

    pub(crate) fn git(&self, arguments: &[&str]) -> Git {
        let git = Git::new(&self.root, arguments);
        match &self.hidden_git_dir {
            Some(git_dir) => git.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", &self.root),
            None => git,
        }
    }

    pub(crate) async fn git_path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(self.git(&["rev-parse", "--git-path", name]).line().await?))
    }

    pub(crate) fn is_own(&self, path: &[u8]) -> bool {
        let in_workspace = path.strip_prefix(self.prefix.as_bytes()).unwrap_or(path);
        OWN_FOLDERS
            .iter()
            .any(|own| path.starts_with(own.as_bytes()) || in_workspace.starts_with(own.as_bytes()))
    }
}

/// The folder that stands for a project: its main working tree, or the folder itself without git.
pub async fn project_root(folder: &Path) -> Result<PathBuf> {
    let folder = dunce::canonicalize(folder).map_err(at(folder))?;
    let Some((root, _)) = locate(&folder).await? else { return Ok(folder) };
    let common = root.join(Git::new(&root, &["rev-parse", "--git-common-dir"]).line().await?);
    let common = dunce::canonicalize(&common).map_err(at(common))?;
    Ok(common.parent().filter(|_| common.ends_with(".git")).map_or(root, Path::to_owned))
}

/// The working tree around `folder`, and the folder's path in it.
async fn locate(folder: &Path) -> Result<Option<(PathBuf, String)>> {
    let git = Git::new(folder, &["rev-parse", "--show-toplevel", "--show-prefix"]);
    let output = git.output().await?;
    if !output.status.success() {
        return match text(&output.stderr).contains("not a git repository") {
            true => Ok(None),
            false => Err(git.failure(&output)),
        };
    }
    let lines = text(&output.stdout);
    let (root, prefix) = lines.split_once('\n').unwrap_or((&lines, ""));
    let prefix = prefix.trim_end_matches('\n');
    // A repository that ignores the folder, as one of dotfiles does, would see none of its changes.
    if !prefix.is_empty() && Git::new(folder, &["check-ignore", "-q", "."]).bytes_if_any().await?.is_some() {
        return Ok(None);
    }
    Ok(Some((dunce::canonicalize(root).map_err(at(root))?, prefix.to_owned())))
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
