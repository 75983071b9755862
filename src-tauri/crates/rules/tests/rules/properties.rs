use umpire_rules::{Action, Decision, Effect, Rule, RuleKind, judge, suggest};
use umpire_seeded::{Rng, cases, text};

use crate::{command, project};

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn request(rng: &mut Rng) -> String {
    let mut line = String::new();
    for index in 0..rng.usize(1..4) {
        if index > 0 {
            line += pick(rng, &[" && ", " || ", " | ", "; ", "\n"]);
        }
        line += pick(rng, &["", "", "CI=1 ", "A='x y' B= "]);
        line += pick(
            rng,
            &["npm test", "cargo build", "\"./my tools/t\"", "make", "python a.py", "echo", "tail -5"],
        );
        for _ in 0..rng.usize(..4) {
            line += " ";
            line += pick(
                rng,
                &["-x", "--a=b", "'a b'", "\"it's\"", "*", "*.rs", "''", "é", "a\\ b", "\"a;b\"", "../x"],
            );
        }
        line += pick(rng, &["", "", "", " 2>&1", " >/dev/null"]);
    }
    if rng.u8(..5) == 0 { format!("bash -lc {}", shlex::try_quote(&line).unwrap()) } else { line }
}

#[test]
fn a_saved_rule_matches_its_own_request_and_never_a_command_chained_to_it() {
    let project = project();
    for mut rng in cases(400) {
        let line = request(&mut rng);
        let rules = suggest(&[], &command(&line), project.path());
        if cfg!(windows) && rules.is_empty() {
            // Some of these lines would mean something else to cmd.
            continue;
        }
        let decide = |line: &str| judge(&rules, &command(line), project.path()).decision;
        assert_eq!(decide(&line), Decision::Allow, "{line:?} with {rules:?}");
        let chains = [
            "@; #", "@ && #", "@ || #", "@ | #", "@ & #", "@\n#", "@\n\\#", "#; @", "@ $(#)", "@ `#`",
            "@ <(#)",
        ];
        for chain in chains {
            let chained = chain.replace('#', "touch x").replace('@', &line);
            assert_eq!(decide(&chained), Decision::Ask, "{chained:?} with {rules:?}");
        }
    }
}

/// Bash is the reference. `good` and `bad` are shell functions, and nothing else can be found to run.
#[test]
#[cfg(unix)]
fn real_bash_runs_nothing_else_in_a_line_that_was_allowed() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "good", "good ", " bad", "bad", " bad", " ", " ", "\n", "\t", ";", "&&", "|", "&", "\\", "\\\n", "'", "\"", "`",
        "$", "(", ")", "{", "}", "[", "]", "#", " #", "=", "==", "=~", "!", "<", ">", " 2>&1", ">/dev/null", "$?", "-",
        "; good", "{ good", ";}", "\ngood ", "A=", "*", ",", "~", "%", "^",
    ];
    let (project, scratch) = (project(), tempfile::tempdir().unwrap());
    let rules = [crate::allow("good *")];
    let lines = cases(8000).map(|mut rng| format!("good {}", text(&mut rng, PIECES, 2..8)));
    let is_allowed =
        |line: &String| judge(&rules, &command(line), project.path()).decision == Decision::Allow;
    let mut allowed = lines.filter(is_allowed).peekable();

    let script = r#"PATH=/nonexistent; exec 3>&1
        good() { :; }; bad() { printf 'ran in %q\n' "$line" >&3; }; command_not_found_handle() { bad; }
        for line; do (eval "$line"; wait) >/dev/null 2>&1; done"#;
    let run = |lines: &[String]| {
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", script, "bash"]).args(lines).current_dir(scratch.path());
        String::from_utf8(bash.output().unwrap().stdout).unwrap()
    };
    assert!(run(&["good; bad".to_owned()]).starts_with("ran in"));
    let mut count = 0;
    while allowed.peek().is_some() {
        let batch: Vec<String> = allowed.by_ref().take(500).collect();
        count += batch.len();
        assert_eq!(run(&batch), "");
    }
    assert!(count > 300, "only {count} lines were allowed");
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0, "a line wrote a file");
}

#[test]
fn any_text_gets_an_answer_as_a_request_and_as_a_pattern() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "rm", "make", "bash -c ", "cmd /c ", "eval ", "sudo ", "cd ", "if ", "then ", "fi", "A=", " ", " ", " ", "\n", "\r",
        ";", "&", "|", "\\", "'", "\"", "`", "$", "(", ")", "{", "}", "[", "]", "<", ">", "<<", "#", "*", "..", "/", "-x",
        "~", ",", "é", "🙂", "\0",
    ];
    let project = project();
    for mut rng in cases(1500) {
        let (line, pattern) = (text(&mut rng, PIECES, 0..24), text(&mut rng, PIECES, 0..6));
        let effect = if rng.bool() { Effect::Allow } else { Effect::Deny };
        let kinds = [RuleKind::Command, RuleKind::Edit, RuleKind::Tool];
        let rules: Vec<Rule> = kinds.into_iter().flat_map(|kind| Rule::new(effect, kind, &pattern)).collect();
        let edit = Action::Edit { paths: vec![line.clone().into()] };
        for action in [command(&line), edit, Action::Other { name: line.clone() }] {
            let decision = judge(&rules, &action, project.path()).decision;
            assert!(effect == Effect::Deny || decision != Decision::Deny, "{action:?} with {rules:?}");
            let offered = suggest(&rules, &action, project.path());
            let after = judge(&[&rules[..], &offered].concat(), &action, project.path()).decision;
            assert_eq!(after, if offered.is_empty() { decision } else { Decision::Allow }, "{action:?}");
        }
    }
}
