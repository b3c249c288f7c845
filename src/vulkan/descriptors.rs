//! Descriptor writes, and the growing pools that serve where descriptors cannot be pushed.

use std::slice::from_ref;

use ash::vk;
use smallvec::SmallVec;

use super::{Checked, ComputeKernel, Device};
use crate::error::Result;

pub type DescriptorKind = vk::DescriptorType;

/// Bare handles. The command that holds one also owns the object behind it.
#[derive(Clone, Copy)]
pub enum Descriptor {
    Buffer(vk::DescriptorBufferInfo),
    Image(vk::ImageView),
    Texels(vk::BufferView),
    Sampler(vk::Sampler),
}

/// Calls `apply` with a write for each of the kernel's bindings, in whose order `descriptors` is.
pub(super) fn with_writes(
    kernel: &ComputeKernel,
    set: vk::DescriptorSet,
    descriptors: &[Descriptor],
    apply: impl FnOnce(&[vk::WriteDescriptorSet]),
) {
    let image_info = |descriptor: &Descriptor| match *descriptor {
        Descriptor::Image(view) => {
            vk::DescriptorImageInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL)
        }
        Descriptor::Sampler(sampler) => vk::DescriptorImageInfo::default().sampler(sampler),
        Descriptor::Buffer(_) | Descriptor::Texels(_) => Default::default(),
    };
    let images: SmallVec<[_; 8]> = descriptors.iter().map(image_info).collect();
    let mut writes = SmallVec::<[_; 8]>::new();
    for ((&(binding, kind), descriptor), image) in kernel.bindings.iter().zip(descriptors).zip(&images) {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(kind);
        writes.push(match descriptor {
            Descriptor::Buffer(buffer) => write.buffer_info(from_ref(buffer)),
            Descriptor::Texels(view) => write.texel_buffer_view(from_ref(view)),
            Descriptor::Image(_) | Descriptor::Sampler(_) => write.image_info(from_ref(image)),
        });
    }
    apply(&writes);
}

const SETS_IN_A_POOL: u32 = 256;
const DESCRIPTORS_IN_A_POOL: u32 = 2048;

/// Each pool has room for its whole count in every type, so only the total needs counting.
#[derive(Default)]
pub(super) struct DescriptorPools {
    pools: Vec<(vk::DescriptorPool, u32)>,
    used_pools: usize,
    sets_left: u32,
    descriptors_left: u32,
}

impl DescriptorPools {
    pub fn allocate(&mut self, device: &Device, kernel: &ComputeKernel) -> Result<vk::DescriptorSet> {
        let count = kernel.bindings.len() as u32;
        while self.sets_left == 0 || self.descriptors_left < count {
            if self.used_pools == self.pools.len() {
                let room = DESCRIPTORS_IN_A_POOL.max(count);
                self.pools.push((new_pool(device, room)?, room));
            }
            (self.sets_left, self.descriptors_left) = (SETS_IN_A_POOL, self.pools[self.used_pools].1);
            self.used_pools += 1;
        }
        self.sets_left -= 1;
        self.descriptors_left -= count;
        let allocate = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pools[self.used_pools - 1].0)
            .set_layouts(from_ref(&kernel.set_layout));
        // SAFETY: the pool is ours alone, and the layout is not one for push descriptors.
        Ok(unsafe { device.raw.allocate_descriptor_sets(&allocate) }.checked("vkAllocateDescriptorSets")?[0])
    }

    /// # Safety
    /// The device has finished with every set.
    pub unsafe fn reset(&mut self, device: &Device) -> Result<()> {
        for &(pool, _) in &self.pools[..self.used_pools] {
            // SAFETY: the caller's promise.
            unsafe { device.raw.reset_descriptor_pool(pool, Default::default()) }
                .checked("vkResetDescriptorPool")?;
        }
        (self.used_pools, self.sets_left, self.descriptors_left) = (0, 0, 0);
        Ok(())
    }

    pub fn handles(&self) -> impl Iterator<Item = vk::DescriptorPool> {
        self.pools.iter().map(|&(pool, _)| pool)
    }
}

fn new_pool(device: &Device, room: u32) -> Result<vk::DescriptorPool> {
    let sizes = [
        DescriptorKind::STORAGE_BUFFER,
        DescriptorKind::UNIFORM_BUFFER,
        DescriptorKind::SAMPLED_IMAGE,
        DescriptorKind::STORAGE_IMAGE,
        DescriptorKind::UNIFORM_TEXEL_BUFFER,
        DescriptorKind::STORAGE_TEXEL_BUFFER,
        DescriptorKind::SAMPLER,
    ]
    .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: room });
    let create = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_IN_A_POOL).pool_sizes(&sizes);
    // SAFETY: `create` is complete.
    unsafe { device.raw.create_descriptor_pool(&create, None) }.checked("vkCreateDescriptorPool")
}
