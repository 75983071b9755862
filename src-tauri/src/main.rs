//! Umpire's window.
fn main() {}
