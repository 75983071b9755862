//! Lets a project's suites run side by side, until they are seen to disturb each other.
//!
//! It rests on file locks, so it holds across processes and ends with them.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::RefereeError;
use crate::error::{Result, at};

const LOOK_AGAIN: Duration = Duration::from_millis(25);
const SLACK: Duration = Duration::from_secs(2);
/// After that the suite may have been mended.
const REMEMBERED_FOR: Duration = Duration::from_secs(12 * 60 * 60);
const ONE_AT_A_TIME: &str = "one-at-a-time";
/// Its length is the number of suites that have started beside another.
const JOINED: &str = "joined";

/// Its files are in this folder.
#[derive(Debug, Clone)]
pub struct SuiteQueue(pub PathBuf);

pub(crate) struct Place {
    lock: File,
    joined_before: u64,
}

impl Drop for Place {
    /// Closing is not enough while a process that is being started has the file too.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

impl SuiteQueue {
    pub fn is_one_at_a_time(&self) -> bool {
        let found = fs::metadata(self.0.join(ONE_AT_A_TIME)).and_then(|file| file.modified());
        found.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < REMEMBERED_FOR))
    }

    fn set_one_at_a_time(&self) -> Result<()> {
        fs::write(self.0.join(ONE_AT_A_TIME), "found\n").map_err(at(&self.0))
    }

    /// Lets suites try again to run side by side.
    pub fn forget(&self) {
        let _ = fs::remove_file(self.0.join(ONE_AT_A_TIME));
    }

    /// A run that has `failures` while another suite ran is made again alone, and that result counts.
    pub async fn run<T, E, F>(
        &self,
        cancel: &CancellationToken,
        run: impl Fn() -> F,
        failures: impl Fn(&T) -> BTreeSet<String>,
    ) -> Result<T, E>
    where
        F: Future<Output = Result<T, E>>,
        E: From<RefereeError>,
    {
        let place = self.enter(cancel).await?;
        let began = Instant::now();
        let first = run().await?;
        let (failed, had_company) = (failures(&first), self.joined() != place.joined_before);
        drop(place);
        if failed.is_empty() || !had_company {
            return Ok(first);
        }
        let _alone = self.enter_alone(began.elapsed() * 2 + SLACK, cancel).await?;
        let second = run().await?;
        if !failed.is_subset(&failures(&second)) {
            self.set_one_at_a_time()?;
        }
        Ok(second)
    }

    /// The gate keeps others from slipping in meanwhile. It opens now and then, so that a suite that
    /// hangs does not hold up every job.
    async fn enter_alone(&self, patience: Duration, cancel: &CancellationToken) -> Result<Place> {
        let mut limit = patience;
        loop {
            let (gate, lock) = (self.open("gate")?, self.open("running")?);
            self.wait_for(|| gate.try_lock(), cancel).await?;
            if let Ok(taken) = tokio::time::timeout(limit, self.wait_for(|| lock.try_lock(), cancel)).await {
                return taken.map(|()| Place { lock, joined_before: self.joined() });
            }
            drop(gate);
            tokio::time::sleep(LOOK_AGAIN * 10).await;
            limit += patience;
        }
    }

    pub(crate) async fn enter(&self, cancel: &CancellationToken) -> Result<Place> {
        fs::create_dir_all(&self.0).map_err(at(&self.0))?;
        let (gate, lock) = (self.open("gate")?, self.open("running")?);
        self.wait_for(|| gate.try_lock(), cancel).await?;
        let joined_before = self.joined();
        if self.is_one_at_a_time() {
            self.wait_for(|| lock.try_lock(), cancel).await?;
            return Ok(Place { lock, joined_before });
        }
        let is_first = lock.try_lock().is_ok();
        if is_first {
            let _ = lock.unlock();
        } else {
            self.open(JOINED)?.set_len(joined_before + 1).map_err(at(&self.0))?;
        }
        self.wait_for(|| lock.try_lock_shared(), cancel).await?;
        Ok(Place { lock, joined_before })
    }

    fn joined(&self) -> u64 {
        fs::metadata(self.0.join(JOINED)).map_or(0, |file| file.len())
    }

    fn open(&self, name: &str) -> Result<File> {
        let path = self.0.join(name);
        File::options().read(true).write(true).create(true).truncate(false).open(&path).map_err(at(path))
    }

    async fn wait_for(
        &self,
        take: impl Fn() -> Result<(), TryLockError>,
        cancel: &CancellationToken,
    ) -> Result<()> {
        wait_for(take, &self.0, cancel).await
    }
}

/// Takes a lock in `folder`, unless a stop comes first.
pub(crate) async fn wait_for(
    take: impl Fn() -> Result<(), TryLockError>,
    folder: &Path,
    cancel: &CancellationToken,
) -> Result<()> {
    loop {
        match take() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(at(folder)(error)),
            Err(TryLockError::WouldBlock) => cancel
                .run_until_cancelled(tokio::time::sleep(LOOK_AGAIN))
                .await
                .ok_or(RefereeError::Cancelled)?,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use super::*;

    /// Runs two suites at once. Gives whether each passed, and how many runs that took.
    async fn race(queue: &SuiteQueue, passes: fn(u32) -> bool) -> ([bool; 2], u32) {
        let (running, runs, cancel) = (AtomicU32::new(0), AtomicU32::new(0), CancellationToken::new());
        let suite = || async {
            runs.fetch_add(1, SeqCst);
            running.fetch_add(1, SeqCst);
            tokio::time::sleep(Duration::from_millis(100)).await;
            Ok::<_, RefereeError>(passes(running.fetch_sub(1, SeqCst)))
        };
        let failures = |passed: &bool| (!passed).then(String::new).into_iter().collect();
        let (one, other) =
            tokio::join!(queue.run(&cancel, suite, failures), queue.run(&cancel, suite, failures));
        ([one.unwrap(), other.unwrap()], runs.into_inner())
    }

    #[tokio::test]
    async fn only_suites_that_fail_in_company_and_pass_alone_are_kept_apart() {
        let folder = tempfile::tempdir().unwrap();
        let queue = SuiteQueue(folder.path().into());
        assert_eq!(race(&queue, |_| true).await, ([true; 2], 2));
        assert_eq!(race(&queue, |_| false).await, ([false; 2], 4));
        assert!(!queue.is_one_at_a_time());
        assert_eq!(race(&queue, |running| running == 1).await, ([true; 2], 3));
        assert!(queue.is_one_at_a_time());
        assert_eq!(race(&queue, |running| running == 1).await, ([true; 2], 2));
    }

    #[tokio::test]
    async fn waiting_for_a_suite_that_hangs_holds_up_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let (queue, cancel) = (SuiteQueue(folder.path().into()), CancellationToken::new());
        let _hangs = queue.enter(&cancel).await.unwrap();
        tokio::select! {
            biased;
            _ = queue.enter_alone(Duration::from_millis(50), &cancel) => panic!("it is not alone"),
            third = queue.enter(&cancel) => drop(third.unwrap()),
            () = tokio::time::sleep(Duration::from_secs(60)) => panic!("the third never ran"),
        }
    }

    #[tokio::test]
    async fn a_stop_ends_the_wait() {
        let folder = tempfile::tempdir().unwrap();
        let (queue, cancel) = (SuiteQueue(folder.path().into()), CancellationToken::new());
        let _taken = queue.enter_alone(SLACK, &cancel).await.unwrap();
        cancel.cancel();
        assert!(matches!(queue.enter(&cancel).await, Err(RefereeError::Cancelled)));
    }
}
