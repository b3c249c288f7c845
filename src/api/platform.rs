//! Finding the platform and asking about it.

use opencl_sys::*;

use super::sharing_properties::{platform_extensions, platform_info};
use super::{Handle, Info, Out, Raw, unknown_query};
use crate::error::Result;
use crate::objects::{Capabilities, Platform, version};

pub(super) fn version_name(minor: u32) -> Info {
    format!("OpenCL 3.{minor} vulcl {}", env!("CARGO_PKG_VERSION")).into()
}

/// NULL means the only platform there is.
pub(super) fn check(platform: Handle<Platform>) -> Result<()> {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

pub(super) fn check_list_query(room: u32, list: Out<Raw>, count: Out<u32>) -> Result<()> {
    ensure!(room > 0 || list.is_null(), CL_INVALID_VALUE, "num_entries is 0 but the list is not NULL");
    ensure!(!list.is_null() || !count.is_null(), CL_INVALID_VALUE, "both the list and its count are NULL");
    Ok(())
}

pub(super) fn profile(is_embedded: bool) -> Info {
    if is_embedded { "EMBEDDED_PROFILE" } else { "FULL_PROFILE" }.into()
}

pub fn list(room: u32, platforms: Out<Raw>, count: Out<u32>) -> Result<()> {
    check_list_query(room, platforms, count)?;
    // SAFETY: the room is the one that the call gives for this pointer.
    unsafe { platforms.answer(room, count, &[Platform::get().handle()]) };
    Ok(())
}

pub fn info(platform: Handle<Platform>, name: u32) -> Result<Info> {
    check(platform)?;
    Ok(match name {
        CL_PLATFORM_PROFILE => {
            profile(Platform::devices().iter().any(|d| d.capabilities.target.language.embedded_profile))
        }
        CL_PLATFORM_VERSION => version_name(1),
        CL_PLATFORM_NUMERIC_VERSION => version(3, 1, 0).into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "vulcl".into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "VULCL".into(),
        CL_PLATFORM_EXTENSIONS => platform_extensions().join(" ").into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::named_versions(
            platform_extensions().into_iter().map(|name| (name, Capabilities::extension_version(name))),
        ),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        _ => return platform_info(name).ok_or_else(|| unknown_query(name)),
    })
}

/// Compilers are processes that end with each build.
pub fn unload_compiler() -> Result<()> {
    Ok(())
}

pub fn unload_compiler_of(platform: Handle<Platform>) -> Result<()> {
    platform.get().map(drop)
}
