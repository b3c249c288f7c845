//! The intrinsics that clang and its optimiser make.

use super::calls::{Passed, call_of};
use super::values::Scope;
use crate::Result;
use crate::builtins::{self, Call, Context, Conversion};
use crate::error::{bail, ensure, error};
use crate::ir::{Builder, Spv, Type, Value};
use crate::read::integers::{Integers, select_all};
use crate::read::memory::regroup;
use crate::read::shape::{Kind, Shape};

impl Scope<'_, '_> {
    pub fn intrinsic(
        &self,
        context: &mut Context,
        full_name: &str,
        args: &[Passed],
        result: &Shape,
    ) -> Result<Vec<Value>> {
        let (b, name) = (&self.b, without_types(full_name));
        let unsupported = || error!(Unsupported, "`llvm.{full_name}`");
        let first = &args.first().ok_or_else(unsupported)?.operand;
        match (name, args) {
            (
                "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline",
                [to, from, bytes, volatile],
            ) => {
                let volatile = b.known(volatile.operand.scalar()?) != Some(0);
                let (to, bytes) = (to.place(volatile)?, bytes.operand.scalar()?);
                if name.starts_with("memset") {
                    to.fill(b, from.operand.scalar()?, bytes);
                } else {
                    to.copy_from(b, from.place(volatile)?, bytes, name == "memmove");
                }
                return Ok(Vec::new());
            }
            ("expect" | "expect.with.probability" | "canonicalize" | "arithmetic.fence", _) => {
                return Ok(first.values.clone());
            }
            ("is.constant", _) => return Ok(vec![b.boolean(false)]),
            ("ptrmask", [_, mask]) => return Ok(vec![b.and(first.scalar()?, mask.operand.scalar()?)]),
            ("is.fpclass", [_, classes]) => {
                let classes = b.known(classes.operand.scalar()?).ok_or_else(unsupported)?;
                return Ok(first.values.iter().map(|&x| is_in_classes(b, x, classes)).collect());
            }
            ("fptosi.sat" | "fptoui.sat", _) if result.lane_bits() == result.lane_type().as_int().bits() => {
                let conversion = Conversion {
                    saturate: true,
                    ..Conversion::plain(result.lane_type(), name == "fptosi.sat")
                };
                return Ok(first.values.iter().map(|&x| conversion.apply(b, context.target, x)).collect());
            }
            _ => {}
        }
        let fills_its_type =
            first.shape.lane_bits() == first.shape.lane_type().bits() && first.shape.lane_bits() > 1;
        if let Some((builtin, signed)) =
            builtin_for(name, first.shape.lane_type().is_float()).filter(|_| fills_its_type)
        {
            let call = Call { signed, ..call_of(builtin, args, result) };
            return builtins::expand(context, b, &call)?.ok_or_else(unsupported);
        }
        ensure!(matches!(first.shape.lane().kind, Kind::Int(_)), Unsupported, "`llvm.{full_name}`");
        let integers = self.integers(&first.shape);
        if let Some(name) = name.strip_prefix("vector.reduce.") {
            return first
                .lanes()
                .skip(1)
                .try_fold(first.values[..integers.limbs()].to_vec(), |total, lane| {
                    on_integers(integers, name, &[&total, lane], result)
                });
        }
        let alike =
            args.iter().map(|arg| &arg.operand).filter(|arg| arg.shape.fields() == first.shape.fields());
        let columns: Vec<Vec<&[Value]>> = alike.map(|arg| arg.lanes().collect()).collect();
        let (mut values, mut overflows) = (Vec::new(), Vec::new());
        for lane in 0..first.shape.lane_count() {
            let operands: Vec<&[Value]> = columns.iter().map(|column| column[lane]).collect();
            values.extend(on_integers(integers, name, &operands, result)?);
            if name.ends_with("overflow") {
                overflows.extend(values.pop());
            }
        }
        Ok([values, overflows].concat())
    }
}

/// `smin.v4i32` is `smin`.
fn without_types(mut name: &str) -> &str {
    while let Some((start, last)) = name.rsplit_once('.')
        && last.contains(|c: char| c.is_ascii_digit())
    {
        name = start;
    }
    name
}

/// The OpenCL C function that does the same, and whether its operands are signed.
fn builtin_for(name: &str, is_float: bool) -> Option<(&str, bool)> {
    let builtin = match name {
        "fmuladd" => "mad",
        "minnum" | "minimumnum" => "fmin",
        "maxnum" | "maximumnum" => "fmax",
        "roundeven" | "nearbyint" => "rint",
        "powi" => "pown",
        _ if is_float => name,
        "smin" | "umin" => "min",
        "smax" | "umax" => "max",
        "abs" => return Some(("abs", true)),
        "sadd.sat" | "uadd.sat" => "add_sat",
        "ssub.sat" | "usub.sat" => "sub_sat",
        "ctpop" => "popcount",
        "ctlz" => "clz",
        "cttz" => "ctz",
        "bitreverse" => "bit_reverse",
        _ => return None,
    };
    Some((builtin, name.starts_with('s')))
}

/// One lane, at any width.
fn on_integers(n: Integers, name: &str, operands: &[&[Value]], result: &Shape) -> Result<Vec<Value>> {
    use Spv::*;
    let (b, signed) = (n.b, name.starts_with('s'));
    let less =
        |n: Integers, x: &[Value], y: &[Value]| n.compare(if signed { SLessThan } else { ULessThan }, x, y);
    let arithmetic = [
        ("add", IAdd),
        ("sub", ISub),
        ("mul", IMul),
        ("and", BitwiseAnd),
        ("xor", BitwiseXor),
        ("or", BitwiseOr),
    ];
    let arithmetic = arithmetic.into_iter().find(|entry| name.contains(entry.0)).map(|entry| entry.1);
    let reorder = |x: &[Value], unit: (Type, u32)| {
        let (fields, units) = (result.lane().fields(), vec![unit; (n.bits / unit.1) as usize]);
        regroup(b, &regroup(b, x, &fields, &units).into_iter().rev().collect::<Vec<_>>(), &units, &fields)
    };
    let count_ones = |x: &[Value]| {
        let words =
            regroup(b, x, &result.lane().fields(), &vec![(Type::I32, 32); n.bits.div_ceil(32) as usize]);
        let sum =
            words.into_iter().fold(b.word(0), |sum, word| b.add(sum, b.core(BitCount, Type::I32, &[word])));
        Integers { b, bits: 32 }.resize(&[sum], n.bits, false)
    };
    let trailing_zeros = |x: &[Value]| {
        count_ones(&n.binary(
            BitwiseAnd,
            &n.binary(BitwiseXor, x, &n.constant(-1)),
            &n.binary(ISub, x, &n.constant(1)),
        ))
    };
    let keeps_width = result.lane().scalars == n.limbs() as u64 && result.lane_bits() == n.bits;
    Ok(match (name, operands, arithmetic) {
        ("smin" | "umin", [x, y], _) => select_all(b, less(n, x, y), x, y),
        ("smax" | "umax", [x, y], _) => select_all(b, less(n, x, y), y, x),
        ("scmp" | "ucmp", [x, y], _) => {
            let [below, same, above] =
                [-1, 0, 1].map(|order| Integers { b, bits: result.lane_bits() }.constant(order));
            select_all(b, less(n, x, y), &below, &select_all(b, less(n, y, x), &above, &same))
        }
        ("abs", [x, ..], _) => {
            select_all(b, n.compare(SLessThan, x, &n.constant(0)), &n.binary(ISub, &n.constant(0), x), x)
        }
        ("fshl" | "fshr", [high, low, by], _) => funnel_shift(n, high, low, by, name == "fshl"),
        ("bswap", [x], _) if keeps_width => reorder(x, (Type::I8, 8)),
        ("bitreverse", [x], _) if keeps_width => reorder(x, (Type::Bool, 1)),
        ("ctpop", [x], _) if keeps_width => count_ones(x),
        ("cttz", [x, ..], _) if keeps_width => trailing_zeros(x),
        ("ctlz", [x, ..], _) if keeps_width => trailing_zeros(&reorder(x, (Type::Bool, 1))),
        (_, [x, y], Some(op)) if !name.contains('.') => n.binary(op, x, y),
        // The rest saturate or report overflow.
        (_, [x, y], Some(op)) => {
            let wide = Integers { b, bits: 2 * n.bits };
            let exact = wide.binary(op, &n.resize(x, wide.bits, signed), &n.resize(y, wide.bits, signed));
            let wrapped = wide.resize(&exact, n.bits, false);
            let overflows = if op == IMul && !signed && n.bits <= 32 {
                let [x, y] = [x, y].map(|factor| n.resize(factor, 32, false)[0]);
                b.ne(builtins::multiply_high(b, b.shl(x, u64::from(32 - n.bits)), y, false), 0)
            } else {
                wide.compare(INotEqual, &exact, &n.resize(&wrapped, wide.bits, signed))
            };
            if name.ends_with("overflow") {
                return Ok([wrapped, vec![overflows]].concat());
            }
            let greatest = n.binary(ShiftRightLogical, &n.constant(-1), &n.constant(signed.into()));
            let too_low =
                b.and(wide.compare(SLessThan, &exact, &wide.constant(0)), u64::from(signed || op == ISub));
            let limit = select_all(b, too_low, &n.binary(BitwiseXor, &greatest, &n.constant(-1)), &greatest);
            select_all(b, overflows, &limit, &wrapped)
        }
        _ => bail!(Unsupported, "`llvm.{name}` of {} bits", n.bits),
    })
}

fn funnel_shift(n: Integers, high: &[Value], low: &[Value], by: &[Value], left: bool) -> Vec<Value> {
    use Spv::*;
    let last = n.constant(i64::from(n.bits) - 1);
    let by = if n.bits.is_power_of_two() {
        n.binary(BitwiseAnd, by, &last)
    } else {
        n.binary(UMod, by, &n.constant(n.bits.into()))
    };
    let (near, far) = ((ShiftLeftLogical, high), (ShiftRightLogical, low));
    let (near, far) = if left { (near, far) } else { (far, near) };
    let rest = n.binary(ISub, &last, &by);
    // A shift by the whole width is undefined, so the far half takes two steps unless the count is known.
    let far = match n.b.known(by[0]) {
        Some(1..) if by.len() == 1 => n.binary(far.0, far.1, &n.binary(IAdd, &rest, &n.constant(1))),
        _ => n.binary(far.0, &n.binary(far.0, far.1, &n.constant(1)), &rest),
    };
    n.binary(BitwiseOr, &n.binary(near.0, near.1, &by), &far)
}

/// The bits of `classes`, from the lowest: signalling and quiet NaNs, then each class from minus infinity up.
fn is_in_classes(b: &Builder, x: Value, classes: u64) -> Value {
    let (ty, bits) = (b.ty(x), b.bits_of(x));
    let (normal, infinity) = (1 << ty.fraction_bits(), ty.infinity_bits());
    let within = |value, start: u64, end: u64| b.below(b.sub(value, start), end.wrapping_sub(start));
    let quiet = infinity + normal / 2;
    let mut found = b.boolean(false);
    let mut add = |class: usize, value, start, end| {
        if classes >> class & 1 != 0 {
            found = b.or(found, within(value, start, end));
        }
    };
    let magnitude = b.and(bits, ty.mask() >> 1);
    add(0, magnitude, infinity + 1, quiet);
    add(1, magnitude, quiet, ty.sign_bit());
    for (class, range) in [0, 1, normal, infinity, infinity + 1].windows(2).enumerate() {
        add(6 + class, bits, range[0], range[1]);
        add(5 - class, bits, range[0] | ty.sign_bit(), range[1] | ty.sign_bit());
    }
    found
}
