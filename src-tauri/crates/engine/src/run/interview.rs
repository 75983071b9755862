//! Writes what a plan's interview has brought: the requirements, or the drafts of the tasks.

use umpire_plan::text::now_as_name;
use umpire_plan::{Revision, Saved};

use crate::context::RunContext;
use crate::error::Result;
use crate::model::{Outcome, RunEvent, RunResult};
use crate::plan::Planner;

pub(super) async fn save_requirements(
    run: &RunContext,
    text: String,
    opened: String,
    interview: String,
) -> Result<Outcome> {
    let (planner, id) = (Planner::open(&run.store, &run.users_folder()).await?, run.id().to_owned());
    let saved = planner.with(move |plan| {
        if let Some(earlier) = plan.prd()?.filter(|earlier| *earlier != text) {
            plan.save_context(&format!("prd.{}.bak", now_as_name()), &earlier)?;
        }
        plan.save_context(&format!("interview-{id}.md"), &interview)?;
        plan.save_prd(&Revision { opened, text })
    });
    let message = match saved.await? {
        Saved::Written => "The requirements are in .hermes-coding/prd.md.".into(),
        Saved::Merged => {
            "The requirements are in .hermes-coding/prd.md, with your edits of the meantime.".into()
        }
        Saved::Conflict { kept, .. } => format!(
            "You changed .hermes-coding/prd.md meanwhile, so it stays as it is. The agent's version is in {kept}."
        ),
    };
    let next = "Read and edit them, then break them into tasks with `umpire plan breakdown`.";
    Ok(Outcome::new(RunResult::Passed, message).next(next))
}

pub(super) async fn check_drafts(
    run: &RunContext,
    texts: Option<Vec<String>>,
    seen: Vec<String>,
) -> Result<()> {
    let planner = Planner::open(&run.store, &run.users_folder()).await?;
    if let Some(texts) = texts {
        for kept in planner.with(move |plan| plan.redraft(&seen, texts)).await? {
            run.notice(format!(
                "You changed a draft meanwhile, so yours stays. The agent's version is in {kept}."
            ))
            .await?;
        }
    }
    let drafts = planner.drafts().await?;
    let problems =
        drafts.iter().flat_map(|draft| draft.problems.iter().map(|why| format!("{}: {why}", draft.name)));
    run.record(RunEvent::DraftsChecked { count: drafts.len(), problems: problems.collect() }).await
}
