//! Runs, turns, approvals and the journal.
