//! A test command that sets PYTHONPATH itself.

use crate::input::{Pattern, pattern};

/// Puts the hook first wherever a line for `sh` sets PYTHONPATH, because a Python that is called by
/// its path has no stand-in to do so. Quoted text is left alone.
pub fn keeping_python_hook(line: &str) -> String {
    static QUOTED_OR_SETTING: Pattern =
        pattern!(r#"(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.|((?:^|[\s;&|(])PYTHONPATH=)"#);
    let with_hook = |found: &regex::Captures| {
        let Some(setting) = found.get(1) else { return found[0].to_owned() };
        let value = line[setting.end()..].trim_start_matches("''").trim_start_matches("\"\"");
        // An empty entry would stand for the current folder.
        let is_empty = value.is_empty() || value.starts_with([' ', '\t', '\n', ';', '&', '|', ')']);
        format!("{}\"$UMPIRE_SUITE_PYTHON\"{}", setting.as_str(), if is_empty { "" } else { ":" })
    };
    QUOTED_OR_SETTING.replace_all(line, with_hook).into_owned()
}

#[cfg(test)]
mod tests {
    use super::keeping_python_hook;

    #[test]
    fn the_hook_goes_first_in_each_setting_of_pythonpath_and_nowhere_else() {
        // `@` is where it goes.
        for line in [
            "PYTHONPATH=@:src .venv/bin/pytest",
            "cd api&&PYTHONPATH=@:'a b' a; export PYTHONPATH=@:\"$PWD\"",
            "env PYTHONPATH=@ a; PYTHONPATH=@'' b",
            r#"MY_PYTHONPATH=a pytest -k 'a PYTHONPATH=b' "\" PYTHONPATH=c" \ PYTHONPATH=d"#,
        ] {
            let given = line.replace("@:", "").replace('@', "");
            assert_eq!(keeping_python_hook(&given), line.replace('@', "\"$UMPIRE_SUITE_PYTHON\""));
        }
    }
}
