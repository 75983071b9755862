//! A test command that itself sets the variable by which a hook is loaded.

use crate::input::{Pattern, pattern};

/// Wherever a line for `sh` sets `variable`, puts the value of `prefix`, which is another variable, in front.
/// The `separator` follows unless the line's own value is empty. Quoted text is left alone.
pub fn with_prefix(line: &str, variable: &str, prefix: &str, separator: &str) -> String {
    static QUOTED_OR_SETTING: Pattern = pattern!(r#"(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.|(?:^|[\s;&|(])(\w+)="#);
    let prefixed = |found: &regex::Captures| {
        let Some(name) = found.get(1).filter(|name| name.as_str() == variable) else {
            return found[0].to_owned();
        };
        let value = line[name.end() + 1..].trim_start_matches("''").trim_start_matches("\"\"");
        // In a list of folders, an empty entry would stand for the current one.
        let is_empty = value.is_empty() || value.starts_with([' ', '\t', '\n', ';', '&', '|', ')']);
        format!("{}\"${prefix}\"{}", &found[0], if is_empty { "" } else { separator })
    };
    QUOTED_OR_SETTING.replace_all(line, prefixed).into_owned()
}

#[cfg(test)]
mod tests {
    use super::with_prefix;

    #[test]
    fn the_hook_goes_first_in_each_setting_of_the_variable_and_nowhere_else() {
        // `@` is where it goes.
        for line in [
            "PYTHONPATH=@:src .venv/bin/pytest",
            "cd api&&A=1 PYTHONPATH=@:'a b' a; export PYTHONPATH=@:\"$PWD\"",
            "env PYTHONPATH=@ a; PYTHONPATH=@'' b",
            r#"MY_PYTHONPATH=a pytest -k 'a PYTHONPATH=b' "\" PYTHONPATH=c" \ PYTHONPATH=d"#,
        ] {
            let given = line.replace("@:", "").replace('@', "");
            assert_eq!(with_prefix(&given, "PYTHONPATH", "HOOK", ":"), line.replace('@', "\"$HOOK\""));
        }
    }
}
