//! OpenGL's internal formats as OpenCL's, and as pixels that a transfer leaves unchanged.

use opencl_sys::*;

/// A channel type, its size and its name in OpenGL, and its internal formats with one, two and four channels.
const TYPES: [(u32, u64, u32, [u32; 3]); 12] = [
    (CL_UNORM_INT8, 1, 0x1401, [0x8229, 0x822B, 0x8058]),
    (CL_SNORM_INT8, 1, 0x1400, [0x8F94, 0x8F95, 0x8F97]),
    (CL_UNORM_INT16, 2, 0x1403, [0x822A, 0x822C, 0x805B]),
    (CL_SNORM_INT16, 2, 0x1402, [0x8F98, 0x8F99, 0x8F9B]),
    (CL_HALF_FLOAT, 2, 0x140B, [0x822D, 0x822F, 0x881A]),
    (CL_FLOAT, 4, 0x1406, [0x822E, 0x8230, 0x8814]),
    (CL_SIGNED_INT8, 1, 0x1400, [0x8231, 0x8237, 0x8D8E]),
    (CL_UNSIGNED_INT8, 1, 0x1401, [0x8232, 0x8238, 0x8D7C]),
    (CL_SIGNED_INT16, 2, 0x1402, [0x8233, 0x8239, 0x8D88]),
    (CL_UNSIGNED_INT16, 2, 0x1403, [0x8234, 0x823A, 0x8D76]),
    (CL_SIGNED_INT32, 4, 0x1404, [0x8235, 0x823B, 0x8D82]),
    (CL_UNSIGNED_INT32, 4, 0x1405, [0x8236, 0x823C, 0x8D70]),
];
const FIRST_INTEGER_TYPE: usize = 6;
/// A channel order, its count, and its names in OpenGL for other types and for integers.
const ORDERS: [(u32, u64, [u32; 2]); 3] =
    [(CL_R, 1, [0x1903, 0x8D94]), (CL_RG, 2, [0x8227, 0x8228]), (CL_RGBA, 4, [0x1908, 0x8D99])];
const BGRA: u32 = 0x80E1;
const SRGB8_ALPHA8: u32 = 0x8C43;

#[derive(Clone, Copy)]
pub struct Format {
    order: u32,
    data_type: u32,
    pub(super) texel_bytes: u64,
    /// OpenGL copies between a format with a size and one without only through memory.
    pub(super) internal: u32,
    pub(super) pixel_format: u32,
    pub(super) pixel_type: u32,
}

impl Format {
    pub(super) fn of(internal: u32) -> Option<Self> {
        let bytes = TYPES[0].3;
        if internal == SRGB8_ALPHA8 {
            return Self::of(bytes[2]).map(|plain| Self { order: CL_sRGBA, internal, ..plain });
        }
        // A format without a size has bytes.
        let unsized_order =
            ORDERS.iter().position(|order| order.2[0] == internal).or((internal == BGRA).then_some(2));
        let sized = unsized_order.map_or(internal, |order| bytes[order]);
        TYPES.iter().enumerate().find_map(|(index, &(data_type, size, pixel_type, formats))| {
            let (order, channels, names) = ORDERS[formats.iter().position(|&format| format == sized)?];
            let pixel_format = names[usize::from(index >= FIRST_INTEGER_TYPE)];
            let internal = if internal == BGRA { sized } else { internal };
            Some(Self { order, data_type, texel_bytes: size * channels, internal, pixel_format, pixel_type })
        })
    }

    /// The channel order and type.
    pub fn in_opencl(self) -> (u32, u32) {
        (self.order, self.data_type)
    }
}
