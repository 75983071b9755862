//! Puts an agent's new drafts in place of its earlier ones, which the user may have edited meanwhile.

use crate::drafts::DRAFTS;
use crate::error::Result;
use crate::merge::merge;
use crate::{FOLDER, Plan, store, text};

impl Plan {
    /// `seen` holds the drafts that the agent started from. Gives where its versions are kept that conflict
    /// with the user's, which then stay.
    pub fn redraft(&self, seen: &[String], mut texts: Vec<String>) -> Result<Vec<String>> {
        let lock = self.write_lock()?;
        let aside = self.unused_name("removed", &text::now_as_name());
        let (mut change, mut conflicts, mut staying) = (lock.change(), Vec::new(), Vec::new());
        let files = text::entries(&self.folder.join(DRAFTS));
        for name in files.iter().filter(|path| text::is_markdown(path)).map(|path| text::file_name(path)) {
            let path = format!("{DRAFTS}/{name}");
            let current = store::read(&self.folder, &path).ok().flatten().unwrap_or_default();
            let is_same =
                |other: &String| text::normalized(other).trim() == text::normalized(&current).trim();
            if !seen.iter().chain(&texts).any(is_same) {
                let has_its_id = |other: &&String| id_in(other) == id_in(&current);
                let Some(revised) = texts.iter_mut().find(|text| has_its_id(&&**text)) else {
                    staying.push(name.to_lowercase());
                    continue;
                };
                let base = seen.iter().find(has_its_id).map_or("", String::as_str);
                *revised = merge(base, revised, &current).unwrap_or_else(|_| {
                    let kept = format!("{aside}/agent/{name}");
                    change.write(&kept, revised.clone());
                    conflicts.push(format!("{FOLDER}/{kept}"));
                    current.clone()
                });
            }
            change.rename(&path, &format!("{aside}/{name}"));
        }
        // Numbered, since tasks of one priority are done in the order of their drafts.
        for (at, text) in texts.into_iter().enumerate() {
            let mut stem = format!("{:03}-{}", at + 1, id_in(&text));
            while staying.contains(&format!("{stem}.md").to_lowercase()) {
                stem.push('_');
            }
            change.write(&format!("{DRAFTS}/{stem}.md"), text);
        }
        change.commit().map(|()| conflicts)
    }
}

/// Also of a draft that cannot be parsed, and fit for a file's name.
fn id_in(text: &str) -> String {
    let id = text.lines().find_map(|line| line.strip_prefix("id:")).unwrap_or("task");
    id.chars().filter(|c| c.is_alphanumeric() || ".-_".contains(*c)).take(40).collect()
}
