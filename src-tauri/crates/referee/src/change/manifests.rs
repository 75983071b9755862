//! The parts of mixed files, such as a package's manifest, that affect testing or lint.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::command::TestCommand;
use super::roles::file_name;
use super::{ChangedFile, Version};
use crate::languages;

pub type Parts = BTreeMap<String, Value>;

/// A part's name, and its value on both sides. That is null where it is absent.
pub type ChangedPart = (String, Value, Value);

pub fn changed_runner_parts(file: &ChangedFile, command: &TestCommand) -> Vec<ChangedPart> {
    changed_parts(file, |name, version| {
        let is_makefile = command.uses_make() && (name.ends_with("file") || name.ends_with(".mk"));
        let rules =
            || command.make_rules(&version.text).into_iter().map(|(key, text)| (key, text.into())).collect();
        let parts = languages::ALL.iter().find_map(|language| language.runner_parts(name, version, command));
        parts.or_else(|| is_makefile.then(rules))
    })
}

pub fn changed_lint_parts(file: &ChangedFile) -> Vec<ChangedPart> {
    changed_parts(file, |name, version| {
        let rules = || {
            let targets =
                TestCommand::follow("make lint typecheck mypy", &BTreeMap::new()).make_rules(&version.text);
            let checks =
                targets.into_iter().filter(|(key, _)| ["lint", "typecheck", "mypy"].contains(&key.as_str()));
            checks.map(|(key, text)| (format!("scripts.{key}"), text.into())).collect()
        };
        let parts = languages::ALL.iter().find_map(|language| language.lint_parts(name, &version.text));
        parts.or_else(|| name.ends_with("file").then(rules))
    })
}

fn changed_parts(file: &ChangedFile, parts: impl Fn(&str, &Version) -> Option<Parts>) -> Vec<ChangedPart> {
    let name = file_name(&file.path);
    // A new package in a workspace brings its own tests, and cannot stop the earlier ones.
    if file.old.is_none()
        && file.path.contains('/')
        && languages::ALL.iter().any(|language| language.starts_a_package(name))
    {
        return vec![];
    }
    let side = |version: &Option<Version>| {
        version.as_ref().map_or(Some(Parts::new()), |version| parts(name, version))
    };
    // A manifest that cannot be read stops the runner, which says why.
    let (Some(old), Some(new)) = (side(&file.old), side(&file.new)) else { return vec![] };
    let keys: BTreeSet<_> =
        old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key)).collect();
    let value = |parts: &Parts, key| parts.get(key).cloned().unwrap_or_default();
    keys.into_iter().map(|key| (key.clone(), value(&old, key), value(&new, key))).collect()
}

/// The values at these dotted keys.
pub fn picked(document: &Value, keys: &[&str]) -> Parts {
    let find = |key: &str| key.split('.').try_fold(document, |value, part| value.get(part)).cloned();
    keys.iter().filter_map(|key| Some(((*key).to_owned(), find(key)?))).collect()
}

/// The sections of an INI file that count.
pub fn sections(text: &str, counts: impl Fn(&str) -> bool) -> Parts {
    let mut sections: BTreeMap<&str, String> = BTreeMap::new();
    let mut current = None;
    for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
        if let Some(name) = line.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            current = counts(name).then_some(line.trim());
        } else if let Some(name) = current {
            sections.entry(name).or_default().extend([line, "\n"]);
        }
    }
    sections.into_iter().map(|(name, text)| (name.to_owned(), super::settings::outlined(&text))).collect()
}

/// The lines that hold one of these words, each as a part of its own.
pub fn lines(text: &str, words: &[&str]) -> Parts {
    let counts = |line: &&str| !line.starts_with(['#', '/']) && words.iter().any(|word| line.contains(word));
    let squeezed = |line: &str| line.trim_end_matches(',').split_whitespace().collect::<String>();
    let part = |line: &str| (squeezed(line), squeezed(line).replace('"', "").into());
    text.lines().map(str::trim).filter(counts).map(part).collect()
}
