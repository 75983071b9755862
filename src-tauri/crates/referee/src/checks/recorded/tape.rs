//! What a real runner said of each tree that a table needs, one line for each.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use serde::{Serialize, de::DeserializeOwned};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;
use umpire_runners::{Ending, KeptRunner, SuiteRequest, SuiteRun, TestId, Variant, VariantResult};

use super::{Tree, installed};
use crate::lab::Outcome;

const LIMIT: Duration = Duration::from_secs(20);

pub struct Tape {
    file: String,
    pub command: String,
    known: BTreeMap<String, String>,
    used: BTreeMap<String, String>,
    /// Where what is missing is run, when recording.
    studio: Option<(TempDir, Tree)>,
}

impl Tape {
    pub fn open(name: &str, command: &str) -> Tape {
        let file = format!("tests/recorded/{name}.runs");
        let text = fs::read_to_string(&file).unwrap_or_default();
        let known = text
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(key, run)| (key.into(), run.into()))
            .collect();
        let studio = std::env::var_os("UMPIRE_RECORD").map(|_| (TempDir::new().unwrap(), Tree::new()));
        Tape { file, command: command.into(), known, used: BTreeMap::new(), studio }
    }

    pub fn close(self) {
        if self.studio.is_some() {
            fs::write(
                self.file,
                self.used.iter().map(|(key, run)| format!("{key} {run}\n")).collect::<String>(),
            )
            .unwrap();
        }
    }

    pub fn whole_run(&mut self, tree: &Tree) -> SuiteRun {
        self.run(tree, &[], true)
    }

    pub fn trial(&mut self, tree: &Tree, only: &[TestId]) -> Outcome {
        match self.run(tree, only, false) {
            run if run.ending == Ending::TimedOut => Outcome::Unusable("It did not end.".into()),
            run => Outcome::Ran(Box::new(run)),
        }
    }

    pub fn variants(&mut self, tree: &Tree, variants: &[Variant], excused: &[TestId]) -> Vec<VariantResult> {
        self.recorded(tree, format!("{variants:?}{excused:?}"), async |request| {
            let deadline = Instant::now() + LIMIT * 30;
            umpire_runners::try_variants(
                &mut KeptRunner::default(),
                request,
                variants.to_vec(),
                excused.to_vec(),
                deadline,
                CancellationToken::new(),
            )
            .await
            .unwrap()
        })
    }

    fn run(&mut self, tree: &Tree, only: &[TestId], coverage: bool) -> SuiteRun {
        self.recorded(tree, format!("{only:?}{coverage}"), async |request| {
            let request = SuiteRequest { only: only.to_vec(), coverage, ..request };
            let run = umpire_runners::run(request, CancellationToken::new()).await.unwrap();
            let excerpt = if run.report.is_ok() { String::new() } else { run.excerpt };
            SuiteRun { excerpt, duration: Duration::ZERO, ..run }
        })
    }

    fn recorded<T: Serialize + DeserializeOwned>(
        &mut self,
        tree: &Tree,
        wish: String,
        make: impl AsyncFnOnce(SuiteRequest) -> T,
    ) -> T {
        // The standard hasher may change with the compiler.
        let bytes = format!("{}{tree:?}{wish}", self.command).into_bytes();
        let key = format!(
            "{:016x}",
            bytes.iter().fold(0_u64, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
        );
        if !self.known.contains_key(&key) {
            let (folder, on_disk) =
                self.studio.as_mut().expect("this run is not recorded: see the head of recorded/mod.rs");
            let root = folder.path().join("project");
            on_disk
                .keys()
                .filter(|path| !tree.contains_key(*path))
                .for_each(|path| fs::remove_file(root.join(path)).unwrap());
            for (path, text) in tree
                .iter()
                .filter(|(path, text)| fs::read_to_string(root.join(path)).ok().as_ref() != Some(text))
            {
                fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
                fs::write(root.join(path), text).unwrap();
            }
            *on_disk = tree.clone();
            let reports = crate::ProjectConfig::load(&root).unwrap().reports;
            let request = SuiteRequest::new(
                &root,
                &self.command,
                folder.path().join("scratch"),
                folder.path().join("output"),
            );
            let request =
                SuiteRequest { env: installed::environment(&root), timeout: LIMIT, reports, ..request };
            let made = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap()
                .block_on(make(request));
            let places = [
                (folder.path().to_owned(), "/recorded"),
                (installed::tools(), "/tools"),
                (std::env::home_dir().unwrap(), "/home"),
            ];
            let json = places.iter().fold(serde_json::to_string(&made).unwrap(), |json, (path, name)| {
                json.replace(path.to_str().unwrap(), name)
            });
            self.known.insert(key.clone(), json);
        }
        self.used.insert(key.clone(), self.known[&key].clone());
        serde_json::from_str(&self.known[&key]).unwrap()
    }
}
