//! Spreads a command over as many batches as a watchdog demands. The last holds the command's objects for them all,
//! and fails if any did.

use super::{State, Stream};
use crate::error::Result;
use crate::geometry::{Extent, pieces, volume};
use crate::schedule::batch::{Batch, Start};
use crate::schedule::watchdog::{Budget, time_of_bytes};
use crate::schedule::{Launch, Metered, Replay, Step};

pub(super) struct Cutter<'a> {
    pub stream: &'a Stream,
    pub state: &'a mut State,
    /// The open one.
    pub batch: &'a mut Box<Batch>,
    /// Of a command that is timed.
    pub start: &'a mut Option<Start>,
    pub budget: Budget,
}

impl Cutter<'_> {
    /// The open batch has admitted the step.
    pub fn encode(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Launch(launch @ Launch { metered: Some(metered), .. }) => {
                self.launch(step, launch, metered)
            }
            Step::Replay(replay) => self.replay(step, replay),
            Step::Copy { from, to, extent } => self.transfer(step, *extent, |origin, extent| Step::Copy {
                from: from.at(origin),
                to: to.at(origin),
                extent,
            }),
            Step::Fill { to, extent, pattern } => self.transfer(step, *extent, |origin, extent| Step::Fill {
                to: to.at(origin),
                extent,
                pattern: pattern.clone(),
            }),
            _ => self.batch.encoder.encode(step),
        }
    }

    fn launch(&mut self, step: &Step, launch: &Launch, metered: &Metered) -> Result<()> {
        self.batch.encoder.begin_launch(launch)?;
        for region in &launch.regions {
            let items = metered.items(region.groups);
            if self.make_room(step, metered.time(items))? {
                self.batch.encoder.bind_descriptors(launch)?;
            }
            self.batch.load.add(metered, items);
            self.batch.encoder.dispatch(launch, region);
        }
        self.batch.encoder.end_launch(launch);
        Ok(())
    }

    /// A Vulkan command buffer cannot be divided, so a long replay is encoded again.
    fn replay(&mut self, step: &Step, replay: &Replay) -> Result<()> {
        let Some(budget) = self.budget.for_parts_of(&replay.work) else {
            self.make_room(step, replay.work.time())?;
            self.batch.load.add_work(&replay.work);
            return self.batch.encoder.encode(step);
        };
        self.budget = budget;
        replay.steps().try_for_each(|step| {
            self.stream.admit(self.state, self.batch, step)?;
            self.encode(step)
        })
    }

    fn transfer(
        &mut self,
        step: &Step,
        extent: Extent,
        part: impl Fn([u64; 3], Extent) -> Step,
    ) -> Result<()> {
        let most = self.budget.piece_bytes(volume(extent));
        let mut encode = |part: &Step, extent| {
            self.make_room(step, time_of_bytes(volume(extent)))?;
            self.batch.load.add_bytes(volume(extent));
            self.batch.encoder.encode(part)
        };
        if volume(extent) <= most {
            return encode(step, extent);
        }
        pieces(extent, most).try_for_each(|(origin, piece)| encode(&part(origin, piece), piece))
    }

    /// Returns whether the step goes on in a new batch.
    fn make_room(&mut self, step: &Step, time: f32) -> Result<bool> {
        if self.batch.load.has_room_for(time, self.budget) {
            return Ok(false);
        }
        let next = self.stream.open_batch(self.state)?;
        self.batch.hands_on = Some(*self.start);
        *self.start = self.start.map(|_| Start::EarlierBatch);
        self.state.open = Some(std::mem::replace(self.batch, next));
        self.stream.submit(self.state);
        self.stream.admit(self.state, self.batch, step).map(|()| true)
    }
}
