//! One random program, run on the device and on the model step by step.

use fastrand::Rng;

use super::order::{Order, Slot, Use, View};
use crate::buffers::copy_rect;
use crate::harness::prelude::*;

const STEPS: usize = 24;
/// A root buffer is this many times the sub-buffer alignment.
const UNITS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Command {
    Write,
    Read,
    Fill,
    Copy,
    WriteRect,
    ReadRect,
    CopyRect,
    Map,
    Stamp,
    Fold,
    Trade,
    Migrate,
}

impl Command {
    /// What it does to its first buffer and, where it has one, to its second.
    fn uses(self) -> &'static [Use] {
        use Command::*;
        match self {
            Read | ReadRect => &[Use::Reads],
            Write | Fill | WriteRect | Map | Stamp | Migrate => &[Use::Writes],
            Copy | CopyRect | Fold => &[Use::Writes, Use::Reads],
            Trade => &[Use::Writes, Use::Writes],
        }
    }
}

struct Run<'a> {
    seed: u64,
    random: Rng,
    kernels: &'a [Kernel; 3],
    /// All root buffers, end to end.
    model: Vec<u8>,
    closed_gates: Vec<Event>,
    /// Reads and writes that did not block, with the bytes that their host memory must end up holding.
    transfers: Vec<(Pending<u8>, Vec<u8>)>,
    history: Vec<String>,
}

pub fn run(cl: &Cl, kernels: &[Kernel; 3], seed: u64) -> Result<()> {
    let (mut random, unit) = (Rng::with_seed(seed), cl.alignment()?);
    let (roots, size) = (random.usize(2..4), UNITS * unit);
    let model = noise::<u8>(seed, roots * size);
    let mut views = Vec::new();
    for start in (0..model.len()).step_by(size) {
        let flags = CL_MEM_COPY_HOST_PTR | if random.bool() { CL_MEM_ALLOC_HOST_PTR } else { 0 };
        // SAFETY: the model has `size` bytes from there on, which are only copied.
        let mem = unsafe { cl.context.buffer_at(flags, size, model[start..].as_ptr().cast_mut().cast()) }?;
        views.push(View { mem, span: start..start + size });
    }
    for _ in 0..random.usize(1..6) {
        let (root, origin) = (&views[random.usize(..roots)], unit * random.usize(..UNITS));
        let (length, start) = (random.usize(64..=size - origin), root.span.start + origin);
        views.push(View { mem: root.mem.sub_buffer(0, origin, length)?, span: start..start + length });
    }
    let offered = cl.device.info::<u64>(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)?;
    let properties = table(random.usize(1..4), |_| random.u64(..) & random.u64(..) & offered);
    let mut order = Order::new(cl, &properties)?;

    let mut run = Run {
        seed,
        random,
        kernels,
        model,
        closed_gates: Vec::new(),
        transfers: Vec::new(),
        history: Vec::new(),
    };
    for _ in 0..STEPS {
        run.step(&cl.context, &views, &mut order)?;
    }
    run.open_gates()?;
    order.queues.iter().try_for_each(Queue::finish)?;
    for (transfer, expected) in std::mem::take(&mut run.transfers) {
        run.compare(&transfer.wait()?, &expected);
    }
    for root in &views[..roots] {
        run.compare(&cl.queue.read_all(&root.mem)?, &run.model[root.span.clone()]);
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

    fn step(&mut self, context: &Context, views: &[View], order: &mut Order) -> Result<()> {
        use Command::*;
        let commands = [
            Write, Write, Read, Read, Fill, Copy, WriteRect, ReadRect, CopyRect, Map, Stamp, Fold, Fold,
            Trade, Migrate,
        ];
        let (command, queue) =
            (self.random.choice(commands).unwrap(), self.random.usize(..order.queues.len()));
        let first = self.random.choice(views).unwrap();
        let apart: Vec<_> = views.iter().filter(|view| !view.overlaps(&first.span)).collect();
        let pair = [first, self.random.choice(apart).expect("there is a second root buffer")];
        let uses: Vec<_> = pair.into_iter().zip(command.uses().iter().copied()).collect();

        let mut waits = order.waits(queue, &uses)?;
        if self.random.u8(..6) == 0 {
            waits.push(context.user_event()?);
            self.closed_gates.extend(waits.last().cloned());
        }
        let waits: Vec<_> = waits.iter().collect();
        self.history.push(format!(
            "queue {queue}, {} waits: {command:?} {:?} {:?}",
            waits.len(),
            pair[0].span,
            pair[1].span
        ));
        let slot = Slot { queue: &order.queues[queue], waits: &waits, wants_event: self.random.bool() };
        let event = match command {
            Write | Read | Fill | Copy | Map => self.linear(command, &slot, pair)?,
            WriteRect | ReadRect | CopyRect => self.rectangular(command, &slot, pair)?,
            Stamp | Fold | Trade => self.launch(command, &slot, pair)?,
            Migrate => {
                slot.migrate(&[&first.mem], self.random.choice([0, CL_MIGRATE_MEM_OBJECT_HOST]).unwrap())?
            }
        };
        order.record(queue, &uses, event);

        match self.random.u8(..20) {
            0..3 => order.queues[queue].flush(),
            3 => order.barrier(queue),
            4 => self.open_gates().and(order.queues[queue].finish()),
            5 | 6 => self.closed_gates.pop().map_or(Ok(()), |gate| gate.set_status(CL_COMPLETE)),
            _ => Ok(()),
        }
    }

    /// How many elements of a width, and the first of them in each view.
    fn stretch(&mut self, pair: [&View; 2], width: usize) -> (usize, [usize; 2]) {
        let room = pair.map(|view| view.span.len() / width);
        let count = self.random.usize(1..=room[0].min(room[1]));
        (count, room.map(|room| self.random.usize(..=room - count)))
    }

    fn linear(&mut self, command: Command, slot: &Slot, pair: [&View; 2]) -> Result<Option<Event>> {
        let width = 1 << self.random.u8(..if command == Command::Fill { 7 } else { 3 });
        let (count, starts) = self.stretch(pair, width);
        let ([buffer, other], size, [offset, from]) =
            (pair.map(|view| &view.mem), count * width, starts.map(|start| start * width));
        let (target, mut data) = (
            pair[0].span.start + offset..pair[0].span.start + offset + size,
            noise::<u8>(self.random.u64(..), size),
        );
        let (old, tracked, blocks) =
            (self.model[target.clone()].to_vec(), slot.queue.after(slot.waits), self.random.u8(..4) == 0);
        let event = match command {
            Command::Write if blocks => self.open_gates().and_then(|()| slot.write(buffer, offset, &data))?,
            Command::Read if blocks => {
                let event = self.open_gates().and_then(|()| slot.read(buffer, offset, &mut data))?;
                self.compare(&data, &old);
                event
            }
            Command::Write => self.keep(tracked.write_later(buffer, offset, data.clone())?, &data),
            Command::Read => {
                data = old;
                self.keep(tracked.read_later(buffer, offset, size)?, &data)
            }
            Command::Fill => {
                data = data[..width].repeat(count);
                slot.fill(buffer, &data[..width], offset, size)?
            }
            Command::Copy => {
                data = self.model[pair[1].span.start + from..][..size].to_vec();
                slot.copy(other, from, buffer, offset, size)?
            }
            _ => {
                let flags =
                    self.random.choice([CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION]).unwrap();
                if blocks {
                    self.open_gates()?;
                }
                let mut mapping = tracked.map(buffer, blocks, flags, offset, size)?;
                self.open_gates()?;
                if flags != CL_MAP_WRITE_INVALIDATE_REGION {
                    self.compare(mapping.bytes()?, &old);
                    let kept = if flags == CL_MAP_READ { size } else { size / 2 };
                    data[..kept].copy_from_slice(&old[..kept]);
                }
                if flags != CL_MAP_READ {
                    mapping.bytes()?.copy_from_slice(&data);
                }
                slot.unmap(mapping)?
            }
        };
        self.model[target].copy_from_slice(&data);
        Ok(event)
    }

    fn keep(&mut self, transfer: Pending<u8>, expected: &[u8]) -> Option<Event> {
        let event = transfer.event().clone();
        self.transfers.push((transfer, expected.to_vec()));
        Some(event)
    }

    fn rectangular(&mut self, command: Command, slot: &Slot, pair: [&View; 2]) -> Result<Option<Event>> {
        // With its padding, the largest of these fits the smallest view.
        let region = [6, 3, 2].map(|most| self.random.usize(1..=most));
        let [ours, theirs] = pair.map(|view| {
            let row = region[0] + self.random.usize(..3);
            let slice = row * (region[1] + self.random.usize(..2));
            Rect { origin: [self.random.usize(..=view.span.len() - slice * region[2]), 0, 0], row, slice }
        });
        let (buffer, mut other) = (&pair[0].mem, self.model[pair[1].span.clone()].to_vec());
        if command != Command::CopyRect {
            self.open_gates()?;
        }
        if command == Command::ReadRect {
            let mut received = other.clone();
            let event = slot.read_rect(buffer, ours, &mut received, theirs, region)?;
            copy_rect(&self.model[pair[0].span.clone()], ours, &mut other, theirs, region);
            self.compare(&received, &other);
            return Ok(event);
        }
        copy_rect(&other, theirs, &mut self.model[pair[0].span.clone()], ours, region);
        match command {
            Command::WriteRect => slot.write_rect(buffer, ours, &other, theirs, region),
            _ => slot.copy_rect(&pair[1].mem, theirs, buffer, ours, region),
        }
    }

    fn launch(&mut self, command: Command, slot: &Slot, pair: [&View; 2]) -> Result<Option<Event>> {
        let ((count, starts), salt) = (self.stretch(pair, 4), self.random.u32(..));
        for i in 0..count {
            let at = [0, 1].map(|side| pair[side].span.start + 4 * (starts[side] + i));
            let [a, b] = at.map(|at| bytemuck::pod_read_unaligned::<u32>(&self.model[at..at + 4]));
            let new = match command {
                Command::Stamp => [advanced(a, [salt]), b],
                Command::Fold => [advanced(a, [b.wrapping_add(salt)]), b],
                _ => [b, a.wrapping_add(salt)],
            };
            at.into_iter()
                .zip(new)
                .for_each(|(at, word)| self.model[at..at + 4].copy_from_slice(&word.to_ne_bytes()));
        }
        let kernel = &self.kernels[command as usize - Command::Stamp as usize];
        let arguments: [&dyn Arg; 6] =
            [&(count as u32), &salt, &pair[0].mem, &(starts[0] as u32), &pair[1].mem, &(starts[1] as u32)];
        kernel.with(&arguments[..2 + 2 * command.uses().len()])?;
        slot.launch(kernel, Range::new([count.next_multiple_of(32)]).local([32]))
    }
}
