//! `cl_khr_mipmap_image`.

use crate::harness::prelude::*;
use crate::il::assemble;
use crate::images::flat;

tests! {
    OPPOSITES => commands_reach_each_level, layers_are_copied_between_levels;
    &[DEFAULT, SPECIAL, SMALL_DEVICE] => kernels_choose_a_level, spirv_names_a_level;
    ONCE => arrays_keep_their_layers_and_volumes_halve, bad_levels_are_refused;
}

const LEVELS: usize = 4;

fn side(level: usize) -> usize {
    8 >> level
}

fn open() -> std::result::Result<Cl, Skipped> {
    let cl = Cl::open()?;
    cl.require("cl_khr_mipmap_image").map(|()| cl)
}

/// A square whose texels all hold ten times their level, and one.
pub fn pyramid(cl: &Cl) -> Result<Mem> {
    let image = cl.context.image_with_levels(0, flat(CL_R, CL_FLOAT, 8, 8), None, LEVELS as u32)?;
    for level in 0..LEVELS {
        let colour = (10.0 * level as f32 + 1.0).to_bits();
        cl.queue.fill_image(&image, [colour; 4], [0, 0, level], [side(level), side(level), 1])?;
    }
    Ok(image)
}

fn commands_reach_each_level() -> Outcome {
    let cl = open()?;
    let image = pyramid(&cl)?;
    assert_eq!(image.image_info().info::<u32>(CL_IMAGE_NUM_MIP_LEVELS)?, 4);
    assert_eq!(image.info::<usize>(CL_MEM_SIZE)?, 4 * (64 + 16 + 4 + 1));
    cl.queue.write_image(&image, [1, 1, 2], [1, 1, 1], &[5f32])?;
    cl.queue.copy_image(&image, [0, 0, 2], &image, [0, 0, 1], [2, 2, 1])?;
    let (mut texels, buffer) = ([0f32; 6], cl.zeros(1)?);
    cl.queue.read_image(&image, [0, 0, 1], [3, 2, 1], &mut texels)?;
    assert_eq!(texels, [21.0, 21.0, 11.0, 21.0, 5.0, 11.0]);
    cl.queue.copy_image_to_buffer(&image, [0, 0, 3], [1, 1, 1], &buffer, 0)?;
    cl.expect(&buffer, &[31f32]);
    Ok(())
}

fn layers_are_copied_between_levels() -> Outcome {
    let cl = open()?;
    copy_layers(&cl, [381, 38, 1], 6, [47, 38, 1], [[0, 0], [0, 0]])?;
    copy_layers(&cl, [652, 9, 1], LEVELS as u32, [70, 7, 1], [[3, 1], [5, 2]])
}

/// `corners` has the first texel and layer of the source, and of the target.
fn copy_layers(
    cl: &Cl,
    size: [usize; 3],
    levels: u32,
    region: [usize; 3],
    corners: [[usize; 2]; 2],
) -> Outcome {
    let shape =
        ImageShape { kind: CL_MEM_OBJECT_IMAGE1D_ARRAY, order: CL_R, channel: CL_UNSIGNED_INT32, size };
    let [from, to] = [(); 2].map(|()| cl.context.image_with_levels(0, shape, None, levels).unwrap());
    let origin = |side: usize, level| [corners[side][0], corners[side][1], level];
    let mut copied = vec![0u32; region.iter().product()];
    for (source, target) in (0..LEVELS).flat_map(|source| (0..LEVELS).map(move |target| (source, target))) {
        let texels = noise::<u32>((source * LEVELS + target) as u64, copied.len());
        cl.queue.write_image(&from, origin(0, source), region, &texels)?;
        cl.queue.copy_image(&from, origin(0, source), &to, origin(1, target), region)?;
        cl.queue.read_image(&to, origin(1, target), region, &mut copied)?;
        assert_same(&copied, &texels);
    }
    Ok(())
}

fn kernels_choose_a_level() -> Outcome {
    let cl = open()?;
    let kernel = cl.kernel_3_0(
        "kernel void k(global float *out, read_only image2d_t image, sampler_t given) {
            const sampler_t nearest = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            const sampler_t by_texel = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            float2 at = 0.5f;
            out[0] = get_image_num_mip_levels(image);
            out[1] = read_imagef(image, by_texel, (int2)(7, 7)).x;
            out[2] = read_imagef(image, nearest, at, 2.25f).x;
            out[3] = read_imagef(image, nearest, at, (float2)(0.25f, 0), (float2)(0, 0.25f)).x;
            for (int i = 0; i < 3; i++) out[4 + i] = read_imagef(image, given, at, 1.5f * i).x;
        }",
    )?;
    let sampler = cl.context.sampler_with(
        [
            [CL_SAMPLER_MIP_FILTER_MODE_KHR, CL_FILTER_LINEAR.into()],
            [CL_SAMPLER_LOD_MIN_KHR, 1f32.to_bits().into()],
            [CL_SAMPLER_LOD_MAX_KHR, 2f32.to_bits().into()],
        ]
        .as_flattened(),
    )?;
    let (out, image) = (cl.zeros(7)?, pyramid(&cl)?);
    cl.queue.launch(kernel.with(&[&out, &image, &sampler])?, 1)?;
    cl.expect(&out, &[4f32, 1.0, 21.0, 11.0, 11.0, 16.0, 21.0]);
    Ok(())
}

fn spirv_names_a_level() -> Outcome {
    let cl = open()?;
    let module = assemble(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpCapability ImageBasic
        OpCapability ImageMipmap
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %uint2 = OpTypeVector %uint 2
        %uint4 = OpTypeVector %uint 4
        %float4 = OpTypeVector %float 4
        %image2d = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly
        %pointer = OpTypePointer CrossWorkgroup %uint4
        %kernel = OpTypeFunction %void %pointer %image2d
        %two = OpConstant %uint 2
        %corner = OpConstantNull %uint2
        %k = OpFunction %void None %kernel
        %out = OpFunctionParameter %pointer
        %image = OpFunctionParameter %image2d
        %entry = OpLabel
        %levels = OpImageQueryLevels %uint %image
        %size = OpImageQuerySizeLod %uint2 %image %two
        %texel = OpImageRead %float4 %image %corner Lod %two
        %red = OpCompositeExtract %float %texel 0
        %whole = OpConvertFToU %uint %red
        %all = OpCompositeConstruct %uint4 %levels %size %whole
        OpStore %out %all Aligned 16
        OpReturn
        OpFunctionEnd"#,
    );
    let (program, out, image) = (cl.context.program_from_il(&module)?, cl.zeros(4)?, pyramid(&cl)?);
    program.build("")?;
    cl.queue.launch(program.kernel("k")?.with(&[&out, &image])?, 1)?;
    cl.expect(&out, &[4u32, 2, 2, 21]);
    Ok(())
}

fn arrays_keep_their_layers_and_volumes_halve() -> Outcome {
    let cl = open()?;
    for (kind, name, gradient, slices) in [
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "float2", 4),
        (CL_MEM_OBJECT_IMAGE3D, "image3d_t", "float4", 2),
    ] {
        let shape = ImageShape { kind, order: CL_R, channel: CL_UNSIGNED_INT32, size: [4, 4, 4] };
        let (image, texels) =
            (cl.context.image_with_levels(0, shape, None, 3)?, table(4 * 5, |index| index as u32));
        let write = |slices: usize| {
            let (queue, origin, region, from) =
                (cl.queue.raw(), [0, 0, 0, 1], [2, 2, slices], texels.as_ptr().cast());
            // SAFETY: the origin has its level, and there are enough texels.
            unsafe {
                clEnqueueWriteImage(
                    queue,
                    image.raw(),
                    CL_TRUE,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    from,
                    0,
                    null(),
                    null_mut(),
                )
            }
        };
        assert_eq!([write(slices), write(slices + 1)], [CL_SUCCESS, CL_INVALID_VALUE]);
        let kernel = cl.kernel_3_0(&format!(
            "kernel void k(global uint *out, read_only {name} image) {{
                const sampler_t nearest = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
                {gradient} across = 0, down = 0;
                across.x = down.y = 0.5f;
                out[0] = read_imageui(image, nearest, (float4)(0.75f, 0.25f, 3, 0), 1.0f).x;
                out[1] = read_imageui(image, nearest, (float4)(0.25f, 0.75f, 0, 0), across, down).x;
            }}"
        ))?;
        let out = cl.zeros(2)?;
        cl.queue.launch(kernel.with(&[&out, &image])?, 1)?;
        cl.expect(&out, &[4 * slices as u32 - 3, 2]);
    }
    Ok(())
}

fn bad_levels_are_refused() -> Outcome {
    let cl = open()?;
    let (image, shape) = (pyramid(&cl)?, flat(CL_R, CL_FLOAT, 8, 8));
    refused(CL_INVALID_IMAGE_DESCRIPTOR, cl.context.image_with_levels(0, shape, None, 5));
    refused(CL_INVALID_IMAGE_DESCRIPTOR, cl.context.image_with_levels(0, shape, None, u32::MAX));
    refused(CL_INVALID_IMAGE_DESCRIPTOR, cl.context.image_with_levels(0, shape, Some(&cl.zeros(999)?), 2));
    refused(CL_INVALID_IMAGE_DESCRIPTOR, cl.context.image(0, shape, Some(&image)));
    refused(CL_INVALID_MIP_LEVEL, cl.queue.write_image(&image, [0, 0, 4], [1, 1, 1], &[0f32]));
    refused(CL_INVALID_VALUE, cl.queue.write_image(&image, [2, 0, 2], [1, 1, 1], &[0f32]));
    refused(CL_MEM_COPY_OVERLAP, cl.queue.copy_image(&image, [0, 0, 1], &image, [1, 1, 1], [2, 2, 1]));
    refused(CL_INVALID_VALUE, cl.context.sampler_with(&[CL_SAMPLER_LOD_MAX_KHR, (-1f32).to_bits().into()]));
    Ok(())
}
