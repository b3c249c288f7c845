//! Which compiler builds a program.
//!
//! With `VULCL_COMPILER=auto` and both at hand, clspv goes first. The native compiler starts when clspv declines
//! a construct, fails, or has used up its head start, and the first result is taken.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use kernel_interface::Target;
use serde::{Deserialize, Serialize};
use settings::Compiler as Wanted;
use toolchain::process::unless_stopped;
use toolchain::{Error, ErrorKind, tools};

use crate::Input;
use crate::compiler::Compiler;

/// The native compiler recurses as deep as its limits on nesting allow.
const STACK_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Plan {
    /// With the reason.
    Only(Compiler, &'static str),
    Either,
}

/// Who compiled and why. It is cached with what they made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub compiler: Compiler,
    pub reason: String,
}

impl Choice {
    pub fn new(compiler: Compiler, reason: impl Into<String>) -> Self {
        Self { compiler, reason: reason.into() }
    }
}

/// Why clspv gave no result.
pub(crate) enum Refusal {
    Hazard(String),
    Failure(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failure(error)
    }
}

impl Plan {
    /// Runs no process.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Input>, target: &Target) -> Self {
        use Compiler::{Clspv, Native};
        if inputs.into_iter().any(|input| matches!(input, Input::Il { .. })) {
            return Self::Only(Native, "only it reads SPIR-V");
        }
        match settings::get().compiler {
            Wanted::Clspv => Self::Only(Clspv, "VULCL_COMPILER names it"),
            _ if clang_bridge::missing_feature(target).is_some() => {
                Self::Only(Clspv, "the device lacks what the native compiler needs")
            }
            Wanted::Native => Self::Only(Native, "VULCL_COMPILER names it"),
            Wanted::Auto if clang_bridge::clang().is_err() => Self::Only(Clspv, "clang was not found"),
            Wanted::Auto if tools::clspv().is_err() => Self::Only(Native, "clspv was not found"),
            Wanted::Auto if tools::spirv_val().is_err() => Self::Only(Native, "spirv-val was not found"),
            Wanted::Auto => Self::Either,
        }
    }

    pub fn compilers(&self) -> &[Compiler] {
        match self {
            Self::Only(compiler, _) => std::slice::from_ref(compiler),
            Self::Either => &[Compiler::Clspv, Compiler::Native],
        }
    }

    /// Takes one step of a build. `by` takes it with one compiler alone. `by_clspv_if_safe` is clspv's attempt
    /// where there is another.
    pub fn run<T: Send>(
        self,
        by: impl Fn(Compiler) -> Result<T, Error> + Sync,
        by_clspv_if_safe: impl FnOnce() -> Result<T, Refusal>,
    ) -> Result<(T, Choice), Error> {
        let only = |compiler, reason| Ok((by(compiler)?, Choice::new(compiler, reason)));
        if let Self::Only(compiler, reason) = self {
            return only(compiler, reason);
        }
        let (refusal, overran, native) = match race(by_clspv_if_safe, || by(Compiler::Native)) {
            Ok(made) => return Ok((made, Choice::new(Compiler::Clspv, "it is the first choice"))),
            Err(outcome) => outcome,
        };
        let reason = match refusal {
            Refusal::Hazard(hazard) => hazard,
            Refusal::Failure(_) if overran => "clspv overran its head start".into(),
            Refusal::Failure(error) => format!("clspv failed: {}", gist(&error.log)),
        };
        match native {
            Ok(made) => Ok((made, Choice::new(Compiler::Native, reason))),
            Err(error) if error.kind == ErrorKind::NoCompiler => {
                only(Compiler::Clspv, "clang cannot be used")
            }
            // Only clang parses all that the device advertises, so its messages alone reach the user.
            Err(error) => {
                log::info!("the native compiler failed too, after {reason}");
                Err(error)
            }
        }
    }

    /// For a link of objects that the native compiler made. It may have made one only because clspv was slow,
    /// so clspv still gets its turn.
    pub fn run_native_first<T: Send>(
        self,
        by: impl Fn(Compiler) -> Result<T, Error> + Sync,
        by_clspv_if_safe: impl FnOnce() -> Result<T, Refusal>,
    ) -> Result<(T, Choice), Error> {
        if self != Self::Either {
            return self.run(by, by_clspv_if_safe);
        }
        match by(Compiler::Native) {
            Ok(made) => Ok((made, Choice::new(Compiler::Native, "it made an object"))),
            Err(error) => {
                let reason = format!("the native compiler failed: {}", gist(&error.log));
                Ok((by_clspv_if_safe().map_err(|_| error)?, Choice::new(Compiler::Clspv, reason)))
            }
        }
    }
}

/// clspv's result; or else its refusal, whether it was overtaken, and the native compiler's result.
fn race<T: Send>(
    clspv: impl FnOnce() -> Result<T, Refusal>,
    native: impl Fn() -> Result<T, Error> + Sync,
) -> Result<T, (Refusal, bool, Result<T, Error>)> {
    let head_start = Duration::from_millis(settings::get().head_start_ms);
    let is_decided = std::sync::Arc::new(AtomicBool::new(false));
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let (is_decided, native) = (&is_decided, &native);
        let second = move || {
            _ = ended.recv_timeout(head_start);
            let made = (!is_decided.load(Ordering::SeqCst)).then(|| unless_stopped(is_decided, native))?;
            is_decided.fetch_or(made.is_ok(), Ordering::SeqCst);
            Some(made)
        };
        let thread = std::thread::Builder::new().name("vulcl-native".into()).stack_size(STACK_BYTES);
        let second = thread.spawn_scoped(scope, second);
        let first = unless_stopped(is_decided, clspv);
        let overran = is_decided.fetch_or(first.is_ok(), Ordering::SeqCst);
        drop(running);
        first.map_err(|refusal| {
            let joined = second.ok().map(|second| second.join());
            let made = joined.and_then(|made| made.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            // Without a thread, the compilers take turns.
            (refusal, overran, made.unwrap_or_else(native))
        })
    })
}

/// The line of a log that names the first error.
fn gist(log: &str) -> &str {
    let line = log.lines().find(|line| line.contains("error: ")).unwrap_or_default();
    line.trim_start_matches("error: ")
}
