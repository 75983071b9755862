//! Matches the three ways of naming a test: by its source, by its runner, and as a user types it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::languages::{self, keeps_tests_inline};

/// A test as its source names it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TestName {
    pub file: String,
    pub scope: Vec<String>,
    pub name: String,
}

impl fmt::Display for TestName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [&self.file].into_iter().chain(&self.scope).chain([&self.name]);
        f.write_str(&parts.map(String::as_str).collect::<Vec<_>>().join("::"))
    }
}

impl TestName {
    /// Whether the runner fills in part of the name, or a macro makes several tests of it.
    pub fn is_template(&self) -> bool {
        let has_gap = self.scope.iter().chain([&self.name]).any(|part| part.contains(['%', '$', '+']));
        has_gap || self.name.is_empty() || keeps_tests_inline(&self.file) && self.name.contains(' ')
    }

    /// Whether a runner's `path` in `file` is this test or one of its rows.
    pub fn is_reported_as(&self, file: Option<&str>, path: &[String]) -> bool {
        let own = path.iter().rposition(|part| {
            *part == self.name
                || self.is_computed_as(part)
                || part.split(['(', '[']).next() == Some(&self.name)
        });
        // Elsewhere a class may inherit its tests, and be reported under its own name.
        let has_group = !self.scope.is_empty()
            && languages::of(&self.file).is_some_and(|language| language.reports_groups());
        let in_scope = |own: usize| !has_group || own > 0 && self.scope.last() == path.get(own - 1);
        self.may_be_in(file) && own.is_some_and(in_scope)
    }

    /// A computed title is reported as `${expression}`.
    fn is_computed_as(&self, title: &str) -> bool {
        let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        title.starts_with("${") && letters(title) == letters(&self.name)
    }

    /// Some runners do not always say which file holds a test.
    pub fn may_be_in(&self, file: Option<&str>) -> bool {
        file.is_none_or(|file| file == self.file)
    }

    /// As [`lists_id`], and also by the id that a runner gives this test, whose place may be another.
    pub fn is_listed(&self, list: &[String]) -> bool {
        let is_own_id = |entry: &String| {
            let parts = parts_of(entry);
            let (first, last) = (parts[0], parts[parts.len() - 1]);
            let is_own_name = last == self.name
                || self.is_computed_as(last)
                || last.split('[').next() == Some(&self.name)
                || last.ends_with(&format!(".{}", self.name));
            // A Rust test's id starts with its target's root file, and a Go test's with its folder.
            let is_own_place = parts.len() == 1
                || first == "."
                || self.file.starts_with(first)
                || self.file.ends_with(first)
                || keeps_tests_inline(&self.file)
                || self.scope.iter().any(|scope| scope == first);
            let is_own_group =
                parts.len() < 3 || self.scope.last().is_none_or(|scope| scope == parts[parts.len() - 2]);
            parts == ["*"] || is_own_name && is_own_place && is_own_group
        };
        lists_id(list, &self.to_string()) || list.iter().any(is_own_id)
    }
}

/// A user parts a test's file, groups and name by `::`, or by ` > ` as some runners print them.
pub fn parts_of(entry: &str) -> Vec<&str> {
    entry.trim().split("::").flat_map(|part| part.split(" > ")).collect()
}

/// Whether a list names the test with this id: by any run of its parts, such as its name, its group or its file.
/// Every list of tests that a user gives is read so.
pub fn lists_id(list: &[String], id: &str) -> bool {
    let may_name =
        |entry: &&String| entry.trim().rsplit([':', ' ']).next().is_some_and(|end| id.contains(end));
    // A title may hold a ` > ` of its own, so the id is parted in the same way.
    list.iter()
        .filter(may_name)
        .map(|entry| parts_of(entry))
        .any(|parts| parts != [""] && parts_of(id).windows(parts.len()).any(|run| run == parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_names_a_test_by_whole_parts_of_its_id() {
        let test =
            TestName { file: "src/cart.test.js".into(), scope: vec!["Cart".into()], name: "adds".into() };
        let id = test.to_string();
        for entry in
            [&id, " adds ", "Cart", "Cart::adds", "Cart > adds", "src/cart.test.js", "src/cart.test.js::Cart"]
        {
            assert!(lists_id(&[entry.into()], &id) && test.is_listed(&[entry.into()]), "{entry}");
        }
        for entry in ["", "add", "Car", "src", "Till::adds", "src/till.test.js::Cart::adds"] {
            assert!(!lists_id(&[entry.into()], &id) && !test.is_listed(&[entry.into()]), "{entry}");
        }
        assert!(lists_id(&["a > b holds".into()], "x.test.js::a > b holds"));
    }
}
