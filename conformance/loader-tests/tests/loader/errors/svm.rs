//! Invalid SVM calls, and all of them on a device without SVM.

use super::returns;
use crate::harness::prelude::*;

tests! {
    ONCE => allocations, commands, kernel_calls;
    &[DESCRIPTORS, SMALL_DEVICE] => a_device_without_addresses_refuses;
}

fn allocations() -> Outcome {
    let cl = Cl::open()?;
    let largest: usize = cl.device.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
    let mut requests = vec![
        (0, 0, 0),
        (0, largest + 1, 0),
        (0, usize::MAX, 0),
        (0, 64, 3),
        (0, 64, 1 << 31),
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 64, 0),
        (CL_MEM_SVM_ATOMICS, 64, 0),
        (CL_MEM_USE_HOST_PTR, 64, 0),
        (1 << 40, 64, 0),
    ];
    if !cl.has_svm(CL_DEVICE_SVM_ATOMICS)? {
        requests.push((CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 64, 0));
    }
    for (flags, size, alignment) in requests {
        // SAFETY: the context is live.
        let made = unsafe { clSVMAlloc(cl.context.raw(), flags, size, alignment) };
        assert!(made.is_null(), "flags {flags:#x}, size {size}, alignment {alignment}");
    }

    // What is not the start of an allocation is not freed.
    let (memory, plain) = (cl.svm(&[5u8; 64])?, [0u8]);
    for pointer in [memory.part(1..2).raw(), plain.as_ptr().cast_mut().cast()] {
        // SAFETY: vulcl looks the pointer up, and does not follow it.
        unsafe { clSVMFree(cl.context.raw(), pointer) };
    }
    // SAFETY: the call must fail, since the memory is smaller.
    refused(CL_INVALID_BUFFER_SIZE, unsafe { cl.context.buffer_at(CL_MEM_USE_HOST_PTR, 65, memory.raw()) });
    cl.expect_svm(&memory, &[5; 64]);
    Ok(())
}

fn commands() -> Outcome {
    let cl = Cl::open()?;
    let data = noise::<u8>(1, 512);
    let (memory, other, queue) = (cl.svm(&data)?, cl.svm(&[0u8; 1024])?, cl.queue.raw());
    let (start, (n, waits, event)) = (memory.raw(), (0, null(), null_mut()));

    refused(CL_MEM_COPY_OVERLAP, cl.queue.svm_copy(&memory.part(0..8), &memory.part(7..15)));
    returns!(CL_INVALID_VALUE, clEnqueueSVMMemcpy(queue, CL_TRUE, null_mut(), start, 4, n, waits, event));
    returns!(CL_INVALID_VALUE, clEnqueueSVMMemcpy(queue, CL_TRUE, start, null(), 4, n, waits, event));
    refused(CL_INVALID_VALUE, cl.queue.svm_fill(&memory.part(2..10), &[0u32]));
    refused(CL_INVALID_VALUE, cl.queue.svm_fill(&memory.part(0..6), &[0u32]));
    for width in [0, 3, 256] {
        refused(CL_INVALID_VALUE, cl.queue.svm_fill(&other.part(0..768), &vec![0u8; width]));
    }
    returns!(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue, start, null(), 1, 4, n, waits, event));
    let pattern = data.as_ptr().cast();
    returns!(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue, null_mut(), pattern, 1, 4, n, waits, event));
    refused(CL_INVALID_VALUE, cl.queue.svm_map(&memory.part(0..0), true, CL_MAP_READ));
    refused(CL_INVALID_VALUE, cl.queue.svm_map(&memory, true, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION));
    returns!(CL_INVALID_VALUE, clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, null_mut(), 4, n, waits, event));
    returns!(CL_INVALID_VALUE, clEnqueueSVMUnmap(queue, null_mut(), n, waits, event));
    refused(CL_INVALID_VALUE, cl.queue.svm_migrate(&memory, 1 << 20));
    let list = &mut start.cast_const();
    let freed = &mut { start };
    returns!(CL_INVALID_VALUE, clEnqueueSVMMigrateMem(queue, 0, list, null(), 0, n, waits, event));
    returns!(CL_INVALID_VALUE, clEnqueueSVMMigrateMem(queue, 1, null_mut(), null(), 0, n, waits, event));
    returns!(CL_INVALID_VALUE, clEnqueueSVMFree(queue, 0, freed, None, null_mut(), n, waits, event));
    returns!(CL_INVALID_VALUE, clEnqueueSVMFree(queue, 1, null_mut(), None, null_mut(), n, waits, event));
    returns!(
        CL_INVALID_EVENT_WAIT_LIST,
        clEnqueueSVMFree(queue, 1, freed, None, null_mut(), 1, waits, event)
    );

    // Past the end of the allocation.
    for size in [513, usize::MAX] {
        returns!(CL_INVALID_VALUE, clEnqueueSVMMigrateMem(queue, 1, list, &size, 0, n, waits, event));
        returns!(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue, start, pattern, 1, size, n, waits, event));
        returns!(
            CL_INVALID_VALUE,
            clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, start, size, n, waits, event)
        );
        returns!(
            CL_INVALID_VALUE,
            clEnqueueSVMMemcpy(queue, CL_TRUE, start, other.raw(), size, n, waits, event)
        );
    }

    let (stranger, failed) = (Context::new(&[cl.device])?.user_event()?, cl.context.user_event()?);
    refused(CL_INVALID_CONTEXT, cl.queue.after(&[&stranger]).svm_fill(&memory, &[0u8]));
    failed.set_status(-1)?;
    let doomed = cl.queue.after(&[&failed]);
    refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, doomed.svm_write(&memory, &[0; 512]));
    refused(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, doomed.svm_map(&memory, true, CL_MAP_READ));
    cl.expect_svm(&memory, &data);
    Ok(())
}

fn kernel_calls() -> Outcome {
    let cl = Cl::open()?;
    let kernel =
        cl.kernel("kernel void k(global uint *out, ulong number, local uint *shared) { *out = number; }")?;
    let memory = cl.svm(&[0u32])?;
    kernel.with(&[&memory, &8u64, &Local(4)])?;
    refused(CL_INVALID_ARG_VALUE, kernel.set_arg(1, &memory));
    refused(CL_INVALID_ARG_VALUE, kernel.set_arg(2, &memory));
    refused(CL_INVALID_ARG_INDEX, kernel.set_arg(3, &memory));
    refused(CL_INVALID_VALUE, kernel.set_exec_info(0x7777, &[0u64]));
    refused(CL_INVALID_VALUE, kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[0u8; 7]));
    returns!(CL_INVALID_VALUE, clSetKernelExecInfo(kernel.raw(), CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, null()));
    refused(
        CL_INVALID_OPERATION,
        kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, &[CL_TRUE]),
    );
    kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, &[CL_FALSE])?;
    cl.queue.launch(&kernel, 1)?;
    cl.expect_svm(&memory, &[8]);
    Ok(())
}

fn a_device_without_addresses_refuses() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, queue, mut word) = (cl.kernel(ADVANCE)?, cl.queue.raw(), 0u32);
    let (plain, (n, waits, event)) = ((&raw mut word).cast::<c_void>(), (0, null(), null_mut()));
    assert_eq!(cl.device.info::<u64>(CL_DEVICE_SVM_CAPABILITIES)?, 0);
    assert!(cl.context.svm::<u32>(0, 16).is_err() && !cl.device.supports("cl_ext_buffer_device_address")?);
    returns!(CL_INVALID_OPERATION, clSetKernelArgSVMPointer(kernel.raw(), 0, null()));
    returns!(CL_INVALID_OPERATION, clEnqueueSVMMemFill(queue, plain, plain, 4, 4, n, waits, event));
    returns!(CL_INVALID_OPERATION, clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, plain, 4, n, waits, event));
    returns!(CL_INVALID_OPERATION, clEnqueueSVMUnmap(queue, plain, n, waits, event));
    refused(CL_INVALID_OPERATION, kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[0u64]));
    refused(CL_INVALID_OPERATION, kernel.set_exec_info(CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &[0u64]));
    refused(CL_INVALID_OPERATION, kernel.set_device_pointer(&cl.extensions, 0, 0));
    refused(CL_INVALID_OPERATION, cl.context.addressed_buffer(&[0u32]));
    Ok(())
}
