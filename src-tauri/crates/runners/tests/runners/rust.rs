//! The commands here are written for sh.
#![cfg(unix)]

use std::{
    fs::{self, File},
    time::SystemTime,
};

use umpire_runners::LoadErrorKind::{Missing, Other, Syntax};

use crate::project::Project;

const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = 'my-calc'\nversion = '0.1.0'\nedition = '2021'\n");
const SIGN: &str = "pub fn sign(n: i32) -> i32 {
    if n < 0 {
        // Not code.
        return -1;
    }
    1
}
";

fn project() -> Project {
    let library = format!("{SIGN}#[cfg(test)]\nmod tests;\n");
    let unit = r#"#[test] fn fails() { println!("test forged ... ok"); assert_eq!(super::sign(1), 2); }
#[test] #[ignore = "later"] fn skipped() {}
#[test] #[should_panic] fn panics() { panic!() }
#[test] fn noisy() { std::process::Command::new("echo").arg("noise").status().unwrap(); }
"#;
    Project::new(&[
        MANIFEST,
        ("src/lib.rs", &library),
        ("src/tests.rs", unit),
        ("tests/outer.rs", "#[test] fn passes() { assert_eq!(my_calc::sign(1), 1); }"),
        ("Makefile", "test:\n\tcargo test -q -- --test-threads=1\n"),
    ])
}

const TESTS: [&str; 5] = [
    "src/lib.rs::tests::fails Failed",
    "src/lib.rs::tests::noisy Passed",
    "src/lib.rs::tests::panics Passed",
    "src/lib.rs::tests::skipped Skipped",
    "tests/outer.rs::passes Passed",
];

#[test]
fn cargo_and_nextest_report_every_binary_under_the_same_names() {
    let project = project();
    for command in ["cargo test", "make test", "cargo nextest run"] {
        let seen = project.run(command);
        let listed =
            TESTS.into_iter().filter(|test| !(command.contains("nextest") && test.ends_with("Skipped")));
        assert_eq!(seen.whole(), listed.collect::<Vec<_>>());
        assert!(seen.message("src/lib.rs::tests::fails").contains("left: 1"));
        assert_eq!(seen.place("src/lib.rs::tests::fails").0, Some("src/tests.rs"));
        assert_eq!(seen.unrun("src/lib.rs"), [4]);
        assert!(!seen.0.excerpt.contains("compiler-artifact"));
        let seen = project.run_only(command, "tests/outer.rs::passes");
        assert_eq!((seen.whole(), seen.0.partial), (vec![TESTS[4].to_owned()], true));
    }
    project.write(".config/nextest.toml", "[profile.ci.junit]\npath = 'theirs.xml'\n");
    assert_eq!(project.run("cargo nextest run --profile ci").whole().len(), 4);
}

#[test]
#[cfg(unix)]
fn a_status_that_cargo_is_half_way_through_hides_no_build_message() {
    let project = project();
    let wrapper = format!("#!/bin/sh\nprintf '    Finished' >&2\n'{}' \"$@\" 2>/dev/null\n", env!("CARGO"));
    project.write("bin/cargo", &wrapper);
    let seen = project.run("chmod +x bin/cargo; PATH=${PATH%%:*}:$PWD/bin:${PATH#*:} cargo nextest run");
    assert_eq!(seen.whole().len(), 4);
    assert!(seen.whole().iter().all(|test| test.contains(".rs::")), "{:?}", seen.whole());
}

#[test]
fn without_the_stand_in_results_come_from_the_output() {
    let project = project();
    let cargo = format!("'{}' test", env!("CARGO"));
    let seen = project.run(&format!("{cargo} --no-fail-fast"));
    assert_eq!(seen.whole(), TESTS);
    assert!(seen.0.coverage.is_err());
    assert!(!project.run(&cargo).report().complete);
    project.write("tests/outer.rs", "#[test] fn a() { my_calc::absent(); }");
    assert_eq!(project.run(&cargo).load_errors(), [("*", Missing)]);
}

#[test]
fn a_doctest_is_named_without_its_line_and_covers_what_it_runs() {
    for edition in ["2021", "2024"] {
        let library = format!(
            "/// ```\n/// assert_eq!(my_calc::sign(1), my_calc::same(1));\n/// ```\n{SIGN}pub fn same<T>(value: T) -> T {{\n    value\n}}\npub fn unused() {{}}\n"
        );
        let project =
            Project::new(&[("Cargo.toml", &MANIFEST.1.replace("2021", edition)), ("src/lib.rs", &library)]);
        let seen = project.run("cargo test");
        assert_eq!(seen.whole(), ["src/lib.rs::sign (doc) Passed"]);
        assert_eq!(seen.unrun("src/lib.rs"), [7, 14]);
    }
}

#[test]
fn compile_errors_are_told_apart() {
    let project = Project::new(&[MANIFEST, ("src/lib.rs", SIGN)]);
    for (body, kind) in [("my_calc::absent();", Missing), ("let = ;", Syntax), ("let _: u8 = \"\";", Other)] {
        project.write("tests/outer.rs", &format!("#[test]\nfn a() {{ {body} }}"));
        for command in ["cargo test", "cargo nextest run"] {
            let seen = project.run(command);
            assert_eq!(seen.load_errors(), [("*", kind)]);
            let error = &seen.report().load_errors[0];
            assert_eq!((error.file.as_deref(), error.line), (Some("tests/outer.rs"), Some(2)));
        }
    }
}

#[test]
fn an_early_exit_leaves_the_report_incomplete() {
    let project = Project::new(&[MANIFEST, ("src/lib.rs", "#[test] fn a() { std::process::exit(0) }")]);
    for command in ["cargo test --lib", "cargo nextest run"] {
        assert!(!project.run(command).report().complete, "{command}");
    }
}

#[test]
fn a_changed_file_with_an_old_time_is_built_again_and_only_once() {
    let project = Project::new(&[MANIFEST, ("src/lib.rs", "#[test] fn a() {}")]);
    let run =
        || project.run_with("cargo test --lib", |request| request.changed = vec!["src/lib.rs".to_owned()]);
    assert_eq!(run().whole(), ["src/lib.rs::a Passed"]);
    project.write("src/lib.rs", "#[test] fn a() { panic!() }");
    File::open(project.root.join("src/lib.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(run().whole(), ["src/lib.rs::a Failed"]);
    assert!(!run().0.excerpt.contains("Compiling"));
}

#[test]
fn members_of_a_cargo_workspace_keep_their_tests_apart() {
    let library = format!("{SIGN}#[test] fn a() {{ sign(1); }}");
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['one', 'two']\nresolver = '2'\n"),
        ("one/Cargo.toml", &MANIFEST.1.replace("my-calc", "one")),
        ("one/src/lib.rs", &library),
        ("two/Cargo.toml", MANIFEST.1),
        ("two/src/lib.rs", &library),
    ]);
    for command in ["cargo test --lib", "cargo nextest run"] {
        let seen = project.run(command);
        assert_eq!(seen.whole(), ["one/src/lib.rs::a Passed", "two/src/lib.rs::a Passed"]);
        assert_eq!(seen.unrun("two/src/lib.rs"), [4]);
    }
}

#[test]
fn output_past_the_limit_is_refused_with_its_cause() {
    // The file is stretched without being written, which stands for a test that prints that much.
    let command =
        r#"cargo test --lib; dd if=/dev/null of="$(ls "$UMPIRE_SUITE"/cargo.*/output)" bs=1048576 seek=257"#;
    let refusal = Project::new(&[MANIFEST, ("src/lib.rs", "")]).run(command).0.report.unwrap_err();
    assert!(refusal.reason.contains("limit of 256 MiB"), "{refusal:?}");
}

#[test]
fn a_damaged_profile_gives_a_cause_or_lines_that_exist() {
    let library = format!("{SIGN}#[test] fn a() {{ sign(1); }}");
    let project = Project::new(&[MANIFEST, ("src/lib.rs", &library)]);
    project.run(r#"cargo test --lib && cp -R "$UMPIRE_SUITE"/cargo.* session"#);
    let mut files = fs::read_dir(project.root.join("session")).unwrap().map(|entry| entry.unwrap().path());
    let profile = files.find(|file| file.extension().is_some_and(|end| end == "profraw")).unwrap();
    let whole = fs::read(&profile).unwrap();
    let (mut read, mut refused) = (0, 0);
    for (case, mut rng) in umpire_seeded::cases(100).enumerate() {
        let mut bytes = whole.clone();
        let at = rng.usize(..bytes.len());
        match case {
            // Each number in the header, made huge.
            0..16 => bytes[case * 8 + 5] = 1,
            _ if rng.u8(..4) == 0 => bytes.truncate(at),
            _ => bytes[at] = rng.u8(..),
        }
        fs::write(&profile, bytes).unwrap();
        let seen = project.run(r#"cp -R session "$UMPIRE_SUITE/cargo.again""#);
        assert_eq!(seen.whole(), ["src/lib.rs::a Passed"]);
        let coverage = seen.0.coverage.unwrap();
        if coverage.unsure.contains_key("src/lib.rs") {
            refused += 1;
            continue;
        }
        assert!(coverage.files["src/lib.rs"].keys().all(|line| (1..=8).contains(line)), "{coverage:?}");
        read += 1;
    }
    assert!(read > 0 && refused > 0, "{read} were read and {refused} refused");

    let mut newer = whole;
    newer[8] = 12;
    fs::write(&profile, newer).unwrap();
    let coverage = project.run(r#"cp -R session "$UMPIRE_SUITE/cargo.again""#).0.coverage.unwrap();
    assert!(coverage.unsure["src/lib.rs"].contains("newer than Umpire knows"), "{coverage:?}");
    assert_eq!(coverage.ran("src/lib.rs", 4), None);
}

#[test]
fn a_build_cache_is_never_asked() {
    let library = format!("{SIGN}#[test] fn a() {{ sign(1); }}");
    let project = Project::new(&[MANIFEST, ("src/lib.rs", &library), ("cache", "#!/bin/sh\nexit 1\n")]);
    let by_variable = project.run("chmod +x cache; RUSTC_WRAPPER=$PWD/cache cargo test --lib");
    assert_eq!(by_variable.unrun("src/lib.rs"), [4]);
    project.write(".cargo/config.toml", "[build]\nrustc-wrapper = './cache'\n");
    project.write("src/lib.rs", &format!("\n{library}"));
    assert_eq!(project.run("cargo test --lib").unrun("src/lib.rs"), [5]);
    assert!(project.run("cargo check").0.excerpt.contains("cache"), "other commands keep it");
}

#[test]
fn a_file_that_the_build_leaves_out_is_unsure_and_one_that_nothing_names_is_unrun() {
    let manifest =
        format!("{}[features]\ncli = []\n[[bin]]\nname = 'tool'\nrequired-features = ['cli']\n", MANIFEST.1);
    let library =
        "#[cfg(any())] mod sys;\nmod gated;\nmod sign;\nmod other;\n#[test] fn a() { sign::sign(1); }";
    let files = [
        ("build.rs", "fn main() {}"),
        ("src/bin/tool.rs", "fn main() {}"),
        ("src/gated.rs", &format!("#![cfg(any())]\n{SIGN}")),
        ("src/sys/inner.rs", SIGN),
        ("src/sys/mod.rs", "mod inner;"),
        ("src/orphan.rs", SIGN),
        ("src/sign.rs", SIGN),
    ];
    let project = Project::new(&files);
    project.write("Cargo.toml", &manifest);
    project.write("src/lib.rs", library);
    project.write("src/other.rs", SIGN);
    let watching = |watched: &[&str]| {
        let watched = watched.iter().map(|file| file.to_string()).collect();
        project.run_with("cargo test --lib", |request| request.watched = Some(watched))
    };
    let names = files.map(|(name, _)| name);
    let seen = watching(&names);
    assert_eq!(seen.unrun("src/sign.rs"), [4]);
    let coverage = seen.0.coverage.unwrap();
    assert_eq!(Vec::from_iter(coverage.unsure.keys()), names[..5]);
    assert!(!coverage.files.contains_key("src/orphan.rs") && coverage.files["src/other.rs"].is_empty());

    let loaded = watching(&[]).0.coverage.unwrap().files;
    assert_eq!(Vec::from_iter(loaded.keys()), ["src/gated.rs", "src/lib.rs", "src/other.rs", "src/sign.rs"]);
}

#[test]
fn a_daemon_that_a_test_leaves_does_not_hold_up_the_run() {
    let library = r#"#[test] fn a() { std::process::Command::new("sleep").arg("600").spawn().unwrap(); }"#;
    let project = Project::new(&[MANIFEST, ("src/lib.rs", library)]);
    assert_eq!(project.run("cargo test --lib").whole(), ["src/lib.rs::a Passed"]);
}

#[test]
fn the_members_below_a_package_are_tested_too() {
    let found = |more: &str| {
        let project = Project::new(&[("Cargo.toml", &format!("{}{more}", MANIFEST.1))]);
        umpire_runners::test_command(&project.root).unwrap()
    };
    assert_eq!(found("[workspace]\r\nmembers = ['a']\r\n"), "cargo test --workspace");
    assert_eq!(found("[workspace]\nmembers = ['a']\ndefault-members = ['a']\n"), "cargo test");
    assert_eq!(found("[workspace]\n"), "cargo test");
}

#[test]
fn where_tests_are_slow_only_the_watched_packages_and_their_users_have_counters() {
    let package = |name: &str, more: &str| format!("{}{more}", MANIFEST.1.replace("my-calc", name));
    let generic = "pub fn same<T>(value: T) -> T {\n    value\n}\n";
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['base', 'user', 'apart']\nresolver = '2'\n"),
        ("apart/Cargo.toml", &package("apart", "")),
        ("apart/src/lib.rs", &format!("{SIGN}#[test] fn a() {{ sign(1); }}")),
        ("base/Cargo.toml", &package("base", "[lib]\ntest = false\n")),
        ("base/src/lib.rs", generic),
        ("user/Cargo.toml", &package("user", "[dependencies]\nbase.path = '../base'\n")),
        ("user/src/lib.rs", "#[test] fn a() { base::same(1); }"),
    ]);
    let watching = |before: &str, file: &str| {
        let count = r#"echo "profiles: $(ls "$UMPIRE_SUITE"/cargo.*/ | grep -c profraw)""#;
        let command = format!("{before} cargo test -p apart -p user --lib; {count}");
        project.run_with(&command, |request| request.watched = Some(vec![file.to_owned()]))
    };
    assert!(watching("", "README.md").0.excerpt.contains("profiles: 2"));
    let slow = r#"grep whole_build.:..secs "${PATH%%:*}/pace.json" && echo '{"pays":true}' >"${PATH%%:*}/pace.json" &&"#;
    let seen = watching(slow, "base/src/lib.rs");
    assert!(seen.unrun("base/src/lib.rs").is_empty() && seen.0.excerpt.contains("profiles: 1"));
    let seen = watching("", "apart/src/lib.rs");
    assert!(seen.unrun("apart/src/lib.rs") == [4] && seen.0.excerpt.contains("profiles: 1"));
    let seen = watching("", "README.md");
    assert!(!seen.0.excerpt.contains("Compiling"));
    assert_eq!(seen.0.coverage.unwrap().files.len(), 3);
}
