//! Letter case on a disk that ignores it. Git sees no rename from `Cart.py` to `cart.py` there, so a
//! commit would keep the old name beside code that needs the new one.

use std::{collections::HashMap, path::Path};

use crate::{
    Repo, Result,
    changes::folders_of,
    command::{records, text},
};

pub(crate) struct Renamed {
    pub from: Vec<u8>,
    pub to: Vec<u8>,
}

/// The files and folders that the disk spelt otherwise than the index at the first look, each with the
/// index's spelling. Git has hidden these from the user all along, so they are no change.
#[derive(Default)]
pub(crate) struct Spellings(Option<HashMap<Vec<u8>, Vec<u8>>>);

/// The same for all spellings of a path.
pub(crate) fn folded(path: &[u8]) -> String {
    text(path).to_lowercase()
}

fn with_folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    folders_of(path).chain([path])
}

impl Spellings {
    /// The name for the index. A new file joins its folder as that is spelt there.
    pub fn as_indexed(&self, on_disk: &[u8]) -> Vec<u8> {
        let known = with_folders(on_disk).filter_map(|start| Some((start, self.0.as_ref()?.get(start)?)));
        known.last().map_or(on_disk.to_vec(), |(start, indexed)| [indexed, &on_disk[start.len()..]].concat())
    }

    /// `unindexed` are the files on disk that the index lacks in that very spelling.
    fn renames(&mut self, unindexed: &[&[u8]], indexed: &[&[u8]]) -> Vec<Renamed> {
        let indexed: HashMap<_, _> = indexed.iter().map(|path| (folded(path), *path)).collect();
        let pairs = unindexed.iter().filter_map(|path| Some((*path, *indexed.get(&folded(path))?)));
        if self.0.is_none() {
            let starts =
                pairs.flat_map(|(on_disk, indexed)| with_folders(on_disk).zip(with_folders(indexed)));
            let differing = starts.filter(|(on_disk, indexed)| on_disk != indexed);
            self.0 = Some(differing.map(|(on_disk, indexed)| (on_disk.to_vec(), indexed.to_vec())).collect());
            return Vec::new();
        }
        let renamed =
            pairs.map(|(on_disk, indexed)| Renamed { from: indexed.to_vec(), to: self.as_indexed(on_disk) });
        renamed.filter(|renamed| renamed.from != renamed.to).collect()
    }
}

impl Repo {
    pub(crate) async fn ignores_case(&self) -> Result<bool> {
        let setting = self.git(&["config", "--type=bool", "core.ignoreCase"]).line_if_any().await?;
        Ok(setting.as_deref() == Some("true"))
    }

    /// The files of `index` whose names have changed by case alone.
    pub(crate) async fn renamed_by_case(
        &self,
        index: &Path,
        spellings: &mut Spellings,
    ) -> Result<Vec<Renamed>> {
        let others = ["-c", "core.ignoreCase=false", "ls-files", "-z", "--others", "--exclude-standard"];
        let others = self.git_with_store(&others).index(index).bytes().await?;
        let unindexed: Vec<_> = records(&others).filter(|path| !self.is_own(path)).collect();
        let indexed = match unindexed.is_empty() {
            true => Vec::new(),
            false => self.git_with_store(&["ls-files", "-z"]).index(index).bytes().await?,
        };
        Ok(spellings.renames(&unindexed, &records(&indexed).collect::<Vec<_>>()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renames(spellings: &mut Spellings, unindexed: &[&str]) -> Vec<[String; 2]> {
        let indexed = ["src/Cart.py", "src/tax.py", "Été.md"].map(str::as_bytes);
        let unindexed: Vec<_> = unindexed.iter().map(|path| path.as_bytes()).collect();
        spellings.renames(&unindexed, &indexed).iter().map(|one| [text(&one.from), text(&one.to)]).collect()
    }

    #[test]
    fn only_a_spelling_that_changes_after_the_first_look_is_a_rename() {
        let spellings = &mut Spellings::default();
        for _ in 0..2 {
            assert!(renames(spellings, &["Src/Cart.py", "Src/tax.py", "notes"]).is_empty());
        }
        assert_eq!(
            renames(spellings, &["Src/cart.py", "Src/tax.py", "été.md"]),
            [["src/Cart.py", "src/cart.py"], ["Été.md", "été.md"]]
        );
        assert_eq!(spellings.as_indexed(b"Src/new/file.py"), b"src/new/file.py");
    }
}
