//! Tells a run's events as plain text, for the collaboration log and the terminal.

use std::collections::{BTreeMap, HashSet};

use umpire_git::LeftOut;
use umpire_referee::CheckResult;

use crate::model::{Assignment, RaceState, RunEvent, TurnKind, own_cost};
use crate::text::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Turns and calls.
    Calls,
    /// Also what the players say and do.
    Work,
    /// Also prompts and test output.
    Everything,
}

/// Turns one run's events into lines.
pub struct Narrator {
    detail: Detail,
    mid_line: bool,
    in_reply: bool,
    told_tools: HashSet<String>,
}

impl Narrator {
    pub fn new(detail: Detail) -> Self {
        Self { detail, mid_line: false, in_reply: false, told_tools: HashSet::new() }
    }

    /// The text to append for this event, which may be none.
    pub fn tell(&mut self, turn: u32, event: &RunEvent) -> String {
        let is_reply = matches!(event, RunEvent::Text { .. });
        let Some(mut text) = self.words(turn, event).filter(|text| !text.is_empty()) else {
            return String::new();
        };
        if is_reply && !self.in_reply && self.detail == Detail::Everything {
            text.insert_str(0, "--- Reply ---\n");
        }
        if !is_reply && !text.ends_with('\n') {
            text.push('\n');
        }
        if !is_reply && self.mid_line {
            text.insert(0, '\n');
        }
        self.in_reply = is_reply || (self.in_reply && !matches!(event, RunEvent::TurnStarted { .. }));
        self.mid_line = !text.ends_with('\n');
        text
    }

    fn words(&mut self, turn: u32, event: &RunEvent) -> Option<String> {
        let (work, everything) = (self.detail >= Detail::Work, self.detail == Detail::Everything);
        Some(match event {
            RunEvent::TurnStarted { assignment, agent, round, .. } => {
                self.told_tools.clear();
                format!(
                    "\n=== {} · {agent} ===",
                    heading(turn, assignment, round.unwrap_or(assignment.attempt))
                )
            }
            RunEvent::Prompt { text } if everything => format!("--- Prompt ---\n{text}"),
            RunEvent::Text { text } if work => text.clone(),
            RunEvent::Tool { update } if work && self.told_tools.insert(update.id.clone()) => {
                format!("  > {}", update.command.as_ref().unwrap_or(&update.title))
            }
            RunEvent::ApprovalSettled { title, outcome, .. } if work || !outcome.allows() => {
                format!("  {title}: {}", outcome.words())
            }
            RunEvent::Replied { files, signals, .. } => {
                let changed = (!files.is_empty())
                    .then(|| format!("Changed: {}\n", listed(files.iter().map(|file| &file.path))));
                let dependencies =
                    signals.dependencies.iter().map(|dependency| format!("New dependency: {dependency}\n"));
                changed
                    .into_iter()
                    .chain(dependencies)
                    .chain(signals.concedes.then(|| "It concedes.".into()))
                    .collect()
            }
            RunEvent::TestsStarted { command } => format!("Umpire runs: {command}"),
            RunEvent::TestOutput { text } if everything => format!("--- Test output ---\n{text}"),
            RunEvent::BaselineTaken { baseline, .. } if baseline.passed => {
                "Before the start, it passes.".into()
            }
            RunEvent::BaselineTaken { baseline, .. } if !baseline.failing.is_empty() => {
                format!("Failing before the start: {}", listed(baseline.failing.iter()))
            }
            RunEvent::Called { call, .. } => {
                let unmade = call.checks.iter().filter(|check| check.result == CheckResult::NotChecked);
                let unmade = unmade.filter(|_| call.stands());
                let lines = unmade.map(|check| format!("Not checked: {}. {}\n", check.title, check.detail));
                call.feedback() + &lines.collect::<String>()
            }
            RunEvent::Settled { commit: Some(commit), .. } => {
                format!("Committed {} {}", commit.id.short(), commit.subject)
            }
            RunEvent::LeftOut { files } => left_out(files),
            RunEvent::Uncharged { reason, .. } => format!("This turn uses up no round. {reason}"),
            RunEvent::WorkSetAside { aside } => {
                format!("{} {}: {}", aside.reason, aside.whereabouts(), listed(aside.files.iter()))
            }
            RunEvent::UserEdited { files, .. } if !files.is_empty() => {
                format!("Changed by no agent, and left as it is: {}", listed(files.iter()))
            }
            RunEvent::KnownFailuresAccepted { tests } => format!("Known failures: {}", listed(tests.iter())),
            RunEvent::ChecklistSet { items } => format!("Checklist:\n- {}", items.join("\n- ")),
            RunEvent::Overruled { turn, pardoned, .. } if !pardoned.is_empty() => {
                format!("You overruled the call on turn {turn}. Known failures: {}", listed(pardoned.iter()))
            }
            RunEvent::Overruled { turn, .. } => format!("You overruled the call on turn {turn}."),
            RunEvent::Rewound { turn, .. } => format!("Rewound to before turn {turn}."),
            RunEvent::UserMessage { text, .. } | RunEvent::FollowUp { text, .. } => format!("You: {text}"),
            RunEvent::Delegated { role, task } => format!("For {}: {task}", role.player()),
            RunEvent::Paused { reason, .. } => format!("Paused. {reason}"),
            RunEvent::TaskStarted { task, run: Some(run), .. } => format!("\n##### {task} · run {run}"),
            RunEvent::TaskEnded { task, end, .. } => {
                use crate::model::TaskResult::{Failed, Parked};
                let word = match end.result {
                    Failed => "failed",
                    Parked => "is parked",
                    _ => "is completed",
                };
                format!("##### {task} {word}: {}", end.summary)
            }
            RunEvent::AttemptEntered { attempt } => format!("{} is run {}.", attempt.name, attempt.run),
            RunEvent::Resumed => "Going on.".into(),
            RunEvent::Stalled { stalled: true } => {
                "The agent has been silent for a while. It may have stalled.".into()
            }
            RunEvent::Notice { text } => text.clone(),
            RunEvent::Finished { outcome } if everything => {
                format!(
                    "\n=== Result ===\n{} {}",
                    outcome.message,
                    outcome.next_step.as_deref().unwrap_or("")
                )
            }
            _ => return None,
        })
    }
}

pub fn heading(turn: u32, assignment: &Assignment, round: u32) -> String {
    let Assignment { player, kind, attempt, .. } = assignment;
    match kind {
        TurnKind::Repair if player == crate::policy::LEAD => format!("Round {round}: {player}"),
        TurnKind::Repair => format!("Round {round}"),
        TurnKind::Strengthen => "Stronger tests".into(),
        TurnKind::Challenge => "Challenge".into(),
        TurnKind::Mend => format!("Answer to the challenge, round {round}"),
        TurnKind::Withdrawal => "The disputed test is taken out".into(),
        TurnKind::Conclusion => "The work as a whole".into(),
        TurnKind::Closing => "Last message".into(),
        _ if *attempt > 1 => format!("Turn {turn}: {player}, {}, try {attempt}", kind.name()),
        _ => format!("Turn {turn}: {player}, {}", kind.name()),
    }
}

/// `is_partial` says that some who played reported none.
pub fn cost_words(cost: Option<f64>, is_partial: bool) -> String {
    match cost {
        Some(cost) if !is_partial => format!("${cost:.2}"),
        Some(cost) if cost >= 0.005 => format!("at least ${cost:.2}"),
        _ => "unknown".into(),
    }
}

/// A race's ranking in columns. Empty until there is one.
pub fn race_table(race: &RaceState) -> String {
    let head = ["", "Run", "Call", "Rivals' tests", "Mutants killed", "Lines", "Cost"].map(String::from);
    let rows = race.ranking.iter().map(|measure| {
        let ((passed, applying), mutants) =
            (measure.rivals_tests(), measure.mutants_killed + measure.mutants_alive);
        let others: usize = measure.rivals.iter().map(|rival| rival.tests.not_applying.len()).sum();
        let rivals = match (applying, others) {
            _ if measure.is_outdated => "changed since".into(),
            (0, 0) => "-".into(),
            (0, _) => "does not apply".into(),
            (_, 0) => format!("{passed} of {applying}"),
            _ => format!("{passed} of {applying}; {others} more do not apply"),
        };
        [
            race.name_of(&measure.run).into(),
            measure.run.clone(),
            measure.result.words().into(),
            rivals,
            if mutants == 0 || measure.is_outdated {
                "-".into()
            } else {
                format!("{} of {mutants}", measure.mutants_killed)
            },
            if measure.is_outdated { "-".into() } else { measure.lines.to_string() },
            cost_words(measure.usage.cost_usd, own_cost(measure.usage, measure.challenge_usage).is_none()),
        ]
    });
    let rows: Vec<_> = [head].into_iter().filter(|_| !race.ranking.is_empty()).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &[String; 7]| {
        let cells: String = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:width$}  ", width = width(column)))
            .collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

pub(crate) fn left_out(files: &BTreeMap<String, LeftOut>) -> String {
    let why = |why| match why {
        LeftOut::Untracked => "an untracked file of yours",
        LeftOut::Secret => "it looks like a secret",
        LeftOut::InSubmodule => "inside a submodule",
        LeftOut::Large => "over 10 MiB",
        LeftOut::Tangled => "mixed with your uncommitted lines",
    };
    let files: Vec<_> = files.iter().map(|(path, reason)| format!("{path} ({})", why(*reason))).collect();
    format!("Tested, but left out of the commits: {}.", listed(files.iter()))
}
