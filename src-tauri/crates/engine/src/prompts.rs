//! Prompts are templates. A file of the same name in the project's `.umpire/prompts/` replaces one.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::{Environment, Value};

use crate::error::{Error, ErrorCode, Result};
use crate::model::{RunState, Turn, Work};
use crate::policy::Briefing;

macro_rules! templates {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../prompts/", $name)))),*] };
}

const TEMPLATES: &[(&str, &str)] = templates![
    "breakdown.md",
    "challenge.md",
    "closing.md",
    "mend.md",
    "tester.md",
    "feedback.md",
    "green.md",
    "match.md",
    "pin.md",
    "red.md",
    "refactor.md",
    "repair.md",
    "round.md",
    "setup.md",
    "strengthen.md",
    "lead.md",
    "research.md",
    "code.md",
    "qa.md",
    "worker.md",
    "merge.md",
    "task.md",
    "planning.md",
    "clarify.md",
    "draft.md"
];

/// Of a longer diff, the start and the end are shown. The player can read the files.
const DIFF_BYTES: usize = 60_000;

/// The templates of one run.
pub(crate) struct Prompts(Environment<'static>);

/// What a [`Briefing`] asks for, read from the run's files.
pub(crate) struct Shown {
    pub feedback: Option<Feedback>,
    pub failure: String,
    pub diff: String,
    pub messages: Vec<String>,
}

/// What the referee said of the last try at this turn.
pub(crate) struct Feedback {
    pub call: String,
    pub is_question: bool,
    pub output: String,
    /// After a foul, the files in which work was undone, and those in which it stays.
    pub undone: Vec<String>,
    pub kept: Vec<String>,
}

impl Prompts {
    /// A run freezes these when it starts, so that a player cannot rewrite its own next prompt.
    pub fn read_overrides(workspace: &Path) -> Result<BTreeMap<String, String>> {
        let files = TEMPLATES.iter().map(|(name, _)| (name, workspace.join(".umpire/prompts").join(name)));
        let inside =
            files.filter(|(_, file)| dunce::canonicalize(file).is_ok_and(|file| file.starts_with(workspace)));
        inside.map(|(name, file)| Ok((name.to_string(), crate::text::read_text(&file)?))).collect()
    }

    pub fn new(overrides: &BTreeMap<String, String>) -> Result<Self> {
        let mut environment = Environment::new();
        environment.set_syntax(
            minijinja::syntax::SyntaxConfig::builder()
                .trim_blocks(true)
                .keep_trailing_newline(true)
                .build()?,
        );
        for (name, built_in) in TEMPLATES {
            environment.add_template_owned(
                *name,
                overrides.get(*name).cloned().unwrap_or_else(|| built_in.to_string()),
            )?;
        }
        Ok(Self(environment))
    }

    pub fn render(&self, name: &str, values: Value) -> Result<String> {
        Ok(self.0.get_template(name)?.render(values)?.trim().to_owned() + "\n")
    }

    pub fn for_turn(
        &self,
        state: &RunState,
        turn: &Turn,
        briefing: Briefing,
        shown: Shown,
    ) -> Result<String> {
        let (assignment, feedback) = (&turn.assignment, shown.feedback.as_ref());
        let task = match &state.spec.work {
            Work::Repair(repair) => Some(&repair.task),
            Work::Pair(pair) => pair.task.as_ref(),
            Work::Planning(planning) => Some(&planning.wishes),
            _ => Some(&state.title),
        };
        let own_last = state
            .turns
            .iter()
            .rfind(|earlier| earlier.number < turn.number && earlier.assignment.player == assignment.player);
        let files_moved =
            |turn: &Turn| turn.after != state.tree && feedback.is_none_or(|said| said.undone.is_empty());
        let has_leftovers =
            |last: &Turn| last.was_interrupted() && !last.rewound && last.left.as_ref() != Some(&last.before);
        let diff = (!shown.diff.is_empty())
            .then(|| umpire_plan::quoted(&umpire_process::excerpt(&shown.diff, DIFF_BYTES)));
        let common: [(_, Value); _] = [
            ("player", assignment.player.clone().into()),
            ("fresh", (!state.player(&assignment.player).is_some_and(|player| player.briefed)).into()),
            ("task", task.cloned().into()),
            ("follow_ups", state.progress.follow_ups.to_vec().into()),
            ("command", state.spec.test_command.clone().into()),
            ("attempt", assignment.attempt.into()),
            ("rounds", state.spec.rounds.into()),
            ("team", state.spec.has_team().into()),
            ("changes_tests", state.progress.changes_tests.clone().into()),
            ("known_failures", state.results.known_failures.clone().into()),
            ("messages", shown.messages.into()),
            ("interrupted", own_last.is_some_and(has_leftovers).into()),
            ("files_moved", own_last.is_some_and(files_moved).into()),
            ("feedback", feedback.map(|said| said.call.trim_end().to_owned()).into()),
            ("is_question", feedback.is_some_and(|said| said.is_question).into()),
            ("output", feedback.map(|said| said.output.trim_end().to_owned()).into()),
            ("undone", feedback.map(|said| said.undone.clone()).into()),
            ("kept", feedback.map(|said| said.kept.clone()).into()),
            ("failure", shown.failure.trim_end().into()),
            ("diff", diff.into()),
        ];
        let values: BTreeMap<_, _> = common.into_iter().chain(briefing.values).collect();
        self.render(&format!("{}.md", briefing.template), values.into())
    }
}

impl From<minijinja::Error> for Error {
    fn from(error: minijinja::Error) -> Self {
        Self::new(ErrorCode::Parse, format!("A prompt template is broken: {error}."))
            .next("Fix or remove that file in .umpire/prompts.")
    }
}
