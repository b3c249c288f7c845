//! `cl_intel_subgroups`, and its forms for other widths.

use super::group::{self, lane_id};
use super::work_item::max_sub_group_size;
use super::{Call, Context, Expansion, load_lanes, nothing, store_lanes};
use crate::Result;
use crate::error::ensure;
use crate::ir::{Builder, Glsl, ImageOp, Integers, Op, Spv, Type, Value};

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let Some(name) = call.name.strip_prefix("intel_sub_group_") else { return Ok(None) };
    let can_shuffle = context.target.sub_groups.is_some_and(|sub_groups| sub_groups.shuffle);
    ensure!(can_shuffle, Unsupported, "`{}` on a device without sub-groups", call.name);
    context.module.uses_intel_sub_groups = true;
    let (lane, size) = (lane_id(b), max_sub_group_size(b));
    let place = |index: usize, ty: Type| {
        Ok::<_, crate::Error>(b.offset(call.scalar(0)?, b.add(lane, b.mul(size, index as u64)), ty.bytes()))
    };
    match (name, call.args.len()) {
        ("shuffle_down" | "shuffle_up", _) => {
            // An index into the first operand's lanes followed by the second's.
            let delta = b.low(call.scalar(2)?);
            let index =
                if name == "shuffle_down" { b.add(lane, delta) } else { b.sub(b.add(lane, size), delta) };
            let is_first = b.below(index, size);
            let source = b.select(is_first, index, b.sub(index, size));
            call.map(|[first, second]| {
                b.select(is_first, shuffle(b, first, source), shuffle(b, second, source))
            })
        }
        (_, 1) if name.starts_with("block_read") => {
            let (ty, space) = (call.result, call.arg(0)?.space);
            let load = |index| Ok(load_lanes(b, place(index, ty)?, space, ty.bytes(), false, ty, 1)[0]);
            (0..call.result_lanes).map(load).collect::<Result<_>>().map(Some)
        }
        (_, 2) if name.starts_with("block_write") => {
            for (index, &value) in call.lanes(1)?.iter().enumerate() {
                let ty = b.ty(value);
                store_lanes(b, place(index, ty)?, call.arg(0)?.space, ty.bytes(), false, &[value]);
            }
            nothing()
        }
        _ if name.starts_with("block_read") => {
            let block = ImageBlock::new(b, call)?;
            Ok(Some((0..call.result_lanes as u64).map(|row| block.read(row, call.result)).collect()))
        }
        _ if name.starts_with("block_write") => {
            let block = ImageBlock::new(b, call)?;
            (0..).zip(call.lanes(2)?).for_each(|(row, &value)| block.write(row, value));
            nothing()
        }
        _ => group::expand(context, b, &Call { name: &call.name["intel_".len()..], ..call.clone() }),
    }
}

fn shuffle(b: &Builder, value: Value, source: Value) -> Value {
    b.emit(Op::SubGroup(Spv::GroupNonUniformShuffle, None), b.ty(value), &[value, source])
}

/// Rows of an image as plain bytes. Texels have one, two or four.
struct ImageBlock<'a, 'f> {
    b: &'a Builder<'f>,
    image: Value,
    /// The first is in bytes.
    corner: [Value; 2],
    size: [Value; 2],
    texel_bytes: Value,
}

impl<'a, 'f> ImageBlock<'a, 'f> {
    fn new(b: &'a Builder<'f>, call: &Call) -> Result<Self> {
        let (image, corner) = (call.scalar(0)?, call.lanes(1)?);
        ensure!(corner.len() == 2, Malformed, "a block of an image needs two coordinates");
        let size = b.emit_lanes(Op::Image(ImageOp::Size), Type::I32, 4, &[image]);
        let texel_bytes = b.emit(Op::Image(ImageOp::TexelBytes), Type::I32, &[image]);
        Ok(Self { b, image, corner: [corner[0], corner[1]], size: [size[0], size[1]], texel_bytes })
    }

    /// The column of the texel that holds a byte, and the byte's place in it.
    fn locate(&self, byte: Value) -> (Value, Value) {
        let b = self.b;
        (b.sar(byte, b.shr(self.texel_bytes, 1)), b.and(byte, b.sub(self.texel_bytes, 1)))
    }

    fn first_byte(&self, ty: Type) -> Value {
        self.b.add(self.corner[0], self.b.mul(lane_id(self.b), ty.bytes()))
    }

    fn read(&self, row: u64, ty: Type) -> Value {
        let b = self.b;
        let clamp =
            |at, axis: usize| b.glsl2(Glsl::SMin, b.glsl2(Glsl::SMax, at, 0), b.sub(self.size[axis], 1));
        let (first, y) = (self.first_byte(ty), clamp(b.add(self.corner[1], row), 1));
        let from_byte = |byte: u64| {
            let (x, inside) = self.locate(b.add(first, byte));
            let texel = b.emit_lanes(
                Op::Image(ImageOp::Read(Integers::Bits)),
                Type::I32,
                4,
                &[self.image, clamp(x, 0), y],
            );
            b.shr(texel[0], b.shl(inside, 3))
        };
        let is_in_one_texel = b.not(b.above(b.add(self.locate(first).1, ty.bytes()), self.texel_bytes));
        let read = |at_once| match at_once {
            true => vec![b.bitcast(b.unsigned(from_byte(0), ty.as_int()), ty)],
            false => {
                let bytes: Vec<_> =
                    (0..ty.bytes()).map(|byte| b.unsigned(from_byte(byte), Type::I8)).collect();
                vec![b.join_bits(&bytes, ty)]
            }
        };
        b.branch(is_in_one_texel, read)[0]
    }

    /// A row starts at a whole word, so neighbours with less than a word each have the first of them write it.
    fn write(&self, row: u64, value: Value) {
        let (b, ty) = (self.b, self.b.ty(value));
        let (lane, sharers) = (lane_id(b), (4 / ty.bytes()).max(1));
        let words: Vec<Value> = if sharers > 1 {
            let pieces: Vec<_> = (0..sharers).map(|next| shuffle(b, value, b.or(lane, next))).collect();
            vec![b.join_bits(&pieces, Type::I32)]
        } else {
            (0..ty.bytes()).step_by(4).map(|from| b.cut_bits(value, from, Type::I32)).collect()
        };
        let y = b.add(self.corner[1], row);
        let writes = b.and(b.eq(b.and(lane, sharers - 1), 0), b.below(y, self.size[1]));
        let mask = b.shr(b.word(u64::MAX), b.sub(b.word(32), b.shl(self.texel_bytes, 3)));
        for (start, word) in (0u64..).step_by(4).zip(words) {
            b.count(b.word(0), b.word(4), self.texel_bytes, |byte| {
                let x = self.locate(b.add(b.add(self.first_byte(ty), start), byte)).0;
                let bits = b.and(b.shr(word, b.shl(byte, 3)), mask);
                b.when(b.and(writes, b.below(x, self.size[0])), || {
                    let args = [self.image, x, y, bits, bits, bits, bits];
                    b.emit(Op::Image(ImageOp::Write(Integers::Bits)), Type::Void, &args);
                });
            });
        }
    }
}
