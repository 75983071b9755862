//! Bundles the page, so that plain `cargo build` gives a whole app.

#[path = "packaging/main_stack.rs"]
mod main_stack;

use std::path::Path;
use std::process::Command;

fn run(program: &str, arguments: &[&str]) {
    let status = Command::new(program).args(arguments).current_dir("..").status().unwrap_or_else(|error| {
        panic!("Cannot start {program}: {error}. Building the window needs Node 20 or later.")
    });
    assert!(status.success(), "`{program} {}` failed.", arguments.join(" "));
}

fn main() {
    for source in ["ui/src", "ui/styles", "ui/index.html", "ui/build.mjs", "icons", "package-lock.json"] {
        println!("cargo::rerun-if-changed=../{source}");
    }
    if !Path::new("../node_modules/.package-lock.json").exists() {
        run(
            if cfg!(windows) { "npm.cmd" } else { "npm" },
            &["ci", "--include=dev", "--no-audit", "--no-fund"],
        );
    }
    run("node", &["ui/build.mjs"]);
    main_stack::main();
    tauri_build::build();
}
