//! Maven and Gradle. Each start costs seconds, so one project goes through several states.

use std::{
    fs::{self, File},
    path::Path,
    time::SystemTime,
};

use umpire_process::Spawn;
use umpire_runners::{Ending, LoadErrorKind::Missing, SuiteRequest, TestId};

use crate::{
    installed::tools,
    project::{Project, Seen},
};

/// Where Debian keeps its libraries and Maven's plugins. Elsewhere they come from Maven Central.
const DEBIAN: &str = "/usr/share/maven-repo";
const CART: &str = "core/src/main/java/shop/Cart.java";
const CART_TEST: &str = "core/src/test/java/shop/CartTest.java";
const TILL_TEST: &str = "app/src/test/java/shop/TillTest.java";

const WRONG_CART: &str = r#"package shop;

public class Cart {
    public static int add(int a, int b) {
        if (a < 0) {
            return refuse();
        }
        if (a > 99) {
            return 99;
        }
        return a * b;
    }

    static int refuse() {
        throw new IllegalArgumentException("below " + 0);
    }
}
"#;
const JUNIT_5: &str = r#"package shop;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
class CartTest {
    @Test @DisplayName("No debts (ever)") void refuses() { assertThrows(RuntimeException.class, () -> Cart.add(-1, 0)); }
    @ParameterizedTest(name = "{0} and two") @ValueSource(ints = {1, 2, 3})
    void adds(int n) { assertEquals(n + 2, Cart.add(n, 2)); }
    @ParameterizedTest @Disabled @ValueSource(ints = 1) void later(int n) {}
}
"#;
/// The same results, for the Gradle of Debian, which is older than JUnit 5.
const JUNIT_4: &str = r#"package shop;
import org.junit.*;
public class CartTest {
    @Test(expected = RuntimeException.class) public void refuses() { Cart.add(-1, 0); }
    @Test public void adds() { Assert.assertEquals(3, Cart.add(1, 2)); }
    @Test @Ignore public void later() {}
}
"#;
const ROWS_OF_JUNIT_4: &str = r#"package shop;
import org.junit.*;
import org.junit.runners.Parameterized;
@org.junit.runner.RunWith(Parameterized.class)
public class TillTest {
    @Parameterized.Parameters(name = "with {0}") public static Object[] rows() { return new Object[] {1, 2}; }
    @Parameterized.Parameter public int n;
    @Test public void sums() { Assert.assertEquals(4, Till.sum()); }
    @Test public void opens() { new Till(); }
}
"#;
const ALL: [&str; 5] = [
    "shop.CartTest::adds Failed x3",
    "shop.CartTest::later Skipped",
    "shop.CartTest::refuses Passed",
    "shop.TillTest::opens Passed x2",
    "shop.TillTest::sums Passed x2",
];

/// `app` depends on `core`, which has a failing test.
fn shop() -> Project {
    let till = "package shop;\npublic class Till { static int sum() { return Cart.add(2, 2); } }\n";
    Project::new(&[
        (CART, WRONG_CART),
        (CART_TEST, JUNIT_5),
        ("app/src/main/java/shop/Till.java", till),
        (TILL_TEST, ROWS_OF_JUNIT_4),
    ])
}

/// `None` leaves the build tool its usual one.
fn repository() -> Option<String> {
    Path::new(DEBIAN).is_dir().then(|| format!("file://{DEBIAN}"))
}

/// `GROUP:NAME:VERSION`, with Debian's newest version in place of the given one.
fn library(given: &str) -> [String; 3] {
    let [group, name, version] = given.split(':').collect::<Vec<_>>()[..] else { panic!("{given}") };
    let versions =
        fs::read_dir(Path::new(DEBIAN).join(group.replace('.', "/")).join(name)).into_iter().flatten();
    let numbers =
        |version: &String| version.split('.').map(|part| part.parse().ok()).collect::<Vec<Option<u32>>>();
    let newest = versions.map(|entry| entry.unwrap().file_name().into_string().unwrap()).max_by_key(numbers);
    [group.into(), name.into(), newest.unwrap_or(version.into())]
}

const JUPITER: [&str; 3] = [
    "org.junit.jupiter:junit-jupiter-engine:5.9.2",
    "org.junit.jupiter:junit-jupiter-params:5.9.2",
    "org.junit.platform:junit-platform-launcher:1.9.2",
];
const VINTAGE: [&str; 1] = ["junit:junit:4.13.2"];

fn variables() -> Vec<(String, String)> {
    let variables = [
        ("LC_ALL", "C.UTF-8".to_owned()),
        ("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC".to_owned()),
        ("GRADLE_OPTS", "-XX:TieredStopAtLevel=1".to_owned()),
        ("GRADLE_USER_HOME", tools().join("gradle-home").display().to_string()),
    ];
    variables.map(|(name, value)| (name.to_owned(), value)).into()
}

fn run(project: &Project, command: &str, only: &[&str]) -> Seen {
    project.run_with(command, |request: &mut SuiteRequest| {
        request.env.extend(variables());
        request.watched = Some(vec![CART.to_owned()]);
        request.only = only.iter().map(|id| TestId((*id).to_owned())).collect();
    })
}

#[track_caller]
fn assert_files_and_lines(seen: &Seen) {
    assert_eq!(seen.0.ending, Ending::Exited(1));
    assert_eq!(seen.place("shop.CartTest::adds").0, Some(CART_TEST));
    assert_eq!(seen.place("shop.TillTest::sums").0, Some(TILL_TEST));
    assert!(seen.message("shop.CartTest::adds").contains("but was:"));
    // Line 6 ran, though its call threw.
    assert_eq!(seen.unrun(CART), [9]);
    assert!(seen.0.coverage.as_ref().unwrap().files["app/src/main/java/shop/Till.java"].is_empty());
}

fn with_maven(project: &Project) {
    let tagged = |tag: &str, libraries: &[&str], more: &str| -> String {
        let entry = |[group, name, version]: [String; 3]| {
            format!(
                "<{tag}><groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>{more}</{tag}>"
            )
        };
        libraries.iter().map(|given| entry(library(given))).collect()
    };
    let pom = |name: &str, body: String| {
        format!("<project><modelVersion>4.0.0</modelVersion><artifactId>{name}</artifactId>{body}</project>")
    };
    let plugins = [
        "org.apache.maven.plugins:maven-resources-plugin:3.3.0",
        "org.apache.maven.plugins:maven-compiler-plugin:3.10.1",
    ];
    let surefire = tagged(
        "plugin",
        &["org.apache.maven.plugins:maven-surefire-plugin:3.5.2"],
        "<configuration><argLine>-XX:TieredStopAtLevel=1</argLine><skipAfterFailureCount>1</skipAfterFailureCount></configuration>",
    );
    let top = format!(
        "<groupId>shop</groupId><version>1</version><packaging>pom</packaging>
        <modules><module>core</module><module>app</module></modules>
        <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
        <build><pluginManagement><plugins>{}{surefire}</plugins></pluginManagement></build>",
        tagged("plugin", &plugins, "")
    );
    project.write("pom.xml", &pom("shop", top));
    for (name, modules, libraries) in [("core", &[][..], &JUPITER[..2]), ("app", &["shop:core:1"], &VINTAGE)]
    {
        let needs =
            tagged("dependency", modules, "") + &tagged("dependency", libraries, "<scope>test</scope>");
        let body = format!("{}<dependencies>{needs}</dependencies>", tagged("parent", &["shop:shop:1"], ""));
        project.write(&format!("{name}/pom.xml"), &pom(name, body));
    }
    let mirror = |url| format!("<mirror><id>all</id><mirrorOf>*</mirrorOf><url>{url}</url></mirror>");
    let settings = format!(
        "<settings><localRepository>{}</localRepository><mirrors>{}</mirrors></settings>",
        tools().join("maven-home").display(),
        repository().map(mirror).unwrap_or_default()
    );
    project.write("settings.xml", &settings);
}

#[test]
fn maven_runs_every_module_and_never_a_stale_class() {
    const MAVEN: &str = "mvn -B -q -s settings.xml test";
    let project = shop();
    with_maven(&project);
    let seen = run(&project, MAVEN, &[]);
    assert_eq!(seen.whole(), ALL);
    assert_files_and_lines(&seen);

    project.write(CART, &WRONG_CART.replace("a * b", "a + b"));
    let file = File::options().write(true).open(project.root.join(CART)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let seen = run(&project, MAVEN, &["shop.CartTest::adds", "shop.TillTest::sums"]);
    assert_eq!(seen.whole(), ["shop.CartTest::adds Passed x3", "shop.TillTest::sums Passed x2"]);
    assert_eq!((seen.0.partial, seen.0.ending), (true, Ending::Exited(0)));

    fs::remove_file(project.root.join(CART)).unwrap();
    let seen = run(&project, MAVEN, &[]);
    assert_eq!(seen.load_errors(), [("*", Missing); 2]);
    assert!(seen.report().load_errors[0].message.ends_with("variable Cart"));
    assert_eq!(seen.tests(), [""; 0]);
}

#[test]
fn gradles_caches_neither_answer_for_a_run_nor_keep_it() {
    let project = shop();
    let has_junit_5 = tools().join("gradle").is_dir() || !Path::new("/usr/share/gradle").is_dir();
    let mut all = ALL;
    if !has_junit_5 {
        project.write(CART_TEST, JUNIT_4);
        all[0] = "shop.CartTest::adds Failed";
    }
    let needs = |libraries: &[&str]| -> String {
        libraries.iter().map(|given| format!("testImplementation '{}'; ", library(given).join(":"))).collect()
    };
    let (platform, libraries) =
        if has_junit_5 { ("useJUnitPlatform(); failFast = true", &JUPITER[..]) } else { ("", &VINTAGE[..]) };
    let script = format!(
        "subprojects {{ apply plugin: 'java'; repositories {{ {} }}; test {{ jvmArgs '-XX:TieredStopAtLevel=1' }} }}
        project(':core') {{ test {{ {platform} }}; dependencies {{ {} }} }}
        project(':app') {{ dependencies {{ implementation project(':core'); {} }} }}
        task publishIt {{ mustRunAfter ':core:test'; doLast {{ file('published').text = '' }} }}",
        repository().map_or("mavenCentral()".into(), |url| format!("maven {{ url = '{url}' }}")),
        needs(libraries),
        needs(&VINTAGE),
    );
    project.write("build.gradle", &script);
    project.write(
        "settings.gradle",
        "include 'core', 'app'\nbuildCache { local { directory = file('cache') } }\n",
    );
    project.write(
        "gradle.properties",
        "org.gradle.caching=true\norg.gradle.configuration-cache=true\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
    );

    let seen = run(&project, "gradle test", &["shop.CartTest::refuses", "shop.TillTest::sums"]);
    assert_eq!(seen.whole(), [all[2], all[4]]);
    assert_eq!((seen.0.partial, seen.0.ending), (true, Ending::Exited(0)));

    let own = Spawn::shell("gradle --no-daemon --continue test").cwd(&project.root);
    let own = own.envs(project.request("").env).envs(variables()).output_blocking().unwrap();
    let printed = String::from_utf8_lossy(&own.stdout);
    assert!(!own.status.success() && printed.contains("CartTest > adds"), "{printed}");

    // The tests of `app` are now up to date, and in the cache.
    let seen = run(&project, "gradle --build-cache test publishIt", &[]);
    assert!(!project.root.join("published").exists());
    assert_eq!(seen.whole(), all);
    assert_files_and_lines(&seen);
}

/// A run in which a build leaves these files for Umpire, prints `printed`, and fails.
#[cfg(unix)]
fn left(files: &[(&str, &str)], printed: &str, named: &[&str]) -> Seen {
    let project = Project::new(&[(CART_TEST, ""), ("Cart.kt", ""), ("printed", printed), ("left/began", "")]);
    files.iter().for_each(|(name, text)| project.write(&format!("left/{name}"), text));
    let command =
        r#"mkdir "$UMPIRE_SUITE/jvm"; cp -R left "$UMPIRE_SUITE/jvm/1"; cp -R left out; cat printed; exit 1"#;
    project.run_with(command, |request| {
        request.reports.junit = named.iter().map(|path| path.to_string()).collect()
    })
}

#[cfg(unix)]
#[test]
fn gradles_rows_belong_to_their_test_in_a_named_report_too() {
    let rows = r#"{"class":"shop.CartTest","name":"adds(int)[1]","group":"adds(int)","shown":"[1] 2","outcome":"failed","message":"no"}
{"class":"shop.CartTest","name":"adds(int)[2]","group":"adds(int)","shown":"of 3","outcome":"failed","message":"no"}
{"class":"shop.CartTest","name":"halves(int)[1]","group":"halves(int)","shown":"[1] 2","outcome":"passed","message":""}
{"class":"shop.CartTest","name":"sums()","group":null,"shown":"Sums up","outcome":"passed","message":""}"#;
    let xml = r#"<testsuite name="shop.CartTest"><testcase name="[1] 2"/><testcase name="[1] 2"><failure/></testcase>
        <testcase name="of 3"><failure/></testcase><testcase name="Sums up"/></testsuite>"#;
    let files = [("ended", ""), ("1/module", "core"), ("1/rows", rows), ("named.xml", xml)];
    let [adds, halves] = ["shop.CartTest::adds Failed x2", "shop.CartTest::halves Passed"];
    assert_eq!(left(&files, "", &[]).whole(), [adds, halves, "shop.CartTest::sums Passed"]);
    let seen = left(&files, "", &["out"]);
    assert_eq!(seen.whole(), ["shop.CartTest::Sums up Passed", adds, halves]);
    assert_eq!(seen.place("shop.CartTest::adds").0, Some(CART_TEST));
}

#[cfg(unix)]
#[test]
fn a_build_that_fails_before_its_tests_says_why() {
    use umpire_runners::LoadErrorKind::{Other, Syntax};

    let missing = format!(
        "{CART_TEST}:3: error: cannot find symbol\n  Cart.sum();\n      ^\n  symbol:   method sum()\n"
    );
    let repeated: String = missing.lines().map(|line| format!("  {line}\n")).collect();
    for (printed, kind, words) in [
        (format!("{missing}{repeated}"), Missing, "symbol:   method sum()"),
        (format!("[ERROR] {CART_TEST}:[3,9] ';' expected\n"), Syntax, "';' expected"),
        ("e: Cart.kt:3:9 Unresolved reference 'sum'.\n".to_owned(), Missing, "reference 'sum'."),
        (String::new(), Other, "Could not resolve junit"),
    ] {
        let seen = left(&[("ended", ""), ("blocked", "Could not resolve junit")], &printed, &[]);
        assert_eq!(seen.load_errors(), [("*", kind)]);
        assert!(seen.report().load_errors[0].message.ends_with(words));
    }
}

#[cfg(unix)]
#[test]
fn a_build_or_a_test_jvm_that_ends_early_gives_no_complete_report() {
    let step = |failure| [("ended", ""), ("1/module", "core"), ("1/failure", failure)];
    assert!(left(&step("There are test failures."), "", &[]).report().complete);
    assert!(!left(&[], "", &[]).report().complete);
    for failure in [
        "There are test failures.\nThe forked VM terminated without properly saying goodbye.",
        "Process 'Gradle Test Executor 1' finished with non-zero exit value 3",
    ] {
        assert!(!left(&step(failure), "", &[]).report().complete, "{failure}");
    }
}
