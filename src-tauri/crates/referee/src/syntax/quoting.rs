//! What a test asserts, in the lines of its source.

use std::ops::Range;

use super::claims::{self, Claim};
use super::idioms::{called_name, is_assertion, is_call};
use super::{Kind, Node, Source, Unit};

const MOST_ASSERTIONS: usize = 8;
const MOST_LINES: usize = 12;
const LINE_BYTES: usize = 240;

/// Its own assertions. Without any, the lines at which it leaves the checking to a helper or the language.
pub fn assertions(test: &Unit, source: &Source, text: &str) -> Vec<String> {
    let mut nodes: Vec<_> =
        claims::of(test).into_iter().map(|claim| with_its_block(test, claim.node)).collect();
    if nodes.is_empty() {
        nodes = indirect_checks(test, source).collect();
    }
    let mut quotes: Vec<_> = nodes.into_iter().map(|node| quote(text, span(test, node, text))).collect();
    quotes.dedup();
    quotes.truncate(MOST_ASSERTIONS);
    quotes
}

/// Whether anything in it looks at a result, and could fail it.
pub fn checks_something(test: &Unit, source: &Source) -> bool {
    claims::of(test).iter().any(|claim| !is_hollow(claim)) || indirect_checks(test, source).next().is_some()
}

/// As in `assert True`.
fn is_hollow(claim: &Claim) -> bool {
    claim.parts().iter().all(|part| part.names().next().is_none()) || has_only_constants(claim.node)
}

/// As in `ok(true)`, where a mock's `called_with(3)` does look at something.
fn has_only_constants(call: &Node) -> bool {
    let given = || call.walk().filter(|node| matches!(node.kind, Kind::Arguments | Kind::Tokens));
    given().all(|list| list.names().next().is_none())
        && given().flat_map(Node::literals).any(|literal| literal.kind == Kind::Constant)
}

/// No list has every library's assertions, so a call counts if its words sound like one.
fn indirect_checks<'a>(test: &'a Unit, source: &'a Source) -> impl Iterator<Item = &'a Node> {
    const WORDS: [&str; 10] =
        ["assert", "check", "expect", "verify", "validate", "ensure", "should", "must", "equal", "snapshot"];
    let sounds_so = |word: &str| WORDS.iter().any(|sign| word.to_lowercase().contains(sign));
    let is_helper = |name: &str| {
        let checks = |node: &Node| is_assertion(node) || node.kind == Kind::Raise;
        source
            .test_code()
            .any(|unit| unit.name == name && !unit.same_place(test) && unit.node.walk().any(checks))
    };
    let is_check = move |node: &&Node| {
        let is_given = |part: &&Node| matches!(part.kind, Kind::Arguments | Kind::Tokens);
        let callee = || node.children.iter().filter(|part| !is_given(part)).flat_map(Node::leaves);
        let calls_one =
            || callee().any(|leaf| sounds_so(&leaf.text)) || called_name(node).is_some_and(is_helper);
        node.language.implies_check(node)
            || node.kind == Kind::Raise
            || node.is_name() && node.text == "should"
            || is_call(node) && !is_assertion(node) && calls_one() && !has_only_constants(node)
    };
    // Of calls within each other, the outer one is enough.
    let mut end = 0;
    test.node.walk().filter(is_check).filter(move |node| {
        let is_outer = node.span.start >= end;
        end = end.max(node.span.end);
        is_outer
    })
}

/// An expected error means nothing without the code that raises it.
fn with_its_block<'a>(test: &'a Unit, assertion: &'a Node) -> &'a Node {
    let is_its_block = |node: &&Node| {
        node.kind == Kind::With
            && node.operands().next().is_some_and(|head| head.span.contains(&assertion.span.start))
    };
    test.node.walk().find(is_its_block).unwrap_or(assertion)
}

/// Whole lines, unless it shares one with the head of its test.
fn span(test: &Unit, node: &Node, text: &str) -> Range<usize> {
    let Range { start, end } = node.span;
    if node.line == test.definition().line {
        return start..end;
    }
    let start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    start..text[end..].find('\n').map_or(text.len(), |at| end + at)
}

fn quote(text: &str, span: Range<usize>) -> String {
    let text = text[span].trim_end();
    let indent = &text[..text.len() - text.trim_start().len()];
    let cut = |line: &str| {
        let line = line.strip_prefix(indent).unwrap_or(line);
        let end = line.floor_char_boundary(LINE_BYTES);
        format!("{}{}", &line[..end], if end < line.len() { "…" } else { "" })
    };
    let rest = text.lines().nth(MOST_LINES).map(|_| "…".to_owned());
    text.lines().take(MOST_LINES).map(cut).chain(rest).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, text: &str) -> (Vec<String>, bool) {
        let mut source = Source::parse(path, text).unwrap();
        source.mark_as_test_file(&[]);
        let test = source.tests().next().unwrap();
        (assertions(test, &source, text), checks_something(test, &source))
    }

    #[test]
    fn each_languages_assertions_are_quoted_as_written() {
        let tests: [(&str, &str, &[&str]); 13] = [
            (
                "test_a.py",
                "def test_a():\n    x = f()\n    assert x == 1  # one\n",
                &["assert x == 1  # one"],
            ),
            (
                "test_a.py",
                "def test_a():\n    with pytest.raises(ValueError):\n        f(-1)\n",
                &["with pytest.raises(ValueError):\n    f(-1)"],
            ),
            ("test_a.py", "def same(a):\n    assert f(a) == a\n\ndef test_a():\n    same(1)\n", &["same(1)"]),
            ("a.test.js", "test('a', () => assert.equal(f(), 1));\n", &["assert.equal(f(), 1)"]),
            (
                "a.test.ts",
                "it('a', async () => {\n  await expect(f()).resolves.toEqual({\n    a: 1,\n  });\n});\n",
                &["await expect(f()).resolves.toEqual({\n  a: 1,\n});"],
            ),
            ("a.test.js", "it('a', () => {\n  f().should.be.true;\n});\n", &["f().should.be.true;"]),
            ("a.test.js", "it('a', () => api.get('/').expect(200));\n", &["api.get('/').expect(200)"]),
            (
                "a_spec.rb",
                "it 'a' do\n  expect { f }.to raise_error(E)\nend\n",
                &["expect { f }.to raise_error(E)"],
            ),
            ("a_test.rb", "class A\n  def test_a\n    refute f\n  end\nend\n", &["refute f"]),
            ("a.rs", "#[test]\nfn a() {\n    assert_eq!(f(), 1);\n}\n", &["assert_eq!(f(), 1);"]),
            ("a.rs", "#[test]\n#[should_panic]\nfn a() {\n    f();\n}\n", &["#[should_panic]"]),
            (
                "a_test.go",
                "package a\n\nfunc TestA(t *testing.T) {\n\tif F() != 1 {\n\t\tt.Fatal(\"no\")\n\t}\n}\n",
                &["if F() != 1 {\n\tt.Fatal(\"no\")\n}"],
            ),
            (
                "ATest.java",
                "class ATest {\n  @Test\n  void a() {\n    assertEquals(1, A.f());\n  }\n}\n",
                &["assertEquals(1, A.f());"],
            ),
        ];
        for (path, text, quotes) in tests {
            assert_eq!(read(path, text), (quotes.iter().map(ToString::to_string).collect(), true), "{text}");
        }
    }

    #[test]
    fn a_test_that_looks_at_no_result_checks_nothing() {
        for (path, text) in [
            ("test_a.py", "def test_a():\n    f()\n"),
            ("test_a.py", "def test_a():\n    f()\n    assert True\n"),
            ("a.test.js", "test('a', () => { f(); assert.ok(true); });\n"),
            ("a.test.js", "test('a', () => { expect(1).toBe(1); });\n"),
            ("a.rs", "#[test]\nfn a() {\n    assert!(true);\n}\n"),
        ] {
            assert!(!read(path, text).1, "{text}");
        }
    }
}
