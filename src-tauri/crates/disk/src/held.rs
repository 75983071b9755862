//! Windows refuses to rename or delete what another program has open. A virus scanner, an indexer or a
//! process that was just ended lets go within a moment.

use std::env::consts::OS;
use std::io::{self, ErrorKind};
use std::time::Duration;

/// Access denied, sharing and lock violations, folder not empty, delete pending, and mapped file.
const REFUSALS: [i32; 6] = [5, 32, 33, 145, 303, 1224];
/// In milliseconds.
const PAUSES: [u64; 9] = [0, 5, 15, 40, 100, 200, 400, 800, 1400];

/// Whether a rename or a deletion failed because another program would not let go.
pub fn is_held(error: &io::Error) -> bool {
    error.kind() == ErrorKind::ResourceBusy
}

/// `before_retry` does what may help the next attempt.
pub(crate) fn patiently(attempt: impl FnMut() -> io::Result<()>, before_retry: impl Fn()) -> io::Result<()> {
    retry(OS, attempt, |pause| {
        std::thread::sleep(pause);
        before_retry();
    })
}

fn retry(
    os: &str,
    mut attempt: impl FnMut() -> io::Result<()>,
    mut wait: impl FnMut(Duration),
) -> io::Result<()> {
    let may_pass = |error: &io::Error| {
        os == "windows" && error.raw_os_error().is_some_and(|code| REFUSALS.contains(&code))
    };
    let mut pauses = PAUSES.into_iter();
    loop {
        match (attempt(), pauses.next()) {
            (Err(error), Some(pause)) if may_pass(&error) => wait(Duration::from_millis(pause)),
            (Err(error), None) if may_pass(&error) => {
                let why = format!("{error}. Another program may have it open.");
                return Err(io::Error::new(ErrorKind::ResourceBusy, why));
            }
            (outcome, _) => return outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The outcome, and how often it waited, when the first attempts fail with `code`.
    fn after_failures(os: &str, code: i32, failures: usize) -> (io::Result<()>, usize) {
        let (mut errors, mut waits) = (std::iter::repeat_n(code, failures), 0);
        let attempt = || errors.next().map(io::Error::from_raw_os_error).map_or(Ok(()), Err);
        (retry(os, attempt, |_| waits += 1), waits)
    }

    #[test]
    fn a_file_that_is_held_for_a_moment_is_waited_for() {
        assert!(matches!(after_failures("windows", 32, 3), (Ok(()), 3)));
    }

    #[test]
    fn a_file_that_stays_held_is_said_to_be() {
        let error = after_failures("windows", 5, usize::MAX).0.unwrap_err();
        assert!(is_held(&error) && error.to_string().ends_with("Another program may have it open."));
    }

    #[test]
    fn other_errors_and_other_systems_do_not_wait() {
        for (os, code) in [("windows", 2), ("linux", 5), ("macos", 32)] {
            let (outcome, waits) = after_failures(os, code, 1);
            assert_eq!((outcome.unwrap_err().raw_os_error(), waits), (Some(code), 0));
        }
    }
}
