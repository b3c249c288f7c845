//! OpenGL's objects: what they hold, and copies between them and linear memory.
//!
//! Every `unsafe` block here rests on the same facts: our context is current, OpenGL checks names and sizes, and a
//! bridge has room for all of its object. Each function leaves nothing bound, which would keep the object alive.

use std::os::fd::{IntoRawFd, OwnedFd};

use kernel_interface::ImageShape;

use super::Current;
use super::formats::Format;
use super::functions::names::*;
use crate::error::Result;

#[derive(Clone, Copy)]
pub enum Source {
    Buffer(u32),
    Renderbuffer(u32),
    Texture { name: u32, target: u32, level: i32 },
}

#[derive(Clone, Copy)]
pub struct Texels {
    pub shape: ImageShape,
    pub format: Format,
    /// The third is the depth or the number of layers.
    pub size: [u64; 3],
}

#[derive(Clone, Copy)]
pub struct GlObject {
    pub source: Source,
    pub bytes: u64,
    pub texels: Option<Texels>,
    /// The buffer that holds it, and where it starts there.
    pub storage: Option<(u32, isize)>,
}

/// Where an object's contents lie, packed, on their way between the two APIs.
#[derive(Clone, Copy)]
pub enum Bridge {
    /// A buffer over memory that Vulkan has too.
    Shared(u32),
    Host(usize),
}

fn binding_of(target: u32) -> u32 {
    if (TEXTURE_CUBE_MAP_POSITIVE_X..=TEXTURE_CUBE_MAP_NEGATIVE_Z).contains(&target) {
        TEXTURE_CUBE_MAP
    } else {
        target
    }
}

fn image(source: Source, shape: ImageShape, internal: i32, size: [i32; 3]) -> Result<GlObject> {
    ensure!(
        size.iter().all(|&side| side > 0),
        CL_INVALID_GL_OBJECT,
        "the object has no storage at that level"
    );
    let Some(format) = Format::of(internal as u32) else {
        bail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the internal format {internal:#x} has none in OpenCL");
    };
    let size = size.map(|side| side as u64);
    let bytes = size.iter().product::<u64>() * format.texel_bytes;
    Ok(GlObject { source, bytes, texels: Some(Texels { shape, format, size }), storage: None })
}

impl Current<'_> {
    pub fn describe(&self, source: Source) -> Result<GlObject> {
        let gl = self.gl;
        // SAFETY: see the module's comment.
        unsafe {
            match source {
                Source::Buffer(name) => {
                    ensure!((gl.glIsBuffer)(name) != 0, CL_INVALID_GL_OBJECT, "{name} is not a buffer");
                    let mut bytes = 0;
                    (gl.glBindBuffer)(COPY_READ_BUFFER, name);
                    (gl.glGetBufferParameteri64v)(COPY_READ_BUFFER, BUFFER_SIZE, &mut bytes);
                    (gl.glBindBuffer)(COPY_READ_BUFFER, 0);
                    ensure!(bytes > 0, CL_INVALID_GL_OBJECT, "buffer {name} has no storage");
                    Ok(GlObject { source, bytes: bytes as u64, texels: None, storage: Some((name, 0)) })
                }
                Source::Renderbuffer(name) => {
                    ensure!(
                        (gl.glIsRenderbuffer)(name) != 0,
                        CL_INVALID_GL_OBJECT,
                        "{name} is not a renderbuffer"
                    );
                    (gl.glBindRenderbuffer)(RENDERBUFFER, name);
                    let [width, height, internal, samples] = [
                        RENDERBUFFER_WIDTH,
                        RENDERBUFFER_HEIGHT,
                        RENDERBUFFER_INTERNAL_FORMAT,
                        RENDERBUFFER_SAMPLES,
                    ]
                    .map(|query| {
                        answer(|value| (gl.glGetRenderbufferParameteriv)(RENDERBUFFER, query, value))
                    });
                    (gl.glBindRenderbuffer)(RENDERBUFFER, 0);
                    ensure!(samples == 0, CL_INVALID_OPERATION, "renderbuffer {name} has several samples");
                    image(source, ImageShape::Plane, internal, [width, height, 1])
                }
                Source::Texture { name, target, level } => self.describe_texture(name, target, level),
            }
        }
    }

    fn describe_texture(&self, name: u32, target: u32, level: i32) -> Result<GlObject> {
        let shape = match target {
            TEXTURE_1D => ImageShape::Line,
            TEXTURE_1D_ARRAY => ImageShape::LineArray,
            TEXTURE_BUFFER => ImageShape::LineBuffer,
            TEXTURE_2D | TEXTURE_RECTANGLE | TEXTURE_CUBE_MAP_POSITIVE_X..=TEXTURE_CUBE_MAP_NEGATIVE_Z => {
                ImageShape::Plane
            }
            TEXTURE_2D_ARRAY => ImageShape::PlaneArray,
            TEXTURE_3D => ImageShape::Volume,
            _ => bail!(CL_INVALID_VALUE, "texture_target {target:#x} cannot be shared"),
        };
        let gl = self.gl;
        // SAFETY: see the module's comment.
        unsafe {
            ensure!((gl.glIsTexture)(name) != 0, CL_INVALID_GL_OBJECT, "{name} is not a texture");
            (gl.glBindTexture)(binding_of(target), name);
            ensure!(
                self.take_error() == 0,
                CL_INVALID_GL_OBJECT,
                "texture {name} has another target than {target:#x}"
            );
            let ask = |query| answer(|value| (gl.glGetTexLevelParameteriv)(target, level, query, value));
            let [width, height, depth, internal] =
                [TEXTURE_WIDTH, TEXTURE_HEIGHT, TEXTURE_DEPTH, TEXTURE_INTERNAL_FORMAT].map(ask);
            let is_level = self.take_error() == 0 && (width > 0 || level == 0);
            let storage = (shape == ImageShape::LineBuffer).then(|| {
                (ask(TEXTURE_BUFFER_DATA_STORE_BINDING) as u32, ask(TEXTURE_BUFFER_OFFSET) as isize)
            });
            // Before OpenGL 4.3 a texture has no offset to ask for.
            self.take_error();
            (gl.glBindTexture)(binding_of(target), 0);
            ensure!(is_level, CL_INVALID_MIP_LEVEL, "texture {name} has no level {level}");
            let size =
                if shape == ImageShape::LineArray { [width, 1, height] } else { [width, height, depth] };
            Ok(GlObject { storage, ..image(Source::Texture { name, target, level }, shape, internal, size)? })
        }
    }

    /// Returns the name of a buffer of `bytes` over the memory.
    pub fn import_memory(&self, fd: OwnedFd, memory_bytes: u64, bytes: u64) -> Result<u32> {
        let (gl, mut memory, mut buffer) = (self.gl, 0, 0);
        // SAFETY: see the module's comment. The descriptor becomes OpenGL's, and the buffer keeps its memory alive.
        unsafe {
            (gl.glCreateMemoryObjectsEXT)(1, &mut memory);
            (gl.glImportMemoryFdEXT)(memory, memory_bytes, HANDLE_TYPE_OPAQUE_FD, fd.into_raw_fd());
            (gl.glGenBuffers)(1, &mut buffer);
            (gl.glBindBuffer)(COPY_WRITE_BUFFER, buffer);
            (gl.glBufferStorageMemEXT)(COPY_WRITE_BUFFER, bytes as isize, memory, 0);
            (gl.glBindBuffer)(COPY_WRITE_BUFFER, 0);
            (gl.glDeleteMemoryObjectsEXT)(1, &memory);
        }
        let code = self.take_error();
        if code != 0 {
            self.delete_buffer(buffer);
            bail!(CL_OUT_OF_RESOURCES, "OpenGL cannot import the memory: error {code:#x}");
        }
        self.finish();
        Ok(buffer)
    }

    /// The descriptor becomes OpenGL's.
    pub fn import_semaphore(&self, fd: i32) -> u32 {
        let mut name = 0;
        // SAFETY: see the module's comment.
        unsafe {
            (self.gl.glGenSemaphoresEXT)(1, &mut name);
            (self.gl.glImportSemaphoreFdEXT)(name, HANDLE_TYPE_OPAQUE_FD, fd);
        }
        name
    }

    pub fn delete_buffer(&self, name: u32) {
        // SAFETY: see the module's comment.
        unsafe { (self.gl.glDeleteBuffers)(1, &name) }
    }

    pub fn delete_semaphore(&self, name: u32) {
        // SAFETY: see the module's comment.
        unsafe { (self.gl.glDeleteSemaphoresEXT)(1, &name) }
    }

    /// Copies all of an object to the bridge if `acquires`, and else back from it.
    ///
    /// # Safety
    /// A bridge on the host has the object's size.
    pub unsafe fn copy(&self, object: &GlObject, bridge: Bridge, acquires: bool) -> Result<()> {
        // An object that has been given new storage could overrun the bridge.
        let now = self.describe(object.source)?;
        ensure!(now.bytes == object.bytes, CL_INVALID_GL_OBJECT, "the OpenGL object has changed its size");
        let (Some(texels), None) = (now.texels, now.storage) else {
            return self.copy_buffer(now.storage.unwrap_or_default(), now.bytes as isize, bridge, acquires);
        };
        let (gl, target) = (self.gl, if acquires { PIXEL_PACK_BUFFER } else { PIXEL_UNPACK_BUFFER });
        let copy_texels = |buffer, pixels| {
            // SAFETY: see the module's comment.
            unsafe { (gl.glBindBuffer)(target, buffer) };
            match object.source {
                Source::Texture { name, target, level } => {
                    self.copy_texture((name, target, level), texels, pixels, acquires)
                }
                Source::Renderbuffer(name) | Source::Buffer(name) => {
                    self.copy_renderbuffer(name, texels, pixels, acquires)
                }
            }
            // SAFETY: see the module's comment.
            unsafe { (gl.glBindBuffer)(target, 0) };
        };
        match bridge {
            Bridge::Host(address) => copy_texels(0, address),
            // NVIDIA's OpenGL misses what Vulkan wrote if the bridge itself is the pixel buffer.
            Bridge::Shared(_) => {
                let (between, bytes) = (self.new_buffer(now.bytes as isize, 0), now.bytes as isize);
                acquires.then(|| copy_texels(between, 0));
                let copied = self.copy_buffer((between, 0), bytes, bridge, acquires);
                (!acquires).then(|| copy_texels(between, 0));
                self.delete_buffer(between);
                copied?
            }
        }
        Ok(())
    }

    /// It has the bytes at `address`, unless that is 0.
    fn new_buffer(&self, bytes: isize, address: usize) -> u32 {
        let (gl, mut name) = (self.gl, 0);
        // SAFETY: see the module's comment.
        unsafe {
            (gl.glGenBuffers)(1, &mut name);
            (gl.glBindBuffer)(COPY_WRITE_BUFFER, name);
            (gl.glBufferData)(COPY_WRITE_BUFFER, bytes, address as _, STREAM_COPY);
        }
        name
    }

    fn copy_buffer(
        &self,
        (name, offset): (u32, isize),
        bytes: isize,
        bridge: Bridge,
        acquires: bool,
    ) -> Result<()> {
        let gl = self.gl;
        // SAFETY: see the module's comment.
        unsafe {
            // A buffer with fixed storage may be neither mapped nor updated, so the host's bytes go through another.
            let between = match bridge {
                Bridge::Shared(buffer) => buffer,
                Bridge::Host(address) => self.new_buffer(bytes, if acquires { 0 } else { address }),
            };
            gl.copy_between((name, offset), between, bytes, acquires);
            let mut is_read = true;
            if let (Bridge::Host(address), true) = (bridge, acquires) {
                let mapped = (gl.glMapBufferRange)(COPY_WRITE_BUFFER, 0, bytes, MAP_READ_BIT);
                is_read = !mapped.is_null() && {
                    std::ptr::copy_nonoverlapping(mapped, address as *mut u8, bytes as usize);
                    (gl.glUnmapBuffer)(COPY_WRITE_BUFFER) != 0
                };
            }
            (gl.glBindBuffer)(COPY_READ_BUFFER, 0);
            (gl.glBindBuffer)(COPY_WRITE_BUFFER, 0);
            if let Bridge::Host(_) = bridge {
                self.delete_buffer(between);
            }
            ensure!(is_read, CL_OUT_OF_RESOURCES, "OpenGL cannot map a copy of buffer {name}");
        }
        Ok(())
    }

    fn copy_texture(
        &self,
        (name, target, level): (u32, u32, i32),
        texels: Texels,
        pixels: usize,
        acquires: bool,
    ) {
        let (gl, [width, height, depth]) = (self.gl, texels.size.map(|side| side as i32));
        let Format { pixel_format: format, pixel_type: kind, .. } = texels.format;
        // SAFETY: see the module's comment.
        unsafe {
            (gl.glBindTexture)(binding_of(target), name);
            match texels.shape {
                _ if acquires && self.is_embedded => {
                    self.read_by_layers((name, target, level), texels, pixels)
                }
                _ if acquires => (gl.glGetTexImage)(target, level, format, kind, pixels),
                ImageShape::Line => (gl.glTexSubImage1D)(target, level, 0, width, format, kind, pixels),
                ImageShape::LineArray | ImageShape::Plane => {
                    (gl.glTexSubImage2D)(target, level, 0, 0, width, height * depth, format, kind, pixels)
                }
                _ => (gl.glTexSubImage3D)(target, level, 0, 0, 0, width, height, depth, format, kind, pixels),
            }
            (gl.glBindTexture)(binding_of(target), 0);
        }
    }

    /// OpenGL ES reads only from a framebuffer.
    fn read_by_layers(&self, (name, target, level): (u32, u32, i32), texels: Texels, pixels: usize) {
        let (gl, [width, height, depth], mut framebuffer) = (self.gl, texels.size.map(|side| side as i32), 0);
        let Format { pixel_format, pixel_type, texel_bytes, .. } = texels.format;
        let layer_bytes = (texels.size[0] * texels.size[1] * texel_bytes) as usize;
        // SAFETY: see the module's comment.
        unsafe {
            (gl.glGenFramebuffers)(1, &mut framebuffer);
            (gl.glBindFramebuffer)(READ_FRAMEBUFFER, framebuffer);
            for layer in 0..depth {
                if texels.shape == ImageShape::Plane {
                    (gl.glFramebufferTexture2D)(READ_FRAMEBUFFER, COLOR_ATTACHMENT0, target, name, level);
                } else {
                    (gl.glFramebufferTextureLayer)(READ_FRAMEBUFFER, COLOR_ATTACHMENT0, name, level, layer);
                }
                (gl.glReadPixels)(
                    0,
                    0,
                    width,
                    height,
                    pixel_format,
                    pixel_type,
                    pixels + layer as usize * layer_bytes,
                );
            }
            (gl.glDeleteFramebuffers)(1, &framebuffer);
        }
    }

    /// Only a texture can be written from memory, so the texels go through one.
    fn copy_renderbuffer(&self, name: u32, texels: Texels, pixels: usize, acquires: bool) {
        let (gl, [width, height, _], mut texture) = (self.gl, texels.size.map(|side| side as i32), 0);
        // SAFETY: see the module's comment.
        unsafe {
            (gl.glGenTextures)(1, &mut texture);
            (gl.glBindTexture)(TEXTURE_2D, texture);
            let Format { internal, pixel_format, pixel_type, .. } = texels.format;
            (gl.glTexImage2D)(TEXTURE_2D, 0, internal, width, height, 0, pixel_format, pixel_type, 0);
            (gl.glTexParameteri)(TEXTURE_2D, TEXTURE_MIN_FILTER, NEAREST);
            (gl.glTexParameteri)(TEXTURE_2D, TEXTURE_MAG_FILTER, NEAREST);
            if acquires {
                (gl.glCopyImageSubData)(
                    name,
                    RENDERBUFFER,
                    0,
                    0,
                    0,
                    0,
                    texture,
                    TEXTURE_2D,
                    0,
                    0,
                    0,
                    0,
                    width,
                    height,
                    1,
                );
            }
            self.copy_texture((texture, TEXTURE_2D, 0), texels, pixels, acquires);
            if !acquires {
                (gl.glCopyImageSubData)(
                    texture,
                    TEXTURE_2D,
                    0,
                    0,
                    0,
                    0,
                    name,
                    RENDERBUFFER,
                    0,
                    0,
                    0,
                    0,
                    width,
                    height,
                    1,
                );
            }
            (gl.glDeleteTextures)(1, &texture);
        }
    }
}

fn answer(ask: impl FnOnce(&mut i32)) -> i32 {
    let mut value = 0;
    ask(&mut value);
    value
}
