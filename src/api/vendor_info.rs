//! The device queries of `cl_nv_device_attribute_query` and `cl_amd_device_attribute_query`.

use opencl_sys::*;

use super::Info;
use crate::objects::{Device, vendor};

const CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV: u32 = 0x4007;
const CL_DEVICE_PCI_DOMAIN_ID_NV: u32 = 0x400a;

pub(super) fn nvidia(device: &Device, name: u32) -> Option<Info> {
    let (adapter, can) = (device.adapter, &device.capabilities);
    let (pci, (major, minor)) =
        (&adapter.properties.pci, vendor::compute_capability(adapter.properties.core.device_id));
    let answer: u32 = match name {
        CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => major,
        CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => minor,
        CL_DEVICE_REGISTERS_PER_BLOCK_NV => 64 << 10,
        CL_DEVICE_WARP_SIZE_NV => can.simd_width,
        CL_DEVICE_GPU_OVERLAP_NV | CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV => {
            adapter.has_copy_engine().into()
        }
        // Vulkan does not tell whether the card drives a display.
        CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => CL_FALSE,
        CL_DEVICE_INTEGRATED_MEMORY_NV => adapter.is_unified().into(),
        CL_DEVICE_PCI_BUS_ID_NV => pci.pci_bus,
        CL_DEVICE_PCI_SLOT_ID_NV => pci.pci_device << 3 | pci.pci_function,
        CL_DEVICE_PCI_DOMAIN_ID_NV => pci.pci_domain,
        _ => return None,
    };
    can.has("cl_nv_device_attribute_query").then(|| answer.into())
}

pub(super) fn amd(device: &Device, name: u32) -> Option<Info> {
    let (adapter, can) = (device.adapter, &device.capabilities);
    let (pci, layout) = (&adapter.properties.pci, &adapter.properties.amd_layout);
    // Only RDNA can run waves of 32.
    let is_rdna = adapter.properties.sub_group_size.min_subgroup_size == 32;
    let answer = match name {
        CL_DEVICE_PROFILING_TIMER_OFFSET_AMD => 0u64.into(),
        CL_DEVICE_TOPOLOGY_AMD => {
            // The first word says PCIe.
            let place = [pci.pci_bus, pci.pci_device, pci.pci_function].map(|number| number as u8);
            Info::list(&[&1u32.to_ne_bytes()[..], &[0; 17], &place].concat())
        }
        CL_DEVICE_BOARD_NAME_AMD => adapter.name.as_str().into(),
        // In KiB: all that is free, and the largest piece.
        CL_DEVICE_GLOBAL_FREE_MEMORY_AMD => {
            let free = adapter.free_bytes().min(can.global_bytes);
            Info::sizes(&[free >> 10, free.min(can.max_buffer_bytes) >> 10])
        }
        CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD => layout.simd_per_compute_unit.max(1).into(),
        CL_DEVICE_SIMD_WIDTH_AMD => if is_rdna { 32u32 } else { 16 }.into(),
        CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD | CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD => 1u32.into(),
        CL_DEVICE_WAVEFRONT_WIDTH_AMD => can.simd_width.into(),
        CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD => (can.local_bytes as u32).into(),
        CL_DEVICE_LOCAL_MEM_BANKS_AMD => 32u32.into(),
        // Vulkan does not tell these.
        CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD
        | CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD
        | CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD
        | CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD
        | CL_DEVICE_GFXIP_MINOR_AMD => 0u32.into(),
        // The oldest generation that runs such waves, and Vulkan.
        CL_DEVICE_GFXIP_MAJOR_AMD => if is_rdna { 10u32 } else { 6 }.into(),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD => Info::size(can.max_group_size.min(256)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD => Info::size(can.max_group_size),
        CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD => Info::size(16u32 << 10),
        CL_DEVICE_PCIE_ID_AMD => adapter.properties.core.device_id.into(),
        _ => return None,
    };
    can.has("cl_amd_device_attribute_query").then_some(answer)
}
