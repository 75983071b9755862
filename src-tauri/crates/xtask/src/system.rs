//! Installs what the build and the tests need from the system's package manager.

use std::{env::consts::OS, fs::File, process::Command};

use anyhow::{Context, Result, ensure};

use crate::{
    project,
    shell::{Run, command, is_installed, words},
    tools,
};

pub struct Need {
    what: &'static str,
    is_met: fn() -> bool,
    /// Package names for each manager that has them.
    packages: &'static [(Manager, &'static str)],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manager {
    Apt,
    Dnf,
    Pacman,
    Brew,
    Winget,
}
use Manager::{Apt, Brew, Dnf, Pacman, Winget};

/// Windows and macOS come with their web views.
pub const WEB_VIEW: Need = Need {
    what: "WebKitGTK, which draws the window",
    is_met: || OS != "linux" || words("pkg-config --exists webkit2gtk-4.1").read().is_ok(),
    packages: &[
        (Apt, "build-essential pkg-config libwebkit2gtk-4.1-dev"),
        (Dnf, "gcc pkgconf-pkg-config webkit2gtk4.1-devel"),
        (Pacman, "base-devel webkit2gtk-4.1"),
    ],
};

pub const WINDOW_DRIVER: Need = Need {
    what: "WebDriver, a virtual display and fonts, to test the window",
    is_met: || {
        OS != "linux" || ["WebKitWebDriver", "xvfb-run", "xauth", "xdotool"].into_iter().all(is_installed)
    },
    packages: &[
        (Apt, "webkit2gtk-driver xvfb xauth xdotool fonts-dejavu-core fonts-inter fonts-jetbrains-mono"),
        (Dnf, "webkitgtk6.0 xorg-x11-server-Xvfb xorg-x11-xauth xdotool dejavu-sans-fonts"),
        (Pacman, "webkitgtk-6.0 xorg-server-xvfb xorg-xauth xdotool ttf-dejavu"),
    ],
};

pub const TEST_UTILITIES: Need = Need {
    what: "ip and unshare, to keep agents under test off the network, and jq, make, ps, strace, gpg and ssh-keygen",
    is_met: || {
        OS != "linux"
            || ["ip", "unshare", "jq", "make", "ps", "strace", "gpg", "gpg-agent", "ssh-keygen"]
                .into_iter()
                .all(is_installed)
    },
    packages: &[
        (Apt, "iproute2 util-linux jq make procps strace gnupg openssh-client"),
        (Dnf, "iproute util-linux jq make procps-ng strace gnupg2 openssh-clients"),
        (Pacman, "iproute2 util-linux jq make procps-ng strace gnupg openssh"),
    ],
};

pub const GIT_FILTERS: Need = Need {
    what: "git-crypt and Git LFS, to test worktrees of projects that use them",
    is_met: || OS != "linux" || ["git-crypt", "git-lfs"].into_iter().all(is_installed),
    packages: &[(Apt, "git-crypt git-lfs"), (Dnf, "git-crypt git-lfs"), (Pacman, "git-crypt git-lfs")],
};

pub const PYTHON: Need = Need {
    what: "Python 3.11 to 3.13 with venv, for Hermes and pytest",
    is_met: || tools::python().is_some(),
    packages: &[
        (Apt, "python3 python3-venv"),
        (Dnf, "python3.13"),
        (Brew, "python@3.13"),
        (Winget, "Python.Python.3.13"),
    ],
};

pub const GO: Need = Need {
    what: "Go, to test the reading of its reports",
    is_met: || is_installed("go") || is_installed("micromamba"),
    packages: &[(Apt, "golang-go"), (Dnf, "golang"), (Pacman, "go"), (Brew, "go"), (Winget, "GoLang.Go")],
};

/// Debian has the libraries and Maven's plugins too. Elsewhere the tests take them from Maven Central.
pub const MAVEN: Need = Need {
    what: "a JDK, Maven and JUnit, to test Maven's and Gradle's hooks",
    is_met: || {
        let mut debians = words(
            "dpkg -s junit4 junit5 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java",
        );
        ["javac", "mvn"].into_iter().all(is_installed) && (!is_installed("apt-get") || debians.read().is_ok())
    },
    packages: &[
        (
            Apt,
            "default-jdk-headless maven junit4 junit5 libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java",
        ),
        (Dnf, "maven java-devel"),
        (Pacman, "maven jdk-openjdk"),
        (Brew, "maven"),
    ],
};

pub const GRADLE: Need = Need {
    what: "Gradle, to test its hook",
    is_met: || is_installed("gradle") || is_installed("micromamba"),
    packages: &[(Apt, "gradle"), (Pacman, "gradle"), (Brew, "gradle")],
};

pub const RUBY: Need = Need {
    what: "Ruby with Bundler, Rake, RSpec, Minitest and SimpleCov, to test their hooks",
    is_met: || {
        OS != "linux"
            || is_installed("bundle")
                && words("ruby -rrake -rrspec -rminitest -rsimplecov -e0").read().is_ok()
    },
    packages: &[
        (Apt, "ruby bundler rake ruby-rspec ruby-minitest ruby-simplecov"),
        (Dnf, "ruby rubygem-bundler rubygem-rake rubygem-rspec rubygem-minitest rubygem-simplecov"),
        (Pacman, "ruby ruby-bundler ruby-rake ruby-rspec ruby-minitest ruby-simplecov"),
    ],
};

pub const RESOURCE_COMPILER: Need = Need {
    what: "llvm-rc, which the app's build script runs for Windows",
    is_met: || is_installed("llvm-rc"),
    packages: &[(Apt, "llvm"), (Dnf, "llvm"), (Pacman, "llvm")],
};

pub const WINE: Need = Need {
    what: "Wine and a C compiler for Windows",
    is_met: || ["wine", "wineserver", "x86_64-w64-mingw32-gcc"].into_iter().all(is_installed),
    packages: &[
        // Without the preloader the heap can land on an address that Wine needs, and a start fails at random.
        (Apt, "wine wine64 wine64-preloader gcc-mingw-w64-x86-64-win32"),
        (Dnf, "wine mingw64-gcc"),
        (Pacman, "wine mingw-w64-gcc"),
    ],
};

impl Manager {
    fn find() -> Option<Self> {
        let managers =
            [("apt-get", Apt), ("dnf", Dnf), ("pacman", Pacman), ("brew", Brew), ("winget", Winget)];
        managers.into_iter().find(|(program, _)| is_installed(program)).map(|(_, manager)| manager)
    }

    fn lines(self, packages: &str, is_root: bool) -> Vec<String> {
        let sudo = if is_root { "" } else { "sudo " };
        match self {
            Apt => vec![
                format!("{sudo}apt-get update -qq"),
                format!(
                    "{sudo}env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends {packages}"
                ),
            ],
            Dnf => vec![format!("{sudo}dnf install -y {packages}")],
            Pacman => vec![format!("{sudo}pacman -S --needed --noconfirm {packages}")],
            Brew => vec![format!("brew install {packages}")],
            Winget => packages.split(' ').map(|id| format!("winget install --exact --id {id}")).collect(),
        }
    }
}

/// Says what is missing, then installs it.
pub fn provide(needs: &[&Need]) -> Result<()> {
    // A package manager refuses to run twice at once, and two tasks may run side by side.
    let lock = File::create(project::target()?.join("system-packages.lock"))?;
    lock.lock()?;
    let missing: Vec<_> = needs.iter().filter(|need| !(need.is_met)()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let by_hand = |need: &Need| format!("Install this, then run the command again: {}", need.what);
    let manager = Manager::find().with_context(|| by_hand(missing[0]))?;
    let mut packages = Vec::new();
    eprintln!("These system packages will be installed:");
    for need in &missing {
        let (_, names) = need.packages.iter().find(|(m, _)| *m == manager).with_context(|| by_hand(need))?;
        eprintln!("  {names} ({})", need.what);
        packages.push(*names);
    }
    let is_root = command("id", ["-u"]).read().is_ok_and(|id| id.trim() == "0");
    let mut commands: Vec<Command> =
        manager.lines(&packages.join(" "), is_root).iter().map(|l| words(l)).collect();
    commands.iter_mut().try_for_each(Run::run)?;
    for need in missing {
        ensure!(
            (need.is_met)(),
            "Still not found: {}. Open a new terminal, or install it by hand.",
            need.what
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sudo_is_used_only_where_it_is_needed() {
        assert_eq!(Dnf.lines("a b", false), ["sudo dnf install -y a b"]);
        assert_eq!(Dnf.lines("a b", true), ["dnf install -y a b"]);
        assert_eq!(Brew.lines("a b", false), ["brew install a b"]);
    }
}
