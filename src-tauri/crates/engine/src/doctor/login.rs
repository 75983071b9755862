//! Does each agent start, and is it logged in? No model is called.

use umpire_agents::{AgentSpec, AgentStatus, LoggedIn};

use super::{Depth, Visit};
use crate::error::{Error, ErrorCode, Result};
use crate::model::Diagnosis;

pub(super) async fn check(visit: &Visit) -> Result<Vec<Diagnosis>> {
    let mut agents = visit.installed_agents();
    agents.retain(|launch| match (&launch.spec, visit.depth) {
        // It would start to work.
        (AgentSpec::Cmd(_), _) => false,
        (_, Depth::Full) => true,
        (spec, Depth::BeforeRun) => spec.tells_its_login(),
    });
    let examined = futures::future::join_all(agents.into_iter().map(umpire_agents::examine));
    let examined = visit.cancel.run_until_cancelled(examined).await.ok_or_else(Error::interrupted)?;
    // Short of a clear no, a run learns more from its first turn.
    let matters =
        |(status, _): &(AgentStatus, _)| visit.depth == Depth::Full || status.logged_in != LoggedIn::Unknown;
    Ok(examined.into_iter().filter(matters).map(|(status, failure)| diagnose(status, failure)).collect())
}

fn diagnose(status: AgentStatus, failure: Option<umpire_agents::AgentError>) -> Diagnosis {
    let label = &status.label;
    match (status.logged_in, failure) {
        (LoggedIn::No, _) => {
            let remedy = status.fix.map_or("Log in to it.".into(), |fix| format!("Log in with `{fix}`."));
            Diagnosis::problem(ErrorCode::NeedsPerson, format!("{label} is not logged in."), remedy)
        }
        (_, Some(error)) => Error::from(error).into(),
        (LoggedIn::Yes, None) => Diagnosis::fine(format!("{label} is logged in.")),
        (LoggedIn::Unknown, None) => Diagnosis::warning(
            format!("{label} does not say whether it is logged in."),
            "Its first turn will show. Stay until it has answered.",
        ),
    }
}
