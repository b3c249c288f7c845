//! One context over two devices, whose memory must look the same from both.

use crate::command_buffers::recorded;
use crate::harness::prelude::*;
use crate::harness::process::set_env;
use crate::images::flat;
use crate::mipmaps::pyramid;
use crate::svm::pointers::ADVANCE_THROUGH;

tests! {
    OPPOSITES => a_buffer_follows_its_launches, two_devices_write_their_own_parts_of_a_buffer,
        an_image_follows_its_commands, every_level_follows_its_image;
    &[DEFAULT, STAGED] => coarse_svm_is_shared, fine_svm_is_shared, a_buffer_has_an_address_on_each_device;
    ONCE => a_program_runs_only_where_it_is_built;
}

/// Naming each Vulkan driver twice makes two devices of one.
fn two_devices() -> std::result::Result<(Cl, [Queue; 2]), Skipped> {
    let drivers = std::env::var("VK_DRIVER_FILES").or(std::env::var("VK_ICD_FILENAMES"));
    let drivers = drivers.map_err(|_| Skipped("VK_DRIVER_FILES is not set".into()))?;
    let original = std::path::Path::new(drivers.split(':').next().unwrap());
    let mut manifest: serde_json::Value = serde_json::from_slice(&std::fs::read(original).unwrap()).unwrap();
    let library = &mut manifest["ICD"]["library_path"];
    if let Some(path) = library.as_str().filter(|path| path.contains('/')) {
        *library = original.with_file_name("").join(path).to_str().into();
    }
    let copy = folder_with(&[("second.json", &manifest.to_string())]).join("second.json");
    set_env("VK_DRIVER_FILES", format!("{drivers}:{}", copy.display()));

    let devices = Device::first()?.platform()?.devices()?;
    assert!(devices.len() >= 2, "two Vulkan drivers give one device");
    let cl = Cl::over(&devices[..2])?;
    let queues = [cl.queue.clone(), cl.context.queue(devices[1], 0)?];
    Ok((cl, queues))
}

fn a_buffer_follows_its_launches() -> Outcome {
    let (cl, queues) = two_devices()?;
    let (kernel, buffer, gate) = (cl.kernel(ADVANCE)?, cl.buffer(&[5u32; 64])?, cl.context.user_event()?);
    let mut last = gate.clone();
    for input in 0..12u32 {
        let queue = &queues[input as usize % 3 % 2];
        if input % 4 == 0 {
            last = queue.after(&[&last]).migrate(&[&buffer], 0)?;
        }
        last = queue.after(&[&last]).launch(kernel.with(&[&buffer, &input])?, 64)?;
        queue.flush()?;
    }
    gate.set_status(CL_COMPLETE)?;
    last.wait()?;
    let mut mapping = queues[1].tracked().map(&buffer, true, CL_MAP_WRITE, 0, 8)?;
    mapping.bytes()?[..4].fill(0);
    queues[1].tracked().unmap(mapping)?.wait()?;
    for queue in &queues {
        assert_same(&queue.read_all(&buffer)?, &table(64, |i| if i == 0 { 0 } else { advanced(5, 0..12) }));
    }
    Ok(())
}

fn two_devices_write_their_own_parts_of_a_buffer() -> Outcome {
    let (cl, queues) = two_devices()?;
    let (kernel, unit) = (cl.kernel(ADVANCE)?, cl.alignment()?);
    let whole = cl.buffer(&vec![1u32; 3 * unit / 4])?;
    let parts = [whole.sub_buffer(0, 0, unit)?, whole.sub_buffer(0, unit, unit)?];
    for round in 0..5u32 {
        for (side, (queue, part)) in (0..).zip(queues.iter().zip(&parts)) {
            queue.launch(kernel.with(&[part, &(round + 100 * side)])?, unit / 4)?;
            queue.flush()?;
        }
    }
    queues.iter().try_for_each(Queue::finish)?;
    let expected = [advanced(1, 0..5), advanced(1, 100..105), 1].map(|value| vec![value; unit / 4]).concat();
    queues.iter().for_each(|queue| assert_same(&queue.read_all(&whole).unwrap(), &expected));
    Ok(())
}

fn an_image_follows_its_commands() -> Outcome {
    let (cl, queues) = two_devices()?;
    let image = cl.context.image(0, flat(CL_RGBA, CL_UNSIGNED_INT8, 2, 2), None)?;
    queues[0].tracked().fill_image(&image, [1; 4], [0; 3], [2, 2, 1])?.wait()?;
    queues[1].tracked().fill_image(&image, [2; 4], [1, 0, 0], [1, 2, 1])?.wait()?;
    let mut pixels = [[0u8; 4]; 4];
    queues[0].read_image(&image, [0; 3], [2, 2, 1], &mut pixels)?;
    assert_eq!(pixels, [[1; 4], [2; 4], [1; 4], [2; 4]]);
    Ok(())
}

/// Launches on the first device take turns with replays on the second, all through a stored pointer.
fn share_svm(flags: cl_svm_mem_flags) -> Outcome {
    let (cl, queues) = two_devices()?;
    for device in cl.context.devices()? {
        if device.info::<u64>(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU == 0 {
            return Err(Skipped("two GPUs cannot share SVM".into()));
        }
    }
    let (kernel, state) = (cl.kernel_3_0(ADVANCE_THROUGH)?, cl.context.svm::<u32>(flags, 64)?);
    let slot = cl.svm(&[state.address()])?;
    kernel.with(&[&slot, &1u32])?.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &[state.address()])?;
    let (buffer, _) = recorded(&queues[1], 0, |buffer| buffer.record().launch(&kernel, 64))?;
    refused(CL_INVALID_DEVICE, queues[0].replay(&buffer));
    for (start, queue) in (5..).zip(&queues) {
        queue.mapped(&state, CL_MAP_WRITE, |words| words.fill(start))?;
        let mut last = queue.tracked().svm_fill(&state.part(0..1), &[0u32])?;
        for _ in 0..3 {
            last = queues[0].after(&[&last]).launch(kernel.with(&[&slot, &2u32])?, 64)?;
            last = queues[1].after(&[&last]).replay(&buffer)?;
            queues.iter().try_for_each(Queue::flush)?;
        }
        last.wait()?;
        let expected = table(64, |i| advanced(if i == 0 { 0 } else { start }, [2, 1].repeat(3)));
        if flags == CL_MEM_SVM_FINE_GRAIN_BUFFER {
            // SAFETY: every command is complete.
            assert_same(unsafe { state.on_host() }, &expected);
        }
        cl.expect_svm(&state, &expected);
    }
    Ok(())
}

fn coarse_svm_is_shared() -> Outcome {
    share_svm(0)
}

fn fine_svm_is_shared() -> Outcome {
    share_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER)
}

fn a_buffer_has_an_address_on_each_device() -> Outcome {
    let (cl, queues) = two_devices()?;
    let (direct, through) = (cl.kernel(ADVANCE)?, cl.kernel_3_0(ADVANCE_THROUGH)?);
    let state = cl.context.addressed_buffer(&[5u32; 64])?;
    let addresses = state.info_vec::<u64>(CL_MEM_DEVICE_ADDRESS_EXT)?;
    assert_eq!(addresses.len(), 2);
    for input in 0..8u32 {
        let (queue, address) = (&queues[input as usize % 2], addresses[input as usize % 2]);
        let slot = cl.buffer(&[address])?;
        through.with(&[&slot, &input])?.set_exec_info(CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &[address])?;
        direct.set_device_pointer(&cl.extensions, 0, address).and(direct.set_arg(1, &input))?;
        queue.tracked().launch(if input < 4 { &through } else { &direct }, 64)?.wait()?;
    }
    cl.expect(&state, &[advanced(5, 0..8); 64]);
    Ok(())
}

fn a_program_runs_only_where_it_is_built() -> Outcome {
    let (cl, queues) = two_devices()?;
    let (program, buffer, devices) = (cl.context.program(ADVANCE)?, cl.zeros(1)?, cl.context.devices()?);
    // SAFETY: the list has one device.
    check("clBuildProgram", unsafe {
        clBuildProgram(program.raw(), 1, &devices[1].raw(), null(), None, null_mut())
    })?;
    assert_eq!(program.build_info(devices[0]).info::<i32>(CL_PROGRAM_BUILD_STATUS)?, CL_BUILD_NONE);
    assert_eq!(program.binaries()?.iter().map(Vec::is_empty).collect::<Vec<_>>(), [true, false]);
    let kernel = program.kernel("k")?;
    refused(CL_INVALID_PROGRAM_EXECUTABLE, queues[0].launch(kernel.with(&[&buffer, &4u32])?, 1));
    queues[1].tracked().launch(&kernel, 1)?.wait()?;
    cl.expect(&buffer, &[4u32]);
    Ok(())
}

fn every_level_follows_its_image() -> Outcome {
    let (cl, queues) = two_devices()?;
    cl.require("cl_khr_mipmap_image")?;
    let (image, mut texel) = (pyramid(&cl)?, [0f32]);
    cl.queue.finish()?;
    for (level, expected) in [1.0, 11.0, 21.0, 31.0].into_iter().enumerate() {
        queues[1].read_image(&image, [0, 0, level], [1, 1, 1], &mut texel)?;
        assert_eq!(texel, [expected]);
    }
    Ok(())
}
