//! What the user has said about a workspace's plans. It lives in the data folder, where neither a
//! clone nor an edit of the plan's files reaches.

use std::path::{Path, PathBuf};

use umpire_plan::Plan;

use crate::error::{Error, Result};
use crate::home::{Home, create_private, digest};
use crate::model::Millis;

#[derive(Clone)]
pub struct Ledger(PathBuf);

impl Ledger {
    pub fn open(home: &Home, workspace: &Path) -> Result<Self> {
        let workspace = dunce::canonicalize(workspace).map_err(Error::at(workspace))?;
        let folder = home.ledger_folder(&workspace);
        create_private(&folder).map(|()| Self(folder))
    }

    /// Whether Umpire has ever opened a plan in that workspace.
    pub fn exists(home: &Home, workspace: &Path) -> bool {
        dunce::canonicalize(workspace).is_ok_and(|workspace| home.ledger_folder(&workspace).exists())
    }

    /// Changes made through this plan are not taken back by a running loop.
    pub fn vouch_for(&self, plan: Plan) -> Plan {
        plan.vouched_for(self.0.join("tasks.json"))
    }

    /// Notes that the user typed or read these commands.
    pub fn confirm<'a>(&self, commands: impl IntoIterator<Item = &'a str>) -> Result<()> {
        commands.into_iter().try_for_each(|command| self.put("command", command.trim(), ""))
    }

    pub(super) fn is_confirmed(&self, command: &str) -> bool {
        self.path("command", command).exists()
    }

    /// Format 1 recorded an approval for a whole task, and a plan's pull request, here.
    pub(crate) fn is_signed_off(&self, completion: &str) -> bool {
        self.path("sign-off", completion).exists()
    }

    pub(crate) fn forget_sign_off(&self, completion: &str) -> Result<()> {
        let path = self.path("sign-off", completion);
        if path.exists() { std::fs::remove_file(&path).map_err(Error::at(&path)) } else { Ok(()) }
    }

    pub(crate) fn pull_request(&self, began: Millis) -> Option<String> {
        self.get("pull-request", &began.to_string())
    }

    /// One file for each fact, so that two processes never write over each other's.
    fn path(&self, kind: &str, key: &str) -> PathBuf {
        self.0.join(format!("{kind}-{}", digest(key.as_bytes())))
    }

    pub(super) fn put(&self, kind: &str, key: &str, text: &str) -> Result<()> {
        let path = self.path(kind, key);
        std::fs::write(&path, text).map_err(Error::at(&path))
    }

    pub(super) fn get(&self, kind: &str, key: &str) -> Option<String> {
        std::fs::read_to_string(self.path(kind, key)).ok()
    }
}
