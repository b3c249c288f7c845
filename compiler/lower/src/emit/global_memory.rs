//! Writes accesses to global memory, by address or through a descriptor.

use kernel_interface::Resource;
use spirv::{Capability, Decoration, StorageClass};

use super::Emitter;
use super::writer::Id;
use crate::ir::{Access, Inst, Op, Spv, Type};

/// What an access takes memory for. A descriptor has a variable for each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct View {
    pub ty: Type,
    pub lanes: u8,
    pub sharing: Sharing,
}

/// The decorations of the memory.
pub type Sharing = &'static [Decoration];

const READ_ONLY: Sharing = &[Decoration::NonWritable, Decoration::Restrict];

impl Emitter<'_> {
    /// The `Volatile` operand of a load or store does not make it coherent.
    pub(super) fn volatile_sharing(&self) -> Sharing {
        if self.uses_memory_model { &[] } else { &[Decoration::Coherent, Decoration::Volatile] }
    }

    fn view(&self, access: Access, ty: Type) -> View {
        let sharing = match access {
            Access { volatile: true, .. } => self.volatile_sharing(),
            Access { is_read_only: true, .. } => READ_ONLY,
            _ => &[],
        };
        View { ty: access.held_as.unwrap_or(ty), lanes: access.lanes, sharing }
    }

    pub(super) fn load(&mut self, inst: &Inst, access: Access, place: Id) -> Id {
        let view = self.view(access, inst.ty);
        let (pointer, ty) = (self.pointer(inst, place, view), self.w.vector(view.ty, view.lanes.into()));
        let operands = self.global_operands(Spv::Load, access);
        let loaded = self.w.compute(Spv::Load, ty, &[vec![pointer], operands].concat());
        if access.held_as.is_some() { self.convert(loaded, inst.ty) } else { loaded }
    }

    pub(super) fn store(&mut self, inst: &Inst, access: Access, place: Id, lanes: &[Id]) -> Id {
        let view = self.view(access, self.function.accessed_type(inst));
        let pointer = self.pointer(inst, place, view);
        let value = if access.held_as.is_some() {
            self.convert(lanes[0], view.ty)
        } else {
            self.w.compose(view.ty, lanes)
        };
        let operands = self.global_operands(Spv::Store, access);
        self.effect(Spv::Store, &[vec![pointer, value], operands].concat())
    }

    fn convert(&mut self, value: Id, to: Type) -> Id {
        let to = self.w.scalar(to);
        self.w.compute(Spv::UConvert, to, &[value])
    }

    /// `place` holds the instruction's first operand.
    pub(super) fn pointer(&mut self, inst: &Inst, place: Id, view: View) -> Id {
        match view.ty.bytes() {
            1 => self.w.need(Capability::StorageBuffer8BitAccess),
            2 => self.w.need(Capability::StorageBuffer16BitAccess),
            _ => {}
        }
        match self.function[inst.args[0]].op {
            Op::AtElement(resource) => self.element_of_descriptor(resource, place, view),
            Op::AtAddress => self.at_address(Spv::Bitcast, place, view),
            _ => self.at_address(Spv::ConvertUToPtr, place, view),
        }
    }

    fn at_address(&mut self, conversion: Spv, address: Id, view: View) -> Id {
        let pointee = self.w.vector(view.ty, view.lanes.into());
        let pointer = self.w.pointer(StorageClass::PhysicalStorageBuffer, pointee);
        if view.sharing.is_empty() {
            return self.w.compute(conversion, pointer, &[address]);
        }
        let (block, first) = (self.w.decorated_block(pointee, view.sharing), self.w.word(0));
        let to_block = self.w.pointer(StorageClass::PhysicalStorageBuffer, block);
        let block = self.w.compute(conversion, to_block, &[address]);
        self.w.compute(Spv::AccessChain, pointer, &[block, first])
    }

    fn element_of_descriptor(&mut self, resource: Resource, index: Id, view: View) -> Id {
        let (w, class) = (&mut self.w, StorageClass::StorageBuffer);
        let element = w.vector(view.ty, view.lanes.into());
        let variable = *self.views.entry((resource, view)).or_insert_with(|| {
            let block = w.array_block(element, view.ty.bytes() as u32 * u32::from(view.lanes));
            let variable = w.variable(class, block);
            // Two arguments may be one buffer.
            let aliased = (view.sharing != READ_ONLY).then_some(&Decoration::Aliased);
            view.sharing.iter().chain(aliased).for_each(|&decoration| w.decorate(variable, decoration, &[]));
            self.interface.bind_shared(w, variable, resource);
            variable
        });
        let (pointer, first) = (w.pointer(class, element), w.word(0));
        w.compute(Spv::AccessChain, pointer, &[variable, first, index])
    }
}
