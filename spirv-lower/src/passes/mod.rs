//! The passes that take a kernel from what a reader built to what the emitter takes.

mod coherence;
mod dead_code;
mod divisions;
mod flow;
mod globals;
mod images;
mod inline;
mod memory;
mod printf;
mod products;
mod promote;
mod short_operands;
mod signs;
mod simplify;

use kernel_interface::{PrintfString, Target};

pub use images::dimensions;
pub use inline::callees;

use crate::ir::{Function, KernelDefinition, Module};
use crate::{Error, Observer, Result};

/// What the kernels of one program share.
pub struct Shared<'a> {
    pub module: Module,
    pub target: &'a Target,
    pub data: globals::Data,
    pub printf_strings: Vec<PrintfString>,
    inliner: inline::Inliner,
}

impl<'a> Shared<'a> {
    pub fn new(module: Module, target: &'a Target) -> Result<Self> {
        let (data, inliner) = (globals::Data::new(&module)?, inline::Inliner::new(&module));
        Ok(Self { module, target, data, printf_strings: Vec::new(), inliner })
    }
}

/// A kernel on its way, and what has been learnt about it.
pub struct Job {
    pub kernel: KernelDefinition,
    pub function: Function,
    pub follows_stored_pointers: bool,
    pub local_bytes: u32,
    pub private_bytes: u32,
}

type Pass = fn(&mut Shared, &mut Job) -> Result<()>;

const PASSES: &[(&str, Pass)] = &[
    ("inline", inline::run),
    ("promote", |_, job| optimise(&mut job.function)),
    ("bind-images", images::run),
    ("printf", printf::run),
    ("drop-dead-code", |_, job| simplify::run(&mut job.function)),
    ("place-globals", globals::run),
    ("coherence", coherence::run),
    ("exact-signs", signs::run),
    ("spread-products", products::run),
    ("lower-memory", memory::run),
    ("narrow-divisions", divisions::run),
    ("widen-short-operands", short_operands::run),
    ("simplify", |_, job| simplify::run(&mut job.function)),
];

pub fn run(shared: &mut Shared, mut kernel: KernelDefinition, mut observer: Observer) -> Result<Job> {
    let function = std::mem::take(&mut kernel.entry);
    let mut job = Job { kernel, function, follows_stored_pointers: false, local_bytes: 0, private_bytes: 0 };
    for (index, (name, pass)) in PASSES.iter().enumerate() {
        pass(shared, &mut job)?;

        if let Some(observer) = &mut observer {
            observer(&job.kernel.name, name, &job.function);
        }
        if cfg!(debug_assertions) || index + 1 == PASSES.len() {
            job.function.verify().map_err(|fault| Error::Internal(format!("after `{name}`: {fault}")))?;
        }
    }
    Ok(job)
}

/// Promoting a variable that held a pointer may let the next round promote what it pointed to.
fn optimise(function: &mut Function) -> Result<()> {
    const ROUNDS: usize = 8;
    simplify::run(function)?;
    for _ in 0..ROUNDS {
        if !promote::run(function) {
            break;
        }
        simplify::run(function)?;
    }
    Ok(())
}
