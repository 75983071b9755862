//! Turns the flags of `run`, `pair` and `race` into what the engine starts.

use std::path::{Path, PathBuf};

use umpire_engine::model::{
    AgentChoice, ApprovalChange, ApprovalMode, ChallengeOptions, Landing, PairWork, RaceWork, RepairWork,
    RunOptions, RunSpec, Team, Work,
};
use umpire_engine::text::{checklist, heading, read_text};
use umpire_engine::{Error, Result};

use crate::output::Context;

#[derive(clap::Args)]
pub struct RunArgs {
    /// What the agent should do, or @FILE to read that from a file
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: String,
    /// The command that must exit 0 [default: `test` in umpire.toml; with none, the run is not verified]
    #[arg(long, value_name = "CMD", visible_alias = "test")]
    verify: Option<String>,
    /// How many rounds the agent gets
    #[arg(long, default_value_t = 5)]
    rounds: u32,
    /// A known agent, acp:COMMAND or cmd:COMMAND
    #[arg(long, value_name = "A", default_value = "hermes")]
    agent: String,
    /// Use this Hermes program
    #[arg(long, value_name = "PATH", conflicts_with = "agent")]
    hermes: Option<PathBuf>,
    /// The agent's model, by the agent's own name for it
    #[arg(long)]
    model: Option<String>,
    /// Commit the change when it is accepted
    #[arg(long)]
    commit: bool,
    /// Let the agent change earlier tests and the runner's configuration
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    team: TeamFlags,
    #[command(flatten)]
    challenge: ChallengeFlags,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(clap::Args)]
#[command(
    mut_arg("land", |land| land.requires(clap::builder::Resettable::Reset).help("Bring the winner into your branch, if it is accepted")),
    mut_arg("branch", |branch| branch.hide(true)),
    mut_arg("worktree", |worktree| worktree.hide(true))
)]
pub struct RaceArgs {
    /// What each agent should do, or @FILE to read that from a file
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    task: String,
    /// A known agent, acp:COMMAND or cmd:COMMAND; give two to four
    #[arg(long = "agent", value_name = "A", required = true)]
    agents: Vec<String>,
    /// The model of the agent in the same position, or `default`. With one agent, each model races
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<String>,
    /// The test command [default: from umpire.toml, or detected]
    #[arg(long, value_name = "CMD", visible_alias = "test")]
    verify: Option<String>,
    /// How many rounds each agent gets
    #[arg(long, default_value_t = 5)]
    rounds: u32,
    /// Use this Hermes program
    #[arg(long, value_name = "PATH")]
    hermes: Option<PathBuf>,
    /// Let the agents change earlier tests and the runner's configuration
    #[arg(long)]
    allow_test_changes: bool,
    #[command(flatten)]
    challenge: ChallengeFlags,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Challenger")]
pub struct ChallengeFlags {
    /// Have this agent challenge the work [default: another vendor's, for tasks and for doubtful work]
    #[arg(long, value_name = "A")]
    challenger: Option<String>,
    /// Use no challenger
    #[arg(long, conflicts_with = "challenger")]
    no_challenge: bool,
    /// End a challenger's turn after this long [default: 900]
    #[arg(long, value_name = "SECONDS")]
    challenge_timeout: Option<u32>,
}

impl ChallengeFlags {
    pub fn options(self, hermes: Option<&Path>) -> ChallengeOptions {
        ChallengeOptions {
            off: self.no_challenge,
            agent: self.challenger.map(|name| agent(name, hermes)),
            usual: None,
            timeout_seconds: self.challenge_timeout,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Team")]
pub struct TeamFlags {
    /// Make the agent a Lead that delegates to Research, Coder and QA
    #[arg(long)]
    team: bool,
    /// The agent for Research [default: the Lead's]
    #[arg(long, value_name = "A", requires = "team")]
    research: Option<String>,
    /// The agent for Coder [default: the Lead's]
    #[arg(long, value_name = "A", requires = "team")]
    coder: Option<String>,
    /// The agent for QA [default: the Lead's]
    #[arg(long, value_name = "A", requires = "team")]
    qa: Option<String>,
}

impl TeamFlags {
    pub fn team(self, lead: &AgentChoice) -> Option<Team> {
        let member = |name: Option<String>| {
            name.map_or_else(|| lead.clone(), |name| agent(name, lead.program.as_deref()))
        };
        self.team.then(|| Team {
            research: member(self.research),
            coder: member(self.coder),
            qa: member(self.qa),
        })
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("work").required(true).multiple(true))]
pub struct PairArgs {
    /// A behaviour to build; repeat it for more
    #[arg(long = "item", value_name = "TEXT", group = "work", allow_hyphen_values = true)]
    items: Vec<String>,
    /// A Markdown list of behaviours; ticked ones are passed over
    #[arg(long, value_name = "FILE", group = "work", conflicts_with = "items")]
    checklist: Option<PathBuf>,
    /// A goal, or @FILE, that Player One first breaks into a checklist
    #[arg(long, value_name = "TEXT", group = "work", allow_hyphen_values = true)]
    task: Option<String>,
    /// The test command [default: from umpire.toml, or detected]
    #[arg(long, value_name = "CMD", visible_alias = "verify")]
    test: Option<String>,
    /// Player One's agent, or `me`
    #[arg(long, value_name = "A", default_value = "hermes")]
    one: String,
    /// Player Two's agent, or `me` [default: as Player One, or hermes opposite `me`]
    #[arg(long, value_name = "A")]
    two: Option<String>,
    /// Use this Hermes program
    #[arg(long, value_name = "PATH")]
    hermes: Option<PathBuf>,
    /// How many tries an agent gets at one turn
    #[arg(long, default_value_t = 3)]
    rounds: u32,
    /// Offer no refactor after a green
    #[arg(long)]
    no_refactor: bool,
    #[command(flatten)]
    flags: RunFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Approvals")]
pub struct ApprovalFlags {
    /// Never wait: deny what no rule covers, and let the agent go on
    #[arg(long)]
    unattended: bool,
    /// Allow all that no deny rule matches. Meant for containers
    #[arg(long)]
    allow_all: bool,
    /// Go on with an agent that may pass a deny rule without asking
    #[arg(long)]
    accept_unasked: bool,
}

// The flags of every command that starts agents. As a doc comment, this would replace their help.
#[derive(clap::Args)]
#[command(next_help_heading = "The run")]
pub struct RunFlags {
    /// Commit on this new branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Work in a folder and on a branch of the run's own
    #[arg(long)]
    worktree: bool,
    /// When it has passed, test it with what your branch has gained, and bring it in
    #[arg(long, value_name = "HOW", requires = "worktree", value_parser = ["merge", "squash"])]
    land: Option<String>,
    /// Let tests that fail before the start go on failing, unless the task names them
    #[arg(long)]
    accept_known: bool,
    /// Let only this one of them go on failing; repeat it for more
    #[arg(long = "known-failure", value_name = "NAME")]
    known_failures: Vec<String>,
    /// An earlier test that the agent may change or delete; repeat it for more
    #[arg(long = "changes-test", value_name = "NAME")]
    changes_tests: Vec<String>,
    /// End a test run after this long [default: 1800]
    #[arg(long, value_name = "SECONDS")]
    test_timeout: Option<u32>,
    /// Stop once the agents have reported this cost, in US dollars
    #[arg(long, value_name = "USD")]
    max_cost: Option<f64>,
    /// Stop after this long
    #[arg(long, value_name = "MINUTES")]
    max_minutes: Option<f64>,
    /// Stop when the same change fails in the same way three times
    #[arg(long)]
    stop_on_repeat: bool,
    /// The agent that takes over from one that reaches its usage limit
    #[arg(long, value_name = "A")]
    fallback: Option<String>,
    #[command(flatten)]
    approvals: ApprovalFlags,
}

impl ApprovalFlags {
    pub fn change(&self) -> ApprovalChange {
        let unattended = self.unattended.then_some(ApprovalMode::Unattended);
        let mode = self.allow_all.then_some(ApprovalMode::AllowAll).or(unattended);
        ApprovalChange { mode, accept_unasked: self.accept_unasked }
    }
}

impl RunFlags {
    pub fn options(self) -> RunOptions {
        RunOptions {
            approvals: self.approvals.change().mode.unwrap_or_default(),
            accept_unasked: self.approvals.accept_unasked,
            branch: self.branch,
            worktree: self.worktree,
            land: self.land.as_deref().map(landing),
            accept_known: self.accept_known,
            known_failures: self.known_failures,
            changes_tests: self.changes_tests,
            test_timeout_seconds: self.test_timeout,
            max_cost_usd: self.max_cost,
            max_minutes: self.max_minutes,
            stop_on_repeat: self.stop_on_repeat,
            fallback: self.fallback.map(AgentChoice::named),
            ..RunOptions::default()
        }
    }
}

impl RunArgs {
    pub fn spec(self, context: &Context) -> Result<RunSpec> {
        let agent = AgentChoice { model: self.model, ..agent(self.agent, self.hermes.as_deref()) };
        let work = RepairWork {
            task: text_or_file(&self.task)?,
            team: self.team.team(&agent),
            agent,
            commit: self.commit,
            allow_test_changes: self.allow_test_changes,
        };
        Ok(RunSpec {
            workspace: context.workspace.clone(),
            work: Work::Repair(work),
            test_command: self.verify,
            rounds: self.rounds,
            options: RunOptions {
                challenge: self.challenge.options(self.hermes.as_deref()),
                ..self.flags.options()
            },
        })
    }
}

impl RaceArgs {
    pub fn spec(mut self, context: &Context) -> Result<RunSpec> {
        if let [only] = &self.agents[..] {
            self.agents = vec![only.clone(); self.models.len().max(1)];
        }
        if !self.models.is_empty() && self.models.len() != self.agents.len() {
            return Err(Error::invalid_input("Give --model once for each --agent, or not at all.")
                .next("`--model default` leaves an agent its own."));
        }
        let mut models = self.models.into_iter().map(|model| Some(model).filter(|model| model != "default"));
        let entry =
            |name| AgentChoice { model: models.next().flatten(), ..agent(name, self.hermes.as_deref()) };
        let work = RaceWork {
            task: text_or_file(&self.task)?,
            agents: self.agents.into_iter().map(entry).collect(),
            allow_test_changes: self.allow_test_changes,
        };
        Ok(RunSpec {
            workspace: context.workspace.clone(),
            work: Work::Race(work),
            test_command: self.verify,
            rounds: self.rounds,
            options: RunOptions {
                challenge: self.challenge.options(self.hermes.as_deref()),
                ..self.flags.options()
            },
        })
    }
}

impl PairArgs {
    pub fn spec(self, context: &Context) -> Result<RunSpec> {
        let (items, heading) = self.checklist.as_deref().map_or(Ok((self.items, None)), open_items)?;
        let one = agent(self.one, self.hermes.as_deref());
        let two = self.two.unwrap_or_else(|| if one.is_me() { "hermes".into() } else { one.name.clone() });
        let work = PairWork {
            items,
            heading,
            task: self.task.as_deref().map(text_or_file).transpose()?,
            one,
            two: agent(two, self.hermes.as_deref()),
            refactor: !self.no_refactor,
        };
        Ok(RunSpec {
            workspace: context.workspace.clone(),
            work: Work::Pair(work),
            test_command: self.test,
            rounds: self.rounds,
            options: self.flags.options(),
        })
    }
}

pub fn agent(name: String, hermes: Option<&Path>) -> AgentChoice {
    // The agent starts in the workspace, but the user typed the path here. A bare name stays for the PATH.
    let from_here = |path: &Path| match std::path::absolute(path) {
        Ok(absolute) if path.components().count() > 1 || absolute.is_file() => absolute,
        _ => path.to_owned(),
    };
    let program = hermes.filter(|_| name.eq_ignore_ascii_case("hermes")).map(from_here);
    AgentChoice { program, ..AgentChoice::named(name) }
}

pub fn landing(how: &str) -> Landing {
    if how == "squash" { Landing::Squash } else { Landing::Merge }
}

/// Also gives what the file says beside them.
fn open_items(file: &Path) -> Result<(Vec<String>, Option<String>)> {
    let text = read_text(file)?;
    let items = checklist(&text);
    if items.is_empty() {
        return Err(Error::invalid_input(format!("{} has no open item.", file.display()))
            .next("Write one behaviour a line, as `- [ ] behaviour`."));
    }
    Ok((items, heading(&text)))
}

/// `@FILE` reads the file, and `@@` stands for a text that starts with `@`.
pub fn text_or_file(argument: &str) -> Result<String> {
    match argument.strip_prefix('@') {
        Some(text) if text.starts_with('@') => Ok(text.into()),
        Some(file) => read_text(Path::new(file)).map_err(|error| Error {
            next_step: error
                .next_step
                .clone()
                .or(Some("A text that starts with @ is written with @@.".into())),
            ..error
        }),
        None => Ok(argument.into()),
    }
}
