//! Follows each pointer to local or private memory from its variable to its uses.
//!
//! clspv must find one type for each such pointer, and where it finds none it may give wrong values without a
//! word. So this lists what is safe, and all else is a hazard: a pointer has one origin, and is used at that
//! origin's type.

use std::collections::HashMap;

use super::{Construct, Hazard};
use crate::ir::{Call, Function, Gep, Instruction, Module, Space, Type, Types, Value, first_type, syntax};

/// Of one constant address, so that no input can exhaust the stack.
const MAX_STEPS: usize = 8;

type Checked<T = ()> = Result<T, Construct>;

#[derive(Clone, Copy)]
struct Pointer {
    /// An index into `Walker::pointees`.
    pointee: usize,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Variable,
    /// Of an array that is a whole variable or argument. Only such a pointer may step to its neighbours.
    Element,
    Inner,
}

/// A function and the index of its module.
type Defined<'a> = (usize, &'a Function);

#[derive(Default)]
struct Walker<'a> {
    /// `None` for a kernel's `local` argument until its first use.
    pointees: Vec<Option<Type>>,
    /// By module and name, and by name alone for what other modules see.
    functions: HashMap<(Option<usize>, &'a str), Defined<'a>>,
    /// What each function was first called with. Other calls must agree.
    arguments: HashMap<(usize, &'a str), Vec<Option<Pointer>>>,
    pending: Vec<Defined<'a>>,
}

/// What is known inside one function.
struct Frame<'a, 'w> {
    walker: &'w mut Walker<'a>,
    module: usize,
    types: &'a Types,
    globals: &'w HashMap<&'a str, Pointer>,
    values: HashMap<&'a str, Pointer>,
    /// Variables that hold a pointer, which the front end makes of every parameter. Each may be set once.
    slots: HashMap<&'a str, Option<Pointer>>,
}

pub fn check(modules: &[Module]) -> Result<(), Hazard> {
    let mut walker = Walker::default();
    let mut globals = vec![HashMap::new(); modules.len()];
    for (index, module) in modules.iter().enumerate() {
        for (name, definition) in module.globals.iter().filter_map(|line| syntax::name(line)) {
            if let Some((_, ty)) = definition.split_once(" addrspace(3) global ") {
                let variable = walker.variable(ty, &module.types).map_err(|construct| construct.at(name))?;
                globals[index].insert(name, variable);
            }
        }
        for function in module.functions.iter().filter(|function| !function.body.is_empty()) {
            let owner = function.lead.contains(" internal ").then_some(index);
            walker.functions.insert((owner, &function.name), (index, function));
            if function.is_kernel() {
                walker.enter_kernel((index, function), &module.types).map_err(|it| it.at(&function.name))?;
            }
        }
    }
    while let Some((module, function)) = walker.pending.pop() {
        let names = function.parameters.iter().filter_map(|text| text.rsplit(' ').next());
        let values = names.zip(&walker.arguments[&(module, function.name.as_str())]);
        let mut frame = Frame {
            values: values.filter_map(|(name, pointer)| Some((name, (*pointer)?))).collect(),
            walker: &mut walker,
            module,
            types: &modules[module].types,
            globals: &globals[module],
            slots: HashMap::new(),
        };
        function.body.iter().try_for_each(|line| frame.step(line)).map_err(|it| it.at(&function.name))?;
    }
    Ok(())
}

fn is_followed(ty: &Type) -> bool {
    matches!(ty, Type::Pointer(Space::Private | Space::Local))
}

/// What this module cannot read, it cannot vouch for.
fn read<T>(parsed: Option<T>) -> Checked<T> {
    parsed.ok_or(Construct::Retyped)
}

impl<'a> Walker<'a> {
    fn pointer(&mut self, pointee: Option<Type>, place: Place) -> Pointer {
        self.pointees.push(pointee);
        Pointer { pointee: self.pointees.len() - 1, place }
    }

    /// `text` starts with the variable's type.
    fn variable(&mut self, text: &str, types: &Types) -> Checked<Pointer> {
        let (ty, _) = read(first_type(text))?;
        check_layout(&ty, types)?;
        Ok(self.pointer(Some(ty), Place::Variable))
    }

    fn enter_kernel(&mut self, (module, kernel): Defined<'a>, types: &Types) -> Checked {
        let arguments = kernel.parameters.iter().map(|text| match text.split_once("byval(") {
            Some((_, ty)) => self.variable(ty, types).map(Some),
            None => Ok(is_followed(&read(Type::parse(text))?.0).then(|| self.pointer(None, Place::Element))),
        });
        let arguments = arguments.collect::<Checked<_>>()?;
        self.arguments.insert((module, &kernel.name), arguments);
        self.pending.push((module, kernel));
        Ok(())
    }
}

/// The optimiser copies and clears structs as plain bytes. clspv deals those out to the members with no gaps, and
/// takes an offset into the struct for an index into one of its arrays or vectors.
fn check_layout(ty: &Type, types: &Types) -> Checked {
    let is_awkward = |part: &Type| match types.resolve(part) {
        Type::Struct { fields, packed } => {
            let filled = fields.iter().map(|field| types.size(field)).sum::<Option<u64>>();
            *packed
                || filled != types.size(part)
                || fields.iter().any(|field| matches!(field, Type::Array(..)))
        }
        _ => false,
    };
    let is_struct = |part: &Type| matches!(types.resolve(part), Type::Struct { .. });
    let holds_vector =
        types.contains(ty, &is_struct) && types.contains(ty, &|part| matches!(part, Type::Vector(..)));
    if holds_vector || types.contains(ty, &is_awkward) { Err(Construct::AwkwardStruct) } else { Ok(()) }
}

impl<'a> Frame<'a, '_> {
    fn step(&mut self, line: &'a str) -> Checked {
        let instruction = Instruction::parse(line);
        let Instruction { result, opcode, operands } = instruction;
        let result = result.unwrap_or_default();
        if opcode == "alloca" {
            if is_followed(&read(first_type(operands))?.0) {
                self.slots.insert(result, None);
            } else {
                self.values.insert(result, self.walker.variable(operands, self.types)?);
            }
            return Ok(());
        }
        if !mentions_followed(operands) {
            if let Some(call) = instruction.call() {
                self.enter(call.callee, &[])?;
            }
            return Ok(());
        }
        let items = syntax::items(operands.trim_start_matches("volatile "));
        let value = |index: usize| read(items.get(index).and_then(|text| Value::parse(text)));
        let made = match opcode {
            "load" => self.load(&read(first_type(operands))?.0, &value(1)?)?,
            "store" => return self.store(&value(0)?, &value(1)?),
            "getelementptr" => self.offset(&read(Gep::parse(operands))?)?,
            "call" => return self.call(&read(instruction.call())?),
            "phi" | "select" | "ret" => return Err(Construct::Chosen),
            _ => return Err(Construct::Numeric),
        };
        self.values.extend(made.map(|pointer| (result, pointer)));
        Ok(())
    }

    /// `None` for anything but a pointer to local or private memory.
    fn find(&mut self, value: &Value) -> Checked<Option<Pointer>> {
        let text = value.text.as_str();
        match self.values.get(text).or_else(|| self.globals.get(text)) {
            _ if !is_followed(&value.ty) => Ok(None),
            Some(&pointer) => Ok(Some(pointer)),
            None if self.slots.contains_key(text) => Err(Construct::Stored),
            None => match Gep::parse_constant(text) {
                Some((gep, _)) if text.matches("getelementptr").count() <= MAX_STEPS => self.offset(&gep),
                _ => Err(Construct::Numeric),
            },
        }
    }

    /// Notes a use of `pointer` as `ty`. The front end leaves out the steps to a variable's first member, so
    /// this takes them.
    fn used_as(&mut self, pointer: Pointer, ty: &Type) -> Checked<Place> {
        let known = &mut self.walker.pointees[pointer.pointee];
        if known.is_none() {
            check_layout(ty, self.types)?;
        }
        let (mut pointee, mut place) = (&*known.get_or_insert_with(|| ty.clone()), pointer.place);
        while pointee != ty {
            (pointee, place) = match self.types.resolve(pointee) {
                Type::Array(_, element) if place == Place::Variable => (&**element, Place::Element),
                Type::Array(_, element) => (&**element, Place::Inner),
                Type::Struct { fields, .. } => (read(fields.first())?, Place::Inner),
                _ => return Err(Construct::Retyped),
            };
        }
        Ok(place)
    }

    fn access(&mut self, address: &Value, ty: &Type) -> Checked {
        self.find(address)?.map_or(Ok(()), |pointer| self.used_as(pointer, ty).map(drop))
    }

    fn load(&mut self, ty: &Type, address: &Value) -> Checked<Option<Pointer>> {
        if !is_followed(ty) {
            return self.access(address, ty).map(|()| None);
        }
        self.slots.get(address.text.as_str()).ok_or(Construct::Stored)?.ok_or(Construct::Chosen).map(Some)
    }

    fn store(&mut self, value: &Value, address: &Value) -> Checked {
        let Some(pointer) = self.find(value)? else { return self.access(address, &value.ty) };
        let slot = self.slots.get_mut(address.text.as_str()).ok_or(Construct::Stored)?;
        slot.replace(pointer).map_or(Ok(()), |_| Err(Construct::Chosen))
    }

    fn offset(&mut self, gep: &Gep) -> Checked<Option<Pointer>> {
        let Some(base) = self.find(&gep.base)? else { return Ok(None) };
        let place = self.used_as(base, &gep.source)?;
        if place != Place::Element && gep.indices.first().is_some_and(|index| index.text != "0") {
            return Err(Construct::Strayed);
        }
        let place = match (gep.indices.len(), place, &gep.source) {
            (..=1, ..) => place,
            (2, Place::Variable, Type::Array(..)) => Place::Element,
            _ => Place::Inner,
        };
        Ok(Some(self.walker.pointer(Some(read(gep.walk(self.types))?.pointee), place)))
    }

    fn call(&mut self, call: &Call<'a>) -> Checked {
        let (returns, _) = read(first_type(call.lead))?;
        let values = read(call.values())?;
        let pointers = values.iter().map(|value| self.find(value)).collect::<Checked<Vec<_>>>()?;
        if is_followed(&returns) {
            return Err(Construct::Chosen);
        }
        if call.callee.starts_with("@llvm.mem") {
            return self.copy(&pointers, read(values.get(2).and_then(|bytes| bytes.text.parse().ok()))?);
        }
        if self.enter(call.callee, &pointers)? {
            return Ok(());
        }
        let (name, _) = syntax::demangle(call.callee).ok_or(Construct::HandedToBuiltIn)?;
        let (ty, steps) = built_in_pointee(name, &returns, &values).ok_or(Construct::HandedToBuiltIn)?;
        pointers.into_iter().flatten().try_for_each(|pointer| match self.used_as(pointer, &ty)? {
            Place::Variable | Place::Inner if steps => Err(Construct::Strayed),
            _ => Ok(()),
        })
    }

    /// Whether the program defines `callee`.
    fn enter(&mut self, callee: &'a str, pointers: &[Option<Pointer>]) -> Checked<bool> {
        let walker = &mut *self.walker;
        let owners = [Some(self.module), None];
        let Some(&(module, function)) =
            owners.iter().find_map(|&owner| walker.functions.get(&(owner, callee)))
        else {
            return Ok(false);
        };
        let earlier = walker.arguments.entry((module, callee)).or_insert_with(|| {
            walker.pending.push((module, function));
            pointers.into()
        });
        for (earlier, now) in earlier.iter().flatten().zip(pointers.iter().flatten()) {
            let (first, second) = (&walker.pointees[earlier.pointee], &walker.pointees[now.pointee]);
            if earlier.place == Place::Element && now.place != Place::Element {
                return Err(Construct::Strayed);
            }
            if earlier.pointee != now.pointee && (first.is_none() || first != second) {
                return Err(Construct::Retyped);
            }
        }
        Ok(true)
    }

    /// `memcpy` or `memset` must take whole objects of one type.
    fn copy(&mut self, pointers: &[Option<Pointer>], bytes: u64) -> Checked {
        let mut pointees = pointers.iter().flatten().map(|pointer| &self.walker.pointees[pointer.pointee]);
        let Some(first) = pointees.next() else { return Ok(()) };
        let is_whole = first.as_ref().and_then(|ty| self.types.size(ty)) == Some(bytes);
        read((is_whole && pointees.all(|other| other == first)).then_some(()))
    }
}

/// Whether the text names the type of a pointer to local or private memory.
fn mentions_followed(text: &str) -> bool {
    let starts = text.match_indices("ptr").map(|(at, _)| at);
    let mut starts = starts.filter(|&at| at == 0 || text[..at].ends_with([' ', '(']));
    starts.any(|at| Type::parse(&text[at..]).is_some_and(|(ty, _)| is_followed(&ty)))
}

/// What a built-in reads or writes through its pointer, and whether it steps from there.
fn built_in_pointee(name: &str, returns: &Type, arguments: &[Value]) -> Option<(Type, bool)> {
    let is_vector_access =
        |stem: &str| name.strip_prefix(stem).is_some_and(|lanes| lanes.parse::<u8>().is_ok());
    Some(match name {
        "fract" | "modf" | "sincos" => (returns.clone(), false),
        "frexp" | "lgamma_r" | "remquo" => (Type::Int(32).with_lanes(returns.lanes().0), false),
        _ if is_vector_access("vload") => (returns.lanes().1.clone(), true),
        _ if is_vector_access("vstore") => (arguments.first()?.ty.lanes().1.clone(), true),
        _ if name.starts_with("atom") && matches!(returns, Type::Int(32 | 64)) => (returns.clone(), false),
        _ => return None,
    })
}
