//! `cl_khr_external_memory` and `cl_arm_import_memory`.

use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
use std::os::unix::fs::FileExt;

use ash::vk;

use super::{is_open, open_files};
use crate::harness::prelude::*;

tests! {
    &[DEFAULT, STAGED, SMALL_DEVICE] => vulkans_memory_is_shared_not_copied, host_memory_is_shared_not_copied;
    ONCE => an_image_is_shared_not_copied, bad_imports_leave_the_descriptor_open, a_dma_buf_is_shared_not_copied,
        the_hosts_types_of_memory_are_imported_too;
}

const OPAQUE: u64 = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR as u64;
const BYTES: usize = 1 << 20;

/// Memory of another Vulkan device, which lives until the process ends.
struct Exporter {
    memory: vk::DeviceMemory,
    fds: ash::khr::external_memory_fd::Device,
    /// Where the host can map it.
    words: Option<&'static mut [u32]>,
}

impl Exporter {
    fn new() -> Self {
        Self::of(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    }

    fn of(flags: vk::MemoryPropertyFlags) -> Self {
        let kind = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
        // SAFETY: each call is given what Vulkan requires of it, and nothing is destroyed.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load().unwrap()));
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let instance = entry
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)
                .unwrap();
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            let (queues, names) = (
                [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])],
                [ash::khr::external_memory_fd::NAME.as_ptr()],
            );
            let create =
                vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
            let device = instance.create_device(physical, &create, None).unwrap();
            let types = instance.get_physical_device_memory_properties(physical).memory_types;
            let local = types.iter().position(|it| it.property_flags.contains(flags)).unwrap();
            let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(kind);
            let allocate = vk::MemoryAllocateInfo::default()
                .allocation_size(BYTES as u64 + 4096)
                .memory_type_index(local as u32);
            let memory = device.allocate_memory(&allocate.push_next(&mut export), None).unwrap();
            let words =
                types[local].property_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE).then(|| {
                    let start = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap();
                    std::slice::from_raw_parts_mut(start.cast(), BYTES / 4)
                });
            Self { memory, fds: ash::khr::external_memory_fd::Device::new(&instance, &device), words }
        }
    }

    fn fd(&self) -> i32 {
        let query = vk::MemoryGetFdInfoKHR::default()
            .memory(self.memory)
            .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
        // SAFETY: the memory was made for this export.
        unsafe { self.fds.get_memory_fd(&query) }.unwrap()
    }
}

/// Runs `work` while the queue has the object.
fn holding(cl: &Cl, object: &Mem, work: impl FnOnce() -> Result<()>) -> Result<()> {
    cl.queue.acquire_external(&cl.extensions, object)?;
    work()?;
    cl.queue.tracked().release_external(&cl.extensions, object)?.wait()
}

fn vulkans_memory_is_shared_not_copied() -> Outcome {
    let (cl, other) = (Cl::open()?, Cl::open()?);
    cl.require("cl_khr_external_memory_opaque_fd")?;
    let (exporter, kernel, sent) = (Exporter::new(), cl.kernel(ADVANCE)?, noise::<u32>(1, BYTES / 4));
    let import = |cl: &Cl| cl.context.buffer_with(&[OPAQUE, exporter.fd() as u64], 0, BYTES);
    let (buffer, twin) = (import(&cl)?, import(&other)?);
    holding(&other, &twin, || other.queue.write(&twin, 0, &sent))?;
    holding(&cl, &buffer, || cl.queue.launch(kernel.with(&[&buffer, &7u32])?, sent.len()))?;
    let expected = table(sent.len(), |i| advanced(sent[i], [7]));
    holding(&other, &twin, || other.queue.read_all(&twin).map(|read| assert_same(&read, &expected)))?;
    exporter.words.iter().for_each(|words| assert_same(words, &expected));

    let before = open_files();
    (0..20).try_for_each(|_| import(&cl).map(drop))?;
    assert_eq!(open_files(), before);
    Ok(())
}

fn the_hosts_types_of_memory_are_imported_too() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_external_memory_opaque_fd")?;
    for flags in [vk::MemoryPropertyFlags::HOST_VISIBLE, vk::MemoryPropertyFlags::HOST_CACHED] {
        let exporter = Exporter::of(flags);
        let buffer = cl.context.buffer_with(&[OPAQUE, exporter.fd() as u64], 0, BYTES)?;
        holding(&cl, &buffer, || cl.queue.fill(&buffer, &[7u32], 0, BYTES))?;
        assert_same(exporter.words.unwrap(), &vec![7; BYTES / 4]);
        can_still_allocate(&cl)?;
    }
    Ok(())
}

/// Large enough for new memory, of the device's and of the host's.
fn can_still_allocate(cl: &Cl) -> Result<()> {
    let words = noise::<u32>(2, 20 << 20);
    cl.expect(&cl.buffer(&words)?, &words);
    cl.context.buffer(CL_MEM_ALLOC_HOST_PTR, 80 << 20).map(drop)
}

fn imported_image(cl: &Cl, properties: [u64; 3], row_pitch: usize) -> Result<Mem> {
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
    // SAFETY: all zeros are a valid description, the list ends with 0, and the new reference is ours.
    unsafe {
        let plain = std::mem::zeroed();
        let description = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: 64,
            image_height: 32,
            image_row_pitch: row_pitch,
            ..plain
        };
        let make = |status: *mut cl_int| {
            clCreateImageWithProperties(
                cl.context.raw(),
                properties.as_ptr(),
                0,
                &format,
                &description,
                null_mut(),
                status,
            )
        };
        create("clCreateImageWithProperties", make).map(|raw| Mem::from_raw(raw))
    }
}

const NUMBER_TEXELS: &str = "kernel void k(write_only image2d_t image) {
    write_imageui(image, (int2)(get_global_id(0), get_global_id(1)), get_global_id(0) + 64 * get_global_id(1));
}";

fn an_image_is_shared_not_copied() -> Outcome {
    let (cl, other) = (Cl::open()?, Cl::open()?);
    cl.require("cl_khr_external_memory_opaque_fd")?;
    let (exporter, kernel) = (Exporter::new(), cl.kernel(NUMBER_TEXELS)?);
    let import = |cl: &Cl| imported_image(cl, [OPAQUE, exporter.fd() as u64, 0], 0);
    let (image, twin, mut texels) = (import(&cl)?, import(&other)?, vec![0u32; 64 * 32]);
    holding(&cl, &image, || cl.queue.launch(kernel.with(&[&image])?, Range::new([64, 32])))?;
    holding(&other, &twin, || other.queue.read_image(&twin, [0; 3], [64, 32, 1], &mut texels))?;
    assert_same(&texels, &table(texels.len(), |i| i as u32));
    Ok(())
}

fn bad_imports_leave_the_descriptor_open() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_khr_external_memory_opaque_fd")?;
    let (fd, list) = (Exporter::new().fd(), CL_MEM_DEVICE_HANDLE_LIST_KHR);
    let with = |more: &[u64], flags, bytes| {
        cl.context.buffer_with(&[&[OPAQUE, fd as u64], more].concat(), flags, bytes)
    };
    let (stranger, before) = (std::fs::File::open("/dev/null").unwrap(), open_files());
    refused(CL_INVALID_BUFFER_SIZE, with(&[], 0, 0));
    refused(CL_INVALID_BUFFER_SIZE, cl.context.buffer_with(&[OPAQUE, 900], 0, 0));
    refused(CL_INVALID_VALUE, with(&[], CL_MEM_ALLOC_HOST_PTR, 4));
    refused(CL_INVALID_DEVICE, with(&[list, 8, 0], 0, 4));
    refused(CL_INVALID_PROPERTY, with(&[CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR.into(), fd as u64], 0, 4));
    refused(CL_INVALID_PROPERTY, cl.context.buffer_with(&[list, cl.device.raw() as u64, 0], 0, 4));
    refused(CL_INVALID_VALUE, cl.context.buffer_with(&[OPAQUE, 900], 0, 4));

    refused(CL_INVALID_PROPERTY, cl.context.buffer_with(&[OPAQUE, stranger.as_raw_fd() as u64], 0, 4));

    refused(CL_INVALID_PROPERTY, with(&[], 0, 64 * BYTES));

    refused(CL_INVALID_MEM_OBJECT, cl.queue.acquire_external(&cl.extensions, &cl.zeros(1)?));
    assert!(is_open(fd) && is_open(stranger.as_raw_fd()) && open_files() == before);
    can_still_allocate(&cl)?;
    let buffer = with(&[list, cl.device.raw() as u64, 0], 0, BYTES)?;
    assert!(!is_open(fd));
    assert_eq!(
        buffer.info_vec::<u64>(CL_MEM_PROPERTIES)?,
        [OPAQUE, fd as u64, list, cl.device.raw() as u64, 0, 0]
    );
    Ok(())
}

/// # Safety
/// As for `clImportMemoryARM`.
unsafe fn import_for_arm(cl: &Cl, kind: isize, memory: *mut c_void, bytes: usize) -> Result<Mem> {
    let properties = [CL_IMPORT_TYPE_ARM, kind, 0];
    // SAFETY: the caller's promise; the new reference is ours.
    unsafe {
        create("clImportMemoryARM", |status| {
            cl.extensions.clImportMemoryARM(cl.context.raw(), 0, properties.as_ptr(), memory, bytes, status)
        })
        .map(|raw| Mem::from_raw(raw))
    }
}

fn host_memory_is_shared_not_copied() -> Outcome {
    let cl = Cl::open()?;
    cl.require("cl_arm_import_memory_host")?;
    let (kernel, words) = (cl.kernel(ADVANCE)?, vec![1u32; 1 << 16].leak().as_mut_ptr());
    // SAFETY: the words are never freed, and the host uses them only while the queue is idle.
    unsafe {
        let mut start = words.add(words.align_offset(4096) + 1001);
        let import = |start: *mut u32| import_for_arm(&cl, CL_IMPORT_TYPE_HOST_ARM, start.cast(), 4 * 5000);
        if !cl.device.supports("cl_ext_buffer_device_address")? {
            refused(CL_INVALID_OPERATION, import(start));
            start = start.add(start.align_offset(256) + 64);
        }
        let buffer = import(start)?;
        for round in [2, 3] {
            start.write(round);
            cl.queue.launch(kernel.with(&[&buffer, &5u32])?, 5000).and(cl.queue.finish())?;
            let last = advanced(1, vec![5; round as usize - 1]);
            assert_eq!(
                [-1, 0, 4999, 5000].map(|index| start.offset(index).read()),
                [1, 3 * round + 5, last, 1]
            );
        }
        refused(CL_INVALID_VALUE, import_for_arm(&cl, CL_IMPORT_TYPE_HOST_ARM, null_mut(), 4));
        refused(CL_INVALID_OPERATION, import_for_arm(&cl, CL_IMPORT_TYPE_HOST_ARM, 4096 as *mut _, 4));
        refused(CL_INVALID_PROPERTY, import_for_arm(&cl, 1, words.cast(), 4));
    }
    Ok(())
}

/// lavapipe only maps a dma-buf, so a file in memory can stand for one.
fn a_dma_buf_is_shared_not_copied() -> Outcome {
    const DMA_BUF: u64 = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as u64;
    let cl = Cl::open()?;
    cl.require("cl_khr_external_memory_dma_buf")?;
    if !cl.device.name()?.contains("llvmpipe") {
        return Err(Skipped("nothing here makes a real dma-buf".into()));
    }
    // SAFETY: the name is a C string, and the new descriptor is ours.
    let file = unsafe { std::fs::File::from_raw_fd(libc::memfd_create(c"dma-buf".as_ptr(), 0)) };
    file.write_all_at(bytemuck::cast_slice(&[1u32; 1 << 14]), 0).unwrap();
    let word_at = |index: u64| {
        let mut bytes = [0; 4];
        file.read_exact_at(&mut bytes, 4 * index).map(|()| u32::from_ne_bytes(bytes)).unwrap()
    };
    let (kernel, fd) = (cl.kernel(ADVANCE)?, || file.try_clone().unwrap().into_raw_fd() as u64);
    let buffer = cl.context.buffer_with(&[DMA_BUF, fd()], 0, 4096)?;
    holding(&cl, &buffer, || cl.queue.launch(kernel.with(&[&buffer, &1u32])?, 2))?;
    refused(CL_INVALID_BUFFER_SIZE, cl.context.buffer_with(&[DMA_BUF, fd()], 0, BYTES));

    let mut own = file.as_raw_fd();
    // SAFETY: the pointer is to a descriptor.
    let whole =
        unsafe { import_for_arm(&cl, CL_IMPORT_TYPE_DMA_BUF_ARM, (&raw mut own).cast(), usize::MAX) }?;
    cl.queue.launch(kernel.with(&[&whole, &2u32])?, 1 << 14).and(cl.queue.finish())?;
    assert_eq!([0, 2, (1 << 14) - 1].map(word_at), [advanced(1, [1, 2]), 5, 5]);

    let (image, kernel) = (imported_image(&cl, [DMA_BUF, fd(), 0], 256)?, cl.kernel(NUMBER_TEXELS)?);
    holding(&cl, &image, || cl.queue.launch(kernel.with(&[&image])?, Range::new([64, 32])))?;
    assert_eq!([1, 64, 2047].map(word_at), [1, 64, 2047]);
    Ok(())
}
