//! Does 8- and 16-bit arithmetic at 32 bits. A short integer is held in a word with zeros above it.
//!
//! A device that has a short type keeps it where local or private memory is accessed, or a half's bits are taken.

use kernel_interface::Target;
use smallvec::smallvec;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Access, Builder, Function, Glsl, Inst, Op, Parts, Spv, Type, Value};

/// Above any short value, so that a driver cannot narrow a count of bits again.
const MARK: u64 = 1 << 16;

pub fn is_needed(target: &Target) -> bool {
    widens(Type::I8, target) || widens(Type::I16, target)
}

pub fn widens(ty: Type, target: &Target) -> bool {
    ty.is_short_int() && (!ty.is_native(target) || target.quirks.miscompiles_short_integers)
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let widener = Widener(shared.target);
    if !job.function.has_type(|ty| widener.widens(ty)) {
        return Ok(());
    }
    job.function.retype(
        |ty| smallvec![widener.widened(ty)],
        |b, old, inst, args| {
            let types: Vec<Type> = inst.args.iter().map(|&arg| old[arg].ty).collect();
            let args: Vec<Value> = args.iter().map(|parts| parts[0]).collect();
            Ok(widener.translate(b, old, inst, &types, &args))
        },
    )
}

#[derive(Clone, Copy)]
struct Widener<'a>(&'a Target);

impl Widener<'_> {
    fn widens(self, ty: Type) -> bool {
        widens(ty, self.0)
    }

    fn widened(self, ty: Type) -> Type {
        if self.widens(ty) { Type::I32 } else { ty }
    }

    /// By arithmetic: NVIDIA 580 turns a pair of shifts back into a conversion, and gets that wrong.
    fn sign_extended(self, b: &Builder, word: Value, ty: Type) -> Value {
        if self.widens(ty) { b.sub(b.xor(word, ty.sign_bit()), ty.sign_bit()) } else { word }
    }

    fn translate(self, b: &Builder, old: &Function, inst: &Inst, types: &[Type], args: &[Value]) -> Parts {
        let accessed = old.accessed_type(inst);
        let short = |access| Access { held_as: Some(accessed), ..access };
        let was_short =
            |word: Value| old[word].op == Op::Core(Spv::UConvert) && self.widens(old[old[word].args[0]].ty);
        match inst.op {
            Op::Load(access) if self.widens(accessed) => {
                smallvec![b.emit(Op::Load(short(access)), Type::I32, args)]
            }
            Op::Store(access) if self.widens(accessed) => {
                smallvec![b.emit(Op::Store(short(access)), Type::Void, args)]
            }
            Op::LoadElement { .. } | Op::StoreElement { .. } | Op::Core(Spv::Bitcast) => {
                let narrow =
                    |(&arg, &ty): (&Value, &Type)| if self.widens(ty) { b.unsigned(arg, ty) } else { arg };
                let args: Vec<Value> = args.iter().zip(types).map(narrow).collect();
                let word_of = |lane| if self.widens(inst.ty) { b.low(lane) } else { lane };
                let lanes = b.emit_lanes(inst.op, inst.ty, inst.op.lanes(), &args);
                b.lane_parts(lanes.into_iter().map(|lane| smallvec![word_of(lane)]).collect())
            }
            Op::Core(Spv::BitCount)
                if self.0.quirks.miscompiles_short_integers && was_short(inst.args[0]) =>
            {
                smallvec![b.sub(b.core(Spv::BitCount, Type::I32, &[b.or(args[0], MARK)]), 1)]
            }
            _ if self.widens(inst.ty) || types.iter().any(|&ty| self.widens(ty)) => {
                smallvec![self.compute(b, inst, types, args)]
            }
            _ => smallvec![b.emit(inst.op, inst.ty, args)],
        }
    }

    fn compute(self, b: &Builder, inst: &Inst, types: &[Type], args: &[Value]) -> Value {
        use Spv::*;
        let (op, ty) = (inst.op, self.widened(inst.ty));
        let cut = |value| if self.widens(inst.ty) { b.and(value, inst.ty.mask()) } else { value };
        let signed =
            || args.iter().zip(types).map(|(&arg, &ty)| self.sign_extended(b, arg, ty)).collect::<Vec<_>>();
        match op {
            Op::Core(UConvert) => cut(b.unsigned(args[0], ty)),
            Op::Core(SConvert) => cut(b.resize(signed()[0], ty, true)),
            Op::Core(IAdd | ISub | IMul | ShiftLeftLogical | ConvertFToS | ConvertFToU) => {
                cut(b.emit(op, ty, args))
            }
            // Any value may come of a division by zero, but it must not spill into a neighbour.
            Op::Core(UDiv | UMod) => cut(b.emit(op, ty, args)),
            Op::Core(ShiftRightArithmetic) => cut(b.sar(signed()[0], args[1])),
            Op::Core(SDiv | ConvertSToF | SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual)
            | Op::Glsl(Glsl::SMin | Glsl::SMax | Glsl::SAbs) => cut(b.emit(op, ty, &signed())),
            // In the top bits of a word, signs and the identities of scans come out right.
            Op::SubGroup(GroupNonUniformSMin | GroupNonUniformSMax, _) => {
                let spare = u64::from(32 - inst.ty.bits());
                b.shr(b.emit(op, ty, &[&[b.shl(args[0], spare)], &args[1..]].concat()), spare)
            }
            Op::SubGroup(..) => cut(b.emit(op, ty, args)),
            _ => b.emit(op, ty, args),
        }
    }
}
