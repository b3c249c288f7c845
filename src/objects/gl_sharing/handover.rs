//! Acquiring and releasing OpenGL's objects.
//!
//! Buffers with shared bridges are copied in the application's own context, if that is current, and semaphores keep
//! the order, so the host need not wait. Anything else is copied in our context, when the command's turn has come.

use std::sync::Arc;

use super::{BridgeMemory, Link, ShareGroup};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::objects::{Memory, Object, Part, Queue, WaitList, transfer};
use crate::opengl::InPlace;
use crate::schedule::{Command, Place, Resource, Step};
use crate::vulkan::{self, SemaphoreHandle};

type Shared<'a> = (&'a Object<Memory>, &'a Arc<Link>);

/// A semaphore of the group's, which goes back when the command that uses it last has ended.
struct Borrowed {
    group: Arc<ShareGroup>,
    semaphore: Arc<vulkan::Semaphore>,
    name: u32,
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        self.group.idle_semaphores.lock().push((self.semaphore.clone(), self.name));
    }
}

impl Borrowed {
    fn new(group: &Arc<ShareGroup>, queue: &Queue) -> Result<Self> {
        let idle = group.idle_semaphores.lock().pop();
        let (semaphore, name) = idle.map_or_else(
            || {
                let semaphore = vulkan::Semaphore::new(queue.vulkan(), Some(SemaphoreHandle::Opaque))?;
                let name = group
                    .own
                    .with(|gl| Ok(gl.import_semaphore(semaphore.export(SemaphoreHandle::Opaque)?)))?;
                Result::Ok((semaphore, name))
            },
            Ok,
        )?;
        Ok(Self { group: group.clone(), semaphore, name })
    }

    fn step(&self, signals: bool) -> Step {
        Step::Semaphore { semaphore: self.semaphore.clone(), signals }
    }
}

/// The work comes after `waits`, which then stand for its end.
pub fn hand_over(
    queue: &Queue,
    group: &Arc<ShareGroup>,
    objects: &[&Object<Memory>],
    waits: &mut WaitList,
    acquires: bool,
) -> Result<()> {
    let objects: Vec<Shared> = objects
        .iter()
        .flat_map(|&memory| {
            memory.gl.get().into_iter().flat_map(|shared| &shared.0).map(move |link| (memory, link))
        })
        .collect();
    let in_buffer = |(_, link): &Shared| match link.memory {
        BridgeMemory::Shared(_, name) => link.object.storage.map(|_| name),
        BridgeMemory::Host(_) => None,
    };
    let theirs = group.own.in_place();
    if let Some(theirs) = theirs.as_ref().filter(|theirs| theirs.has_objects)
        && let Some(bridges) = objects.iter().map(in_buffer).collect::<Option<Vec<u32>>>()
        && group.own.traits.imports_semaphores
        && queue.vulkan().adapter.shares_semaphores(SemaphoreHandle::Opaque)
        && queue.lane.is_clear(&waits.0)
    {
        return on_device(queue, (group, theirs), (&objects, &bridges), waits, acquires);
    }

    // `cl_khr_gl_event` orders the calling thread's drawing with these commands.
    if acquires {
        theirs.inspect(|theirs| theirs.finish());
        queue.enqueue_part(&mut in_own_context(group, &objects, true), waits)?;
        return objects
            .iter()
            .try_for_each(|&object| queue.enqueue_part(&mut cross(queue, object, true)?, waits).map(drop));
    }
    objects
        .iter()
        .try_for_each(|&object| queue.enqueue_part(&mut cross(queue, object, false)?, waits).map(drop))?;
    let copied = queue.enqueue_part(&mut in_own_context(group, &objects, false), waits)?;
    if theirs.is_some() && !copied.needs_user() {
        // The call's event tells of a failure.
        let _ = copied.wait();
    }
    Ok(())
}

fn on_device(
    queue: &Queue,
    (group, theirs): (&Arc<ShareGroup>, &InPlace),
    (objects, bridges): (&[Shared], &[u32]),
    waits: &mut WaitList,
    acquires: bool,
) -> Result<()> {
    let handovers = || {
        let mut command = Command::default();
        objects.iter().try_for_each(|(memory, _)| memory.hand_over(&mut command, queue.device, acquires))?;
        Result::Ok(command)
    };
    let copied = Borrowed::new(group, queue)?;
    let mut last = if acquires {
        handovers()?
    } else {
        // With one semaphore for both ways, our wait could take the signal that is meant for OpenGL.
        let (mut release, released) = (handovers()?, Arc::new(Borrowed::new(group, queue)?));
        release.steps.push(released.step(true));
        let signal = queue.enqueue_part(&mut release, waits)?;
        if queue.vulkan().adapter.stalls_on_early_waits() {
            // The call's event tells of a failure.
            let _ = signal.wait();
        } else {
            signal.wait_until_recorded();
        }
        theirs.wait(released.name, bridges);
        let mut last = Command::default();
        last.own(released);
        last
    };
    theirs.copy(objects.iter().zip(bridges).map(|((_, link), &bridge)| (&link.object, bridge)), acquires);
    // A release, too, ends only when OpenGL has its copy, which its other contexts may then use.
    theirs.signal(copied.name, bridges);
    last.steps.insert(0, copied.step(false));
    last.own(Arc::new(copied));
    queue.enqueue_part(&mut last, waits).map(drop)
}

fn in_own_context(group: &Arc<ShareGroup>, objects: &[Shared], acquires: bool) -> Command {
    let (group, links): (_, Vec<Arc<Link>>) =
        (group.clone(), objects.iter().map(|&(_, link)| link.clone()).collect());
    Command::on_host(move || {
        group.own.with(|gl| {
            // SAFETY: each bridge was made with its object's size, and the link keeps it alive.
            let copied =
                links.iter().try_for_each(|link| unsafe { gl.copy(&link.object, link.bridge(), acquires) });
            gl.finish();
            copied
        })
    })
}

/// Moves an object's contents between its bridge and where kernels find them.
fn cross(queue: &Queue, (memory, link): Shared, acquires: bool) -> Result<Command> {
    let whole = Part::level(memory, link.level);
    let packed = Pitched::packed(0, whole.extent);
    let mut command = match &link.memory {
        BridgeMemory::Host(host) => {
            // SAFETY: the command owns the link.
            let host = unsafe { host.place() }.within(packed);
            if acquires {
                transfer::write_from_host(queue, whole, host)?
            } else {
                transfer::read_to_host(queue, whole, host)?
            }
        }
        BridgeMemory::Shared(buffer, _) => {
            let mut command = Command::default();
            command.steps.push(Step::Handover { resource: Resource::Buffer(buffer.clone()), acquires });
            if link.object.storage.is_none() {
                let (bridge, image) = (
                    Place::Buffer(buffer.clone(), packed),
                    whole.place(&mut command, queue.device, acquires)?,
                );
                let (from, to) = if acquires { (bridge, image) } else { (image, bridge) };
                command.steps.insert(usize::from(acquires), Step::Copy { from, to, extent: whole.extent });
            }
            command
        }
    };
    command.own(link.clone());
    Ok(command)
}
