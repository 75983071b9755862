//! Collects the evidence for a call: from git, from the tests, and from a scratch checkout.

pub mod changes;
pub mod disk;
pub mod memory;
pub mod old_code;
pub mod own_code;
pub mod reruns;
pub mod scratch;
pub mod suite;
