//! Opens a workspace's plan.

use std::path::Path;

use super::Umpire;
use crate::error::Result;
use crate::plan::Planner;

impl Umpire {
    pub async fn plan(&self, workspace: &Path) -> Result<Planner> {
        Planner::open(&self.store, workspace).await
    }

    /// Differs whenever the plan's view would, and is cheap to ask for.
    pub async fn plan_stamp(&self, project: i64, workspace: &Path) -> Result<String> {
        Planner::stamp(&self.store, project, workspace).await
    }
}
