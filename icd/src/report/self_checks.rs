//! What the kernel cases do not reach: memory, ordering, images, and the arithmetic that the device claims.

use std::iter::zip;

use cl_client::sys::*;
use cl_client::{Enqueue, EnqueueSvm, ImageShape, Info, Range};

use super::checks::{Cl, Outcome};
use crate::error::{Result, expect_words};

type Check = fn(&Cl) -> Result<Outcome>;

pub const SELF_CHECKS: &[(&str, Check)] = &[
    ("queries", queries),
    ("transfers", transfers),
    ("dependent-launches", dependent_launches),
    ("images", images),
    ("shared-pointers", shared_pointers),
    ("float-rounding", float_rounding),
];

fn scrambled(count: u32) -> Vec<u32> {
    (1..=count).map(|index| index.wrapping_mul(0x9e37_79b9).rotate_left(index)).collect()
}

/// Puts what a maintainer asks first into the report.
fn queries(cl: &Cl) -> Result<Outcome> {
    for query in [CL_DEVICE_NAME, CL_DRIVER_VERSION, CL_DEVICE_EXTENSIONS] {
        println!("{}", cl.device.info_string(query)?);
    }
    for (name, query) in [("floats", CL_DEVICE_SINGLE_FP_CONFIG), ("SVM", CL_DEVICE_SVM_CAPABILITIES)] {
        println!("{name}: {:#x}", cl.device.info::<cl_bitfield>(query)?);
    }
    Ok(Outcome::Passed)
}

/// Large enough to go through staging in several parts, at offsets that are not aligned.
fn transfers(cl: &Cl) -> Result<Outcome> {
    let mut expected = scrambled(8 << 20);
    let bytes = size_of_val(&expected[..]);
    let (first, second) = (cl.context.buffer(0, bytes)?, cl.context.buffer(0, bytes)?);
    cl.queue.write(&first, 0, &expected)?;
    cl.queue.fill(&second, &[7u32], 0, bytes)?;
    cl.queue.copy(&first, 0, &second, 12, bytes - 12)?;
    expected.rotate_right(3);
    expected[..3].fill(7);
    expect_words(cl.queue.read_all(&second)?, expected).map(|()| Outcome::Passed)
}

/// Each launch reads what other groups wrote in the one before.
fn dependent_launches(cl: &Cl) -> Result<Outcome> {
    const SOURCE: &str = "kernel void k(global uint *to, global const uint *from, uint turn) {
        size_t i = get_global_id(0);
        to[i] = from[get_global_size(0) - 1 - i] * 3 + turn;
    }";
    let kernel = cl.context.build(SOURCE, "")?.kernel("k")?;
    let mut expected = scrambled(1 << 16);
    let (mut from, mut to) = (cl.context.buffer_from(&expected)?, cl.context.buffer_from(&expected)?);
    for turn in 0..200u32 {
        cl.queue.launch(kernel.with(&[&to, &from, &turn])?, expected.len())?;
        expected = expected.iter().rev().map(|word| word.wrapping_mul(3).wrapping_add(turn)).collect();
        (from, to) = (to, from);
    }
    expect_words(cl.queue.read_all(&from)?, expected).map(|()| Outcome::Passed)
}

fn images(cl: &Cl) -> Result<Outcome> {
    const SOURCE: &str = "kernel void k(write_only image2d_t to, read_only image2d_t from) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        write_imagef(to, at, read_imagef(from, nearest, at).wzyx);
    }";
    if cl.device.info::<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)? == CL_FALSE {
        return Ok(Outcome::Lacks("images"));
    }
    let size = [67, 33, 1];
    let shape = ImageShape { kind: CL_MEM_OBJECT_IMAGE2D, order: CL_RGBA, channel: CL_UNORM_INT8, size };
    let (from, to) = (cl.context.image(0, shape, None)?, cl.context.image(0, shape, None)?);
    let pixels = scrambled(67 * 33);
    cl.queue.write_image(&from, [0; 3], size, &pixels)?;
    cl.queue.launch(cl.context.build(SOURCE, "")?.kernel("k")?.with(&[&to, &from])?, Range::new(size))?;
    let mut found = vec![0; pixels.len()];
    cl.queue.read_image(&to, [0; 3], size, &mut found)?;
    expect_words(found, pixels.into_iter().map(u32::swap_bytes)).map(|()| Outcome::Passed)
}

/// The kernel follows pointers that the host stored.
fn shared_pointers(cl: &Cl) -> Result<Outcome> {
    const SOURCE: &str = "kernel void k(global uint *out, global const ulong *pointers) {
        out[get_global_id(0)] = *(global const uint *)pointers[get_global_id(0)];
    }";
    if cl.device.info::<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES)? == 0 {
        return Ok(Outcome::Lacks("shared virtual memory"));
    }
    let words = scrambled(1000);
    let (values, pointers) = (cl.context.svm::<u32>(0, words.len())?, cl.context.svm::<u64>(0, words.len())?);
    cl.queue.mapped(&values, CL_MAP_WRITE, |values| values.copy_from_slice(&words))?;
    cl.queue.svm_write(
        &pointers,
        &Vec::from_iter((0..words.len() as u64).rev().map(|index| values.address() + 4 * index)),
    )?;
    let (kernel, out) = (cl.context.build(SOURCE, "")?.kernel("k")?, cl.context.buffer_from(&words)?);
    kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[values.address()])?;
    cl.queue.launch(kernel.with(&[&out, &pointers])?, words.len())?;
    expect_words(cl.queue.read_all(&out)?, words.into_iter().rev()).map(|()| Outcome::Passed)
}

/// Sums, products and `fma` are exact, and keep denormals where the device says that they do.
fn float_rounding(cl: &Cl) -> Result<Outcome> {
    const SOURCE: &str = "kernel void k(global float4 *out, global const float4 *in) {
        float4 x = in[get_global_id(0)];
        out[get_global_id(0)] = (float4)(x.x + x.y, x.x * x.z, fma(x.x, x.y, x.z), x.w * x.y);
    }";
    let has_denormals = cl.device.info::<cl_bitfield>(CL_DEVICE_SINGLE_FP_CONFIG)? & CL_FP_DENORM != 0;
    let last_exponent = if has_denormals { 0 } else { 100 };
    let floats = zip(scrambled(1 << 14), [127, 126, 125, last_exponent].into_iter().cycle());
    let inputs =
        Vec::from_iter(floats.map(|(bits, exponent)| f32::from_bits(bits & 0x807f_ffff | exponent << 23)));
    let (input, out) = (cl.context.buffer_from(&inputs)?, cl.context.buffer_from(&inputs)?);
    cl.queue.launch(cl.context.build(SOURCE, "")?.kernel("k")?.with(&[&out, &input])?, inputs.len() / 4)?;
    let expected =
        inputs.as_chunks().0.iter().flat_map(|&[x, y, z, w]| [x + y, x * z, x.mul_add(y, z), w * y]);
    expect_words(cl.queue.read_all(&out)?, expected.map(f32::to_bits)).map(|()| Outcome::Passed)
}
