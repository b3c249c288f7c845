//! SVM pointers in kernels: as arguments, and stored in memory.

use crate::harness::prelude::*;
use crate::vulkan_calls::CallLog;

tests! {
    BY_ADDRESS => the_device_walks_a_list_of_the_host_s, the_host_walks_a_list_of_the_device_s,
        interior_and_null_pointers_are_arguments, pointers_arrive_inside_values_and_buffers,
        stored_pointers_order_their_kernels;
    ONCE => a_clone_keeps_its_pointers, a_kernel_that_follows_pointers_gets_barriers;
}

const NODE: &str = "typedef struct Node { global struct Node *next; ulong value; } Node;";
/// The pointer to the next, and the value.
type Node = [u64; 2];

/// [`ADVANCE`] on the array that `slot` points to.
pub const ADVANCE_THROUGH: &str = "kernel void k(global uint *const global *slot, uint input) {
    global uint *state = *slot;
    state[get_global_id(0)] = state[get_global_id(0)] * 3 + input;
}";

fn the_device_walks_a_list_of_the_host_s() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(&format!(
        "{NODE} kernel void k(global Node *node, global ulong *digest) {{
            for (; node; node = node->next) *digest = *digest * 3 + node->value++;
        }}"
    ))?;
    // The list goes to and fro between a small allocation and one with a block to itself.
    let pools = [cl.context.svm::<Node>(0, 20)?, cl.context.svm::<Node>(0, 3 << 20)?];
    let nodes = table(20, |i| {
        let place = if i % 2 == 0 { 19 - i } else { i * 150_000 };
        pools[i % 2].part(place..place + 1)
    });
    let next = |i: usize| nodes.get(i + 1).map_or(0, Svm::address);
    for (i, node) in nodes.iter().enumerate() {
        cl.queue.mapped(node, CL_MAP_WRITE, |node| node[0] = [next(i), i as u64])?;
    }
    let digest = cl.buffer(&[0u64])?;
    kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[nodes[7].address()])?;
    cl.queue.launch(kernel.with(&[&nodes[0], &digest])?, 1)?;
    cl.expect(&digest, &[(0..20u64).fold(0, |digest, value| digest * 3 + value)]);
    nodes.iter().enumerate().for_each(|(i, node)| cl.expect_svm(node, &[[next(i), i as u64 + 1]]));
    Ok(())
}

fn the_host_walks_a_list_of_the_device_s() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(&format!(
        "{NODE} kernel void k(global Node *nodes) {{
            size_t i = get_global_id(0), next = (i + 37) % get_global_size(0);
            nodes[i] = (Node){{next ? &nodes[next] : 0, i}};
        }}"
    ))?;
    let nodes = cl.context.svm::<Node>(0, 100)?;
    cl.queue.launch(kernel.with(&[&nodes])?, 100)?;
    let values = cl.queue.mapped(&nodes, CL_MAP_READ, |mapped| {
        // SAFETY: the pointer is null or leads into the mapped array, unless the test is about to fail.
        let follow = |node: &Node| unsafe { (node[0] as *const Node).as_ref() }.copied();
        std::iter::successors(Some(mapped[0]), follow).map(|node| node[1]).take(101).collect::<Vec<_>>()
    })?;
    assert_eq!(values, table(100, |i| i as u64 * 37 % 100));
    Ok(())
}

fn interior_and_null_pointers_are_arguments() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global ulong *out, global uchar *bytes, constant ushort *halves, global uint *none) {
            out[0] = (ulong)bytes;
            out[1] = bytes[0] + 1000 * bytes[-1];
            out[2] = halves[1];
            out[3] = none == 0;
            bytes[-2] = 200;
        }",
    )?;
    let (out, bytes, halves) = (cl.svm(&[9u64; 5])?, cl.svm(&[1u8, 2, 3, 4, 5])?, cl.svm(&[10u16, 20, 30])?);
    kernel.with(&[&out.part(1..5), &bytes.part(3..5), &halves.part(1..3)])?;
    // SAFETY: the kernel is live.
    check("clSetKernelArgSVMPointer", unsafe { clSetKernelArgSVMPointer(kernel.raw(), 3, null()) })?;
    cl.queue.launch(&kernel, 1)?;
    cl.expect_svm(&out, &[9, bytes.address() + 3, 3004, 30, 1]);
    cl.expect_svm(&bytes, &[1, 200, 3, 4, 5]);

    // Just past the end.
    let back = cl.kernel("kernel void k(global uchar *end) { end[-1] = 50; }")?;
    cl.queue.launch(back.with(&[&bytes.part(5..5)])?, 1)?;
    cl.expect_svm(&bytes, &[1, 200, 3, 4, 50]);
    Ok(())
}

fn pointers_arrive_inside_values_and_buffers() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(
        "typedef struct { global uint *words; ulong count; } Span;
        kernel void k(Span to, global const Span *from, ulong extra) {
            for (ulong i = 0; i < to.count; i++) to.words[i] = from->words[i] + *(global uint *)extra;
        }",
    )?;
    let (to, from, extra) = (cl.svm(&[0u32; 4])?, cl.svm(&[1u32, 2, 3])?, cl.svm(&[50u32])?);
    kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[&to, &from, &extra].map(Svm::address))?;
    let holder = cl.buffer(&[from.address(), 3])?;
    cl.queue.launch(kernel.with(&[&[to.address(), 3], &holder, &extra.address()])?, 1)?;
    cl.expect_svm(&to, &[51, 52, 53, 0]);
    Ok(())
}

/// Nothing in the arguments shows that these commands touch the same memory.
fn stored_pointers_order_their_kernels() -> Outcome {
    const WORDS: usize = 300_000;
    let cl = Cl::open()?;
    let (direct, through) = (cl.kernel(ADVANCE)?, cl.kernel_3_0(ADVANCE_THROUGH)?);
    let (state, copy) = (cl.context.svm::<u32>(0, WORDS)?, cl.context.svm::<u32>(0, WORDS)?);
    let slots = [cl.svm(&[state.address()])?, cl.svm(&[state.address()])?];
    through.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[state.address()])?;
    for start in 0..4u32 {
        match start % 2 {
            0 => cl.queue.svm_fill(&state, &[start])?,
            _ => cl.queue.svm_write(&state, &vec![start; WORDS])?,
        }
        cl.queue.launch(through.with(&[&slots[0], &1u32])?, WORDS)?;
        cl.queue.launch(through.with(&[&slots[1], &2u32])?, WORDS)?;
        cl.queue.launch(direct.with(&[&state, &3u32])?, WORDS)?;
        cl.queue.launch(through.with(&[&slots[0], &4u32])?, WORDS)?;
        cl.queue.svm_copy(&state, &copy)?;
        cl.queue.launch(through.with(&[&slots[1], &5u32])?, WORDS)?;
        let mut read = vec![0; WORDS];
        cl.queue.svm_read(&state, &mut read)?;
        assert_same(&read, &vec![advanced(start, 1..6); WORDS]);
        cl.expect_svm(&copy, &vec![advanced(start, 1..5); WORDS]);
    }
    Ok(())
}

/// lavapipe runs launches in turn, so only the log can show a missing barrier.
fn a_kernel_that_follows_pointers_gets_barriers() -> Outcome {
    let log = CallLog::start();
    let cl = Cl::open()?;
    let (direct, through) = (cl.kernel(ADVANCE)?, cl.kernel_3_0(ADVANCE_THROUGH)?);
    let (state, slot) = (cl.svm(&[0u32])?, cl.context.svm::<u64>(0, 1)?);
    cl.queue.svm_write(&slot, &[state.address()])?;
    direct.with(&[&state, &1u32])?;
    through.with(&[&slot, &1u32])?.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[state.address()])?;
    for (pair, kernels) in [[&direct, &through], [&through, &direct], [&through, &through]].iter().enumerate()
    {
        let launch = |which: usize| cl.queue.launch(kernels[which], 1);
        assert!(log.has_barrier_between(&cl, launch)?, "pair {pair} has no barrier");
    }
    Ok(())
}

fn a_clone_keeps_its_pointers() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, state) = (cl.kernel_3_0(ADVANCE_THROUGH)?, cl.svm(&[1u32; 8])?);
    let slot = cl.svm(&[0, state.address()])?;
    kernel
        .with(&[&slot.part(1..2), &2u32])?
        .set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[state.address()])?;
    let clone = kernel.duplicate()?;
    kernel.with(&[&slot, &9u32])?.set_exec_info::<u64>(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[])?;
    drop(kernel);
    cl.queue.launch(&clone, 8)?;
    cl.expect_svm(&state, &[5; 8]);
    Ok(())
}
