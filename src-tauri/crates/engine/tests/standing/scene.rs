//! A real project, a real engine, and an agent that plays as it is told to.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use tokio::runtime::Runtime;
use umpire_engine::model::{
    AgentChoice, ChallengeOptions, PlanView, PlanWork, RunOptions, RunSpec, TaskCard, TaskState, Work,
};
use umpire_engine::plan::Planner;
use umpire_engine::planning::{NewTask, Plan};
use umpire_engine::process::Spawn;
use umpire_engine::{Home, RunHandle, Umpire};

pub const TASK: &str = "a.one";

pub struct Scene {
    pub umpire: Umpire,
    pub planner: Planner,
    pub workspace: PathBuf,
    pub runtime: Runtime,
    top: TempDir,
}

pub fn new_task(id: &str, dependencies: &[&str]) -> NewTask {
    NewTask {
        id: id.into(),
        module: "a".into(),
        description: format!("Do {id}"),
        dependencies: dependencies.iter().map(ToString::to_string).collect(),
        verify: Some(format!("test -e made-{id}")),
        ..NewTask::default()
    }
}

fn git(folder: &Path, line: &str) {
    let output = Spawn::new("git").args(line.split(' ')).cwd(folder).output_blocking().unwrap();
    assert!(output.status.success(), "git {line}: {output:?}");
}

impl Scene {
    pub fn empty() -> Self {
        let top = tempfile::tempdir().unwrap();
        let workspace = top.path().join("project");
        std::fs::create_dir(&workspace).unwrap();
        git(&workspace, "init -q -b main");
        let settings = "[user]\nname=Test\nemail=test@example.com\n[commit]\ngpgsign=false\n[core]\nhooksPath=.git/hooks\n";
        let config = workspace.join(".git/config");
        std::fs::write(&config, std::fs::read_to_string(&config).unwrap() + settings).unwrap();
        git(&workspace, "commit -q --allow-empty -m Begin");
        Self::open(top)
    }

    fn open(top: TempDir) -> Self {
        let (runtime, workspace) = (Runtime::new().unwrap(), top.path().join("project"));
        let umpire = runtime.block_on(Umpire::open(Home::at(&top.path().join("data")).unwrap())).unwrap();
        let planner = runtime.block_on(umpire.plan(&workspace)).unwrap();
        Self { umpire, planner, workspace, runtime, top }
    }

    /// Ends the engine as a kill would: its locks go, and it writes nothing more.
    pub fn crashed(self) -> Self {
        let Self { runtime, top, .. } = self;
        drop(runtime);
        Self::open(top)
    }

    /// Does what must succeed.
    #[track_caller]
    pub fn does<T>(&self, work: impl Future<Output = umpire_engine::Result<T>>) -> T {
        self.runtime.block_on(work).unwrap()
    }

    pub fn plays(&self, start: impl Future<Output = umpire_engine::Result<RunHandle>>) {
        self.runtime.block_on(self.does(start).outcome());
    }

    pub fn plan(&self) -> Plan {
        Plan::open(&self.workspace)
    }

    pub fn view(&self) -> PlanView {
        self.does(self.planner.view())
    }

    pub fn card(&self) -> Option<TaskCard> {
        self.view().cards.into_iter().find(|card| card.id == TASK)
    }

    #[track_caller]
    pub fn until(&self, holds: impl Fn(&PlanView) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !holds(&self.view()) {
            assert!(Instant::now() < deadline, "It stays at {:#?}", self.view());
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    #[track_caller]
    pub fn until_it_is(&self, state: TaskState) {
        self.until(|view| view.cards.iter().any(|card| card.id == TASK && card.state == state));
    }

    /// Sets the shell lines of the agent's next turns.
    pub fn agent_does(&self, lines: &str) -> AgentChoice {
        let script = self.top.path().join("agent.sh");
        std::fs::write(&script, format!("cat >/dev/null\n{lines}\n")).unwrap();
        AgentChoice::named(format!("cmd:sh '{}'", script.display()))
    }

    pub fn agent_succeeds(&self) -> AgentChoice {
        self.agent_does("echo made >made-$UMPIRE_TASK")
    }

    pub fn loop_of(&self, agent: AgentChoice) -> RunSpec {
        RunSpec {
            workspace: self.workspace.clone(),
            work: Work::Plan(PlanWork { agent, ..PlanWork::default() }),
            test_command: None,
            rounds: 1,
            options: RunOptions {
                challenge: ChallengeOptions { off: true, ..ChallengeOptions::default() },
                ..RunOptions::default()
            },
        }
    }

    /// Starts a loop whose agent works until `release`, and gives it once that has begun.
    pub fn start_slow_loop(&self) -> RunHandle {
        let (top, playing) = (self.top.path().display(), self.top.path().join("playing"));
        let agent = self.agent_does(&format!(
            "echo half >half; touch '{top}/playing'\n\
             while [ -d '{top}' ] && [ ! -e '{top}/go' ]; do sleep 0.05; done; echo made >made-$UMPIRE_TASK"
        ));
        let run = self.does(self.umpire.start(self.loop_of(agent)));
        self.until(|_| playing.exists());
        run
    }

    pub fn release(&self) {
        std::fs::write(self.top.path().join("go"), "").unwrap();
    }

    pub fn loop_run(&self) -> String {
        self.does(self.planner.activity()).loop_run.unwrap().id
    }
}
