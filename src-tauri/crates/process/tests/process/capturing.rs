use std::time::Duration;

use umpire_process::{Capture, Ending, Spawn, SpawnError};

use crate::{PATIENCE, capture, folder, written};

fn shell(posix: &str, cmd: &str) -> Spawn {
    Spawn::shell(if cfg!(windows) { cmd } else { posix })
}

fn watcher() -> Spawn {
    shell("echo '3 passed'; sleep 9999", "echo 3 passed& ping -n 9999 127.0.0.1 >nul")
}

#[tokio::test]
async fn both_streams_arrive_in_order_with_the_exit_code() {
    let captured =
        capture(shell("echo a; echo b >&2; echo $CI; exit 3", "echo a& >&2 echo b& echo %CI%& exit 3")).await;
    assert_eq!((captured.ending, captured.excerpt.as_str()), (Ending::Exited(3), "a\nb\ntrue\n"));
    assert!(!captured.could_not_start());
}

#[tokio::test]
async fn a_command_that_watches_for_ever_times_out() {
    let folder = folder();
    let capture = Capture::new(folder.path().join("output.txt"), Duration::from_millis(300));
    assert_eq!(watcher().capture(capture).await.unwrap().ending, Ending::TimedOut);
}

#[tokio::test]
async fn output_reaches_the_file_while_the_command_runs_and_outlasts_a_cancel() {
    let folder = folder();
    let file = folder.path().join("new/output.txt");
    let capture = Capture::new(&file, PATIENCE);
    let (cancel, watcher) = (capture.cancel.clone(), watcher());
    let (captured, ()) = tokio::join!(watcher.capture(capture), async {
        written(&file).await;
        cancel.cancel();
    });
    let captured = captured.unwrap();
    assert_eq!((captured.ending, captured.excerpt.lines().next()), (Ending::Cancelled, Some("3 passed")));
}

#[tokio::test]
async fn a_missing_command_is_told_from_a_failing_one() {
    let captured = capture(Spawn::shell("no-such-test-runner")).await;
    assert!(captured.could_not_start(), "{captured:?}");
}

#[tokio::test]
async fn a_secret_that_only_the_child_has_is_masked_everywhere() {
    let folder = folder();
    let file = folder.path().join("output.txt");
    let (sender, shown) = std::sync::mpsc::channel();
    let on_text = Box::new(move |text: &str| sender.send(text.to_owned()).unwrap());
    let spawn =
        shell("echo key $SHOP_API_KEY", "echo key %SHOP_API_KEY%").env("SHOP_API_KEY", "not-a-real-key");
    let captured =
        spawn.capture(Capture { on_text: Some(on_text), ..Capture::new(&file, PATIENCE) }).await.unwrap();
    for text in [captured.excerpt, std::fs::read_to_string(file).unwrap(), shown.iter().collect()] {
        assert_eq!(text, "key [SHOP_API_KEY hidden]\n");
    }
}

#[tokio::test]
async fn an_output_file_that_cannot_be_written_is_named() {
    let folder = folder();
    let error = watcher().capture(Capture::new(folder.path(), PATIENCE)).await.unwrap_err();
    assert!(matches!(error, SpawnError::Write { file, .. } if file == folder.path()));
}

#[tokio::test]
#[cfg(unix)]
async fn a_command_that_reads_its_input_finds_it_closed() {
    assert_eq!(capture(Spawn::shell("cat; echo done")).await.excerpt, "done\n");
}

#[tokio::test]
#[cfg(unix)]
async fn a_character_written_byte_by_byte_stays_whole() {
    let bytes = ["测试 ✓ 🙂".as_bytes(), b"\xff\nnext\n"].concat();
    let line: String = bytes.iter().map(|byte| format!("printf '\\{byte:03o}'; sleep 0.01; ")).collect();
    assert_eq!(capture(Spawn::shell(line)).await.excerpt, "测试 ✓ 🙂\u{fffd}\nnext\n");
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn a_gigabyte_of_output_fits_in_128_mib_of_memory() {
    let Some(folder) = crate::in_own_process("ulimit -d 131072", |_| ()) else { return };
    let file = folder.join("output.txt");
    // Most of it is lines, and the rest one line that is larger than the memory.
    let line = "echo first; yes $(printf %099d 0) | head -c 800000000; head -c 200000000 /dev/zero | tr '\\0' x; \
                echo; echo 1 failed; exit 1";
    let captured = Spawn::shell(line).capture(Capture::new(&file, 5 * PATIENCE)).await.unwrap();
    assert_eq!(captured.ending, Ending::Exited(1));
    assert_eq!(file.metadata().unwrap().len(), 1_000_000_016);
    let excerpt = captured.excerpt;
    assert!(excerpt.len() <= umpire_process::EXCERPT_LIMIT);
    assert!(excerpt.starts_with("first\n") && excerpt.ends_with("x\n1 failed\n"));
    assert!(excerpt.contains(&format!("the full output is in {}", file.display())));
}
