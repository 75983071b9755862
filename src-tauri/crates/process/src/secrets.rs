use std::{cmp::Reverse, mem, path::Path};

use crate::environment::Edit;

/// Shorter values, such as `true` or `test`, would match ordinary text.
const SHORTEST: usize = 8;
const HELD_LIMIT: usize = 64 * 1024;
const SECRET_ENDINGS: [&str; 8] =
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS"];
const SECRET_WORDS: [&str; 6] = ["PASS", "PAT", "AUTH", "AUTHORIZATION", "COOKIE", "DSN"];

/// The values of environment variables that look secret.
#[derive(Clone, Default)]
pub struct Secrets {
    /// Each value with what stands in for it, longest first because one may contain another.
    masks: Vec<(String, String)>,
}

impl Secrets {
    pub fn from_env() -> Self {
        Self::from_env_and(&[])
    }

    /// Ours, and those that only one child gets.
    pub(crate) fn from_env_and(edits: &[Edit]) -> Self {
        let own = edits.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?)));
        let text = |value: std::ffi::OsString| value.into_string().ok();
        Self::from_variables(
            std::env::vars_os().chain(own).filter_map(|(name, value)| text(name).zip(text(value))),
        )
    }

    pub fn from_variables(variables: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        let mut masks = Vec::new();
        for (name, value) in variables {
            let (name, value) = (name.as_ref(), value.as_ref());
            let secret =
                if looks_secret(name) && !names_a_file(value) { Some(value) } else { url_password(value) };
            // Line by line, since programs indent lines and change their endings.
            let lines = secret.into_iter().flat_map(str::lines).map(str::trim);
            masks.extend(
                lines.filter(|line| line.len() >= SHORTEST).map(|l| (l.into(), format!("[{name} hidden]"))),
            );
        }
        masks.sort_by_key(|(value, _): &(String, String)| Reverse(value.len()));
        Self { masks }
    }

    pub fn mask(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (value, mask) in &self.masks {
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

fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    // Git passes the names of settings in GIT_CONFIG_KEY_0 and so on.
    !name.starts_with("GIT_CONFIG_KEY_")
        && name.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| {
            SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
        })
}

fn names_a_file(value: &str) -> bool {
    Path::new(value).is_absolute() && Path::new(value).exists()
}

fn url_password(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}
