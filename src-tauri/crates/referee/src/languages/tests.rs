//! Keeps what is known of a language in its own file.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn no_other_file_names_a_node_kind_of_a_grammar_or_a_runner() {
    let grammars = ["py", "js", "ts", "rs", "go", "java", "rb"]
        .map(|end| super::of(&format!("a.{end}")).unwrap().grammar(end).unwrap());
    // A kind of one word, such as `call`, is plain English too.
    let kinds: Vec<_> = grammars
        .iter()
        .flat_map(|grammar| {
            (0..grammar.node_kind_count()).filter_map(|id| grammar.node_kind_for_id(id as u16))
        })
        .filter(|kind| kind.trim_matches('_').contains('_'))
        .map(|kind| format!("\"{kind}\""))
        .collect();
    let runners = [
        "pytest",
        "unittest",
        "conftest",
        "jest",
        "nextest",
        "cargo",
        "mocha",
        "surefire",
        "rspec",
        "minitest",
        "`go test`",
    ];
    let mut checked = 0;
    for path in sources(Path::new("src")) {
        let is_test =
            path.ends_with("fuzz.rs") || path.components().any(|part| part.as_os_str() == "recorded");
        if path.starts_with("src/languages") || is_test || path.extension().is_none_or(|end| end != "rs") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap().to_lowercase();
        let code = text.split("\n#[cfg(test)]\nmod tests {").next().unwrap().replace("cargo_pkg_version", "");
        let named = kinds.iter().map(String::as_str).chain(runners).find(|word| code.contains(word));
        assert_eq!(named, None, "in {}", path.display());
        let builds_the_tree = path.ends_with("syntax/node.rs") || path.ends_with("syntax/parse.rs");
        assert!(builds_the_tree || !code.contains("grammar_kind"), "{}", path.display());
        checked += 1;
    }
    assert!(checked > 40);
}
