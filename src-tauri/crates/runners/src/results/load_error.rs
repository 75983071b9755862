//! Tells from its message why code did not load, and where.

use crate::{
    LoadErrorKind,
    input::{Pattern, pattern},
    workspace::Workspace,
};

/// Each is anchored to the line that states the error, because messages quote source too.
static MISSING: Pattern = pattern!(
    r"(?mx)
    # Python
      ^(E\s+)?(ModuleNotFoundError|ImportError|NameError|AttributeError):
    | ^(E\s+)?TypeError:.*(unexpected\ keyword\ argument|positional\ arguments?\ but|takes\ no\ arguments)
    # JavaScript and TypeScript
    | ^\s*(\w*Error(\ \[\w+\])?:\ )?(Cannot\ find\ (module|package)|Failed\ to\ (resolve\ import|load\ url))
    | ^\s*SyntaxError:.*(does\ not\ provide\ an\ export\ named|Named\ export\ .*\ not\ found)
    | ^\s*ReferenceError:.*is\ not\ defined$
    | ^\s*TypeError:.*is\ not\ a\ (function|constructor)
    | \berror\ TS(2304|2305|2307|2339|2353|2551|2552|2554|2614|2724):
    # Rust
    | \Aerror\[E0(026|061|107|277|369|405|407|412|422|423|425|432|433|531|532|559|560|574|583|599|600|603|608|609|616|624)\]
    | \Aerror:\ cannot\ find\ (macro|derive\ macro|attribute)
    # Java
    | \A.+\.java:\d+:\ error:\ (cannot\ find\ symbol|package\ \S+\ does\ not\ exist|.*cannot\ be\ applied\ to
        |no\ suitable\ \w+\ found|method\ does\ not\ override|static\ import\ only|invalid\ \w+\ reference
        |.*has\ private\ access|'void'\ type\ not\ allowed|incompatible\ types:\ void)
    # Kotlin and C#
    | \A.+\.kt:\d+:\ error:\ (Unresolved\ reference|Too\ many\ arguments|No\ parameter\ with\ name)
    | \A.+\.cs:\d+:\ error:\ CS(0103|0117|0122|0234|0246|0426|1061|1501|1729|1739):
    # Go
    | \A\S+:\d+:\d+:\ (undefined:|.*\ undefined\ \(type|unknown\ field|too\ many\ arguments|assignment\ mismatch
        |.*\(no\ value\)\ used\ as\ value|.*\(missing\ method|no\ required\ module\ provides|package\ \S+\ is\ not\ in\ std
        |.*no\ non-test\ Go\ files)
    "
);

static SYNTAX: Pattern = pattern!(
    r"(?mx)
      ^(E\s+|\s*)(SyntaxError|IndentationError|TabError)\b
    | Failed\ to\ parse\ source | Transform\ failed\ with | Parse\ failure | Parse\ failed | \[PARSE_ERROR\]
    | \berror\ TS1\d{3}:
    | \A.+\.java:\d+:\ error:\ (.*\ expected$|illegal\ start|reached\ end\ of\ file|unclosed|not\ a\ statement)
    | \A.+\.kt:\d+:\ error:\ (Expecting|Syntax\ error) | \A.+\.cs:\d+:\ error:\ CS(10[0-2]\d|151[349]|152[05]):
    | \Aerror(\[E07(48|58|62|63|65|66)\]|:\ (expected|unexpected|unknown\ start|mismatched\ closing|missing|unterminated|this\ file\ contains))
    | \A\S+:\d+:\d+:\ (syntax\ error|expected\ |missing\ ','|illegal\ character|.*not\ terminated)
    "
);

impl LoadErrorKind {
    pub fn of(message: &str) -> LoadErrorKind {
        // In a chain of exceptions the last one counts. Node calls a missing export a SyntaxError.
        let line_of_last = |pattern: &Pattern| {
            let found = pattern.find_iter(message).last()?;
            Some(message[..found.end()].matches('\n').count())
        };
        match (line_of_last(&MISSING), line_of_last(&SYNTAX)) {
            (None, None) => LoadErrorKind::Other,
            (missing, syntax) if missing >= syntax => LoadErrorKind::Missing,
            _ => LoadErrorKind::Syntax,
        }
    }
}

/// The innermost place inside the project that a Python or JavaScript trace names.
pub fn place(message: &str, scope: Option<&str>, workspace: &Workspace) -> Option<(String, u32)> {
    static PYTHON: Pattern = pattern!(r#"(?m)(?:File "([^"\n]+)", line |^([^\s:][^:\n]*\.py):)(\d+)"#);
    static SCRIPT: Pattern = pattern!(r"(?:file://)?((?:[A-Z]:)?[^\s():]+\.[cm]?[jt]sx?):(\d+)");
    let folder = workspace.root().join(scope.unwrap_or_default());
    let resolve = |found: regex::Captures| {
        let (_, [file, line]) = found.extract();
        let file = workspace.relative_above(&folder, file)?;
        let is_library = file.contains("node_modules/") || file.contains("site-packages/");
        (!is_library).then_some((file, line.parse().ok()?))
    };
    let python = PYTHON.captures_iter(message).take(200).filter_map(resolve).last();
    python.or_else(|| SCRIPT.captures_iter(message).take(200).find_map(resolve))
}
