//! `acp:COMMAND`: any ACP agent.

use crate::profile::Profile;

pub(crate) static PROFILE: Profile = Profile::PLAIN;
