//! What the Ruby runners share: the preload that starts each one's hook, and line coverage.

use std::{ffi::OsString, io, path::PathBuf};

use super::Driver;
use crate::{
    NoReport, Project,
    assignments::with_prefix,
    hooks::{Script, Setup, scripts},
    input::{Pattern, entries, pattern},
};

const RAKEFILES: &[&str] = &["Rakefile", "rakefile", "Rakefile.rb", "rakefile.rb"];
const GEMFILES: &[&str] = &["Gemfile", "gems.rb"];

pub struct Ruby;

impl Driver for Ruby {
    fn scripts(&self) -> &'static [Script] {
        scripts!("ruby": "lines.rb", "suite.rb", "titles.rb", "umpire_suite.rb")
    }

    fn hook(&self, setup: &mut Setup) -> io::Result<()> {
        let mut option = OsString::from("-r");
        option.push(preload(setup)?);
        option.push(" ");
        setup.set("UMPIRE_SUITE_RUBYOPT", &option);
        option.extend(setup.variable("RUBYOPT"));
        setup.set("RUBYOPT", option);
        if cfg!(unix) {
            setup.command = with_prefix(&setup.command, "RUBYOPT", "UMPIRE_SUITE_RUBYOPT", "");
        }
        // Spring's server holds the code that it started with, and Bootsnap's cache goes by size and time.
        setup.set("DISABLE_SPRING", "1");
        setup.set("DISABLE_BOOTSNAP", "1");
        Ok(())
    }

    fn why_unheard(&self, output: &str) -> Option<NoReport> {
        static SUMMARY: Pattern = pattern!(r"(?m)^\d+ examples?, \d+ failures?|^\d+ runs, \d+ assertions, ");
        SUMMARY.is_match(output).then(|| NoReport::without_hook("RUBYOPT"))
    }
}

/// What to require. Ruby splits RUBYOPT at every space, and it has no quotes and no escapes.
fn preload(setup: &mut Setup) -> io::Result<PathBuf> {
    let folder = setup.plain_scripts()?.join("ruby");
    if !folder.to_string_lossy().contains(char::is_whitespace) {
        return Ok(folder.join("umpire_suite.rb"));
    }
    // The last resort, since a test that gives its child another RUBYLIB then breaks it.
    setup.put_first("RUBYLIB", folder);
    Ok("umpire_suite".into())
}

/// Whether a folder of the project's, or one just below it, holds Ruby files.
pub fn has_code_in(project: Project, folder: &str) -> bool {
    let folder = project.0.join(folder);
    Project(&folder).has("*.rb") || entries(&folder).iter().any(|below| Project(below).has("*.rb"))
}

pub fn is_project(project: Project) -> bool {
    project.has_any(GEMFILES) || project.has("*.gemspec") || project.has_any(RAKEFILES)
}

/// The command for a program of a gem's, through Bundler if the project uses it.
pub fn running(project: Project, program: &str) -> String {
    if project.has_any(GEMFILES) { format!("bundle exec {program}") } else { program.to_owned() }
}

/// The Rake task that runs Minitest, if the project has one.
pub fn test_task(project: Project) -> Option<String> {
    static MADE: Pattern = pattern!(r#"(?m)^[^#\n]*TestTask\.(?:new|create)\b[ (]*(?:[:"'](\w+))?"#);
    static OWN: Pattern = pattern!(r#"(?m)^\s*task[ (]+[:"']?test\b|^\s*Hoe\.spec\b"#);
    let text = RAKEFILES.iter().find_map(|name| project.text(name))?;
    let made = MADE.captures_iter(&text).map(|found| found.get(1).map_or("test", |name| name.as_str()));
    let tasks: Vec<_> = made.chain(OWN.is_match(&text).then_some("test")).collect();
    // Other tasks may run benchmarks, or lie in a namespace.
    ["test", "spec", "tests", "minitest"].into_iter().find(|name| tasks.contains(name)).map(str::to_owned)
}
