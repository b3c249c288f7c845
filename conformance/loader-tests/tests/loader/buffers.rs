//! Buffers and the commands that move their bytes.

use crate::harness::prelude::*;

tests! {
    EACH_MEMORY => every_flag_gives_a_working_buffer, a_host_pointer_is_where_maps_point,
        transfers_take_any_offset_and_size, large_transfers_arrive_whole, fills_take_every_pattern_size,
        rectangles_move_between_pitches, maps_read_write_and_overlap, sub_buffers_share_their_parent_s_bytes,
        a_blocking_write_is_done_with_the_host_s_memory, migration_keeps_contents;
    ONCE => buffers_tell_their_properties, destructors_run_last_first_after_the_last_use;
}

fn every_flag_gives_a_working_buffer() -> Outcome {
    let cl = Cl::open()?;
    let copy = cl.kernel("kernel void k(global uint *to, global const uint *from) { to[get_global_id(0)] = from[get_global_id(0)]; }")?;
    let placements = [
        0,
        CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_COPY_HOST_PTR,
        CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        CL_MEM_USE_HOST_PTR,
    ];
    for placement in placements {
        for access in [CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY] {
            for host_access in [0, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS] {
                let flags = placement | access | host_access;
                let (mut data, out) = (noise::<u32>(flags, 64), cl.zeros(64)?);
                let (mut host, source) = (data.clone(), cl.buffer(&data)?);
                let from_host = placement & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0;
                let pointer = if from_host { host.as_mut_ptr().cast() } else { null_mut() };
                // SAFETY: `host` has 256 bytes, and outlives the buffer and the blocking read that ends its use.
                let buffer = unsafe { cl.context.buffer_at(flags, 256, pointer) }?;
                assert_eq!(buffer.info::<u64>(CL_MEM_FLAGS)?, flags);
                if !from_host {
                    cl.queue.copy(&source, 0, &buffer, 0, 256)?;
                }
                if access == CL_MEM_WRITE_ONLY {
                    data[..32].fill(0);
                    cl.queue.launch(copy.with(&[&buffer, &out])?, 32)?;
                    cl.queue.copy(&buffer, 0, &out, 0, 256)?;
                } else {
                    cl.queue.launch(copy.with(&[&out, &buffer])?, 64)?;
                }
                cl.expect(&out, &data);
            }
        }
    }
    Ok(())
}

fn a_host_pointer_is_where_maps_point() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(ADVANCE)?;
    let memory = vec![5u32; 4096].leak();
    // One start on a page, which a driver can import, and one that it cannot.
    let page = memory.as_ptr().align_offset(4096);
    for start in [page, page + 1025] {
        let host = memory[start..].as_mut_ptr();
        // SAFETY: the memory is leaked, and has 1,024 words from there on.
        let buffer = unsafe { cl.context.buffer_at(CL_MEM_USE_HOST_PTR, 4096, host.cast()) }?;
        assert_eq!(buffer.info::<usize>(CL_MEM_HOST_PTR)?, host as usize);
        cl.queue.launch(kernel.with(&[&buffer, &1u32])?, 1024)?;
        let mut mapping = cl.queue.tracked().map(&buffer, true, CL_MAP_READ | CL_MAP_WRITE, 400, 40)?;
        assert_eq!(mapping.bytes()?.as_ptr() as usize, host as usize + 400);
        assert_same(mapping.bytes()?, bytemuck::cast_slice(&[16u32; 10]));
        mapping.bytes()?.fill(0);
        cl.queue.unmap(mapping)?;
        cl.queue.launch(&kernel, 1024)?;
        cl.expect(&buffer, &table(1024, |i| if (100..110).contains(&i) { 1u32 } else { 49 }));
    }
    // SAFETY: the buffers are gone and the queue is idle.
    drop(unsafe { Box::from_raw(memory) });
    Ok(())
}

fn transfers_take_any_offset_and_size() -> Outcome {
    let cl = Cl::open()?;
    let mut model = noise::<u8>(0, 210_001);
    let (buffer, other) = (cl.buffer(&model)?, cl.context.buffer(0, 70_003)?);
    // Around the sizes and alignments at which Vulkan's ways of moving data change.
    for size in [1, 2, 3, 4, 5, 255, 256, 4097, 65_532, 65_536, 65_537, 65_540] {
        for offset in [0, 1, 2, 4, 7, 70_000 - size] {
            let data = noise::<u8>((size + offset) as u64, size);
            cl.queue.write(&buffer, offset, &data)?;
            cl.queue.copy(&buffer, offset, &other, 3, size)?;
            cl.queue.copy(&other, 3, &buffer, model.len() - size, size)?;
            cl.queue.copy(&buffer, model.len() - size, &buffer, 70_001, size)?;
            for start in [offset, model.len() - size, 70_001] {
                model[start..][..size].copy_from_slice(&data);
            }
            let mut part = vec![0u8; size];
            cl.queue.read(&buffer, offset + 1, &mut part)?;
            assert_same(&part, &model[offset + 1..][..size]);
            cl.expect(&buffer, &model);
        }
    }
    Ok(())
}

fn large_transfers_arrive_whole() -> Outcome {
    let cl = Cl::open()?;
    // A block of prime length, repeated, shows a chunk that lands in the wrong place.
    let data = noise::<u8>(1, 100_003).repeat(1000);
    let buffer = cl.context.buffer(0, data.len() + 5)?;
    let written = cl.queue.tracked().write_later(&buffer, 5, data.clone())?;
    let read = cl.queue.tracked().read_later::<u8>(&buffer, 5, data.len())?;
    assert_same(&read.wait()?, &written.wait()?);
    let mut mapping = cl.queue.tracked().map(&buffer, true, CL_MAP_READ, 5, data.len())?;
    assert_same(mapping.bytes()?, &data);
    cl.queue.unmap(mapping)?;
    cl.expect(&cl.buffer(&data)?, &data);
    Ok(())
}

fn fills_take_every_pattern_size() -> Outcome {
    let cl = Cl::open()?;
    let mut model = noise::<u8>(0, 300_000);
    let buffer = cl.buffer(&model)?;
    for width in [1, 2, 4, 8, 16, 32, 64, 128] {
        for (first, count) in [(0, 1), (1, 1), (3, 2), (5, 7), (1, 2001)] {
            let pattern = noise::<u8>((width * first + count) as u64, width);
            cl.queue.fill(&buffer, &pattern, first * width, count * width)?;
            model[first * width..][..count * width].copy_from_slice(&pattern.repeat(count));
            cl.expect(&buffer, &model);
        }
    }
    Ok(())
}

/// The model of every rectangular transfer.
pub fn copy_rect(from: &[u8], source: Rect, to: &mut [u8], target: Rect, [width, height, depth]: [usize; 3]) {
    for z in 0..depth {
        for y in 0..height {
            to[target.at([0, y, z])..][..width].copy_from_slice(&from[source.at([0, y, z])..][..width]);
        }
    }
}

fn rectangles_move_between_pitches() -> Outcome {
    let cl = Cl::open()?;
    let places = [([1, 2, 1], 19, 190), ([5, 0, 2], 32, 256), ([0, 3, 0], 13, 130)];
    let [first, second, host] = places.map(|(origin, row, slice)| Rect { origin, row, slice });
    for region in [[13, 5, 3], [1, 1, 1], [8, 7, 1], [1, 4, 4]] {
        let [mut one, mut two, sent, mut received] = [1, 2, 3, 4].map(|seed| noise::<u8>(seed, 2000));
        let (buffers, mut expected) = ([cl.buffer(&one)?, cl.buffer(&two)?], received.clone());
        cl.queue.write_rect(&buffers[0], first, &sent, host, region)?;
        cl.queue.copy_rect(&buffers[0], first, &buffers[1], second, region)?;
        cl.queue.read_rect(&buffers[1], second, &mut received, first, region)?;
        copy_rect(&sent, host, &mut one, first, region);
        copy_rect(&one, first, &mut two, second, region);
        copy_rect(&two, second, &mut expected, first, region);
        cl.expect(&buffers[0], &one);
        cl.expect(&buffers[1], &two);
        assert_same(&received, &expected);
    }
    // Side by side in one buffer, the two rectangles interleave but do not overlap.
    let mut model = noise::<u8>(5, 160);
    let (buffer, [left, right]) =
        (cl.buffer(&model)?, [0, 8].map(|x| Rect { origin: [x, 0, 0], row: 16, slice: 160 }));
    cl.queue.copy_rect(&buffer, left, &buffer, right, [8, 10, 1])?;
    copy_rect(&model.clone(), left, &mut model, right, [8, 10, 1]);
    cl.expect(&buffer, &model);
    Ok(())
}

fn maps_read_write_and_overlap() -> Outcome {
    let cl = Cl::open()?;
    for flags in [0, CL_MEM_ALLOC_HOST_PTR] {
        let mut model = noise::<u8>(flags, 1000);
        let buffer = cl.context.buffer(flags, 1000)?;
        cl.queue.write(&buffer, 0, &model)?;
        let map = |flags, offset, size| cl.queue.tracked().map(&buffer, offset % 2 == 0, flags, offset, size);

        let (mut first, mut second) = (map(CL_MAP_READ, 10, 500)?, map(CL_MAP_READ, 301, 600)?);
        assert_same(first.bytes()?, &model[10..510]);
        assert_same(second.bytes()?, &model[301..901]);
        assert_eq!(buffer.info::<u32>(CL_MEM_MAP_COUNT)?, 2);
        [first, second].into_iter().try_for_each(|mapping| cl.queue.unmap(mapping))?;

        // A plain write map keeps the bytes that the host leaves alone.
        let (mut some, mut all) = (map(CL_MAP_WRITE, 3, 100)?, map(CL_MAP_WRITE_INVALIDATE_REGION, 103, 50)?);
        some.bytes()?[20..30].fill(1);
        all.bytes()?.fill(2);
        model[23..33].fill(1);
        model[103..153].fill(2);
        [all, some].into_iter().try_for_each(|mapping| cl.queue.unmap(mapping))?;
        cl.expect(&buffer, &model);
        assert_eq!(buffer.info::<u32>(CL_MEM_MAP_COUNT)?, 0);
    }
    Ok(())
}

fn sub_buffers_share_their_parent_s_bytes() -> Outcome {
    let cl = Cl::open()?;
    let (unit, kernel) = (cl.alignment()?, cl.kernel(ADVANCE)?);
    let parent = cl.zeros(unit)?;
    let (low, high) = (parent.sub_buffer(0, unit, 2 * unit)?, parent.sub_buffer(0, 2 * unit, 2 * unit)?);
    cl.queue.fill(&low, &[1u32], 0, 2 * unit)?;
    cl.queue.launch(kernel.with(&[&high, &2u32])?, unit / 2)?;
    cl.queue.copy(&high, unit, &parent, 0, unit)?;
    let quarters = |values: &[u32]| table(values.len() * unit / 4, |i| values[4 * i / unit]);
    cl.expect(&parent, &quarters(&[2, 1, 5, 2]));
    drop(parent);
    cl.expect(&low, &quarters(&[1, 5]));
    Ok(())
}

fn a_blocking_write_is_done_with_the_host_s_memory() -> Outcome {
    let cl = Cl::open()?;
    for words in [16, 1 << 18] {
        let (buffer, mut host) = (cl.zeros(8 * words)?, vec![0u32; words]);
        for part in 0..8 {
            host.fill(part as u32);
            cl.queue.write(&buffer, 4 * words * part, &host)?;
        }
        host.fill(99);
        cl.expect(&buffer, &(0..8u32).map(|part| [part].repeat(words)).collect::<Vec<_>>().concat());
    }
    Ok(())
}

fn migration_keeps_contents() -> Outcome {
    let cl = Cl::open()?;
    let data = noise::<u32>(1, 100);
    let (kept, dropped) = (cl.buffer(&data)?, cl.zeros(100)?);
    cl.queue.migrate(&[&kept, &dropped], CL_MIGRATE_MEM_OBJECT_HOST)?;
    cl.queue.migrate(&[&dropped], CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)?;
    cl.queue.migrate(&[&kept], 0)?;
    cl.queue.copy(&kept, 0, &dropped, 0, 400)?;
    cl.expect(&dropped, &data);
    Ok(())
}

fn buffers_tell_their_properties() -> Outcome {
    let cl = Cl::open()?;
    let (unit, flags) = (cl.alignment()?, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR);
    // SAFETY: the list is only its end, and the new reference is ours.
    let parent = unsafe {
        Mem::from_raw(create("clCreateBufferWithProperties", |status| {
            clCreateBufferWithProperties(cl.context.raw(), &0, flags, 3 * unit, null_mut(), status)
        })?)
    };
    assert_eq!(parent.info_vec::<u64>(CL_MEM_PROPERTIES)?, [0]);
    let part = parent.sub_buffer(0, unit, 7)?;
    assert_eq!(part.info::<u32>(CL_MEM_TYPE)?, CL_MEM_OBJECT_BUFFER);
    assert_eq!(part.info::<u64>(CL_MEM_FLAGS)?, flags, "a sub-buffer inherits its flags");
    let sizes = [CL_MEM_SIZE, CL_MEM_OFFSET, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_CONTEXT, CL_MEM_HOST_PTR];
    let expected = [7, unit, parent.raw() as usize, cl.context.raw() as usize, 0];
    assert_eq!(sizes.map(|name| part.info::<usize>(name).unwrap()), expected);
    Ok(())
}

fn destructors_run_last_first_after_the_last_use() -> Outcome {
    let cl = Cl::open()?;
    let (parent, gate, destroyed) = (cl.zeros(16)?, cl.context.user_event()?, Signals::new());
    let part = parent.sub_buffer(0, 0, 32)?;
    for (buffer, name) in [(&parent, "parent, first"), (&parent, "parent, second"), (&part, "part")] {
        let signal = destroyed.sender();
        buffer.on_destruction(move || signal(name))?;
    }
    cl.queue.after(&[&gate]).fill(&part, &[1u32], 0, 32)?;
    drop((parent, part));
    destroyed.assert_quiet();
    gate.set_status(CL_COMPLETE)?;
    cl.queue.finish()?;
    assert_eq!([(); 3].map(|()| destroyed.next()), ["part", "parent, second", "parent, first"]);
    Ok(())
}
