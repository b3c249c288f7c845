//! clspv's SPIR-V: its reflection, and every pass that runs before validation.
#![no_main]

libfuzzer_sys::fuzz_target!(|spirv: &[u8]| clspv_bridge::fuzzing::spirv(spirv));
