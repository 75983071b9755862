//! Doctests: examples in comments and docstrings that a runner executes.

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

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

/// Each `>>>` prompt with the output that follows it.
pub fn interactive<'a>(lines: impl Iterator<Item = (u32, &'a str)>) -> Vec<Example> {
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

/// The blocks of Markdown for whose words, apart from the language's `name`, `runs` holds.
pub fn fenced(
    lines: impl Iterator<Item = (u32, String)>,
    name: &str,
    runs: impl Fn(&str) -> bool,
) -> Vec<Example> {
    let mut examples = vec![];
    let mut open: Option<Example> = None;
    for (number, line) in lines {
        match (line.trim().strip_prefix("```"), &mut open) {
            (Some(_), Some(_)) => examples.extend(open.take()),
            (Some(info), None) => {
                open = Some(Example { line: number, code: vec![squeezed(info).replace(name, "") + ":"] });
            }
            (None, Some(example)) if !line.trim().starts_with("//") => example.code.push(squeezed(&line)),
            _ => {}
        }
    }
    examples.retain(|example| runs(example.code[0].trim_end_matches(':')));
    examples
}
