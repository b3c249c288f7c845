//! vulcl's own maths built-ins, which take the place of those that clspv gets wrong or makes slow.

use kernel_interface::Target;
use toolchain::{Error, Key, Options, cache};

use crate::ir::Module;

/// A module that defines what the device library has of the undefined `symbols`.
pub fn module_for(symbols: &[String], relaxed: bool, target: &Target) -> Result<Option<Module>, Error> {
    let names = symbols.iter().map(|name| name.trim_start_matches('@'));
    let Some(source) = device_library::for_symbols(names, target, device_library::Options { relaxed }) else {
        return Ok(None);
    };
    let options = Options { no_warnings: true, ..Options::default() };
    let preamble = crate::language::preamble(&options, target);
    let key = Key::of(("device library", &source, preamble, crate::identity()?, target)).bytes();
    let text = match cache::load(&key).and_then(|bytes| String::from_utf8(bytes).ok()) {
        Some(text) => text,
        None => {
            let compiled = crate::compile(source.as_bytes(), &options, &[], target);
            let (unit, _) =
                compiled.map_err(|error| error.after("vulcl's maths library did not compile:\n"))?;
            cache::store(&key, unit.text.as_bytes());
            unit.text
        }
    };
    Module::parse(&text).map(Some)
}
