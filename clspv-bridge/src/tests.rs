//! Damaged output of clspv must give an error, and never a panic.

use kernel_interface::{Executable, Target};
use rspirv::spirv::Op;
use toolchain::process::Limits;
use toolchain::{Error, Options, Scratch};

use crate::prepare::Program;
use crate::{Strategy, back_end, compile, interface};

/// Its reflection has each note that is read: a buffer, a `local` argument, the local size, and constants.
const SOURCE: &[u8] = b"constant int table[] = {3, 1, 4};
    kernel void k(global int *out, local int *shared, int n) { shared[n] = table[n]; *out = shared[1]; }";

/// The module's words, and what reads them.
fn real_output(strategy: Strategy) -> (Vec<u32>, impl Fn(&[u32]) -> Result<Executable, Error>) {
    let target = Target {
        spirv_minor: 5,
        addresses: true,
        address_bits: 64,
        int64: true,
        variable_pointers: true,
        variable_pointers_storage_buffer: true,
        max_push_constant_bytes: 128,
        ..Target::default()
    };
    let (unit, _) = compile(SOURCE, &Options::default(), &[], &target).unwrap();
    let mut program = Program::new(&[&unit], &target, |_| Ok(None)).unwrap();
    let bytes = back_end(&mut program, strategy, Limits::from_settings(), &target, &Scratch::new().unwrap());
    let words = bytes.unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let read = move |words: &[u32]| {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        interface::executable(&bytes, program.outline.clone(), strategy, &target).map_err(Error::from)
    };
    (words, read)
}

const FLAT_ADDRESSES: Strategy = Strategy { addresses: true, flat: true, generic: false };

#[test]
fn no_changed_word_makes_the_reader_panic() {
    let descriptors = [true, false].map(|flat| Strategy { addresses: false, flat, generic: false });
    for strategy in [FLAT_ADDRESSES].into_iter().chain(descriptors) {
        let (words, read) = real_output(strategy);
        read(&words).unwrap();
        let mut causes = String::new();
        for (at, &word) in words.iter().enumerate() {
            for changed in [0, u32::MAX, word.wrapping_add(1), word.wrapping_sub(1), word ^ 1 << 16] {
                let mut damaged = words.clone();
                damaged[at] = changed;
                causes.extend(read(&damaged).err().map(|error| error.log));
            }
        }
        assert!(causes.contains("its reflection cannot be read"), "{strategy}");
    }
}

/// rspirv's parser panics on these.
#[test]
fn an_overlong_instruction_or_a_computed_constant_is_refused() {
    let (words, read) = real_output(FLAT_ADDRESSES);
    let cause = |ending: &[u32]| read(&[&words, ending].concat()).unwrap_err().log;
    assert!(cause(&[9 << 16 | Op::String as u32, 1, 0x6161_6161]).contains("cut short"));
    let computed = [5 << 16 | Op::SpecConstantOp as u32, 1, 2, Op::Constant as u32, 0];
    assert!(cause(&computed).contains("specialisation constant"));
}
