//! `bring-back`.

use serde_json::json;
use umpire_engine::Umpire;
use umpire_engine::model::BringBack;
use umpire_engine::text::unified;

use crate::output::{CommandResult, Context, Exit};

#[derive(clap::Args)]
pub struct BringBackArgs {
    run: String,
    reference: Option<String>,
    /// Only these files and folders
    paths: Vec<String>,
    /// Show what it would do to each file, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Where the same lines have changed since, take those that were set aside; a copy of yours is kept
    #[arg(long)]
    replace: bool,
}

pub async fn bring_back(umpire: &Umpire, context: &Context, args: BringBackArgs) -> CommandResult {
    let request = BringBack { reference: args.reference, paths: args.paths, replace: args.replace };
    if !args.dry_run {
        let files = umpire.bring_back(&args.run, &request).await?;
        context.report(&json!({ "files": files }), || format!("Brought back: {}", files.join(", ")));
        return Ok(Exit::Success);
    }
    let files = umpire.preview_bring_back(&args.run, &request).await?;
    context.report(&json!({ "preview": files }), || {
        // A renamed file is listed under both its names.
        let diffs =
            files.iter().flat_map(|file| file.diff.clone().filter(|diff| diff.file.path == file.path));
        let fits: String =
            files.iter().map(|file| format!("{} {}.\n", file.path, file.fit.words())).collect();
        format!("{}{fits}Nothing was changed.", unified(&diffs.collect::<Vec<_>>()))
    });
    Ok(Exit::Success)
}
