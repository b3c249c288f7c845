//! Image functions. Which image a handle means is known only after inlining: see `passes::bind_images`.

use super::{Call, Context, Conversion, Expansion, nothing, one};
use crate::error::{bail, ensure};
use crate::ir::{Builder, Detail, ImageOp, Integers, Op, Type, Value, handle};

pub(super) fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    let signed = call.name.ends_with("imagei");
    let integers = if signed { Integers::Signed } else { Integers::Unsigned };
    let size = || Ok(b.emit_lanes(Op::Image(ImageOp::Size), Type::I32, 4, &[call.scalar(0)?]));
    let extent = |axis: usize| size().and_then(|size| one(b.unsigned(size[axis], call.result)));
    let query = |op| one(b.emit(Op::Image(op), Type::I32, &[call.scalar(0)?]));
    // Vulkan's texels have 32-bit lanes.
    let convert = |lane, to| Conversion::plain(to, signed).apply(b, context.target, lane);
    let texel_type = |ty: Type| if ty.is_float() { Type::F32 } else { Type::I32 };
    let operands = || call.args.iter().flat_map(|arg| &arg.lanes).copied();
    match call.name {
        "read_imagef" | "read_imageh" | "read_imagei" | "read_imageui" | "read_level_imagei"
        | "read_level_imageui" => {
            let op = match call.args.len() {
                3 if call.name.contains("level") => ImageOp::ReadLevels(integers, Detail::Level),
                2 => ImageOp::Read(integers),
                3 => ImageOp::Sample(integers),
                4 => ImageOp::ReadLevels(integers, Detail::Lod),
                5 => ImageOp::ReadLevels(integers, Detail::Gradients),
                _ => bail!(Unsupported, "this form of `{}`", call.name),
            };
            let is_possible =
                !matches!(op, ImageOp::ReadLevels(..)) || !context.target.quirks.cannot_filter_floats;
            ensure!(is_possible, Unsupported, "a level of detail on a device without mipmaps");
            let texel =
                b.emit_lanes(Op::Image(op), texel_type(call.result), 4, &operands().collect::<Vec<_>>());
            Ok(Some(
                texel.into_iter().take(call.result_lanes).map(|lane| convert(lane, call.result)).collect(),
            ))
        }
        "write_imagef" | "write_imageh" | "write_imagei" | "write_imageui" => {
            ensure!(call.args.len() == 3, Unsupported, "this form of `{}`", call.name);
            // A depth image takes one lane.
            let texel =
                call.lanes(2)?.iter().cycle().take(4).map(|&lane| convert(lane, texel_type(b.ty(lane))));
            let args: Vec<Value> =
                [call.scalar(0)?].iter().chain(call.lanes(1)?).copied().chain(texel).collect();
            b.emit(Op::Image(ImageOp::Write(integers)), Type::Void, &args);
            nothing()
        }
        "get_image_width" => extent(0),
        "get_image_height" => extent(1),
        "get_image_depth" => extent(2),
        "get_image_array_size" => extent(3),
        "get_image_dim" => size().map(|size| {
            Some([size[0], size[1], size[2], b.word(0)].into_iter().take(call.result_lanes).collect())
        }),
        "get_image_num_mip_levels" => query(ImageOp::LevelCount),
        "get_image_channel_order" => query(ImageOp::ChannelOrder),
        "get_image_channel_data_type" => query(ImageOp::ChannelType),
        "translate_sampler_initializer" => {
            one(b.or(b.unsigned(call.scalar(0)?, Type::I64), handle::LITERAL_SAMPLER))
        }
        _ => Ok(None),
    }
}
