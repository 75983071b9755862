//! The project's way of wording commits, and the search for a message that its hooks take.

use std::path::Path;

use umpire_git::{CommitSettings, MessageVerdict, Repo, Supervision};
use umpire_referee::CommitConfig;

use super::message::Message;
use super::subject::{Form, Style, Subject, is_conventional};
use crate::error::{Error, ErrorCode, Result};

/// The starts of the names of files that configure a tool for Conventional Commits.
const TOOL_FILES: [&str; 7] =
    [".commitlintrc", "commitlint.config.", ".czrc", ".cz.", "cz.toml", "cog.toml", ".versionrc"];
/// Files that may configure one among other things, and the words that show it.
const TOOL_ENTRIES: [(&str, &str); 5] = [
    ("package.json", "\"commitlint\""),
    ("package.json", "@commitlint/config-"),
    ("pyproject.toml", "[tool.commitizen]"),
    (".pre-commit-config.yaml", "conventional-pre-commit"),
    (".gitlint", "contrib-title-conventional-commits"),
];

/// What shows that a project expects its commits to be checked.
const HOOK_MANAGERS: [&str; 4] =
    [".husky/pre-commit", ".husky/commit-msg", ".pre-commit-config.yaml", "lefthook.yml"];

#[derive(Clone)]
pub(crate) struct Convention {
    /// The form to use, then the others to try.
    forms: Vec<Form>,
    trailers: Vec<String>,
    pub settings: CommitSettings,
}

/// A message that the hooks took.
pub(crate) struct Taken {
    /// As it was offered, and as the hooks left it.
    pub offered: String,
    pub text: String,
}

/// A hook refused every form. This is what it said of the first.
pub(crate) struct Refusal {
    pub hook: &'static str,
    pub subject: String,
    pub output: String,
}

impl Convention {
    pub async fn of(repo: &Repo, config: &CommitConfig) -> Result<Self> {
        let workspace = repo.root().join(repo.prefix());
        let is_conventional = [repo.root(), &workspace].into_iter().any(configures_a_tool)
            || is_mostly_conventional(&repo.peoples_subjects().await?);
        let forms = Form::all(config.subject.as_deref(), is_conventional);
        Subject::of_task("Try", "fix").written(&forms[0]).map_err(broken_template)?;
        Ok(Self { forms, trailers: config.trailers.clone(), settings: repo.commit_settings().await? })
    }

    pub fn write(&self, message: &Message) -> Result<String> {
        message.written(&self.forms[0], &self.trailers).map_err(broken_template)
    }

    pub fn uses_template(&self) -> bool {
        matches!(self.forms[0].style, Style::Template(_))
    }

    /// Offers each form until the hooks take one, which later commits then use.
    pub async fn negotiate(
        &mut self,
        message: &Message,
        repo: &Repo,
        supervision: &Supervision,
    ) -> Result<Result<Taken, Refusal>> {
        let (mut tried, mut first_refusal) = (Vec::new(), None);
        for index in 0..self.forms.len() {
            let offered = message.written(&self.forms[index], &self.trailers).map_err(broken_template)?;
            if tried.contains(&offered) {
                continue;
            }
            match repo.offer_message(&offered, &self.settings, supervision).await? {
                MessageVerdict::Taken(text) => {
                    // What a merge or one odd type needed says nothing of the other commits.
                    if !message.is_merge() && self.forms[index].style != Style::Fix {
                        self.forms[..=index].rotate_right(1);
                    }
                    return Ok(Ok(Taken { offered, text }));
                }
                MessageVerdict::Refused { hook, output } => {
                    let subject = first_line(&offered).into();
                    first_refusal.get_or_insert(Refusal { hook, subject, output });
                }
            }
            tried.push(offered);
        }
        first_refusal.map(Err).ok_or_else(|| Error::invalid_state("A subject has no form."))
    }
}

impl Refusal {
    pub const REMEDY: &str = "Set `subject` under [commit] in umpire.toml to a template that it takes, such as \
        \"ABC-1 {{ type }}: {{ description }}\"";

    pub fn title(&self) -> String {
        format!("The project's {} hook refuses \"{}\", and every other form of it", self.hook, self.subject)
    }

    pub fn words(&self) -> String {
        format!("It printed:\n{}", umpire_process::excerpt(self.output.trim(), 2000))
    }
}

/// Why hooks that the project has will not run, for the user or for Umpire.
pub(crate) fn uninstalled_hooks(repo: &Repo, settings: &CommitSettings) -> Option<String> {
    if let Some(path) = settings.missing_hooks_folder() {
        return Some(format!(
            "Git's core.hooksPath is {path}, which does not exist, so none of its hooks runs."
        ));
    }
    let manager = HOOK_MANAGERS.iter().find(|name| repo.root().join(name).exists())?;
    (!settings.has_commit_hook())
        .then(|| format!("The project has {manager}, but git runs no hook on a commit."))
}

pub(crate) fn first_line(message: &str) -> &str {
    message.lines().next().unwrap_or_default()
}

fn broken_template(error: minijinja::Error) -> Error {
    Error::new(ErrorCode::Parse, format!("The template for commit subjects is broken: {error}.")).next(
        "Fix `subject` under [commit] in umpire.toml, then resume the run. Its variables are subject, type, \
         description, Description, phase, player and task.",
    )
}

fn configures_a_tool(folder: &Path) -> bool {
    let mut names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let holds = |(file, words): &(&str, &str)| {
        crate::text::read_text(&folder.join(file)).is_ok_and(|text| text.contains(words))
    };
    names.any(|name| TOOL_FILES.iter().any(|start| name.to_string_lossy().starts_with(start)))
        || TOOL_ENTRIES.iter().any(holds)
}

/// One commit may be chance.
fn is_mostly_conventional(subjects: &[String]) -> bool {
    let conventional = subjects.iter().filter(|subject| is_conventional(subject)).count();
    conventional >= 2 && conventional * 5 >= subjects.len() * 3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_history_is_conventional_when_most_of_it_is() {
        let is = |subjects: &[&str]| {
            is_mostly_conventional(&subjects.iter().map(|s| s.to_string()).collect::<Vec<_>>())
        };
        assert!(is(&["Initial commit", "feat(ui)!: add a menu", "fix: close it"]));
        assert!(!is(&["chore: init"]));
        assert!(!is(&["net: retry", "mm: free pages", "docs: a typo", "fs: sync"]));
        assert!(!is(&["Add a", "Add b", "Add c", "chore(deps): bump x", "chore(deps): bump y"]));
    }
}
