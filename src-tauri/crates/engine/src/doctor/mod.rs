//! Says whether a run will work, before any agent is paid. A check is one file and one line of [`CHECKS`].

mod agent;
mod denials;
mod hooks;
mod identity;
mod login;
mod rules;
mod signing;
mod tests;
mod visit;
mod worktree;

use futures::future::BoxFuture;

pub(crate) use visit::{Depth, Visit};

use crate::error::{Error, ErrorCode, Result};
use crate::model::Diagnosis;

/// Gives nothing where it does not apply. An error is reported as a problem.
type Check = for<'a> fn(&'a Visit) -> BoxFuture<'a, Result<Vec<Diagnosis>>>;

/// They run one at a time, in the order of the report.
const CHECKS: &[(&str, Check)] = &[
    ("agent", |visit| Box::pin(agent::check(visit))),
    ("login", |visit| Box::pin(login::check(visit))),
    ("rules", |visit| Box::pin(rules::check(visit))),
    (DENIALS, |visit| Box::pin(denials::check(visit))),
    ("identity", |visit| Box::pin(identity::check(visit))),
    ("hooks", |visit| Box::pin(hooks::check(visit))),
    ("signing", |visit| Box::pin(signing::check(visit))),
    ("tests", |visit| Box::pin(tests::check(visit))),
    ("worktree", |visit| Box::pin(worktree::check(visit))),
];

/// The one check that every run makes.
pub(crate) const DENIALS: &str = "denials";

impl Visit {
    pub async fn examine(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<Diagnosis>> {
        let mut report = Vec::new();
        for (name, check) in CHECKS {
            if !wanted(name) {
                continue;
            }
            let found = match check(self).await {
                _ if self.cancel.is_cancelled() => return Err(Error::interrupted()),
                Err(error) if error.code == ErrorCode::Interrupted => return Err(error),
                found => found.unwrap_or_else(|error| vec![error.into()]),
            };
            report.extend(found.into_iter().map(|found| Diagnosis { check: (*name).into(), ..found }));
        }
        Ok(report)
    }
}
