//! Follows the `.env` files under the folders that this process works in.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError, Weak},
    time::{Duration, Instant, SystemTime},
};

use super::{Mask, dotenv, masks_for, telling};

/// Bounds on the search, which goes breadth first.
const MOST_FOLDERS: usize = 5000;
const MOST_ENTRIES: usize = 5000;
const LARGEST_FILE: u64 = 1 << 20;
/// So many of the topmost folders are looked at every time. The rest get a twentieth of the time.
const NEAR_FOLDERS: usize = 16;
const LONGEST_REST: Duration = Duration::from_secs(1);
/// A change this soon after another may leave the time of change as it was.
const CLOCK_TICK: Duration = Duration::from_millis(50);
const NOT_THE_PROJECTS: [&str; 6] =
    [".git", "node_modules", "__pycache__", "site-packages", ".tox", ".gradle"];
const MARKS_OF_A_CACHE: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

static WATCHED: Mutex<BTreeMap<PathBuf, Weak<Watch>>> = Mutex::new(BTreeMap::new());

/// The folder is followed for as long as anyone holds this.
pub(super) struct Watch(Mutex<Tree>);

impl Watch {
    pub(super) fn expect(&self, file: &Path, text: &str) {
        if dotenv::is_env_file(&file.file_name().unwrap_or_default().to_string_lossy()) {
            let mut tree = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::make_mut(&mut tree.masks).extend(masks_in(file, text.as_bytes()));
        }
    }
}

pub(super) fn watch(folder: &Path) -> Arc<Watch> {
    let mut watched = WATCHED.lock().unwrap_or_else(PoisonError::into_inner);
    watched.retain(|_, watch| watch.strong_count() > 0);
    watched.get(folder).and_then(Weak::upgrade).unwrap_or_else(|| {
        let tree = Tree { folders: vec![Seen::never(folder.into())], ..Tree::default() };
        let watch = Arc::new(Watch(Mutex::new(tree)));
        watched.insert(folder.into(), Arc::downgrade(&watch));
        watch
    })
}

/// For each followed folder, every secret that its files hold or have held.
pub(super) fn masks() -> Vec<Arc<BTreeSet<Mask>>> {
    let watches: Vec<_> =
        WATCHED.lock().unwrap_or_else(PoisonError::into_inner).values().filter_map(Weak::upgrade).collect();
    watches.iter().map(|watch| watch.0.lock().unwrap_or_else(PoisonError::into_inner).look()).collect()
}

#[derive(Default)]
struct Tree {
    folders: Vec<Seen>,
    files: Vec<Seen>,
    known: HashSet<PathBuf>,
    rests_until: Option<Instant>,
    masks: Arc<BTreeSet<Mask>>,
}

impl Tree {
    fn look(&mut self) -> Arc<BTreeSet<Mask>> {
        let began = Instant::now();
        let is_resting = self.rests_until.is_some_and(|until| began < until);
        let (mut index, known) = (0, self.folders.len());
        while index < self.folders.len() {
            if is_resting && index == NEAR_FOLDERS && index < known {
                index = known;
                continue;
            }
            if self.folders[index].has_changed().is_some() {
                self.list(&self.folders[index].path.clone());
            }
            index += 1;
        }
        if !is_resting {
            self.rests_until = Some(Instant::now() + (began.elapsed() * 20).min(LONGEST_REST));
        }
        for file in &mut self.files {
            // To read a pipe, as a password manager offers one, could wait for ever.
            if file.has_changed().is_some_and(|found| found.is_file() && found.len() <= LARGEST_FILE) {
                let new: Vec<_> =
                    read(&file.path).into_iter().filter(|mask| !self.masks.contains(mask)).collect();
                if !new.is_empty() {
                    Arc::make_mut(&mut self.masks).extend(new);
                }
            }
        }
        self.masks.clone()
    }

    fn list(&mut self, folder: &Path) {
        let entries: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_ENTRIES).collect();
        let is_cache = self.folders[0].path != folder
            && entries.iter().any(|entry| MARKS_OF_A_CACHE.iter().any(|mark| entry.file_name() == *mark));
        for entry in entries.iter().filter(|_| !is_cache) {
            let name = entry.file_name();
            let list = match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                true if self.folders.len() >= MOST_FOLDERS => continue,
                true if NOT_THE_PROJECTS.iter().any(|other| name == *other) => continue,
                true => &mut self.folders,
                false if dotenv::is_env_file(&name.to_string_lossy()) => &mut self.files,
                false => continue,
            };
            if self.known.insert(entry.path()) {
                list.push(Seen::never(entry.path()));
            }
        }
    }
}

fn read(file: &Path) -> Vec<Mask> {
    masks_in(file, &fs::read(file).unwrap_or_default())
}

fn masks_in(file: &Path, bytes: &[u8]) -> Vec<Mask> {
    let is_sample = dotenv::is_sample(&file.file_name().unwrap_or_default().to_string_lossy());
    let mut masks = Vec::new();
    for (name, value) in dotenv::entries(bytes) {
        masks.extend(
            telling::in_entry(&name, &value, is_sample)
                .into_iter()
                .flat_map(|secret| masks_for(&name, secret)),
        );
    }
    masks
}

struct Seen {
    path: PathBuf,
    /// Its time of change and its size, where a later change is sure to alter them.
    stamp: Option<(SystemTime, u64)>,
}

impl Seen {
    fn never(path: PathBuf) -> Self {
        Self { path, stamp: None }
    }

    fn has_changed(&mut self) -> Option<fs::Metadata> {
        let found = fs::metadata(&self.path).ok()?;
        let stamp = found.modified().ok().map(|time| (time, found.len()));
        let is_same = stamp.is_some() && stamp == self.stamp;
        self.stamp = stamp.filter(|(time, _)| time.elapsed().ok().is_none_or(|age| age > CLOCK_TICK));
        (!is_same).then_some(found)
    }
}
