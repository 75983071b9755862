//! Small projects, run by the real test runners.

#[cfg(unix)]
mod build_caches;
mod commands;
#[cfg(unix)]
mod django;
mod dotnet;
mod failures;
mod go;
mod installed;
mod javascript;
mod jvm;
#[cfg(unix)]
mod kept;
#[cfg(unix)]
mod mocha;
mod narrowing;
mod project;
mod python;
#[cfg(unix)]
mod python_detection;
mod python_lines;
mod reports;
#[cfg(target_os = "linux")]
mod ruby;
mod rust;
#[cfg(unix)]
mod source_maps;
#[cfg(unix)]
mod tox;
mod variants;
