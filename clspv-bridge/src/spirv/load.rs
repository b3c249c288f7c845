//! Reads a module with rspirv, whose own loader refuses the non-semantic instructions after the last function.

use rspirv::binary::{Consumer, ParseAction};
use rspirv::dr::{Instruction, Loader, Module, ModuleHeader};
use rspirv::spirv::{Op, Word};
use toolchain::Error;

use super::{Operands, invalid};

const HEADER_WORDS: usize = 5;

/// The module without its non-semantic instructions, and those with the strings that they name.
pub fn load(bytes: &[u8]) -> Result<(Module, Vec<Instruction>), Error> {
    let (words, []) = bytes.as_chunks() else { return Err(invalid("it is not whole words")) };
    // rspirv panics on some instructions that run past the end, and on some `OpSpecConstantOp`, of which clspv
    // writes none.
    let mut at = HEADER_WORDS;
    while let Some(first) = words.get(at).map(|&word| u32::from_le_bytes(word)) {
        if first & 0xffff == Op::SpecConstantOp as u32 {
            return Err(invalid("it computes a specialisation constant"));
        }
        at += (first as usize >> 16).max(1);
    }
    if at != words.len() {
        return Err(invalid("it is cut short, or is not SPIR-V"));
    }
    let mut sorter = Sorter { loader: Loader::new(), import: None, notes: Vec::new() };
    rspirv::binary::parse_bytes(bytes, &mut sorter).map_err(invalid)?;
    Ok((sorter.loader.module(), sorter.notes))
}

struct Sorter {
    loader: Loader,
    import: Option<Word>,
    notes: Vec<Instruction>,
}

impl Consumer for Sorter {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        match (instruction.op(), instruction.text_at(0)) {
            (Op::Extension, Some("SPV_KHR_non_semantic_info")) => {}
            (Op::ExtInstImport, Some(name)) if name.starts_with("NonSemantic.ClspvReflection") => {
                self.import = instruction.result_id;
            }
            (Op::ExtInst, _) if instruction.id_at(0) == self.import => self.notes.push(instruction),
            (Op::String, _) => self.notes.push(instruction),
            _ => return self.loader.consume_instruction(instruction),
        }
        ParseAction::Continue
    }
}
