//! `cl_intel_unified_shared_memory`.
//!
//! Each `unsafe` block passes live objects, and pointers into allocations that are large enough and not yet freed.

use std::ffi::c_void;

use crate::harness::prelude::*;

tests! {
    &[DEFAULT, SPECIAL, STAGED] => each_kind_is_filled_changed_and_copied, kernels_follow_pointers_between_kinds;
    BY_ADDRESS => a_struct_argument_carries_pointers, memory_objects_are_read_into_and_written_from_each_kind;
    ONCE => pointers_tell_their_allocation, bad_requests_are_refused;
}

const KINDS: [u32; 3] = [CL_MEM_TYPE_HOST_INTEL, CL_MEM_TYPE_DEVICE_INTEL, CL_MEM_TYPE_SHARED_INTEL];

fn open() -> std::result::Result<Cl, Skipped> {
    let cl = Cl::open()?;
    cl.require("cl_intel_unified_shared_memory").map(|()| cl)
}

fn offered_kinds(cl: &Cl) -> Result<&'static [u32]> {
    Ok(if cl.has_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER)? { &KINDS } else { &[CL_MEM_TYPE_DEVICE_INTEL] })
}

fn allocate(cl: &Cl, kind: u32, properties: &[u64], bytes: usize, alignment: u32) -> Result<*mut c_void> {
    let (calls, context, device) = (&cl.extensions, cl.context.raw(), cl.device.raw());
    let properties = [properties, &[0]].concat();
    let list = properties.as_ptr();
    // SAFETY: see the module's comment.
    create("the allocation", |status| unsafe {
        match kind {
            CL_MEM_TYPE_HOST_INTEL => calls.clHostMemAllocINTEL(context, list, bytes, alignment, status),
            CL_MEM_TYPE_DEVICE_INTEL => {
                calls.clDeviceMemAllocINTEL(context, device, list, bytes, alignment, status)
            }
            _ => calls.clSharedMemAllocINTEL(context, device, list, bytes, alignment, status),
        }
    })
}

fn free(cl: &Cl, pointer: *mut c_void) -> Result<()> {
    // SAFETY: see the module's comment.
    check("clMemBlockingFreeINTEL", unsafe {
        cl.extensions.clMemBlockingFreeINTEL(cl.context.raw(), pointer)
    })
}

fn copy(cl: &Cl, to: *mut c_void, from: *const c_void, bytes: usize) -> Result<()> {
    // SAFETY: see the module's comment.
    check("clEnqueueMemcpyINTEL", unsafe {
        cl.extensions.clEnqueueMemcpyINTEL(cl.queue.raw(), CL_TRUE, to, from, bytes, 0, null(), null_mut())
    })
}

fn fill(cl: &Cl, to: *mut c_void, pattern: &[u8], bytes: usize) -> Result<()> {
    let (queue, start) = (cl.queue.raw(), pattern.as_ptr().cast());
    // SAFETY: see the module's comment.
    check("clEnqueueMemFillINTEL", unsafe {
        cl.extensions.clEnqueueMemFillINTEL(queue, to, start, pattern.len(), bytes, 0, null(), null_mut())
    })
}

fn words_at(cl: &Cl, pointer: *mut c_void, count: usize) -> Result<Vec<u32>> {
    let mut words = vec![0; count];
    copy(cl, words.as_mut_ptr().cast(), pointer, 4 * count).map(|()| words)
}

fn pass(cl: &Cl, kernel: &Kernel, index: u32, pointer: *mut c_void) -> Result<()> {
    // SAFETY: see the module's comment.
    check("clSetKernelArgMemPointerINTEL", unsafe {
        cl.extensions.clSetKernelArgMemPointerINTEL(kernel.raw(), index, pointer)
    })
}

fn each_kind_is_filled_changed_and_copied() -> Outcome {
    let cl = open()?;
    let kernel = cl.kernel(ADVANCE)?;
    for (kind, other_kind) in KINDS.into_iter().flat_map(|kind| KINDS.map(|other| (kind, other))) {
        let (memory, other) =
            (allocate(&cl, kind, &[], 4000, 0)?, allocate(&cl, other_kind, &[], 4000, 128)?);
        fill(&cl, memory, &7u32.to_ne_bytes(), 4000)?;
        pass(&cl, &kernel, 0, memory.wrapping_byte_add(4))?;
        kernel.set_arg(1, &2u32).and(cl.queue.launch(&kernel, 998))?;
        let (queue, calls) = (cl.queue.raw(), &cl.extensions);
        // SAFETY: see the module's comment.
        let status = unsafe {
            calls.clEnqueueMigrateMemINTEL(
                queue,
                memory,
                4000,
                CL_MIGRATE_MEM_OBJECT_HOST,
                0,
                null(),
                null_mut(),
            )
        };
        expect_status(CL_SUCCESS, status);
        copy(&cl, other, memory, 4000)?;
        let expected = table(1000, |index| if index % 999 == 0 { 7 } else { advanced(7, [2]) });
        assert_same(&words_at(&cl, other, 1000)?, &expected);
        if other_kind != CL_MEM_TYPE_DEVICE_INTEL {
            // SAFETY: see the module's comment.
            assert_same(unsafe { std::slice::from_raw_parts(other.cast(), 1000) }, &expected);
        }
        free(&cl, memory).and(free(&cl, other))?;
    }
    Ok(())
}

fn kernels_follow_pointers_between_kinds() -> Outcome {
    let cl = open()?;
    let kernel = cl.kernel(
        "kernel void k(global const ulong *table) { ((global uint *)table[get_global_id(0)])[1] += get_global_id(0) + 1; }",
    )?;
    let (table, places) =
        (allocate(&cl, KINDS[1], &[], 24, 0)?, KINDS.map(|kind| allocate(&cl, kind, &[], 8, 0).unwrap()));
    copy(&cl, table, places.as_ptr().cast(), 24).and(pass(&cl, &kernel, 0, table))?;
    for access in [
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL,
    ] {
        kernel.set_exec_info(access, &[CL_TRUE])?;
    }
    places.iter().try_for_each(|&place| fill(&cl, place, &10u32.to_ne_bytes(), 8))?;
    cl.queue.launch(&kernel, 3).and(cl.queue.launch(&kernel, 3))?;
    for (place, expected) in places.into_iter().zip([12, 14, 16]) {
        assert_eq!(words_at(&cl, place, 2)?, [10, expected]);
        free(&cl, place)?;
    }
    Ok(free(&cl, table)?)
}

/// SYCL passes all that a kernel captures as one struct.
fn a_struct_argument_carries_pointers() -> Outcome {
    let cl = open()?;
    let kernel = cl.kernel(
        "typedef struct { ulong from, to; } Captures;
        kernel void k(Captures c) { ((global uint *)c.to)[get_global_id(0)] = 3 * ((global uint *)c.from)[0]; }",
    )?;
    for &kind in offered_kinds(&cl)? {
        let (from, to) = (allocate(&cl, KINDS[1], &[], 4, 0)?, allocate(&cl, kind, &[], 8, 0)?);
        fill(&cl, from, &5u32.to_ne_bytes(), 4)?;
        cl.queue.launch(kernel.with(&[&[from as u64, to as u64]])?, 2)?;
        assert_eq!(words_at(&cl, to, 2)?, [15, 15]);
        free(&cl, from).and(free(&cl, to))?;
    }
    Ok(())
}

/// SYCL's copies between an accessor and a pointer are these calls.
fn memory_objects_are_read_into_and_written_from_each_kind() -> Outcome {
    let cl = open()?;
    let (words, buffer) = (noise::<u32>(1, 64), cl.zeros(64)?);
    for &kind in offered_kinds(&cl)? {
        let memory = allocate(&cl, kind, &[], 512, 0)?;
        // SAFETY: see the module's comment. Only the driver follows these references.
        let view = |first: usize, count| unsafe {
            std::slice::from_raw_parts_mut(memory.cast::<u32>().add(first), count)
        };
        fill(&cl, memory, &[0], 512).and(cl.queue.write(&buffer, 0, &words))?;
        cl.queue.read(&buffer, 0, view(1, 64))?;
        assert_same(&words_at(&cl, memory, 66)?, &[&[0], &words[..], &[0]].concat());

        fill(&cl, memory, &7u32.to_ne_bytes(), 512)?;
        let (packed, spread) =
            (Rect { origin: [0; 3], row: 8, slice: 0 }, Rect { origin: [4, 0, 0], row: 16, slice: 32 });
        cl.queue.read_rect(&buffer, packed, bytemuck::cast_slice_mut(view(0, 8)), spread, [8, 2, 1])?;
        let expected = [7, words[0], words[1], 7, 7, words[2], words[3], 7];
        assert_eq!(words_at(&cl, memory, 8)?, expected);

        cl.queue.write(&buffer, 0, view(0, 8))?;
        cl.expect(&buffer, &[&expected[..], &words[8..]].concat());
        if kind == CL_MEM_TYPE_DEVICE_INTEL {
            refused(CL_INVALID_HOST_PTR, cl.context.buffer_from(view(0, 8)));
            let past_the_end = memory.wrapping_byte_add(260);
            // SAFETY: the call is refused.
            let status = unsafe {
                clEnqueueReadBuffer(
                    cl.queue.raw(),
                    buffer.raw(),
                    CL_TRUE,
                    0,
                    256,
                    past_the_end,
                    0,
                    null(),
                    null_mut(),
                )
            };
            expect_status(CL_INVALID_VALUE, status);
        }
        free(&cl, memory)?;
    }
    Ok(())
}

fn pointers_tell_their_allocation() -> Outcome {
    let cl = open()?;
    let ask = |pointer: *mut c_void, name| {
        let (context, mut answer) = (cl.context.raw(), 0u64);
        // SAFETY: see the module's comment.
        let status = unsafe {
            cl.extensions.clGetMemAllocInfoINTEL(
                context,
                pointer,
                name,
                8,
                (&raw mut answer).cast(),
                null_mut(),
            )
        };
        expect_status(CL_SUCCESS, status);
        answer
    };
    let queries = [
        CL_MEM_ALLOC_TYPE_INTEL,
        CL_MEM_ALLOC_BASE_PTR_INTEL,
        CL_MEM_ALLOC_SIZE_INTEL,
        CL_MEM_ALLOC_DEVICE_INTEL,
    ];
    let unknown = [CL_MEM_TYPE_UNKNOWN_INTEL.into(), 0, 0, 0];
    for kind in KINDS {
        let memory = allocate(&cl, kind, &[], 100, 64)?;
        let device = if kind == CL_MEM_TYPE_HOST_INTEL { 0 } else { cl.device.raw() as u64 };
        let answers = |offset| queries.map(|name| ask(memory.wrapping_byte_add(offset), name));
        assert_eq!(memory as usize % 64, 0);
        assert_eq!([answers(99), answers(100)], [[kind.into(), memory as u64, 100, device], unknown]);
        free(&cl, memory)?;
        assert_eq!(answers(0), unknown);
    }
    Ok(())
}

fn bad_requests_are_refused() -> Outcome {
    let cl = open()?;
    for kind in KINDS {
        refused(CL_INVALID_BUFFER_SIZE, allocate(&cl, kind, &[], 0, 0));
        refused(CL_INVALID_BUFFER_SIZE, allocate(&cl, kind, &[], usize::MAX, 0));
        refused(CL_INVALID_VALUE, allocate(&cl, kind, &[], 8, 3));
        refused(CL_INVALID_PROPERTY, allocate(&cl, kind, &[1, 1], 8, 0));
        refused(CL_INVALID_PROPERTY, allocate(&cl, kind, &[CL_MEM_ALLOC_FLAGS_INTEL, 1 << 20], 8, 0));
        let memory = allocate(&cl, kind, &[], 64, 0)?;
        refused(CL_INVALID_VALUE, fill(&cl, memory, &[0; 3], 6));
        refused(CL_INVALID_VALUE, fill(&cl, memory, &[0; 4], 68));
        refused(CL_MEM_COPY_OVERLAP, copy(&cl, memory, memory.wrapping_byte_add(4), 8));
        refused(CL_INVALID_VALUE, free(&cl, memory.wrapping_byte_add(4)));
        free(&cl, memory)?;
        refused(CL_INVALID_VALUE, free(&cl, memory));
    }
    Ok(free(&cl, null_mut())?)
}
