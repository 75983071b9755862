//! Gives another checkout of a project what its tests need beyond the committed files.
//!
//! All of it is copied from the origin, the working tree that the checkout was made from. Nothing is
//! linked, so an install in one changes no other.

mod belongings;
mod error;
mod furnished;
mod furnisher;
mod installs;
mod mirror;
mod moves;
mod python;
mod requirements;
mod variables;

pub use belongings::is_in_dependencies;
pub use error::FurnishError;
pub use furnished::Furnished;
pub use furnisher::Furnisher;
pub use installs::{Install, installs_for, is_manifest};
pub use variables::{Variables, variable};
