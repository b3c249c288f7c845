//! The layer's place in the Vulkan loader's chain of calls.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, RwLock};

use ash::vk::{self, Handle};

use crate::calls::{core_name, hook};
use crate::fault::strike;
use crate::queues;

/// The start of the loader's `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    kind: vk::StructureType,
    next: *mut LoaderInfo,
    function: u32,
    link: *const Link,
}

/// The start of `VkLayerInstanceLink`, and all of `VkLayerDeviceLink`.
#[repr(C)]
struct Link {
    next: *const Link,
    instance_lookup: vk::PFN_vkGetInstanceProcAddr,
    device_lookup: Option<vk::PFN_vkGetDeviceProcAddr>,
}

/// `VkNegotiateLayerInterface`.
#[repr(C)]
struct Negotiation {
    kind: u32,
    next: *mut c_void,
    version: u32,
    instance_lookup: Option<vk::PFN_vkGetInstanceProcAddr>,
    device_lookup: Option<vk::PFN_vkGetDeviceProcAddr>,
    physical_device_lookup: vk::PFN_vkVoidFunction,
}

static NEXT_INSTANCE_LOOKUP: OnceLock<vk::PFN_vkGetInstanceProcAddr> = OnceLock::new();
static NEXT_FAMILIES: OnceLock<vk::PFN_vkGetPhysicalDeviceQueueFamilyProperties> = OnceLock::new();
/// By dispatch key.
static DEVICES: RwLock<BTreeMap<usize, Arc<Device>>> = RwLock::new(BTreeMap::new());

pub(crate) struct Device {
    pub handle: vk::Device,
    pub is_lost: AtomicBool,
    next_lookup: vk::PFN_vkGetDeviceProcAddr,
}

pub(crate) fn erase(function: *const ()) -> vk::PFN_vkVoidFunction {
    // SAFETY: the pointer is a function's, and Vulkan's callers give it its type back.
    unsafe { std::mem::transmute(function) }
}

/// A device and its queues and command buffers all begin with the same pointer.
unsafe fn dispatch_key(handle: *mut c_void) -> usize {
    // SAFETY: the caller passes a dispatchable handle.
    unsafe { *handle.cast() }
}

pub(crate) unsafe fn device_of(handle: *mut c_void) -> Arc<Device> {
    // SAFETY: the caller passes a dispatchable handle.
    DEVICES.read().unwrap()[&unsafe { dispatch_key(handle) }].clone()
}

/// The next layer's function, under whichever name it has it. `F` is the function's type.
pub(crate) unsafe fn next<F>(handle: *mut c_void, core_name: &str) -> F {
    // SAFETY: the caller passes a dispatchable handle and the right type.
    unsafe {
        let Device { handle: device, next_lookup: lookup, .. } = *device_of(handle);
        // A layer may offer a core function that the device's version lacks, but no extension that is not enabled.
        let mut names =
            ["KHR", "EXT", ""].into_iter().flat_map(|suffix| CString::new(format!("{core_name}{suffix}")));
        std::mem::transmute_copy(&names.find_map(|name| lookup(device, name.as_ptr())).expect(core_name))
    }
}

/// Takes this layer's link out of a create info's chain, which the loader lets layers change.
unsafe fn take_link<'a>(chain: *const c_void, kind: vk::StructureType) -> &'a Link {
    const LINK_INFO: u32 = 0;
    let mut info = chain.cast::<LoaderInfo>().cast_mut();
    // SAFETY: the loader always puts such a structure into the chain, and all structures begin alike.
    unsafe {
        while (*info).kind != kind || (*info).function != LINK_INFO {
            info = (*info).next;
        }
        let link = &*(*info).link;
        (*info).link = link.next;
        link
    }
}

unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: the loader's arguments go on to the next layer's function of the same name.
    strike("vkCreateInstance").unwrap_or_else(|| unsafe {
        let link = take_link((*info).p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO);
        let lookup = NEXT_INSTANCE_LOOKUP.get_or_init(|| link.instance_lookup);
        let create: vk::PFN_vkCreateInstance =
            std::mem::transmute(lookup(vk::Instance::null(), c"vkCreateInstance".as_ptr()));
        create(info, allocator, instance)
    })
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the loader's arguments go on to the next layer's function of the same name.
    strike("vkCreateDevice").unwrap_or_else(|| unsafe {
        let link = take_link((*info).p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let create = (link.instance_lookup)(vk::Instance::null(), c"vkCreateDevice".as_ptr());
        let (mut info, mut one_queue) = (*info, *(*info).p_queue_create_infos);
        if queues::FIRST_DELAY.is_some() {
            one_queue.queue_count = 1;
            info.p_queue_create_infos = &one_queue;
        }
        let result = std::mem::transmute::<vk::PFN_vkVoidFunction, vk::PFN_vkCreateDevice>(create)(
            physical, &info, allocator, device,
        );
        if let (vk::Result::SUCCESS, Some(next_lookup)) = (result, link.device_lookup) {
            let known = Arc::new(Device { handle: *device, is_lost: false.into(), next_lookup });
            DEVICES.write().unwrap().insert(dispatch_key(known.handle.as_raw() as _), known);
        }
        result
    })
}

unsafe extern "system" fn queue_families(
    physical: vk::PhysicalDevice,
    count: *mut u32,
    families: *mut vk::QueueFamilyProperties,
) {
    // SAFETY: the caller's arguments go on unchanged, and the count then says how much was written.
    unsafe {
        NEXT_FAMILIES.wait()(physical, count, families);
        if !families.is_null() {
            queues::multiply(std::slice::from_raw_parts_mut(families, *count as usize));
        }
    }
}

unsafe extern "system" fn instance_lookup(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the name is a C string, and goes on to the next layer.
    unsafe {
        match CStr::from_ptr(name).to_bytes() {
            b"vkGetInstanceProcAddr" => erase(instance_lookup as *const ()),
            b"vkGetDeviceProcAddr" => erase(device_lookup as *const ()),
            b"vkCreateInstance" => erase(create_instance as *const ()),
            b"vkCreateDevice" => erase(create_device as *const ()),
            b"vkGetPhysicalDeviceQueueFamilyProperties" if queues::FIRST_DELAY.is_some() => {
                let theirs = NEXT_INSTANCE_LOOKUP.get()?(instance, name)?;
                NEXT_FAMILIES.get_or_init(|| std::mem::transmute_copy(&theirs));
                erase(queue_families as *const ())
            }
            _ => NEXT_INSTANCE_LOOKUP.get()?(instance, name),
        }
    }
}

unsafe extern "system" fn device_lookup(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the device came from `create_device`, and the name is a C string.
    unsafe {
        let lookup = DEVICES.read().unwrap().get(&dispatch_key(device.as_raw() as _))?.next_lookup;
        let theirs = lookup(device, name)?;
        match core_name(CStr::from_ptr(name)) {
            "vkGetDeviceProcAddr" => erase(device_lookup as *const ()),
            name => queues::hook(name).or(hook(name)).or(Some(theirs)),
        }
    }
}

#[unsafe(no_mangle)]
extern "system" fn vkNegotiateLoaderLayerInterfaceVersion(terms: &mut Negotiation) -> vk::Result {
    terms.version = 2;
    terms.instance_lookup = Some(instance_lookup);
    terms.device_lookup = Some(device_lookup);
    terms.physical_device_lookup = None;
    vk::Result::SUCCESS
}
