//! `umpire.toml`: what a project says about its own tests.

use std::{fs, io, path::Path};

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Deserializer, Serialize};
use umpire_runners::ReportPaths;

pub const CONFIG_FILE: &str = "umpire.toml";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectConfig {
    /// The test command.
    pub test: Option<String>,
    /// In seconds.
    pub test_timeout: Option<u64>,
    /// In seconds, for all the experiments of one call.
    pub experiment_budget: Option<u64>,
    /// Test material that Umpire would not recognise.
    #[serde(deserialize_with = "one_or_more")]
    pub test_paths: Vec<String>,
    /// Files that calls pass over, such as generated code.
    #[serde(deserialize_with = "one_or_more")]
    pub ignore: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub flaky: Vec<String>,
    #[serde(deserialize_with = "report_paths")]
    pub reports: ReportPaths,
    pub worktree: WorktreeConfig,
    pub commit: CommitConfig,
}

/// How Umpire's commits are worded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CommitConfig {
    /// A template.
    pub subject: Option<String>,
    /// Lines of the form `Name: value` that every message ends with.
    #[serde(deserialize_with = "one_or_more")]
    pub trailers: Vec<String>,
}

/// How to make a new checkout ready for the tests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorktreeConfig {
    pub setup: Option<String>,
    /// Untracked files to copy, in the syntax of `.gitignore`.
    #[serde(deserialize_with = "one_or_more")]
    pub copy: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("{CONFIG_FILE} cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("{CONFIG_FILE} is not UTF-8 text. Save it as UTF-8.")]
    Encoding,
    #[error("{CONFIG_FILE} is not valid: {0}")]
    Invalid(String),
}

impl ProjectConfig {
    /// The defaults, if the folder has no `umpire.toml`.
    pub fn load(folder: &Path) -> Result<Self, ConfigError> {
        match fs::read(folder.join(CONFIG_FILE)) {
            Ok(bytes) => Self::parse(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(ConfigError::Unreadable(error)),
        }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, ConfigError> {
        let (text, _, is_garbled) = encoding_rs::UTF_8.decode(bytes);
        if is_garbled || text.contains('\0') {
            return Err(ConfigError::Encoding);
        }
        let config: Self = toml::from_str(&text).map_err(|error| ConfigError::Invalid(error.to_string()))?;
        let invalid = |message: &str| Err(ConfigError::Invalid(message.to_owned()));
        if config.test.as_ref().is_some_and(|command| command.trim().is_empty()) {
            return invalid("`test` is empty. Give a command, or remove the line.");
        }
        if config.test_timeout == Some(0) {
            return invalid("`test_timeout` must be at least 1 second.");
        }
        if config.commit.subject.as_ref().is_some_and(|template| !template.contains("{{")) {
            return invalid("`commit.subject` needs a variable in double braces, such as {{ description }}.");
        }
        if !config.commit.trailers.iter().all(|line| is_users_trailer(line)) {
            return invalid(
                "each of `commit.trailers` must read `Name: value`, and no name may start with `Umpire-`.",
            );
        }
        path_set(&config.test_paths)?;
        path_set(&config.ignore)?;
        Ok(config)
    }
}

/// Git reads no trailer from a paragraph that has any other line, and `audit` trusts Umpire's own.
fn is_users_trailer(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(name, _)| {
        name.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
            && !name.to_ascii_lowercase().starts_with("umpire-")
    })
}

/// Each pattern covers a file, or a folder with all that is in it. One without a `/` matches at any depth.
pub(crate) fn path_set(patterns: &[String]) -> Result<GlobSet, ConfigError> {
    let invalid = |error: globset::Error| ConfigError::Invalid(error.to_string());
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let pattern = pattern.trim().replace('\\', "/");
        let depth = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
        let path = pattern.trim_start_matches("./").trim_matches('/');
        for glob in
            [format!("{depth}{path}"), format!("{depth}{path}/**")].iter().filter(|_| !path.is_empty())
        {
            set.add(GlobBuilder::new(glob).literal_separator(true).build().map_err(invalid)?);
        }
    }
    set.build().map_err(invalid)
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Written {
        One(String),
        More(Vec<String>),
    }
    Ok(match Written::deserialize(deserializer)? {
        Written::One(entry) => vec![entry],
        Written::More(entries) => entries,
    })
}

fn report_paths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<ReportPaths, D::Error> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Written {
        #[serde(deserialize_with = "one_or_more")]
        junit: Vec<String>,
        #[serde(deserialize_with = "one_or_more")]
        coverage: Vec<String>,
    }
    Written::deserialize(deserializer).map(|Written { junit, coverage }| ReportPaths { junit, coverage })
}
