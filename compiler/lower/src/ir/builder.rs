//! Appends instructions to a block, folding them on the way.
//!
//! The methods take `&self` so that expressions can nest. They never fail: what is ill-typed is left for
//! the verifier.

use std::cell::{Cell, Ref, RefCell, RefMut};

use super::*;

pub struct Builder<'f> {
    function: RefCell<&'f mut Function>,
    block: Cell<BlockId>,
}

/// A value, or a number that takes the type of the operand beside it.
pub trait Operand: Copy {
    fn of_type(self, builder: &Builder, ty: Type) -> Value;
}

impl Operand for Value {
    fn of_type(self, _: &Builder, _: Type) -> Value {
        self
    }
}

impl Operand for u64 {
    fn of_type(self, builder: &Builder, ty: Type) -> Value {
        builder.constant(ty, self)
    }
}

impl Operand for f64 {
    fn of_type(self, builder: &Builder, ty: Type) -> Value {
        builder.float(ty, self)
    }
}

macro_rules! shorthands {
    ($method:ident: $($name:ident = $op:ident),*) => {
        $(pub fn $name(&self, a: Value, b: impl Operand) -> Value { self.$method(Spv::$op, a, b) })*
    };
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: BlockId) -> Self {
        Self { function: RefCell::new(function), block: Cell::new(block) }
    }

    /// Must be dropped before anything is built.
    pub fn function(&self) -> Ref<'_, Function> {
        Ref::map(self.function.borrow(), |function| &**function)
    }

    pub fn function_mut(&self) -> RefMut<'_, Function> {
        RefMut::map(self.function.borrow_mut(), |function| &mut **function)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function()[value].ty
    }

    pub fn inst(&self, value: Value) -> Inst {
        self.function()[value].clone()
    }

    pub fn known(&self, value: Value) -> Option<u64> {
        self.function().constant(value)
    }

    pub fn emit(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.is_leaf() {
            return self.function_mut().leaf(op, ty);
        }
        self.fold(op, ty, args).unwrap_or_else(|| self.unfolded(op, ty, args))
    }

    pub(super) fn unfolded(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function_mut().create(op, ty, args);
        self.append(value);
        value
    }

    pub fn append(&self, value: Value) {
        self.function_mut().blocks[self.block()].body.push(value);
    }

    /// Emits an instruction that gives `lanes` values.
    pub fn emit_lanes(&self, op: Op, ty: Type, lanes: usize, args: &[Value]) -> Vec<Value> {
        let whole = self.emit(op, ty, args);
        if lanes == 1 {
            return vec![whole];
        }
        (0..lanes as u32).map(|lane| self.emit(Op::Extract(lane), ty, &[whole])).collect()
    }

    /// What a pass puts in the place of an instruction that gives these lanes.
    pub fn lanes(&self, values: &[Value]) -> Value {
        if let [only] = values { *only } else { self.tuple(values) }
    }

    pub fn tuple(&self, values: &[Value]) -> Value {
        self.function_mut().create(Op::Tuple, Type::Void, values)
    }

    pub fn call(&self, callee: FunctionId, args: &[Value], results: &[Type]) -> Vec<Value> {
        let whole = self.emit(Op::Call(callee), Type::Void, args);
        (0..).zip(results).map(|(index, &ty)| self.emit(Op::Extract(index), ty, &[whole])).collect()
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        self.emit(Op::Const(bits & ty.mask()), ty, &[])
    }

    pub fn word(&self, bits: u64) -> Value {
        self.constant(Type::I32, bits)
    }

    pub fn long(&self, bits: u64) -> Value {
        self.constant(Type::I64, bits)
    }

    pub fn boolean(&self, truth: bool) -> Value {
        self.constant(Type::Bool, truth.into())
    }

    pub fn float(&self, ty: Type, number: f64) -> Value {
        self.constant(ty, ty.nearest_bits(number))
    }

    /// A zero word that no compiler can foresee.
    pub fn opaque_zero(&self) -> Value {
        self.shr(self.input(Input::Unforeseen, Type::I32), 31)
    }

    /// The same number, in a form that no compiler can see through.
    pub fn opaque(&self, number: Value) -> Value {
        let ty = self.ty(number);
        self.bitcast(self.xor(self.bits_of(number), self.unsigned(self.opaque_zero(), ty.as_int())), ty)
    }

    pub fn input(&self, input: Input, ty: Type) -> Value {
        self.emit(Op::Input(input), ty, &[])
    }

    pub fn global(&self, global: GlobalId) -> Value {
        self.emit(Op::Global(global), Type::I64, &[])
    }

    /// Adds a variable and gives its address.
    pub fn variable(&self, variable: Variable) -> Value {
        let index = self.function().variables.len() as u32;
        self.function_mut().variables.push(variable);
        self.emit(Op::Variable(index), Type::I64, &[])
    }

    pub fn private(&self, bytes: u64, align: u64) -> Value {
        self.variable(Variable { space: Space::Private, size: Size::Bytes(bytes), align })
    }

    pub fn core(&self, op: Spv, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Core(op), ty, args)
    }

    /// The result has the type of `first`.
    pub fn glsl(&self, op: Glsl, first: Value, rest: &[Value]) -> Value {
        self.emit(Op::Glsl(op), self.ty(first), &[&[first], rest].concat())
    }

    pub fn glsl2(&self, op: Glsl, a: Value, b: impl Operand) -> Value {
        self.glsl(op, a, &[b.of_type(self, self.ty(a))])
    }

    /// Bitwise operations also take booleans.
    pub fn binary(&self, op: Spv, a: Value, b: impl Operand) -> Value {
        let ty = self.ty(a);
        let op = match (ty, op) {
            (Type::Bool, Spv::BitwiseAnd) => Spv::LogicalAnd,
            (Type::Bool, Spv::BitwiseOr) => Spv::LogicalOr,
            (Type::Bool, Spv::BitwiseXor) => Spv::LogicalNotEqual,
            _ => op,
        };
        self.core(op, ty, &[a, b.of_type(self, ty)])
    }

    pub fn compare(&self, op: Spv, a: Value, b: impl Operand) -> Value {
        self.core(op, Type::Bool, &[a, b.of_type(self, self.ty(a))])
    }

    shorthands!(binary: add = IAdd, sub = ISub, mul = IMul, and = BitwiseAnd, or = BitwiseOr, xor = BitwiseXor,
        shl = ShiftLeftLogical, shr = ShiftRightLogical, sar = ShiftRightArithmetic,
        fadd = FAdd, fsub = FSub, fmul = FMul, fdiv = FDiv);
    shorthands!(compare: eq = IEqual, ne = INotEqual, below = ULessThan, above = UGreaterThan,
        less = SLessThan, fless = FOrdLessThan);

    pub fn not(&self, value: Value) -> Value {
        self.xor(value, u64::MAX)
    }

    pub fn negate(&self, value: Value) -> Value {
        self.sub(self.constant(self.ty(value), 0), value)
    }

    pub fn is_negative(&self, value: Value) -> Value {
        self.less(self.bits_of(value), 0)
    }

    pub fn select(&self, condition: Value, yes: Value, no: impl Operand) -> Value {
        let ty = self.ty(yes);
        self.core(Spv::Select, ty, &[condition, yes, no.of_type(self, ty)])
    }

    /// Cuts or extends an integer or a boolean.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        match (self.ty(value), to) {
            (from, _) if from == to => value,
            (Type::Bool, _) => self.select(value, self.constant(to, if signed { u64::MAX } else { 1 }), 0),
            (_, Type::Bool) => self.ne(self.and(value, 1), 0),
            (from, _) if signed && to > from => self.core(Spv::SConvert, to, &[value]),
            _ => self.core(Spv::UConvert, to, &[value]),
        }
    }

    pub fn unsigned(&self, value: Value, to: Type) -> Value {
        self.resize(value, to, false)
    }

    pub fn bitcast(&self, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.core(Spv::Bitcast, to, &[value]) }
    }

    pub fn bits_of(&self, value: Value) -> Value {
        self.bitcast(value, self.ty(value).as_int())
    }

    /// Puts little-endian pieces together as a number of type `to`.
    pub fn join_bits(&self, pieces: &[Value], to: Type) -> Value {
        let (mut whole, mut shift) = (self.constant(to.as_int(), 0), 0);
        for &piece in pieces {
            whole = self.or(whole, self.shl(self.unsigned(self.bits_of(piece), to.as_int()), shift));
            shift += u64::from(self.ty(piece).bits());
        }
        self.bitcast(whole, to)
    }

    /// The bits of `whole` from byte `from` on, as a `piece`.
    pub fn cut_bits(&self, whole: Value, from: u64, piece: Type) -> Value {
        self.bitcast(self.unsigned(self.shr(self.bits_of(whole), from * 8), piece.as_int()), piece)
    }

    /// The low 32 bits.
    pub fn low(&self, value: Value) -> Value {
        self.unsigned(value, Type::I32)
    }

    pub fn offset(&self, pointer: Value, index: Value, scale: u64) -> Value {
        self.emit(Op::Offset { scale }, Type::I64, &[pointer, self.resize(index, Type::I64, true)])
    }

    pub fn offset_bytes(&self, pointer: Value, bytes: u64) -> Value {
        self.offset(pointer, self.long(bytes), 1)
    }

    pub fn block(&self) -> BlockId {
        self.block.get()
    }

    pub fn move_to(&self, block: BlockId) {
        self.block.set(block);
    }

    pub fn new_block(&self) -> BlockId {
        let mut function = self.function_mut();
        function.blocks.push(Block::default());
        function.blocks.len() - 1
    }

    pub fn add_params(&self, block: BlockId, types: impl IntoIterator<Item = Type>) -> Vec<Value> {
        let add = |ty| self.function_mut().add_param(block, ty);
        types.into_iter().map(add).collect()
    }

    pub fn end_block(&self, exit: Exit) {
        self.function_mut().blocks[self.block()].exit = exit;
    }

    /// Builds both arms, `arm(true)` first, and gives the values of the one that runs.
    pub fn branch(&self, condition: Value, mut arm: impl FnMut(bool) -> Vec<Value>) -> Vec<Value> {
        if let Some(truth) = self.known(condition) {
            return arm(truth != 0);
        }
        let (arms, join) = ([self.new_block(), self.new_block()], self.new_block());
        self.end_block(Exit::branch(condition, arms));
        let mut types = Vec::new();
        for (block, truth) in arms.into_iter().zip([true, false]) {
            self.move_to(block);
            let values = arm(truth);
            types = values.iter().map(|&value| self.ty(value)).collect();
            self.end_block(Exit::jump(join, values));
        }
        self.move_to(join);
        self.add_params(join, types)
    }

    pub fn when(&self, condition: Value, mut body: impl FnMut()) {
        self.branch(condition, |truth| {
            if truth {
                body();
            }
            Vec::new()
        });
    }

    /// Builds a loop over some state, and gives the state for which `test` fails.
    pub fn repeat(
        &self,
        initial: &[Value],
        test: impl FnOnce(&[Value]) -> Value,
        step: impl FnOnce(&[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let (header, body, after) = (self.new_block(), self.new_block(), self.new_block());
        let state = self.add_params(header, initial.iter().map(|&value| self.ty(value)));
        self.end_block(Exit::jump(header, initial.to_vec()));
        self.move_to(header);
        self.end_block(Exit::branch(test(&state), [body, after]));
        self.move_to(body);
        self.end_block(Exit::jump(header, step(&state)));
        self.move_to(after);
        state
    }

    /// Runs `body` for `start`, `start + step` and so on, below `end`.
    pub fn count(&self, start: Value, end: Value, step: impl Operand, body: impl FnOnce(Value)) {
        self.repeat(
            &[start],
            |state| self.below(state[0], end),
            |state| {
                body(state[0]);
                vec![self.add(state[0], step)]
            },
        );
    }
}
