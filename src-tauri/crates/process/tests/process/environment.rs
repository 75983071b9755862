use umpire_process::{Spawn, adopt_login_shell_path, find_program};

use crate::{capture, in_own_process, script};

const FROM_THE_DESKTOP: &str = r#"export HOME="$FOLDER" SHELL=/bin/sh PATH=/usr/bin:/bin"#;

#[tokio::test]
async fn the_window_finds_an_agent_and_its_interpreter_that_only_the_profile_adds() {
    let fill = |home: &std::path::Path| {
        let profile = "echo Welcome; printf 'PATH=/banner'; echo oops >&2\nPATH=\"$HOME/tools:$PATH\"\n";
        std::fs::write(home.join(".profile"), profile).unwrap();
        script(&home.join("tools/agent"), "exec its-interpreter");
        script(&home.join("tools/its-interpreter"), "echo ready");
    };
    if in_own_process(FROM_THE_DESKTOP, fill).is_some() {
        assert!(find_program("agent").unwrap_err().to_string().ends_with("Searched: /usr/bin:/bin"));
        adopt_login_shell_path().await;
        assert_eq!(Spawn::new("agent").output(b"").await.unwrap().stdout, b"ready\n");
        assert_eq!(capture(Spawn::shell("agent")).await.excerpt, "ready\n");
    }
}

#[tokio::test]
async fn a_profile_that_fails_leaves_the_inherited_path() {
    if in_own_process(FROM_THE_DESKTOP, |home| std::fs::write(home.join(".profile"), "exit 1\n").unwrap())
        .is_some()
    {
        adopt_login_shell_path().await;
        assert_eq!(umpire_process::search_path(), "/usr/bin:/bin");
    }
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn an_appimages_variables_stay_out_of_children() {
    let set_up = r#"M="$FOLDER"; export APPDIR="$M" LD_LIBRARY_PATH="$M/usr/lib:/opt/x" PYTHONHOME="$M/usr" PATH="$M/usr/bin:/usr/bin:/bin""#;
    if in_own_process(set_up, |_| ()).is_some() {
        let line = "echo ${APPDIR-unset} ${PYTHONHOME-unset} $LD_LIBRARY_PATH $PATH";
        assert_eq!(capture(Spawn::shell(line)).await.excerpt, "unset unset /opt/x /usr/bin:/bin\n");
    }
}

#[tokio::test]
async fn an_inherited_secret_is_masked() {
    if in_own_process("export SHOP_TOKEN=not-a-real-token", |_| ()).is_some() {
        assert_eq!(capture(Spawn::shell("echo $SHOP_TOKEN")).await.excerpt, "[SHOP_TOKEN hidden]\n");
    }
}
