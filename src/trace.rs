//! The timeline behind `VULCL_TRACE`: one Chrome trace event a line, in a file for each process.

use std::fs::File;
use std::io::Write;
use std::sync::LazyLock;

use crate::process::now;

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let folder = settings::get().trace.as_ref()?;
    let path = folder.join(format!("{}.jsonl", std::process::id()));
    std::fs::create_dir_all(folder)
        .and_then(|()| File::options().create(true).append(true).open(&path))
        .inspect_err(|cause| log::warn!("cannot write the trace {}: {cause}", path.display()))
        .ok()
});

pub fn is_on() -> bool {
    FILE.is_some()
}

/// Host time, from its making until it is dropped.
pub struct Span<'a> {
    category: &'static str,
    name: &'a str,
    start: u64,
}

pub fn span<'a>(category: &'static str, name: &'a str) -> Option<Span<'a>> {
    is_on().then(|| Span { category, name, start: now() })
}

impl Drop for Span<'_> {
    fn drop(&mut self) {
        write(self.category, self.name, self.start..now(), None);
    }
}

pub fn device_time(name: &str, is_kernel: bool, time: std::ops::Range<u64>) {
    write("device", name, time, is_kernel.then_some("kernel"));
}

/// The part of making a pipeline that the Vulkan driver put off until its first dispatch.
pub fn device_compile(name: &str, time: std::ops::Range<u64>) {
    write("pipeline", name, time, Some("deferred"));
}

fn write(category: &str, name: &str, time: std::ops::Range<u64>, flag: Option<&str>) {
    let Some(mut file) = FILE.as_ref() else { return };
    let mut event = serde_json::json!({
        "name": name,
        "cat": category,
        "ph": "X",
        "ts": time.start as f64 / 1e3,
        "dur": time.end.saturating_sub(time.start) as f64 / 1e3,
        "pid": std::process::id(),
        "tid": crate::process::thread_id(),
    });
    if let Some(flag) = flag {
        event["args"] = serde_json::json!({ flag: true });
    }
    // One write a line keeps threads apart. A full disk costs the trace, not the program.
    let _ = file.write_all(format!("{event}\n").as_bytes());
}
