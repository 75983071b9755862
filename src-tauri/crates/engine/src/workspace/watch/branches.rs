//! The user's other branches, which a player may neither delete nor commit on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use umpire_git::{CommitId, Head};

use super::Watcher;
use super::activity::Blame;
use super::stamp::{Stamp, has_changed_after};
use super::{Seen, Watch};
use crate::error::Result;
use crate::model::Millis;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Branches {
    /// Of the files that hold them, so that git is asked only after a change.
    stamps: Vec<Option<Stamp>>,
    tips: BTreeMap<String, CommitId>,
    /// Where those were that the player has moved or deleted.
    touched: BTreeMap<String, CommitId>,
    /// Deleted by the player, or by someone else.
    vanished: BTreeMap<String, CommitId>,
}

impl Branches {
    /// Returns whether anything had changed.
    pub async fn look(&mut self, watch: &Watch, for_deleting: Blame, heard_until: Millis) -> Result<bool> {
        let own = watch.head.branch.as_deref();
        let files = watch.repo.branch_files(own);
        let stamps: Vec<_> = files.iter().map(|file| Stamp::of(file)).collect();
        let is_too_new = || files.iter().any(|file| has_changed_after(file, heard_until));
        if stamps == self.stamps || for_deleting == Blame::No && is_too_new() {
            return Ok(false);
        }
        let mut tips = watch.repo.branches().await?;
        // Those of worktrees come and go with their runs.
        tips.retain(|name, _| Some(name.as_str()) != own && !name.starts_with("umpire/"));
        let mut players_own = Vec::new();
        for name in tips.keys().chain(self.tips.keys().filter(|name| !tips.contains_key(*name))) {
            let (earlier, now) = (self.tips.get(name), tips.get(name));
            let is_players = match now {
                _ if earlier == now || self.stamps.is_empty() => false,
                Some(_) => watch.repo.branch_moved_only_by(&watch.mark, name, earlier).await?,
                None => for_deleting == Blame::Yes,
            };
            if let (Some(earlier), None, Blame::Maybe) = (earlier, now, for_deleting) {
                self.vanished.insert(name.clone(), self.touched.get(name).unwrap_or(earlier).clone());
            }
            match earlier.filter(|_| is_players) {
                Some(earlier) => drop(self.touched.entry(name.clone()).or_insert(earlier.clone())),
                None if is_players => players_own.push(name.clone()),
                None if earlier != now => drop(self.touched.remove(name)),
                None => {}
            }
        }
        tips.retain(|name, _| !players_own.contains(name));
        (self.stamps, self.tips) = (stamps, tips);
        Ok(true)
    }
}

impl Watcher<'_> {
    pub(super) async fn rescue_branches(&self, seen: &mut Seen) -> Result<()> {
        let (repo, branches) = (self.workspace.repo(), &mut seen.belongings.branches);
        for (name, earlier) in std::mem::take(&mut branches.touched) {
            seen.has_news = true;
            let now = branches.tips.get(&name).cloned();
            let moved = Head { commit: now.clone(), branch: Some(name.clone()) };
            let words = match &now {
                Some(now) if *now == earlier => continue,
                Some(now) => {
                    format!("moved your branch {name} from {} to {}, unjudged", earlier.short(), now.short())
                }
                None => format!("deleted your branch {name}"),
            };
            let is_back = repo.door().put_other_branch_back(&moved, &earlier).await?;
            let fate = if is_back { "It was put back" } else { "It is checked out, so Umpire has left it" };
            self.run.notice(format!("The agent {words}. {fate}.")).await?;
        }
        for (name, earlier) in std::mem::take(&mut branches.vanished) {
            seen.has_news = true;
            let kept = repo.door().keep_commit(&format!("{}/branch", self.run.id()), &earlier).await?;
            self.run.notice(format!(
                "The branch {name} was deleted during the turn. If that was not you, `git branch NAME {kept}` brings it back."
            ))
            .await?;
        }
        Ok(())
    }
}
