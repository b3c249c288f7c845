//! The intermediate representation: scalar SSA, with block parameters in place of phis.

mod builder;
mod cfg;
mod evaluate;
mod fold;
mod linear;
mod module;
mod op;
mod print;
mod retype;
mod rewrite;
mod types;
mod verify;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use builder::Builder;
pub use cfg::Graph;
pub use evaluate::evaluate;
pub use linear::Linear;
pub use module::*;
pub use op::*;
pub use retype::Parts;
pub use rewrite::Replacements;
pub use spirv::{GlslStd450Op as Glsl, Op as Spv};
pub use types::{Space, Type};

use crate::error::ensure;
use crate::{Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into `Function::blocks`.
pub type BlockId = usize;
/// Its parameters are the function's, and no edge leads to it.
pub const ENTRY: BlockId = 0;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    /// Of each lane, where there are several.
    pub ty: Type,
    pub args: SmallVec<[Value; 4]>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub params: Vec<Value>,
    pub body: Vec<Value>,
    pub exit: Exit,
    pub marks: LoopMarks,
}

/// What is known of the loop that a block heads. A copy of the block needs all of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopMarks {
    pub unrolling: Unrolling,
    /// It takes a lock and frees it.
    pub encloses_lock: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Unrolling {
    #[default]
    Free,
    Wanted,
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub kind: ExitKind,
    /// The results, the condition or the selector.
    pub args: Vec<Value>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum ExitKind {
    #[default]
    Unreachable,
    Return,
    Jump,
    /// Takes edge 0 if the condition holds, else edge 1.
    Branch,
    /// Pairs of a value and an index into the edges. Edge 0 is the default.
    Switch(Vec<(u64, usize)>),
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub args: Vec<Value>,
}

impl Exit {
    pub fn jump(target: BlockId, args: Vec<Value>) -> Self {
        Self { kind: ExitKind::Jump, args: Vec::new(), edges: vec![Edge { target, args }] }
    }

    pub fn branch(condition: Value, targets: [BlockId; 2]) -> Self {
        let edges = targets.map(|target| Edge { target, args: Vec::new() }).into();
        Self { kind: ExitKind::Branch, args: vec![condition], edges }
    }

    /// Cases with one target share an edge.
    pub fn switch(selector: Value, default: BlockId, cases: &[(u64, BlockId)]) -> Self {
        let mut edges = vec![Edge { target: default, args: Vec::new() }];
        let mut edge_of = FxHashMap::from_iter([(default, 0)]);
        let mut edge_to = |target| {
            *edge_of.entry(target).or_insert_with(|| {
                edges.push(Edge { target, args: Vec::new() });
                edges.len() - 1
            })
        };
        let cases =
            cases.iter().filter(|case| case.1 != default).map(|&(on, to)| (on, edge_to(to))).collect();
        Self { kind: ExitKind::Switch(cases), args: vec![selector], edges }
    }

    pub fn leave(results: Vec<Value>) -> Self {
        Self { kind: ExitKind::Return, args: results, edges: Vec::new() }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.args.iter().chain(self.edges.iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn uses_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.args))
    }
}

/// Private or local memory.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub space: Space,
    pub size: Size,
    pub align: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum Size {
    Bytes(u64),
    /// That of the kernel's `local` argument with this index.
    OfArgument(u32),
}

/// A Vulkan variable that holds one or more `Variable`s.
#[derive(Clone, Debug)]
pub struct Array {
    pub space: Space,
    pub scalar: Type,
    pub lanes: u8,
    pub fixed_length: u32,
    /// Each adds an `Input::LocalElements` times a factor to the length.
    pub extra_lengths: Vec<(Input, u32)>,
}

#[derive(Clone, Debug)]
pub struct Function {
    insts: Vec<Inst>,
    leaves: FxHashMap<(Op, Type), Value>,
    pub blocks: Vec<Block>,
    pub results: Vec<Type>,
    pub variables: Vec<Variable>,
    pub arrays: Vec<Array>,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            insts: Vec::new(),
            leaves: FxHashMap::default(),
            blocks: vec![Block::default()],
            results: Vec::new(),
            variables: Vec::new(),
            arrays: Vec::new(),
        }
    }
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Function {
    /// One more than the highest `Value::index`.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    pub fn check_size(&self) -> Result<()> {
        let limit = limits::INSTRUCTIONS;
        ensure!(self.insts.len() < limit, Limit, "a function of more than {limit} instructions");
        Ok(())
    }

    /// Makes a value that is in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.insts.push(Inst { op, ty, args: args.into() });
        Value(self.insts.len() as u32 - 1)
    }

    pub fn leaf(&mut self, op: Op, ty: Type) -> Value {
        if let Some(&known) = self.leaves.get(&(op, ty)) {
            return known;
        }
        let value = self.create(op, ty, &[]);
        self.leaves.insert((op, ty), value);
        value
    }

    pub fn add_param(&mut self, block: BlockId, ty: Type) -> Value {
        let value = self.create(Op::Param, ty, &[]);
        self.blocks[block].params.push(value);
        value
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    /// Splits a pointer into a base and a constant number of bytes.
    pub fn base_and_offset(&self, pointer: Value) -> (Value, u64) {
        let inst = &self[pointer];
        match (inst.op, &inst.args[..]) {
            (Op::Offset { scale }, &[base, index]) => match self.constant(index) {
                Some(index) => (base, index.wrapping_mul(scale)),
                None => (pointer, 0),
            },
            _ => (pointer, 0),
        }
    }

    /// The pointer from which this one was reached by offsets alone.
    pub fn root(&self, mut pointer: Value) -> Value {
        while let Op::Offset { .. } = self[pointer].op {
            pointer = self[pointer].args[0];
        }
        pointer
    }

    pub fn has_type(&self, is_wanted: impl Fn(Type) -> bool) -> bool {
        self.instructions().map(|(value, _)| value).chain(self.uses()).any(|value| is_wanted(self[value].ty))
    }

    pub fn instructions(&self) -> impl Iterator<Item = (Value, &Inst)> {
        self.blocks.iter().flat_map(|block| &block.body).map(|&value| (value, &self[value]))
    }

    /// Every block parameter and instruction.
    pub fn defined_values(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.params.iter().chain(&block.body)).copied()
    }

    /// Those, and then the leaves in use.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.defined_values().chain(self.used_leaves())
    }

    /// Every operand of every instruction and exit.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        let operands = self.instructions().flat_map(|(_, inst)| inst.args.iter().copied());
        operands.chain(self.blocks.iter().flat_map(|block| block.exit.uses()))
    }

    /// The leaves in use, each once, in the order of their first uses.
    pub fn used_leaves(&self) -> Vec<Value> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.uses().filter(|&value| self[value].op.is_leaf() && seen.insert(value)).collect()
    }

    pub fn graph(&self) -> Graph {
        let targets = |block: &Block| block.exit.edges.iter().map(|edge| edge.target).collect();
        Graph::new(&self.blocks.iter().map(targets).collect::<Vec<_>>())
    }

    /// The type of the lanes that a memory instruction moves.
    pub fn accessed_type(&self, inst: &Inst) -> Type {
        inst.args.get(1).map_or(inst.ty, |&stored| self[stored].ty)
    }
}
