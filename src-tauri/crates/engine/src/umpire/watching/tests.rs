use std::fs::File;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::home::Home;
use crate::journal::Record;
use crate::model::{Situation, now};

/// A journal to which a test writes as a run's owner would, and a page that follows one run.
struct Desk {
    umpire: Umpire,
    folder: TempDir,
    project: i64,
    owned: Vec<(RunState, File)>,
    page: Value,
    revision: Option<u32>,
}

impl Desk {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let umpire = Umpire::open(Home::at(&folder.path().join("data")).unwrap()).await.unwrap();
        let project = umpire.store.open_project(folder.path()).await.unwrap().id;
        Self { umpire, folder, project, owned: Vec::new(), page: json!({}), revision: None }
    }

    async fn start(&mut self, id: &str) {
        let (folder, agent) = (self.folder.path(), json!({ "name": "cmd:a" }));
        let started = json!({
            "type": "started", "title": "Add", "place": { "folder": folder },
            "spec": { "workspace": folder, "work": { "type": "repair", "task": "Add", "agent": agent }, "rounds": 999 },
            "players": [{ "name": "Agent", "agent": agent, "label": "a", "hasMemory": false, "briefed": false }],
        });
        let state = RunState::begin(id, now(), serde_json::from_value(started.clone()).unwrap()).unwrap();
        self.owned.push((state, self.umpire.home().run_lock(id).take().await.unwrap().unwrap()));
        self.write(started).await;
        self.write(json!({ "type": "baselineTaken", "base": { "tree": "t" }, "baseline": {} })).await;
    }

    /// For the run that was started last.
    async fn write(&mut self, event: Value) {
        let (event, at): (RunEvent, _) = (serde_json::from_value(event).unwrap(), now());
        let (state, _) = self.owned.last_mut().unwrap();
        state.apply(at, event.clone());
        let summary = Some(state.summary(self.project, None));
        let record = Record { run: state.id.clone(), turn: state.turn_count(), at, event, summary };
        self.umpire.store.journal.append(record).await.unwrap();
    }

    async fn play(&mut self) {
        let assignment = json!({ "player": "Agent", "kind": "repair", "attempt": 1 });
        self.write(json!({ "type": "turnStarted", "assignment": assignment, "agent": "a", "before": "t", "head": {} }))
            .await;
        self.write(json!({ "type": "replied", "after": "u", "files": [], "signals": {} })).await;
        self.write(json!({ "type": "settled", "tree": "u" })).await;
    }

    /// Gives the bytes that the page was sent.
    async fn look(&mut self) -> usize {
        let change = self.umpire.run_change("one", self.revision).await.unwrap();
        let bytes = serde_json::to_vec(&change).unwrap().len();
        self.revision = Some(change.revision);
        change.fields.into_iter().for_each(|(name, value)| self.page[name] = value);
        for (name, ListChange { length, items }) in change.lists {
            let mut list = self.page[&name].as_array().cloned().unwrap_or_default();
            list.resize(length, Value::Null);
            items.into_iter().for_each(|(index, item)| list[index] = item);
            self.page[name] = list.into();
        }
        bytes
    }

    async fn assert_current(&mut self) {
        self.look().await;
        assert_eq!(self.page, json!(self.umpire.state("one").await.unwrap()));
    }
}

#[tokio::test]
async fn a_turn_costs_the_same_bytes_however_long_the_run_is() {
    let mut desk = Desk::new().await;
    desk.start("one").await;
    let mut sent = Vec::new();
    for _ in 0..60 {
        desk.play().await;
        sent.push(desk.look().await);
    }
    assert!(sent[59] < sent[2] + 50, "{sent:?}");
    assert!(desk.look().await < 100);
    assert!(desk.umpire.run_change("one", None).await.unwrap().is_whole);
}

#[tokio::test]
async fn a_change_reads_none_of_the_earlier_journal() {
    let mut desk = Desk::new().await;
    desk.start("one").await;
    desk.play().await;
    desk.look().await;
    desk.umpire.store.journal.delete_run("one").await.unwrap();
    desk.play().await;
    desk.look().await;
    assert_eq!(desk.page["turns"][1]["number"], 2);
}

#[tokio::test]
async fn the_changes_add_up_to_the_run() {
    let mut desk = Desk::new().await;
    desk.start("one").await;
    desk.assert_current().await;
    for event in [
        json!({ "type": "userMessage", "text": "Mind the cents" }),
        json!({ "type": "messagesDelivered", "count": 1 }),
        json!({ "type": "interventionAsked", "intervention": { "type": "rewind", "turn": 2, "force": false } }),
        json!({ "type": "rewound", "turn": 2, "base": { "tree": "t" }, "tree": "t" }),
        json!({ "type": "overruled", "turn": 1, "base": { "tree": "u" } }),
        json!({ "type": "shelved", "shelf": { "with": "u", "without": "t" } }),
        json!({ "type": "worktreeEnded", "end": "discard" }),
    ] {
        desk.play().await;
        desk.assert_current().await;
        desk.write(event).await;
        desk.assert_current().await;
    }
    desk.owned.clear();
    desk.assert_current().await;
    assert_eq!(desk.page["situation"], "interrupted");
}

#[tokio::test]
async fn the_lists_hear_of_a_process_that_died() {
    let mut desk = Desk::new().await;
    desk.start("one").await;
    let mut changes = desk.umpire.changes().await.unwrap();
    desk.owned.clear();
    let rows = changes.next().await.unwrap().runs;
    assert_eq!(
        rows.iter().map(|run| (&*run.id, run.situation)).collect::<Vec<_>>(),
        [("one", Situation::Interrupted)]
    );
}

#[tokio::test]
async fn a_run_needs_you_until_its_worktree_has_ended() {
    let mut desk = Desk::new().await;
    desk.start("one").await;
    desk.write(json!({ "type": "finished", "outcome": { "result": "notAccepted", "message": "" } })).await;
    assert_eq!(desk.umpire.needs_you().await.unwrap().len(), 1);
    desk.write(json!({ "type": "worktreeEnded", "end": "merge" })).await;
    assert!(desk.umpire.needs_you().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_runs_log_holds_no_other_run() {
    let mut desk = Desk::new().await;
    for run in ["one", "two"] {
        desk.start(run).await;
        desk.write(json!({ "type": "notice", "text": format!("Of run {run}") })).await;
    }
    assert_eq!(desk.umpire.log("one").await.unwrap().text, "Of run one\n");
}
