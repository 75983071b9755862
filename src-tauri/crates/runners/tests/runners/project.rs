use std::{fs, path::PathBuf};

use tempfile::TempDir;
use umpire_process::CancellationToken;
use umpire_runners::{LoadErrorKind, SuiteRequest, SuiteRun, TestId, TestReport};

use crate::installed::{environment, tools};

pub struct Project {
    folder: TempDir,
    pub root: PathBuf,
    /// What comes first on PATH.
    programs: String,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::with_prefix("umpire é ").unwrap();
        let project = Self { root: folder.path().join("project"), folder, programs: String::new() };
        fs::create_dir(&project.root).unwrap();
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    #[cfg(unix)]
    pub fn with_node_modules(self) -> Self {
        self.link_packages(&tools().join("runners-js/node_modules"));
        self
    }

    #[cfg(not(unix))]
    pub fn with_node_modules(self) -> Self {
        let modules = tools().join("runners-js").join("node_modules");
        let link =
            umpire_process::Spawn::new("cmd").args(["/C", "mklink", "/J", "node_modules"]).arg(modules);
        assert!(link.cwd(&self.root).output_blocking().unwrap().status.success());
        self
    }

    /// With the packages of `runners-js-more`, and the Node that they need.
    #[cfg(unix)]
    pub fn with_more_node_modules(mut self) -> Self {
        let modules = tools().join("runners-js-more/node_modules");
        self.link_packages(&modules);
        self.programs = format!("{}:{}:", modules.join(".bin").display(), tools().join("node/bin").display());
        self
    }

    /// Some runners keep files in `node_modules`, and pnpm refuses a link there, so the folder is the project's own.
    #[cfg(unix)]
    fn link_packages(&self, modules: &std::path::Path) {
        fs::create_dir(self.root.join("node_modules")).unwrap();
        for entry in fs::read_dir(modules).unwrap().flatten() {
            let link = self.root.join("node_modules").join(entry.file_name());
            std::os::unix::fs::symlink(entry.path(), link).unwrap();
        }
    }

    pub fn write(&self, name: &str, text: &str) {
        let file = self.root.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn request(&self, command: &str) -> SuiteRequest {
        let mut request =
            SuiteRequest::new(&self.root, command, self.outside("scratch"), self.outside("output"));
        request.coverage = true;
        request.env = environment(&self.root);
        for (_, path) in request.env.iter_mut().filter(|(name, _)| name == "PATH") {
            path.insert_str(0, &self.programs);
        }
        request
    }

    pub fn run(&self, command: &str) -> Seen {
        self.run_with(command, |_| {})
    }

    pub fn run_only(&self, command: &str, id: &str) -> Seen {
        self.run_with(command, |request| request.only = vec![TestId(id.to_owned())])
    }

    pub fn run_with(&self, command: &str, adjust: impl FnOnce(&mut SuiteRequest)) -> Seen {
        let mut request = self.request(command);
        adjust(&mut request);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let run = runtime.block_on(umpire_runners::run(request, CancellationToken::new())).unwrap();
        // Shown if the test fails.
        println!("$ {command}\n{}\n{:?}\n{:?}\n{:?}", run.excerpt, run.ending, run.report, run.coverage);
        Seen(run)
    }
}

pub struct Seen(pub SuiteRun);

impl Seen {
    pub fn report(&self) -> &TestReport {
        self.0.report.as_ref().unwrap()
    }

    /// Each test as `id Outcome`, with the number of its rows if it has several.
    pub fn tests(&self) -> Vec<String> {
        let describe = |test: &umpire_runners::TestCase| match test.rows.len() {
            1 => format!("{} {:?}", test.id, test.outcome()),
            rows => format!("{} {:?} x{rows}", test.id, test.outcome()),
        };
        self.report().tests.iter().map(describe).collect()
    }

    /// The tests of a complete report with no load error.
    #[track_caller]
    pub fn whole(&self) -> Vec<String> {
        assert!(self.report().complete, "the report is not complete");
        assert_eq!(self.report().load_errors, []);
        self.tests()
    }

    /// The scope and kind of each load error of a complete report.
    #[track_caller]
    pub fn load_errors(&self) -> Vec<(&str, LoadErrorKind)> {
        assert!(self.report().complete, "the report is not complete");
        self.report()
            .load_errors
            .iter()
            .map(|error| (error.scope.as_deref().unwrap_or("*"), error.kind))
            .collect()
    }

    pub fn message(&self, id: &str) -> String {
        let test = self.report().test(&TestId(id.to_owned())).unwrap();
        test.rows.iter().filter_map(|row| row.message.as_deref()).collect()
    }

    pub fn place(&self, id: &str) -> (Option<&str>, Option<u32>) {
        let test = self.report().test(&TestId(id.to_owned())).unwrap();
        (test.file.as_deref(), test.line)
    }

    pub fn unrun(&self, file: &str) -> Vec<u32> {
        let lines = &self.0.coverage.as_ref().unwrap().files[file];
        assert!(lines.values().any(|ran| *ran), "nothing in {file} ran");
        lines.iter().filter(|(_, ran)| !**ran).map(|(line, _)| *line).collect()
    }
}
