use std::{path::Path, process::Command};

use umpire_process::{Child, Ending, Meter, Spawn, enclosing_run, exit_code, stop_marked};

use crate::{capture, folder, in_own_process, script, until, written};

/// Starts one descendant of each kind, and writes their ids to `pids`.
const FAMILY: &str = r#"
note='echo $$ >> started; exec sleep 600'
leave='use POSIX; setsid(); exec @ARGV'
sh -c "$note" &
sh -c "trap '' TERM; $note" &
sh -c 'echo $$ >> started; kill -STOP $$' &
(env -i sh -c "$note" &)
(perl -e "$leave" sh -c "$note" &)
env -i perl -e "$leave" sh -c "trap '' TERM; $note" &
echo $$ >> started
until [ $(wc -l < started) = 7 ]; do sleep 0.01; done
mv started pids
wait"#;

pub fn marker() -> String {
    format!("{}-{:?}", std::process::id(), std::thread::current().id())
}

/// Asks `ps`, so that the code under test is not its own witness.
fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

async fn pids(folder: &Path) -> Vec<String> {
    let pids: Vec<String> = written(&folder.join("pids")).await.lines().map(Into::into).collect();
    assert!(pids.iter().all(|pid| is_alive(pid)));
    pids
}

async fn start_family(folder: &Path, marker: &str) -> (Child, Vec<String>) {
    let child = Spawn::shell(FAMILY).cwd(folder).marker(marker).start().unwrap();
    (child, pids(folder).await)
}

#[track_caller]
fn assert_gone(pids: &[String]) {
    assert_eq!(pids.iter().filter(|pid| is_alive(pid)).collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
async fn stop_ends_every_descendant_and_nothing_else() {
    let (ours, theirs) = (folder(), folder());
    let (mut child, pids) = start_family(ours.path(), &marker()).await;
    let (_other_player, others) = start_family(theirs.path(), &marker()).await;
    child.stop().await;
    assert_gone(&pids);
    assert!(others.iter().all(|pid| is_alive(pid)));
}

#[tokio::test]
async fn dropping_a_child_ends_every_descendant() {
    let folder = folder();
    let (child, pids) = start_family(folder.path(), &marker()).await;
    drop(child);
    assert_gone(&pids);
}

#[tokio::test]
async fn a_process_is_asked_before_it_is_killed() {
    let folder = folder();
    let mut child = Spawn::shell("echo $$ > pids; exec sleep 600").cwd(folder.path()).start().unwrap();
    pids(folder.path()).await;
    child.stop().await;
    assert_eq!(exit_code(child.wait().await.unwrap()), 128 + 15);
}

#[tokio::test]
async fn after_a_crash_the_marker_finds_the_leftovers_and_no_namesake() {
    let (ours, theirs) = (folder(), folder());
    let (child, pids) = start_family(ours.path(), &marker()).await;
    let (_other_run, others) = start_family(theirs.path(), &format!("{}0", marker())).await;
    std::mem::forget(child);
    stop_marked(marker()).await;
    assert_gone(&pids);
    assert!(others.iter().all(|pid| is_alive(pid)));
}

#[tokio::test]
async fn a_command_that_leaves_children_on_its_pipe_returns_and_they_are_stopped() {
    let folder = folder();
    let line = "sleep 9999 & echo $!; perl -e 'use POSIX; setsid(); sleep 9999' & echo $!; exit 0";
    let captured = capture(Spawn::shell(line).cwd(folder.path())).await;
    assert_eq!(captured.ending, Ending::Exited(0));
    let pids: Vec<String> = captured.excerpt.lines().map(Into::into).collect();
    assert_eq!(pids.len(), 2);
    assert_gone(&pids);
}

#[tokio::test]
async fn the_meter_counts_the_processes_of_its_run() {
    let folder = folder();
    let (mut child, pids) = start_family(folder.path(), &marker()).await;
    let mut meter = Meter::new(marker());
    let whole = || Some(meter.sample()).filter(|usage| usage.processes as usize == pids.len());
    assert!(until("the meter to see all", whole).await.memory_bytes > 0);
    child.stop().await;
    assert_eq!(meter.sample().processes, 0);
}

#[test]
fn a_descendant_that_dropped_the_marker_is_still_known_as_one() {
    let set_up = r#"UMPIRE_RUN=r7 exec "$FOLDER/agent" "$0" --exact "$OWN_PROCESS_OF""#;
    if in_own_process(set_up, |folder| script(&folder.join("agent"), r#"env -u UMPIRE_RUN "$@"; exit"#))
        .is_some()
    {
        assert_eq!(enclosing_run().as_deref(), Some("r7"));
    }
}
