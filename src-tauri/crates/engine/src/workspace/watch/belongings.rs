//! Follows the user's things that no checkpoint holds, and notes which of them the player has touched.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use umpire_git::{SettingsFiles, Stash};

use super::activity::{Blame, Deed, runs_git};
use super::copies::Copies;
use super::stamp::{Interval, Stamp, has_changed_after};
use super::{Seen, Watch, branches, keepsakes, settings};
use crate::error::{Error, Result};
use crate::model::{Millis, now};

pub(super) const BELONGINGS: &str = "belongings.json";

/// What is known of the user's things that no checkpoint holds. It lasts from turn to turn.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Belongings {
    pub keepsakes: Copies,
    pub settings: Copies,
    pub settings_files: Option<SettingsFiles>,
    /// For each setting that the player touched.
    pub deeds_behind: BTreeMap<String, Vec<Deed>>,
    pub stash_stamp: Option<Stamp>,
    pub stashes: Vec<Stash>,
    pub dropped_stashes: Vec<Stash>,
    /// Dropped by the player, or by someone else.
    pub vanished_stashes: Vec<Stash>,
    pub branches: branches::Branches,
    pub put_back: BTreeSet<String>,
}

impl Watch {
    /// Without an interval no player is at work. To take a change for the user's gives up their earlier
    /// version, so one after `heard_until` waits: its call may be yet to be read.
    /// Returns whether git's settings may now lie elsewhere.
    pub(super) async fn look_at_belongings(
        &self,
        seen: &mut Seen,
        interval: Option<&Interval>,
        heard_until: Millis,
    ) -> Result<bool> {
        let (repo, belongings) = (&self.repo, &mut seen.belongings);
        let behind = |path: &Path| {
            let period = interval.map(|interval| {
                Interval { period: *interval.period.start()..=now(), ..interval.clone() }.when(path)
            });
            period.map_or(Vec::new(), |period| self.activity().deeds_behind(&self.name_of(path), &period))
        };
        let is_players = |path: &Path| {
            let is_players = !behind(path).is_empty();
            (is_players || !has_changed_after(path, heard_until)).then_some(is_players)
        };
        // A player's command can outlive the process that watched it, and a copy does no harm.
        let may_be_destroyed =
            |path: &Path| Some(is_players(path)? || self.is_after_crash && Stamp::of(path).is_none());
        let hooks = belongings
            .settings_files
            .iter()
            .flat_map(|files| settings::list(repo, files))
            .collect::<Vec<_>>();
        let mut keepsakes = keepsakes::list(repo, interval.is_none()).await?;
        keepsakes.retain(|path| !hooks.contains(path));
        seen.has_news |= belongings.keepsakes.look(&self.folder, keepsakes, may_be_destroyed)?;

        let have_settings_changed = belongings.settings.look(&self.folder, hooks, |path| {
            is_players(path)?;
            let is_restored = Stamp::of(path)
                .is_some_and(|stamp| settings::restored_by_umpire(&self.restored_file).contains(&stamp));
            let deeds = if is_restored { Vec::new() } else { behind(path) };
            belongings.deeds_behind.entry(self.name_of(path)).or_default().extend(deeds.clone());
            Some(!deeds.is_empty())
        })?;

        if repo.is_repository() {
            let watched = interval.filter(|interval| !interval.is_after_crash);
            let deeds =
                watched.map_or(Vec::new(), |interval| self.activity().deeds_behind("", &interval.period));
            let deletes = |command: &str| runs_git(command, &["branch", "update-ref"]);
            let for_deleting = Blame::of(&deeds, self.is_in_worktree, deletes);
            seen.has_news |= belongings.branches.look(self, for_deleting, heard_until).await?;
        }
        let stash_stamp = Stamp::of(&repo.stash_file());
        if belongings.stash_stamp != stash_stamp && is_players(&repo.stash_file()).is_some() {
            belongings.stash_stamp = stash_stamp;
            let earlier = std::mem::replace(&mut belongings.stashes, repo.stashes().await?);
            let is_dropped = |stash: &Stash| !belongings.stashes.contains(stash) && stash.signer != self.mark;
            let dropped: Vec<_> = earlier.into_iter().filter(is_dropped).collect();
            let drops = |command: &str| !self.is_in_worktree || command.contains("stash");
            match Blame::of(&behind(&repo.stash_file()), self.is_in_worktree, drops) {
                Blame::Yes => belongings.dropped_stashes.extend(dropped),
                Blame::Maybe => belongings.vanished_stashes.extend(dropped),
                Blame::No => {}
            }
            seen.has_news = true;
        }
        let index = repo.index_file();
        let index_stamp = Some(Stamp::of(&index));
        if seen.index_stamp != index_stamp
            && let Some(is_players) = is_players(&index)
        {
            // What the user stages after the player cannot be told from what the player did.
            (seen.index_stamp, seen.is_index_touched) = (index_stamp, is_players);
            if !is_players && !self.is_after_crash && fs::copy(&index, self.users_index()).is_err() {
                let _ = fs::remove_file(self.users_index());
            }
        }
        let is_stale = have_settings_changed || belongings.settings_files.is_none();
        seen.has_news |= have_settings_changed;
        self.save(seen).map(|()| is_stale)
    }

    pub(super) fn users_index(&self) -> PathBuf {
        self.folder.join("index")
    }

    pub(super) fn save(&self, seen: &mut Seen) -> Result<()> {
        if !std::mem::take(&mut seen.has_news) {
            return Ok(());
        }
        let file = self.folder.join(BELONGINGS);
        umpire_git::write_flushed(&file, &serde_json::to_vec(&seen.belongings)?).map_err(Error::at(&file))
    }
}
