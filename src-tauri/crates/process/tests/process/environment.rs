use umpire_process::{Spawn, adopt_login_shell, find_program};

use crate::{capture, in_own_process, script};

const FROM_THE_DESKTOP: &str = r#"unset TERM; export HOME="$FOLDER" SHELL=/bin/sh PATH=/usr/bin:/bin"#;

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
        adopt_login_shell().await;
        assert_eq!(Spawn::new("agent").output(b"").await.unwrap().stdout, b"ready\n");
        assert_eq!(capture(Spawn::shell("agent")).await.excerpt, "ready\n");
    }
}

#[tokio::test]
async fn the_window_gets_the_keys_proxies_and_java_home_of_the_profile_and_masks_them() {
    let profile = "echo SHOP_MODE=banner\nexport SHOP_KEY=not-a-real-key JAVA_HOME='/opt/my\njdk' CI=false \
        SHOP_PROXY=http://me:not-a-password@proxy.example SHOP_MODE=profile SHOP_PORT=1 UMPIRE_LOG=debug\n";
    let set_up = format!("{FROM_THE_DESKTOP} SHOP_MODE=inherited; unset JAVA_HOME UMPIRE_LOG CI");
    if in_own_process(&set_up, |home| std::fs::write(home.join(".profile"), profile).unwrap()).is_some() {
        adopt_login_shell().await;
        assert_eq!(umpire_process::variable("JAVA_HOME").unwrap(), "/opt/my\njdk");
        let line = "echo $SHOP_KEY $SHOP_PROXY $SHOP_MODE $SHOP_PORT $CI ${UMPIRE_LOG-unset}";
        assert_eq!(
            capture(Spawn::shell(line).env("SHOP_PORT", "2")).await.excerpt,
            "[SHOP_KEY hidden] http://me:[SHOP_PROXY hidden]@proxy.example inherited 2 true unset\n"
        );
    }
}

#[tokio::test]
async fn a_profile_that_fails_leaves_the_inherited_path() {
    if in_own_process(FROM_THE_DESKTOP, |home| std::fs::write(home.join(".profile"), "exit 1\n").unwrap())
        .is_some()
    {
        adopt_login_shell().await;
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
