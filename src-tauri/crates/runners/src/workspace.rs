//! Turns the paths that runners print into paths relative to the workspace.

use std::{
    cell::RefCell,
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};

use crate::{
    classes::Classes,
    input::{Pattern, pattern},
};

pub struct Workspace {
    root: PathBuf,
    pub classes: Classes,
    /// Thousands of rows name the same few files.
    known: RefCell<HashMap<PathBuf, Option<String>>>,
}

impl Workspace {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let root = umpire_disk::real_path(folder)?;
        Ok(Self { classes: Classes::new(&root), root, known: RefCell::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// With forward slashes, and `.` for the top. `None` if the path is absent or leads outside.
    pub fn relative(&self, path: impl AsRef<Path>) -> Option<String> {
        let resolve = |path: &PathBuf| {
            let real = umpire_disk::real_path(path).ok()?;
            let inside = with_slashes(real.strip_prefix(&self.root).ok()?);
            Some(if inside.is_empty() { ".".to_owned() } else { inside })
        };
        self.known.borrow_mut().entry(self.root.join(path)).or_insert_with_key(resolve).clone()
    }

    /// The relative path, or else the path as it was given.
    pub fn name(&self, path: impl AsRef<Path>) -> String {
        self.relative(&path).unwrap_or_else(|| path.as_ref().to_string_lossy().into_owned())
    }

    /// Finds a path that is relative to `folder` or to one of its parents.
    pub fn relative_above(&self, folder: &Path, path: &str) -> Option<String> {
        folder.ancestors().find_map(|base| self.relative(base.join(path)))
    }

    /// The text with the workspace's folder taken off every path and `file:` URL in it.
    pub fn with_relative_paths(&self, text: &str) -> String {
        static URL: Pattern = pattern!(r"file://(?:/([A-Za-z]:))?(/[^\s)]+)");
        let root = self.root.to_string_lossy();
        let as_path = |url: &regex::Captures| {
            let path =
                format!("{}{}", url.get(1).map_or("", |drive| drive.as_str()), percent_decoded(&url[2]));
            if Path::new(&path).starts_with(&self.root) { path } else { url[0].to_owned() }
        };
        URL.replace_all(text, as_path)
            .replace(&format!("{root}{}", std::path::MAIN_SEPARATOR), "")
            .replace(&format!("{}/", root.replace('\\', "/")), "")
    }

    /// The text of a file inside the workspace.
    pub fn source(&self, path: impl AsRef<Path>) -> Option<String> {
        crate::input::read_text(&self.root.join(self.relative(path)?)).ok()
    }
}

pub fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
