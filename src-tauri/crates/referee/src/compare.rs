//! Compares what the same tests said in two places, or at two times.

use std::collections::BTreeSet;

use umpire_runners::TestOutcome;

use crate::{SuiteState, TreeFacts};

/// One way in which results differ from a reference.
#[derive(Debug, Clone)]
pub struct Difference {
    /// Such as "a.py::test_b is skipped".
    pub text: String,
    /// These results are the worse ones.
    pub is_loss: bool,
    /// The reference says nothing of it.
    pub is_new: bool,
}

impl TreeFacts {
    pub fn differences_from(&self, reference: &TreeFacts) -> Vec<Difference> {
        let (ours, theirs) = (self.failing(), reference.failing());
        let is_steady = |id: &String| !self.flaky.contains(id) && !reference.flaky.contains(id);
        let mut found = Vec::new();
        for id in self.unloaded.symmetric_difference(&reference.unloaded) {
            let is_loss = self.unloaded.contains(id);
            let text = format!("{id} {}", if is_loss { "does not load" } else { "loads" });
            found.push(Difference { text, is_loss, is_new: false });
        }
        let count =
            |facts: &TreeFacts, scope: &str| facts.tests.values().filter(|test| test.scope == scope).count();
        for (id, expected) in reference.tests.iter().filter(|(id, _)| is_steady(id)) {
            let has_run = expected.outcome >= TestOutcome::Passed;
            let how = match self.tests.get(id) {
                Some(test) if test.outcome == TestOutcome::Failed && !theirs.contains(id) => "fails",
                Some(_) if !has_run => continue,
                Some(test) if test.outcome < TestOutcome::Passed => "is skipped",
                Some(test) if test.outcome != expected.outcome => "passes",
                Some(test) if test.rows < expected.rows => "has fewer cases",
                // A test's name may hold its folder or a random number.
                None if has_run
                    && !self.unloaded.contains(&expected.scope)
                    && count(self, &expected.scope) < count(reference, &expected.scope) =>
                {
                    "is missing"
                }
                _ => continue,
            };
            found.push(Difference { text: format!("{id} {how}"), is_loss: how != "passes", is_new: false });
        }
        let is_new = |id: &&String| !reference.tests.contains_key(*id) && !self.unloaded.contains(*id);
        let failing = ours.iter().filter(is_new).filter(|_| ours.len() > theirs.len());
        found.extend(failing.map(|id| Difference {
            text: format!("{id} fails"),
            is_loss: true,
            is_new: true,
        }));
        if found.is_empty() && self.state != reference.state && self.flaky == reference.flaky {
            let is_loss = !matches!(self.state, SuiteState::Passing | SuiteState::NoReport { passed: true });
            found.push(Difference {
                text: format!("the suite {}", self.state.in_words()),
                is_loss,
                is_new: true,
            });
        }
        found
    }

    /// What fails now, of the tests that `passed` earlier. A file that does not load stands for its tests.
    pub fn broken_among(&self, passed: &BTreeSet<String>) -> Vec<String> {
        let has_passed = |id: &String| {
            let scope = format!("{id}::");
            passed.contains(id)
                || self.unloaded.contains(id)
                    && passed
                        .iter()
                        .any(|test| test.starts_with(&scope) || crate::tree_facts::is_whole_suite(id))
        };
        self.failing().into_iter().filter(has_passed).collect()
    }
}

impl SuiteState {
    /// What a suite in this state does.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Passing => "passes",
            Self::Failing => "fails",
            Self::DoesNotLoad => "does not load",
            Self::NoTests => "finds no tests",
            Self::NoReport { passed: true } => "passes, and names no test",
            Self::NoReport { passed: false } => "fails, and names no test",
            Self::TimedOut => "times out",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree_facts::KnownTest;

    /// Each word is an id and a sign: `+` for each row that passed, `-` failed, `~` skipped, `!` did not load.
    fn facts(words: &str) -> TreeFacts {
        let mut facts = TreeFacts::empty(serde_json::from_str("\"0\"").unwrap());
        for word in words.split(' ') {
            let id = word.trim_end_matches(['+', '-', '~', '!']);
            let outcome = match &word[word.len() - 1..] {
                "+" => TestOutcome::Passed,
                "-" => TestOutcome::Failed,
                "~" => TestOutcome::Skipped,
                _ => {
                    facts.unloaded.insert(id.into());
                    continue;
                }
            };
            let (scope, rows) = (id.split("::").next().unwrap().into(), word.len() - id.len());
            let test = KnownTest { scope, file: None, path: vec![], doctest: false, outcome, rows };
            facts.tests.insert(id.into(), test);
        }
        facts
    }

    #[test]
    fn any_result_that_a_checkout_loses_or_turns_is_a_difference() {
        for (reference, own, expected) in [
            ("a::x+ a::y-", "a::x+ a::y-", ""),
            ("a::x+", "a::x-", "a::x fails"),
            ("a::x-", "a::x+", "a::x passes"),
            ("a::x+", "a::x~", "a::x is skipped"),
            ("a::x~", "a::x-", "a::x fails"),
            ("a::x~", "a::x+", ""),
            ("a::x+++", "a::x+", "a::x has fewer cases"),
            ("a::x+ b::y+", "a::x+", "b::y is missing"),
            ("a::x+ b::y+", "a::x+ b!", "b does not load"),
            ("a::x+", "a::x+ a::y-", "a::y fails"),
            ("a::/one+", "a::/two+", ""),
        ] {
            let found = facts(own).differences_from(&facts(reference));
            assert_eq!(found.into_iter().map(|one| one.text).collect::<Vec<_>>().join(", "), expected);
        }
    }

    #[test]
    fn a_file_that_does_not_load_breaks_the_tests_that_passed_in_it() {
        let passed = facts("a::x+ b::y+").passing();
        assert_eq!(facts("a::x- a::new- b! c!").broken_among(&passed), ["a::x", "b"]);
    }
}
