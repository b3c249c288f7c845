//! Loads and stores bytes and shorts of global memory through the words that hold them.
//!
//! The rest of a word may be another work-item's, so a store takes two atomics. Stores in a row that fill a word
//! are one plain store instead.

use kernel_interface::Target;
use rustc_hash::FxHashMap;

use super::memory::store_field;
use super::{Job, Shared};
use crate::Result;
use crate::builtins::{load_lanes, store_lanes};
use crate::ir::{Builder, Function, Linear, Op, Space, Type, Value};

pub fn is_needed(target: &Target) -> bool {
    !Type::I8.is_storable(target) || !Type::I16.is_storable(target)
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let word_of = whole_words(function, shared.target);
    // The operands of each store that waits for the rest of its word.
    let mut waiting: FxHashMap<Value, [Value; 2]> = FxHashMap::default();
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let ty = b.function().accessed_type(inst);
        Ok(match (inst.op, word_of.get(&value)) {
            _ if ty.is_storable(shared.target) => None,
            (Op::Load(access), _) => {
                let (address, bit) = enclosing_word(b, inst.args[0]);
                let word = load_lanes(b, address, Space::Global, 4, access.volatile, Type::I32, 1)[0];
                Some(b.cut_bits(b.shr(word, bit), 0, ty))
            }
            (Op::Store(_), None) => {
                store_part(b, [inst.args[0], inst.args[1]]);
                Some(b.tuple(&[]))
            }
            (Op::Store(_), Some(stores)) => {
                waiting.insert(value, [inst.args[0], inst.args[1]]);
                let parts: Option<Vec<_>> = stores.iter().map(|store| waiting.get(store).copied()).collect();
                parts.into_iter().for_each(|parts| store_word(b, &parts));
                Some(b.tuple(&[]))
            }
            _ => None,
        })
    })
}

/// Gives its address, and the pointer's first bit within it.
fn enclosing_word(b: &Builder, pointer: Value) -> (Value, Value) {
    let byte = b.and(b.low(pointer), 3);
    (b.offset(pointer, b.negate(byte), 1), b.shl(byte, 3))
}

fn store_part(b: &Builder, [pointer, value]: [Value; 2]) {
    let (address, bit) = enclosing_word(b, pointer);
    let cell =
        |op, operands: &[Value]| b.emit(Op::Atomic(op, Space::Global), Type::I32, &[address, operands[0]]);
    store_field(b, &cell, b.bits_of(value), bit, Type::I32);
}

/// The parts are in the order of their addresses, and fill four bytes that may or may not be one word.
fn store_word(b: &Builder, parts: &[[Value; 2]]) {
    let start = parts[0][0];
    b.branch(b.eq(b.and(b.low(start), 3), 0), |is_aligned| {
        if is_aligned {
            let values: Vec<Value> = parts.iter().map(|part| part[1]).collect();
            store_lanes(b, start, Space::Global, 4, false, &[b.join_bits(&values, Type::I32)]);
        } else {
            parts.iter().for_each(|&part| store_part(b, part));
        }
        Vec::new()
    });
}

/// For each store that fills four bytes with its neighbours, all of those in the order of their addresses.
fn whole_words(function: &Function, target: &Target) -> FxHashMap<Value, Vec<Value>> {
    let mut word_of = FxHashMap::default();
    for block in &function.blocks {
        // Stores of one type at constant distances, with no other access between them.
        let mut run: Vec<(Value, Linear)> = Vec::new();
        for &value in block.body.iter().filter(|&&value| !function[value].op.is_pure()) {
            let (inst, ty) = (&function[value], function.accessed_type(&function[value]));
            let is_short =
                matches!(inst.op, Op::Store(access) if !access.volatile) && !ty.is_storable(target);
            let place = is_short.then(|| Linear::of(function, inst.args[0]));
            let goes_on = |(first, start): &(Value, Linear)| {
                function.accessed_type(&function[*first]) == ty
                    && place.as_ref().is_some_and(|it| it.distance_from(start).is_some())
            };
            if !run.first().is_none_or(goes_on) {
                note_words(function, std::mem::take(&mut run), &mut word_of);
            }
            run.extend(place.map(|place| (value, place)));
        }
        note_words(function, run, &mut word_of);
    }
    word_of
}

fn note_words(function: &Function, run: Vec<(Value, Linear)>, word_of: &mut FxHashMap<Value, Vec<Value>>) {
    let Some((first, start)) = run.first() else { return };
    let size = function.accessed_type(&function[*first]).bytes() as i32;
    let mut stores: Vec<(i32, Value)> =
        run.iter().filter_map(|(store, at)| Some((at.distance_from(start)?, *store))).collect();
    stores.sort_unstable();
    // Two stores to one byte must keep their order.
    if stores.windows(2).any(|pair| pair[1].0.abs_diff(pair[0].0) < size as u32) {
        return;
    }
    for unbroken in stores.chunk_by(|earlier, later| earlier.0.wrapping_add(size) == later.0) {
        for word in unbroken.chunks_exact((4 / size) as usize) {
            let members: Vec<Value> = word.iter().map(|store| store.1).collect();
            word_of.extend(members.iter().map(|&store| (store, members.clone())));
        }
    }
}
