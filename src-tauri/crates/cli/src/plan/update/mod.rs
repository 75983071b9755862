//! `update`: the only command that uses the network.

mod install;
mod manifest;

use std::path::Path;

use semver::Version;
use serde_json::{Value, json};
use sha2::Digest;
use umpire_process::Spawn;

use super::init::skills;
use super::{Done, confirm};
use crate::output::{Context, Exit, Failure, print_json};
use manifest::Source;

const ADDRESS: &str = "UMPIRE_UPDATE_URL";
const CURRENT: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
#[command(after_help = "The address of the release manifest comes from UMPIRE_UPDATE_URL.")]
pub struct UpdateArgs {
    /// Only say whether there is a newer release
    #[arg(long)]
    check: bool,
    /// Do not ask before replacing the programs
    #[arg(long)]
    auto: bool,
    /// Install this release, even an older one
    #[arg(long, value_name = "V")]
    target_version: Option<String>,
}

pub fn sha256(bytes: &[u8]) -> String {
    sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn run(args: UpdateArgs, context: &Context) -> Done {
    update(&args, context).map_err(|failure| match failure.code {
        _ if !args.auto => failure,
        code => {
            // Scripts that pass --auto look for the code on standard output.
            let code = if code == "SKILL_SYNC_FAILED" { code } else { "AUTO_UPDATE_FAILED" };
            print_json(&json!({ "success": false, "error": { "code": code, "message": failure.message } }));
            Failure::new(Exit::General, code, failure.message)
        }
    })
}

fn failed(message: impl Into<String>) -> Failure {
    Failure::new(Exit::General, "UPDATE_FAILED", message)
}

fn update(args: &UpdateArgs, context: &Context) -> Done {
    let parse = |text: &str| {
        Version::parse(text.trim().trim_start_matches('v'))
            .map_err(|_| Failure::invalid_input(format!("\"{text}\" is not a version, such as 1.2.3.")))
    };
    let (current, target) = (parse(CURRENT)?, args.target_version.as_deref().map(parse).transpose()?);
    let program = std::env::current_exe().and_then(umpire_disk::real_path);
    let program =
        program.map_err(|error| failed(format!("This program cannot find its own file: {error}.")))?;
    let advice = install::advice(&program, std::env::var_os("APPIMAGE").is_some());
    let mut data = json!({ "currentVersion": CURRENT, "latestVersion": null, "updateAvailable": false });
    if !args.check {
        data["cli"] = json!({ "updated": false, "previousVersion": CURRENT });
    }

    // Never from the project: a clone must not choose where programs come from.
    let address = std::env::var(ADDRESS).ok().or(option_env!("UMPIRE_UPDATE_URL").map(Into::into));
    let Some(address) = address.filter(|address| !address.is_empty()) else {
        data["howToUpdate"] = advice.text.into();
        context.report(&data, || {
            format!(
                "This is Umpire {CURRENT}, at {}. {}\n{ADDRESS} is not set, so no release was looked up.",
                program.display(),
                advice.text
            )
        });
        return Ok(());
    };
    let source = Source::new(&address)?;
    let release = source.release(target.as_ref())?;
    let wanted = if target.is_some() { release.version != current } else { release.version > current };
    data["latestVersion"] = release.version.to_string().into();
    data["updateAvailable"] = wanted.into();
    if args.check || !wanted {
        context.report(&data, || match wanted {
            true => format!(
                "Umpire {} is available; this is {CURRENT}. `umpire update` installs it.",
                release.version
            ),
            false => format!("Umpire {CURRENT} is up to date."),
        });
        return Ok(());
    }
    if advice.managed {
        return Err(failed(format!("Nothing was replaced. {}", advice.text)));
    }
    let asks = !(args.auto || context.json || std::env::var_os("CI").is_some());
    if asks && confirm(&format!("Replace Umpire {CURRENT} with {}?", release.version)) != Some(true) {
        return Err(failed("Nothing was replaced.").suggest("`umpire update --auto` does not ask."));
    }

    install::replace_programs(&source, &release, &program)?;
    data["cli"] =
        json!({ "updated": true, "previousVersion": CURRENT, "newVersion": release.version.to_string() });
    if skills::are_installed(&context.workspace) {
        data["skills"] = refresh_skills(&program, &context.workspace).map_err(|why| {
            let message =
                format!("Umpire is now {}, but the skills were not refreshed: {why}", release.version);
            Failure::new(Exit::General, "SKILL_SYNC_FAILED", message)
                .suggest("Run `umpire init --skills-only`.")
        })?;
    }
    context.report(&data, || format!("Umpire is now {}.", release.version));
    Ok(())
}

/// The new skills are inside the new program.
fn refresh_skills(program: &Path, workspace: &Path) -> Result<Value, String> {
    let init = Spawn::new(program).args(["init", "--skills-only", "--json", "--workspace"]).arg(workspace);
    let output = init.output_blocking().map_err(|error| error.to_string())?;
    let report = serde_json::from_slice::<Value>(&output.stdout).ok().filter(|_| output.status.success());
    report
        .map(|report| report["data"]["skills"].clone())
        .ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
}
