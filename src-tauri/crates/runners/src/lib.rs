//! Runs a test command and reads each test's result and the line coverage.
