//! What a Python project without a lock file asks pip for.

use std::collections::HashSet;
use std::path::Path;

use toml::{Table, Value};

use crate::python::{entries, site_packages};

/// As editors save it, and as PowerShell writes `pip freeze`, which is UTF-16.
pub fn read_text(file: &Path) -> Option<String> {
    Some(encoding_rs::UTF_8.decode(&std::fs::read(file).ok()?).0.into_owned())
}

/// Arguments of `pip install` for what the file asks of this environment. `None` if it cannot be read.
pub fn pip_arguments(file: &Path, environment: &Path) -> Option<Vec<String>> {
    let packages = site_packages(environment).into_iter().flat_map(|folder| entries(&folder));
    let installed: HashSet<_> = packages
        .filter(|path| path.extension().is_some_and(|end| end == "dist-info" || end == "egg-info"))
        .filter_map(|path| Some(name_in(path.file_stem()?.to_str()?.split('-').next()?)))
        .collect();
    // A list for the documentation, say, that the user never installed, stays so.
    let is_in_use = |list: &[String]| {
        list.iter().filter(|entry| installed.contains(&name_in(entry))).count() * 2 >= list.len()
    };
    let (text, name) = (read_text(file)?, file.file_name()?.to_str()?);
    if name.ends_with(".txt") {
        let named = text.lines().filter(|line| line.starts_with(char::is_alphanumeric));
        let is_wanted = name == "requirements.txt" && !file.parent()?.ends_with("docs")
            || is_in_use(&named.map(str::to_owned).collect::<Vec<_>>());
        return Some(if is_wanted { vec!["-r".into(), file.to_str()?.into()] } else { Vec::new() });
    }
    let manifest: Table = toml::from_str(&text).ok().filter(|_| name == "pyproject.toml")?;
    let project = manifest.get("project");
    let field = |name: &str| project.and_then(|project| project.get(name));
    if strings(field("dynamic")).iter().any(|name| name == "dependencies") {
        return None;
    }
    let own_name = field("name").and_then(Value::as_str).map(name_in);
    let groups = [field("optional-dependencies"), manifest.get("dependency-groups")].into_iter().flatten();
    let groups = groups.filter_map(Value::as_table).flat_map(Table::values).map(|list| strings(Some(list)));
    let wanted =
        strings(field("dependencies")).into_iter().chain(groups.filter(|list| is_in_use(list)).flatten());
    // The project's own name would be looked up in the registry, and a dash would start an option.
    let is_other =
        |entry: &String| entry.starts_with(char::is_alphanumeric) && Some(name_in(entry)) != own_name;
    Some(wanted.filter(is_other).collect())
}

fn strings(list: Option<&Value>) -> Vec<String> {
    list.and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

fn name_in(requirement: &str) -> String {
    let name = requirement.split(|letter: char| !letter.is_alphanumeric() && !"-_.".contains(letter)).next();
    name.unwrap_or_default().to_lowercase().replace(['-', '.'], "_")
}
