//! Makes the call on a turn from test reports, the diff and coverage.
