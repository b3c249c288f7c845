//! `cl_ext_buffer_device_address`.

use super::pointers::ADVANCE_THROUGH;
use crate::harness::prelude::*;

tests! {
    BY_ADDRESS => the_address_is_the_one_that_kernels_see, an_address_is_an_argument,
        a_stored_address_leads_to_its_buffer, a_launch_keeps_a_buffer_that_it_knows_by_address;
    ONCE => a_buffer_over_svm_has_its_pointer_for_an_address, invalid_calls;
}

fn the_address_is_the_one_that_kernels_see() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, unit) =
        (cl.kernel("kernel void k(global ulong *own) { *own = (ulong)own; }")?, cl.alignment()?);
    let whole = cl.context.addressed_buffer(&vec![0u8; 2 * unit])?;
    let (address, half) = (whole.device_address()?, whole.sub_buffer(0, unit, unit)?);
    for (buffer, expected) in [(&whole, address), (&half, address + unit as u64)] {
        cl.queue.launch(kernel.with(&[buffer])?, 1)?;
        cl.expect(buffer, &[expected]);
        cl.queue.migrate(&[buffer], CL_MIGRATE_MEM_OBJECT_HOST)?;
        assert_eq!(buffer.device_address()?, expected);
    }
    Ok(())
}

fn an_address_is_an_argument() -> Outcome {
    let cl = Cl::open()?;
    let (kernel, buffer) = (cl.kernel(ADVANCE)?, cl.context.addressed_buffer(&[1u32; 8])?);
    cl.queue.launch(kernel.with(&[&buffer, &1u32])?, 8)?;
    kernel.set_device_pointer(&cl.extensions, 0, buffer.device_address()? + 12)?;
    cl.queue.launch(&kernel, 4)?;
    cl.expect(&buffer, &[4u32, 4, 4, 13, 13, 13, 13, 4]);

    // Any number may be passed, as long as the kernel does not follow it.
    let echo = cl.kernel("kernel void k(global ulong *out, global uint *stray) { *out = (ulong)stray; }")?;
    echo.with(&[&buffer])?.set_device_pointer(&cl.extensions, 1, 0x1234)?;
    cl.queue.launch(&echo, 1)?;
    cl.expect(&buffer, &[0x1234u64]);
    Ok(())
}

fn a_stored_address_leads_to_its_buffer() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(ADVANCE_THROUGH)?;
    for words in [8, 500_000] {
        let state = cl.context.addressed_buffer(&vec![0u32; words])?;
        let slot = cl.buffer(&[state.device_address()?])?;
        kernel.set_exec_info(CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &[state.device_address()?])?;
        for start in 0..3u32 {
            cl.queue.write(&state, 0, &vec![start; words])?;
            (1..4u32).try_for_each(|input| cl.queue.launch(kernel.with(&[&slot, &input])?, words))?;
            cl.expect(&state, &vec![advanced(start, 1..4); words]);
        }
    }
    Ok(())
}

fn a_launch_keeps_a_buffer_that_it_knows_by_address() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel_3_0(
        "kernel void k(global uint *out, global uint *given, global uint *const global *stored) {
            *out = *given + **stored;
        }",
    )?;
    let buffers = [cl.context.addressed_buffer(&[20u32])?, cl.context.addressed_buffer(&[3u32])?];
    let (given, stored) = (buffers[0].device_address()?, buffers[1].device_address()?);
    let (out, slot, gate) = (cl.zeros(1)?, cl.buffer(&[stored])?, cl.context.user_event()?);
    kernel.with(&[&out, &Null, &slot])?.set_device_pointer(&cl.extensions, 1, given)?;
    kernel.set_exec_info(CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &[stored])?;
    cl.queue.after(&[&gate]).launch(&kernel, 1)?;
    drop(buffers);
    let _newcomers = table(4, |_| cl.context.addressed_buffer(&[0u32]).unwrap());
    gate.set_status(CL_COMPLETE)?;
    cl.expect(&out, &[23u32]);
    Ok(())
}

fn a_buffer_over_svm_has_its_pointer_for_an_address() -> Outcome {
    let cl = Cl::open()?;
    let (memory, properties) = (cl.svm(&[0u32; 4])?, [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into(), 0]);
    // SAFETY: the list ends with 0, the memory outlives the buffer, and the new reference is ours.
    let buffer = unsafe {
        Mem::from_raw(create("clCreateBufferWithProperties", |status| {
            let (context, list) = (cl.context.raw(), properties.as_ptr());
            clCreateBufferWithProperties(context, list, CL_MEM_USE_HOST_PTR, 16, memory.raw(), status)
        })?)
    };
    assert_eq!(buffer.device_address()?, memory.address());
    assert_eq!(buffer.info_vec::<u64>(CL_MEM_PROPERTIES)?, properties);
    Ok(())
}

fn invalid_calls() -> Outcome {
    let cl = Cl::open()?;
    let kernel =
        cl.kernel("kernel void k(global uint *out, ulong number, local uint *shared) { *out = 1; }")?;
    let address = cl.context.addressed_buffer(&[0u32])?.device_address()?;
    refused(CL_INVALID_OPERATION, cl.zeros(1)?.device_address());
    (1..4).for_each(|index| {
        refused(CL_INVALID_ARG_INDEX, kernel.set_device_pointer(&cl.extensions, index, address))
    });
    refused(CL_INVALID_VALUE, kernel.set_exec_info(CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &[0u8; 7]));
    // SAFETY: a driver must detect the null kernel.
    expect_status(CL_INVALID_KERNEL, unsafe {
        cl.extensions.clSetKernelArgDevicePointerEXT(null_mut(), 0, address)
    });
    Ok(())
}
