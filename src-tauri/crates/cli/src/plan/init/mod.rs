//! `init`: the loop's agent, the skills and the hooks.

mod files;
mod hooks;
pub mod skills;

use serde_json::json;
use umpire_engine::Home;
use umpire_engine::agents::SavedAgents;
use umpire_plan::{Plan, text};

use super::{Done, ask, confirm, next_step};
use crate::output::{Context, Failure, warn};
use files::Project;

const LOOP_LOCK: &str = ".hermes-coding/.loop.lock";
const COMMIT_IGNORE_FILE: &str =
    "Commit the new line in .gitignore: the loop starts only when no tracked file has edits.\n";
pub const TOOLS: [&str; 7] = ["claude", "amp", "codex", "hermes", "gemini", "opencode", "antigravity"];

#[derive(clap::Args)]
pub struct InitArgs {
    /// The loop's agent: a name from `umpire agents`, acp:COMMAND or cmd:COMMAND
    #[arg(long)]
    tool: Option<String>,
    /// Install no pre-commit hook
    #[arg(long)]
    no_hook: bool,
    /// Have Claude Code run `umpire check` whenever it is about to stop
    #[arg(long)]
    stop_hook: bool,
    /// Only bring the skills up to date
    #[arg(long, conflicts_with_all = ["tool", "stop_hook"])]
    skills_only: bool,
}

/// What hermes-coding 0.3.1 stores as `toolCommand`. The loop starts these agents in its own way.
pub fn usual_command(tool: &str) -> Option<&'static str> {
    match tool {
        "claude" => Some("claude --dangerously-skip-permissions --print --verbose"),
        "amp" => Some("amp --dangerously-allow-all"),
        "codex" => Some("codex --yolo exec"),
        _ => None,
    }
}

/// Takes whatever `--agent` does.
pub fn known_tool(name: &str) -> Result<String, Failure> {
    if let Some(tool) = TOOLS.into_iter().find(|tool| tool.eq_ignore_ascii_case(name.trim())) {
        return Ok(tool.into());
    }
    let agents = SavedAgents::in_folder(Home::find()?.path());
    agents.resolve(name).map_err(|error| Failure::invalid_input(error.to_string()))?;
    Ok(name.trim().into())
}

pub fn run(args: InitArgs, plan: &Plan, context: &Context) -> Done {
    let project = Project(&context.workspace);
    if args.skills_only {
        let skills = skills::sync(project)?;
        context.report(&json!({ "skills": skills }), || skills.to_string());
        return Ok(());
    }
    let tool = choose_tool(args.tool, plan, context)?;
    let tool = tool.as_str();
    plan.update_config(|config| {
        // A command that the user wrote for this same agent is theirs to keep.
        if config.insert("tool".into(), tool.into()).is_none_or(|before| before != tool) {
            config.insert("toolCommand".into(), usual_command(tool).unwrap_or_default().into());
        }
    })?;
    let changed_ignore_file = ignore_loop_lock(project)?;
    let skills = skills::sync(project)?;
    let hook =
        if args.no_hook { hooks::Hook::skipped("--no-hook was given") } else { hooks::pre_commit(project)? };
    let offer = "Have Claude Code run `umpire check` whenever it is about to stop?";
    let wants_stop_hook =
        args.stop_hook || (tool == "claude" && !context.json && confirm(offer) == Some(true));
    let stop_hook = if wants_stop_hook {
        hooks::stop(project)?
    } else {
        hooks::Hook::skipped("`umpire init --stop-hook` has Claude Code run `umpire check` before it stops")
    };

    let guide = if tool == "claude" { "CLAUDE.md" } else { "AGENTS.md" };
    let missing = (!context.workspace.join(guide).exists()).then(|| {
        format!("There is no {guide}. Write one, so that the agent knows the project's conventions.")
    });
    let warnings: Vec<_> = missing.into_iter().collect();
    context.report(
        &json!({ "tool": tool, "skills": skills, "hook": hook, "stopHook": stop_hook, "warnings": warnings }),
        || {
            warnings.iter().for_each(|warning| warn(&format!("Warning: {warning}")));
            let commit = if changed_ignore_file { COMMIT_IGNORE_FILE } else { "" };
            // A plan that cannot be read is for the commands that use it to report.
            let view = umpire_engine::plan::view_of_files(plan);
            let next = view.as_ref().map(next_step::for_plan).unwrap_or_default();
            format!("The loop's agent is {tool}.\n{skills}\nPre-commit hook: {hook}\nStop hook: {stop_hook}\n\n{commit}{next}")
        },
    );
    Ok(())
}

fn choose_tool(given: Option<String>, plan: &Plan, context: &Context) -> Result<String, Failure> {
    let configured = plan.config()?.get("tool").and_then(|tool| tool.as_str().map(String::from));
    let menu = || {
        let lines: String =
            TOOLS.iter().enumerate().map(|(at, tool)| format!("  {}. {tool}\n", at + 1)).collect();
        let answer = ask(&format!("Which agent should the loop use?\n{lines}Number or name:"))?;
        let numbered = answer.parse::<usize>().ok().and_then(|number| TOOLS.get(number.checked_sub(1)?));
        Some(numbered.map_or(answer, |tool| (*tool).into()))
    };
    match given.or(configured).or_else(|| if context.json { None } else { menu() }) {
        Some(name) => known_tool(&name),
        None => {
            Err(Failure::invalid_input(format!("Name the loop's agent with --tool: {}.", TOOLS.join(", "))))
        }
    }
}

/// Whether the line had to be added.
fn ignore_loop_lock(project: Project) -> Result<bool, Failure> {
    let old = project.read(".gitignore")?.unwrap_or_default();
    if text::normalized(&old).lines().any(|line| line.trim().trim_start_matches('/') == LOOP_LOCK) {
        return Ok(false);
    }
    let ending = text::line_ending(&old);
    let gap = if old.is_empty() || old.ends_with('\n') { "" } else { ending };
    project.write(".gitignore", &format!("{old}{gap}{LOOP_LOCK}{ending}"))?;
    Ok(true)
}
