//! Memory that kernels know by address: shared virtual memory, and `cl_ext_buffer_device_address`.

pub mod commands;
pub mod device_addresses;
pub mod pointers;
pub mod unified;
