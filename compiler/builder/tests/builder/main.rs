//! Builds with the real clspv and looks at the results. The tests through the ICD loader run such kernels.

mod binaries;
mod compilers;
mod interface;
mod linking;
mod sources;
mod targets;

use std::sync::Arc;

use kernel_interface::{Executable, Target};
use program_builder::{Built, Error, Input};

/// Comes before anything that reads the settings.
fn choose_clspv() {
    let lookup =
        |name: &str| if name == "VULCL_COMPILER" { Some("clspv".into()) } else { std::env::var_os(name) };
    assert_eq!(settings::get_from(lookup).compiler, settings::Compiler::Clspv);
}

fn source(text: impl AsRef<[u8]>) -> Input {
    Input::Source(text.as_ref().into())
}

fn try_build(text: impl AsRef<[u8]>, options: &str, target: &Target) -> Result<Built, Error> {
    program_builder::build(&source(text), options.as_bytes(), target)
}

fn build(text: impl AsRef<[u8]>, options: &str, target: &Target) -> Arc<Executable> {
    let built = try_build(text, options, target).unwrap_or_else(|error| panic!("{error}"));
    built.binary.executable().unwrap().clone()
}

fn failure(result: Result<Built, Error>) -> Error {
    result.err().expect("it should have failed")
}
