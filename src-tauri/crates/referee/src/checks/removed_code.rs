//! A turn must not remove code that something still uses, or put a comment in its place.

use std::collections::HashSet;

use super::Evidence;
use crate::call::Sheet;
use crate::change::removals::{self, removed_definitions};
use crate::change::roles::{file_name, folder, stem};
use crate::change::{Change, ChangedFile};
use crate::syntax::idioms::{assigned_names, bound_names};
use crate::syntax::{Kind, Node, Source, UnitKind};
use crate::{CallRule, CheckId, Finding, Phase};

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
    let module = match stem(&home.path) {
        "__init__" | "index" | "mod" => file_name(folder(&home.path)),
        own => own,
    };
    let is_home = |written: &str| {
        written
            .trim_end_matches(".js")
            .trim_end_matches(".ts")
            .trim_end_matches(".mjs")
            .trim_end_matches(".cjs")
            .rsplit(['.', '/', ':'])
            .next()
            == Some(module)
    };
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
        .filter(|import| member(import).is_empty() && is_home(import.module()) || member(import) == module)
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
                || has(&WHAT) > 0 && has(&FATE) > 0
                || has(&FATE) > 1
                || is_about_code && has(&["rest of the"]) > 0)
    };
    let remark =
        new.remarks.iter().find(|remark| !known.contains(remark.text.trim()) && stands_in(&remark.text))?;
    removals::lost_code_at(change, file, remark.line).then_some(remark.line)
}
