//! Shows a run that this process owns as it happens, and ends with its result.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use serde_json::json;
use umpire_engine::model::{Entry, FeedBatch, Outcome, RunEvent, RunResult, RunState, Work};
use umpire_engine::narrator::{Detail, Narrator, race_table};
use umpire_engine::referee::Verdict;
use umpire_engine::{Error, ErrorCode, Result, RunHandle, Umpire};

use super::asking::Asker;
use super::status_line::StatusLine;
use super::task_headings::TaskHeadings;
use crate::output::{CommandResult, Context, Exit, Failure, envelope, print_json, printable, say, warn};

pub async fn follow(
    umpire: &Umpire,
    context: &Context,
    start: impl Future<Output = Result<RunHandle>>,
) -> CommandResult {
    follow_with(umpire, context, Detail::Work, start).await
}

/// Also shows the runs that this one starts.
pub async fn follow_with(
    umpire: &Umpire,
    context: &Context,
    detail: Detail,
    start: impl Future<Output = Result<RunHandle>>,
) -> CommandResult {
    let mut asker = Asker::new(umpire);
    let mut feed = umpire.feed().await?;
    let asked_to_end = termination().map_err(|error| Error::new(ErrorCode::General, error.to_string()))?;
    let run = start.await?;
    let (id, stop) = (run.id.clone(), run.stop.clone());
    tokio::spawn(async move {
        asked_to_end.await;
        stop.cancel();
    });
    let mut screen = Screen {
        umpire,
        root: &id,
        detail,
        json: context.json,
        narrators: HashMap::new(),
        headings: TaskHeadings::default(),
        status: StatusLine::new(context.json),
    };
    screen.write(&format!("Run {id}\n"), Style::new().dimmed());
    let mut outcome = std::pin::pin!(run.outcome());
    let outcome = loop {
        tokio::select! {
            outcome = &mut outcome => break outcome,
            // The run reports a failing journal itself, and must not be left behind for it.
            Ok(batch) = feed.next() => screen.show(batch, &mut asker).await,
            line = asker.line() => asker.take(line).await,
            () = tokio::time::sleep(Duration::from_secs(1)), if !asker.is_asking() => screen.status.draw(),
        }
    };
    umpire.finish_notifying().await;
    while let Some(batch) = feed.ready().await.ok().filter(|batch| !batch.entries.is_empty()) {
        screen.show(batch, &mut asker).await;
    }
    screen.status.clear();
    conclude(context, &umpire.state(&id).await?, &umpire.log_path(&id).await?, outcome)
}

struct Screen<'a> {
    umpire: &'a Umpire,
    root: &'a str,
    detail: Detail,
    json: bool,
    /// `None` for a run that is not ours.
    narrators: HashMap<String, Option<Narrator>>,
    headings: TaskHeadings,
    status: StatusLine,
}

impl Screen<'_> {
    async fn show(&mut self, batch: FeedBatch, asker: &mut Asker) {
        self.status.clear();
        for Entry { run, turn, event, .. } in batch.entries {
            if !self.narrators.contains_key(&run) {
                let parent = self.umpire.find_run(&run).await.ok().and_then(|run| run.parent);
                let is_ours = run == self.root || parent.as_deref() == Some(self.root);
                self.narrators.insert(run.clone(), is_ours.then(|| Narrator::new(self.detail)));
            }
            let Some(Some(narrator)) = self.narrators.get_mut(&run) else { continue };
            if let RunEvent::Announced { news } = &event {
                super::bell::ring(news);
            }
            let text = narrator.tell(turn, &event);
            self.headings.notice(&event);
            if !text.is_empty()
                && let Some(heading) = self.headings.before_line_of(&run)
            {
                self.write(&heading, Style::new().dimmed());
            }
            self.write(&text, style(&event));
            self.status.notice(&event, &text);
            asker.notice(&run, event);
        }
    }

    /// With `--json` both streams are a script's to parse, unless a person is watching.
    fn write(&self, text: &str, style: Style) {
        let styled = format!("{style}{}{style:#}", printable(text));
        let _ = match self.json {
            _ if text.is_empty() => Ok(()),
            false => write!(anstream::stdout(), "{styled}").and_then(|()| std::io::stdout().flush()),
            true if std::io::stderr().is_terminal() => write!(anstream::stderr(), "{styled}"),
            true => Ok(()),
        };
    }
}

fn style(event: &RunEvent) -> Style {
    match event {
        RunEvent::TurnStarted { .. } => Style::new().bold(),
        RunEvent::Text { .. } => Style::new(),
        RunEvent::Called { call, .. } => match call.verdict() {
            Verdict::Accepted => AnsiColor::Green.on_default(),
            Verdict::Review => AnsiColor::Magenta.on_default(),
            Verdict::NotYet => AnsiColor::Red.on_default(),
            Verdict::Foul => AnsiColor::Yellow.on_default(),
        },
        _ => Style::new().dimmed(),
    }
}

fn conclude(context: &Context, state: &RunState, log: &std::path::Path, outcome: Outcome) -> CommandResult {
    let (exit, code) = match outcome.result {
        RunResult::Passed | RunResult::NotVerified => (Exit::Success, None),
        // To land it is the user's answer.
        RunResult::Review if state.has_landed_as_asked() => (Exit::Success, None),
        // The practice run's script ends so.
        RunResult::Review if state.players.iter().any(|player| player.agent.is_scripted()) => {
            (Exit::Success, None)
        }
        RunResult::Review => (Exit::NeedsPerson, Some("FOR_REVIEW")),
        RunResult::NotAccepted => (Exit::NotAccepted, Some("NOT_ACCEPTED")),
        RunResult::NeedsPerson => (Exit::NeedsPerson, Some("NEEDS_PERSON")),
        RunResult::Stopped => (Exit::Interrupted, Some("INTERRUPTED")),
        RunResult::Failed => {
            let code = outcome.error.unwrap_or(ErrorCode::General);
            let error = Error { code, message: outcome.message, next_step: outcome.next_step };
            return Err(Failure::from(error).with_details(json!({ "run": state.id })));
        }
    };
    if !context.json {
        if !state.race.ranking.is_empty() {
            say(&format!("\n{}", race_table(&state.race).trim_end()));
        }
        let print = if outcome.is_success() { say } else { warn };
        print(&format!("\n{}", outcome.message));
        outcome.next_step.iter().for_each(|step| print(step));
        if outcome.is_success() && is_left_uncommitted(state) {
            say(&format!("Nothing was committed. `umpire show {} --diff` shows the change.", state.id));
        }
        super::showing::challengers_cost(state).iter().for_each(|line| say(line));
        say(&format!("Log: {}", log.display()));
        return Ok(exit);
    }
    let mut result = envelope(state);
    result["data"]["result"] = json!(outcome.result);
    result["data"]["log"] = json!(log);
    if let Some(code) = code {
        result["success"] = json!(false);
        result["error"] = json!({ "code": code, "message": outcome.message, "recoverable": true, "suggestedAction": outcome.next_step });
    }
    print_json(&result);
    Ok(exit)
}

fn is_left_uncommitted(state: &RunState) -> bool {
    matches!(state.spec.work, Work::Repair(_))
        && !state.spec.options.worktree
        && state.live_turns().any(|turn| !turn.files.is_empty())
        && state.live_turns().all(|turn| turn.commit.is_none())
}

pub fn termination() -> std::io::Result<impl Future<Output = ()>> {
    // Without a terminal to hang up, `nohup` must keep its effect.
    umpire_engine::process::request_to_end(std::io::stdout().is_terminal())
}
