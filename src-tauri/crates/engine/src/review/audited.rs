//! What an audit learns of the user's approvals, and its commits as a review.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use umpire_git::{Commit, Repo, TreeId};
use umpire_referee::{AuditedCommit, Call, CallRule, CheckResult, Verdict};

use super::concerns::{self, gist};
use super::lines::{Passage, Texts};
use super::page::{code, headline, in_brief, item_id};
use super::{Gathered, Reviewer};
use crate::commit::message::{REVERTED, UNDER_REVIEW};
use crate::error::{ErrorCode, Result};
use crate::model::{
    Concern, ConcernKind, Evidence, ItemState, Review, ReviewItem, ReviewOf, ReviewedTask, TaskStanding,
};
use crate::store::Store;
use crate::text::one_line;

/// Says that nothing is open of what the referee found in one run, for as long as those lines stay.
#[derive(Default, Serialize, Deserialize)]
struct Settlement {
    gists: Vec<String>,
    passages: Vec<Passage>,
}

/// The settlements of the runs that some commits name.
#[derive(Default)]
pub struct Settlements(HashMap<String, Vec<String>>);

impl Reviewer {
    /// For every run whose commits are in place and for review: its settlement, unless something is open.
    async fn settlements(&self, all: &Gathered) -> Result<HashMap<String, Option<Settlement>>> {
        let (review, mut settlements) = (self.page(all).await?, HashMap::new());
        let states: HashMap<_, _> = review.items.iter().map(|item| (&item.id, item.state)).collect();
        for (job, digest) in
            all.jobs.iter().flat_map(|job| job.standing.iter().map(move |digest| (job, digest)))
        {
            let found = digest.concerns.iter().filter(|raised| raised.rule.is_some());
            let mut settlement =
                Settlement { gists: found.map(|raised| raised.gist.clone()).collect(), passages: Vec::new() };
            // A later run may have taken an item over, so all of the task's count.
            let codes = job
                .concerns
                .iter()
                .filter(|(_, raised)| raised.rule.is_some())
                .map(|(key, raised)| code(key, raised));
            let mut is_settled = true;
            for code in codes {
                is_settled &= states.get(&item_id(job, &code)) != Some(&ItemState::Open);
                let approval = all.decisions.approvals.get(&code);
                settlement
                    .passages
                    .extend(approval.into_iter().flat_map(|approval| approval.passages.clone()));
            }
            if digest.was_for_review {
                settlements.insert(digest.run.clone(), is_settled.then_some(settlement));
            }
        }
        Ok(settlements)
    }

    /// Copies the settlements into the repository, for an audit on another machine. Gives their runs.
    pub(super) async fn share_approvals(&self) -> Result<Vec<String>> {
        let mut settled = Vec::new();
        for (run, settlement) in self.settlements(&self.gather().await?).await? {
            let text = settlement.map(|settlement| serde_json::to_string(&settlement)).transpose()?;
            self.repo.door().set_approval(&run, text.as_deref()).await?;
            settled.extend(text.map(|_| run));
        }
        Ok(settled)
    }
}

impl Settlements {
    /// `tip` is the tree that the commits lead to. With `shared`, what the repository says of a run counts
    /// where this data folder knows nothing of it.
    pub(crate) async fn read(
        store: &Store,
        repo: &Repo,
        commits: &[Commit],
        tip: &TreeId,
        shared: bool,
    ) -> Result<Self> {
        let mut known: HashMap<String, Option<Settlement>> = HashMap::new();
        let is_for_review = |commit: &&Commit| commit.trailer("Umpire-Call").any(|call| call == "review");
        let runs: Vec<_> = commits.iter().filter(is_for_review).flat_map(runs_under_review).collect();
        for run in runs {
            if known.contains_key(run) {
                continue;
            }
            match Reviewer::open(store, &ReviewOf::Run { run: run.into() }).await {
                Ok(reviewer) => {
                    let reviewer = reviewer.for_deciding().await?;
                    known.extend(reviewer.settlements(&reviewer.gather().await?).await?);
                }
                Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::InvalidInput) => {
                    let text = if shared { repo.approval(run).await? } else { None };
                    known.insert(run.into(), text.and_then(|text| serde_json::from_str(&text).ok()));
                }
                Err(error) => return Err(error),
            }
            known.entry(run.into()).or_default();
        }
        let passages: Vec<_> = known.values().flatten().flat_map(|settlement| &settlement.passages).collect();
        let texts = Texts::read(repo, tip, passages.into_iter()).await?;
        let standing = known.into_iter().filter_map(|(run, settlement)| {
            settlement
                .filter(|settlement| texts.are_as_seen(&settlement.passages))
                .map(|settlement| (run, settlement.gists))
        });
        Ok(Self(standing.collect()))
    }

    /// Whether the user has approved all that this commit is for review for.
    pub fn cover(&self, commit: &Commit, call: &Call) -> bool {
        // A squash also names the work that was reverted before it.
        let runs = runs_under_review(commit)
            .into_iter()
            .filter(|run| commit.trailer(REVERTED).all(|gone| gone != *run));
        let gists: Option<Vec<_>> = runs.map(|run| self.0.get(run)).collect();
        // A finding in a file that the run did not make is of an edit to its commit.
        let mut own = call
            .warnings
            .iter()
            .filter(|found| found.file.is_some() && found.rule != CallRule::CalledForReview);
        call.verdict() == Verdict::Review
            && gists.is_some_and(|gists| {
                commit.trailer("Umpire-Run").next().is_some()
                    && own.all(|found| gists.iter().any(|gists| gists.contains(&gist(found))))
            })
    }
}

fn runs_under_review(commit: &Commit) -> Vec<&str> {
    let named: Vec<_> = commit.trailer(UNDER_REVIEW).collect();
    if named.is_empty() { commit.trailer("Umpire-Run").collect() } else { named }
}

/// One commit, as an audit has called it.
pub struct AuditedEntry<'a> {
    pub commit: &'a AuditedCommit,
    /// Its message between the subject and the trailers, which says how it is proved.
    pub body: String,
    pub notes: Vec<String>,
}

impl Review {
    pub fn of_audit(range: &str, entries: &[AuditedEntry]) -> Self {
        let (mut items, mut tasks) = (Vec::new(), Vec::new());
        for AuditedEntry { commit, body, notes } in entries {
            let (call, id) = (&commit.call, commit.commit.short().to_owned());
            let standing = match call.verdict() {
                _ if commit.reverted => TaskStanding::Reverted,
                Verdict::Accepted if !call.evidence.dependencies.is_empty() => TaskStanding::NeedsYou,
                Verdict::Accepted if call.proofs().is_empty() => TaskStanding::Accepted,
                Verdict::Accepted => TaskStanding::Proved,
                _ if commit.accepted => TaskStanding::Approved,
                Verdict::Review => TaskStanding::NeedsYou,
                _ => TaskStanding::Failed,
            };
            let refusals = call.fouls.iter().chain(&call.shortfalls).map(|found| Concern {
                kind: ConcernKind::Failed,
                title: call.verdict().to_string(),
                detail: found.message.clone(),
                ..concerns::of_finding(found, false).concern
            });
            let reviews = call.warnings.iter().map(|found| concerns::of_finding(found, false).concern);
            let dependencies = call.evidence.dependencies.iter().map(concerns::of_dependency);
            items.extend(refusals.chain(reviews).chain(dependencies).filter(|_| !commit.reverted).map(
                |concern| ReviewItem {
                    id: id.clone(),
                    task: id.clone(),
                    run: None,
                    state: if standing == TaskStanding::Approved {
                        ItemState::Approved
                    } else {
                        ItemState::Open
                    },
                    answer: None,
                    actions: Vec::new(),
                    concern,
                },
            ));
            let evidence = Evidence {
                tests: call.proofs(),
                mutants_killed: call.mutants.killed,
                mutants_alive: call.mutants.alive.clone(),
                ..Evidence::default()
            };
            let unchecked = call.checks.iter().filter(|check| check.result == CheckResult::NotChecked);
            let remarks = (notes.iter().cloned())
                .chain(
                    body.lines()
                        .filter(|line| !line.trim().is_empty())
                        .map(|line| format!("It says: {}", line.trim())),
                )
                .chain(call.allowed.iter().map(|found| format!("Allowed: {}", one_line(&found.to_string()))))
                .chain(
                    unchecked
                        .map(|check| format!("Not checked: {}. {}", check.title, one_line(&check.detail))),
                );
            tasks.push(ReviewedTask {
                title: commit.subject.clone(),
                line: Vec::from_iter(in_brief(&evidence)).join(" · "),
                run: None,
                commits: Vec::new(),
                files: Vec::new(),
                remarks: remarks.collect(),
                can_revert: false,
                id,
                standing,
                evidence,
            });
        }
        items.sort_by_key(|item| {
            (!item.is_open(), item.concern.kind != ConcernKind::Failed, item.concern.kind)
        });
        Self { headline: headline(&tasks, "commit"), title: range.into(), items, tasks, ..Self::default() }
    }
}
