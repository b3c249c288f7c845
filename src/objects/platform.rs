//! The one platform, and the devices that `VULCL_DEVICE` leaves it.

use std::sync::{LazyLock, OnceLock};

use super::{Device, Object, Shared};
use crate::{process, vulkan};

pub struct Platform {
    devices: OnceLock<Vec<Shared<Device>>>,
}

impl Platform {
    pub fn get() -> &'static Object<Self> {
        static PLATFORM: LazyLock<Shared<Platform>> = LazyLock::new(|| {
            process::start_log();
            Object::new(Platform { devices: OnceLock::new() })
        });
        &PLATFORM
    }

    /// Vulkan is first loaded here, so a program that only lists platforms pays nothing for it.
    pub fn devices() -> &'static [Shared<Device>] {
        Self::get().devices.get_or_init(|| {
            process::refuse_forked_children();
            let adapters = vulkan::adapters().leak();
            let chosen =
                adapters.iter().enumerate().filter(|(index, adapter)| is_chosen(*index, &adapter.name));
            let devices: Vec<_> = chosen.map(|(_, adapter)| Object::new(Device::new(adapter))).collect();
            if let (Some(wanted), []) = (&settings::get().device, &devices[..]) {
                let names: Vec<_> = adapters.iter().map(|adapter| &adapter.name).collect();
                log::warn!("VULCL_DEVICE={wanted} matches none of {names:?}");
            }
            devices
        })
    }
}

fn is_chosen(index: usize, name: &str) -> bool {
    let Some(wanted) = &settings::get().device else { return true };
    match wanted.parse::<u8>() {
        // Larger numbers are parts of names, as in "3090".
        Ok(wanted @ ..64) => usize::from(wanted) == index,
        _ => name.to_lowercase().contains(&wanted.to_lowercase()),
    }
}
