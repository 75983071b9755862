//! Ruby, with RSpec and Minitest.
//!
//! Its grammar has no statements, and only one kind for a call, a member and a keyword such as `raise`. The
//! second half of this file gives the tree the shapes that other languages have.

use std::path::{Path, PathBuf};

use umpire_runners::{Coverage, CoveredLanguage};

use super::{Equality, Files, Gut, Language, PackageReader, TestHints, captured, grammar};
use crate::change::Version;
use crate::change::command::TestCommand;
use crate::change::manifests::Parts;
use crate::change::roles::file_name;
use crate::change::settings::value_of;
use crate::syntax::idioms::{
    arguments, call_path, called_name, is_assertion, is_call, is_error_name, is_function, result_of,
};
use crate::syntax::outline::{Import, Member};
use crate::syntax::{Kind, Node, Source, Splice, Unit, UnitKind};

#[derive(Debug)]
pub struct Ruby;

const FILES: Files = Files {
    runner: ".rspec .rspec-local .rspec_parallel .simplecov",
    lint: ".rubocop*.yml .standard*.yml",
    manifest: "Gemfile gems.rb *.gemspec {R,r}akefile{,.rb}",
    neutral: "*.{rbs,rbi} Guardfile Appraisals",
    tests: "{spec,rails,test}_helper.rb",
    steering: "*_{spec,test}.rb test_*.rb spec/",
    debris: "**/coverage/{.last_run.json,.resultset.json*,index.html,assets/[0-9]*/**} **/.rspec_status
             **/spec/examples.txt **/tmp/cache/bootsnap/**",
};
const GROUPS: [&str; 11] = [
    "describe",
    "context",
    "feature",
    "example_group",
    "shared_examples",
    "shared_examples_for",
    "shared_context",
    "include_context",
    "include_examples",
    "it_behaves_like",
    "it_should_behave_like",
];
const TESTS: [&str; 9] = ["it", "its", "specify", "example", "scenario", "test", "focus", "skip", "pending"];
/// The hooks report a test without a title by this.
const UNTITLED: &str = "(anonymous)";

impl Language for Ruby {
    fn grammar(&self, extension: &str) -> Option<&'static tree_sitter::Language> {
        (extension == "rb").then(|| grammar!(tree_sitter_ruby::LANGUAGE))
    }

    fn kind(&self, grammar_kind: &str) -> Kind {
        match grammar_kind {
            "identifier" | "constant" | "super" | "instance_variable" | "class_variable"
            | "global_variable" => Kind::Name,
            "self" => Kind::Receiver,
            "string" | "bare_string" | "character" | "heredoc_beginning" | "heredoc_content" => Kind::Text,
            "simple_symbol" | "delimited_symbol" | "bare_symbol" | "hash_key_symbol" => Kind::Text,
            "interpolation" => Kind::Template,
            "integer" | "float" => Kind::Number,
            "true" | "false" | "nil" => Kind::Constant,
            "method" | "singleton_method" | "block" | "do_block" | "lambda" => Kind::Function,
            "method_parameters" | "block_parameters" | "lambda_parameters" => Kind::Parameters,
            "class" | "module" | "singleton_class" => Kind::Container,
            "call" => Kind::Call,
            "argument_list" => Kind::Arguments,
            "scope_resolution" => Kind::Member,
            "element_reference" => Kind::Index,
            "unary" => Kind::Unary,
            "binary" => Kind::Binary,
            "conditional" => Kind::Conditional,
            "test_pattern" => Kind::Pattern,
            "parenthesized_statements" => Kind::Parentheses,
            "yield" => Kind::Yield,
            "array" | "string_array" | "symbol_array" => Kind::List,
            "hash" => Kind::Map,
            "pair" => Kind::Pair,
            "left_assignment_list" | "right_assignment_list" => Kind::Values,
            "assignment" => Kind::Assign,
            "operator_assignment" => Kind::Update,
            "if" | "unless" | "elsif" | "if_modifier" | "unless_modifier" => Kind::If,
            "else" | "ensure" => Kind::Clause,
            "when" | "in_clause" => Kind::Case,
            "while" | "until" | "for" | "while_modifier" | "until_modifier" => Kind::Loop,
            "begin" | "rescue_modifier" => Kind::Try,
            "rescue" => Kind::Catch,
            "return" => Kind::Return,
            "break" | "next" => Kind::Jump,
            _ => Kind::Other,
        }
    }

    fn content(&self, raw: tree_sitter::Node, token: &str) -> Option<String> {
        let inner = |opening: usize| token.get(opening..token.len().saturating_sub(1)).unwrap_or_default();
        Some(match raw.kind() {
            "string" if token.starts_with("%q") || token.starts_with("%Q") => inner(3).to_owned(),
            "string" if token.starts_with('%') => inner(2).to_owned(),
            "string" => return None,
            "delimited_symbol" => format!(":{}", inner(if token.starts_with('%') { 3 } else { 2 })),
            "bare_symbol" | "hash_key_symbol" => format!(":{token}"),
            _ => token.to_owned(),
        })
    }

    fn is_quoted(&self, written: &str) -> bool {
        written.starts_with(['"', '\''])
    }

    fn tidy(&self, node: Node) -> Node {
        tidied(node)
    }

    fn adopt(&self, children: &mut Vec<Node>, node: Node, parent: &str) {
        match node.grammar_kind {
            "heredoc_body" if fill_heredoc(children, &node) => {}
            "empty_statement" => {}
            "end" | "do" | "then" if node.kind == Kind::Symbol => {}
            _ if parent == "program" => children.push(statement(node)),
            _ => children.push(node),
        }
    }

    /// The last statement of a method or a block is its result.
    fn is_expression(&self, node: &Node) -> bool {
        node.kind == Kind::Wrapper
    }

    fn imports(&self, statement: &Node) -> Option<Vec<Import>> {
        let call =
            Some(result_of(statement)).filter(|call| is_call(call) && statement.kind == Kind::Wrapper)?;
        let is_import = matches!(call_path(call)[..], ["require" | "require_relative" | "autoload"]);
        let module = arguments(call).next_back().filter(|path| is_import && path.kind == Kind::Text)?;
        Some(vec![Import::new("*", &module.text, "*")])
    }

    fn member<'a>(&self, whole: &'a Node, _definition: &'a Node) -> Option<Member<'a>> {
        let node = if whole.kind == Kind::Wrapper { whole.children.first()? } else { whole };
        match node.kind {
            Kind::Container => {
                let name = node.get("name").and_then(|name| name.names().last()).unwrap_or("self");
                Some(Member::Group { name: name.into(), body: node.get("body")?, holds_tests: false })
            }
            Kind::Assign => {
                let name = node.get("left").filter(|target| target.is_name())?;
                Some(Member::Unit(UnitKind::Binding, name.text.clone()))
            }
            Kind::Loop | Kind::If => {
                let body = node.get("body").or_else(|| node.get("consequence"))?;
                let mut declared =
                    body.children.iter().filter_map(|each| self.member(each, each)).filter(declares_tests);
                match (declared.next()?, declared.next()) {
                    // The test is compared and copied together with its table.
                    (only @ Member::Unit(UnitKind::Test, _), None) if node.kind == Kind::Loop => Some(only),
                    _ => Some(Member::Around(body)),
                }
            }
            Kind::Function => Some(Member::Unit(UnitKind::Function, node.get("name")?.text.clone())),
            Kind::Call => declared_by(node).or_else(|| {
                // A project's own method may stand around tests, as `with_minimum_ruby("3.2") do` does.
                let body = arguments(node).next_back().filter(|last| is_function(last))?.get("body")?;
                holds_declared_tests(body).then_some(Member::Around(body))
            }),
            _ => None,
        }
    }

    fn is_named_as_test(&self, function: &Unit) -> bool {
        function.name.starts_with("test_")
            && !function.scope.is_empty()
            && function.node.get("object").is_none()
    }

    fn is_test_path(&self, path: &str) -> bool {
        path.starts_with("spec/")
    }

    fn holds_tests(&self, source: &Source, hints: TestHints) -> bool {
        let is_test = |unit: &Unit| unit.kind == UnitKind::Test || self.is_named_as_test(unit);
        let asserts = |unit: &Unit| unit.node.walk().any(is_assertion);
        let is_described = |unit: &Unit| unit.kind == UnitKind::Container && unit.node.kind == Kind::Wrapper;
        (hints.has_test_name || hints.is_in_test_folder)
            && source.units.iter().any(|unit| is_test(unit) && asserts(unit) || is_described(unit))
    }

    fn shares_all_names(&self) -> bool {
        true
    }

    fn reports_groups(&self) -> bool {
        true
    }

    fn asserts(&self, path: &[&str]) -> bool {
        let is_expectation = |name: &&str| {
            matches!(*name, "is_expected" | "should" | "should_not")
                || name.starts_with("must_")
                || name.starts_with("wont_")
        };
        path.iter().any(is_expectation)
            || matches!(path, [first, ..] if first.starts_with("refute") || *first == "expect_any_instance_of")
    }

    fn reports_failure(&self, path: &[&str]) -> bool {
        path == ["flunk"]
    }

    fn equality<'a>(&self, assertion: &'a Node) -> Option<Equality<'a>> {
        if assertion.kind == Kind::Assert {
            let sides = Equality::by_operator(assertion.children.first()?, &["=="])?;
            let actual =
                sides.actual.first().filter(|subject| call_path(subject).last() == Some(&"should"))?;
            return Equality::of(actual.get("object").unwrap_or(actual), sides.expected.first()?);
        }
        let mut values = arguments(assertion);
        let first = values.next()?;
        let subject = || {
            let callee = assertion.get("function")?;
            let object = callee.get("object").unwrap_or(callee);
            let is_opening = matches!(call_path(object)[..], ["expect" | "_" | "value"]);
            Some(arguments(object).next().filter(|_| is_opening).unwrap_or(object))
        };
        match called_name(assertion)? {
            "assert_equal" | "assert_same" => Equality::of(values.next()?, first),
            "assert" => Equality::by_operator(first, &["=="]),
            "must_equal" => Equality::of(subject()?, first),
            "to" | "should" if matches!(call_path(first)[..], ["eq" | "eql" | "equal" | "be"]) => {
                Equality::of(subject()?, arguments(first).next()?)
            }
            _ => None,
        }
    }

    fn skips(&self, path: &[&str]) -> bool {
        matches!(path, ["skip" | "pending" | "skip_until"])
    }

    fn exits(&self, path: &[&str]) -> bool {
        matches!(path, ["exit" | "exit!" | "abort"] | ["Kernel" | "Process", "exit" | "exit!" | "abort"])
    }

    fn mocks(&self, path: &[&str]) -> bool {
        matches!(
            path,
            ["allow" | "allow_any_instance_of" | "stub_const" | "hide_const"]
                | ["receive" | "receive_messages" | "receive_message_chain"]
                | [_, .., "stub" | "stubs" | "expects" | "define_singleton_method" | "define_method"]
                | [_, .., "class_eval" | "module_eval"]
        )
    }

    fn mocked<'a>(&self, call: &'a Node) -> Option<&'a Node> {
        call.get("function")?.get("object").or_else(|| arguments(call).next())
    }

    fn surroundings(&self) -> &'static [&'static str] {
        &[
            "Time",
            "Date",
            "DateTime",
            "ENV",
            "File",
            "Dir",
            "Kernel",
            "Process",
            "Random",
            "SecureRandom",
            "$stdout",
            "$stderr",
        ]
    }

    fn is_inert(&self, statement: &Node) -> bool {
        let keeps_an_argument = statement.kind == Kind::Assign
            && statement.get("left").is_some_and(|target| target.text.starts_with('@'))
            && statement.get("right").is_some_and(Node::is_name);
        keeps_an_argument
            || matches!(
                call_path(result_of(statement))[..],
                ["private"
                    | "public"
                    | "protected"
                    | "module_function"
                    | "attr_reader"
                    | "attr_writer"
                    | "attr_accessor"]
            )
    }

    fn tests_share_a_process(&self) -> bool {
        true
    }

    /// As `config.before` does.
    fn runs_for_the_process(&self, hook: &Unit) -> bool {
        hook.is_hook() && hook.name.contains('.')
    }

    /// A second `it`, `describe` or `class` only adds to the first.
    fn replaces_its_namesake(&self, unit: &Unit) -> bool {
        is_function(&unit.node) || called_name(result_of(&unit.node)) == Some("define_method")
    }

    fn hides_tests(&self, unit: &Unit) -> bool {
        is_function(&unit.node)
            && !unit.scope.is_empty()
            && matches!(unit.name.as_str(), "run" | "runnable_methods")
    }

    fn steers_runner(&self, unit: &Unit) -> bool {
        const SETTINGS: [&str; 9] = [
            "filter_run",
            "filter_run_including",
            "filter_run_excluding",
            "inclusion_filter",
            "exclusion_filter",
            "pattern",
            "exclude_pattern",
            "dry_run",
            "failure_exit_code",
        ];
        let setting =
            unit.name.split_once('.').filter(|(owner, _)| matches!(*owner, "config" | "c" | "RSpec"));
        unit.kind == UnitKind::Statement
            && setting.is_some_and(|(_, name)| SETTINGS.contains(&name.trim_start_matches("configuration.")))
    }

    fn makes_error(&self, node: &Node) -> bool {
        matches!(node.kind, Kind::Call | Kind::Member)
            && matches!(call_path(node)[..], [.., name, "new"] if is_error_name(name))
    }

    fn describes_error(&self, name: &str) -> bool {
        matches!(name, "initialize" | "message" | "to_s")
    }

    fn is_called_unnamed(&self, name: &str) -> bool {
        matches!(name, "initialize" | "call" | "each" | "to_s" | "method_missing")
            || !name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            || name.ends_with('=')
    }

    fn is_empty_value(&self, node: &Node) -> bool {
        node.is_name() && node.text == "super"
    }

    fn equality_functions(&self) -> &'static [&'static str] {
        &["==", "===", "eql?", "equal?"]
    }

    /// One that never looks at what it is given.
    fn overrides_assertion(&self, node: &Node) -> bool {
        let is_named_so =
            |name: &Node| matches!(name.text.as_str(), "assert_equal" | "must_equal" | "handle_matcher");
        is_function(node)
            && node.get("name").is_some_and(is_named_so)
            && node.get("body").is_some_and(|body| body.names().next().is_none())
    }

    fn runner_signs(&self) -> &'static [&'static str] {
        &["rspec", "minitest", "RSpec", "Minitest", "test", "spec"]
    }

    fn probes(&self) -> &'static [&'static str] {
        &[
            "ENV",
            "ARGV",
            "$0",
            "$PROGRAM_NAME",
            "$LOADED_FEATURES",
            "defined?",
            "const_defined?",
            "loaded_specs",
            "caller",
            "caller_locations",
        ]
    }

    fn length_matched(&self, node: &Node) -> Option<usize> {
        let is_fixed = node.grammar_kind == "array_pattern" && !node.has_word(&["*"]);
        is_fixed.then(|| node.operands().count())
    }

    fn slips(&self) -> &'static [&'static str] {
        &["for nil", "nil can't be coerced", "no implicit conversion", "with nil failed"]
    }

    fn blinded(&self, node: &Node) -> Option<Splice> {
        let asks = node.kind == Kind::Member && matches!(call_path(node)[..], [.., "env", "test?"]);
        asks.then(|| Splice::new(node.span.clone(), "false"))
    }

    fn wraps_value(&self, name: &str) -> bool {
        name == "freeze"
    }

    fn gutted(&self, function: &Node, gut: Gut, _text: &str) -> Option<Splice> {
        let body = function.get("body").filter(|body| !body.children.is_empty())?;
        // The rest stays, since the text of a heredoc may lie beyond it. A plain `rescue` lets this error pass.
        let (span, way_out) = (body.span.start..body.span.start, "raise(Exception)");
        Some(match (function.child_word("=").is_some(), gut) {
            (true, Gut::GivesNothing) => Splice::new(body.span.clone(), "nil"),
            (true, Gut::Raises) => Splice::new(body.span.clone(), way_out),
            (false, Gut::GivesNothing) => Splice::new(span, "return if true; "),
            (false, Gut::Raises) => Splice::new(span, format!("{way_out}; ")),
        })
    }

    fn no_statement(&self) -> &'static str {
        "nil"
    }

    fn no_value(&self) -> Option<&'static str> {
        Some("nil")
    }

    fn files(&self) -> &'static Files {
        &FILES
    }

    fn runner_parts(&self, name: &str, version: &Version, command: &TestCommand) -> Option<Parts> {
        let is_rakefile = name.to_lowercase().starts_with("rakefile");
        if !is_rakefile && !lists_gems(name) {
            return None;
        }
        let source = Source::parse("manifest.rb", &version.text).filter(|source| !source.is_malformed)?;
        let nodes = source.units.iter().flat_map(|unit| unit.node.walk());
        Some(match is_rakefile {
            true if command.uses_any(&["rake"]) => rake_parts(&source, command),
            true => Parts::new(),
            false => nodes.filter_map(replaced_runner).collect(),
        })
    }

    fn lint_parts(&self, name: &str, _text: &str) -> Option<Parts> {
        (lists_gems(name) || name.eq_ignore_ascii_case("rakefile")).then(Parts::new)
    }

    fn package_reader(&self, path: &str) -> Option<PackageReader> {
        let gems: PackageReader = |text| {
            captured(r#"(?m)^[^#\n]*?(?:\bgem|\.add_\w*dependency)[ \t(]+(?:["']|%q<)([\w.-]+)"#, text)
        };
        lists_gems(file_name(path)).then_some(gems)
    }

    /// Rails runs none of these in its tests, or only those of one environment.
    fn covered_as(&self, path: &str, _coverage: &Coverage) -> Option<CoveredLanguage> {
        let is_aside =
            ["db/", "config/"].iter().any(|folder| path.starts_with(folder)) || path.ends_with("extconf.rb");
        (!is_aside).then_some(CoveredLanguage::Ruby)
    }

    fn import_root(&self, module: &Path) -> Option<(&'static str, PathBuf)> {
        Some(("RUBYLIB", module.ancestors().find(|folder| folder.ends_with("lib"))?.to_owned()))
    }
}

fn lists_gems(name: &str) -> bool {
    matches!(name, "Gemfile" | "gems.rb") || name.ends_with(".gemspec")
}

/// Another version of the runner is an ordinary update. Other code under its name is not.
fn replaced_runner(call: &Node) -> Option<(String, serde_json::Value)> {
    let gem = arguments(call).next().filter(|_| called_name(call) == Some("gem"))?;
    let is_source = |option: &&Node| {
        option.get("name").is_some_and(|key| matches!(&*key.text, "path" | "git" | "github"))
    };
    let source = arguments(call).find(is_source)?;
    (gem.text.starts_with("rspec") || gem.text == "minitest")
        .then(|| (format!("{} replaced", gem.text), value_of(source)))
}

/// What makes a task of tests, and the tasks that the command reaches.
fn rake_parts(rakefile: &Source, command: &TestCommand) -> Parts {
    fn task_name(unit: &Unit) -> Option<&str> {
        let first = arguments(result_of(&unit.node)).next().filter(|_| unit.name == "task")?;
        Some(first.leaves().next()?.text.trim_start_matches(':'))
    }
    let is_reached = |name: &str| {
        command.words.contains(name) || name == "default" && !command.uses_any(&["test", "spec"])
    };
    let mut parts = Parts::new();
    for unit in rakefile.units.iter().filter(|unit| unit.kind != UnitKind::Import) {
        let makes_tests = |node: &Node| {
            matches!(call_path(node)[..], [.., "TestTask", _] | ["RSpec", "Core", "RakeTask", _])
        };
        let key = match task_name(unit) {
            Some(name) if is_reached(name) => format!("task {name}"),
            _ if unit.node.walk().any(makes_tests) => "the task of the tests".to_owned(),
            _ => continue,
        };
        if let serde_json::Value::Array(values) = parts.entry(key).or_insert(serde_json::Value::Array(vec![]))
        {
            values.push(value_of(&unit.node));
        }
    }
    parts
}

fn declares_tests(member: &Member) -> bool {
    match member {
        Member::Unit(kind, name) => {
            *kind == UnitKind::Test || *kind == UnitKind::Function && name.starts_with("test_")
        }
        Member::Group { body, .. } => holds_declared_tests(body),
        _ => true,
    }
}

fn holds_declared_tests(body: &Node) -> bool {
    body.children.iter().filter_map(|each| Ruby.member(each, each)).any(|inner| declares_tests(&inner))
}

/// A test, a group of tests, or a method that a call such as `private` is given.
fn declared_by(call: &Node) -> Option<Member<'_>> {
    let ([name] | ["RSpec", name]) = call_path(call)[..] else { return None };
    let function = arguments(call).next_back().filter(|last| is_function(last));
    if let Some(method) = function.and_then(|function| function.get("name")) {
        return Some(Member::Unit(UnitKind::Function, method.text.clone()));
    }
    let body = function.and_then(|block| block.get("body"));
    // `xit` is skipped, and `fit` has the focus.
    let is_in = |names: &[&str]| {
        names.contains(&name) || name.strip_prefix(['x', 'f']).is_some_and(|bare| names.contains(&bare))
    };
    let mut given = arguments(call).filter(|each| !is_function(each) && each.kind != Kind::Pair);
    let first = given.next().map(Node::spelling);
    let second = given
        .next()
        .filter(|each| matches!(each.kind, Kind::Text | Kind::Template) && !each.text.starts_with(':'));
    let title = first.map(|first| second.map_or(first.clone(), |second| format!("{first} {}", second.text)));
    match (body, title) {
        (Some(body), _) if name == "configure" && call_path(call).len() == 2 => Some(Member::Around(body)),
        (Some(body), title) if is_in(&GROUPS) => {
            Some(Member::Group { name: title.unwrap_or_default(), body, holds_tests: false })
        }
        (Some(_), Some(title))
            if name == "define_method" && title.trim_start_matches(':').starts_with("test_") =>
        {
            Some(Member::Unit(UnitKind::Test, title))
        }
        (Some(_), title) if is_in(&TESTS) => {
            Some(Member::Unit(UnitKind::Test, title.unwrap_or(UNTITLED.into())))
        }
        (None, Some(title)) if is_in(&TESTS[..5]) => Some(Member::Unit(UnitKind::Test, title)),
        _ => None,
    }
}

// The shapes of other languages.

fn tidied(mut node: Node) -> Node {
    let mut parts = std::mem::take(&mut node.children);
    let (kind, grammar_kind) = (node.kind, node.grammar_kind);
    match grammar_kind {
        "call" => return call(&node, parts),
        "then" | "do" | "block_body" => return block(&node, parts),
        "body_statement" if !parts.iter().any(is_later_clause) => return block(&node, parts),
        "body_statement" => return block(&node, vec![attempt(&node, parts)]),
        "begin" => {
            return attempt(&node, parts.into_iter().filter(|part| !part.is_word(&["begin"])).collect());
        }
        "operator" | "setter" => {
            return name(&node, parts.iter().map(|part| part.text.as_str()).collect::<String>());
        }
        "pattern" if parts.len() == 1 => return parts.remove(0),
        "chained_string" if parts.iter().all(Node::is_literal) => {
            return node.leaf(Kind::Text, parts.iter().map(|part| part.text.as_str()).collect::<String>());
        }
        "else" | "ensure" => {
            let body = block(&node, parts.split_off(parts.len().min(1)));
            parts.push(body);
        }
        "scope_resolution" => parts.iter_mut().for_each(|part| {
            part.field = match part.field {
                "scope" => "object",
                "name" => "property",
                other => other,
            }
        }),
        "rescue" => {
            parts.iter_mut().filter(|part| part.field == "variable").for_each(|part| part.field = "parameter")
        }
        "rescue_modifier" => {
            let handler = take(&mut parts, "handler").map(|handler| {
                let body = block(&handler, vec![handler.clone()]);
                Node { field: "", ..handler.branch(Kind::Catch, "rescue", vec![body]) }
            });
            let body = take(&mut parts, "body");
            return attempt(&node, body.into_iter().chain(handler).collect());
        }
        "if_modifier" | "unless_modifier" | "while_modifier" | "until_modifier" => {
            let body = block(&node, Vec::from_iter(take(&mut parts, "body")));
            parts.push(Node { field: if kind == Kind::If { "consequence" } else { "body" }, ..body });
            return node.branch(kind, grammar_kind.trim_end_matches("_modifier"), parts);
        }
        "method" | "singleton_method" | "class" | "module" | "singleton_class" | "block" | "do_block" => {
            parts.retain(|part| !part.is_word(&["{", "}"]));
            let body = match take(&mut parts, "body") {
                Some(body) if body.kind == Kind::Block => body,
                other => block(&node, Vec::from_iter(other)),
            };
            parts.push(Node { field: "body", ..body });
            return node.branch(kind, if grammar_kind == "block" { "do_block" } else { grammar_kind }, parts);
        }
        "lambda" => {
            let inner = take(&mut parts, "body");
            parts.extend(inner.into_iter().flat_map(|inner| inner.children));
        }
        "return" => {
            let mut values = parts
                .pop_if(|last| last.kind == Kind::Arguments)
                .map(|list| list.renamed(Kind::Values, "values"));
            parts.extend(
                values.as_mut().filter(|list| list.children.len() == 1).map(|list| list.children.remove(0)),
            );
            parts.extend(values.filter(|list| !list.children.is_empty()));
        }
        "string_array" | "symbol_array" => {
            parts.retain(|part| part.kind != Kind::Symbol);
            parts.insert(0, word(&node, "["));
            parts.push(word(&node, "]"));
            return node.branch(kind, "array", parts);
        }
        "pair" => parts.retain(|part| !part.is_word(&[":", "=>"])),
        // It may be left out, like any parameter with a default.
        "keyword_parameter" if parts.len() == 3 => parts[1] = word(&parts[1], "="),
        "block_argument" => parts = parts.into_iter().map(named_by_symbol).collect(),
        "regex" if parts.len() > 2 && parts.iter().all(|part| part.children.is_empty()) => {
            let (first, last) = (&parts[1], &parts[parts.len() - 2]);
            let pattern: String = parts[1..parts.len() - 1].iter().map(|part| part.text.as_str()).collect();
            let pattern = Node { span: first.span.start..last.span.end, ..first.leaf(Kind::Regex, pattern) };
            let flags =
                parts[parts.len() - 1].text.trim_start_matches(|letter: char| !letter.is_alphabetic());
            parts = vec![pattern, Node { field: "", ..node.leaf(Kind::Other, flags) }];
        }
        _ => {}
    }
    node.branch(kind, grammar_kind, parts)
}

fn take(parts: &mut Vec<Node>, field: &str) -> Option<Node> {
    parts.iter().position(|part| part.field == field).map(|at| parts.remove(at))
}

fn word(place: &Node, text: &'static str) -> Node {
    Node { field: "", ..place.branch(Kind::Symbol, text, vec![]) }.leaf(Kind::Symbol, text)
}

fn name(place: &Node, text: impl Into<String>) -> Node {
    place.branch(Kind::Name, "identifier", vec![]).leaf(Kind::Name, text)
}

/// For a symbol that stands for a method. Anything else stays.
fn named_by_symbol(node: Node) -> Node {
    let is_bare =
        |text: &&str| node.kind == Kind::Text && (text.len()..=text.len() + 1).contains(&node.span.len());
    match node.text.strip_prefix(':').filter(is_bare) {
        Some(text) => Node { span: node.span.end - text.len()..node.span.end, ..name(&node, text) },
        None => node,
    }
}

/// A branch that reaches from its first part to its last. With none, it is empty at the end of `place`.
fn spanning(place: &Node, kind: Kind, grammar_kind: &'static str, parts: Vec<Node>) -> Node {
    let (start, line) =
        parts.first().map_or((place.span.end, place.end_line), |first| (first.span.start, first.line));
    let (end, end_line) = parts.last().map_or((start, line), |last| (last.span.end, last.end_line));
    Node { span: start..end, line, end_line, field: "", ..place.branch(kind, grammar_kind, parts) }
}

fn block(place: &Node, statements: Vec<Node>) -> Node {
    spanning(place, Kind::Block, "block", statements.into_iter().map(statement).collect())
}

fn is_later_clause(node: &Node) -> bool {
    matches!(node.kind, Kind::Catch | Kind::Clause)
}

fn attempt(place: &Node, parts: Vec<Node>) -> Node {
    let (clauses, statements): (Vec<_>, Vec<_>) = parts.into_iter().partition(is_later_clause);
    let body = Node { field: "body", ..block(place, statements) };
    place.branch(Kind::Try, "begin", [body].into_iter().chain(clauses).collect())
}

/// A node in the place of a statement, where a bare name or a member is a call too.
fn statement(mut node: Node) -> Node {
    const BARE_CALLS: [&str; 5] = ["skip", "pending", "flunk", "exit", "abort"];
    node.field = "";
    let around = |kind, grammar_kind, inner: Node| {
        spanning(&inner.leaf(Kind::Other, ""), kind, grammar_kind, vec![inner])
    };
    let is_should = |left: &Node| matches!(call_path(left).last(), Some(&"should" | &"should_not"));
    let inner = match node.kind {
        Kind::Name if matches!(node.text.as_str(), "raise" | "fail") => {
            return around(Kind::Raise, "raise", node);
        }
        Kind::Name if BARE_CALLS.contains(&node.text.as_str()) => bare_call(node),
        Kind::Member if node.child_word("::").is_none() => bare_call(node),
        Kind::Binary if node.get("left").is_some_and(is_should) => {
            return around(Kind::Assert, "should", node);
        }
        Kind::Assign
            if node.get("left").is_some_and(|target| matches!(target.kind, Kind::Member | Kind::Index)) =>
        {
            node
        }
        Kind::Function if node.get("name").is_some() => return node,
        Kind::Container | Kind::Assign | Kind::Update | Kind::If | Kind::Loop | Kind::Try => return node,
        Kind::Return | Kind::Jump | Kind::Raise => return node,
        _ => node,
    };
    around(Kind::Wrapper, "expression_statement", inner)
}

fn bare_call(callee: Node) -> Node {
    spanning(&callee.leaf(Kind::Other, ""), Kind::Call, "call", vec![Node { field: "function", ..callee }])
}

/// A block becomes the last argument. With no argument at all, `a.b` is a member.
fn call(place: &Node, mut parts: Vec<Node>) -> Node {
    let [receiver, operator, method, list, given_block] =
        ["receiver", "operator", "method", "arguments", "block"].map(|field| take(&mut parts, field));
    let method = method.unwrap_or_else(|| name(operator.as_ref().unwrap_or(place), "call"));
    let called = method.text.clone();
    let mut values: Vec<_> = list.into_iter().flat_map(|list| list.children).map(keyword_argument).collect();
    match (&receiver, called.as_str(), given_block) {
        (None, "raise" | "fail", None) => {
            return place.branch(
                Kind::Raise,
                "raise",
                [word(&method, "raise")].into_iter().chain(values).collect(),
            );
        }
        (None, "let" | "let!" | "subject" | "subject!", Some(mut value))
            if values.len() < 2 && value.get("parameters").is_none() =>
        {
            let target = values.pop().map_or_else(|| name(&method, "subject"), named_by_symbol);
            let sign = word(&method, if called.ends_with('!') { ":=" } else { "=" });
            let value = take(&mut value.children, "body").map(|body| Node { field: "right", ..body });
            let parts = [Node { field: "left", ..target }, sign].into_iter().chain(value);
            return place.branch(Kind::Assign, "assignment", parts.collect());
        }
        (Some(_), "each" | "each_pair" | "each_with_index" | "times", Some(mut round))
            if values.is_empty() =>
        {
            let head =
                [receiver.map(|table| Node { field: "value", ..table }), Some(Node { field: "", ..method })];
            let names =
                take(&mut round.children, "parameters").map(|names| Node { field: "pattern", ..names });
            return place.branch(
                Kind::Loop,
                "for",
                head.into_iter().flatten().chain(names).chain(round.children).collect(),
            );
        }
        (.., given_block) => values.extend(given_block.map(|function| Node { field: "", ..function })),
    }
    if called.starts_with("attr_") {
        values = values.into_iter().map(named_by_symbol).collect();
    }
    // A matcher such as `be_empty` names a member of what it looks at.
    if let ("to" | "not_to" | "to_not", [matcher]) = (called.as_str(), &mut values[..]) {
        matcher.field = if matcher.is_name() { "property" } else { matcher.field };
    }
    let callee = match receiver {
        Some(receiver) => {
            let object = if receiver.is_name() && receiver.text == "is_expected" {
                bare_call(receiver)
            } else {
                receiver
            };
            let parts = [Node { field: "object", ..object }].into_iter().chain(operator);
            spanning(
                place,
                Kind::Member,
                "member",
                parts.chain([Node { field: "property", ..method }]).collect(),
            )
        }
        None => method,
    };
    if values.is_empty() && callee.kind == Kind::Member {
        return Node { span: place.span.clone(), ..callee };
    }
    let list = (!values.is_empty())
        .then(|| Node { field: "arguments", ..spanning(place, Kind::Arguments, "argument_list", values) });
    // What is left is the text of a heredoc that began further out.
    place.branch(
        Kind::Call,
        "call",
        [Node { field: "function", ..callee }].into_iter().chain(list).chain(parts).collect(),
    )
}

/// In a call, the key of `name: value` is a name, and no value.
fn keyword_argument(mut argument: Node) -> Node {
    if argument.kind != Kind::Pair || argument.children.first().is_none_or(|key| key.kind != Kind::Text) {
        return argument;
    }
    let key = named_by_symbol(argument.children.remove(0));
    argument.children.insert(0, Node { field: if key.is_name() { "name" } else { key.field }, ..key });
    argument.renamed(Kind::Pair, "pair")
}

/// The text of a heredoc follows the line that opens it. This puts it in the place of the opening, if that is among
/// the `earlier` nodes.
fn fill_heredoc(earlier: &mut [Node], body: &Node) -> bool {
    let is_open = |node: &&Node| {
        node.kind == Kind::Text
            && node.text.len() > 2
            && node.text.starts_with("<<")
            && node.span.len() == node.text.len()
    };
    // Only the nodes of one line can hold it.
    let last_line = earlier.last().map_or(0, |last| last.line);
    let start = earlier.iter().rposition(|node| node.end_line < last_line).map_or(0, |at| at + 1);
    let Some((at, opening)) =
        (start..earlier.len()).find_map(|at| Some((at, earlier[at].walk().find(is_open)?.clone())))
    else {
        return false;
    };
    let pieces = body.children.iter().filter(|piece| piece.grammar_kind != "heredoc_end");
    let text: String = pieces.map(Node::spelling).collect();
    let lines = || text.trim_end_matches([' ', '\t']).lines().skip(1);
    let indents =
        lines().filter(|line| !line.trim().is_empty()).map(|line| line.len() - line.trim_start().len());
    let indent = indents.min().filter(|_| opening.text.starts_with("<<~")).unwrap_or(0);
    let text: String = lines().flat_map(|line| [line.get(indent..).unwrap_or_default(), "\\n"]).collect();
    let kind = if body.child(Kind::Template).is_some() { Kind::Template } else { Kind::Text };
    let filled =
        |node: &Node| (node.children.is_empty() && node.span == opening.span).then(|| node.leaf(kind, &text));
    earlier[at] = earlier[at].rewritten(&filled);
    true
}

#[cfg(test)]
mod tests {
    use crate::syntax::Source;

    #[test]
    fn a_test_is_named_as_its_hook_reports_it_wherever_it_stands() {
        let text = r##"
RSpec.describe Shop::Cart, "#add" do
  with_minimum_ruby("3.2") { context("new") { it("sums") { } } }
  include_context("a user") { specify { } }
  %w[a b].each do |name|
    it("takes #{name}") { }
    xit name
  end
end
class Shop::CartTest < Minitest::Test
  def test_old; end if OLD
  def helper; end
  define_method(:"test_#{n}") { }
end
"##;
        let mut source = Source::parse("cart_spec.rb", text).unwrap();
        source.mark_as_test_file(&[]);
        let names: Vec<_> =
            source.tests().map(|test| format!("{}|{}", test.scope.join("|"), test.name)).collect();
        let expected = [
            "Shop::Cart #add|new|sums",
            "Shop::Cart #add|a user|(anonymous)",
            "Shop::Cart #add|takes #{name}",
            "Shop::Cart #add|name",
            "CartTest|test_old",
            "CartTest|:test_#{n}",
        ];
        assert_eq!(names, expected);
    }
}
