//! Follows the test command through package scripts and make targets to the files that it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::roles::file_name;
use crate::languages;

const MAKEFILES: [&str; 5] = ["GNUmakefile", "makefile", "Makefile", "justfile", "Justfile"];
const INTERPRETERS: [&str; 12] =
    ["sh", "bash", "zsh", "source", ".", "node", "tsx", "ruby", "perl", "php", "pwsh", "lua"];
const WRAPPERS: [&str; 12] =
    ["env", "exec", "time", "uv", "poetry", "run", "npx", "cross-env", "c8", "nyc", "then", "do"];

#[derive(Debug, Default)]
pub struct TestCommand {
    /// Files that the command runs or loads into the runner.
    pub scripts: BTreeSet<String>,
    /// Those of them that an interpreter is started on.
    pub started: BTreeSet<String>,
    /// Every word on the way, among them the names of the package scripts and make targets.
    pub words: BTreeSet<String>,
}

impl TestCommand {
    /// `files` are those that [`Self::wanted`] has asked for so far, as far as they exist.
    pub fn follow(command: &str, files: &BTreeMap<String, String>) -> TestCommand {
        let mut found = TestCommand::default();
        let mut read = BTreeSet::new();
        let mut pending = vec![command.to_owned()];
        while let Some(text) = pending.pop() {
            if !read.insert(text.clone()) {
                continue;
            }
            found.read(&text);
            for (path, content) in files {
                pending.extend(
                    languages::ALL.iter().flat_map(|language| language.commands_in(path, content, &found)),
                );
                if MAKEFILES.contains(&path.as_str()) {
                    pending.extend(found.make_rules(content).into_values());
                } else if found.scripts.contains(path)
                    && (path.ends_with(".sh") || content.starts_with("#!/bin/"))
                {
                    pending.push(content.clone());
                }
            }
        }
        for content in files.values() {
            let set_up = languages::ALL.iter().flat_map(|language| language.set_up_files(content));
            set_up.for_each(|path| found.add_script(path));
        }
        found
    }

    /// The files to read in order to follow the command further.
    pub fn wanted(&self) -> Vec<String> {
        let mut files: Vec<String> = self.scripts.iter().cloned().collect();
        if self.uses_make() {
            files.extend(MAKEFILES.map(str::to_owned));
        }
        files.extend(languages::ALL.iter().flat_map(|language| language.command_files(self)));
        files
    }

    pub fn uses_make(&self) -> bool {
        self.uses_any(&["make", "gmake", "just"])
    }

    pub fn uses_any(&self, programs: &[&str]) -> bool {
        self.words.iter().any(|word| programs.contains(&file_name(word)))
    }

    /// The rules, variables and directives of a makefile that the command reaches.
    pub fn make_rules(&self, makefile: &str) -> BTreeMap<String, String> {
        let mut rules: BTreeMap<String, String> = BTreeMap::new();
        let mut current: Vec<String> = vec![];
        let mut is_first_rule = true;
        let targets: BTreeSet<_> =
            makefile.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
        let uses_default =
            !self.words.iter().any(|word| targets.contains(word.as_str()) && word.contains("test"));
        let joined = makefile.replace("\\\n", " ");
        for line in joined.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#')) {
            let mut body = line;
            if !line.starts_with([' ', '\t']) {
                let (head, rest) = line.split_once([':', '=']).unwrap_or((line, line));
                let is_rule = line[head.len()..].starts_with(':') && !rest.starts_with('=');
                let names = head.split([' ', '?', '+']).filter(|name| !name.is_empty());
                let is_default =
                    is_rule && !head.starts_with('.') && std::mem::take(&mut is_first_rule) && uses_default;
                let affects_all = |name: &str| {
                    matches!(
                        name,
                        "export" | "include" | "-include" | "SHELL" | "MAKEFLAGS" | ".IGNORE" | ".SHELLFLAGS"
                    )
                };
                let is_reached = |name: &&str| is_default || affects_all(name) || self.words.contains(*name);
                current = names.filter(is_reached).map(str::to_owned).collect();
                body = if is_rule || head == line { rest.split(" #").next().unwrap_or(rest) } else { line };
            }
            for name in &current {
                let rule = rules.entry(name.clone()).or_default();
                *rule += &(body.split_whitespace().collect::<Vec<_>>().join(" ") + "\n");
            }
        }
        rules
    }

    fn read(&mut self, text: &str) {
        // A shell would take the backslash in a Windows path for an escape.
        static IN_A_PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\(\w)").expect("a valid pattern"));
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let words =
            lines.flat_map(|line| line.split(|c: char| c.is_whitespace() || "\"'(){}$=;&|".contains(c)));
        self.words.extend(words.filter(|word| !word.is_empty()).map(str::to_owned));
        for words in umpire_rules::commands_in(&IN_A_PATH.replace_all(text, "/$1")) {
            // Make does not print a command that starts with `@`.
            self.read_words(&words.iter().map(|word| word.trim_start_matches('@')).collect::<Vec<_>>());
        }
    }

    fn read_words(&mut self, words: &[&str]) {
        let start = words.iter().position(|word| !word.contains('=') && !WRAPPERS.contains(word));
        let Some([program, arguments @ ..]) = start.map(|start| &words[start..]) else { return };
        if program.contains('/') {
            self.add_script(program);
        }
        let name = file_name(program).to_lowercase();
        let interprets = INTERPRETERS.contains(&name.as_str()) || name.contains("python");
        let mut wants_script = interprets;
        let mut arguments = arguments.iter();
        while let Some(word) = arguments.next() {
            let (flag, attached) =
                word.split_once('=').map_or((*word, None), |(flag, value)| (flag, Some(value)));
            match flag {
                "-c" | "-lc" | "-ec" if wants_script && name.ends_with("sh") => {
                    return self.read(arguments.next().unwrap_or(&""));
                }
                "-c" | "-e" | "-p" | "--eval" | "--check" | "--test" if wants_script => wants_script = false,
                "-m" | "-p" => {
                    let module = arguments.next().map(|module| module.replace('.', "/")).unwrap_or_default();
                    self.add_script(&format!("{module}.py"));
                    wants_script = false;
                }
                "-c" | "--config" | "--require" | "--import" | "--config-file" | "--rcfile" => {
                    let value = attached.or_else(|| arguments.next().copied());
                    if name != "grep" && name != "cc" && !name.ends_with("cc") && name != "wc" {
                        self.add_script(value.unwrap_or_default());
                    }
                }
                _ if wants_script && !word.starts_with('-') => {
                    self.add_script(word);
                    self.started.insert(word.trim_start_matches("./").to_owned());
                    wants_script = false;
                }
                _ => {}
            }
        }
    }

    fn add_script(&mut self, word: &str) {
        let path = word.replace('\\', "/");
        let path = path.trim_start_matches("./");
        let is_inside = !path.starts_with('/') && !path.contains("..") && !path.contains([':', '$']);
        if is_inside && !path.is_empty() && !super::roles::is_shadow(path) {
            self.scripts.insert(path.to_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_found_as_a_shell_would_read_the_command() {
        for (command, scripts) in [
            ("sh 'my tests/run all.sh'", &["my tests/run all.sh"][..]),
            ("pytest -k 'a; ./b.sh' # ./c.sh", &[]),
            ("A='x y' env B=1 bash -c 'cd . && python \"run tests.py\"'", &["run tests.py"]),
            ("for n in 1 2; do ./check.sh $n; done >log/out", &["check.sh"]),
            ("node \\\n  --require ./hook.js \\\n  all.js", &["all.js", "hook.js"]),
            (r"python tools\run.py", &["tools/run.py"]),
            ("@sh -c './a.sh' && cross-env A=1 bash -c './b.sh; true'", &["a.sh", "b.sh"]),
            ("@$(PYTHON) run.py", &["run.py"]),
        ] {
            assert_eq!(
                Vec::from_iter(TestCommand::follow(command, &BTreeMap::new()).scripts),
                scripts,
                "{command}"
            );
        }
    }
}
