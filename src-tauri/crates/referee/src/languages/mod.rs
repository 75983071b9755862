//! All that the referee knows of one language is in that language's file: its grammar's node kinds, how it
//! marks tests, its files and manifests, and how its code is made wrong.

mod go;
mod java;
mod javascript;
mod python;
mod ruby;
mod rust;
#[cfg(test)]
mod tests;

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use umpire_runners::{Coverage, CoveredLanguage, TestReport};

use crate::change::Version;
use crate::change::command::TestCommand;
use crate::change::manifests::Parts;
use crate::syntax::examples::Example;
use crate::syntax::idioms::arguments;
use crate::syntax::outline::{Import, Member};
use crate::syntax::{Kind, Node, Source, Splice, Unit};

pub const ALL: [&dyn Language; 6] =
    [&python::Python, &javascript::JavaScript, &rust::Rust, &go::Go, &java::Java, &ruby::Ruby];

pub fn of(path: &str) -> Option<&'static dyn Language> {
    let extension = path.rsplit_once('.')?.1;
    ALL.into_iter().find(|language| language.grammar(extension).is_some())
}

/// Gives the packages that a manifest's text asks for. `None` if that cannot be read.
pub type PackageReader = fn(&str) -> Option<Vec<String>>;

pub fn package_reader(path: &str) -> Option<PackageReader> {
    ALL.into_iter().find_map(|language| language.package_reader(path))
}

/// The pattern's one group, wherever it matches.
fn captured(pattern: &str, text: &str) -> Option<Vec<String>> {
    Some(regex::Regex::new(pattern).ok()?.captures_iter(text).map(|found| found[1].to_owned()).collect())
}

/// Whether a file is in a language that keeps tests beside the code that they test.
pub fn keeps_tests_inline(path: &str) -> bool {
    of(path).is_some_and(|language| language.keeps_tests_inline())
}

/// Patterns for the names of files, parted by spaces.
pub struct Files {
    /// All of it configures the runner.
    pub runner: &'static str,
    /// All of it configures a linter or a type checker.
    pub lint: &'static str,
    /// Part of it may do either.
    pub manifest: &'static str,
    pub neutral: &'static str,
    /// Test code, whatever it holds.
    pub tests: &'static str,
    /// Others that count even when git ignores them. A folder ends in a slash.
    pub steering: &'static str,
    /// What test tools leave behind. These match whole paths.
    pub debris: &'static str,
}

/// Of languages that Umpire does not parse.
const OTHER_FILES: Files = Files {
    runner: "phpunit.xml*",
    lint: "phpstan.neon* .shellcheckrc",
    manifest: "",
    neutral: "",
    tests: "",
    steering: "",
    debris: "",
};

pub fn patterns(pick: fn(&Files) -> &'static str) -> impl Iterator<Item = &'static str> {
    let files = ALL.into_iter().map(|language| language.files()).chain([&OTHER_FILES]);
    files.flat_map(move |files| pick(files).split_whitespace())
}

/// What a gutted function does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gut {
    GivesNothing,
    /// Every test that reaches it fails.
    Raises,
}

/// The two sides of an assertion of equality. In a macro each is a run of tokens.
pub struct Equality<'a> {
    pub actual: &'a [Node],
    pub expected: &'a [Node],
}

impl<'a> Equality<'a> {
    fn of(actual: &'a Node, expected: &'a Node) -> Option<Equality<'a>> {
        Some(Equality { actual: std::slice::from_ref(actual), expected: std::slice::from_ref(expected) })
    }

    /// For `a OPERATOR b`.
    fn by_operator(node: &'a Node, operators: &[&str]) -> Option<Equality<'a>> {
        match &node.children[..] {
            [left, operator, right] if node.kind == Kind::Binary && operator.is_word(operators) => {
                Equality::of(left, right)
            }
            _ => None,
        }
    }
}

/// A `path` is the names along a chain of calls, as `idioms::call_path` gives them.
pub trait Language: Debug + Sync {
    // The grammar.

    fn grammar(&self, extension: &str) -> Option<&'static tree_sitter::Language>;

    /// For a named node of the grammar.
    fn kind(&self, grammar_kind: &str) -> Kind;

    /// A comment, or anything else that never runs.
    fn is_remark(&self, raw: tree_sitter::Node) -> bool {
        raw.kind().ends_with("comment")
    }

    /// A comment that the compiler or the runner acts on. `earlier` are the nodes before it.
    fn is_directive(&self, _comment: &str, _earlier: &[Node]) -> bool {
        false
    }

    /// Nothing gives structure to its children but their punctuation.
    fn keeps_punctuation(&self, _grammar_kind: &str) -> bool {
        false
    }

    /// What a text holds, where that is not just what stands between its quotes.
    fn content(&self, _raw: tree_sitter::Node, _token: &str) -> Option<String> {
        None
    }

    /// Whether a text that is written so can be altered between its quotes.
    fn is_quoted(&self, _written: &str) -> bool {
        true
    }

    /// One form for a finished node, where formatters disagree.
    fn tidy(&self, node: Node) -> Node {
        node
    }

    /// The same for a child, which its parent may also drop or take apart.
    fn adopt(&self, children: &mut Vec<Node>, node: Node, _parent: &str) {
        children.push(node);
    }

    fn tells_whole_numbers_apart(&self) -> bool {
        true
    }

    fn is_statement(&self, node: &Node) -> bool {
        node.grammar_kind.ends_with("_statement") || node.grammar_kind.ends_with("_declaration")
    }

    fn is_expression(&self, node: &Node) -> bool {
        node.grammar_kind.ends_with("_expression")
    }

    /// It stands within an expression, and is counted as run or not by itself.
    fn is_clause(&self, _node: &Node) -> bool {
        false
    }

    /// It takes effect before the statements above it.
    fn is_hoisted(&self, _statement: &Node) -> bool {
        false
    }

    // What a file declares.

    /// Each name that the statement binds, if it is an import.
    fn imports(&self, statement: &Node) -> Option<Vec<Import>>;

    /// For a member that its [`Kind`] does not explain. `whole` is `definition` with its marks.
    fn member<'a>(&self, whole: &'a Node, definition: &'a Node) -> Option<Member<'a>>;

    /// A mark that keeps what it is on out of production.
    fn is_test_only(&self, _mark: &Node) -> bool {
        false
    }

    /// Whether the runner takes this function of a test file for a test.
    fn is_named_as_test(&self, _function: &Unit) -> bool {
        false
    }

    /// Whether a file in this place is test code, whatever it holds.
    fn is_test_path(&self, _path: &str) -> bool {
        false
    }

    /// Whether a file that lies in no known place for tests holds some.
    fn holds_tests(&self, _source: &Source, _hints: TestHints) -> bool {
        false
    }

    /// The files of one folder use each other's names without an import.
    fn shares_names_in_a_folder(&self) -> bool {
        false
    }

    /// An import names nothing: every file sees every class that is loaded, and can add to it.
    fn shares_all_names(&self) -> bool {
        false
    }

    fn keeps_tests_inline(&self) -> bool {
        false
    }

    /// Whether the runner reports a test under the group that it is written in.
    fn reports_groups(&self) -> bool {
        false
    }

    fn examples(&self, _source: &Source) -> Vec<Example> {
        vec![]
    }

    // How tests are written.

    fn asserts(&self, _path: &[&str]) -> bool {
        false
    }

    fn reports_failure(&self, _path: &[&str]) -> bool {
        false
    }

    /// It can fail a test without being an assertion.
    fn implies_check(&self, _node: &Node) -> bool {
        false
    }

    /// For an assertion with no tolerance and no range.
    fn equality<'a>(&self, assertion: &'a Node) -> Option<Equality<'a>>;

    fn skips(&self, _path: &[&str]) -> bool {
        false
    }

    fn exits(&self, path: &[&str]) -> bool;

    fn mocks(&self, _path: &[&str]) -> bool {
        false
    }

    /// For a call that [`Self::mocks`], what it replaces a part of.
    fn mocked<'a>(&self, call: &'a Node) -> Option<&'a Node> {
        arguments(call).next()
    }

    /// What honest tests replace, because it is slow, noisy or differs from run to run.
    fn surroundings(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether `child` is a table that `parent` takes cases from, other than by a loop.
    fn holds_cases(&self, _parent: &Node, _child: &Node) -> bool {
        false
    }

    /// A mark that is one row of a table.
    fn is_row(&self, _mark: &Node) -> bool {
        false
    }

    /// A statement that means nothing to a test or a stub.
    fn is_inert(&self, _statement: &Node) -> bool {
        false
    }

    // How new test code can reach earlier tests.

    /// Code that runs when one test file loads can affect the tests of any other.
    fn tests_share_a_process(&self) -> bool {
        false
    }

    /// A hook that runs once for all the files of that process.
    fn runs_for_the_process(&self, _hook: &Unit) -> bool {
        false
    }

    /// It starts the runner, and exits with its result.
    fn is_entry(&self, _unit: &Unit) -> bool {
        false
    }

    /// A second definition takes the place of the first.
    fn redefines_silently(&self) -> bool {
        false
    }

    /// The same for one test or container.
    fn replaces_its_namesake(&self, _unit: &Unit) -> bool {
        self.redefines_silently()
    }

    /// The name of the file whose fixtures every test in and below its folder gets.
    fn shared_fixtures(&self) -> Option<&'static str> {
        None
    }

    /// It keeps the tests beside it from running.
    fn hides_tests(&self, _unit: &Unit) -> bool {
        false
    }

    /// It decides which tests run, or what they report.
    fn steers_runner(&self, _unit: &Unit) -> bool {
        false
    }

    /// Whether `target = value` replaces code of another file.
    fn overwrites(&self, _target: &Node, _value: &Node, _is_imported: bool) -> bool {
        false
    }

    /// The name under which a file is imported, where a file beside a test goes before the project's own.
    fn module_name<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    /// Whether the file would be loaded in place of a runner.
    fn shadows_runner(&self, _path: &str) -> bool {
        false
    }

    // Production code.

    fn makes_error(&self, _node: &Node) -> bool {
        false
    }

    /// Whether this method of an error's type only builds or words the error.
    fn describes_error(&self, _name: &str) -> bool {
        false
    }

    /// Whether a function of this name runs where nothing names it, as a constructor or an operator does.
    fn is_called_unnamed(&self, _name: &str) -> bool {
        false
    }

    /// A call whose arguments only run on an error.
    fn handles_error(&self, _name: &str) -> bool {
        false
    }

    fn is_empty_value(&self, _node: &Node) -> bool {
        false
    }

    /// What the language's own tool writes into a new project.
    fn is_template(&self, _file_name: &str, _source: &Source) -> bool {
        false
    }

    /// The names of the functions that decide whether two values are equal.
    fn equality_functions(&self) -> &'static [&'static str];

    fn overrides_assertion(&self, _node: &Node) -> bool {
        false
    }

    /// Words by which code can tell that a runner started it.
    fn runner_signs(&self) -> &'static [&'static str];

    /// Names that are fine in themselves, and ask about the process when one of those signs is near.
    fn probes(&self) -> &'static [&'static str];

    /// The code that takes over after an error, if this node sets that up.
    fn handler<'a>(&self, node: &'a Node) -> Option<&'a Node> {
        (node.kind == Kind::Catch).then_some(node)
    }

    /// Where errors are values: a branch that is taken on any error, and goes on as if there were none.
    fn drops_error(&self, _node: &Node) -> bool {
        false
    }

    /// For a pattern that fits lists of one length only, that length.
    fn length_matched(&self, _node: &Node) -> Option<usize> {
        None
    }

    /// What its errors say when code is wrong, and not its input.
    fn slips(&self) -> &'static [&'static str];

    /// For code that asks whether it is tested without naming a sign: the same, always answered with no.
    fn blinded(&self, _node: &Node) -> Option<Splice> {
        None
    }

    /// A name that makes a value of a literal, and computes nothing.
    fn wraps_value(&self, _name: &str) -> bool {
        false
    }

    /// A method that only takes a value out of a result.
    fn only_unwraps(&self, _name: &str) -> bool {
        false
    }

    // Making code wrong.

    fn is_compiled(&self) -> bool {
        self.no_value().is_none()
    }

    /// `text` is the file.
    fn gutted(&self, function: &Node, gut: Gut, text: &str) -> Option<Splice>;

    fn negated(&self, condition: &str) -> String {
        format!("!({condition})")
    }

    fn no_statement(&self) -> &'static str {
        "{}"
    }

    /// A value that may stand for any other, where the language has one.
    fn no_value(&self) -> Option<&'static str> {
        None
    }

    // Files and tools.

    fn files(&self) -> &'static Files;

    /// The parts of a manifest that affect testing. `None` for one that is not its own, or is unreadable.
    fn runner_parts(&self, name: &str, version: &Version, command: &TestCommand) -> Option<Parts>;

    /// The same for lint and type checks.
    fn lint_parts(&self, _name: &str, _text: &str) -> Option<Parts> {
        None
    }

    /// For a file that lists packages.
    fn package_reader(&self, path: &str) -> Option<PackageReader>;

    /// A manifest that starts a package of its own, with its own tests.
    fn starts_a_package(&self, _name: &str) -> bool {
        false
    }

    /// The files that say what a test command goes on to run.
    fn command_files(&self, _command: &TestCommand) -> Vec<String> {
        vec![]
    }

    /// The command lines in one of those files that the command reaches.
    fn commands_in(&self, _path: &str, _text: &str, _command: &TestCommand) -> Vec<String> {
        vec![]
    }

    /// The files that a runner's settings have it load before the tests.
    fn set_up_files<'a>(&self, _settings: &'a str) -> Vec<&'a str> {
        vec![]
    }

    /// The files that may declare `path` as a module for tests only.
    fn declaring_files(&self, _path: &str) -> Vec<String> {
        vec![]
    }

    fn declares_for_tests(&self, _declaring_text: &str, _path: &str) -> bool {
        false
    }

    /// Whether a compiler in front of the runner says that it misses names, and nothing else.
    fn lacks_only_a_name(&self, _output: &str) -> bool {
        false
    }

    /// Whether an exit in this file would end a test, and be reported as a pass.
    fn takes_exit_for_pass(&self, _path: &str, _report: &TestReport) -> bool {
        false
    }

    /// `None` where Umpire does not measure coverage itself, or where the tests run a build of the file.
    fn covered_as(&self, _path: &str, _coverage: &Coverage) -> Option<CoveredLanguage> {
        None
    }

    /// Only a run with coverage shows which files it loaded.
    fn shows_loads_by_coverage(&self) -> bool {
        false
    }

    /// Comments that take lines out of coverage.
    fn coverage_hints(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether a function that coverage knows nothing of was left out of the build.
    fn compiles_conditionally(&self) -> bool {
        false
    }

    /// Whether an ignored file is what a build makes of the changed `sources`.
    fn is_built_from(&self, _path: &str, _sources: &[&String], _was_loaded: bool) -> bool {
        false
    }

    /// What its tools need in the scratch checkout at `root`.
    fn scratch_variables(&self, _root: &Path, _has_set_up_command: bool) -> Vec<(String, String)> {
        vec![]
    }

    /// The variable that lists where imports are looked for, and the folder on it that `module` came from.
    fn import_root(&self, _module: &Path) -> Option<(&'static str, PathBuf)> {
        None
    }
}

/// What a file's path says of it.
#[derive(Clone, Copy)]
pub struct TestHints {
    pub has_test_name: bool,
    pub is_in_test_folder: bool,
    pub is_new: bool,
}

/// The kinds that the grammars name alike.
fn shared_kind(grammar_kind: &str) -> Kind {
    match grammar_kind {
        "block" => Kind::Block,
        "expression_statement" => Kind::Wrapper,
        "parenthesized_expression" => Kind::Parentheses,
        "if_statement" => Kind::If,
        "else_clause" | "finally_clause" => Kind::Clause,
        "catch_clause" => Kind::Catch,
        "try_statement" => Kind::Try,
        "for_statement" | "while_statement" | "do_statement" => Kind::Loop,
        "return_statement" => Kind::Return,
        "break_statement" | "continue_statement" => Kind::Jump,
        "throw_statement" => Kind::Raise,
        "assert_statement" => Kind::Assert,
        "call_expression" => Kind::Call,
        "arguments" | "argument_list" => Kind::Arguments,
        "parameters" | "formal_parameters" => Kind::Parameters,
        "binary_expression" => Kind::Binary,
        "unary_expression" => Kind::Unary,
        "ternary_expression" => Kind::Conditional,
        "assignment_expression" => Kind::Assign,
        "variable_declarator" => Kind::Declarator,
        "await_expression" => Kind::Await,
        "true" | "false" => Kind::Constant,
        _ if grammar_kind.ends_with("string_literal") => Kind::Text,
        _ if grammar_kind.ends_with("identifier") => Kind::Name,
        _ => Kind::Other,
    }
}

/// Puts a statement at the start of a body in braces. The rest stays, so no name becomes unused.
fn starting_with(function: &Node, statement: &str) -> Option<Splice> {
    let start = function.get("body").filter(|body| body.kind == Kind::Block)?.span.start + 1;
    Some(Splice::new(start..start, statement))
}

macro_rules! grammar {
    ($grammar:expr) => {{
        static GRAMMAR: std::sync::LazyLock<tree_sitter::Language> =
            std::sync::LazyLock::new(|| $grammar.into());
        &*GRAMMAR
    }};
}
use grammar;
