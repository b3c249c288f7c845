//! Commands that are encoded once, and then run as one step of any number of batches.

use std::collections::HashMap;
use std::sync::Arc;

use super::encoder::Encoder;
use super::hazards::Hazards;
use super::indirect::ErrorFlag;
use super::replicas::Claim;
use super::stream::Stream;
use super::watchdog::Work;
use super::{Access, Command, Lane, Step};
use crate::error::Result;

/// Making a Vulkan command pool costs more than filling it, and an updated command buffer needs one each time.
/// This many replays of the least weight can be in flight.
const MOST_SPARE_ENCODERS: usize = 128;
const LEAST_WEIGHT: usize = 32;

/// Keeps the time to encode linear.
const FARTHEST_HOIST: usize = 32;

pub struct Replay {
    stream: Arc<Stream>,
    /// Only None while this is dropped.
    encoder: Option<Encoder>,
    /// One for each resource, which covers all that the commands do to it.
    pub(super) accesses: Vec<Access>,
    pub(super) reaches_everything: bool,
    /// How many commands it counts for in a batch.
    pub(super) weight: usize,
    pub(super) error_flags: Vec<Arc<ErrorFlag>>,
    pub(super) claims: Vec<Claim>,
    pub(super) work: Work,
    /// They own what the encoder refers to.
    commands: Vec<Arc<Command>>,
}

impl Replay {
    /// The commands leave the host nothing to do: they neither print, nor move the host's memory.
    pub fn new(lane: &Lane, commands: Vec<Arc<Command>>) -> Result<Arc<Self>> {
        let spare = lane.stream.spare_encoders.lock().pop();
        let mut encoder = spare.map_or_else(|| lane.stream.new_reusable_encoder(), Ok)?;
        encoder.recorder()?;
        let (mut hazards, mut accesses) = (Hazards::default(), HashMap::<usize, Access>::new());
        let steps = with_guards_hoisted(&commands);
        for step in &steps {
            encoder.order(step, &mut hazards)?;
            encoder.encode(step)?;
            step.with_accesses(|of_step| {
                for new in of_step {
                    let all = accesses.entry(new.resource.usage().identity()).or_insert_with(|| new.clone());
                    all.bytes = all.bytes.start.min(new.bytes.start)..all.bytes.end.max(new.bytes.end);
                    all.writes |= new.writes;
                }
            });
        }
        encoder.recorder()?.end()?;
        Ok(Arc::new(Self {
            stream: lane.stream.clone(),
            encoder: Some(encoder),
            accesses: accesses.into_values().collect(),
            reaches_everything: steps.iter().any(|step| step.reaches_everything()),
            weight: steps.len().max(LEAST_WEIGHT),
            error_flags: steps.iter().flat_map(|step| step.error_flags()).cloned().collect(),
            claims: commands.iter().flat_map(|command| &command.claims).cloned().collect(),
            work: Work::of(&steps),
            commands,
        }))
    }

    /// A Vulkan command buffer belongs to one family of queues.
    pub fn suits(&self, lane: &Lane) -> bool {
        self.stream.family() == lane.stream.family()
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.commands.iter().flat_map(|command| &command.steps)
    }

    pub(super) fn encoder(&self) -> &Encoder {
        self.encoder.as_ref().expect("a live replay has its encoder")
    }
}

/// A guard that runs as soon as its counts are written shares its barriers with other steps.
fn with_guards_hoisted(commands: &[Arc<Command>]) -> Vec<&Step> {
    let mut steps = Vec::<&Step>::new();
    for step in commands.iter().flat_map(|command| &command.steps) {
        let passed = match step {
            Step::Guard(guard) => steps
                .iter()
                .rev()
                .take(FARTHEST_HOIST)
                .take_while(|earlier| !guard.depends_on(earlier))
                .count(),
            _ => 0,
        };
        steps.insert(steps.len() - passed, step);
    }
    steps
}

impl Drop for Replay {
    fn drop(&mut self) {
        let mut spares = self.stream.spare_encoders.lock();
        if let Some(mut encoder) = self.encoder.take().filter(|_| spares.len() < MOST_SPARE_ENCODERS) {
            encoder.reset();
            spares.push(encoder);
        }
    }
}
