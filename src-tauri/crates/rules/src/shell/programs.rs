//! Programs whose arguments are themselves commands.

use super::syntax::Command;
use super::word::{Certainty, Word};

const POSIX_SHELLS: &[&str] = &["ash", "bash", "dash", "ksh", "sh", "zsh"];
const OTHER_SHELLS: &[&str] = &["cmd", "csh", "fish", "nu", "powershell", "pwsh", "tcsh"];
const SYSTEM_FOLDERS: &[&str] = &["", "/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];

/// These run a command that stands somewhere among their arguments.
const WRAPPERS: &[&str] = &[
    "builtin",
    "bundle",
    "bunx",
    "busybox",
    "caffeinate",
    "chroot",
    "chrt",
    "command",
    "coproc",
    "doas",
    "env",
    "exec",
    "find",
    "flock",
    "ionice",
    "nice",
    "nohup",
    "npx",
    "parallel",
    "pipenv",
    "pkexec",
    "pnpx",
    "poetry",
    "runuser",
    "setsid",
    "stdbuf",
    "strace",
    "sudo",
    "taskset",
    "time",
    "timeout",
    "unshare",
    "uv",
    "uvx",
    "watch",
    "wsl",
    "xargs",
    "xvfb-run",
];

/// These take a command as text.
const EVALUATORS: &[&str] = &["alias", "eval", "iex", "invoke-expression", "script", "su", "trap", "watch"];

pub fn is_shell(name: &str) -> bool {
    POSIX_SHELLS.contains(&name) || OTHER_SHELLS.contains(&name)
}

pub fn is_posix_shell(name: &str) -> bool {
    POSIX_SHELLS.contains(&name)
}

pub fn is_wrapper(name: &str) -> bool {
    WRAPPERS.contains(&name)
}

/// Whether the arguments hold shell text, so that a wildcard over them would cover any command.
pub fn takes_shell_text(words: &[Word]) -> bool {
    let [program, arguments @ ..] = words else { return false };
    let name = program.program_name();
    let has_flag = |letter| {
        let mut flags = arguments.iter().filter(|word| word.is_option() && !word.value.starts_with("--"));
        flags.any(|word| word.value.contains(letter))
    };
    match name.as_str() {
        "env" => has_flag('S'),
        "flock" | "runuser" | "npx" => has_flag('c'),
        name if POSIX_SHELLS.contains(&name) => has_flag('c'),
        name => OTHER_SHELLS.contains(&name) || EVALUATORS.contains(&name),
    }
}

/// The script of a command that does nothing but hand it to a shell, as `bash -lc '...'` does.
pub fn inner_script(command: &Command) -> Option<String> {
    let [program, arguments @ ..] = &command.words[..] else { return None };
    let literal = command.words.iter().all(|word| word.certainty == Certainty::Literal);
    // `./bash` could be anything.
    let folder = program.value.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder);
    let trusted = SYSTEM_FOLDERS.contains(&folder) || is_windows_system_folder(folder);
    if !literal || !trusted || !command.assignments.is_empty() {
        return None;
    }
    let values: Vec<&str> = arguments.iter().map(|word| word.value.as_str()).collect();
    match program.program_name().as_str() {
        "cmd" if !arguments.iter().any(|word| word.escaped) => {
            windows_script(&values, &["/d", "/s"], &["/c"])
        }
        "powershell" | "pwsh" if !arguments.iter().any(|word| word.escaped) => {
            windows_script(&values, &["-nologo", "-noninteractive", "-noprofile"], &["-c", "-command"])
        }
        name if POSIX_SHELLS.contains(&name) => posix_script(&values),
        _ => None,
    }
}

fn is_windows_system_folder(folder: &str) -> bool {
    let folder = folder.to_ascii_lowercase().replace('\\', "/");
    ["c:/windows/system32", "c:/windows/system32/windowspowershell/v1.0", "c:/program files/powershell/7"]
        .contains(&folder.as_str())
}

fn posix_script(arguments: &[&str]) -> Option<String> {
    let [options @ .., script] = arguments else { return None };
    let is_cluster = |option: &str| {
        option
            .strip_prefix('-')
            .is_some_and(|rest| !rest.is_empty() && rest.chars().all(|c| "celux".contains(c)))
    };
    let harmless =
        |option: &&str| is_cluster(option) || ["--login", "--noprofile", "--norc"].contains(option);
    let runs_script = options.iter().any(|option| is_cluster(option) && option.contains('c'));
    (runs_script && options.iter().all(harmless)).then(|| (*script).to_owned())
}

/// Only words that every shell reads alike are taken as parsed.
fn windows_script(arguments: &[&str], harmless: &[&str], run_flags: &[&str]) -> Option<String> {
    let among = |flags: &[&str], argument: &str| flags.iter().any(|flag| flag.eq_ignore_ascii_case(argument));
    let flag = arguments.iter().position(|argument| !among(harmless, argument))?;
    let script = arguments[flag + 1..].join(" ");
    let plain = script.chars().all(|c| c.is_ascii_alphanumeric() || " ._-/:".contains(c));
    (among(run_flags, arguments[flag]) && plain).then_some(script)
}

/// On Windows a line may be meant for cmd or PowerShell. True if either could split it where bash does not.
pub fn splits_differently_on_windows(line: &str) -> bool {
    let (mut in_double, mut in_single, mut previous) = (false, false, ' ');
    for character in line.chars() {
        let separates = "&|;<>()\n".contains(character);
        match character {
            '%' | '\u{2018}'..='\u{201e}' => return true,
            '"' | '\'' | '$' | '`' if previous == '\\' => return true,
            '"' if in_single => return true,
            '"' => in_double = !in_double,
            _ if in_double => {}
            '\'' => in_single = !in_single,
            '^' | '#' | '{' => return true,
            _ if separates && (in_single || previous == '\\') => return true,
            _ => {}
        }
        previous = character;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::splits_differently_on_windows;

    #[test]
    fn quoting_that_cmd_or_powershell_would_not_honour_is_noticed() {
        for line in [
            "npm test 'a & del x'",
            r"npm test \; del x",
            "npm test # & del x",
            r#"npm test "a\" & del x & \"""#,
            r#"npm test ^" & del x ^""#,
            "npm test %MORE%",
            "npm test \"a\u{201d}; del x; \u{201c}b\"",
        ] {
            assert!(splits_differently_on_windows(line), "{line}");
        }
        for line in
            ["npm test && git status", r#"git commit -m "a & b (it's #1)""#, r"type src\lib.rs", "ls 'a b'"]
        {
            assert!(!splits_differently_on_windows(line), "{line}");
        }
    }
}
