//! Django's `manage.py test`. Its tests are unittest's, and have their ids.

use super::{
    Driver,
    python::{Launcher, layout},
};
use crate::{
    Project,
    hooks::{Script, scripts},
};

/// A site in a folder whose name starts so only shows or tests a library.
const NOT_THE_PROJECT: [&str; 6] = [".", "demo", "doc", "example", "sample", "test"];

pub struct Django;

impl Driver for Django {
    fn find(&self, project: Project) -> Option<String> {
        if is_site(project) {
            return Some(command(project, &Launcher::of(project)));
        }
        // These are pytest's to find.
        if layout::configures_pytest(project) || layout::is_in_another_language(project) {
            return None;
        }
        let is_plain =
            |name: &String| name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter));
        let folder = layout::file_names(project, ".")
            .filter(|name| is_plain(name) && !NOT_THE_PROJECT.iter().any(|start| name.starts_with(start)))
            .find(|name| is_site(Project(&project.0.join(name))))?;
        // Django looks for tests in the current folder.
        let command = command(Project(&project.0.join(&folder)), &Launcher::below(project, &folder));
        Some(format!("cd {folder} && {command}"))
    }

    fn scripts(&self) -> &'static [Script] {
        scripts!("python/_umpire": "django_hook.py")
    }
}

/// Flask sites have a file of this name too.
fn is_site(folder: Project) -> bool {
    folder.text("manage.py").is_some_and(|text| text.to_lowercase().contains("django"))
}

fn command(site: Project, launcher: &Launcher) -> String {
    match layout::configures_pytest(site) {
        true => launcher.running("pytest"),
        // Or else a test database that a stopped run left would bring a question.
        false => format!("{} manage.py test --noinput", launcher.python()),
    }
}
