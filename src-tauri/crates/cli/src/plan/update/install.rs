//! Puts downloaded programs in the place of the installed ones.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use umpire_process::Spawn;

use super::failed;
use super::manifest::{Release, Source};
use crate::plan::Done;

const WINDOW: &str = "umpire-desktop";
const STAGE: &str = ".umpire-update";
const PROGRAMS: [&str; 3] = ["umpire", "hermes-coding", WINDOW];

pub struct Advice {
    /// Something else owns the files, and would be confused if they changed.
    pub managed: bool,
    pub text: &'static str,
}

/// How this copy was installed, going by where it is.
pub fn advice(program: &Path, in_app_image: bool) -> Advice {
    let path = program.to_string_lossy().replace('\\', "/");
    let (managed, text) = if in_app_image {
        (true, "It runs from an AppImage. Replace that file with a newer one.")
    } else if path.starts_with("/usr/bin/") {
        (true, "It was installed from a deb or rpm package. Install a newer package with apt or dnf.")
    } else if path.contains(".app/Contents/") {
        // Its signature covers the programs inside it, and macOS calls it damaged once one changes.
        (true, "It is part of a macOS application. Replace the application with a newer one.")
    } else if path.contains("/.cargo/bin/") {
        (
            false,
            "It was installed by cargo. Pull the source, and run `cargo install --path src-tauri/crates/cli`.",
        )
    } else if program.with_file_name(".fingerprint").exists() {
        (false, "It was built from source. Pull the source, and run `cargo xtask start`.")
    } else {
        (false, "It was copied there, or put there by an installer. Install a newer release in the same way.")
    };
    Advice { managed, text }
}

/// Every download is checked before any program is touched, and a failure puts the old ones back.
pub fn replace_programs(source: &Source, release: &Release, running: &Path) -> Done {
    let folder = running.parent().unwrap_or(running);
    let cannot =
        |error: io::Error| failed(format!("Cannot replace the programs in {}: {error}.", folder.display()));
    remove_old_programs(folder);
    let stage = tempfile::Builder::new().prefix(STAGE).tempdir_in(folder).map_err(cannot)?;
    let platform = format!("{OS}-{ARCH}");
    let mut swaps = Vec::new();
    for name in PROGRAMS {
        let target = folder.join(format!("{name}{EXE_SUFFIX}"));
        // A link follows the program that it names.
        let Some(installed) = target.symlink_metadata().ok().filter(|found| found.is_file()) else {
            continue;
        };
        let file = release.files.iter().find(|file| file.platform == platform && file.name == name);
        let file =
            file.ok_or_else(|| failed(format!("Release {} has no {name} for {platform}.", release.version)))?;
        let new = stage.path().join(format!("{name}{EXE_SUFFIX}"));
        write_program(&new, &source.download(file)?, installed.permissions()).map_err(cannot)?;
        if name != WINDOW && !reports_version(&new, &release.version.to_string()) {
            return Err(failed(format!(
                "The new {name} does not run here as {}. Nothing was replaced.",
                release.version
            )));
        }
        swaps.push(Swap { old: stage.path().join(format!("{name}.old")), new, target });
    }
    if !swaps.iter().any(|swap| swap.target == running) {
        return Err(failed(format!(
            "{} was renamed, so no file of the release matches it.",
            running.display()
        )));
    }
    swaps.iter().try_for_each(Swap::make).map_err(|error| {
        swaps.iter().for_each(|swap| drop(umpire_disk::rename(&swap.old, &swap.target)));
        cannot(error)
    })
}

/// Windows cannot delete a running program, so each update leaves the old one for the next to remove.
fn remove_old_programs(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let stages =
        entries.filter(|entry| cfg!(windows) && entry.file_name().to_string_lossy().starts_with(STAGE));
    stages.for_each(|stage| drop(fs::remove_dir_all(stage.path())));
}

struct Swap {
    new: PathBuf,
    target: PathBuf,
    old: PathBuf,
}

impl Swap {
    fn make(&self) -> io::Result<()> {
        // Windows lets a running program be renamed, but not replaced.
        if cfg!(windows) {
            umpire_disk::rename(&self.target, &self.old)
        } else {
            fs::copy(&self.target, &self.old).map(drop)
        }?;
        umpire_disk::rename(&self.new, &self.target)
    }
}

fn write_program(path: &Path, bytes: &[u8], permissions: fs::Permissions) -> io::Result<()> {
    let mut file = fs::File::create_new(path)?;
    file.write_all(bytes)?;
    file.set_permissions(permissions)?;
    file.sync_all()
}

fn reports_version(program: &Path, version: &str) -> bool {
    let output = Spawn::new(program).arg("--version").output_blocking();
    output.is_ok_and(|output| {
        String::from_utf8_lossy(&output.stdout).split_whitespace().any(|word| word == version)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_program_is_replaced_inside_a_signed_macos_application() {
        assert!(advice("/Applications/Umpire.app/Contents/MacOS/umpire".as_ref(), false).managed);
        assert!(!advice("/Users/me/bin/umpire".as_ref(), false).managed);
    }
}
