//! The driver that comes with this command. It is called directly, so that no loader is needed.

use cl_client::{Device, Library, Platform};

use crate::error::{Error, Result};
use crate::installation;

pub fn load() -> Result<()> {
    let path = installation::driver()?;
    Library::of_process_or(|| Library::open(path))?;
    Ok(())
}

/// At least one.
pub fn devices() -> Result<Vec<Device>> {
    load()?;
    let mut devices = Vec::new();
    for platform in Platform::all()? {
        devices.extend(platform.devices()?);
    }
    if devices.is_empty() {
        return Err(settings::get().device.clone().map_or(Error::NoDevice, Error::NoSuchDevice));
    }
    Ok(devices)
}
