//! Holds the crate's own sources to their layout.

use std::path::{Path, PathBuf};

use umpire_agents::KnownAgent;

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

#[test]
fn the_modules_form_no_circle() {
    let circles = umpire_layers::circles(&src());
    assert!(circles.is_empty(), "Each of these uses the next, and the last the first: {circles:?}");
}

/// The root is left out, since it exports one agent's plugin.
#[test]
fn only_a_profile_names_an_agent() {
    let mut found = Vec::new();
    for module in umpire_layers::modules(&src()) {
        if module.path.first().is_some_and(|top| top != "profiles") {
            let code = module.code.to_string();
            let names =
                KnownAgent::ALL.map(KnownAgent::name).into_iter().filter(|name| has_word(&code, name));
            found.extend(names.map(|name| format!("{} names {name}", module.path.join("::"))));
        }
    }
    assert!(found.is_empty(), "Ask the agent's profile instead: {found:?}");
}

/// A capital starts a word too, so `AmpMode` has `amp`, and `stamp` has not.
fn has_word(code: &str, word: &str) -> bool {
    let bytes = code.as_bytes();
    let is_edge = |at: usize| match (at.checked_sub(1).map(|before| bytes[before]), bytes.get(at)) {
        (Some(left), Some(right)) if left.is_ascii_alphabetic() && right.is_ascii_alphabetic() => {
            left.is_ascii_lowercase() && right.is_ascii_uppercase()
        }
        _ => true,
    };
    code.to_ascii_lowercase().match_indices(word).any(|(at, _)| is_edge(at) && is_edge(at + word.len()))
}

#[test]
fn a_name_is_found_in_any_case_and_not_inside_a_word() {
    assert!(
        ["Agent :: Amp", "AmpMode", "isAmp", "AMP_KEY", "\"amp\""].iter().all(|code| has_word(code, "amp"))
    );
    assert!(!has_word("stamp STAMP ample", "amp"));
}
