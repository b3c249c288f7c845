//! Compares the driver under test with the others, and shrinks a program on which it is wrong.

use std::collections::BTreeMap;
use std::fmt;
use std::mem::discriminant;
use std::ops::Range;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::answers::{Answers, Witness};
use crate::driver::{Driver, Outcome};
use crate::generate::generate;
use crate::known::KnownFailures;

/// The seeds between two lines of progress.
const ROUND: u64 = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Agree,
    AgreeWithArbiter,
    AgreeAtOtherLevel,
    Died,
    LeftOut,
    Refused,
    WithoutReference,
    Wrong,
}

impl Verdict {
    pub fn agrees(self) -> bool {
        matches!(self, Self::Agree | Self::AgreeWithArbiter | Self::AgreeAtOtherLevel)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Agree => "agree",
            Self::AgreeWithArbiter => "agree with the arbiter",
            Self::AgreeAtOtherLevel => "agree with the reference at its other level",
            Self::Died => "died",
            Self::LeftOut => "left out for their doubles",
            Self::Refused => "refused",
            Self::WithoutReference => "without a reference result",
            Self::Wrong => "wrong",
        })
    }
}

fn verdict(seed: u64, subject: &mut Driver, answers: &mut Answers) -> Result<Verdict> {
    let source = generate(seed).source();
    let actual = subject.run(&source)?;
    let verdict = match (answers.confirm(&actual, &source, Some(seed))?, &actual) {
        (Some(Witness::Reference), _) => return Ok(Verdict::Agree),
        (Some(Witness::Arbiter), _) => Verdict::AgreeWithArbiter,
        (Some(Witness::OtherLevel), _) => Verdict::AgreeAtOtherLevel,
        (None, Outcome::Refused(_)) => Verdict::Refused,
        (None, Outcome::Died(_)) => Verdict::Died,
        (None, Outcome::Lacks(_)) => return Ok(Verdict::LeftOut),
        (None, Outcome::Digest(_)) => match answers.ask(Witness::Reference, &source, Some(seed))? {
            Some(Outcome::Digest(_)) => Verdict::Wrong,
            _ => Verdict::WithoutReference,
        },
    };
    println!("seed {seed}: {verdict}: {:.300}", actual.to_string());
    Ok(verdict)
}

/// Gives whether the result of every seed that the device can run was confirmed, or failed just as `known` says.
pub fn check(
    seeds: Range<u64>,
    known: Option<&KnownFailures>,
    subject: &mut Driver,
    answers: &mut Answers,
) -> Result<bool> {
    let (mut counts, start) = (BTreeMap::<_, u64>::new(), Instant::now());
    let mut passed = true;
    for first in seeds.clone().step_by(ROUND as usize) {
        let end = seeds.end.min(first.saturating_add(ROUND));
        answers.prepare(first..end)?;
        for seed in first..end {
            let verdict = verdict(seed, subject, answers)?;
            *counts.entry(verdict).or_default() += 1;
            if verdict == Verdict::LeftOut {
                continue;
            }
            let Some(known) = known else {
                passed &= verdict.agrees();
                continue;
            };
            if let Some(surprise) = known.surprise(seed, verdict) {
                println!("seed {seed}: {surprise}");
                passed = false;
            }
        }
        let counts: Vec<_> = counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
        println!("seeds {}..{end}: {} ({:.0?})", seeds.start, counts.join(", "), start.elapsed());
    }
    Ok(passed && counts.keys().any(|&verdict| verdict != Verdict::LeftOut))
}

/// Prints every driver's result, and gives whether the subject's was confirmed.
pub fn try_source(source: &str, subject: &mut Driver, answers: &mut Answers) -> Result<bool> {
    let (actual, mut confirmed) = (subject.run(source)?, false);
    println!("under test: {actual}");
    for witness in Witness::ALL {
        if let Some(outcome) = answers.ask(witness, source, None)? {
            println!("{}: {outcome}", witness.name());
            confirmed |= outcome == actual;
        }
    }
    Ok(confirmed && matches!(actual, Outcome::Digest(_)))
}

/// Gives the smallest source found on which the subject fails in the same way.
pub fn reduce(seed: u64, subject: &mut Driver, answers: &mut Answers) -> Result<String> {
    let mut draft = generate(seed);
    let first = subject.run(&draft.source())?;
    let mut fails = |source: &str| -> Result<bool> {
        let actual = subject.run(source)?;
        // Without the other witnesses, it would drift to a fault of the reference.
        if discriminant(&actual) != discriminant(&first) || answers.confirm(&actual, source, None)?.is_some()
        {
            return Ok(false);
        }
        let expected =
            answers.ask(Witness::Reference, source, None)?.context("reducing needs --reference")?;
        let is_valid = matches!(expected, Outcome::Digest(_));
        if is_valid {
            eprintln!("{} bytes: {:.100}", source.len(), actual.to_string().replace('\n', " "));
        }
        Ok(is_valid)
    };
    ensure!(fails(&draft.source())?, "seed {seed} shows no fault of the driver under test");
    draft.shrink(&mut fails)?;
    Ok(draft.source())
}
