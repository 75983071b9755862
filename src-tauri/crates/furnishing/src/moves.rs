//! Turns paths into the origin into paths into the checkout.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// Linux cut a longer first line short until 5.1.
const LONGEST_SHEBANG: usize = 127;

/// Folders, each with its copy.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Moves(Vec<(PathBuf, PathBuf)>);

impl Moves {
    pub fn add(&mut self, from: &Path, to: &Path) {
        self.0.push((from.to_owned(), to.to_owned()));
        // The innermost folder wins.
        self.0.sort_by_key(|(from, _)| std::cmp::Reverse(from.as_os_str().len()));
    }

    /// `None` for a path that leads into none of the folders, by whatever links.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let path = &without_dots(path);
        let moved = |path: &Path| {
            let (from, to) = self.0.iter().find(|(from, _)| path.starts_with(from))?;
            Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
        };
        moved(path).or_else(|| {
            let (alias, to) = self.alias_in(path)?;
            Some(to.components().chain(path.strip_prefix(alias).ok()?.components()).collect())
        })
    }

    /// The start of `path` that is another name for one of the folders, as `/tmp` is for `/private/tmp`.
    fn alias_in<'a>(&self, path: &'a Path) -> Option<(&'a Path, &Path)> {
        path.ancestors().filter(|_| path.is_absolute()).find_map(|start| {
            let real = dunce::canonicalize(start).ok()?;
            self.0.iter().find(|(from, _)| *from == real).map(|(_, to)| (start, to.as_path()))
        })
    }

    /// What a link at `link` must hold for its copy at `copy` to lead to the same, or to the copy of that.
    pub fn link(&self, link: &Path, target: &Path, copy: &Path) -> PathBuf {
        let from = |link: &Path| without_dots(&link.parent().unwrap_or(link).join(target));
        let wanted = self.path(&from(link)).unwrap_or_else(|| from(link));
        if from(copy) == wanted { target.to_owned() } else { wanted }
    }

    /// The content of a script, a `.pth` file or the like, with each path moved.
    pub fn text(&self, text: &[u8]) -> Vec<u8> {
        self.text_on(std::env::consts::OS, text)
    }

    fn text_on(&self, os: &str, text: &[u8]) -> Vec<u8> {
        static PATH: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"/[^/\s'":;][^\s'":;]*"#).expect("the pattern is valid"));
        let found: Vec<_> =
            PATH.find_iter(text).map(|path| String::from_utf8_lossy(path.as_bytes())).collect();
        let aliases = found.iter().filter_map(|path| self.alias_in(Path::new(path.as_ref())));
        let known = self.0.iter().map(|(from, to)| (from.as_path(), to.as_path()));
        let mut pairs: Vec<_> = known
            .chain(aliases)
            .flat_map(|(from, to)| spellings(from).into_iter().zip(spellings(to)))
            .collect();
        pairs.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));

        // On Windows setuptools writes its paths in lower case.
        let flags = if umpire_disk::ignores_case(os) { "i" } else { "" };
        let sources: Vec<_> =
            pairs.iter().map(|(from, _)| format!("(?{flags}:{})", regex::escape(from))).collect();
        let pattern =
            format!(r#"(=|exec' |file://)?({})(/\.\./[^\s'":;]*)?([/\\\s'":;]|$)"#, sources.join("|"));
        let Ok(pattern) = Regex::new(&pattern) else { return text.to_vec() };
        let moved = pattern.replace_all(text, |found: &Captures| {
            let before = found.get(1).map_or(&b""[..], |before| before.as_bytes());
            let spelt = String::from_utf8_lossy(&found[2]);
            let alike = || pairs.iter().find(|(from, _)| from.to_lowercase() == spelt.to_lowercase());
            let to =
                pairs.iter().find(|(from, _)| *from == spelt).or_else(alike).map_or(&*spelt, |(_, to)| to);
            // Such a path only passes through the folder.
            let beyond = found.get(3).map(|rest| {
                let path = String::from_utf8_lossy(&[&found[2], rest.as_bytes()].concat()).into_owned();
                self.path(path.as_ref()).unwrap_or_else(|| without_dots(path.as_ref())).display().to_string()
            });
            let to = beyond.as_deref().unwrap_or(to);
            let to = match before {
                b"file://" if found[2].contains(&b'%') => to.to_owned(),
                b"file://" => in_url(to),
                // A bare word of a shell script.
                [_, ..] if cfg!(unix) && to.contains(' ') && !found[2].contains(&b' ') => format!("\"{to}\""),
                _ => to.to_owned(),
            };
            [before, to.as_bytes(), &found[4]].concat()
        });
        self.with_usable_shebang(text, moved.into_owned())
    }

    /// The system splits a first line at its spaces, and the data folder's path has one on macOS.
    fn with_usable_shebang(&self, old: &[u8], new: Vec<u8>) -> Vec<u8> {
        let first_line = |text: &[u8]| text.split(|byte| *byte == b'\n').next().unwrap_or_default().to_vec();
        let (old_line, new_line) = (first_line(old), first_line(&new));
        let Some(line) = old_line.strip_prefix(b"#!").filter(|_| cfg!(unix) && old_line != new_line) else {
            return new;
        };
        let line = String::from_utf8_lossy(line);
        let (program, flags) = line
            .trim()
            .split_once(" -")
            .map_or((line.trim(), String::new()), |(program, flags)| (program, format!(" -{flags}")));
        match self.path(Path::new(program)) {
            Some(python) => [shebang(&python, &flags).as_bytes(), &new[new_line.len()..]].concat(),
            None => new,
        }
    }
}

/// The start of a Python script that `python` runs, without the line's end.
pub fn shebang(python: &Path, flags: &str) -> String {
    let python = python.to_string_lossy();
    if !python.contains(char::is_whitespace) && python.len() + flags.len() + 2 <= LONGEST_SHEBANG {
        return format!("#!{python}{flags}");
    }
    // To sh this is a command, and to Python a string.
    format!("#!/bin/sh\n'''exec' '{}'{flags} \"$0\" \"$@\"\n' '''", python.replace('\'', r#"'"'"'"#))
}

/// As it is, within a string of Python or JSON, with forward slashes, and within a URL.
fn spellings(path: &Path) -> [String; 4] {
    let path = path.to_string_lossy();
    let forward = path.replace('\\', "/");
    [path.to_string(), path.replace('\\', r"\\"), forward.clone(), in_url(&forward)]
}

fn in_url(path: &str) -> String {
    let spelled = |byte: u8| match byte.is_ascii_alphanumeric() || b"/:._-~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    path.bytes().map(spelled).collect()
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn moves(from: &str, to: &str) -> Moves {
        let mut moves = Moves::default();
        moves.add(Path::new(from), Path::new(to));
        moves
    }

    #[test]
    fn each_way_to_write_the_folder_is_moved_and_no_other_folder_is() {
        let plain = moves("/me/shop", "/data/My Trees/1");
        let spaced = moves("/me/é shop", "/data/My Trees/1");
        for (moves, old, new) in [
            (&plain, "/me/shop/src\r\n/me/shop", "/data/My Trees/1/src\r\n/data/My Trees/1"),
            (&plain, "/me/shop-old/src\n/me/shop2", "/me/shop-old/src\n/me/shop2"),
            (&plain, "/me/shop/../lib\n/me/shop/../shop/src", "/me/lib\n/data/My Trees/1/src"),
            (&plain, "M = {'a': '/me/shop/a'}", "M = {'a': '/data/My Trees/1/a'}"),
            (&plain, "export V=/me/shop/.venv", "export V=\"/data/My Trees/1\"/.venv"),
            (&plain, "V=\"/me/shop/a:/me/shop/b\"", "V=\"/data/My Trees/1/a:/data/My Trees/1/b\""),
            (&plain, "\"file:///me/shop\"", "\"file:///data/My%20Trees/1\""),
            (&spaced, "\"file:///me/%C3%A9%20shop\"", "\"file:///data/My%20Trees/1\""),
            (&spaced, "'''exec' \"/me/é shop/python\"", "'''exec' \"/data/My Trees/1/python\""),
            (
                &plain,
                "#!/me/shop/bin/python -E\nmain()",
                "#!/bin/sh\n'''exec' '/data/My Trees/1/bin/python' -E \"$0\" \"$@\"\n' '''\nmain()",
            ),
        ] {
            assert_eq!(String::from_utf8(moves.text(old.as_bytes())).unwrap(), new);
        }
    }

    #[test]
    fn a_path_in_another_case_is_moved_where_the_disk_ignores_case() {
        let (moves, old) = (moves(r"C:\Users\Zoë\Shop", r"D:\1"), r"c:\users\zoË\shop\src".as_bytes());
        assert_eq!(moves.text_on("windows", old), br"D:\1\src");
        assert_eq!(moves.text_on("linux", old), old);
    }

    #[test]
    fn a_path_through_a_link_to_the_folder_is_moved_too() {
        let folder = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(folder.path()).unwrap();
        std::fs::create_dir(top.join("real")).unwrap();
        std::os::unix::fs::symlink("real", top.join("alias")).unwrap();
        let moves = moves(top.join("real").to_str().unwrap(), "/copy");
        let script = format!("#!{}/alias/bin/python\n", top.display());
        assert_eq!(moves.text(script.as_bytes()), b"#!/copy/bin/python\n");
    }

    #[test]
    fn a_link_leads_to_the_copy_or_to_the_same_place_outside() {
        let moves = moves("/me/shop", "/data/1");
        for (old, new) in [
            ("../packages/a", "../packages/a"),
            ("/me/shop/packages/a", "/data/1/packages/a"),
            ("../../shop/packages/a", "/data/1/packages/a"),
            ("../../lib", "/me/lib"),
            ("/usr/bin/python3", "/usr/bin/python3"),
        ] {
            let (link, copy) = (Path::new("/me/shop/node_modules/a"), Path::new("/data/1/node_modules/a"));
            assert_eq!(moves.link(link, Path::new(old), copy), Path::new(new));
        }
    }
}
