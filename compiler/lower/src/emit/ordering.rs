//! The operands that say who sees an access, and when.
//!
//! Under the Vulkan memory model every access that another work-item may share is marked so, and each fence makes
//! such writes available and visible. Under the older model only the declaration of memory can make it coherent.

use spirv::{ImageOperands, MemoryAccess, MemorySemantics, Scope};

use super::Emitter;
use crate::ir::{Access, Fence, Space, Spv};

impl Emitter<'_> {
    pub(super) fn global_operands(&mut self, op: Spv, access: Access) -> Vec<u32> {
        let shared_in = (!access.is_read_only).then_some(Scope::Device);
        self.memory_operands(op, access.volatile, shared_in, self.target.addresses.then_some(access.align))
    }

    pub(super) fn element_operands(&mut self, op: Spv, array: u32, volatile: bool) -> Vec<u32> {
        let is_local = self.arrays[array as usize].space == Space::Local;
        self.memory_operands(op, volatile, is_local.then_some(Scope::Workgroup), None)
    }

    fn memory_operands(
        &mut self,
        op: Spv,
        volatile: bool,
        shared_in: Option<Scope>,
        align: Option<u32>,
    ) -> Vec<u32> {
        let shared_in = shared_in.filter(|_| self.uses_memory_model);
        let coherent_in = shared_in.filter(|_| volatile).map(|scope| self.w.word(scope as u32));
        let at_once = if op == Spv::Load {
            MemoryAccess::MAKE_POINTER_VISIBLE
        } else {
            MemoryAccess::MAKE_POINTER_AVAILABLE
        };
        let mut flags = MemoryAccess::empty();
        flags.set(MemoryAccess::VOLATILE, volatile);
        flags.set(MemoryAccess::ALIGNED, align.is_some());
        flags.set(MemoryAccess::NON_PRIVATE_POINTER, shared_in.is_some());
        flags.set(at_once, coherent_in.is_some());
        let flags = (!flags.is_empty()).then_some(flags.bits());
        [flags, align, coherent_in].into_iter().flatten().collect()
    }

    /// For a storage image.
    pub(super) fn texel_operands(&self) -> Vec<u32> {
        Vec::from_iter(self.uses_memory_model.then_some(ImageOperands::NON_PRIVATE_TEXEL.bits()))
    }

    pub(super) fn semantics(&self, fence: Fence) -> u32 {
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, fence.local);
        semantics.set(MemorySemantics::UNIFORM_MEMORY, fence.global);
        semantics.set(MemorySemantics::IMAGE_MEMORY, fence.image);
        if !semantics.is_empty() {
            semantics |= MemorySemantics::ACQUIRE_RELEASE;
            semantics
                .set(MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE, self.uses_memory_model);
        }
        semantics.bits()
    }
}
