//! What a compiler may assume of the device.

use serde::{Deserialize, Serialize};

use crate::Quirks;

/// The Vulkan features that the driver enables on a device, and the OpenCL C that it advertises for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// The device accepts SPIR-V up to 1.`spirv_minor`; at least 3.
    pub spirv_minor: u32,
    /// Kernels may reach buffers by device address. Descriptors always work.
    pub addresses: bool,
    /// The width of `size_t` and of pointers: 64, or for clspv on a device without 64-bit integers, 32.
    pub address_bits: u32,
    pub int8: bool,
    pub int16: bool,
    pub int64: bool,
    /// In buffers and in local memory.
    pub int64_atomics: bool,
    /// In buffers at least.
    #[serde(default)]
    pub buffer_int64_atomics: bool,
    /// The Vulkan memory model, with the device's scope.
    #[serde(default)]
    pub memory_model: bool,
    /// Atomic loads, stores, exchanges and adds of floats and of doubles, in buffers and in local memory.
    #[serde(default)]
    pub float32_atomic_add: bool,
    #[serde(default)]
    pub float64_atomic_add: bool,
    pub float16: Option<FloatControls>,
    pub float32: FloatControls,
    pub float64: Option<FloatControls>,
    /// `Fma` rounds once, which Vulkan does not promise.
    #[serde(default)]
    pub fuses_floats: bool,
    #[serde(default)]
    pub fuses_doubles: bool,
    pub storage8: SmallStorage,
    pub storage16: SmallStorage,
    pub variable_pointers_storage_buffer: bool,
    pub variable_pointers: bool,
    pub scalar_block_layout: bool,
    pub std430_uniform_layout: bool,
    /// `VK_KHR_workgroup_memory_explicit_layout`, with scalar layout and 8- and 16-bit access.
    pub explicit_local_layout: bool,
    pub integer_dot_product: bool,
    pub maximal_reconvergence: bool,
    /// Storage images can be read without a declared format.
    pub image_read_without_format: bool,
    pub sub_groups: Option<SubGroups>,
    /// Shaders can read a clock that a sub-group shares, and one that the whole device does.
    #[serde(default)]
    pub sub_group_clock: bool,
    #[serde(default)]
    pub device_clock: bool,
    pub max_push_constant_bytes: u32,
    pub max_uniform_bytes: u32,
    /// The descriptors of storage buffers that one kernel may have.
    #[serde(skip)]
    pub max_storage_buffers: u32,
    /// Selects maths that was measured on one driver.
    pub driver: Driver,
    /// A finished shader is right with or without them, so binaries do not record them.
    #[serde(skip)]
    pub quirks: Quirks,
    pub language: Language,
}

impl Target {
    /// In buffers; those in local memory may take a lock.
    pub fn has_int64_atomics(&self) -> bool {
        self.int64_atomics || self.buffer_int64_atomics
    }

    /// A half's bits can be had only as a 16-bit integer.
    pub fn halves(&self) -> Option<FloatControls> {
        self.float16.filter(|_| self.int16)
    }
}

/// The execution modes that a shader may declare for one float width, and how the type behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatControls {
    pub denorm_preserve: bool,
    pub round_to_nearest_even: bool,
    pub signed_zero_inf_nan_preserve: bool,
}

/// Where 8- or 16-bit values may be stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SmallStorage {
    pub storage_buffer: bool,
    pub uniform_buffer: bool,
    pub push_constant: bool,
}

/// Present when compute shaders have basic, vote, arithmetic and ballot operations at one fixed size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SubGroups {
    pub size: u32,
    /// Operations also take 8-, 16- and 64-bit integers and halves.
    pub extended_types: bool,
    pub shuffle: bool,
    pub shuffle_relative: bool,
    pub clustered: bool,
    /// A sub-group that waits for another of its group does not hold that one up.
    #[serde(default)]
    pub progress_independently: bool,
    /// A shuffle whose lanes name different sources takes a turn for each.
    #[serde(default)]
    pub shuffles_in_turns: bool,
    #[serde(default)]
    pub narrowing: Option<Narrowing>,
}

/// A pipeline may ask for sub-groups below the device's own size. Each lane then has more registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Narrowing {
    pub least_size: u32,
    pub most_in_group: u32,
}

impl SubGroups {
    /// The sizes that a kernel may require. One below the device's own shares a real sub-group with others.
    pub fn sizes(self) -> impl Iterator<Item = u32> {
        [4, 8, 16, 32].into_iter().filter(move |&size| size < self.size).chain([self.size])
    }

    /// The least real size, below the device's own, that holds sub-groups of `wanted` and a whole group.
    pub fn narrowed(self, wanted: u32, local_size: [u32; 3]) -> Option<u32> {
        let Narrowing { least_size, most_in_group } = self.narrowing?;
        let items = local_size.into_iter().fold(1, u32::saturating_mul);
        let fits = |&size: &u32| size >= wanted.max(least_size) && items.div_ceil(size) <= most_in_group;
        self.sizes().find(fits).filter(|&size| size < self.size)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Driver {
    #[default]
    Other,
    Lavapipe,
    Nvidia,
}

/// What the device advertises to OpenCL C. A compiler defines these macros and no other optional ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Language {
    /// Such as `cl_khr_fp64`.
    pub extensions: Vec<String>,
    /// Such as `__opencl_c_images`.
    pub features: Vec<String>,
    pub embedded_profile: bool,
}

impl Language {
    pub fn has(&self, name: &str) -> bool {
        self.extensions.iter().chain(&self.features).any(|known| known == name)
    }

    /// Of OpenCL 3. These are what 3.1 requires, and some of our devices lack.
    pub fn minor_version(&self) -> u32 {
        ["cl_khr_spirv_queries", "cl_khr_subgroup_rotate"].iter().all(|name| self.has(name)).into()
    }
}
