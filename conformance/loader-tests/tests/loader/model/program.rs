//! One random program, run on the device and on the model step by step.

use fastrand::Rng;

use super::memory::{Memory, View, stretch};
use super::order::{Order, Slot, Use};
use super::recording::Recording;
use super::work::{Tools, Work};
use crate::buffers::copy_rect;
use crate::harness::prelude::*;

const STEPS: usize = 24;

/// The commands that no command buffer records, and rectangles.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Transfer {
    Write,
    Read,
    WriteRect,
    ReadRect,
    CopyRect,
    Map,
    Migrate,
}

struct Run<'a> {
    seed: u64,
    random: Rng,
    tools: &'a Tools<'a>,
    order: Order,
    recordings: Vec<Recording>,
    memory: Memory,
    closed_gates: Vec<Event>,
    /// Reads and writes that did not block, with the bytes that their host memory must end up holding.
    transfers: Vec<(Pending<u8>, Vec<u8>)>,
    history: Vec<String>,
}

pub fn run(tools: &Tools, seed: u64) -> Result<()> {
    let (cl, mut random) = (tools.cl, Rng::with_seed(seed));
    let memory = Memory::random(cl, &mut random)?;
    let properties = table(random.usize(1..4), |_| {
        let out_of_order = random.u64(..) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        out_of_order | random.u64(..) & random.u64(..) & CL_QUEUE_PROFILING_ENABLE
    });
    let mut run = Run {
        seed,
        random,
        tools,
        order: Order::new(cl, &properties)?,
        recordings: Vec::new(),
        memory,
        closed_gates: Vec::new(),
        transfers: Vec::new(),
        history: Vec::new(),
    };
    (0..STEPS).try_for_each(|_| run.step())?;
    run.open_gates()?;
    run.order.queues.iter().try_for_each(Queue::finish)?;
    for (transfer, expected) in std::mem::take(&mut run.transfers) {
        run.compare(&transfer.wait()?, &expected);
    }
    for root in &run.memory.roots {
        run.compare(&cl.queue.read_all(&root.mem)?, &run.memory.model[root.span.clone()]);
    }
    Ok(())
}

impl Run<'_> {
    #[track_caller]
    fn compare(&self, actual: &[u8], expected: &[u8]) {
        if actual != expected {
            eprintln!("seed {} differs from the model after:\n{}", self.seed, self.history.join("\n"));
            assert_same(actual, expected);
        }
    }

    /// In a random order. Anything that blocks comes after this.
    fn open_gates(&mut self) -> Result<()> {
        self.random.shuffle(&mut self.closed_gates);
        self.closed_gates.drain(..).try_for_each(|gate| gate.set_status(CL_COMPLETE))
    }

    fn step(&mut self) -> Result<()> {
        let (queue, pair) =
            (self.random.usize(..self.order.queues.len()), self.memory.pair(&mut self.random));
        match self.random.u8(..8) {
            0..3 => self.work(queue, pair.each_ref())?,
            3 => self.replay(queue)?,
            _ => self.transfer(queue, pair.each_ref())?,
        }
        match self.random.u8(..20) {
            0..3 => self.order.queues[queue].flush(),
            3 => self.order.barrier(queue),
            4 => self.open_gates().and(self.order.queues[queue].finish()),
            5 | 6 => self.closed_gates.pop().map_or(Ok(()), |gate| gate.set_status(CL_COMPLETE)),
            _ => Ok(()),
        }
    }

    /// Has `enqueue` make its command after those that it clashes with, and at times after a new gate.
    fn in_turn(
        &mut self,
        queue: usize,
        what: impl std::fmt::Debug,
        uses: &[(&View, Use)],
        enqueue: impl FnOnce(&mut Self, &Slot) -> Result<Option<Event>>,
    ) -> Result<()> {
        let mut waits = self.order.waits(queue, uses)?;
        if self.random.u8(..6) == 0 {
            waits.push(self.tools.cl.context.user_event()?);
            self.closed_gates.extend(waits.last().cloned());
        }
        self.history.push(format!("queue {queue}, {} waits: {what:?}", waits.len()));
        let (own, waits): (_, Vec<_>) = (self.order.queues[queue].clone(), waits.iter().collect());
        let slot = Slot { queue: &own, waits: &waits, wants_event: self.random.bool() };
        let event = enqueue(self, &slot)?;
        self.order.record(queue, uses, event);
        Ok(())
    }

    fn work(&mut self, queue: usize, pair: [&View; 2]) -> Result<()> {
        let work = Work::random(&mut self.random, pair);
        work.apply(&mut self.memory.model);
        self.in_turn(queue, &work, &work.uses(), |run, slot| work.enqueue(run.tools, slot))
    }

    /// A new command buffer or an earlier one, from any queue. It may be updated or released while replays wait.
    fn replay(&mut self, queue: usize) -> Result<()> {
        let mut recording = match self.random.usize(..=2 * self.recordings.len()) / 2 {
            index if index < self.recordings.len() => self.recordings.swap_remove(index),
            _ => Recording::random(&mut self.random, self.tools, &self.memory, &self.order.queues[queue])?,
        };
        recording.update(&mut self.random)?;
        let works: Vec<_> = recording.commands.iter().map(|(work, _)| work).collect();
        works.iter().for_each(|work| work.apply(&mut self.memory.model));
        self.in_turn(queue, works, &recording.uses(), |_, slot| slot.replay(&recording.buffer))?;
        self.recordings.extend((self.random.u8(..4) > 0).then_some(recording));
        Ok(())
    }

    fn transfer(&mut self, queue: usize, pair: [&View; 2]) -> Result<()> {
        use Transfer::*;
        let transfers = [Write, Write, Read, Read, WriteRect, ReadRect, CopyRect, Map, Migrate];
        let (transfer, [first, second]) = (self.random.choice(transfers).unwrap(), pair);
        let (root, by_pointer) = (self.memory.root_of(first), first.shared.is_some() && self.random.bool());
        let uses = match transfer {
            Read | ReadRect => vec![(first, Use::Reads)],
            CopyRect => vec![(first, Use::Writes), (second, Use::Reads)],
            // While any part of an SVM allocation is mapped, no command may use the rest.
            Map if first.shared.is_some() => vec![(&root, Use::Writes)],
            Write | WriteRect | Map | Migrate => vec![(first, Use::Writes)],
        };
        self.in_turn(queue, (transfer, pair, by_pointer), &uses, |run, slot| match transfer {
            Write | Read | Map => run.linear(transfer, slot, first, by_pointer),
            WriteRect | ReadRect | CopyRect => run.rectangular(transfer, slot, pair),
            Migrate => {
                let flags = run.random.choice([0, CL_MIGRATE_MEM_OBJECT_HOST]).unwrap();
                match first.shared.as_ref().filter(|_| by_pointer) {
                    Some(shared) => slot.svm_migrate(&shared.memory, flags),
                    None => slot.migrate(&[&first.mem], flags),
                }
            }
        })
    }

    fn linear(
        &mut self,
        transfer: Transfer,
        slot: &Slot,
        view: &View,
        by_pointer: bool,
    ) -> Result<Option<Event>> {
        let width = 1 << self.random.u8(..3);
        let (count, [start, _]) = stretch(&mut self.random, [view; 2], width);
        let (buffer, size, offset) = (&view.mem, count * width, start * width);
        let (target, svm) = (view.span.start + offset, view.svm(offset, size).filter(|_| by_pointer));
        let (old, mut data) =
            (self.memory.model[target..][..size].to_vec(), noise(self.random.u64(..), size));
        let (tracked, blocks) = (slot.queue.after(slot.waits), self.random.u8(..4) == 0);
        if blocks || (by_pointer && transfer != Transfer::Map) {
            self.open_gates()?;
        }
        let event = match (transfer, &svm) {
            (Transfer::Write, Some(svm)) => slot.svm_write(svm, &data)?,
            (Transfer::Write, None) if blocks => slot.write(buffer, offset, &data)?,
            (Transfer::Write, None) => self.keep(tracked.write_later(buffer, offset, data.clone())?, &data),
            (Transfer::Read, None) if !blocks => {
                data = old;
                self.keep(tracked.read_later(buffer, offset, size)?, &data)
            }
            (Transfer::Read, _) => {
                let event = match &svm {
                    Some(svm) => slot.svm_read(svm, &mut data)?,
                    None => slot.read(buffer, offset, &mut data)?,
                };
                self.compare(&data, &old);
                event
            }
            (_, Some(svm)) => {
                let flags = self.map_flags();
                let mapped = tracked.svm_map(svm, blocks, flags)?;
                self.open_gates().and(mapped.wait())?;
                // SAFETY: the map is complete, and the slice ends before the unmap.
                self.visit(unsafe { svm.on_host() }, flags, &old, &mut data);
                slot.svm_unmap(svm)?
            }
            (_, None) => {
                let flags = self.map_flags();
                let mut mapping = tracked.map(buffer, blocks, flags, offset, size)?;
                self.open_gates()?;
                self.visit(mapping.bytes()?, flags, &old, &mut data);
                slot.unmap(mapping)?
            }
        };
        self.memory.model[target..][..size].copy_from_slice(&data);
        Ok(event)
    }

    fn map_flags(&mut self) -> cl_map_flags {
        self.random.choice([CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION]).unwrap()
    }

    /// Checks and changes mapped bytes as far as the flags allow, and leaves in `data` what they then are.
    fn visit(&self, mapped: &mut [u8], flags: cl_map_flags, old: &[u8], data: &mut [u8]) {
        if flags != CL_MAP_WRITE_INVALIDATE_REGION {
            self.compare(mapped, old);
            let kept = if flags == CL_MAP_READ { old.len() } else { old.len() / 2 };
            data[..kept].copy_from_slice(&old[..kept]);
        }
        if flags != CL_MAP_READ {
            mapped.copy_from_slice(data);
        }
    }

    fn keep(&mut self, transfer: Pending<u8>, expected: &[u8]) -> Option<Event> {
        let event = transfer.event().clone();
        self.transfers.push((transfer, expected.to_vec()));
        Some(event)
    }

    fn rectangular(&mut self, transfer: Transfer, slot: &Slot, pair: [&View; 2]) -> Result<Option<Event>> {
        // With its padding, the largest of these fits the smallest view.
        let region = [6, 3, 2].map(|most| self.random.usize(1..=most));
        let [ours, theirs] = pair.map(|view| {
            let row = region[0] + self.random.usize(..3);
            let slice = row * (region[1] + self.random.usize(..2));
            Rect { origin: [self.random.usize(..=view.span.len() - slice * region[2]), 0, 0], row, slice }
        });
        let (buffer, mut other) = (&pair[0].mem, self.memory.model[pair[1].span.clone()].to_vec());
        if transfer != Transfer::CopyRect {
            self.open_gates()?;
        }
        if transfer == Transfer::ReadRect {
            let mut received = other.clone();
            let event = slot.read_rect(buffer, ours, &mut received, theirs, region)?;
            copy_rect(&self.memory.model[pair[0].span.clone()], ours, &mut other, theirs, region);
            self.compare(&received, &other);
            return Ok(event);
        }
        copy_rect(&other, theirs, &mut self.memory.model[pair[0].span.clone()], ours, region);
        match transfer {
            Transfer::WriteRect => slot.write_rect(buffer, ours, &other, theirs, region),
            _ => slot.copy_rect(&pair[1].mem, theirs, buffer, ours, region),
        }
    }
}
