//! Hermes reports a provider's error as a reply.

use std::sync::LazyLock;

use regex::Regex;

use crate::acp::Ending;
use crate::excerpt::short_line;

pub(super) fn disguised_error(ending: &Ending) -> Option<String> {
    let broke_off = || format!("the turn broke off: {}", short_line(ending.last_words));
    provider_error(ending.last_words, ending.log).or_else(|| ending.had_usage_before.then(broke_off))
}

/// A turn that fails in its gateway ends with an error that only says so.
pub(super) fn reason_in_reply(error: &str, reply: &str) -> Option<String> {
    (error.contains("admitted_turn_failed") && !reply.trim().is_empty()).then(|| provider_first(reply.trim()))
}

/// Its gateway takes no more prompts for a conversation whose last turn it lost.
pub(super) fn is_lost(error: &str) -> bool {
    error.contains("unknown_execution")
}

/// The provider's error in a turn that ended without usage. Hermes sends it as the reply, unless it has
/// already sent some text: then only its log has it.
fn provider_error(reply: &str, log: &str) -> Option<String> {
    // Up to 0.20 the error comes first. Later it follows advice, which names Hermes's own commands.
    static IN_REPLY: LazyLock<Regex> = LazyLock::new(|| {
        let first =
            r"\A(HTTP \d{3}\b|Error( code)?: |API call failed|Billing or credits|Invalid API response)";
        Regex::new(&format!(r"{first}|\n\n(Provider said|Details): |([Ss]end|with) /(retry|new)\b"))
            .expect("a fixed pattern")
    });
    static IN_LOG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(API call failed after|Non-retryable (client )?error).*").expect("a fixed pattern")
    });
    let reply = reply.trim();
    if IN_REPLY.is_match(reply) {
        Some(provider_first(reply))
    } else {
        IN_LOG.find_iter(log).last().map(|found| found.as_str().to_owned())
    }
}

/// A message has room only for the start of an error.
fn provider_first(reply: &str) -> String {
    match reply.split_once("\n\nProvider said: ") {
        Some((advice, said)) => format!("{said}\n{advice}"),
        None => reply.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::{Cause, cause_of};

    #[test]
    fn a_reply_that_quotes_an_error_is_no_error() {
        assert_eq!(provider_error("I now handle HTTP 429: rate limit.", ""), None);
        assert_eq!(provider_error("I added the route /retry. Details: see the diff.", ""), None);
        assert_eq!(provider_error("HTTP 401: bad key\n", "").unwrap(), "HTTP 401: bad key");
    }

    #[test]
    fn an_error_that_follows_advice_is_told_apart_too() {
        for (reply, cause) in [
            (
                "Acme rate-limited every one of 3 attempts.\n\nProvider said: slow down",
                Some(Cause::UsageLimit),
            ),
            ("Acme rejected your sign-in.\n\nProvider said: expired", Some(Cause::NotLoggedIn)),
            ("Acme didn't answer.\n\nProvider said: HTTP 503", Some(Cause::ProviderDown)),
            ("Model 'x' isn't available on Acme.\n\nProvider said: HTTP 404", None),
            ("This conversation has grown too long. Start a new session with /new.", None),
        ] {
            let error = provider_error(reply, "").unwrap();
            assert_eq!(cause_of(&error), cause, "{reply}");
            assert_eq!(reason_in_reply("Internal error: admitted_turn_failed", reply), Some(error));
        }
    }
}
