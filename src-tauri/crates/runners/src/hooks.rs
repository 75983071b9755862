//! Puts the scripts of `hooks/` on disk, and builds the environment that makes runners load them.

use std::{
    env,
    ffi::OsString,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::{
    SuiteRequest, TestId,
    input::{Pattern, pattern},
    workspace::Workspace,
};

macro_rules! scripts {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("../hooks/", $name)))),*]
    };
}

const SCRIPTS: &[(&str, &str)] = &scripts![
    "node/jest.cjs",
    "node/lines.cjs",
    "node/node-test.cjs",
    "node/preload.cjs",
    "node/serving.cjs",
    "node/suite.cjs",
    "node/vitest-reporter.mjs",
    "node/vitest-server.cjs",
    "node/vitest-workers.cjs",
    "node/vitest.cjs",
    "python/_umpire/__init__.py",
    "python/_umpire/children.py",
    "python/_umpire/lines.py",
    "python/_umpire/pytest_hook.py",
    "python/_umpire/serving.py",
    "python/_umpire/suite.py",
    "python/_umpire/unittest_hook.py",
    "python/sitecustomize.py",
    "sh/cargo",
    "sh/common.sh",
    "sh/go",
    "sh/python",
    "sh/rustc",
    "sh/rustdoc",
];

/// The programs that get a stand-in at the head of PATH, each with its script.
#[cfg(unix)]
const STAND_INS: [(&str, &str); 8] = [
    ("cargo", "cargo"),
    ("coverage", "python"),
    ("poetry", "python"),
    ("go", "go"),
    ("python", "python"),
    ("python3", "python"),
    ("pytest", "python"),
    ("uv", "python"),
];

pub struct Hooks {
    scripts: PathBuf,
    /// Where this run's hooks write. It starts empty, so nothing in it is stale.
    run: TempDir,
}

impl Hooks {
    /// Umpire may itself run inside a test. These would make a runner take itself for a nested one.
    pub const INHERITED_FROM_A_RUNNER: [&str; 3] =
        ["UMPIRE_SUITE_INSIDE", "NODE_TEST_CONTEXT", "JEST_WORKER_ID"];

    pub fn install(scratch: &Path, only: &[TestId]) -> io::Result<Self> {
        let mut version = DefaultHasher::new();
        SCRIPTS.hash(&mut version);
        let scripts = scratch.join(format!("hooks-{:016x}", version.finish()));
        for (name, text) in SCRIPTS {
            // A checkout on Windows may have given the sources CRLF, which sh cannot read.
            ensure(&scripts.join(name), &text.replace('\r', ""))?;
        }
        let hooks = Self { scripts, run: TempDir::with_prefix_in("suite-", scratch)? };
        crate::selection::write(hooks.folder(), only)?;
        Ok(hooks)
    }

    pub fn folder(&self) -> &Path {
        self.run.path()
    }

    pub fn is_script(&self, file: &Path) -> bool {
        file.starts_with(&self.scripts)
    }

    pub fn environment(
        &self,
        workspace: &Workspace,
        request: &SuiteRequest,
    ) -> Vec<(&'static str, OsString)> {
        let given = |name: &str| {
            let set = request.env.iter().rfind(|(key, _)| key == name);
            set.map(|(_, value)| OsString::from(value))
        };
        let current =
            |name: &str| given(name).or_else(|| env::var_os(name)).filter(|value| !value.is_empty());
        let path = given("PATH").unwrap_or_else(umpire_process::search_path);

        let preload = self.scripts.join("node").join("preload.cjs");
        let preload = preload.to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
        let mut node_options = OsString::from(format!("--require \"{preload}\" "));
        node_options.extend(current("NODE_OPTIONS"));

        let mut variables = vec![
            ("UMPIRE_SUITE", self.folder().into()),
            ("UMPIRE_SUITE_WORKSPACE", workspace.root().into()),
            ("UMPIRE_SUITE_COVERAGE", if request.coverage { "1" } else { "0" }.into()),
            ("UMPIRE_SUITE_PYTHON", self.scripts.join("python").into()),
            ("NODE_OPTIONS", node_options),
            ("PYTHONPATH", prepend(self.scripts.join("python"), current("PYTHONPATH"))),
            ("PYTHONPYCACHEPREFIX", self.folder().join("bytecode").into()),
        ];
        match self.stand_ins(&path) {
            Ok(folder) => variables.push(("PATH", prepend(folder, Some(path)))),
            // Results are then read from the output.
            Err(_) => {
                let mut flags = current("GOFLAGS").unwrap_or_default();
                flags.push(" -v -count=1");
                variables.push(("GOFLAGS", flags));
            }
        }
        variables
    }

    /// Only for programs that are installed, so that a script's `command -v` gets the true answer.
    #[cfg(unix)]
    fn stand_ins(&self, path: &OsString) -> io::Result<PathBuf> {
        let is_installed = |name: &str| env::split_paths(path).any(|folder| folder.join(name).is_file());
        let wanted: Vec<_> = STAND_INS.into_iter().filter(|(name, _)| is_installed(name)).collect();
        let names: Vec<_> = wanted.iter().map(|(name, _)| *name).collect();
        let folder = self.scripts.join(format!("bin-{}", names.join("-")));
        ensure(&folder.join(".umpire-stand-ins"), "")?;
        for (name, script) in wanted {
            match std::os::unix::fs::symlink(Path::new("../sh").join(script), folder.join(name)) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        Ok(folder)
    }

    #[cfg(not(unix))]
    fn stand_ins(&self, _path: &OsString) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Puts the hook first wherever a line for `sh` sets PYTHONPATH, because a Python that is called by
/// its path has no stand-in to do so. Quoted text is left alone.
pub fn keeping_python_hook(line: &str) -> String {
    static QUOTED_OR_SETTING: Pattern =
        pattern!(r#"(?s)'[^']*'|"(?:[^"\\]|\\.)*"|\\.|((?:^|[\s;&|(])PYTHONPATH=)"#);
    let with_hook = |found: &regex::Captures| {
        let Some(setting) = found.get(1) else { return found[0].to_owned() };
        let value = line[setting.end()..].trim_start_matches("''").trim_start_matches("\"\"");
        // An empty entry would stand for the current folder.
        let is_empty = value.is_empty() || value.starts_with([' ', '\t', '\n', ';', '&', '|', ')']);
        format!("{}\"$UMPIRE_SUITE_PYTHON\"{}", setting.as_str(), if is_empty { "" } else { ":" })
    };
    QUOTED_OR_SETTING.replace_all(line, with_hook).into_owned()
}

fn prepend(first: PathBuf, list: Option<OsString>) -> OsString {
    let mut joined = first.into_os_string();
    if let Some(list) = list {
        joined.push(if cfg!(windows) { ";" } else { ":" });
        joined.push(list);
    }
    joined
}

/// Writes the file unless it holds this text already, so a hook that was edited is put back.
fn ensure(file: &Path, text: &str) -> io::Result<()> {
    if fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes()) {
        return Ok(());
    }
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    fs::write(&draft, text)?;
    #[cfg(unix)]
    fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(draft.persist(file)?)
}

#[cfg(test)]
mod tests {
    use super::keeping_python_hook;

    #[test]
    fn the_hook_goes_first_in_each_setting_of_pythonpath_and_nowhere_else() {
        // `@` is where it goes.
        for line in [
            "PYTHONPATH=@:src .venv/bin/pytest",
            "cd api&&PYTHONPATH=@:'a b' a; export PYTHONPATH=@:\"$PWD\"",
            "env PYTHONPATH=@ a; PYTHONPATH=@'' b",
            r#"MY_PYTHONPATH=a pytest -k 'a PYTHONPATH=b' "\" PYTHONPATH=c" \ PYTHONPATH=d"#,
        ] {
            let given = line.replace("@:", "").replace('@', "");
            assert_eq!(keeping_python_hook(&given), line.replace('@', "\"$UMPIRE_SUITE_PYTHON\""));
        }
    }
}
