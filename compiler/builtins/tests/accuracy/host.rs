//! Runs the library on the host's processor, which reaches every target's code without its device.

use std::process::Command;

use device_library::{Builtin, Options, for_builtins};
use kernel_interface::Target;
use libloading::Library;

use crate::format::Format;
use crate::judge::Judge;
use crate::{chosen_functions, inputs, random_count, statements};

type Entry = unsafe extern "C" fn(*const f64, *mut f64, i32);

/// A shared library built for the test.
pub struct Shared(Library);

impl Shared {
    pub fn build(compiler: &str, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(compiler);
        command.current_dir(&folder).args(["-O1", "-w", "-shared", "-fPIC", "-o", "built.so"]);
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
            command.arg(name);
        }
        assert!(command.arg("-lm").status().expect(compiler).success());
        // SAFETY: the library was built just now from this crate's sources, and has no initialisers.
        Self(unsafe { Library::new(folder.path().join("built.so")) }.unwrap())
    }

    /// The pointer is valid while `self` lives.
    pub fn function(&self, name: &str) -> Entry {
        // SAFETY: every function that these tests look up is written with this signature.
        *unsafe { self.0.get(name.as_bytes()) }.unwrap()
    }
}

/// `flushes` says that the target's code may treat denormals as zero.
pub fn check(target: &Target, format: Format, flushes: bool) {
    let builtin = |name: &str| Builtin { name: name.to_owned(), precision: format.precision, width: 1 };
    let builtins: Vec<Builtin> = chosen_functions().map(|function| builtin(function.name)).collect();
    let mut source = for_builtins(&builtins, target, Options::default());
    for (function, builtin) in chosen_functions().zip(&builtins) {
        let callee = if source.contains(&builtin.symbol()) { builtin.symbol() } else { builtin.name.clone() };
        source += &format!(
            "void run_{}(global const double *in, global double *out, int count) {{
                for (int i = 0; i < count; i++) {{ {} }}
            }}\n",
            function.name,
            statements(&callee, function, format)
        );
    }
    let library = Shared::build("clang-22", &[("library.cl", &source), ("host.cl", include_str!("host.cl"))]);
    let inputs = inputs::operands(format, random_count());
    let mut judge = Judge::new();
    for function in chosen_functions() {
        let mut results = vec![[0.0; 2]; inputs.len()];
        let run = library.function(&format!("run_{}", function.name));
        // SAFETY: it reads four doubles and writes two for each of the inputs.
        unsafe { run(inputs.as_ptr().cast(), results.as_mut_ptr().cast(), inputs.len() as i32) };
        judge.check(function, format, flushes, &inputs, &results);
    }
    judge.conclude();
}
