//! Arguments that are good enough for a launch that never executes.

use cl_client::sys::*;
use cl_client::{Arg, Context, ImageShape, Local, Mem, Result};
use kernel_interface::{ArgumentKind, ImageShape as Shape};

const BUFFER_BYTES: usize = 4096;
const LOCAL_BYTES: usize = 1024;

struct Zeros(Vec<u8>);

impl Arg for Zeros {
    fn size_and_value(&self) -> (usize, Option<&[u8]>) {
        (self.0.len(), Some(&self.0))
    }
}

pub fn of_kind(context: &Context, kind: ArgumentKind, channel: cl_channel_type) -> Result<Box<dyn Arg>> {
    Ok(match kind {
        ArgumentKind::Global { .. } | ArgumentKind::Constant => Box::new(buffer(context)?),
        ArgumentKind::Local => Box::new(Local(LOCAL_BYTES)),
        ArgumentKind::Value { bytes, .. } => Box::new(Zeros(vec![0; bytes as usize])),
        ArgumentKind::Image { shape, .. } => Box::new(image(context, shape, channel)?),
        ArgumentKind::Sampler => {
            Box::new(context.sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST)?)
        }
    })
}

fn buffer(context: &Context) -> Result<Mem> {
    context.buffer(CL_MEM_READ_WRITE, BUFFER_BYTES)
}

fn image(context: &Context, shape: Shape, channel: cl_channel_type) -> Result<Mem> {
    let (kind, size) = match shape {
        Shape::Line => (CL_MEM_OBJECT_IMAGE1D, [8, 1, 1]),
        Shape::LineBuffer => (CL_MEM_OBJECT_IMAGE1D_BUFFER, [8, 1, 1]),
        Shape::LineArray => (CL_MEM_OBJECT_IMAGE1D_ARRAY, [8, 2, 1]),
        Shape::Plane => (CL_MEM_OBJECT_IMAGE2D, [8, 8, 1]),
        Shape::PlaneArray => (CL_MEM_OBJECT_IMAGE2D_ARRAY, [8, 8, 2]),
        Shape::Volume => (CL_MEM_OBJECT_IMAGE3D, [8, 8, 2]),
    };
    let storage = (shape == Shape::LineBuffer).then(|| buffer(context)).transpose()?;
    let description = ImageShape { kind, order: CL_RGBA, channel, size };
    context.image(CL_MEM_READ_WRITE, description, storage.as_ref())
}
