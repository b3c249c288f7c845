//! What can be learnt of a stored shader in one walk over its instructions.

use std::collections::HashMap;
use std::ffi::CStr;

use spirv::{Decoration, ExecutionModel, Op};

pub struct ShaderOutline<'a> {
    /// Each compute entry point's name, with the variables that it lists.
    entry_points: HashMap<Vec<u8>, &'a [u32]>,
    bindings: HashMap<u32, u32>,
}

impl<'a> ShaderOutline<'a> {
    /// `None` unless the words are a header and then whole, known instructions up to a function's end.
    pub fn read(shader: &'a [u32], newest_minor: u32) -> Option<Self> {
        let (&[magic, version, _, _, _], mut rest) = shader.split_first_chunk()?;
        if magic != spirv::MAGIC_NUMBER || !(0..=newest_minor).any(|minor| version == 1 << 16 | minor << 8) {
            return None;
        }
        let mut outline = Self { entry_points: HashMap::new(), bindings: HashMap::new() };
        let mut last = Op::Nop;
        while let Some(&first) = rest.first() {
            let operands = rest.split_off(..(first >> 16) as usize)?.get(1..)?;
            last = Op::from_u32(first & 0xffff)?;
            match (last, operands) {
                (Op::EntryPoint, [model, _, name @ ..]) if *model == ExecutionModel::GLCompute as u32 => {
                    let bytes: Vec<u8> = name.iter().flat_map(|word| word.to_le_bytes()).collect();
                    let text = CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes();
                    outline.entry_points.insert(text.into(), &name[text.len() / 4 + 1..]);
                }
                (Op::Decorate, &[variable, what, binding]) if what == Decoration::Binding as u32 => {
                    outline.bindings.insert(variable, binding);
                }
                (Op::Decorate, &[_, what, set]) if set != 0 && what == Decoration::DescriptorSet as u32 => {
                    return None;
                }
                _ => {}
            }
        }
        (last == Op::FunctionEnd).then_some(outline)
    }

    /// `None` if there is no such entry point. Before SPIR-V 1.4 an entry point lists none of its bindings.
    pub fn bindings_of(&self, entry_point: &str) -> Option<impl Iterator<Item = u32>> {
        let variables = self.entry_points.get(entry_point.as_bytes())?;
        Some(variables.iter().filter_map(|variable| self.bindings.get(variable).copied()))
    }
}
