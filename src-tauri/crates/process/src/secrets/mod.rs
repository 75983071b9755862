//! Masks the secrets of the environment and of the project's `.env` files.

mod dotenv;
mod env_files;
mod telling;

use std::{cmp::Reverse, collections::BTreeSet, mem, path::Path, sync::Arc};

use crate::environment::{Edit, adopted};

/// Shorter values, such as `true` or `test`, would match ordinary text.
const SHORTEST: usize = 8;
const HELD_LIMIT: usize = 64 * 1024;

/// A value, and what stands in for it.
type Mask = (String, String);

/// The values that look secret, as of the last [`Secrets::renewed`].
#[derive(Clone, Default)]
pub struct Secrets {
    /// Longest first, because one may contain another.
    masks: Arc<Vec<Mask>>,
    /// What the files gave. `None` where they are not followed.
    from_files: Option<Vec<Arc<BTreeSet<Mask>>>>,
    watches: Vec<Arc<env_files::Watch>>,
}

impl Secrets {
    /// Those of the environment, and of every folder that this process is [watching](Secrets::watching).
    pub fn from_env() -> Self {
        Self::from_env_and(&[])
    }

    /// Ours, and those that only one child gets.
    pub(crate) fn from_env_and(edits: &[Edit]) -> Self {
        let own = edits.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
        let text = |value: std::ffi::OsString| value.into_string().ok();
        let variables = std::env::vars_os().chain(adopted()).chain(own);
        let variables = variables.filter_map(|(name, value)| text(name).zip(text(value)));
        Self { from_files: Some(Vec::new()), ..Self::from_variables(variables) }.renewed()
    }

    pub fn from_variables(variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let mut masks = Vec::new();
        for (name, value) in variables {
            let secret = telling::in_variable(name.as_ref(), value.as_ref());
            masks.extend(masks_for(name.as_ref(), secret.unwrap_or_default()));
        }
        Self { masks: longest_first(masks), ..Self::default() }
    }

    /// Follows the `.env` files in this folder and in the repository around it, while any copy of this lives.
    pub fn watching(mut self, folder: &Path) -> Self {
        let is_project = |top: &&Path| std::env::home_dir().as_deref() != Some(*top);
        let top = folder.ancestors().find(|top| top.join(".git").exists()).filter(is_project);
        self.watches.extend([folder].into_iter().chain(top).map(env_files::watch));
        self.renewed()
    }

    /// With what the files have gained. A value that they have lost stays a secret.
    pub fn renewed(mut self) -> Self {
        let Some(before) = &mut self.from_files else { return self };
        let now = env_files::masks();
        if now.len() != before.len()
            || now.iter().zip(&*before).any(|(now, before)| !Arc::ptr_eq(now, before))
        {
            let all = self.masks.iter().chain(now.iter().flat_map(|masks| masks.iter()));
            self.masks = longest_first(all.cloned().collect());
            *before = now;
        }
        self
    }

    /// An agent shows its edit of an `.env` file before the file has it.
    pub fn expect(&self, file: &Path, text: &str) {
        self.watches.iter().for_each(|watch| watch.expect(file, text));
    }

    pub fn is_empty(&self) -> bool {
        self.masks.is_empty()
    }

    pub fn mask(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (value, mask) in self.masks.iter() {
            if text.contains(value.as_str()) {
                text = text.replace(value.as_str(), mask);
            }
        }
        text
    }

    /// Where the end of `text` could be the start of a secret.
    fn unfinished_from(&self, text: &str) -> usize {
        let longest = self.masks.first().map_or(0, |(value, _)| value.len());
        let begins_secret = |rest: &str| {
            self.masks.iter().any(|(value, _)| value.len() > rest.len() && value.starts_with(rest))
        };
        let mut from = (text.len().saturating_sub(longest)..text.len())
            .find(|&at| text.get(at..).is_some_and(begins_secret))
            .unwrap_or(text.len());
        // A whole secret may end in what another starts with, and must not be cut there.
        while let Some(start) = self.masks.iter().find_map(|(value, _)| {
            (from.saturating_sub(value.len() - 1)..from)
                .find(|&at| text.as_bytes()[at..].starts_with(value.as_bytes()))
        }) {
            from = start;
        }
        from.max(text.ceil_char_boundary(text.len().saturating_sub(HELD_LIMIT)))
    }
}

/// Masks a text that arrives in pieces, which may split a secret.
pub struct Masker {
    secrets: Secrets,
    held: String,
}

impl Masker {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, held: String::new() }
    }

    /// Holds back only an ending that may turn out to be a secret.
    pub fn push(&mut self, text: &str) -> String {
        if !text.is_empty() {
            self.secrets = mem::take(&mut self.secrets).renewed();
        }
        let mut text = mem::take(&mut self.held) + text;
        self.held = text.split_off(self.secrets.unfinished_from(&text));
        self.secrets.mask(&text)
    }

    pub fn finish(&mut self) -> String {
        self.secrets.mask(&mem::take(&mut self.held))
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Secrets({} values)", self.masks.len())
    }
}

/// Line by line, since programs indent lines and change their endings. Also as JSON and most languages quote it.
fn masks_for(name: &str, secret: &str) -> Vec<Mask> {
    let lines = secret.lines().map(str::trim).filter(|line| line.len() >= SHORTEST);
    let forms = lines.flat_map(|line| [line.to_owned(), line.replace('\\', r"\\").replace('"', "\\\"")]);
    forms.map(|form| (form, format!("[{name} hidden]"))).collect()
}

fn longest_first(mut masks: Vec<Mask>) -> Arc<Vec<Mask>> {
    masks.sort_by(|(a, _), (b, _)| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
    masks.dedup_by(|(a, _), (b, _)| a == b);
    Arc::new(masks)
}
