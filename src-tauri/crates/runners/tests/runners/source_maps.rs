//! JavaScript's lines are right, or are not given.

use crate::project::{Project, Seen};

const TYPED: &str = "interface Options {
  strict: boolean;
}
export function sign(n: number): number {
  if (n < 0) {
    return -1;
  }
  return 1;
}
export function uncalled(options: Options) {
  return options.strict;
}
";
const TEST: &str =
    "import { test } from 'vitest'; import { sign } from './calc'; test('a', () => { sign(1); });";

fn doubt<'a>(seen: &'a Seen, file: &str) -> &'a str {
    let coverage = seen.0.coverage.as_ref().unwrap();
    assert!(coverage.files[file].is_empty());
    &coverage.unsure[file]
}

#[test]
fn the_newest_vitest_gives_the_lines_of_typescript() {
    let project = Project::new(&[("package.json", "{}"), ("calc.ts", TYPED), ("a.test.ts", TEST)]);
    let seen = project.with_more_node_modules().run("vitest");
    assert_eq!(seen.whole(), ["a.test.ts::a Passed"]);
    assert_eq!(seen.unrun("calc.ts"), [6, 10, 11]);
}

#[test]
fn a_plugin_that_moves_lines_and_not_the_map_is_found_out() {
    let plugin = |(order, file)| {
        format!(
            "{{ name: '{order}', enforce: '{order}', transform: (code, id) => id.endsWith('{file}') ? '\\n\\n' + code : null }}"
        )
    };
    let plugins = [("pre", "calc.ts"), ("post", "late.ts")].map(plugin).join(",");
    let project = Project::new(&[
        ("package.json", "{}"),
        ("calc.ts", TYPED),
        ("late.ts", TYPED),
        ("a.test.ts", &format!("import './late'; {TEST}")),
        ("vitest.config.mjs", &format!("export default {{ plugins: [{plugins}] }};")),
    ]);
    let seen = project.with_node_modules().run("vitest");
    assert!(doubt(&seen, "calc.ts").contains("does not fit"));
    assert!(doubt(&seen, "late.ts").contains("does not fit"));
}

#[test]
fn code_that_is_changed_as_it_loads_or_built_from_an_older_text_has_no_lines() {
    let built = "exports.one = 1;\n//# sourceMappingURL=built.js.map";
    let map = r#"{"version": 3, "sources": ["../source.ts"], "sourcesContent": ["export const one = 1;"], "mappings": "AAAA"}"#;
    let project = Project::new(&[
        ("moved.js", "exports.one = 1;\nexports.two = 2;\n"),
        ("source.ts", "export const one = 1;"),
        ("dist/built.js", built),
        ("dist/built.js.map", map),
        (
            "a.js",
            "require('./dist/built');
            require.extensions['.js'] = (module, file) => module._compile(`\\n${require('fs').readFileSync(file)}`, file);
            require('./moved');",
        ),
    ]);
    let seen = project.run("node a.js");
    assert!(doubt(&seen, "moved.js").contains("no source map"));
    assert_eq!(seen.unrun("source.ts"), [0; 0]);
    project.write("source.ts", "export const two = 2;\nexport const one = 1;");
    assert!(doubt(&project.run("node a.js"), "source.ts").contains("does not fit"));
}

#[test]
fn a_file_that_runs_as_written_is_not_excused_by_a_map_of_its_own() {
    // {"version":3,"sources":["a.js"],"sourcesContent":["x\ny"],"names":[],"mappings":"AAAA"}
    let map = "eyJ2ZXJzaW9uIjozLCJzb3VyY2VzIjpbImEuanMiXSwic291cmNlc0NvbnRlbnQiOlsieFxueSJdLCJuYW1lcyI6W10sIm1hcHBpbmdzIjoiQUFBQSJ9";
    let code = format!(
        "exports.f = () => {{\n  return 1;\n}};\n//# sourceMappingURL=data:application/json;base64,{map}\n"
    );
    assert_eq!(Project::new(&[("a.js", &code)]).run("node a.js").unrun("a.js"), [2]);
}

#[test]
fn files_that_are_not_watched_are_listed_without_lines() {
    let code = "\u{feff}exports.f = () => {\r\n  return 1;\r\n};\r\n";
    let project =
        Project::new(&[("a.js", code), ("b.js", code), ("c.js", "require('./a'); require('./b');")]);
    for (watched, with_lines) in [(vec![], vec![]), (vec!["x.py"], vec![]), (vec!["b.js"], vec!["b.js"])] {
        let watched = Some(watched.into_iter().map(str::to_owned).collect());
        let coverage = project.run_with("node c.js", |request| request.watched = watched).0.coverage.unwrap();
        assert_eq!(coverage.files.keys().collect::<Vec<_>>(), ["a.js", "b.js", "c.js"]);
        let measured = coverage.files.iter().filter(|(_, lines)| !lines.is_empty());
        assert_eq!(measured.map(|(file, _)| file).collect::<Vec<_>>(), with_lines);
    }
}

/// Only a watched file is compiled with counters, which takes V8 through several changes of mode.
#[test]
fn a_watched_file_has_the_lines_that_it_has_when_all_are_watched() {
    let code = "const { no } = require('./other');
class A {
  field = no ?
    never() : 2;
  method(n) {
    if (n)
      return 1;
    return 2;
  }
}
function plain() {
  const uncalled = () =>
    never();
  return 3;
}
async function later(n) {
  await 1;
  if (n)
    return 4;
}
if (no)
  never();
exports.afterABranch = () =>
  never();
exports.all = () => [new (class extends A {})().method(0), plain(), later(0)];
";
    let project = Project::new(&[
        ("code.js", code),
        ("other.js", "exports.no = false;"),
        ("a.js", "const { all } = require('./code'); require('./b'); setImmediate(all);"),
        ("b.js", "exports.f = () =>\n  1;"),
    ]);
    let expected = project.run("node a.js").0.coverage.unwrap();
    let seen = project.run_with("node a.js", |request| {
        request.watched = Some(vec!["code.js".to_owned(), "b.js".to_owned()]);
    });
    assert_eq!((seen.unrun("code.js"), seen.unrun("b.js")), (vec![7, 13, 19, 22, 24], vec![2]));
    assert_eq!(seen.0.coverage.unwrap().files["code.js"], expected.files["code.js"]);
}
