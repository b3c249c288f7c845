//! Shows where each input of a compiled kernel goes.

use std::io::{self, Write};

use kernel_interface::{Kernel, Place, Resource, Source, Storage};

pub fn write(kernel: &Kernel, out: &mut impl Write) -> io::Result<()> {
    let descriptors = kernel.descriptors.iter().map(|descriptor| {
        let (argument, what) = resource(descriptor.resource);
        (argument, format!("{what} at descriptor binding {}", descriptor.binding))
    });
    let values = kernel.values.iter().map(|value| {
        let (argument, what) = source(value.source);
        (argument, format!("{what} in {}", place(value.place)))
    });
    let inputs = Vec::from_iter(descriptors.chain(values));
    let of = |owner| {
        inputs.iter().filter(move |(argument, _)| *argument == owner).map(|(_, input)| input.as_str())
    };

    writeln!(
        out,
        "kernel {}: {} B of push constants, {} B of argument block, {} B of local memory",
        kernel.name, kernel.push_constant_bytes, kernel.block_bytes, kernel.local_bytes
    )?;
    for (index, argument) in (0..).zip(&kernel.arguments) {
        let places = Vec::from_iter(of(Some(index))).join("; ");
        let places = if places.is_empty() { "unused" } else { &places };
        writeln!(out, "  {index}: {} {}: {places}", argument.type_name, argument.name)?;
    }
    of(None).try_for_each(|input| writeln!(out, "  from the driver: {input}"))
}

/// The argument that a descriptor carries, if any, and what the descriptor is.
fn resource(resource: Resource) -> (Option<u32>, &'static str) {
    match resource {
        Resource::Buffer { argument } => (Some(argument), "storage buffer"),
        Resource::SampledImage { argument } => (Some(argument), "sampled image"),
        Resource::StorageImage { argument } => (Some(argument), "storage image"),
        Resource::ImageLevels { argument } => (Some(argument), "sampled image with its levels"),
        Resource::ImageBits { argument, .. } => (Some(argument), "image of raw texels"),
        Resource::Sampler { argument, .. } => (Some(argument), "sampler"),
        Resource::ArgumentBlock { .. } => (None, "argument block"),
        Resource::LiteralSampler(_) => (None, "literal sampler"),
        Resource::Data { .. } => (None, "program data"),
        Resource::Printf => (None, "printf buffer"),
        Resource::Window { .. } => (None, "window onto buffers"),
    }
}

fn source(source: Source) -> (Option<u32>, String) {
    let owner = |storage| if let Storage::Argument(argument) = storage { Some(argument) } else { None };
    let (argument, what) = match source {
        Source::ArgumentBytes { argument, .. } => (Some(argument), "value"),
        Source::BufferAddress { argument } => (Some(argument), "device address"),
        Source::BufferIsNull { argument } => (Some(argument), "whether it is NULL"),
        Source::LocalElements { argument, .. } => (Some(argument), "number of elements"),
        Source::ImageChannelOrder { argument } => (Some(argument), "channel order"),
        Source::ImageChannelType { argument } => (Some(argument), "channel type"),
        Source::LevelCount { argument } => (Some(argument), "number of levels"),
        Source::TexelBytes { argument } => (Some(argument), "size of a texel"),
        Source::SamplerFlags { argument } => (Some(argument), "flags"),
        Source::DataAddress { .. } => (None, "address of program data"),
        Source::PrintfAddress => (None, "address of the printf buffer"),
        Source::AddressBias => (None, "bias of shared addresses"),
        Source::StorageBytes(storage) => (owner(storage), "size"),
        Source::WindowIndex(storage) => (owner(storage), "window"),
        Source::WindowOffset(storage) => (owner(storage), "offset in its window"),
        Source::Range(value) => return (None, format!("{value:?}")),
    };
    (argument, what.into())
}

fn place(place: Place) -> String {
    match place {
        Place::PushConstant { offset, bytes } => format!("push constants {offset}..{}", offset + bytes),
        Place::Block { offset, bytes } => format!("argument block {offset}..{}", offset + bytes),
        Place::SpecConstant { id } => format!("specialisation constant {id}"),
    }
}
