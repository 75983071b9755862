//! Reads a crate's sources, for tests of which module may use which. Comments and tests do not count.

mod circles;
mod modules;

pub use circles::circles;
pub use modules::{Module, modules};
