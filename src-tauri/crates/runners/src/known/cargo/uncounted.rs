//! Leaves the counters out of packages that no watched file needs, where that pays.
//!
//! Counters slow hot code, above all when threads share them. But rustc compiles a package afresh when
//! it gains or loses them. So all packages keep theirs, unless the tests take far longer than that.

use std::{
    collections::BTreeSet,
    env,
    ffi::{OsStr, OsString},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

/// The folders of the packages without counters, as a JSON list.
pub const VARIABLE: &str = "UMPIRE_SUITE_UNCOUNTED";
/// A session has the same list in this file.
pub const FILE: &str = "uncounted";

/// What earlier runs in this folder have shown. It decides only how fast a run is.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Pace {
    /// The longest build that compiled all of the workspace's own crates.
    whole_build: Option<Duration>,
    /// The part of a first build that runs of chosen targets have done.
    begun: Option<Duration>,
    pub pays: bool,
    /// Kept for runs that watch no Rust file, so that those rebuild nothing.
    pub uncounted: Vec<PathBuf>,
}

impl Pace {
    pub fn load(folder: &Path) -> Self {
        let text = fs::read(folder.join("pace.json")).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    pub fn save(&self, folder: &Path) {
        // A lost record only costs time.
        let _ = serde_json::to_vec(self).map(|text| fs::write(folder.join("pace.json"), text));
    }

    pub fn learn(&mut self, clock: &Clock, has_all_targets: bool) {
        let Some(built) = clock.built else { return };
        let earlier = self.begun.take().or((!clock.any_was_fresh).then_some(Duration::ZERO));
        let so_far = earlier.map(|earlier| earlier + (built - clock.began));
        if !has_all_targets {
            self.begun = so_far.filter(|_| self.whole_build.is_none());
            return;
        }
        self.whole_build = self.whole_build.max(so_far);
        let tests = clock.doctests_began.unwrap_or_else(Instant::now) - built;
        self.pays |= self.whole_build.is_some_and(|build| tests > 2 * build);
    }
}

/// Times a run by the lines that cargo prints. Doctests are left out, as they are mostly compiling.
pub struct Clock {
    began: Instant,
    built: Option<Instant>,
    doctests_began: Option<Instant>,
    any_was_fresh: bool,
}

impl Clock {
    pub fn start() -> Self {
        Self { began: Instant::now(), built: None, doctests_began: None, any_was_fresh: false }
    }

    pub fn take(&mut self, line: &[u8]) {
        if line.starts_with(br#"{"reason":"compiler-artifact","package_id":"path+"#) {
            self.any_was_fresh |= line.trim_ascii_end().ends_with(br#""fresh":true}"#);
        } else if line.starts_with(br#"{"reason":"build-finished","success":true"#) {
            self.built.get_or_insert_with(Instant::now);
        } else if line.starts_with(b"   Doc-tests ") {
            self.doctests_began.get_or_insert_with(Instant::now);
        }
    }
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Dependency>,
}

impl Package {
    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }
}

#[derive(Deserialize)]
struct Dependency {
    /// Not its path, which a `[patch]` does not show here.
    name: String,
}

/// The packages that hold no watched file and depend on none that does: generic and inlined code is
/// counted by the crate that calls it. `metadata` is from `cargo metadata`.
pub fn choose(metadata: &str, watched: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let Metadata { packages } = serde_json::from_str(metadata).ok()?;
    let holder = |file: &PathBuf| {
        let around = packages.iter().filter(|package| file.starts_with(package.folder()));
        around.max_by_key(|package| package.folder()).map(|package| &package.name)
    };
    let mut counted: BTreeSet<_> = watched.iter().map(holder).collect::<Option<_>>()?;
    let mut next: Vec<_> = counted.iter().copied().collect();
    while let Some(used) = next.pop() {
        let uses =
            |package: &&Package| package.dependencies.iter().any(|dependency| dependency.name == *used);
        next.extend(packages.iter().filter(uses).map(|user| &user.name).filter(|name| counted.insert(*name)));
    }
    let others = packages.iter().filter(|package| !counted.contains(&package.name));
    Some(others.map(|package| package.folder().to_owned()).collect())
}

pub fn parse(list: &str) -> Vec<PathBuf> {
    serde_json::from_str(list).unwrap_or_default()
}

/// Whether the package that cargo is building now goes without counters.
pub fn holds_this_package() -> bool {
    let uncounted = parse(&env::var(VARIABLE).unwrap_or_default());
    env::var_os("CARGO_MANIFEST_DIR").is_some_and(|folder| uncounted.contains(&folder.into()))
}

/// Has cargo build the crate again when the list changes, as it does for a variable that `env!` reads.
pub fn tell_cargo(rustc_words: &[OsString]) -> io::Result<()> {
    let after =
        |flag: &str| rustc_words.iter().skip_while(|word| *word != flag).nth(1).map(OsString::as_os_str);
    let (Some(folder), Some(name)) = (after("--out-dir"), after("--crate-name").and_then(OsStr::to_str))
    else {
        return Ok(());
    };
    let hash = rustc_words.iter().find_map(|word| word.to_str()?.strip_prefix("extra-filename="));
    let makefile = Path::new(folder).join(format!("{name}{}.d", hash.unwrap_or_default()));
    let value = env::var(VARIABLE).map(|list| format!("={}", list.replace('\\', r"\\"))).unwrap_or_default();
    match fs::File::options().append(true).open(makefile) {
        Ok(mut makefile) => writeln!(makefile, "# env-dep:{VARIABLE}{value}"),
        // A build script may start the compiler too.
        Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_pays_only_where_the_tests_outlast_a_whole_build() {
        // Each run: the seconds of its build and of its tests, whether any crate was fresh, and whether it was whole.
        let pays = |runs: &[(u64, u64, bool, bool)]| {
            let mut pace = Pace::default();
            for &(build, tests, any_was_fresh, is_whole) in runs {
                let began = Instant::now();
                let built = began + Duration::from_secs(build);
                let doctests_began = Some(built + Duration::from_secs(tests));
                pace.learn(&Clock { began, built: Some(built), doctests_began, any_was_fresh }, is_whole);
            }
            pace.pays
        };
        assert!(pays(&[(10, 21, false, true)]));
        assert!(!pays(&[(10, 19, false, true)]));
        assert!(!pays(&[(0, 60, true, true)]));
        assert!(pays(&[(6, 1, false, false), (4, 21, true, true)]));
        assert!(!pays(&[(6, 1, false, false), (4, 19, true, true)]));
    }
}
