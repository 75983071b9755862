//! The tests must have run on the tree that would be committed, and on nothing else.

use super::{Evidence, Sheet};
use crate::{CallRule, CheckId, Finding};

pub fn check(evidence: &Evidence, sheet: &mut Sheet) {
    sheet.open(CheckId::TreeWhole);
    for path in &evidence.hidden {
        let message = "The tests run this code, but git ignores it, so the commit would lack it. If it is meant to stay out, the user can list it under `ignore` in umpire.toml.";
        sheet.foul(CheckId::TreeWhole, Finding::new(CallRule::HiddenChange, message).in_file(path));
    }
    for path in &evidence.rewritten {
        let message = "This file was rewritten while the tests ran.";
        sheet.foul(CheckId::TreeWhole, Finding::new(CallRule::TreeRewritten, message).in_file(path));
    }
}
