//! Writes each `printf` as a record in the printf buffer.
//!
//! clspv's own cannot store long or 3-lane vectors, nor text that is not UTF-8.

use std::collections::BTreeMap;

use kernel_interface::{PRINTF_BUFFER_BYTES, PrintfString};
use toolchain::Error;

use crate::ir::{Code, Instruction, Module, Space, Type, Types, Value, syntax};
use crate::marker::{IMPURE, Marker};

pub fn run(module: &mut Module, table: &mut Vec<PrintfString>) -> Result<(), Error> {
    if !module.functions.iter().any(|function| function.name == "@printf" && function.body.is_empty()) {
        return Ok(());
    }
    let literals: BTreeMap<_, _> = module.globals.iter().filter_map(|line| literal(line)).collect();
    let code = module.functions.iter().flat_map(|function| &function.body);
    let elsewhere =
        code.filter(|line| Instruction::parse(line).call().is_none_or(|call| call.callee != "@printf"));
    let mentioned = elsewhere
        .map(String::as_str)
        .chain(module.globals.iter().filter_map(|line| Some(syntax::name(line)?.1)));
    let mut roaming: Vec<_> = mentioned
        .flat_map(syntax::global_names)
        .filter(|name| literals.contains_key(*name))
        .map(String::from)
        .collect();
    roaming.sort();
    roaming.dedup();

    let mut printer = Printer { table, literals, roaming };
    let mut all_constant = true;
    module.expand_calls(|code, types, call| {
        let result = (call.callee == "@printf").then(|| printer.print(code, types, &call.values()?))?;
        all_constant &= result.is_some();
        result
    });
    all_constant.then_some(()).ok_or_else(|| Error::failed("the format of printf must be a string literal"))
}

/// The name and text of a constant array of characters.
fn literal(line: &str) -> Option<(String, Vec<u8>)> {
    let (name, rest) = syntax::name(line)?;
    let (_, initialiser) = rest.split_once(" x i8] ")?;
    let text = match initialiser.strip_prefix('c') {
        Some(quoted) => syntax::unescape(quoted),
        None => initialiser.starts_with("zeroinitializer").then(Vec::new)?,
    };
    Some((name.into(), text.into_iter().take_while(|&byte| byte != 0).collect()))
}

struct Printer<'a> {
    table: &'a mut Vec<PrintfString>,
    literals: BTreeMap<String, Vec<u8>>,
    /// The literals that may reach `%s` through a variable or a choice.
    roaming: Vec<String>,
}

impl Printer<'_> {
    fn add(&mut self, text: Vec<u8>, argument_bytes: Vec<u32>) -> Value {
        // Zero is what a record that did not fit leaves behind.
        let id = self.table.len() as u32 + 1;
        self.table.push(PrintfString { id, text, argument_bytes });
        Value::int(32, id)
    }

    fn print(&mut self, code: &mut Code, types: &Types, arguments: &[Value]) -> Option<Value> {
        let (format, arguments) = arguments.split_first()?;
        let format = self.literals.get(&format.text)?.clone();
        let mut conversions = conversions(&format);
        let mut words_of = |argument: &Value| match (conversions.next(), &argument.ty) {
            (Some(b's'), Type::Pointer(Space::Constant)) => Some(vec![self.string_id(code, argument)]),
            _ => words(code, types, argument),
        };
        let arguments: Vec<_> = arguments.iter().map(&mut words_of).collect::<Option<_>>()?;
        let id = self.add(format.clone(), arguments.iter().map(|words| words.len() as u32 * 4).collect());
        let record: Vec<_> = [id].into_iter().chain(arguments.into_iter().flatten()).collect();
        Some(code.call_helper(&Type::Int(32), &format!("@.printf.{}", record.len()), &record, write_record))
    }

    fn string_id(&mut self, code: &mut Code, pointer: &Value) -> Value {
        if let Some(text) = self.literals.get(&pointer.text) {
            return self.add(text.clone(), Vec::new());
        }
        let unknown = self.add(Vec::new(), Vec::new());
        self.roaming.clone().iter().fold(unknown, |otherwise, name| {
            let (same, id) =
                (code.compare("icmp eq", pointer, name), self.add(self.literals[name].clone(), Vec::new()));
            code.select(&same, &id, &otherwise)
        })
    }
}

/// The last letter of each conversion that takes an argument.
fn conversions(format: &[u8]) -> impl Iterator<Item = u8> {
    let mut bytes = format.iter().copied();
    let next = move || {
        bytes.find(|&byte| byte == b'%')?;
        bytes.find(|byte| b"%diouxXfFeEgGaAcsp".contains(byte))
    };
    std::iter::from_fn(next).filter(|&letter| letter != b'%')
}

/// A value's lanes, packed into 32-bit words.
fn words(code: &mut Code, types: &Types, value: &Value) -> Option<Vec<Value>> {
    let bits = types.size(value.ty.lanes().1)? as u32 * 8;
    let lanes: Vec<_> = code.lanes_of(value).iter().map(|lane| code.bits_of(lane, bits)).collect();
    if bits == 64 {
        let halves =
            lanes.iter().flat_map(|lane| [lane.clone(), code.binary("lshr", lane, 32)]).collect::<Vec<_>>();
        return Some(halves.iter().map(|half| code.resize(half, 32)).collect());
    }
    let per_word = 32usize.checked_div(bits as usize).filter(|&count| count > 0)?;
    Some(lanes.chunks(per_word).map(|lanes| code.join(lanes, 32)).collect())
}

/// The body of the function that stores a record if all of it fits.
fn write_record(code: &mut Code, record: &[Value]) {
    let word = Type::Int(32);
    let before = Marker::PrintfReserve.call(code, &word, &[Value::int(32, record.len())], IMPURE);
    let fits =
        code.compare("icmp ult", &before, (PRINTF_BUFFER_BYTES as usize / 4).saturating_sub(record.len()));
    code.line(format_args!("br {fits}, label %write, label %done\nwrite:"));
    for (index, value) in (1..).zip(record) {
        let at = code.binary("add", &before, index);
        Marker::PrintfStore.call(code, &word, &[at, value.clone()], IMPURE);
    }
    code.line("br label %done\ndone:");
    let status = code.select(&fits, &Value::int(32, 0), &Value::int(32, -1));
    code.line(format_args!("ret {status}"));
}
