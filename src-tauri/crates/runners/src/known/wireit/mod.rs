//! Wireit, which must neither replay a run nor store one.

use std::io;

use super::Driver;
use crate::hooks::{Script, Setup, scripts};

pub struct Wireit;

impl Driver for Wireit {
    fn scripts(&self) -> &'static [Script] {
        scripts!("wireit": "hook.cjs")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        setup.set("WIREIT_CACHE", "none");
        setup.set("WIREIT_FAILURES", "continue");
        Ok(())
    }
}
