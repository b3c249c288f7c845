//! `cl_khr_gl_sharing` and `cl_khr_gl_event`, under EGL.
//!
//! Each `unsafe` block calls OpenGL with a context current, and with slices of the sizes that it names.

use headless_gl::glow::{self, HasContext};
use headless_gl::{Api, Headless};

use crate::harness::prelude::*;

const THROUGH_HOST: Config = Config { name: "gl-through-host", settings: &[("VULCL_MASK", "gl-memory")] };

tests! {
    &[DEFAULT, THROUGH_HOST] => frames_keep_their_order_and_the_state, textures_go_both_ways,
        embedded_textures_and_renderbuffers_go_both_ways, a_renderbuffer_s_format_needs_no_size,
        all_levels_go_both_ways, a_thread_without_a_context_shares_too;
    ONCE => wrong_objects_are_refused, a_fence_becomes_an_event, the_display_may_end_first;
}

fn open(api: Api) -> Result<(Headless, Cl)> {
    let (headless, device) = (Headless::new(api).unwrap(), Device::first()?);
    let cl = Cl::with_properties(&[device], &headless.properties(device.platform()?))?;
    Ok((headless, cl))
}

/// It stays bound.
fn gl_buffer(gl: &glow::Context, words: &[u32]) -> glow::Buffer {
    // SAFETY: see the module's comment.
    unsafe {
        let buffer = gl.create_buffer().unwrap();
        gl.bind_buffer(glow::COPY_READ_BUFFER, Some(buffer));
        gl.buffer_data_u8_slice(glow::COPY_READ_BUFFER, bytemuck::cast_slice(words), glow::DYNAMIC_DRAW);
        buffer
    }
}

fn bound_words(gl: &glow::Context, count: usize) -> Vec<u32> {
    let mut words = vec![0; count];
    // SAFETY: see the module's comment.
    unsafe { gl.get_buffer_sub_data(glow::COPY_READ_BUFFER, 0, bytemuck::cast_slice_mut(&mut words)) };
    words
}

fn frames_keep_their_order_and_the_state() -> Outcome {
    let (headless, cl) = open(Api::Desktop)?;
    let (gl, mut expected, kernel) = (&headless.gl, noise::<u32>(1, 300_001), cl.kernel(ADVANCE)?);
    let buffer = gl_buffer(gl, &expected);
    let shared = cl.context.gl_buffer(0, buffer.0.get())?;
    assert_eq!(shared.info::<usize>(CL_MEM_SIZE)?, 4 * expected.len());
    // SAFETY: see the module's comment.
    unsafe {
        gl.enable(0);
        for frame in 0..20u32 {
            gl.buffer_sub_data_u8_slice(glow::COPY_READ_BUFFER, 4 * frame as i32, &frame.to_ne_bytes());
            expected[frame as usize] = frame;
            cl.queue.acquire_gl(&[&shared])?;
            cl.queue.launch(kernel.with(&[&shared, &frame])?, expected.len() - 1)?;
            cl.queue.release_gl(&[&shared])?;
            expected[..300_000].iter_mut().for_each(|word| *word = advanced(*word, [frame]));
            assert_same(&bound_words(gl, expected.len()), &expected);
        }
        assert!(headless.is_current());
        let bindings =
            [glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER].map(|target| gl.get_parameter_i32(target));
        assert_eq!(bindings, [buffer.0.get() as i32, 0]);
        assert_eq!([gl.get_error(), gl.get_error()], [glow::INVALID_ENUM, glow::NO_ERROR]);
    }
    Ok(cl.queue.finish()?)
}

/// Checks that OpenCL reads `before` from the image, and has it write other texels, which it returns.
fn exchange(cl: &Cl, image: &Mem, region: [usize; 3], before: &[u8]) -> Result<Vec<u8>> {
    let (mut read, written) = (vec![0u8; before.len()], noise::<u8>(2, before.len()));
    cl.queue.acquire_gl(&[image])?;
    cl.queue.read_image(image, [0; 3], region, &mut read)?;
    assert_same(&read, before);
    cl.queue.write_image(image, [0; 3], region, &written)?;
    cl.queue.release_gl(&[image]).map(|()| written)
}

fn textures_go_both_ways() -> Outcome {
    use glow::*;
    let (headless, cl) = open(Api::Desktop)?;
    let gl = &headless.gl;
    let shapes = [
        (TEXTURE_2D, [7, 5, 1]),
        (TEXTURE_1D_ARRAY, [7, 5, 1]),
        (TEXTURE_3D, [7, 5, 3]),
        (TEXTURE_2D_ARRAY, [7, 5, 3]),
    ];
    let formats =
        [(RGBA8, RGBA, UNSIGNED_BYTE, 4), (R8UI, RED_INTEGER, UNSIGNED_BYTE, 1), (RG32I, RG_INTEGER, INT, 8)];
    for ((target, size), (internal, format, kind, bytes)) in
        shapes.into_iter().flat_map(|shape| formats.map(|it| (shape, it)))
    {
        let (sent, [width, height, depth]) =
            (noise::<u8>(1, bytes * size.iter().product::<usize>()), size.map(|side| side as i32));
        // SAFETY: see the module's comment.
        unsafe {
            let (texture, pixels) = (gl.create_texture().unwrap(), PixelUnpackData::Slice(Some(&sent)));
            gl.pixel_store_i32(UNPACK_ALIGNMENT, 1);
            gl.pixel_store_i32(PACK_ALIGNMENT, 1);
            gl.bind_texture(target, Some(texture));
            match depth {
                1 => gl.tex_image_2d(target, 1, internal as i32, width, height, 0, format, kind, pixels),
                _ => {
                    gl.tex_image_3d(target, 1, internal as i32, width, height, depth, 0, format, kind, pixels)
                }
            }
            let written = exchange(&cl, &cl.context.gl_texture(0, target, 1, texture.0.get())?, size, &sent)?;
            let mut read = vec![0; sent.len()];
            gl.get_tex_image(target, 1, format, kind, PixelPackData::Slice(Some(&mut read)));
            assert_same(&read, &written);
        }
    }
    Ok(cl.queue.finish()?)
}

fn embedded_textures_and_renderbuffers_go_both_ways() -> Outcome {
    attachments_go_both_ways(Api::Embedded, glow::RGBA8)
}

fn a_renderbuffer_s_format_needs_no_size() -> Outcome {
    attachments_go_both_ways(Api::Desktop, glow::RGBA)
}

fn attachments_go_both_ways(api: Api, renderbuffer_format: u32) -> Outcome {
    use glow::*;
    let (headless, cl) = open(api)?;
    let gl = &headless.gl;
    // SAFETY: see the module's comment.
    unsafe {
        let (texture, renderbuffer) = (gl.create_texture().unwrap(), gl.create_renderbuffer().unwrap());
        gl.bind_framebuffer(FRAMEBUFFER, gl.create_framebuffer().ok());
        gl.bind_texture(TEXTURE_2D, Some(texture));
        gl.tex_storage_2d(TEXTURE_2D, 1, RGBA8, 6, 4);
        gl.bind_renderbuffer(RENDERBUFFER, Some(renderbuffer));
        gl.renderbuffer_storage(RENDERBUFFER, renderbuffer_format, 6, 4);
        let draw_and_exchange = |image: Mem| {
            gl.clear_color(1.0, 0.0, 1.0, 0.0);
            gl.clear(COLOR_BUFFER_BIT);
            let (written, mut read) = (exchange(&cl, &image, [6, 4, 1], &[255, 0].repeat(48))?, [0; 96]);
            gl.read_pixels(0, 0, 6, 4, RGBA, UNSIGNED_BYTE, PixelPackData::Slice(Some(&mut read)));
            assert_same(&read, &written);
            cl.queue.finish()
        };
        gl.framebuffer_texture_2d(FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, Some(texture), 0);
        draw_and_exchange(cl.context.gl_texture(0, TEXTURE_2D, 0, texture.0.get())?)?;
        gl.framebuffer_renderbuffer(FRAMEBUFFER, COLOR_ATTACHMENT0, RENDERBUFFER, Some(renderbuffer));
        Ok(draw_and_exchange(cl.context.gl_renderbuffer(0, renderbuffer.0.get())?)?)
    }
}

fn all_levels_go_both_ways() -> Outcome {
    use glow::*;
    let (headless, cl) = open(Api::Desktop)?;
    cl.require("cl_khr_mipmap_image")?;
    let (gl, mut texels) = (&headless.gl, [0u8; 8]);
    // SAFETY: see the module's comment.
    unsafe {
        let (texture, sent) =
            (gl.create_texture().unwrap(), PixelUnpackData::Slice(Some(&[1, 2, 3, 4, 5, 6, 7, 8])));
        gl.bind_texture(TEXTURE_2D, Some(texture));
        gl.tex_storage_2d(TEXTURE_2D, 3, RGBA8, 4, 2);
        gl.tex_sub_image_2d(TEXTURE_2D, 1, 0, 0, 2, 1, RGBA, UNSIGNED_BYTE, sent);
        let image = cl.context.gl_texture(0, TEXTURE_2D, -1, texture.0.get())?;
        assert_eq!(image.image_info().info::<u32>(CL_IMAGE_NUM_MIP_LEVELS)?, 3);
        cl.queue.acquire_gl(&[&image])?;
        cl.queue.copy_image(&image, [1, 0, 1], &image, [0, 0, 2], [1, 1, 1])?;
        cl.queue.release_gl(&[&image])?;
        gl.get_tex_image(TEXTURE_2D, 2, RGBA, UNSIGNED_BYTE, PixelPackData::Slice(Some(&mut texels)));
    }
    assert_eq!(texels[..4], [5, 6, 7, 8]);
    Ok(cl.queue.finish()?)
}

fn a_thread_without_a_context_shares_too() -> Outcome {
    let (headless, cl) = open(Api::Desktop)?;
    let (gl, kernel, queue) = (&headless.gl, cl.kernel(ADVANCE)?, cl.unordered_queue()?);
    let shared = cl.context.gl_buffer(0, gl_buffer(gl, &[1; 4]).0.get())?;
    headless.set_current(false).unwrap();
    let gate = cl.context.user_event()?;
    let acquired = queue.after(&[&gate]).acquire_gl(&[&shared])?;
    let launched = queue.after(&[&acquired]).launch(kernel.with(&[&shared, &2u32])?, 3)?;
    // The user event stands for drawing that is still to come, so not even a current context may wait for this.
    headless.set_current(true).unwrap();
    let released = queue.after(&[&launched]).release_gl(&[&shared])?;
    // SAFETY: see the module's comment.
    unsafe {
        gl.buffer_sub_data_u8_slice(glow::COPY_READ_BUFFER, 0, &7u32.to_ne_bytes());
        gl.finish();
    }
    gate.set_status(CL_COMPLETE).and(released.wait())?;
    assert_eq!(bound_words(gl, 4), [23, 5, 5, 1]);
    Ok(())
}

fn wrong_objects_are_refused() -> Outcome {
    let ((headless, cl), plain) = (open(Api::Desktop)?, Cl::open()?);
    let (gl, context) = (&headless.gl, &cl.context);
    let buffer = gl_buffer(gl, &[0]).0.get();
    // SAFETY: see the module's comment.
    let texture = unsafe {
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_storage_2d(glow::TEXTURE_2D, 1, glow::RGB8, 4, 4);
        texture.0.get()
    };
    refused(CL_INVALID_CONTEXT, plain.context.gl_buffer(0, buffer));
    refused(CL_INVALID_VALUE, context.gl_buffer(CL_MEM_USE_HOST_PTR, buffer));
    refused(CL_INVALID_GL_OBJECT, context.gl_buffer(0, 999));
    refused(CL_INVALID_GL_OBJECT, context.gl_buffer(0, gl_buffer(gl, &[]).0.get()));
    refused(CL_INVALID_GL_OBJECT, context.gl_renderbuffer(0, 999));
    refused(CL_INVALID_GL_OBJECT, context.gl_texture(0, glow::TEXTURE_3D, 0, texture));
    refused(CL_INVALID_VALUE, context.gl_texture(0, glow::TEXTURE_CUBE_MAP, 0, texture));
    refused(CL_INVALID_MIP_LEVEL, context.gl_texture(0, glow::TEXTURE_2D, 1, texture));
    refused(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, context.gl_texture(0, glow::TEXTURE_2D, 0, texture));
    refused(CL_INVALID_GL_OBJECT, cl.queue.acquire_gl(&[&cl.zeros(1)?]));
    refused(CL_INVALID_CONTEXT, plain.queue.acquire_gl(&[&plain.zeros(1)?]));
    let mut properties = headless.properties(cl.device.platform()?);
    refused(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, Context::with_properties(&[cl.device], &properties[..4]));
    properties[3] += 8;
    refused(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, Context::with_properties(&[cl.device], &properties));
    Ok(())
}

fn a_fence_becomes_an_event() -> Outcome {
    let (headless, cl) = open(Api::Desktop)?;
    let (gl, kernel) = (&headless.gl, cl.kernel(ADVANCE)?);
    let shared = cl.context.gl_buffer(0, gl_buffer(gl, &[1]).0.get())?;
    // SAFETY: the driver checks the handle, and the new reference is ours.
    let event_of = |sync: *mut c_void| unsafe {
        create("clCreateEventFromGLsyncKHR", |status| {
            cl.extensions.clCreateEventFromGLsyncKHR(cl.context.raw(), sync, status)
        })
        .map(|raw| Event::from_raw(raw))
    };
    // SAFETY: see the module's comment.
    let fence = event_of(unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }.unwrap().0.cast())?;
    assert_eq!(fence.info::<u32>(CL_EVENT_COMMAND_TYPE)?, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
    refused(CL_INVALID_EVENT, fence.set_status(CL_COMPLETE));
    refused(CL_INVALID_GL_OBJECT, event_of(null_mut()));
    cl.queue.after(&[&fence]).acquire_gl(&[&shared])?;
    cl.queue.launch(kernel.with(&[&shared, &1u32])?, 1).and(cl.queue.release_gl(&[&shared]))?;
    assert_eq!((bound_words(gl, 1), fence.status()?), (vec![4], CL_COMPLETE));
    Ok(cl.queue.finish()?)
}

fn the_display_may_end_first() -> Outcome {
    let (headless, cl) = open(Api::Desktop)?;
    let shared = cl.context.gl_buffer(0, gl_buffer(&headless.gl, &[1]).0.get())?;
    headless.terminate().unwrap();
    let acquired = cl.queue.tracked().acquire_gl(&[&shared])?;
    refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, acquired.wait());
    Ok(())
}
