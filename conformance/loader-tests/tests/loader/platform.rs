//! What the platform and its devices say about themselves.

use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, printed, repeat, set_env, verdict};

tests! {
    ONCE => names_itself_and_claims_no_conformance, answers_every_device_query, has_no_empty_dispatch_slot,
        without_vulkan_has_no_devices, the_system_s_lavapipe_is_right_or_left_out, offers_the_chosen_device, timers_advance_together,
        contexts_and_queues_tell_their_properties;
    EACH_BINDING => limits_meet_the_specification, suggests_a_local_size_that_fits;
    &[DEFAULT, DESCRIPTORS, CLSPV] => advertises_the_optional_features;
    &[SMALL_DEVICE] => a_small_device_is_truthful;
}

fn names_itself_and_claims_no_conformance() -> Outcome {
    let device = Device::first()?;
    let platform = device.platform()?;
    assert_eq!(platform.name()?, "vulcl");
    assert!(platform.info_string(CL_PLATFORM_VERSION)?.starts_with("OpenCL 3.1 "));
    assert!(device.info_string(CL_DEVICE_VERSION)?.starts_with("OpenCL 3."));
    assert_eq!(platform.info::<u32>(CL_PLATFORM_NUMERIC_VERSION)?, 3 << 22 | 1 << 12);
    assert!(platform.info_string(CL_PLATFORM_EXTENSIONS)?.split(' ').any(|name| name == "cl_khr_icd"));
    assert!(!platform.info_string(CL_PLATFORM_ICD_SUFFIX_KHR)?.is_empty());
    assert_eq!(device.info_string(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED)?, "v0000-01-01-00");
    assert_ne!(device.info::<[u8; 16]>(CL_DEVICE_UUID_KHR)?, [0; 16]);
    device.info::<[u8; 16]>(CL_DRIVER_UUID_KHR)?;
    if device.supports("cl_khr_pci_bus_info")? {
        device.info::<[u32; 4]>(CL_DEVICE_PCI_BUS_INFO_KHR)?;
    }
    Ok(())
}

fn answers_every_device_query() -> Outcome {
    let device = Device::first()?;
    // The gaps are extensions' queries.
    let core = (CL_DEVICE_TYPE..=0x1072).filter(|name| !matches!(name, 0x1033 | 0x105F | 0x106A..=0x106E));
    for name in core {
        let size = device.info_bytes(name).unwrap_or_else(|error| panic!("query {name:#x}: {error}")).len();
        if size > 1 {
            let mut short = vec![0u8; size - 1];
            // SAFETY: the size is the vector's.
            let status = unsafe {
                clGetDeviceInfo(device.raw(), name, size - 1, short.as_mut_ptr().cast(), null_mut())
            };
            assert_eq!(status, CL_INVALID_VALUE, "query {name:#x} into too little room");
        }
    }
    let listed = device.info_vec::<[u8; 68]>(CL_DEVICE_EXTENSIONS_WITH_VERSION)?.len();
    assert_eq!(listed, device.info_string(CL_DEVICE_EXTENSIONS)?.split_whitespace().count());
    Ok(())
}

fn has_no_empty_dispatch_slot() -> Outcome {
    // `cl_icd_dispatch` has this many functions in OpenCL 3.1.
    type Table = [usize; 150];
    // SAFETY: by `cl_khr_icd`, every object begins with a pointer to the table.
    let table = unsafe { **Device::first()?.platform()?.raw().cast::<*const Table>() };
    assert_eq!(table.iter().position(|&slot| slot == 0), None);
    Ok(())
}

fn device_names() -> Result<Vec<String>> {
    let devices = Platform::all()?.iter().map(Platform::devices).collect::<Result<Vec<_>>>()?;
    devices.concat().iter().map(Device::name).collect()
}

fn without_vulkan_has_no_devices() -> Outcome {
    let nothing = folder_with(&[]).join("none.json");
    set_env("VK_DRIVER_FILES", &nothing);
    set_env("VK_ICD_FILENAMES", &nothing);
    assert_eq!(device_names()?, [""; 0]);
    Ok(())
}

fn offers_the_chosen_device() -> Outcome {
    const EXPECTED: &str = "VULCL_TEST_EXPECTED_DEVICE";
    let first = device_names()?.into_iter().next().unwrap_or_default();
    if is_repeat() {
        assert_eq!(Ok(first), std::env::var(EXPECTED));
        return Ok(());
    }
    for (choice, expected) in [("0", &*first), (&first[1..5], &first), ("99", ""), ("no such device", "")] {
        let output = repeat().env("VULCL_DEVICE", choice).env(EXPECTED, expected).output().unwrap();
        verdict(&output).unwrap_or_else(|failure| panic!("VULCL_DEVICE={choice}: {failure}"))?;
    }
    Ok(())
}

fn timers_advance_together() -> Outcome {
    let cl = Cl::open()?;
    assert!(cl.device.platform()?.info::<u64>(CL_PLATFORM_HOST_TIMER_RESOLUTION)? > 0);
    let now = || {
        let (mut device, mut host, mut later) = (0, 0, 0);
        // SAFETY: each pointer is to a local.
        unsafe {
            assert_eq!(clGetDeviceAndHostTimer(cl.device.raw(), &mut device, &mut host), CL_SUCCESS);
            assert_eq!(clGetHostTimer(cl.device.raw(), &mut later), CL_SUCCESS);
        }
        assert!(later >= host);
        [device, host]
    };
    let (wall, before) = (std::time::Instant::now(), now());
    pause();
    let (after, wall) = (now(), wall.elapsed().as_nanos() as u64);
    for (before, after) in before.into_iter().zip(after) {
        assert!(
            (45_000_000..wall + 5_000_000).contains(&(after - before)),
            "{} ns in {wall} ns",
            after - before
        );
    }
    Ok(())
}

fn contexts_and_queues_tell_their_properties() -> Outcome {
    let device = Device::first()?;
    let properties = [CL_CONTEXT_PLATFORM, device.platform()?.raw() as isize, 0];
    // SAFETY: the list ends with 0, and the new reference is ours.
    let context = unsafe {
        Context::from_raw(create("clCreateContextFromType", |status| {
            clCreateContextFromType(properties.as_ptr(), CL_DEVICE_TYPE_DEFAULT, None, null_mut(), status)
        })?)
    };
    assert_eq!(context.info_vec::<isize>(CL_CONTEXT_PROPERTIES)?, properties);
    assert_eq!(context.devices()?, [device]);
    let counts = [context.clone().info::<u32>(CL_CONTEXT_REFERENCE_COUNT)?];
    assert_eq!((counts, context.info::<u32>(CL_CONTEXT_REFERENCE_COUNT)?), ([2], 1));

    let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0];
    // SAFETY: the list ends with 0, and the new reference is ours.
    let queue = unsafe {
        Queue::from_raw(create("clCreateCommandQueueWithProperties", |status| {
            clCreateCommandQueueWithProperties(context.raw(), device.raw(), properties.as_ptr(), status)
        })?)
    };
    assert_eq!(queue.info_vec::<u64>(CL_QUEUE_PROPERTIES_ARRAY)?, properties);
    assert_eq!(queue.info::<u64>(CL_QUEUE_PROPERTIES)?, CL_QUEUE_PROFILING_ENABLE);
    assert_eq!(queue.info::<usize>(CL_QUEUE_CONTEXT)?, context.raw() as usize);

    let destroyed = Signals::new();
    for order in [1, 2] {
        let signal = destroyed.sender();
        context.on_destruction(move || signal(order))?;
    }
    drop(context);
    destroyed.assert_quiet();
    drop(queue);
    assert_eq!([destroyed.next(), destroyed.next()], [2, 1]);
    Ok(())
}

fn limits_meet_the_specification() -> Outcome {
    let device = Device::first()?;
    let full = device.info_string(CL_DEVICE_PROFILE)? == "FULL_PROFILE";
    let least = |of_full: u64, of_embedded: u64| if full { of_full } else { of_embedded };
    // A small device has the full profile with the 16 KiB that Vulkan promises.
    let is_small = std::env::var("VULCL_MASK").is_ok_and(|mask| mask.contains("small-device"));
    assert!(device.info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE)? >= if is_small { 16 << 10 } else { 32 << 10 });
    assert!(device.info::<u64>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)? >= least(64 << 10, 1 << 10));
    assert!(device.info::<usize>(CL_DEVICE_MAX_PARAMETER_SIZE)? as u64 >= least(1024, 256));
    assert!(device.info::<u32>(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as u64 >= least(1024, 512));
    assert!(device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS)? >= 1);
    let memory = device.info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE)?;
    let allocations = (memory / 4).clamp(least(32 << 20, 1 << 20), 1 << 30)..=memory;
    assert!(allocations.contains(&device.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?), "not in {allocations:?}");
    Ok(())
}

fn suggests_a_local_size_that_fits() -> Outcome {
    type Suggest = unsafe extern "system" fn(
        cl_command_queue,
        cl_kernel,
        u32,
        *const usize,
        *const usize,
        *mut usize,
    ) -> i32;
    let cl = Cl::open()?;
    let name = c"clGetKernelSuggestedLocalWorkSizeKHR".as_ptr();
    // SAFETY: this is the function's type in `cl_ext.h`.
    let suggest: Option<Suggest> = unsafe {
        std::mem::transmute(clGetExtensionFunctionAddressForPlatform(cl.device.platform()?.raw(), name))
    };
    let source = "kernel void k(global uint *out) {
        if (get_global_id(0) + get_global_id(1) == 0) { out[0] = get_local_size(0); out[1] = get_local_size(1); }
    }";
    let (kernel, out) = (cl.kernel(source)?, cl.zeros(2)?);
    kernel.with(&[&out])?;
    for global in [[1024, 1], [30, 14]] {
        let mut local = [0; 2];
        // SAFETY: both arrays have two sizes.
        let status = unsafe {
            suggest.unwrap()(cl.queue.raw(), kernel.raw(), 2, null(), global.as_ptr(), local.as_mut_ptr())
        };
        assert_eq!(status, CL_SUCCESS);
        assert!(local[0] * local[1] > 1, "groups of one work-item waste a GPU");
        cl.queue.launch(&kernel, Range::new(global))?;
        cl.expect(&out, &local.map(|size| size as u32));
    }
    Ok(())
}

fn advertises_the_optional_features() -> Outcome {
    let device = Device::first()?;
    let wanted =
        "cl_khr_fp16 cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_depth_images
        cl_khr_3d_image_writes cl_khr_image2d_from_buffer cl_khr_integer_dot_product cl_khr_device_uuid
        cl_khr_suggested_local_work_size cl_khr_command_buffer cl_khr_command_buffer_mutable_dispatch
        cl_vulcl_indirect_dispatch __opencl_c_images __opencl_c_read_write_images __opencl_c_subgroups
        __opencl_c_int64 __opencl_c_fp64 __opencl_c_atomic_order_acq_rel __opencl_c_atomic_scope_device";
    let missing: Vec<_> = wanted.split_whitespace().filter(|name| !device.supports(name).unwrap()).collect();
    assert_eq!(missing, [""; 0]);
    assert_eq!(device.info_string(CL_DEVICE_PROFILE)?, "FULL_PROFILE");
    assert_eq!(device.info::<u32>(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT)?, CL_TRUE);
    Ok(())
}

fn a_small_device_is_truthful() -> Outcome {
    let device = Device::first()?;
    assert_eq!(device.info_string(CL_DEVICE_PROFILE)?, "FULL_PROFILE");
    assert_eq!(device.info::<u32>(CL_DEVICE_ADDRESS_BITS)?, 64);
    assert_eq!(device.info::<u64>(CL_DEVICE_SVM_CAPABILITIES)?, 0);
    assert!(device.supports("__opencl_c_int64")?);
    assert!(device.info::<u64>(CL_DEVICE_LOCAL_MEM_SIZE)? <= 16 << 10);
    assert_eq!(device.info::<u64>(CL_DEVICE_DOUBLE_FP_CONFIG)?, 0);
    for name in ["cl_khr_fp64", "cl_khr_fp16", "cl_khr_int64_base_atomics", "cl_ext_buffer_device_address"] {
        assert!(!device.supports(name)?, "{name} is advertised");
    }
    Ok(())
}

/// Debian 12's ends long loops early.
fn the_system_s_lavapipe_is_right_or_left_out() -> Outcome {
    if is_repeat() {
        if Device::first().is_ok() {
            crate::language::long_loops_run_to_their_end()?;
            eprintln!("it is right");
        }
        return Ok(());
    }
    let manifests =
        std::fs::read_dir("/usr/share/vulkan/icd.d").into_iter().flatten().map(|file| file.unwrap().path());
    let Some(manifest) = manifests.into_iter().find(|path| path.to_string_lossy().contains("lvp_icd")) else {
        return Err(Skipped("the system has no lavapipe".into()));
    };
    let mut command = repeat();
    command
        .env("VK_DRIVER_FILES", manifest)
        .env_remove("VK_LOADER_DRIVERS_DISABLE")
        .env("VULCL_LOG", "error");
    let log = printed(&command.output().unwrap());
    assert!(log.contains("it is right") || log.contains("ends long loops early"), "{log}");
    Ok(())
}
