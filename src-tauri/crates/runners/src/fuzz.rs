//! Property tests: no reader panics or hangs on damaged input, and what it returns is well-formed.

use std::{collections::BTreeSet, fs, path::Path};

use umpire_process::Secrets;
use umpire_seeded::{Rng, cases};

use crate::{
    Runner, TestId, TestOutcome,
    coverage::{self, Tally},
    known::{
        cargo::{nextest, results as cargo},
        go::{profile, results as go},
        gradle,
        junit::{compilers, xml},
        jvm,
    },
    results::{Findings, events},
    workspace::Workspace,
};

const EVENTS: &str = r#"{"type":"start","runner":"jest"}
{"type":"row","file":"a.js","line":1,"path":["s","of 1"],"outcome":"failed","message":"no"}
{"type":"loadError","scope":"a.js","message":"a.js:1\nSyntaxError: x\n  File \"a.js\", line 2"}
{"type":"end"}
"#;
const CARGO: &str = r#"{"reason":"compiler-artifact","package_id":"path+file:///a#b@1","target":{"name":"b","kind":["lib"],"src_path":"a.js"},"executable":"t/b-1"}
error[E0425]: cannot find function `f`
 --> a.js:1:2
[ERROR] A.java:[1,2] cannot find symbol

     Running unittests src/lib.rs (t/b-1)
running 2 tests
test m::a ... ok
test m::b - should panic ... FAILED
failures:
---- m::b stdout ----
no
failures:
    m::b
test result: FAILED. 1 passed; 1 failed
   Doc-tests b
running 1 test
test a.js - f (line 1) ... ignored
test result: ok.
"#;
const GO: &str = r#"{"Action":"build-output","ImportPath":"m/b","Output":"a.go:1:2: undefined: X\n"}
{"Action":"fail","Package":"m/b","FailedBuild":"m/b"}
{"Action":"run","Package":"m","Test":"TestA/x"}
{"Action":"fail","Package":"m","Test":"TestA"}
{"Action":"output","Package":"m","Output":"FAIL\n"}
=== RUN   TestB
--- PASS: TestB (0.00s)
ok  	m	0.1s
# m/c [m/c.test]
c.go:1:2: undefined: Y
FAIL	m/c [build failed]
"#;
const JUNIT: &str = r#"<?xml version="1.0"?><testsuites><testsuite name="s" file="a.js"><!-- < -->
<testcase classname="a.B$C" name="f(int)[1]" line="1"><failure message="m"><![CDATA[<x>]]></failure></testcase>
<testcase name="m::g"><skipped/><system-out>running 1 test</system-out></testcase></testsuite></testsuites>"#;
const TRX: &str = r#"<TestRun><Results><UnitTestResult testId="1" testName="f(1)" outcome="Failed"><InnerResults>
<UnitTestResult testId="1" testName="f (2)" outcome="Failed"><Output><ErrorInfo><Message>m</Message></ErrorInfo></Output>
</UnitTestResult></InnerResults></UnitTestResult></Results><TestDefinitions><UnitTest id="1">
<TestMethod className="A.f(1" name="5)"/></UnitTest></TestDefinitions><ResultSummary outcome="Failed"/></TestRun>"#;
const JVM: &str = r#"{"class":"A","name":"f(int)[1]","shown":"[1] 2","outcome":"failed","message":"no"}
{"class":"A","name":"initializationError","group":"g()","shown":"","outcome":"failed","message":""}
compiled	A.java
has	A.java	1
ran	A.java	1
loaded	A$B
"#;
const LCOV: &str = "SF:a.js\nDA:1,1\nDA:2,0,sum\nend_of_record\n";
const COBERTURA: &str = r#"<coverage><sources><source>.</source></sources><packages><class filename="a.js">
<line number="1" hits="1"/></class></packages></coverage>"#;
const JACOCO: &str = r#"<report><package name=".."><sourcefile name="a.js"><line nr="1" ci="0"/></sourcefile></package></report>"#;
const PROFILE: &str = "mode: set\nm/a.js:1.2,2.3 1 1\nm/a.js:2.2,3.3 1 0\n";
const LINES: &str =
    r#"{"language":"javaScript","files":[{"file":"a.js","ran":[1],"unrun":[2]}],"outside":["b.js"]}"#;
const SAMPLES: [&str; 11] = [TRX, JVM, EVENTS, CARGO, GO, JUNIT, LCOV, COBERTURA, JACOCO, PROFILE, LINES];
const PIECES: [&str; 18] = [
    "\n",
    "\r\n",
    "\0",
    "é",
    "🙂",
    "<",
    ">",
    "\"",
    "\\",
    "::",
    "/",
    "..",
    "0",
    "-1",
    "4294967295",
    "99999999999999999999999",
    "[",
    "(",
];

fn damaged(rng: &mut Rng) -> String {
    let mut text = SAMPLES[rng.usize(..SAMPLES.len())].to_owned();
    for _ in 0..rng.usize(..5) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + [0, 1, 8, 200][rng.usize(..4)]);
        let other = SAMPLES[rng.usize(..SAMPLES.len())];
        let from = rng.usize(..other.len());
        let piece = match rng.bool() {
            true => umpire_seeded::text(rng, &PIECES, 0..3),
            false => other[from..rng.usize(from..=other.len())].to_owned(),
        };
        text.replace_range(start..end, &piece);
    }
    text
}

fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(str::to_owned)
}

fn workspace(folder: &Path) -> Workspace {
    fs::create_dir(folder.join("src")).unwrap();
    fs::write(folder.join("a.js"), "test.each([1])('of %i', () => {});\nreturn 1\n").unwrap();
    fs::write(folder.join("A.java"), "int a = 1;").unwrap();
    fs::write(folder.join("go.mod"), "module m\n").unwrap();
    Workspace::open(folder).unwrap()
}

#[test]
fn damaged_input_gives_a_well_formed_result() {
    let folder = tempfile::tempdir().unwrap();
    let root = workspace(folder.path()).root().to_owned();
    let modules = go::Modules::parse(lines(&format!("m {}", root.display())));
    let secrets = Secrets::default();
    let (mut tests, mut covered) = (0, 0);
    for mut rng in cases(2_000) {
        let text = damaged(&mut rng);
        let workspace = Workspace::open(&root).unwrap();
        let mut findings = Findings::new(&workspace, &secrets);
        events::read(lines(&text), &mut findings);
        let artifacts = cargo::read(lines(&text), &root, Runner::Cargo, &mut findings);
        cargo::read_unhooked(lines(&text), &root, &mut findings);
        go::read(lines(&text), &modules, &root, &mut findings);
        go::read_unhooked(lines(&text), &mut findings);
        compilers::read(lines(&text), &mut findings);
        gradle::rows::read(lines(&text), &root, &mut findings);
        let _ = nextest::read_xml(&text, &artifacts, &mut findings);
        let _ = crate::harvest::read_named(&text, &root, &mut xml::AsWritten::default(), &mut findings);
        let report = findings.into_report().unwrap();
        assert!(report.tests.is_sorted_by(|a, b| a.id < b.id), "{text}");
        for test in &report.tests {
            assert_eq!(test.id, TestId::new(&test.scope, &test.path), "{text}");
            assert!(!test.rows.is_empty(), "{text}");
            assert!(test.file.iter().all(|file| !file.contains("..") && root.join(file).exists()), "{text}");
        }
        tests += report.tests.len();
        let row = crate::TestRow {
            label: String::new(),
            outcome: crate::TestOutcome::Failed,
            message: Some(text.clone()),
        };
        assert!(row.gist().is_none_or(|gist| gist == gist.trim() && gist.len() <= text.len()), "{text}");
        assert!(row.failed_at("absent.js").is_empty(), "{text}");

        let mut tally = Tally::new(&workspace, None);
        profile::read(lines(&text), &modules, &mut tally);
        let mut seen = jvm::lines::Lines::default();
        seen.read(lines(&text));
        seen.count(&mut tally);
        coverage::hooked::read(&text, &mut tally, &mut BTreeSet::new());
        let _ = coverage::reported::read(&text, &root.join("report"), &mut tally);
        for (file, lines) in tally.finish().unwrap_or_default().files {
            assert!(!file.contains("..") && !lines.contains_key(&0), "{text}");
            covered += lines.len();
        }
    }
    assert!(tests > 500 && covered > 200, "the damage leaves too little to read: {tests}, {covered}");
}

#[test]
fn cargo_output_that_is_cut_short_is_never_complete() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = workspace(folder.path());
    let secrets = Secrets::default();
    for mut rng in cases(300) {
        let failed: Vec<bool> = (0..rng.usize(1..6)).map(|_| rng.bool()).collect();
        let failures = || (0..failed.len()).filter(|index| failed[*index]);
        let mut text = format!("     Running tests/a.rs (t/a-1)\nrunning {} tests\n", failed.len());
        for (index, failed) in failed.iter().enumerate() {
            let noise = if rng.bool() { "a child's output\n" } else { "" };
            text += &format!("test t{index} ... {noise}{}\n", if *failed { "FAILED" } else { "ok" });
        }
        text += "failures:\n";
        text.extend(
            failures().map(|index| format!("---- t{index} stdout ----\ntest x ... ok\ntest result: ok.\n")),
        );
        text += "failures:\n";
        text.extend(failures().map(|index| format!("    t{index}\n")));
        text += "test result: done\n";

        let read = |count: usize| {
            let mut findings = Findings::new(&workspace, &secrets);
            cargo::read(lines(&text).take(count), workspace.root(), Runner::Cargo, &mut findings);
            findings.into_report().unwrap()
        };
        let whole = read(usize::MAX);
        let outcomes: Vec<_> = whole.tests.iter().map(|test| test.outcome() == TestOutcome::Failed).collect();
        assert_eq!((whole.complete, outcomes), (true, failed), "{text}");
        assert!(!read(rng.usize(2..text.lines().count())).complete, "{text}");
    }
}
