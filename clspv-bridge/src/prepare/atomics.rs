//! Writes atomic functions and fences as SPIR-V instructions.
//!
//! clspv orders OpenCL 1.x atomics, which need no order and are several times slower with one. It also lacks
//! flags, initialisation and floats.

use device_library::mangling;
use rspirv::spirv::{MemorySemantics, Op, Scope};

use crate::ir::{Code, Module, Space, Type, Value, first_type, syntax};
use crate::marker::spirv_op;

const ATTRIBUTES: &str = "nounwind willreturn convergent";
const RELAXED: &str = "0";

pub fn run(module: &mut Module) {
    module.expand_calls(|code, _, call| {
        let (name, codes) = syntax::demangle(call.callee)?;
        match name {
            "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => {
                fence(code, &call.values()?)
            }
            _ => {
                let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
                atomic(
                    code,
                    name.trim_end_matches("_explicit"),
                    codes,
                    &first_type(call.lead)?.0,
                    &call.values()?,
                )
            }
        }
    });
}

/// The scope for a `memory_scope`. One that is not a constant counts as the widest.
fn scope(scope: Option<&Value>) -> Value {
    let scope = match scope.map(|scope| scope.text.as_str()) {
        Some("0" | "4") => Scope::Subgroup,
        Some("1") => Scope::Workgroup,
        _ => Scope::Device,
    };
    Value::int(32, scope as u32)
}

/// What `order` asks for of the orderings in `allowed`, on `memory`.
fn semantics(order: Option<&str>, allowed: MemorySemantics, memory: MemorySemantics) -> Value {
    let ordering = match order {
        Some(RELAXED) => MemorySemantics::empty(),
        Some("2") => MemorySemantics::ACQUIRE,
        Some("3") => MemorySemantics::RELEASE,
        _ => MemorySemantics::ACQUIRE | MemorySemantics::RELEASE,
    } & allowed;
    let semantics = match ordering.bits().count_ones() {
        0 => ordering,
        1 => ordering | memory,
        _ => MemorySemantics::ACQUIRE_RELEASE | memory,
    };
    Value::int(32, semantics.bits())
}

fn fence(code: &mut Code, arguments: &[Value]) -> Option<Value> {
    let flags: u32 = arguments.first()?.text.parse().unwrap_or(u32::MAX);
    let kinds =
        [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::UNIFORM_MEMORY, MemorySemantics::IMAGE_MEMORY];
    let memory = (0..).zip(kinds).filter(|(bit, _)| flags >> bit & 1 == 1).map(|(_, kind)| kind).collect();
    let semantics =
        semantics(arguments.get(1).map(|order| order.text.as_str()), MemorySemantics::all(), memory);
    if semantics.text == RELAXED || memory.is_empty() {
        return Some(Value::new(&Type::Void, ""));
    }
    let local_only = Value::int(32, 1);
    let scope = scope(arguments.get(2).or((flags == 1).then_some(&local_only)));
    Some(spirv_op(code, Op::MemoryBarrier, &Type::Void, &[scope, semantics], ATTRIBUTES))
}

struct Atomic<'a> {
    code: &'a mut Code,
    pointer: &'a Value,
    scope: Value,
    order: Option<&'a str>,
}

impl Atomic<'_> {
    fn semantics(&self, allowed: MemorySemantics) -> Value {
        semantics(self.order, allowed, MemorySemantics::UNIFORM_MEMORY | MemorySemantics::WORKGROUP_MEMORY)
    }

    /// Floats go through as their bits.
    fn emit(&mut self, op: Op, ty: &Type, values: &[&Value]) -> Value {
        let (Type::Int(bits) | Type::Float(bits)) = *ty else { return Value::new(ty, "poison") };
        let mut operands = vec![self.pointer.clone(), self.scope.clone()];
        operands.extend(match op {
            Op::AtomicLoad => vec![self.semantics(MemorySemantics::ACQUIRE)],
            Op::AtomicStore => vec![self.semantics(MemorySemantics::RELEASE)],
            Op::AtomicCompareExchange => {
                vec![self.semantics(MemorySemantics::all()), self.semantics(MemorySemantics::ACQUIRE)]
            }
            _ => vec![self.semantics(MemorySemantics::all())],
        });
        operands.extend(values.iter().map(|value| self.code.bits_of(value, bits)));
        if op == Op::AtomicStore {
            return spirv_op(self.code, op, &Type::Void, &operands, ATTRIBUTES);
        }
        let old = spirv_op(self.code, op, &Type::Int(bits), &operands, ATTRIBUTES);
        self.code.with_bits(ty, &old)
    }
}

/// `name` has no prefix or suffix, and `codes` are the mangled parameters.
fn atomic(code: &mut Code, name: &str, codes: &str, returns: &Type, arguments: &[Value]) -> Option<Value> {
    let (pointer, rest) = arguments.split_first()?;
    let (operand_count, order_count) = match name {
        "inc" | "dec" | "load" | "flag_test_and_set" | "flag_clear" => (0, 1),
        "cmpxchg" | "compare_exchange_strong" | "compare_exchange_weak" => (2, 2),
        _ => (1, 1),
    };
    let (operands, rest) = rest.split_at_checked(operand_count)?;
    let pointee = mangling::parameters(codes).next()?.filter(|it| it.is_atomic || it.is_volatile)?;
    let (modern, signed) = (pointee.is_atomic && name != "init", pointee.is_signed());
    let order = if modern { rest.first().map(|order| order.text.as_str()) } else { Some(RELAXED) };
    let group = Value::int(32, 1);
    let narrowest = (pointer.ty == Type::Pointer(Space::Local)).then_some(&group);
    let mut atomic = Atomic { code, pointer, scope: scope(rest.get(order_count).or(narrowest)), order };
    let word = Type::Int(32);
    let op = match (name.trim_start_matches("fetch_"), operands) {
        ("load", []) => return Some(atomic.emit(Op::AtomicLoad, returns, &[])),
        ("inc", []) => return Some(atomic.emit(Op::AtomicIAdd, returns, &[&Value::new(returns, 1)])),
        ("dec", []) => return Some(atomic.emit(Op::AtomicIAdd, returns, &[&Value::new(returns, -1)])),
        ("store" | "init", [value]) => return Some(atomic.emit(Op::AtomicStore, &value.ty, &[value])),
        ("flag_clear", []) => return Some(atomic.emit(Op::AtomicStore, &word, &[&Value::int(32, 0)])),
        ("flag_test_and_set", []) => {
            let old = atomic.emit(Op::AtomicExchange, &word, &[&Value::int(32, 1)]);
            return Some(code.compare("icmp ne", &old, 0));
        }
        ("cmpxchg", [expected, new]) => {
            return Some(atomic.emit(Op::AtomicCompareExchange, returns, &[new, expected]));
        }
        (_, [expected, new]) => return compare_exchange(atomic, expected, new),
        ("xchg" | "exchange", _) => Op::AtomicExchange,
        ("add", _) => Op::AtomicIAdd,
        ("sub", _) => Op::AtomicISub,
        ("and", _) => Op::AtomicAnd,
        ("or", _) => Op::AtomicOr,
        ("xor", _) => Op::AtomicXor,
        ("min", _) => {
            if signed {
                Op::AtomicSMin
            } else {
                Op::AtomicUMin
            }
        }
        ("max", _) => {
            if signed {
                Op::AtomicSMax
            } else {
                Op::AtomicUMax
            }
        }
        _ => return None,
    };
    Some(atomic.emit(op, returns, &[operands.first()?]))
}

fn compare_exchange(mut atomic: Atomic, expected_at: &Value, new: &Value) -> Option<Value> {
    let (Type::Int(bits) | Type::Float(bits)) = new.ty else { return None };
    let place = format!("{expected_at}, align {}", bits / 8);
    let expected = atomic.code.value(&new.ty, format_args!("load {}, {place}", new.ty));
    let old = atomic.emit(Op::AtomicCompareExchange, &new.ty, &[new, &expected]);
    atomic.code.line(format_args!("store {old}, {place}"));
    let [old, expected] = [old, expected].map(|value| atomic.code.bits_of(&value, bits));
    Some(atomic.code.compare("icmp eq", &old, expected.text))
}
