//! A turn must not remove code that something still uses, or put a comment in its place.

use std::collections::HashSet;

use super::Evidence;
use crate::call::Sheet;
use crate::change::removals::{self, removed_definitions};
use crate::change::roles::{folder, stem};
use crate::change::{Change, ChangedFile};
use crate::syntax::idioms::{assigned_names, bound_names};
use crate::syntax::{Kind, Node, Source, UnitKind};
use crate::{CallRule, CheckId, Finding, Phase, languages};

const ID: CheckId = CheckId::NothingMissing;

pub fn check(evidence: &Evidence, sheet: &mut Sheet) {
    let change = evidence.play.change;
    if !matches!(evidence.play.phase, Phase::Green | Phase::Refactor | Phase::Repair) {
        return;
    }
    for file in change.files.iter().filter(|file| !file.became_malformed()) {
        if let Some(line) = placeholder(change, file) {
            let message = "This comment stands where code was removed. Put the code back.";
            sheet.fall_short(ID, Finding::new(CallRule::Placeholder, message).at(&file.path, line));
        }
    }
    for (file, name) in removed_definitions(change) {
        sheet.open(ID);
        let own = file.new_source().map(|source| (&file.path, source));
        let others =
            evidence.users.iter().filter_map(|(path, version)| Some((path, version.source.as_ref()?)));
        let uses = own
            .into_iter()
            .chain(others)
            .find_map(|(path, source)| Some((path, use_of(source, path, file, name)?)));
        if let Some((path, line)) = uses {
            let message = format!("`{name}` was removed from {}, and this still uses it.", file.path);
            sheet.fall_short(ID, Finding::new(CallRule::StillUsed, message).at(path, line));
        }
    }
}

/// The line on which `source` uses the `name` that `home` defined.
fn use_of(source: &Source, path: &str, home: &ChangedFile, name: &str) -> Option<u32> {
    let is_home = |written: &str| points_to(written, path, &home.path);
    let imports = || source.units.iter().filter(|unit| unit.kind == UnitKind::Import);
    let member = |import: &crate::syntax::Unit| {
        import.node.children.last().map(|member| member.text.clone()).unwrap_or_default()
    };
    let nodes =
        || source.units.iter().filter(|unit| unit.kind != UnitKind::Import).flat_map(|unit| unit.node.walk());
    if path == home.path || source.language.shares_names_in_a_folder() && folder(path) == folder(&home.path) {
        let binds = |node: &Node| {
            assigned_names(node).contains(&name)
                || bound_names(node).any(|own| own == name)
                || node.kind == Kind::Parameters && node.names().any(|own| own == name)
        };
        let is_bare = |node: &&Node| {
            node.is_name()
                && node.text == name
                && !matches!(node.field, "attribute" | "property" | "field" | "name" | "key")
        };
        let may_be_imported = imports().any(|import| import.name == name || import.name.ends_with('*'));
        return nodes()
            .find(is_bare)
            .filter(|_| !may_be_imported && !nodes().any(binds))
            .map(|node| node.line);
    }
    let modules: HashSet<_> = imports()
        .filter(|import| match member(import) {
            member if member.is_empty() => is_home(import.module()),
            member if import.module().ends_with('.') => is_home(&format!("{}{member}", import.module())),
            member => is_home(&format!("{}.{member}", import.module())),
        })
        .map(|import| import.name.as_str())
        .collect();
    let is_member = |node: &&Node| {
        node.kind == Kind::Member
            && node.spelling().strip_suffix(name).is_some_and(|way| {
                modules.contains(way.trim_end_matches(['.', ':'])) && way.ends_with(['.', ':'])
            })
    };
    let imported = imports().find(|import| member(import) == name && is_home(import.module()));
    imported.map(|import| import.node.line).or_else(|| nodes().find(is_member).map(|node| node.line))
}

/// Whether a module, as the file `from` names it, can be the file `home`.
fn points_to(written: &str, from: &str, home: &str) -> bool {
    let mut home: Vec<_> =
        folder(home).split('/').chain([stem(home)]).filter(|part| !part.is_empty()).collect();
    let written = written
        .rsplit_once('.')
        .filter(|_| languages::of(written).is_some())
        .map_or(written, |(start, _)| start);
    let mut parts: Vec<_> =
        written.split(['.', '/', ':']).filter(|part| !matches!(*part, "" | "@" | "~")).collect();
    for list in [&mut home, &mut parts] {
        list.pop_if(|last| matches!(*last, "__init__" | "index" | "mod"));
    }
    if !written.starts_with('.') {
        return !parts.is_empty() && home.ends_with(&parts);
    }
    let dots = written.len() - written.trim_start_matches('.').len();
    let steps_up = if written.contains('/') { written.matches("..").count() } else { dots - 1 };
    let here: Vec<_> = folder(from).split('/').filter(|part| !part.is_empty()).collect();
    [&here[..here.len().saturating_sub(steps_up)], &parts].concat() == home
}

/// A new comment such as "the rest stays as it is", in a file that lost code.
fn placeholder(change: &Change, file: &ChangedFile) -> Option<u32> {
    const WHAT: [&str; 7] = ["rest of", "remaining", "existing", "other ", "previous", "original", "all "];
    const FATE: [&str; 10] = [
        "...",
        "…",
        "unchanged",
        "omitted",
        "the same",
        "as before",
        "as is",
        "goes here",
        "go here",
        "brevity",
    ];
    let (old, new) = (file.old_source()?, file.new_source()?);
    let known: HashSet<_> = old.remarks.iter().map(|remark| remark.text.trim()).collect();
    let stands_in = |text: &str| {
        let text = text.to_lowercase();
        let has = |words: &[&str]| words.iter().filter(|word| text.contains(**word)).count();
        let is_about_code = has(&[
            "code",
            "function",
            "method",
            "implementation",
            "file",
            "class",
            "logic",
            "helper",
            "body",
            "module",
        ]) > 0;
        text.len() < 120
            && (is_about_code && has(&FATE) > 0
                || has(&WHAT) > 0 && has(&FATE) > 0 && (has(&FATE[..2]) > 0 || text.split(' ').count() < 6)
                || has(&FATE) > 1
                || is_about_code && has(&["rest of the"]) > 0)
    };
    let remark =
        new.remarks.iter().find(|remark| !known.contains(remark.text.trim()) && stands_in(&remark.text))?;
    removals::lost_code_at(change, file, remark.line).then_some(remark.line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_is_told_from_another_of_its_name() {
        let cases = [
            (".utils", "b/main.py", "b/utils.py", "a/utils.py"),
            ("..utils", "b/c/main.py", "b/utils/__init__.py", "b/c/utils.py"),
            ("b.utils", "main.py", "src/b/utils.py", "src/a/utils.py"),
            ("../a/utils.js", "b/main.js", "a/utils.ts", "b/utils.ts"),
            ("./utils/index", "main.js", "utils/index.js", "a/utils/index.js"),
            ("@/a/utils", "src/main.ts", "src/a/utils.ts", "src/b/utils.ts"),
        ];
        for (written, from, home, other) in cases {
            assert!(points_to(written, from, home) && !points_to(written, from, other), "{written}");
        }
    }
}
