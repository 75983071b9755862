//! An agent's login.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Whether an agent is logged in, as far as it tells without a call to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum LoggedIn {
    Yes,
    No,
    Unknown,
}
