//! The Python that a project uses, where that is not a folder of the project's own.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use umpire_process::Spawn;

use crate::error::{Result, at};
use crate::mirror::moved_text;
use crate::moves::{Moves, shebang};
use crate::variables::{Variables, variable};

pub const PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const PATIENCE: Duration = Duration::from_secs(60);

/// The project's folder leaves the search path first, since a module of its own may have one of these names.
const DESCRIBE: &str = r"
import sys
sys.path[:] = [entry for entry in sys.path if entry]
import os, site, sysconfig
lines = [sys.executable, sys.prefix, sysconfig.get_path('scripts'), os.path.join(site.getuserbase(), 'bin')]
lines += [site.getusersitepackages()] + site.getsitepackages()
sys.stdout.buffer.write(os.fsencode('\n'.join(lines)))
";

pub fn python_in(environment: &Path) -> PathBuf {
    let inside = environment.join(PROGRAMS).join(if cfg!(windows) { "python.exe" } else { "python" });
    // That is where conda puts it on Windows.
    Some(environment.join("python.exe")).filter(|python| python.is_file()).unwrap_or(inside)
}

pub fn site_packages(environment: &Path) -> Vec<PathBuf> {
    let versions = entries(&environment.join("lib")).into_iter().chain([environment.join("Lib")]);
    versions.map(|folder| folder.join("site-packages")).filter(|folder| folder.is_dir()).collect()
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

pub fn virtual_environment(folder: impl AsRef<Path>) -> Option<PathBuf> {
    dunce::canonicalize(folder).ok().filter(|folder| folder.join("pyvenv.cfg").is_file())
}

async fn printed(spawn: Spawn, folder: &Path, given: &Variables) -> Option<String> {
    let spawn = spawn.cwd(folder).envs(given.iter().cloned());
    let output = tokio::time::timeout(PATIENCE, spawn.output(&[])).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Poetry and Pipenv keep one for each path, so in another folder they would start an empty one.
pub async fn managed_environment(workspace: &Path, given: &Variables) -> Option<PathBuf> {
    let ask = match () {
        () if workspace.join("poetry.lock").is_file() => Spawn::new("poetry").args(["env", "info", "--path"]),
        () if workspace.join("Pipfile").is_file() => Spawn::new("pipenv").arg("--venv"),
        () => return None,
    };
    virtual_environment(printed(ask, workspace, given).await?)
}

/// The Python that a command finds on `PATH`.
pub struct Python {
    program: PathBuf,
    pub prefix: PathBuf,
    scripts: Vec<PathBuf>,
    packages: Vec<PathBuf>,
}

impl Python {
    pub async fn find(workspace: &Path, given: &Variables) -> Option<Self> {
        for name in if cfg!(windows) { ["python", "python3"] } else { ["python3", "python"] } {
            let text = printed(Spawn::new(name).args(["-c", DESCRIBE]), workspace, given).await;
            let lines: Vec<_> = text.iter().flat_map(|text| text.lines()).map(PathBuf::from).collect();
            if let [program, prefix, scripts, own_scripts, packages @ ..] = &lines[..] {
                let scripts = vec![scripts.clone(), own_scripts.clone()];
                return Some(Self {
                    program: program.clone(),
                    prefix: prefix.clone(),
                    scripts,
                    packages: packages.into(),
                });
            }
        }
        None
    }

    /// The system's Python or conda's cannot be copied. This makes an environment on top of it, which
    /// takes the installs and has the editable ones moved. Gives whether that Python can make one.
    pub async fn cover(&self, folder: &Path, moves: &Moves, given: &Variables) -> Result<bool> {
        let make =
            Spawn::new(&self.program).args(["-I", "-m", "venv", "--system-site-packages", "--without-pip"]);
        let parent = folder.parent().unwrap_or(folder);
        if !python_in(folder).exists() && printed(make.arg(folder), parent, given).await.is_none() {
            return Ok(false);
        }
        let Some(own_packages) = site_packages(folder).pop() else { return Ok(false) };
        for file in self.packages.iter().flat_map(|packages| entries(packages)) {
            if let (Some(text), Some(name)) = (moved_text(&file, moves), file.file_name()) {
                fs::write(own_packages.join(name), text).map_err(at(&file))?;
            }
        }
        if cfg!(unix) {
            self.cover_scripts(folder, given)?;
        }
        Ok(true)
    }

    /// `pip` and `pytest` name their Python in their first line.
    fn cover_scripts(&self, folder: &Path, given: &Variables) -> Result<()> {
        let path = variable(given, "PATH").unwrap_or_default();
        let found = |name: &str| Spawn::new(name).env("PATH", &path).resolve().ok();
        let installed = self.scripts.iter().flat_map(|scripts| entries(scripts));
        for script in installed.chain(["pip", "pip3"].into_iter().filter_map(found)) {
            let Some(name) = script.file_name().and_then(|name| name.to_str()) else { continue };
            let is_shim =
                |program: &PathBuf| program.parent().is_some_and(|folder| folder.ends_with("shims"));
            let copy = folder.join(PROGRAMS).join(name);
            if copy.exists() || !found(name).is_some_and(|program| program == script || is_shim(&program)) {
                continue;
            }
            let (Some(body), Ok(original)) = (self.body_of(&script), script.metadata()) else { continue };
            fs::write(&copy, format!("{}\n{body}", shebang(&python_in(folder), "")))
                .and_then(|()| fs::set_permissions(&copy, original.permissions()))
                .map_err(at(&script))?;
        }
        Ok(())
    }

    /// All but the first line of a script that this Python runs.
    fn body_of(&self, script: &Path) -> Option<String> {
        const LONGEST: u64 = 64 << 10;
        script.metadata().ok().filter(|found| found.is_file() && found.len() <= LONGEST)?;
        let text = fs::read_to_string(script).ok()?;
        let (program, body) = text.strip_prefix("#!")?.split_once('\n')?;
        let program = Path::new(program.trim());
        let is_this = dunce::canonicalize(program).ok()? == dunce::canonicalize(&self.program).ok()?;
        // pipx's scripts have an environment each, whose Python is a link to this one.
        (is_this && virtual_environment(program.parent()?.parent()?).is_none()).then(|| body.to_owned())
    }
}
