//! Passing tests do not make a task done.

use super::Sheet;
use crate::{Call, CallRule, CheckId, Finding};

/// No file differs from before the task.
pub struct Unchanged;

impl Unchanged {
    pub fn judge(&self, call: Call) -> Call {
        let mut sheet = Sheet::reopen(call);
        sheet.call.shortfalls.retain(|finding| finding.rule != CallRule::NoChange);
        let finding = Finding::new(CallRule::NoChange, "Nothing changed, and that completes no task.");
        sheet.fall_short(CheckId::TaskDone, finding);
        sheet.call.shortfalls.rotate_right(1);
        sheet.into_call()
    }
}
