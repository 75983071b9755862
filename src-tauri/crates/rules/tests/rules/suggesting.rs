use umpire_rules::Decision::{Allow, Ask, Deny};
use umpire_rules::{Action, Effect, Rule, RuleKind, judge, suggest};

use crate::{allow, assert_all, command, deny, project};

fn suggested(rules: &[Rule], line: &str) -> Vec<String> {
    suggest(rules, &command(line), project().path()).into_iter().map(|rule| rule.pattern).collect()
}

#[test]
fn always_allow_sticks_for_a_piped_command_with_a_prefix_and_a_quoted_path() {
    let line = r#"CI=1 "./my tools/t" 2>&1 | tail -5 && echo ok"#;
    assert_eq!(suggested(&[], line), ["CI=1 './my tools/t'", "tail -*", "echo *"]);
    let stored = serde_json::to_string(&suggest(&[], &command(line), project().path())).unwrap();
    let after_restart: Vec<Rule> = serde_json::from_str(&stored).unwrap();
    assert_all(&after_restart, Allow, &[line]);
    assert_all(&after_restart, Ask, &["tail -5 /etc/passwd", r#"CI=1 "./my tools/other""#]);
}

#[test]
fn only_routine_commands_are_widened() {
    for (line, pattern) in [
        ("npm test -- -t adds", "npm test *"),
        ("npm run lint -- --fix", "npm run lint *"),
        ("bash -lc 'cd src && cargo test -q'", "cargo test *"),
        ("python3.12 -m pytest -x", "python3.12 -m pytest *"),
        ("npx vitest run", "npx vitest *"),
        ("node --test", "node --test *"),
        ("npx cowsay hi", "npx cowsay hi"),
        ("python tool.py a", "python tool.py a"),
        ("python -c \"print(2*3)\"", "python -c 'print(2*3)'"),
        ("sh check.sh", "sh check.sh"),
        ("rm -rf junk", "rm -rf junk"),
        ("git push origin main", "git push origin main"),
        ("cat *", "cat '*'"),
    ] {
        assert_eq!(suggested(&[], line), [pattern]);
    }
}

#[test]
fn a_line_that_no_pattern_can_cover_is_offered_whole() {
    for line in
        ["npm test > out.log", "cd .. && make", "export CI=1; make", "if (Test-Path out) { Get-Date }"]
    {
        assert_eq!(suggested(&[], line), [line]);
    }
}

#[test]
fn nothing_is_offered_where_no_rule_is_safe() {
    for line in [
        "python",
        "python3 -",
        "node",
        "sh",
        "npx",
        "cat setup | bash -s x",
        "cat a | env python",
        "rm *",
        "rm -rf .",
        "rm -rf ../x",
        "rm -rf .git",
        "rm -rf ~",
        "rm *.o > log",
        "ls | xargs rm",
        "sudo make install",
        "make $(cat a)",
        "make $TARGET",
        "make > $OUT",
        "",
    ] {
        assert_eq!(suggested(&[], line), [""; 0], "{line}");
    }
}

#[test]
fn only_what_is_missing_is_offered() {
    assert_eq!(suggested(&[allow("npm test *")], "npm test | sort | sort"), ["sort"]);
    assert!(suggested(&[allow("make")], "make").is_empty());
    assert!(suggested(&[deny("sort")], "make | sort").is_empty());
}

#[test]
fn a_tool_is_known_by_its_name() {
    let project = project();
    let tool = |name: &str| Action::Other { name: name.into() };
    let mut rules = suggest(&[], &tool("WebFetch"), project.path());
    rules.push(Rule::new(Effect::Allow, RuleKind::Tool, "mcp__docs__*").unwrap());
    rules.push(Rule::new(Effect::Deny, RuleKind::Tool, "*delete*").unwrap());
    for (name, expected) in
        [("webfetch", Allow), ("WebFetch2", Ask), ("mcp__docs__read", Allow), ("mcp__docs__delete", Deny)]
    {
        assert_eq!(judge(&rules, &tool(name), project.path()).decision, expected, "{name}");
    }
    assert_all(&rules, Ask, &["WebFetch"]);
    for vague in ["other", "Execute", "", "a*"] {
        assert_eq!(suggest(&[], &tool(vague), project.path()), []);
    }
}
