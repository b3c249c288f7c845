//! Which accesses may touch the same bytes.

use kernel_interface::{BufferFact, Facts};

use crate::ir::{Function, Input, Inst, Linear, Op, Space, Type};
use crate::passes::flow::Flow;

/// The one thing that a pointer surely points into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    Buffer(u32),
    Data(u32),
    Variable(u32),
    Unknown,
}

/// The bytes that one access touches.
#[derive(Clone)]
pub struct Site {
    pub base: Base,
    /// `Global` stands for constant memory too.
    pub space: Space,
    pub place: Linear,
    pub ty: Type,
    pub lanes: u8,
    pub writes: bool,
    /// Of a buffer argument; all false for anything else.
    pub fact: BufferFact,
}

pub struct Aliases<'a> {
    facts: &'a Facts,
    bases: Vec<Option<Base>>,
}

impl<'a> Aliases<'a> {
    pub fn new(function: &Function, facts: &'a Facts) -> Self {
        let flow = Flow::new(function);
        let (mut bases, mut users) =
            (vec![None; function.value_count()], vec![Vec::new(); function.value_count()]);
        let mut waiting = Vec::new();
        for value in function.values().filter(|&value| function[value].ty == Type::I64) {
            let inst = &function[value];
            let offset_from = matches!(inst.op, Op::Offset { .. }).then(|| &inst.args[..1]);
            match (offset_from.or(flow.choices(function, value)), inst.op) {
                (Some(parents), _) => parents.iter().for_each(|parent| users[parent.index()].push(value)),
                (_, Op::Input(Input::BufferAddress(argument))) => {
                    waiting.push((value, Base::Buffer(argument)))
                }
                (_, Op::Input(Input::DataAddress(data))) => waiting.push((value, Base::Data(data))),
                (_, Op::Variable(index)) => waiting.push((value, Base::Variable(index))),
                _ => waiting.push((value, Base::Unknown)),
            }
        }
        while let Some((value, base)) = waiting.pop() {
            let merged =
                if bases[value.index()].is_none_or(|old| old == base) { base } else { Base::Unknown };
            if bases[value.index()].replace(merged) != Some(merged) {
                waiting.extend(users[value.index()].iter().map(|&user| (user, merged)));
            }
        }
        Self { facts, bases }
    }

    /// `None` for an instruction that takes no pointer.
    pub fn site(&self, function: &Function, inst: &Inst) -> Option<Site> {
        let declared = inst.op.space()?;
        let base = self.bases[inst.args[0].index()].unwrap_or(Base::Unknown);
        let space = match (base, declared) {
            (Base::Variable(index), _) => function.variables[index as usize].space,
            (Base::Buffer(_) | Base::Data(_), _) | (_, Space::Constant) => Space::Global,
            (Base::Unknown, _) => declared,
        };
        Some(Site {
            base,
            space,
            place: Linear::of(function, inst.args[0]),
            ty: function.accessed_type(inst),
            lanes: if let Op::Load(access) | Op::Store(access) = inst.op { access.lanes } else { 1 },
            writes: !matches!(inst.op, Op::Load(_)),
            fact: if let Base::Buffer(argument) = base {
                self.facts.buffer(argument)
            } else {
                BufferFact::default()
            },
        })
    }
}

impl Site {
    pub fn bytes(&self) -> i32 {
        self.ty.bytes() as i32 * i32::from(self.lanes)
    }

    /// Whether the two may lie in one buffer or variable.
    pub fn may_share_memory(&self, other: &Self) -> bool {
        let share_space = self.space == other.space || [self.space, other.space].contains(&Space::Generic);
        share_space
            && match (self.base, other.base) {
                (Base::Unknown, _) | (_, Base::Unknown) => true,
                (Base::Buffer(_), _) | (_, Base::Buffer(_)) if self.base != other.base => {
                    !self.fact.is_apart && !other.fact.is_apart
                }
                (own, others) => own == others,
            }
    }

    /// Whether their order matters. Work-items that count on lockstep see each other's local memory, so there it always may.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let distance = self.place.distance_from(&other.place).filter(|_| self.space == Space::Global);
        let is_beside = distance.is_some_and(|bytes| bytes >= other.bytes() || bytes <= -self.bytes());
        (self.writes || other.writes) && self.may_share_memory(other) && !is_beside
    }

    /// How many bytes lie from `other` to this. The sum is known modulo 2^32, which is enough in a small buffer.
    pub fn distance_from(&self, other: &Self) -> Option<i32> {
        self.place.distance_from(&other.place).filter(|_| self.fact.is_small)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.distance_from(other) == Some(0) && (self.ty, self.lanes) == (other.ty, other.lanes)
    }
}
