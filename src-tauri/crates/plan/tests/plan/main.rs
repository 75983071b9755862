mod claims;
mod detection;
mod documents;
mod frozen;
mod saving;

use umpire_plan::Plan;

/// A workspace that holds these files.
fn workspace(files: &[(&str, &str)]) -> (tempfile::TempDir, Plan) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let plan = Plan::open(folder.path());
    (folder, plan)
}
