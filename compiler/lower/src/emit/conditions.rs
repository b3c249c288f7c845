//! For `Quirks::keeps_calls`: passes what each branch tests through a private array.
//!
//! In a shader with calls, the driver follows which work-items are active with a vote at each branch that it takes to
//! part them. It misplaces some of those votes, and then hangs or crashes. It takes a load from a constant index of such
//! an array for uniform, and so adds none; its back end still lets the work-items part.

use spirv::StorageClass;

use super::Emitter;
use super::writer::Id;
use crate::ir::{Input, Spv, Type};

impl Emitter<'_> {
    pub(super) fn as_if_uniform(&mut self, tested: Id, ty: Type) -> Id {
        let w = &mut self.w;
        let [zero, one, two, top_bit] = [0, 1, 2, 31].map(|number| w.word(number));
        let (word, element) = (w.scalar(Type::I32), w.scalar(ty));
        if ty == Type::Bool {
            let number = w.compute(Spv::Select, word, &[tested, one, zero]);
            let number = self.as_if_uniform(number, Type::I32);
            return self.w.compute(Spv::INotEqual, element, &[number, zero]);
        }
        // With one element, or one index for both accesses, the driver would skip the memory.
        let array = w.type_of(Spv::TypeArray, &[element, two]);
        let array =
            *self.condition_arrays.entry(ty).or_insert_with(|| w.variable(StorageClass::Private, array));
        let unforeseen = self.interface.fetch(w, Input::Unforeseen);
        let opaque_zero = w.compute(Spv::ShiftRightLogical, word, &[unforeseen, top_bit]);
        let pointer = w.pointer(StorageClass::Private, element);
        let [to, from] =
            [opaque_zero, zero].map(|index| w.compute(Spv::AccessChain, pointer, &[array, index]));
        w.code.put(Spv::Store, &[to, tested]);
        w.compute(Spv::Load, element, &[from])
    }
}
