//! The reference driver's results. Each is computed once, and kept in a file under a digest of its source.

use std::collections::{BTreeMap, HashMap};
use std::fs::OpenOptions;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::driver::{Driver, Outcome};
use crate::generate::{bundle, generate};
use crate::launch::digest;

/// Those of PoCL 7.1 for the first seeds, so that they can be checked where it is not installed.
const BUILT_IN: &str = include_str!("../answers.txt");

const AHEAD: u64 = 200;
const BUNDLE: usize = 10;

pub struct Answers {
    known: HashMap<String, String>,
    file: Option<PathBuf>,
    reference: Option<Driver>,
}

impl Answers {
    pub fn open(file: Option<PathBuf>, reference: Option<Driver>) -> Result<Self> {
        let stored = match file.as_ref().filter(|file| file.exists()) {
            Some(file) => {
                std::fs::read_to_string(file).with_context(|| format!("reading {}", file.display()))?
            }
            None => String::new(),
        };
        let entry = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_seed, source, result] => Some((source.into(), result.into())),
            _ => None,
        };
        Ok(Self {
            known: BUILT_IN.lines().chain(stored.lines()).filter_map(entry).collect(),
            file,
            reference,
        })
    }

    pub fn reference(&mut self) -> Option<&mut Driver> {
        self.reference.as_mut()
    }

    /// Computes missing answers several to a build, since most of a build's time is the same for any source.
    /// Those of a bundle that fails are left to [`Answers::get`].
    pub fn prepare_ahead(&mut self, next: u64, seeds: &Range<u64>) -> Result<()> {
        if !(next - seeds.start).is_multiple_of(AHEAD) {
            return Ok(());
        }
        let mut by_options: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (seed, draft) in
            (next..seeds.end.min(next.saturating_add(AHEAD))).map(|seed| (seed, generate(seed)))
        {
            let source = draft.source();
            if !self.known.contains_key(&digest(source.as_bytes())) {
                by_options.entry(source.lines().take(1).collect()).or_default().push((seed, source, draft));
            }
        }
        for programs in by_options.values().flat_map(|programs| programs.chunks(BUNDLE)) {
            let Some(reference) = self.reference() else { break };
            let drafts: Vec<_> = programs.iter().map(|program| &program.2).collect();
            if let Outcome::Digest(results) = reference.run(&bundle(&drafts))? {
                for ((seed, source, _), result) in programs.iter().zip(results.split(' ')) {
                    self.keep(*seed, source, result)?;
                }
            }
        }
        Ok(())
    }

    pub fn get(&mut self, seed: u64, source: &str) -> Result<Outcome> {
        if let Some(known) = self.known.get(&digest(source.as_bytes())) {
            return Ok(Outcome::Digest(known.clone()));
        }
        let reference = self
            .reference()
            .with_context(|| format!("seed {seed} has no stored answer: give --reference"))?;
        let outcome = reference.run(source)?;
        if let Outcome::Digest(result) = &outcome {
            self.keep(seed, source, result)?;
        }
        Ok(outcome)
    }

    fn keep(&mut self, seed: u64, source: &str, result: &str) -> Result<()> {
        let key = digest(source.as_bytes());
        if let Some(path) = &self.file {
            let (file, line) =
                (OpenOptions::new().create(true).append(true).open(path), format!("{seed} {key} {result}\n"));
            let written = file.and_then(|mut file| file.write_all(line.as_bytes()));
            written.with_context(|| format!("writing {}", path.display()))?;
        }
        self.known.insert(key, result.into());
        Ok(())
    }
}
