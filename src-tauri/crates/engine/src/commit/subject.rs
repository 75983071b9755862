//! What a commit is about, and the forms that its subject can take.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::one_line;

/// The start of a subject in Conventional Commits. Other types would match `area: change`.
static CONVENTIONAL: LazyLock<Regex> = LazyLock::new(|| {
    let types = "build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test";
    Regex::new(&format!(r"^({types})(\([^()]*\))?!?: +")).expect("a valid pattern")
});

/// The usual limits on a subject.
const LONG: usize = 72;
const SHORT: usize = 50;

#[derive(Debug, Clone, Default)]
pub(crate) struct Subject {
    /// In Umpire's own form.
    pub own: String,
    /// The type in Conventional Commits.
    pub kind: String,
    /// What the commit does, without the player.
    pub description: String,
    pub phase: &'static str,
    pub player: String,
    /// The id of a plan's task.
    pub task: String,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Form {
    pub style: Style,
    /// The most bytes in the subject. With one, the other lines of the message are kept short too.
    pub width: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Style {
    Own,
    Template(String),
    Conventional(Case),
    /// For a project that knows no types but `feat` and `fix`.
    Fix,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Case {
    LowerStart,
    Lower,
    Sentence,
}

pub(crate) fn is_conventional(subject: &str) -> bool {
    CONVENTIONAL.is_match(subject)
}

impl Subject {
    /// For a task in the user's words, whose first word tells its type.
    pub fn of_task(title: &str, otherwise: &str) -> Self {
        let (kind, description) = match CONVENTIONAL.captures(title) {
            Some(start) => (start[0].trim_end().trim_end_matches(':').to_owned(), &title[start[0].len()..]),
            None => {
                let kind = match title.split(' ').next().unwrap_or_default().to_lowercase().as_str() {
                    "fix" | "mend" | "repair" | "correct" => "fix",
                    "add" | "implement" | "create" | "support" | "introduce" => "feat",
                    "refactor" | "rename" | "extract" | "simplify" | "tidy" => "refactor",
                    "upgrade" | "bump" => "build",
                    "document" => "docs",
                    _ => otherwise,
                };
                (kind.to_owned(), title)
            }
        };
        Self { own: title.into(), kind, description: description.into(), phase: "repair", ..Self::default() }
    }

    pub fn written(&self, form: &Form) -> Result<String, minijinja::Error> {
        let description = self.description.trim_end_matches(['.', '…', ' ']);
        let text = match &form.style {
            Style::Own => self.own.clone(),
            Style::Conventional(case) => format!("{}: {}", self.kind, case.apply(description)),
            Style::Fix => format!("fix: {}", Case::Lower.apply(description)),
            Style::Template(template) => {
                let mut templates = minijinja::Environment::new();
                templates.set_undefined_behavior(minijinja::UndefinedBehavior::Strict);
                let values = minijinja::context! {
                    subject => self.own.clone(),
                    type => self.kind.clone(),
                    description => Case::LowerStart.apply(description),
                    Description => Case::Sentence.apply(description),
                    phase => self.phase,
                    player => self.player.clone(),
                    task => self.task.clone(),
                };
                templates.render_str(template, values)?
            }
        };
        let text = one_line(&text);
        // Without a subject, git would take the trailers for one.
        let text = if text.is_empty() { self.own.clone() } else { text };
        Ok(form.width.map_or(text.as_str(), |width| shortened(&text, width)).into())
    }
}

impl Form {
    /// Every form that is worth offering to a hook, the project's likeliest first.
    pub fn all(template: Option<&str>, prefers_conventional: bool) -> Vec<Self> {
        let at_each_width =
            |style: Style| [None, Some(LONG), Some(SHORT)].map(|width| Self { style: style.clone(), width });
        let own = at_each_width(Style::Own);
        let conventional = [
            (Case::LowerStart, LONG),
            (Case::LowerStart, SHORT),
            (Case::Lower, LONG),
            (Case::Lower, SHORT),
            (Case::Sentence, LONG),
            (Case::Sentence, SHORT),
        ]
        .map(|(case, width)| Self { style: Style::Conventional(case), width: Some(width) });

        let mut forms: Vec<_> = template
            .into_iter()
            .flat_map(|template| at_each_width(Style::Template(template.into())))
            .collect();
        if !prefers_conventional {
            forms.extend_from_slice(&own[..2]);
        }
        forms.extend(conventional);
        forms.extend_from_slice(&own[if prefers_conventional { 0 } else { 2 }..]);
        forms.push(Self { style: Style::Fix, width: Some(SHORT) });
        forms
    }

    /// The limit on the message's other lines.
    pub fn line_width(&self) -> Option<usize> {
        self.width.map(|_| LONG)
    }
}

impl Case {
    fn apply(self, text: &str) -> String {
        let capitals = text.find(|letter: char| !letter.is_uppercase()).unwrap_or(text.len());
        let first = text.ceil_char_boundary(1);
        match self {
            Self::Lower => text.to_lowercase(),
            Self::LowerStart => text[..capitals].to_lowercase() + &text[capitals..],
            Self::Sentence => text[..first].to_uppercase() + &text[first..],
        }
    }
}

/// Cut at a word where that keeps most of it, and with no closing mark, which linters refuse.
pub(super) fn shortened(text: &str, width: usize) -> &str {
    let end = text.floor_char_boundary(width);
    let end = match text[..end].rfind(' ') {
        Some(space) if end < text.len() && !text[end..].starts_with(' ') && space > width / 2 => space,
        _ => end,
    };
    text[..end].trim_end_matches([' ', '.', ',', ';', ':', '!', '?', '…'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conventional(title: &str) -> String {
        Subject::of_task(title, "fix").written(&Form::all(None, true)[0]).unwrap()
    }

    #[test]
    fn a_task_becomes_a_conventional_subject() {
        assert_eq!(conventional("Add CSV export."), "feat: add CSV export");
        assert_eq!(conventional("API returns 500"), "fix: api returns 500");
        assert_eq!(conventional("feat(cli)!: Drop -x"), "feat(cli)!: drop -x");
        assert_eq!(conventional("Écrire le café"), "fix: écrire le café");
    }

    #[test]
    fn every_form_keeps_to_its_width_and_one_line() {
        for title in ["word, ".repeat(40), "é".repeat(200), "a\nUmpire-Call: accepted".into(), ".".into()] {
            for form in Form::all(Some("{{ Description }}\n[{{ phase }}]"), false) {
                let text = Subject::of_task(&title, "fix").written(&form).unwrap();
                assert!(text.len() <= form.width.unwrap_or(usize::MAX) && !text.contains('\n'), "{text}");
            }
        }
    }

    #[test]
    fn a_template_names_only_known_variables_and_a_task_is_no_template() {
        let written =
            |template| Subject::of_task("Mend {{ x }}", "fix").written(&Form::all(Some(template), false)[0]);
        assert_eq!(written("AB-1 {{ type }}: {{ description }}").unwrap(), "AB-1 fix: mend {{ x }}");
        assert!(written("{{ ticket }}").is_err());
    }
}
