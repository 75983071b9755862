//! What cargo calls in place of rustc and rustdoc, to build the workspace's own crates with counters.
//!
//! Cargo keeps what a wrapper builds apart from the user's builds, and shares their dependencies.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs, io,
    path::{Path, PathBuf},
};

use umpire_process::exit_code;

use super::uncounted;
use crate::{
    input,
    stand_ins::start::{Suite, answer, command, hand_over},
};

pub const RUSTC: &str = "umpire-rustc";
pub const RUSTDOC: &str = "umpire-rustdoc";
/// Names the folder that gets the doctests' programs.
pub const DOCTESTS: &str = "UMPIRE_SUITE_DOCTESTS";

pub fn rustc(words: Vec<OsString>) -> io::Result<i32> {
    let (rustc, words) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut build = command(rustc);
    build.args(words);
    let words = spelt_out(words);
    if has_flag(&words, &["--target", "-vV", "--print"]) {
        return hand_over(&mut build);
    }
    // Nobody reads this run's backtraces, and copying debug information is much of the linker's work.
    if Suite::current().is_some_and(|suite| suite.is_terse()) {
        build.arg("-Cstrip=debuginfo");
    }
    if !uncounted::holds_this_package() && has_profiler(rustc) {
        build.arg("-Cinstrument-coverage");
    }
    let status = build.status()?;
    uncounted::tell_cargo(&words)?;
    Ok(exit_code(status))
}

fn has_profiler(rustc: &OsStr) -> bool {
    let holds_runtime = |libraries: &Path| {
        let is_runtime = |name: &OsStr| name.to_string_lossy().starts_with("libprofiler_builtins-");
        input::entries(libraries).iter().filter_map(|file| file.file_name()).any(is_runtime)
    };
    // Only the host's folder has programs. Looking there saves starting rustc twice.
    let targets = Path::new(rustc).ancestors().nth(2).map(|top| input::entries(&top.join("lib/rustlib")));
    targets.iter().flatten().any(|target| target.join("bin").is_dir() && holds_runtime(&target.join("lib")))
        || holds_runtime(Path::new(answer(command(rustc).args(["--print", "target-libdir"])).trim_end()))
}

/// Rustdoc deletes each doctest's program after running it. Code that only a doctest runs can be read
/// from the profile only against that program, so rustdoc is made to run it through this one.
pub fn rustdoc(words: Vec<OsString>) -> io::Result<i32> {
    if let [flag, program, rest @ ..] = words.as_slice()
        && flag == "--keep"
    {
        if let Some(folder) = env::var_os(DOCTESTS) {
            // Process ids come round again.
            let mut kept = tempfile::Builder::new();
            kept.suffix(".doctest").disable_cleanup(true);
            kept.make_in(folder, |file| keep(Path::new(program), file))?;
        }
        return hand_over(command(program).args(rest));
    }
    let mut rustdoc = command("rustdoc");
    rustdoc.args(&words);
    let words = spelt_out(&words);
    let takes_runtool =
        || !answer(command("rustdoc").args(["--test-runtool", "true", "--version"])).is_empty();
    if has_flag(&words, &["--test"]) && !has_flag(&words, &["--target", "--test-runtool"]) && takes_runtool()
    {
        let own = PathBuf::from(env::args_os().next().unwrap_or_default());
        rustdoc.args(["-Cinstrument-coverage", "-Cstrip=symbols", "--test-runtool"]).arg(own);
        rustdoc.args(["--test-runtool-arg", "--keep"]);
    }
    hand_over(&mut rustdoc)
}

fn keep(program: &Path, file: &Path) -> io::Result<()> {
    fs::hard_link(program, file).or_else(|_| fs::copy(program, file).map(drop))
}

/// Cargo puts the arguments in a file, `@FILE`, where they are too long for the system.
fn spelt_out(words: &[OsString]) -> Vec<OsString> {
    let spell = |word: &OsString| match word.to_str().and_then(|word| word.strip_prefix('@')) {
        Some(file) => input::lines(Path::new(file)).map(OsString::from).collect(),
        None => vec![word.clone()],
    };
    words.iter().flat_map(spell).collect()
}

fn has_flag(words: &[OsString], flags: &[&str]) -> bool {
    let mut words = words.iter().filter_map(|word| word.to_str());
    words.any(|word| flags.contains(&word.split_once('=').map_or(word, |(flag, _)| flag)))
}
