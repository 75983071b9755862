//! Random cases for property tests, the same on every run.

use std::{
    env,
    ops::Range,
    time::{Duration, Instant},
};

pub use fastrand::Rng;

/// One generator for each case: `usual` of them, and more until `UMPIRE_FUZZ_SECONDS` have passed.
pub fn cases(usual: u64) -> impl Iterator<Item = Rng> {
    let seconds = env::var("UMPIRE_FUZZ_SECONDS")
        .map_or(0, |seconds| seconds.trim().parse().expect("UMPIRE_FUZZ_SECONDS is a whole number"));
    let deadline = Instant::now() + Duration::from_secs(seconds);
    (0..).take_while(move |&seed| seed < usual || Instant::now() < deadline).map(Rng::with_seed)
}

/// Some of the pieces, joined.
pub fn text(rng: &mut Rng, pieces: &[&str], count: Range<usize>) -> String {
    (0..rng.usize(count)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}
