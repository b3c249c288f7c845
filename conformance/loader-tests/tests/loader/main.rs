//! vulcl's own tests. They see the driver only as an application does; `harness` says how they are run.

mod arguments;
mod buffers;
mod cases;
mod choosing;
mod command_buffers;
mod constructs;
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
mod limits;
mod locks;
mod long_integers;
mod lowering;
mod many_buffers;
mod model;
mod other_gpus;
mod out_of_order;
mod platform;
mod pointers;
mod programs;
mod ranges;
mod several_devices;
mod special;
mod stored_binaries;
mod survive;
mod svm;
mod vector_parts;
mod vulkan_calls;

fn main() -> std::process::ExitCode {
    harness::run(&[
        platform::TESTS,
        buffers::TESTS,
        arguments::TESTS,
        ranges::TESTS,
        hazards::TESTS,
        events::TESTS,
        programs::TESTS,
        stored_binaries::TESTS,
        choosing::TESTS,
        il::TESTS,
        exports::TESTS,
        images::TESTS,
        language::TESTS,
        lowering::TESTS,
        pointers::TESTS,
        long_integers::TESTS,
        many_buffers::TESTS,
        locks::TESTS,
        limits::TESTS,
        special::choosing::TESTS,
        special::results::TESTS,
        other_gpus::TESTS,
        cases::TESTS,
        constructs::TESTS,
        vector_parts::TESTS,
        several_devices::TESTS,
        out_of_order::TESTS,
        svm::commands::TESTS,
        svm::pointers::TESTS,
        svm::device_addresses::TESTS,
        command_buffers::replay::TESTS,
        command_buffers::updates::TESTS,
        indirect::TESTS,
        float_atomics::TESTS,
        errors::objects::TESTS,
        errors::svm::TESTS,
        errors::command_buffers::TESTS,
        errors::commands::TESTS,
        vulkan_calls::TESTS,
        survive::load::TESTS,
        survive::growth::TESTS,
        survive::callbacks::TESTS,
        survive::process::TESTS,
        survive::host_state::TESTS,
        survive::faults::TESTS,
        model::TESTS,
    ])
}
