//! Awkward but valid programs, each with the output that is right.
//!
//! A case has a kernel `k(global uint *out, global const uint *in, ulong n, local uint *scratch)`. Its comments
//! give the build options and the FNV-1a hash of `out`, and its pragmas the extensions that it needs. A comment
//! `needs:` names an OpenCL C feature.

use std::hash::Hasher;

use cl_client::{Context, Device, Enqueue, Local, Queue, Range, Result};

/// The name and the source of each case.
pub const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

const WORDS: usize = 4096;

pub struct Case<'a> {
    source: &'a str,
    options: &'a str,
    pub expected_hash: &'a str,
}

impl<'a> Case<'a> {
    /// `None` for a source without the two comments.
    pub fn parse(source: &'a str) -> Option<Self> {
        let header = |key| source.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        Some(Self { source, options: header("// options:")?, expected_hash: header("// expect:")? })
    }

    /// An extension or a feature that the case needs and the device does not have.
    pub fn missing_feature(&self, device: Device) -> Result<Option<&'a str>> {
        let lines = self.source.lines();
        let needs = lines.filter_map(|line| {
            line.strip_prefix("#pragma OPENCL EXTENSION ").or(line.strip_prefix("// needs: "))
        });
        for feature in needs.filter_map(|need| need.split([' ', ':']).next()) {
            if !device.supports(feature)? {
                return Ok(Some(feature));
            }
        }
        Ok(None)
    }

    /// Builds and runs the case, and gives the hash of its output.
    pub fn run(&self, context: &Context, queue: &Queue) -> Result<String> {
        let kernel = context.build(self.source, self.options)?.kernel("k")?;
        let step = |random: &u32| Some(random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
        let noise: Vec<u32> = std::iter::successors(step(&1), step).take(WORDS).collect();
        let (input, out) = (context.buffer_from(&noise)?, context.buffer_from(&[0u32; WORDS])?);
        queue.launch(kernel.with(&[&out, &input, &256u64, &Local(1024)])?, Range::new([256]).local([64]))?;
        let mut hash = fnv::FnvHasher::default();
        hash.write(&queue.read_all::<u8>(&out)?);
        Ok(format!("{:016x}", hash.finish()))
    }
}
