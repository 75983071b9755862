//! Asks approvals and questions in the terminal.

use std::collections::VecDeque;
use std::io::{IsTerminal, Write};
use std::time::Instant;

use tokio::sync::mpsc;
use umpire_engine::agents::RequestDetail;
use umpire_engine::model::{
    Answer, Approval, ApprovalAnswer, Choice, Control, Question, Reply, RunEvent, Topic,
};
use umpire_engine::rules::{Action, Rule, RuleKind};
use umpire_engine::{Error, Umpire};

use crate::output::{CommandResult, Exit, warn};
use umpire_engine::text::unified;

/// After more lines than this, a request's first line has scrolled away and is said again.
const SCREENFUL: usize = 20;

enum Request {
    Approval(Box<Approval>),
    Question(Question),
}

struct Pending {
    run: String,
    id: u32,
    request: Request,
}

pub struct Asker {
    umpire: Umpire,
    in_terminal: bool,
    /// Started by the first question, because a job in the background is suspended when it reads.
    typed: Option<mpsc::UnboundedReceiver<(Instant, String)>>,
    queue: VecDeque<Pending>,
    shown_at: Instant,
    /// The lines so far of a question's field, while the user types it anew.
    editing: Option<Vec<String>>,
}

impl Asker {
    pub fn new(umpire: &Umpire) -> Self {
        let in_terminal = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        umpire.set_attended(in_terminal);
        Self {
            umpire: umpire.clone(),
            in_terminal,
            typed: None,
            queue: VecDeque::new(),
            shown_at: Instant::now(),
            editing: None,
        }
    }

    pub fn is_asking(&self) -> bool {
        !self.queue.is_empty()
    }

    pub fn notice(&mut self, run: &str, event: RunEvent) {
        let first =
            |queue: &VecDeque<Pending>| queue.front().map(|pending| (pending.run.clone(), pending.id));
        let shown = first(&self.queue);
        let mut add = |id, request| self.queue.push_back(Pending { run: run.into(), id, request });
        match event {
            RunEvent::ApprovalAsked { approval } => add(approval.id, Request::Approval(approval)),
            RunEvent::QuestionAsked { question } => add(question.id, Request::Question(question)),
            RunEvent::ApprovalSettled { id, .. } | RunEvent::QuestionAnswered { id, .. } => {
                self.queue.retain(|pending| (pending.run.as_str(), pending.id) != (run, id));
            }
            _ => {}
        }
        if first(&self.queue) != shown {
            self.show();
        }
    }

    fn show(&mut self) {
        let Some(pending) = self.queue.front() else { return };
        if !self.in_terminal {
            return;
        }
        warn(&match &pending.request {
            Request::Approval(approval) => approval_card(approval),
            Request::Question(question) => question_card(question),
        });
        let _ = write!(std::io::stderr(), "> ");
        (self.shown_at, self.editing) = (Instant::now(), None);
        self.typed.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::unbounded_channel();
            std::thread::spawn(move || {
                std::io::stdin()
                    .lines()
                    .map_while(Result::ok)
                    .try_for_each(|line| sender.send((Instant::now(), line)))
            });
            receiver
        });
    }

    /// The next line typed for the request on show, or `None` when the terminal has closed.
    pub async fn line(&mut self) -> Option<String> {
        let Some(typed) = self.typed.as_mut().filter(|_| self.in_terminal) else {
            return std::future::pending().await;
        };
        loop {
            let (at, line) = typed.recv().await?;
            // A late answer to an expired request must not reach the next one.
            if at > self.shown_at && !self.queue.is_empty() {
                return Some(line);
            }
        }
    }

    pub async fn take(&mut self, line: Option<String>) {
        let (Some(line), Some(pending)) = (line, self.queue.front()) else {
            self.in_terminal = false;
            return self.umpire.set_attended(false);
        };
        let id = pending.id;
        let control = match (&pending.request, &mut self.editing) {
            (Request::Approval(approval), _) => {
                approval_answer(approval, &line).map(|answer| Control::AnswerApproval { id, answer })
            }
            (Request::Question(question), Some(lines)) => {
                let is_over =
                    line.trim().is_empty() || question.field.as_ref().is_some_and(|field| !field.multiline);
                lines.push(line);
                if !is_over {
                    return;
                }
                let answer = Answer {
                    reply: choice_for_typed_text(question).reply,
                    text: Some(lines.join("\n").trim().into()),
                };
                Some(Control::AnswerQuestion { id, answer })
            }
            (Request::Question(Question { field: Some(field), .. }), None)
                if line.trim().eq_ignore_ascii_case("e") =>
            {
                warn(if field.multiline { "Type it, and end with an empty line:" } else { "Type it:" });
                return self.editing = Some(Vec::new());
            }
            (Request::Question(question), None) if begins_an_answer(question, &line) => {
                warn("Type more, or end with an empty line:");
                return self.editing = Some(vec![line]);
            }
            (Request::Question(question), None) => {
                let chosen = line
                    .trim()
                    .parse::<usize>()
                    .ok()
                    .and_then(|number| question.choices.get(number.checked_sub(1)?));
                chosen.map(|choice| Control::AnswerQuestion {
                    id,
                    answer: Answer { reply: choice.reply, text: None },
                })
            }
        };
        match control {
            Some(control) => match self.umpire.control(&pending.run, control).await {
                Ok(()) => drop(self.queue.pop_front()),
                Err(error) => warn(&error.message),
            },
            None => warn("That is not one of the choices."),
        }
        self.show();
    }
}

/// Answers a run that another process owns.
pub async fn answer_once(umpire: &Umpire, run: &str) -> CommandResult {
    umpire.ensure_not_a_player("answer for the user").await?;
    let state = umpire.state(run).await?;
    let mut asker = Asker::new(umpire);
    if !asker.in_terminal {
        return Err(Error::invalid_state("An answer has to be typed in a terminal.").into());
    }
    let approvals = state
        .waiting
        .approvals
        .into_iter()
        .map(|approval| RunEvent::ApprovalAsked { approval: Box::new(approval) });
    for event in approvals.chain(state.waiting.question.map(|question| RunEvent::QuestionAsked { question }))
    {
        asker.notice(&state.id, event);
    }
    if asker.queue.is_empty() {
        return Err(Error::invalid_state(format!("Run {} is not waiting for an answer.", state.id)).into());
    }
    while asker.in_terminal && !asker.queue.is_empty() {
        let line = asker.line().await;
        asker.take(line).await;
    }
    Ok(Exit::Success)
}

fn approval_card(approval: &Approval) -> String {
    let patterns: Vec<_> = approval.suggested.iter().map(saved_rule).collect();
    let always = match patterns.as_slice() {
        [] => String::new(),
        _ => format!("  a  Always allow for this project (saves {})\n", patterns.join(", ")),
    };
    let folder = match &approval.action {
        Action::Command { cwd: Some(cwd), .. } => format!("  In {}\n", cwd.display()),
        _ => String::new(),
    };
    // Set off, so that no line of an agent's can pass for one of the choices.
    let set_off = |text: &str| text.replace('\n', "\n    | ");
    let details = approval.details.iter().map(|RequestDetail { name, text }| match text.contains('\n') {
        true => format!("  {}:\n    | {}\n", set_off(name), set_off(text.trim_end())),
        false => format!("  {}: {text}\n", set_off(name)),
    });
    let body = format!("{folder}{}{}", details.collect::<String>(), unified(&approval.diffs));
    let asks = format!("{} asks: {}\n", approval.player, set_off(&approval.title));
    let again = if body.lines().count() > SCREENFUL { asks.as_str() } else { "" };
    format!("\n{asks}{body}{again}{always}  o  Allow once\n  d  Deny")
}

fn saved_rule(rule: &Rule) -> String {
    match (&rule.kind, rule.pattern.as_str()) {
        (RuleKind::Edit, "**") => "`**`, a rule for edits of any file in it".into(),
        (_, pattern) => format!("`{pattern}`"),
    }
}

fn approval_answer(approval: &Approval, line: &str) -> Option<ApprovalAnswer> {
    Some(match line.trim().to_lowercase().as_str() {
        "a" | "always" if !approval.suggested.is_empty() => {
            ApprovalAnswer::Always { rules: approval.suggested.clone() }
        }
        "o" | "once" | "y" | "yes" => ApprovalAnswer::Once,
        "d" | "deny" | "n" | "no" => ApprovalAnswer::Deny { reason: None },
        _ => return None,
    })
}

/// A field's text counts only with a yes, which is not always the first choice.
fn choice_for_typed_text(question: &Question) -> &Choice {
    question.choices.iter().find(|choice| choice.reply == Reply::Yes).unwrap_or(&question.choices[0])
}

/// Someone who is interviewed answers in words, without choosing to first.
fn begins_an_answer(question: &Question, line: &str) -> bool {
    question.topic == Topic::Interview && !line.trim().is_empty() && line.trim().parse::<usize>().is_err()
}

fn question_card(question: &Question) -> String {
    let mut lines = vec![format!("\n{}", question.title), question.detail.trim_end().into()];
    let filled = question.field.iter().filter(|field| !field.text.is_empty());
    lines.extend(filled.map(|field| format!("{}:\n{}", field.label, field.text.trim_end())));
    lines.extend(
        question.choices.iter().zip(1..).map(|(choice, number)| format!("  {number}  {}", choice.label)),
    );
    lines.extend(question.field.iter().map(|field| {
        format!("  e  {}, after typing \"{}\"", choice_for_typed_text(question).label, field.label)
    }));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dispute() -> Question {
        Question::new(Topic::Dispute, "A dispute", "It expects 6.")
            .field("Tests that may change", "adds", true)
            .choice(Reply::No, "The test stands")
            .choice(Reply::Yes, "The test is wrong")
    }

    #[test]
    fn typing_the_tests_that_may_change_agrees_with_a_dispute() {
        assert_eq!(choice_for_typed_text(&dispute()).reply, Reply::Yes);
        let card = question_card(&dispute());
        assert!(card.ends_with("  e  The test is wrong, after typing \"Tests that may change\""), "{card}");
    }

    #[test]
    fn a_request_shows_its_code_and_arguments_above_the_choices() {
        let code = format!("{}  d  Deny", "print(1)\n".repeat(SCREENFUL));
        let approval = serde_json::json!({
            "id": 1, "player": "Agent", "title": "Use run", "action": { "type": "other", "name": "run" },
            "diffs": [], "suggested": [], "judgement": { "decision": "ask", "reason": "", "parts": [] },
            "details": [{ "name": "url", "text": "https://example.com" }, { "name": "code", "text": code }],
        });
        let card = approval_card(&serde_json::from_value(approval).unwrap());
        let start = "\nAgent asks: Use run\n  url: https://example.com\n  code:\n    | print(1)\n";
        assert!(card.starts_with(start), "{card}");
        assert!(card.ends_with("    |   d  Deny\nAgent asks: Use run\n  o  Allow once\n  d  Deny"), "{card}");
    }

    #[test]
    fn only_an_interview_takes_words_in_place_of_a_choice() {
        let interview = Question::new(Topic::Interview, "Questions", "1. In cents?");
        assert!(begins_an_answer(&interview, "1. Yes"));
        assert!(!begins_an_answer(&interview, " 2 "));
        assert!(!begins_an_answer(&interview, ""));
        assert!(!begins_an_answer(&dispute(), "no"));
    }
}
