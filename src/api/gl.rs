//! `cl_khr_gl_sharing` and `cl_khr_gl_event`.

use std::sync::Arc;

use opencl_sys::*;

use super::enqueue::Enqueue;
use super::{Handle, Host, In, Info, Out, Raw, Synchronization, context, image, unknown_query};
use crate::error::Result;
use crate::objects::gl_sharing::{self, GlObject, ShareGroup, Source};
use crate::objects::{Command, Context, Memory, Object, Platform, Queue};

pub fn context_info(properties: In<isize>, name: u32) -> Result<Info> {
    let Some(gl) = context::read_properties(properties.properties())? else {
        bail!(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the properties name no OpenGL context");
    };
    let group = ShareGroup::join(gl)?;
    // Any device can share by way of the host.
    let mut devices: Vec<_> = Platform::devices().iter().collect();
    devices.sort_by_key(|device| !group.runs_on(device.adapter));
    match name {
        CL_DEVICES_FOR_GL_CONTEXT_KHR => {}
        CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => devices.truncate(1),
        _ => return Err(unknown_query(name)),
    }
    Ok(Info::handles(devices.iter().map(|device| device.handle())))
}

fn share_group(context: &Context) -> Result<&Arc<ShareGroup>> {
    context
        .gl
        .as_ref()
        .ok_or_else(|| error!(CL_INVALID_CONTEXT, "the context was not made from an OpenGL context"))
}

pub fn from_buffer(context: Handle<Context>, flags: u64, name: u32) -> Result<Raw> {
    share(context, flags, Source::Buffer(name))
}

pub fn from_renderbuffer(context: Handle<Context>, flags: u64, name: u32) -> Result<Raw> {
    share(context, flags, Source::Renderbuffer(name))
}

pub fn from_texture(context: Handle<Context>, flags: u64, target: u32, level: i32, name: u32) -> Result<Raw> {
    share(context, flags, Source::Texture { name, target, level })
}

fn share(context: Handle<Context>, flags: u64, source: Source) -> Result<Raw> {
    let context = context.get()?;
    let group = share_group(context)?;
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    ensure!(
        matches!(flags, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY),
        CL_INVALID_VALUE,
        "flags {flags:#x} are not one kind of access"
    );
    ensure!(
        !matches!(source, Source::Texture { level: ..0, .. })
            || context.capabilities().all(|device| device.has("cl_khr_mipmap_image")),
        CL_INVALID_MIP_LEVEL,
        "miplevel is negative, and a device of the context has no mipmaps"
    );
    let levels = group.describe(source)?;
    let object = levels[0];
    let format = object.texels.map(|texels| {
        let limits: Vec<_> = context.capabilities().filter_map(|device| device.images).collect();
        ensure!(!limits.is_empty(), CL_INVALID_OPERATION, "no device of the context has images");
        let fits = limits.iter().all(|limits| image::fits(limits, texels.shape, texels.size));
        ensure!(fits, CL_INVALID_IMAGE_SIZE, "the size {:?} is past the device's limits", texels.size);
        image::supported_format(context, texels.format.in_opencl(), texels.shape, flags)
    });
    let most = context.max_buffer_bytes();
    ensure!(object.bytes <= most, CL_OUT_OF_RESOURCES, "the object takes more than {most} bytes");
    Ok(gl_sharing::share(context, group, flags, &levels, format.transpose()?)?.retain())
}

fn gl_object(memory: &Memory) -> Result<&GlObject> {
    let shared = memory
        .gl
        .get()
        .ok_or_else(|| error!(CL_INVALID_GL_OBJECT, "the object was not made from one of OpenGL's"))?;
    Ok(shared.object())
}

pub fn object_info(memory: Handle<Memory>, kind: Out<u32>, name: Out<u32>) -> Result<()> {
    let memory = memory.get()?;
    let (own_kind, own_name) = match gl_object(memory)?.source {
        Source::Buffer(name) => (CL_GL_OBJECT_BUFFER, name),
        Source::Renderbuffer(name) => (CL_GL_OBJECT_RENDERBUFFER, name),
        Source::Texture { name, .. } => match memory.object_type() {
            CL_MEM_OBJECT_IMAGE1D => (CL_GL_OBJECT_TEXTURE1D, name),
            CL_MEM_OBJECT_IMAGE1D_ARRAY => (CL_GL_OBJECT_TEXTURE1D_ARRAY, name),
            CL_MEM_OBJECT_IMAGE1D_BUFFER => (CL_GL_OBJECT_TEXTURE_BUFFER, name),
            CL_MEM_OBJECT_IMAGE2D_ARRAY => (CL_GL_OBJECT_TEXTURE2D_ARRAY, name),
            CL_MEM_OBJECT_IMAGE3D => (CL_GL_OBJECT_TEXTURE3D, name),
            _ => (CL_GL_OBJECT_TEXTURE2D, name),
        },
    };
    kind.set(own_kind);
    name.set(own_name);
    Ok(())
}

pub fn texture_info(memory: Handle<Memory>, name: u32) -> Result<Info> {
    let Source::Texture { target, level, .. } = gl_object(memory.get()?)?.source else {
        bail!(CL_INVALID_GL_OBJECT, "the object was not made from a texture");
    };
    match name {
        CL_GL_TEXTURE_TARGET => Ok(target.into()),
        CL_GL_MIPMAP_LEVEL => Ok(level.into()),
        _ => Err(unknown_query(name)),
    }
}

pub fn event_from_sync(context: Handle<Context>, sync: Host) -> Result<Raw> {
    let context = context.get()?;
    Ok(gl_sharing::event_for_sync(context, share_group(context)?, sync.address() as usize)?.retain())
}

type Objects = In<Handle<Memory>>;

pub fn acquire(queue: Handle<Queue>, count: u32, objects: Objects, events: Synchronization) -> Result<()> {
    hand_over(Enqueue::new(&queue, events)?, count, objects, CL_COMMAND_ACQUIRE_GL_OBJECTS)
}

pub fn release(queue: Handle<Queue>, count: u32, objects: Objects, events: Synchronization) -> Result<()> {
    hand_over(Enqueue::new(&queue, events)?, count, objects, CL_COMMAND_RELEASE_GL_OBJECTS)
}

fn hand_over(mut enqueue: Enqueue, count: u32, objects: Objects, command_type: u32) -> Result<()> {
    // SAFETY: the count is the one that the call gives for this list.
    let objects = unsafe { objects.optional_list(count, "mem_objects") }?;
    let objects: Vec<&Object<Memory>> =
        objects.iter().map(|object| enqueue.memory(object)).collect::<Result<_>>()?;
    let queue = enqueue.queue;
    if !objects.is_empty() {
        let group = share_group(&queue.context)?;
        objects.iter().try_for_each(|object| gl_object(object).map(drop))?;
        let acquires = command_type == CL_COMMAND_ACQUIRE_GL_OBJECTS;
        gl_sharing::hand_over(queue, group, &objects, &mut enqueue.waits, acquires)?;
    }
    enqueue.submit(command_type, &mut Command::default())
}
