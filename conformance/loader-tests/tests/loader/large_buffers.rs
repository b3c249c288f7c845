//! Buffers that are larger than one Vulkan allocation: past 4 GiB on a GPU, and past a masked limit elsewhere.

use crate::harness::prelude::*;

const SMALL_ALLOCATIONS: Config =
    Config { name: "small-allocations", settings: &[("VULCL_MASK", "allocation-size")] };

tests! {
    &[DEFAULT, SMALL_ALLOCATIONS] => commands_reach_across_allocations, shared_memory_reaches_across_allocations;
}

const MARK: &str = "kernel void k(global ulong *words, ulong first) {
    size_t i = first + get_global_id(0);
    words[i] += i;
}";

/// The buffer's size, and a byte at which one of its allocations starts.
fn sizes(cl: &Cl) -> std::result::Result<(usize, usize), Skipped> {
    let (size, seam) =
        if std::env::var_os("VULCL_MASK").is_some() { (300 << 20, 256 << 20) } else { (6 << 30, 4 << 30) };
    let most = cl.device.info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)? as usize;
    assert!(size > 1 << 30 || most >= size, "the mask leaves only {most} bytes");
    if most >= size { Ok((size, seam)) } else { Err(Skipped("the device has no buffers so large".into())) }
}

fn commands_reach_across_allocations() -> Outcome {
    let cl = Cl::open()?;
    let (size, seam) = sizes(&cl)?;
    let (buffer, kernel) = (cl.context.buffer(0, size)?, cl.kernel(MARK)?);
    let words_at = |offset: usize| {
        let mut words = [0u64; 4];
        cl.queue.read(&buffer, offset, &mut words).map(|()| words)
    };
    cl.queue.fill(&buffer, &[1u32], 0, size)?;
    assert_eq!(words_at(size - 32)?, [1 << 32 | 1; 4]);
    cl.queue.fill(&buffer, &[5u64], 0, size)?;
    cl.queue.launch(kernel.with(&[&buffer, &0u64])?, size / 8)?;
    let marked = |offset: usize| std::array::from_fn(|index| 5 + (offset / 8 + index) as u64);
    for offset in [0, seam - 16, size - 32] {
        assert_eq!(words_at(offset)?, marked(offset));
    }

    let sent = noise::<u64>(1, 1 << 18);
    cl.queue.write(&buffer, seam - 4096, &sent)?;
    cl.queue.copy(&buffer, seam - 4096, &buffer, size - 8 * sent.len(), 8 * sent.len())?;
    let mut mapping = cl.queue.tracked().map(&buffer, true, CL_MAP_READ | CL_MAP_WRITE, 0, size)?;
    let mapped: &mut [u64] = bytemuck::cast_slice_mut(mapping.bytes()?);
    assert_same(&mapped[size / 8 - sent.len()..], &sent);
    mapped[size / 8 - 4..].fill(9);
    cl.queue.unmap(mapping)?;
    assert_eq!(words_at(size - 32)?, [9; 4]);
    Ok(())
}

fn shared_memory_reaches_across_allocations() -> Outcome {
    let cl = Cl::open()?;
    let (size, seam) = sizes(&cl)?;
    if cl.device.info::<u64>(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU != 0 {
        return Err(Skipped("a CPU shares only what it can map".into()));
    }
    let (memory, kernel) = (cl.context.svm::<u64>(0, size / 8)?, cl.kernel(MARK)?);
    cl.queue.svm_fill(&memory, &[5u64])?;
    cl.queue.launch(kernel.with(&[&memory, &(seam as u64 / 8 - 2)])?, 4)?;
    let (words, first) = (cl.queue.svm_to_vec(&memory)?, seam / 8 - 2);
    assert_eq!(
        words[first - 1..first + 5],
        [0, first, first + 1, first + 2, first + 3, 0].map(|added| 5 + added as u64)
    );
    assert_eq!(words.last(), Some(&5));
    Ok(cl.queue.finish()?)
}
