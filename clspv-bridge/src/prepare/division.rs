//! Divides 64-bit integers with 32-bit divisions: just one when both fit, as `size_t` nearly always does.
//!
//! That is several times faster. It also leaves no 64-bit division by a variable in the shader: given two with
//! one divisor, NVIDIA's driver 580 can use one's result for the other.

use crate::ir::{Code, Instruction, Module, Type, Value, first_type, syntax};
use crate::marker::PURE;

const LONG: Type = Type::Int(64);

pub fn run(module: &mut Module) {
    module.edit_lines(|code, _, line| {
        let Instruction { result, opcode, operands } = Instruction::parse(line);
        let unsigned = match opcode {
            "udiv" | "sdiv" => "udiv",
            "urem" | "srem" => "urem",
            _ => return None,
        };
        let (ty, operands) = first_type(operands).filter(|(ty, _)| *ty.lanes().1 == LONG)?;
        let [dividend, divisor] = syntax::items(operands)[..] else { return None };
        // Drivers multiply in place of dividing by a constant.
        if !divisor.starts_with('%') {
            return None;
        }
        let [dividends, divisors] =
            [dividend, divisor].map(|operand| code.lanes_of(&Value::new(&ty, operand)));
        let lane = |pair: (Value, Value)| match opcode.starts_with('s') {
            true => signed(code, unsigned, pair.into()),
            false => call(code, unsigned, pair.into()),
        };
        let lanes: Vec<_> = dividends.into_iter().zip(divisors).map(lane).collect();
        let value = code.gather(&lanes);
        result.map(|name| code.bind(name, &value))
    });
}

fn signed(code: &mut Code, operation: &str, operands: [Value; 2]) -> Value {
    let negate_if = |code: &mut Code, value: &Value, sign: &Value| {
        let flipped = code.binary("xor", value, &sign.text);
        code.binary("sub", &flipped, &sign.text)
    };
    let signs = operands.each_ref().map(|operand| code.binary("ashr", operand, 63));
    let magnitudes = [0, 1].map(|side| negate_if(code, &operands[side], &signs[side]));
    let magnitude = call(code, operation, magnitudes);
    let sign =
        if operation == "udiv" { code.binary("xor", &signs[0], &signs[1].text) } else { signs[0].clone() };
    negate_if(code, &magnitude, &sign)
}

fn call(code: &mut Code, operation: &str, operands: [Value; 2]) -> Value {
    code.call_helper(&LONG, &format!("@.{operation}"), &operands, |code, parameters| {
        let [dividend, divisor] = parameters else { return };
        let both = code.binary("or", dividend, &divisor.text);
        let fit = code.compare("icmp ult", &both, 1u64 << 32);
        code.line(format_args!("br {fit}, label %narrow, label %wide\nnarrow:"));
        let [low_dividend, low_divisor] = [dividend, divisor].map(|operand| code.resize(operand, 32));
        let narrow = code.binary(operation, &low_dividend, low_divisor.text);
        let narrow = code.resize(&narrow, 64);
        code.line(format_args!("ret {narrow}\nwide:"));
        let [quotient, remainder] = long_division(code, dividend, divisor);
        code.line(format_args!("ret {}", if operation == "udiv" { quotient } else { remainder }));
    })
}

/// The quotient and the remainder. Starts in the block `%wide`.
///
/// Each round divides the top 32 bits of what is left by the top 16 of the divisor, rounded up. That never
/// takes too much, and settles about 15 bits.
fn long_division(code: &mut Code, dividend: &Value, divisor: &Value) -> [Value; 2] {
    let one = Value::int(64, 1);
    let at_least = |code: &mut Code, value: &Value, least: &Value| {
        let less = code.compare("icmp ult", value, &least.text);
        code.select(&less, least, value)
    };
    // Dividing by zero may give any value, but must end.
    let divisor = at_least(code, divisor, &one);
    let dropped = bits_beyond(code, &divisor, 16);
    let below = code.binary("sub", &divisor, 1);
    let top = code.binary("lshr", &below, &dropped.text);
    let top = code.resize(&top, 32);
    let top = code.binary("add", &top, 1);

    let [quotient, left] = ["%quotient", "%left"].map(|name| Value::int(64, name));
    code.line("br label %test\ntest:\n%quotient = phi i64 [ 0, %wide ], [ %more, %round ]");
    code.line(format_args!("%left = phi i64 [ {}, %wide ], [ %less, %round ]", dividend.text));
    let done = code.compare("icmp ult", &left, &divisor.text);
    code.line(format_args!("br {done}, label %done, label %round\nround:"));
    let shift = bits_beyond(code, &left, 32);
    let head = code.binary("lshr", &left, &shift.text);
    let head = code.resize(&head, 32);
    let part = code.binary("udiv", &head, top.text);
    let part = code.resize(&part, 64);
    let part = code.binary("shl", &part, shift.text);
    let part = code.binary("lshr", &part, dropped.text);
    let part = at_least(code, &part, &one);
    let taken = code.binary("mul", &part, divisor.text);
    code.line(format_args!("%more = add {quotient}, {}\n%less = sub {left}, {}", part.text, taken.text));
    code.line("br label %test\ndone:");
    [quotient, left]
}

/// How far `value` must be shifted to fit in `bits`, which is 16 or more.
fn bits_beyond(code: &mut Code, value: &Value, bits: u32) -> Value {
    let beyond = code.binary("lshr", value, bits);
    let high = code.binary("lshr", &beyond, 32);
    let is_long = code.compare("icmp ne", &high, 0);
    let word = code.select(&is_long, &high, &beyond);
    let word = code.resize(&word, 32);
    let zeros = code.call(&word.ty, "@llvm.ctlz.i32", &[word.clone(), Value::int(1, false)], PURE);
    let zeros = code.resize(&zeros, 64);
    let width = code.select(&is_long, &Value::int(64, 64), &Value::int(64, 32));
    code.binary("sub", &width, zeros.text)
}
