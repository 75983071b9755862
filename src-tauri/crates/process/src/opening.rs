//! Shows files and links in the user's own programs, without ever running what an agent wrote.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::{Spawn, environment, system::Os};

/// Kinds that no system runs when they are opened.
const DOCUMENTS: [&str; 16] = [
    "txt", "log", "md", "rst", "json", "toml", "yaml", "yml", "diff", "patch", "png", "jpg", "jpeg", "gif",
    "webp", "pdf",
];
/// Source that needs a compiler, so that opening it can only mean editing it.
const COMPILED_SOURCE: [&str; 10] = ["rs", "go", "c", "h", "cc", "cpp", "hpp", "java", "kt", "css"];

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("{} cannot be opened: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("Only http and https links are opened, and `{0}` is not one. Copy it if you trust it.")]
    NotWebLink(String),
    #[error("No program could be started to open {target}: {source}. Open it by hand.")]
    NoOpener { target: String, source: io::Error },
}

#[derive(Debug, PartialEq)]
enum Way {
    UsualProgram,
    TextEditor,
    ShowInFolder,
}

fn way_to_open(os: Os, path: &Path, is_folder: bool, executable: bool) -> Way {
    let extension = path.extension().and_then(OsStr::to_str).map(str::to_ascii_lowercase);
    let harmless =
        extension.as_deref().is_some_and(|e| DOCUMENTS.contains(&e) || COMPILED_SOURCE.contains(&e));
    match os {
        // There a folder can be an application.
        Os::Mac if is_folder => Way::ShowInFolder,
        _ if is_folder || harmless && !executable => Way::UsualProgram,
        _ => Way::TextEditor,
    }
}

/// Opens a document in its usual program. Anything that might run is shown as text or in its folder.
pub fn open_file(path: impl AsRef<Path>) -> Result<(), OpenError> {
    let unreadable = |source| OpenError::File { path: path.as_ref().to_owned(), source };
    // A link is judged by what it leads to.
    let path = dunce::canonicalize(&path).map_err(unreadable)?;
    let metadata = path.metadata().map_err(unreadable)?;
    #[cfg(unix)]
    let executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0;
    #[cfg(not(unix))]
    let executable = false;
    let with = |program: &str, flag: Option<&str>| {
        let mut command = Command::new(program);
        command.args(flag).arg(&path);
        vec![command]
    };
    let its_folder = || open::commands(path.parent().unwrap_or(&path));
    let commands = match (way_to_open(Os::CURRENT, &path, metadata.is_dir(), executable), Os::CURRENT) {
        (Way::UsualProgram, _) => open::commands(&path),
        (Way::TextEditor, Os::Mac) => with("/usr/bin/open", Some("-t")),
        (Way::TextEditor, Os::Windows) => with("notepad.exe", None),
        (Way::TextEditor, Os::Linux) => {
            let editor = desktop_text_editor().map(|editor| with("gtk-launch", Some(&editor)));
            editor.into_iter().flatten().chain(its_folder()).collect()
        }
        (Way::ShowInFolder, Os::Mac) => with("/usr/bin/open", Some("-R")),
        (Way::ShowInFolder, _) => its_folder(),
    };
    start_first(commands, &path.to_string_lossy())
}

/// The name of the desktop entry that opens plain text on Linux.
fn desktop_text_editor() -> Option<String> {
    let answer = Spawn::new("xdg-mime").args(["query", "default", "text/plain"]).output_blocking().ok()?;
    Some(String::from_utf8_lossy(&answer.stdout).trim().to_owned())
        .filter(|entry| entry.ends_with(".desktop"))
}

pub fn open_link(url: &str) -> Result<(), OpenError> {
    if !is_web_link(url) {
        return Err(OpenError::NotWebLink(url.to_owned()));
    }
    start_first(open::commands(url), url)
}

fn is_web_link(url: &str) -> bool {
    let web = url.split_once("://").is_some_and(|(scheme, rest)| {
        !rest.is_empty() && ["http", "https"].iter().any(|web| scheme.eq_ignore_ascii_case(web))
    });
    web && !url.contains(|c: char| c.is_control() || c.is_whitespace() || c == '"')
}

/// The program is the user's: it is not waited for, and it outlives Umpire.
fn start_first(commands: Vec<Command>, target: &str) -> Result<(), OpenError> {
    let mut source = io::Error::from(io::ErrorKind::NotFound);
    for mut command in commands {
        environment::prepare(&mut command);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        match command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            Ok(mut opener) => {
                std::thread::spawn(move || opener.wait());
                return Ok(());
            }
            Err(error) => source = error,
        }
    }
    Err(OpenError::NoOpener { target: target.to_owned(), source })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_could_run_goes_to_its_usual_program() {
        for os in [Os::Linux, Os::Mac, Os::Windows] {
            for name in
                ["a.sh", "a.BAT", "a.js", "a.py", "a.desktop", "a.command", "a.html", "a.txt.exe", "a"]
            {
                assert_ne!(
                    way_to_open(os, Path::new(name), false, false),
                    Way::UsualProgram,
                    "{name} on {os:?}"
                );
            }
            assert_ne!(way_to_open(os, Path::new("a.txt"), false, true), Way::UsualProgram);
            assert_eq!(way_to_open(os, Path::new("run.LOG"), false, false), Way::UsualProgram);
        }
        assert_eq!(way_to_open(Os::Mac, Path::new("Tool.app"), true, true), Way::ShowInFolder);
    }

    #[test]
    fn only_web_links_count_as_links() {
        assert!(is_web_link("HTTPS://example.com/a?b=c&d"));
        for other in ["file:///a", "javascript:a", "-a", " https://example.com", "https://", "http://a\" b"] {
            assert!(!is_web_link(other), "{other}");
        }
    }
}
