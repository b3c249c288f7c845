use kernel_interface::Target;
use program_builder::{Binary, BinaryKind, ErrorKind, build_binary};

use crate::targets;

/// Both hold `kernel void stored(…)`. Add a pair for each new format version, and never remake these.
const EXECUTABLE: &[u8] = include_bytes!("../fixtures/executable-1.bin");
const LIBRARY: &[u8] = include_bytes!("../fixtures/library-1.bin");

fn refusal(bytes: &[u8], target: &Target) -> String {
    let error = Binary::from_bytes(bytes, target).err().expect("it should be refused");
    assert_eq!(error.kind, ErrorKind::InvalidBinary);
    error.log
}

#[test]
fn stored_binaries_still_open_and_build() {
    let target = targets::full();
    for (bytes, kind) in [(EXECUTABLE, BinaryKind::Executable), (LIBRARY, BinaryKind::Library)] {
        let binary = Binary::from_bytes(bytes, &target).unwrap();
        assert_eq!(binary.kind(), kind);
        let built = build_binary(&binary, b"", &target).unwrap_or_else(|error| panic!("{error}")).binary;
        let executable = built.executable().unwrap();
        assert_eq!(
            (executable.kernels[0].name.as_str(), executable.kernels[0].arguments.len()),
            ("stored", 6)
        );
        assert_eq!(executable.allows_indirect_launch, kind == BinaryKind::Library);
        assert_eq!(Binary::from_bytes(&built.to_bytes(), &target).unwrap().executable(), Some(executable));
    }
}

#[test]
fn damage_is_refused() {
    let target = targets::full();
    for at in (0..64).chain((64..EXECUTABLE.len()).step_by(97)) {
        let mut flipped = EXECUTABLE.to_vec();
        flipped[at] ^= 0x10;
        refusal(&flipped, &target);
        refusal(&EXECUTABLE[..at], &target);
    }
    refusal(&[EXECUTABLE, &[0]].concat(), &target);
    assert!(refusal(b"\x7fELF", &target).contains("not made by vulcl"));
}

#[test]
fn an_index_out_of_range_is_refused_despite_a_right_checksum() {
    let (head, contents) = EXECUTABLE.split_at(44);
    let mut contents = contents.to_vec();
    let field = contents.windows(7).position(|name| name == b"\xa6shader").unwrap();
    contents[field + 7] = 9;
    let forged = [&head[..12], blake3::hash(&contents).as_bytes(), &contents].concat();
    assert!(refusal(&forged, &targets::full()).contains("do not fit"));
}

#[test]
fn a_device_may_gain_features_but_not_lose_them() {
    let mut richer = Target { maximal_reconvergence: true, max_push_constant_bytes: 512, ..targets::full() };
    richer.language.extensions.push("cl_khr_something_new".into());
    assert!(Binary::from_bytes(EXECUTABLE, &richer).is_ok());
    assert!(refusal(EXECUTABLE, &targets::descriptors()).contains("device addresses"));
    assert!(refusal(EXECUTABLE, &Target { float64: None, ..targets::full() }).contains("double precision"));
}
