use std::process::Command;
use std::time::{Duration, Instant};

use toolchain::ErrorKind;
use toolchain::process::{Ending, Finished, Limits, run};

const LIMITS: Limits = Limits { time: Duration::from_secs(60), memory_bytes: 1 << 30 };

fn shell(script: &str, limits: Limits) -> Finished {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    run(command, limits).unwrap()
}

/// An orphan stays a zombie where nothing reaps it, but it no longer runs.
fn assert_ends(pid: &str) {
    let running = || {
        std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z"))
    };
    let start = Instant::now();
    while running() {
        assert!(start.elapsed() < Duration::from_secs(20), "process {pid} still runs");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn each_ending_is_told_apart() {
    let finished = shell("echo out; echo err >&2; exit 3", LIMITS);
    assert_eq!((finished.ending, finished.messages.as_str()), (Ending::Exited(3), "out\nerr\n"));
    assert_eq!(shell("kill -SEGV $$", LIMITS).ending, Ending::Signalled(11));
    assert_eq!(run(Command::new("/no/such/tool"), LIMITS).unwrap_err().kind, ErrorKind::NoCompiler);
}

#[test]
fn a_hang_is_stopped_with_its_children() {
    let limits = Limits { time: Duration::from_secs(1), ..LIMITS };
    let finished = shell("sleep 600 >/dev/null 2>&1 & echo $!; exec >&- 2>&-; wait", limits);
    assert_eq!(finished.ending, Ending::TimedOut(limits.time));
    assert_ends(&finished.messages);
}

#[test]
fn a_child_that_is_left_behind_neither_delays_nor_survives() {
    let finished = shell("sleep 600 & echo $!", LIMITS);
    assert_eq!(finished.ending, Ending::Exited(0));
    assert_ends(&finished.messages);
}

#[test]
fn memory_and_messages_are_limited() {
    assert_eq!(shell("sleep 1; ulimit -v", LIMITS).messages, "1048576\n");
    let flood = shell("yes | head -c 5000000", LIMITS);
    assert_eq!((flood.ending, flood.messages.len()), (Ending::Exited(0), 1 << 20));
}

#[test]
fn threads_get_their_own_results() {
    std::thread::scope(|scope| {
        for number in 0..16 {
            scope.spawn(move || {
                let finished = shell(&format!("echo $$; exit {number}"), LIMITS);
                assert_eq!(finished.ending, Ending::Exited(number));
                assert!(
                    !std::fs::exists(format!("/proc/{}", finished.messages.trim())).unwrap(),
                    "a zombie is left"
                );
            });
        }
    });
}
