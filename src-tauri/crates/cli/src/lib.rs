//! The umpire and hermes-coding commands.
