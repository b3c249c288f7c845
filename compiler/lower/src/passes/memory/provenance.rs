//! What each pointer may point into.
//!
//! Pointers that meet in a choice, or that are offsets of one another, form a class. One class holds all
//! that were stored or turned into integers, and all that came from memory or from integers.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Input, Inst, Op, Space, Spv, Type, Value};
use crate::passes::flow::Flow;

const GLOBAL: u8 = 1;
const LOCAL: u8 = 2;
const PRIVATE: u8 = 4;
const UNKNOWN: u8 = 8;

pub type Class = usize;

pub struct Provenance {
    origins: Vec<u8>,
    /// For each value, and last for the escaped class.
    classes: Vec<Class>,
}

fn origin_of(space: Space) -> u8 {
    match space {
        Space::Local => LOCAL,
        Space::Private => PRIVATE,
        _ => GLOBAL,
    }
}

/// The pointers that `value` is made from, if it keeps their provenance.
fn parents<'a>(function: &'a Function, flow: &'a Flow, value: Value) -> Option<&'a [Value]> {
    let inst = &function[value];
    match inst.op {
        Op::Offset { .. } if function.constant(inst.args[0]).is_none() => Some(&inst.args[..1]),
        _ => flow.choices(function, value).filter(|_| inst.ty == Type::I64),
    }
}

/// How many of an instruction's first operands may be pointers without escaping.
fn contained_operands(op: Op) -> usize {
    match op {
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Offset { .. } | Op::InSpace(_) => 1,
        Op::Enter(_) => usize::MAX,
        _ if op == Op::Core(Spv::Select) || is_comparison(op) => 3,
        _ => 0,
    }
}

fn is_comparison(op: Op) -> bool {
    matches!(op, Op::Core(op) if (Spv::IEqual as u32..=Spv::SLessThanEqual as u32).contains(&(op as u32)))
}

impl Provenance {
    pub fn new(function: &Function) -> Self {
        let (flow, count) = (Flow::new(function), function.value_count());
        let mut this = Self { origins: vec![0; count], classes: (0..=count).collect() };
        let mut children: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        let mut waiting = Vec::new();
        for value in function.values().filter(|&value| function[value].ty == Type::I64) {
            if let Some(parents) = parents(function, &flow, value) {
                for &parent in parents {
                    children.entry(parent).or_default().push(value);
                    if function.constant(parent).is_none() {
                        this.join(parent.index(), value.index());
                    }
                }
                continue;
            }
            this.origins[value.index()] = match function[value].op {
                Op::Const(0) => 0,
                Op::Variable(index) => origin_of(function.variables[index as usize].space),
                Op::Input(Input::BufferAddress(_) | Input::DataAddress(_) | Input::PrintfAddress) => GLOBAL,
                _ => {
                    this.join(value.index(), count);
                    UNKNOWN
                }
            };
            waiting.push(value);
        }
        while let Some(parent) = waiting.pop() {
            for &child in children.get(&parent).into_iter().flatten() {
                if this.origins[parent.index()] & !this.origins[child.index()] != 0 {
                    this.origins[child.index()] |= this.origins[parent.index()];
                    waiting.push(child);
                }
            }
        }
        for (_, inst) in function.instructions() {
            for arg in inst.args.iter().skip(contained_operands(inst.op)) {
                if this.origins[arg.index()] != 0 {
                    this.join(arg.index(), count);
                }
            }
        }
        for member in 0..=count {
            this.classes[member] = this.find(member);
        }
        this
    }

    fn find(&mut self, mut member: usize) -> Class {
        while self.classes[member] != member {
            self.classes[member] = self.classes[self.classes[member]];
            member = self.classes[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.classes[a.min(b)] = a.max(b);
    }

    pub fn class(&self, pointer: Value) -> Class {
        self.classes[pointer.index()]
    }

    pub fn escaped(&self) -> Class {
        self.classes.len() - 1
    }

    pub fn is_unknown(&self, pointer: Value) -> bool {
        self.origins[pointer.index()] & UNKNOWN != 0
    }

    /// Whether the address of a buffer is stored, computed with, or compared with one from elsewhere.
    pub fn shows_addresses(&self, function: &Function) -> bool {
        let is_address = |value: Value| self.origins[value.index()] & GLOBAL != 0;
        let compares = |inst: &Inst| {
            is_comparison(inst.op)
                && inst.args.iter().any(|&arg| is_address(arg))
                && inst.args.iter().any(|&arg| self.is_unknown(arg))
        };
        function.uses().any(|value| is_address(value) && self.class(value) == self.escaped())
            || function.instructions().any(|(_, inst)| compares(inst))
    }

    pub fn may_point_to(&self, pointer: Value, space: Space) -> bool {
        self.origins[pointer.index()] & (origin_of(space) | UNKNOWN) != 0
    }

    /// Among `Global`, `Local` and `Private`, those that an access declared as `declared` may reach.
    pub fn spaces(&self, pointer: Value, declared: Space) -> impl Iterator<Item = Space> {
        [Space::Local, Space::Private, Space::Global].into_iter().filter(move |&space| match declared {
            Space::Generic => self.may_point_to(pointer, space),
            _ => origin_of(space) == origin_of(declared),
        })
    }
}
