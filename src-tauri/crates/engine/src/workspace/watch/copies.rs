//! The user's last version of files that no checkpoint holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use umpire_git::{copy_flushed, is_same};

use super::stamp::Stamp;
use crate::error::{Error, Result};
use crate::home::short_name;

/// Past either, a file gets a hard link, which takes no room and outlives only a deletion.
const LARGEST_COPY: u64 = 1 << 20;
const ALL_COPIES: u64 = 32 << 20;

/// Shorter files are alike by chance.
const SHORTEST_TWIN: u64 = 8;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Copies(BTreeMap<String, Known>);

#[derive(Serialize, Deserialize)]
struct Known {
    stamp: Option<Stamp>,
    /// Unless the player made the file.
    is_users: bool,
    copied_bytes: u64,
    is_touched: bool,
}

/// A file that the player has made, changed or deleted.
pub(super) struct Touched {
    pub path: PathBuf,
    pub is_users: bool,
    /// Missing where neither a copy nor a link could be made.
    pub copy: Option<PathBuf>,
}

impl Touched {
    pub fn is_gone(&self) -> bool {
        Stamp::of(&self.path).is_none()
    }

    pub fn is_as_it_was(&self) -> bool {
        self.copy.as_ref().map_or(!self.is_users && self.is_gone(), |copy| is_same(copy, &self.path))
    }
}

impl Copies {
    /// Copies into `folder` what the user has changed among `listed` and the files listed before. Returns whether anything had changed.
    /// A file whose author is not known yet waits for the next look.
    pub fn look(
        &mut self,
        folder: &Path,
        listed: Vec<PathBuf>,
        mut is_players: impl FnMut(&Path) -> Option<bool>,
    ) -> Result<bool> {
        let listed: BTreeSet<_> =
            listed.into_iter().filter_map(|path| path.into_os_string().into_string().ok()).collect();
        let mut copied: u64 = self.0.values().map(|known| known.copied_bytes).sum();
        let mut has_changed = false;
        for name in listed.iter().chain(self.0.keys()).cloned().collect::<BTreeSet<_>>() {
            let (path, known) = (Path::new(&name), self.0.get(&name));
            let stamp = Stamp::of(path);
            if stamp == known.and_then(|known| known.stamp) {
                continue;
            }
            let Some(is_players) = is_players(path) else { continue };
            has_changed = true;
            if is_players || known.is_some_and(|known| known.is_touched) {
                let new = Known { stamp, is_users: false, copied_bytes: 0, is_touched: true };
                let known = self.0.entry(name).or_insert(new);
                (known.stamp, known.is_touched) = (stamp, true);
                continue;
            }
            let copy = folder.join(short_name(path));
            let _ = fs::remove_file(&copy);
            copied -= self.0.remove(&name).map_or(0, |known| known.copied_bytes);
            let Some(Stamp { bytes, .. }) = stamp else { continue };
            let is_small = bytes <= LARGEST_COPY && copied + bytes <= ALL_COPIES;
            let made = match () {
                () if path.is_symlink() => copy_flushed(path, &copy),
                () if is_small => fs::copy(path, &copy).map(drop),
                () => fs::hard_link(path, &copy),
            };
            // A file that cannot be read, or linked from another disk, is no reason to stop.
            if let Some(error) = made.err().filter(|error| error.kind() == std::io::ErrorKind::StorageFull) {
                return Err(Error::at(&copy)(error));
            }
            let copied_bytes = if is_small { bytes } else { 0 };
            copied += copied_bytes;
            // A new link changes the stamp.
            let stamp = if is_small { stamp } else { Stamp::of(path) };
            self.0.insert(name, Known { stamp, is_users: true, copied_bytes, is_touched: false });
        }
        Ok(has_changed)
    }

    pub fn touched(&self, folder: &Path) -> Vec<Touched> {
        let touched = self.0.iter().filter(|(_, known)| known.is_touched);
        let described = touched.map(|(name, known)| {
            let copy = Some(folder.join(short_name(name.as_ref())))
                .filter(|copy| known.is_users && Stamp::of(copy).is_some());
            Touched { path: name.into(), is_users: known.is_users, copy }
        });
        described.collect()
    }

    /// Whether `file` holds just what one of the user's did.
    pub fn has_twin(&self, folder: &Path, file: &Path) -> bool {
        let Some(bytes) = Stamp::of(file).map(|stamp| stamp.bytes).filter(|bytes| *bytes >= SHORTEST_TWIN)
        else {
            return false;
        };
        let mut alike =
            self.0.iter().filter(|(_, known)| known.is_users && [0, bytes].contains(&known.copied_bytes));
        alike.any(|(name, _)| is_same(&folder.join(short_name(name.as_ref())), file))
    }

    /// Ends the matter of a touched file. What is there now is the user's at the next look, or stays the player's.
    pub fn settle(&mut self, path: &Path, is_users: bool) {
        let name = path.to_string_lossy().into_owned();
        match Stamp::of(path).filter(|_| !is_users) {
            None => self.0.remove(&name),
            stamp => self.0.insert(name, Known { stamp, is_users, copied_bytes: 0, is_touched: false }),
        };
    }
}

/// Whether `now` lacks a line that `earlier` has and `common` has not.
pub(super) fn has_lost_lines(common: &[u8], earlier: &[u8], now: &[u8]) -> bool {
    let lines = |text| <[u8]>::split(text, |byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let known: std::collections::HashSet<_> = lines(common).chain(lines(now)).collect();
    lines(earlier).any(|line| !line.is_empty() && !known.contains(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_version_is_kept_until_the_author_of_a_change_is_known() {
        let folder = tempfile::tempdir().unwrap();
        let (mut copies, file) = (Copies::default(), folder.path().join(".env"));
        for (text, is_players) in
            [("mine", Some(false)), ("the player's", None), ("the player's", Some(true))]
        {
            fs::write(&file, text).unwrap();
            copies.look(folder.path(), vec![file.clone()], |_| is_players).unwrap();
        }
        let copy = copies.touched(folder.path()).remove(0).copy.unwrap();
        assert_eq!(fs::read_to_string(copy).unwrap(), "mine");
    }
}
