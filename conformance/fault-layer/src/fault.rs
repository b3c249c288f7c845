//! Decides which call fails.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use ash::vk;

use crate::{CALL_LOG, INJECT, INJECTED, SLOW_PIPELINES};

struct Plan {
    function: String,
    nth: u64,
    result: vk::Result,
}

static PLAN: LazyLock<Option<Plan>> = LazyLock::new(|| {
    let text = std::env::var(INJECT).ok()?;
    let plan = || match text.split(':').collect::<Vec<_>>()[..] {
        [function, nth, result] => Some(Plan {
            function: function.into(),
            nth: nth.parse().ok()?,
            result: vk::Result::from_raw(result.parse().ok()?),
        }),
        _ => None,
    };
    Some(plan().unwrap_or_else(|| panic!("{INJECT}={text} is not FUNCTION:N:RESULT")))
});
static CALLS: AtomicU64 = AtomicU64::new(0);
static PIPELINES: AtomicU64 = AtomicU64::new(0);

pub fn log(line: &str) {
    static LOG: LazyLock<Option<File>> = LazyLock::new(|| {
        Some(File::options().create(true).append(true).open(std::env::var_os(CALL_LOG)?).expect(CALL_LOG))
    });
    if let Some(mut file) = LOG.as_ref() {
        file.write_all(format!("{line}\n").as_bytes()).expect(CALL_LOG);
    }
}

/// Logs a call, and gives the result that it must return in place of running.
pub fn strike(function: &str) -> Option<vk::Result> {
    log(function);
    if function == "vkCreateComputePipelines"
        && PIPELINES.fetch_add(1, SeqCst) > 0
        && let Ok(seconds) = std::env::var(SLOW_PIPELINES)
    {
        std::thread::sleep(Duration::from_secs(seconds.parse().expect(SLOW_PIPELINES)));
    }
    let is_due = |plan: &&Plan| plan.function == function && CALLS.fetch_add(1, SeqCst) + 1 == plan.nth;
    PLAN.as_ref().filter(is_due).inspect(|_| log(INJECTED)).map(|plan| plan.result)
}
