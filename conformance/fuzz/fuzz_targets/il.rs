//! OpenCL SPIR-V, from the reader to the last pass of the native compiler.
#![no_main]

use kernel_interface::{FloatControls, SmallStorage, SubGroups, Target};
use spirv_lower::{Code, Error, Program, Unit, UnitOptions};

fn target() -> Target {
    let storage = SmallStorage { storage_buffer: true, ..SmallStorage::default() };
    Target {
        addresses: true,
        address_bits: 64,
        int8: true,
        int16: true,
        int64: true,
        int64_atomics: true,
        float32_atomic_add: true,
        float16: Some(FloatControls::default()),
        float64: Some(FloatControls::default()),
        storage8: storage,
        storage16: storage,
        integer_dot_product: true,
        sub_groups: Some(SubGroups { size: 32, shuffle: true, ..SubGroups::default() }),
        max_push_constant_bytes: 128,
        ..Target::default()
    }
}

libfuzzer_sys::fuzz_target!(|module: &[u8]| {
    _ = spirv_lower::specialisation_constants(module);
    let code = Code::Spirv { module: module.into(), constants: Default::default() };
    let (unit, target) = (Unit { code, options: UnitOptions::default() }, target());
    if let Err(Error::Internal(fault)) =
        Program::link([&unit], &target).and_then(|program| program.lower(None))
    {
        panic!("{fault}");
    }
});
