//! Divides 64-bit integers in 32 bits when both fit, as `size_t` nearly always does.
//!
//! That is several times faster. It also leaves no 64-bit remainder in the shader: given two with one divisor,
//! NVIDIA's driver 580 can use one's result for the other.

use rspirv::spirv::Op;

use crate::ir::{Code, Instruction, Module, Type, Value, first_type, syntax};
use crate::marker::{PURE, spirv_op};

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
        let mut wide = code.binary("udiv", dividend, &divisor.text);
        if operation == "urem" {
            // Else the optimiser would make a remainder of it again.
            let quotient = spirv_op(code, Op::CopyObject, &LONG, &[wide], PURE);
            let whole = code.binary("mul", &quotient, &divisor.text);
            wide = code.binary("sub", dividend, whole.text);
        }
        code.line(format_args!("ret {wide}"));
    })
}
