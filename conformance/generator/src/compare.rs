//! Compares the driver under test with the reference, and shrinks a program on which they differ.

use std::collections::BTreeMap;
use std::mem::discriminant;
use std::ops::Range;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::answers::Answers;
use crate::driver::{Driver, Outcome};
use crate::generate::{UNOPTIMISED, generate};

const AGREE: &str = "agree";

/// The reference's other way to the same result.
fn second_opinion(reference: &mut Driver, source: &str) -> Result<Outcome> {
    let (options, rest) = source.split_once('\n').unwrap_or_default();
    let other = options.strip_suffix(UNOPTIMISED).map_or(format!("{options}{UNOPTIMISED}"), String::from);
    reference.run(&format!("{other}\n{rest}"))
}

/// Gives whether the two agreed on every seed.
pub fn check(seeds: Range<u64>, subject: &mut Driver, answers: &mut Answers) -> Result<bool> {
    let (mut counts, start) = (BTreeMap::<_, u64>::new(), Instant::now());
    for seed in seeds.clone() {
        answers.prepare_ahead(seed, &seeds)?;
        let source = generate(seed).source();
        let (expected, actual) = (answers.get(seed, &source)?, subject.run(&source)?);
        let verdict = match (&expected, &actual) {
            (Outcome::Digest(_), _) if expected == actual => AGREE,
            (_, Outcome::Refused(_)) => "refused",
            (_, Outcome::Died(_)) => "died",
            _ => match answers.reference().map(|reference| second_opinion(reference, &source)).transpose()? {
                Some(other) if other == actual => "agree with the reference at its other optimisation level",
                _ if matches!(expected, Outcome::Digest(_)) => "wrong",
                _ => "no reference result",
            },
        };
        if verdict != AGREE {
            println!(
                "seed {seed}: {verdict}: {:.300} (reference: {:.300})",
                actual.to_string(),
                expected.to_string()
            );
        }
        *counts.entry(verdict).or_default() += 1;
        if (seed + 1 - seeds.start).is_multiple_of(100) || seed + 1 == seeds.end {
            let counts: Vec<_> = counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
            println!("seeds {}..{}: {} ({:.0?})", seeds.start, seed + 1, counts.join(", "), start.elapsed());
        }
    }
    Ok(counts.keys().all(|verdict| verdict.starts_with(AGREE)))
}

/// Gives the smallest source found on which the subject fails in the same way.
pub fn reduce(seed: u64, subject: &mut Driver, answers: &mut Answers) -> Result<String> {
    let reference = answers.reference().context("reducing needs --reference")?;
    let mut draft = generate(seed);
    let first = subject.run(&draft.source())?;
    let mut fails = |source: &str| -> Result<bool> {
        let actual = subject.run(source)?;
        if discriminant(&actual) != discriminant(&first) {
            return Ok(false);
        }
        let expected = reference.run(source)?;
        let fails = matches!(expected, Outcome::Digest(_)) && expected != actual;
        if fails {
            eprintln!("{} bytes: {:.100}", source.len(), actual.to_string().replace('\n', " "));
        }
        Ok(fails)
    };
    ensure!(fails(&draft.source())?, "seed {seed} shows no fault of the driver under test");
    draft.shrink(&mut fails)?;
    Ok(draft.source())
}
