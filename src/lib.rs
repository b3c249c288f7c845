//! vulcl, an OpenCL 3.1 driver on Vulkan. Calls go one way: `ffi` → `api` → `objects` → `schedule` → `vulkan`.
//! `docs/architecture.md` follows a build and a launch through them. The other modules serve every layer.

#[macro_use]
mod error;

mod api;
mod ffi;
mod float_mode;
mod geometry;
mod host_place;
mod objects;
mod opengl;
mod process;
mod schedule;
mod trace;
mod vulkan;
mod workers;
