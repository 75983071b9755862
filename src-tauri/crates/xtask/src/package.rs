//! The files of a release.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    project,
    shell::{Run, command, words},
    system::{self, WEB_VIEW},
    tasks::BUILD,
    tools::{self, TAURI_CLI},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const COMMANDS: [&str; 2] = ["umpire", "hermes-coding"];
const WINDOW: &str = "umpire-desktop";
const INSTALLER_ENDINGS: [&str; 4] = [".deb", ".rpm", "-setup.exe", ".dmg"];

/// Puts this system's installers, the archive of the commands and what `update` downloads into `target/dist`.
pub fn package(debug: bool) -> Result<()> {
    system::provide(&[&WEB_VIEW])?;
    tools::install_during(&[TAURI_CLI], || {
        project::install_npm_packages()?;
        words(BUILD).args((!debug).then_some("--release")).run()
    })?;
    let programs = project::target()?.join(if debug { "debug" } else { "release" });
    let dist = emptied(project::target()?.join("dist"))?;
    let file = |name: &str| format!("{name}{EXE_SUFFIX}");

    for name in COMMANDS.into_iter().chain([WINDOW]) {
        signing(OS, &programs.join(file(name))).map_or(Ok(()), |mut sign| sign.run())?;
        fs::copy(programs.join(file(name)), dist.join(file(&format!("{name}-{OS}-{ARCH}"))))?;
    }
    fs::copy(project::root().join("LICENSE"), programs.join("LICENSE"))?;
    // A relative name, because GNU tar takes `C:` for a host.
    let archive = format!("../dist/umpire-cli-{VERSION}-{OS}-{ARCH}.tar.gz");
    command("tar", ["-czf", &archive, "LICENSE"]).args(COMMANDS.map(file)).current_dir(&programs).run()?;

    for installer in bundle(&programs, debug)? {
        fs::copy(&installer, dist.join(installer.file_name().context("an installer has a name")?))?;
    }
    manifest(&dist)?;
    eprintln!("The packages are in {}.", dist.display());
    Ok(())
}

/// Apple's processors run no program without a signature, and an ad hoc one will do. Tauri signs the
/// application and the programs inside it, as `bundle.json` asks.
fn signing(os: &str, program: &Path) -> Option<Command> {
    (os == "macos")
        .then(|| command("codesign", ["--force".as_ref(), "--sign".as_ref(), "-".as_ref(), program]))
}

fn bundle(programs: &Path, debug: bool) -> Result<Vec<PathBuf>> {
    // Tauri wants each further program under a name that ends in the target.
    let host = words("rustc --print host-tuple").read()?;
    let bundles = emptied(programs.join("bundle"))?;
    for name in COMMANDS {
        let copy = bundles.join(format!("{name}-{}{EXE_SUFFIX}", host.trim()));
        fs::copy(programs.join(format!("{name}{EXE_SUFFIX}")), copy)?;
    }
    let commands = json!({ "bundle": { "externalBin": COMMANDS.map(|name| bundles.join(name)) } });
    fs::write(bundles.join("commands.json"), commands.to_string())?;

    let kinds = match OS {
        "windows" => "nsis",
        "macos" => "app,dmg",
        _ => "deb,rpm",
    };
    command("node", [TAURI_CLI.path("node_modules/@tauri-apps/cli/tauri.js")?])
        .args([
            "bundle",
            "--ci",
            "--bundles",
            kinds,
            "--config",
            "src-tauri/packaging/bundle.json",
            "--config",
        ])
        .arg(bundles.join("commands.json"))
        .args(debug.then_some("--debug"))
        .run()?;
    if OS == "macos" {
        words("codesign --verify --deep --strict").arg(bundles.join("macos/Umpire.app")).run()?;
    }
    let found: Result<Vec<_>> =
        INSTALLER_ENDINGS.iter().map(|ending| project::files(&bundles, ending)).collect();
    Ok(found?.concat())
}

fn emptied(folder: PathBuf) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Writes the manifest that `umpire update` reads, for the programs of every system in `folder`.
pub fn manifest(folder: &Path) -> Result<()> {
    let mut files: Vec<Value> = Vec::new();
    for path in project::files(std::path::absolute(folder)?, "")? {
        let url = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some((name, platform)) = program_and_platform(&url) {
            let sha256: String =
                Sha256::digest(fs::read(&path)?).iter().map(|byte| format!("{byte:02x}")).collect();
            files.push(json!({ "platform": platform, "name": name, "url": url, "sha256": sha256 }));
        }
    }
    ensure!(!files.is_empty(), "{} holds no program such as umpire-linux-x86_64", folder.display());
    let manifest = json!({ "releases": [{ "version": VERSION, "files": files }] });
    Ok(fs::write(folder.join("manifest.json"), format!("{manifest:#}\n"))?)
}

fn program_and_platform(file: &str) -> Option<(&'static str, &str)> {
    COMMANDS.into_iter().chain([WINDOW]).find_map(|name| {
        let platform = file.trim_end_matches(".exe").strip_prefix(name)?.strip_prefix('-')?;
        ["linux", "macos", "windows"].contains(&platform.split_once('-')?.0).then_some((name, platform))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn macos_gets_an_ad_hoc_signature_on_the_application_and_on_each_bare_program() {
        let settings: Value = serde_json::from_str(include_str!("../../../packaging/bundle.json")).unwrap();
        assert_eq!(settings["bundle"]["macOS"]["signingIdentity"], "-");
        let sign = signing("macos", "umpire".as_ref()).unwrap();
        assert_eq!(sign.get_args().collect::<Vec<_>>(), ["--force", "--sign", "-", "umpire"]);
        assert!(signing("windows", "umpire.exe".as_ref()).is_none());
    }

    #[test]
    fn only_bare_programs_go_into_the_manifest() {
        assert_eq!(program_and_platform("umpire-linux-x86_64"), Some(("umpire", "linux-x86_64")));
        assert_eq!(
            program_and_platform("umpire-desktop-windows-x86_64.exe"),
            Some((WINDOW, "windows-x86_64"))
        );
        for other in ["umpire-cli-0.1.0-linux-x86_64.tar.gz", "Umpire-0.1.0-1.x86_64.rpm", "manifest.json"] {
            assert_eq!(program_and_platform(other), None);
        }
    }
}
