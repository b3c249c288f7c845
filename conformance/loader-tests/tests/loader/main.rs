//! vulcl's own tests. They see the driver only as an application does; `harness` says how they are run.

mod arguments;
mod buffers;
mod cases;
mod choosing;
mod command_buffers;
mod constructs;
mod dialects;
mod errors;
mod events;
mod exports;
mod float_atomics;
mod harness;
mod hazards;
mod il;
mod images;
mod indirect;
mod language;
mod large_buffers;
mod limits;
mod locks;
mod long_integers;
mod lowering;
mod many_buffers;
mod memory_order;
mod mipmaps;
mod model;
mod other_gpus;
mod out_of_order;
mod platform;
mod pointers;
mod programs;
mod queues;
mod ranges;
mod several_devices;
mod sharing;
mod special;
mod stored_binaries;
mod subroutines;
mod survive;
mod svm;
mod vector_parts;
mod vulkan_calls;
mod watchdog;

fn main() -> std::process::ExitCode {
    harness::run(&[
        arguments::TESTS,
        buffers::TESTS,
        cases::TESTS,
        choosing::TESTS,
        command_buffers::replay::TESTS,
        command_buffers::updates::TESTS,
        constructs::TESTS,
        dialects::TESTS,
        errors::command_buffers::TESTS,
        errors::commands::TESTS,
        errors::objects::TESTS,
        errors::svm::TESTS,
        events::TESTS,
        exports::TESTS,
        float_atomics::TESTS,
        hazards::TESTS,
        il::TESTS,
        images::TESTS,
        indirect::TESTS,
        language::TESTS,
        large_buffers::TESTS,
        limits::TESTS,
        locks::TESTS,
        long_integers::TESTS,
        lowering::TESTS,
        many_buffers::TESTS,
        memory_order::TESTS,
        mipmaps::TESTS,
        model::TESTS,
        other_gpus::TESTS,
        out_of_order::TESTS,
        platform::TESTS,
        pointers::TESTS,
        programs::TESTS,
        queues::TESTS,
        ranges::TESTS,
        several_devices::TESTS,
        sharing::gl::TESTS,
        sharing::memory::TESTS,
        sharing::semaphores::TESTS,
        special::choosing::TESTS,
        special::merging::TESTS,
        special::results::TESTS,
        stored_binaries::TESTS,
        subroutines::TESTS,
        survive::callbacks::TESTS,
        survive::faults::TESTS,
        survive::growth::TESTS,
        survive::host_state::TESTS,
        survive::load::TESTS,
        survive::process::TESTS,
        svm::commands::TESTS,
        svm::device_addresses::TESTS,
        svm::pointers::TESTS,
        svm::unified::TESTS,
        vector_parts::TESTS,
        vulkan_calls::TESTS,
        watchdog::TESTS,
    ])
}
