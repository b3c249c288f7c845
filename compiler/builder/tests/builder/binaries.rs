use kernel_interface::{Narrowing, SubGroups, Target};
use program_builder::{Binary, BinaryKind, ErrorKind, build_binary};

use crate::{targets, try_build};

/// All hold `kernel void stored(…)`. Add a pair for each new format version, and never remake these.
const EXECUTABLE: &[u8] = include_bytes!("../fixtures/executable-1.bin");
const LIBRARY: &[u8] = include_bytes!("../fixtures/library-1.bin");
const DEFLATED_EXECUTABLE: &[u8] = include_bytes!("../fixtures/executable-2.bin");
const DEFLATED_LIBRARY: &[u8] = include_bytes!("../fixtures/library-2.bin");

/// The first word of an `OpCapability`, in MessagePack.
const CAPABILITY: &[u8] = b"\xce\x00\x02\x00\x11";

fn refusal(bytes: &[u8], target: &Target) -> String {
    let error = Binary::from_bytes(bytes, target).err().expect("it should be refused");
    assert_eq!(error.kind, ErrorKind::InvalidBinary);
    error.log
}

#[test]
fn stored_binaries_still_open_and_build() {
    let target = targets::full();
    for (bytes, kind) in [
        (EXECUTABLE, BinaryKind::Executable),
        (LIBRARY, BinaryKind::Library),
        (DEFLATED_EXECUTABLE, BinaryKind::Executable),
        (DEFLATED_LIBRARY, BinaryKind::Library),
    ] {
        let binary = Binary::from_bytes(bytes, &target).unwrap();
        assert_eq!(binary.kind(), kind);
        let built = build_binary(&binary, b"", &target).unwrap_or_else(|error| panic!("{error}")).binary;
        let executable = built.executable().unwrap();
        assert_eq!(
            (executable.kernels[0].name.as_str(), executable.kernels[0].arguments.len()),
            ("stored", 6)
        );
        assert_eq!(Binary::from_bytes(&built.to_bytes(), &target).unwrap().executable(), Some(executable));
    }
}

#[test]
fn damage_is_refused() {
    let target = targets::full();
    for stored in [EXECUTABLE, DEFLATED_EXECUTABLE] {
        for at in (0..64).chain((64..stored.len()).step_by(97)) {
            let mut flipped = stored.to_vec();
            flipped[at] ^= 0x10;
            refusal(&flipped, &target);
            refusal(&stored[..at], &target);
        }
        refusal(&[stored, &[0]].concat(), &target);
    }
    let (head, half) = (&DEFLATED_EXECUTABLE[..12], &DEFLATED_EXECUTABLE[44..DEFLATED_EXECUTABLE.len() / 2]);
    assert!(refusal(&[head, blake3::hash(half).as_bytes(), half].concat(), &target).contains("inflated"));
    assert!(refusal(b"\x7fELF", &target).contains("not made by vulcl"));
}

/// The stored executable with one byte changed, `after` bytes from the start of `mark`, and a right checksum.
fn forged(mark: &[u8], after: usize, byte: u8) -> Vec<u8> {
    let (head, contents) = EXECUTABLE.split_at(44);
    let mut contents = contents.to_vec();
    let start = contents.windows(mark.len()).position(|window| window == mark).unwrap();
    contents[start + after] = byte;
    [&head[..12], blake3::hash(&contents).as_bytes(), &contents].concat()
}

#[test]
fn parts_that_do_not_fit_are_refused_despite_a_right_checksum() {
    // An index past the shaders, an entry point that is not there, and an `OpCapability` of no length.
    for binary in [forged(b"\xa6shader", 7, 9), forged(b"entry_point", 12, b'x'), forged(CAPABILITY, 2, 0)] {
        assert!(refusal(&binary, &targets::full()).contains("do not fit"));
    }
}

#[test]
fn an_invalid_shader_is_refused_despite_a_right_checksum() {
    const MATRIX: u8 = 0;
    // The second capability is `Int64`, which the shader's types need.
    let binary = forged(CAPABILITY, 2 * CAPABILITY.len() + 1, MATRIX);
    assert!(refusal(&binary, &targets::full()).contains("invalid SPIR-V"));
}

#[test]
fn a_device_may_gain_features_but_not_lose_them() {
    let mut richer = Target { maximal_reconvergence: true, max_push_constant_bytes: 512, ..targets::full() };
    richer.language.extensions.push("cl_khr_something_new".into());
    assert!(Binary::from_bytes(EXECUTABLE, &richer).is_ok());
    assert!(refusal(EXECUTABLE, &targets::descriptors()).contains("device addresses"));
    assert!(refusal(EXECUTABLE, &Target { float64: None, ..targets::full() }).contains("double precision"));
}

#[test]
fn a_binary_for_other_sub_group_sizes_is_built_again() {
    let with_sizes = |size, narrowing| {
        let target = targets::full();
        Target { sub_groups: target.sub_groups.map(|it| SubGroups { size, narrowing, ..it }), ..target }
    };
    let text = "kernel void k(global uint *out) { *out = get_num_sub_groups(); }";
    let new = with_sizes(64, None);
    for old in [with_sizes(128, None), with_sizes(64, Some(Narrowing { least_size: 32, most_in_group: 32 }))]
    {
        let stored = try_build(text, "-cl-std=CL3.0", &old).unwrap().binary.to_bytes();
        let built = build_binary(&Binary::from_bytes(&stored, &new).unwrap(), b"", &new).unwrap().binary;
        assert_eq!(Binary::inspect(&built.to_bytes()).unwrap().1.sub_groups, new.sub_groups);
        assert_eq!(built.executable().unwrap().kernels[0].name, "k");
    }
}
