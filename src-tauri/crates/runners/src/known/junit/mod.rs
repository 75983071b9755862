//! JUnit XML, which any runner may write.

pub mod javac;
pub mod xml;
