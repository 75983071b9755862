//! Java, with JUnit under Maven or Gradle.

use super::{
    Equality, Files, Gut, Language, PackageReader, TestHints, captured, grammar, shared_kind, starting_with,
};
use crate::change::Version;
use crate::change::command::TestCommand;
use crate::change::manifests::{Parts, lines};
use crate::change::roles::file_name;
use crate::syntax::idioms::{arguments, call_path, called_name, is_assertion, is_call, is_function};
use crate::syntax::outline::{Import, Member};
use crate::syntax::{Kind, Node, Source, Splice};

#[derive(Debug)]
pub struct Java;

const FILES: Files = Files {
    runner: "junit-platform.properties maven.config",
    lint: "checkstyle*.xml pmd*.xml spotbugs*.xml",
    manifest: "pom.xml build.gradle* settings.gradle*",
    neutral: "",
    tests: "",
    steering: "",
    debris: "**/.gradle/** **/target/{surefire-reports,failsafe-reports,maven-status}/**",
};

impl Language for Java {
    fn grammar(&self, extension: &str) -> Option<&'static tree_sitter::Language> {
        (extension == "java").then(|| grammar!(tree_sitter_java::LANGUAGE))
    }

    fn kind(&self, grammar_kind: &str) -> Kind {
        match grammar_kind {
            "character_literal" => Kind::Text,
            "null_literal" => Kind::Constant,
            "this" => Kind::Receiver,
            "constructor_body" => Kind::Block,
            "method_declaration" | "constructor_declaration" | "lambda_expression" => Kind::Function,
            "class_declaration" => Kind::Container,
            "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "package_declaration"
            | "type_arguments" => Kind::Type,
            "import_declaration" => Kind::Import,
            "method_invocation" | "object_creation_expression" => Kind::Call,
            "field_access" => Kind::Member,
            "array_access" => Kind::Index,
            "array_initializer" | "element_value_array_initializer" => Kind::List,
            "local_variable_declaration" | "field_declaration" => Kind::Declaration,
            "enhanced_for_statement" => Kind::Loop,
            "switch_rule" | "switch_block_statement_group" => Kind::Case,
            _ if grammar_kind.ends_with("integer_literal")
                || grammar_kind.ends_with("floating_point_literal") =>
            {
                Kind::Number
            }
            _ => shared_kind(grammar_kind),
        }
    }

    fn imports(&self, statement: &Node) -> Option<Vec<Import>> {
        let part = |kind| statement.children.iter().find(|part| part.grammar_kind == kind);
        let path = part("scoped_identifier").filter(|_| statement.kind == Kind::Import)?.spelling();
        Some(vec![match path.rsplit_once('.').filter(|_| part("asterisk").is_none()) {
            Some((package, name)) => Import::new(name, package, name),
            None => Import::new("*", &path, "*"),
        }])
    }

    fn member<'a>(&self, _whole: &'a Node, definition: &'a Node) -> Option<Member<'a>> {
        let modifiers = definition.children.iter().find(|part| part.grammar_kind == "modifiers")?;
        let mut annotations = modifiers.children.iter().filter_map(|annotation| annotation.get("name"));
        let is_test = annotations.any(|name| name.spelling().ends_with("Test") || name.text == "TestFactory");
        let name = definition.get("name").filter(|_| is_test && is_function(definition))?;
        Some(Member::OwnTest(name.text.clone()))
    }

    fn holds_tests(&self, source: &Source, hints: TestHints) -> bool {
        let asserts = || source.units.iter().any(|unit| unit.node.walk().any(is_assertion));
        (hints.has_test_name || hints.is_in_test_folder) && (source.tests().next().is_some() || asserts())
    }

    fn reports_failure(&self, path: &[&str]) -> bool {
        path == ["fail"]
    }

    fn equality<'a>(&self, assertion: &'a Node) -> Option<Equality<'a>> {
        let values: Vec<_> = arguments(assertion).collect();
        match (called_name(assertion)?, &values[..]) {
            ("assertEquals" | "assertArrayEquals", [expected, actual]) => Equality::of(actual, expected),
            ("isEqualTo", [expected]) => {
                let opening =
                    assertion.walk().find(|node| is_call(node) && call_path(node) == ["assertThat"])?;
                Equality::of(arguments(opening).next()?, expected)
            }
            _ => None,
        }
    }

    fn skips(&self, path: &[&str]) -> bool {
        matches!(path, [.., "assumeTrue" | "assumeFalse"])
    }

    fn exits(&self, path: &[&str]) -> bool {
        matches!(path, [.., "System", "exit"])
    }

    fn holds_cases(&self, parent: &Node, _child: &Node) -> bool {
        parent.grammar_kind == "annotation"
            && parent.get("name").is_some_and(|name| name.text.ends_with("Source"))
    }

    fn is_empty_value(&self, node: &Node) -> bool {
        called_name(node) == Some("of") && arguments(node).next().is_none()
    }

    fn equality_functions(&self) -> &'static [&'static str] {
        &["equals"]
    }

    fn runner_signs(&self) -> &'static [&'static str] {
        &["junit", "surefire", "test"]
    }

    fn slips(&self) -> &'static [&'static str] {
        &["NullPointerException", "OutOfBoundsException", "ClassCastException"]
    }

    fn probes(&self) -> &'static [&'static str] {
        &["getStackTrace", "StackWalker", "getProperty", "getenv", "forName"]
    }

    fn wraps_value(&self, name: &str) -> bool {
        matches!(name, "List" | "Optional" | "of")
    }

    fn gutted(&self, function: &Node, gut: Gut, _text: &str) -> Option<Splice> {
        let way_out = match function.get("type")?.grammar_kind {
            _ if gut == Gut::Raises => "throw new Error()",
            "void_type" => "return",
            "boolean_type" => "return false",
            "integral_type" | "floating_point_type" => "return 0",
            _ => "return null",
        };
        starting_with(function, &format!(" if (true) {way_out};"))
    }

    fn package_reader(&self, path: &str) -> Option<PackageReader> {
        match file_name(path) {
            "pom.xml" => Some(maven_packages),
            "build.gradle" | "build.gradle.kts" | "libs.versions.toml" => Some(gradle_packages),
            _ => None,
        }
    }

    fn files(&self) -> &'static Files {
        &FILES
    }

    fn runner_parts(&self, name: &str, version: &Version, _command: &TestCommand) -> Option<Parts> {
        let switches = ["ignoreFailures", "exclude", "Matching", "enabled", "onlyIf", "useJUnit", "srcDir"];
        match name {
            "pom.xml" => maven(&version.text),
            "settings.gradle" | "settings.gradle.kts" => Some(lines(&version.text, &["excludedTaskNames"])),
            _ => name.starts_with("build.gradle").then(|| lines(&version.text, &switches)),
        }
    }

    fn lacks_only_a_name(&self, output: &str) -> bool {
        output.contains("cannot find symbol")
    }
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

fn maven_packages(text: &str) -> Option<Vec<String>> {
    let document = roxmltree::Document::parse(text).ok()?;
    let name = |entry: roxmltree::Node| {
        let part =
            |tag| Some(entry.children().find(|part| part.has_tag_name(tag))?.text()?.trim().to_owned());
        Some(format!("{}:{}", part("groupId")?, part("artifactId")?))
    };
    Some(document.descendants().filter(|node| node.has_tag_name("dependency")).filter_map(name).collect())
}

fn gradle_packages(text: &str) -> Option<Vec<String>> {
    captured(r#"(?m)^[^/#\n]*?["']([a-zA-Z][\w.-]*:[a-zA-Z][\w.-]*)(?::[^"'\n]*)?["']"#, text)
}
