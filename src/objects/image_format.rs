//! OpenCL's image formats as Vulkan's, and a colour as a texel.

use kernel_interface::{ImageAccess, ImageShape};
use opencl_sys::*;
use program_builder::BoundFormat;

use crate::vulkan::{Adapter, ComponentSwizzle as From, Format as F, FormatFeatureFlags as Can, ViewFormat};

/// A channel type, its size, and its formats with one, two and four channels.
const TYPES: [(u32, u64, [F; 3]); 12] = [
    (CL_UNORM_INT8, 1, [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM]),
    (CL_SNORM_INT8, 1, [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM]),
    (CL_UNSIGNED_INT8, 1, [F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT]),
    (CL_SIGNED_INT8, 1, [F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT]),
    (CL_UNORM_INT16, 2, [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM]),
    (CL_SNORM_INT16, 2, [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM]),
    (CL_UNSIGNED_INT16, 2, [F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT]),
    (CL_SIGNED_INT16, 2, [F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT]),
    (CL_HALF_FLOAT, 2, [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT]),
    (CL_UNSIGNED_INT32, 4, [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT]),
    (CL_SIGNED_INT32, 4, [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT]),
    (CL_FLOAT, 4, [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT]),
];

/// A channel order, the colour components that it stores, and the swizzle that reads them back.
type Order = (u32, &'static [usize], Option<[From; 4]>);

const ORDERS: [Order; 13] = [
    (CL_R, &[0], None),
    (CL_RG, &[0, 1], None),
    (CL_RGBA, &[0, 1, 2, 3], None),
    (CL_BGRA, &[2, 1, 0, 3], None),
    (CL_sRGBA, &[0, 1, 2, 3], None),
    (CL_sBGRA, &[2, 1, 0, 3], None),
    (CL_DEPTH, &[0], None),
    (CL_A, &[3], Some([From::ZERO, From::ZERO, From::ZERO, From::R])),
    (CL_RA, &[0, 3], Some([From::R, From::ZERO, From::ZERO, From::G])),
    (CL_INTENSITY, &[0], Some([From::R; 4])),
    (CL_LUMINANCE, &[0], Some([From::R, From::R, From::R, From::ONE])),
    (CL_ARGB, &[3, 0, 1, 2], Some([From::G, From::B, From::A, From::R])),
    (CL_ABGR, &[3, 2, 1, 0], Some([From::A, From::B, From::G, From::R])),
];

#[derive(Clone, Copy)]
pub struct ImageFormat {
    pub order: u32,
    pub data_type: u32,
    pub texel_bytes: u64,
    pub(super) storage: F,
    pub(super) view: ViewFormat,
    components: &'static [usize],
}

fn is_integer(data_type: u32) -> bool {
    (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&data_type)
}

#[expect(non_upper_case_globals, reason = "OpenCL's names")]
impl ImageFormat {
    /// Whether OpenCL defines the pair at all.
    pub fn is_defined(order: u32, data_type: u32) -> bool {
        let size = TYPES.iter().find(|known| known.0 == data_type).map(|known| known.1);
        match order {
            CL_RGB | CL_RGBx => {
                matches!(data_type, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010)
            }
            CL_RGBA => size.is_some() || data_type == CL_UNORM_INT_101010_2,
            CL_R | CL_A | CL_RG | CL_RA | CL_Rx | CL_RGx => size.is_some(),
            CL_INTENSITY | CL_LUMINANCE => size.is_some() && !is_integer(data_type),
            CL_BGRA | CL_ARGB | CL_ABGR => size == Some(1),
            CL_DEPTH => matches!(data_type, CL_UNORM_INT16 | CL_FLOAT),
            CL_sRGB | CL_sRGBx | CL_sRGBA | CL_sBGRA => data_type == CL_UNORM_INT8,
            _ => false,
        }
    }

    /// None if Vulkan has no such format.
    pub fn find(order: u32, data_type: u32) -> Option<Self> {
        let &(_, components, swizzle) = ORDERS.iter().find(|known| known.0 == order)?;
        let &(_, size, formats) = TYPES.iter().find(|known| known.0 == data_type)?;
        let storage = match (order, data_type) {
            (CL_BGRA | CL_sBGRA, CL_UNORM_INT8) => F::B8G8R8A8_UNORM,
            (CL_BGRA, CL_SNORM_INT8) => F::B8G8R8A8_SNORM,
            (CL_BGRA, CL_UNSIGNED_INT8) => F::B8G8R8A8_UINT,
            (CL_BGRA, CL_SIGNED_INT8) => F::B8G8R8A8_SINT,
            _ => formats[components.len() / 2],
        };
        let format = match order {
            CL_sRGBA => F::R8G8B8A8_SRGB,
            CL_sBGRA => F::B8G8R8A8_SRGB,
            _ => storage,
        };
        let (texel_bytes, view) = (size * components.len() as u64, ViewFormat { format, swizzle });
        Self::is_defined(order, data_type).then_some(Self {
            order,
            data_type,
            texel_bytes,
            storage,
            view,
            components,
        })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.iter().flat_map(|order| TYPES.iter().filter_map(|data_type| Self::find(order.0, data_type.0)))
    }

    fn is_srgb(&self) -> bool {
        matches!(self.order, CL_sRGBA | CL_sBGRA)
    }

    /// Whether an image of one format can be viewed in the other.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        self.storage == other.storage
            && self.components == other.components
            && self.view.swizzle == other.view.swizzle
    }

    pub(super) fn at(&self, binding: u32) -> BoundFormat {
        let channels = self.components.len() as u32;
        BoundFormat { binding, channels, data_type: self.data_type, is_bgra: self.order == CL_BGRA }
    }

    /// The same for the view of its texels' bits.
    pub(super) fn bits_at(&self, binding: u32) -> BoundFormat {
        let data_type = CL_UNSIGNED_INT8 + self.texel_bytes.min(4).ilog2();
        BoundFormat { binding, channels: 1, data_type, is_bgra: false }
    }

    /// How a kernel that uses the image so must see it.
    pub(super) fn view_for(&self, adapter: &Adapter, access: ImageAccess) -> ViewFormat {
        let is_exchanged = self.order == CL_BGRA && adapter.needs_declared_format(access);
        let as_rgba = Self::find(CL_RGBA, self.data_type).filter(|_| is_exchanged);
        as_rgba.map_or(self.view, |format| format.view)
    }

    /// `is_filtered` says that the device may be asked for a linear filter.
    pub fn works_on(
        &self,
        adapter: &Adapter,
        shape: ImageShape,
        access: ImageAccess,
        is_filtered: bool,
    ) -> bool {
        let (reads, writes) = (access != ImageAccess::WriteOnly, access != ImageAccess::ReadOnly);
        let is_texel_buffer = shape == ImageShape::LineBuffer;
        if (self.order == CL_DEPTH && !matches!(shape, ImageShape::Plane | ImageShape::PlaneArray))
            || (self.view.swizzle.is_some() && (writes || is_texel_buffer))
            || (self.is_srgb() && writes)
        {
            return false;
        }
        let only_if = |needed: bool, features| if needed { features } else { Can::empty() };
        let offered = adapter.format_properties(self.view_for(adapter, access).format);
        if is_texel_buffer {
            return offered.buffer_features.contains(
                only_if(reads, Can::UNIFORM_TEXEL_BUFFER) | only_if(writes, Can::STORAGE_TEXEL_BUFFER),
            );
        }
        let filtered = only_if(
            is_filtered && access == ImageAccess::ReadOnly && !is_integer(self.data_type),
            Can::SAMPLED_IMAGE_FILTER_LINEAR,
        );
        let always = Can::SAMPLED_IMAGE | Can::TRANSFER_SRC | Can::TRANSFER_DST;
        adapter.format_properties(self.view.format).optimal_tiling_features.contains(always | filtered)
            && offered.optimal_tiling_features.contains(only_if(writes, Can::STORAGE_IMAGE))
    }

    /// `colour` holds the bits of four floats, ints or uints, as the channel type asks.
    pub fn pack(&self, colour: [u32; 4]) -> Vec<u8> {
        let size = self.texel_bytes as usize / self.components.len();
        let (unsigned_max, signed_max) = (u32::MAX >> (32 - 8 * size), i32::MAX >> (32 - 8 * size));
        let channel = |&component: &usize| {
            let bits = colour[component];
            let float = if self.is_srgb() && component < 3 {
                encode_srgb(f32::from_bits(bits))
            } else {
                f32::from_bits(bits)
            };
            let stored = match self.data_type {
                CL_UNORM_INT8 | CL_UNORM_INT16 => {
                    (float.clamp(0.0, 1.0) * unsigned_max as f32).round_ties_even() as u32
                }
                CL_SNORM_INT8 | CL_SNORM_INT16 => ((float * signed_max as f32).round_ties_even() as i32)
                    .clamp(!signed_max, signed_max) as u32,
                CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 => bits.min(unsigned_max),
                CL_SIGNED_INT8 | CL_SIGNED_INT16 => (bits as i32).clamp(!signed_max, signed_max) as u32,
                CL_HALF_FLOAT => half::f16::from_f32(float).to_bits().into(),
                _ => bits,
            };
            stored.to_le_bytes().into_iter().take(size)
        };
        self.components.iter().flat_map(channel).collect()
    }
}

fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
