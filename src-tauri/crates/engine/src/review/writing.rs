//! The review as plain text, Markdown and HTML. One outline serves all three, so they say the same.

use minijinja::HtmlEscape;
use umpire_git::LineKind;

use crate::model::{
    Concern, ItemState, Proof, ProofKind, Review, ReviewItem, ReviewLine, ReviewedTask, TaskStanding,
};
use crate::text::{count, markdown_text, one_line};

/// GitHub takes 65,536 characters, and the user may add some.
const DESCRIPTION_BYTES: usize = 60_000;
const MUTANTS_SHOWN: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    Markdown,
    /// Markdown, without the proofs if it would be too long.
    PullRequest,
    Html,
}

/// In any text, backticks mark code.
enum Block {
    Title(String),
    Section(String),
    Heading(String),
    Words(String),
    Lines(Vec<ReviewLine>),
    Table(Vec<[String; 3]>),
    Folded(String, Vec<Block>),
}

impl Review {
    pub fn written(&self, form: Form) -> String {
        let blocks = self.outline(true);
        match form {
            Form::Text => blocks.iter().map(text).collect::<String>().trim_end().into(),
            Form::Markdown => blocks.iter().map(markdown).collect(),
            Form::PullRequest => {
                let whole = self.written(Form::Markdown);
                if whole.len() <= DESCRIPTION_BYTES {
                    return whole;
                }
                let mut room = DESCRIPTION_BYTES as isize;
                let brief = self.outline(false);
                let fitting = brief.iter().map(markdown).take_while(|part| {
                    room -= part.len() as isize;
                    room > 0
                });
                fitting.chain(["The rest is too long for a description.\n".into()]).collect()
            }
            Form::Html => {
                let body: String = blocks.iter().map(html).collect();
                format!(include_str!("page.html"), title = HtmlEscape(&self.title), body = body)
            }
        }
    }

    fn outline(&self, with_proofs: bool) -> Vec<Block> {
        let facts = [&[self.title.clone()][..], &self.figures].concat().join(" · ");
        let mut blocks = vec![Block::Title(self.headline.clone()), Block::Words(facts)];
        if let Some((why, table)) = &self.ranking {
            let table = super::concerns::lines(LineKind::Context, table).collect();
            blocks.extend([Block::Words(why.clone()), Block::Lines(table)]);
        }
        let mut section = |title: &str, content: Vec<Block>| {
            blocks.extend(
                (!content.is_empty()).then(|| Block::Section(title.into())).into_iter().chain(content),
            );
        };
        let items =
            |is_open| self.items.iter().filter(|item| item.is_open() == is_open).flat_map(item).collect();
        let tasks = |standings: &[TaskStanding]| {
            let tasks = self.tasks.iter().filter(|task| standings.contains(&task.standing));
            tasks.map(|one| task(one, with_proofs)).collect()
        };
        use TaskStanding::*;
        section("Needs you", items(true));
        section("Approved", items(false));
        section("Proved", tasks(&[Proved]));
        section(
            "The other work",
            tasks(&[Accepted, Approved, NeedsYou, Failed, Reverted, Running, NotStarted]),
        );
        let checks = self.checks.iter().flat_map(|check| {
            let output = super::concerns::lines(LineKind::Context, &check.output);
            let output = (check.passed == Some(false)).then(|| Block::Lines(output.collect()));
            let words = format!("In a fresh checkout, {} {}.", code(&check.command), check.words);
            [Block::Words(words)].into_iter().chain(output)
        });
        let place = (!self.place.is_empty()).then(|| Block::Words(self.place.clone()));
        section("Where the work is", place.into_iter().chain(checks).collect());
        blocks
    }
}

fn code(text: &str) -> String {
    format!("`{}`", one_line(text).replace('`', "'"))
}

fn item(item: &ReviewItem) -> Vec<Block> {
    let Concern { title, detail, reason, file, line, test, lines, .. } = &item.concern;
    let file = file.as_ref().map(|file| line.map_or(file.clone(), |line| format!("{file}:{line}")));
    let place = test.clone().or(file).filter(|place| !detail.contains(place));
    let lapsed = (item.state == ItemState::Lapsed)
        .then(|| "You approved it, and its lines have changed since.".into());
    let before = detail.lines().map(str::to_owned).chain(place.map(|place| code(&place)));
    let after = (reason.iter().map(|reason| format!("The agent says: \"{}\"", one_line(reason))))
        .chain(item.answer.iter().map(|answer| answer.words.clone()))
        .chain(lapsed);
    [Block::Heading(format!("{title} {}", code(&item.id)))]
        .into_iter()
        .chain(before.filter(|words| !words.trim().is_empty()).map(Block::Words))
        .chain((!lines.is_empty()).then(|| Block::Lines(lines.clone())))
        .chain(after.map(Block::Words))
        .collect()
}

fn task(task: &ReviewedTask, with_proofs: bool) -> Block {
    let standing = match task.standing {
        TaskStanding::Proved => None,
        TaskStanding::Accepted => Some("accepted"),
        TaskStanding::Approved => Some("approved"),
        TaskStanding::NeedsYou => Some("needs you"),
        TaskStanding::Failed => Some("failed"),
        TaskStanding::Reverted => Some("reverted"),
        TaskStanding::Running => Some("running"),
        TaskStanding::NotStarted => Some("not started"),
    };
    let name = format!("{} {}", task.title, code(&task.id));
    let parts = [name.as_str()].into_iter().chain(standing).chain([task.line.as_str()]);
    let summary = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ");

    let row = |what: String, proof: &Proof| {
        let shown: Vec<_> = proof.assertions.iter().map(|line| code(line)).collect();
        let result = match proof.kind {
            ProofKind::FailedBefore => "failed before, passes now",
            ProofKind::PassedBefore => "covered already",
            ProofKind::Challengers => "the challenger's test",
        };
        [what, [vec![code(&proof.test)], shown].concat().join("\n"), result.into()]
    };
    let evidence = &task.evidence;
    let criteria = evidence.criteria.iter().flat_map(|criterion| match criterion.is_shown() {
        true => criterion.proofs.iter().map(|proof| row(criterion.text.clone(), proof)).collect(),
        false => {
            vec![[criterion.text.clone(), criterion.why.clone().unwrap_or_default(), "no evidence".into()]]
        }
    });
    let rows: Vec<_> = criteria.chain(evidence.tests.iter().map(|proof| row(String::new(), proof))).collect();
    let alive = evidence.mutants_alive.iter().take(MUTANTS_SHOWN).map(|mutant| {
        let place = mutant
            .file
            .iter()
            .zip(mutant.line)
            .map(|(file, line)| format!(" {}", code(&format!("{file}:{line}"))));
        format!("Unnoticed: {}{}", one_line(&mutant.message), place.collect::<String>())
    });
    let more = evidence.mutants_alive.len().saturating_sub(MUTANTS_SHOWN);
    let more = (more > 0).then(|| format!("And {} that no test noticed.", count(more, "further mutant")));
    let commits = task.commits.iter().map(|commit| format!("{} {}", code(commit.id.short()), commit.subject));
    let words = alive.chain(more).chain(task.remarks.iter().cloned()).chain(commits).map(Block::Words);
    let content: Vec<_> = (!rows.is_empty()).then_some(Block::Table(rows)).into_iter().chain(words).collect();
    Block::Folded(summary, if with_proofs { content } else { Vec::new() })
}

fn signed(line: &ReviewLine) -> String {
    let sign = match line.kind {
        LineKind::Added => '+',
        LineKind::Removed => '-',
        LineKind::Context => ' ',
    };
    format!("{sign} {}", line.text.replace(|c: char| c.is_control() && c != '\t', " "))
}

/// Writes what stands between two backticks with `code`, and the rest with `words`.
fn spans(text: &str, words: impl Fn(&str) -> String, code: impl Fn(&str) -> String) -> String {
    let parts: Vec<_> = text.split('`').collect();
    let is_code = |at: usize| at % 2 == 1 && at + 1 < parts.len() && !parts[at].trim().is_empty();
    let part = |(at, part): (usize, &&str)| match () {
        () if is_code(at) => code(&one_line(part)),
        () if at > 0 && !is_code(at - 1) => words(&format!("`{part}")),
        () => words(part),
    };
    parts.iter().enumerate().map(part).collect()
}

fn text(block: &Block) -> String {
    let indented = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
    match block {
        Block::Title(words) => format!("{words}\n"),
        Block::Section(words) => format!("\n{}\n", words.to_uppercase()),
        Block::Heading(words) => format!("\n{words}\n"),
        Block::Words(words) => format!("  {words}\n"),
        Block::Lines(lines) => lines.iter().map(|line| indented(&signed(line))).collect(),
        Block::Table(rows) => {
            let row = |[what, shown, result]: &[String; 3]| {
                let shown = shown.replace('`', "");
                let (what, shown) = match what.is_empty() {
                    true => shown.split_once('\n').unwrap_or((&shown, "")),
                    false => (what.as_str(), shown.as_str()),
                };
                format!("  {what} ({result})\n{}", indented(shown))
            };
            rows.iter().map(row).collect()
        }
        Block::Folded(summary, content) => {
            format!("\n{summary}\n{}", content.iter().map(text).collect::<String>())
        }
    }
}

fn markdown(block: &Block) -> String {
    let inline = |words: &str| spans(words, markdown_text, |code| format!("`{code}`"));
    match block {
        Block::Title(words) => format!("## {}\n\n", inline(words)),
        Block::Section(words) => format!("### {}\n\n", inline(words)),
        Block::Heading(words) => format!("#### {}\n\n", inline(words)),
        // Without a start of its own, a line could begin a list or a block of code.
        Block::Words(words) => {
            let words = inline(words.trim());
            let guard = if words.starts_with(|c: char| c.is_ascii_digit() || "-+=".contains(c)) {
                "&#8203;"
            } else {
                ""
            };
            format!("{guard}{words}\n\n")
        }
        Block::Lines(lines) => {
            let lines: String = lines.iter().map(|line| signed(line) + "\n").collect();
            let fence = "`".repeat(lines.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
            format!("{fence}diff\n{lines}{fence}\n\n")
        }
        Block::Table(rows) => {
            let cell = |text: &String| {
                let line =
                    |line| spans(line, markdown_text, |code| format!("`{}`", code.replace('|', "\\|")));
                text.lines().map(line).collect::<Vec<_>>().join("<br>")
            };
            let rows: String =
                rows.iter().map(|row| format!("| {} |\n", row.each_ref().map(cell).join(" | "))).collect();
            format!("| Criterion | Test | Result |\n|---|---|---|\n{rows}\n")
        }
        Block::Folded(summary, content) if content.is_empty() => markdown(&Block::Words(summary.clone())),
        Block::Folded(summary, content) => {
            let summary = markup(&crate::text::without_mentions(&one_line(summary)));
            format!(
                "<details><summary>{summary}</summary>\n\n{}</details>\n\n",
                content.iter().map(markdown).collect::<String>()
            )
        }
    }
}

fn markup(words: &str) -> String {
    spans(words, |words| HtmlEscape(words).to_string(), |code| format!("<code>{}</code>", HtmlEscape(code)))
}

fn html(block: &Block) -> String {
    match block {
        Block::Title(words) => format!("<h1>{}</h1>\n", markup(words)),
        Block::Section(words) => format!("<h2>{}</h2>\n", markup(words)),
        Block::Heading(words) => format!("<h3>{}</h3>\n", markup(words)),
        Block::Words(words) => format!("<p>{}</p>\n", markup(words)),
        Block::Lines(lines) => {
            let line = |line: &ReviewLine| {
                format!("<span class=\"{:?}\">{}</span>", line.kind, HtmlEscape(&signed(line)))
            };
            format!("<pre>{}</pre>\n", lines.iter().map(line).collect::<String>())
        }
        Block::Table(rows) => {
            let cell = |text: &String| {
                format!("<td>{}</td>", text.lines().map(markup).collect::<Vec<_>>().join("<br>"))
            };
            let rows: String =
                rows.iter().map(|row| format!("<tr>{}</tr>\n", row.each_ref().map(cell).concat())).collect();
            format!("<table>\n{rows}</table>\n")
        }
        Block::Folded(summary, content) if content.is_empty() => html(&Block::Words(summary.clone())),
        Block::Folded(summary, content) => {
            format!(
                "<details><summary>{}</summary>\n{}</details>\n",
                markup(summary),
                content.iter().map(html).collect::<String>()
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;
    use crate::model::{ConcernKind, Criterion, Evidence};

    const HOSTILE: &str = "Fixes #1 @all <img src=x> [a](http://b) `c|d` ``` | \\`<b>\n# e\n- f";

    fn review(tasks: usize) -> Review {
        let text = || HOSTILE.to_owned();
        let proof = Proof { test: text(), assertions: vec![text()], kind: ProofKind::FailedBefore };
        let criterion = Criterion::new(HOSTILE, vec![proof]);
        let task = ReviewedTask {
            id: text(),
            title: text(),
            standing: TaskStanding::Proved,
            line: String::new(),
            run: None,
            evidence: Evidence { criteria: vec![criterion], ..Evidence::default() },
            commits: Vec::new(),
            files: Vec::new(),
            remarks: vec![text()],
            can_revert: false,
        };
        let concern = Concern {
            reason: Some(text()),
            lines: vec![ReviewLine { kind: LineKind::Added, text: text() }],
            ..Concern::new(ConcernKind::Doubt, HOSTILE, HOSTILE)
        };
        let item = ReviewItem {
            id: text(),
            task: text(),
            run: None,
            concern,
            state: ItemState::Open,
            answer: None,
            actions: Vec::new(),
        };
        Review { title: text(), items: vec![item], tasks: vec![task; tasks], ..Review::default() }
    }

    #[test]
    fn words_of_agents_make_no_markup_link_or_mention() {
        let (page, mut is_fenced) = (review(1).written(Form::Markdown), false);
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::List(_)) => {
                    panic!("{event:?} in {page}")
                }
                Event::Start(tag) => is_fenced = matches!(tag, Tag::CodeBlock(_)),
                Event::Html(html) | Event::InlineHtml(html) => {
                    assert!(["<img", "<b>", "@all", "#1"].iter().all(|bad| !html.contains(bad)), "{html}")
                }
                Event::Text(words) if !is_fenced => {
                    assert!(!words.contains("@all") && !words.contains("#1"), "{words}")
                }
                _ => {}
            }
        }
        let page = review(1).written(Form::Html);
        assert!(page.contains("&lt;img") && !page.contains("<img") && !page.contains("<b>"), "{page}");
    }

    #[test]
    fn a_description_fits_and_keeps_what_needs_a_person() {
        let body = review(2000).written(Form::PullRequest);
        assert!(body.len() < 65_000 && body.contains("### Needs you") && !body.contains("<details>"));
        assert!(review(2).written(Form::PullRequest).contains("failed before, passes now"));
    }
}
