//! Chooses the rule that "Always allow" offers for one command.

use std::path::Path;

use crate::project::Project;
use crate::shell::syntax::Command;
use crate::shell::word::{Certainty, Word};
use crate::shell::{programs, wrapped_commands};

/// Commands that build, test or look, whatever their arguments. `?` stands for a script's name.
#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    "cargo build", "cargo check", "cargo clippy", "cargo fmt", "cargo nextest", "cargo test",
    "go build", "go test", "go vet", "dotnet build", "dotnet test", "mix test", "swift build", "swift test",
    "npm test", "npm run ?", "pnpm test", "pnpm run ?", "yarn test", "bun test", "deno test", "node --test",
    "npx eslint", "npx jest", "npx mocha", "npx prettier", "npx tsc", "npx vitest",
    "eslint", "jest", "mocha", "tsc", "vitest",
    "pytest", "mypy", "ruff check", "ruff format", "python -m pytest", "python -m unittest",
    "uv run pytest", "poetry run pytest", "rspec", "bundle exec rspec", "phpunit", "ctest",
    "git diff", "git log", "git show", "git status", "echo", "ls", "wc",
];

/// Given no script, these run whatever reaches their input.
const INTERPRETERS: &[&str] = &[
    "bun",
    "deno",
    "irb",
    "lua",
    "node",
    "nodejs",
    "osascript",
    "perl",
    "php",
    "py",
    "pypy",
    "python",
    "ruby",
    "tclsh",
];

/// These gain privileges, or take their real arguments from their input.
const NEVER_SAVED: &[&str] = &["doas", "parallel", "pkexec", "runas", "su", "sudo", "xargs"];

const DESTRUCTIVE: &[&str] = &[
    "chmod",
    "chown",
    "del",
    "erase",
    "mv",
    "rd",
    "remove-item",
    "rm",
    "rmdir",
    "shred",
    "truncate",
    "unlink",
];

/// Routine commands get a closing `*`. All others are saved word for word.
pub fn pattern_for(command: &Command) -> String {
    let assignments = command.assignments.iter().map(|assignment| {
        let (name, value) = assignment.value.split_once('=').unwrap_or((&assignment.value, ""));
        format!("{name}={}", quote(value))
    });
    let mut words: Vec<String> = command.words.iter().map(|word| quote(&word.value)).collect();
    if let Some(length) = routine_length(&command.words) {
        words.splice(length.., ["*".to_owned()]);
    } else if let [program, count] = &mut words[..]
        && matches!(program.as_str(), "head" | "tail")
        && count.parse::<i32>().is_ok_and(i32::is_negative)
    {
        // Any number of lines, but no file.
        *count = "-*".to_owned();
    }
    assignments.chain(words).collect::<Vec<_>>().join(" ")
}

/// False if even a word-for-word rule would grant much more than the user can see.
pub fn is_safe_to_save(command: &Command, project: &Project) -> bool {
    wrapped_commands(&command.words).all(|words| {
        let name = unversioned(&words[0]);
        let mut operands = words[1..].iter().filter(|word| !word.is_option());
        if DESTRUCTIVE.contains(&name.as_str()) {
            operands.all(|word| names_one_thing_inside(word, project))
        } else if INTERPRETERS.contains(&name.as_str())
            || programs::is_shell(&name)
            || programs::is_wrapper(&name)
        {
            let has_script = operands.any(|word| word.value != "/dev/stdin");
            let reads_input = words.iter().any(|word| word.value == "-" || word.value == "-s");
            let only_informs =
                matches!(words, [_, flag] if ["--version", "--help"].contains(&flag.value.as_str()));
            !NEVER_SAVED.contains(&name.as_str())
                && (routine_length(words).is_some() || only_informs || (has_script && !reads_input))
        } else {
            !NEVER_SAVED.contains(&name.as_str())
        }
    })
}

fn names_one_thing_inside(word: &Word, project: &Project) -> bool {
    let path = Path::new(&word.value);
    word.certainty == Certainty::Literal
        && !word.value.contains(['*', '?'])
        && project.holds(path)
        && project.locate(path).is_some_and(|relative| !relative.as_os_str().is_empty())
}

fn routine_length(words: &[Word]) -> Option<usize> {
    let program = unversioned(words.first()?);
    ROUTINE.iter().find_map(|routine| {
        let expected: Vec<&str> = routine.split(' ').collect();
        let same = |(expected, word): (&&str, &Word)| match *expected {
            "?" => !word.is_option(),
            _ => *expected == word.value,
        };
        let rest = words.get(1..expected.len())?;
        (expected[0] == program && expected[1..].iter().zip(rest).all(same)).then_some(expected.len())
    })
}

/// `python3.12` is `python`.
fn unversioned(program: &Word) -> String {
    program.program_name().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned()
}

fn quote(value: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./:=,@+".contains(c);
    if !value.is_empty() && value.chars().all(is_plain) {
        value.to_owned()
    } else {
        format!("'{}'", value.replace('\'', r#"'"'"'"#))
    }
}
