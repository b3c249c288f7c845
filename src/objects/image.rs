//! What a memory object has beside its contents when it is an image.

use std::sync::Arc;

use kernel_interface::{ImageAccess, ImageShape};
use once_cell::sync::OnceCell;
use opencl_sys::*;

use super::{ImageFormat, Memory, Object, Part};
use crate::error::Result;
use crate::geometry::{Extent, Pitched, volume};
use crate::schedule::{Access, Command, Place, Step};
use crate::vulkan::{self, Descriptor, ImageSpec, View, ViewFormat};

const OBJECT_TYPES: [(u32, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::Line),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::LineBuffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::LineArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::Plane),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::PlaneArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::Volume),
];

pub struct Image {
    pub format: ImageFormat,
    pub spec: ImageSpec,
    /// The pitches of the application's memory or of the buffer, if the image has either; else packed ones.
    pub layout: Pitched,
    /// For each device of the context, the view in the image's format, and one in another.
    views: Vec<[Views; 2]>,
}

#[derive(Default)]
struct Views {
    first_level: OnceCell<View>,
    all_levels: OnceCell<View>,
    /// Shows the texels' bits.
    bits: OnceCell<View>,
}

/// How one launch reaches an image.
pub(super) struct BoundImage {
    pub descriptor: Descriptor,
    pub levels: Descriptor,
    pub bits: Option<Descriptor>,
    pub access: Access,
    /// What must follow the launch.
    pub afterwards: Option<Step>,
}

impl Image {
    pub fn new(
        format: ImageFormat,
        shape: ImageShape,
        (size, levels): ([u64; 3], u64),
        layout: Pitched,
        devices: usize,
    ) -> Self {
        let spec = ImageSpec { shape, format: format.storage, texel_bytes: format.texel_bytes, size, levels };
        Self { format, spec, layout, views: (0..devices).map(|_| Default::default()).collect() }
    }

    pub fn shape_of(object_type: u32) -> Option<ImageShape> {
        OBJECT_TYPES.iter().find(|known| known.0 == object_type).map(|known| known.1)
    }

    pub fn object_type(&self) -> u32 {
        OBJECT_TYPES.iter().find(|known| known.1 == self.spec.shape).map_or(0, |known| known.0)
    }

    /// Turns the first of three counts from texels into bytes.
    pub fn bytes_of(&self, [x, y, z]: [u64; 3]) -> Extent {
        [x * self.spec.texel_bytes, y, z]
    }

    /// Of all its levels, with no padding.
    pub fn packed_bytes(&self) -> u64 {
        (0..self.spec.levels).map(|level| volume(self.bytes_of(self.spec.size_at(level)))).sum()
    }

    pub fn has_slices(&self) -> bool {
        matches!(self.spec.shape, ImageShape::LineArray | ImageShape::PlaneArray | ImageShape::Volume)
    }

    /// Vulkan lets no one choose an image's row pitch, so a 2D image over a buffer is a Vulkan image of its own.
    /// It is filled from the buffer before each launch, and copied back after one that may write it.
    pub(super) fn bind(
        &self,
        memory: &Object<Memory>,
        command: &mut Command,
        device: usize,
        access: ImageAccess,
        wants_bits: bool,
    ) -> Result<BoundImage> {
        let writes = access != ImageAccess::ReadOnly;
        let format = self.format.view_for(memory.context.devices[device].adapter, access);
        let views = &self.views[device][usize::from(format.format != self.format.view.format)];
        let whole = Part::whole(memory);
        let (place, extent) = (whole.place(command, device, writes)?, whole.extent);
        let view = views.first_level.get_or_try_init(|| match (&place, self.spec.shape) {
            (Place::Image(image, _), _) => View::of_image(image, format),
            (Place::Buffer(buffer, layout), ImageShape::LineBuffer) => {
                View::of_texels(buffer, layout.offset, extent[0], format.format)
            }
            (Place::Buffer(..), _) => View::of_image(
                &vulkan::Image::new(&memory.context.engines[device].device, self.spec)?,
                format,
            ),
        })?;
        let descriptor = view.descriptor();
        let levels = match view {
            View::Image(image, _) if self.spec.levels > 1 => views
                .all_levels
                .get_or_try_init(|| View::of_levels(image, format, self.spec.levels))?
                .descriptor(),
            _ => descriptor,
        };
        let bits = match (view, self.spec.bits_format().filter(|_| wants_bits)) {
            (View::Image(image, _), Some(format)) => Some(
                views
                    .bits
                    .get_or_try_init(|| View::of_image(image, ViewFormat { format, swizzle: None }))?
                    .descriptor(),
            ),
            _ => None,
        };
        let (Place::Buffer(..), View::Image(stand_in, _)) = (&place, view) else {
            return Ok(BoundImage {
                descriptor,
                levels,
                bits,
                access: place.access(extent, writes),
                afterwards: None,
            });
        };
        let texels = || Place::Image(Arc::clone(stand_in), [0; 4]);
        command.steps.push(Step::Copy { from: place.clone(), to: texels(), extent });
        let afterwards = writes.then(|| Step::Copy { from: texels(), to: place, extent });
        Ok(BoundImage { descriptor, levels, bits, access: Access::whole_image(stand_in, writes), afterwards })
    }
}
