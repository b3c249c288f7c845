//! vulcl, an OpenCL 3.0 driver on Vulkan. Calls go one way: `api` → `objects` → `schedule` → `vulkan`.
//! `docs/architecture.md` follows a build and a launch through them.

#[macro_use]
mod error;

mod api;
mod ffi;
mod float_mode;
mod objects;
mod process;
mod schedule;
mod trace;
mod vulkan;
