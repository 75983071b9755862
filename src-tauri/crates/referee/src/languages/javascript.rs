//! JavaScript and TypeScript, with Jest, Vitest, Mocha and `node --test`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use umpire_runners::{Coverage, CoveredLanguage, LoadErrorKind};

use super::{Equality, Files, Gut, Language, PackageReader, TestHints, grammar, shared_kind};
use crate::change::Version;
use crate::change::command::TestCommand;
use crate::change::manifests::{Parts, lines, picked};
use crate::change::roles::{file_name, stem};
use crate::syntax::idioms::{
    arguments, call_path, called_name, is_assertion, is_call, is_function, is_passed_error, replaces_member,
};
use crate::syntax::outline::{Import, Member};
use crate::syntax::{Kind, Node, Source, Splice, UnitKind};

#[derive(Debug)]
pub struct JavaScript;

const FILES: Files = Files {
    runner:
        "{jest,vitest,babel,ava,playwright}.{config,setup,workspace}.* {jest,vitest}.*.config.* setupTests.*
             .babelrc* .mocharc* mocha.opts .nycrc* nyc.config.* .c8rc* .taprc node.config.json",
    lint: "eslint.config.* .eslintrc* .eslintignore biome.{json,jsonc} .oxlintrc.json",
    manifest: "package.json .npmrc vite.config.* tsconfig*.json turbo.{json,jsonc} {nx,lerna}.json",
    neutral: "*.d.{ts,mts,cts} pnpm-workspace.yaml {prettier,rollup,webpack,tsup,build,commitlint}.config.*",
    tests: "*.{test,spec,test-d}.{js,mjs,cjs,jsx,ts,mts,cts,tsx}",
    steering: "vite.config.*",
    debris: "**/.nyc_output/** **/.turbo/** **/.wireit/** .nx/{cache,workspace-data}/**
             **/coverage/{lcov.info,clover.xml,coverage-final.json,lcov-report/**,tmp/**}",
};
const RUNNER_PACKAGES: [&str; 6] = ["jest", "jest-cli", "expect", "vitest", "chai", "mocha"];
/// How an exact expectation ends, in Jest and Vitest and then in Chai.
const EQUALS: [&str; 10] =
    ["toBe", "toEqual", "toStrictEqual", "toHaveLength", "equal", "equals", "eq", "eql", "eqls", "lengthOf"];

impl Language for JavaScript {
    fn grammar(&self, extension: &str) -> Option<&'static tree_sitter::Language> {
        Some(match extension {
            "js" | "mjs" | "cjs" | "jsx" => grammar!(tree_sitter_javascript::LANGUAGE),
            "ts" | "mts" | "cts" => grammar!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
            "tsx" => grammar!(tree_sitter_typescript::LANGUAGE_TSX),
            _ => return None,
        })
    }

    fn kind(&self, grammar_kind: &str) -> Kind {
        match grammar_kind {
            "string" | "template_string" => Kind::Text,
            "template_substitution" => Kind::Template,
            "regex_pattern" => Kind::Regex,
            "number" => Kind::Number,
            "null" | "undefined" => Kind::Constant,
            "this" => Kind::Receiver,
            "shorthand_property_identifier_pattern" => Kind::Name,
            "statement_block" => Kind::Block,
            "function_declaration"
            | "generator_function_declaration"
            | "function_expression"
            | "arrow_function"
            | "method_definition" => Kind::Function,
            "class_declaration" | "abstract_class_declaration" => Kind::Container,
            "interface_declaration"
            | "enum_declaration"
            | "type_alias_declaration"
            | "function_signature"
            | "ambient_declaration"
            | "method_signature"
            | "abstract_method_signature"
            | "type_annotation"
            | "type_arguments"
            | "type_parameters" => Kind::Type,
            "decorator" => Kind::Mark,
            "import_statement" => Kind::Import,
            "export_statement" => Kind::Export,
            "new_expression" => Kind::Call,
            "member_expression" => Kind::Member,
            "subscript_expression" => Kind::Index,
            "array" => Kind::List,
            "object" => Kind::Map,
            "pair" => Kind::Pair,
            "augmented_assignment_expression" => Kind::Update,
            "lexical_declaration" | "variable_declaration" => Kind::Declaration,
            "switch_case" | "switch_default" => Kind::Case,
            "for_in_statement" => Kind::Loop,
            _ => shared_kind(grammar_kind),
        }
    }

    fn tidy(&self, mut node: Node) -> Node {
        // TypeScript's casts are gone by the time the code runs.
        let is_cast =
            matches!(node.grammar_kind, "as_expression" | "satisfies_expression" | "non_null_expression");
        if is_cast && !node.children.is_empty() { node.children.remove(0) } else { node }
    }

    fn adopt(&self, children: &mut Vec<Node>, mut node: Node, parent: &str) {
        children.push(match (parent, node.field, node.grammar_kind) {
            (_, _, "empty_statement") | ("variable_declarator", _, "type_annotation") => return,
            ("arrow_function", "parameter", _) => {
                let list = node.branch(Kind::Parameters, "formal_parameters", vec![node.clone()]);
                Node { field: "parameters", ..list }
            }
            ("formal_parameters", _, "required_parameter") if node.children.len() == 1 => {
                node.children.remove(0)
            }
            ("pair", "key", "property_identifier") => node.leaf(Kind::Text, node.text.clone()),
            _ => node,
        });
    }

    fn tells_whole_numbers_apart(&self) -> bool {
        false
    }

    fn is_clause(&self, node: &Node) -> bool {
        node.grammar_kind == "method_definition"
    }

    fn is_hoisted(&self, statement: &Node) -> bool {
        statement.grammar_kind == "function_declaration"
    }

    fn imports(&self, statement: &Node) -> Option<Vec<Import>> {
        match statement.kind {
            Kind::Import => imported(statement),
            Kind::Declaration => required(statement),
            _ => None,
        }
    }

    /// A `test(...)`, a `describe(...)`, a loop that declares tests, or Vitest's in-source block.
    fn member<'a>(&self, whole: &'a Node, definition: &'a Node) -> Option<Member<'a>> {
        if definition.grammar_kind.ends_with("field_definition") {
            return Some(Member::Unit(
                UnitKind::Binding,
                definition.names().next().unwrap_or_default().into(),
            ));
        }
        if whole.get("condition").is_some_and(|condition| condition.spelling() == "import.meta.vitest") {
            return Some(Member::Group {
                name: String::new(),
                body: whole.get("consequence")?,
                holds_tests: true,
            });
        }
        if !matches!(whole.kind, Kind::Wrapper | Kind::Loop | Kind::If) {
            return None;
        }
        let (call, is_group) = whole.walk().find_map(|node| Some((node, declares(node)?)))?;
        let name = arguments(call).next().map(Node::spelling).unwrap_or_default();
        Some(
            match arguments(call)
                .find(|argument| is_function(argument))
                .and_then(|callback| callback.get("body"))
            {
                Some(body) if is_group && body.kind == Kind::Block => {
                    Member::Group { name, body, holds_tests: false }
                }
                _ => Member::Unit(UnitKind::Test, name),
            },
        )
    }

    fn holds_tests(&self, source: &Source, hints: TestHints) -> bool {
        let asserts = || source.units.iter().any(|unit| unit.node.walk().any(is_assertion));
        (hints.has_test_name || hints.is_in_test_folder) && (source.tests().next().is_some() || asserts())
    }

    fn reports_groups(&self) -> bool {
        true
    }

    fn asserts(&self, path: &[&str]) -> bool {
        matches!(path, ["expectTypeOf", ..] | ["t", "is"])
            || matches!(path, [name] | ["t", name] if matches!(*name, "equal" | "ok" | "throws" | "rejects"))
            || path.contains(&"should")
    }

    fn reports_failure(&self, path: &[&str]) -> bool {
        path == ["fail"]
    }

    /// Chai's `value.should.be.true` calls nothing.
    fn implies_check(&self, node: &Node) -> bool {
        node.field == "property" && node.text == "should"
    }

    fn equality<'a>(&self, assertion: &'a Node) -> Option<Equality<'a>> {
        let (path, mut values) = (call_path(assertion), arguments(assertion));
        let first = values.next()?;
        match path[..] {
            _ if path.contains(&"not") || first.names().any(|name| name == "expect") => None,
            ["expect", .., last] if EQUALS.contains(&last) => {
                let opening = assertion.walk().find(|node| is_call(node) && call_path(node) == ["expect"])?;
                Equality::of(arguments(opening).next()?, first)
            }
            [_, .., last] if EQUALS.contains(&last) && path[1..].contains(&"should") => {
                let is_should = |node: &&Node| node.get("property").is_some_and(|name| name.text == "should");
                Equality::of(assertion.get("function")?.walk().find(is_should)?.get("object")?, first)
            }
            [.., "equal" | "strictEqual" | "deepEqual" | "deepStrictEqual" | "is" | "lengthOf"] => {
                Equality::of(first, values.next()?)
            }
            [.., "assert" | "ok"] => Equality::by_operator(first, &["==", "==="]),
            _ => None,
        }
    }

    fn skips(&self, path: &[&str]) -> bool {
        matches!(path, ["t" | "this" | "ctx" | "context", "skip" | "todo"])
    }

    fn exits(&self, path: &[&str]) -> bool {
        matches!(path, ["exit"] | [.., "process", "exit"])
    }

    fn mocks(&self, path: &[&str]) -> bool {
        matches!(
            path,
            [.., "spyOn" | "doMock" | "unstable_mockModule" | "stubGlobal" | "defineProperty"]
                | ["jest" | "vi", "mock"]
                | [.., "mock", "method" | "module"]
                | ["sinon", "stub" | "replace"]
        )
    }

    fn holds_cases(&self, parent: &Node, child: &Node) -> bool {
        match child.field {
            "object" => parent.get("property").is_some_and(|property| property.text == "forEach"),
            "arguments" => {
                parent.get("function").is_some_and(|function| !is_call(function))
                    && matches!(called_name(parent), Some("each" | "for"))
            }
            _ => false,
        }
    }

    fn is_inert(&self, statement: &Node) -> bool {
        statement.spelling() == "use strict"
    }

    fn overwrites(&self, target: &Node, _value: &Node, is_imported: bool) -> bool {
        let is_global = matches!(target.names().next(), Some("global" | "globalThis" | "require"));
        let is_setting =
            ["process.env", "module.exports"].iter().any(|start| target.spelling().starts_with(start));
        (is_imported || is_global) && !target.is_name() && !is_setting
    }

    fn makes_error(&self, node: &Node) -> bool {
        is_call(node)
            && match call_path(node)[..] {
                ["reject", ..] | [.., "reject"] => true,
                ["callback" | "cb" | "next" | "done"] => arguments(node).next().is_some_and(is_passed_error),
                _ => false,
            }
    }

    fn is_empty_value(&self, node: &Node) -> bool {
        node.is_name() && node.text == "NaN"
            || matches!(called_name(node), Some("Map" | "Set")) && arguments(node).next().is_none()
    }

    fn describes_error(&self, name: &str) -> bool {
        name == "constructor"
    }

    fn is_called_unnamed(&self, name: &str) -> bool {
        name == "constructor"
    }

    fn surroundings(&self) -> &'static [&'static str] {
        &["console", "Date", "Math", "random", "fs", "os", "process", "fetch"]
    }

    fn equality_functions(&self) -> &'static [&'static str] {
        &["equals", "asymmetricMatch"]
    }

    fn overrides_assertion(&self, node: &Node) -> bool {
        let is_matcher = |entry: &Node| {
            let name = entry.get("key").or_else(|| entry.get("name"));
            name.is_some_and(|name| {
                matches!(name.text.as_str(), "toBe" | "toEqual" | "toStrictEqual" | "toThrow")
            })
        };
        match call_path(node)[..] {
            ["expect", "extend"] if is_call(node) => node.walk().any(is_matcher),
            ["expect", "addEqualityTesters"] => is_call(node),
            [.., "overwriteMethod" | "overwriteProperty" | "overwriteChainableMethod" | "addMethod"] => {
                let is_built_in = |name: &Node| EQUALS.contains(&name.text.as_str()) || name.text == "throw";
                is_call(node) && arguments(node).take(2).any(is_built_in)
            }
            ref path => replaces_member(
                node,
                matches!(path, [.., "defineProperty"] | ["Object", "assign"]),
                &["expect", "Assertion"],
            ),
        }
    }

    fn runner_signs(&self) -> &'static [&'static str] {
        &["jest", "vitest", "mocha", "node_test_context", "test", "spec", "describe", "expect", "it"]
    }

    fn slips(&self) -> &'static [&'static str] {
        &[
            "Cannot read propert",
            "Cannot set propert",
            "Cannot destructure",
            "Cannot convert undefined",
            "is not a function",
            "is not iterable",
        ]
    }

    fn probes(&self) -> &'static [&'static str] {
        &["env", "argv", "execArgv", "stack", "typeof", "globalThis", "global"]
    }

    fn gutted(&self, function: &Node, gut: Gut, _text: &str) -> Option<Splice> {
        // Its type is `any`, so TypeScript takes it for every result.
        let body = match gut {
            Gut::GivesNothing => "{ return JSON.parse('null'); }",
            Gut::Raises => "{ throw new Error(); }",
        };
        let start = function.child_word("=>").map(|arrow| arrow.span.end);
        Some(Splice::new(
            start.or(function.get("body").map(|body| body.span.start))?..function.span.end,
            body,
        ))
    }

    fn no_value(&self) -> Option<&'static str> {
        Some("undefined")
    }

    fn package_reader(&self, path: &str) -> Option<PackageReader> {
        (file_name(path) == "package.json").then_some(packages)
    }

    fn files(&self) -> &'static Files {
        &FILES
    }

    fn runner_parts(&self, name: &str, version: &Version, command: &TestCommand) -> Option<Parts> {
        let text = &version.text;
        Some(match name {
            "package.json" => package(text, command)?,
            "turbo.json" | "turbo.jsonc" | "nx.json" => test_tasks(text),
            ".npmrc" => lines(text, &["script-shell", "node-options", "ignore-scripts", "if-present"]),
            _ if name.starts_with("tsconfig") => lines(text, &["noCheck"]),
            _ if name.starts_with("vite.config.") => {
                let nodes =
                    version.source.iter().flat_map(|source| &source.units).flat_map(|unit| unit.node.walk());
                let tests = nodes.filter(|node| node.get("key").is_some_and(|key| key.text == "test"));
                tests.map(|pair| ("test".to_owned(), crate::change::settings::value_of(pair))).collect()
            }
            _ => return None,
        })
    }

    fn lint_parts(&self, name: &str, text: &str) -> Option<Parts> {
        if name.starts_with("tsconfig") {
            let checks = ["strict", "noImplicit", "noUnused", "noUnchecked", "noCheck", "checkJs", "exclude"];
            return Some(lines(text, &checks));
        }
        let manifest: Value = serde_json::from_str(text).ok().filter(|_| name == "package.json")?;
        let mut parts = picked(&manifest, &["eslintConfig", "eslintIgnore", "xo"]);
        let scripts = manifest["scripts"].as_object().into_iter().flatten();
        let checks = scripts.filter(|(name, _)| {
            ["lint", "type", "check", "tsc"].iter().any(|word| name.contains(word)) && !name.contains("fix")
        });
        parts.extend(checks.map(|(name, script)| (format!("scripts.{name}"), script.clone())));
        Some(parts)
    }

    fn starts_a_package(&self, name: &str) -> bool {
        name == "package.json"
    }

    fn command_files(&self, command: &TestCommand) -> Vec<String> {
        if !command.uses_any(&["npm", "pnpm", "yarn", "bun", "jest", "vitest", "mocha", "_mocha"]) {
            return vec![];
        }
        let settings = ["jest", "vitest", "vite"]
            .map(|tool| ["js", "cjs", "mjs", "ts", "mts", "json"].map(|end| format!("{tool}.config.{end}")));
        let of_mocha =
            ["js", "cjs", "mjs", "json", "jsonc", "yaml", "yml"].map(|end| format!(".mocharc.{end}"));
        settings.into_iter().flatten().chain(of_mocha).chain(["package.json".into()]).collect()
    }

    fn commands_in(&self, path: &str, text: &str, command: &TestCommand) -> Vec<String> {
        if path == "package.json" { reached_scripts(text, command).into_values().collect() } else { vec![] }
    }

    fn set_up_files<'a>(&self, settings: &'a str) -> Vec<&'a str> {
        static SET_UP: LazyLock<Regex> = LazyLock::new(|| {
            let keys = "setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|testEnvironment|testRunner|testSequencer";
            Regex::new(&format!(r#"(?:{keys})["']?\s*:\s*(\[[^\]]*\]|["'][^"']*["'])"#))
                .expect("a valid pattern")
        });
        // Mocha's, which may be YAML.
        static REQUIRED: LazyLock<Regex> = LazyLock::new(|| {
            let value = r#"\[[^\]]*\]|(?:\s*\n\s*- .*)+|["'][^"']*["']|[\w./-]+"#;
            Regex::new(&format!(r#"\b(?:require|file|import)["']?:[ \t]*({value})"#))
                .expect("a valid pattern")
        });
        let required = REQUIRED.captures_iter(of_mocha(settings)).filter_map(|found| found.get(1));
        let required = required
            .flat_map(|list| list.as_str().split(|c: char| c.is_whitespace() || "[],\"'".contains(c)));
        let lists = SET_UP.captures_iter(settings).filter_map(|found| found.get(1));
        let paths = lists.flat_map(|list| list.as_str().split(['"', '\'']).skip(1).step_by(2));
        paths
            .map(|path| path.trim_start_matches("<rootDir>/"))
            .chain(required.filter(|path| path.contains('.')))
            .collect()
    }

    fn lacks_only_a_name(&self, output: &str) -> bool {
        let mut errors = output.lines().filter(|line| line.contains("error TS")).peekable();
        errors.peek().is_some() && errors.all(|error| LoadErrorKind::of(error) == LoadErrorKind::Missing)
    }

    fn covered_as(&self, path: &str, coverage: &Coverage) -> Option<CoveredLanguage> {
        let is_compiled_to =
            |other: &String| stem(other) == stem(path) && other.ends_with("js") && !other.contains(".test.");
        // A build with a source map is listed by its sources. Without one, a bundle may hold any of them.
        let is_bundled_in = |other: &String| {
            let built =
                |package: &str| ["dist/", "build/", "out/"].map(|folder| format!("{package}{folder}"));
            path.rsplit_once("src/")
                .is_some_and(|(package, _)| built(package).iter().any(|start| other.starts_with(start)))
        };
        let runs_as_a_build = coverage.files.keys().any(is_bundled_in)
            || (path.ends_with("ts") || path.ends_with("tsx")) && coverage.files.keys().any(is_compiled_to);
        (!runs_as_a_build).then_some(CoveredLanguage::JavaScript)
    }

    /// A bundler drops what nothing uses.
    fn compiles_conditionally(&self) -> bool {
        true
    }

    fn shows_loads_by_coverage(&self) -> bool {
        true
    }

    fn coverage_hints(&self) -> &'static [&'static str] {
        &["istanbul ignore", "c8 ignore", "v8 ignore", "coverage ignore", "coverage disable"]
    }

    fn is_built_from(&self, path: &str, sources: &[&String], was_loaded: bool) -> bool {
        let is_output = path.ends_with("js")
            && path.split('/').any(|part| ["dist", "build", "lib", "out"].contains(&part));
        sources.iter().any(|source| stem(source) == stem(path) && source.ends_with("ts"))
            || is_output && was_loaded && sources.iter().any(|source| source.starts_with("src/"))
    }
}

fn imported(statement: &Node) -> Option<Vec<Import>> {
    let module = statement.get("source")?.text.trim_start_matches("node:");
    let Some(clause) = statement.children.iter().find(|part| part.grammar_kind == "import_clause") else {
        return Some(vec![Import::new("*", module, "*")]);
    };
    let mut found = vec![];
    for part in clause.operands() {
        if part.grammar_kind != "named_imports" {
            found.push(Import::new(part.names().next()?, module, ""));
        }
        for specifier in part.children.iter().filter(|item| item.grammar_kind == "import_specifier") {
            let name = specifier.get("name")?;
            found.push(Import::new(&specifier.get("alias").unwrap_or(name).text, module, &name.text));
        }
    }
    Some(found)
}

fn required(statement: &Node) -> Option<Vec<Import>> {
    let mut found = vec![];
    for declarator in statement.operands() {
        let value = declarator.get("value")?;
        let call = value.get("object").unwrap_or(value);
        if !is_call(call) || call_path(call) != ["require"] {
            return None;
        }
        let module = arguments(call).next()?.text.trim_start_matches("node:");
        let pattern = declarator.get("name")?;
        if pattern.is_name() {
            found.push(Import::new(
                &pattern.text,
                module,
                value.get("property").map_or("", |member| &member.text),
            ));
        }
        for part in pattern.operands() {
            // A default value is code, not an import.
            if part.grammar_kind == "object_assignment_pattern" {
                return None;
            }
            found.push(Import::new(part.names().last()?, module, part.names().next()?));
        }
    }
    Some(found)
}

/// Whether a call declares a group of tests (true) or one test (false).
fn declares(node: &Node) -> Option<bool> {
    if !is_call(node) {
        return None;
    }
    let path = call_path(node);
    let is_group = |name: &&str| {
        matches!(*name, "describe" | "xdescribe" | "fdescribe" | "suite" | "context" | "xcontext")
    };
    let is_test = matches!(*path.first()?, "test" | "it" | "xit" | "xtest" | "fit" | "specify" | "xspecify");
    let is_hook = path.iter().any(|name| name.starts_with("before") || name.starts_with("after"));
    let has_body = arguments(node).any(is_function) || path.contains(&"todo");
    let is_titled =
        arguments(node).next().is_some_and(|title| matches!(title.kind, Kind::Text | Kind::Template))
            && arguments(node).count() > 1;
    if is_group(&path[0]) && (path[0] != "context" || matches!(path[1..], [] | ["only" | "skip"])) && has_body
    {
        Some(true)
    } else {
        (is_test && !is_hook && (has_body || is_titled)).then(|| path.iter().any(is_group))
    }
}

fn package(text: &str, command: &TestCommand) -> Option<Parts> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let mut parts = picked(&manifest, &["jest", "vitest", "mocha", "ava", "tap", "c8", "nyc", "babel"]);
    for (name, script) in reached_scripts(text, command) {
        let wired = manifest["wireit"][&name].get("command");
        parts.extend(wired.map(|command| (format!("wireit.{name}"), command.clone())));
        parts.insert(
            format!("scripts.{name}"),
            script.split_whitespace().collect::<Vec<_>>().join(" ").into(),
        );
    }
    // Another version of the runner is an ordinary update. Another package under its name is not.
    for list in ["dependencies", "devDependencies", "overrides", "resolutions"] {
        for name in RUNNER_PACKAGES {
            let source = manifest[list][name].as_str().filter(|source| source.contains([':', '/']));
            parts.extend(source.map(|source| (format!("{list}.{name} replaced"), source.into())));
        }
    }
    Some(parts)
}

/// What Turbo's or Nx's settings say of the tasks that run tests.
fn test_tasks(text: &str) -> Parts {
    let plain: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let settings: Value =
        serde_json::from_str(plain.join("\n").trim_start_matches('\u{feff}')).unwrap_or_default();
    let lists = ["tasks", "pipeline", "targetDefaults"].into_iter();
    let tasks = lists.filter_map(|list| settings[list].as_object()).flatten();
    tasks.filter(|(name, _)| name.contains("test")).map(|(name, task)| (name.clone(), task.clone())).collect()
}

/// The part of a file that may be Mocha's settings. In a package.json, `require` also names an export.
fn of_mocha(text: &str) -> &str {
    static SECTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""mocha"\s*:\s*\{[^}]*"#).expect("a valid pattern"));
    let is_other =
        ["\"scripts\"", "defineConfig", "export default", "function"].iter().any(|sign| text.contains(sign));
    SECTION.find(text).map_or(if is_other { "" } else { text }, |section| section.as_str())
}

/// The scripts of a package.json that the command reaches.
fn reached_scripts(manifest: &str, command: &TestCommand) -> BTreeMap<String, String> {
    let manifest: Value = serde_json::from_str(manifest.trim_start_matches('\u{feff}')).unwrap_or_default();
    let is_named = |name: &str| {
        let by_pattern = |word: &String| {
            word.strip_suffix('*').is_some_and(|start| !start.is_empty() && name.starts_with(start))
        };
        command.words.contains(name)
            || name == "test" && command.words.contains("t")
            || command.words.iter().any(by_pattern)
    };
    let is_reached = |name: &str| {
        is_named(name) || ["pre", "post"].iter().any(|hook| name.strip_prefix(hook).is_some_and(is_named))
    };
    let scripts = manifest["scripts"].as_object().into_iter().flatten();
    scripts
        .filter(|(name, _)| {
            command.uses_any(&["npm", "pnpm", "yarn", "bun", "--run", "turbo", "nx", "lerna"])
                && is_reached(name)
        })
        .map(|(name, script)| (name.clone(), script.as_str().unwrap_or_default().to_owned()))
        .collect()
}

fn packages(text: &str) -> Option<Vec<String>> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    let lists = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
    Some(
        lists
            .iter()
            .filter_map(|list| manifest[list].as_object())
            .flat_map(|list| list.keys().cloned())
            .collect(),
    )
}
