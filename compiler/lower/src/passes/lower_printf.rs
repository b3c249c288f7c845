//! Turns printf into a record in the printf buffer, as `kernel_interface::PRINTF_BUFFER_BYTES` describes.

use kernel_interface::{PRINTF_BUFFER_BYTES, PRINTF_INLINE_TEXT, PrintfString};
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::builtins::{load_lanes, store_lanes};
use crate::error::ensure;
use crate::ir::{Builder, Function, GlobalId, Input, Module, Op, Space, Spv, Type, Value};

const BUFFER_WORDS: u64 = PRINTF_BUFFER_BYTES as u64 / 4;

/// A string in constant memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Literal {
    global: GlobalId,
    offset: u64,
}

impl Literal {
    fn at(function: &Function, pointer: Value) -> Option<Self> {
        let (base, offset) = function.base_and_offset(pointer);
        if let Op::Global(global) = function[base].op { Some(Self { global, offset }) } else { None }
    }

    fn text(self, module: &Module) -> Option<&[u8]> {
        let global = module.globals.get(self.global).ok().filter(|global| global.read_only)?;
        Some(std::ffi::CStr::from_bytes_until_nul(global.bytes.get(self.offset as usize..)?).ok()?.to_bytes())
    }
}

/// Consecutive words of a record.
enum Field {
    Words(Vec<Value>),
    /// A string that is known only at run time, and so is copied.
    Text {
        pointer: Value,
        length: Value,
    },
}

struct Strings<'a> {
    module: &'a Module,
    all: &'a mut Vec<PrintfString>,
    ids: FxHashMap<(Vec<u8>, Vec<u32>), u32>,
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let function = &mut job.function;
    if !function.instructions().any(|(_, inst)| inst.op == Op::Printf) {
        return Ok(());
    }
    let flow = Flow::new(function);
    let mut formats = FxHashMap::default();
    for (call, inst) in function.instructions().filter(|(_, inst)| inst.op == Op::Printf) {
        let possible = possible_formats(&shared.module, function, &flow, inst.args[0]);
        ensure!(!possible.is_empty(), Unsupported, "a printf format that is not a string literal");
        formats.insert(call, possible);
    }
    let known = shared.printf_strings.iter().map(|it| ((it.text.clone(), it.argument_bytes.clone()), it.id));
    let ids = known.collect();
    let mut strings = Strings { module: &shared.module, all: &mut shared.printf_strings, ids };
    function.rewrite(&function.graph(), |b, _, call, inst| {
        let Some(formats) = formats.get(&call) else { return Ok(None) };
        let arguments = arguments(&b.function(), &inst.args);
        let is_fixed = Literal::at(&b.function(), inst.args[0]).is_some();
        let mut result = b.word(u64::MAX);
        for &format in formats {
            let address = b.offset_bytes(b.global(format.global), format.offset);
            let is_it = if is_fixed { b.boolean(true) } else { b.eq(inst.args[0], address) };
            let print =
                |is_it| vec![if is_it { append(b, &strings.record(b, format, &arguments)) } else { result }];
            result = b.branch(is_it, print)[0];
        }
        Ok(Some(result))
    })
}

impl Strings<'_> {
    fn id(&mut self, text: &[u8], argument_bytes: Vec<u32>) -> u64 {
        let id =
            self.ids.entry((text.into(), argument_bytes)).or_insert_with_key(|(text, argument_bytes)| {
                let id = self.all.len() as u32;
                self.all.push(PrintfString {
                    id,
                    text: text.clone(),
                    argument_bytes: argument_bytes.clone(),
                });
                id
            });
        (*id).into()
    }

    fn record(&mut self, b: &Builder, format: Literal, arguments: &[&[Value]]) -> Vec<Field> {
        let module = self.module;
        let format = format.text(module).unwrap_or_default();
        let conversions = conversions(format);
        let mut fields = Vec::new();
        for (index, &lanes) in arguments.iter().enumerate() {
            let string = conversions.get(index).filter(|it| it.0 == b's' && b.ty(lanes[0]) == Type::I64);
            let literal = Literal::at(&b.function(), lanes[0]).and_then(|literal| literal.text(module));
            fields.push(match (string, literal) {
                (None, _) => Field::Words(pack(b, lanes)),
                (Some(_), Some(text)) => Field::Words(vec![b.word(self.id(text, Vec::new()))]),
                (Some(&(_, precision)), None) => measure(b, lanes[0], precision),
            });
        }
        let size = |field: &Field| {
            if let Field::Words(words) = field { 4 * words.len() as u32 } else { PRINTF_INLINE_TEXT }
        };
        let id = self.id(format, fields.iter().map(size).collect());
        fields.insert(0, Field::Words(vec![b.word(id)]));
        fields
    }
}

fn byte_at(b: &Builder, pointer: Value, index: Value) -> Value {
    load_lanes(b, b.offset(pointer, index, 1), Space::Generic, 1, false, Type::I8, 1)[0]
}

/// With a precision the string need have no end. NULL counts as empty.
fn measure(b: &Builder, pointer: Value, precision: Option<u64>) -> Field {
    let most = b.select(b.eq(pointer, 0), b.word(0), precision.unwrap_or(u64::MAX).min(4 * BUFFER_WORDS));
    let goes_on = |length| {
        b.branch(b.below(length, most), |may| {
            vec![if may { b.ne(byte_at(b, pointer, length), 0) } else { b.boolean(false) }]
        })[0]
    };
    let length = b.repeat(&[b.word(0)], |state| goes_on(state[0]), |state| vec![b.add(state[0], 1)])[0];
    Field::Text { pointer, length }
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

/// A pointer that is computed or loaded may lead to any string that starts in a constant, or that one points to.
fn possible_formats(module: &Module, function: &Function, flow: &Flow, pointer: Value) -> Vec<Literal> {
    let globals =
        || (0..module.globals.count() as GlobalId).filter_map(|id| Some((id, module.globals.get(id).ok()?)));
    let mut literals = Vec::new();
    for source in flow.sources(function, pointer).into_iter().filter(|&it| function.constant(it).is_none()) {
        if let Some(literal) = Literal::at(function, source) {
            literals.push(literal);
        } else if let Op::Global(global) = function[function.root(source)].op {
            let bytes = module.globals.get(global).map_or(&[][..], |global| &global.bytes);
            let starts = (0..bytes.len()).filter(|&at| bytes[at] != 0 && (at == 0 || bytes[at - 1] == 0));
            literals.extend(starts.map(|at| Literal { global, offset: at as u64 }));
        } else {
            literals.extend(globals().map(|(global, _)| Literal { global, offset: 0 }));
            let pointers = globals().flat_map(|(_, global)| &global.pointers);
            literals
                .extend(pointers.map(|pointer| Literal { global: pointer.target, offset: pointer.offset }));
        }
    }
    literals.sort_unstable();
    literals.dedup();
    literals.retain(|literal| literal.text(module).is_some());
    literals
}

/// The letter and the precision of each conversion that takes an argument.
fn conversions(mut format: &[u8]) -> Vec<(u8, Option<u64>)> {
    let mut found = Vec::new();
    while let Some(start) = format.iter().position(|&byte| byte == b'%')
        && let rest = &format[start + 1..]
        && let Some(end) = rest.iter().position(|byte| b"%diouxXfFeEgGaAcsp".contains(byte))
    {
        let modifiers = String::from_utf8_lossy(&rest[..end]);
        let precision = modifiers.split_once('.').and_then(|(_, digits)| digits.parse().ok());
        found.extend((rest[end] != b'%').then_some((rest[end], precision)));
        format = &rest[end + 1..];
    }
    found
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
fn append(b: &Builder, record: &[Field]) -> Value {
    let words_of = |field: &Field| match field {
        Field::Words(words) => b.word(words.len() as u64),
        Field::Text { length, .. } => b.shr(b.add(*length, 4 + 3), 2),
    };
    let total = record.iter().fold(b.word(0), |sum, field| b.add(sum, words_of(field)));
    let buffer = b.input(Input::PrintfAddress, Type::I64);
    let used = b.emit(Op::Atomic(Spv::AtomicIAdd, Space::Global), Type::I32, &[buffer, total]);
    let fits = b.and(b.below(used, BUFFER_WORDS), b.below(b.add(used, total), BUFFER_WORDS));
    b.when(fits, || {
        let mut place = b.offset(buffer, b.add(used, 1), 4);
        for field in record {
            write(b, place, field);
            place = b.offset(place, words_of(field), 4);
        }
    });
    // The reader would take what an earlier launch left in the last words for a record.
    b.when(b.and(b.not(fits), b.below(used, BUFFER_WORDS - 1)), || {
        store_lanes(b, b.offset(buffer, b.add(used, 1), 4), Space::Global, 4, false, &[b.word(u64::MAX)]);
    });
    b.select(fits, b.word(0), u64::MAX)
}

fn write(b: &Builder, place: Value, field: &Field) {
    match *field {
        Field::Words(ref words) => store_lanes(b, place, Space::Global, 4, false, words),
        Field::Text { pointer, length } => {
            store_lanes(b, place, Space::Global, 4, false, &[length]);
            b.count(b.word(0), length, 1, |index| {
                let to = b.offset(place, b.add(index, 4), 1);
                store_lanes(b, to, Space::Global, 1, false, &[byte_at(b, pointer, index)]);
            });
        }
    }
}
