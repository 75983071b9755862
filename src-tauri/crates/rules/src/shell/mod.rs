//! Reads a command line twice: strictly for allow rules, and suspiciously for deny rules.

pub mod programs;
pub mod syntax;
pub mod word;

use syntax::{Command, Obstacle, Script};
use word::Word;

pub const MAX_COMMAND_BYTES: usize = 64 * 1024;
/// How deep groups and substitutions may nest, and likewise shells within shells.
pub const MAX_NESTING: usize = 16;
/// Text inside text is parsed again, which this keeps from multiplying.
const MAX_PARSED_BYTES: usize = 4 * MAX_COMMAND_BYTES;

/// The line is past [`MAX_COMMAND_BYTES`] or [`MAX_NESTING`].
#[derive(Debug)]
pub struct TooComplex;

/// The line as allow rules see it, with `bash -c '...'` replaced by what is inside.
pub fn read(line: &str) -> Result<Script, TooComplex> {
    if line.len() > MAX_COMMAND_BYTES {
        return Err(TooComplex);
    }
    let mut script = unwrap_shells(line, 0)?;
    if cfg!(windows) && programs::splits_differently_on_windows(line) && !script.has(Obstacle::Unparsed) {
        script.obstacles.insert(0, (Obstacle::Unparsed, line.to_owned()));
    }
    Ok(script)
}

fn unwrap_shells(source: &str, depth: usize) -> Result<Script, TooComplex> {
    if depth > MAX_NESTING {
        return Err(TooComplex);
    }
    let mut script = syntax::parse(source)?;
    let commands = std::mem::take(&mut script.commands);
    let alone = commands.len() == 1;
    for command in commands {
        match programs::inner_script(&command) {
            Some(source) => {
                let inner = unwrap_shells(&source, depth + 1)?;
                script.commands.extend(inner.commands);
                script.obstacles.extend(inner.obstacles);
                // A `cd` ends with the shell that ran it.
                script.branches |= inner.branches || !alone;
            }
            None => script.commands.push(command),
        }
    }
    Ok(script)
}

/// Everything that the line might run, erring towards too much.
pub fn suspects(line: &str) -> Result<Vec<Command>, TooComplex> {
    let mut found = Vec::new();
    let mut pending = vec![(line.to_owned(), 0)];
    let mut budget = MAX_PARSED_BYTES;
    while let Some((source, depth)) = pending.pop() {
        if depth > MAX_NESTING {
            return Err(TooComplex);
        }
        let script = syntax::parse(&source)?;
        // The grammar leaves backticks in a here-document as plain text.
        let mut unreliable = script.has(Obstacle::Unparsed) || has_expanding_heredoc_with_backtick(&source);
        for words in script.commands.iter().flat_map(|command| wrapped_commands(&command.words)) {
            let name = words[0].program_name();
            let arguments = || words[1..].iter().filter(|word| !word.is_option());
            if programs::takes_shell_text(words) {
                let size: usize = words.iter().map(|word| word.value.len() + 1).sum();
                budget = budget.checked_sub(size).ok_or(TooComplex)?;
                for text in arguments().map(|word| &word.value) {
                    if !programs::is_posix_shell(&name) {
                        found.extend(rough_commands(text));
                    }
                    pending.push((text.clone(), depth + 1));
                }
            } else if programs::is_shell(&name) && arguments().next().is_none() {
                // It reads its script from a pipe or a here-document.
                unreliable = true;
            }
        }
        found.extend(script.commands);
        if unreliable {
            found.extend(rough_commands(&source));
        }
    }
    Ok(found)
}

/// The command itself and, behind a wrapper such as `sudo -u x`, every place where another could start.
pub fn wrapped_commands(words: &[Word]) -> impl Iterator<Item = &[Word]> {
    let wraps = words.first().is_some_and(|program| {
        let name = program.program_name();
        programs::is_wrapper(&name) || (programs::takes_shell_text(words) && !programs::is_posix_shell(&name))
    });
    (0..if wraps { words.len() } else { words.len().min(1) }).map(|start| &words[start..])
}

fn has_expanding_heredoc_with_backtick(source: &str) -> bool {
    source.split("<<").skip(1).any(|rest| {
        let is_quoted = rest.trim_start_matches(['-', ' ']).starts_with(['\'', '"', '\\']);
        !is_quoted && rest.contains('`')
    })
}

/// Splits text of unknown grammar at all that could start a command in any shell.
pub fn rough_commands(source: &str) -> Vec<Command> {
    const SEPARATORS: &str = ";&|(){}`\n\r";
    const KEYWORDS: &[&str] = &["!", "do", "elif", "else", "if", "then", "until", "while"];
    let joined = source.replace("\\\n", "");
    let readings = [joined.replace(['"', '\'', '\\', '^'], ""), joined.replace(['"', '\''], ";")];
    let pieces = readings.iter().flat_map(|reading| reading.split(|c| SEPARATORS.contains(c)));
    let command = |piece: &str| Command {
        text: piece.trim().to_owned(),
        assignments: Vec::new(),
        words: (piece.split_whitespace())
            .skip_while(|word| KEYWORDS.contains(word) || word.contains('='))
            .map(Word::literal)
            .collect(),
    };
    pieces.map(command).filter(|command| !command.words.is_empty()).collect()
}
