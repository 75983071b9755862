//! Reads a `.env` file. Its dialects differ, so a value is given in each form that a program may print.

pub(super) fn is_env_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    [".env.", ".env-", ".env_", ".dev.vars"].iter().any(|start| name.starts_with(start))
        || [".env", ".envrc", ".flaskenv"].iter().any(|end| name.ends_with(end))
}

pub(super) fn is_sample(name: &str) -> bool {
    name.split(['.', '-', '_']).any(|part| ["example", "sample", "template", "dist"].contains(&part))
}

/// Also those that are commented out, since an old key often still works.
pub(super) fn entries(bytes: &[u8]) -> Vec<(String, String)> {
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    let (mut entries, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let (line, next) = rest.split_once('\n').unwrap_or((rest, ""));
        let from_line = std::mem::replace(&mut rest, next);
        let Some((name, value)) = assignment(line) else { continue };
        let values = match quoted(&from_line[line.len() - value.len()..]) {
            Some(inside) if !inside.contains('\n') || !line.trim_start().starts_with('#') => {
                vec![inside.to_owned(), unescaped(inside)]
            }
            // Some readers begin a comment at any `#`, and some only after a space.
            _ => [" #", "#"]
                .map(|comment| {
                    value.split(comment).next().unwrap_or(value).trim().trim_matches(['"', '\'']).into()
                })
                .into(),
        };
        entries.extend(values.into_iter().map(|value| (name.to_owned(), value)));
    }
    entries
}

/// The name, and the rest of the line.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(['=', ':'])?;
    let name = name.trim().trim_start_matches('#').trim_start();
    let name = ["export ", "set "].iter().find_map(|word| name.strip_prefix(word)).unwrap_or(name).trim();
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    is_name.then(|| (name, value.trim_start()))
}

/// What stands between the quotes that `text` starts with. It may span lines.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let mut letters = text.char_indices().skip(1);
    while let Some((at, letter)) = letters.next() {
        if letter == '\\' && quote == '"' {
            letters.next();
        } else if letter == quote {
            // A quote that was left open must not swallow the entries below it.
            let after = text[at + 1..].lines().next().unwrap_or_default().trim_start();
            return (after.is_empty() || after.starts_with(['#', ';'])).then(|| &text[1..at]);
        }
    }
    None
}

fn unescaped(text: &str) -> String {
    let parts =
        text.split(r"\\").map(|part| part.replace(r"\n", "\n").replace("\\\"", "\"").replace(r"\$", "$"));
    parts.collect::<Vec<_>>().join(r"\")
}
