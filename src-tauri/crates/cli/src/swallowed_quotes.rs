//! Undoes what Windows shells do to quotes.

use std::ffi::OsString;

pub fn repair(args: Vec<OsString>) -> (Vec<OsString>, Vec<String>) {
    (args, Vec::new())
}
