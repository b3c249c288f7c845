//! Loads and stores at an integer address, in pieces that the device allows.

use kernel_interface::Target;
use rspirv::spirv::{Op, Scope};

use crate::ir::{Code, Type, Types, Value};
use crate::marker::{PURE, spirv_op, spirv_op_apart};

/// Vulkan's longest vector.
const MAX_LANES: u64 = 4;

/// What accesses the device's buffers allow.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub types: &'a Types,
    pub target: &'a Target,
    /// A descriptor is indexed in whole elements, so a vector must be aligned to its size.
    pub indexed: bool,
}

impl Memory<'_> {
    pub fn address_type(&self) -> Type {
        Type::Int(self.target.address_bits)
    }

    /// Whether a `ty` has a part that can be reached only inside a whole word.
    pub fn is_too_narrow(&self, ty: &Type) -> bool {
        self.types.contains(ty, &|part| self.lane_bytes(part).is_some_and(|bytes| !self.stores(bytes)))
    }

    fn stores(&self, lane_bytes: u64) -> bool {
        match lane_bytes {
            1 => self.target.int8 && self.target.storage8.storage_buffer,
            2 => self.target.int16 && self.target.storage16.storage_buffer,
            _ => true,
        }
    }

    /// `None` for all but numbers and vectors of them.
    fn lane_bytes(&self, ty: &Type) -> Option<u64> {
        let (_, lane) = ty.lanes();
        self.types.size(lane).filter(|_| matches!(lane, Type::Int(_) | Type::Float(_)))
    }
}

#[derive(Clone)]
pub struct Access {
    pub address: Value,
    /// The type that the pointer had.
    pub space: Type,
    pub align: u64,
    pub volatile: bool,
    /// What `restrict` promised, each item after a comma.
    pub metadata: String,
}

/// A pointer that the optimiser cannot merge with one that is made for another `purpose`.
pub fn pointer_for(code: &mut Code, space: &Type, address: &Value, purpose: impl std::hash::Hash) -> Value {
    let address =
        spirv_op_apart(code, Op::CopyObject, &address.ty, std::slice::from_ref(address), PURE, purpose);
    code.cast("inttoptr", &address, space)
}

impl Access {
    pub fn new(address: Value, space: &Type, align: u64) -> Self {
        Self { address, space: space.clone(), align, volatile: false, metadata: String::new() }
    }

    pub fn at(&self, code: &mut Code, offset: u64) -> Self {
        let address = code.binary("add", &self.address, offset);
        Self { address, align: 1 << (self.align | offset).trailing_zeros(), ..self.clone() }
    }

    /// The type, count and size of the pieces that a `ty` must be cut into; `None` if it needs no cutting.
    fn pieces(&self, memory: Memory, ty: &Type, lane_bytes: u64) -> Option<(Type, u64, u64)> {
        let lanes = ty.lanes().0;
        let needed = lane_bytes * if memory.indexed { lanes.next_power_of_two().min(MAX_LANES) } else { 1 };
        match lanes {
            1 if self.align < needed => {
                Some((Type::Int(self.align as u32 * 8), lane_bytes / self.align, self.align))
            }
            2.. if self.align < needed || !memory.stores(lane_bytes) => {
                Some((ty.with_lanes(1), lanes, lane_bytes))
            }
            ..=MAX_LANES => None,
            _ => Some((ty.with_lanes(MAX_LANES), lanes / MAX_LANES, MAX_LANES * lane_bytes)),
        }
    }

    fn finish(&self, code: &mut Code, ty: &Type) -> (&str, String) {
        let pointer = pointer_for(code, &self.space, &self.address, ty);
        (
            if self.volatile { "volatile " } else { "" },
            format!("{pointer}, align {}{}", self.align, self.metadata),
        )
    }

    /// The word that holds a narrow value, and the value's first bit in it.
    fn enclosing_word(&self, code: &mut Code) -> (Self, Value) {
        let (address, byte) = (code.binary("and", &self.address, -4), code.binary("and", &self.address, 3));
        let byte = code.resize(&byte, 32);
        (Self { address, align: 4, ..self.clone() }, code.binary("shl", &byte, 3))
    }

    pub fn load(&self, code: &mut Code, memory: Memory, ty: &Type) -> Option<Value> {
        let lane_bytes = memory.lane_bytes(ty)?;
        let bits = lane_bytes as u32 * 8;
        let whole = match self.pieces(memory, ty, lane_bytes) {
            None if memory.stores(lane_bytes) => {
                let (volatile, place) = self.finish(code, ty);
                return Some(code.value(ty, format_args!("load {volatile}{ty}, {place}")));
            }
            None => {
                let (word, first_bit) = self.enclosing_word(code);
                let word = word.load(code, memory, &Type::Int(32))?;
                let shifted = code.binary("lshr", &word, first_bit.text);
                code.resize(&shifted, bits)
            }
            Some((piece, count, stride)) => {
                let pieces = (0..count).map(|index| self.at(code, index * stride).load(code, memory, &piece));
                let pieces: Vec<_> = pieces.collect::<Option<_>>()?;
                if matches!(ty, Type::Vector(..)) {
                    let lanes: Vec<_> = pieces.iter().flat_map(|piece| code.lanes_of(piece)).collect();
                    return Some(code.gather(&lanes));
                }
                code.join(&pieces, bits)
            }
        };
        Some(code.with_bits(ty, &whole))
    }

    pub fn store(&self, code: &mut Code, memory: Memory, value: &Value) -> Option<()> {
        let lane_bytes = memory.lane_bytes(&value.ty)?;
        let bits = lane_bytes as u32 * 8;
        let Some((piece, count, stride)) = self.pieces(memory, &value.ty, lane_bytes) else {
            if memory.stores(lane_bytes) {
                let (volatile, place) = self.finish(code, &value.ty);
                code.line(format_args!("store {volatile}{value}, {place}"));
            } else {
                self.store_into_word(code, value, bits);
            }
            return Some(());
        };
        let pieces: Vec<_> = if matches!(value.ty, Type::Vector(..)) {
            code.lanes_of(value).chunks(piece.lanes().0 as usize).map(|lanes| code.gather(lanes)).collect()
        } else {
            let whole = code.bits_of(value, bits);
            let piece = |index| {
                let shifted = code.binary("lshr", &whole, index * stride * 8);
                code.cast("trunc", &shifted, &piece)
            };
            (0..count).map(piece).collect()
        };
        (0..)
            .zip(&pieces)
            .try_for_each(|(index, piece)| self.at(code, index * stride).store(code, memory, piece))
    }

    /// Uses atomics, since other work-items may be storing the rest of the word.
    fn store_into_word(&self, code: &mut Code, value: &Value, bits: u32) {
        let (word, first_bit) = self.enclosing_word(code);
        let pointer = pointer_for(code, &word.space, &word.address, Type::Int(32));
        let own = code.binary("shl", &Value::int(32, (1 << bits) - 1), &first_bit.text);
        let value = code.bits_of(value, bits);
        let value = code.resize(&value, 32);
        let changes = [
            (Op::AtomicAnd, code.binary("xor", &own, -1)),
            (Op::AtomicOr, code.binary("shl", &value, first_bit.text)),
        ];
        for (op, operand) in changes {
            let operands =
                [pointer.clone(), Value::int(32, Scope::Device as u32), Value::int(32, 0), operand];
            spirv_op(code, op, &Type::Int(32), &operands, "nounwind willreturn");
        }
    }
}
