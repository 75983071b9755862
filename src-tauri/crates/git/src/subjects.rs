//! How the project's people word their commits.

use crate::{
    Repo, Result,
    command::{records, text},
};

impl Repo {
    /// Of the latest commits that are neither merges nor Umpire's. Empty before the first commit.
    pub async fn peoples_subjects(&self) -> Result<Vec<String>> {
        let log = self.git(&["log", "-z", "-30", "--no-merges", "--no-show-signature", "--format=%s"]);
        let output = log.args(["--invert-grep", "--basic-regexp", "--grep=^Umpire-Run: "]).output().await?;
        Ok(records(&output.stdout).map(text).collect())
    }
}
