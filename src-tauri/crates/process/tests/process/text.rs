use umpire_process::{Masker, PlainText, Secrets, excerpt, plain_text};
use umpire_seeded::{Rng, cases, text};

#[test]
fn what_is_left_is_what_a_reader_would_have_seen() {
    for (written, left) in [
        ("\x1b[1;31mFAIL\x1b[0m a\tb\r\n", "FAIL a\tb\n"),
        ("\u{feff}10% of many\r100%\ndone", "100%\ndone"),
        ("kept\nrunning a\nrunning b\n\x1b[2A\x1b[Jpassed\n", "kept\npassed\n"),
        ("before\n\x1b[?1049h\x1b[Hframe\n\x1b[?1049lafter\n", "before\nafter\n"),
        ("log\n\x1b[2J\x1b[Hframe 1\n\x1b[2J\x1b[Hframe 2\n", "log\nframe 2\n"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\ \x1b]0;title\x07here", "link here"),
        ("a\x1b]never closed\nb\n", "a\nb\n"),
        ("spin|\x08/\x08ning\0\u{9b}", "spinning"),
    ] {
        assert_eq!(plain_text(written), left, "{written:?}");
    }
}

fn split<'a>(rng: &mut Rng, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
    std::iter::from_fn(|| bytes.split_off(..rng.usize(1..6).min(bytes.len()).max(1))).collect()
}

#[test]
fn cleaning_leaves_no_control_character_however_the_reads_fall() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "\x1b", "\x1b[", "\x1b[", "\x1b]", "2", "999", ";", "?1049", "?25", "A", "B", "C", "D", "G", "H", "J", "K", "h", "l", "m",
        "s", "u", "7", "8", "M", "c", "\n", "\n", "\r", "\x08", "\x07", "\u{9b}", "测", "🙂", " ",
    ];
    for mut rng in cases(3000) {
        let written = text(&mut rng, PIECES, 0..60);
        let mut cleaner = PlainText::new();
        let pieces: String =
            split(&mut rng, written.as_bytes()).iter().map(|piece| cleaner.push(piece)).collect();
        let left = pieces + &cleaner.finish();
        assert_eq!(left, plain_text(&written), "{written:?}");
        assert!(!left.contains(|c: char| c.is_control() && c != '\n'), "{written:?}");
    }
}

#[test]
fn an_excerpt_keeps_both_ends_within_its_limit_and_cuts_no_character() {
    for mut rng in cases(500) {
        let whole = format!("start{}end", text(&mut rng, &["a", "测", "🙂", "\n"], 0..300));
        let limit = rng.usize(100..400);
        let short = excerpt(&whole, limit);
        assert!(short.len() <= limit && short.starts_with("start") && short.ends_with("end"), "{short}");
        assert_eq!(short == whole, whole.len() <= limit);
    }
}

#[test]
fn secrets_are_told_from_ordinary_variables() {
    let secrets = Secrets::from_variables([
        ("github_token", "dummy-token"),
        ("PGPASSWORD", "dummy-password"),
        ("DATABASE_URL", "postgres://app:dummy-url-password@db/app"),
        ("SIGNING_KEY", "first-line\r\nsecond-line"),
        ("SHORT_KEY", "test"),
        ("KEYBOARD", "colemak-dh"),
        ("GIT_AUTHOR_NAME", "Some Author"),
    ]);
    assert_eq!(
        secrets.mask("dummy-token dummy-password app:dummy-url-password@db second-line"),
        "[github_token hidden] [PGPASSWORD hidden] app:[DATABASE_URL hidden]@db [SIGNING_KEY hidden]"
    );
    assert_eq!(secrets.mask("test colemak-dh Some Author"), "test colemak-dh Some Author");
    assert!(!format!("{secrets:?}").contains("dummy"));
}

#[test]
fn a_secret_is_masked_however_its_pieces_fall() {
    let secrets = Secrets::from_variables([("A_KEY", "sécret-ends"), ("B_KEY", "sécret-ends-later")]);
    for mut rng in cases(2000) {
        let whole = text(&mut rng, &["sécret-ends", "-later", "sécret", "-end", "s", " "], 0..8);
        let (mut masker, mut masked, mut rest) =
            (Masker::new(secrets.clone()), String::new(), whole.as_str());
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.ceil_char_boundary(rng.usize(1..15)));
            masked += &masker.push(piece);
        }
        assert_eq!(masked + &masker.finish(), secrets.mask(&whole));
    }
    assert_eq!(Masker::new(secrets).push("shown at once. "), "shown at once. ");
}
