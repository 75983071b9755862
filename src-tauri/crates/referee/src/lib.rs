//! Makes the call on a turn from test reports, the diff and coverage.

mod call;

pub use call::{
    Call, CallCounts, CallRule, Check, CheckId, CheckResult, Finding, Phase, UntestedLines, Verdict,
};
