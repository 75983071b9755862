//! What differs by operating system, as plain functions that are tested on all of them.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::pipes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Os {
    Linux,
    Mac,
    Windows,
}

impl Os {
    pub(crate) const CURRENT: Os = if cfg!(windows) {
        Os::Windows
    } else if cfg!(target_os = "macos") {
        Os::Mac
    } else {
        Os::Linux
    };

    /// The program and the arguments that run one line through the system's shell.
    pub(crate) fn shell(self, line: &str) -> (&'static str, Vec<String>) {
        match self {
            // With /S, cmd takes off the outer quotes and leaves every other one as typed.
            Os::Windows => ("cmd.exe", vec!["/D".into(), "/S".into(), "/C".into(), format!("\"{line}\"")]),
            Os::Linux | Os::Mac => ("/bin/sh", vec!["-c".into(), line.into()]),
        }
    }

    /// The line rewritten so that its pipes hide no failure, if it has any.
    pub(crate) fn with_strict_pipes(self, line: &str) -> Option<String> {
        static LINES: AtomicU64 = AtomicU64::new(0);
        if self != Os::Windows {
            return pipes::for_sh(line);
        }
        let name = format!("umpire-pipe-{}-{}", std::process::id(), LINES.fetch_add(1, Ordering::Relaxed));
        pipes::for_cmd(line, &std::env::temp_dir().join(name).to_string_lossy())
    }

    /// Agents on Windows run their commands through ComSpec, and break when it names PowerShell.
    pub(crate) fn fixed_variable(self, system_root: Option<&str>) -> Option<(&'static str, String)> {
        let root = system_root.unwrap_or(r"C:\Windows").trim_end_matches('\\');
        (self == Os::Windows).then(|| ("ComSpec", format!(r"{root}\System32\cmd.exe")))
    }

    /// A command that holds off sleep until its input closes. Windows has a call for that instead.
    pub(crate) fn sleep_inhibitor(self) -> Option<(&'static str, &'static [&'static str])> {
        match self {
            Os::Linux => Some((
                "systemd-inhibit",
                &["--what=idle:sleep", "--who=Umpire", "--why=A run is working", "cat"],
            )),
            Os::Mac => Some(("caffeinate", &["-i", "cat"])),
            Os::Windows => None,
        }
    }

    /// `None` when a quote is left open.
    pub(crate) fn split(self, line: &str) -> Option<Vec<String>> {
        match self {
            Os::Windows => split_keeping_backslashes(line),
            Os::Linux | Os::Mac => shlex::split(line),
        }
    }

    /// Whether the shell's exit code and output say that the command never began.
    pub(crate) fn could_not_start(self, code: i32, output: &str) -> bool {
        match self {
            // `cmd /C` gives 9009 only from inside a batch file.
            Os::Windows => {
                code == 9009 || code == 1 && output.contains("is not recognized as an internal or external")
            }
            Os::Linux | Os::Mac => code == 126 || code == 127,
        }
    }
}

/// On Windows only double quotes group, and a backslash is part of a path unless it escapes a quote.
fn split_keeping_backslashes(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut backslashes = 0;
    for c in line.chars() {
        if c == '"' {
            let word = word.get_or_insert_default();
            word.truncate(word.len() - backslashes + backslashes / 2);
            if backslashes % 2 == 1 {
                word.push('"');
            } else {
                quoted = !quoted;
            }
        } else if c.is_whitespace() && !quoted {
            words.extend(word.take());
        } else {
            word.get_or_insert_default().push(c);
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    words.extend(word);
    (!quoted).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_line_keeps_its_backslashes_and_apostrophes() {
        let words = Os::Windows.split(r#""C:\My Tools\agent.cmd" it's "" "say \"hi\"" "C:\a\\""#).unwrap();
        assert_eq!(words, [r"C:\My Tools\agent.cmd", "it's", "", r#"say "hi""#, r"C:\a\"]);
    }

    #[test]
    fn an_open_quote_is_refused_on_every_system() {
        for os in [Os::Linux, Os::Mac, Os::Windows] {
            assert_eq!(os.split("agent \"half"), None);
        }
    }

    #[test]
    fn cmd_gets_the_line_as_typed_inside_one_pair_of_quotes() {
        let (program, args) = Os::Windows.shell(r#""my tests.cmd" -k "a b""#);
        assert_eq!(format!("{program} {}", args.join(" ")), r#"cmd.exe /D /S /C ""my tests.cmd" -k "a b"""#);
    }

    #[test]
    fn only_windows_children_get_comspec() {
        let cmd = |path: &str| Some(("ComSpec", path.to_owned()));
        assert_eq!(Os::Windows.fixed_variable(Some(r"D:\Win\")), cmd(r"D:\Win\System32\cmd.exe"));
        assert_eq!(Os::Windows.fixed_variable(None), cmd(r"C:\Windows\System32\cmd.exe"));
        assert_eq!(Os::Mac.fixed_variable(None), None);
    }

    #[test]
    fn a_failing_test_is_not_taken_for_a_missing_command() {
        assert!(Os::Windows.could_not_start(1, "'x' is not recognized as an internal or external command,"));
        assert!(Os::Windows.could_not_start(9009, ""));
        assert!(!Os::Windows.could_not_start(1, "1 failed"));
        assert!(!Os::Linux.could_not_start(1, "not found"));
    }
}
