//! Listing devices, and their clocks.

use opencl_sys::*;

use super::{Handle, Out, Raw, platform};
use crate::error::Result;
use crate::objects::{Device, Object, Platform};
use crate::process;

pub(super) fn of_types(types: u64) -> Result<Vec<&'static Object<Device>>> {
    let known = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    // OpenCV passes `CL_DEVICE_TYPE_ALL` through an `int`, which sets the high bits too.
    ensure!(
        types as u32 == u32::MAX || (types != 0 && types & !known == 0),
        CL_INVALID_DEVICE_TYPE,
        "device_type {types:#x} is not valid"
    );
    let all = Platform::devices().iter().enumerate();
    let matching = all.filter(|(index, device)| {
        device.kind() & types != 0 || (*index == 0 && types & CL_DEVICE_TYPE_DEFAULT != 0)
    });
    let devices: Vec<_> = matching.map(|(_, device)| &**device).collect();
    ensure!(!devices.is_empty(), CL_DEVICE_NOT_FOUND, "no Vulkan device is of device_type {types:#x}");
    Ok(devices)
}

pub fn list(
    platform: Handle<Platform>,
    types: u64,
    room: u32,
    devices: Out<Raw>,
    count: Out<u32>,
) -> Result<()> {
    platform::check(platform)?;
    platform::check_list_query(room, devices, count)?;
    count.set(0);
    // SAFETY: the room is the one that the call gives for this pointer.
    unsafe {
        devices.answer(
            room,
            count,
            &of_types(types)?.iter().map(|device| device.handle()).collect::<Vec<_>>(),
        )
    };
    Ok(())
}

/// Root devices are not counted, so this is all of retaining and releasing one.
pub fn check(device: Handle<Device>) -> Result<()> {
    device.get().map(drop)
}

pub fn host_timer(device: Handle<Device>, host: Out<u64>) -> Result<()> {
    both_timers(device, host, host)
}

/// Device timestamps are moved onto the host's clock, so the two timers are one.
pub fn both_timers(device: Handle<Device>, on_device: Out<u64>, host: Out<u64>) -> Result<()> {
    device.get()?;
    ensure!(!on_device.is_null() && !host.is_null(), CL_INVALID_VALUE, "a timestamp pointer is NULL");
    let now = process::now();
    on_device.set(now);
    host.set(now);
    Ok(())
}
