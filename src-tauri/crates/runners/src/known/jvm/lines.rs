//! The lines of Java that can run, as Probes.java lists them, and those that Agent.java saw start.
//!
//! Both name a source as its class file does, by package and name: `shop/Cart.java`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use crate::{
    CoveredLanguage,
    coverage::Tally,
    input::{Pattern, pattern},
    workspace::Workspace,
};

const WAY_OUT: &str = "Have the test command write JaCoCo's XML, and name it under [reports] in umpire.toml.";

#[derive(Default)]
pub struct Lines {
    sources: BTreeMap<String, Source>,
    loaded: BTreeSet<String>,
    misses_a_jvm: bool,
}

#[derive(Default)]
struct Source {
    is_compiled: bool,
    is_unsure: bool,
    can_run: BTreeSet<usize>,
    ran: BTreeSet<usize>,
}

/// The sources that the agent is to mark, of these files or else of all.
pub fn watched(workspace: &Workspace, files: Option<&[String]>) -> Vec<String> {
    let name = |file: &str| name_of(file, &java_text(workspace, file)?);
    match files {
        Some(files) => files.iter().filter_map(|file| name(file)).collect(),
        None => workspace.classes.all().filter_map(name).collect(),
    }
}

fn java_text(workspace: &Workspace, file: &str) -> Option<String> {
    file.ends_with(".java").then(|| workspace.source(file))?
}

fn name_of(file: &str, text: &str) -> Option<String> {
    static PACKAGE: Pattern = pattern!(r"(?s)/\*.*?\*/|//[^\n]*|\bpackage\s+([\w.$]+)\s*;|\{");
    let first = PACKAGE.captures_iter(text).find(|found| !found[0].starts_with('/'));
    let package = first.and_then(|found| Some(format!("{}/", found.get(1)?.as_str().replace('.', "/"))));
    Some(format!("{}{}", package.unwrap_or_default(), file.rsplit('/').next()?))
}

impl Lines {
    pub fn read(&mut self, records: impl Iterator<Item = String>) {
        for record in records {
            let mut fields = record.split('\t');
            let (Some(kind), Some(name)) = (fields.next(), fields.next()) else { continue };
            if kind == "loaded" {
                self.loaded.extend(name.split('$').next().map(str::to_owned));
                continue;
            }
            let source = self.sources.entry(name.to_owned()).or_default();
            let line = fields.next().and_then(|line| line.parse::<usize>().ok());
            match kind {
                "compiled" => source.is_compiled = true,
                "has" => source.can_run.extend(line),
                "ran" => source.ran.extend(line),
                _ => source.is_unsure = true,
            }
        }
    }

    /// Tests ran in a JVM that the agent was not in.
    pub fn miss_a_jvm(&mut self) {
        self.misses_a_jvm = true;
    }

    pub fn count(&self, tally: &mut Tally) {
        let workspace = tally.workspace;
        tally.measured(CoveredLanguage::Java);
        for class in &self.loaded {
            let files = workspace.classes.files_of(class).filter(|file| file.ends_with(".java"));
            files.for_each(|file| tally.add(file, []));
        }
        let watched: Vec<_> = workspace.classes.all().filter(|file| tally.is_watched(file)).collect();
        for file in watched {
            let Some(text) = java_text(workspace, file) else { continue };
            match self.source(file, &text, workspace) {
                Ok(source) => {
                    let text: Vec<_> = text.lines().collect();
                    let is_statement = |line: &&usize| {
                        text.get(line.wrapping_sub(1)).is_some_and(|text| !only_declares(text))
                    };
                    let lines = source.can_run.iter().filter(is_statement);
                    tally.add_spans(
                        Path::new(file),
                        lines.map(|&line| (line, line, source.ran.contains(&line))),
                    );
                }
                Err(why) => tally.distrust(file, format!("{why} {WAY_OUT}")),
            }
        }
    }

    /// Or why its lines are not to be trusted.
    fn source(&self, file: &str, text: &str, workspace: &Workspace) -> Result<&Source, &'static str> {
        let name = name_of(file, text).unwrap_or_default();
        let namesakes = workspace.classes.files_of(name.trim_end_matches(".java"));
        match self.sources.get(&name).filter(|source| source.is_compiled) {
            None => Err(
                "The build did not compile it with line numbers, or its plugins are too old to read them.",
            ),
            Some(_) if self.misses_a_jvm => {
                Err("Some tests ran inside the build's own JVM, or without Umpire's agent.")
            }
            Some(source) if source.is_unsure => Err("Umpire could not mark the lines of one of its classes."),
            Some(_) if namesakes.filter(|other| other.ends_with(".java")).any(|other| other != file) => {
                Err("Another file has the same package and name.")
            }
            Some(source) => Ok(source),
        }
    }
}

/// Constructors, accessors and the like that the compiler or Lombok writes take the line of what declares them.
fn only_declares(line: &str) -> bool {
    static DECLARATION: Pattern = pattern!(
        r"(?x)^\s*(@[\w.]+(\(.*\))?\s*)*
        ( $ | ([a-z-]+\s+)*(class|interface|enum|record)\s+\w | [\w.<>\[\],?\ ]*[\w>\]]\s+\w+\s*[;,)][\s{}]*(//.*)?$ )"
    );
    static STATEMENT: Pattern = pattern!(r"^\s*(return|throw|yield|assert|break|continue|else)\b");
    DECLARATION.is_match(line) && !STATEMENT.is_match(line)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::Coverage;

    const CART: &str = "core/src/main/java/shop/Cart.java";
    const TEXT: &str = "/* package old; */\npackage shop;\n@Data\nclass Cart {\n  @Getter private List<Item> items;\n  \
        int sum(int n) {\n    check(n);\n    return n;\n  }\n}\n";

    fn counted(files: &[&str], records: &str, misses_a_jvm: bool) -> Coverage {
        let folder = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, TEXT).unwrap();
        }
        let (workspace, watched) = (Workspace::open(folder.path()).unwrap(), [CART.to_owned()]);
        let (mut tally, mut lines) =
            (Tally::new(&workspace, Some(&watched)), Lines { misses_a_jvm, ..Lines::default() });
        lines.read(records.split(';').map(|record| record.replace('#', "shop/Cart.java").replace(' ', "\t")));
        lines.count(&mut tally);
        tally.finish().unwrap()
    }

    #[test]
    fn only_statements_count_and_other_files_are_only_listed() {
        let till = "app/src/main/java/shop/Till.java";
        let records = "compiled #;has # 3;has # 4;has # 5;has # 7;has # 8;has # 9;ran # 7;loaded shop/Till$1";
        let coverage = counted(&[CART, till, "app/src/main/java/shop/Idle.java"], records, false);
        let lines = BTreeMap::from([(7, true), (8, false)]);
        assert_eq!(coverage.files, [(CART.to_owned(), lines), (till.to_owned(), BTreeMap::new())].into());
    }

    #[test]
    fn lines_that_cannot_be_right_are_not_given() {
        let twin = "app/src/main/java/shop/Cart.java";
        for (files, records, misses_a_jvm, why) in [
            (&[CART][..], "loaded shop/Cart;ran # 7", false, "did not compile"),
            (&[CART], "compiled #;has # 7", true, "own JVM"),
            (&[CART], "compiled #;has # 7;unsure #", false, "could not mark"),
            (&[CART, twin], "compiled #;has # 7", false, "same package"),
        ] {
            let coverage = counted(files, records, misses_a_jvm);
            assert!(coverage.unsure[CART].contains(why), "{coverage:?}");
            assert_eq!(coverage.ran(CART, 7), None);
        }
    }
}
