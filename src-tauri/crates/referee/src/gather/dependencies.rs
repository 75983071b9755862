//! The packages that a project's manifests gained and lost between two trees.

use std::collections::HashSet;

use umpire_git::TreeId;

use crate::change::roles::file_name;
use crate::error::Result;
use crate::{Call, NewDependency, Referee, languages};

const LINE_BYTES: usize = 200;

impl Referee {
    /// Adds them to a call's evidence. They change no verdict.
    pub async fn note_dependencies(&self, [before, after]: [&TreeId; 2], mut call: Call) -> Result<Call> {
        let mut paths = self.repo.changed_paths(before, after).await?;
        paths.retain(|path| languages::package_reader(path).is_some());
        if paths.is_empty() {
            return Ok(call);
        }
        let (old, new) =
            tokio::try_join!(self.repo.read_files(before, &paths), self.repo.read_files(after, &paths))?;
        let texts = |files: Vec<Option<Vec<u8>>>| -> Vec<_> {
            // By its byte order mark, a file may be UTF-16.
            let text = |bytes: Vec<u8>| encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            files.into_iter().map(|bytes| bytes.map(text)).collect()
        };
        let (old, new) = (texts(old), texts(new));
        call.evidence.dependencies = gained(&paths, &old, &new);
        call.evidence.dropped = gained(&paths, &new, &old);
        Ok(call)
    }
}

/// As registries compare names.
fn key(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn gained(paths: &[String], old: &[Option<String>], new: &[Option<String>]) -> Vec<NewDependency> {
    let packages = |path: &str, text: &Option<String>| match text {
        Some(text) => languages::package_reader(path)?(text),
        None => Some(vec![]),
    };
    let files = || paths.iter().zip(old.iter().zip(new));
    // What was in a manifest that is gone has only moved.
    let gone = files().filter(|(_, (_, new))| new.is_none());
    let moved: HashSet<_> =
        gone.filter_map(|(path, (old, _))| packages(path, old)).flatten().map(|name| key(&name)).collect();
    let mut found = vec![];
    for (path, (old, new)) in files() {
        let mut known: HashSet<_> = packages(path, old).iter().flatten().map(|name| key(name)).collect();
        let (old, text) = (old.as_deref().unwrap_or_default(), new.as_deref().unwrap_or_default());
        for name in packages(path, new).into_iter().flatten() {
            if !moved.contains(&key(&name)) && known.insert(key(&name)) {
                let line = line_of(&name, old, text);
                found.push(NewDependency { name, file: path.clone(), line, reason: None });
            }
        }
    }
    found
}

/// The text before and after each place where a package's name stands as a whole.
fn mentions<'a>(text: &'a str, name: &str) -> Vec<(&'a str, &'a str)> {
    let fold = |text: &str| text.to_ascii_lowercase().replace('_', "-");
    let goes_on = |letter: char| letter.is_alphanumeric() || "-_/".contains(letter);
    let (folded, wanted) = (fold(text), fold(name));
    let sides = folded.match_indices(&wanted).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
    sides.filter(|(before, after)| !before.ends_with(goes_on) && !after.starts_with(goes_on)).collect()
}

/// A group's name may stand on a line of its own.
fn own_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

fn line_of(name: &str, old: &str, new: &str) -> String {
    let old: HashSet<_> = old.lines().map(str::trim).collect();
    let lines = new.lines().map(str::trim).filter(|line| !line.starts_with(['#', '/']));
    // A script or a setting may name it too, and seldom with a version.
    let rank = |(line, before): &(&str, &str)| {
        (old.contains(line), before.contains(char::is_alphanumeric), !line.contains(|c: char| c.is_numeric()))
    };
    let found = lines.filter_map(|line| Some((line, mentions(line, own_name(name)).first()?.0)));
    let Some((line, before)) = found.min_by_key(rank) else { return name.into() };
    let line = if line.len() > LINE_BYTES { &line[before.len()..] } else { line };
    line[..line.floor_char_boundary(LINE_BYTES)].trim_end_matches(',').into()
}

impl NewDependency {
    /// The reason in a player's words about a package, if they are about this one.
    pub fn reason_in(&self, words: &str) -> Option<String> {
        let mut names = [&self.name, own_name(&self.name), file_name(&self.name)].into_iter();
        let (before, after) = names.find_map(|name| mentions(words, name).first().copied())?;
        let is_mark = |letter: char| letter.is_whitespace() || "`*\"':,-–—".contains(letter);
        let rest = after.trim_start_matches(is_mark);
        let is_after_name = !before.contains(char::is_alphanumeric) && rest.starts_with(char::is_alphabetic);
        let reason =
            if is_after_name || rest.is_empty() && before.chars().all(is_mark) { rest } else { words };
        Some(reason.to_owned()).filter(|reason| !reason.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(path: &str, old: &str, new: &str) -> Vec<String> {
        let crlf = |text: &str| [Some(text.replace('\n', "\r\n"))];
        let gained = gained(&[path.into()], &crlf(old), &crlf(new));
        gained.into_iter().map(|new| format!("{} | {}", new.name, new.line)).collect()
    }

    #[test]
    fn each_manifest_gives_what_it_gained_and_not_what_it_moved_or_upgraded() {
        let manifests: [(&str, &str, &str, &[&str]); 11] = [
            (
                "a.gemspec",
                "s.add_dependency 'rack'\n",
                "s.add_dependency 'rack', '>= 3'\n# s.add_dependency 'old'\ns.add_development_dependency(\"pry\")\n",
                &["pry | s.add_development_dependency(\"pry\")"],
            ),
            (
                "web/package.json",
                r#"{"dependencies": {"a": "1"}}"#,
                "{\"scripts\": {\n\"x\": \"zod\"},\n\"devDependencies\": {\"a\": \"2\",\n \"zod\": \"^3\",\n\"@s/b\": \"1\"\n}}",
                &["@s/b | \"@s/b\": \"1\"", "zod | \"zod\": \"^3\""],
            ),
            (
                "requirements-dev.txt",
                "Flask_Login==1\n",
                "# httpx\nflask-login>=2\n-r base.txt\n\nhttpx[h2]~=0.27 ; python_version > '3'\n-e git+https://x/y#egg=why\n",
                &["httpx | httpx[h2]~=0.27 ; python_version > '3'", "why | -e git+https://x/y#egg=why"],
            ),
            (
                "pyproject.toml",
                "[project]\nname = 'me'\ndependencies = ['a']\n",
                "[project]\nname = 'me'\ndependencies = [\n 'a>1',\n 'b>=2',\n]\n[dependency-groups]\ndev = ['c', 'me[x]']\n[tool.poetry.dependencies]\npython = '3'\nd = '1'\n",
                &["b | 'b>=2'", "c | dev = ['c', 'me[x]']", "d | d = '1'"],
            ),
            ("Pipfile", "", "[packages]\nrich = '*'\n", &["rich | rich = '*'"]),
            ("setup.cfg", "", "[options]\ninstall_requires =\n  rich>1\nzip_safe = no\n", &["rich | rich>1"]),
            ("setup.py", "", "setup(name='me', install_requires=[\n 'rich[a]',\n])", &["rich | 'rich[a]'"]),
            (
                "Cargo.toml",
                "[dependencies]\na = '1'\n",
                "[dependencies]\na = '2'\nw.workspace = true\n[target.'cfg(unix)'.dev-dependencies]\nlibc = '0.2'\n",
                &["libc | libc = '0.2'"],
            ),
            (
                "go.mod",
                "module m\nrequire a.io/a v1.0.0\n",
                "module m\nrequire (\n\ta.io/a v1.1.0\n\tb.io/b/v2 v2.0.0 // indirect\n)\nexclude (\n\tc.io/c v1.0.0\n)\n",
                &["b.io/b/v2 | b.io/b/v2 v2.0.0 // indirect"],
            ),
            (
                "pom.xml",
                "<project/>",
                "<project><dependencies><dependency>\n<groupId>g</groupId>\n<artifactId>lib</artifactId>\n</dependency></dependencies></project>",
                &["g:lib | <artifactId>lib</artifactId>"],
            ),
            (
                "build.gradle.kts",
                "",
                "dependencies {\n  // api(\"x:y:1\")\n  implementation(\"g.h:lib:1.0\")\n}\n",
                &["g.h:lib | implementation(\"g.h:lib:1.0\")"],
            ),
        ];
        for (path, old, new, gained) in manifests {
            let mut found = found(path, old, new);
            found.sort();
            assert_eq!(found, gained, "{path}");
        }
    }

    #[test]
    fn a_manifest_that_is_renamed_gains_nothing() {
        let (paths, text) =
            (["requirements.txt".into(), "requirements/base.txt".into()], Some("a\n".to_owned()));
        assert_eq!(gained(&paths, &[text.clone(), None], &[None, text]), []);
    }

    #[test]
    fn a_reason_goes_to_the_package_that_it_names() {
        let package =
            NewDependency { name: "date-fns".into(), file: "".into(), line: "".into(), reason: None };
        for (words, reason) in [
            ("`Date-Fns` — to format dates", Some("to format dates")),
            ("date-fns@3 (dates)", Some("date-fns@3 (dates)")),
            ("date-fns-tz for zones", None),
            ("date-fns", None),
        ] {
            assert_eq!(package.reason_in(words).as_deref(), reason);
        }
    }
}
