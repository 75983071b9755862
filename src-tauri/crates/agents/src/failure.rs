//! Tells an agent's errors apart. Only text that is already known to be an error comes here, so a
//! reply that merely talks about limits is never taken for one.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use umpire_process::SpawnError;

use crate::error::AgentError;
use crate::excerpt::short_line;

/// What messages call an agent, and the fixes that they offer. A fix is empty if Umpire knows none.
#[derive(Clone)]
pub(crate) struct Identity {
    pub label: String,
    pub install: &'static str,
    pub log_in: &'static str,
}

/// Why an agent's provider would not serve it.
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
            r"unauthori[sz]ed|unauthenticated|authenticat|not (logged|signed) in|rejected your sign-in|credential_error|/login|api[ _-]?key|no \w+ provider configured".into(),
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

/// The computer and the agent's tools have quotas, logins and time limits too, and use a provider's words.
static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        r"(disk|disc|storage|inode|file ?system) quota|quota exceeded \(os error|QuotaExceededError|not enough quota",
        r"no space left|not enough space|disk (is )?full|read-only file system|too many open files",
        r"cannot allocate memory|heap out of memory|resource temporarily unavailable|database is locked",
        r"(memory|cpu|disk) usage limit|(waiting for|acquir\w+) (a |the )?(file )?lock",
        r"(?-i:\bE(DQUOT|NOSPC|ROFS|MFILE|NFILE|NOMEM|AGAIN|ACCES|NOENT)\b)",
        r"\b(mcp|lsp|language) server\b|docker daemon|pull rate limit|gateway_unavailable",
        r"\b(command|tool|hook|shell|script|subprocess)\b.{0,80}\btimed out|\btool ['`\x22][^ ]+ failed",
        r"\bnpm (err!|error)|\bERR_PNPM|fatal: (authentication failed|unable to access|could not read)",
    ];
    Regex::new(&format!("(?i){}", signs.join("|"))).expect("a fixed pattern")
});

pub(crate) fn is_local(text: &str) -> bool {
    LOCAL.is_match(text)
}

/// Lines about the computer or a tool are passed over: a warning often comes before the real error.
pub(crate) fn cause_of(text: &str) -> Option<Cause> {
    let text = text.lines().filter(|line| !is_local(line)).collect::<Vec<_>>().join(" ");
    SIGNS.iter().find(|(_, sign)| sign.is_match(&text)).map(|(cause, _)| *cause)
}

/// The error for what an agent reported.
pub(crate) fn reported(agent: &Identity, text: &str) -> AgentError {
    with_cause(agent, cause_of(text), text)
}

pub(crate) fn with_cause(agent: &Identity, cause: Option<Cause>, text: &str) -> AgentError {
    let (log_in, agent, detail) = (agent.log_in, agent.label.clone(), short_line(text));
    match cause {
        Some(Cause::AccountDisabled) => AgentError::AccountDisabled { agent, detail },
        Some(Cause::NotLoggedIn) => {
            let fix = match log_in {
                "" => "Log in with the agent's own program, then resume the run.".to_owned(),
                command => format!("Run `{command}`, then resume the run."),
            };
            AgentError::NotLoggedIn { agent, detail, fix }
        }
        Some(Cause::UsageLimit) => {
            AgentError::UsageLimit { agent, detail, resets_at: reset_time(text, SystemTime::now()) }
        }
        Some(Cause::ProviderDown) => AgentError::ProviderDown { agent, detail },
        None if is_local(text) => AgentError::Local { agent, detail },
        None => AgentError::Failed { agent, detail },
    }
}

pub(crate) fn crashed(agent: &Identity, code: Option<i32>, last_words: &str) -> AgentError {
    let ending = code.map_or("it closed its output".to_owned(), |code| format!("exit code {code}"));
    let detail = if last_words.is_empty() { ending } else { format!("{ending}: {}", short_line(last_words)) };
    AgentError::Crashed { agent: agent.label.clone(), detail }
}

pub(crate) fn not_installed(agent: &Identity, detail: String) -> AgentError {
    let fix = match agent.install {
        "" => "Install it, or give its full path.".to_owned(),
        page if page.starts_with("https:") => format!("Get it from {page} and put its folder on the PATH."),
        command => format!("Install it with `{command}`."),
    };
    AgentError::NotInstalled { agent: agent.label.clone(), detail, fix }
}

pub(crate) fn not_started(agent: &Identity, error: SpawnError) -> AgentError {
    let detail = match error {
        SpawnError::NotFound { program, searched } => {
            return not_installed(agent, format!("there is no `{program}` (searched: {searched})"));
        }
        SpawnError::Start { source, .. } => source.to_string(),
        other => other.to_string().trim_end_matches('.').to_owned(),
    };
    AgentError::CannotStart { agent: agent.label.clone(), detail }
}

/// Reads `"resets_at": 1767225600` and `try again in 2h 5m`.
fn reset_time(text: &str, now: SystemTime) -> Option<SystemTime> {
    static STAMP: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?i)resets?_?at["':= ]*([0-9]{10})\b"#).expect("a fixed pattern"));
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)(?:again|retry|retrying|resets?) (?:in|after) ~?((?:[0-9][0-9.]* ?(?:ms|[dhms][a-z]*),? ?)+)",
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
    use crate::excerpt::DETAIL_LIMIT;
    use crate::spec::AgentSpec;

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
    fn an_error_of_the_computer_or_of_a_tool_is_not_the_providers() {
        let agent = AgentSpec::default().identity();
        for text in [
            "OSError: [Errno 122] Disk quota exceeded: '/home/a/.cache'",
            "Internal error: EDQUOT: quota exceeded, write",
            "could not save the session: Quota exceeded (os error 122)",
            "HTTP 500: ENOSPC: no space left on device",
            "fork: Resource temporarily unavailable",
            "ENOENT: no such file or directory, open '/home/a/api-key.txt'",
            "Command 'git status' timed out after 30 seconds",
            "MCP server 'jira' failed to start: HTTP 401 Unauthorized",
            "fatal: Authentication failed for 'https://example.com/a.git/'",
            "npm error code ENOTFOUND\nnpm error network request failed",
            "toomanyrequests: You have reached your pull rate limit",
        ] {
            assert!(matches!(reported(&agent, text), AgentError::Local { .. }), "{text}");
        }
        for (text, cause) in [
            ("MCP server 'jira' is unavailable\nYou exceeded your current quota", Cause::UsageLimit),
            ("Quota exceeded for metric: generate_content_requests", Cause::UsageLimit),
            ("Request timed out.", Cause::ProviderDown),
        ] {
            assert_eq!(cause_of(text), Some(cause), "{text}");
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
            ("Your limit will reset in 2 hours, 52 minutes.", at(10_320)),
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
            let message = reported(&AgentSpec::default().identity(), &text).to_string();
            assert!(message.len() < 2 * DETAIL_LIMIT && !message.contains(char::is_control), "{text:?}");
        }
    }
}
