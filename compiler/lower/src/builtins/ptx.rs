//! The few lines of NVIDIA's assembly that OpenCL programs put inline when they see its name.

use spirv::Scope;

use super::group::lane_id;
use super::{Argument, Context, Order, atomic, fence_of_flags, multiply_high};
use crate::Result;
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, Glsl, Op, Space, Spv, Type, Value};

/// The operands of one `asm` statement: its outputs, and then its inputs.
struct Registers<'a, 'f> {
    b: &'a Builder<'f>,
    values: Vec<Value>,
}

/// `text` and `constraints` are as LLVM writes them. Gives the outputs.
pub fn inline_assembly(
    context: &mut Context,
    b: &Builder,
    text: &str,
    constraints: &str,
    inputs: Vec<Argument>,
    outputs: &[Type],
) -> Result<Vec<Value>> {
    let are_scalars = inputs.iter().all(|input| input.lanes.len() == 1) && !constraints.contains('*');
    ensure!(are_scalars, Unsupported, "inline assembly on vectors or on memory");
    let mut values: Vec<Value> = outputs.iter().map(|&ty| b.constant(ty, 0)).collect();
    for (input, constraint) in inputs.iter().zip(constraints.split(',').skip(outputs.len())) {
        values.push(input.lanes[0]);
        // An operand that is both read and written.
        if let Some(tied) = constraint.parse::<usize>().ok().filter(|&tied| tied < outputs.len()) {
            values[tied] = fit(b, input.lanes[0], outputs[tied]);
        }
    }
    let mut registers = Registers { b, values };
    let lines = text
        .split(';')
        .map(|line| line.trim().trim_start_matches("$(").trim())
        .filter(|line| !matches!(*line, "" | "$)"));
    for line in lines {
        registers
            .run(context, line)
            .map_err(|error| error.within(format_args!("the inline assembly `{line}`")))?;
    }
    Ok(registers.values[..outputs.len()].to_vec())
}

fn fit(b: &Builder, value: Value, ty: Type) -> Value {
    b.bitcast(b.unsigned(b.bits_of(value), ty.as_int()), ty)
}

impl Registers<'_, '_> {
    fn index(&self, operand: &str) -> Option<usize> {
        operand.strip_prefix('$')?.parse().ok().filter(|&index| index < self.values.len())
    }

    fn get(&self, operand: &str, ty: Type) -> Result<Value> {
        let digits = operand.trim_end_matches(['u', 'U']);
        let number = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => digits.parse(),
        };
        let value = match (self.index(operand), number) {
            (Some(index), _) => self.values[index],
            (_, Ok(number)) => self.b.long(number as u64),
            _ if operand == "%laneid" => lane_id(self.b),
            _ => bail!(Unsupported, "the operand `{operand}`"),
        };
        Ok(fit(self.b, value, ty))
    }

    fn set(&mut self, operand: &str, value: Value) -> Result<()> {
        let index = self.index(operand).ok_or_else(|| error!(Unsupported, "the destination `{operand}`"))?;
        self.values[index] = fit(self.b, value, self.b.ty(self.values[index]));
        Ok(())
    }

    fn run(&mut self, context: &mut Context, line: &str) -> Result<()> {
        let b = self.b;
        let (opcode, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let opcode: Vec<&str> = opcode.split('.').collect();
        // LLVM spells braces `$(` and `$)`.
        let unpacks = rest.trim_start().starts_with(['{']) || rest.trim_start().starts_with("$(");
        let rest = rest.replace("$(", "").replace("$)", "").replace(['[', ']', '{', '}'], "");
        let operands: Vec<&str> = rest.split(',').map(str::trim).collect();
        let (word, long) = (|operand| self.get(operand, Type::I32), |operand| self.get(operand, Type::I64));
        let add_float = |pointer, value, bits: &str| {
            let ty = if bits == "f32" { Type::F32 } else { Type::F64 };
            let place = (long(pointer)?, Space::Global);
            Result::Ok(atomic(b, Spv::AtomicFAddEXT, place, &[self.get(value, ty)?], ty, Order::RELAXED))
        };
        let has_sub_groups = context.target.sub_groups.is_some_and(|sub_groups| sub_groups.shuffle);
        let result = match (&opcode[..], &operands[..]) {
            (["mov", "b64"], &[low, high, whole]) if unpacks => {
                let whole = long(whole)?;
                return self.set(low, whole).and(self.set(high, b.shr(whole, 32)));
            }
            (["mov", "b64"], &[_, low, high]) => b.join_bits(&[word(low)?, word(high)?], Type::I64),
            (["mov", _], &[_, from]) => long(from)?,
            (["mul", "hi", sign @ ("u32" | "s32")], &[_, x, y]) => {
                multiply_high(b, word(x)?, word(y)?, *sign == "s32")
            }
            (["lop3", "b32"], &[_, x, y, z, table]) => {
                by_table(b, [word(z)?, word(y)?, word(x)?], word(table)?)
            }
            (["prmt", "b32"], &[_, low, high, selectors]) => {
                pick_bytes(b, b.join_bits(&[word(low)?, word(high)?], Type::I64), word(selectors)?)
            }
            (["shf", side @ ("l" | "r"), mode @ ("wrap" | "clamp"), "b32"], &[_, low, high, count]) => {
                let count = if *mode == "wrap" {
                    b.and(word(count)?, 31)
                } else {
                    b.glsl2(Glsl::UMin, word(count)?, 32)
                };
                let right = if *side == "r" { count } else { b.sub(b.word(32), count) };
                b.shr(b.join_bits(&[word(low)?, word(high)?], Type::I64), b.unsigned(right, Type::I64))
            }
            (["bfe", "u32"], &[_, x, start, length]) => {
                let bounded = |count| b.unsigned(b.glsl2(Glsl::UMin, b.and(count, 255), 32), Type::I64);
                let field = b.shr(b.unsigned(word(x)?, Type::I64), bounded(word(start)?));
                b.and(field, b.sub(b.shl(b.long(1), bounded(word(length)?)), 1))
            }
            (["atom", "global", "add", bits @ ("f32" | "f64")], &[_, pointer, value]) => {
                add_float(pointer, value, bits)?
            }
            (["red", "global", "add", bits @ ("f32" | "f64")], &[pointer, value]) => {
                return add_float(pointer, value, bits).map(drop);
            }
            (["shfl", "sync", mode, "b32"] | ["shfl", mode, "b32"], &[_, x, step, bounds, ..])
                if has_sub_groups =>
            {
                let source = source_lane(b, mode, word(step)?, word(bounds)?)?;
                b.emit(Op::SubGroup(Spv::GroupNonUniformShuffle, None), Type::I32, &[word(x)?, source])
            }
            (["bar", "warp", "sync"], _) if has_sub_groups => {
                b.emit(
                    Op::Barrier(Scope::Subgroup, fence_of_flags(b, b.word(3), Scope::Workgroup)),
                    Type::Void,
                    &[],
                );
                return Ok(());
            }
            (["prefetch", ..], _) => return Ok(()),
            _ => bail!(Unsupported, "this instruction"),
        };
        self.set(operands[0], result)
    }
}

/// Each bit is the table's entry at the index that the same bits of `inputs` spell, the lowest first.
fn by_table(b: &Builder, inputs: [Value; 3], table: Value) -> Value {
    let mut entries: Vec<Value> = (0..8).map(|index| b.negate(b.and(b.shr(table, index), 1))).collect();
    for input in inputs {
        entries =
            entries.chunks(2).map(|pair| b.xor(pair[0], b.and(input, b.xor(pair[0], pair[1])))).collect();
    }
    entries[0]
}

/// A selector's fourth bit spreads the sign of the byte that the other three name.
fn pick_bytes(b: &Builder, bytes: Value, selectors: Value) -> Value {
    (0..4).fold(b.word(0), |result, index| {
        let selector = b.shr(selectors, 4 * index);
        let byte = b.low(b.shr(bytes, b.unsigned(b.shl(b.and(selector, 7), 3), Type::I64)));
        let byte = b.select(b.ne(b.and(selector, 8), 0), b.sar(b.shl(byte, 24), 31), byte);
        b.or(result, b.shl(b.and(byte, 255), 8 * index))
    })
}

/// `bounds` has the mask of a segment in its second byte, and the last lane in its first. A lane whose source lies
/// outside reads itself.
fn source_lane(b: &Builder, mode: &str, step: Value, bounds: Value) -> Result<Value> {
    let (lane, step, segment) = (lane_id(b), b.and(step, 31), b.and(b.shr(bounds, 8), 31));
    let in_segment = |low| b.or(b.and(lane, segment), b.and(b.and(low, 31), b.not(segment)));
    let source = match mode {
        "idx" => in_segment(step),
        "up" => b.sub(lane, step),
        "down" => b.add(lane, step),
        "bfly" => b.xor(lane, step),
        _ => bail!(Unsupported, "this instruction"),
    };
    let limit = in_segment(bounds);
    Ok(b.select(if mode == "up" { b.less(source, limit) } else { b.less(limit, source) }, lane, source))
}
