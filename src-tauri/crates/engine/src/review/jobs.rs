//! Each task of a plan, or a single run, with the runs whose work counts for it.

use std::collections::{HashMap, HashSet};

use umpire_git::Repo;
use umpire_plan::{Task, TaskStatus};

use super::Reviewer;
use super::concerns::{self, Raised};
use super::decisions::Decisions;
use super::digest::Digest;
use super::place::Place;
use crate::error::Result;
use crate::model::{
    Concern, ConcernKind, Evidence, RunState, RunSummary, TaskAttempt, TaskResult, TaskStanding, Work,
};
use umpire_referee::CallRule;

#[derive(Default)]
pub(super) struct Job {
    /// The task's id, or the run's.
    pub id: String,
    pub title: String,
    pub dependencies: Vec<String>,
    /// Its runs whose work is in place, oldest first.
    pub standing: Vec<Digest>,
    /// Those whose work is not: they failed, wait, were reverted or have not landed.
    pub others: Vec<Digest>,
    /// What is outstanding, each with the run that raised it or else what stands for one.
    pub concerns: Vec<(String, Raised)>,
    /// Why it is not done, and the run that can go on with it.
    pub stop: Option<(Option<String>, Raised)>,
    pub evidence: Evidence,
    /// For one that is not done, and that needs nobody.
    pub otherwise: Option<TaskStanding>,
    pub is_completed: bool,
    /// Set if the user signed the whole task off, as format 1 records it.
    pub sign_off: Option<String>,
}

/// What the jobs of one review are read from.
pub(super) struct Sources<'a> {
    pub digests: HashMap<String, Digest>,
    /// The runs whose work the branch has.
    in_place: HashSet<String>,
    decisions: &'a Decisions,
    place: &'a Place,
}

/// These runs, and then those that the user has sent their work back to.
fn with_answers(decisions: &Decisions, runs: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    let (mut runs, mut next): (Vec<_>, _) = (runs.filter(|run| seen.insert(run.clone())).collect(), 0);
    while let Some(run) = runs.get(next) {
        let answers = decisions.sent_back.get(run).into_iter().flatten().map(|sent| sent.run.clone());
        runs.extend(answers.filter(|run| seen.insert(run.clone())).collect::<Vec<_>>());
        next += 1;
    }
    runs
}

/// `runs` are a plan's loops, or the one run. One that was pruned is passed over.
pub(super) async fn digests(
    Reviewer { store, repo, .. }: &Reviewer,
    runs: &[RunState],
    known: &[RunSummary],
    decisions: &Decisions,
) -> Result<HashMap<String, Digest>> {
    let played = runs.iter().flat_map(|run| match run.spec.work {
        Work::Plan(_) => run.plan.tasks.iter().filter_map(|attempt| attempt.run.clone()).collect(),
        _ => vec![run.id.clone()],
    });
    let wanted: HashSet<_> =
        with_answers(decisions, played.collect::<Vec<_>>().into_iter()).into_iter().collect();
    let wanted: Vec<_> = known.iter().filter(|run| wanted.contains(&run.id)).cloned().collect();
    // A large plan has hundreds of these files, and git is being asked meanwhile.
    let (reading, to_read) = (store.clone(), wanted.clone());
    let kept = tokio::task::spawn_blocking(move || {
        to_read.iter().filter_map(|run| Some((run.id.clone(), Digest::kept(&reading, run)?))).collect()
    });
    let mut digests: HashMap<_, _> = kept.await.unwrap_or_default();
    for run in &wanted {
        if !digests.contains_key(&run.id) {
            digests.insert(run.id.clone(), Digest::of(store, repo, run).await?);
        }
    }
    Ok(digests)
}

impl<'a> Sources<'a> {
    pub async fn new(
        repo: &Repo,
        digests: HashMap<String, Digest>,
        decisions: &'a Decisions,
        place: &'a Place,
    ) -> Result<Self> {
        let in_place = place.having(repo, digests.values()).await?;
        Ok(Self { digests, in_place, decisions, place })
    }

    fn is_reverted(&self, run: &str) -> bool {
        self.place.has_reverted(run) || self.decisions.undone.contains(run)
    }

    fn of_runs(&self, runs: impl Iterator<Item = String>) -> Job {
        let mut job = Job::default();
        for digest in with_answers(self.decisions, runs).iter().filter_map(|run| self.digests.get(run)) {
            let is_in_place = !digest.work.changes.is_empty()
                && self.in_place.contains(&digest.run)
                && !self.is_reverted(&digest.run);
            if is_in_place { &mut job.standing } else { &mut job.others }.push(digest.clone());
        }
        job.standing.sort_by_key(|digest| digest.ended_at);
        job.evidence = job.standing.iter().fold(Evidence::default(), |sum, digest| sum.and(&digest.evidence));
        let raised = job.standing.iter().enumerate().flat_map(|(at, digest)| {
            // A changed test is shown itself, and an answer that adds a test has nothing more to show.
            let is_shown =
                digest.concerns.iter().any(|raised| raised.concern.kind == ConcernKind::ChangedTest)
                    || at > 0 && digest.evidence.proofs().next().is_some();
            let is_moot = move |raised: &&Raised| {
                is_shown
                    && raised.rule.map_or(raised.concern.kind == ConcernKind::Unchecked, |rule| {
                        rule == CallRule::NoEvidence
                    })
            };
            let later = &job.standing[at + 1..];
            let is_dropped = move |raised: &&Raised| {
                let name = raised.concern.title.strip_prefix(concerns::NEW_DEPENDENCY);
                later.iter().flat_map(|run| &run.dropped).any(|gone| Some(gone.as_str()) == name)
            };
            let own = digest.concerns.iter().filter(move |raised| !is_moot(raised) && !is_dropped(raised));
            own.map(|raised| (digest.run.clone(), raised.clone()))
        });
        job.concerns = concerns::outstanding(raised.collect(), &job.evidence);
        job
    }

    pub fn of_run(&self, id: String, title: String, run: &str) -> Job {
        let mut job = Job { id, title, ..self.of_runs([run.into()].into_iter()) };
        let own = job.digests().find(|digest| digest.run == run).cloned().unwrap_or_default();
        match own.stop {
            _ if own.is_live => job.otherwise = Some(TaskStanding::Running),
            _ if self.is_reverted(run) => job.otherwise = Some(TaskStanding::Reverted),
            Some(stop) => job.stop = Some((Some(run.into()), stop)),
            None if own.work.changes.is_empty() && own.work.commits.is_empty() => {
                job.concerns.extend(own.concerns.into_iter().map(|raised| (run.to_owned(), raised)))
            }
            None if job.standing.is_empty() => job.otherwise = Some(TaskStanding::Reverted),
            None => {}
        }
        job.is_completed = job.otherwise.is_none() && job.stop.is_none();
        job
    }

    /// `key` stands for this completion of the task. `is_looping` says whether a loop is at work.
    pub fn of_task(&self, task: &Task, attempts: &[TaskAttempt], key: String, is_looping: bool) -> Job {
        let has_commit = |attempt: &TaskAttempt| attempt.end.as_ref().is_some_and(|end| end.commit.is_some());
        let mut job = Job {
            id: task.id.clone(),
            title: task.title().into(),
            dependencies: task.dependencies.clone(),
            is_completed: task.status == TaskStatus::Completed,
            ..self.of_runs(attempts.iter().filter_map(|attempt| attempt.run.clone()))
        };
        let last = attempts.last();
        let (run, end) = (last.and_then(|last| last.run.clone()), last.and_then(|last| last.end.as_ref()));
        let digest = job.digests().find(|digest| Some(&digest.run) == run.as_ref()).cloned();
        let is_reverted = run.as_ref().is_some_and(|run| self.is_reverted(run));
        let summary = end.map_or("", |end| &end.summary);
        let stopped = |kind, title: &str| {
            let own =
                digest.as_ref().and_then(|digest| Some((Some(digest.run.clone()), digest.stop.clone()?)));
            own.or_else(|| Some((None, Concern::new(kind, title, summary).into())))
        };
        match task.status {
            TaskStatus::Completed => {
                let is_in_place = job.standing.iter().any(|standing| Some(&standing.run) == run.as_ref());
                let concern = match (last.is_some_and(has_commit) && !is_reverted, &digest) {
                    (true, _) if is_in_place => None,
                    (true, Some(_)) => {
                        let detail =
                            "The task is completed, but its commits or its lines were taken out since.";
                        Some(Concern::new(ConcernKind::Missing, "Its work is not on the branch", detail))
                    }
                    (true, None) if end.is_some_and(|end| end.result == TaskResult::Verified) => None,
                    (true, None) => Some(Concern::new(ConcernKind::Unchecked, "Its run was pruned", summary)),
                    (false, _) => {
                        Some(Concern::new(ConcernKind::Unchecked, "Completed by hand, not verified", ""))
                    }
                };
                job.concerns.extend(concern.map(|concern| (key, concern.into())));
            }
            _ if digest.as_ref().is_some_and(|digest| digest.is_live) => {
                job.otherwise = Some(TaskStanding::Running)
            }
            TaskStatus::Failed => job.stop = stopped(ConcernKind::Failed, "Failed"),
            TaskStatus::InProgress if is_looping && end.is_none() => {
                job.otherwise = Some(TaskStanding::Running)
            }
            TaskStatus::InProgress => job.stop = stopped(ConcernKind::Parked, "Begun, and not finished"),
            TaskStatus::Pending if is_reverted => job.otherwise = Some(TaskStanding::Reverted),
            TaskStatus::Pending => job.otherwise = Some(TaskStanding::NotStarted),
        }
        job
    }
}

impl Job {
    pub fn digests(&self) -> impl Iterator<Item = &Digest> {
        self.standing.iter().chain(&self.others)
    }
}
