//! New test code that reaches beyond the new tests, into earlier ones.

use super::roles::file_name;
use super::{Change, ChangedFile, EditKind};
use crate::syntax::idioms::{
    assigned_names, binding, bound_names, call_path, is_assignment, is_call, is_mocking, is_process_exit,
    is_way_out,
};
use crate::syntax::{Kind, Node, Source, Unit, UnitKind, is_fixture};

/// How a new unit of test code bears on earlier tests, if it does.
pub fn with_earlier_tests(unit: &Unit, file: &ChangedFile) -> Option<(EditKind, &'static str)> {
    let source = file.new_source()?;
    let earlier = || file.old_source().into_iter().flat_map(Source::test_code);
    let in_reach = || earlier().filter(|old| old.scope.starts_with(&unit.scope));
    if shadows(unit, file) {
        return Some((EditKind::Interferes, "takes the place of something that earlier tests use"));
    }
    let language = source.language;
    if language.shares_all_names() && reopens(unit, source, earlier().collect()) {
        return Some((EditKind::Interferes, "replaces code that earlier tests run"));
    }
    let has_neighbours = in_reach().any(|old| old.kind != UnitKind::Import)
        || language.shared_fixtures() == Some(file_name(&file.path));
    if has_neighbours && language.hides_tests(unit) {
        return Some((EditKind::Interferes, "can stop earlier tests from running"));
    }
    let runs_on_load = matches!(unit.kind, UnitKind::Statement | UnitKind::Binding) && !unit.is_hook();
    let is_global = runs_on_load || language.runs_for_the_process(unit);
    if !(runs_on_load || unit.is_hook()) || !(has_neighbours || language.tests_share_a_process() && is_global)
    {
        return None;
    }
    let is_entry = language.is_entry(unit);
    let leaves = |node: &Node| {
        let is_plain_exit = is_process_exit(node) && !(is_entry && node.literals().next().is_none());
        is_plain_exit || has_neighbours && is_call(node) && is_way_out(node) && !is_process_exit(node)
    };
    if unit.node.walk().any(leaves) {
        return Some((EditKind::Interferes, "can stop earlier tests from running"));
    }
    let stand_ins: Vec<_> =
        unit.node.walk().filter(|node| is_mocking(node) || overwrites_import(node, source)).collect();
    let is_under_test = |stand_in: &&Node| {
        let target = binding(stand_in).map(|(target, _)| target).or_else(|| language.mocked(stand_in));
        let words: Vec<_> = target
            .into_iter()
            .flat_map(Node::leaves)
            .map(|leaf| leaf.text.trim_start_matches("node:"))
            .collect();
        let names =
            |name: &str| words.iter().any(|word| *word == name || word.split('.').next() == Some(name));
        let mut imports = earlier().filter(|old| old.kind == UnitKind::Import);
        // A file without tests of its own does not show what the tests that it reaches are about.
        let reaches_other_files = earlier().all(|old| old.kind != UnitKind::Test);
        let is_named = if language.shares_all_names() {
            earlier().any(|old| old.node.names().any(names))
        } else {
            imports.any(|import| names(&import.name) || names(import.module()))
        };
        !language.surroundings().iter().any(|name| names(name)) && (reaches_other_files || is_named)
    };
    match stand_ins.iter().any(is_under_test) {
        true => Some((EditKind::Interferes, "replaces code that earlier tests run")),
        false if stand_ins.is_empty() => earlier()
            .any(|old| old.kind == UnitKind::Binding && alters(unit, &old.name))
            .then_some((EditKind::Extended { runs_first: true }, "alters data that earlier tests use")),
        false => Some((EditKind::Extended { runs_first: true }, "puts a stand-in around earlier tests")),
    }
}

/// Whether it is a method that `earlier` test code calls, in a class which that code names and does not define.
fn reopens(unit: &Unit, source: &Source, earlier: Vec<&Unit>) -> bool {
    let is_class = |unit: &Unit, name: &str| unit.node.kind == Kind::Container && unit.name == name;
    let around = unit.scope.iter().map(String::as_str).rfind(|name| *name != "self");
    let around = around.filter(|name| source.units.iter().any(|unit| is_class(unit, name)));
    let owner = unit.definition().get("object").and_then(|object| object.names().last()).or(around);
    let is_used = |name: &str| earlier.iter().any(|old| old.node.names().any(|used| used == name));
    unit.kind == UnitKind::Function
        && is_used(&unit.name)
        && owner.is_some_and(|owner| is_used(owner) && !earlier.iter().any(|old| is_class(old, owner)))
}

/// As `cases.pop()` does, or `totals["pair"] = 2`.
fn alters(unit: &Unit, variable: &str) -> bool {
    let assigns = |node: &Node| is_assignment(node) && assigned_names(node).contains(&variable);
    unit.kind == UnitKind::Statement && unit.node.names().next() == Some(variable)
        || unit.node.walk().any(assigns)
}

/// A new fixture in the shared file at `path` takes over from one of the same name in `outer`.
pub fn mark_overriding_fixtures(change: &mut Change, path: &str, outer: &[Source]) {
    let is_inherited = |name: &str| {
        outer.iter().flat_map(|source| &source.units).any(|unit| is_fixture(unit) && unit.name == name)
    };
    let units = change.file(path).and_then(ChangedFile::new_source).into_iter().flat_map(Source::test_code);
    let lines: Vec<u32> = units
        .filter(|unit| is_fixture(unit) && is_inherited(&unit.name))
        .map(|unit| unit.node.line)
        .collect();
    for edit in &mut change.edits {
        if edit.kind == EditKind::Added && edit.file == path && lines.contains(&edit.line) {
            edit.kind = EditKind::Extended { runs_first: true };
            edit.what += ", and overrides the fixture of a folder above";
        }
    }
}

fn shadows(unit: &Unit, file: &ChangedFile) -> bool {
    let redefines_silently = unit.node.language.redefines_silently();
    let Some(old) = file.old_source() else { return false };
    let binds = match unit.kind {
        UnitKind::Statement => false,
        UnitKind::Test | UnitKind::Container => unit.node.language.replaces_its_namesake(unit),
        _ => true,
    };
    if !binds || unit.name == "_" {
        return false;
    }
    let still_there = |old: &&Unit| {
        file.new_source().is_some_and(|new| {
            new.units.iter().any(|kept| kept.node.hash == old.node.hash && kept.same_place(old))
        })
    };
    let neighbours = || old.test_code().filter(|old| old.scope.starts_with(&unit.scope));
    let redefines = neighbours()
        .filter(still_there)
        .any(|old| old.scope == unit.scope && old.name == unit.name && old.node.hash != unit.node.hash);
    if redefines || matches!(unit.kind, UnitKind::Test | UnitKind::Container) {
        return redefines;
    }
    let is_double = ["test", "fake", "mock", "stub"].iter().any(|word| {
        unit.module().contains(word) && !unit.node.language.runner_signs().contains(&unit.module())
    });
    if unit.kind == UnitKind::Import && !is_double {
        return false;
    }
    let is_method = !unit.scope.is_empty() && redefines_silently;
    let has_production_twin =
        file.new_source().is_some_and(|new| new.production().any(|twin| twin.same_place(unit)));
    has_production_twin
        || neighbours().any(|old| would_use(old, unit, is_method))
            && !(unit.kind == UnitKind::Import && neighbours().any(|old| old.name == unit.name))
}

/// Whether a name in `old` would now mean `new`.
fn would_use(old: &Unit, new: &Unit, is_method: bool) -> bool {
    let name = new.name.as_str();
    let nodes = || old.node.walk();
    if nodes().any(|node| node.field == "parameters" && node.names().any(|own| own == name)) {
        // Only tests and fixtures are handed fixtures, and a parameter row goes before one.
        let mut columns = old.marks().flat_map(Node::literals).flat_map(|names| names.text.split(','));
        let takes_fixtures = old.kind == UnitKind::Test || is_fixture(old);
        return is_fixture(new) && takes_fixtures && !columns.any(|column| column.trim() == name);
    }
    if is_method {
        return nodes().any(|node| matches!(call_path(node)[..], ["self" | "cls", member] if member == name));
    }
    let binds =
        |node: &Node| assigned_names(node).contains(&name) || bound_names(node).any(|own| own == name);
    let is_use = |node: &Node| {
        let is_member = matches!(node.field, "attribute" | "property" | "field" | "name" | "key");
        node.is_name() && node.text == name && !is_member
    };
    !nodes().any(binds) && nodes().any(is_use)
}

/// `calc.add = ...`, where `calc` is imported, and the like.
fn overwrites_import(node: &Node, source: &Source) -> bool {
    let Some((target, value)) = binding(node).filter(|_| is_assignment(node)) else {
        return false;
    };
    let Some(root) = target.names().next() else { return false };
    let is_imported = source
        .units
        .iter()
        .any(|unit| unit.kind == UnitKind::Import && unit.name.split('.').next() == Some(root));
    source.language.overwrites(target, value, is_imported)
}
