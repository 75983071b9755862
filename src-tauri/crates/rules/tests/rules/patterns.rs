use umpire_rules::RuleKind::{Command, Edit, Tool};
use umpire_rules::{Effect, MAX_PATTERN_BYTES, Rule, RuleError};

use crate::allow;

#[test]
fn a_pattern_that_cannot_work_is_refused_with_its_cause() {
    for (kind, pattern, error) in [
        (Command, " \r\n", RuleError::Empty),
        (Command, &"x".repeat(MAX_PATTERN_BYTES + 1), RuleError::TooLong),
        (Command, "ls \u{1b}[2J", RuleError::ControlCharacter),
        (Command, "*", RuleError::AllowsEverything),
        (Command, "npm test * && make", RuleError::WildcardInCompound),
        (Tool, "*", RuleError::AllowsEverything),
        (Edit, "../**", RuleError::OutsideProject),
        (Edit, "/etc/*", RuleError::OutsideProject),
        (Edit, r"C:\src\**", RuleError::OutsideProject),
        (Edit, ".git/hooks/*", RuleError::GitFolder),
    ] {
        assert_eq!(Rule::new(Effect::Allow, kind, pattern), Err(error), "{pattern}");
    }
    assert!(matches!(Rule::new(Effect::Allow, Edit, "src/[a"), Err(RuleError::InvalidGlob(_))));
}

#[test]
fn a_pasted_pattern_is_the_same_as_a_clean_one() {
    assert_eq!(allow("\u{feff} npm test *\r\n"), allow("npm test *"));
}

#[test]
fn json_is_lower_case() {
    let json = serde_json::to_string(&(allow("make"), umpire_rules::Decision::Ask)).unwrap();
    assert_eq!(json, r#"[{"effect":"allow","kind":"command","pattern":"make"},"ask"]"#);
}

#[test]
#[cfg(unix)]
fn a_real_shell_reads_the_printed_command_back_as_the_same_rule() {
    assert_eq!(allow("npm test *").to_command_line(), "umpire rules allow 'npm test *'");
    for (kind, pattern, expected) in [
        (Command, r#"echo "it's $HOME" '!'"#, r#"rules|deny|echo "it's $HOME" '!'|"#),
        (Command, "-x", "rules|deny|--|-x|"),
        (Edit, "my src/**", "rules|deny|--edit|my src/**|"),
        (Tool, "-a*", "rules|deny|--tool=-a*|"),
    ] {
        let line = Rule::new(Effect::Deny, kind, pattern).unwrap().to_command_line();
        let script = format!("umpire() {{ printf '%s|' \"$@\"; }}; {line}");
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    }
}

#[test]
fn the_examples_in_the_manual_hold() {
    let manual = include_str!("../../../../../docs/approvals.md");
    let rows = manual.lines().filter(|row| row.starts_with("| allow `") || row.starts_with("| deny `"));
    let rows: Vec<Vec<&str>> = rows.map(|row| row.split('`').collect()).collect();
    assert!(rows.len() > 10);
    for row in rows {
        let rule = if row[0].contains("deny") { crate::deny(row[1]) } else { allow(row[1]) };
        let matched = umpire_rules::judge(&[rule], &crate::command(row[3]), crate::project().path());
        assert!(row[4].starts_with(&format!(" | {} |", matched.decision)), "{row:?}");
    }
}
