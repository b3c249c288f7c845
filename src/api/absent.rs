//! The answers that the specification sets for optional features that vulcl does not advertise.

use super::Handle;
use crate::error::Result;
use crate::objects::Kind;
use crate::objects::{Device, Memory};

pub fn on<T: Kind>(object: Handle<T>) -> Result<()> {
    object.get()?;
    bail!(CL_INVALID_OPERATION, "the call belongs to an optional feature that the device does not advertise")
}

pub fn partition(device: Handle<Device>) -> Result<()> {
    device.get()?;
    bail!(CL_INVALID_VALUE, "the device supports no way of partitioning")
}

pub fn pipe(_: Handle<Memory>) -> Result<()> {
    bail!(CL_INVALID_MEM_OBJECT, "the object is not a pipe: the device has none")
}
