//! The back ends' step: units to an executable.

use std::borrow::Cow;
use std::sync::Arc;

use kernel_interface::{Executable, Target};
use toolchain::Error;

use crate::binary::Origin;
use crate::cached::cached;
use crate::compiler::{self, Compiler, Unit};
use crate::job::Job;
use crate::policy::{Choice, Plan};

/// One object of a link, with whichever units it has.
pub(crate) struct Part<'a> {
    pub origin: &'a Origin,
    pub units: Vec<Unit>,
}

impl Part<'_> {
    fn kept(&self, compiler: Compiler) -> Option<&Unit> {
        self.units.iter().find(|unit| unit.compiler() == compiler)
    }
}

/// One compiler makes all the units of a link, so this compiles again the parts that only the other has seen.
fn with_units<T, E: From<Error>>(
    parts: &[Part],
    compiler: Compiler,
    target: &Target,
    link: fn(&[&Unit], &Target) -> Result<T, E>,
) -> Result<T, E> {
    let units = parts.iter().map(|part| match part.kept(compiler) {
        Some(unit) => Ok(Cow::Borrowed(unit)),
        None => Job::compile_again(part.origin, compiler, target).map(Cow::Owned),
    });
    let units = units.collect::<Result<Vec<_>, _>>()?;
    link(&units.iter().map(AsRef::as_ref).collect::<Vec<_>>(), target)
}

pub(crate) fn link(parts: &[Part], plan: Plan, target: &Target) -> Result<(Arc<Executable>, Choice), Error> {
    let by = |compiler| with_units(parts, compiler, target, compiler::link);
    let by_clspv_if_safe = || with_units(parts, Compiler::Clspv, target, compiler::link_if_safe);
    let (executable, choice) = match parts.iter().all(|part| part.kept(Compiler::Clspv).is_some()) {
        true => plan.run(by, by_clspv_if_safe)?,
        false => plan.run_native_first(by, by_clspv_if_safe)?,
    };
    Ok((Arc::new(Executable { allows_indirect_launch: true, ..executable }), choice))
}

/// The key is the units, so it needs one of a compiler that may be chosen for each part.
pub(crate) fn link_cached(
    parts: &[Part],
    plan: Plan,
    target: &Target,
) -> Result<(Arc<Executable>, Choice), Error> {
    let compilers = plan.compilers();
    let settled = parts.iter().map(|part| {
        let mut units: Vec<_> = compilers.iter().filter_map(|&it| part.kept(it)).cloned().collect();
        if units.is_empty() {
            let again = |compiler| Job::compile_again(part.origin, compiler, target);
            units.push(plan.run(again, || Ok(again(Compiler::Clspv)?))?.0);
        }
        Ok(Part { origin: part.origin, units })
    });
    let parts = settled.collect::<Result<Vec<_>, Error>>()?;
    let units: Vec<_> = parts.iter().map(|part| &part.units).collect();
    let key = compiler::identity(compilers)?.and(("link", units, target));
    cached(Some(&key), || Some(key.clone()), || link(&parts, plan, target))
}
