//! Finds words in what a project's runs said, did and tested.

use regex::Regex;

use super::Umpire;
use crate::context::RunFiles;
use crate::error::{Error, Result};
use crate::model::{SearchHit, SearchPlace};

const MOST_FOUND: usize = 100;
const LONGEST_SOUGHT: usize = 500;
const CONTEXT_BYTES: usize = 90;

impl Umpire {
    /// The first match in each turn of a project's runs, or of only one, in any letter case. Newer runs come first.
    pub async fn search(&self, project: i64, only: Option<&str>, sought: &str) -> Result<Vec<SearchHit>> {
        if sought.trim().is_empty() || sought.chars().count() > LONGEST_SOUGHT {
            return Err(Error::invalid_input(format!("Search for 1 to {LONGEST_SOUGHT} characters.")));
        }
        let words: Vec<_> = sought.split_whitespace().map(regex::escape).collect();
        let pattern = Regex::new(&format!("(?i){}", words.join(r"\s+")))
            .map_err(|error| Error::invalid_input(error.to_string()))?;
        let (journal, mut hits) = (&self.store.journal, Vec::new());
        for run in journal.runs(project).await?.iter().filter(|run| only.is_none_or(|only| run.id == only)) {
            let files = RunFiles::of(&self.store.home, &run.id);
            for (turn, texts) in journal.turn_texts(&run.id).await? {
                let find = |place, text: &str| first_match(&pattern, text, (&run.id, turn, place));
                // The journal has only the start and the end of it.
                let in_test_output = || {
                    let output = std::fs::read(files.test_output(turn)).ok()?;
                    find(SearchPlace::TestOutput, &String::from_utf8_lossy(&output))
                };
                hits.extend(
                    texts.iter().find_map(|(place, text)| find(*place, text)).or_else(in_test_output),
                );
            }
            if hits.len() >= MOST_FOUND {
                break;
            }
        }
        hits.truncate(MOST_FOUND);
        Ok(hits)
    }
}

fn first_match(
    pattern: &Regex,
    text: &str,
    (run, turn, place): (&str, u32, SearchPlace),
) -> Option<SearchHit> {
    let found = pattern.find(text)?;
    let start = text.floor_char_boundary(found.start().saturating_sub(CONTEXT_BYTES));
    let end = text.floor_char_boundary(found.end() + CONTEXT_BYTES);
    Some(SearchHit {
        run: run.into(),
        turn,
        place,
        before: text[start..found.start()].into(),
        found: found.as_str().into(),
        after: text[found.end()..end].into(),
    })
}
