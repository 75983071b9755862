//! Rewrites a shell line so that a pipe hides no failure, and a reader that leaves early causes none.
//!
//! `pipefail` would not do: dash and cmd lack it, it fails a writer that `head` cuts off, and it makes
//! `! tests | grep FAILED` pass. So each stage reports its own exit code, and what a reader leaves is
//! read for it.

use std::iter::Peekable;
use std::str::Chars;

/// A writer that has this much more to say is taken for endless, and is cut off without blame.
const MOST_UNREAD_BYTES: usize = 8 << 20;
const MOST_NESTING: usize = 32;

/// `None` for a line that needs no change, or whose syntax is beyond this: `case`, functions, here-documents.
pub(crate) fn for_sh(line: &str) -> Option<String> {
    let tokens = tokens(line)?;
    let mut parser = Parser { tokens: &tokens, at: 0, depth: 0 };
    let strict = parser.list()?;
    (parser.at == tokens.len() && strict != tokens.join(" ")).then_some(strict)
}

/// Words, with their quotes and redirections, and operators.
fn tokens(line: &str) -> Option<Vec<String>> {
    let (mut tokens, mut word, mut chars) = (Vec::new(), String::new(), line.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '#' if word.is_empty() => while chars.next_if(|next| *next != '\n').is_some() {},
            '\\' if chars.next_if_eq(&'\n').is_some() => {}
            '<' if chars.peek() == Some(&'<') => return None,
            '<' | '>' => word.extend([c].into_iter().chain(chars.next_if(|next| "&|".contains(*next)))),
            ' ' | '\t' | '\n' | '|' | '&' | ';' | '(' | ')' => {
                tokens.extend(Some(std::mem::take(&mut word)).filter(|word| !word.is_empty()));
                let again = chars.next_if(|next| *next == c && "|&;".contains(c));
                tokens.extend((c != ' ' && c != '\t').then(|| [c].into_iter().chain(again).collect()));
            }
            _ => copy_piece(c, &mut chars, &mut word, false, 0)?,
        }
    }
    tokens.extend(Some(word).filter(|word| !word.is_empty()));
    Some(tokens)
}

/// Copies `first`, and the whole quotation or substitution that it opens.
fn copy_piece(
    first: char,
    chars: &mut Peekable<Chars>,
    word: &mut String,
    is_quoted: bool,
    depth: usize,
) -> Option<()> {
    word.push(first);
    let close = match first {
        _ if depth > MOST_NESTING => return None,
        '\\' => return chars.next().map(|escaped| word.push(escaped)),
        '\'' if !is_quoted => first,
        '"' | '`' => first,
        '(' if !is_quoted => ')',
        '$' if matches!(chars.peek(), Some('(' | '{')) => {
            word.extend(chars.next());
            if word.ends_with('(') { ')' } else { '}' }
        }
        _ => return Some(()),
    };
    loop {
        match chars.next()? {
            c if c == close => break,
            c if close == '\'' => word.push(c),
            c => copy_piece(c, chars, word, close == '"' || is_quoted && close == '}', depth + 1)?,
        }
    }
    word.push(close);
    Some(())
}

/// Each method takes its part of the line, and gives it rewritten.
struct Parser<'a> {
    tokens: &'a [String],
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", String::as_str)
    }

    fn take(&mut self, wanted: &[&str]) -> Option<&'a str> {
        let token = Some(self.peek()).filter(|token| wanted.contains(token))?;
        self.at += 1;
        Some(token)
    }

    fn as_typed(&self, from: usize) -> String {
        self.tokens[from..self.at].join(" ")
    }

    fn list(&mut self) -> Option<String> {
        let mut parts = Vec::new();
        while !matches!(self.peek(), "" | ")" | "}" | "then" | "elif" | "else" | "fi" | "do" | "done") {
            parts.push(match self.take(&[";", "&", "\n"]) {
                Some(separator) => separator.to_owned(),
                None => self.chain()?,
            });
        }
        Some(parts.join(" "))
    }

    /// What `||` follows is allowed to fail, and stays as typed.
    fn chain(&mut self) -> Option<String> {
        let (start, mut parts) = (self.at, Vec::new());
        loop {
            parts.push(self.pipeline()?);
            let Some(operator) = self.take(&["&&", "||"]) else { return Some(parts.join(" ")) };
            parts.push(operator.to_owned());
            if operator == "||" {
                parts = vec![self.as_typed(start)];
            }
            parts.extend(std::iter::from_fn(|| self.take(&["\n"])).map(str::to_owned));
        }
    }

    fn pipeline(&mut self) -> Option<String> {
        let (start, is_negated) = (self.at, self.take(&["!"]).is_some());
        let mut stages = vec![self.command()?];
        while self.take(&["|"]).is_some() {
            while self.take(&["\n"]).is_some() {}
            stages.push(self.command()?);
        }
        Some(if is_negated { self.as_typed(start) } else { watched(&stages) })
    }

    fn command(&mut self) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(opening) = self.take(&["(", "{", "if", "while", "until", "for"]) {
            parts.push(self.compound(opening)?);
        }
        while !matches!(self.peek(), "" | "|" | "||" | "&&" | "&" | ";" | ";;" | "\n" | "(" | ")") {
            parts.push(self.peek().to_owned());
            self.at += 1;
        }
        let is_known = parts.first().is_some_and(|first| first != "case" && first != "function");
        (is_known && self.peek() != "(").then(|| parts.join(" "))
    }

    /// A condition's failure is an answer, so it stays as typed.
    fn compound(&mut self, mut keyword: &'a str) -> Option<String> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= MOST_NESTING)?;
        let mut parts = vec![keyword.to_owned()];
        while !matches!(keyword, ")" | "}" | "fi" | "done") {
            let (start, strict) = (self.at, self.list()?);
            let is_condition = matches!(keyword, "if" | "elif" | "while" | "until" | "for");
            parts.push(if is_condition { self.as_typed(start) } else { strict });
            keyword = self.take(&[")", "}", "then", "elif", "else", "fi", "do", "done"])?;
            parts.push(keyword.to_owned());
        }
        self.depth -= 1;
        parts.retain(|part| !part.is_empty());
        Some(parts.join(" "))
    }
}

/// Writers report their failures on descriptor 8, while 9 holds the real output.
fn watched(stages: &[String]) -> String {
    let [first, middle @ .., last] = stages else { return stages.concat() };
    let drain = format!(
        "[ $(command -p head -c {MOST_UNREAD_BYTES} | command -p wc -c) -lt {MOST_UNREAD_BYTES} ] || echo endless >&8"
    );
    let writer = |stage: &String| format!("( {stage} ) 8>&- 9>&- || echo $? >&8");
    let middle: String = middle.iter().map(|stage| format!("{{ {}; {drain}; }} | ", writer(stage))).collect();
    let reader = format!("( {last} ) 8>&- 9>&-; umpire_code=$?; {drain}; exit $umpire_code");
    format!(
        "( exec 9>&1; umpire_codes=$( {{ {{ {}; }} | {middle}{{ {reader}; }} >&9; }} 8>&1 ) || exit; \
         [ \"${{umpire_codes#*endless}}\" = \"$umpire_codes\" ] || exit 0; set -- $umpire_codes; exit ${{1:-0}} )",
        writer(first)
    )
}

/// For commands that only `&&` and `|` join. One that fails leaves the file `flag`.
pub(crate) fn for_cmd(line: &str, flag: &str) -> Option<String> {
    let (mut pipelines, mut is_quoted) = (vec![vec![String::new()]], false);
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        let stages = pipelines.last_mut()?;
        is_quoted ^= c == '"';
        match c {
            _ if is_quoted => stages.last_mut()?.push(c),
            '>' => stages.last_mut()?.extend([c].into_iter().chain(chars.next_if_eq(&'&'))),
            '&' if chars.next_if_eq(&'&').is_some() => pipelines.push(vec![String::new()]),
            '|' if chars.peek() != Some(&'|') => stages.push(String::new()),
            '&' | '|' | '(' | ')' | '^' | '\n' => return None,
            _ => stages.last_mut()?.push(c),
        }
    }
    if is_quoted || pipelines.iter().all(|stages| stages.len() == 1) {
        return None;
    }
    let fail = format!("type nul>\"{flag}\"");
    let stage = |(index, stage): (usize, &String)| match index {
        0 => format!("({} || {fail})", stage.trim()),
        _ => format!("(({} || {fail}) & findstr x >nul & ver >nul)", stage.trim()),
    };
    let pipeline = |stages: &Vec<String>| match &stages[..] {
        [only] => only.clone(),
        _ => stages.iter().enumerate().map(stage).collect::<Vec<_>>().join(" | "),
    };
    let line = pipelines.iter().map(pipeline).collect::<Vec<_>>().join("&&");
    Some(format!("(({line}) || {fail}) & if exist \"{flag}\" (del \"{flag}\" & exit 1) else exit 0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_pipe_hides_no_failure_and_an_early_reader_causes_none() {
        let cases = [
            ("sh -c 'echo a; echo b >&2; exit 3' 2>&1 | tail -1", 3, "b\n"),
            ("echo a | (cat; exit 4) | cat", 4, "a\n"),
            ("echo a | grep b", 1, ""),
            ("cd / && false | cat && echo on", 1, ""),
            ("{ false | cat; } | cat # a | b", 1, ""),
            ("for n in 1; do if true; then false |\n cat; fi; done", 1, ""),
            ("(seq 100000; exit 5) | head -1", 5, "1\n"),
            ("seq 100000 | head -1", 0, "1\n"),
            ("yes | head -1", 0, "y\n"),
            ("(trap '' PIPE; yes 2>/dev/null) | head -1 | cat", 0, "y\n"),
            (r#"x='a|b'; echo "$x '" $(echo c | cat) \| | cat"#, 0, "a|b ' c |\n"),
            ("false | cat || echo never", 0, ""),
            ("! (echo FAILED; exit 1) | grep -q FAILED", 1, ""),
            ("if false | cat; then echo a | cat; fi", 0, "a\n"),
            ("no-such-runner 2>/dev/null | cat", 127, ""),
        ];
        let shells = ["sh", "dash", "bash"].into_iter().filter(|shell| crate::find_program(shell).is_ok());
        for (shell, (line, code, printed)) in shells.flat_map(|shell| cases.map(|case| (shell, case))) {
            let strict = for_sh(line).unwrap_or(line.into());
            let ran = crate::Spawn::new(shell).args(["-c", &strict]).output_blocking().unwrap();
            let found = (ran.status.code(), String::from_utf8_lossy(&ran.stdout));
            assert_eq!(found, (Some(code), printed.into()), "{shell}: {strict}");
        }
    }

    #[test]
    fn a_line_without_a_pipe_or_beyond_the_parser_stays_as_typed() {
        let lines = [
            "pytest -k 'a|b' 2>&1 && (cd x; ls) || true",
            "case $x in a|b) true;; esac",
            "cat <<E | sh\na | b\nE",
            "f() { a | b; }; f",
            "a | 'b",
            "a |",
        ];
        assert_eq!(lines.map(for_sh), lines.map(|_| None));
    }

    #[test]
    fn cmd_notes_a_failing_stage_in_a_file() {
        assert_eq!(
            for_cmd(r#"cd a&& t "x|y" 2>&1 | more"#, "F").unwrap(),
            r#"((cd a&&(t "x|y" 2>&1 || type nul>"F") | ((more || type nul>"F") & findstr x >nul & ver >nul)) || type nul>"F") & if exist "F" (del "F" & exit 1) else exit 0"#
        );
        assert_eq!(["t && u", "t | u || v", "(t) | u"].map(|line| for_cmd(line, "F")), [None, None, None]);
    }
}
