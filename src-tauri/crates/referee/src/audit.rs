//! Judges commits again, in a scratch checkout.

use std::collections::HashMap;

use serde::Serialize;
use umpire_git::{Commit, CommitId, TreeId};

use crate::call::Sheet;
use crate::error::Result;
use crate::gather::suite::SharedIo;
use crate::{
    Allowances, AnyProof, Call, CallRule, CalledTurn, ChallengeEnd, CheckId, CheckResult, Finding,
    HopelessSuite, Inherited, Io, Phase, ProjectSuite, Referee, RefereeError, TreeFacts, TurnToCall,
    Unchanged,
};

/// In the body of a run's commit. What follows it holds names that a player chose, and is no part of the task.
pub const ACCOUNT_HEADING: &str = "What was done:";

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditedCommit {
    pub commit: CommitId,
    pub subject: String,
    /// What its trailer or subject claims. `None` for any other commit, which is judged as a repair.
    pub phase: Option<Phase>,
    pub accepted: bool,
    /// Its trailer says that the user overruled the call. Anyone can write a trailer.
    pub overruled: bool,
    /// It is for review, and the user has approved all its reasons. The caller finds that out.
    pub approved: bool,
    /// It is for review, and a later commit of the audit takes it out again.
    pub reverted: bool,
    /// The earlier tests that its trailers say it was allowed to change.
    pub changed_tests: Vec<String>,
    /// For a commit without a phase: whether its new tests fail on its parent's code. `None` if it has none.
    pub failed_before: Option<bool>,
    pub passes_now: bool,
    pub call: Call,
}

/// Takes commits oldest first, so that each one's result serves as the next one's baseline.
pub struct Auditor {
    tests: Bench,
    /// The project's own suite, where the test command is another.
    suite: Option<Bench>,
    /// For the commits that claim no phase.
    allows_test_changes: bool,
    /// Each commit that only takes out earlier ones of the audit, with those.
    reverts: HashMap<CommitId, Vec<CommitId>>,
    /// What failed before each of those.
    failed_before: HashMap<CommitId, Vec<String>>,
}

impl Auditor {
    pub fn new(referee: Referee, suite: Option<Referee>, allows_test_changes: bool) -> Auditor {
        let bench = |referee| Bench { referee, last: None };
        let (reverts, failed_before) = Default::default();
        Auditor {
            tests: bench(referee),
            suite: suite.map(bench),
            allows_test_changes,
            reverts,
            failed_before,
        }
    }

    /// A trailer is only a claim, so each revert is made again and compared.
    pub async fn find_reverts(&mut self, commits: &[Commit]) -> Result<()> {
        let repo = &self.tests.referee.repo;
        for (at, commit) in commits.iter().enumerate() {
            // Runs outlive a rebase, as the ids of their commits do not.
            let runs: Vec<_> = commit.trailer("Umpire-Reverted").collect();
            let is_named = |other: &&Commit| {
                other.parents.len() == 1 && other.trailer("Umpire-Run").any(|run| runs.contains(&run))
            };
            let named: Vec<_> =
                commits[..if runs.is_empty() { 0 } else { at }].iter().filter(is_named).collect();
            let (false, [parent]) = (named.is_empty(), &commit.parents[..]) else { continue };
            let mut tree = repo.tree_of(parent.as_str()).await?;
            for other in named.iter().rev() {
                tree = repo
                    .merge(&tree, &other.tree, &repo.tree_of(other.parents[0].as_str()).await?)
                    .await?
                    .tree;
            }
            if tree == commit.tree {
                self.reverts.insert(commit.id.clone(), named.iter().map(|other| other.id.clone()).collect());
            }
        }
        Ok(())
    }

    pub async fn audit(&mut self, commit: &Commit, io: Io) -> Result<AuditedCommit> {
        let (shared_io, repo) = (SharedIo::from(io), self.tests.referee.repo.clone());
        let parent = match commit.parents.first() {
            Some(parent) => repo.tree_of(parent.as_str()).await?,
            None => repo.empty_tree().await?,
        };
        let before = self.tests.before(&parent, &shared_io).await?;
        // A merge brings in other commits, which answer for their own changes.
        let phase = claimed_phase(commit).filter(|_| commit.parents.len() < 2);
        let cases = values(commit, "Umpire-Case");
        let mut description = repo.description_of(commit).await?;
        description
            .truncate(description.find(&format!("\n{ACCOUNT_HEADING}\n")).unwrap_or(description.len()));
        let task = [vec![description], cases].concat().join("\n");
        let is_reverted = self.reverts.values().flatten().any(|id| *id == commit.id);
        if is_reverted {
            self.failed_before.insert(commit.id.clone(), before.failing());
        }
        // Like a merge, a revert holds nothing that an earlier commit did not.
        let reverted = self.reverts.get(&commit.id);
        let fail_again = reverted.into_iter().flatten().filter_map(|id| self.failed_before.get(id)).flatten();
        let (declared, is_merge) = (
            Allowances { task, ..declared_allowances(commit) },
            commit.parents.len() > 1 || reverted.is_some(),
        );
        let allowances = match phase {
            Some(_) => declared,
            None => Allowances {
                known_failures: before.failing().into_iter().chain(fail_again.cloned()).collect(),
                allow_test_changes: declared.allow_test_changes || self.allows_test_changes || is_merge,
                requires_new_test: !is_merge,
                is_plain_merge: is_merge,
                ..declared
            },
        };
        let turn = TurnToCall {
            phase: phase.unwrap_or(Phase::Repair),
            before: &before,
            after: &commit.tree,
            allowances: &allowances,
        };
        let CalledTurn { mut call, facts, .. } = self.tests.rule(turn, &shared_io).await?;
        let failed_before = if phase.is_none() { take_evidence_of_tests(&mut call) } else { None };
        if says(commit, "Umpire-Suite", "excused") {
            call = HopelessSuite { before: before.state(), after: facts.state() }.judge(call);
        }
        if let Some(suite) = &mut self.suite
            && turn.phase == Phase::Repair
            && call.stands()
            && ProjectSuite::is_wanted_beside(&before)
        {
            let before = &suite.before(&parent, &shared_io).await?;
            let allowances = &ProjectSuite::allowances(&allowances, before);
            let called = suite.rule(TurnToCall { before, allowances, ..turn }, &shared_io).await?;
            let command = &suite.referee.settings.command;
            call = ProjectSuite { command, ran: Ok((before.state(), &called)) }.judge(call);
        }
        if phase == Some(Phase::Repair) {
            call = judge_as_done(commit, &before, call);
        }
        if says(commit, "Umpire-Challenge", "conceded") {
            call = ChallengeEnd::Conceded { after_mend: false }.judge(call);
        }
        if says(commit, "Umpire-Call", "review") {
            call = Inherited(&declared_reviews(commit, &call)).judge(call);
        }
        let reverted = is_reverted && call.verdict() == crate::Verdict::Review;
        Ok(AuditedCommit {
            commit: commit.id.clone(),
            subject: commit.subject.clone(),
            phase,
            accepted: call.accepted() || reverted,
            approved: false,
            reverted,
            overruled: says(commit, "Umpire-Call", "overruled"),
            changed_tests: allowances.changed_tests,
            failed_before,
            passes_now: call.exit_code == Some(0) && call.failing.is_empty(),
            call,
        })
    }
}

/// One command's referee, and what it knows of the last commit.
struct Bench {
    referee: Referee,
    last: Option<TreeFacts>,
}

impl Bench {
    async fn before(&mut self, parent: &TreeId, shared_io: &SharedIo) -> Result<TreeFacts> {
        match self.last.take().filter(|last| last.tree == *parent) {
            Some(last) => Ok(last),
            None => self.test_tree(parent, shared_io).await,
        }
    }

    async fn rule(&mut self, turn: TurnToCall<'_>, shared_io: &SharedIo) -> Result<CalledTurn> {
        self.referee = self.referee.in_scratch(turn.after, shared_io).await?;
        let called = self.referee.rule(turn, shared_io).await?;
        // A set-up turn runs no tests, so it leaves nothing to compare with.
        self.last = Some(called.facts.clone()).filter(|_| turn.phase != Phase::Setup);
        Ok(called)
    }

    async fn test_tree(&mut self, tree: &TreeId, shared_io: &SharedIo) -> Result<TreeFacts> {
        if *tree == self.referee.repo.empty_tree().await? {
            return Ok(TreeFacts::empty(tree.clone()));
        }
        self.referee = self.referee.in_scratch(tree, shared_io).await?;
        match self.referee.run_tests_of(tree, shared_io).await {
            // The commit may be the one that brings the test script.
            Err(RefereeError::CouldNotStart { .. }) => Ok(TreeFacts::empty(tree.clone())),
            tested => Ok(tested?.facts),
        }
    }
}

fn values(commit: &Commit, trailer: &str) -> Vec<String> {
    commit.trailer(trailer).map(str::to_owned).collect()
}

fn says(commit: &Commit, trailer: &str, value: &str) -> bool {
    commit.trailer(trailer).any(|own| own.eq_ignore_ascii_case(value))
}

fn declared_allowances(commit: &Commit) -> Allowances {
    Allowances {
        known_failures: values(commit, "Umpire-Known-Failure"),
        changed_tests: values(commit, "Umpire-Changed-Test"),
        allow_test_changes: says(commit, "Umpire-Test-Changes", "allowed"),
        runner_upgrade: says(commit, "Umpire-Phase", "upgrade"),
        requires_new_test: says(commit, "Umpire-New-Test", "required"),
        frozen: values(commit, "Umpire-Frozen"),
        ..Allowances::default()
    }
}

/// A command is never taken from a commit's message, so a task's own are not run again.
fn judge_as_done(commit: &Commit, before: &TreeFacts, call: Call) -> Call {
    let is_task = commit.trailer("Umpire-Task").next().is_some();
    let is_verified = says(commit, "Umpire-Evidence", "verify");
    let mut call = AnyProof { before: before.state(), is_verified, is_task }.judge(call);
    if before.tree == commit.tree {
        call = Unchanged { is_task }.judge(call);
    }
    let mut sheet = Sheet::reopen(call);
    if is_task {
        // Its run has said which criteria that leaves without a proof.
        let ending = format!("[{}]", CallRule::UnprovedCriterion);
        if says(commit, "Umpire-Call", "review")
            && commit.trailer("Umpire-Review").any(|why| why.ends_with(&ending))
        {
            sheet.call.warnings.retain(|finding| finding.rule != CallRule::NoEvidence);
        }
        sheet
            .cannot_check(CheckId::TaskChecks, "An audit runs neither a task's verify command nor its lint.");
    }
    sheet.into_call()
}

/// The reasons in its trailers that the audit has not found itself, such as a player's dispute.
fn declared_reviews(commit: &Commit, call: &Call) -> Vec<Finding> {
    let mut reasons = values(commit, "Umpire-Review");
    reasons.retain(|reason| !call.warnings.iter().any(|own| reason.ends_with(&format!("[{}]", own.rule))));
    if reasons.is_empty() && call.warnings.is_empty() {
        reasons.push("It gives no reason.".into());
    }
    let finding =
        |reason| Finding::new(CallRule::CalledForReview, format!("Its run called for a review: {reason}"));
    reasons.into_iter().map(finding).collect()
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
