//! What other drivers give. Each result is computed once, and kept in a file under a digest of its source.

use std::collections::{BTreeMap, HashMap};
use std::fs::OpenOptions;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::driver::{Driver, Outcome};
use crate::generate::{UNOPTIMISED, bundle, generate};
use crate::launch::digest;

/// Those for some seeds, so that they can be checked where no other driver is installed.
const BUILT_IN: &str = include_str!("../answers.txt");
const BUNDLE: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Witness {
    Reference,
    Arbiter,
    /// The reference with `-cl-opt-disable` added or taken away.
    OtherLevel,
}

impl Witness {
    pub const ALL: [Self; 3] = [Self::Reference, Self::Arbiter, Self::OtherLevel];

    pub fn name(self) -> &'static str {
        ["reference", "arbiter", "other-level"][self as usize]
    }

    fn adapt(self, source: &str) -> String {
        let (options, rest) = source.split_once('\n').unwrap_or((source, ""));
        let options = match (self, options.strip_suffix(UNOPTIMISED)) {
            (Self::Reference, _) => options.into(),
            // Oclgrind lacks OpenCL C 3.0, and the programs mean the same in 2.0.
            (Self::Arbiter, _) => options.replace("CL3.0", "CL2.0"),
            (Self::OtherLevel, Some(optimised)) => optimised.into(),
            (Self::OtherLevel, None) => format!("{options}{UNOPTIMISED}"),
        };
        format!("{options}\n{rest}")
    }
}

pub struct Answers {
    known: HashMap<(String, Witness), String>,
    file: Option<PathBuf>,
    reference: Option<Driver>,
    arbiter: Option<Driver>,
}

impl Answers {
    pub fn open(file: Option<PathBuf>, reference: Option<Driver>, arbiter: Option<Driver>) -> Result<Self> {
        let stored = match file.as_ref().filter(|file| file.exists()) {
            Some(file) => {
                std::fs::read_to_string(file).with_context(|| format!("reading {}", file.display()))?
            }
            None => String::new(),
        };
        let entry = |line: &str| {
            let [_seed, source, result, name] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((
                (source.into(), Witness::ALL.into_iter().find(|witness| witness.name() == name)?),
                result.into(),
            ))
        };
        Ok(Self {
            known: BUILT_IN.lines().chain(stored.lines()).filter_map(entry).collect(),
            file,
            reference,
            arbiter,
        })
    }

    /// Computes missing answers several to a build, since most of a build's time is the same for any source.
    /// Those of a bundle that fails are left to [`Answers::ask`].
    pub fn prepare(&mut self, seeds: Range<u64>) -> Result<()> {
        let mut by_options: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (seed, draft) in seeds.map(|seed| (seed, generate(seed))) {
            let source = draft.source();
            if !self.known.contains_key(&(digest(source.as_bytes()), Witness::Reference)) {
                by_options.entry(source.lines().take(1).collect()).or_default().push((seed, source, draft));
            }
        }
        for programs in by_options.values().flat_map(|programs| programs.chunks(BUNDLE)) {
            let Some(reference) = &mut self.reference else { break };
            let drafts: Vec<_> = programs.iter().map(|program| &program.2).collect();
            if let Outcome::Digest(results) = reference.run(&bundle(&drafts))? {
                for ((seed, source, _), result) in programs.iter().zip(results.split(' ')) {
                    self.keep(Witness::Reference, *seed, source, result)?;
                }
            }
        }
        Ok(())
    }

    /// `None` if there is neither a stored answer nor a driver to ask. Only a seed's own program is stored.
    pub fn ask(&mut self, witness: Witness, source: &str, seed: Option<u64>) -> Result<Option<Outcome>> {
        if let Some(known) = self.known.get(&(digest(source.as_bytes()), witness)) {
            return Ok(Some(Outcome::Digest(known.clone())));
        }
        let driver = if witness == Witness::Arbiter { &mut self.arbiter } else { &mut self.reference };
        let outcome = driver.as_mut().map(|driver| driver.run(&witness.adapt(source))).transpose()?;
        if let (Some(Outcome::Digest(result)), Some(seed)) = (&outcome, seed) {
            self.keep(witness, seed, source, result)?;
        }
        Ok(outcome)
    }

    /// The first witness that gives this digest too.
    pub fn confirm(&mut self, actual: &Outcome, source: &str, seed: Option<u64>) -> Result<Option<Witness>> {
        for witness in Witness::ALL {
            if matches!(actual, Outcome::Digest(_))
                && self.ask(witness, source, seed)?.as_ref() == Some(actual)
            {
                return Ok(Some(witness));
            }
        }
        Ok(None)
    }

    fn keep(&mut self, witness: Witness, seed: u64, source: &str, result: &str) -> Result<()> {
        let key = digest(source.as_bytes());
        if let Some(path) = &self.file {
            let line = format!("{seed} {key} {result} {}\n", witness.name());
            let file = OpenOptions::new().create(true).append(true).open(path);
            let written = file.and_then(|mut file| file.write_all(line.as_bytes()));
            written.with_context(|| format!("writing {}", path.display()))?;
        }
        self.known.insert((key, witness), result.into());
        Ok(())
    }
}
