//! `cmd:COMMAND`: any shell line.

use umpire_process::Spawn;

use crate::profile::{BlindSpot, Profile, Protocol};

pub(crate) static PROFILE: Profile = Profile {
    protocol: Protocol::OneShot,
    without_asking: || "Everything: it cannot ask.",
    blind_spot: Some(BlindSpot::CANNOT_ASK),
    ..Profile::PLAIN
};

/// The line's program, if that can be looked for before it runs. The shell's exit code covers all other lines.
pub(crate) fn without_shell(line: &str) -> Option<Spawn> {
    const BUILT_IN: [&str; 12] =
        [".", ":", "cd", "command", "eval", "exec", "exit", "export", "read", "set", "source", "trap"];
    let plain = !line.contains(['$', '`', '~', '*', '?', '(', '{', ';', '&', '|', '<', '>', '!', '\n']);
    let first = line.split_whitespace().next().unwrap_or_default();
    let starts_with_a_program = cfg!(unix) && plain && !first.contains('=') && !BUILT_IN.contains(&first);
    Spawn::words(line).ok().filter(|_| starts_with_a_program)
}
