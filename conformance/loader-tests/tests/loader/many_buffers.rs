//! Kernels with more buffers than a small device has descriptors, and pointers that may point into any of them.

use crate::harness::prelude::*;

tests! {
    NATIVE => buffers_of_any_size_are_read_and_written, arguments_that_overlap_see_each_other,
        a_stored_pointer_reaches_any_argument, each_launch_has_its_own_buffers;
    &[DEFAULT, SMALL_DEVICE] => the_largest_allocation_can_be_had;
}

const COUNT: usize = 14;
/// Words of a buffer that shares its `VkBuffer` with a few others.
const LARGE: usize = 3 << 20;
/// Words of one that shares none. With nine such, some are copied for the launch.
const LONE: usize = (8 << 20) + 64;

fn nine_are_lone(n: usize) -> usize {
    if n < COUNT - 9 { 100 } else { LONE }
}

fn kernel_of_many(cl: &Cl, body: &str) -> Result<Kernel> {
    let parameters = table(COUNT, |i| format!("global uint *b{i}")).join(", ");
    cl.kernel(&format!("kernel void k({parameters}) {{ size_t i = get_global_id(0); {body} }}"))
}

fn set_all<'a>(kernel: &Kernel, buffers: impl IntoIterator<Item = &'a Mem>) -> Result<()> {
    (0..).zip(buffers).try_for_each(|(index, buffer)| kernel.set_arg(index, buffer))
}

/// Adds each buffer to the next, in order.
fn running_sums(cl: &Cl) -> Result<Kernel> {
    kernel_of_many(cl, &table(COUNT - 1, |n| format!("b{}[i] += b{n}[i];", n + 1)).concat())
}

fn buffers_of_any_size_are_read_and_written() -> Outcome {
    let cl = Cl::open()?;
    let kernel = running_sums(&cl)?;
    let sizes: [fn(usize) -> usize; 5] = [
        |_| 100,
        |n| LARGE + n,
        |n| if n % 3 == 0 { 100 } else { LARGE },
        nine_are_lone,
        |n| if n == 0 { 100 } else { LONE },
    ];
    for size in sizes {
        let mut data = table(COUNT, |n| noise::<u32>(n as u64, size(n)));
        let buffers = table(COUNT, |n| cl.buffer(&data[n]).unwrap());
        set_all(&kernel, &buffers)?;
        let items = size(0);
        cl.queue.launch(&kernel, items)?;
        for n in 1..COUNT {
            (0..items).for_each(|i| data[n][i] = data[n][i].wrapping_add(data[n - 1][i]));
        }
        buffers.iter().zip(&data).for_each(|(buffer, expected)| cl.expect(buffer, expected));
    }
    Ok(())
}

fn arguments_that_overlap_see_each_other() -> Outcome {
    let cl = Cl::open()?;
    let unit = cl.alignment()?;
    let others = table(COUNT - 4, |n| format!("b{}[0] = {n};", n + 4)).concat();
    let body = format!("b0[{}] = 5; b1[1] = b1[0] + 1; b2[0] = b2[{0} + 1] + (b3 == 0); {others}", unit / 4);
    let kernel = kernel_of_many(&cl, &body)?;
    // The smallest, so that it is the first to be copied.
    let parent = cl.zeros(LARGE)?;
    let (part, others) = (parent.sub_buffer(0, unit, unit)?, table(COUNT - 4, |_| cl.zeros(LONE).unwrap()));
    set_all(&kernel, [&parent, &part, &parent, &parent].into_iter().chain(&others))?;
    kernel.set_arg(3, &Null)?;
    cl.queue.launch(&kernel, 1)?;
    let mut expected = vec![0u32; LARGE];
    (expected[0], expected[unit / 4], expected[unit / 4 + 1]) = (7, 5, 6);
    cl.expect(&parent, &expected);
    Ok(())
}

fn a_stored_pointer_reaches_any_argument() -> Outcome {
    let cl = Cl::open()?;
    let stores = table(COUNT - 1, |n| format!("table[{n}] = b{} + 1;", n + 1)).concat();
    let body = format!(
        "global uint *volatile global *table = (global uint *volatile global *)b0; {stores}
         for (uint n = 0; n < {COUNT} - 1; n++) {{
             atomic_add(table[n], n); ((global uchar *)table[n])[5] = n; table[n][-1] = *table[n] * 2;
         }}"
    );
    let kernel = kernel_of_many(&cl, &body)?;
    for size in [|_| 2 * COUNT, |_| LARGE, nine_are_lone] {
        let buffers = table(COUNT, |n| cl.buffer(&vec![1u32; size(n)]).unwrap());
        set_all(&kernel, &buffers)?;
        cl.queue.launch(&kernel, 1)?;
        for (n, buffer) in (0..).zip(&buffers[1..]) {
            assert_eq!(cl.queue.read_all::<u32>(buffer)?[..4], [2 * (n + 1), n + 1, 1 | n << 8, 1]);
        }
    }
    Ok(())
}

fn each_launch_has_its_own_buffers() -> Outcome {
    let cl = Cl::open()?;
    let kernel = running_sums(&cl)?;
    let buffers = table(COUNT, |n| cl.buffer(&vec![n as u32; if n % 4 == 0 { 8 } else { LONE }]).unwrap());
    let mut expected = table(COUNT, |n| n as u32);
    for turn in 0..COUNT {
        let order = table(COUNT, |n| (3 * n + turn) % COUNT);
        set_all(&kernel, order.iter().map(|&n| &buffers[n]))?;
        cl.queue.launch(&kernel, 8)?;
        order
            .windows(2)
            .for_each(|pair| expected[pair[1]] = expected[pair[1]].wrapping_add(expected[pair[0]]));
    }
    for (buffer, expected) in buffers.iter().zip(expected) {
        assert_eq!(cl.queue.read_all::<u32>(buffer)?[..8], [expected; 8]);
    }
    Ok(())
}

fn the_largest_allocation_can_be_had() -> Outcome {
    let cl = Cl::open()?;
    let bytes = cl.device.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    let buffer = cl.context.buffer(CL_MEM_READ_WRITE, bytes as usize)?;
    let store = cl.kernel("kernel void k(global uchar *all, ulong last) { all[0] = 3; all[last] = 4; }")?;
    let load = cl.kernel(
        "kernel void k(global uint *out, global uchar *all, ulong last) { *out = all[0] + all[last]; }",
    )?;
    cl.queue.launch(store.with(&[&buffer, &(bytes - 1)])?, 1)?;
    cl.expect_output(load.with(&[&Null, &buffer, &(bytes - 1)])?, &[7]);
    Ok(())
}
