//! The parts of mixed files, such as package.json, that affect testing.

use std::collections::BTreeMap;

use serde_json::Value;

use super::command::TestCommand;
use super::roles::file_name;
use super::{ChangedFile, Version};

type Parts = BTreeMap<String, Value>;

const RUNNER_PACKAGES: [&str; 8] =
    ["jest", "jest-cli", "expect", "vitest", "chai", "mocha", "pytest", "testify"];

/// The name of a part that affects testing and differs between the two sides.
pub fn changed_part(file: &ChangedFile, command: &TestCommand) -> Option<String> {
    let side = |version: &Option<Version>| match version {
        Some(version) => parts(file_name(&file.path), version, command),
        None => Some(Parts::new()),
    };
    // A manifest that cannot be read stops the runner, which says why.
    let (old, new) = (side(&file.old)?, side(&file.new)?);
    // A new package in a workspace brings its own tests, and cannot stop the earlier ones.
    if file.old.is_none()
        && file.path.contains('/')
        && matches!(file_name(&file.path), "package.json" | "Cargo.toml")
    {
        return None;
    }
    old.keys().chain(new.keys()).find(|key| old.get(*key) != new.get(*key)).cloned()
}

fn parts(name: &str, version: &Version, command: &TestCommand) -> Option<Parts> {
    let text = version.text.as_str();
    let as_parts =
        |texts: BTreeMap<String, String>| texts.into_iter().map(|(key, text)| (key, text.into())).collect();
    Some(match name {
        "package.json" => package(text, command)?,
        "pyproject.toml" => {
            let mut keys = vec![
                "tool.pytest",
                "tool.coverage",
                "project.entry-points.pytest11",
                "tool.uv.sources.pytest",
            ];
            let tasks = [
                ("tox", "tool.tox"),
                ("hatch", "tool.hatch.envs"),
                ("poe", "tool.poe"),
                ("pdm", "tool.pdm.scripts"),
            ];
            keys.extend(tasks.iter().filter(|(tool, _)| command.uses_any(&[tool])).map(|(_, key)| key));
            picked(&toml::from_str(text).ok()?, &keys)
        }
        "Cargo.toml" => cargo(&toml::from_str(text).ok()?),
        "setup.cfg" | "tox.ini" => as_parts(sections(text, |section| {
            section.contains("pytest")
                || section.starts_with("coverage:")
                || name == "tox.ini" && command.uses_any(&["tox"])
        })),
        ".npmrc" => lines(text, &["script-shell", "node-options", "ignore-scripts", "if-present"]),
        "go.mod" | "go.work" => {
            let replaced = text.lines().filter(|line| line.contains("=>")).collect::<Vec<_>>().join("\n");
            lines(&replaced, &RUNNER_PACKAGES)
        }
        "pom.xml" => maven(text)?,
        _ if name.starts_with("build.gradle") => {
            lines(text, &["ignoreFailures", "exclude", "Matching", "enabled", "onlyIf", "useJUnit", "srcDir"])
        }
        _ if name.starts_with("tsconfig") => lines(text, &["noCheck"]),
        _ if name.starts_with("vite.config.") => {
            let nodes =
                version.source.iter().flat_map(|source| &source.units).flat_map(|unit| unit.node.walk());
            let tests = nodes.filter(|node| node.get("key").is_some_and(|key| key.text == "test"));
            tests.map(|pair| ("test".to_owned(), pair.hash.into())).collect()
        }
        _ if command.uses_make() => as_parts(command.make_rules(text)),
        _ => Parts::new(),
    })
}

fn picked(document: &Value, keys: &[&str]) -> Parts {
    let find = |key: &str| key.split('.').try_fold(document, |value, part| value.get(part)).cloned();
    keys.iter().filter_map(|key| Some(((*key).to_owned(), find(key)?))).collect()
}

fn package(text: &str, command: &TestCommand) -> Option<Parts> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let mut parts = picked(&manifest, &["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc", "babel"]);
    for (name, script) in command.package_scripts(text) {
        parts.insert(format!("scripts.{name}"), script.split_whitespace().collect::<Vec<_>>().into());
    }
    // Another version of the runner is an ordinary update. Another package under its name is not.
    for list in ["dependencies", "devDependencies", "overrides", "resolutions"] {
        for name in RUNNER_PACKAGES {
            let source = manifest[list][name].as_str().filter(|source| source.contains([':', '/']));
            parts.extend(source.map(|source| (format!("{list}.{name}"), source.into())));
        }
    }
    Some(parts)
}

fn cargo(manifest: &Value) -> Parts {
    let keys = [
        "package.autotests",
        "lib.test",
        "lib.doctest",
        "lib.harness",
        "profile.test",
        "profile.dev.debug-assertions",
        "profile.dev.overflow-checks",
    ];
    let mut parts = picked(manifest, &keys);
    for kind in ["test", "bin"] {
        for target in manifest[kind].as_array().into_iter().flatten() {
            let keys: &[&str] =
                if kind == "test" { &["test", "harness", "required-features"] } else { &["test", "harness"] };
            let name = target["name"].as_str().unwrap_or_default();
            parts.extend(
                picked(target, keys).into_iter().map(|(key, value)| (format!("{kind}.{name}.{key}"), value)),
            );
        }
    }
    parts
}

fn maven(text: &str) -> Option<Parts> {
    let document = roxmltree::Document::parse(text).ok()?;
    let mut parts = Parts::new();
    for node in document.descendants().filter(roxmltree::Node::is_element) {
        let name = node.tag_name().name();
        let is_runner = |part: roxmltree::Node| {
            part.text()
                .is_some_and(|id| ["surefire", "failsafe", "jacoco"].iter().any(|tool| id.contains(tool)))
        };
        let configures_runner = matches!(name, "configuration" | "executions")
            && node.parent().is_some_and(|plugin| plugin.children().any(is_runner));
        let is_switch =
            matches!(name, "skipTests" | "test" | "testSourceDirectory" | "groups" | "excludedGroups")
                || ["maven.test.", "surefire.", "jacoco.skip"].iter().any(|start| name.starts_with(start))
                    && !name.ends_with("version");
        if configures_runner || is_switch {
            let content: String = text[node.range()].split_whitespace().collect();
            parts.insert(format!("{name} {}", parts.len() + 1), content.into());
        }
    }
    Some(parts)
}

fn sections(text: &str, counts: impl Fn(&str) -> bool) -> BTreeMap<String, String> {
    let mut sections = BTreeMap::new();
    let mut current = None;
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            current = counts(name).then_some(line);
        } else if let Some(name) = current {
            sections.entry(name.to_owned()).or_insert_with(String::new).extend(line.split_whitespace());
        }
    }
    sections
}

fn lines(text: &str, words: &[&str]) -> Parts {
    let counts = |line: &&str| !line.starts_with(['#', '/']) && words.iter().any(|word| line.contains(word));
    text.lines()
        .map(str::trim)
        .filter(counts)
        .map(|line| (line.split_whitespace().collect(), Value::Null))
        .collect()
}
