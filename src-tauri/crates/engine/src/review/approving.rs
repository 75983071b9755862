//! Approvals, and taking them back.

use super::concerns::Raised;
use super::decisions::{Approval, Decisions};
use super::jobs::Job;
use super::lines::{self, Passage, Reach};
use super::page::{code, item_id};
use super::{Gathered, Reviewer};
use crate::error::{Error, Result};
use crate::model::{ItemAction, Review, ReviewItem, now};
use crate::text::listed;

/// The items that `id` names: one by its own, or all of a task or a run.
pub(super) fn named<'a>(review: &'a Review, id: &str) -> Result<Vec<&'a ReviewItem>> {
    let id = id.trim();
    let is_run = |run: &Option<String>| {
        id.len() > 3 && run.as_ref().is_some_and(|run| run.starts_with(&id.to_lowercase()))
    };
    let is_named =
        |item: &&ReviewItem| item.id.eq_ignore_ascii_case(id) || item.task == id || is_run(&item.run);
    let items: Vec<_> = review.items.iter().filter(is_named).collect();
    if items.is_empty() && !review.tasks.iter().any(|task| task.id == id || is_run(&task.run)) {
        let why = format!("The review has no item \"{id}\". It may have changed since you saw it.");
        return Err(Error::not_found(why).next("`umpire review` lists its items."));
    }
    Ok(items)
}

/// An item about work that is in place, with the run that raised it.
pub(super) fn raised<'a>(all: &'a Gathered, item: &ReviewItem) -> Option<(&'a Job, &'a String, &'a Raised)> {
    let job = all.jobs.iter().find(|job| job.id == item.task)?;
    let (key, raised) =
        job.concerns.iter().find(|(key, raised)| item_id(job, &code(key, raised)) == item.id)?;
    Some((job, key, raised))
}

impl Reviewer {
    /// Approves all of them or none. Gives the items, and the one that is a dispute on which a run
    /// waits. That is for [`crate::Umpire::agree`].
    pub async fn approve(&self, ids: &[String]) -> Result<(Vec<String>, Option<String>)> {
        self.store.ensure_not_a_player("approve a review").await?;
        let this = self.for_deciding().await?;
        let all = this.gather().await?;
        let review = this.page(&all).await?;
        let (mut approvals, mut approved, mut disputes) = (Vec::new(), Vec::new(), Vec::new());
        for id in ids {
            for item in named(&review, id)? {
                match raised(&all, item) {
                    Some((job, key, raised)) => {
                        let passages = this.passages(&all, job, raised, Reach::Around).await?;
                        approvals.push((code(key, raised), Approval { at: now(), passages }));
                    }
                    None if item.actions.contains(&ItemAction::Approve) => disputes.push(item.id.clone()),
                    None => {
                        let why = format!("{} is not done, so there is nothing to approve.", item.task);
                        return Err(Error::invalid_state(why));
                    }
                }
                approved.push(item.id.clone());
            }
        }
        if disputes.len() > 1 {
            let why = format!(
                "Each dispute starts a turn, so approve them one at a time: {}.",
                listed(disputes.iter())
            );
            return Err(Error::invalid_input(why));
        }
        Decisions::change(&this.store, this.project, |decisions| decisions.approvals.extend(approvals))
            .await?;
        this.share_approvals().await?;
        Ok((approved, disputes.pop()))
    }

    pub async fn take_back(&self, ids: &[String]) -> Result<Vec<String>> {
        self.store.ensure_not_a_player("take an approval back").await?;
        let this = self.for_deciding().await?;
        let all = this.gather().await?;
        let review = this.page(&all).await?;
        let mut items = Vec::new();
        for id in ids {
            let approved =
                named(&review, id)?.into_iter().filter(|item| item.state != crate::model::ItemState::Open);
            let approved: Vec<_> =
                approved.filter_map(|item| Some((item.id.clone(), raised(&all, item)?))).collect();
            if approved.is_empty() {
                return Err(Error::invalid_state(format!("{id} is not approved.")));
            }
            items.extend(approved);
        }
        for sign_off in items.iter().filter_map(|(_, (job, ..))| job.sign_off.as_ref()) {
            this.planner.ledger().forget_sign_off(sign_off)?;
        }
        Decisions::change(&this.store, this.project, |decisions| {
            for (_, (_, key, raised)) in &items {
                decisions.approvals.remove(&code(key, raised));
            }
        })
        .await?;
        this.share_approvals().await?;
        Ok(items.into_iter().map(|(id, _)| id).collect())
    }

    pub(super) async fn passages(
        &self,
        all: &Gathered,
        job: &Job,
        raised: &Raised,
        reach: Reach,
    ) -> Result<Vec<Passage>> {
        let changes: Vec<_> = job.standing.iter().flat_map(|digest| digest.work.changes.clone()).collect();
        lines::passages(&self.repo, &raised.concern, reach, &changes, &all.place.tree).await
    }
}
