//! The messages of a run's commits, whose trailers record how each was called.

use umpire_git::{Commit, FileChange, folded_trailer};
use umpire_process::Secrets;
use umpire_referee::{Call, CallRule, Finding, Phase, Verdict};

use super::account::{Account, wrapped};
use super::is_of_run;
use super::subject::{Form, Style, Subject, shortened};
use crate::model::{Evidence, RunState, Turn, TurnKind, Work};
use crate::policy::{self, PLAYER_ONE, Terms};
use crate::text::one_line;

/// The trailer of a commit that holds only what a hook changed.
pub(crate) const HOOKS_CHANGES: (&str, &str) = ("Umpire-Changed-By", "hook");

const BODY_WIDTH: usize = 72;
/// Names a run whose work a commit takes out.
pub(crate) const REVERTED: &str = "Umpire-Reverted";
/// In a loop's squash, names each run that had a commit for review.
pub(crate) const UNDER_REVIEW: &str = "Umpire-Review-Of";

const MOST_REASONS: usize = 10;
const REASON_BYTES: usize = 300;

/// A message before it is put into the project's form.
pub(crate) struct Message {
    subject: Subject,
    body: Vec<String>,
    trailers: Vec<(String, String)>,
}

impl Message {
    /// Secrets are masked here, before a form can cut one or change its case.
    fn new<'a>(
        subject: Subject,
        body: &[String],
        trailers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let secrets = Secrets::from_env();
        let clean = |text: &str| one_line(&secrets.mask(text));
        Self {
            subject: Subject {
                own: clean(&subject.own),
                description: clean(&subject.description),
                ..subject
            },
            body: body.iter().map(|line| clean(line)).collect(),
            trailers: trailers.into_iter().map(|(name, value)| (name.into(), clean(value))).collect(),
        }
    }

    /// Like that of a task with this title, to try the hooks with.
    pub fn trial(title: &str) -> Self {
        Self::new(
            Subject::of_task(title, "fix"),
            &[],
            [("Umpire-Phase", "repair"), ("Umpire-Call", "accepted")],
        )
    }

    pub fn is_merge(&self) -> bool {
        self.subject.phase == TurnKind::Merge.name()
    }

    /// `more` holds the project's own trailers.
    pub fn written(&self, form: &Form, more: &[String]) -> Result<String, minijinja::Error> {
        let mut paragraphs = vec![self.subject.written(form)?];
        // Linters pass a merge that is worded as git words one.
        if self.is_merge() && form.style == Style::Own && form.width.is_some() {
            paragraphs[0] = format!("Merge branch '{}'", self.subject.own.trim_start_matches("Merge "));
        }
        let width = form.line_width();
        let body = self.body.iter().flat_map(|line| wrapped(line, BODY_WIDTH));
        let body = body.map(|line| match width.filter(|width| line.len() > *width) {
            Some(width) => shortened(&line, width).to_owned(),
            None => line,
        });
        paragraphs.push(body.collect::<Vec<_>>().join("\n"));
        let mut trailers = self.trailers.clone();
        for (name, value) in more.iter().filter_map(|line| line.split_once(": ")) {
            let trailer = (name.to_owned(), one_line(value));
            trailers.extend((!trailers.contains(&trailer)).then_some(trailer));
        }
        let line = |(name, value): &(String, String)| {
            folded_trailer(name, value, width.unwrap_or(usize::MAX)) + "\n"
        };
        paragraphs.push(trailers.iter().map(line).collect());
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        Ok(paragraphs.join("\n\n"))
    }
}

/// Like the run's next commit.
pub(crate) fn sample(state: &RunState) -> Message {
    let mut message = Message::trial(&state.title);
    if matches!(state.spec.work, Work::Pair(_)) {
        let own = format!("{PLAYER_ONE}: Add failing test for {}", message.subject.own);
        message.subject = of_play(state, own, TurnKind::Red, PLAYER_ONE);
    } else {
        message.subject = of_task(state, &message.subject.own);
    }
    message
}

/// What an audit needs to repeat a turn's call, beyond the run's state.
#[derive(Default)]
pub(crate) struct Grounds {
    /// The sentences of the task that name a case in the turn's code.
    pub cases: Vec<String>,
    /// The task's own verify command failed before the task.
    pub is_verified: bool,
    /// What the commit changes.
    pub files: Vec<FileChange>,
}

pub(crate) fn of_turn(state: &RunState, turn: &Turn, is_accepted: bool, grounds: &Grounds) -> Message {
    let Terms { commit, judging, .. } = policy::terms(state, turn);
    let (phase, allowances) = (commit.phase, judging.allowances);
    let terms = state.spec.options.task.as_ref();
    let call = match &turn.call {
        _ if !is_accepted => "overruled",
        Some(call) if call.verdict() == Verdict::Review => "review",
        Some(call) if call.lacks_evidence() => "not-verified",
        Some(_) if state.spec.test_command.is_some() || phase == Phase::Setup => "accepted",
        _ => "not-verified",
    };
    let is_upgrade = terms.is_some_and(|terms| terms.runner_upgrade) && turn.kind() != TurnKind::Strengthen;
    let number = turn.number.to_string();
    let mut trailers = vec![
        ("Umpire-Phase", if is_upgrade { "upgrade" } else { phase.name() }),
        ("Umpire-Agent", &commit.agent),
        ("Umpire-Call", call),
        ("Umpire-Run", &state.id),
        ("Umpire-Turn", &number),
    ];
    trailers.extend(terms.map(|terms| ("Umpire-Task", terms.id.as_str())));
    trailers.extend(commit.trailers.iter().map(|(name, value)| (*name, value.as_str())));
    // A task that stands alone may leave a suite that never passed as it was.
    let is_excused = |call: &Call| {
        call.stands()
            && call.exit_code.is_some_and(|code| code != 0)
            && call.failing.is_empty()
            && call.flaky.is_empty()
    };
    let is_repair = phase == Phase::Repair;
    let facts = [
        (allowances.allow_test_changes && !allowances.is_plain_merge, "Umpire-Test-Changes", "allowed"),
        (allowances.requires_new_test, "Umpire-New-Test", "required"),
        (is_repair && grounds.is_verified, "Umpire-Evidence", "verify"),
        (
            is_repair && terms.is_some() && turn.call.as_ref().is_some_and(is_excused),
            "Umpire-Suite",
            "excused",
        ),
    ];
    trailers.extend(facts.into_iter().filter(|(holds, ..)| *holds).map(|(_, name, value)| (name, value)));
    let reasons = reasons(turn.call.iter().filter(|_| call == "review").flat_map(|call| &call.warnings));
    let lists = [
        ("Umpire-Review", &reasons),
        ("Umpire-Known-Failure", &allowances.known_failures),
        ("Umpire-Changed-Test", &allowances.changed_tests),
        ("Umpire-Frozen", &allowances.frozen),
        ("Umpire-Case", &grounds.cases),
    ];
    for (name, values) in lists {
        trailers.extend(values.iter().map(|value| (name, value.as_str())));
    }
    let subject = of_play(state, commit.subject.clone(), commit.kind, &commit.player);
    let body = if commit.merging.is_some() { Vec::new() } else { account(turn, phase, &grounds.files) };
    Message::new(subject, &body, trailers)
}

fn account(turn: &Turn, phase: Phase, files: &[FileChange]) -> Vec<String> {
    let Some(call) = &turn.call else { return Account { files, ..Account::default() }.lines() };
    let (criteria, dependencies) = (&call.evidence.criteria, &call.evidence.dependencies);
    let failing = if phase == Phase::Red { &call.new_tests[..] } else { &[] };
    Account { files, dependencies, criteria, tests: &call.proofs(), failing }.lines()
}

/// One line each, which ends with its rule.
fn reasons<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<String> {
    let line = |finding: &Finding| {
        let message =
            shortened(&one_line(&Secrets::from_env().mask(&finding.message)), REASON_BYTES).to_owned();
        Finding { message, change: None, ..finding.clone() }.to_string()
    };
    findings.take(MOST_REASONS).map(line).collect()
}

pub(crate) fn of_hooks_changes(run: &str) -> Message {
    let trailers = [("Umpire-Phase", "repair"), HOOKS_CHANGES, ("Umpire-Run", run)];
    Message::new(Subject::of_task("Take the changes of a commit hook", "style"), &[], trailers)
}

/// For the one commit that stands for these.
pub(crate) fn of_squash(state: &RunState, commits: &[Commit], files: &[FileChange]) -> Message {
    let is_by_hooks = |commit: &Commit| commit.trailer(HOOKS_CHANGES.0).any(|by| by == HOOKS_CHANGES.1);
    let is_played =
        |commit: &&Commit| is_of_run(commit, &state.id) && commit.parents.len() == 1 && !is_by_hooks(commit);
    let played: Vec<_> = commits.iter().filter(is_played).collect();
    let made =
        |turn: &&Turn| matches!((&turn.commit, played.as_slice()), (Some(own), [only]) if own.id == only.id);
    let (subject, mut body) = match state.turns.iter().find(made) {
        Some(turn) => (of_turn(state, turn, true, &Grounds::default()).subject, Vec::new()),
        None => (
            of_task(state, &state.title),
            played.iter().map(|commit| format!("- {}", commit.subject)).collect(),
        ),
    };
    let Evidence { dependencies, criteria, tests, .. } = &state.results.evidence;
    body.extend((!body.is_empty()).then(String::new));
    body.extend(Account { files, dependencies, criteria, tests, failing: &[] }.lines());
    // A later turn may have proved the criterion. The run's own reasons have those that are still open.
    let ending = format!("[{}]", CallRule::UnprovedCriterion);
    let is_of_criterion = |reason: &str| !criteria.is_empty() && reason.ends_with(&ending);
    let is_settled = |commit: &Commit| {
        let reasons: Vec<_> = commit.trailer("Umpire-Review").collect();
        !reasons.is_empty() && reasons.into_iter().all(is_of_criterion)
    };
    // The weakest call stands for the whole.
    let called = |call: &str| {
        commits
            .iter()
            .any(|commit| commit.trailer("Umpire-Call").any(|value| value == call) && !is_settled(commit))
    };
    let reasons = reasons(state.results.reviews.iter());
    let holds = |call: &&str| called(call) || *call == "review" && !reasons.is_empty();
    let call = ["overruled", "review", "not-verified"].into_iter().find(holds).unwrap_or("accepted");
    let is_upgrade = state.spec.options.task.as_ref().is_some_and(|terms| terms.runner_upgrade);
    let phase = if is_upgrade { "upgrade" } else { "repair" };
    let mut trailers = vec![("Umpire-Phase", phase), ("Umpire-Call", call)];
    trailers.extend(reasons.iter().map(|reason| ("Umpire-Review", reason.as_str())));
    for (name, value) in played.iter().flat_map(|commit| &commit.trailers) {
        let trailer = (name.as_str(), value.as_str());
        // A hook gives each commit a `Change-Id` of its own.
        if !matches!(trailer.0, "Umpire-Phase" | "Umpire-Call" | "Umpire-Turn" | "Change-Id")
            && !is_of_criterion(value)
            && !trailers.contains(&trailer)
        {
            trailers.push(trailer);
        }
    }
    // A review and an audit find the work of a loop's tasks by these.
    for commit in commits.iter().filter(|commit| !is_of_run(commit, &state.id)) {
        let is_open = commit.trailer("Umpire-Call").any(|call| call == "review") && !is_settled(commit);
        let kept = ["Umpire-Run", REVERTED].into_iter().chain(is_open.then_some("Umpire-Review"));
        let kept = kept.flat_map(|name| commit.trailer(name).map(move |value| (name, value)));
        let reviewed = commit.trailer("Umpire-Run").filter(|_| is_open).map(|run| (UNDER_REVIEW, run));
        for trailer in kept.chain(reviewed) {
            trailers.extend((!trailers.contains(&trailer)).then_some(trailer));
        }
    }
    Message::new(subject, &body, trailers)
}

/// The parts of a subject that is in Umpire's own form.
fn of_play(state: &RunState, own: String, kind: TurnKind, player: &str) -> Subject {
    let whole = Subject { phase: kind.name(), player: player.into(), ..of_task(state, &own) };
    let said = own.split_once(": ").map_or(own.as_str(), |(_, said)| said);
    let (kind, description) = match kind {
        TurnKind::Red | TurnKind::Pin | TurnKind::Setup => ("test", said.into()),
        TurnKind::Strengthen => ("test", own.replacen(": ", " ", 1)),
        TurnKind::Green => ("feat", said.replacen("minimum code for ", "", 1)),
        TurnKind::Refactor => ("refactor", said.into()),
        TurnKind::Merge => ("chore", said.into()),
        _ => return whole,
    };
    Subject { kind: kind.into(), description, ..whole }
}

fn of_task(state: &RunState, title: &str) -> Subject {
    let terms = state.spec.options.task.as_ref();
    let otherwise = match (&state.spec.work, terms) {
        (Work::Pair(_) | Work::Plan(_), _) => "feat",
        (_, Some(terms)) if terms.requires_new_test => "feat",
        (_, Some(_)) => "chore",
        (_, None) => "fix",
    };
    Subject {
        task: terms.map(|terms| terms.id.clone()).unwrap_or_default(),
        ..Subject::of_task(title, otherwise)
    }
}
