//! Checks that only the git crate's door can overwrite or delete what is in a user's repository.

use std::fs;

use anyhow::{Result, ensure};

use crate::project;

const GIT_CRATE: &str = "src-tauri/crates/git/src";
const DOOR: &str = "src-tauri/crates/git/src/door";
/// As a command line starts, without its spaces.
const STARTS_GIT: [&str; 4] = [r#"new("git")"#, r#""git",&"#, r#""git",arg"#, r#"shell("git"#];
const OVERWRITING: [&str; 24] = [
    "am",
    "apply",
    "branch",
    "checkout",
    "checkout-index",
    "cherry-pick",
    "clean",
    "filter-branch",
    "gc",
    "merge",
    "mv",
    "prune",
    "pull",
    "rebase",
    "reflog",
    "repack",
    "reset",
    "restore",
    "revert",
    "rm",
    "stash",
    "submodule",
    "switch",
    "update-ref",
];
/// These only read or add, unless they get the second word too.
const OVERWRITING_WITH: [(&str, &str); 5] = [
    ("worktree", "remove"),
    ("worktree", "prune"),
    ("worktree", "move"),
    ("read-tree", "-u"),
    ("symbolic-ref", "-m"),
];

pub fn check() -> Result<()> {
    let mut found = Vec::new();
    for file in project::files("src-tauri", ".rs")? {
        let is_product = file.components().any(|part| part.as_os_str() == "src")
            && !file.starts_with("src-tauri/crates/xtask");
        if is_product && !file.starts_with(DOOR) {
            let commands = overwriting_commands(
                &fs::read_to_string(project::root().join(&file))?,
                file.starts_with(GIT_CRATE),
            );
            found.extend(commands.iter().map(|command| format!("`git {command}` in {}", file.display())));
        }
    }
    ensure!(found.is_empty(), "only {DOOR} may call {}", found.join(", "));
    Ok(())
}

fn overwriting_commands(source: &str, is_in_git_crate: bool) -> Vec<String> {
    let product = source.split("#[cfg(test)]\nmod ").next().unwrap_or_default();
    let code: String = product.split_whitespace().collect();
    if !is_in_git_crate && !STARTS_GIT.iter().any(|start| code.contains(start)) {
        return Vec::new();
    }
    let has_word = |code: &str, word: &str| {
        [",", "]", ")"].iter().any(|end| code.contains(&format!("\"{word}\"{end}")))
            || code.contains(&format!("\"git{word}"))
    };
    let alone = OVERWRITING.iter().filter(|word| has_word(&code, word)).map(ToString::to_string);
    let together = |(first, second): &&(&str, &str)| {
        code.split(';').any(|statement| has_word(statement, first) && has_word(statement, second))
    };
    alone
        .chain(OVERWRITING_WITH.iter().filter(together).map(|(first, second)| format!("{first} {second}")))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::overwriting_commands;

    #[test]
    fn a_command_is_found_however_it_is_laid_out_and_only_where_git_is_run() {
        for (source, is_in_git_crate, expected) in [
            ("self.git(&[\n    \"reset\",\n    \"--hard\"\n]);", true, &["reset"][..]),
            (r#"self.git(&["read-tree"]).arg("-u");"#, true, &["read-tree -u"]),
            (r#"self.git(&["worktree", "add"]); self.git(&["merge-base"]);"#, true, &[]),
            (r#"Spawn::new("git").arg("clean");"#, false, &["clean"]),
            (r#"Spawn::shell("git stash -u");"#, false, &["stash"]),
            (r#"printed(folder, "git", &["worktree", "prune"]);"#, false, &["prune", "worktree prune"]),
            (r#"const WORDS: [&str; 2] = ["merge", "rm"];"#, false, &[]),
        ] {
            assert_eq!(overwriting_commands(source, is_in_git_crate), expected, "{source}");
        }
    }
}
