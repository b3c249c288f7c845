//! Reads the instructions of `NonSemantic.ClspvReflection`.

use std::collections::HashMap;

use rspirv::dr::Instruction;
use rspirv::spirv::{Op, Word};
use toolchain::Error;

use crate::spirv::{Operands, Shader, invalid};

const KERNEL: u32 = 1;
const ARGUMENT_STORAGE_BUFFER: u32 = 3;
const ARGUMENT_WORKGROUP: u32 = 11;
const SPEC_CONSTANT_WORKGROUP_SIZE: u32 = 12;
const CONSTANT_DATA_STORAGE_BUFFER: u32 = 21;
const CONSTANT_DATA_POINTER_PUSH_CONSTANT: u32 = 36;

/// A descriptor set and a binding.
pub type Slot = (u32, u32);

#[derive(Clone, Copy, Debug)]
pub enum Parameter {
    Buffer(Slot),
    Local { spec_id: u32, element_bytes: u32 },
}

#[derive(Default)]
pub struct Reflection {
    /// By kernel name: each parameter with its position among those that clspv saw.
    pub parameters: HashMap<String, Vec<(u32, Parameter)>>,
    pub local_size_spec_ids: Option<[u32; 3]>,
    /// With no slot, they are reached by address.
    pub constants: Option<(Vec<u8>, Option<Slot>)>,
}

impl Reflection {
    pub fn read(shader: &Shader, notes: &[Instruction]) -> Result<Self, Error> {
        let strings = notes.iter().filter_map(|string| string.result_id.zip(string.text_at(0))).collect();
        let mut reader = Reader { shader, strings, kernels: HashMap::new(), reflection: Self::default() };
        for note in notes.iter().filter(|note| note.op() == Op::ExtInst) {
            reader.read(note).ok_or_else(|| invalid("its reflection cannot be read"))?;
        }
        Ok(reader.reflection)
    }
}

struct Reader<'a> {
    shader: &'a Shader,
    strings: HashMap<Word, &'a str>,
    kernels: HashMap<Word, &'a str>,
    reflection: Reflection,
}

impl Reader<'_> {
    fn read(&mut self, note: &Instruction) -> Option<()> {
        let number = |index: usize| self.shader.word(note.id_at(2 + index)?);
        let text = |index: usize| self.strings.get(&note.id_at(2 + index)?).copied();
        let slot = |index| number(index).zip(number(index + 1));
        let reflection = &mut self.reflection;
        let parameter = match note.literal_at(1)? {
            ARGUMENT_STORAGE_BUFFER => Parameter::Buffer(slot(2)?),
            ARGUMENT_WORKGROUP => Parameter::Local { spec_id: number(2)?, element_bytes: number(3)? },
            other => {
                match other {
                    KERNEL => _ = self.kernels.insert(note.result_id?, text(1)?),
                    SPEC_CONSTANT_WORKGROUP_SIZE => {
                        reflection.local_size_spec_ids = Some([number(0)?, number(1)?, number(2)?])
                    }
                    CONSTANT_DATA_STORAGE_BUFFER => {
                        reflection.constants = Some((hex::decode(text(2)?).ok()?, Some(slot(0)?)))
                    }
                    CONSTANT_DATA_POINTER_PUSH_CONSTANT => {
                        reflection.constants = Some((hex::decode(text(2)?).ok()?, None))
                    }
                    // If any other note matters, it describes a variable that is then found to have no source.
                    _ => {}
                }
                return Some(());
            }
        };
        let kernel = self.kernels.get(&note.id_at(2)?)?;
        reflection.parameters.entry((*kernel).into()).or_default().push((number(1)?, parameter));
        Some(())
    }
}
