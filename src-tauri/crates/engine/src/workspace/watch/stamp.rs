//! When a file changed, as the file system tells it.

use std::fs::Metadata;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::model::Millis;

/// The times between which something happened.
pub(super) type Period = RangeInclusive<Millis>;

/// File times come from a clock that lags by up to this much.
pub(super) const FILE_CLOCK_LAG: Millis = 16;
/// Some disks keep only every other second.
const COARSEST_TIME: Millis = 2000;
const NANOS_A_MILLI: i64 = 1_000_000;

/// Differs whenever the file does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::workspace) struct Stamp {
    pub bytes: u64,
    changed_nanos: i64,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let found = path.symlink_metadata().ok()?;
        Some(Self { bytes: found.len(), changed_nanos: changed_nanos(&found) })
    }

    fn period(self) -> Period {
        let time = self.changed_nanos / NANOS_A_MILLI;
        let is_coarse = self.changed_nanos % (1000 * NANOS_A_MILLI) == 0;
        time..=time + if is_coarse { COARSEST_TIME } else { 0 }
    }
}

/// Unlike the time of writing, no program can set it.
#[cfg(unix)]
fn changed_nanos(found: &Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    found.ctime() * 1000 * NANOS_A_MILLI + found.ctime_nsec()
}

#[cfg(windows)]
fn changed_nanos(found: &Metadata) -> i64 {
    found.modified().into_iter().chain(found.created()).max().map_or(0, nanos)
}

fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}

pub(super) fn written_at(path: &Path) -> Option<Millis> {
    Some(nanos(path.metadata().ok()?.modified().ok()?) / NANOS_A_MILLI)
}

/// Whether `path` was written, or may have been deleted, after that time.
pub(super) fn has_changed_after(path: &Path, time: Millis) -> bool {
    path.ancestors().find_map(Stamp::of).is_some_and(|stamp| *stamp.period().end() > time)
}

/// The time between two looks at the disk.
#[derive(Clone)]
pub(super) struct Interval {
    pub period: Period,
    /// Most of it came after the turn's process had died, so a doubt goes to the user.
    pub is_after_crash: bool,
}

impl Interval {
    /// When, in this interval, `path` was written or deleted.
    pub fn when(&self, path: &Path) -> Period {
        let (start, end) = (*self.period.start(), *self.period.end());
        let is_within = |known: &Period| *known.end() >= start - FILE_CLOCK_LAG && *known.start() <= end;
        let exists = Stamp::of(path).is_some();
        let mut times = path.ancestors().filter_map(Stamp::of).map(Stamp::period);
        // A file that came with its folder keeps an older time. A deleted file's folder has changed then, or since.
        // Another machine's disk has another clock.
        match if exists { times.find(is_within) } else { times.next().filter(is_within) } {
            Some(known) if exists || self.is_after_crash => known,
            Some(known) => start.min(*known.end())..=*known.end(),
            None if self.is_after_crash => end..=end,
            None => start..=end,
        }
    }
}
