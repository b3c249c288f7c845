//! Program binaries, as they are and with a checksum that fits.
#![no_main]

use program_builder::Binary;

const CHECKSUM: std::ops::Range<usize> = 12..44;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = Binary::inspect(bytes);
    let Some(contents) = bytes.get(CHECKSUM.end..) else { return };
    let sealed = [&bytes[..CHECKSUM.start], blake3::hash(contents).as_bytes(), contents].concat();
    if let Ok((binary, target)) = Binary::inspect(&sealed) {
        let again = Binary::from_bytes(&binary.to_bytes(), &target).expect("what opened must open again");
        assert_eq!(again.executable(), binary.executable());
    }
});
