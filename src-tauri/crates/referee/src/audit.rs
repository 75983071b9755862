//! Judges commits again, in a scratch checkout.

use serde::Serialize;
use umpire_git::{Commit, CommitId, TreeId};

use crate::call::Sheet;
use crate::error::Result;
use crate::gather::suite::Outlet;
use crate::{
    Allowances, Call, CallRule, CheckId, CheckResult, Io, Phase, Referee, RefereeError, Standing, Turn,
};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditedCommit {
    pub commit: CommitId,
    pub subject: String,
    /// What its trailer or subject claims. `None` for any other commit, which need only pass its tests.
    pub phase: Option<Phase>,
    pub accepted: bool,
    /// Its trailer says that the user overruled the call. Anyone can write a trailer.
    pub overruled: bool,
    /// The earlier tests that its trailers say it was allowed to change.
    pub changed_tests: Vec<String>,
    /// For a commit without a phase: whether its new tests fail on its parent's code. `None` if it has none.
    pub failed_before: Option<bool>,
    pub passes_now: bool,
    pub call: Call,
}

/// Takes commits oldest first, so that each one's result serves as the next one's baseline.
pub struct Auditor {
    referee: Referee,
    last: Option<Standing>,
}

impl Auditor {
    pub fn new(referee: Referee) -> Auditor {
        Auditor { referee, last: None }
    }

    pub async fn audit(&mut self, commit: &Commit, io: Io) -> Result<AuditedCommit> {
        let outlet = Outlet::from(io);
        let parent = match commit.parents.first() {
            Some(parent) => self.referee.repo.tree_of(parent.as_str()).await?,
            None => self.referee.repo.empty_tree().await?,
        };
        let before = match self.last.take().filter(|last| last.tree == parent) {
            Some(last) => last,
            None => self.baseline(&parent, &outlet).await?,
        };
        let trailers = |name| commit.trailer(name).map(str::to_owned).collect::<Vec<_>>();
        // A merge brings in other commits, which answer for their own changes.
        let phase = claimed_phase(commit).filter(|_| commit.parents.len() < 2);
        let allowances = match phase {
            Some(_) => Allowances {
                known_failures: trailers("Umpire-Known-Failure"),
                changed_tests: trailers("Umpire-Changed-Test"),
                runner_upgrade: commit
                    .trailer("Umpire-Phase")
                    .any(|phase| phase.eq_ignore_ascii_case("upgrade")),
                ..Allowances::default()
            },
            None => Allowances {
                known_failures: before.failing(),
                allow_test_changes: true,
                requires_new_test: true,
                ..Allowances::default()
            },
        };
        self.referee = self.referee.in_scratch(&commit.tree, &outlet).await?;
        let turn = Turn {
            phase: phase.unwrap_or(Phase::Repair),
            before: &before,
            after: &commit.tree,
            allowances: &allowances,
        };
        let ruling = self.referee.rule(turn, &outlet).await?;
        // A set-up turn runs no tests, so it leaves nothing to compare with.
        self.last = Some(ruling.standing).filter(|_| phase != Some(Phase::Setup));

        let mut call = ruling.call;
        let failed_before = if phase.is_none() { take_evidence_of_tests(&mut call) } else { None };
        Ok(AuditedCommit {
            commit: commit.id.clone(),
            subject: commit.subject.clone(),
            phase,
            accepted: call.accepted(),
            overruled: commit.trailer("Umpire-Call").any(|call| call.eq_ignore_ascii_case("overruled")),
            changed_tests: allowances.changed_tests,
            failed_before,
            passes_now: call.exit_code == Some(0) && call.failing.is_empty(),
            call,
        })
    }

    async fn baseline(&mut self, tree: &TreeId, outlet: &Outlet) -> Result<Standing> {
        if *tree == self.referee.repo.empty_tree().await? {
            return Ok(Standing::empty(tree.clone()));
        }
        self.referee = self.referee.in_scratch(tree, outlet).await?;
        match self.referee.take_baseline(tree, outlet).await {
            // The commit may be the one that brings the test script.
            Err(RefereeError::CouldNotStart { .. }) => Ok(Standing::empty(tree.clone())),
            baseline => Ok(baseline?.standing),
        }
    }
}

fn claimed_phase(commit: &Commit) -> Option<Phase> {
    let named =
        |name: &str| Phase::from_name(name).or(name.eq_ignore_ascii_case("upgrade").then_some(Phase::Repair));
    if let Some(phase) = commit.trailer("Umpire-Phase").find_map(named) {
        return Some(phase);
    }
    let (author, rest) = commit.subject.split_once(": ")?;
    let subjects = [
        ("Add failing test for ", Phase::Red),
        ("Implement minimum code for ", Phase::Green),
        ("Pin ", Phase::Pin),
        ("Set up tests", Phase::Setup),
    ];
    match author {
        "Refactor" => Some(Phase::Refactor),
        "Player One" | "Player Two" => {
            subjects.iter().find(|(start, _)| rest.starts_with(start)).map(|(_, phase)| *phase)
        }
        _ => None,
    }
}

/// An ordinary commit need not bring a test, so that check is reported and not held against it.
fn take_evidence_of_tests(call: &mut Call) -> Option<bool> {
    let check = call.checks.iter().position(|check| check.id == CheckId::NewTestFailedBefore)?;
    let result = call.checks[check].result;
    if result != CheckResult::Broken {
        return (result == CheckResult::Held).then_some(true);
    }
    let passed_before = call.cites(CallRule::NewTestPasses);
    let mut sheet = Sheet::reopen(call.clone());
    sheet.call.checks.remove(check);
    sheet
        .call
        .shortfalls
        .retain(|found| !matches!(found.rule, CallRule::NewTestPasses | CallRule::NoNewTest));
    sheet.success = Some(
        if passed_before {
            "The tests pass, and its new ones passed before it too."
        } else {
            "The tests pass. It adds none."
        }
        .into(),
    );
    *call = sheet.into_call();
    passed_before.then_some(false)
}
