//! Undoes what Windows shells do to quotes.
//!
//! In `--workspace "C:\my app\" --rounds 2`, Windows takes `\"` for a quote character, so the value runs on
//! and arrives as `C:\my app" --rounds 2`. Scripts pass such values on, so this runs on every system.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use clap::CommandFactory;

#[derive(Clone, Copy, PartialEq)]
enum ValueKind {
    Command,
    Path,
    Prose,
}

/// The repaired arguments, and one sentence for each repair.
pub fn repair(args: Vec<OsString>) -> (Vec<OsString>, Vec<String>) {
    if !args.iter().any(|argument| argument.as_encoded_bytes().contains(&b'"')) {
        return (args, Vec::new());
    }
    let mut grammar = crate::args::Args::command();
    grammar.build();
    repair_for(&grammar, args)
}

fn repair_for(grammar: &clap::Command, args: Vec<OsString>) -> (Vec<OsString>, Vec<String>) {
    let mut pending = VecDeque::from(args);
    let (mut repaired, mut sentences) = (Vec::<OsString>::new(), Vec::new());
    while let Some(argument) = pending.pop_front() {
        if argument == "--" {
            repaired.push(argument);
            break;
        }
        let previous = repaired.last().and_then(|previous| previous.to_str());
        let damage = argument.to_str().and_then(|text| Damage::find(grammar, previous, text));
        let Some(Damage { flag, prefix, value, swallowed }) = damage else {
            repaired.push(argument);
            continue;
        };
        let freed = free_arguments(grammar, &swallowed, &mut pending);
        let rest = match &freed[..] {
            [] => String::new(),
            words => format!(", followed by `{}`", display(words)),
        };
        sentences.push(format!(
            "{flag} held a stray quote, as Windows shells leave one. It was read as `{value}`{rest}."
        ));
        repaired.push(format!("{prefix}{value}").into());
        freed.into_iter().rev().for_each(|word| pending.push_front(word.into()));
    }
    repaired.extend(pending);
    (repaired, sentences)
}

struct Damage {
    flag: String,
    /// `--flag=`, or nothing if the value was an argument of its own.
    prefix: String,
    value: String,
    swallowed: String,
}

impl Damage {
    fn find(grammar: &clap::Command, previous: Option<&str>, argument: &str) -> Option<Self> {
        let (flag, text) = match previous.filter(|flag| kind_of(flag).is_some()) {
            Some(flag) => (flag, argument),
            None => argument.split_once('=')?,
        };
        let kind = kind_of(flag)?;
        let at = stray_quotes(kind, text).into_iter().find(|at| {
            let after = &text[at + 1..];
            match after.split_whitespace().next() {
                // A sentence may well end in inches.
                None => kind != ValueKind::Prose,
                Some(word) => {
                    let is_subcommand = kind == ValueKind::Path && grammar.find_subcommand(word).is_some();
                    after.starts_with(' ') && (is_subcommand || is_flag(grammar, word))
                }
            }
        })?;
        let mut value = text[..at].to_owned();
        if value.is_empty() || (kind == ValueKind::Path && Path::new(text).exists()) {
            return None;
        }
        // Only a drive means something else without its backslash.
        if kind == ValueKind::Path && value.len() == 2 && value.ends_with(':') {
            value.push('\\');
        }
        let prefix = argument[..argument.len() - text.len()].to_owned();
        Some(Self { flag: flag.to_owned(), prefix, value, swallowed: text[at + 1..].to_owned() })
    }
}

fn kind_of(flag: &str) -> Option<ValueKind> {
    match flag {
        "--verify" | "--test" => Some(ValueKind::Command),
        "--workspace" | "--hermes" => Some(ValueKind::Path),
        "--task" | "--item" => Some(ValueKind::Prose),
        _ => None,
    }
}

/// Where `text` could have been meant to end: at a quote that closes nothing.
fn stray_quotes(kind: ValueKind, text: &str) -> Vec<usize> {
    let mut quotes = Vec::new();
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => quotes.push(at),
            '\\' if kind == ValueKind::Command => _ = characters.next(),
            '\'' if kind == ValueKind::Command && quotes.len() % 2 == 0 && text[at + 1..].contains('\'') => {
                characters.find(|(_, character)| *character == '\'');
            }
            _ => {}
        }
    }
    match kind {
        // Paths have no quoting, so even a second quote does not balance the first.
        ValueKind::Path => quotes.into_iter().take(1).collect(),
        _ if quotes.len() % 2 == 0 => Vec::new(),
        _ => quotes.into_iter().step_by(2).collect(),
    }
}

fn is_flag(grammar: &clap::Command, word: &str) -> bool {
    let name = word.split('=').next().and_then(|flag| flag.strip_prefix("--"));
    (name.is_some() && grammar.get_arguments().any(|argument| argument.get_long() == name))
        || grammar.get_subcommands().any(|subcommand| is_flag(subcommand, word))
}

/// Splits what the value swallowed. After the lost quote, Windows had quoted and unquoted text the wrong way
/// round: `--task "fix it" --json` came as `--task fix` and `it --json`. Such pieces are joined again.
fn free_arguments(grammar: &clap::Command, swallowed: &str, pending: &mut VecDeque<OsString>) -> Vec<String> {
    let mut words = split(swallowed);
    while let Some(last) = words.last_mut().filter(|last| last.contains('=') || !is_flag(grammar, last))
        && let Some(next) = pending.front().and_then(|next| next.to_str())
        && next != "--"
        && !is_flag(grammar, next.split(' ').next().unwrap_or_default())
    {
        let mut pieces = split(next).into_iter();
        *last = format!("{last} {}", pieces.next().unwrap_or_default());
        words.extend(pieces);
        pending.pop_front();
    }
    words
}

/// Splits at blanks outside double quotes. Backslashes stay, as they separate folders.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quoted) = (Vec::new(), None::<String>, false);
    for character in text.chars() {
        match character {
            '"' if quoted || word.as_ref().is_none_or(|word| word.ends_with('=')) => {
                quoted = !quoted;
                word.get_or_insert_default();
            }
            _ if character.is_whitespace() && !quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

fn display(words: &[String]) -> String {
    let show = |word: &String| if word.contains(' ') { format!("\"{word}\"") } else { word.clone() };
    words.iter().map(show).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(args: &[impl AsRef<str>]) -> (Vec<String>, Vec<String>) {
        let flags = ["verify", "test", "hermes", "task", "rounds", "json", "workspace"];
        let run = clap::Command::new("run").args(flags.map(|name| clap::Arg::new(name).long(name)));
        let args = args.iter().map(|argument| argument.as_ref().into()).collect();
        let (args, sentences) = repair_for(&clap::Command::new("umpire").subcommand(run), args);
        (args.into_iter().map(|argument| argument.into_string().unwrap()).collect(), sentences)
    }

    #[test]
    fn swallowed_flags_are_freed_and_the_repair_is_named() {
        let (args, sentences) = repaired(&["--verify", r#"sh check.sh" --rounds 2"#, "--task", "fix it"]);
        assert_eq!(args, ["--verify", "sh check.sh", "--rounds", "2", "--task", "fix it"]);
        let expected = "--verify held a stray quote, as Windows shells leave one. \
                        It was read as `sh check.sh`, followed by `--rounds 2`.";
        assert_eq!(sentences, [expected]);
    }

    #[test]
    fn each_kind_of_value_is_repaired() {
        let cases: &[(&[&str], &[&str])] = &[
            (&[r#"--test=npm test" --rounds=2"#], &["--test=npm test", "--rounds=2"]),
            (&["--verify", r#"pytest -k "a b"" --json"#], &["--verify", r#"pytest -k "a b""#, "--json"]),
            (&["--verify", r#"make" --task "fix it""#], &["--verify", "make", "--task", "fix it"]),
            (&["--verify", r#"sh check.sh""#], &["--verify", "sh check.sh"]),
            (
                &["--verify", r#"Bob's.bat" --hermes C:\h.exe"#],
                &["--verify", "Bob's.bat", "--hermes", r"C:\h.exe"],
            ),
            (&["--workspace", r#"C:\my app""#, "run"], &["--workspace", r"C:\my app", "run"]),
            (&["--workspace", r#"C:" run --json"#], &["--workspace", r"C:\", "run", "--json"]),
            (&["--hermes", r#"C:\a" --workspace C:\b""#], &["--hermes", r"C:\a", "--workspace", r"C:\b"]),
            (&["--task", r#"don't crash" --rounds 2"#], &["--task", "don't crash", "--rounds", "2"]),
        ];
        for (damaged, expected) in cases {
            assert_eq!(repaired(damaged).0, *expected);
        }
    }

    #[test]
    fn values_that_show_no_damage_are_left_alone() {
        let cases: &[&[&str]] = &[
            &["--verify", "sh check.sh --workspace api"],
            &["--verify", r#"sh check.sh "a b" --rounds 2"#],
            &["--verify", r#"grep '" --rounds 2' file"#],
            &["--verify", r#"grep -c \" --json"#],
            &["--verify", r#"echo "it's" --json 'x'"#],
            &["--verify", r#"echo "open"#],
            &["--task", r#"support 5" disks"#],
            &["--task", r#"support 5" --wide disks"#],
            &["--task", r#"make it 5""#],
            &["--task", r#"add "fast" --json output"#],
            &["--workspace", r#"5" disks"#],
            &["--rounds", r#"2" --json"#],
            &["--", "--verify", r#"make" --json"#],
        ];
        for args in cases {
            assert_eq!(repaired(args), (args.iter().map(|text| text.to_string()).collect(), Vec::new()));
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_folder_whose_name_really_ends_in_a_quote_is_left_alone() {
        let folder = tempfile::Builder::new().suffix("5\"").tempdir().unwrap();
        let args = ["--workspace", folder.path().to_str().unwrap()];
        assert_eq!(repaired(&args).0, args);
    }

    /// How the Windows runtime splits a line that has no doubled backslash or quote.
    fn split_as_windows(line: &str) -> Vec<String> {
        let (mut args, mut quoted) = (vec![String::new()], false);
        for character in line.replace("\\\"", "\0").chars() {
            match character {
                '"' => quoted = !quoted,
                ' ' if !quoted => args.push(String::new()),
                _ => args.last_mut().unwrap().push(if character == '\0' { '"' } else { character }),
            }
        }
        args
    }

    #[test]
    fn whatever_follows_a_path_that_ate_its_quote_is_recovered() {
        for mut rng in umpire_seeded::cases(1000) {
            let path = rng.choice([r"C:\my app", r"D:\é\x", ".", r"..\Bob's"]).unwrap();
            let mut line = format!(r#"run --workspace "{path}\""#);
            let mut meant = vec!["run", "--workspace", path];
            for _ in 0..rng.usize(..4) {
                let flag = rng.choice(["--task", "--verify", "--hermes", "--json"]).unwrap();
                let value =
                    rng.choice(["make", "fix the bug", "npm test --silent", r"C:\my tools\h.exe"]).unwrap();
                line += &format!(" {flag}");
                meant.push(flag);
                if flag != "--json" {
                    line += &format!(" \"{value}\"");
                    meant.push(value);
                }
            }
            let (args, sentences) = repaired(&split_as_windows(&line));
            assert_eq!(args, meant, "{line}");
            assert_eq!(sentences.len(), 1, "{line}");
            assert_eq!(repaired(&args), (args, Vec::new()), "{line}");
        }
    }

    #[test]
    fn a_command_with_balanced_quotes_is_never_changed() {
        let pieces =
            ["make", " ", " --rounds 2", " --json", r#""a b""#, r#""it's""#, r#"'"'"#, r#"\""#, "é", "="];
        for mut rng in umpire_seeded::cases(1000) {
            let command: String = umpire_seeded::text(&mut rng, &pieces, 1..8);
            let args = ["--verify", &command, "--json"];
            assert_eq!(repaired(&args).0, args);
        }
    }

    #[test]
    fn any_arguments_are_either_left_alone_or_repaired_with_a_sentence() {
        let flags = ["--verify", "--workspace", "--task", "--hermes=", "--json", "--", "run"];
        let marks = ["\"", "\"", "'", "\\", " ", " ", "=", "C:", "é", "🙂", "\n", "x"];
        let pieces = [&flags[..], &marks].concat();
        for mut rng in umpire_seeded::cases(3000) {
            let args: Vec<String> =
                (0..rng.usize(..6)).map(|_| umpire_seeded::text(&mut rng, &pieces, 0..7)).collect();
            let (after, sentences) = repaired(&args);
            assert_eq!(after == args, sentences.is_empty(), "{args:?}");
            assert!(sentences.is_empty() || args.concat().contains('"'), "{args:?}");
        }
    }
}
