//! Living in someone else's process: its clock, its stderr, its signals, its `fork` and its exit.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use log::LevelFilter;
use settings::LogLevel;

use crate::error::{Error, Result};
use crate::float_mode;

static FORKED: AtomicBool = AtomicBool::new(false);
static EXITING: AtomicBool = AtomicBool::new(false);

/// Nanoseconds of `CLOCK_MONOTONIC`: the time base of both timers, of profiling and of traces.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn cores() -> usize {
    static CORES: std::sync::LazyLock<usize> =
        std::sync::LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Sets up the log. The logger and the panic hook are private to this library.
pub fn start_log() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let level = match settings::get().log {
            LogLevel::Off => LevelFilter::Off,
            LogLevel::Error => LevelFilter::Warn,
            LogLevel::Info => LevelFilter::Info,
            LogLevel::Debug => LevelFilter::Debug,
        };
        let mut logger = env_logger::Builder::new();
        logger.filter_level(level).format(|out, record| writeln!(out, "vulcl: {}", record.args()));
        let _ = logger.filter_module("offset_allocator", LevelFilter::Off).try_init();
        std::panic::set_hook(Box::new(|panic| log::error!("internal fault: {panic}")));
        for fault in &settings::get().faults {
            log::warn!("{fault}");
        }
    });
}

/// From now on a forked child refuses all calls: it has none of the Vulkan driver's threads or handles.
pub fn refuse_forked_children() {
    extern "C" fn in_child() {
        FORKED.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler only stores a flag, and the library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// Has a forked child's `exit` end the process here, before the exit handlers of whatever is loaded by now.
#[cfg(target_env = "gnu")]
pub fn cut_short_exits_of_forked_children() {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(i32, *mut libc::c_void), data: *mut libc::c_void) -> i32;
    }
    extern "C" fn handler(status: i32, _: *mut libc::c_void) {
        if is_forked() {
            // SAFETY: these are the last two steps of `exit` itself.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
    }
    // SAFETY: the library is never unloaded, so the handler stays valid.
    unsafe { on_exit(handler, std::ptr::null_mut()) };
}

pub fn is_forked() -> bool {
    FORKED.load(Ordering::Relaxed)
}

/// Runs `handler` at exit, ahead of the exit handlers of whatever is loaded by now.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(handler) };
}

#[cfg(not(target_os = "macos"))]
pub fn thread_id() -> u64 {
    // SAFETY: the call touches no memory.
    unsafe { libc::gettid() as u64 }
}

#[cfg(target_os = "macos")]
pub fn thread_id() -> u64 {
    let mut id = 0;
    // SAFETY: `id` is a valid place for the result.
    unsafe { libc::pthread_threadid_np(libc::pthread_self(), &mut id) };
    id
}

#[cfg(not(target_os = "macos"))]
pub fn is_main_thread() -> bool {
    thread_id() == u64::from(std::process::id())
}

#[cfg(target_os = "macos")]
pub fn is_main_thread() -> bool {
    // SAFETY: the call touches no memory.
    unsafe { libc::pthread_main_np() == 1 }
}

/// Maps fresh pages at exactly this address. The error is `AlreadyExists` if something else is there.
pub fn map_zeros_at(address: usize, size: usize) -> io::Result<()> {
    /// Linux's `MAP_FIXED_NOREPLACE`, which the `libc` crate lacks for Android.
    const NO_REPLACING: libc::c_int = if cfg!(target_os = "macos") { 0 } else { 0x10_0000 };
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | NO_REPLACING;
    // SAFETY: with these flags no existing mapping is replaced.
    match unsafe { libc::mmap(address as _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start if start as usize == address => Ok(()),
        // macOS, and Linux before 4.17, take the address only as a hint.
        elsewhere => {
            // SAFETY: the pages were mapped just now, and nothing refers to them.
            unsafe { libc::munmap(elsewhere, size) };
            Err(io::ErrorKind::AlreadyExists.into())
        }
    }
}

pub fn is_mapped(address: usize, size: usize) -> bool {
    // SAFETY: neither call changes or reads the memory.
    unsafe {
        let offset = address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        address.checked_add(size).is_some()
            && libc::msync((address - offset) as _, offset + size, libc::MS_ASYNC) == 0
    }
}

pub fn mark_exiting() {
    EXITING.store(true, Ordering::SeqCst);
}

/// Once true, the Vulkan driver may have torn itself down, so its objects are left alone.
pub fn is_exiting() -> bool {
    EXITING.load(Ordering::Relaxed)
}

/// A thread that is started within `start` takes none of the host's asynchronous signals.
fn without_signals<T>(start: impl FnOnce() -> T) -> T {
    // SAFETY: both sets are initialised before they are read, and the caller's mask is put back.
    unsafe {
        let (mut blocked, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut blocked);
        for synchronous in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&mut blocked, synchronous);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let started = start();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        started
    }
}

fn cannot_start(name: &str, cause: io::Error) -> Error {
    error!(CL_OUT_OF_HOST_MEMORY, "cannot start thread {name}: {cause}")
}

pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    // Callbacks run the application's code, which expects a thread's usual stack.
    let thread = std::thread::Builder::new().name(name.into()).stack_size(8 << 20);
    without_signals(|| thread.spawn(work)).map(drop).map_err(|cause| cannot_start(name, cause))
}

/// Waits for `work` on a thread of its own. Compilers, ours and Vulkan's, recurse as deep as a program is nested,
/// and the caller's stack may be small.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    const NAME: &str = "vulcl-compile";
    let thread = std::thread::Builder::new().name(NAME.into()).stack_size(32 << 20);
    // A callback may have changed the mode of the thread that starts this one.
    let _host_mode = float_mode::enter_default();
    std::thread::scope(|scope| {
        let started = without_signals(|| thread.spawn_scoped(scope, work));
        let ended = started.map_err(|cause| cannot_start(NAME, cause))?.join();
        ended.map_err(|_| error!(CL_OUT_OF_RESOURCES, "an internal fault in the compiler"))
    })
}

/// Writes through C's stdout, so that a kernel's output keeps its order with the host's.
pub fn print(text: &[u8]) {
    unsafe extern "C" {
        #[cfg_attr(target_os = "macos", link_name = "__stdoutp")]
        static stdout: *mut libc::FILE;
    }
    // SAFETY: `text` is readable for its length, and C's streams lock themselves.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}
