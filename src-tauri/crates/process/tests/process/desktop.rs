//! The desktop's own programs are stand-ins that write down their arguments.

use std::path::Path;

use umpire_process::KeepAwake;

use crate::{in_own_process, script, written};

const STAND_INS_FIRST: &str = r#"export PATH="$FOLDER/bin:$PATH""#;

#[tokio::test]
async fn the_machine_is_kept_awake_while_the_guard_lives() {
    let inhibitor = r#"echo "$1" > "$FOLDER/held"; for last; do :; done; "$last"; echo > "$FOLDER/released""#;
    let fill = |folder: &Path| {
        ["systemd-inhibit", "caffeinate"]
            .iter()
            .for_each(|name| script(&folder.join("bin").join(name), inhibitor))
    };
    let Some(folder) = in_own_process(STAND_INS_FIRST, fill) else { return };
    let awake = KeepAwake::new();
    assert_eq!(
        written(&folder.join("held")).await,
        if cfg!(target_os = "macos") { "-i" } else { "--what=idle:sleep" }
    );
    assert!(!folder.join("released").exists());
    drop(awake);
    written(&folder.join("released")).await;
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn documents_and_web_links_open_and_scripts_only_ever_show_as_text() {
    use umpire_process::{OpenError, open_file, open_link};
    let fill = |folder: &Path| {
        for name in ["xdg-open", "gtk-launch"] {
            script(&folder.join("bin").join(name), &format!(r#"echo {name} "$@" > "$FOLDER/opened""#));
        }
        script(&folder.join("bin/xdg-mime"), r#"cat "$FOLDER/editor""#);
        script(&folder.join("executable.txt"), "exit");
        for (name, text) in [("run.log", ""), ("tool.py", ""), ("editor", "editor.desktop\n")] {
            std::fs::write(folder.join(name), text).unwrap();
        }
        std::os::unix::fs::symlink("tool.py", folder.join("link.txt")).unwrap();
    };
    let Some(folder) = in_own_process(STAND_INS_FIRST, fill) else { return };
    let opened = async |result: Result<(), OpenError>| {
        result.unwrap();
        let line = written(&folder.join("opened")).await;
        std::fs::remove_file(folder.join("opened")).unwrap();
        line.replace(folder.to_str().unwrap(), ".")
    };
    for (name, expected) in [
        ("run.log", "xdg-open ./run.log"),
        ("tool.py", "gtk-launch editor.desktop ./tool.py"),
        ("link.txt", "gtk-launch editor.desktop ./tool.py"),
        ("executable.txt", "gtk-launch editor.desktop ./executable.txt"),
    ] {
        assert_eq!(opened(open_file(folder.join(name))).await, expected);
    }
    std::fs::remove_file(folder.join("editor")).unwrap();
    assert_eq!(opened(open_file(folder.join("tool.py"))).await, "xdg-open .");
    assert_eq!(opened(open_link("https://example.com/a?b&c")).await, "xdg-open https://example.com/a?b&c");
    assert!(matches!(open_link("file:///tool.py"), Err(OpenError::NotWebLink(_))));
    assert!(matches!(open_file(folder.join("gone.txt")), Err(OpenError::File { .. })));
}
