//! Keeps an NVIDIA GPU at full speed for a program that uses it lightly.
//!
//! The driver lowers the clock to a sixth after four seconds without heavy work, unless some process has a CUDA
//! context, as NVIDIA's own OpenCL does. So a program that is still at work after two seconds gets one, in the
//! background, and gives it up once it has been idle for a while. The context runs nothing.

use std::ffi::{c_int, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use libloading::Library;
use once_cell::sync::OnceCell;

use super::unless_exiting;
use crate::process;
use crate::vulkan::Adapter;

const LOOK: Duration = Duration::from_millis(500);
const LOOKS_BEFORE_HOLDING: u32 = 4;
const IDLE_LOOKS_BEFORE_RELEASE: u32 = 30;

pub(super) struct ClockHold {
    adapter: &'static Adapter,
    was_used: AtomicBool,
    is_watched: AtomicBool,
}

impl ClockHold {
    /// None for a device that needs none.
    pub fn new(adapter: &'static Adapter) -> Option<Arc<Self>> {
        let (was_used, is_watched) = Default::default();
        (adapter.slows_without_cuda() && settings::get().hold_clock)
            .then(|| Arc::new(Self { adapter, was_used, is_watched }))
    }

    pub fn note_use(self: &Arc<Self>) {
        self.was_used.store(true, Ordering::Relaxed);
        if !self.is_watched.load(Ordering::Relaxed) && !self.is_watched.swap(true, Ordering::Relaxed) {
            let this = self.clone();
            process::spawn("vulcl-clock", move || this.watch()).unwrap_or_else(|error| log::warn!("{error}"));
        }
    }

    fn watch(&self) {
        let (mut context, mut looks, mut idle_looks) = (None, 0, 0);
        while idle_looks < IDLE_LOOKS_BEFORE_RELEASE {
            std::thread::sleep(LOOK);
            looks += 1;
            idle_looks = if self.was_used.swap(false, Ordering::Relaxed) { 0 } else { idle_looks + 1 };
            if context.is_none() && idle_looks == 0 && looks >= LOOKS_BEFORE_HOLDING {
                unless_exiting(|| {
                    context = Some(CudaContext::retain(self.adapter.properties.ids.device_uuid))
                });
                if let Some(None) = context {
                    return log::info!(
                        "the clock of {} is not held: CUDA does not open it",
                        self.adapter.name
                    );
                }
            }
        }
        unless_exiting(|| context.flatten().into_iter().for_each(CudaContext::release));
        self.is_watched.store(false, Ordering::Relaxed);
    }
}

/// The device's primary one, which the application shares if it uses CUDA itself.
struct CudaContext {
    device: c_int,
    release: unsafe extern "C" fn(c_int) -> c_int,
}

impl CudaContext {
    fn retain(uuid: [u8; 16]) -> Option<Self> {
        static CUDA: OnceCell<Library> = OnceCell::new();
        // SAFETY: the types are those of CUDA's driver API, and the library is never unloaded.
        unsafe {
            let cuda = CUDA.get_or_try_init(|| Library::new("libcuda.so.1")).ok()?;
            let start = cuda.get::<unsafe extern "C" fn(u32) -> c_int>(b"cuInit").ok()?;
            let nth = cuda.get::<unsafe extern "C" fn(&mut c_int, c_int) -> c_int>(b"cuDeviceGet").ok()?;
            let uuid_of =
                cuda.get::<unsafe extern "C" fn(&mut [u8; 16], c_int) -> c_int>(b"cuDeviceGetUuid").ok()?;
            let retain = cuda
                .get::<unsafe extern "C" fn(&mut *mut c_void, c_int) -> c_int>(b"cuDevicePrimaryCtxRetain")
                .ok()?;
            let release = *cuda.get(b"cuDevicePrimaryCtxRelease_v2").ok()?;
            let (mut device, mut found) = (0, [0; 16]);
            let mut devices =
                (0..).map_while(|index| (start(0) == 0 && nth(&mut device, index) == 0).then_some(device));
            let device = devices.find(|&device| uuid_of(&mut found, device) == 0 && found == uuid)?;
            (retain(&mut std::ptr::null_mut(), device) == 0).then_some(Self { device, release })
        }
    }

    fn release(self) {
        // SAFETY: this gives back the reference that `retain` took.
        unsafe { (self.release)(self.device) };
    }
}
