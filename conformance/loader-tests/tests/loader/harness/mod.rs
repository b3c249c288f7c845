//! Runs each test in a process of its own, once for each of its configurations, under Vulkan's validation layer.
//!
//! The driver is the one that `OCL_ICD_VENDORS` names. A test fails if its process prints anything, which covers
//! validation messages, and if it leaks its context. Names are `configuration::module::test`, so the usual filters
//! pick any of the three. The binary needs only `libfault_layer.so` beside it.
//!
//! | variable | meaning |
//! |---|---|
//! | `VULCL_TEST_VALIDATION=0` | run without the validation layer |
//! | `VULCL_TEST_SECONDS` | the time limit of each process (120) |
//! | `VULCL_TEST_FAULT_POINTS` | how many calls of each Vulkan function get a fault (3) |
//! | `VULCL_TEST_SPECIAL_COUNT` | how many random kernels are run with and without special pipelines (80) |
//! | `VULCL_TEST_LITMUS_ROUNDS`, `VULCL_TEST_RELAXED` | launches of each litmus test (4), and with 1, no order |
//! | `VULCL_TEST_MODEL_COUNT`, `VULCL_TEST_MODEL_SEED` | how many random programs run (200), and the first seed (0) |

pub mod config;
mod fixture;
pub mod process;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Trial};

pub use fixture::*;

/// What test modules import.
pub mod prelude {
    pub use std::ptr::{null, null_mut};

    pub use cl_client::sys::*;
    pub use cl_client::*;

    pub use super::config::*;
    pub use super::fixture::*;
    pub(crate) use super::tests;
    pub use super::{Outcome, Skipped, Test};
}

pub struct Test {
    pub path: &'static str,
    pub configs: &'static [config::Config],
    pub body: fn() -> Outcome,
}

/// Why a test does not apply. It is then reported as ignored.
pub struct Skipped(pub String);

pub type Outcome = Result<(), Skipped>;

/// `?` on a failed OpenCL call fails the test at that line.
impl From<cl_client::Error> for Skipped {
    #[track_caller]
    fn from(error: cl_client::Error) -> Self {
        panic!("{error}")
    }
}

/// Lists a module's tests, each after the configurations that it runs in.
macro_rules! tests {
    ($($configs:expr => $($body:ident),+;)+) => {
        pub const TESTS: &[Test] =
            &[$($(Test { path: concat!(module_path!(), "::", stringify!($body)), configs: $configs, body: $body },)+)+];
    };
}
pub(crate) use tests;

pub fn run(modules: &[&'static [Test]]) -> ExitCode {
    let tests = modules.iter().copied().flatten();
    if let Some(path) = process::chosen_test() {
        return process::run_here(tests.into_iter().find(|test| test.path == path).expect("the test exists"));
    }
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let trials =
        tests.flat_map(|test| test.configs.iter().map(move |config| (test, config))).map(|(test, config)| {
            let name = format!("{}::{}", config.name, test.path.trim_start_matches("loader::"));
            let mut command = process::command(test, config, scratch.path());
            Trial::ignorable_test(name, move || match process::verdict(&command.output()?)? {
                Ok(()) => Ok(Completion::Completed),
                Err(Skipped(reason)) => Ok(Completion::ignored_with(reason)),
            })
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
