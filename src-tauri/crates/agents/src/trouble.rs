//! Tells an agent's errors apart. Only text that is already known to be an error comes here, so a
//! reply that merely talks about limits is never taken for one.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;

use crate::profile::Profile;
use crate::{AgentError, AgentSpec};

pub(crate) const DETAIL_LIMIT: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    AccountDisabled,
    NotLoggedIn,
    UsageLimit,
    ProviderDown,
}

/// Words come before status codes: providers send 429 for an empty account, and 403 for a limit.
static SIGNS: LazyLock<Vec<(Cause, Regex)>> = LazyLock::new(|| {
    let status = |codes| format!(r#"(?:http|status|code|error)["':= ]*(?:{codes})\b"#);
    [
        (
            Cause::AccountDisabled,
            r"(account|organi[sz]ation|workspace|access)\b[^.]{0,40}\b(disabled|suspended|deactivated|banned)|account_(deactivated|on_hold)|oauth_org_not_allowed|verification_required|billing_error|credit balance|credits exhausted|insufficient[ _](quota|credits|balance)|out of credits".into(),
        ),
        (Cause::UsageLimit, r"(rate|usage|session|weekly)[ _-]?limit|hit your limit|quota|too many requests|resource_exhausted".into()),
        (
            Cause::NotLoggedIn,
            r"unauthori[sz]ed|unauthenticated|authenticat|not (logged|signed) in|/login|api[ _-]?key|no \w+ provider configured".into(),
        ),
        (Cause::AccountDisabled, status("402")),
        (Cause::UsageLimit, status("429")),
        (Cause::NotLoggedIn, status("401")),
        (Cause::ProviderDown, status(r"5\d\d")),
        (
            Cause::ProviderDown,
            r"overloaded|server[ _]error|unavailable|bad gateway|high demand|connection (error|refused|reset)|(unable to|cannot) connect|econn|enotfound|fetch failed|timed out|stream disconnected".into(),
        ),
    ]
    .into_iter()
    .map(|(cause, words): (_, String)| (cause, Regex::new(&format!("(?i){words}")).expect("a fixed pattern")))
    .collect()
});

pub(crate) fn cause_of(text: &str) -> Option<Cause> {
    SIGNS.iter().find(|(_, sign)| sign.is_match(text)).map(|(cause, _)| *cause)
}

/// The error for what an agent reported.
pub(crate) fn explain(spec: &AgentSpec, text: &str) -> AgentError {
    with_cause(spec, cause_of(text), text)
}

pub(crate) fn with_cause(spec: &AgentSpec, cause: Option<Cause>, text: &str) -> AgentError {
    let (agent, detail) = (spec.label(), brief(text));
    match cause {
        Some(Cause::AccountDisabled) => AgentError::AccountDisabled { agent, detail },
        Some(Cause::NotLoggedIn) => {
            let fix = match Profile::of(spec).log_in {
                "" => "Log in with the agent's own program, then resume the run.".to_owned(),
                command => format!("Run `{command}`, then resume the run."),
            };
            AgentError::NotLoggedIn { agent, detail, fix }
        }
        Some(Cause::UsageLimit) => {
            AgentError::UsageLimit { agent, detail, resets_at: reset_time(text, SystemTime::now()) }
        }
        Some(Cause::ProviderDown) => AgentError::ProviderDown { agent, detail },
        None => AgentError::Failed { agent, detail },
    }
}

/// One line of limited length, with no control characters.
pub(crate) fn brief(text: &str) -> String {
    let plain = umpire_process::plain_text(&text[..text.floor_char_boundary(10 * DETAIL_LIMIT)]);
    let mut line = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > DETAIL_LIMIT {
        line.truncate(line.floor_char_boundary(DETAIL_LIMIT));
        line.push('…');
    }
    line
}

/// Reads `"resets_at": 1767225600` and `try again in 2h 5m`.
fn reset_time(text: &str, now: SystemTime) -> Option<SystemTime> {
    static STAMP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i)resets?_?at["':= ]*([0-9]{10})\b"#).expect("a fixed pattern"));
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)(?:again|retry|retrying|resets?) (?:in|after) ((?:[0-9][0-9.]* ?(?:ms|[dhms][a-z]*),? ?)+)",
        )
        .expect("a fixed pattern")
    });
    if let Some(stamp) = STAMP.captures(text) {
        return Some(SystemTime::UNIX_EPOCH + Duration::from_secs(stamp[1].parse().ok()?));
    }
    let span: jiff::Span =
        WAIT.captures(text)?[1].trim_end_matches([',', ' ']).to_lowercase().parse().ok()?;
    let wait = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    now.checked_add(wait.unsigned_abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_apart() {
        for (text, cause) in [
            ("HTTP 401: Incorrect key", Some(Cause::NotLoggedIn)),
            ("Not logged in · Please run /login", Some(Cause::NotLoggedIn)),
            ("No LLM provider configured. Run `hermes model`", Some(Cause::NotLoggedIn)),
            ("API call failed after 3 retries: HTTP 429: slow down", Some(Cause::UsageLimit)),
            ("HTTP 403: usage limit reached for this API key", Some(Cause::UsageLimit)),
            ("HTTP 429: insufficient_quota", Some(Cause::AccountDisabled)),
            ("HTTP 400: This organization has been disabled.", Some(Cause::AccountDisabled)),
            ("API Error: 529 busy", Some(Cause::ProviderDown)),
            ("API call failed after 3 retries: Connection error.", Some(Cause::ProviderDown)),
            ("HTTP 400: line 429 is longer than 500 tokens", None),
        ] {
            assert_eq!(cause_of(text), cause, "{text}");
        }
    }

    #[test]
    fn a_reset_time_is_read_from_a_stamp_or_a_wait() {
        let at = |seconds| Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds));
        for (text, expected) in [
            (r#"{"resets_at": 1767225600}"#, at(1_767_225_600)),
            ("Please try again in 20s.", at(20)),
            ("Your quota will reset after 2h5m3s.", at(7503)),
            ("Try again in 1 day 2 hours", at(93_600)),
            ("[Retry 1/10] 429. Retrying in 4s...", at(4)),
            ("Try again later", None),
        ] {
            assert_eq!(reset_time(text, SystemTime::UNIX_EPOCH), expected, "{text}");
        }
    }

    #[test]
    fn any_error_text_gives_one_short_line() {
        let pieces = [
            "try again in ",
            "resets_at=",
            "9999999999",
            "1.5",
            "0",
            "d",
            "h ",
            "ms",
            ", ",
            "rate limit ",
            "HTTP 429",
            "测",
            "\x1b[",
            "\r\n",
            "\0",
        ];
        for mut rng in umpire_seeded::cases(500) {
            let text = umpire_seeded::text(&mut rng, &pieces, 0..12).repeat(rng.usize(1..40));
            let message = explain(&AgentSpec::default(), &text).to_string();
            assert!(message.len() < 2 * DETAIL_LIMIT && !message.contains(char::is_control), "{text:?}");
        }
    }

    #[test]
    fn a_detail_is_one_short_plain_line() {
        assert_eq!(brief("\x1b[31mno\x1b[0m\r\n  key\x07"), "no key");
        assert_eq!(brief(&"测".repeat(9000)), "测".repeat(133) + "…");
    }
}
