//! What a tree holds.

use crate::{
    Repo, Result, TreeId,
    command::{records, text},
};

impl Repo {
    pub async fn list_files(&self, tree: &TreeId) -> Result<Vec<String>> {
        let output =
            self.git_with_store(&["ls-tree", "-r", "-z", "--name-only", tree.as_str()]).bytes().await?;
        Ok(records(&output).filter(|path| !self.is_own(path)).map(text).collect())
    }

    /// The content of each path, in order. `None` where the tree has no such file.
    pub async fn read_files(&self, tree: &TreeId, paths: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>> {
        let names: Vec<_> = paths.iter().map(|path| format!("{tree}:{}", path.as_ref())).collect();
        let mut objects = Vec::with_capacity(names.len());
        for name in names {
            // The batch is read by lines, so such a name is first turned into an id.
            objects.push(match name.contains(['\n', '\r']) {
                true => self
                    .git_with_store(&["rev-parse", "-q", "--verify", &name])
                    .line_if_any()
                    .await?
                    .unwrap_or_default(),
                false => name,
            });
        }
        self.read_objects("blob", objects).await
    }

    /// The text files that contain any of `literals`.
    pub async fn grep(&self, tree: &TreeId, literals: &[impl AsRef<str>]) -> Result<Vec<String>> {
        if literals.is_empty() {
            return Ok(Vec::new());
        }
        let patterns = literals.iter().map(AsRef::as_ref).collect::<Vec<_>>().join("\n");
        let grep =
            self.git_with_store(&["grep", "-l", "-z", "-I", "-F", "--no-color", "-f", "-", tree.as_str()]);
        let output = grep.input(patterns).bytes_if_any().await?.unwrap_or_default();
        let paths = records(&output).filter_map(|record| record.get(tree.as_str().len() + 1..));
        Ok(paths.filter(|path| !self.is_own(path)).map(text).collect())
    }

    pub(crate) async fn read_objects(
        &self,
        kind: &str,
        names: impl IntoIterator<Item = String>,
    ) -> Result<Vec<Option<Vec<u8>>>> {
        let output = self.batch("--batch", names).await?;
        let mut rest = output.as_slice();
        let mut objects = Vec::new();
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let header = text(&rest[..end]);
            rest = &rest[end + 1..];
            let content = size_in(&header).and_then(|size| rest.get(..size));
            rest = content.and_then(|content| rest.get(content.len() + 1..)).unwrap_or(rest);
            objects.push(content.filter(|_| header.split(' ').nth(1) == Some(kind)).map(<[u8]>::to_vec));
        }
        Ok(objects)
    }

    pub(crate) async fn object_sizes(&self, names: impl IntoIterator<Item = String>) -> Result<Vec<usize>> {
        let output = self.batch("--batch-check", names).await?;
        Ok(text(&output).lines().map(|header| size_in(header).unwrap_or(0)).collect())
    }

    async fn batch(&self, mode: &str, names: impl IntoIterator<Item = String>) -> Result<Vec<u8>> {
        let input: String = names.into_iter().map(|name| name + "\n").collect();
        if input.is_empty() {
            return Ok(Vec::new());
        }
        self.git_with_store(&["cat-file", mode, "--buffer"]).input(input).bytes().await
    }
}

/// A header is `ID TYPE SIZE`, or `NAME missing`.
fn size_in(header: &str) -> Option<usize> {
    header.rsplit(' ').next()?.parse().ok()
}
