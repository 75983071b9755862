//! Finds processes by the marks that they inherit and by descent, never by name.

use std::{
    collections::{HashMap, HashSet},
    env,
    process::Command,
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::{Duration, Instant, SystemTime},
};

use serde::{Deserialize, Serialize};
use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};
use ts_rs::TS;

/// Holds the id of the run that a process belongs to.
pub const RUN_VARIABLE: &str = "UMPIRE_RUN";
/// Holds one tag for each ancestor that Umpire started.
const TAGS_VARIABLE: &str = "UMPIRE_ANCESTRY";

pub(crate) const GRACE: Duration = Duration::from_millis(700);
const KILL_LIMIT: Duration = Duration::from_millis(600);
const POLL: Duration = Duration::from_millis(15);

/// Gives the command a tag that no other process has, and returns it.
pub(crate) fn tag(command: &mut Command) -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    let tag = format!("{:x}-{now:x}-{:x}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
    let inherited = env::var(TAGS_VARIABLE).unwrap_or_default();
    command.env(TAGS_VARIABLE, format!("{inherited} {tag}").trim_start());
    tag
}

/// Whether a process has this id now and had it then, which rules out an id that was given out again.
pub fn has_run_since(pid: u32, then: SystemTime) -> bool {
    let (pid, Ok(mut system)) = (Pid::from_u32(pid), System::new()) else { return false };
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    let then = then.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    system
        .process(pid)
        .is_some_and(|process| process.status() != ProcessStatus::Zombie && process.start_time() <= then + 1)
}

pub(crate) enum Family {
    Run(String),
    Child { tag: String, leader: u32, reaped: bool },
}

impl Family {
    fn claims(&self, process: &Process, system: &System) -> bool {
        match self {
            Family::Run(id) => variable(process, RUN_VARIABLE) == Some(id),
            Family::Child { tag, leader, reaped } => {
                let leader = Pid::from_u32(*leader);
                // An id is not given out again while its session has members.
                let reused = *reaped && system.process(leader).is_some();
                let in_session = cfg!(unix) && process.session_id() == Some(leader);
                !reused && (process.pid() == leader || in_session)
                    || variable(process, TAGS_VARIABLE).is_some_and(|tags| tags.split(' ').any(|t| t == tag))
            }
        }
    }
}

fn variable<'a>(process: &'a Process, name: &str) -> Option<&'a str> {
    let mut entries = process.environ().iter();
    entries.find_map(|entry| entry.to_str()?.strip_prefix(name)?.strip_prefix('=')).filter(|v| !v.is_empty())
}

fn refresh(system: &mut System, which: ProcessesToUpdate, also: ProcessRefreshKind) {
    system.refresh_processes_specifics(which, true, also.without_tasks().with_environ(UpdateKind::Always));
}

struct Table {
    /// `None` on a system whose processes cannot be listed. Groups and jobs still work there.
    system: Option<System>,
    /// Members seen before, with their start times: one may since have lost the parent that gave it away.
    known: HashSet<(Pid, u64)>,
}

impl Table {
    fn new() -> Self {
        Self { system: System::new().ok(), known: HashSet::new() }
    }

    /// The family's living processes, never this one.
    fn members(&mut self, family: &Family, also: ProcessRefreshKind) -> Vec<&Process> {
        let Some(system) = &mut self.system else { return Vec::new() };
        refresh(system, ProcessesToUpdate::All, also);
        let me = Pid::from_u32(std::process::id());
        let mut children: HashMap<Pid, Vec<&Process>> = HashMap::new();
        let mut members = Vec::new();
        for process in system.processes().values().filter(|process| process.pid() != me) {
            if self.known.contains(&(process.pid(), process.start_time())) || family.claims(process, system) {
                members.push(process);
            } else {
                // An orphan still belongs to the leader of its session.
                let leader = if cfg!(unix) { process.session_id() } else { None };
                for elder in [process.parent(), leader].into_iter().flatten() {
                    children.entry(elder).or_default().push(process);
                }
            }
        }
        let (mut next, mut adopted) = (0, HashSet::new());
        while let Some(&parent) = members.get(next) {
            // Windows keeps the id of a dead parent, which a younger process may have now.
            let born_later = |child: &&Process| child.start_time() >= parent.start_time();
            let found = children.remove(&parent.pid()).into_iter().flatten().filter(born_later);
            members.extend(found.filter(|child| adopted.insert(child.pid())));
            next += 1;
        }
        members.retain(|process| !matches!(process.status(), ProcessStatus::Zombie | ProcessStatus::Dead));
        self.known = members.iter().map(|process| (process.pid(), process.start_time())).collect();
        members
    }
}

/// Blocks until the family is gone, or for `grace` and a little more.
pub(crate) fn stop(family: &Family, grace: Duration) {
    let mut table = Table::new();
    let began = Instant::now();
    let mut asked = HashSet::new();
    let mut killed_at = None;
    let mut saw_any = false;
    loop {
        let members = table.members(family, ProcessRefreshKind::nothing());
        // A member may fork and die within one scan, so after any was seen it takes two empty scans.
        if !std::mem::replace(&mut saw_any, !members.is_empty()) && members.is_empty() {
            return;
        }
        if saw_any && killed_at.is_some_and(|at: Instant| at.elapsed() > KILL_LIMIT) {
            tracing::warn!(count = members.len(), "processes outlived a kill");
            return;
        }
        let polite = began.elapsed() < grace;
        for process in members {
            // Windows has no polite signal.
            if !polite || asked.insert(process.pid()) && process.kill_with(Signal::Term).is_none() {
                process.kill();
            }
        }
        if !polite {
            killed_at.get_or_insert_with(Instant::now);
        }
        thread::sleep(POLL);
    }
}

/// Ends every process that carries the run's marker, with its descendants. It also works after a crash.
pub async fn stop_marked(run_id: impl AsRef<str>) {
    let family = Family::Run(run_id.as_ref().to_owned());
    let _ = tokio::task::spawn_blocking(move || stop(&family, GRACE)).await;
}

/// The run that this process descends from, even if a parent took the marker out of its environment.
pub fn enclosing_run() -> Option<String> {
    if let Some(id) = env::var(RUN_VARIABLE).ok().filter(|id| !id.is_empty()) {
        return Some(id);
    }
    let mut system = System::new().ok()?;
    let mut seen = HashSet::new();
    let mut pid = Pid::from_u32(std::process::id());
    while seen.insert(pid) {
        refresh(&mut system, ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing());
        let process = system.process(pid)?;
        if let Some(id) = variable(process, RUN_VARIABLE) {
            return Some(id.to_owned());
        }
        pid = process.parent()?;
    }
    None
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TreeUsage {
    /// 100 is one whole core.
    pub cpu_percent: f32,
    #[ts(type = "number")]
    pub memory_bytes: u64,
    pub processes: u32,
}

/// Measures the processes of one run.
pub struct Meter {
    family: Family,
    table: Table,
}

impl Meter {
    pub fn new(run_id: impl AsRef<str>) -> Self {
        Self { family: Family::Run(run_id.as_ref().to_owned()), table: Table::new() }
    }

    /// CPU is the share since the last sample, so the first one reads zero.
    pub fn sample(&mut self) -> TreeUsage {
        let members =
            self.table.members(&self.family, ProcessRefreshKind::nothing().with_cpu().with_memory());
        TreeUsage {
            cpu_percent: members.iter().fold(0.0, |sum, process| sum + process.cpu_usage()),
            memory_bytes: members.iter().map(|process| process.memory()).sum(),
            processes: members.len() as u32,
        }
    }
}
