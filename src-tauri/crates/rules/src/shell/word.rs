//! One word of a command, with its quoting removed.

/// Ordered by how little the text tells about what the shell will make of the word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    #[default]
    Literal,
    /// A glob, braces, `~` or `$?`: the value varies, but nothing runs.
    Expands,
    /// A variable or a command's output.
    Substitutes,
    /// The grammar called this one word, and a shell would not.
    Misread,
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub value: String,
    /// Where in `value` an unquoted `*` stands.
    pub stars: Vec<usize>,
    pub certainty: Certainty,
    /// Whether a backslash was removed, which on Windows may have separated folders.
    pub escaped: bool,
}

impl Word {
    /// Reads the source text by itself, so that nothing the grammar overlooked inside a word passes as plain.
    pub fn read(source: &str) -> Self {
        let mut word = Self::default();
        let mut quote = None;
        let mut characters = source.chars().peekable();
        while let Some(character) = characters.next() {
            match (quote, character) {
                (Some(open), _) if open == character => quote = None,
                (Some('\''), _) => word.value.push(character),
                (None, '\'' | '"') => quote = Some(character),
                (_, '\\') => match characters.next() {
                    Some('\n') => {}
                    Some(next) if quote.is_some() && !"$`\"\\".contains(next) => {
                        word.value.extend(['\\', next])
                    }
                    Some(next) => {
                        word.value.push(next);
                        word.escaped = true;
                    }
                    None => word.doubt(Certainty::Misread),
                },
                (None, '$') if matches!(characters.peek(), Some('\'' | '"')) => {
                    word.doubt(Certainty::Substitutes)
                }
                _ => {
                    if (quote, character) == (None, '*') {
                        word.stars.push(word.value.len());
                    }
                    word.doubt(certainty_of(character, characters.peek().copied(), quote.is_some()));
                    word.value.push(character);
                }
            }
        }
        if quote.is_some() {
            word.doubt(Certainty::Misread);
        }
        word
    }

    pub fn literal(value: &str) -> Self {
        Self { value: value.to_owned(), ..Self::default() }
    }

    /// The program that this word names, whatever its folder, case or Windows extension.
    pub fn program_name(&self) -> String {
        let name = self.value.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        let stem = [".exe", ".cmd", ".bat", ".com"].iter().find_map(|extension| name.strip_suffix(extension));
        stem.unwrap_or(&name).to_owned()
    }

    pub fn is_option(&self) -> bool {
        self.value.starts_with('-')
    }

    fn doubt(&mut self, certainty: Certainty) {
        // A substitution brings blanks and brackets of its own, which are then no misreading.
        if self.certainty != Certainty::Substitutes {
            self.certainty = self.certainty.max(certainty);
        }
    }
}

fn certainty_of(character: char, next: Option<char>, quoted: bool) -> Certainty {
    match (character, next) {
        ('$', None | Some('"')) => Certainty::Literal,
        ('$', Some('?')) => Certainty::Expands,
        ('$' | '`', _) => Certainty::Substitutes,
        _ if quoted => Certainty::Literal,
        ('<' | '>', Some('(')) => Certainty::Substitutes,
        ('*' | '?' | '[' | '{' | '~', _) => Certainty::Expands,
        (' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>' | '(' | ')', _) => Certainty::Misread,
        _ => Certainty::Literal,
    }
}
