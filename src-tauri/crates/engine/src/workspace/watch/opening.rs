//! Begins the watch on a turn, or takes it up again from its notes.

use std::fs::{self, File};
use std::sync::{Mutex, PoisonError};

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::Watcher;
use super::activity::{Activity, Sighting};
use super::belongings::BELONGINGS;
use super::stamp::{self, FILE_CLOCK_LAG};
use super::{ALL_HEARD, BEAT, Note, Seen, Start, Watch};
use crate::error::{Error, Result};
use crate::home::create_private;
use crate::model::{Millis, PageRequest, RunEvent, Turn, now};

const FOLDER: &str = "watch";
const NOTES: &str = "notes.jsonl";
/// With no notes, the player is taken to have worked for this long after it was last heard.
const UNHEARD_WORK: Millis = 2000;

impl Watcher<'_> {
    /// Call it before the player is prompted.
    pub async fn begin_watch(&self, turn: &Turn, reports: bool) -> Result<Watch> {
        let on_disk = self.run.state().tree.clone().unwrap_or_else(|| turn.before.clone());
        let (base, before) = (turn.base.tree.clone(), turn.before.clone());
        let start = Start { turn: turn.number, at: now() - FILE_CLOCK_LAG, reports, base, before, on_disk };
        let watch = self.open_watch(turn, start, false)?;
        watch.notes.set_len(0).map_err(Error::at(&watch.folder))?;
        watch.note(&Note::Start(watch.start.clone()))?;
        let mut seen = watch.seen.lock().await;
        let is_stale = watch.look_at_belongings(&mut seen, None, ALL_HEARD).await?;
        if is_stale && self.workspace.repo().is_repository() {
            seen.belongings.settings_files = Some(self.workspace.repo().settings_files().await?);
            seen.has_news = true;
            watch.look_at_belongings(&mut seen, None, ALL_HEARD).await?;
        }
        drop(seen);
        Ok(watch)
    }

    /// The watch on a turn whose process has died.
    pub async fn reopen_watch(&self, turn: &Turn) -> Result<Watch> {
        let file = self.run.files.path(FOLDER).join(NOTES);
        let (text, last_beat) = (fs::read(&file).unwrap_or_default(), stamp::written_at(&file));
        let mut notes = serde_json::Deserializer::from_slice(&text).into_iter().map_while(|note| note.ok());
        let (start, died_at, notes) = match (notes.next(), last_beat) {
            (Some(Note::Start(start)), Some(beat)) if start.turn == turn.number => {
                (start, beat + BEAT.as_millis() as Millis, notes.collect())
            }
            _ => {
                let on_disk = self.run.state().tree.clone().unwrap_or_else(|| turn.before.clone());
                let (base, before, at) =
                    (turn.base.tree.clone(), turn.before.clone(), turn.started_at - FILE_CLOCK_LAG);
                let died_at = self.last_heard(turn).await?.map_or(at, |heard| heard + UNHEARD_WORK);
                (Start { turn: turn.number, at, reports: false, base, before, on_disk }, died_at, Vec::new())
            }
        };
        let mut watch = self.open_watch(turn, start, true)?;
        let seen = watch.seen.get_mut();
        let activity = watch.activity.get_mut().unwrap_or_else(PoisonError::into_inner);
        for note in notes.into_iter().chain([Note::Sighting(Sighting::Ended { at: died_at, by_crash: true })])
        {
            match note {
                Note::Sighting(sighting) => drop(activity.take(sighting)),
                Note::Sample(sample) => {
                    seen.looked_at = sample.at;
                    seen.samples.push(sample);
                }
                Note::Start(_) => {}
            }
        }
        Ok(watch)
    }

    async fn last_heard(&self, turn: &Turn) -> Result<Option<Millis>> {
        use RunEvent::{Prompt, Text, Thought, Tool};
        let request = PageRequest { turn: Some(turn.number), ..PageRequest::default() };
        let entries = self.run.store.journal.page(self.run.id(), &request).await?;
        let last = entries
            .iter()
            .rfind(|entry| matches!(entry.event, Prompt { .. } | Text { .. } | Thought { .. } | Tool { .. }));
        Ok(last.map(|entry| entry.at))
    }

    fn open_watch(&self, turn: &Turn, start: Start, is_after_crash: bool) -> Result<Watch> {
        let folder = self.run.files.path(FOLDER);
        create_private(&folder)?;
        let belongings = serde_json::from_slice(&fs::read(folder.join(BELONGINGS)).unwrap_or_default());
        // Windows sets a file's time only through a handle that may write anywhere in it.
        let notes = File::options().write(true).create(true).truncate(false).open(folder.join(NOTES));
        Ok(Watch {
            repo: self.workspace.repo().clone(),
            notes: notes.map_err(Error::at(&folder))?,
            folder,
            restored_file: self
                .run
                .store
                .home
                .project_folder(self.run.project())
                .join("restored-settings.json"),
            head: turn.head.clone(),
            mark: self.run.players_mark(),
            is_after_crash,
            is_extra: turn.kind().is_extra(),
            is_in_worktree: self.run.state().spec.options.worktree,
            activity: Mutex::new(Activity::new(start.at, start.reports)),
            beats: Mutex::new([start.at; 2]),
            seen: Seen {
                looked_at: turn.started_at,
                belongings_known_until: turn.started_at,
                belongings: belongings.unwrap_or_default(),
                ..Seen::default()
            }
            .into(),
            start,
            call_ended: Notify::new(),
            switched: CancellationToken::new(),
        })
    }

    /// The copies must not outlive the run.
    pub fn forget_watch(&self) {
        let _ = fs::remove_dir_all(self.run.files.path(FOLDER));
    }
}
