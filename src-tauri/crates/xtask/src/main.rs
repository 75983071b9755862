//! Sets up, starts and tests Umpire.
fn main() {}
