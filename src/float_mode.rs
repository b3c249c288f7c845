//! The processor's floating-point mode, which the host may have changed.
//!
//! Compilers fold constants in the mode of their thread, and lavapipe's threads inherit it and run kernels in it.
//! So each call runs in the default mode, and gives the host its own back.

/// Room for any C library's `fenv_t`.
#[derive(Default)]
#[repr(C, align(16))]
struct Environment([u64; 8]);

unsafe extern "C" {
    fn fegetenv(environment: *mut Environment) -> i32;
    fn fesetenv(environment: *const Environment) -> i32;
}

/// `FE_DFL_ENV`, which is no real address in glibc and musl.
#[cfg(target_os = "linux")]
fn default_environment() -> *const Environment {
    std::ptr::without_provenance(usize::MAX)
}

#[cfg(not(target_os = "linux"))]
fn default_environment() -> *const Environment {
    unsafe extern "C" {
        #[cfg_attr(target_os = "android", link_name = "__fe_dfl_env")]
        static _FE_DFL_ENV: u8;
    }
    (&raw const _FE_DFL_ENV).cast()
}

/// The host's mode, until it is dropped.
pub struct HostMode(Box<Environment>);

/// Costs a few cycles, and gives `None`, where the mode is the default already.
#[inline(always)]
pub fn enter_default() -> Option<HostMode> {
    (!is_default()).then(switch)
}

#[cold]
fn switch() -> HostMode {
    let mut saved = Box::default();
    // SAFETY: `saved` has room for an environment, and the C library knows the default's pointer.
    unsafe {
        fegetenv(&mut *saved);
        fesetenv(default_environment());
    }
    HostMode(saved)
}

impl Drop for HostMode {
    fn drop(&mut self) {
        // SAFETY: `fegetenv` wrote it.
        unsafe { fesetenv(&*self.0) };
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn is_default() -> bool {
    const STICKY_FLAGS: u32 = 0x3f;
    let (mut sse, mut x87) = (0u32, 0u16);
    // SAFETY: each instruction stores one control register to a place of its size.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", "fnstcw [{}]", in(reg) &mut sse, in(reg) &mut x87, options(nostack, preserves_flags));
    }
    sse & !STICKY_FLAGS == 0x1f80 && x87 == 0x37f
}

#[cfg(target_arch = "aarch64")]
#[inline(always)]
fn is_default() -> bool {
    let control: u64;
    // SAFETY: the instruction only reads a register.
    unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) control, options(nomem, nostack, preserves_flags)) };
    control == 0
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn is_default() -> bool {
    false
}
