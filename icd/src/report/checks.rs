//! `vulcl check`: one check of a report, in the process that the report starts for it.

use std::process::ExitCode;

use cl_client::{Context, Device, Queue};
use kernel_cases::{Case, SOURCES};

use super::self_checks::SELF_CHECKS;
use crate::driver;
use crate::error::{Error, Result};

/// The exit status where the device lacks what the check needs.
pub const SKIPPED: i32 = 77;

const CASE: &str = "case/";

pub struct Cl {
    pub device: Device,
    pub queue: Queue,
    pub context: Context,
}

pub enum Outcome {
    Passed,
    Lacks(&'static str),
}

pub fn names() -> impl Iterator<Item = String> {
    let own = SELF_CHECKS.iter().map(|(name, _)| name.to_string());
    own.chain(SOURCES.iter().map(|(name, _)| format!("{CASE}{name}")))
}

pub fn check(name: &str) -> Result<ExitCode> {
    let device = driver::devices()?[0];
    let context = Context::new(&[device])?;
    let cl = Cl { device, queue: context.queue(device, 0)?, context };
    let own = SELF_CHECKS.iter().find(|(own, _)| *own == name);
    let source = SOURCES.iter().find(|(case, _)| name.strip_prefix(CASE) == Some(case));
    let outcome = match (own, source.and_then(|(_, source)| Case::parse(source))) {
        (Some((_, check)), _) => check(&cl)?,
        (_, Some(case)) => run_case(&cl, &case)?,
        _ => return Err(Error::NoSuchCheck(name.into())),
    };
    let Outcome::Lacks(feature) = outcome else { return Ok(ExitCode::SUCCESS) };
    println!("the device lacks {feature}");
    Ok(ExitCode::from(SKIPPED as u8))
}

fn run_case(cl: &Cl, case: &Case<'static>) -> Result<Outcome> {
    if let Some(feature) = case.missing_feature(cl.device)? {
        return Ok(Outcome::Lacks(feature));
    }
    let (found, expected) = (case.run(&cl.context, &cl.queue)?, case.expected_hash);
    if found == expected { Ok(Outcome::Passed) } else { Err(Error::WrongHash { found, expected }) }
}
