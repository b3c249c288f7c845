//! The seeds on which a driver is known to fail.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::compare::Verdict;

pub struct KnownFailures(BTreeMap<u64, Verdict>);

impl KnownFailures {
    pub fn read(file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file).map_err(Into::into);
        text.and_then(|text| Self::parse(&text)).with_context(|| format!("reading {}", file.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut known = BTreeMap::new();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (seed, verdict) = entry(line).with_context(|| format!("in `{line}`"))?;
            ensure!(known.insert(seed, verdict).is_none(), "seed {seed} is listed twice");
        }
        Ok(Self(known))
    }

    /// How a seed's verdict departs from the list, if it does.
    pub fn surprise(&self, seed: u64, verdict: Verdict) -> Option<String> {
        match self.0.get(&seed) {
            None => (!verdict.agrees()).then(|| "a new failure".into()),
            Some(&listed) if listed == verdict => None,
            Some(listed) if verdict.agrees() => Some(format!("listed as {listed}, but it passes")),
            Some(listed) => Some(format!("listed as {listed}, but now {verdict}")),
        }
    }
}

fn entry(line: &str) -> Result<(u64, Verdict)> {
    let [seed, word, _cause, ..] = Vec::from_iter(line.split_whitespace())[..] else {
        bail!("expected SEED VERDICT CAUSE");
    };
    let failures = [Verdict::Wrong, Verdict::Refused, Verdict::Died];
    let verdict = failures.into_iter().find(|verdict| verdict.to_string() == word);
    Ok((seed.parse()?, verdict.context("the verdict must be wrong, refused or died")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_listed_failure_of_a_seed_is_no_surprise() {
        let known = KnownFailures::parse("# A comment\n\n7  refused  it hangs\n").unwrap();
        assert_eq!(known.surprise(7, Verdict::Refused), None);
        assert_eq!(known.surprise(8, Verdict::AgreeWithArbiter), None);
        assert_eq!(known.surprise(8, Verdict::Refused).unwrap(), "a new failure");
        assert_eq!(known.surprise(7, Verdict::Agree).unwrap(), "listed as refused, but it passes");
        assert_eq!(known.surprise(7, Verdict::Wrong).unwrap(), "listed as refused, but now wrong");
    }

    #[test]
    fn a_faulty_list_is_refused() {
        for text in ["7 wrong", "seven wrong why", "7 agree why", "7 wrong why\n7 died why"] {
            assert!(KnownFailures::parse(text).is_err(), "{text}");
        }
    }
}
