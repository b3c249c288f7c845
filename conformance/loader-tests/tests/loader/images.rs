//! Images of every type, their formats, and samplers.

use crate::buffers::copy_rect;
use crate::harness::prelude::*;

tests! {
    OPPOSITES => every_command_works_on_every_type, every_listed_format_keeps_its_bytes,
        an_image_starts_from_padded_host_rows, a_large_copy_is_whole;
    EACH_BINDING => kernels_read_and_write_every_type, kernels_and_fills_convert_formats,
        a_read_write_image_carries_passes, an_image_shares_a_buffer_s_bytes, depth_images_hold_one_float;
    &[DEFAULT, SPECIAL, QUIRKS, DESCRIPTORS, SMALL_DEVICE, CLSPV, SMALL_CLSPV] => samplers_address_and_filter;
    ONCE => the_required_formats_are_listed;
}

/// Each type, with its size, its name in OpenCL C, and the coordinate of a work-item.
const TYPES: [(cl_mem_object_type, [usize; 3], &str, &str); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, [21, 1, 1], "image1d_t", "x"),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, [21, 1, 1], "image1d_buffer_t", "x"),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, [9, 5, 1], "image1d_array_t", "(int2)(x, y)"),
    (CL_MEM_OBJECT_IMAGE2D, [9, 5, 1], "image2d_t", "(int2)(x, y)"),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, [7, 5, 3], "image2d_array_t", "(int4)(x, y, z, 0)"),
    (CL_MEM_OBJECT_IMAGE3D, [7, 5, 3], "image3d_t", "(int4)(x, y, z, 0)"),
];

pub fn flat(order: cl_channel_order, channel: cl_channel_type, width: usize, height: usize) -> ImageShape {
    ImageShape { kind: CL_MEM_OBJECT_IMAGE2D, order, channel, size: [width, height, 1] }
}

pub fn image_from(cl: &Cl, flags: cl_mem_flags, shape: ImageShape, data: &[u8]) -> Result<Mem> {
    let buffer =
        (shape.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER).then(|| cl.context.buffer(0, data.len())).transpose()?;
    let image = cl.context.image(flags, shape, buffer.as_ref())?;
    cl.queue.write_image(&image, [0; 3], shape.size, data).map(|()| image)
}

#[track_caller]
pub fn expect_image(cl: &Cl, image: &Mem, shape: ImageShape, expected: &[u8]) {
    let mut actual = vec![0u8; expected.len()];
    cl.queue.read_image(image, [0; 3], shape.size, &mut actual).unwrap();
    assert_eq!(actual, expected, "{shape:x?}");
}

fn every_command_works_on_every_type() -> Outcome {
    let cl = Cl::open()?;
    for (kind, size, ..) in TYPES {
        let shape = ImageShape { kind, order: CL_RGBA, channel: CL_UNSIGNED_INT8, size };
        let (corner, region) = (size.map(|size| size / 3), size.map(|size| size.div_ceil(2)));
        let in_bytes = |[x, y, z]: [usize; 3]| [4 * x, y, z];
        let at =
            |origin, [x, y, _]: [usize; 3]| Rect { origin: in_bytes(origin), row: 4 * x, slice: 4 * x * y };
        let (inside, start, packed) = (at(corner, size), at([0; 3], size), at([0; 3], region));
        let (mut model, part) =
            (noise::<u8>(1, 4 * size.iter().product::<usize>()), 4 * region.iter().product::<usize>());
        let (image, other) = (image_from(&cl, 0, shape, &model)?, image_from(&cl, 0, shape, &model)?);
        let mut now_holds = |place: Rect, data: &[u8]| {
            copy_rect(data, packed, &mut model, place, in_bytes(region));
            expect_image(&cl, &image, shape, &model);
        };
        let data = [2, 3, 4, 5].map(|seed| noise::<u8>(seed, part));

        cl.queue.write_image(&image, corner, region, &data[0])?;
        now_holds(inside, &data[0]);
        cl.queue.fill_image(&image, [1, 2, 3, 4], corner, region)?;
        now_holds(inside, &[1, 2, 3, 4].repeat(part / 4));
        cl.queue.write_image(&other, corner, region, &data[1])?;
        cl.queue.copy_image(&other, corner, &image, [0; 3], region)?;
        now_holds(start, &data[1]);

        // The odd offset is one that Vulkan's copies do not take.
        let (from, to) = (cl.buffer(&[&[0; 3], &data[2][..]].concat())?, cl.buffer(&vec![0u8; part + 5])?);
        cl.queue.copy_buffer_to_image(&from, 3, &image, corner, region)?;
        cl.queue.copy_image_to_buffer(&image, corner, region, &to, 5)?;
        now_holds(inside, &data[2]);
        cl.expect(&to, &[&[0; 5], &data[2][..]].concat());

        let mut mapping = cl.queue.tracked().map_image(&image, CL_MAP_READ | CL_MAP_WRITE, corner, region)?;
        let [row, slice] = mapping.pitches;
        let mapped = Rect {
            origin: [0; 3],
            row: if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { slice } else { row },
            slice,
        };
        let mut seen = vec![0; part];
        copy_rect(mapping.bytes()?, mapped, &mut seen, packed, in_bytes(region));
        assert_eq!(seen, data[2], "{shape:x?}");
        copy_rect(&data[3], packed, mapping.bytes()?, mapped, in_bytes(region));
        cl.queue.unmap(mapping)?;
        now_holds(inside, &data[3]);
    }
    Ok(())
}

/// It is several times as large as the buffer through which an odd offset, or NVIDIA, makes it pass.
fn a_large_copy_is_whole() -> Outcome {
    let cl = Cl::open()?;
    for (kind, size) in [(CL_MEM_OBJECT_IMAGE2D, [3001, 3001, 1]), (CL_MEM_OBJECT_IMAGE3D, [301, 301, 101])] {
        let shape = ImageShape { kind, order: CL_RGBA, channel: CL_UNSIGNED_INT8, size };
        let data = noise::<u8>(6, 3 + 4 * size.iter().product::<usize>());
        let (first, second) = (cl.context.image(0, shape, None)?, cl.context.image(0, shape, None)?);
        let (from, to) = (cl.buffer(&data)?, cl.buffer(&vec![data[0]; data.len() - 2])?);
        cl.queue.copy_buffer_to_image(&from, 3, &first, [0; 3], size)?;
        cl.queue.copy_image(&first, [0; 3], &second, [0; 3], size)?;
        cl.queue.copy_image_to_buffer(&second, [0; 3], size, &to, 1)?;
        cl.expect(&to, &[&data[..1], &data[3..]].concat());
        let mut seen = vec![0u8; data.len() - 3];
        cl.queue.read_image(&second, [0; 3], size, &mut seen)?;
        assert_same(&seen, &data[3..]);
    }
    Ok(())
}

fn formats(cl: &Cl, flags: cl_mem_flags, kind: cl_mem_object_type) -> Result<Vec<[u32; 2]>> {
    let (mut formats, mut count) = (vec![[0u32; 2]; 512], 0);
    // SAFETY: a format is two words, and there is room for 512.
    let status = unsafe {
        clGetSupportedImageFormats(
            cl.context.raw(),
            flags,
            kind,
            512,
            formats.as_mut_ptr().cast(),
            &mut count,
        )
    };
    formats.truncate(count as usize);
    check("clGetSupportedImageFormats", status).map(|()| formats)
}

fn the_required_formats_are_listed() -> Outcome {
    let cl = Cl::open()?;
    let channels = [CL_UNORM_INT8, CL_UNORM_INT16].into_iter().chain(CL_SIGNED_INT8..=CL_FLOAT);
    let required: Vec<_> =
        channels.map(|channel| [CL_RGBA, channel]).chain([[CL_BGRA, CL_UNORM_INT8]]).collect();
    for (kind, ..) in TYPES {
        for flags in [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY] {
            let listed = formats(&cl, flags, kind)?;
            let missing: Vec<_> = required.iter().filter(|format| !listed.contains(format)).collect();
            assert!(missing.is_empty(), "type {kind:#x} with flags {flags} lacks {missing:x?}");
        }
    }
    Ok(())
}

fn every_listed_format_keeps_its_bytes() -> Outcome {
    let cl = Cl::open()?;
    let listed = formats(&cl, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D)?;
    assert!(listed.len() > 10);
    for [order, channel] in listed {
        let shape = flat(order, channel, 5, 3);
        let pixel = cl
            .context
            .image(CL_MEM_READ_ONLY, shape, None)?
            .image_info()
            .info::<usize>(CL_IMAGE_ELEMENT_SIZE)?;
        let data = noise::<u8>(channel.into(), 15 * pixel);
        expect_image(&cl, &image_from(&cl, CL_MEM_READ_ONLY, shape, &data)?, shape, &data);
    }
    Ok(())
}

fn an_image_starts_from_padded_host_rows() -> Outcome {
    let cl = Cl::open()?;
    let mut format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
        let mut host = noise::<u8>(flags, 3 * 32);
        let expected: Vec<u8> = host.chunks(32).flat_map(|row| row[..20].to_vec()).collect();
        // SAFETY: `host` has three rows and outlives the image's use, and the new reference is ours.
        let image = unsafe {
            Mem::from_raw(create("clCreateImage2D", |status| {
                clCreateImage2D(
                    cl.context.raw(),
                    flags,
                    &mut format,
                    5,
                    3,
                    32,
                    host.as_mut_ptr().cast(),
                    status,
                )
            })?)
        };
        let sizes = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ELEMENT_SIZE];
        assert_eq!(sizes.map(|name| image.image_info().info::<usize>(name).unwrap()), [5, 3, 0, 4]);
        expect_image(&cl, &image, flat(CL_RGBA, CL_UNORM_INT8, 5, 3), &expected);
    }
    Ok(())
}

fn kernels_read_and_write_every_type() -> Outcome {
    let cl = Cl::open()?;
    let kernels = TYPES.map(|(_, _, name, place)| {
        format!(
            "kernel void on_{name}(write_only {name} to, read_only {name} from) {{
                int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                write_imageui(to, {place}, (read_imageui(from, {place}) + (uint)get_image_width(from)) & 255);
            }}"
        )
    });
    let program = cl.context.build(kernels.concat(), "-cl-std=CL3.0")?;
    for (kind, size, name, _) in TYPES {
        let shape = ImageShape { kind, order: CL_RGBA, channel: CL_UNSIGNED_INT8, size };
        let data = noise::<u8>(1, 4 * size.iter().product::<usize>());
        let (first, second) = (image_from(&cl, 0, shape, &data)?, image_from(&cl, 0, shape, &data)?);
        let kernel = program.kernel(&format!("on_{name}"))?;
        for (to, from) in [(&second, &first), (&first, &second)] {
            cl.queue.launch(kernel.with(&[to, from])?, Range::new(size).local([1; 3]))?;
        }
        expect_image(&cl, &first, shape, &table(data.len(), |i| data[i].wrapping_add(2 * size[0] as u8)));
    }
    Ok(())
}

fn kernels_and_fills_convert_formats() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(write_only image2d_t to, read_only image2d_t from, global float4 *seen, global int *format) {
            *seen = read_imagef(from, (int2)(0, 0));
            write_imagef(to, (int2)(0, 0), *seen);
            format[0] = get_image_channel_order(from); format[1] = get_image_channel_data_type(from);
        }",
    )?;
    let colour = [1.0f32, 0.0, 0.2, 1.0];
    let pixels: [(u32, u32, &[u8], [f32; 4]); 6] = [
        (CL_RGBA, CL_UNORM_INT8, &[255, 0, 51, 255], colour),
        (CL_BGRA, CL_UNORM_INT8, &[51, 0, 255, 255], colour),
        (CL_RGBA, CL_UNORM_INT16, bytemuck::cast_slice(&[65_535u16, 0, 13_107, 65_535]), colour),
        (
            CL_RGBA,
            CL_HALF_FLOAT,
            bytemuck::cast_slice(&[0x3C00u16, 0xC000, 0x3400, 0]),
            [1.0, -2.0, 0.25, 0.0],
        ),
        (CL_RGBA, CL_FLOAT, bytemuck::cast_slice(&colour), colour),
        (CL_R, CL_UNORM_INT8, &[51], [0.2, 0.0, 0.0, 1.0]),
    ];
    for (order, channel, bytes, colour) in pixels {
        let (shape, seen, format) = (flat(order, channel, 1, 1), cl.zeros(4)?, cl.zeros(2)?);
        let (to, from) = (
            cl.context.image(CL_MEM_WRITE_ONLY, shape, None)?,
            cl.context.image(CL_MEM_READ_ONLY, shape, None)?,
        );
        cl.queue.fill_image(&from, colour.map(f32::to_bits), [0; 3], [1; 3])?;
        cl.queue.launch(kernel.with(&[&to, &from, &seen, &format])?, 1)?;
        expect_image(&cl, &from, shape, bytes);
        expect_image(&cl, &to, shape, bytes);
        let seen = cl.queue.read_all::<f32>(&seen)?;
        assert!(
            seen.iter().zip(colour).all(|(seen, colour)| (seen - colour).abs() < 1e-6),
            "{seen:?} in {shape:x?}"
        );
        cl.expect(&format, &[order, channel]);
    }
    Ok(())
}

fn a_read_write_image_carries_passes() -> Outcome {
    let cl = Cl::open()?;
    cl.require("__opencl_c_read_write_images")?;
    let kernel = cl.kernel_3_0(
        "kernel void k(read_write image2d_t image, uint input) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imageui(image, at, read_imageui(image, at) * 3 + input);
        }",
    )?;
    let (shape, data) = (flat(CL_R, CL_UNSIGNED_INT32, 8, 4), noise::<u32>(1, 32));
    let image = image_from(&cl, 0, shape, bytemuck::cast_slice(&data))?;
    (0..10u32).try_for_each(|input| cl.queue.launch(kernel.with(&[&image, &input])?, Range::new([8, 4])))?;
    expect_image(&cl, &image, shape, bytemuck::cast_slice(&table(32, |i| advanced(data[i], 0..10))));
    Ok(())
}

fn samplers_address_and_filter() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "constant sampler_t literal = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(global uint *out, read_only image2d_t image, sampler_t sampler, float x) {
            out[0] = read_imagef(image, sampler, (float2)(x, 0.5f)).x + 0.5f;
            out[1] = read_imagef(image, literal, (int2)(99, -1)).x;
        }",
    )?;
    let row = [10f32, 20.0, 30.0, 40.0].map(|value| [value; 4]);
    let image = image_from(&cl, CL_MEM_READ_ONLY, flat(CL_RGBA, CL_FLOAT, 4, 1), bytemuck::cast_slice(&row))?;
    let samples = [
        (false, CL_ADDRESS_NONE, CL_FILTER_NEAREST, 2.5f32, 30),
        (false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 4.5, 0),
        (false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, -3.0, 10),
        (false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, 2.0, 25),
        (true, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, 1.0, 20),
        (true, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.375, 20),
        (true, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.375, 30),
    ];
    for (normalized, address, filter, x, expected) in samples {
        let sampler = cl.context.sampler(normalized, address, filter)?;
        assert_eq!(sampler.info::<u32>(CL_SAMPLER_ADDRESSING_MODE)?, address);
        cl.expect_output(kernel.with(&[&Null, &image, &sampler, &x])?, &[expected, 40]);
    }
    Ok(())
}

fn an_image_shares_a_buffer_s_bytes() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_image2d_from_buffer")?;
    let width = cl.device.info::<u32>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT)?.max(4) as usize;
    let (shape, count) = (flat(CL_R, CL_UNSIGNED_INT32, width, 3), 3 * width);
    let (buffer, out, advance) = (cl.zeros(count)?, cl.zeros(count)?, cl.kernel(ADVANCE)?);
    let image = cl.context.image(0, shape, Some(&buffer))?;
    let source = "#define AT (int2)(get_global_id(0), get_global_id(1))
        #define INDEX (AT.y * get_global_size(0) + AT.x)
        kernel void load(global uint *out, read_only image2d_t image) { out[INDEX] = read_imageui(image, AT).x; }
        kernel void store(write_only image2d_t image) { write_imageui(image, AT, (uint4)(INDEX)); }";
    let program = cl.context.build(source, "")?;
    cl.queue.launch(program.kernel("store")?.with(&[&image])?, Range::new([width, 3]))?;
    cl.queue.launch(advance.with(&[&buffer, &1u32])?, count)?;
    cl.queue.launch(program.kernel("load")?.with(&[&out, &image])?, Range::new([width, 3]))?;
    cl.expect(&out, &table(count, |i| advanced(i as u32, [1])));
    cl.queue.fill_image(&image, [9; 4], [0; 3], shape.size)?;
    cl.expect(&buffer, &vec![9u32; count]);
    Ok(())
}

fn depth_images_hold_one_float() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_depth_images")?;
    let kernel = cl.kernel_3_0(
        "kernel void k(write_only image2d_depth_t to, read_only image2d_depth_t from) {
            int2 at = (int2)(get_global_id(0), 0);
            write_imagef(to, at, read_imagef(from, at) / 2);
        }",
    )?;
    let shape = flat(CL_DEPTH, CL_FLOAT, 2, 1);
    let (to, from) =
        (cl.context.image(0, shape, None)?, image_from(&cl, 0, shape, bytemuck::cast_slice(&[1f32, 0.5]))?);
    cl.queue.launch(kernel.with(&[&to, &from])?, 2)?;
    expect_image(&cl, &to, shape, bytemuck::cast_slice(&[0.5f32, 0.25]));
    Ok(())
}
