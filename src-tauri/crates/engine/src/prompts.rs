//! Prompts are templates. A file of the same name in the project's `.umpire/prompts/` replaces one.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::{Environment, context};
use umpire_referee::Verdict;

use crate::model::{RunState, Turn, TurnKind, Work};
use crate::{Error, ErrorCode, Result};

macro_rules! templates {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../prompts/", $name)))),*] };
}

const TEMPLATES: &[(&str, &str)] = templates![
    "breakdown.md",
    "closing.md",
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

/// More would bury the ones that matter.
const MUTANTS_TOLD: usize = 3;

pub(crate) struct Prompts(Environment<'static>);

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

    pub fn render(&self, name: &str, values: minijinja::Value) -> Result<String> {
        Ok(self.0.get_template(name)?.render(values)?.trim().to_owned() + "\n")
    }

    pub fn for_turn(&self, state: &RunState, turn: &Turn, feedback: Option<Feedback>) -> Result<String> {
        let assignment = &turn.assignment;
        let (task, allow_test_changes) = match &state.spec.work {
            Work::Repair(repair) => (Some(&repair.task), repair.allow_test_changes),
            Work::Pair(pair) => (pair.task.as_ref(), false),
            Work::Planning(planning) => (Some(&planning.wishes), false),
            Work::Plan(_) => (Some(&state.title), false),
        };
        let accepted = state.live_turns().filter(|turn| turn.is_accepted());
        let rally: Vec<_> = accepted.filter(|turn| turn.assignment.item == assignment.item).collect();
        let last_call = rally.last().and_then(|turn| turn.call.as_ref());
        let last_green = rally.iter().rfind(|turn| matches!(turn.kind(), TurnKind::Green | TurnKind::Red));
        let warnings = last_green.iter().flat_map(|turn| &turn.call).flat_map(|call| &call.doubts);
        let item = match rally.last() {
            Some(red) if assignment.kind == TurnKind::Green => Some(crate::policy::behaviour(state, red)),
            _ => assignment
                .item
                .and_then(|index| state.items.get(index as usize))
                .map(|item| item.title.as_str()),
        };
        let titles = |closed| {
            let items = state.items.iter().filter(move |item| item.closed == closed && !item.skipped);
            items.map(|item| item.title.clone()).collect::<Vec<_>>()
        };
        let own_last = state
            .turns
            .iter()
            .rfind(|earlier| earlier.number < turn.number && earlier.assignment.player == assignment.player);
        let files_moved = |turn: &Turn| {
            turn.after != state.tree && feedback.as_ref().is_none_or(|said| said.undone.is_empty())
        };
        let values = context! {
            player => assignment.player.clone(),
            fresh => !state.player(&assignment.player).is_some_and(|player| player.briefed),
            task => task.cloned(),
            replies => state.replies(),
            follow_ups => state.follow_ups.clone(),
            command => state.spec.test_command.clone(),
            attempt => assignment.attempt,
            rounds => state.spec.rounds,
            item => item.map(str::to_owned),
            further => !rally.is_empty(),
            done => titles(true),
            open => titles(false),
            failing => last_call.map(|call| call.failing.clone()).unwrap_or_default(),
            warnings => warnings.map(ToString::to_string).collect::<Vec<_>>(),
            mutants => last_call.iter().flat_map(|call| &call.mutants.alive).take(MUTANTS_TOLD).map(ToString::to_string).collect::<Vec<_>>(),
            is_question => feedback.as_ref().is_some_and(|said| said.is_question),
            debts => last_call.iter().flat_map(|call| &call.debts).map(ToString::to_string).collect::<Vec<_>>(),
            team => state.spec.has_team(),
            job => state.delegations.iter().find(|job| job.done_in.is_none()).map(|job| job.task.clone()),
            reports => reports(state),
            conflicts => state.merging.as_ref().map(|merging| merging.conflicts.clone()),
            allow_test_changes => allow_test_changes,
            changes_tests => state.changes_tests.clone(),
            known_failures => state.known_failures.clone(),
            messages => if assignment.kind.takes_messages() { state.messages.clone() } else { Vec::new() },
            interrupted => own_last.is_some_and(|last| last.was_interrupted() && !last.rewound && last.left.as_ref() != Some(&last.before)),
            files_moved => own_last.is_some_and(files_moved),
            feedback => feedback.as_ref().map(|said| said.call.trim_end().to_owned()),
            output => feedback.as_ref().map(|said| said.output.trim_end().to_owned()),
            undone => feedback.as_ref().map(|said| said.undone.clone()),
            kept => feedback.as_ref().map(|said| said.kept.clone()),
        };
        let is_leads = state.spec.has_team() && assignment.kind == TurnKind::Repair;
        self.render(&format!("{}.md", if is_leads { "lead" } else { assignment.kind.name() }), values)
    }
}

/// What the workers said since the Lead last spoke.
fn reports(state: &RunState) -> Vec<String> {
    let spoke = state.live_turns().rfind(|turn| turn.kind() == TurnKind::Repair && turn.after.is_some());
    let jobs = state.delegations.iter().filter(|job| spoke.is_some_and(|turn| job.asked_in == turn.number));
    let report = |turn: &Turn| {
        let player = &turn.assignment.player;
        match &turn.call {
            Some(call) if call.verdict() == Verdict::Foul => {
                format!(
                    "What {player} did against the rules was set aside, and the rest stays. {}",
                    call.feedback().trim_end()
                )
            }
            _ => format!("{player} reports: {}", turn.signals.summary.as_deref().unwrap_or_default()),
        }
    };
    jobs.filter_map(|job| state.turn(job.done_in?)).map(report).collect()
}

impl From<minijinja::Error> for Error {
    fn from(error: minijinja::Error) -> Self {
        Self::new(ErrorCode::Parse, format!("A prompt template is broken: {error}."))
            .next("Mend or remove that file in .umpire/prompts.")
    }
}
