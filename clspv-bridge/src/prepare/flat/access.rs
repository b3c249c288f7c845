//! Loads and stores at an integer address, in pieces that Vulkan allows.

use rspirv::spirv::Op;

use crate::ir::{Code, Type, Types, Value};
use crate::marker::{PURE, spirv_op_apart};

/// Vulkan's longest vector.
const MAX_LANES: u64 = 4;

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
    fn pieces(&self, ty: &Type, lane_bytes: u64) -> Option<(Type, u64, u64)> {
        match (ty.lanes().0, self.align < lane_bytes) {
            (1, true) => Some((Type::Int(self.align as u32 * 8), lane_bytes / self.align, self.align)),
            (lanes, true) => Some((ty.with_lanes(1), lanes, lane_bytes)),
            (..=MAX_LANES, false) => None,
            (lanes, false) => Some((ty.with_lanes(MAX_LANES), lanes / MAX_LANES, MAX_LANES * lane_bytes)),
        }
    }

    fn finish(&self, code: &mut Code, ty: &Type) -> (&str, String) {
        let pointer = pointer_for(code, &self.space, &self.address, ty);
        (
            if self.volatile { "volatile " } else { "" },
            format!("{pointer}, align {}{}", self.align, self.metadata),
        )
    }

    pub fn load(&self, code: &mut Code, types: &Types, ty: &Type) -> Option<Value> {
        let lane_bytes = lane_bytes(types, ty)?;
        let Some((piece, count, stride)) = self.pieces(ty, lane_bytes) else {
            let (volatile, place) = self.finish(code, ty);
            return Some(code.value(ty, format_args!("load {volatile}{ty}, {place}")));
        };
        let pieces = (0..count).map(|index| self.at(code, index * stride).load(code, types, &piece));
        let pieces: Vec<_> = pieces.collect::<Option<_>>()?;
        if matches!(ty, Type::Vector(..)) {
            let lanes: Vec<_> = pieces.iter().flat_map(|piece| code.lanes_of(piece)).collect();
            return Some(code.gather(&lanes));
        }
        let bits = lane_bytes as u32 * 8;
        let whole = (0..).zip(&pieces).fold(Value::int(bits, 0), |whole, (index, piece)| {
            let piece = code.resize(piece, bits);
            let piece = code.binary("shl", &piece, index * stride * 8);
            code.binary("or", &whole, piece.text)
        });
        Some(code.with_bits(ty, &whole))
    }

    pub fn store(&self, code: &mut Code, types: &Types, value: &Value) -> Option<()> {
        let lane_bytes = lane_bytes(types, &value.ty)?;
        let Some((piece, count, stride)) = self.pieces(&value.ty, lane_bytes) else {
            let (volatile, place) = self.finish(code, &value.ty);
            code.line(format_args!("store {volatile}{value}, {place}"));
            return Some(());
        };
        let pieces: Vec<_> = if matches!(value.ty, Type::Vector(..)) {
            code.lanes_of(value).chunks(piece.lanes().0 as usize).map(|lanes| code.gather(lanes)).collect()
        } else {
            let whole = code.bits_of(value, lane_bytes as u32 * 8);
            let piece = |index| {
                let shifted = code.binary("lshr", &whole, index * stride * 8);
                code.cast("trunc", &shifted, &piece)
            };
            (0..count).map(piece).collect()
        };
        (0..)
            .zip(&pieces)
            .try_for_each(|(index, piece)| self.at(code, index * stride).store(code, types, piece))
    }
}

/// `None` for all but numbers and vectors of them.
fn lane_bytes(types: &Types, ty: &Type) -> Option<u64> {
    let (_, lane) = ty.lanes();
    types.size(lane).filter(|_| matches!(lane, Type::Int(_) | Type::Float(_)))
}
