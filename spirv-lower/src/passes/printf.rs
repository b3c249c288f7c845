//! Turns printf into a record in the printf buffer, as `kernel_interface::PRINTF_BUFFER_BYTES` describes.

use kernel_interface::{PRINTF_BUFFER_BYTES, PrintfString};
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::builtins::store_lanes;
use crate::error::ensure;
use crate::ir::{Builder, Function, GlobalId, Input, Module, Op, Space, Spv, Type, Value};

/// A string in constant memory.
#[derive(Clone, Copy)]
struct Literal {
    global: GlobalId,
    offset: u64,
}

impl Literal {
    fn text(self, module: &Module) -> Option<&[u8]> {
        let global = module.globals.get(self.global).ok().filter(|global| global.read_only)?;
        Some(std::ffi::CStr::from_bytes_until_nul(global.bytes.get(self.offset as usize..)?).ok()?.to_bytes())
    }
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    let flow = Flow::new(function);
    let mut literals: FxHashMap<Value, Vec<Vec<Literal>>> = FxHashMap::default();
    for (call, inst) in function.instructions().filter(|(_, inst)| inst.op == Op::Printf) {
        let possible = |pointer| possible_literals(&shared.module, function, &flow, pointer);
        let formats = possible(inst.args[0]);
        ensure!(!formats.is_empty(), Unsupported, "a printf format that is not a string literal");
        let conversions = formats[0].text(&shared.module).map(conversions).unwrap_or_default();
        let is_string = |index: usize, lanes: &[Value]| {
            conversions.get(index) == Some(&b's') && function[lanes[0]].ty == Type::I64
        };
        let of_argument = |(index, lanes): (usize, &[Value])| {
            if is_string(index, lanes) { possible(lanes[0]) } else { Vec::new() }
        };
        literals.insert(
            call,
            [formats]
                .into_iter()
                .chain(arguments(function, &inst.args).into_iter().enumerate().map(of_argument))
                .collect(),
        );
    }
    if literals.is_empty() {
        return Ok(());
    }
    let mut ids: FxHashMap<(Vec<u8>, Vec<u32>), u32> = shared
        .printf_strings
        .iter()
        .map(|known| ((known.text.clone(), known.argument_bytes.clone()), known.id))
        .collect();
    let mut id_of = |b: &Builder, pointer: Value, literals: &[Literal], argument_bytes: &[u32]| {
        let choose = |others: Option<Value>, literal: &Literal| {
            let text = literal.text(&shared.module).unwrap_or_default().to_vec();
            let id =
                *ids.entry((text, argument_bytes.to_vec())).or_insert_with_key(|(text, argument_bytes)| {
                    let id = shared.printf_strings.len() as u32;
                    shared.printf_strings.push(PrintfString {
                        id,
                        text: text.clone(),
                        argument_bytes: argument_bytes.clone(),
                    });
                    id
                });
            let is_it = || b.eq(pointer, b.offset_bytes(b.global(literal.global), literal.offset));
            Some(others.map_or(b.word(id.into()), |others| b.select(is_it(), b.word(id.into()), others)))
        };
        literals.iter().fold(None, choose)
    };
    function.rewrite(&function.graph(), |b, _, call, inst| {
        let Some(literals) = literals.get(&call) else { return Ok(None) };
        let (mut words, mut sizes) = (Vec::new(), Vec::new());
        let arguments = arguments(&b.function(), &inst.args);
        for (lanes, strings) in arguments.into_iter().zip(&literals[1..]) {
            let argument = id_of(b, lanes[0], strings, &[]).map_or_else(|| pack(b, lanes), |id| vec![id]);
            sizes.push(4 * argument.len() as u32);
            words.extend(argument);
        }
        let record: Vec<Value> =
            id_of(b, inst.args[0], &literals[0], &sizes).into_iter().chain(words).collect();
        Ok(Some(append(b, &record)))
    })
}

/// The lanes of each argument after the format.
fn arguments<'a>(function: &Function, operands: &'a [Value]) -> Vec<&'a [Value]> {
    let (mut rest, mut arguments) = (&operands[1..], Vec::new());
    while let [count, more @ ..] = rest
        && let Some((lanes @ [_, ..], more)) =
            function.constant(*count).and_then(|count| more.split_at_checked(count as usize))
    {
        arguments.push(lanes);
        rest = more;
    }
    arguments
}

/// Where the pointer comes from memory, any string of the program may be meant.
fn possible_literals(module: &Module, function: &Function, flow: &Flow, pointer: Value) -> Vec<Literal> {
    let literal = |source| {
        let (base, offset) = function.base_and_offset(source);
        if let Op::Global(global) = function[base].op { Some(Literal { global, offset }) } else { None }
    };
    let sources =
        flow.sources(function, pointer).into_iter().filter(|&source| function.constant(source).is_none());
    let every =
        || (0..module.globals.count() as GlobalId).map(|global| Literal { global, offset: 0 }).collect();
    let mut literals = sources.map(literal).collect::<Option<Vec<_>>>().unwrap_or_else(every);
    literals.retain(|literal| literal.text(module).is_some());
    literals
}

/// The letter of each conversion that takes an argument.
fn conversions(format: &[u8]) -> Vec<u8> {
    let (mut letters, mut bytes) = (Vec::new(), format.iter().copied());
    while bytes.any(|byte| byte == b'%') {
        letters
            .extend(bytes.find(|byte| b"%diouxXfFeEgGaAcsp".contains(byte)).filter(|&letter| letter != b'%'));
    }
    letters
}

fn pack(b: &Builder, lanes: &[Value]) -> Vec<Value> {
    match (b.ty(lanes[0]), lanes) {
        (Type::F16, &[only]) => vec![b.bits_of(b.core(Spv::FConvert, Type::F32, &[only]))],
        (Type::Bool, _) => lanes.iter().map(|&lane| b.unsigned(lane, Type::I32)).collect(),
        (Type::I64 | Type::F64, _) => {
            lanes.iter().flat_map(|&lane| [0, 4].map(|from| b.cut_bits(lane, from, Type::I32))).collect()
        }
        (ty, _) => lanes.chunks(4 / ty.bytes() as usize).map(|word| b.join_bits(word, Type::I32)).collect(),
    }
}

/// Gives printf's result.
fn append(b: &Builder, record: &[Value]) -> Value {
    let (buffer, length) = (b.input(Input::PrintfAddress, Type::I64), record.len() as u64);
    let used = b.emit(Op::Atomic(Spv::AtomicIAdd, Space::Global), Type::I32, &[buffer, b.word(length)]);
    let fits = b.below(used, u64::from(PRINTF_BUFFER_BYTES / 4).saturating_sub(length));
    b.when(fits, || store_lanes(b, b.offset(buffer, b.add(used, 1), 4), Space::Global, 4, false, record));
    b.select(fits, b.word(0), u64::MAX)
}
