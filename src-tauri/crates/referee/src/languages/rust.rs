//! Rust, with `cargo test` and nextest.

use std::path::Path;

use regex::Regex;
use serde_json::Value;
use umpire_runners::{Coverage, CoveredLanguage, Runner, TestReport};

use super::{Equality, Files, Gut, Language, PackageReader, grammar, shared_kind, starting_with};
use crate::change::Version;
use crate::change::command::TestCommand;
use crate::change::manifests::{Parts, picked};
use crate::change::roles::{file_name, folder};
use crate::syntax::examples::{self, Example};
use crate::syntax::idioms::{arguments, call_path, called_name, is_call, is_function};
use crate::syntax::outline::{Import, Member};
use crate::syntax::stubs::is_empty_value;
use crate::syntax::{Kind, Node, Source, Splice, UnitKind};

#[derive(Debug)]
pub struct Rust;

const FILES: Files = Files {
    runner: "nextest.toml **/.cargo/config{,.toml}",
    lint: "{,.}clippy.toml",
    manifest: "Cargo.toml",
    neutral: "{rustfmt,deny}.toml",
    tests: "",
    steering: ".cargo/ .config/",
    debris: "*.profraw",
};

impl Language for Rust {
    fn grammar(&self, extension: &str) -> Option<&'static tree_sitter::Language> {
        (extension == "rs").then(|| grammar!(tree_sitter_rust::LANGUAGE))
    }

    fn kind(&self, grammar_kind: &str) -> Kind {
        match grammar_kind {
            "char_literal" => Kind::Text,
            "integer_literal" | "float_literal" => Kind::Number,
            "boolean_literal" => Kind::Constant,
            "self" => Kind::Receiver,
            "function_item" | "closure_expression" => Kind::Function,
            "mod_item" | "trait_item" => Kind::Container,
            "struct_item"
            | "enum_item"
            | "union_item"
            | "type_item"
            | "associated_type"
            | "function_signature_item"
            | "type_arguments" => Kind::Type,
            "field_declaration_list" => Kind::Parameters,
            "attribute_item" => Kind::Mark,
            "inner_attribute_item" => Kind::Directive,
            "use_declaration" | "extern_crate_declaration" => Kind::Import,
            "macro_invocation" => Kind::Call,
            "token_tree" => Kind::Tokens,
            "field_expression" | "scoped_identifier" => Kind::Member,
            "index_expression" => Kind::Index,
            "reference_expression" => Kind::Unary,
            "try_expression" => Kind::Propagate,
            "array_expression" | "tuple_expression" => Kind::List,
            "field_initializer_list" => Kind::Map,
            "field_initializer" => Kind::Pair,
            "compound_assignment_expr" => Kind::Update,
            "let_declaration" | "const_item" | "static_item" => Kind::Declarator,
            "if_expression" => Kind::If,
            "let_condition" | "let_chain" => Kind::Pattern,
            "match_arm" => Kind::Case,
            "for_expression" | "while_expression" | "loop_expression" => Kind::Loop,
            "return_expression" => Kind::Return,
            "break_expression" | "continue_expression" => Kind::Jump,
            _ => shared_kind(grammar_kind),
        }
    }

    fn keeps_punctuation(&self, grammar_kind: &str) -> bool {
        grammar_kind == "token_tree"
    }

    fn tidy(&self, mut node: Node) -> Node {
        match &node.children[..] {
            [.., comma, _] if node.kind == Kind::Tokens && comma.is_word(&[","]) => {
                node.children.remove(node.children.len() - 2);
                node.renamed(Kind::Tokens, "token_tree")
            }
            _ => node,
        }
    }

    fn adopt(&self, children: &mut Vec<Node>, mut node: Node, parent: &str) {
        let field = match (parent, node.field) {
            _ if node.grammar_kind == "empty_statement" => return,
            ("match_arm", "value") => "result",
            ("closure_expression", "body") => "body",
            _ => return children.push(node),
        };
        if node.kind == Kind::Block
            && matches!(&node.children[..], [only] if !only.grammar_kind.ends_with("_statement"))
        {
            node = node.children.remove(0);
        }
        children.push(Node { field, ..node });
    }

    fn is_hoisted(&self, statement: &Node) -> bool {
        matches!(statement.grammar_kind, "function_item" | "use_declaration")
    }

    fn imports(&self, statement: &Node) -> Option<Vec<Import>> {
        match statement.grammar_kind {
            "use_declaration" => Some(used("", statement.get("argument")?)),
            "extern_crate_declaration" => {
                Some(vec![Import::new(statement.names().last()?, statement.names().next()?, "")])
            }
            _ => None,
        }
    }

    fn member<'a>(&self, whole: &'a Node, definition: &'a Node) -> Option<Member<'a>> {
        let part = |field| definition.get(field).map(Node::spelling);
        let is_test_mark = |mark: &Node| {
            let name =
                mark.operands().next().and_then(|attribute| attribute.children.first()?.names().last());
            mark.kind == Kind::Mark
                && name
                    .is_some_and(|name| name.ends_with("test") || matches!(name, "test_case" | "quickcheck"))
        };
        // Such as `proptest! { #[test] ... }`.
        let generates_tests = || {
            definition.walk().take(2).any(|node| node.grammar_kind == "macro_invocation")
                && definition.spelling().contains("#[test]")
        };
        Some(match definition.grammar_kind {
            "impl_item" => {
                let name =
                    [part("trait"), part("type")].into_iter().flatten().collect::<Vec<_>>().join(" for ");
                Member::Group { name, body: definition.get("body")?, holds_tests: false }
            }
            "macro_definition" => Member::Unit(UnitKind::Function, part("name")?),
            _ if is_function(definition) && whole.children.iter().any(is_test_mark) => {
                Member::OwnTest(part("name")?)
            }
            _ if generates_tests() => {
                Member::OwnTest(definition.names().take(2).collect::<Vec<_>>().join(" "))
            }
            _ => return None,
        })
    }

    /// `#[cfg(test)]`, alone or among conditions that must all hold.
    fn is_test_only(&self, mark: &Node) -> bool {
        let spelling = mark.spelling();
        spelling.contains("cfg(test)")
            || spelling.contains("cfg(all(")
                && mark.names().any(|name| name == "test")
                && !spelling.contains("not(test")
    }

    fn keeps_tests_inline(&self) -> bool {
        true
    }

    fn examples(&self, source: &Source) -> Vec<Example> {
        let documents =
            |line: &'_ str| line.strip_prefix("///").or_else(|| line.strip_prefix("//!")).map(str::to_owned);
        let runs = |info: &str| {
            info.split(',').all(|word| {
                matches!(word, "" | "should_panic" | "compile_fail") || word.starts_with("edition")
            })
        };
        examples::fenced(
            source.remark_lines().filter_map(|(number, line)| Some((number, documents(line)?))),
            "rust",
            runs,
        )
    }

    fn implies_check(&self, node: &Node) -> bool {
        node.kind == Kind::Propagate
            || node.is_name()
                && matches!(node.text.as_str(), "should_panic" | "unwrap" | "unwrap_err" | "panic")
    }

    fn equality<'a>(&self, assertion: &'a Node) -> Option<Equality<'a>> {
        let [_, tokens @ .., _] = &assertion.child(Kind::Tokens)?.children[..] else { return None };
        let mut values = tokens.split(|token| token.is_word(&[","]));
        let first = values.next()?;
        match called_name(assertion)? {
            "assert_eq" => Some(Equality { actual: first, expected: values.next()? }),
            "assert" if !first.iter().any(|token| token.is_word(&["||", "&&", "|"])) => {
                let at = first.iter().position(|token| token.is_word(&["=="]))?;
                Some(Equality { actual: &first[..at], expected: &first[at + 1..] })
            }
            _ => None,
        }
    }

    fn exits(&self, path: &[&str]) -> bool {
        matches!(path, ["exit"] | [.., "process" | "libc", "exit" | "_exit"])
    }

    fn is_row(&self, mark: &Node) -> bool {
        matches!(mark.names().next(), Some("case" | "test_case"))
    }

    fn makes_error(&self, node: &Node) -> bool {
        is_call(node)
            && matches!(call_path(node)[..], ["Err" | "panic" | "unreachable" | "bail", ..] | [.., "bail"])
    }

    fn handles_error(&self, name: &str) -> bool {
        matches!(name, "map_err" | "ok_or_else" | "with_context")
    }

    fn is_empty_value(&self, node: &Node) -> bool {
        match (node.grammar_kind, called_name(node)) {
            ("unit_expression", _) | (_, Some("todo" | "unimplemented" | "panic" | "Err")) => true,
            ("identifier", _) => node.text == "None",
            ("struct_expression", _) => node.get("body").is_some_and(|fields| {
                fields.operands().all(|field| field.get("value").is_none_or(is_empty_value))
            }),
            (_, Some("new" | "default" | "vec" | "Ok")) => arguments(node).all(is_empty_value),
            (_, Some("to_string" | "into" | "to_owned")) => {
                node.literals().next().is_some_and(is_empty_value)
            }
            _ => false,
        }
    }

    fn is_template(&self, file_name: &str, source: &Source) -> bool {
        matches!(file_name, "lib.rs" | "main.rs")
            && source.production().all(|unit| {
                matches!(
                    unit.body().map(Node::spelling).as_deref(),
                    Some("left+right" | "println!(Hello, world!)")
                )
            })
    }

    fn describes_error(&self, name: &str) -> bool {
        matches!(name, "fmt" | "source" | "from")
    }

    fn equality_functions(&self) -> &'static [&'static str] {
        &["eq", "ne"]
    }

    fn overrides_assertion(&self, node: &Node) -> bool {
        node.grammar_kind == "macro_definition"
            && node.get("name").is_some_and(|name| {
                matches!(name.text.as_str(), "assert" | "assert_eq" | "assert_ne" | "panic")
            })
    }

    fn runner_signs(&self) -> &'static [&'static str] {
        &["nextest", "test", "tests", "deps"]
    }

    fn handler<'a>(&self, node: &'a Node) -> Option<&'a Node> {
        (is_call(node) && call_path(node).last() == Some(&"catch_unwind")).then_some(node)
    }

    fn length_matched(&self, node: &Node) -> Option<usize> {
        let is_fixed = node.grammar_kind == "slice_pattern" && !node.spelling().contains("..");
        is_fixed.then(|| node.parts_but(&["[", "]"]).count())
    }

    fn slips(&self) -> &'static [&'static str] {
        &["out of bounds", "out of range", "overflow", "unwrap()", "char boundary", "unreachable"]
    }

    fn probes(&self) -> &'static [&'static str] {
        &["env", "current_exe", "thread", "Backtrace", "Location"]
    }

    fn blinded(&self, node: &Node) -> Option<Splice> {
        let is_condition = matches!(node.kind, Kind::Call | Kind::Mark) && node.names().next() == Some("cfg");
        let flag = node.leaves().find(|leaf| is_condition && leaf.is_name() && leaf.text == "test")?;
        Some(Splice::new(flag.span.clone(), "any()"))
    }

    fn wraps_value(&self, name: &str) -> bool {
        matches!(name, "Some" | "None" | "Ok" | "String" | "from" | "to_string" | "to_owned" | "into" | "vec")
    }

    fn only_unwraps(&self, name: &str) -> bool {
        matches!(name, "unwrap" | "expect" | "await" | "clone" | "as_str" | "as_ref" | "into" | "to_owned")
    }

    fn gutted(&self, function: &Node, gut: Gut, _text: &str) -> Option<Splice> {
        let has_default = |result: &Node| {
            result.grammar_kind == "primitive_type"
                || matches!(
                    result.leaves().next().map(|first| first.text.as_str()),
                    Some("String" | "Vec" | "Option")
                )
        };
        let is_constant = function
            .operands()
            .any(|part| part.grammar_kind == "function_modifiers" && part.spelling().contains("const"));
        let way_out = match function.get("return_type") {
            None if gut == Gut::GivesNothing => "return",
            Some(result) if gut == Gut::GivesNothing && has_default(result) && !is_constant => {
                "return Default::default()"
            }
            _ => "panic!()",
        };
        starting_with(function, &format!(" if true {{ {way_out}; }}"))
    }

    fn package_reader(&self, path: &str) -> Option<PackageReader> {
        (file_name(path) == "Cargo.toml").then_some(packages)
    }

    fn files(&self) -> &'static Files {
        &FILES
    }

    fn runner_parts(&self, name: &str, version: &Version, _command: &TestCommand) -> Option<Parts> {
        let manifest: Value = toml::from_str(&version.text).ok().filter(|_| name == "Cargo.toml")?;
        let keys = [
            "package.autotests",
            "lib.test",
            "lib.doctest",
            "lib.harness",
            "profile.test",
            "profile.dev.debug-assertions",
            "profile.dev.overflow-checks",
        ];
        let mut parts = picked(&manifest, &keys);
        for kind in ["test", "bin"] {
            for target in manifest[kind].as_array().into_iter().flatten() {
                let keys: &[&str] = if kind == "test" {
                    &["test", "harness", "required-features"]
                } else {
                    &["test", "harness"]
                };
                let name = target["name"].as_str().unwrap_or_default();
                parts.extend(
                    picked(target, keys)
                        .into_iter()
                        .map(|(key, value)| (format!("{kind}.{name}.{key}"), value)),
                );
            }
        }
        Some(parts)
    }

    fn lint_parts(&self, name: &str, text: &str) -> Option<Parts> {
        Some(picked(
            &toml::from_str(text).ok().filter(|_| name == "Cargo.toml")?,
            &["lints", "workspace.lints"],
        ))
    }

    fn starts_a_package(&self, name: &str) -> bool {
        name == "Cargo.toml"
    }

    fn declaring_files(&self, path: &str) -> Vec<String> {
        let (folder, name) = module_of(path);
        let is_root = matches!(name, "lib" | "main") || folder.is_empty();
        ["/lib.rs", "/main.rs", "/mod.rs", ".rs"]
            .iter()
            .filter(|_| !is_root)
            .map(|end| format!("{folder}{end}"))
            .collect()
    }

    fn declares_for_tests(&self, declaring_text: &str, path: &str) -> bool {
        let name = module_of(path).1;
        let pattern =
            format!(r"#\[cfg\(test\)\]\s*(#\[[^\]]*\]\s*)*(pub(\([a-z]+\))? )?mod {};", regex::escape(name));
        declaring_text.contains(&format!("mod {name};"))
            && Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(declaring_text))
    }

    /// Nextest gives each test a process. A program's own exit is no test's.
    fn takes_exit_for_pass(&self, path: &str, report: &TestReport) -> bool {
        report.runners.contains(&Runner::Nextest) && !path.ends_with("main.rs") && !path.contains("/bin/")
    }

    fn covered_as(&self, _path: &str, _coverage: &Coverage) -> Option<CoveredLanguage> {
        Some(CoveredLanguage::Rust)
    }

    fn compiles_conditionally(&self) -> bool {
        true
    }

    fn scratch_variables(&self, root: &Path, _has_set_up_command: bool) -> Vec<(String, String)> {
        // Beside the tree, where no restore removes it.
        vec![("CARGO_TARGET_DIR".into(), root.with_extension("target").display().to_string())]
    }
}

/// The folder and the name of the module that a file holds.
fn module_of(path: &str) -> (&str, &str) {
    let module = path.strip_suffix("/mod.rs").unwrap_or_else(|| path.trim_end_matches(".rs"));
    (folder(module), file_name(module))
}

fn used(prefix: &str, tree: &Node) -> Vec<Import> {
    match (tree.grammar_kind, tree.get("list")) {
        ("scoped_use_list", Some(list)) => {
            used(&format!("{prefix}{}::", tree.get("path").map(Node::spelling).unwrap_or_default()), list)
        }
        ("use_list", _) => tree.operands().flat_map(|item| used(prefix, item)).collect(),
        _ => {
            let alias = tree.get("alias");
            let path = format!("{prefix}{}", alias.and(tree.get("path")).unwrap_or(tree).spelling());
            let path = path.trim_end_matches("::self");
            let (module, name) = path.rsplit_once("::").unwrap_or(("", path));
            vec![Import::new(alias.map_or(name, |alias| &alias.text), module, name)]
        }
    }
}

/// Without those that it takes from its workspace, whose own manifest has them.
fn packages(text: &str) -> Option<Vec<String>> {
    let manifest: Value = toml::from_str(text).ok()?;
    let targets = manifest["target"].as_object().into_iter().flat_map(|targets| targets.values());
    let tables = [&manifest, &manifest["workspace"]].into_iter().chain(targets);
    let lists = tables.flat_map(|table| {
        ["dependencies", "dev-dependencies", "build-dependencies"].map(|list| &table[list])
    });
    let entries =
        lists.filter_map(Value::as_object).flatten().filter(|(_, entry)| entry["workspace"] != true);
    Some(entries.map(|(name, entry)| entry["package"].as_str().unwrap_or(name).to_owned()).collect())
}
