//! Checks types and dominance. Passes rely on both, so everything that a reader builds goes through here.

use super::{Block, ENTRY, ExitKind, Function, Glsl, Inst, Op, Spv, Type, Value};

impl Function {
    /// The error says what is wrong.
    pub fn verify(&self) -> Result<(), String> {
        let graph = self.graph();
        if !graph.incoming[ENTRY].is_empty() {
            return Err("a branch to the entry block".into());
        }
        let mut home = vec![None; self.value_count()];
        for &id in &graph.dominator_order {
            let block = &self.blocks[id];
            let check_use = |home: &[Option<usize>], value: Value| match home[value.index()] {
                Some(defined) if graph.dominates(defined, id) => Ok(()),
                None if self[value].op.is_leaf() && self[value].ty != Type::Void => Ok(()),
                _ => Err("a value is used where its definition need not have run".to_string()),
            };
            block.params.iter().for_each(|param| home[param.index()] = Some(id));
            for &value in &block.body {
                let inst = &self[value];
                inst.args.iter().try_for_each(|&arg| check_use(&home, arg))?;
                let types: smallvec::SmallVec<[Type; 4]> =
                    inst.args.iter().map(|&arg| self[arg].ty).collect();
                if !self.is_well_typed(inst, &types) {
                    return Err(format!("{:?} cannot make {:?} from {types:?}", inst.op, inst.ty));
                }
                home[value.index()] = Some(id);
            }
            block.exit.uses().try_for_each(|value| check_use(&home, value))?;
            self.verify_exit(block)?;
        }
        Ok(())
    }

    fn verify_exit(&self, block: &Block) -> Result<(), String> {
        let types = |values: &[Value]| values.iter().map(|&value| self[value].ty).collect::<Vec<_>>();
        let exit = &block.exit;
        let fits = match (&exit.kind, &types(&exit.args)[..]) {
            (ExitKind::Return, results) => results == self.results,
            (ExitKind::Unreachable | ExitKind::Jump, []) | (ExitKind::Branch, [Type::Bool]) => true,
            (ExitKind::Switch(cases), [selector]) => {
                let mut seen = rustc_hash::FxHashSet::default();
                selector.is_int() && cases.iter().all(|case| case.0 <= selector.mask() && seen.insert(case.0))
            }
            _ => false,
        };
        if !fits {
            return Err("a branch, switch or return has the wrong operands".into());
        }
        if exit.edges.iter().any(|edge| types(&edge.args) != types(&self.blocks[edge.target].params)) {
            return Err("a phi lacks a value of its type for a predecessor".into());
        }
        Ok(())
    }

    fn is_well_typed(&self, inst: &Inst, args: &[Type]) -> bool {
        use Type::{Bool, F32, I32, I64, Place};
        let ty = inst.ty;
        let is_number = |ty: &Type| ty.is_int() || ty.is_float();
        let all = |count, ty| args.len() == count && args.iter().all(|&arg| arg == ty);
        match inst.op {
            Op::Core(op) | Op::Loose(op) => is_core_well_typed(op, ty, args),
            Op::Glsl(Glsl::FindUMsb | Glsl::FindILsb) => ty == I32 && all(1, ty),
            Op::Glsl(Glsl::SAbs) => ty.is_int() && all(1, ty),
            Op::Glsl(Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax) => ty.is_int() && all(2, ty),
            Op::Glsl(Glsl::NMin | Glsl::NMax | Glsl::Pow) => ty.is_float() && all(2, ty),
            Op::Glsl(Glsl::Fma) | Op::Mad => ty.is_float() && all(3, ty),
            Op::Glsl(_) => ty.is_float() && all(1, ty),
            Op::Opaque => ty.is_float() && all(1, ty),
            Op::Offset { .. } => ty == I64 && all(2, I64),
            Op::Pair => ty == I64 && all(2, I32),
            Op::Word { .. } => ty == I32 && all(1, I64),
            Op::AtAddress => ty == Place && all(2, I32),
            Op::AtElement(_) => ty == Place && all(1, I32),
            Op::InSpace(_) => ty == Bool && all(1, I64),
            Op::Extract(_) => args.len() == 1 && ty != Type::Void,
            Op::Load(_) => is_number(&ty) && matches!(args, [I64 | Place]),
            Op::Store(access) => {
                matches!(args, [I64 | Place, lanes @ ..] if lanes.len() == access.lanes.into()
                    && lanes.iter().all(|lane| is_number(lane) && *lane == lanes[0]))
            }
            Op::Atomic(..) => {
                matches!(self.accessed_type(inst), Type::I16 | I32 | I64 | F32 | Type::F64)
                    && matches!(args, [I64 | Place, rest @ ..] if rest.iter().all(|&arg| arg == self.accessed_type(inst)))
            }
            Op::LoadElement { .. } | Op::StoreElement { .. } | Op::AtomicElement(..) => {
                args.first() == Some(&I32)
            }
            Op::LoadLane(_) => all(2, I32),
            Op::StoreLane(_) => matches!(args, [I32, I32, _]),
            Op::Image(op) if op.has_sampler() => {
                matches!(args, [I64, I64, rest @ ..] if rest.iter().all(|arg| matches!(arg, I32 | F32)))
            }
            Op::Image(_) => {
                matches!(args, [I64, rest @ ..] if rest.iter().all(|arg| matches!(arg, I32 | F32)))
            }
            Op::Sequence { .. } | Op::Clock(_) => args.is_empty(),
            Op::Printf => args.first() == Some(&I64),
            Op::Call(_)
            | Op::Enter(_)
            | Op::Leave
            | Op::Barrier(..)
            | Op::Fence(_)
            | Op::SubGroup(..)
            | Op::BoundImage(..) => !args.contains(&Type::Void),
            _ => false,
        }
    }
}

fn is_core_well_typed(op: Spv, ty: Type, args: &[Type]) -> bool {
    use Spv::*;
    let within = |first: Spv, last: Spv| (first as u32..=last as u32).contains(&(op as u32));
    match (op, args) {
        (Select, &[Type::Bool, yes, no]) => yes == ty && no == ty && ty != Type::Void,
        (UConvert | SConvert, &[from]) => from.is_int() && ty.is_int() && from != ty,
        (FConvert, &[from]) => from.is_float() && ty.is_float() && from != ty,
        (ConvertFToS | ConvertFToU, &[from]) => from.is_float() && ty.is_int(),
        (ConvertSToF | ConvertUToF, &[from]) => from.is_int() && ty.is_float(),
        (Bitcast, &[from]) => from.bits() == ty.bits() && from.is_float() != ty.is_float(),
        (BitCount | BitReverse, &[Type::I32]) => ty == Type::I32,
        (FNegate, &[from]) => from == ty && ty.is_float(),
        (IsNan, &[from]) => from.is_float() && ty == Type::Bool,
        (_, &[a, b]) if a == b => match op {
            IAdd | ISub | IMul | UDiv | SDiv | UMod => a == ty && a.is_int(),
            SDot | UDot | SUDot | UMulExtended => a == ty && a == Type::I32,
            FAdd | FSub | FMul | FDiv => a == ty && a.is_float(),
            LogicalAnd | LogicalOr | LogicalNotEqual => a == ty && a == Type::Bool,
            _ if within(ShiftRightLogical, BitwiseAnd) => a == ty && a.is_int(),
            _ if within(IEqual, SLessThanEqual) => ty == Type::Bool && a.is_int(),
            _ => within(FOrdEqual, FUnordGreaterThanEqual) && ty == Type::Bool && a.is_float(),
        },
        _ => false,
    }
}
