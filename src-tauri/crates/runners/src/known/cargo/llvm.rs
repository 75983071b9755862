//! Rust's raw profiles, read against the maps in the test binaries. No LLVM tool is needed.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    error::Error,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

use llvm_profparser::{
    Counter, CounterType, ExprKind, FunctionRecordV3, RegionKind,
    coverage::coverage_mapping::{SectionReadError, read_object_file},
};

use crate::coverage::{CoveredLanguage, Tally};
use crate::{
    input::{self, Pattern, has_extension, pattern},
    known::cargo::{results::Artifact, sources::Sources, uncounted},
};

type Spans = BTreeMap<PathBuf, BTreeMap<(usize, usize), bool>>;

/// The raw format of LLVM 23. The parser would read a later one as if it were this.
const NEWEST_FORMAT: u32 = 11;

/// Gathers every start of cargo, as one may build what another leaves out. Paths are relative to the workspace.
pub struct Lines {
    /// The Rust files whose lines are wanted; `None` for all.
    watched: Option<Vec<String>>,
    sources: Sources,
    counted: BTreeSet<String>,
    is_measured: bool,
    unreadable: Option<String>,
}

impl Lines {
    pub fn new(watched: Option<Vec<String>>) -> Self {
        let watched = watched.map(|files| files.into_iter().filter(|file| file.ends_with(".rs")).collect());
        Self {
            watched,
            sources: Sources::default(),
            counted: BTreeSet::new(),
            is_measured: false,
            unreadable: None,
        }
    }

    pub fn add(&mut self, session: &Path, artifacts: &[Artifact], tally: &mut Tally) {
        let files = input::entries(session);
        let with =
            |extension| files.iter().filter(move |file| has_extension(file, extension)).map(PathBuf::as_path);
        let profiles: Vec<_> = with("profraw").collect();
        let built = artifacts.iter().filter_map(|artifact| artifact.executable.as_deref());
        let programs: Vec<_> = built.chain(with("doctest")).collect();
        let uncounted =
            uncounted::parse(&input::read_text(&session.join(uncounted::FILE)).unwrap_or_default());
        if (profiles.is_empty() && uncounted.is_empty()) || programs.is_empty() {
            let reason = "Rust's tests wrote no profile. They did not compile, or RUSTC_WORKSPACE_WRAPPER, \
                LLVM_PROFILE_FILE or a --target is set, or the toolchain has no profiler runtime.";
            return tally.spoil(CoveredLanguage::Rust, reason.to_owned());
        }
        tally.measured(CoveredLanguage::Rust);
        self.is_measured = true;
        self.sources.add(artifacts, &uncounted, tally.workspace);
        if profiles.is_empty() || self.watched.as_ref().is_some_and(Vec::is_empty) {
            return;
        }
        let is_watched =
            |file: &Path| tally.workspace.relative(file).is_some_and(|file| tally.is_watched(&file));
        // The parser panics on what it does not know.
        let read = catch_unwind(AssertUnwindSafe(|| spans(&profiles, &programs, is_watched)));
        match read.unwrap_or_else(|_| Err("its format is unknown".into())) {
            Ok(files) => {
                for (file, spans) in files {
                    tally.add_spans(&file, spans.into_iter().map(|((first, last), ran)| (first, last, ran)));
                    self.counted.extend(tally.workspace.relative(file));
                }
            }
            Err(error) => self.unreadable = Some(format!("Umpire cannot read Rust's profile: {error}.")),
        }
    }

    pub fn finish(self, tally: &mut Tally) {
        if !self.is_measured {
            return;
        }
        for file in self.watched.unwrap_or_else(|| self.sources.compiled.iter().cloned().collect()) {
            let doubt = || self.sources.doubt(&file, self.counted.contains(&file), tally.workspace);
            if let Some(reason) = self.unreadable.as_deref().or_else(doubt) {
                tally.distrust(&file, reason.to_owned());
            }
        }
        // A watched file that no test links stays absent, so that its lines count as unrun.
        for file in &self.sources.compiled {
            if !tally.is_watched(file) {
                tally.add(file, []);
            }
        }
    }
}

fn spans(
    profiles: &[&Path],
    programs: &[&Path],
    is_watched: impl Fn(&Path) -> bool,
) -> Result<Spans, Box<dyn Error>> {
    // By the hashes of a function's name and body. Profiles are kept apart, because a process that
    // exits inside a function leaves counts that do not add up with another's.
    let mut counts: HashMap<(u64, u64), Vec<Vec<u64>>> = HashMap::new();
    let mut version = 0;
    // A process that was killed leaves an empty file.
    for file in profiles.iter().filter(|file| file.metadata().is_ok_and(|metadata| metadata.len() > 0)) {
        let profile = llvm_profparser::parse_bytes(&read_profile(file)?)?;
        version = profile.version_unchecked();
        for function in
            profile.records().iter().filter(|each| each.record.counts.iter().any(|count| *count > 0))
        {
            let key = (function.name_hash.unwrap_or_default(), function.hash.unwrap_or_default());
            counts.entry(key).or_default().push(function.record.counts.clone());
        }
    }

    let mut files = Spans::new();
    let mut fits = counts.is_empty();
    for program in programs {
        let map = match read_object_file(program, version) {
            Ok(map) => map,
            // A program with no function of the workspace's own has no map.
            Err(error) if matches!(error.downcast_ref(), Some(SectionReadError::MissingSection(_))) => {
                continue;
            }
            // A later step of the command may have deleted it, or LLVM may write maps in a new way.
            Err(error) => return Err(error.into()),
        };
        let watched_names = |id: &u64| {
            let names = map.get_files_from_id(*id).into_iter().map(|name| is_watched(&name).then_some(name));
            Some((*id, names.collect::<Vec<_>>())).filter(|(_, names)| names.iter().any(Option::is_some))
        };
        let watched: HashMap<_, _> = map.cov_map.keys().filter_map(watched_names).collect();
        for function in &map.cov_fun {
            let runs = counts.get(&(function.header.name_hash, function.header.fn_hash));
            fits |= runs.is_some();
            let Some(names) = watched.get(&function.header.filenames_ref) else { continue };
            let is_wanted =
                function.regions.iter().any(|region| matches!(names.get(region.file_id), Some(Some(_))));
            if !is_wanted
                || map.prof_names.get(&function.header.name_hash).is_some_and(|name| is_doctest(name))
            {
                continue;
            }
            let runs: Vec<_> =
                runs.into_iter().flatten().map(|counts| Counts::new(function, counts)).collect();
            for region in function.regions.iter().filter(|region| region.kind == RegionKind::Code) {
                let Some(Some(file)) = names.get(region.file_id) else { continue };
                let span = (region.loc.line_start, region.loc.line_end);
                let ran = runs.iter().any(|run| run.of(region.count) > Some(0));
                *files.entry(file.clone()).or_default().entry(span).or_default() |= ran;
            }
        }
    }
    if !fits {
        return Err("it does not fit the test programs".into());
    }
    Ok(files)
}

/// The parser reserves room for all that the header claims, and a failed allocation ends the process.
fn read_profile(file: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    const FUNCTIONS_AND_COUNTERS: [usize; 2] = [3, 5];
    let bytes = std::fs::read(file)?;
    let (words, _) = bytes.as_chunks::<8>();
    // The upper half holds flags.
    if let Some(format) =
        words.get(1).map(|word| u64::from_ne_bytes(*word) as u32).filter(|format| *format > NEWEST_FORMAT)
    {
        return Err(format!("its format, {format}, is newer than Umpire knows").into());
    }
    let fits =
        |index: usize| words.get(index).is_some_and(|count| u64::from_ne_bytes(*count) <= bytes.len() as u64);
    if !FUNCTIONS_AND_COUNTERS.into_iter().all(fits) {
        return Err("its header claims more than the file holds".into());
    }
    Ok(bytes)
}

/// A doctest's own code claims lines of the file that it is quoted in.
fn is_doctest(symbol: &str) -> bool {
    static FIRST_CRATE: Pattern = pattern!(r"C(?:s[0-9A-Za-z]*_)?\d+(rust_out|doctest_)?");
    FIRST_CRATE.captures(symbol).is_some_and(|found| found.get(1).is_some())
}

/// One function's counters, and the sums and differences of them that its regions refer to.
struct Counts<'a> {
    counters: &'a [u64],
    expressions: Vec<Option<i64>>,
}

impl<'a> Counts<'a> {
    fn new(function: &FunctionRecordV3, counters: &'a [u64]) -> Self {
        let mut counts = Self { counters, expressions: vec![None; function.expressions.len()] };
        // An expression may refer to a later one.
        let mut progress = true;
        while std::mem::take(&mut progress) {
            for (index, expression) in function.expressions.iter().enumerate().rev() {
                if let (None, Some(left), Some(right)) =
                    (counts.expressions[index], counts.of(expression.lhs), counts.of(expression.rhs))
                {
                    counts.expressions[index] = Some(match expression.kind {
                        ExprKind::Add => left.saturating_add(right),
                        ExprKind::Subtract => left.saturating_sub(right),
                    });
                    progress = true;
                }
            }
        }
        counts
    }

    fn of(&self, counter: Counter) -> Option<i64> {
        match counter.kind {
            CounterType::Zero => Some(0),
            CounterType::ProfileInstrumentation => {
                Some(*self.counters.get(counter.id as usize).unwrap_or(&0) as i64)
            }
            CounterType::Expression(_) => *self.expressions.get(counter.id as usize)?,
        }
    }
}
