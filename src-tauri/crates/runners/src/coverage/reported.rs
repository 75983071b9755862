//! Coverage files that the project's own tools write: LCOV, Cobertura and JaCoCo.

use std::path::{Path, PathBuf};

use roxmltree::Node;

use super::Tally;
use crate::input::{self, Unreadable};

const FORMATS: &str = "LCOV, Cobertura or JaCoCo XML";
/// JaCoCo names a file by its package alone.
const SOURCE_FOLDERS: [&str; 5] =
    ["src/main/java", "src/main/kotlin", "src/main/scala", "src/main/groovy", "src"];

/// A relative path in the report is looked for beside `file`, and in each folder above it.
pub fn read(text: &str, file: &Path, tally: &mut Tally) -> Result<(), Unreadable> {
    if !text.trim_start().starts_with('<') {
        return lcov(text, file, tally);
    }
    let document = input::xml(text)?;
    let root = document.root_element();
    match root.tag_name().name() {
        "coverage" if named(root, "packages").next().is_some() => cobertura(root, file, tally),
        "report" => jacoco(root, file, tally),
        _ => return Err(Unreadable::Format(FORMATS)),
    }
    Ok(())
}

fn lcov(text: &str, report: &Path, tally: &mut Tally) -> Result<(), Unreadable> {
    let (mut source, mut lines, mut any) = (None, Vec::new(), false);
    for line in text.lines().map(str::trim) {
        if let Some(name) = line.strip_prefix("SF:") {
            source = Some(name.replace('\\', "/"));
        } else if let Some(fields) = line.strip_prefix("DA:") {
            let mut fields = fields.split(',');
            lines.push(line_of(fields.next(), fields.next()).ok_or(Unreadable::Format(FORMATS))?);
        } else if line == "end_of_record" {
            let file = source.take().and_then(|name| tally.workspace.relative_above(report, &name));
            let lines = std::mem::take(&mut lines);
            file.into_iter().for_each(|file| tally.add(file, lines.iter().copied()));
            any = true;
        }
    }
    match source {
        Some(_) => Err(Unreadable::Format("whole: its last record has no end")),
        None if any => Ok(()),
        None => Err(Unreadable::Format(FORMATS)),
    }
}

fn cobertura(root: Node, report: &Path, tally: &mut Tally) {
    let sources: Vec<PathBuf> =
        named(root, "source").take(100).filter_map(|node| Some(node.text()?.trim().into())).collect();
    for class in named(root, "class") {
        let name = class.attribute("filename").unwrap_or_default().replace('\\', "/");
        let workspace = tally.workspace;
        let in_source = sources.iter().find_map(|source| workspace.relative(source.join(&name)));
        if let Some(file) = in_source.or_else(|| workspace.relative_above(report, &name)) {
            tally.add(file, lines(class, "number", "hits"));
        }
    }
}

fn jacoco(root: Node, report: &Path, tally: &mut Tally) {
    for source in named(root, "sourcefile") {
        let package = source.parent().and_then(|package| package.attribute("name")).unwrap_or_default();
        let name = source.attribute("name").unwrap_or_default();
        let find =
            |folder: &&str| tally.workspace.relative_above(report, &format!("{folder}/{package}/{name}"));
        if let Some(file) = SOURCE_FOLDERS.iter().find_map(find) {
            tally.add(file, lines(source, "nr", "ci"));
        }
    }
}

fn named<'a, 'input>(node: Node<'a, 'input>, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>> {
    node.descendants().filter(move |each| each.has_tag_name(name))
}

fn lines(node: Node, number: &str, hits: &str) -> Vec<(u32, bool)> {
    named(node, "line").filter_map(|line| line_of(line.attribute(number), line.attribute(hits))).collect()
}

fn line_of(number: Option<&str>, hits: Option<&str>) -> Option<(u32, bool)> {
    Some((number?.trim().parse().ok()?, hits?.trim().parse::<f64>().ok()? != 0.0))
}
