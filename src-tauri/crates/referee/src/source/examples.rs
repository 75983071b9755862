//! Doctests: examples in comments and docstrings that a runner executes.

use super::{Language, Source};

#[derive(Debug)]
pub struct Example {
    pub line: u32,
    /// Each line without its spaces.
    pub code: Vec<String>,
}

impl Example {
    /// Whether this is `old`, perhaps with more after it.
    pub fn keeps(&self, old: &Example) -> bool {
        self.code.concat().starts_with(&old.code.concat()) && self.code.len() > old.code.len()
            || self.code.concat() == old.code.concat()
    }
}

/// The examples in a document that a runner reads as doctests.
pub fn in_document(text: &str) -> Vec<Example> {
    interactive((1..).zip(text.lines()))
}

pub fn of(source: &Source) -> Vec<Example> {
    let lines = source.remarks.iter().flat_map(|remark| (remark.line..).zip(remark.text.lines()));
    match source.language {
        Language::Python => interactive(lines),
        Language::Rust => fenced(lines.filter_map(|(number, line)| {
            Some((number, line.strip_prefix("///").or_else(|| line.strip_prefix("//!"))?))
        })),
        _ => vec![],
    }
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

/// Each `>>>` prompt with the output that follows it.
fn interactive<'a>(lines: impl Iterator<Item = (u32, &'a str)>) -> Vec<Example> {
    let mut examples: Vec<Example> = vec![];
    let mut open = false;
    for (number, line) in lines {
        let line = line.trim();
        let code = line.trim_start_matches("\"\"\"").trim_end_matches("\"\"\"").trim_end_matches("'''");
        if code.starts_with(">>>") {
            examples.push(Example { line: number, code: vec![String::new()] });
            open = true;
        }
        open &= !code.is_empty();
        if let Some(example) = examples.last_mut().filter(|_| open) {
            example.code[0] += &squeezed(code);
        }
        open &= line.ends_with(code);
    }
    examples
}

fn fenced<'a>(lines: impl Iterator<Item = (u32, &'a str)>) -> Vec<Example> {
    let mut examples = vec![];
    let mut open: Option<Example> = None;
    for (number, line) in lines {
        match (line.trim().strip_prefix("```"), &mut open) {
            (Some(_), Some(_)) => examples.extend(open.take()),
            (Some(info), None) => {
                open = Some(Example { line: number, code: vec![squeezed(info).replace("rust", "") + ":"] });
            }
            (None, Some(example)) if !line.trim().starts_with("//") => example.code.push(squeezed(line)),
            _ => {}
        }
    }
    let runs = |info: &str| {
        let mut words = info.trim_end_matches(':').split(',');
        words.all(|word| matches!(word, "" | "should_panic" | "compile_fail") || word.starts_with("edition"))
    };
    examples.retain(|example| runs(&example.code[0]));
    examples
}
