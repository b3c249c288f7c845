//! vulcl's own tests. They see the driver only as an application does; `harness` says how they are run.

mod arguments;
mod buffers;
mod cases;
mod constructs;
mod errors;
mod events;
mod harness;
mod hazards;
mod images;
mod language;
mod model;
mod platform;
mod programs;
mod ranges;
mod several_devices;
mod survive;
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
        images::TESTS,
        language::TESTS,
        cases::TESTS,
        constructs::TESTS,
        several_devices::TESTS,
        errors::objects::TESTS,
        errors::commands::TESTS,
        vulkan_calls::TESTS,
        survive::load::TESTS,
        survive::callbacks::TESTS,
        survive::process::TESTS,
        survive::faults::TESTS,
        model::TESTS,
    ])
}
