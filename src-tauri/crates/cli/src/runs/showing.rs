//! `runs` and `show`.

use serde_json::json;
use umpire_engine::model::{PageRequest, RunState, RunStatus, Turn, TurnAction};
use umpire_engine::narrator::{Detail, Narrator, cost_words, heading, race_table};
use umpire_engine::text::{listed, local_time, unified};
use umpire_engine::{Error, Prunable, Umpire};

use crate::output::{CommandResult, Context, Exit};

#[derive(clap::Args)]
pub struct ShowArgs {
    /// The run's id, or enough of its start
    run: String,
    /// Print what the run changed
    #[arg(long, conflicts_with = "transcript")]
    diff: bool,
    /// Print prompts, replies and test output
    #[arg(long)]
    transcript: bool,
    /// Only this turn's diff or transcript
    #[arg(long, value_name = "N")]
    turn: Option<u32>,
}

pub async fn list(umpire: &Umpire, context: &Context) -> CommandResult {
    let runs = umpire.runs(umpire.open_project(&context.workspace).await?.id).await?;
    context.report(&json!({ "runs": runs }), || {
        if runs.is_empty() {
            return "This project has no runs yet. Start one with `umpire run`, or try `umpire practice`."
                .into();
        }
        let rows = runs.iter().map(|run| {
            let status_words = &run.situation_words;
            format!(
                "{}  {}  {:<8}  {status_words:<12}  {}",
                run.id,
                local_time(run.started_at),
                run.kind,
                run.title
            )
        });
        rows.collect::<Vec<_>>().join("\n")
    });
    Ok(Exit::Success)
}

pub async fn prune(
    umpire: &Umpire,
    context: &Context,
    days: u32,
    dry_run: bool,
    force: bool,
) -> CommandResult {
    let project = umpire.open_project(&context.workspace).await?.id;
    let (runs, kept): (Vec<_>, Vec<_>) =
        umpire.prunable(project, days).await?.into_iter().partition(|old| force || old.set_aside.is_empty());
    if !dry_run {
        umpire.delete_runs(project, &runs.iter().map(|old| old.run.id.as_str()).collect::<Vec<_>>()).await?;
    }
    context.report(&json!({ "runs": runs, "kept": kept, "deleted": !dry_run }), || {
        let row = |old: &Prunable| {
            let work: String = old.set_aside.iter().map(|work| format!("    {work}\n")).collect();
            format!("{}  {}\n{work}", old.run.id, old.run.title)
        };
        let rows = |runs: &[Prunable]| runs.iter().map(row).collect::<String>();
        let mut text = format!(
            "{}{}: {}.",
            rows(&runs),
            if dry_run { "Runs to delete" } else { "Runs deleted" },
            runs.len()
        );
        if !kept.is_empty() {
            let why = "since they hold work that was set aside. --force deletes them with it";
            text.push_str(&format!("\n\n{}Runs kept, {why}: {}.", rows(&kept), kept.len()));
        }
        text
    });
    Ok(Exit::Success)
}

pub async fn show(umpire: &Umpire, context: &Context, args: ShowArgs) -> CommandResult {
    let state = umpire.state(&args.run).await?;
    if let Some(turn) = args.turn.filter(|turn| *turn > state.turn_count()) {
        let error = Error::not_found(format!("Run {} has no turn {turn}.", state.id));
        return Err(error.next(format!("`umpire show {}` lists its turns.", state.id)).into());
    }
    if args.diff {
        let files = umpire.diff(&state.id, args.turn).await?;
        context.report(&json!({ "files": files }), || unified(&files).trim_end_matches('\n').into());
    } else if args.transcript || args.turn.is_some() {
        let mut entries = Vec::new();
        let mut request = PageRequest { turn: args.turn, after: Some(0), ..PageRequest::default() };
        while let page @ [.., last] = umpire.page(&state.id, &request).await?.as_slice() {
            request.after = Some(last.seq);
            entries.extend_from_slice(page);
        }
        let mut narrator = Narrator::new(Detail::Everything);
        context.report(&json!({ "entries": entries }), || {
            entries.iter().map(|entry| narrator.tell(entry.turn, &entry.event)).collect()
        });
    } else {
        let mut text = overview(&state);
        if state.is_live() {
            let usage = umpire.usage(&state.id);
            text.push_str(&format!(
                "\nProcesses: {}, using {} MiB",
                usage.processes,
                usage.memory_bytes >> 20
            ));
        }
        context.report(&state, || text);
    }
    Ok(Exit::Success)
}

fn overview(state: &RunState) -> String {
    let mut lines = vec![
        format!("{}  {}", state.id, state.title),
        format!(
            "{}, {}, started {}",
            state.spec.work.kind(),
            state.outlook.situation_words,
            local_time(state.started_at)
        ),
        format!("Folder: {}", state.place.folder.display()),
    ];
    lines.extend(state.place.branch.iter().map(|branch| format!("Branch: {branch}")));
    lines.extend(state.spec.test_command.iter().map(|command| format!("Tests: {command}")));
    lines.extend(spent(state));
    lines.extend(challengers_cost(state));
    lines.push(String::new());
    match state.race.ranking.is_empty() {
        true => lines.extend(
            state.race.attempts.iter().map(|attempt| format!("{}: run {}", attempt.name, attempt.run)),
        ),
        false => lines.push(race_table(&state.race).trim_end().into()),
    }
    lines.extend(state.progress.pair.items.iter().map(|item| {
        format!(
            "[{}] {}",
            if item.skipped {
                '-'
            } else if item.closed {
                'x'
            } else {
                ' '
            },
            item.title
        )
    }));
    lines.extend(state.turns.iter().map(turn_line));
    lines.extend(
        state
            .set_aside
            .iter()
            .map(|aside| format!("Set aside as {}: {}", aside.reference, aside.files.join(", "))),
    );
    lines.extend(
        state
            .progress
            .messages
            .iter()
            .filter(|message| !message.is_note)
            .map(|message| format!("Not delivered yet: {}", message.text)),
    );
    let waiting = state
        .waiting
        .approvals
        .iter()
        .map(|approval| &approval.title)
        .chain(state.waiting.question.iter().map(|question| &question.title));
    lines.extend(waiting.map(|title| format!("Waiting for you (`umpire answer {}`): {title}", state.id)));
    if let Some(outcome) = &state.outcome {
        lines.push(format!("\n{}", outcome.message));
        lines.extend(outcome.next_step.clone());
    } else if state.status == RunStatus::Interrupted {
        lines.push("\nIts process died.".into());
        lines.extend(state.outlook.advice.clone());
    }
    lines.extend(what_can_be_done(state));
    lines.join("\n")
}

fn what_can_be_done(state: &RunState) -> Vec<String> {
    let offers = state.outlook.actions.iter().chain(&state.outlook.attempt_actions);
    let mut rows: Vec<_> =
        offers.filter_map(|offer| Some((offer.command.clone()?, offer.label.clone()))).collect();
    for (action, command, label) in [
        (TurnAction::Overrule, "overrule", "Overrule and accept turn"),
        (TurnAction::Rewind, "rewind", "Rewind to before turn"),
    ] {
        let turns = state.turns.iter().filter(|turn| turn.actions.contains(&action));
        let numbers: Vec<_> = turns.map(|turn| turn.number.to_string()).collect();
        if !numbers.is_empty() {
            rows.push((
                format!("umpire {command} {} TURN", state.id),
                format!("{label} {}", listed(numbers.iter())),
            ));
        }
    }
    let width = rows.iter().map(|(command, _)| command.len()).max().unwrap_or(0);
    let rows = rows.iter().map(|(command, label)| format!("  {command:width$}  {label}"));
    std::iter::once("\nYou can:".into()).chain(rows).collect()
}

fn spent(state: &RunState) -> [String; 3] {
    let usage = state.usage();
    let tokens = |count: Option<u64>| count.map_or("unknown".into(), |count| count.to_string());
    let seconds = state.time_worked() / 1000;
    [
        format!("Time: {}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60),
        format!("Tokens: {} in, {} out", tokens(usage.input_tokens), tokens(usage.output_tokens)),
        format!("Cost: {}", cost_words(usage.cost_usd, state.is_cost_partial())),
    ]
}

/// `None` where no challenger has played.
pub fn challengers_cost(state: &RunState) -> Option<String> {
    let share = state.results.challenge_usage?.cost_usd;
    Some(match (share, state.usage().cost_usd) {
        (Some(share), Some(_)) if state.is_cost_partial() => format!("The challenger's cost: ${share:.2}"),
        (Some(share), Some(all)) => format!("The challenger's cost: ${share:.2} of ${all:.2}"),
        _ => "The challenger's cost: unknown".into(),
    })
}

fn turn_line(turn: &Turn) -> String {
    let result = match (&turn.uncharged, &turn.call) {
        _ if turn.overruled => "Overruled.".into(),
        (Some(_), Some(call)) if call.is_question() => format!("Asked once: {}", call.summary),
        (Some(reason), _) => format!("Not counted. {reason}"),
        (None, Some(call)) => format!("{}: {}", call.verdict(), call.summary),
        (None, None) if turn.ended_at.is_none() => "In progress.".into(),
        (None, None) if turn.signals.concedes => "It conceded.".into(),
        (None, None) => "Not judged.".into(),
    };
    let heading = heading(turn.number, &turn.assignment, turn.round);
    let lacks_number = !heading.starts_with("Turn ");
    let number = if lacks_number { format!("Turn {}: ", turn.number) } else { String::new() };
    let commit = turn.commit.as_ref().map_or(String::new(), |commit| format!(" [{}]", commit.id.short()));
    format!("{number}{heading}. {result}{commit}{}", if turn.rewound { " (rewound)" } else { "" })
}
