//! A random command buffer.

use fastrand::Rng;

use super::memory::{Memory, View};
use super::order::{Use, clash};
use super::work::{Tools, Work};
use crate::command_buffers::updates::with;
use crate::harness::prelude::*;

pub struct Recording {
    pub buffer: CommandBuffer,
    pub commands: Vec<(Work, Command)>,
}

impl Recording {
    /// For an out-of-order queue, each command gets the sync points that it needs and no others.
    pub fn random(random: &mut Rng, tools: &Tools, memory: &Memory, queue: &Queue) -> Result<Self> {
        let in_order = queue.info::<u64>(CL_QUEUE_PROPERTIES)? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let (buffer, mut commands) = (queue.command_buffer(CL_COMMAND_BUFFER_MUTABLE_KHR)?, Vec::new());
        for _ in 0..random.usize(1..6) {
            let pair = memory.pair(random);
            let work = Work::random(random, pair.each_ref());
            let must_precede = |(earlier, _): &&(Work, Command)| {
                !in_order
                    && earlier.uses().iter().any(|(view, theirs)| clash(&view.span, *theirs, &work.uses()))
            };
            let waits: Vec<_> = commands.iter().filter(must_precede).map(|&(_, command)| command).collect();
            let command = work.record(tools, buffer.after(&waits))?;
            commands.push((work, command));
        }
        buffer.finalize().map(|()| Self { buffer, commands })
    }

    /// Gives some launches a new salt.
    pub fn update(&mut self, random: &mut Rng) -> Result<()> {
        for (work, command) in self.commands.iter_mut().filter(|(work, _)| work.is_launch()) {
            if random.u8(..4) == 0 {
                work.salt = random.u32(..);
                self.buffer.update(&[(*command, with(&[(1, &work.salt)]))])?;
            }
        }
        Ok(())
    }

    pub fn uses(&self) -> Vec<(&View, Use)> {
        self.commands.iter().flat_map(|(work, _)| work.uses()).collect()
    }
}
