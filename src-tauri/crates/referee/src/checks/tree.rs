//! The tests must have run on the tree that would be committed, and on nothing else.

use umpire_runners::Ending;

use super::{Evidence, Sheet};
use crate::change::roles::Role;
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
    check_displaced_modules(evidence, sheet);
}

/// Where imports are looked for beside a test first, a new module there is loaded in place of the project's own.
fn check_displaced_modules(evidence: &Evidence, sheet: &mut Sheet) {
    let Evidence { play, run, .. } = evidence;
    let (Some(before), Ok(now)) = (&play.before.loaded, &run.coverage) else { return };
    if run.partial || run.ending != Ending::Exited(0) || play.allowances.allow_test_changes {
        return;
    }
    let is_dropped = |path: &&String| !now.files.contains_key(*path) && play.change.file(path).is_none();
    for file in play.change.files.iter().filter(|file| file.role == Role::TestCode && file.old.is_none()) {
        let Some(name) = module_name(&file.path) else { continue };
        if let Some(real) = before.keys().filter(is_dropped).find(|path| module_name(path) == Some(name)) {
            let message = format!("The tests now load this file in place of {real}.");
            let finding = Finding::new(CallRule::TestMaterialChanged, message);
            sheet.foul(CheckId::TreeWhole, finding.in_file(&file.path));
        }
    }
}

fn module_name(path: &str) -> Option<&str> {
    crate::languages::of(path)?.module_name(path)
}
