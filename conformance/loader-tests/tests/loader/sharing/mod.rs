//! Memory and semaphores that are shared with Vulkan, OpenGL and the host.

pub mod gl;
pub mod memory;
pub mod semaphores;

fn is_open(fd: i32) -> bool {
    std::fs::exists(format!("/proc/self/fd/{fd}")).unwrap()
}

fn open_files() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}
