//! Puts the page together, and says what can be done on it.

use std::collections::HashSet;

use futures::future::BoxFuture;
use umpire_agents::TurnUsage;
use umpire_plan::PlanPhase;

use super::concerns::Raised;
use super::decisions::{Decisions, SentBack};
use super::digest::Digest;
use super::jobs::Job;
use super::lines::Texts;
use super::work::add_files;
use super::{Gathered, Reviewer};
use crate::commit::is_of_run;
use crate::error::Result;
use crate::home::digest;
use crate::model::{
    ConcernKind, Evidence, ItemAction, ItemAnswer, ItemState, Review, ReviewAction, ReviewItem, ReviewOf,
    ReviewedTask, TaskStanding, Work,
};
use crate::text::{count, listed, one_line};

/// Tells an item from every other of the project. `key` is the run that raised it.
pub(super) fn code(key: &str, raised: &Raised) -> String {
    digest(format!("{key} {} {} {}", raised.gist, raised.concern.title, raised.concern.detail).as_bytes())
        [..20]
        .into()
}

/// What the user types.
pub(super) fn item_id(job: &Job, code: &str) -> String {
    format!("{}:{}", job.id, &code[..5])
}

pub(super) fn sentence(what: &str, names: Vec<&String>) -> Option<String> {
    (!names.is_empty()).then(|| format!("{what}: {}.", listed(names.into_iter())))
}

impl Reviewer {
    pub(super) async fn page(&self, all: &Gathered) -> Result<Review> {
        let Gathered { jobs, place, decisions, .. } = all;
        let raised = jobs.iter().flat_map(|job| &job.concerns);
        let decided = raised.flat_map(|(key, raised)| {
            let code = code(key, raised);
            let approval = decisions.approvals.get(&code).into_iter().flat_map(|approval| &approval.passages);
            approval.chain(sent_back(decisions, key, &code).into_iter().flat_map(|sent| &sent.passages))
        });
        let texts = Texts::read(&self.repo, &place.tree, decided.collect::<Vec<_>>().into_iter()).await?;
        let is_live = all.is_live() || self.is_task_of_a_running_loop(all).await?;

        let (mut items, mut tasks, mut unsettled) = (Vec::new(), Vec::new(), Vec::new());
        for job in jobs {
            let can_revert = !is_live && place.folder.is_some() && !job.standing.is_empty();
            let own = job
                .concerns
                .iter()
                .filter_map(|(key, raised)| item(job, key, raised, decisions, &texts, (is_live, can_revert)));
            let mut own: Vec<_> = own.collect();
            unsettled.extend(own.iter().any(ReviewItem::is_open).then_some(&job.id));
            own.extend(job.stop.iter().map(|(run, raised)| stop(job, run, raised, (is_live, can_revert))));
            tasks.push(task(job, &own, can_revert));
            items.extend(own);
        }
        items.sort_by_key(|item| (!item.is_open(), item.concern.kind));

        let (checks, others) = (self.known_checks(all), self.open_beside(all).await?);
        let failing = checks.iter().filter(|check| check.passed == Some(false)).map(|check| &check.command);
        let obstacles = [
            is_live.then(|| "A run is still at work.".into()),
            sentence("For review, and not approved", unsettled),
            sentence(
                "The branch also has the work of these runs, whose reviews are open",
                others.iter().collect(),
            ),
            sentence("Failing in a fresh checkout", failing.collect()),
        ];
        let mut review = Review {
            headline: headline(&tasks, "task"),
            title: all.title.clone(),
            figures: figures(all),
            ranking: self.ranking.clone(),
            place: place.words.clone(),
            branch: place.branch.clone(),
            target: place.target.clone(),
            holder: place.holder.clone(),
            pull_request: decisions.pull_requests.get(&all.key).cloned(),
            obstacles: obstacles.into_iter().flatten().collect(),
            actions: Vec::new(),
            items,
            tasks,
            checks,
        };
        if all.plan.is_some() && review.pull_request.is_none() {
            review.pull_request = self.planner.ledger().pull_request(self.planner.began().await?);
        }
        let is_task = all.runs.iter().any(|run| run.spec.options.task.is_some());
        let is_attempt = match &self.run {
            Some(run) if !is_task => self.store.find_run(run).await?.parent.is_some(),
            _ => false,
        };
        if is_attempt && place.holder.is_some() {
            review.place += " Its race compares the attempts, and lands the one that you pick.";
        }
        if !is_live {
            review.actions = actions(all, &review, is_task || is_attempt);
        }
        Ok(review)
    }

    /// Other runs may have committed to the branch since, and a merge would take their work along.
    async fn open_beside(&self, all: &Gathered) -> Result<Vec<String>> {
        let own: HashSet<_> = all.jobs.iter().flat_map(Job::digests).map(|digest| &digest.run).collect();
        let is_other = |run: &&String| !own.contains(run) && all.runs.iter().all(|own| own.id != **run);
        let mut others: Vec<_> = all.place.runs.iter().filter(is_other).cloned().collect();
        let (Some(target), Some(tip), false) =
            (&all.place.target, &all.place.tip, others.is_empty() || self.is_beside)
        else {
            return Ok(Vec::new());
        };
        let unmerged = self.repo.log(&format!("refs/heads/{target}..{tip}")).await?;
        others.retain(|run| {
            unmerged.iter().any(|commit| is_of_run(commit, run)) && self.store.home.has_run(run)
        });
        let mut open = Vec::new();
        for run in others {
            let other = Self {
                is_beside: true,
                ..Self::open(&self.store, &ReviewOf::Run { run: run.clone() }).await?
            };
            open.extend(other.boxed_review().await?.needs_a_person().then_some(run));
        }
        open.sort();
        Ok(open)
    }

    fn boxed_review(self) -> BoxFuture<'static, Result<Review>> {
        Box::pin(async move { self.review().await })
    }

    async fn is_task_of_a_running_loop(&self, all: &Gathered) -> Result<bool> {
        let is_task = all.runs.iter().any(|run| run.spec.options.task.is_some());
        Ok(is_task && self.planner.loops().await?.last().is_some_and(|last| last.is_live()))
    }
}

/// `is_part` says that its loop or its race lands it.
fn actions(all: &Gathered, review: &Review, is_part: bool) -> Vec<ReviewAction> {
    use ReviewAction::*;
    let (place, last) = (&all.place, all.runs.last());
    let has_work =
        place.tip.is_some() && all.jobs.iter().any(|job| !job.standing.is_empty() || job.is_completed);
    let is_whole = has_work && !is_part;
    // A worktree lands by way of its run, which has to have come to its end.
    let can_land = place.holder.is_none()
        || last.is_some_and(|run| matches!(run.spec.work, Work::Plan(_)))
        || all.jobs.iter().all(|job| job.stop.is_none());
    let is_clear = review.obstacles.is_empty();
    let can_merge = is_whole && is_clear && can_land && place.target.is_some();
    let is_open = matches!(all.plan, Some((_, Some(PlanPhase::Implement | PlanPhase::Deliver))));
    let offered = [
        (Merge, can_merge),
        (Squash, can_merge && place.holder.is_some()),
        (Finish, is_open && is_clear && left_of_the_plan(all).next().is_none()),
        (PullRequest, is_whole && review.pull_request.is_none() && !review.has_failing_check()),
        (Check, is_whole && !review.checks.is_empty()),
        (KeepBranch, !is_part && place.holder.is_some()),
        (Discard, !is_part && place.holder.is_some()),
    ];
    offered.into_iter().filter(|(_, is_offered)| *is_offered).map(|(action, _)| action).collect()
}

/// What keeps a plan from being finished, and does not keep its work from being merged.
pub(super) fn left_of_the_plan(all: &Gathered) -> impl Iterator<Item = String> {
    let open = all.jobs.iter().filter(|job| !job.is_completed).map(|job| &job.id);
    let unmerged = all.place.holder.as_ref().map(|_| "Its worktree is not merged, kept or discarded.".into());
    let problems = all.plan.iter().flat_map(|(graph, _)| &graph.problems);
    (sentence("Not completed", open.collect()).into_iter())
        .chain(all.jobs.is_empty().then(|| "It has no tasks.".into()))
        .chain(unmerged)
        .chain(problems.map(|problem| problem.message.clone()))
}

fn sent_back<'a>(decisions: &'a Decisions, key: &str, code: &str) -> Option<&'a SentBack> {
    decisions.sent_back.get(key)?.iter().rfind(|sent| sent.code == code)
}

/// `None` for a changed test that was sent back, once its lines are gone.
fn item(
    job: &Job,
    key: &str,
    raised: &Raised,
    decisions: &Decisions,
    texts: &Texts,
    (is_live, can_revert): (bool, bool),
) -> Option<ReviewItem> {
    let code = code(key, raised);
    let sent = sent_back(decisions, key, &code);
    let answering = sent.and_then(|sent| job.digests().find(|digest| digest.run == sent.run));
    let has_landed = |digest: &Digest| job.standing.iter().any(|standing| standing.run == digest.run);
    let is_answered = answering.is_some_and(|run| !run.is_live && run.stop.is_none() && has_landed(run));
    let mut concern = raised.concern.clone();
    if is_answered && sent.is_some_and(|sent| texts.lack(&sent.passages)) {
        // The referee calls every change to a test anew. It cannot do so for code whose tests pass already.
        if concern.kind == ConcernKind::ChangedTest {
            return None;
        }
        (concern.file, concern.test) = (None, None);
        concern.lines = answering.map(|run| run.work.excerpt.clone()).unwrap_or_default();
    }
    let answer = sent.zip(answering).map(|(sent, run)| {
        let words = match &run.stop {
            _ if run.is_live => "The agent is at work on it.".into(),
            Some(stop) => format!("That try did not pass. {}", one_line(&stop.concern.detail)),
            None if is_answered => "The agent has answered, and this still needs your word.".into(),
            None => "The answer has not landed.".into(),
        };
        ItemAnswer {
            run: run.run.clone(),
            words: format!("Sent back: \"{}\" {words}", one_line(&sent.comment)),
        }
    });
    let state = match decisions.approvals.get(&code) {
        Some(approval) if texts.are_as_seen(&approval.passages) => ItemState::Approved,
        Some(_) => ItemState::Lapsed,
        None if job.sign_off.is_some() => ItemState::Approved,
        None => ItemState::Open,
    };
    let run = job.digests().find(|digest| digest.run == key).map(|digest| digest.run.clone());
    let is_approved = state == ItemState::Approved;
    let actions = [
        (ItemAction::Approve, !is_approved),
        (ItemAction::TakeBack, is_approved),
        (ItemAction::SendBack, !is_approved && !is_live),
        (ItemAction::Revert, !is_approved && can_revert),
    ];
    Some(ReviewItem {
        id: item_id(job, &code),
        task: job.id.clone(),
        concern,
        actions: actions.into_iter().filter(|(_, can)| *can).map(|(action, _)| action).collect(),
        run,
        state,
        answer,
    })
}

fn stop(job: &Job, run: &Option<String>, raised: &Raised, (is_live, can_revert): (bool, bool)) -> ReviewItem {
    let actions = [
        (ItemAction::Approve, !is_live && raised.concern.kind == ConcernKind::Dispute),
        (ItemAction::SendBack, !is_live),
        (ItemAction::Revert, can_revert),
    ];
    ReviewItem {
        id: item_id(job, &code(run.as_deref().unwrap_or(&job.id), raised)),
        task: job.id.clone(),
        run: run.clone(),
        concern: raised.concern.clone(),
        state: ItemState::Open,
        answer: None,
        actions: actions.into_iter().filter(|(_, can)| *can).map(|(action, _)| action).collect(),
    }
}

fn task(job: &Job, items: &[ReviewItem], can_revert: bool) -> ReviewedTask {
    let standing = match job.otherwise {
        _ if items.iter().any(|item| item.concern.kind == ConcernKind::Failed) => TaskStanding::Failed,
        Some(TaskStanding::Running) => TaskStanding::Running,
        _ if items.iter().any(ReviewItem::is_open) => TaskStanding::NeedsYou,
        Some(standing) => standing,
        None if items.is_empty() => TaskStanding::Proved,
        None => TaskStanding::Approved,
    };
    let mut files = Vec::new();
    add_files(&mut files, job.standing.iter().flat_map(|digest| digest.work.files.clone()).collect());
    let mut evidence = job.evidence.clone();
    // Beside criteria, the other tests' lines would bury the ones to read.
    evidence
        .tests
        .iter_mut()
        .filter(|_| !job.evidence.criteria.is_empty())
        .for_each(|proof| proof.assertions.clear());
    let last = job.standing.last().or(job.others.last());
    let told = job.standing.iter().chain(last.filter(|_| job.standing.is_empty()));
    let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
    let tally = (!files.is_empty()).then(|| format!("+{added} −{removed}"));
    ReviewedTask {
        id: job.id.clone(),
        title: job.title.clone(),
        line: Vec::from_iter(tally.into_iter().chain(in_brief(&job.evidence))).join(" · "),
        run: last.map(|digest| digest.run.clone()),
        evidence,
        commits: job.standing.iter().flat_map(|digest| digest.work.commits.clone()).collect(),
        remarks: told.flat_map(|digest| digest.remarks.clone()).collect(),
        standing,
        files,
        can_revert,
    }
}

pub(super) fn in_brief(evidence: &Evidence) -> impl Iterator<Item = String> {
    let (all, shown) =
        (evidence.criteria.len(), evidence.criteria.iter().filter(|one| one.is_shown()).count());
    let criteria = match all {
        0 => (!evidence.tests.is_empty()).then(|| count(evidence.tests.len(), "test")),
        1 if shown == 1 => Some("1 criterion".into()),
        _ if shown == all => Some(format!("{all} criteria")),
        _ => Some(format!("{shown} of {all} criteria")),
    };
    let (killed, mutants) =
        (evidence.mutants_killed, evidence.mutants_killed as usize + evidence.mutants_alive.len());
    let mutants = (mutants > 0).then(|| format!("{killed} of {} killed", count(mutants, "mutant")));
    [criteria, mutants, evidence.challenge.clone()].into_iter().flatten()
}

pub(super) fn headline(tasks: &[ReviewedTask], noun: &str) -> String {
    use TaskStanding::*;
    let words = [
        (Proved, "proved"),
        (Accepted, "accepted"),
        (Approved, "approved"),
        (NeedsYou, "need you"),
        (Failed, "failed"),
        (Reverted, "reverted"),
        (Running, "running"),
        (NotStarted, "not started"),
    ];
    let counted =
        words.map(|(standing, words)| (tasks.iter().filter(|task| task.standing == standing).count(), words));
    let parts =
        counted.into_iter().filter(|(number, _)| *number > 0).enumerate().map(|(at, (number, words))| {
            let words = if (number, words) == (1, "need you") { "needs you" } else { words };
            format!("{} {words}", if at == 0 { count(number, noun) } else { number.to_string() })
        });
    if tasks.is_empty() { format!("No {noun}s yet") } else { parts.collect::<Vec<_>>().join(", ") }
}

fn figures(all: &Gathered) -> Vec<String> {
    let runs = || all.jobs.iter().flat_map(Job::digests);
    let (turns, seconds) = runs().fold((0, 0), |sum, run| (sum.0 + run.turns, sum.1 + run.worked));
    let time = match seconds / 1000 {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    };
    let cost =
        |usage: fn(&Digest) -> Option<TurnUsage>| runs().map(usage).fold(None, TurnUsage::sum)?.cost_usd;
    let cost = match (cost(|run| Some(run.usage)), cost(|run| run.challenge_usage)) {
        // The other players did not say what they cost.
        (Some(all), Some(share)) if share >= all => Some(format!("${share:.2} for the challenger")),
        (Some(all), Some(share)) => Some(format!("${all:.2}, of which ${share:.2} for the challenger")),
        (all, _) => all.map(|all| format!("${all:.2}")),
    };
    [count(turns, "turn"), time].into_iter().chain(cost).filter(|_| turns > 0).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_headline_counts_every_task_once() {
        use TaskStanding::*;
        let of = |standings: &[TaskStanding]| {
            let one = |standing: &TaskStanding| ReviewedTask {
                standing: *standing,
                ..task(&Job::default(), &[], false)
            };
            headline(&standings.iter().map(one).collect::<Vec<_>>(), "task")
        };
        let night = [[Proved; 7].as_slice(), &[Failed, NeedsYou, NeedsYou]].concat();
        assert_eq!(of(&night), "7 tasks proved, 2 need you, 1 failed");
        assert_eq!(of(&[NotStarted, NeedsYou]), "1 task needs you, 1 not started");
        assert_eq!(of(&[]), "No tasks yet");
    }
}
