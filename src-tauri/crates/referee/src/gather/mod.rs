//! Collects the evidence for a call: from git and from the tests.

pub mod changes;
mod dependencies;
pub mod disk;
pub mod likely_failures;
pub mod memory;
pub mod own_code;
pub mod reruns;
pub mod suite;
