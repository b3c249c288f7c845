//! A test's process: how it is started, what it does, and how its end is read.

use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, Output};

use super::config::Config;
use super::{Outcome, Skipped, Test};

const CHOSEN_TEST: &str = "VULCL_TEST_CHOSEN";
const REPEATED: &str = "VULCL_TEST_REPEATED";
const SKIPPED: u8 = 77;

const VALIDATION: &[(&str, &str)] = &[
    ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
    ("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true"),
    ("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true"),
    ("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,warn,perf"),
    ("VK_KHRONOS_VALIDATION_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG"),
    // A message must never be left out because an earlier run checked the same shader.
    ("VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING", "false"),
];

pub fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.trim().parse().expect(variable))
}

pub fn validates() -> bool {
    number("VULCL_TEST_VALIDATION", 1) != 0
}

pub fn chosen_test() -> Option<String> {
    std::env::var(CHOSEN_TEST).ok()
}

fn this_program() -> Command {
    Command::new(std::env::current_exe().expect("the test binary has a path"))
}

pub fn command(test: &Test, config: &Config, scratch: &Path) -> Command {
    let mut command = this_program();
    for setting in ["VULCL_COMPILER", "VULCL_BINDING", "VULCL_STAGING", "VULCL_MASK", "VULCL_SPECIALISE"] {
        command.env_remove(setting);
    }
    command.env(CHOSEN_TEST, test.path).env("TMPDIR", scratch).envs(config.settings.iter().copied());
    if std::env::var_os("VULCL_CACHE_DIR").is_none() {
        command.env("VULCL_CACHE_DIR", scratch.join("cache"));
    }
    if validates() {
        command.envs(VALIDATION.iter().copied());
    }
    command
}

/// Gives the process its full time again. The signal that ends it is how a hang shows.
pub fn restart_clock() {
    // SAFETY: `alarm` touches no memory.
    unsafe { libc::alarm(number("VULCL_TEST_SECONDS", 120) as u32) };
}

pub fn run_here(test: &Test) -> ExitCode {
    restart_clock();
    // Unwinding would wait for commands that may never end, and a callback cannot unwind at all.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        // SAFETY: `_exit` touches no memory.
        unsafe { libc::_exit(1) }
    }));
    match (test.body)() {
        Ok(()) => ExitCode::SUCCESS,
        Err(Skipped(reason)) => {
            print!("{reason}");
            SKIPPED.into()
        }
    }
}

pub fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stderr[..], &output.stdout].concat()).into()
}

/// The error says how the process failed.
pub fn verdict(output: &Output) -> Result<Outcome, String> {
    let text = printed(output);
    match (output.status.code(), output.status.signal()) {
        (Some(0), _) if text.is_empty() => Ok(Ok(())),
        (Some(code), _) if code == i32::from(SKIPPED) && !text.contains('\n') => Ok(Err(Skipped(text))),
        (_, Some(libc::SIGALRM)) => Err(format!("it ran out of time\n{text}")),
        _ => Err(format!("{}, and it printed:\n{text}", output.status)),
    }
}

/// Runs the current test in a further process, where [`is_repeat`] is true.
pub fn repeat() -> Command {
    restart_clock();
    let mut command = this_program();
    command.env(REPEATED, "1");
    command
}

/// Fails unless the repeat passes.
#[track_caller]
pub fn pass(repeat: &mut Command) {
    assert!(verdict(&repeat.output().unwrap()).unwrap().is_ok(), "the repeat was skipped");
}

pub fn is_repeat() -> bool {
    std::env::var_os(REPEATED).is_some()
}

/// Sets a variable for the driver or the Vulkan loader, before the test's first OpenCL call.
pub fn set_env(variable: &str, value: impl AsRef<OsStr>) {
    let threads = std::fs::read_dir("/proc/self/task").expect("procfs").count();
    assert_eq!(threads, 1, "the environment is set while the process has one thread");
    // SAFETY: no other thread can be reading the environment.
    unsafe { std::env::set_var(variable, value) }
}

/// Puts the fault layer between the driver and the validation layer, for this process and its repeats.
pub fn add_fault_layer() {
    let library =
        std::env::current_exe().expect("the test binary has a path").with_file_name("libfault_layer.so");
    assert!(library.exists(), "{} is missing", library.display());
    let manifest = serde_json::json!({ "file_format_version": "1.1.2", "layer": {
        "name": fault_layer::NAME, "type": "GLOBAL", "library_path": library,
        "api_version": "1.4.0", "implementation_version": "1", "description": "Faults for vulcl's tests",
    }});
    let folder = super::folder_with(&[("faults.json", &manifest.to_string())]);
    let prepend = |variable: &str, first: &str| match std::env::var(variable) {
        Ok(rest) => set_env(variable, format!("{first}:{rest}")),
        Err(_) => set_env(variable, first),
    };
    // Where `VK_LAYER_PATH` is set, the loader ignores the other.
    let paths =
        if std::env::var_os("VK_LAYER_PATH").is_some() { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" };
    prepend(paths, &folder.to_string_lossy());
    prepend("VK_INSTANCE_LAYERS", fault_layer::NAME);
}
