//! Build options, and the search for included files.
#![no_main]

use toolchain::{Options, Stage, includes};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    _ = Options::parse(text, Stage::Link);
    if let Ok(options) = Options::parse(text, Stage::Compile) {
        let lines = options.macro_directives().iter().filter(|&&byte| byte == b'\n').count();
        assert_eq!(lines, options.macros.len(), "a macro must stay on its own line");
    }
    // Without slashes no name leads out of the working directory.
    let source: Vec<u8> = text.iter().map(|&byte| if byte == b'/' { b'_' } else { byte }).collect();
    includes::fingerprint(&source, &[], &Options::default());
});
