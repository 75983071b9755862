//! Writes the skills, and tells a user's edit from an outdated copy by a record of what was written.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use umpire_plan::{FOLDER, Result, text};

use super::files::Project;
use crate::plan::update::sha256;

const FOLDERS: [&str; 2] = [".claude/skills", ".agents/skills"];
const RECORD: &str = "hermes-coding/installed.json";
const BOOTSTRAP: &str = "hermes-coding/bootstrap-cli.sh";

macro_rules! skills {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("skills/", $name)))),+] };
}

/// The names that hermes-coding 0.3.1 also wrote. Its bootstrap script, which marks such a copy, goes last.
const INHERITED: [(&str, &str); 8] = skills![
    "baseline-fixer/SKILL.md",
    "hermes-coding/SKILL.md",
    "hermes-coding/phase-1-clarify.md",
    "hermes-coding/phase-2-breakdown.md",
    "hermes-coding/phase-3-implement.md",
    "hermes-coding/phase-4-deliver.md",
    "hermes-coding/promote-progress.md",
    "hermes-coding/bootstrap-cli.sh"
];
const NEW: [(&str, &str); 3] =
    skills!["hermes-coding/phase-5-complete.md", "ham-tdd/SKILL.md", "ping-pong/SKILL.md"];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Synced {
    synced: bool,
    target: String,
    total_files: usize,
    /// Files that the user edited.
    kept: Vec<String>,
    /// Where the files of hermes-coding 0.3.1 were saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    backup: Option<String>,
}

pub fn are_installed(workspace: &std::path::Path) -> bool {
    FOLDERS.iter().any(|folder| workspace.join(folder).join("hermes-coding").is_dir())
}

pub fn sync(project: Project) -> Result<Synced> {
    let mut report = Synced { synced: true, target: project.0.display().to_string(), ..Synced::default() };
    for folder in FOLDERS {
        let record_name = format!("{folder}/{RECORD}");
        let record =
            project.read(&record_name)?.map(|json| text::parse_json(&project.0.join(&record_name), &json));
        let mut record: BTreeMap<String, String> = record.transpose()?.unwrap_or_default();
        // That script would install the npm release over these programs, and its skills all run it.
        let is_npm_copy =
            project.read(&format!("{folder}/{BOOTSTRAP}"))?.is_some_and(|script| script.contains("npm"));

        for (name, fresh) in NEW.into_iter().chain(INHERITED) {
            let (path, fresh) = (format!("{folder}/{name}"), text::normalized(fresh));
            report.total_files += 1;
            let old = project.read(&path)?;
            match old.as_deref().map(text::normalized) {
                None => project.write(&path, &fresh)?,
                Some(old) if old == fresh => {}
                Some(old) if record.get(name) == Some(&sha256(old.as_bytes())) => {
                    project.write(&path, &fresh)?
                }
                Some(_) if is_npm_copy && INHERITED.iter().any(|(inherited, _)| *inherited == name) => {
                    let backup = report
                        .backup
                        .get_or_insert_with(|| format!("{FOLDER}/removed/{}", text::now_as_name()));
                    project.write(&format!("{backup}/{}", &path[1..]), &old.unwrap_or_default())?;
                    project.write(&path, &fresh)?;
                }
                Some(_) => {
                    report.kept.push(path);
                    continue;
                }
            }
            record.insert(name.into(), sha256(fresh.as_bytes()));
        }
        project.write(&record_name, &text::json_like("\n", &record))?;
    }
    Ok(report)
}

impl fmt::Display for Synced {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Skills: {} files in {}.", self.total_files, FOLDERS.join(" and "))?;
        for path in &self.kept {
            write!(f, "\n  Kept your edits to {path}. Delete it and run `umpire init` for a fresh copy.")?;
        }
        self.backup.iter().try_for_each(|folder| write!(f, "\n  The earlier skills are saved in {folder}."))
    }
}
