//! Records of approval, one for each run, which a push can take along.

use crate::{Repo, Result, command::text};

pub const APPROVALS: &str = "refs/umpire-approvals";

impl Repo {
    /// `run` may come from anybody's commit.
    pub async fn approval(&self, run: &str) -> Result<Option<String>> {
        if !run.chars().all(|letter| letter.is_ascii_alphanumeric()) {
            return Ok(None);
        }
        let Ok(commit) = self.commit_of(&format!("{APPROVALS}/{run}")).await else { return Ok(None) };
        let show = self.git(&["log", "-1", "--no-show-signature", "--format=%b", commit.as_str(), "--"]);
        Ok(Some(text(&show.bytes().await?)))
    }
}
