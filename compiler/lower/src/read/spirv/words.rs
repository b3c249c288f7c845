//! The framing of a SPIR-V module.

use crate::Result;
use crate::error::{bail, ensure, error};
use crate::ir::Spv;

pub type Id = u32;

/// An instruction, with the operands that have not been read yet.
#[derive(Clone, Copy)]
pub struct Instruction<'w> {
    pub op: Spv,
    pub rest: &'w [u32],
}

/// The words after the header, in either byte order.
pub fn words_of(module: &[u8]) -> Result<Vec<u32>> {
    let (words, odd_bytes) = module.as_chunks::<4>();
    ensure!(
        odd_bytes.is_empty() && words.len() >= 5,
        Malformed,
        "{} bytes are no SPIR-V module",
        module.len()
    );
    let read = match u32::from_le_bytes(words[0]) {
        spirv::MAGIC_NUMBER => u32::from_le_bytes,
        other if other.swap_bytes() == spirv::MAGIC_NUMBER => u32::from_be_bytes,
        _ => bail!(Malformed, "the module does not start with SPIR-V's magic number"),
    };
    let [_, major, minor, _] = read(words[1]).to_be_bytes();
    ensure!(major == 1 && minor <= 6, Unsupported, "SPIR-V {major}.{minor}");
    Ok(words[5..].iter().map(|&word| read(word)).collect())
}

pub fn instructions(mut words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let mut instructions = Vec::new();
    while let Some(&first) = words.first() {
        let (length, number) = (first as usize >> 16, first & 0xffff);
        ensure!(
            (1..=words.len()).contains(&length),
            Malformed,
            "an instruction of {length} words where {} are left",
            words.len()
        );
        let op = Spv::from_u32(number)
            .ok_or_else(|| error!(Malformed, "no instruction has the opcode {number}"))?;
        instructions.push(Instruction { op, rest: &words[1..length] });
        words = &words[length..];
    }
    Ok(instructions)
}

impl Instruction<'_> {
    pub fn optional(&mut self) -> Option<u32> {
        self.rest.split_off_first().copied()
    }

    pub fn word(&mut self) -> Result<u32> {
        self.optional().ok_or_else(|| error!(Malformed, "an operand is missing"))
    }

    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        words.iter_mut().try_for_each(|word| self.word().map(|read| *word = read))?;
        Ok(words)
    }

    /// A literal of one word, or of two for more than 32 bits.
    pub fn number(&mut self, bits: u32) -> Result<u64> {
        let low = u64::from(self.word()?);
        Ok(if bits > 32 { low | u64::from(self.word()?) << 32 } else { low & u64::MAX >> (64 - bits) })
    }

    pub fn string(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        loop {
            for byte in self.word()?.to_le_bytes() {
                if byte == 0 {
                    return Ok(String::from_utf8_lossy(&bytes).into_owned());
                }
                bytes.push(byte);
            }
        }
    }
}
