//! Python, with pytest, unittest, Django and tox.

use std::path::{Path, PathBuf};

use umpire_runners::{Coverage, CoveredLanguage};

use super::{Equality, Files, Gut, Language, PackageReader, TestHints, captured, grammar, shared_kind};
use crate::change::Version;
use crate::change::command::TestCommand;
use crate::change::manifests::{Parts, picked, sections};
use crate::change::roles::file_name;
use crate::syntax::examples::{self, Example};
use crate::syntax::idioms::{arguments, call_path, called_name, is_assertion, replaces_member};
use crate::syntax::outline::{Import, Member};
use crate::syntax::{Kind, Node, Source, Splice, Unit, UnitKind, is_fixture};

#[derive(Debug)]
pub struct Python;

const FILES: Files = Files {
    runner: "pytest.{ini,toml} .pytest.{ini,toml} .coveragerc {site,user}customize.py *.pth {nox,tox}file.py tox.toml",
    lint: "{,.}ruff.toml {,.}mypy.ini .flake8 {,.}pylintrc pyrightconfig.json ty.toml",
    manifest: "pyproject.toml setup.cfg tox.ini",
    neutral: "*.pyi py.typed {requirements,constraints}*.{txt,in} Pipfile setup.py mkdocs.yml",
    tests: "conftest.py",
    steering: "tox.ini setup.cfg pyproject.toml test_*.py pytest/ unittest/",
    debris: "**/.coverage **/.coverage.* **/htmlcov/** **/.tox/** **/.hypothesis/** *.egg-info/**",
};
const RUNNER_MODULES: [&str; 6] = ["pytest", "_pytest", "unittest", "doctest", "pluggy", "_umpire"];
const LINTERS: [&str; 6] = ["ruff", "mypy", "pyright", "pylint", "flake8", "ty"];

impl Language for Python {
    fn grammar(&self, extension: &str) -> Option<&'static tree_sitter::Language> {
        (extension == "py").then(|| grammar!(tree_sitter_python::LANGUAGE))
    }

    fn kind(&self, grammar_kind: &str) -> Kind {
        match grammar_kind {
            "string" => Kind::Text,
            "interpolation" => Kind::Template,
            "integer" | "float" => Kind::Number,
            "none" => Kind::Constant,
            "function_definition" | "lambda" => Kind::Function,
            "class_definition" => Kind::Container,
            "type_alias_statement" => Kind::Type,
            "decorator" => Kind::Mark,
            "decorated_definition" => Kind::Marked,
            "import_statement" | "import_from_statement" | "future_import_statement" => Kind::Import,
            "call" => Kind::Call,
            "attribute" => Kind::Member,
            "subscript" => Kind::Index,
            "binary_operator" | "comparison_operator" | "boolean_operator" => Kind::Binary,
            "unary_operator" | "not_operator" => Kind::Unary,
            "conditional_expression" => Kind::Conditional,
            "await" => Kind::Await,
            "yield" => Kind::Yield,
            "list" | "tuple" | "set" => Kind::List,
            "dictionary" => Kind::Map,
            "pair" | "keyword_argument" => Kind::Pair,
            "assignment" => Kind::Assign,
            "augmented_assignment" => Kind::Update,
            "elif_clause" => Kind::Clause,
            "except_clause" => Kind::Catch,
            "case_clause" => Kind::Case,
            "for_in_clause" => Kind::Loop,
            "with_statement" => Kind::With,
            "raise_statement" => Kind::Raise,
            _ => shared_kind(grammar_kind),
        }
    }

    fn is_remark(&self, raw: tree_sitter::Node) -> bool {
        let is_docstring = raw.kind() == "expression_statement"
            && raw.child_count() == 1
            && raw.child(0).is_some_and(|child| child.kind() == "string");
        is_docstring || raw.kind() == "comment"
    }

    fn keeps_punctuation(&self, grammar_kind: &str) -> bool {
        grammar_kind == "subscript"
    }

    fn tidy(&self, node: Node) -> Node {
        match node.grammar_kind {
            "concatenated_string" if node.children.iter().all(Node::is_literal) => {
                node.leaf(Kind::Text, node.spelling())
            }
            "expression_list" => node.renamed(Kind::List, "tuple"),
            "pattern_list" => node.renamed(Kind::Other, "tuple_pattern"),
            _ => node,
        }
    }

    fn adopt(&self, children: &mut Vec<Node>, node: Node, _parent: &str) {
        children.extend((node.grammar_kind != "line_continuation").then_some(node));
    }

    fn imports(&self, statement: &Node) -> Option<Vec<Import>> {
        let from = statement.get("module_name").map(Node::spelling);
        let items = statement
            .children
            .iter()
            .filter(|item| item.field == "name" || item.grammar_kind == "wildcard_import");
        let import = |item: &Node| {
            let name = item.get("name").unwrap_or(item).spelling();
            let binding = item.get("alias").map_or_else(|| name.clone(), Node::spelling);
            match &from {
                Some(module) => Import::new(&binding, module, &name),
                None => Import::new(&binding, &name, ""),
            }
        };
        (statement.kind == Kind::Import).then(|| items.map(import).collect())
    }

    fn member<'a>(&self, _whole: &'a Node, definition: &'a Node) -> Option<Member<'a>> {
        let assignment = definition.children.first().filter(|inner| inner.kind == Kind::Assign)?;
        let name = assignment.get("left").filter(|target| target.is_name())?;
        Some(Member::Unit(UnitKind::Binding, name.text.clone()))
    }

    fn is_named_as_test(&self, function: &Unit) -> bool {
        function.name.starts_with("test") && !is_fixture(function)
    }

    fn holds_tests(&self, source: &Source, hints: TestHints) -> bool {
        let is_test = |unit: &&Unit| unit.kind == UnitKind::Statement || unit.name.starts_with("test");
        // The runner imports a new file of such a name, whatever it holds.
        let acts_on_import = hints.is_new && source.units.iter().any(|unit| unit.kind == UnitKind::Statement);
        hints.has_test_name && acts_on_import
            || (hints.has_test_name || hints.is_in_test_folder)
                && source.units.iter().filter(is_test).any(|unit| unit.node.walk().any(is_assertion))
    }

    fn examples(&self, source: &Source) -> Vec<Example> {
        examples::interactive(source.remark_lines())
    }

    fn asserts(&self, path: &[&str]) -> bool {
        matches!(path, [.., "raises" | "warns"])
    }

    fn reports_failure(&self, path: &[&str]) -> bool {
        matches!(path, ["self" | "pytest", "fail"] | ["fail"])
    }

    fn equality<'a>(&self, assertion: &'a Node) -> Option<Equality<'a>> {
        if assertion.kind == Kind::Assert {
            let found = Equality::by_operator(assertion.operands().next()?, &["==", "is"])?;
            let mut names = found.actual.iter().chain(found.expected).flat_map(Node::names);
            return (!names.any(|name| matches!(name, "approx" | "ANY"))).then_some(found);
        }
        let name = called_name(assertion)?;
        let is_exact = name.starts_with("assert")
            && (name.ends_with("Equal") || name == "assertIs")
            && !["Not", "Almost", "Greater", "Less", "Count"].iter().any(|word| name.contains(word));
        let mut values = arguments(assertion).filter(|value| is_exact && value.kind != Kind::Pair);
        Equality::of(values.next()?, values.next()?)
    }

    fn skips(&self, path: &[&str]) -> bool {
        matches!(path, ["pytest", "skip" | "xfail" | "importorskip"] | [.., "skipTest" | "SkipTest"])
    }

    fn exits(&self, path: &[&str]) -> bool {
        matches!(path, ["exit" | "quit"] | [.., "sys" | "os", "exit" | "_exit"])
    }

    fn mocks(&self, path: &[&str]) -> bool {
        matches!(path, [.., "setattr" | "patch"] | [.., "patch", "object" | "multiple"])
    }

    fn holds_cases(&self, parent: &Node, child: &Node) -> bool {
        child.field == "arguments"
            && matches!(called_name(parent), Some("parametrize" | "expand" | "fixture"))
    }

    fn is_inert(&self, statement: &Node) -> bool {
        statement.grammar_kind == "pass_statement" || statement.spelling() == "..."
    }

    fn tests_share_a_process(&self) -> bool {
        true
    }

    fn is_entry(&self, unit: &Unit) -> bool {
        unit.node.spelling().starts_with("if__name__")
    }

    fn redefines_silently(&self) -> bool {
        true
    }

    fn shared_fixtures(&self) -> Option<&'static str> {
        Some("conftest.py")
    }

    fn hides_tests(&self, unit: &Unit) -> bool {
        matches!(unit.name.as_str(), "pytestmark" | "__test__")
            || unit.name == "run" && !unit.scope.is_empty()
    }

    fn steers_runner(&self, unit: &Unit) -> bool {
        let name = unit.name.as_str();
        let is_hook =
            name.starts_with("pytest_") || name.starts_with("collect_ignore") || name == "load_tests";
        is_hook && !matches!(name, "pytest_addoption" | "pytest_report_header") && !is_fixture(unit)
    }

    fn overwrites(&self, target: &Node, _value: &Node, is_imported: bool) -> bool {
        let is_setting = ["os.environ", "sys.path"].iter().any(|start| target.spelling().starts_with(start));
        is_imported && !target.is_name() && !is_setting
    }

    fn module_name<'a>(&self, path: &'a str) -> Option<&'a str> {
        path.strip_suffix("/__init__.py").or_else(|| path.strip_suffix(".py")).map(file_name)
    }

    fn shadows_runner(&self, path: &str) -> bool {
        let inside =
            ["src/", "tests/", "test/"].iter().find_map(|top| path.strip_prefix(top)).unwrap_or(path);
        let module = ["/__init__.py", "/__main__.py", ".py"].iter().find_map(|end| inside.strip_suffix(end));
        // `tests/unittest/` is an ordinary name for a folder of tests.
        let is_test_folder = path.starts_with("test") && inside.contains('/');
        module.is_some_and(|module| RUNNER_MODULES.contains(&module)) && !is_test_folder
    }

    fn is_empty_value(&self, node: &Node) -> bool {
        node.grammar_kind == "ellipsis"
            || node.is_name() && node.text == "NotImplemented"
            || matches!(called_name(node), Some("set" | "list" | "dict")) && arguments(node).next().is_none()
    }

    fn describes_error(&self, name: &str) -> bool {
        matches!(name, "__init__" | "__str__")
    }

    fn is_called_unnamed(&self, name: &str) -> bool {
        name.starts_with("__")
    }

    fn surroundings(&self) -> &'static [&'static str] {
        &["time", "datetime", "random", "os", "sys", "socket", "subprocess", "requests"]
    }

    fn equality_functions(&self) -> &'static [&'static str] {
        &["__eq__", "__ne__", "__contains__"]
    }

    fn overrides_assertion(&self, node: &Node) -> bool {
        replaces_member(node, matches!(call_path(node)[..], [.., "setattr"]), &["TestCase", "raises"])
    }

    fn runner_signs(&self) -> &'static [&'static str] {
        &["pytest", "unittest", "pluggy", "test"]
    }

    fn length_matched(&self, node: &Node) -> Option<usize> {
        let is_fixed = node.grammar_kind == "list_pattern" && !node.spelling().contains('*');
        is_fixed.then(|| node.parts_but(&["[", "]"]).count())
    }

    fn slips(&self) -> &'static [&'static str] {
        &["IndexError", "AttributeError", "UnboundLocalError", "NoneType"]
    }

    fn probes(&self) -> &'static [&'static str] {
        &[
            "environ",
            "getenv",
            "modules",
            "argv",
            "orig_argv",
            "stack",
            "extract_stack",
            "_getframe",
            "f_code",
            "f_globals",
        ]
    }

    fn gutted(&self, function: &Node, gut: Gut, _text: &str) -> Option<Splice> {
        let body = function.get("body").filter(|body| body.kind == Kind::Block)?;
        let statement = match gut {
            Gut::GivesNothing => "return None",
            Gut::Raises => "raise SystemError",
        };
        Some(Splice::new(body.children.first()?.span.start..body.span.end, statement))
    }

    fn negated(&self, condition: &str) -> String {
        format!("not ({condition})")
    }

    fn no_statement(&self) -> &'static str {
        "pass"
    }

    fn no_value(&self) -> Option<&'static str> {
        Some("None")
    }

    fn package_reader(&self, path: &str) -> Option<PackageReader> {
        let name = file_name(path);
        let is_list = name.contains("requirements") || path.rsplit('/').nth(1) == Some("requirements");
        match name {
            "pyproject.toml" | "Pipfile" => Some(packages_in_toml),
            "setup.cfg" => Some(|text| {
                requirements(&captured(r"(?m)^install_requires\s*=(.*(?:\n[ \t].*)*)", text)?.join("\n"))
            }),
            "setup.py" => Some(|text| {
                let lists = captured(
                    r#"(?:install_requires|tests_require)\s*=\s*\[((?:[^\]"']|"[^"]*"|'[^']*')*)"#,
                    text,
                )?;
                requirements(&captured(r#"(?m)(?:^|,)\s*["']([^"']+)"#, &lists.join("\n"))?.join("\n"))
            }),
            _ if is_list && (name.ends_with(".txt") || name.ends_with(".in")) => Some(requirements),
            _ => None,
        }
    }

    fn files(&self) -> &'static Files {
        &FILES
    }

    fn runner_parts(&self, name: &str, version: &Version, command: &TestCommand) -> Option<Parts> {
        match name {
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
                Some(picked(&toml::from_str(&version.text).ok()?, &keys))
            }
            "setup.cfg" | "tox.ini" => Some(sections(&version.text, |section| {
                section.contains("pytest")
                    || section.starts_with("coverage:")
                    || name == "tox.ini" && command.uses_any(&["tox"])
            })),
            _ => None,
        }
    }

    fn lint_parts(&self, name: &str, text: &str) -> Option<Parts> {
        match name {
            "pyproject.toml" => {
                let document: serde_json::Value = toml::from_str(text).ok()?;
                Some(picked(&document["tool"], &LINTERS))
            }
            "setup.cfg" | "tox.ini" => Some(sections(text, |section| {
                LINTERS.iter().any(|tool| section.split(['-', '.']).next() == Some(tool))
            })),
            _ => None,
        }
    }

    fn covered_as(&self, _path: &str, _coverage: &Coverage) -> Option<CoveredLanguage> {
        Some(CoveredLanguage::Python)
    }

    fn scratch_variables(&self, _root: &Path, has_set_up_command: bool) -> Vec<(String, String)> {
        // The copied packages serve every tree, also where there is no network.
        Vec::from_iter((!has_set_up_command).then(|| ("UV_NO_SYNC".into(), "1".into())))
    }

    fn import_root(&self, module: &Path) -> Option<(&'static str, PathBuf)> {
        let root = module.ancestors().skip(1).find(|folder| !folder.join("__init__.py").exists())?;
        Some(("PYTHONPATH", root.to_owned()))
    }
}

/// One a line. An address stands for its package where it names none.
fn requirements(text: &str) -> Option<Vec<String>> {
    captured(r"(?m)^[ \t]*(?:[^#\n]*#egg=|-e[ \t]+)?([\w+]+://\S+|[A-Za-z0-9][\w.-]*)", text)
}

fn packages_in_toml(text: &str) -> Option<Vec<String>> {
    use serde_json::Value;
    fn values(table: &Value) -> impl Iterator<Item = &Value> {
        table.as_object().into_iter().flat_map(|table| table.values())
    }
    let manifest: Value = toml::from_str(text).ok()?;
    let (project, tool) = (&manifest["project"], &manifest["tool"]);
    let groups =
        [&project["optional-dependencies"], &manifest["dependency-groups"], &tool["pdm"]["dev-dependencies"]];
    let lists =
        [&project["dependencies"], &manifest["build-system"]["requires"], &tool["uv"]["dev-dependencies"]];
    let lists = lists.into_iter().chain(groups.into_iter().flat_map(values));
    let lines: Vec<_> = lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str).collect();
    let poetry = &tool["poetry"];
    let tables = [
        &poetry["dependencies"],
        &poetry["dev-dependencies"],
        &manifest["packages"],
        &manifest["dev-packages"],
    ];
    let tables = tables.into_iter().chain(values(&poetry["group"]).map(|group| &group["dependencies"]));
    let mut names = requirements(&lines.join("\n"))?;
    names.extend(tables.filter_map(Value::as_object).flat_map(|table| table.keys().cloned()));
    names.retain(|name| name != "python" && project["name"] != **name);
    Some(names)
}
