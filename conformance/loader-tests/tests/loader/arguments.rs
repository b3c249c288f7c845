//! Every kind of kernel argument.

use crate::harness::prelude::*;

tests! {
    EACH_BINDING => scalars_and_vectors_of_32_bits, narrow_scalars_and_vectors, wide_scalars_and_vectors,
        structs_keep_their_layout, a_struct_larger_than_push_constants, as_many_buffers_as_a_program_may_need,
        a_null_buffer_that_is_not_read, the_same_buffer_twice, constant_buffers_and_tables,
        local_arguments_change_size_between_launches, unused_arguments_and_none_at_all,
        a_launch_keeps_the_arguments_that_it_was_given, a_clone_has_its_own_arguments;
    EACH_COMPILER => a_kernel_can_tell_a_null_buffer;
}

/// Passes a value of each type, and has the kernel store it into a buffer of that type.
fn pass_through(cl: &Cl, types: &[(&str, usize)]) -> Outcome {
    struct Bytes(Vec<u8>);
    impl Arg for Bytes {
        fn size_and_value(&self) -> (usize, Option<&[u8]>) {
            (self.0.len(), Some(&self.0))
        }
    }
    let parameters = table(types.len(), |i| format!("global {0} *out{i}, {0} in{i}", types[i].0)).join(", ");
    let body = table(types.len(), |i| format!("*out{i} = in{i};")).concat();
    let kernel = cl.kernel(&format!("kernel void k({parameters}) {{ {body} }}"))?;
    let mut passed = Vec::new();
    for (index, &(name, size)) in (0..).zip(types) {
        // With this bit clear in each byte, no float is a NaN.
        let value = Bytes(noise::<u8>(index.into(), size).iter().map(|byte| byte & 0xBF | 0x20).collect());
        let out = cl.buffer(&vec![0u8; size])?;
        kernel.set_arg(2 * index, &out)?;
        kernel.set_arg(2 * index + 1, &value)?;
        passed.push((name, value.0, out));
    }
    cl.queue.launch(&kernel, 1)?;
    for (name, value, out) in passed {
        let meaningful = if name.ends_with('3') { value.len() / 4 * 3 } else { value.len() };
        assert_eq!(cl.queue.read_all::<u8>(&out)?[..meaningful], value[..meaningful], "{name}");
    }
    Ok(())
}

fn scalars_and_vectors_of_32_bits() -> Outcome {
    let types = [
        ("int", 4),
        ("float4", 16),
        ("float", 4),
        ("uint2", 8),
        ("int3", 16),
        ("uint8", 32),
        ("float16", 64),
    ];
    pass_through(&Cl::open()?, &types)
}

fn narrow_scalars_and_vectors() -> Outcome {
    let types = [
        ("char", 1),
        ("short", 2),
        ("uchar", 1),
        ("uchar3", 4),
        ("ushort2", 4),
        ("char16", 16),
        ("short8", 16),
    ];
    pass_through(&Cl::open()?, &types)
}

fn wide_scalars_and_vectors() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_fp64")?;
    pass_through(
        &cl,
        &[("int", 4), ("long", 8), ("double", 8), ("ulong3", 32), ("double2", 16), ("long16", 128)],
    )
}

fn structs_keep_their_layout() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "typedef struct { uchar tag; uint id; } Inner;
        typedef struct { uint first; uint4 vector; Inner inner[2]; uint last; } Outer;
        kernel void k(global uint *out, uint before, Outer s, uint after) {
            out[0] = before; out[1] = s.first; out[2] = s.vector.w; out[3] = s.inner[1].tag;
            out[4] = s.inner[before].id; out[5] = s.last; out[6] = after;
        }",
    )?;
    let words: [u32; 16] = std::array::from_fn(|i| 0x4100 + i as u32);
    kernel.with(&[&Null, &1u32, &words, &77u32])?;
    cl.expect_output(&kernel, &[1, words[0], words[7], 10, words[11], words[12], 77]);
    Ok(())
}

fn a_struct_larger_than_push_constants() -> Outcome {
    const LAUNCHES: usize = 300;
    let cl = Cl::open()?;
    assert!(cl.device.info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)? >= 816);
    let kernel = cl.kernel(
        "typedef struct { uint words[200]; } Big;
        kernel void k(global uint *out, Big big, uint slot) { out[slot] = big.words[slot % 200] + big.words[199]; }",
    )?;
    let (out, values) = (cl.zeros(LAUNCHES)?, noise::<[u32; 200]>(1, LAUNCHES));
    for (slot, value) in (0u32..).zip(&values) {
        cl.queue.launch(kernel.with(&[&out, value, &slot])?, 1)?;
    }
    cl.expect(&out, &table(LAUNCHES, |slot| values[slot][slot % 200].wrapping_add(values[slot][199])));
    Ok(())
}

fn as_many_buffers_as_a_program_may_need() -> Outcome {
    const COUNT: usize = 28;
    let cl = Cl::open()?;
    let parameters = table(COUNT, |i| format!("global uint *b{i}, uint v{i}")).join(", ");
    let body = table(COUNT, |i| format!("*b{i} += v{i};")).concat();
    let kernel = cl.kernel(&format!("kernel void k({parameters}) {{ {body} }}"))?;
    let buffers = table(COUNT, |i| cl.buffer(&[i as u32]).unwrap());
    for (index, buffer) in (0..).zip(&buffers) {
        kernel.set_arg(2 * index, buffer)?;
        kernel.set_arg(2 * index + 1, &(100 * index))?;
    }
    cl.queue.launch(&kernel, 1)?;
    (0u32..).zip(&buffers).for_each(|(index, buffer)| cl.expect(buffer, &[101 * index]));
    Ok(())
}

fn a_null_buffer_that_is_not_read() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global uint *out, global const uint *in, uint use) { *out = use ? *in : 7; }",
    )?;
    let input = cl.buffer(&[9u32])?;
    // A null buffer is given as no value, or as a value that is null.
    let ways: [(&dyn Arg, u32, u32); 3] = [(&Null, 0, 7), (&input, 1, 9), (&0usize, 0, 7)];
    for (argument, used, expected) in ways {
        cl.expect_output(kernel.with(&[&Null, argument, &used])?, &[expected]);
    }
    Ok(())
}

fn a_kernel_can_tell_a_null_buffer() -> Outcome {
    let cl = Cl::open()?;
    let kernel =
        cl.kernel("kernel void k(global uint *out, global const uint *in) { *out = in ? *in : 7; }")?;
    let input = cl.buffer(&[9u32])?;
    cl.expect_output(kernel.with(&[&Null, &Null])?, &[7]);
    cl.expect_output(kernel.with(&[&Null, &input])?, &[9]);
    Ok(())
}

fn the_same_buffer_twice() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global uint *a, global uint *b) {
            size_t i = get_global_id(0);
            a[i] += 1; b[i] *= 10; a[i] += 2;
        }",
    )?;
    let buffer = cl.buffer(&table(64, |i| i as u32))?;
    cl.queue.launch(kernel.with(&[&buffer, &buffer])?, 64)?;
    cl.expect(&buffer, &table(64, |i| (i as u32 + 1) * 10 + 2));
    Ok(())
}

fn constant_buffers_and_tables() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "constant uint primes[5] = {2, 3, 5, 7, 11};
        kernel void k(global uint *out, constant uint *a, constant uint *b) {
            size_t i = get_global_id(0);
            out[i] = a[i] + b[255 - i] * primes[i % 5];
        }",
    )?;
    let buffers = [cl.zeros(256)?, cl.buffer(&table(256, |i| i as u32))?, cl.zeros(256)?];
    cl.queue.fill(&buffers[2], &[1000u32], 0, 1024)?;
    cl.queue.launch(kernel.with(&[&buffers[0], &buffers[1], &buffers[2]])?, 256)?;
    cl.expect(&buffers[0], &table(256, |i| i as u32 + 1000 * [2, 3, 5, 7, 11][i % 5]));
    Ok(())
}

fn local_arguments_change_size_between_launches() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global uint *out, local uint *a, local uint2 *b, uint n) {
            local uint fixed[16];
            uint l = get_local_id(0);
            fixed[l] = get_group_id(0);
            for (uint i = l; i < n; i += 16) { a[i] = i; b[i] = (uint2)(1, 2); }
            barrier(CLK_LOCAL_MEM_FENCE);
            uint sum = fixed[15 - l];
            for (uint i = 0; i < n; i++) sum += a[i] + b[i].y;
            out[get_global_id(0)] = sum;
        }",
    )?;
    let most = (cl.device.info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE)? as usize - 128).min(48_000) / 12;
    for count in [16, most, 1, 16] {
        let out = cl.zeros(32)?;
        kernel.with(&[&out, &Local(4 * count), &Local(8 * count), &(count as u32)])?;
        assert!(
            kernel.work_group_info(cl.device).info::<u64>(CL_KERNEL_LOCAL_MEM_SIZE)? as usize
                >= 12 * count + 64
        );
        cl.queue.launch(&kernel, Range::new([32]).local([16]))?;
        cl.expect(&out, &table(32, |i| (i / 16 + count * (count + 3) / 2) as u32));
    }
    Ok(())
}

fn unused_arguments_and_none_at_all() -> Outcome {
    let cl = Cl::open()?;
    let source = "kernel void nothing(void) {}
        kernel void k(global uint *out, global uint *a, local uint *b, float c, uint used) { *out = used; }";
    let (program, unused) = (cl.context.build(source, "")?, cl.zeros(1)?);
    cl.queue.launch(&program.kernel("nothing")?, 8)?;
    cl.expect_output(program.kernel("k")?.with(&[&Null, &unused, &Local(4), &1f32, &5u32])?, &[5]);
    Ok(())
}

fn a_launch_keeps_the_arguments_that_it_was_given() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, gate) = (cl.kernel(ADVANCE)?, cl.context.user_event()?);
    let buffers = [cl.zeros(4)?, cl.zeros(4)?];
    cl.queue.after(&[&gate]).launch(kernel.with(&[&buffers[0], &1u32])?, 4)?;
    cl.queue.launch(kernel.with(&[&buffers[1], &2u32])?, 4)?;
    kernel.with(&[&Null, &3u32])?;
    drop(kernel);
    gate.set_status(CL_COMPLETE)?;
    cl.expect(&buffers[0], &[1u32; 4]);
    cl.expect(&buffers[1], &[2u32; 4]);
    Ok(())
}

fn a_clone_has_its_own_arguments() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer) = (cl.kernel(ADVANCE)?, cl.zeros(4)?);
    let clone = kernel.with(&[&buffer, &1u32])?.duplicate()?;
    kernel.set_arg(1, &20u32)?;
    [&clone, &kernel, &clone].into_iter().try_for_each(|kernel| cl.queue.launch(kernel, 4))?;
    cl.expect(&buffer, &[advanced(0, [1, 20, 1]); 4]);
    Ok(())
}
