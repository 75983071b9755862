//! Telling test material from production code, without running anything.

use crate::project::Project;

const LIB: &str = "pub fn one() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() { assert_eq!(super::one(), 1); }\n}\n";
const PACKAGE: &str = r#"{ "version": "1.0.0", "scripts": { "test": "npm run unit", "unit": "node tools/run.js", "lint": "a" } }"#;

#[tokio::test]
async fn each_change_is_test_material_or_production_code_or_neither() {
    // A file, a piece of it and what replaces that, and whether tests and production code changed.
    let changes = [
        ("src/lib.rs", LIB, "{ 1 }", "{ 2 }", (false, true)),
        ("src/lib.rs", LIB, "(), 1)", "(), 2)", (true, false)),
        ("src/lib.rs", LIB, "1", "2", (true, true)),
        ("src/lib.rs", LIB, "{ 1 }", "{\n    1 // One.\n}", (false, false)),
        ("latest.py", "def test_connection():\n    return 1\n", "1", "2", (false, true)),
        ("app/test_speed.py", "def measure():\n    return 1\n", "1", "2", (false, true)),
        ("app/test_app.py", "def test_one():\n    assert f() == 1\n", "1", "2", (true, false)),
        ("checks.py", "def assert_close(a, b):\n    assert a - b < 1\n", "1", "2", (true, false)),
        ("contest.js", "export const n = 1;\n", "1", "2", (false, true)),
        ("pkg/testdata/in.txt", "1\n", "1", "2", (true, false)),
        (
            "src/test/java/AppTest.java",
            "class AppTest { @Test void a() { assertEquals(1, f()); } }",
            "1",
            "2",
            (true, false),
        ),
        ("src/main/java/App.java", "class App { int f() { return 1; } }", "1", "2", (false, true)),
        ("package.json", PACKAGE, "1.0.0", "2.0.0", (false, false)),
        ("package.json", PACKAGE, "\"a\"", "\"b\"", (false, false)),
        ("package.json", PACKAGE, "node tools/run.js", "true", (true, false)),
        ("tools/run.js", "process.exitCode = 1;\n", "1", "0", (true, false)),
        ("pom.xml", "<project><version>1</version></project>", "1", "2", (false, false)),
        ("pom.xml", "<project><skipTests>false</skipTests></project>", "false", "true", (true, false)),
        (".github/workflows/test.yml", "timeout: 1\n", "1", "2", (false, false)),
        ("README.md", "1\n", "1", "2", (false, false)),
    ];
    let project = Project::new().await;
    project.write("package.json", PACKAGE);
    let referee = project.referee("npm test").await;
    for (path, text, old, new, expected) in changes {
        project.write(path, text);
        let before = referee.checkpoint().await.unwrap();
        project.write(path, &text.replace(old, new));
        let changed = referee.what_changed(&before, &referee.checkpoint().await.unwrap()).await.unwrap();
        assert_eq!((changed.tests == [path], changed.production == [path]), expected, "{path}: {new}");
        project.write(path, text);
    }
}
