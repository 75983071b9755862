use umpire_process::{Spawn, SpawnError};

use crate::{PATIENCE, folder};

/// npm installs both `agent`, a shell script, and `agent.cmd`.
#[tokio::test]
async fn a_shim_in_a_folder_with_a_space_gets_its_prompt_unchanged() {
    let folder = folder();
    #[cfg(unix)]
    crate::script(&folder.path().join("agent"), "cat");
    #[cfg(windows)]
    std::fs::write(folder.path().join("agent"), "#!/bin/sh\ncat\n").unwrap();
    std::fs::write(folder.path().join("agent.cmd"), "@more\r\n").unwrap();
    let inherited = umpire_process::search_path();
    let path =
        std::env::join_paths([folder.path().to_owned()].into_iter().chain(std::env::split_paths(&inherited)));
    let agent = Spawn::new("agent").env("PATH", path.unwrap());

    let name = agent.resolve().unwrap().file_name().unwrap().to_ascii_lowercase();
    assert_eq!(name, if cfg!(windows) { "agent.cmd" } else { "agent" });
    let prompt = "Say \" & %PATH%\r\nand $(stop)\r\n";
    let output = agent.output(prompt.as_bytes()).await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).trim_end(), prompt.trim_end());
}

#[tokio::test]
async fn each_reason_not_to_start_has_its_own_message() {
    let folder = folder();
    let missing = Spawn::new("no-such-agent").env("PATH", folder.path()).start().unwrap_err().to_string();
    assert!(
        missing.starts_with("`no-such-agent` was not found")
            && missing.ends_with(folder.path().to_str().unwrap())
    );
    let homeless = Spawn::shell("exit").cwd(folder.path().join("gone")).start();
    assert!(matches!(homeless, Err(SpawnError::NoFolder { .. })));
    std::fs::write(folder.path().join("notes.txt"), "").unwrap();
    let unfit = Spawn::new("./notes.txt").cwd(folder.path()).start().unwrap_err().to_string();
    assert!(unfit.contains("could not be started"), "{unfit}");
    assert!(matches!(Spawn::words("  "), Err(SpawnError::EmptyCommand)));
    assert!(matches!(Spawn::words("agent \"a"), Err(SpawnError::UnclosedQuote { .. })));
}

#[tokio::test]
async fn a_program_that_ignores_its_input_still_gives_its_exit_code() {
    let (spawn, input) = (Spawn::shell("exit 4"), vec![b'x'; 1 << 20]);
    let output = tokio::time::timeout(PATIENCE, spawn.output(&input)).await.unwrap().unwrap();
    assert_eq!(output.status.code(), Some(4));
}

#[tokio::test]
#[cfg(unix)]
async fn large_input_and_output_pass_whole() {
    let input: Vec<u8> = (0..8 << 20).map(|at: u32| at.to_le_bytes()[1]).collect();
    assert!(Spawn::new("cat").output(&input).await.unwrap().stdout == input);
}

#[tokio::test]
#[cfg(unix)]
async fn a_daemon_that_holds_the_pipes_does_not_hold_up_a_short_command() {
    let marker = crate::stopping::marker();
    let spawn = Spawn::shell("sleep 600 & echo done").marker(&marker);
    let output = tokio::time::timeout(PATIENCE, spawn.output(b"")).await;
    umpire_process::stop_marked(marker).await;
    assert_eq!(output.unwrap().unwrap().stdout, b"done\n");
}

#[tokio::test]
#[cfg(windows)]
async fn a_job_ends_the_grandchild_that_holds_a_file() {
    let folder = folder();
    let file = folder.path().join("held.txt");
    std::fs::write(folder.path().join("hold.cmd"), "@echo started\r\n@ping -n 9999 127.0.0.1\r\n").unwrap();
    let mut child = Spawn::shell("cmd /C hold.cmd >held.txt").cwd(folder.path()).start().unwrap();
    crate::until("the grandchild to start", || file.metadata().ok().filter(|file| file.len() > 0)).await;
    let exclusively = || {
        std::os::windows::fs::OpenOptionsExt::share_mode(std::fs::File::options().read(true), 0)
            .open(&file)
            .ok()
    };
    assert!(exclusively().is_none());
    child.stop().await;
    crate::until("the file to be free", exclusively).await;
}
