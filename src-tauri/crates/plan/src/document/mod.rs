//! A task's Markdown file: reading it, and changing a part while leaving every other byte alone.

mod body;
mod frontmatter;
mod parse;
mod render;
#[cfg(test)]
mod tests;
mod yaml;

pub(crate) use body::{first_title, with_criteria, with_title};
pub(crate) use frontmatter::{Field, set_field};
pub use parse::MAX_BYTES;
pub(crate) use parse::{parse, unsafe_name};
pub(crate) use render::{render, scalar};
