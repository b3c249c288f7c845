//! Maths, common and geometric functions: a few instructions, or a call into the device library.

use device_library::{Builtin, Precision};
use kernel_interface::{Driver, Target};

use super::{Call, Context, Expansion, load_lanes, one, store_lanes};
use crate::Result;
use crate::error::{bail, error};
use crate::ir::{Builder, FunctionId, Glsl, Module, Op, Space, Spv, Type, Value};

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    if call.name == "nan" {
        let quiet = call.result.infinity_bits() | (1 << call.result.fraction_bits() >> 1);
        return call.map(|[code]| b.bitcast(b.or(code, quiet), call.result));
    }
    let ty = call.first_type(b);
    if !ty.is_float() {
        return Ok(None);
    }
    if let Some(lanes) = simple(context, b, call, ty)? {
        return Ok(Some(lanes));
    }
    let is_geometric = matches!(call.name.trim_start_matches("fast_"), "length" | "distance" | "normalize");
    let width = if is_geometric { call.lanes(0)?.len() } else { 1 };
    match library_function(context, call.name, ty, width) {
        Some(function) if is_geometric => {
            let args: Vec<Value> = call.args.iter().flat_map(|arg| arg.lanes.clone()).collect();
            Ok(Some(b.call(function, &args, &vec![ty; call.result_lanes])))
        }
        Some(function) => call_by_lane(b, call, function).map(Some),
        None => hardware(b, call, call.name),
    }
}

/// Calls a maths function of scalars that gives their type.
pub fn call_maths(context: &mut Context, b: &Builder, name: &str, args: &[Value]) -> Result<Value> {
    let ty = args.first().map_or(Type::Void, |&first| b.ty(first));
    let call = Call::new(name, args.iter().map(|&arg| arg.into()).collect(), ty, 1);
    let result = expand(context, b, &call)?.and_then(|mut lanes| lanes.pop());
    result.ok_or_else(|| error!(Unsupported, "`{name}` of {ty:?}"))
}

/// The `/` of floats.
pub fn divide(context: &mut Context, b: &Builder, x: Value, y: Value) -> Value {
    let target = context.target;
    match b.ty(y) {
        Type::F16 => {
            let [x, y] = [x, y].map(|half| b.core(Spv::FConvert, Type::F32, &[half]));
            b.core(Spv::FConvert, Type::F16, &[b.fdiv(x, y)])
        }
        Type::F32 if !context.bare_maths && target.quirks.divides_by_reciprocal => {
            let size = b.glsl(Glsl::FAbs, y, &[]);
            let is_huge = b.compare(Spv::FOrdGreaterThan, size, 2f64.powi(126));
            let mut scale = b.select(is_huge, b.float(Type::F32, 0.25), 1.0);
            if target.float32.denorm_preserve || target.driver == Driver::Lavapipe {
                scale = b.select(b.fless(size, 2f64.powi(-126)), b.float(Type::F32, 2f64.powi(24)), scale);
            }
            b.fdiv(b.fmul(x, scale), b.fmul(y, scale))
        }
        Type::F64 if target.quirks.misrounds_double_quotients => {
            match library_function(context, "rounded_divide", Type::F64, 1) {
                Some(function) => b.call(function, &[x, y], &[Type::F64])[0],
                None => b.fdiv(x, y),
            }
        }
        _ => b.fdiv(x, y),
    }
}

fn library_function(context: &mut Context, name: &str, ty: Type, width: usize) -> Option<FunctionId> {
    let precision = match ty {
        Type::F16 => Precision::Half,
        Type::F32 => Precision::Float,
        _ => Precision::Double,
    };
    let builtin = Builtin { name: name.into(), precision, width: width as u32 };
    if context.bare_maths {
        return None;
    }
    let Module { functions, library_calls, .. } = context.module;
    let declare = |builtin: &Builtin| builtin.is_supplied().then(|| functions.external(&builtin.symbol()));
    *library_calls.entry(builtin).or_insert_with_key(declare)
}

fn call_by_lane(b: &Builder, call: &Call, function: FunctionId) -> Result<Vec<Value>> {
    let second_type = match call.name {
        "sincos" | "modf" | "fract" => call.result,
        "frexp" | "remquo" | "lgamma_r" => Type::I32,
        _ => {
            let lanes = call.by_lane(call.args.len())?;
            return Ok(lanes.iter().flat_map(|args| b.call(function, args, &[call.result])).collect());
        }
    };
    // The library gives the second result through a private pointer.
    let last = call.args.len() - 1;
    let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
    for mut args in call.by_lane(last)? {
        let slot = b.private(8, 8);
        args.push(slot);
        firsts.extend(b.call(function, &args, &[call.result]));
        seconds.extend(load_lanes(b, slot, Space::Private, 8, false, second_type, 1));
    }
    store_lanes(b, call.scalar(last)?, call.arg(last)?.space, second_type.bytes(), false, &seconds);
    Ok(firsts)
}

fn with_sign(b: &Builder, x: Value, sign: Value) -> Value {
    let ty = b.ty(x);
    b.bitcast(b.or(b.and(b.bits_of(x), ty.mask() >> 1), b.and(b.bits_of(sign), ty.sign_bit())), ty)
}

/// `Trunc` or `RoundEven`.
pub(super) fn whole_number(b: &Builder, target: &Target, op: Glsl, x: Value) -> Value {
    if b.ty(x) != Type::F64 || !target.quirks.misrounds_doubles {
        return b.glsl(op, x, &[]);
    }
    let (magnitude, all_whole) = (b.glsl(Glsl::FAbs, x, &[]), 2f64.powi(52));
    let rounded = match op {
        Glsl::Trunc => b.glsl(Glsl::Floor, magnitude, &[]),
        _ => b.select(
            b.fless(magnitude, all_whole),
            b.fsub(b.fadd(magnitude, all_whole), all_whole),
            magnitude,
        ),
    };
    with_sign(b, rounded, x)
}

fn simple(context: &mut Context, b: &Builder, call: &Call, ty: Type) -> Expansion {
    let unary = |op| call.map(|[x]| b.glsl(op, x, &[]));
    let mad = |x, y, z| b.emit(Op::Mad, ty, &[x, y, z]);
    let clamp = |x, low, high| b.glsl(Glsl::NMin, b.glsl(Glsl::NMax, x, &[low]), &[high]);
    let number = |number| b.float(ty, number);

    match call.name {
        "fabs" => unary(Glsl::FAbs),
        "floor" => unary(Glsl::Floor),
        "ceil" => unary(Glsl::Ceil),
        "trunc" => call.map(|[x]| whole_number(b, context.target, Glsl::Trunc, x)),
        "rint" => call.map(|[x]| whole_number(b, context.target, Glsl::RoundEven, x)),
        "fmin" | "min" => call.map(|[x, y]| b.glsl(Glsl::NMin, x, &[y])),
        "fmax" | "max" => call.map(|[x, y]| b.glsl(Glsl::NMax, x, &[y])),
        "clamp" => call.map(|[x, low, high]| clamp(x, low, high)),
        "mad" => call.map(|[x, y, z]| mad(x, y, z)),
        "mix" => call.map(|[x, y, share]| mad(b.fsub(y, x), share, x)),
        "copysign" => call.map(|[x, sign]| with_sign(b, x, sign)),
        "degrees" => call.map(|[x]| b.fmul(x, 1f64.to_degrees())),
        "radians" => call.map(|[x]| b.fmul(x, 1f64.to_radians())),
        "step" => call.map(|[edge, x]| b.select(b.fless(x, edge), number(0.0), 1.0)),
        "sign" => call.map(|[x]| {
            let of_zero_or_nan = b.select(b.core(Spv::IsNan, Type::Bool, &[x]), number(0.0), x);
            b.select(b.compare(Spv::FOrdNotEqual, x, 0.0), with_sign(b, number(1.0), x), of_zero_or_nan)
        }),
        "smoothstep" => call.map(|[start, end, x]| {
            let t = clamp(divide(context, b, b.fsub(x, start), b.fsub(end, start)), number(0.0), number(1.0));
            b.fmul(b.fmul(t, t), mad(t, number(-2.0), number(3.0)))
        }),
        "dot" => {
            let lanes = call.by_lane(2)?;
            let first = b.fmul(lanes[0][0], lanes[0][1]);
            one(lanes[1..].iter().fold(first, |sum, pair| mad(pair[0], pair[1], sum)))
        }
        "cross" => {
            let (p @ [_, _, _, ..], q @ [_, _, _, ..]) = (call.lanes(0)?, call.lanes(1)?) else {
                bail!(Malformed, "`cross` needs three or four components")
            };
            let minor = |i: usize, j: usize| b.fsub(b.fmul(p[i], q[j]), b.fmul(p[j], q[i]));
            Ok(Some([minor(1, 2), minor(2, 0), minor(0, 1), number(0.0)].into_iter().take(p.len()).collect()))
        }
        name => match name.strip_prefix("native_") {
            Some(name) => native(b, call, name),
            None => Ok(None),
        },
    }
}

fn native(b: &Builder, call: &Call, name: &str) -> Expansion {
    let glsl = |op, x| b.glsl(op, x, &[]);
    let unary = |op| call.map(|[x]| glsl(op, x));
    let divide = |x, y| b.emit(Op::Loose(Spv::FDiv), b.ty(y), &[x, y]);
    match name {
        "sin" => unary(Glsl::Sin),
        "cos" => unary(Glsl::Cos),
        "tan" => unary(Glsl::Tan),
        "exp" => unary(Glsl::Exp),
        "exp2" => unary(Glsl::Exp2),
        "log" => unary(Glsl::Log),
        "log2" => unary(Glsl::Log2),
        "exp10" => call.map(|[x]| glsl(Glsl::Exp2, b.fmul(x, std::f64::consts::LOG2_10))),
        "log10" => call.map(|[x]| b.fmul(glsl(Glsl::Log2, x), std::f64::consts::LOG10_2)),
        "powr" => call.map(|[x, y]| b.glsl(Glsl::Pow, x, &[y])),
        "recip" => call.map(|[x]| divide(b.float(b.ty(x), 1.0), x)),
        "divide" => call.map(|[x, y]| divide(x, y)),
        _ => hardware(b, call, name),
    }
}

/// What the device library builds on.
fn hardware(b: &Builder, call: &Call, name: &str) -> Expansion {
    match name {
        "sqrt" => call.map(|[x]| b.glsl(Glsl::Sqrt, x, &[])),
        "rsqrt" => call.map(|[x]| b.glsl(Glsl::InverseSqrt, x, &[])),
        "fma" => call.map(|[x, y, z]| b.glsl(Glsl::Fma, x, &[y, z])),
        _ => Ok(None),
    }
}
