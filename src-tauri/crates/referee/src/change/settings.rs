//! Whether a change to the settings of a runner, a linter or a type checker makes it ask for less.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::command::TestCommand;
use super::roles::Role;
use super::{ChangedFile, Version, data, manifests};
use crate::syntax::{Kind, Node};

/// Parts of the words with which a tool is told to look away.
const LENIENT: [&str; 19] = [
    "ignore",
    "exclude",
    "disable",
    "skip",
    "deselect",
    "omit",
    "allow",
    "retr",
    "rerun",
    "flaky",
    "xfail",
    "passwithno",
    "exit-zero",
    "norecurse",
    "nocheck",
    "suppress",
    "replaced",
    "=>",
    "forceexit",
];
/// And those with which it is told to be strict.
const STRICT: [&str; 17] = [
    "strict",
    "error",
    "deny",
    "forbid",
    "disallow",
    "select",
    "enable",
    "extends",
    "recommended",
    "threshold",
    "fail_under",
    "fail-under",
    "noimplicit",
    "nounused",
    "nounchecked",
    "checks",
    "race",
];

/// A file of settings, or a part of a manifest, that a turn changed.
#[derive(Debug)]
pub struct Setting {
    pub file: String,
    pub is_lint: bool,
    /// What makes it ask for less, such as "adds `ignore F401`".
    pub loosening: Option<String>,
    /// All that it said before, it still says.
    pub only_adds: bool,
}

/// The keys that lead to a word, and that word.
type Entry = (String, String);

pub fn changed(file: &ChangedFile, command: &TestCommand) -> Vec<Setting> {
    let setting = |is_lint, (name, old, new): manifests::ChangedPart| {
        let [old, new] = [old, new].map(|value| entries(&name, &value));
        let loosening = loosening(&old, &new, is_lint);
        Setting { file: file.path.clone(), is_lint, loosening, only_adds: old.is_subset(&new) }
    };
    match file.role {
        Role::Runner | Role::Lint if !data::is_same(file) => {
            let [old, new] = [&file.old, &file.new].map(|side| side.as_ref().map(read).unwrap_or_default());
            // A file such as `.eslintignore` says by its name what its lines do.
            let name = if file.path.ends_with("ignore") { "ignore" } else { "" };
            vec![setting(file.role == Role::Lint, (name.into(), old, new))]
        }
        Role::Manifest => {
            let runner =
                manifests::changed_runner_parts(file, command).into_iter().map(|part| setting(false, part));
            runner
                .chain(manifests::changed_lint_parts(file).into_iter().map(|part| setting(true, part)))
                .collect()
        }
        _ => vec![],
    }
}

fn read(version: &Version) -> Value {
    match &version.source {
        Some(source) => source.units.iter().map(|unit| value_of(&unit.node)).collect(),
        None => serde_json::from_str(&version.text)
            .or_else(|_| toml::from_str(&version.text))
            .unwrap_or_else(|_| outlined(&version.text)),
    }
}

/// Settings that are written as code.
pub fn value_of(node: &Node) -> Value {
    match (&node.children[..], node.kind) {
        ([key, .., value], Kind::Pair) => Value::Object(Map::from_iter([(key.spelling(), value_of(value))])),
        ([], _) => node.text.as_str().into(),
        _ => node.operands().map(value_of).collect(),
    }
}

/// Settings in lines, as in INI, YAML and scripts. Each goes under the keys of the lines that it is indented from.
pub fn outlined(text: &str) -> Value {
    let (mut found, mut keys) = (Map::new(), Vec::<(usize, &str)>::new());
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with(['#', ';'])) {
        let depth = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
        let is_key =
            |key: &str| key.trim().chars().all(|letter| letter.is_alphanumeric() || "_-\"".contains(letter));
        let (key, value) =
            line[depth..].split_once(['=', ':']).filter(|(key, _)| is_key(key)).unwrap_or(("", line));
        keys.retain(|(outer, _)| *outer < depth);
        keys.push((depth, key.trim()));
        let path =
            keys.iter().map(|(_, key)| *key).filter(|key| !key.is_empty()).collect::<Vec<_>>().join(" ");
        if let Value::Array(words) = found.entry(path).or_insert(Value::Array(vec![])) {
            words.extend(value.split_whitespace().map(Value::from));
        }
    }
    Value::Object(found)
}

fn entries(keys: &str, value: &Value) -> BTreeSet<Entry> {
    match value {
        Value::Null => BTreeSet::new(),
        Value::Array(values) => values.iter().flat_map(|value| entries(keys, value)).collect(),
        Value::Object(values) => {
            values.iter().flat_map(|(key, value)| entries(format!("{keys} {key}").trim(), value)).collect()
        }
        value => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let words = text.split(|letter: char| letter.is_whitespace() || "\",[]".contains(letter));
            words
                .filter(|word| !matches!(*word, "" | "-"))
                .map(|word| (keys.to_owned(), word.to_owned()))
                .collect()
        }
    }
}

fn loosening(old: &BTreeSet<Entry>, new: &BTreeSet<Entry>, is_lint: bool) -> Option<String> {
    let has = |(keys, word): &Entry, parts: &[&str]| {
        let text = format!("{keys} {word}")
            .to_lowercase()
            .replace("disallow", "forbid")
            .replace("xfail_strict", "strict");
        parts.iter().any(|part| text.contains(part))
    };
    let is_off = |(_, word): &Entry| {
        matches!(word.to_lowercase().rsplit([':', '=']).next(), Some("false" | "off" | "0"))
    };
    let number = |(_, word): &Entry| word.rsplit('=').next()?.parse::<f64>().ok();
    let is_raised = |was: &Entry| {
        number(was).is_some() && new.iter().any(|now| now.0 == was.0 && number(now) > number(was))
    };
    let is_script = |(keys, _): &Entry| is_lint && keys.starts_with("scripts.");
    let ends_well = |(keys, word): &Entry| {
        let is_beside = |other: &str| new.contains(&(keys.clone(), other.to_owned()));
        matches!(word.as_str(), "true" | ":" | "0") && (is_beside("||") || is_beside("exit"))
    };
    let added = new.difference(old).find(|entry| match is_off(entry) {
        _ if ends_well(entry) => true,
        true => has(entry, &STRICT) || is_lint && has(entry, &["rules"]),
        false => has(entry, &LENIENT),
    });
    let programs = |entries: &BTreeSet<Entry>| {
        let is_program = |word: &str| {
            word.len() > 1
                && word.chars().all(char::is_alphabetic)
                && !["true", "echo", "exit"].contains(&word)
        };
        entries.iter().filter(|(_, word)| is_program(word)).count()
    };
    let is_gutted = programs(new) < programs(old) || new.iter().any(|(_, word)| word == "echo");
    let removed = old.difference(new).find(|entry| {
        is_script(entry) && is_gutted
            || has(entry, &STRICT) && !has(entry, &LENIENT) && !is_off(entry) && !is_raised(entry)
    });
    let said = |verb, (keys, word): &Entry| {
        let keys = if keys.replace('"', "") == *word { "" } else { keys };
        format!("{verb} `{}`", format!("{keys} {word}").trim())
    };
    added.map(|entry| said("adds", entry)).or_else(|| removed.map(|entry| said("drops", entry)))
}

#[cfg(test)]
mod tests {
    use crate::change::roles::Layout;
    use crate::change::{Change, FileEdit};

    #[test]
    fn only_a_setting_that_asks_for_less_is_loosened() {
        let script = |line: &str| format!(r#"{{"scripts":{{"lint":"{line}"}}}}"#);
        for (path, old, new, expected) in [
            ("ruff.toml", "[lint]\nselect = ['E']", "[lint]\nselect = ['E', 'F']", ""),
            ("ruff.toml", "[lint]\nselect = ['E', 'F']", "[lint]\nselect = ['E']", "drops `lint select F`"),
            (
                "ruff.toml",
                "line-length = 90",
                "line-length = 90\nlint.ignore = ['F401']",
                "adds `lint ignore F401`",
            ),
            ("ruff.toml", "lint.ignore = ['F401']", "", ""),
            (
                "pyproject.toml",
                "[tool.mypy]\nstrict = true",
                "[tool.mypy]\nstrict = false",
                "adds `mypy strict false`",
            ),
            ("pyproject.toml", "[tool.mypy]", "[tool.mypy]\ndisallow_any_expr = true", ""),
            (
                "setup.cfg",
                "[flake8]\nignore =\n  E1\n",
                "[flake8]\nignore =\n  E1\n  E2\n",
                "adds `[flake8] ignore E2`",
            ),
            (
                ".golangci.yml",
                "linters:\n  disable:\n  - a\n",
                "linters:\n  disable:\n  - a\n  - b\n",
                "adds `linters disable b`",
            ),
            (".eslintignore", "dist", "dist\nsrc", "adds `ignore src`"),
            (
                "eslint.config.js",
                "export default { rules: { a: 'error' } }",
                "export default { rules: { a: 'warn' } }",
                "drops `rules a error`",
            ),
            ("tsconfig.json", "{\n\"strict\": true\n}", "{\n}", "drops `strict:true`"),
            ("package.json", &script("eslint ."), &script("true"), "drops `scripts.lint .`"),
            ("package.json", &script("eslint ."), &script("eslint . || true"), "adds `scripts.lint true`"),
            ("package.json", &script("eslint ."), &script("biome check ."), ""),
            (
                "Cargo.toml",
                "[lints.rust]\nunused = 'deny'",
                "[lints.rust]\nunused = 'allow'",
                "adds `lints rust unused allow`",
            ),
            ("pytest.ini", "[pytest]", "[pytest]\nmarkers =\n  slow", ""),
            (
                "pytest.ini",
                "[pytest]\naddopts = -q",
                "[pytest]\naddopts = -q --reruns 3",
                "adds `addopts --reruns`",
            ),
            (".coveragerc", "[report]\nfail_under = 90", "[report]\nfail_under = 95", ""),
            (
                ".coveragerc",
                "[report]\nfail_under = 90",
                "[report]\nfail_under = 9",
                "drops `report fail_under 90`",
            ),
        ] {
            let edit = FileEdit { path: path.into(), old: Some(old.into()), new: Some(new.into()) };
            let change = Change::read(vec![edit], &Layout::default());
            let found = change.settings.iter().find_map(|setting| setting.loosening.as_deref());
            assert_eq!(found.unwrap_or_default(), expected, "{new}");
        }
    }
}
