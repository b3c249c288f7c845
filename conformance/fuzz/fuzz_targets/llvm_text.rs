//! The output of clspv's front end, and every pass over it.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| clspv_bridge::fuzzing::llvm_text(&String::from_utf8_lossy(text)));
