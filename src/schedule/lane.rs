//! The order of one OpenCL queue.
//!
//! A command is recorded at once only if all that it must follow is in a stream already. A *gate* is a command
//! that every later one must follow: each of an in-order queue, or a barrier of an out-of-order one.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::batch::Observers;
use super::stream::{Stream, Tickets};
use super::task::{Ready, Task};
use super::{Command, Completion, Engine, Resource};
use crate::error::{Error, Result};
use crate::vulkan::Priority;

/// What a command asks of an out-of-order lane. An in-order lane gives every command both.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub after_all_earlier: bool,
    /// Later commands come after this one: it is a *gate*.
    pub before_all_later: bool,
}

pub struct Lane {
    pub(super) engine: Arc<Engine>,
    pub(super) stream: Arc<Stream>,
    /// Whether it counts as a user of the stream.
    has_borrowed_stream: bool,
    in_order: bool,
    is_profiled: bool,
    held: Mutex<Held>,
    /// The newest tickets of any command, of a gate, and of a command whose end the application could notice.
    ticket: AtomicU64,
    gate_ticket: AtomicU64,
    noticeable_ticket: AtomicU64,
    /// A failure that no event reports. The next call that waits on the lane does.
    fault: Mutex<Option<Error>>,
}

/// The commands that may not have reached the stream yet.
#[derive(Default)]
struct Held {
    gate: Option<Arc<Completion>>,
    /// Those since the gate, on an out-of-order lane.
    loose: Vec<Arc<Completion>>,
}

impl Lane {
    pub fn new(
        engine: Arc<Engine>,
        priority: Priority,
        in_order: bool,
        is_profiled: bool,
    ) -> Result<Arc<Self>> {
        let mut lane = Self::on(engine.lend_stream(priority)?, engine);
        (lane.has_borrowed_stream, lane.in_order, lane.is_profiled) = (true, in_order, is_profiled);
        Ok(Arc::new(lane))
    }

    /// An out-of-order lane for the driver's own rare commands.
    pub fn for_loading(engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self::on(engine.first_stream().clone(), engine))
    }

    fn on(stream: Arc<Stream>, engine: Arc<Engine>) -> Self {
        let (has_borrowed_stream, in_order, is_profiled) = (false, false, false);
        let (held, ticket, gate_ticket, noticeable_ticket, fault) = Default::default();
        Self {
            engine,
            stream,
            has_borrowed_stream,
            in_order,
            is_profiled,
            held,
            ticket,
            gate_ticket,
            noticeable_ticket,
            fault,
        }
    }

    /// Returns the command's completion if `wants_event`.
    pub fn enqueue(
        self: &Arc<Self>,
        command: &mut Command,
        waits: &[Arc<Completion>],
        order: Order,
        wants_event: bool,
        blocking: bool,
    ) -> Result<Option<Arc<Completion>>> {
        let stream = &self.stream;
        let is_gate = self.in_order || order.before_all_later;
        let new_completion =
            |is_observed| Completion::new(Some(stream.clone()), self.is_profiled && wants_event, is_observed);
        let is_settled = |earlier: &Arc<Completion>| earlier.status() < 0 || earlier.precedes(stream);

        let mut held = self.held.lock();
        held.gate.take_if(|gate| is_settled(gate));
        if order.after_all_earlier || held.loose.len() == held.loose.capacity() {
            held.loose.retain(|earlier| !is_settled(earlier));
        }
        let loose = if order.after_all_earlier { &held.loose[..] } else { &[] };
        let is_clear =
            held.gate.is_none() && loose.is_empty() && waits.iter().all(|event| event.precedes(stream));

        let completion = if is_clear && !self.needs_host(command) {
            let noticeable = self.noticeable_ticket.load(Ordering::Relaxed);
            // A small write is copied as it is recorded, so it need not block if nothing else is outstanding.
            let is_unnoticeable = command.host_source().is_some()
                && !wants_event
                && waits.is_empty()
                && stream.has_ended(noticeable);
            let completion = (wants_event || (blocking && !is_unnoticeable)).then(|| new_completion(true));
            let mut after = Tickets::default();
            waits.iter().for_each(|event| event.add_to(&mut after));
            let ticket = self.record(command, completion.as_ref(), is_gate, &after)?;
            if is_unnoticeable {
                let _ = self.noticeable_ticket.compare_exchange(
                    ticket,
                    noticeable,
                    Ordering::Relaxed,
                    Ordering::Relaxed,
                );
            }
            drop(held);
            completion.inspect(|completion| completion.note_recorded(ticket, &mut Ready::default()))
        } else {
            let task = Task::new(
                self.clone(),
                std::mem::take(command),
                new_completion(wants_event || blocking),
                is_gate,
            );
            held.gate.iter().chain(loose).chain(waits).for_each(|earlier| earlier.hold(&task));
            let completion = task.completion.clone();
            // From now on this one stands for them.
            if order.after_all_earlier {
                held.loose.clear();
            }
            if is_gate {
                held.gate = Some(completion.clone());
            } else {
                held.loose.push(completion.clone());
            }
            drop(held);
            if task.remove_blocker() {
                task.start(blocking);
            }
            Some(completion)
        };

        if blocking {
            completion.iter().try_for_each(|completion| completion.wait())?;
        }
        stream.throttle();
        Ok(completion.filter(|_| wants_event))
    }

    /// Whether a command with no part for the host would enter the stream at once.
    pub fn is_clear(&self, waits: &[Arc<Completion>]) -> bool {
        self.held.lock().gate.iter().chain(waits).all(|earlier| earlier.precedes(&self.stream))
    }

    /// Whether the host has to wait for the device, and then do something, before or instead of recording.
    pub(super) fn needs_host(&self, command: &Command) -> bool {
        command.host_function.is_some()
            || command.bulk_transfer().is_some()
            || command.claims.iter().any(|claim| claim.is_stale())
            || command
                .host_source()
                .is_some_and(|source| self.engine.streams().any(|stream| stream.owes_to_host(&source)))
    }

    pub(super) fn record(
        self: &Arc<Self>,
        command: &mut Command,
        completion: Option<&Arc<Completion>>,
        is_gate: bool,
        after: &Tickets,
    ) -> Result<u64> {
        let claims = std::mem::take(&mut command.claims);
        let ticket =
            self.engine.record(&self.stream, command, Observers { completion, lane: Some(self) }, after)?;
        claims.iter().for_each(|claim| claim.commit());
        for newest in
            [&self.ticket, &self.noticeable_ticket].into_iter().chain(is_gate.then_some(&self.gate_ticket))
        {
            if newest.load(Ordering::Relaxed) < ticket {
                newest.fetch_max(ticket, Ordering::Relaxed);
            }
        }
        Ok(ticket)
    }

    pub(super) fn gate_ticket(&self) -> u64 {
        self.gate_ticket.load(Ordering::Relaxed)
    }

    pub fn flush(&self) {
        self.stream.flush();
    }

    /// Fails if the work so far on `resource` could not be submitted. It does not wait for the device.
    pub fn confirm(&self, resource: &Resource) -> Result<()> {
        if let ticket @ 1.. = resource.usage().last_hazard(self.stream.index(), true) {
            self.stream.hand_over(ticket);
        }
        self.take_fault()
    }

    pub fn finish(&self) {
        let outstanding: Vec<_> = {
            let held = self.held.lock();
            held.gate.iter().chain(&held.loose).cloned().collect()
        };
        for completion in outstanding {
            // Its event, or the lane's fault, tells of a failure.
            let _ = completion.wait();
        }
        self.stream.wait(self.ticket.load(Ordering::Relaxed));
    }

    pub(super) fn note_fault(&self, error: &Error) {
        self.fault.lock().get_or_insert_with(|| error.clone());
    }

    pub fn take_fault(&self) -> Result<()> {
        let fault = self.fault.lock().take();
        fault.map_or(Ok(()), |error| {
            Err(error!(CL_OUT_OF_RESOURCES, "earlier commands failed: {}", error.cause()))
        })
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        if self.has_borrowed_stream {
            self.engine.take_back_stream(&self.stream);
        }
    }
}
