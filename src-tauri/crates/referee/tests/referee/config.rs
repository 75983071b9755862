//! `umpire.toml` as people save it.

use umpire_referee::ProjectConfig;

const SAMPLE: &str = "test = \"npm test\"\nignore = [\"généré/\"]\n\n[reports]\njunit = [\"out/*.xml\"]\n\n[worktree]\ncopy = [\".env\"]\n";

#[test]
fn every_way_of_saving_gives_the_same_settings() {
    let clean = ProjectConfig::parse(SAMPLE.as_bytes()).unwrap();
    assert_eq!((clean.test.as_deref(), &clean.ignore[..]), (Some("npm test"), &["généré/".to_owned()][..]));
    let utf16: Vec<u8> = format!("\u{feff}{SAMPLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let without_lists = SAMPLE.replace("[\"", "\"").replace("\"]", "\"");
    let texts = [
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "  \n\n"),
        without_lists,
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(ProjectConfig::parse(&bytes).unwrap(), clean);
    }
}

#[test]
fn a_run_can_freeze_the_settings() {
    let config = ProjectConfig::parse(SAMPLE.as_bytes()).unwrap();
    assert_eq!(
        serde_json::from_str::<ProjectConfig>(&serde_json::to_string(&config).unwrap()).unwrap(),
        config
    );
}

#[test]
fn a_mistake_is_named() {
    let mistakes: [(&[u8], &str); 7] = [
        (b"Test = 'pytest'", "unknown field `Test`"),
        (b"[reports]\nlcov = 'x'", "unknown field `lcov`"),
        (b"test = ' '", "`test` is empty"),
        (b"test_timeout = 0", "at least 1 second"),
        (b"\nignore = 3", "line 2"),
        (b"ignore = 'a['", "a["),
        (b"test = 'caf\xe9'", "Save it as UTF-8"),
    ];
    for (bytes, cause) in mistakes {
        let message = ProjectConfig::parse(bytes).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_settings_are_refused_by_name_or_can_be_frozen() {
    let pieces = ["\"", "'", "[", "]", "{", "*", "=", ",", ".", "/", "\\", "\n", "\0", "#", "-1", "é🙂"];
    let mut read = 0;
    for mut rng in umpire_seeded::cases(1000) {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.usize(..4)).min(bytes.len());
        bytes.splice(start..end, umpire_seeded::text(&mut rng, &pieces, 0..3).into_bytes());
        match ProjectConfig::parse(&bytes) {
            Ok(config) => {
                let frozen = serde_json::to_string(&config).unwrap();
                assert_eq!(serde_json::from_str::<ProjectConfig>(&frozen).unwrap(), config);
                read += 1;
            }
            Err(error) => assert!(error.to_string().starts_with("umpire.toml "), "{error}"),
        }
    }
    assert!(read > 50, "the damage leaves too little to read: {read}");
}
