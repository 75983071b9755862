//! Time limits that a sleeping machine does not use up.

use std::time::Duration;

const STEP: Duration = Duration::from_millis(250);

/// Waits until this process has been running for that long. The clock goes on while Windows sleeps
/// and while a process is stopped, so the wait is made of steps, and such a gap costs only one.
pub async fn wait_awake(mut left: Duration) {
    while !left.is_zero() {
        let step = left.min(STEP);
        tokio::time::sleep(step).await;
        left -= step;
    }
}
