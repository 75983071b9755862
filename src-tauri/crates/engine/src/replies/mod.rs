//! Reads the requests that a player may put on lines of their own in its reply.

mod admissions;
mod claims;

use std::collections::HashSet;

use admissions::left_undone;

use crate::model::Signals;
use crate::policy::ReplyForm;
use crate::text::{checklist, one_line, title};

const MOST_ITEMS: usize = 200;
const QUOTE_BYTES: usize = 400;
const SUMMARY_BYTES: usize = 8000;

pub(crate) fn read_signals(form: ReplyForm, prompt: &str, reply: &str) -> Signals {
    // Some agents echo their prompt, which is no request of theirs.
    let reply = reply.replace(prompt.trim(), "");
    let echoed: HashSet<_> = prompt.lines().map(str::trim).collect();
    let mut signals = Signals::default();
    for line in reply.lines().map(str::trim).filter(|line| !echoed.contains(line)) {
        let (keyword, value) = line.split_once(':').unwrap_or((line, ""));
        let value = unwrapped(value.strip_prefix("**").unwrap_or(value).trim(), keyword);
        if says_no(value) {
            continue;
        }
        let text = || Some(one_line(value)).filter(|text| !text.is_empty());
        match keyword.trim_matches(['*', '`', '-', ' ', '.']).to_ascii_uppercase().as_str() {
            "UNFINISHED" if form == ReplyForm::Report => {
                signals.left_undone = Some(text().map_or("it does not say what is left.".into(), quote))
            }
            "UNFINISHED" => signals.unfinished = true,
            "REASON" => signals.reason = text().map(quote),
            "BEHAVIOUR" | "BEHAVIOR" => signals.behaviour = text().map(|text| title(&text)),
            "REFACTOR" => signals.refactor = text().map(|text| title(&text)),
            "DISPUTE" => signals.dispute = text(),
            "CHANGES TEST" | "CHANGES TESTS" => signals.changes_tests.extend(text()),
            "LEARNED" => signals.learned.extend(text()),
            "DEPENDENCY" => signals.dependencies.extend(text().map(quote)),
            "TEST COMMAND" => signals.test_command = text(),
            _ => {}
        }
    }
    signals.claims = claims::read(reply.lines().map(str::trim).filter(|line| !echoed.contains(line)));
    if form == ReplyForm::Report {
        let own: Vec<_> =
            reply.lines().filter(|line| line.is_empty() || !echoed.contains(line.trim())).collect();
        let own = own.join("\n");
        signals.left_undone = signals.left_undone.or_else(|| left_undone(&own).map(quote));
        // Asked for its reason, a player may give it in prose.
        let is_prose = |line: &&str| claims::read([*line].into_iter()).is_empty();
        let prose = own.lines().filter(is_prose).collect::<Vec<_>>().join("\n");
        let last_words = prose
            .trim()
            .rsplit("\n\n")
            .next()
            .filter(|_| prompt.contains("say why on a line that starts with `REASON:`"));
        signals.reason = signals.reason.or(last_words.filter(|words| !words.is_empty()).map(quote));
    }
    if form == ReplyForm::Summary {
        signals.summary = Some(umpire_process::excerpt(reply.trim(), SUMMARY_BYTES));
    }
    if form == ReplyForm::Document {
        signals.summary = Some(umpire_process::excerpt(reply.trim(), crate::text::LONGEST_TEXT_BYTES));
    }
    if form == ReplyForm::Checklist {
        signals.checklist = checklist(&reply).into_iter().take(MOST_ITEMS).collect();
    }
    if form == ReplyForm::Concession {
        signals.concedes = reply.lines().filter(|line| !echoed.contains(line.trim())).any(concedes);
    }
    signals
}

/// "CONCEDE: why" or "I concede", and not "I do not concede" or "Concede: no".
fn concedes(line: &str) -> bool {
    let line = line.to_lowercase().replace('’', "'");
    let says_so = |sentence: &str| {
        let (claim, value) = sentence.split_once(':').unwrap_or((sentence, ""));
        let words: Vec<_> =
            claim.split(|c: char| !c.is_alphabetic() && c != '\'').filter(|word| !word.is_empty()).collect();
        let is_plain = matches!(words[..], ["concede" | "conceded" | "conceding", ..])
            || words.windows(2).any(|pair| {
                matches!(
                    pair,
                    ["i" | "therefore" | "i'll" | "must" | "and" | "so", "concede"] | ["i'm", "conceding"]
                )
            });
        let has_condition = words.iter().any(|word| matches!(*word, "if" | "unless" | "should" | "would"));
        is_plain
            && !has_condition
            && !sentence.ends_with('?')
            && !matches!(value.trim_matches([' ', '*', '.']), "no" | "false")
    };
    line.split_inclusive(['.', '?', '!']).any(says_so)
}

fn quote(words: impl AsRef<str>) -> String {
    let line = one_line(words.as_ref());
    if line.len() <= QUOTE_BYTES {
        line
    } else {
        format!("{}…", &line[..line.floor_char_boundary(QUOTE_BYTES)])
    }
}

/// Models like to answer every keyword of their prompt, as in `DISPUTE: None.`
fn says_no(value: &str) -> bool {
    let word = value.trim_matches(['.', '*', '(', ')', ' ']);
    ["none", "no", "nothing", "n/a", "false"].iter().any(|denial| word.eq_ignore_ascii_case(denial))
}

/// Models like to put the value, or the whole line, in backticks or bold.
fn unwrapped<'a>(value: &'a str, keyword: &str) -> &'a str {
    let whole_line = ["`", "**"].iter().find(|mark| keyword.starts_with(**mark));
    let value = whole_line.and_then(|mark| value.strip_suffix(mark)).unwrap_or(value);
    let inner = value.strip_prefix('`').and_then(|value| value.strip_suffix('`'));
    inner.filter(|inner| !inner.contains('`')).unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_read_in_the_forms_that_models_write() {
        let reply = "Done.\r\n**Behaviour:** hours first\n`TEST COMMAND: npm test`\n- unfinished.\nCHANGES TEST: `test_old`";
        let expected = Signals {
            behaviour: Some("hours first".into()),
            unfinished: true,
            test_command: Some("npm test".into()),
            changes_tests: vec!["test_old".into()],
            ..Signals::default()
        };
        assert_eq!(read_signals(ReplyForm::Plain, "prompt", reply), expected);
    }

    #[test]
    fn no_reply_can_put_a_line_break_into_a_subject_or_an_item() {
        let pieces = [
            "REFACTOR:",
            "BEHAVIOUR: ",
            "DISPUTE:",
            "- ",
            "[ ]",
            "**",
            "`",
            "\n",
            "\r",
            "\u{2028}",
            "\0",
            "é🙂",
            "    ",
            "> ",
            "x",
        ];
        for mut random in umpire_seeded::cases(500) {
            let reply = umpire_seeded::text(&mut random, &pieces, 0..60);
            let signals = read_signals(ReplyForm::Checklist, "prompt", &reply);
            let texts = signals
                .checklist
                .iter()
                .chain(&signals.refactor)
                .chain(&signals.behaviour)
                .chain(&signals.dispute);
            assert!(
                texts
                    .flat_map(|text| text.chars())
                    .all(|c| c == ' ' || !c.is_control() && !c.is_whitespace()),
                "{reply:?}"
            );
        }
    }

    #[test]
    fn a_keyword_that_is_answered_with_no_requests_nothing() {
        let reply = "DISPUTE: None.\n**Unfinished:** no\nCHANGES TEST: N/A\nLEARNED: (nothing)";
        assert_eq!(read_signals(ReplyForm::Plain, "prompt", reply), Signals::default());
    }

    #[test]
    fn a_challenger_concedes_only_in_plain_words() {
        let prompt = "End with a line that starts with `CONCEDE:` and says why.";
        let concedes = |reply| read_signals(ReplyForm::Concession, prompt, reply).concedes;
        for reply in [
            "CONCEDE",
            "**Concede:** it holds",
            "CONCEDE: none of my tests fail",
            "Nothing fails, so I concede.",
        ] {
            assert!(concedes(reply), "{reply}");
        }
        for reply in [
            "",
            "Looks right.",
            "I do not concede.",
            "I can't concede",
            "CONCEDE: no",
            "Should I concede?",
            prompt,
        ] {
            assert!(!concedes(reply), "{reply}");
        }
    }

    #[test]
    fn a_reason_is_its_marked_line_or_the_end_of_a_reply_to_the_question() {
        let reason = |prompt, reply| read_signals(ReplyForm::Report, prompt, reply).reason;
        assert_eq!(
            reason("Keep it and say why on a line that starts with `REASON:`.", "REASON: asked for\n\nBye")
                .as_deref(),
            Some("asked for")
        );
        assert_eq!(
            reason(
                "Keep it and say why on a line that starts with `REASON:`.",
                "I looked.\n\nIt was\nasked for."
            )
            .as_deref(),
            Some("It was asked for.")
        );
        let asked = "Keep it and say why on a line that starts with `REASON:`.";
        assert_eq!(
            reason(asked, "It was asked for.\n\nPROVES 1: test_a").as_deref(),
            Some("It was asked for.")
        );
        assert_eq!(reason("Mend it", "Mended."), None);
    }

    #[test]
    fn prose_and_an_echoed_prompt_request_nothing() {
        let prompt = "Say so:\nDISPUTE: name and reason\n- an example item";
        let reply =
            format!("{prompt}\nI have no dispute: all is well. Nothing is unfinished.\nDispute: none");
        assert_eq!(read_signals(ReplyForm::Checklist, prompt, &reply), Signals::default());
    }
}
