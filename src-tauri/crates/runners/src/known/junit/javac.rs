//! Java's compile errors. A build that fails writes no JUnit XML, yet the cause matters to the call.

use crate::results::Findings;
use crate::{
    Runner,
    input::{Pattern, pattern},
};

/// Reads a command's whole output, in Maven's form or in javac's own, which Gradle passes on.
pub fn read(lines: impl Iterator<Item = String>, findings: &mut Findings) {
    static ERROR: Pattern =
        pattern!(r"^(?:\[ERROR\] (.+\.java):\[(\d+),\d+\](?: error:)?|\s*(.+\.java):(\d+): error:) (.+)");
    for line in lines {
        let Some((_, [file, number, cause])) = ERROR.captures(&line).map(|found| found.extract()) else {
            continue;
        };
        let Some(place) = findings.workspace.relative(file).zip(number.parse().ok()) else { continue };
        let message = format!("{}:{number}: error: {cause}", place.0);
        findings.started(Runner::Junit);
        findings.add_load_error(None, Some(place), &message);
    }
}
