//! Memory objects that stand for OpenGL's.
//!
//! OpenGL exports nothing, so each has a *bridge*: linear memory that OpenGL copies its object to at an acquire, and
//! back from at a release. The bridge is memory of the device that both APIs have where they can share any, and
//! else the host's. A buffer over a shared bridge is that bridge, so a frame costs one copy each way.

mod handover;

use std::sync::Arc;

use kernel_interface::ImageShape;
use opencl_sys::{CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR, CL_COMPLETE};
use parking_lot::Mutex;

pub use handover::hand_over;

use super::{Context, Event, Image, ImageFormat, Memory, Object, Origin, Shared};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::host_place::HostMemory;
use crate::opengl::{Bridge, OwnContext};
pub use crate::opengl::{Display, GlContext, GlObject, Source};
use crate::schedule::{Contents, Replicas, Resource};
use crate::vulkan::{self, Adapter, Buffer};
use crate::workers::Workers;

/// OpenGL can only be asked about a fence, which holds our context meanwhile.
const FENCE_LOOK_NANOSECONDS: u64 = 1_000_000;

static FENCE_WATCHERS: Workers = Workers::new("vulcl-gl-fence", || 2);

/// The OpenGL objects that a context shares.
pub struct ShareGroup {
    own: OwnContext,
    /// Semaphores that both APIs have, and that neither is using.
    idle_semaphores: Mutex<Vec<(Arc<vulkan::Semaphore>, u32)>>,
}

/// A link for each level.
pub struct SharedObject(Vec<Arc<Link>>);

struct Link {
    group: Arc<ShareGroup>,
    object: GlObject,
    /// In the OpenCL image.
    level: u64,
    memory: BridgeMemory,
}

enum BridgeMemory {
    /// With its name in OpenGL.
    Shared(Arc<Buffer>, u32),
    Host(HostMemory),
}

impl ShareGroup {
    pub fn join(theirs: GlContext) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { own: OwnContext::beside(theirs)?, idle_semaphores: Mutex::default() }))
    }

    /// Whether OpenGL has the same device and driver, and so can import its memory.
    pub fn runs_on(&self, adapter: &Adapter) -> bool {
        let ids = &adapter.properties.ids;
        self.own.traits.identity == Some([ids.device_uuid, ids.driver_uuid])
    }

    /// Each of its levels: all that a texture has if the level is negative, and else one.
    pub fn describe(&self, source: Source) -> Result<Vec<GlObject>> {
        // Another context sees a new object only once its maker's commands have run.
        self.own.in_place().inspect(|theirs| theirs.finish());
        self.own.with(|gl| {
            let Source::Texture { name, target, level: ..0 } = source else {
                return Ok(vec![gl.describe(source)?]);
            };
            let at = |level| gl.describe(Source::Texture { name, target, level });
            Ok([at(0)?].into_iter().chain((1..).map_while(|level| at(level).ok())).collect())
        })
    }

    fn shared_bridge(&self, context: &Context, bytes: u64) -> Option<BridgeMemory> {
        let [engine] = &context.engines[..] else { return None };
        let adapter = engine.device.adapter;
        let import = || {
            let (buffer, fd, memory_bytes) = Buffer::exported(&engine.device, bytes)?;
            Ok(BridgeMemory::Shared(buffer, self.own.with(|gl| gl.import_memory(fd, memory_bytes, bytes))?))
        };
        let can_share = self.runs_on(adapter)
            && adapter.exports_memory()
            && !settings::get().masks(settings::Feature::GlMemory);
        let imported: Result<_> = can_share.then(import)?;
        imported
            .inspect_err(|error| log::warn!("an OpenGL object goes through the host: {}", error.cause()))
            .ok()
    }
}

impl Drop for ShareGroup {
    fn drop(&mut self) {
        let semaphores = std::mem::take(self.idle_semaphores.get_mut());
        // It fails only if the display is gone, and the objects with it.
        let _ = self.own.with(|gl| {
            semaphores.iter().for_each(|&(_, name)| gl.delete_semaphore(name));
            Ok(())
        });
    }
}

impl SharedObject {
    pub fn object(&self) -> &GlObject {
        &self.0[0].object
    }
}

impl Link {
    fn new(context: &Context, group: &Arc<ShareGroup>, object: GlObject, level: u64) -> Result<Arc<Self>> {
        let on_host = || HostMemory::new(object.bytes).map(BridgeMemory::Host);
        let Some(memory) = group.shared_bridge(context, object.bytes).or_else(on_host) else {
            bail!(CL_OUT_OF_HOST_MEMORY, "the host has no {} bytes to spare", object.bytes);
        };
        let way = if matches!(memory, BridgeMemory::Host(_)) { "the host" } else { "the device's memory" };
        log::info!("an OpenGL object of {} bytes is shared through {way}", object.bytes);
        Ok(Arc::new(Self { group: group.clone(), object, level, memory }))
    }

    fn bridge(&self) -> Bridge {
        match &self.memory {
            BridgeMemory::Shared(_, name) => Bridge::Shared(*name),
            // SAFETY: only the address is taken.
            BridgeMemory::Host(memory) => Bridge::Host(unsafe { memory.place() }.layout().offset as usize),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if let BridgeMemory::Shared(_, name) = self.memory {
            let _ = self.group.own.with(|gl| {
                gl.delete_buffer(name);
                Ok(())
            });
        }
    }
}

/// `format` is given for an object with texels.
pub fn share(
    context: &Object<Context>,
    group: &Arc<ShareGroup>,
    flags: u64,
    levels: &[GlObject],
    format: Option<ImageFormat>,
) -> Result<Shared<Memory>> {
    let links = (0..).zip(levels).map(|(level, &object)| Link::new(context, group, object, level));
    let links = links.collect::<Result<Vec<_>>>()?;
    let (link, object) = (&links[0], levels[0]);
    let bytes = || {
        let origin = match &link.memory {
            BridgeMemory::Shared(buffer, _) => {
                let copies = vec![Some(Resource::Buffer(buffer.clone()))];
                let replicas =
                    Replicas::imported(context.engines.clone(), Contents::Bytes(object.bytes), copies);
                Origin::Imported { replicas, start: 0, devices: Vec::new() }
            }
            BridgeMemory::Host(_) => Origin::Fresh(None),
        };
        Memory::create(context, flags, &[], object.bytes, None, origin)
    };
    let made = match object.texels.zip(format) {
        None => bytes()?,
        Some((texels, format)) => {
            let extent = [texels.size[0] * format.texel_bytes, texels.size[1], texels.size[2]];
            let image = Image::new(
                format,
                texels.shape,
                (texels.size, levels.len() as u64),
                Pitched::packed(0, extent),
                context.devices.len(),
            );
            let fits = |(level, object): (u64, &GlObject)| {
                object.texels.is_some_and(|it| {
                    it.size == image.spec.size_at(level) && it.format.in_opencl() == texels.format.in_opencl()
                })
            };
            let is_complete = (0..).zip(levels).all(fits) && image.spec.levels <= image.spec.most_levels();
            ensure!(
                is_complete,
                CL_INVALID_GL_OBJECT,
                "the texture's levels do not halve in size, or differ in format"
            );
            let origin = if texels.shape == ImageShape::LineBuffer {
                Origin::Within(bytes()?, 0)
            } else {
                Origin::Fresh(None)
            };
            Memory::create(context, flags, &[], image.packed_bytes(), Some(image), origin)?
        }
    };
    made.gl.get_or_init(|| SharedObject(links));
    Ok(made)
}

pub fn event_for_sync(
    context: &Object<Context>,
    group: &Arc<ShareGroup>,
    sync: usize,
) -> Result<Shared<Event>> {
    // A fence that was never submitted would never be reached.
    group.own.in_place().inspect(|theirs| theirs.flush());
    let Some(has_passed) = group.own.with(|gl| Ok(gl.has_passed(sync, 0)))? else {
        bail!(CL_INVALID_GL_OBJECT, "sync is not a sync object of the OpenGL context");
    };
    let event = Object::new(Event::for_driver(context.share(), CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR));
    if has_passed {
        event.set_status(CL_COMPLETE);
    } else {
        watch_fence(group.clone(), sync, event.clone());
    }
    Ok(event)
}

fn watch_fence(group: Arc<ShareGroup>, sync: usize, event: Shared<Event>) {
    FENCE_WATCHERS.run(move || {
        // A fence that has been deleted can no longer be asked about, and counts as reached.
        let look =
            |gl: &crate::opengl::Current| Ok(gl.has_passed(sync, FENCE_LOOK_NANOSECONDS).unwrap_or(true));
        match group.own.with(look) {
            Ok(false) => watch_fence(group, sync, event),
            outcome => _ = event.set_status(outcome.map_or_else(|error| error.code(), |_| CL_COMPLETE)),
        }
    });
}
