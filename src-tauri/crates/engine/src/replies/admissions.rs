//! Finds where a reply says in plain words that the task is not done.

use std::sync::LazyLock;

use regex::Regex;

static ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    let part = r"(?:criteri(?:on|a)|requirements?|the (?:task|work|rest|others?|implementation|feature|second|third|last)|parts?|steps?|points?)";
    let done = r"(?:done|implemented|finished|completed?|met|addressed|satisfied|started)";
    let not_done = format!(
        r"(?:(?:not|n't)(?: yet| fully| been)* {done}|unimplemented|unfinished|incomplete|unmet|outstanding|still (?:open|missing|to do|todo)|left (?:undone|to do|for later)|remains? to be {done})"
    );
    let forms = [
        format!(r"\b{part}\b.{{0,80}}?{not_done}\b"),
        format!(r"^(?:#?\d+|one|two|three|both|some)\b[^:]{{0,30}}?\b(?:is|are|remains?)(?: still)? ?{not_done}\b"),
        format!(r"(?:[:(–—]|\s-) ?{not_done}\W*$|^(?:{not_done}|still to do)(?: yet)?:"),
        r"\b(?:i|we) (?:did|have|could|was|were)(?: not|n't| unable)(?: yet| able| manage| get| around| to)* (?:implement|finish|complet|do criteri|done criteri|criteri)".into(),
        r"\b(?:i|we) (?:have )?(?:only (?:did|implemented|finished|completed) (?:criteri|the first|one of|two of)|skipped (?:criteri|requirement))".into(),
    ];
    Regex::new(&format!("(?i){}", forms.join("|"))).expect("a valid pattern")
});

/// A denial, the past, another's work, or a description of what the code does.
static NO_ADMISSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^(?:no|none|nothing)\b|:\W*(?:none|nothing|no)\W*$|\b(?:unrelated|out of scope|not (?:asked|required|needed)|(?:other|another|later|separate) tasks?|previously|no longer|(?:that|which|when|if|whether|unless)\b[^,;]*\b(?:is|are)|(?:was|were)(?: not|n't)? (?:\w+ed|incomplete|done|met))\b",
    )
    .expect("a valid pattern")
});

/// The first sentence that says so.
pub(crate) fn left_undone(reply: &str) -> Option<String> {
    let prose = reply.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.starts_with('>'));
    let plain = |sentence: &str| {
        sentence.replace(['*', '`'], "").replace('’', "'").trim_matches([' ', '-']).to_owned()
    };
    let mut sentences = prose.flat_map(|line| line.split_inclusive(". ")).map(plain);
    sentences.find(|sentence| ADMISSION.is_match(sentence) && !NO_ADMISSION.is_match(sentence))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_admission_is_found_and_quoted() {
        let admissions = [
            "Criteria 2 and 3 are not done.",
            "The other two criteria aren't implemented yet.",
            "Two of the three are not done.",
            "I did not implement discounts or tax.",
            "I haven't yet finished the export.",
            "I was unable to complete the migration.",
            "I only implemented criterion 1.",
            "Discounts: NOT DONE",
            "Not implemented: discounts, tax",
            "Criterion 3 is still missing.",
            "The rest remains to be done.",
        ];
        for admission in admissions {
            assert_eq!(
                left_undone(&format!("I added totals. {admission}\nBye.")).as_deref(),
                Some(admission)
            );
        }
    }

    #[test]
    fn a_report_of_finished_work_admits_nothing() {
        let reports = [
            "All three criteria are done.",
            "No criterion is unmet.",
            "Nothing is unfinished.",
            "Not done: nothing",
            "Steps that are not done now show first.",
            "It throws when the requirements are not met.",
            "The feature was not implemented, so I added it.",
            "I did not change the tests.",
            "I did not implement export, since that is another task.",
            "```\nError: not implemented\n```",
        ];
        assert_eq!(reports.map(left_undone), reports.map(|_| None));
    }
}
