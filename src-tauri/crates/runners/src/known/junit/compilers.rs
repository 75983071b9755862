//! The errors of Java's, Kotlin's and .NET's compilers. A build that fails writes no report, yet the cause
//! matters to the call.

use crate::{
    Runner,
    input::{Pattern, pattern},
    results::Findings,
};

/// Whether a part of a command's output shows that the whole is worth reading.
pub fn may_have_failed(excerpt: &str) -> bool {
    [".java:", ".kt:", "): error "].iter().any(|sign| excerpt.contains(sign))
}

/// Reads a command's whole output, and gives whether it has any error.
pub fn read(lines: impl Iterator<Item = String>, findings: &mut Findings) -> bool {
    static ERROR: Pattern = pattern!(
        r"(?x)^(?:
        # Maven, and javac's own form, which Gradle passes on
          \[ERROR\]\ (.+\.java):\[(\d+)(?:,\d+)?\](?:\ error:)?\ (.+)
        | \s*(.+\.java):(\d+):\ error:\ (.+)
        # Kotlin under either
        | (?:e:|\[ERROR\])\ (.+\.kt):(?:\ \()?(\d+)(?::\d+|,\ \d+\):?)\ (.+)
        # MSBuild, which ends with the project
        | \s*(.+\.(?:cs|fs|vb))\((\d+),[\d,]+\):\ error\ (.+)\ \[.+proj(?:::.+)?\]$
        )"
    );
    static SYMBOL: Pattern = pattern!(r"^(?:\[ERROR\])?\s+(symbol: .+)");
    let (mut lines, mut has_any) = (lines.peekable(), false);
    while let Some(line) = lines.next() {
        let Some((_, [file, number, cause])) = ERROR.captures(&line).map(|found| found.extract()) else {
            continue;
        };
        let file = findings.workspace.with_relative_paths(file);
        // Maven puts a slash before a drive's letter.
        let file = findings
            .workspace
            .relative(&file)
            .or_else(|| findings.workspace.relative(file.strip_prefix('/')?));
        let Some(place) = file.zip(number.parse().ok()) else { continue };
        let mut message = format!("{}:{number}: error: {cause}", place.0);
        // The name that is missing comes after the quoted line and its pointer, if those are there.
        for _ in 0..3 {
            let Some(next) = lines.next_if(|next| !ERROR.is_match(next)) else { break };
            message.extend(SYMBOL.captures(&next).map(|symbol| format!("\n  {}", &symbol[1])));
        }
        findings.started(Runner::Junit);
        findings.add_load_error(None, Some(place), &message);
        has_any = true;
    }
    has_any
}
