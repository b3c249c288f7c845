//! Binds each image operation to a kernel argument. A handle that is chosen at run time becomes a branch for
//! each value that it may have.

use kernel_interface::{Addressing, Argument, ArgumentKind, ImageAccess, ImageShape, SamplerState};
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::{Job, Shared};
use crate::Result;
use crate::error::ensure;
use crate::ir::{
    Builder, Detail, Function, Glsl, ImageOp, Input, Inst, Op, Sampler, Spv, Type, Value, handle,
};

#[derive(Clone, Copy)]
struct Image {
    argument: u32,
    shape: ImageShape,
    access: ImageAccess,
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let (function, arguments) = (&mut job.function, &job.kernel.arguments);
    let handles = possible_handles(function, arguments);
    if handles.is_empty() {
        return Ok(());
    }
    function.rewrite(&function.graph(), |b, _, value, inst| {
        let Op::Image(op) = inst.op else { return Ok(None) };
        let [images, samplers] = &handles[&value];
        let lanes = match op {
            ImageOp::Write(_) => 0,
            ImageOp::ChannelOrder | ImageOp::ChannelType | ImageOp::TexelBytes | ImageOp::LevelCount => 1,
            _ => 4,
        };
        let mut cases = Vec::new();
        for &bits in images {
            let Some(image) = image_of(bits, arguments).filter(|image| image.allows(op, inst.args.len()))
            else {
                continue;
            };
            let is_it = b.eq(inst.args[0], bits);
            if !op.has_sampler() {
                cases.push((is_it, image, None));
            }
            for &bits in samplers {
                let sampler = sampler_of(bits, arguments, image.shape);
                cases.extend(
                    sampler.map(|sampler| (b.and(is_it, b.eq(inst.args[1], bits)), image, Some(sampler))),
                );
            }
        }
        if let ImageOp::ReadLevels(_, detail) = op {
            let wanted = if detail == Detail::Level { Type::I32 } else { Type::F32 };
            let numbers = &inst.args[1 + usize::from(op.has_sampler())..];
            ensure!(
                numbers.iter().all(|&number| b.ty(number) == wanted),
                Malformed,
                "the operands of a read from a level"
            );
        }
        ensure!(!cases.is_empty(), Malformed, "no image or sampler argument fits an image operation");
        let mut result = vec![b.constant(inst.ty, 0); lanes];
        for &(condition, image, sampler) in &cases {
            let condition = if cases.len() == 1 { b.boolean(true) } else { condition };
            let apply = || match sampler {
                Some(sampler) if shared.target.quirks.cannot_filter_floats => {
                    image.filter(b, op, sampler, inst)
                }
                _ => image.apply(b, op, sampler, inst),
            };
            result = b.branch(condition, |chosen| if chosen { apply() } else { result.clone() });
        }
        Ok(Some(b.lanes(&result)))
    })
}

/// For each image operation, what its image and its sampler may be.
fn possible_handles(function: &Function, arguments: &[Argument]) -> FxHashMap<Value, [Vec<u64>; 2]> {
    let flow = Flow::new(function);
    let literals = function.used_leaves().into_iter().filter_map(|leaf| function.constant(leaf));
    let literals = literals.filter(|bits| bits & !0x3f == handle::LITERAL_SAMPLER);
    let all: Vec<u64> =
        (0..arguments.len() as u64).map(|index| handle::ARGUMENT | index).chain(literals).collect();
    let possible = |handle| {
        let known: Option<Vec<u64>> =
            flow.sources(function, handle).into_iter().map(|source| function.constant(source)).collect();
        known.unwrap_or_else(|| all.clone())
    };
    let of_operation = |(value, inst): (Value, &Inst)| match inst.op {
        Op::Image(op) if op.has_sampler() => Some((value, [possible(inst.args[0]), possible(inst.args[1])])),
        Op::Image(_) => Some((value, [possible(inst.args[0]), Vec::new()])),
        _ => None,
    };
    function.instructions().filter_map(of_operation).collect()
}

fn argument_of(bits: u64, arguments: &[Argument]) -> Option<(u32, ArgumentKind)> {
    let index = u32::try_from(bits ^ handle::ARGUMENT).ok()?;
    Some((index, arguments.get(index as usize)?.kind))
}

fn image_of(bits: u64, arguments: &[Argument]) -> Option<Image> {
    let (argument, ArgumentKind::Image { shape, access }) = argument_of(bits, arguments)? else {
        return None;
    };
    Some(Image { argument, shape, access })
}

fn sampler_of(bits: u64, arguments: &[Argument], shape: ImageShape) -> Option<Sampler> {
    if let Ok(flags) = u32::try_from(bits ^ handle::LITERAL_SAMPLER) {
        return SamplerState::from_flags(flags).map(Sampler::Literal);
    }
    let (argument, ArgumentKind::Sampler) = argument_of(bits, arguments)? else { return None };
    Some(Sampler::Argument { argument, always_normalized: needs_normalized(shape) })
}

fn needs_normalized(shape: ImageShape) -> bool {
    !matches!(shape, ImageShape::Line | ImageShape::Plane)
}

fn normalized(sampler: Sampler) -> Sampler {
    match sampler {
        Sampler::Literal(state) => Sampler::Literal(SamplerState { normalized: true, ..state }),
        Sampler::Argument { argument, .. } => Sampler::Argument { argument, always_normalized: true },
    }
}

fn is_normalized_and_linear(b: &Builder, sampler: Sampler) -> (Value, Value) {
    let flags = match sampler {
        Sampler::Literal(state) => b.word(state.flags().into()),
        Sampler::Argument { argument, .. } => b.input(Input::SamplerFlags(argument), Type::I32),
    };
    (b.ne(b.and(flags, 1), 0), b.ne(b.and(flags, 0x20), 0))
}

/// The number of axes, and that of coordinates with the layer.
pub fn dimensions(shape: ImageShape) -> (usize, usize) {
    match shape {
        ImageShape::Line | ImageShape::LineBuffer => (1, 1),
        ImageShape::LineArray => (1, 2),
        ImageShape::Plane => (2, 2),
        ImageShape::PlaneArray => (2, 3),
        ImageShape::Volume => (3, 3),
    }
}

impl Image {
    fn allows(self, op: ImageOp, operands: usize) -> bool {
        let coordinates = dimensions(self.shape).1;
        let has = |others| operands == coordinates + others || (coordinates == 3 && operands == 4 + others);
        match op {
            ImageOp::Sample(_) => {
                self.access == ImageAccess::ReadOnly && self.shape != ImageShape::LineBuffer && has(2)
            }
            ImageOp::ReadLevels(_, detail) => {
                let axes = dimensions(self.shape).0;
                let others = match detail {
                    Detail::Level => 2,
                    Detail::Lod => 3,
                    // The gradients of a volume may be padded too.
                    Detail::Gradients => {
                        2 + 2 * if operands == 2 + 3 * 4 { axes.next_power_of_two() } else { axes }
                    }
                };
                self.access == ImageAccess::ReadOnly && self.shape != ImageShape::LineBuffer && has(others)
            }
            ImageOp::Read(_) => self.access != ImageAccess::WriteOnly && has(1),
            ImageOp::Write(_) => self.access != ImageAccess::ReadOnly && has(5),
            _ => true,
        }
    }

    fn size(self, b: &Builder) -> Vec<Value> {
        b.emit_lanes(
            Op::BoundImage(ImageOp::Size, self.argument, None),
            Type::I32,
            dimensions(self.shape).1,
            &[],
        )
    }

    fn apply(self, b: &Builder, op: ImageOp, sampler: Option<Sampler>, inst: &Inst) -> Vec<Value> {
        let (axes, count) = dimensions(self.shape);
        let coordinates = || &inst.args[1 + usize::from(sampler.is_some())..][..count];
        let bound = |op, sampler| Op::BoundImage(op, self.argument, sampler);
        match (op, sampler) {
            (ImageOp::ChannelOrder, _) => vec![b.input(Input::ChannelOrder(self.argument), Type::I32)],
            (ImageOp::ChannelType, _) => vec![b.input(Input::ChannelType(self.argument), Type::I32)],
            (ImageOp::TexelBytes, _) => vec![b.input(Input::TexelBytes(self.argument), Type::I32)],
            (ImageOp::LevelCount, _) => vec![b.input(Input::LevelCount(self.argument), Type::I32)],
            (ImageOp::ReadLevels(_, detail), _) => {
                let mut operands = coordinates().to_vec();
                if detail == Detail::Gradients {
                    let lanes = if inst.args.len() == 2 + 3 * 4 { 4 } else { axes };
                    let gradients = inst.args[inst.args.len() - 2 * lanes..].chunks(lanes);
                    operands.extend(gradients.flat_map(|gradient| &gradient[..axes]));
                } else {
                    operands.extend(inst.args.last());
                }
                b.emit_lanes(bound(op, sampler.map(normalized)), inst.ty, 4, &operands)
            }
            (ImageOp::Size, _) => {
                let size = self.size(b);
                (0..3)
                    .map(|axis| if axis < axes { size[axis] } else { b.word(1) })
                    .chain([size[count - 1]])
                    .collect()
            }
            (ImageOp::Write(_), _) => {
                b.emit(
                    bound(op, None),
                    Type::Void,
                    &[coordinates(), &inst.args[inst.args.len() - 4..]].concat(),
                );
                Vec::new()
            }
            (
                ImageOp::Sample(integers),
                Some(Sampler::Literal(SamplerState { addressing: Addressing::None, .. })),
            ) if b.ty(coordinates()[0]).is_int() => {
                b.emit_lanes(bound(ImageOp::Read(integers), None), inst.ty, 4, coordinates())
            }
            (_, Some(sampler)) => {
                let (sampler, coordinates) = self.for_sampling(b, sampler, coordinates());
                b.emit_lanes(bound(op, Some(sampler)), inst.ty, 4, &coordinates)
            }
            (_, None) => b.emit_lanes(bound(op, None), inst.ty, 4, coordinates()),
        }
    }

    /// Samples with a device that only takes the nearest texel. That still deals with the edges.
    fn filter(self, b: &Builder, op: ImageOp, sampler: Sampler, inst: &Inst) -> Vec<Value> {
        let nearest = |inst: &Inst| self.apply(b, op, Some(sampler), inst);
        if !inst.ty.is_float() || b.ty(inst.args[2]).is_int() {
            return nearest(inst);
        }
        let (normalized, linear) = is_normalized_and_linear(b, sampler);
        b.branch(linear, |is_linear| {
            if !is_linear {
                return nearest(inst);
            }
            // On each axis, the middles of the two texels and the share of the second.
            let on_axis = |(&x, extent): (&Value, Value)| {
                let scale = b.select(normalized, b.core(Spv::ConvertUToF, Type::F32, &[extent]), 1.0);
                let from_middle = b.fsub(b.fmul(x, scale), 0.5);
                let first = b.glsl(Glsl::Floor, from_middle, &[]);
                (
                    [0.5, 1.5].map(|to_middle| b.fdiv(b.fadd(first, to_middle), scale)),
                    b.fsub(from_middle, first),
                )
            };
            let axes: Vec<_> =
                inst.args[2..][..dimensions(self.shape).0].iter().zip(self.size(b)).map(on_axis).collect();
            let mut sum = vec![b.float(Type::F32, 0.0); 4];
            for corner in 0..1 << axes.len() {
                let (mut tap, mut weight) = (inst.clone(), b.float(Type::F32, 1.0));
                for (axis, &(middles, share)) in axes.iter().enumerate() {
                    let side = corner >> axis & 1;
                    tap.args[2 + axis] = middles[side];
                    weight = b
                        .fmul(weight, if side == 1 { share } else { b.fsub(b.float(Type::F32, 1.0), share) });
                }
                let add = |(sum, lane)| b.emit(Op::Mad, Type::F32, &[weight, lane, sum]);
                sum = sum.into_iter().zip(nearest(&tap)).map(add).collect();
            }
            sum
        })
    }

    /// Vulkan samples at floats only, and at normalised ones in arrays and volumes.
    fn for_sampling(self, b: &Builder, sampler: Sampler, coordinates: &[Value]) -> (Sampler, Vec<Value>) {
        let axes = dimensions(self.shape).0;
        let to_float = |(axis, &x): (usize, &Value)| match b.ty(x) {
            Type::I32 if axis < axes => b.fadd(b.core(Spv::ConvertSToF, Type::F32, &[x]), 0.5),
            Type::I32 => b.core(Spv::ConvertSToF, Type::F32, &[x]),
            _ => x,
        };
        let mut coordinates: Vec<Value> = coordinates.iter().enumerate().map(to_float).collect();
        if !needs_normalized(self.shape) {
            return (sampler, coordinates);
        }
        let (is_normalized, linear) = is_normalized_and_linear(b, sampler);
        for (x, extent) in coordinates[..axes].iter_mut().zip(self.size(b)) {
            // From the middle of a texel, no rounding reaches its neighbour.
            let centred = b.select(linear, *x, b.fadd(b.glsl(Glsl::Floor, *x, &[]), 0.5));
            *x = b.select(is_normalized, *x, b.fdiv(centred, b.core(Spv::ConvertUToF, Type::F32, &[extent])));
        }
        (normalized(sampler), coordinates)
    }
}
