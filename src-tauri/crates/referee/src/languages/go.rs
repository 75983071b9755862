//! Go, with `go test`.

use umpire_runners::{Coverage, CoveredLanguage};

use super::{Equality, Files, Gut, Language, PackageReader, captured, grammar, shared_kind, starting_with};
use crate::change::Version;
use crate::change::command::TestCommand;
use crate::change::manifests::{Parts, lines};
use crate::change::roles::file_name;
use crate::syntax::idioms::{arguments, call_path, called_name, is_call, is_error_name};
use crate::syntax::outline::{Import, Member};
use crate::syntax::stubs::is_empty_value;
use crate::syntax::{Kind, Node, Splice, Unit};

#[derive(Debug)]
pub struct Go;

const FILES: Files = Files {
    runner: "",
    lint: ".golangci.* staticcheck.conf",
    manifest: "go.mod go.work",
    neutral: "",
    tests: "*_test.go",
    steering: "",
    debris: "",
};

impl Language for Go {
    fn grammar(&self, extension: &str) -> Option<&'static tree_sitter::Language> {
        (extension == "go").then(|| grammar!(tree_sitter_go::LANGUAGE))
    }

    fn kind(&self, grammar_kind: &str) -> Kind {
        match grammar_kind {
            "rune_literal" => Kind::Text,
            "int_literal" | "float_literal" => Kind::Number,
            "nil" => Kind::Constant,
            "function_declaration" | "method_declaration" | "func_literal" => Kind::Function,
            "type_declaration" | "package_clause" => Kind::Type,
            "field_declaration_list" => Kind::Parameters,
            "import_declaration" => Kind::Import,
            "selector_expression" => Kind::Member,
            "index_expression" => Kind::Index,
            "literal_value" => Kind::List,
            "keyed_element" => Kind::Pair,
            "expression_list" => Kind::Values,
            "assignment_statement" => Kind::Assign,
            "var_declaration" | "const_declaration" => Kind::Declaration,
            "short_var_declaration" | "var_spec" | "const_spec" => Kind::Declarator,
            "expression_case" | "type_case" | "default_case" | "communication_case" => Kind::Case,
            "range_clause" => Kind::Loop,
            _ => shared_kind(grammar_kind),
        }
    }

    /// An example's expected output is a comment, and so are build conditions.
    fn is_directive(&self, comment: &str, earlier: &[Node]) -> bool {
        let opens_output =
            |text: &str| ["// Output:", "// Unordered output:"].iter().any(|start| text.starts_with(start));
        comment.starts_with("//go:")
            || opens_output(comment)
            || earlier
                .iter()
                .rev()
                .take_while(|node| node.kind == Kind::Directive)
                .any(|node| opens_output(&node.text))
    }

    fn adopt(&self, children: &mut Vec<Node>, mut node: Node, _parent: &str) {
        match node.grammar_kind {
            "statement_list" => children.append(&mut node.children),
            "literal_element" if node.children.len() == 1 => {
                children.push(Node { field: node.field, ..node.children.remove(0) })
            }
            "empty_statement" => {}
            _ => children.push(node),
        }
    }

    fn imports(&self, statement: &Node) -> Option<Vec<Import>> {
        let import = |spec: &Node| {
            let path = spec.get("path").map_or("", |path| &path.text);
            let alias = spec.get("name").map(Node::spelling).filter(|alias| alias != "_" && alias != ".");
            let is_version =
                |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
            let package = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
            Import::new(alias.as_deref().unwrap_or(package), path, "")
        };
        (statement.kind == Kind::Import)
            .then(|| statement.walk().filter(|spec| spec.grammar_kind == "import_spec").map(import).collect())
    }

    fn member<'a>(&self, _whole: &'a Node, _definition: &'a Node) -> Option<Member<'a>> {
        None
    }

    fn is_named_as_test(&self, function: &Unit) -> bool {
        let follows = |prefix| {
            function.name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
        };
        function.name != "TestMain" && ["Test", "Example", "Fuzz"].into_iter().any(follows)
    }

    fn shares_names_in_a_folder(&self) -> bool {
        true
    }

    fn asserts(&self, path: &[&str]) -> bool {
        matches!(path, ["require", _] | ["t" | "c" | "is" | "qt", "Assert" | "Check" | "Equal" | "True"])
    }

    fn reports_failure(&self, path: &[&str]) -> bool {
        matches!(
            path,
            ["t" | "tb" | "b" | "tt", "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow"]
        )
    }

    fn implies_check(&self, node: &Node) -> bool {
        node.is_name() && node.text == "panic"
            || is_call(node) && arguments(node).any(|argument| argument.is_name() && argument.text == "t")
    }

    fn equality<'a>(&self, assertion: &'a Node) -> Option<Equality<'a>> {
        let Some(condition) = assertion.get("condition") else {
            let mut values = arguments(assertion).skip(1).filter(|_| called_name(assertion) == Some("Equal"));
            let expected = values.next()?;
            return Equality::of(values.next()?, expected);
        };
        let call = condition.get("operand").filter(|_| condition.child_word("!").is_some());
        match call.filter(|call| matches!(called_name(call), Some("DeepEqual" | "Equal"))) {
            Some(call) => Equality::of(arguments(call).next()?, arguments(call).nth(1)?),
            None => Equality::by_operator(condition, &["!="]),
        }
    }

    fn skips(&self, path: &[&str]) -> bool {
        matches!(path, [.., "Skip" | "Skipf" | "SkipNow"])
    }

    fn exits(&self, path: &[&str]) -> bool {
        matches!(path, ["os" | "syscall", "Exit"])
    }

    /// As in `cases{...}.run(t)` and `run(t, []row{...})`.
    fn holds_cases(&self, parent: &Node, child: &Node) -> bool {
        let has_rows = || {
            let rows = child.get("body").into_iter().flat_map(Node::operands);
            rows.flat_map(Node::walk).any(|row| row.kind == Kind::List)
        };
        child.grammar_kind == "composite_literal"
            && match parent.kind {
                Kind::Member => child.field == "operand",
                Kind::Arguments => parent.children.iter().any(|argument| argument.text == "t") && has_rows(),
                _ => false,
            }
    }

    fn is_inert(&self, statement: &Node) -> bool {
        statement.spelling() == "t.Helper"
    }

    fn tests_share_a_process(&self) -> bool {
        true
    }

    fn runs_for_the_process(&self, _hook: &Unit) -> bool {
        true
    }

    fn is_entry(&self, unit: &Unit) -> bool {
        unit.name == "TestMain"
    }

    fn hides_tests(&self, unit: &Unit) -> bool {
        unit.node.kind == Kind::Directive && unit.node.text.starts_with("//go:build")
    }

    fn overwrites(&self, _target: &Node, value: &Node, _is_imported: bool) -> bool {
        value.kind == Kind::Function
    }

    fn makes_error(&self, node: &Node) -> bool {
        if matches!(node.grammar_kind, "composite_literal" | "unary_expression" | "selector_expression") {
            let named = node.get("type").or_else(|| node.get("field")).and_then(|name| name.names().last());
            return named.is_some_and(is_error_name)
                || node.get("operand").is_some_and(|inner| self.makes_error(inner));
        }
        is_call(node)
            && matches!(
                call_path(node)[..],
                ["panic"]
                    | ["errors" | "xerrors", "New" | "Wrap" | "Wrapf"]
                    | [.., "Errorf" | "Fatal" | "Fatalf"]
            )
    }

    fn is_empty_value(&self, node: &Node) -> bool {
        node.grammar_kind == "composite_literal" && node.get("body").is_some_and(is_empty_value)
            || matches!(called_name(node), Some("panic" | "New"))
    }

    fn describes_error(&self, name: &str) -> bool {
        matches!(name, "Error" | "Unwrap")
    }

    fn surroundings(&self) -> &'static [&'static str] {
        &["time", "os"]
    }

    fn equality_functions(&self) -> &'static [&'static str] {
        &["Equal"]
    }

    fn runner_signs(&self) -> &'static [&'static str] {
        &["test"]
    }

    fn handler<'a>(&self, node: &'a Node) -> Option<&'a Node> {
        let recovers = || node.walk().any(|call| is_call(call) && call_path(call) == ["recover"]);
        (node.grammar_kind == "defer_statement" && recovers()).then_some(node)
    }

    fn drops_error(&self, node: &Node) -> bool {
        let is_on_error =
            node.kind == Kind::If && node.get("condition").is_some_and(|is| is.spelling() == "err!=nil");
        let goes_on =
            |leaf: &Node| ["{", "}", "continue", "break", "return", "nil"].contains(&leaf.text.as_str());
        is_on_error
            && node.get("consequence").is_some_and(|block| {
                block.leaves().all(goes_on) && !block.spelling().trim_end_matches('}').ends_with("return")
            })
    }

    fn slips(&self) -> &'static [&'static str] {
        &["panic"]
    }

    fn probes(&self) -> &'static [&'static str] {
        &["Args", "Executable", "Lookup", "Caller", "Callers", "CallersFrames", "FuncForPC", "Stack"]
    }

    fn blinded(&self, node: &Node) -> Option<Splice> {
        // The call stays, so that its import is still used.
        (is_call(node) && call_path(node) == ["testing", "Testing"])
            .then(|| Splice::new(node.span.clone(), "(testing.Testing() && false)"))
    }

    fn gutted(&self, function: &Node, gut: Gut, text: &str) -> Option<Splice> {
        let results: Vec<_> = match function.get("result") {
            Some(list) if list.grammar_kind == "parameter_list" => {
                let unnamed = list.operands().filter(|result| result.get("name").is_none());
                unnamed.filter_map(|result| result.get("type")).collect()
            }
            result => result.into_iter().collect(),
        };
        let zeros: Vec<_> =
            results.iter().map(|result| format!("*new({})", &text[result.span.clone()])).collect();
        let way_out = match gut {
            Gut::GivesNothing => format!("return {}", zeros.join(", ")),
            Gut::Raises => "panic(0)".into(),
        };
        starting_with(function, &format!(" if true {{ {way_out} }};"))
    }

    fn package_reader(&self, path: &str) -> Option<PackageReader> {
        (file_name(path) == "go.mod").then_some(packages)
    }

    fn files(&self) -> &'static Files {
        &FILES
    }

    fn runner_parts(&self, name: &str, version: &Version, _command: &TestCommand) -> Option<Parts> {
        let replaced = version.text.lines().filter(|line| line.contains("=>")).collect::<Vec<_>>().join("\n");
        matches!(name, "go.mod" | "go.work").then(|| lines(&replaced, &["testify"]))
    }

    fn covered_as(&self, _path: &str, _coverage: &Coverage) -> Option<CoveredLanguage> {
        Some(CoveredLanguage::Go)
    }
}

fn packages(text: &str) -> Option<Vec<String>> {
    let required = captured(r"(?m)^\s*require\b\s*(\((?s:.*?)^\s*\)|.*)", text)?;
    captured(r#"(?m)^[(\s]*"?([\w.~-][\w.~/-]*)"?[ \t]+v\d"#, &required.join("\n"))
}
