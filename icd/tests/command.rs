//! The command as a user runs it, beside the driver of the same build.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const VULCL: &str = env!("CARGO_BIN_EXE_vulcl");

/// A working directory with a space in its name, and a cache of its own.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(TempDir::with_prefix("a user ").unwrap())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(VULCL);
        command.args(arguments).current_dir(&self.0).env("VULCL_CACHE_DIR", self.0.path().join("cache"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn timeline(&self) -> Vec<Value> {
        let file: Value = serde_json::from_str(&self.read("vulcl-trace.json")).unwrap();
        file["traceEvents"].as_array().unwrap().clone()
    }
}

#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl From<Output> for Ran {
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: status.code().unwrap(), out: text(stdout), err: text(stderr) }
    }
}

/// What a report says of a check.
fn verdict<'a>(report: &'a str, check: &str) -> &'a str {
    report.lines().find_map(|line| line.strip_prefix(check)?.strip_prefix(' ')).expect(check).trim()
}

#[test]
fn run_passes_on_arguments_output_and_status() {
    let ran =
        User::new().run(&["run", "--", "sh", "-c", r#"printf '%s|' "$@"; exit 7"#, "sh", "a b", "--help"]);
    assert_eq!((ran.code, &*ran.out, &*ran.err), (7, "a b|--help|", ""));
}

#[test]
fn run_names_a_missing_program_or_device() {
    let ran = User::new().run(&["run", "no-such-program"]);
    assert!(ran.code == 127 && ran.err.contains("no-such-program"), "{ran:?}");
    let ran = User::new().run(&["run", "--device", "abacus", "--", "echo", "started"]);
    assert!(ran.code == 1 && ran.out.is_empty() && ran.err.contains("no device matches `abacus`"), "{ran:?}");
}

#[test]
fn devices_lists_the_first_device() {
    let ran = User::new().run(&["devices"]);
    assert!(ran.code == 0 && ran.out.starts_with("0: ") && ran.out.contains("OpenCL 3.1"), "{ran:?}");
}

#[test]
fn doctor_passes_a_working_driver() {
    let ran = User::new().run(&["run", VULCL, "doctor"]);
    assert!(ran.code == 0 && ran.out.contains("built and ran a kernel"), "{ran:?}");
}

#[test]
fn doctor_fails_on_each_fault_and_names_it() {
    for (setting, finding) in [
        ("VK_DRIVER_FILES=/nowhere.json", "FAULT    Vulkan"),
        ("OCL_ICD_VENDORS=/nowhere", "FAULT    registration"),
        ("VULCL_SPIRV_VAL=/nowhere", "FAULT    spirv-val"),
        ("VULCL_CLSPV=/nowhere", "FAULT    clspv"),
        ("VULCL_CLSPV=false", "the build failed"),
        ("VULCL_DEVICE=abacus", "FAULT    devices"),
    ] {
        let ran = User::new().run(&[
            "run",
            "env",
            "-u",
            "OCL_ICD_FILENAMES",
            "VULCL_COMPILER=clspv",
            setting,
            VULCL,
            "doctor",
        ]);
        assert!(
            ran.code == 1 && ran.out.contains(finding) && ran.out.contains("To mend it"),
            "{setting}: {ran:?}"
        );
    }
}

#[test]
fn doctor_names_an_unusable_loader_and_still_tries_the_driver() {
    let user = User::new();
    user.write("libOpenCL.so.1", "not a library");
    let ran = Ran::from(user.command(&["doctor"]).env("LD_LIBRARY_PATH", user.0.path()).output().unwrap());
    assert!(
        ran.code == 1 && ran.out.contains("FAULT    loader") && ran.out.contains("ran a kernel"),
        "{ran:?}"
    );
}

#[test]
fn doctor_needs_only_clang_by_default() {
    let doctor = |setting| User::new().run(&["run", "env", "-u", "VULCL_COMPILER", setting, VULCL, "doctor"]);
    let ran = doctor("VULCL_CLSPV=/nowhere");
    assert!(ran.code == 0 && ran.out.contains("ran a kernel"), "{ran:?}");
    let ran = doctor("VULCL_CLANG=/nowhere");
    assert!(
        ran.code == 1 && ran.out.contains("FAULT    clang") && ran.out.contains("install clang"),
        "{ran:?}"
    );
}

#[test]
fn doctor_only_warns_of_a_broken_cache_or_a_misspelt_setting() {
    let ran =
        User::new().run(&["run", "env", "VULCL_CACHE_DIR=/dev/null/cache", "VULCL_LOGS=1", VULCL, "doctor"]);
    assert!(
        ran.code == 0 && ran.out.contains("warning  cache") && ran.out.contains("VULCL_LOGS is no setting"),
        "{ran:?}"
    );
}

#[test]
fn report_passes_a_working_device() {
    let user = User::new();
    let ran = user.run(&["report"]);
    let report = user.read("vulcl-report.txt");
    assert!(ran.code == 0 && report.contains(" passed, 0 failed"), "{ran:?}");
    for check in ["doctor", "transfers", "float-rounding", "case/long_loop"] {
        assert_eq!(verdict(&report, check), "ok");
    }
}

#[test]
fn report_outlives_a_crash_and_a_hang_and_passes_neither_them_nor_a_wrong_value() {
    let user = User::new();
    // A compiler that spoils three cases, which it knows by their comments.
    let script = r#"#!/bin/sh
for word; do case $word in *.cl) source=$word ;; esac; done
grep -qs 'Two million iterations' "$source" && sleep 100
grep -qs 'A loop with two entries' "$source" && kill -ABRT $PPID
grep -qs 'subtracting a constant' "$source" && sed -i 's/out\[/out[1 + /' "$source"
exec "$REAL_CLANG" "$@"
"#;
    user.write("clang", script);
    let clang = user.0.path().join("clang");
    fs::set_permissions(&clang, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = user.command(&[
        "report",
        "--seconds=10",
        "-o",
        "r.txt",
        "long_loop",
        "goto",
        "last_element",
        "zero_sign",
        "atomics_64",
    ]);
    command
        .env("VULCL_CLANG", clang)
        .env("REAL_CLANG", program_builder::usable_clang().unwrap())
        .env("VULCL_MASK", "int64");
    let (ran, report) = (Ran::from(command.output().unwrap()), user.read("r.txt"));
    assert!(ran.code == 1 && report.contains("3 passed, 3 failed, 1 skipped"), "{ran:?}");
    assert_eq!(verdict(&report, "case/atomics_64"), "skipped");
    assert_eq!(verdict(&report, "case/goto_into_loop"), "CRASHED with signal 6");
    assert_eq!(verdict(&report, "case/last_element"), "FAILED");
    assert!(report.contains("the output's hash is"), "{report}");
    assert_eq!(verdict(&report, "case/long_loop"), "STOPPED after 10 s");
    assert_eq!(verdict(&report, "case/zero_sign"), "ok");
}

#[test]
fn report_names_a_missing_device_check_or_folder() {
    let user = User::new();
    for (argument, cause) in [
        ("--device=abacus", "no device matches `abacus`"),
        ("abacus", "no check has `abacus`"),
        ("--output=nowhere/r.txt", "nowhere/r.txt: No such file"),
    ] {
        let ran = user.run(&["report", argument]);
        assert!(ran.code == 1 && (ran.out.contains(cause) || ran.err.contains(cause)), "{ran:?}");
    }
}

#[test]
fn compile_finds_neighbours_and_shows_bindings_and_the_cache_is_counted_and_cleared() {
    let user = User::new();
    user.write("my \"src\"/step.h", "#define STEP (2 * UNIT)\r\n");
    user.write(
        "my \"src\"/k.cl",
        "\u{feff}#include \"step.h\"\r\nkernel void bump(global int *cells) { *cells += STEP; }",
    );
    user.write("cache/notes.txt", "not ours");
    let ran = user.run(&["compile", "my \"src\"/k.cl", "--options", "-DUNIT=3", "--bindings", "--spirv"]);
    assert!(ran.code == 0 && ran.out.contains("kernel bump") && ran.out.contains("OpEntryPoint"), "{ran:?}");
    assert!(ran.out.lines().any(|line| line.contains("cells") && line.contains("push constants")), "{ran:?}");
    assert!(user.0.path().join("my \"src\"/k.bin").is_file());

    assert!(!user.run(&["cache"]).out.starts_with("0 entries"));
    assert_eq!(user.run(&["cache", "clear"]).code, 0);
    assert!(user.run(&["cache", "size"]).out.starts_with("0 entries"));
    assert!(user.0.path().join("cache/notes.txt").is_file());
}

#[test]
fn a_failed_compile_gives_the_line_and_harms_no_file() {
    let user = User::new();
    user.write("k.cl", "kernel void k() {\n  oops;\n}");
    user.write("k.bin", "older");
    let ran = user.run(&["compile", "k.cl"]);
    assert!(ran.code == 1 && ran.err.contains(":2:") && ran.err.contains("oops"), "{ran:?}");
    assert_eq!(fs::read(user.0.path().join("k.bin")).unwrap(), b"older");
    let ran = user.run(&["compile", "k.bin"]);
    assert!(ran.code == 1 && ran.err.contains("is the source itself"), "{ran:?}");
}

#[test]
fn trace_keeps_overlapping_events_apart_and_sums_by_kernel() {
    let user = User::new();
    let event = |cat, ts, dur| json!({"name": "saxpy", "cat": cat, "ph": "X", "ts": ts, "dur": dur, "pid": 9, "tid": 9, "args": {"kernel": true}});
    let events = [event("device", 0, 2000), event("device", 1000, 4000), event("pipeline", 0, 500)];
    user.write("events", &format!("{}\n{}\n{}\n{{\"name\":\"cut", events[0], events[1], events[2]));
    let ran = user.run(&["trace", "sh", "-c", r#"cp events "$VULCL_TRACE/9.jsonl"; exit 3"#]);
    assert_eq!((ran.code, &*ran.out), (3, ""));
    let row = ran.err.lines().find(|line| line.starts_with("saxpy")).unwrap();
    assert_eq!(
        Vec::from_iter(row.split_whitespace()),
        ["saxpy", "2", "6.000", "3.000", "4.000", "1", "0.500"]
    );
    let mut tracks = Vec::from_iter(
        user.timeline().iter().filter(|event| event["ph"] == "X").map(|event| event["tid"].as_u64()),
    );
    tracks.dedup();
    assert_eq!(tracks.len(), 3);
}

#[test]
fn trace_shows_each_stage_of_a_real_launch() {
    let user = User::new();
    let ran = user.run(&["trace", VULCL, "doctor"]);
    assert!(ran.code == 0 && ran.err.lines().any(|line| line.starts_with("square ")), "{ran:?}");
    let timeline = user.timeline();
    for category in ["compile", "pipeline", "submit", "device"] {
        assert!(timeline.iter().any(|event| event["cat"] == category), "no {category} in {timeline:?}");
    }
    // lavapipe compiles a pipeline at its first dispatch, which takes far longer than this kernel.
    let of_square = |flag: &str| {
        let events = timeline.iter().filter(|event| event["name"] == "square" && event["args"][flag] == true);
        Vec::from_iter(events.map(|event| event["dur"].as_f64().unwrap()))
    };
    let (compiles, launches) = (of_square("deferred"), of_square("kernel"));
    assert!(compiles.len() == 1 && launches.len() == 1 && launches[0] < compiles[0], "{timeline:?}");
}

#[test]
fn the_manual_has_the_table_of_settings() {
    let mut table = String::from("| variable | default | meaning |\n|---|---|---|\n");
    for settings::Description { variable, default, meaning } in settings::TABLE {
        table += &format!("| `{variable}` | {default} | {meaning} |\n");
    }
    let manual =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/settings.md")).unwrap();
    assert!(manual.contains(&format!("\n{table}\n")), "docs/settings.md must have this table:\n\n{table}");
}
