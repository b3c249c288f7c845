//! How much local and private memory a kernel declares.

use std::collections::HashMap;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, StorageClass, Word};

use crate::spirv::{EntryPoint, Operands, Shader};

/// The size and alignment of each type. An array whose length is set at launch has none.
pub struct Sizes(HashMap<Word, (u64, u64)>);

impl Sizes {
    pub fn new(shader: &Shader) -> Self {
        let mut sizes = Self(HashMap::new());
        for ty in &shader.module.types_global_values {
            sizes.0.extend(ty.result_id.zip(sizes.measure(shader, ty)));
        }
        sizes
    }

    fn measure(&self, shader: &Shader, ty: &Instruction) -> Option<(u64, u64)> {
        let element = || self.0.get(&ty.id_at(0)?).copied();
        let natural = |size: u64| Some((size, size.max(1)));
        match ty.op() {
            Op::TypeBool => natural(4),
            Op::TypePointer => natural(8),
            Op::TypeInt | Op::TypeFloat => natural(u64::from(ty.literal_at(0)? / 8)),
            Op::TypeVector => {
                natural(element()?.0.checked_mul(u64::from(ty.literal_at(1)?).next_power_of_two())?)
            }
            Op::TypeArray => {
                Some((element()?.0.checked_mul(shader.constant_value(ty.id_at(1)?)?)?, element()?.1))
            }
            Op::TypeStruct => {
                let (end, align) = ty.id_operands().try_fold((0u64, 1), |(end, align), member| {
                    let (size, member_align) = *self.0.get(&member)?;
                    Some((
                        end.checked_next_multiple_of(member_align)?.checked_add(size)?,
                        member_align.max(align),
                    ))
                })?;
                Some((end.checked_next_multiple_of(align)?, align))
            }
            _ => None,
        }
    }

    pub fn of(&self, ty: Word) -> Option<u32> {
        self.0.get(&ty)?.0.try_into().ok()
    }

    /// The bytes of the variables of one storage class that an entry point reaches.
    pub fn declared(&self, shader: &Shader, entry: &EntryPoint, class: StorageClass) -> u32 {
        let inside = shader.reached_code(entry).filter(|instruction| instruction.op() == Op::Variable);
        let inside = inside.filter_map(|variable| shader.pointee(variable.result_type?));
        let outside = shader.reached_variables(entry).into_iter().filter_map(|id| shader.variable(id));
        let sizes =
            inside.chain(outside).filter(|&(found, _)| found == class).filter_map(|(_, ty)| self.0.get(&ty));
        sizes.fold(0u64, |total, &(size, _)| total.saturating_add(size)).try_into().unwrap_or(u32::MAX)
    }
}
