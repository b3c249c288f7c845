//! Loads, stores, copies and reinterpretations of values of any shape.

use std::rc::Rc;

use super::shape::{Kind, Shape};
use crate::Result;
use crate::builtins::{load_lanes, store_lanes};
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, Space, Type, Value};

/// A copy or fill of more pieces than this is a loop, which keeps a private variable out of registers.
const UNROLLED_PIECES: u64 = 64;

#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub space: Space,
    pub align: u64,
    pub volatile: bool,
}

impl Place {
    pub fn private(pointer: Value, align: u64) -> Self {
        Self { pointer, space: Space::Private, align, volatile: false }
    }

    fn moved(self, b: &Builder, index: Value, scale: u64) -> Self {
        let step = b.known(index).map_or(scale, |index| index.wrapping_mul(scale));
        let align = 1 << (self.align | step | 128).trailing_zeros();
        Self { pointer: b.offset(self.pointer, index, scale), align, ..self }
    }

    fn at(self, b: &Builder, offset: u64) -> Self {
        self.moved(b, b.long(offset), 1)
    }

    fn read(self, b: &Builder, ty: Type, count: usize) -> Vec<Value> {
        load_lanes(b, self.pointer, self.space, self.align, self.volatile, ty, count)
    }

    fn write(self, b: &Builder, lanes: &[Value]) {
        store_lanes(b, self.pointer, self.space, self.align, self.volatile, lanes);
    }

    pub fn load(self, b: &Builder, shape: &Shape) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        shape.for_each_part(0, &mut |part, offset| {
            let place = self.at(b, offset);
            values.extend(match odd_pieces(part) {
                None => place.read(b, part.lane_type(), part.scalars as usize),
                Some(pieces) => {
                    regroup(b, &place.read(b, pieces[0].0, pieces.len()), &pieces, &part.fields())
                }
            });
        })?;
        Ok(values)
    }

    pub fn store(self, b: &Builder, shape: &Shape, mut values: &[Value]) -> Result<()> {
        ensure!(values.len() as u64 == shape.scalars, Malformed, "a stored value does not fit its type");
        shape.for_each_part(0, &mut |part, offset| {
            let lanes;
            (lanes, values) = values.split_at(part.scalars as usize);
            match odd_pieces(part) {
                None => self.at(b, offset).write(b, lanes),
                Some(pieces) => self.at(b, offset).write(b, &regroup(b, lanes, &part.fields(), &pieces)),
            }
        })
    }

    /// The ranges may overlap only if `overlapping`.
    pub fn copy_from(self, b: &Builder, source: Self, bytes: Value, overlapping: bool) {
        let bytes = b.unsigned(bytes, Type::I64);
        let (ty, count) = pieces(b, bytes, self.align | source.align);
        if let Some(count @ ..=UNROLLED_PIECES) = b.known(count) {
            return self.write(b, &source.read(b, ty, count as usize));
        }
        let backwards = if overlapping { b.above(self.pointer, source.pointer) } else { b.boolean(false) };
        b.count(b.long(0), count, 1, |index| {
            let index = b.select(backwards, b.sub(b.sub(count, index), 1), index);
            let piece = source.moved(b, index, ty.bytes()).read(b, ty, 1);
            self.moved(b, index, ty.bytes()).write(b, &piece);
        });
    }

    pub fn fill(self, b: &Builder, byte: Value, bytes: Value) {
        let (ty, count) = pieces(b, b.unsigned(bytes, Type::I64), self.align);
        let piece = b.mul(b.unsigned(byte, ty), 0x0101_0101);
        match b.known(count) {
            Some(count @ ..=UNROLLED_PIECES) => self.write(b, &vec![piece; count as usize]),
            _ => b.count(b.long(0), count, 1, |index| self.moved(b, index, ty.bytes()).write(b, &[piece])),
        }
    }

    /// A private copy, for an argument that is passed by value.
    pub fn duplicate(self, b: &Builder, shape: &Shape) -> Value {
        let copy = Self::private(b.private(shape.size, self.align), self.align);
        copy.copy_from(b, self, b.long(shape.size), false);
        copy.pointer
    }
}

/// The widest type, up to a word, that a range can be cut into, and how many there are.
fn pieces(b: &Builder, bytes: Value, align: u64) -> (Type, Value) {
    let shift = (b.known(bytes).unwrap_or(1) | align | 4).trailing_zeros();
    (Type::int_of_bytes(1 << shift), b.shr(bytes, u64::from(shift)))
}

/// How memory holds a scalar or vector whose lanes do not fill their types.
fn odd_pieces(shape: &Shape) -> Option<Vec<(Type, u32)>> {
    let (ty, bits) = (shape.lane_type(), shape.lane_bits());
    if ty != Type::Bool && bits.is_multiple_of(ty.bits()) {
        return None;
    }
    let bytes = (u64::from(bits) * shape.lane_count() as u64).div_ceil(8);
    let piece = Type::int_of_bytes(1 << (bytes | 4).trailing_zeros());
    Some(vec![(piece, piece.bits()); (bytes / piece.bytes()) as usize])
}

/// Reads one row of little-endian fields as another. Bits that are lacking are zero.
pub fn regroup(b: &Builder, values: &[Value], from: &[(Type, u32)], to: &[(Type, u32)]) -> Vec<Value> {
    let mut sources = values.iter().zip(from).map(|(&value, field)| (value, field.1)).peekable();
    let mut used = 0;
    let mut next = |&(ty, bits): &(Type, u32)| {
        let (mut whole, mut filled) = (b.constant(ty.as_int(), 0), 0);
        while filled < bits
            && let Some(&(source, source_bits)) = sources.peek()
        {
            let source =
                if b.ty(source) == Type::Bool { b.unsigned(source, Type::I8) } else { b.bits_of(source) };
            whole = b
                .or(whole, b.shl(b.unsigned(b.shr(source, u64::from(used)), ty.as_int()), u64::from(filled)));
            let taken = (source_bits - used).min(bits - filled);
            (filled, used) = (filled + taken, (used + taken) % source_bits);
            sources.next_if(|_| used == 0);
        }
        let whole = b.and(whole, u64::MAX >> (64 - bits));
        if ty == Type::Bool { b.unsigned(whole, ty) } else { b.bitcast(whole, ty) }
    };
    to.iter().map(&mut next).collect()
}

pub fn reinterpret(b: &Builder, values: &[Value], from: &Shape, to: &Shape) -> Result<Vec<Value>> {
    let bits = |shape: &Shape| shape.lane_bits() as usize * shape.lane_count();
    let are_numbers = from.lane_type() != Type::Void && to.lane_type() != Type::Void;
    ensure!(are_numbers && bits(from) == bits(to), Malformed, "a bit cast between types of different sizes");
    Ok(regroup(b, values, &from.fields(), &to.fields()))
}

/// Moves a pointer to a composite so that it points to one of its members.
pub fn step_into(b: &Builder, pointer: Value, shape: &Shape, index: Value) -> Result<(Value, Rc<Shape>)> {
    match &shape.kind {
        Kind::Array(element, _) | Kind::Vector(element, _) => {
            Ok((b.offset(pointer, index, element.size), element.clone()))
        }
        Kind::Struct(_) => {
            let index =
                b.known(index).ok_or_else(|| error!(Malformed, "an index into a struct is not constant"))?;
            let member = shape.member(index)?;
            Ok((b.offset_bytes(pointer, member.offset), member.shape))
        }
        _ => bail!(Malformed, "an index into something that is not a composite"),
    }
}

pub fn zeros(b: &Builder, shape: &Shape) -> Result<Vec<Value>> {
    Ok(shape.types()?.into_iter().map(|ty| b.constant(ty, 0)).collect())
}
