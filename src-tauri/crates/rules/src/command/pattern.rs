//! The pattern of a command rule, and what it matches.

use crate::shell::syntax::{self, Command};
use crate::shell::word::Word;
use crate::shell::{programs, wrapped_commands};
use crate::wildcard::fits;

/// A word's bytes, with `None` for each unquoted `*`.
type WordPattern = Vec<Option<u8>>;

/// One plain command. A rule whose text is anything else has no pattern, and matches only that very line.
pub struct Pattern {
    assignments: Vec<Option<WordPattern>>,
    /// `None` is a `*` by itself, which stands for any number of words.
    words: Vec<Option<WordPattern>>,
    /// The program's name, unless it holds a `*`.
    program: Option<String>,
}

impl Pattern {
    pub fn parse(text: &str) -> Option<Self> {
        let script = syntax::parse(text).ok()?;
        let [command] = &script.commands[..] else { return None };
        let compile = |words: &[Word]| words.iter().map(compile_word).collect();
        script.obstacles.is_empty().then(|| Self {
            assignments: compile(&command.assignments),
            words: compile(&command.words),
            program: command.words.first().filter(|word| word.stars.is_empty()).map(Word::program_name),
        })
    }

    pub fn has_wildcard(&self) -> bool {
        let mut words = self.assignments.iter().chain(&self.words);
        words.any(|word| word.as_ref().is_none_or(|bytes| bytes.contains(&None)))
    }

    pub fn covers_any_program(&self) -> bool {
        self.words.first().is_some_and(|word| word.iter().flatten().all(Option::is_none))
    }

    pub fn allows(&self, command: &Command) -> bool {
        // `./scripts/*` must not reach `./scripts/../../anything`.
        let same = |pattern: &WordPattern, word: &Word| {
            word_fits(pattern, word) && !(pattern.contains(&None) && word.value.contains(".."))
        };
        fits(&self.assignments, &command.assignments, same)
            && fits(&self.words, &command.words, same)
            && !(self.has_wildcard() && programs::takes_shell_text(&command.words))
    }

    /// Looks past variable prefixes, wrappers, the program's folder and options before a subcommand.
    pub fn denies(&self, command: &Command) -> bool {
        let is_set =
            |pattern| command.assignments.iter().chain(&command.words).any(|word| word_fits(pattern, word));
        self.assignments.iter().flatten().all(is_set)
            && (self.words.is_empty()
                || wrapped_commands(&command.words).any(|words| self.denies_words(words)))
    }

    fn denies_words(&self, words: &[Word]) -> bool {
        let Some(name) = &self.program else { return fits(&self.words, words, word_fits) };
        // `git -C dir push` is a `git push`: skip options, each with at most one value.
        let follows_options =
            |start: &usize| *start == 1 || words[start - 1].is_option() || words[start - 2].is_option();
        words[0].program_name() == *name
            && (1..=words.len())
                .take_while(follows_options)
                .any(|start| fits(&self.words[1..], &words[start..], word_fits))
    }
}

fn compile_word(word: &Word) -> Option<WordPattern> {
    let bytes = word.value.bytes().enumerate().map(|(at, byte)| (!word.stars.contains(&at)).then_some(byte));
    Some(bytes.collect()).filter(|bytes: &WordPattern| bytes[..] != [None])
}

fn word_fits(pattern: &WordPattern, word: &Word) -> bool {
    fits(pattern, word.value.as_bytes(), u8::eq)
}
