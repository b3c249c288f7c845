//! Formats, and the records that a kernel leaves for them.
#![no_main]

use kernel_interface::PrintfString;

/// Each string's text and argument sizes, and the buffer after its first word.
type Input = (Vec<(Vec<u8>, Vec<u8>)>, u16, Vec<u8>);

libfuzzer_sys::fuzz_target!(|input: Input| {
    let (strings, words, records) = input;
    let string = |(id, (text, sizes)): (u32, (Vec<u8>, Vec<u8>))| PrintfString {
        id,
        text,
        argument_bytes: sizes.into_iter().map(u32::from).collect(),
    };
    let strings: Vec<_> = (0..).zip(strings).map(string).collect();
    printf_records::format(&[&u32::from(words).to_le_bytes(), &records[..]].concat(), &strings);
});
