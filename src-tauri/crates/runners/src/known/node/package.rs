//! A project's `package.json`, and the package manager that goes with it.

use serde_json::Value;
use umpire_lock_files::Packages;

use crate::Project;

pub struct Package {
    manifest: Value,
    /// Runs a script, as `pnpm` does.
    pub manager: &'static str,
    /// Runs an installed program, as `pnpm exec` does.
    pub exec: &'static str,
}

impl Package {
    pub fn of(project: Project) -> Option<Self> {
        let manifest: Value = serde_json::from_str(&project.text("package.json")?).ok()?;
        let declared = manifest["packageManager"].as_str().and_then(|name| name.split('@').next());
        let locked = umpire_lock_files::in_folder(project.0, Packages::Node).map(|lock| lock.manager);
        // A project may keep the lock files of several, and what is installed tells which one is at hand.
        let is_npms = project.has("package-lock.json") && project.has("node_modules/.package-lock.json");
        let (manager, exec) = match declared.or(locked.filter(|_| !is_npms)) {
            Some("pnpm") => ("pnpm", "pnpm exec"),
            Some("yarn") => ("yarn", "yarn"),
            Some("bun") => ("bun", "bunx"),
            _ => ("npm", "npx"),
        };
        Some(Self { manifest, manager, exec })
    }

    pub fn uses(&self, package: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|list| !self.manifest[list][package].is_null())
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str().filter(|script| !script.is_empty())
    }

    /// The command that runs a package's program, if the project uses that package.
    pub(crate) fn running(&self, package: &str, program: &str) -> Option<String> {
        self.uses(package).then(|| format!("{} {program}", self.exec))
    }
}
