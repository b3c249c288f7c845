//! The native compiler from end to end: clang, always as a separate process, and then `spirv-lower`.

#![forbid(unsafe_code)]

mod assembly;
mod command;
mod preamble;
mod prune;
mod search;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::hash::Hash;

use command::Optimiser;
use kernel_interface::{Executable, Facts, Target};
use memchr::memmem;
pub use search::{clang, usable_clang};
use serde::{Deserialize, Serialize};
pub use spirv_lower::{Abilities, BoundFormat, Special, abilities, for_old_validators, name_image_formats};
use spirv_lower::{Code, Observer, Program, UnitOptions};
use toolchain::process::Limits;
use toolchain::{Error, ErrorKind, Header, Key, Options, Scratch, cache, tools};

/// Below this size, a second process costs more than optimising functions that are not used.
const SHORT_SOURCE_BYTES: usize = 8 << 10;

/// One compiled source or IL module.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Unit {
    lowerable: spirv_lower::Unit,
    /// The optimiser is to run when it is linked.
    deferred: bool,
}

impl Unit {
    fn new(code: Code, options: &Options, uniform_groups_only: bool, deferred: bool) -> Self {
        let options = UnitOptions {
            uniform_groups_only,
            finite_math: options.finite_math_only,
            unsafe_math: options.unsafe_math,
        };
        Self { lowerable: spirv_lower::Unit { code, options }, deferred }
    }

    fn text(&self) -> Option<&str> {
        if let Code::Llvm(text) = &self.lowerable.code { Some(text) } else { None }
    }
}

/// Changes when clang is replaced. For cache keys. IL that calls no maths needs no clang.
pub fn identity() -> impl Hash {
    clang().ok().map(|path| tools::identity(&path))
}

/// The unit, and the compiler's warnings.
pub fn compile(
    source: &[u8],
    options: &Options,
    headers: &[Header],
    target: &Target,
) -> Result<(Unit, String), Error> {
    let macros = options.macro_directives();
    let mentions =
        |word: &str| [source, &macros].iter().any(|text| memmem::find(text, word.as_bytes()).is_some());
    // A name may come from another file, or be pasted together.
    let hides_names = mentions("include") || mentions("##");
    let preamble = preamble::preamble(options, target, |word| hides_names || mentions(word));
    // In one run the optimiser would drop an `extern inline` function that it did not inline.
    let is_simple = source.len() < SHORT_SOURCE_BYTES && !mentions("include") && !mentions("extern");
    let optimiser = if is_simple && !options.opt_disable { Optimiser::On } else { Optimiser::Off };
    let job = FrontEnd { source, preamble: &preamble, options, headers, target };
    let keeps_unused = mentions("extern") && mentions("inline") && !options.standard.is_cxx();
    let (text, log) = job.run(optimiser, keeps_unused).or_else(|error| {
        let may_have_assembly = preamble::takes_assembly(target) && (hides_names || mentions("asm"));
        let whole = may_have_assembly.then(|| job.with_includes().ok()).flatten();
        let source = &whole.and_then(|whole| assembly::with_plain_outputs(&whole)).ok_or(error)?;
        FrontEnd { source, preamble: b"", ..job }.run(optimiser, keeps_unused)
    })?;
    let deferred = optimiser == Optimiser::Off && !options.opt_disable;
    Ok((Unit::new(Code::Llvm(text), options, options.uniform_groups_only(), deferred), log))
}

/// Checks an IL module's framing, and gives each specialisation constant's id and size in bytes.
pub fn inspect_il(module: &[u8]) -> Result<BTreeMap<u32, usize>, Error> {
    spirv_lower::specialisation_constants(module).map_err(|error| Error::new(ErrorKind::InvalidIl, error))
}

/// The module is read in full when it is linked.
pub fn compile_il(module: &[u8], constants: &BTreeMap<u32, Vec<u8>>, options: &Options) -> Unit {
    let code = Code::Spirv { module: module.to_vec(), constants: constants.clone() };
    Unit::new(code, options, options.uniform_work_group_size, false)
}

/// All that a program is lowered from. Lowering it again needs no clang.
#[derive(Serialize, Deserialize)]
pub struct Linked {
    units: Vec<spirv_lower::Unit>,
    library: Option<String>,
}

pub fn link(units: &[&Unit], target: &Target) -> Result<(Executable, Linked), Error> {
    let units = optimise_deferred(units, target)?;
    let mut program = Program::link(&units, target).map_err(Error::failed)?;
    let library = program.library_source().map(|source| compile_library(&source, target)).transpose()?;
    library.iter().try_for_each(|text| program.add_library(text)).map_err(Error::failed)?;
    let executable = with_dumps(|observer| program.lower(observer), |executable| &executable.shaders)?;
    Ok((executable, Linked { units, library }))
}

pub fn specialise(linked: &Linked, kernel: usize, facts: &Facts, target: &Target) -> Result<Special, Error> {
    let mut program = Program::link(&linked.units, target).map_err(Error::failed)?;
    linked.library.iter().try_for_each(|text| program.add_library(text)).map_err(Error::failed)?;
    with_dumps(
        |observer| program.specialise(kernel, facts, observer),
        |special| std::slice::from_ref(&special.shader),
    )
}

fn with_dumps<T>(
    lower: impl FnOnce(Observer) -> spirv_lower::Result<T>,
    shaders: impl FnOnce(&T) -> &[Vec<u32>],
) -> Result<T, Error> {
    if settings::get().dump_dir.is_none() {
        return lower(None).map_err(Error::failed);
    }
    let scratch = Scratch::new()?;
    let (mut count, mut written) = (0, Ok(()));
    let mut dump = |kernel: &str, pass: &str, code: &dyn Display| {
        count += 1;
        let name = format!("{count:04}-{:.50}-{pass}.ir", kernel.replace('/', "_"));
        if written.is_ok() {
            written = scratch.write(name, code.to_string().as_bytes()).map(drop);
        }
    };
    let lowered = lower(Some(&mut dump)).map_err(Error::failed)?;
    for (index, shader) in shaders(&lowered).iter().enumerate() {
        let bytes: Vec<u8> = shader.iter().flat_map(|word| word.to_le_bytes()).collect();
        scratch.write(format!("shader{index}.spv"), &bytes)?;
    }
    written.map(|()| lowered)
}

struct FrontEnd<'a> {
    source: &'a [u8],
    preamble: &'a [u8],
    options: &'a Options,
    headers: &'a [Header],
    target: &'a Target,
}

impl FrontEnd<'_> {
    /// The preamble, the source and all that it includes, as one text.
    fn with_includes(&self) -> Result<Vec<u8>, Error> {
        let scratch = Scratch::new()?;
        let source = scratch.write_source(self.preamble, self.source, self.headers)?;
        let output = scratch.path("whole.cl");
        let mut command = command::front_end(&source, &output, self.options, Optimiser::Off, self.target)?;
        command.args(["-E", "-frewrite-includes", "-w"]);
        Ok(scratch.produce_within("clang", command, &output, Limits::from_settings(), || Ok(()))?.0)
    }

    /// The LLVM text, and clang's messages. With `keeps_unused` the text has even the functions that the source
    /// never calls, as another object may.
    fn run(&self, optimiser: Optimiser, keeps_unused: bool) -> Result<(String, String), Error> {
        let scratch = Scratch::new()?;
        let source = scratch.write_source(self.preamble, self.source, self.headers)?;
        let output = scratch.path("clang.ll");
        let mut command = command::front_end(&source, &output, self.options, optimiser, self.target)?;
        command.args(keeps_unused.then_some("-femit-all-decls"));
        let if_slow = || match optimiser {
            Optimiser::On => check_limits(&self.run(Optimiser::Off, false)?.0, self.target),
            Optimiser::Off => Ok(()),
        };
        let produced = scratch.produce_within("clang", command, &output, Limits::from_settings(), if_slow);
        let (text, log) = produced.map_err(|error| match usable_clang() {
            Ok(_) => error,
            Err(remedy) => tools::missing(remedy).after(&error.log),
        })?;
        let text = String::from_utf8_lossy(&text);
        search::check_signature(&text)?;
        // What comes before the target names the temporary file, and would make equal sources differ.
        Ok((text[text.find("\ntarget ").unwrap_or(0)..].into(), log))
    }
}

/// Clang's optimiser may take minutes over a program that is then refused.
fn check_limits(text: &str, target: &Target) -> Result<(), Error> {
    spirv_lower::check_limits(text, target).map_err(Error::failed)
}

fn optimise_deferred(units: &[&Unit], target: &Target) -> Result<Vec<spirv_lower::Unit>, Error> {
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    for name in units.iter().filter_map(|unit| unit.text()).flat_map(prune::shared_functions) {
        *mentions.entry(name).or_default() += 1;
    }
    let has_il = units.iter().any(|unit| unit.text().is_none());
    let is_wanted = |name: &str| has_il || mentions.get(name).is_some_and(|&count| count > 1);
    let prepare = |unit: &&Unit| match unit.text().filter(|_| unit.deferred) {
        None => Ok(unit.lowerable.clone()),
        Some(text) => {
            let code = Code::Llvm(optimise(prune::prune(text, is_wanted), target)?);
            Ok(spirv_lower::Unit { code, options: unit.lowerable.options })
        }
    };
    units.iter().map(prepare).collect()
}

/// Clang's optimiser is worse than quadratic in the size of a function. Where it overruns a quarter of the time
/// limit, or fails, the text stays as it is: `spirv-lower` and the device's compiler do the essentials.
fn optimise(text: String, target: &Target) -> Result<String, Error> {
    let scratch = Scratch::new()?;
    let (input, output) = (scratch.write("pruned.ll", text.as_bytes())?, scratch.path("optimised.ll"));
    let limits = Limits::from_settings();
    let limits = Limits { time: limits.time / 4, ..limits };
    let mut within_limits = Ok(());
    let if_slow = || {
        within_limits = check_limits(&text, target);
        within_limits.clone()
    };
    match scratch.produce_within("clang", command::optimiser(&input, &output)?, &output, limits, if_slow) {
        Ok((optimised, _)) => Ok(String::from_utf8_lossy(&optimised).into()),
        Err(error) => {
            within_limits?;
            log::info!("the program goes on without clang's optimiser: {error}");
            Ok(text)
        }
    }
}

/// Programs that call the same maths share one run of clang.
fn compile_library(source: &str, target: &Target) -> Result<String, Error> {
    let flags = (command::SOURCE_FLAGS, command::OPTIMISER_FLAGS);
    let key =
        Key::of(("the device library through clang", identity(), flags, source, &target.language)).bytes();
    if let Some(text) = cache::load(&key).and_then(|bytes| String::from_utf8(bytes).ok()) {
        return Ok(text);
    }
    let options = Options { no_warnings: true, ..Options::default() };
    // The library minds denormals itself, and its constants must not be flushed.
    let mut target = target.clone();
    target.float32.denorm_preserve = true;
    let preamble = &preamble::preamble(&options, &target, |_| false);
    let job =
        FrontEnd { source: source.as_bytes(), preamble, options: &options, headers: &[], target: &target };
    let (text, _) = job.run(Optimiser::On, false)?;
    cache::store(&key, text.as_bytes());
    Ok(text)
}
