//! Decides which call fails.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use ash::vk;

use crate::{CALL_LOG, INJECT, INJECTED};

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
static LOST: AtomicBool = AtomicBool::new(false);

pub fn log(line: &str) {
    static LOG: LazyLock<Option<File>> = LazyLock::new(|| {
        Some(File::options().create(true).append(true).open(std::env::var_os(CALL_LOG)?).expect(CALL_LOG))
    });
    if let Some(mut file) = LOG.as_ref() {
        file.write_all(format!("{line}\n").as_bytes()).expect(CALL_LOG);
    }
}

pub fn device_is_lost() -> bool {
    LOST.load(SeqCst)
}

/// The result that this call must return in place of running. `stop_device` runs as the device is lost.
pub fn strike(function: &str, stop_device: impl FnOnce()) -> Option<vk::Result> {
    log(function);
    if device_is_lost() && crate::can_lose_device(function) {
        return Some(vk::Result::ERROR_DEVICE_LOST);
    }
    let plan = PLAN
        .as_ref()
        .filter(|plan| plan.function == function && CALLS.fetch_add(1, SeqCst) + 1 == plan.nth)?;
    log(INJECTED);
    if plan.result == vk::Result::ERROR_DEVICE_LOST {
        stop_device();
        LOST.store(true, SeqCst);
    }
    Some(plan.result)
}
