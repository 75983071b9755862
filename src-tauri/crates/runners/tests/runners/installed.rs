//! The test runners that `cargo xtask test` installs. The referee's tests include this file too.

use std::{
    env,
    path::{Path, PathBuf},
};

// A test program has no `main` of its own in which to serve the stand-ins for cargo and go.
ctor::declarative::ctor! {
    #[ctor(unsafe)]
    fn stand_in() {
        umpire_runners::stand_in_if_asked();
    }
}

pub fn tools() -> PathBuf {
    let default = || env::home_dir().unwrap().join(".cache/umpire-dev");
    let tools = env::var_os("UMPIRE_TOOLS").map_or_else(default, PathBuf::from);
    assert!(tools.join("runners-py").is_dir(), "`cargo xtask test` installs the runners in {tools:?}");
    tools
}

/// Puts the runners first on PATH, and keeps them off the network.
pub fn environment(project: &Path) -> Vec<(String, String)> {
    let own =
        ["runners-py/bin", "runners-py/Scripts", "runners-js/node_modules/.bin", "go/bin", "gradle/bin"];
    let inherited = env::var_os("PATH").unwrap();
    let folders = own.map(|bin| tools().join(bin)).into_iter().chain(env::split_paths(&inherited));
    let (path, target) = (env::join_paths(folders).unwrap(), project.join("target"));
    let variables = [
        ("PATH", path.to_str().unwrap()),
        ("CARGO_TARGET_DIR", target.to_str().unwrap()),
        ("CARGO_NET_OFFLINE", "true"),
        ("GOTOOLCHAIN", "local"),
        ("GOPROXY", "off"),
        ("CGO_ENABLED", "0"),
        ("UV_OFFLINE", "1"),
        ("PYTHONDONTWRITEBYTECODE", ""),
        ("DO_NOT_TRACK", "1"),
        ("TURBO_NO_UPDATE_NOTIFIER", "1"),
        ("TURBO_TELEMETRY_DISABLED", "1"),
        ("npm_config_update_notifier", "false"),
    ];
    variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}
