//! Takes a task's or a run's work out again, if the suite passes without it.

use umpire_git::{Purpose, Shift};

use super::approving::named;
use super::checking::{Planned, Role, ensure_passed, known_failures};
use super::committing::{move_to, shift};
use super::decisions::Decisions;
use super::jobs::Job;
use super::{Gathered, Reviewer};
use crate::commit::message::REVERTED;
use crate::error::{Error, Result};
use crate::model::{ApprovalMode, Reversal, Review};
use crate::text::listed;

/// The job that `id` names, and then those in place that depend on it.
fn with_dependants<'a>(all: &'a Gathered, review: &Review, id: &str) -> Result<Vec<&'a Job>> {
    let task = named(review, id)?.first().map_or(id.trim(), |item| &item.task);
    let is_it = |job: &&Job| job.id == task || job.digests().any(|digest| digest.run.starts_with(task));
    let first = all.jobs.iter().find(is_it).filter(|job| !job.standing.is_empty());
    let first =
        first.ok_or_else(|| Error::invalid_state(format!("{task} has no work in place to revert.")))?;
    let (mut jobs, mut next) = (vec![first], 0);
    while let Some(needed) = jobs.get(next).copied() {
        let is_new =
            |job: &&Job| job.dependencies.contains(&needed.id) && jobs.iter().all(|known| known.id != job.id);
        jobs.extend(all.jobs.iter().filter(is_new).collect::<Vec<_>>());
        next += 1;
    }
    jobs.retain(|job| !job.standing.is_empty());
    Ok(jobs)
}

fn reversal(jobs: &[&Job]) -> Reversal {
    let runs = || jobs[0].standing.iter();
    let failed = runs().flat_map(|digest| digest.failed_before.iter().flatten());
    let mended = failed.filter(|test| runs().all(|digest| !digest.known_failures.contains(test)));
    Reversal {
        task: jobs[0].id.clone(),
        commits: jobs[0].standing.iter().flat_map(|digest| digest.work.commits.clone()).collect(),
        failing_again: mended.cloned().collect(),
        dependants: jobs[1..].iter().map(|job| job.id.clone()).collect(),
    }
}

impl Reviewer {
    pub async fn reversal(&self, id: &str) -> Result<Reversal> {
        let this = self.for_deciding().await?;
        let all = this.gather().await?;
        Ok(reversal(&with_dependants(&all, &this.page(&all).await?, id)?))
    }

    /// With `dependants`, their work goes too. Nothing changes unless all of it can go.
    pub async fn revert(&self, id: &str, dependants: bool) -> Result<Reversal> {
        self.store.ensure_not_a_player("revert work").await?;
        let this = self.for_deciding().await?;
        let all = this.gather().await?;
        let (place, mut jobs) = (&all.place, with_dependants(&all, &this.page(&all).await?, id)?);
        let reversal = reversal(&jobs);
        if all.is_live() {
            return Err(Error::invalid_state("A run is still at work.").next("Wait for it, or stop it."));
        }
        let folder = place.checked_out()?;
        let repo = this.store.repo(this.project, folder).await?;
        let _held = this.hold(&all, &repo).await?;
        jobs.truncate(if dependants { jobs.len() } else { 1 });
        let refused = |error: Error| match reversal.dependants.is_empty() || dependants {
            true => error.next("Nothing has changed. Send it back instead, or revert later work first."),
            false => {
                let message = format!(
                    "{}\nThese tasks depend on it: {}.",
                    error.message,
                    listed(reversal.dependants.iter())
                );
                Error { message, ..error }
                    .next("Nothing has changed. Revert it with its dependants, or send it back.")
            }
        };

        let mut runs: Vec<_> = jobs.iter().flat_map(|job| &job.standing).collect();
        runs.sort_by_key(|digest| digest.ended_at);
        let mut tree = place.tree.clone();
        for (before, after) in runs.iter().flat_map(|digest| &digest.work.changes).rev() {
            let merged = repo.merge(&tree, after, before).await?;
            if !merged.conflicts.is_empty() {
                let why =
                    format!("Later work has changed the same lines, in {}.", listed(merged.conflicts.iter()));
                return Err(refused(Error::invalid_state(why)));
            }
            tree = merged.tree;
        }
        if tree == place.tree {
            return Err(Error::invalid_state(format!("Nothing is left of the work of {}.", reversal.task)));
        }
        // What it mended fails again.
        let mut tolerated = known_failures(&all);
        tolerated.tests.extend(runs.iter().flat_map(|digest| digest.failed_before.iter().flatten().cloned()));
        tolerated.anything = runs[0].failed_before.as_ref().is_some_and(Vec::is_empty);
        let suite: Vec<Planned> =
            all.commands.iter().filter(|planned| planned.role <= Role::Suite).cloned().collect();
        let checks = this.run_fresh(&all, &suite, &tree, tolerated, ApprovalMode::Ask).await?;
        ensure_passed(&checks, &format!("Without {}", reversal.task)).map_err(refused)?;

        if let Some(tip) = &place.tip {
            let trailers = runs.iter().map(|digest| format!("{REVERTED}: {}", digest.run));
            let subject = format!(
                "Revert \"{}\"",
                reversal.commits.first().map_or(&jobs[0].title, |first| &first.subject)
            );
            let commit = this.commit(&repo, &tree, &[tip], &subject, trailers.collect()).await?;
            let head = umpire_git::Head { commit: Some(tip.clone()), branch: place.branch.clone() };
            move_to(&repo, &head, &commit).await?;
        } else {
            shift(&repo, Shift { from: &place.tree, to: &tree, branch: None, purpose: Purpose::Land })
                .await?;
            let undone = runs.iter().map(|digest| digest.run.clone());
            Decisions::change(&this.store, this.project, |decisions| decisions.undone.extend(undone)).await?;
        }
        for job in jobs.iter().filter(|_| all.plan.is_some()) {
            this.reopen_task(job.id.clone(), "The user reverted the last try in its review.".into()).await?;
        }
        Ok(reversal)
    }
}
