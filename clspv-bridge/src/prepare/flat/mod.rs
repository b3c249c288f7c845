//! Turns every pointer to global or constant memory into an integer.
//!
//! clspv infers one type for each pointer and rewrites accesses of other types to fit it. That is where it
//! hangs, crashes or computes a wrong address. After this pass such a pointer exists only between an integer
//! and the one access that it was made for, so there is nothing to infer.

mod access;
mod calls;
mod data;
mod retype;

use std::collections::{BTreeMap, HashMap, HashSet};

use access::{Access, Memory};
use kernel_interface::{ProgramData, Target};
use toolchain::Error;

use crate::Strategy;
use crate::ir::{Code, Function, Gep, Instruction, Module, Space, Type, Value, first_type, syntax};
use crate::marker::{FLAT_DATA, InputKind};

/// `defined` names the functions that some module defines. Returns the program's constants.
pub fn run(
    modules: &mut [Module],
    defined: &HashSet<String>,
    strategy: Strategy,
    target: &Target,
) -> Result<ProgramData, Error> {
    let (data, offsets) = data::lay_out(modules)?;
    for (module, offsets) in modules.iter_mut().zip(&offsets) {
        let declared = module.functions.iter().filter(|function| function.body.is_empty());
        let built_ins =
            declared.map(|function| function.name.clone()).filter(|name| !defined.contains(name)).collect();
        // Of a constant that clspv cannot lay out, only the flat copy remains.
        let memory = Memory { types: &module.types, target, indexed: !strategy.addresses };
        let awkward =
            |ty: &Type| memory.types.contains(ty, &Type::is_buffer_pointer) || memory.is_too_narrow(ty);
        module.globals.retain(|line| {
            !global_type(line).is_some_and(|(name, ty)| offsets.contains_key(&name) && awkward(&ty))
        });
        module.edit(|module, code| {
            let mut flat = Flattener {
                code,
                memory: Memory { types: &module.types, target, indexed: !strategy.addresses },
                built_ins: &built_ins,
                offsets,
                globals: module.globals.iter().filter_map(|line| global_type(line)).collect(),
                typed: HashMap::new(),
                data_addresses: BTreeMap::new(),
            };
            module.head.iter_mut().chain(&mut module.globals).for_each(|line| *line = flat.retype(line));
            let mut own = module.functions.iter_mut().filter(|function| !built_ins.contains(&function.name));
            own.try_for_each(|function| flat.function(function))
        })?;
    }
    Ok(data)
}

fn global_type(line: &str) -> Option<(String, Type)> {
    let (name, rest) = syntax::name(line)?;
    Some((name.into(), first_type(rest)?.0))
}

struct Flattener<'a> {
    code: &'a mut Code,
    memory: Memory<'a>,
    offsets: &'a data::Offsets,
    /// The names that the current function has for addresses in the program's constants.
    data_addresses: BTreeMap<u64, String>,
    /// Functions that clspv supplies. They still take pointers.
    built_ins: &'a HashSet<String>,
    globals: HashMap<String, Type>,
    /// Pointers that reach into a variable by its own type, with no cast on the way.
    typed: HashMap<String, Typed>,
}

#[derive(Clone)]
struct Typed {
    pointer: Value,
    pointee: Type,
}

impl Flattener<'_> {
    fn function(&mut self, function: &mut Function) -> Result<(), Error> {
        function.parameters.iter_mut().chain([&mut function.lead]).for_each(|text| *text = self.retype(text));
        self.typed.clear();
        for line in &function.body {
            self.line(line)
                .ok_or_else(|| Error::failed(format!("this cannot use flat addresses: {line}")))?;
        }
        function.body = self.code.take();
        for (offset, name) in std::mem::take(&mut self.data_addresses) {
            let start = InputKind::DataAddress.of(FLAT_DATA).read(self.code, self.memory.target.address_bits);
            self.code.line(format_args!("{name} = add {start}, {}", offset as i64));
        }
        function.prepend(self.code.take());
        Ok(())
    }

    fn line(&mut self, line: &str) -> Option<()> {
        let instruction = Instruction::parse(line);
        let (result, operands) = (instruction.result, instruction.operands);
        match instruction.opcode {
            "alloca" => self.note(
                result?,
                Value::new(&Type::Pointer(Space::Private), result?),
                first_type(operands)?.0,
            ),
            "getelementptr" => return self.element_pointer(line, result?, &Gep::parse(operands)?),
            _ => {}
        }
        if !retype::mentions_buffer_pointer(line) {
            self.code.line(line);
            return Some(());
        }
        match instruction.opcode {
            "load" | "store" => self.load_or_store(line, &instruction),
            "call" => self.call(line, result, &instruction.call()?),
            "ptrtoint" | "inttoptr" => {
                let (from, to) = operands.rsplit_once(" to ")?;
                let from = Value::parse(&self.retype(from))?;
                let Type::Int(bits) = Type::parse(&self.retype(to))?.0 else { return None };
                let value = self.code.resize(&from, bits);
                self.code.bind(result?, &value);
                Some(())
            }
            "icmp" | "phi" => self.retype_bare_operands(line).map(|line| self.code.line(line)),
            "addrspacecast" | "atomicrmw" | "cmpxchg" => None,
            _ => self.keep(line),
        }
    }

    /// Keeps an instruction that only passes pointers on.
    fn keep(&mut self, line: &str) -> Option<()> {
        let line = self.retype(line);
        self.code.line(line);
        Some(())
    }

    fn note(&mut self, name: &str, pointer: Value, pointee: Type) {
        self.typed.insert(name.into(), Typed { pointer, pointee });
    }

    fn typed(&self, pointer: &Value) -> Option<Typed> {
        let pointee = match Gep::parse_constant(&pointer.text) {
            Some((gep, _)) => {
                self.typed(&gep.base)
                    .filter(|base| base.pointee == gep.source)
                    .and(gep.walk(self.memory.types))?
                    .pointee
            }
            None if pointer.text.starts_with('@') => self.globals.get(&pointer.text)?.clone(),
            None => return self.typed.get(&pointer.text).cloned(),
        };
        Some(Typed { pointer: pointer.clone(), pointee })
    }

    fn element_pointer(&mut self, line: &str, result: &str, gep: &Gep) -> Option<()> {
        let walk = gep.walk(self.memory.types)?;
        if !gep.base.ty.is_buffer_pointer() {
            self.note(result, Value::new(&gep.base.ty, result), walk.pointee);
            return self.keep(line);
        }
        // A typed twin lets the optimiser fold loads from a constant table. The twin that is not used goes.
        let stays_inside = gep.indices.first().is_some_and(|index| index.text == "0");
        if let Some(base) = self.typed(&gep.base).filter(|base| stays_inside && base.pointee == gep.source) {
            let indices = crate::ir::list(&gep.indices);
            let twin = format!("getelementptr inbounds {}, {}, {indices}", gep.source, base.pointer);
            let twin = self.code.value(&gep.base.ty, twin);
            self.note(result, twin, walk.pointee);
        }
        let mut address = self.address(&gep.base)?;
        for (index, stride) in walk.scaled {
            let index = Value::parse(&self.retype(&index.to_string()))?;
            let index =
                self.code.cast(if index.ty == Type::Int(64) { "trunc" } else { "sext" }, &index, &address.ty);
            let offset = self.code.binary("mul", &index, stride);
            address = self.code.binary("add", &address, offset.text);
        }
        self.code.line(format_args!("{result} = add {address}, {}", walk.offset));
        Some(())
    }

    fn load_or_store(&mut self, line: &str, instruction: &Instruction) -> Option<()> {
        let volatile = instruction.operands.starts_with("volatile ");
        let items = syntax::items(instruction.operands.trim_start_matches("volatile "));
        let [first, pointer, align, metadata @ ..] = items.as_slice() else { return None };
        let pointer = Value::parse(pointer)?;
        if !pointer.ty.is_buffer_pointer() {
            return self.keep(line);
        }
        let value = Value::parse(&self.retype(first))?;
        let table = self.typed(&pointer).filter(|typed| typed.pointee == value.ty);
        if let (Some(table), Some(result)) = (table, instruction.result) {
            self.code.line(format_args!("{result} = load {}, {}, {align}", value.ty, table.pointer));
            return Some(());
        }
        let access = Access {
            address: self.address(&pointer)?,
            space: pointer.ty,
            align: syntax::alignment(align)?,
            volatile,
            metadata: metadata
                .iter()
                .filter(|item| item.contains("alias"))
                .map(|item| format!(", {item}"))
                .collect(),
        };
        match instruction.result {
            Some(result) => {
                access.load(self.code, self.memory, &value.ty).map(|loaded| self.code.bind(result, &loaded))
            }
            None => access.store(self.code, self.memory, &value),
        }
    }
}
