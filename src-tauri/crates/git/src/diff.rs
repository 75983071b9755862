//! Diffs as lines, ready to draw.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};
use ts_rs::TS;

use crate::{ChangeKind, FileChange, Repo, Result, TreeId, changes::Blob, command::text};

/// A larger file is listed, but its lines are not shown.
pub const DIFF_FILE_LIMIT: usize = 8 << 20;
const CONTEXT_LINES: usize = 3;
/// Past this, the diff is still right but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    #[serde(flatten)]
    pub file: FileChange,
    pub too_large: bool,
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    /// `@@ -1,2 +1,3 @@`
    pub header: String,
    pub lines: Vec<DiffLine>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DiffLine {
    pub kind: LineKind,
    /// Line numbers from 1, on the sides where the line exists.
    pub old: Option<u32>,
    pub new: Option<u32>,
    /// Without its line ending.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl Repo {
    /// The diff of every changed file, or only of the one at `path`.
    pub async fn diff(&self, before: &TreeId, after: &TreeId, path: Option<&str>) -> Result<Vec<FileDiff>> {
        let mut files = self.detailed_changes(before, after).await?;
        files.retain(|(file, _)| path.is_none_or(|path| file.path == path));
        // An empty name reads as a missing object, which keeps two answers for each file.
        let id = |blob: &Option<Blob>| blob.as_ref().map(|blob| blob.id.clone()).unwrap_or_default();
        let mut ids: Vec<_> =
            files.iter().flat_map(|(_, change)| [id(&change.old), id(&change.new)]).collect();
        let sizes = self.object_sizes(ids.clone()).await?;
        let too_large: Vec<_> =
            sizes.chunks(2).map(|pair| pair.iter().any(|size| *size > DIFF_FILE_LIMIT)).collect();
        for (index, pair) in ids.chunks_mut(2).enumerate() {
            if too_large[index] || files[index].0.binary {
                pair.fill(String::new());
            }
        }
        let contents = self.read_objects("blob", ids).await?;
        let side = |content: &Option<Vec<u8>>| text(content.as_deref().unwrap_or_default());
        let diffs = files.into_iter().zip(too_large).zip(contents.chunks(2));
        Ok(diffs
            .map(|(((file, _), too_large), sides)| FileDiff {
                file,
                too_large,
                hunks: hunks(&side(&sides[0]), &side(&sides[1])),
            })
            .collect())
    }
}

/// The diff of an edit that has not been made. Without `old`, the file is new.
pub fn diff_texts(path: &str, old: Option<&str>, new: &str) -> FileDiff {
    let too_large = old.map_or(0, str::len).max(new.len()) > DIFF_FILE_LIMIT;
    let hunks = if too_large { Vec::new() } else { hunks(old.unwrap_or_default(), new) };
    let count =
        |kind| hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.kind == kind).count() as u32;
    let file = FileChange {
        path: path.into(),
        old_path: None,
        kind: if old.is_some() { ChangeKind::Modified } else { ChangeKind::Added },
        added: count(LineKind::Added),
        removed: count(LineKind::Removed),
        binary: false,
    };
    FileDiff { file, too_large, hunks }
}

fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let number = |index: Option<usize>| index.map(|index| index as u32 + 1);
    let mut unified = diff.unified_diff();
    let hunks = unified.context_radius(CONTEXT_LINES).iter_hunks().map(|hunk| {
        let lines = hunk.iter_changes().map(|change| DiffLine {
            kind: match change.tag() {
                ChangeTag::Equal => LineKind::Context,
                ChangeTag::Insert => LineKind::Added,
                ChangeTag::Delete => LineKind::Removed,
            },
            old: number(change.old_index()),
            new: number(change.new_index()),
            text: change.value().trim_end_matches(['\n', '\r']).to_owned(),
        });
        Hunk { header: hunk.header().to_string(), lines: lines.collect() }
    });
    hunks.collect()
}
