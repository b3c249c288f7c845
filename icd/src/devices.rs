//! `vulcl devices`.

use std::io::{self, Write};

use cl_client::Info;
use cl_client::sys::*;
use indicatif::HumanBytes;

use crate::driver;
use crate::error::Result;

pub fn devices() -> Result<()> {
    let mut out = io::stdout();
    for (index, device) in driver::devices()?.into_iter().enumerate() {
        let kind = match device.info::<cl_device_type>(CL_DEVICE_TYPE)? {
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => "GPU",
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => "CPU",
            _ => "accelerator",
        };
        let bytes = |query| device.info::<cl_ulong>(query).map(HumanBytes);
        let yes_or_no =
            |query| device.info::<cl_uint>(query).map(|answer| if answer == 0 { "no" } else { "yes" });
        writeln!(out, "{index}: {}", device.name()?)?;
        writeln!(
            out,
            "   {kind}, {}, {}",
            device.info_string(CL_DEVICE_VERSION)?,
            device.info_string(CL_DEVICE_PROFILE)?
        )?;
        writeln!(
            out,
            "   {} compute units, {} of memory, buffers up to {}, {} of local memory",
            device.info::<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)?,
            bytes(CL_DEVICE_GLOBAL_MEM_SIZE)?,
            bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            bytes(CL_DEVICE_LOCAL_MEM_SIZE)?,
        )?;
        writeln!(
            out,
            "   compiler: {}, images: {}, double: {}, half: {}",
            yes_or_no(CL_DEVICE_COMPILER_AVAILABLE)?,
            yes_or_no(CL_DEVICE_IMAGE_SUPPORT)?,
            yes_or_no(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE)?,
            yes_or_no(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF)?,
        )?;
    }
    Ok(())
}
