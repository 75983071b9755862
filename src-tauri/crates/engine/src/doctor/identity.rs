//! Is there a repository to commit to, and a name to commit under?

use super::Visit;
use crate::error::{ErrorCode, Result};
use crate::model::{Cure, Diagnosis};

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    if !visit.commits {
        return Ok(Vec::new());
    }
    if !visit.repo.is_repository() {
        return Ok(vec![
            Diagnosis::problem(
                ErrorCode::InvalidState,
                format!(
                    "{} is not in a git repository, so nothing can be committed.",
                    visit.workspace.display()
                ),
                "Run `git init` there, or use `umpire run` without --commit.",
            )
            .cured_by(Cure::MakeRepository),
        ]);
    }
    visit.repo.check_identity().await?;
    Ok(vec![Diagnosis::fine("Git has a name and an address to commit under.")])
}
