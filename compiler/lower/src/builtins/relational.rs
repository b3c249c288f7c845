//! Tests, selections and shuffles.

use super::{Call, Context, Expansion, one};
use crate::ir::{Builder, Spv, Type, Value};

pub(super) fn expand(_: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let ty = call.first_type(b);
    let is_vector = call.result_lanes > 1;
    // Truth is 1 in a scalar and all ones in a vector.
    let truth = |condition| b.resize(condition, call.result, is_vector);
    let comparison = |op| call.map(|[x, y]| truth(b.compare(op, x, y)));
    let magnitude = |x| b.and(b.bits_of(x), ty.mask() >> 1);
    let is_nan = |x| b.core(Spv::IsNan, Type::Bool, &[x]);
    match call.name {
        "isequal" => comparison(Spv::FOrdEqual),
        "isnotequal" => comparison(Spv::FUnordNotEqual),
        "isgreater" => comparison(Spv::FOrdGreaterThan),
        "isgreaterequal" => comparison(Spv::FOrdGreaterThanEqual),
        "isless" => comparison(Spv::FOrdLessThan),
        "islessequal" => comparison(Spv::FOrdLessThanEqual),
        "islessgreater" => comparison(Spv::FOrdNotEqual),
        "isnan" => call.map(|[x]| truth(is_nan(x))),
        "isordered" => call.map(|[x, y]| truth(b.not(b.or(is_nan(x), is_nan(y))))),
        "isunordered" => call.map(|[x, y]| truth(b.or(is_nan(x), is_nan(y)))),
        "isinf" => call.map(|[x]| truth(b.eq(magnitude(x), ty.infinity_bits()))),
        "isfinite" => call.map(|[x]| truth(b.below(magnitude(x), ty.infinity_bits()))),
        "isnormal" => call.map(|[x]| {
            let least = 1u64 << ty.fraction_bits();
            truth(b.below(b.sub(magnitude(x), least), ty.infinity_bits().wrapping_sub(least)))
        }),
        "signbit" => call.map(|[x]| truth(b.is_negative(x))),
        "any" | "all" => {
            let join = if call.name == "any" { Spv::BitwiseOr } else { Spv::BitwiseAnd };
            let joined = call.lanes(0)?[1..].iter().fold(call.scalar(0)?, |all, &x| b.binary(join, all, x));
            one(truth(if ty == Type::Bool { joined } else { b.is_negative(joined) }))
        }
        "select" => call.map(|[no, yes, mask]| {
            b.select(if is_vector { b.is_negative(mask) } else { b.ne(mask, 0) }, yes, no)
        }),
        "bitselect" => call.map(|values: [Value; 3]| {
            let [no, yes, mask] = values.map(|value| b.bits_of(value));
            b.bitcast(b.xor(no, b.and(b.xor(no, yes), mask)), ty)
        }),
        "shuffle" => shuffle(b, call.lanes(0)?, call.lanes(1)?),
        "shuffle2" => shuffle(b, &[call.lanes(0)?, call.lanes(1)?].concat(), call.lanes(2)?),
        _ => Ok(None),
    }
}

fn shuffle(b: &Builder, lanes: &[Value], masks: &[Value]) -> Expansion {
    Ok(masks.iter().map(|&mask| pick(b, lanes, mask)).collect())
}

/// The lane that the low bits of `index` name; `None` if there are no lanes.
pub fn pick(b: &Builder, lanes: &[Value], index: Value) -> Option<Value> {
    let (mut lanes, mut bit) = (lanes.to_vec(), 1);
    while lanes.len() > 1 {
        let odd = b.ne(b.and(index, bit), 0);
        lanes = lanes.chunks(2).map(|pair| b.select(odd, pair[pair.len() - 1], pair[0])).collect();
        bit *= 2;
    }
    lanes.pop()
}
