//! The instructions that are OpenCL C's built-in functions under another name.

use spirv::{GroupOperation, ImageOperands, OpenclStd100Op};

use super::annotations::rounding_mode;
use super::arithmetic::is_between;
use super::operands::Scope;
use super::words::Instruction;
use crate::Result;
use crate::builtins::{Argument, Call, Context, Rounding};
use crate::error::{bail, ensure, error};
use crate::ir::{Glsl, ImageOp, Op, Spv, Type, Value};
use crate::read::shape::Shape;

/// The function for an image instruction whose optional operands come next. The type of the texel tells floats
/// from integers; only SPIR-V 1.4 tells signed from unsigned.
pub fn image_function(inst: Instruction, writes: bool) -> &'static str {
    let signed = inst.rest.first().is_some_and(|operands| operands & ImageOperands::SIGN_EXTEND.bits() != 0);
    [["read_imageui", "read_imagei"], ["write_imageui", "write_imagei"]][usize::from(writes)]
        [usize::from(signed)]
}

impl Scope<'_, '_> {
    pub fn library(
        &self,
        context: &mut Context,
        result: &Shape,
        mut inst: Instruction,
    ) -> Result<Vec<Value>> {
        use Spv::*;
        let is_atomic = is_between(inst.op, AtomicLoad, AtomicXor)
            || matches!(inst.op, AtomicFlagTestAndSet | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT);
        let name = match inst.op {
            ExtInst => return self.extended(context, result, inst),
            _ if is_atomic => return Ok(vec![self.atomic(context, Some(result.lane_type()), inst)?]),
            ImageSampleExplicitLod
            | ImageRead
            | ImageQuerySize
            | ImageQuerySizeLod
            | ImageQueryLevels
            | ImageQueryFormat
            | ImageQueryOrder => {
                return self.image(context, result, inst);
            }
            GroupAsyncCopy => {
                self.execution_scope(context, &mut inst)?;
                let pointee_bytes = self.reader.pointee(self.next(context, &mut { inst })?.ty)?.size;
                let call =
                    Call::new("async_work_group_strided_copy", self.arguments(context, inst)?, Type::I64, 1);
                return self.call(context, &Call { pointee_bytes, ..call });
            }
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
                let (name, count) =
                    if matches!(inst.op, SDot | UDot | SUDot) { ("dot", 2) } else { ("dot_acc_sat", 3) };
                // A last, literal operand says that words hold packed bytes.
                inst.rest = inst.rest.get(..count).unwrap_or_default();
                let call = Call::new(name, self.arguments(context, inst)?, result.lane_type(), 1);
                let (signed, second_signed) =
                    (!matches!(inst.op, UDot | UDotAccSat), matches!(inst.op, SDot | SDotAccSat));
                return self.call(context, &Call { signed, second_signed, ..call });
            }
            ReadClockKHR => match self.b.known(self.next_scalar(context, &mut inst)?) {
                Some(3) => "clock_read_sub_group",
                _ => "clock_read_device",
            },
            SubgroupShuffleINTEL => "intel_sub_group_shuffle",
            SubgroupShuffleDownINTEL => "intel_sub_group_shuffle_down",
            SubgroupShuffleUpINTEL => "intel_sub_group_shuffle_up",
            SubgroupShuffleXorINTEL => "intel_sub_group_shuffle_xor",
            SubgroupBlockReadINTEL | SubgroupImageBlockReadINTEL => "intel_sub_group_block_read",
            BitFieldInsert => "bitfield_insert",
            BitFieldSExtract => "bitfield_extract_signed",
            BitFieldUExtract => "bitfield_extract_unsigned",
            Dot => "dot",
            Any => "any",
            All => "all",
            IsNan => "isnan",
            IsInf => "isinf",
            IsFinite => "isfinite",
            IsNormal => "isnormal",
            SignBitSet => "signbit",
            LessOrGreater => "islessgreater",
            Ordered => "isordered",
            Unordered => "isunordered",
            BitReverse => "bit_reverse",
            BitCount => {
                let args = self.arguments(context, inst)?;
                let counts = self.builtin(context, "popcount", args, result)?;
                return Ok(counts
                    .into_iter()
                    .map(|count| self.b.unsigned(count, result.lane_type()))
                    .collect());
            }
            _ => return self.group(context, result, inst),
        };
        let args = self.arguments(context, inst)?;
        self.builtin(context, name, args, result)
    }

    fn extended(&self, context: &mut Context, result: &Shape, mut inst: Instruction) -> Result<Vec<Value>> {
        let [set, number] = inst.words()?;
        let is_opencl = self.reader.annotations.imports.get(&set).is_some_and(|name| name == "OpenCL.std");
        let op = OpenclStd100Op::from_u32(number).filter(|_| is_opencl);
        let mut name =
            format!("{:?}", op.ok_or_else(|| error!(Unsupported, "instruction {number} of the set %{set}"))?);
        // The last operand is a literal: a rounding mode, or a width that the result type repeats.
        if name.ends_with("_r") && name.starts_with("vstore") {
            name.push_str(match inst.rest.split_off_last().and_then(|&mode| rounding_mode(mode)) {
                Some(Rounding::Zero) => "tz",
                Some(Rounding::Up) => "tp",
                Some(Rounding::Down) => "tn",
                _ => "te",
            });
        } else if name.starts_with("vload") && name.ends_with('n') {
            inst.rest.split_off_last();
        }
        let plain = match name.as_str() {
            "fclamp" => "clamp",
            name => name.trim_start_matches("s_").trim_start_matches("u_").trim_end_matches("_common"),
        };
        let call = Call::new(plain, self.arguments(context, inst)?, result.lane_type(), result.lane_count());
        self.call(context, &Call { signed: name.starts_with("s_"), ..call })
    }

    fn image(&self, context: &mut Context, result: &Shape, mut inst: Instruction) -> Result<Vec<Value>> {
        let (b, image) = (&self.b, self.next(context, &mut inst)?);
        let mut args: Vec<Argument> = image.values.iter().map(|&handle| handle.into()).collect();
        match inst.op {
            // SPIR-V numbers these from zero.
            Spv::ImageQueryFormat => Ok(vec![
                b.sub(b.emit(Op::Image(ImageOp::ChannelType), Type::I32, &[image.scalar()?]), 0x10d0),
            ]),
            Spv::ImageQueryOrder => Ok(vec![
                b.sub(b.emit(Op::Image(ImageOp::ChannelOrder), Type::I32, &[image.scalar()?]), 0x10b0),
            ]),
            Spv::ImageQueryLevels => {
                Ok(vec![b.emit(Op::Image(ImageOp::LevelCount), Type::I32, &[image.scalar()?])])
            }
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => {
                let Some(kernel_interface::ArgumentKind::Image { shape, .. }) =
                    self.reader.declared(image.ty)?.handle
                else {
                    bail!(Malformed, "the size of something that is not an image")
                };
                let (size, (axes, count)) = (
                    b.emit_lanes(Op::Image(ImageOp::Size), Type::I32, 4, &image.values),
                    crate::passes::dimensions(shape),
                );
                let level = match inst.op {
                    Spv::ImageQuerySizeLod => b.low(b.bits_of(self.next(context, &mut inst)?.scalar()?)),
                    _ => b.word(0),
                };
                let halved = |extent| {
                    if b.known(level) == Some(0) {
                        extent
                    } else {
                        b.glsl2(Glsl::UMax, b.shr(extent, level), 1)
                    }
                };
                let extents = (0..count).map(|axis| if axis < axes { halved(size[axis]) } else { size[3] });
                Ok(extents
                    .take(result.lane_count())
                    .map(|extent| b.unsigned(extent, result.lane_type()))
                    .collect())
            }
            _ => {
                args.push(self.next(context, &mut inst)?.into());
                let mut name = image_function(inst, false).to_string();
                let wanted = ImageOperands::from_bits_truncate(inst.word().unwrap_or(0));
                if wanted.contains(ImageOperands::GRAD) {
                    args.extend([
                        self.next(context, &mut inst)?.into(),
                        self.next(context, &mut inst)?.into(),
                    ]);
                } else if wanted.contains(ImageOperands::LOD) {
                    let lod = self.next(context, &mut inst)?;
                    if b.known(lod.scalar()?) != Some(0) {
                        args.push(lod.into());
                        if inst.op == Spv::ImageRead {
                            name = name.replace("read_", "read_level_");
                        }
                    }
                }
                self.builtin(context, &name, args, result)
            }
        }
    }

    fn group(&self, context: &mut Context, result: &Shape, mut inst: Instruction) -> Result<Vec<Value>> {
        let op_name = format!("{:?}", inst.op);
        let short = op_name
            .strip_prefix("Group")
            .map(|name| name.trim_start_matches("NonUniform").trim_end_matches("KHR"));
        let short = short.ok_or_else(|| error!(Unsupported, "this instruction"))?;
        let among = self.execution_scope(context, &mut inst)?;
        let combiner = match short {
            "IAdd" | "FAdd" => "add",
            "IMul" | "FMul" => "mul",
            "SMin" | "UMin" | "FMin" => "min",
            "SMax" | "UMax" | "FMax" => "max",
            "BitwiseAnd" | "BitwiseOr" | "BitwiseXor" => &snake_case(&short["Bitwise".len()..]),
            "LogicalAnd" | "LogicalOr" | "LogicalXor" => &snake_case(short),
            _ => "",
        };
        let name = if !combiner.is_empty() || short == "BallotBitCount" {
            let (form, of_ballot) = match GroupOperation::from_u32(inst.word()?) {
                Some(GroupOperation::Reduce) => ("reduce", "ballot_bit_count"),
                Some(GroupOperation::InclusiveScan) => ("scan_inclusive", "ballot_inclusive_scan"),
                Some(GroupOperation::ExclusiveScan) => ("scan_exclusive", "ballot_exclusive_scan"),
                Some(GroupOperation::ClusteredReduce) => ("clustered_reduce", ""),
                _ => bail!(Unsupported, "this group operation"),
            };
            if combiner.is_empty() { of_ballot.into() } else { format!("{form}_{combiner}") }
        } else {
            snake_case(short)
        };
        let name = format!("{}_group_{name}", if among == spirv::Scope::Subgroup { "sub" } else { "work" });
        let args = self.arguments(context, inst)?;
        ensure!(!name.ends_with('_'), Malformed, "a ballot has no clusters");
        let call = |args| Call {
            signed: matches!(short, "SMin" | "SMax"),
            ..Call::new(&name, args, result.lane_type(), result.lane_count())
        };
        match args.split_first() {
            // OpenCL C combines scalars only.
            Some((vector, rest)) if !combiner.is_empty() => {
                let lane = |&lane: &Value| self.call(context, &call([&[lane.into()], rest].concat()));
                Ok(vector.lanes.iter().map(lane).collect::<Result<Vec<_>>>()?.concat())
            }
            _ => self.call(context, &call(args)),
        }
    }
}

/// `BallotFindLSB` is `ballot_find_lsb`.
fn snake_case(name: &str) -> String {
    let mut words = String::new();
    for (letter, before) in name.chars().zip(['A'].into_iter().chain(name.chars())) {
        words.extend((letter.is_uppercase() && before.is_lowercase()).then_some('_'));
        words.push(letter.to_ascii_lowercase());
    }
    words
}
