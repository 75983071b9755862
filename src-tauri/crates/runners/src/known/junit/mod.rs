//! JUnit XML, which any runner may write.

pub mod compilers;
pub mod xml;
