//! tox, which starts another runner in environments of its own.

use std::io;

use umpire_process::Spawn;

use super::{
    Driver,
    python::{Launcher, layout},
};
use crate::{
    Project,
    hooks::{Script, Setup, scripts},
    input::{Pattern, pattern},
};

pub struct Tox;

impl Driver for Tox {
    /// An environment of the project's own that can run the tests is quicker, and comes first.
    fn find(&self, project: Project) -> Option<String> {
        let settings = settings(project).filter(|_| layout::is_python(project))?;
        let launcher = Launcher::of(project);
        let is_site = project.has("manage.py") && launcher.provides(project, "django-admin", "django");
        if is_site || launcher.provides(project, "pytest", "pytest") {
            return None;
        }
        let arguments = format!("tox {}", choice_of_environments(&settings));
        match launcher.provides(project, "tox", "tox") {
            true => Some(launcher.running(&arguments)),
            false => Spawn::new("tox").resolve().ok().map(|_| arguments),
        }
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("python/_umpire": "tox_hook.py")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        // With `CI` set, tox would run `pip freeze` in each environment.
        setup.set("TOX_LIST_DEPENDENCIES", "false");
        Ok(())
    }
}

/// The text that sets tox up. A `tox.ini` may hold nothing but the settings of other tools.
fn settings(project: Project) -> Option<String> {
    static ENVIRONMENT: Pattern = pattern!(r"(?m)^\[(testenv|(tool\.tox\.)?env(_run_base|\.)|tool\.tox\])");
    let texts = ["tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"].into_iter();
    texts.filter_map(|name| project.text(name)).find(|text| ENVIRONMENT.is_match(text))
}

/// `py` is the default environment on the Python at hand, without the linters and the other versions.
fn choice_of_environments(settings: &str) -> &'static str {
    static DEFAULT_COMMANDS: Pattern =
        pattern!(r"(?m)^\[(testenv|(tool\.tox\.)?env_run_base)\].*\n(?:(?:[^\[\n].*)?\n)*?commands\s*=");
    // As `py312-django52` does, which gets what it needs from the second part of its name.
    static NEEDS_FACTORS: Pattern =
        pattern!(r"(?m)(?:^|[\s,=\x22'])(?:py)?(?:\d[\d.]+|\{[\w., -]+\})-[a-z{]");
    static LIST: Pattern = pattern!(r"(?m)^env_?list\s*=.*(?:\n[ \t].*)*");
    let list = LIST.find(settings).map_or("", |list| list.as_str());
    match DEFAULT_COMMANDS.is_match(settings) && !NEEDS_FACTORS.is_match(list) {
        true => "-e py",
        false => "--skip-missing-interpreters true",
    }
}
