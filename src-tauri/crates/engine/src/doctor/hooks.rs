//! Which hooks does a commit run, and do they take Umpire's messages?

use super::{Depth, Visit};
use crate::commit::{Convention, Message, Refusal, first_line, uninstalled_hooks};
use crate::error::{ErrorCode, Result};
use crate::model::Diagnosis;

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    // A run tries the hooks itself, in the folder where it commits.
    if visit.depth == Depth::BeforeRun || !visit.commits || !visit.repo.is_repository() {
        return Ok(Vec::new());
    }
    let (repo, supervision) = (&visit.repo, super::signing::supervision(visit));
    let mut convention = Convention::of(repo, &visit.config.commit).await?;
    let hooks = repo.commit_hooks(&convention.settings).await?;
    let mut found = Vec::from_iter(uninstalled_hooks(repo, &convention.settings).map(|cause| {
        Diagnosis::warning(cause, "Install them, as the project's install command usually does.")
    }));
    let had_template = convention.uses_template();
    found.push(match convention.negotiate(&Message::trial("Fix the sum"), repo, &supervision).await? {
        Err(refusal) => Diagnosis::problem(
            ErrorCode::NeedsPerson,
            format!("{}. {}", refusal.title(), refusal.words()),
            format!("{}.", Refusal::REMEDY),
        ),
        Ok(taken) if had_template && !convention.uses_template() => Diagnosis::warning(
            format!(
                "A hook refuses the template for subjects, and takes \"{}\".",
                first_line(&taken.offered)
            ),
            "Fix or remove `subject` under [commit] in umpire.toml.",
        ),
        Ok(taken) => {
            let hooks = if hooks.is_empty() { "no hooks".into() } else { hooks.join(", ") };
            Diagnosis::fine(format!("Commits run {hooks}, and read like \"{}\".", first_line(&taken.text)))
        }
    });
    Ok(found)
}
