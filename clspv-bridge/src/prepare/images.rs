//! Hides images and samplers from clspv. Each becomes a number, and each use a marker.
//!
//! An image's number is its argument's index. A sampler's is its flags, or [`SAMPLER_ARGUMENT`] plus its
//! argument's index. Functions that take them are inlined, so the numbers reach the markers as constants.
//!
//! Vulkan has no unnormalised coordinates for arrays and volumes, so those are scaled here.

use kernel_interface::{ImageAccess, ImageShape};

use super::signatures;
use crate::ir::{Code, Module, Type, Value, first_type, syntax};
use crate::marker::{IMPURE, InputKind, Marker, SAMPLER_ARGUMENT};

const READ_ONLY: &str = "nounwind willreturn memory(none)";
const NORMALIZED: u32 = 0x1;
const LINEAR: u32 = 0x20;

pub fn run(module: &mut Module) {
    module.expand_calls(|code, _, call| {
        if call.callee == "@__translate_sampler_initializer" {
            return call.values()?.pop();
        }
        let (name, _) = syntax::demangle(call.callee).filter(|(name, _)| name.contains("image"))?;
        let arguments = call.values()?;
        let (image, rest) = arguments.split_first()?;
        let (shape, access) = signatures::image(&image.ty.to_string())?;
        Image { code, number: Value::int(32, &image.text), shape, access }.expand(
            name,
            &first_type(call.lead)?.0,
            rest,
        )
    });
    for function in module.functions.iter_mut().filter(|function| !function.body.is_empty()) {
        if function.is_kernel() {
            let mut numbers = Vec::new();
            // Kept as placeholders, so that later passes still find each argument by its position.
            for (index, parameter) in (0..).zip(&mut function.parameters) {
                let Some(Value { ty: Type::Opaque(ty), text }) = Value::parse(parameter) else { continue };
                let number = if ty.contains("spirv.Sampler") { SAMPLER_ARGUMENT + index } else { index };
                numbers.push(format!("{text} = bitcast i32 {number} to i32"));
                *parameter = format!("i32 %.unused{index}");
            }
            function.prepend(numbers);
        } else if function.parameters.iter().any(|parameter| as_numbers(parameter) != *parameter) {
            function.always_inline();
        }
    }
    for function in &mut module.functions {
        for text in function
            .parameters
            .iter_mut()
            .chain(&mut function.body)
            .chain([&mut function.lead])
            .filter(|text| text.contains("target("))
        {
            *text = as_numbers(text);
        }
    }
}

/// Respells the types of images, samplers and events.
fn as_numbers(text: &str) -> String {
    let mut pieces = text.split("target(\"spirv.");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| text + "i32" + piece.split_once(')').map_or("", |(_, rest)| rest))
}

struct Image<'a> {
    code: &'a mut Code,
    number: Value,
    shape: ImageShape,
    access: ImageAccess,
}

impl Image<'_> {
    fn expand(&mut self, name: &str, returns: &Type, arguments: &[Value]) -> Option<Value> {
        let sides = crate::marker::image_axes(self.shape).0;
        Some(match (name, arguments) {
            ("get_image_width", []) => self.size(0),
            ("get_image_height", []) => self.size(1),
            ("get_image_depth", []) => self.size(2),
            ("get_image_array_size", []) => {
                let layers = self.size(sides);
                self.code.cast("zext", &layers, returns)
            }
            ("get_image_dim", []) => {
                let lanes = (0..returns.lanes().0 as usize)
                    .map(|axis| if axis < sides { self.size(axis) } else { Value::int(32, 0) });
                let lanes: Vec<_> = lanes.collect();
                self.code.gather(&lanes)
            }
            ("get_image_channel_order", []) => InputKind::ImageChannelOrder.read_at(self.code, &self.number),
            ("get_image_channel_data_type", []) => {
                InputKind::ImageChannelType.read_at(self.code, &self.number)
            }
            (_, [place, colour]) if name.starts_with("write_image") => self.write(name, place, colour),
            (_, [place]) if name.starts_with("read_image") => self.read(name, returns, None, place),
            (_, [sampler, place]) if name.starts_with("read_image") => {
                self.read(name, returns, Some(Value::int(32, &sampler.text)), place)
            }
            _ => return None,
        })
    }

    /// `name` is that of the function, whose ending gives the type of the channels.
    fn marker(&mut self, marker: Marker, name: &str, returns: &Type, rest: Vec<Value>) -> Value {
        let channels = ["ui", "i"].iter().position(|ending| name.ends_with(ending)).unwrap_or(2);
        let kind = [self.shape as usize, self.access as usize, channels].map(|number| Value::int(32, number));
        let changes = self.access != ImageAccess::ReadOnly && marker != Marker::ImageSize;
        let operands = [std::slice::from_ref(&self.number), &kind, &rest].concat();
        marker.call(self.code, returns, &operands, if changes { IMPURE } else { READ_ONLY })
    }

    fn size(&mut self, axis: usize) -> Value {
        self.marker(Marker::ImageSize, "", &Type::Int(32), vec![Value::int(32, axis)])
    }

    fn coordinates(&mut self, place: &Value) -> Vec<Value> {
        let (sides, layered) = crate::marker::image_axes(self.shape);
        self.code.lanes_of(place).into_iter().take(sides + usize::from(layered)).collect()
    }

    fn write(&mut self, name: &str, place: &Value, colour: &Value) -> Value {
        let colour = match &colour.ty {
            Type::Vector(_, lane) => self.code.cast("fpext", colour, &wide_lane(lane).with_lanes(4)),
            _ => self.code.gather(&[(); 4].map(|()| colour.clone())),
        };
        let operands = [vec![colour], self.coordinates(place)].concat();
        self.marker(Marker::ImageWrite, name, &Type::Int(32), operands)
    }

    fn read(&mut self, name: &str, returns: &Type, sampler: Option<Value>, place: &Value) -> Value {
        let texel = wide_lane(returns.lanes().1).with_lanes(4);
        let coordinates = self.coordinates(place);
        let texel = match sampler {
            None => self.marker(Marker::ImageRead, name, &texel, coordinates),
            Some(sampler) => {
                let coordinates =
                    (0..).zip(&coordinates).map(|(axis, at)| self.sampled_coordinate(&sampler, axis, at));
                let operands = [sampler.clone()].into_iter().chain(coordinates).collect();
                self.marker(Marker::ImageSample, name, &texel, operands)
            }
        };
        match returns {
            Type::Vector(..) => self.code.cast("fptrunc", &texel, returns),
            _ => self.code.lanes_of(&texel).swap_remove(0),
        }
    }

    fn sampled_coordinate(&mut self, sampler: &Value, axis: usize, given: &Value) -> Value {
        let float = Type::Float(32);
        let (sides, layered) = crate::marker::image_axes(self.shape);
        let mut at = self.code.cast("sitofp", given, &float);
        if axis == sides {
            return at;
        }
        if given.ty != float {
            at = self.code.binary("fadd", &at, 0.5);
        }
        if !layered && sides < 3 {
            return at;
        }
        // The nearest texel is found first, since dividing could move an edge into its neighbour.
        let texel = self.code.call(&float, "@_Z5floorf", std::slice::from_ref(&at), READ_ONLY);
        let centre = self.code.binary("fadd", &texel, 0.5);
        let linear = self.sampler_has(sampler, LINEAR);
        let (unscaled, size) = (self.code.select(&linear, &at, &centre), self.size(axis));
        let size = self.code.cast("sitofp", &size, &float);
        let scaled = self.code.binary("fdiv", &unscaled, size.text);
        let normalized = self.sampler_has(sampler, NORMALIZED);
        self.code.select(&normalized, &at, &scaled)
    }

    fn sampler_has(&mut self, sampler: &Value, flag: u32) -> Value {
        let argument = self.code.binary("sub", sampler, SAMPLER_ARGUMENT);
        let given = InputKind::SamplerFlags.read_at(self.code, &argument);
        let is_literal = self.code.compare("icmp ult", sampler, SAMPLER_ARGUMENT);
        let flags = self.code.select(&is_literal, sampler, &given);
        let bit = self.code.binary("and", &flags, flag);
        self.code.compare("icmp ne", &bit, 0)
    }
}

/// Vulkan's texels have no halves.
fn wide_lane(lane: &Type) -> Type {
    if matches!(lane, Type::Float(_)) { Type::Float(32) } else { Type::Int(32) }
}
