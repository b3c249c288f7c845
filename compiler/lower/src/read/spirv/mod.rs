//! Reads OpenCL SPIR-V. Nothing about the module is taken on trust.

mod access;
mod annotations;
mod arithmetic;
mod declarations;
mod function;
mod library;
mod operands;
mod words;

use std::collections::BTreeMap;
use std::rc::Rc;

use kernel_interface::Argument;
use rustc_hash::FxHashMap;
use spirv::LinkageType;

use super::entry::{Parameter, entry_function, size_attribute};
use super::shape::Shape;
use crate::builtins::Context;
use crate::error::{ensure, error};
use crate::ir::{FunctionId, INSTRUCTION_COST, KernelDefinition, Spv, Symbols};
use crate::{Result, UnitOptions};
use annotations::Annotations;
use declarations::{Constant, Declared};
use words::{Id, Instruction};

/// What is known at module scope.
struct Reader<'w> {
    annotations: Annotations,
    types: FxHashMap<Id, Declared>,
    /// With the id of each one's type. The addresses of variables count.
    constants: FxHashMap<Id, (Id, Constant<'w>)>,
    functions: FxHashMap<Id, Header>,
    options: UnitOptions,
}

struct Header {
    symbol: FunctionId,
    /// Its name, if another unit or a built-in must define it.
    import: Option<Rc<str>>,
    /// The type and the id of each.
    parameters: Vec<[Id; 2]>,
}

/// Checks a module's framing, and gives each specialisation constant's id and size in bytes.
pub fn specialisation_constants(module: &[u8]) -> Result<BTreeMap<u32, usize>> {
    let words = words::words_of(module)?;
    let instructions = words::instructions(&words)?;
    let annotations = Annotations::read(&instructions)?;
    let (mut sizes, mut constants) = (FxHashMap::default(), BTreeMap::new());
    for inst in instructions {
        match (inst.op, inst.rest) {
            (Spv::TypeInt | Spv::TypeFloat, &[id, bits, ..]) => {
                _ = sizes.insert(id, bits.div_ceil(8) as usize)
            }
            (Spv::SpecConstant | Spv::SpecConstantTrue | Spv::SpecConstantFalse, &[ty, id, ..]) => {
                constants
                    .extend(annotations.of(id).specialisation.map(|id| (id, *sizes.get(&ty).unwrap_or(&1))));
            }
            _ => {}
        }
    }
    Ok(constants)
}

pub fn read(
    context: &mut Context,
    module: &[u8],
    set: &BTreeMap<u32, Vec<u8>>,
    options: UnitOptions,
) -> Result<()> {
    let words = words::words_of(module)?;
    let mut instructions = words::instructions(&words)?;
    let mut reader = Reader {
        annotations: Annotations::read(&instructions)?,
        types: FxHashMap::default(),
        constants: FxHashMap::default(),
        functions: FxHashMap::default(),
        options,
    };
    instructions.retain(|inst| !reader.is_only_for_debuggers(inst));
    let first_function =
        instructions.iter().position(|inst| inst.op == Spv::Function).unwrap_or(instructions.len());
    let (declarations, functions) = instructions.split_at(first_function);
    for &inst in declarations {
        reader.declare(context, inst, set).map_err(|error| error.within(format_args!("Op{:?}", inst.op)))?;
    }
    let mut bodies = Vec::new();
    for function in functions.split_inclusive(|inst| inst.op == Spv::FunctionEnd) {
        bodies.push(reader.declare_function(context, function)?);
    }
    for (id, result, body) in bodies.into_iter().filter(|function| !function.2.is_empty()) {
        let symbol = reader.functions[&id].symbol;
        let function = function::read(&reader, context, id, result, body);
        let function = function
            .map_err(|error| error.within(format_args!("`{}`", context.module.functions.name(symbol))))?;
        context.module.functions.define(symbol, function, reader.is_weak(id))?;
    }
    for (id, name) in &reader.annotations.entry_points {
        let kernel = reader.kernel(*id, name).map_err(|error| error.within(format_args!("`{name}`")))?;
        context.module.spend(INSTRUCTION_COST * kernel.entry.value_count())?;
        context.module.kernels.push(kernel);
    }
    Ok(())
}

impl Reader<'_> {
    fn is_only_for_debuggers(&self, inst: &Instruction) -> bool {
        let is_debug_set = |set| {
            self.annotations
                .imports
                .get(set)
                .is_some_and(|name| name.contains("DebugInfo") || name.starts_with("NonSemantic."))
        };
        matches!(inst.op, Spv::Line | Spv::NoLine | Spv::Nop)
            || (inst.op == Spv::ExtInst && inst.rest.get(2).is_some_and(is_debug_set))
    }

    fn symbol<T>(&self, symbols: &mut Symbols<T>, id: Id) -> u32 {
        let decorations = self.annotations.of(id);
        match (decorations.linkage, decorations.name) {
            (Some((name, _)), _) => symbols.external(&name),
            (_, Some(name)) => symbols.declare(&name, true),
            _ => symbols.declare(&format!("%{id}"), true),
        }
    }

    fn is_weak(&self, id: Id) -> bool {
        self.annotations.of(id).linkage.is_some_and(|linkage| linkage.1 != LinkageType::Export)
    }

    /// Gives the function's id, its result type and its blocks.
    fn declare_function<'i, 'w>(
        &mut self,
        context: &mut Context,
        all: &'i [Instruction<'w>],
    ) -> Result<(Id, Id, &'i [Instruction<'w>])> {
        let &[
            Instruction { op: Spv::Function, rest: &[result, id, _, _] },
            ref inside @ ..,
            Instruction { op: Spv::FunctionEnd, .. },
        ] = all
        else {
            return Err(error!(Malformed, "a function has no proper start or end"));
        };
        let count = inside.iter().take_while(|inst| inst.op == Spv::FunctionParameter).count();
        let parameters = inside[..count].iter().map(|&(mut inst)| inst.words()).collect::<Result<_>>()?;
        let import =
            self.annotations.of(id).linkage.filter(|_| count == inside.len()).map(|linkage| linkage.0);
        let header = Header { symbol: self.symbol(&mut context.module.functions, id), import, parameters };
        ensure!(self.functions.insert(id, header).is_none(), Malformed, "%{id} is defined twice");
        Ok((id, result, &inside[count..]))
    }

    fn header(&self, id: Id) -> Result<&Header> {
        self.functions.get(&id).ok_or_else(|| error!(Malformed, "%{id} is not a function"))
    }

    fn parameter(&self, [ty, id]: [Id; 2]) -> Result<Parameter> {
        let decorations = self.annotations.of(id);
        let by_value = decorations.by_value.then(|| self.pointee(ty)).transpose()?;
        let with_alignment =
            |shape: Rc<Shape>| (shape.clone(), decorations.align.map_or(shape.align, u64::from));
        Ok(Parameter { shape: self.shape(ty)?, by_value: by_value.map(with_alignment) })
    }

    fn kernel(&self, id: Id, name: &str) -> Result<KernelDefinition> {
        let header = self.header(id)?;
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for &[ty, id] in &header.parameters {
            let parameter = self.parameter([ty, id])?;
            arguments.push(Argument {
                name: self.annotations.of(id).name.as_deref().unwrap_or_default().into(),
                type_name: String::new(),
                qualifiers: Default::default(),
                kind: self.declared(ty)?.handle.map_or_else(|| parameter.kind(), Ok)?,
            });
            parameters.push(parameter);
        }
        let modes = self.annotations.modes.get(&id);
        let required_local_size = match modes.and_then(|modes| modes.required_local_size_ids) {
            Some([x, y, z]) => {
                Some([self.number(x)?, self.number(y)?, self.number(z)?].map(|size| size as u32))
            }
            None => modes.and_then(|modes| modes.required_local_size),
        };
        let mut attributes = modes.map(|modes| modes.attributes.clone()).unwrap_or_default();
        attributes.extend(required_local_size.map(|size| size_attribute("reqd_work_group_size", size)));
        Ok(KernelDefinition {
            name: name.into(),
            entry: entry_function(header.symbol, &parameters, &arguments)?,
            arguments,
            attributes,
            required_local_size,
            required_sub_group_size: modes.and_then(|modes| modes.sub_group_size),
            is_initialiser: modes.is_some_and(|modes| modes.is_initialiser),
            uniform_groups_only: self.options.uniform_groups_only,
            finite_math: self.options.finite_math,
        })
    }
}
