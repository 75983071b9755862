//! The engine writes for a terminal, and the journal stores that. The window gets the same with its controls named.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// How a command starts, after `umpire`, and the control that does the same. The first that fits counts.
const CONTROLS: &[(&str, &str)] = &[
    ("resume", "Resume"),
    ("stop", "Stop"),
    ("follow-up", "Follow up"),
    ("rewind", "Rewind anyway"),
    ("bring-back", "Bring back"),
    ("pick", "Merge"),
    ("worktree ID merge", "Merge"),
    ("worktree ID squash", "Squash"),
    ("worktree ID keep", "Keep branch"),
    ("run", "New run"),
    ("rules", "Rules"),
    ("loop", "Start the loop"),
    ("tasks retry", "Retry"),
    ("tasks", "Plan"),
    ("plan approve", "Approve"),
    ("plan", "Plan"),
    ("review", "Review"),
];

/// Each flag, and the field that does the same.
const FIELDS: &[(&str, &str)] = &[
    ("--worktree", "a worktree"),
    ("--commit", "“Commit the work”"),
    ("--verify", "“Test command”"),
    ("--test", "“Test command”"),
    ("--test-timeout", "“Seconds for one run of the tests”"),
    ("--accept-known", "them as known failures"),
    ("--replace", "“Replace the lines that clash”"),
    ("--accept-unasked", "“Go on all the same”"),
];

static TERMINAL_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let command =
        r"(?<verb>\b[Rr]un )?`umpire (?<command>[^`\n]+)`(?: in a terminal(?:, or [^.]*the window)?)?";
    Regex::new(&format!(r"{command}|`[^`\n]*`|(?<flag>\B--[a-z][a-z-]*)")).expect("a valid pattern")
});

fn control_of(command: &str) -> Option<&'static str> {
    let fits = |start: &str| {
        let mut words = command.split(' ');
        start.split(' ').all(|wanted| words.next().is_some_and(|word| word == wanted || wanted == "ID"))
    };
    CONTROLS.iter().find(|(start, _)| fits(start)).map(|(_, control)| *control)
}

/// Names the window's controls in place of the commands and flags that they stand for.
pub fn text_for_window(text: &str) -> String {
    let named = |found: &Captures| {
        if let Some(flag) = found.name("flag") {
            return FIELDS
                .iter()
                .find(|(known, _)| *known == flag.as_str())
                .map(|(_, field)| (*field).to_owned());
        }
        let control = control_of(found.name("command")?.as_str())?;
        Some(match found.name("verb").map(|verb| verb.as_str()) {
            Some("Run ") => format!("Choose “{control}”"),
            Some(_) => format!("choose “{control}”"),
            None => format!("“{control}”"),
        })
    };
    TERMINAL_WORDS
        .replace_all(text, |found: &Captures| named(found).unwrap_or_else(|| found[0].into()))
        .into()
}

/// The same, without the sentences that only say how to look at what the window shows anyway.
pub fn next_step_for_window(step: &str) -> Option<String> {
    if step.lines().any(|line| line.trim_start().starts_with("umpire ")) {
        return Some("Choose “Resume”, and answer the request when it comes again.".into());
    }
    let named = text_for_window(step);
    let kept: String =
        named.split_inclusive(". ").filter(|sentence| !sentence.contains("`umpire ")).collect();
    Some(kept.trim_end().to_owned()).filter(|kept| !kept.is_empty())
}
