//! Images, which stay in the `GENERAL` layout, and the views that kernels use.

use std::os::fd::BorrowedFd;
use std::slice::from_ref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk;
use kernel_interface::{ImageAccess, ImageShape};

use super::allocator::{Allocation, Purpose};
use super::block::Block;
use super::{Buffer, Checked, Descriptor, Device, MemoryHandle, Usage, quirks};
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct ImageSpec {
    pub shape: ImageShape,
    /// Never an sRGB format: views add that.
    pub format: vk::Format,
    pub texel_bytes: u64,
    /// In texels. The third is the depth or the number of layers.
    pub size: [u64; 3],
    /// 1 for an image without mipmaps.
    pub levels: u64,
}

/// The third is the depth or the layer, and the fourth the level.
pub type TexelOrigin = [u64; 4];

/// Part of one level of an image, in texels.
#[derive(Clone, Copy)]
pub struct TexelBox {
    pub origin: TexelOrigin,
    pub size: [u64; 3],
}

pub struct Image {
    device: Arc<Device>,
    pub(super) handle: vk::Image,
    memory: Option<Allocation>,
    uses: vk::ImageUsageFlags,
    pub spec: ImageSpec,
    pub usage: Usage,
    /// Whether the change from the `UNDEFINED` layout has been recorded.
    pub has_layout: AtomicBool,
}

pub(super) const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

fn shader_uses(device: &Device, format: vk::Format) -> vk::ImageUsageFlags {
    let features = device.adapter.format_properties(format).optimal_tiling_features;
    match features.contains(vk::FormatFeatureFlags::STORAGE_IMAGE) {
        true => vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE,
        false => vk::ImageUsageFlags::SAMPLED,
    }
}

/// The format in which a shader that must declare one sees a BGRA image.
fn declarable_twin(format: vk::Format) -> Option<vk::Format> {
    match format {
        vk::Format::B8G8R8A8_UNORM => Some(vk::Format::R8G8B8A8_UNORM),
        vk::Format::B8G8R8A8_SNORM => Some(vk::Format::R8G8B8A8_SNORM),
        vk::Format::B8G8R8A8_UINT => Some(vk::Format::R8G8B8A8_UINT),
        vk::Format::B8G8R8A8_SINT => Some(vk::Format::R8G8B8A8_SINT),
        _ => None,
    }
}

impl ImageSpec {
    fn image_type(&self) -> vk::ImageType {
        match self.shape {
            ImageShape::Line | ImageShape::LineBuffer | ImageShape::LineArray => vk::ImageType::TYPE_1D,
            ImageShape::Plane | ImageShape::PlaneArray => vk::ImageType::TYPE_2D,
            ImageShape::Volume => vk::ImageType::TYPE_3D,
        }
    }

    /// The last of them has one texel in each layer.
    pub fn most_levels(&self) -> u64 {
        let [width, height, depth] = self.size;
        1 + u64::from(width.max(height).max(if self.shape == ImageShape::Volume { depth } else { 1 }).ilog2())
    }

    pub fn size_at(&self, level: u64) -> [u64; 3] {
        let [width, height, depth] = self.size.map(|side| (side >> level).max(1));
        [width, height, if self.shape == ImageShape::Volume { depth } else { self.size[2] }]
    }

    /// The format in which a kernel may see each texel as one integer.
    pub fn bits_format(&self) -> Option<vk::Format> {
        match (self.shape, self.texel_bytes) {
            (ImageShape::Plane, 1) => Some(vk::Format::R8_UINT),
            (ImageShape::Plane, 2) => Some(vk::Format::R16_UINT),
            (ImageShape::Plane, 4) => Some(vk::Format::R32_UINT),
            _ => None,
        }
    }

    pub(super) fn locate(&self, part: TexelBox) -> (vk::ImageSubresourceLayers, vk::Offset3D, vk::Extent3D) {
        let ([x, y, z, level], [width, height, depth]) =
            (part.origin.map(|n| n as u32), part.size.map(|n| n as u32));
        let (depths, layers) =
            if self.shape == ImageShape::Volume { ((z, depth), (0, 1)) } else { ((0, 1), (z, depth)) };
        (
            vk::ImageSubresourceLayers::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .mip_level(level)
                .base_array_layer(layers.0)
                .layer_count(layers.1),
            vk::Offset3D { x: x as i32, y: y as i32, z: depths.0 as i32 },
            vk::Extent3D { width, height, depth: depths.1 },
        )
    }
}

impl Image {
    pub fn new(device: &Arc<Device>, spec: ImageSpec) -> Result<Arc<Self>> {
        let (mut image, needs) = Self::without_memory(device, spec, None)?;
        let purpose = Purpose::Images { allowed_types: needs.memory_type_bits };
        image.memory = Some(device.allocate(purpose, needs.size, needs.alignment)?);
        image.bound()
    }

    /// A dma-buf holds rows of this pitch. Opaque memory is taken to have the device's own tiling.
    pub fn import(
        device: &Arc<Device>,
        spec: ImageSpec,
        source: (MemoryHandle, BorrowedFd),
        row_pitch: u64,
    ) -> Result<Arc<Self>> {
        let (mut image, needs) = Self::without_memory(device, spec, Some((source.0, row_pitch)))?;
        let memory = device.import_memory(source, needs, image.handle)?;
        image.memory = Some(Allocation::of_borrowed(device, Block { memory, ..Block::default() }, 0));
        // A change from the `UNDEFINED` layout would discard what the exporter wrote.
        image.has_layout = true.into();
        image.bound()
    }

    /// Vulkan copies directly only between images with as many dimensions.
    pub fn copies_directly_to(&self, other: &Self) -> bool {
        self.spec.image_type() == other.spec.image_type()
            && !quirks::miscopies_images(self.device.adapter.properties.driver.driver_id)
    }

    fn bound(self) -> Result<Arc<Self>> {
        for memory in self.memory.iter() {
            // SAFETY: the memory is of a type, size and alignment that the new image asked for.
            unsafe { self.device.raw.bind_image_memory(self.handle, memory.block.memory, memory.offset) }
                .checked("vkBindImageMemory")?;
        }
        Ok(Arc::new(self))
    }

    fn without_memory(
        device: &Arc<Device>,
        spec: ImageSpec,
        import: Option<(MemoryHandle, u64)>,
    ) -> Result<(Self, vk::MemoryRequirements)> {
        let (layers, _, extent) = spec.locate(TexelBox { origin: [0; 4], size: spec.size });
        let stand_in = declarable_twin(spec.format)
            .filter(|_| device.adapter.needs_declared_format(ImageAccess::ReadWrite));
        let uses = stand_in.into_iter().chain(spec.bits_format()).chain([spec.format]);
        let uses = uses.fold(vk::ImageUsageFlags::empty(), |all, format| all | shader_uses(device, format));
        let srgb_twin = match spec.format {
            vk::Format::R8G8B8A8_UNORM => Some(vk::Format::R8G8B8A8_SRGB),
            vk::Format::B8G8R8A8_UNORM => Some(vk::Format::B8G8R8A8_SRGB),
            _ => None,
        };
        let mut flags = vk::ImageCreateFlags::empty();
        if srgb_twin.is_some() || stand_in.is_some() || spec.bits_format().is_some() {
            flags |= vk::ImageCreateFlags::MUTABLE_FORMAT;
        }
        if uses != shader_uses(device, spec.format) {
            flags |= vk::ImageCreateFlags::EXTENDED_USAGE;
        }
        let mut create = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(spec.image_type())
            .format(spec.format)
            .extent(extent)
            .mip_levels(spec.levels as u32)
            .array_layers(layers.layer_count)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(uses | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        if let families @ [_, _, ..] = &device.image_families[..] {
            create = create.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families);
        }
        let (handle_type, row_pitch) =
            import.map_or(Default::default(), |(handle, pitch)| (handle.flag(), pitch));
        let mut external = vk::ExternalMemoryImageCreateInfo::default().handle_types(handle_type);
        let rows = vk::SubresourceLayout { row_pitch, ..Default::default() };
        // The modifier 0 is `DRM_FORMAT_MOD_LINEAR`.
        let mut modifier =
            vk::ImageDrmFormatModifierExplicitCreateInfoEXT::default().plane_layouts(from_ref(&rows));
        let formats: Vec<_> =
            [spec.format].into_iter().chain(stand_in).chain(spec.bits_format()).chain(srgb_twin).collect();
        let mut formats = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        let is_linear = import.is_some_and(|(handle, _)| handle == MemoryHandle::DmaBuf);
        if import.is_some() {
            create = create.push_next(&mut external);
        }
        if is_linear && device.adapter.offer.lists(ash::ext::image_drm_format_modifier::NAME) {
            create = create.tiling(vk::ImageTiling::DRM_FORMAT_MODIFIER_EXT).push_next(&mut modifier);
            create = if flags.is_empty() { create } else { create.push_next(&mut formats) };
        } else if is_linear {
            create = create.tiling(vk::ImageTiling::LINEAR);
        }
        // SAFETY: the format and the size were checked against the device's limits.
        let handle = unsafe { device.raw.create_image(&create, None) }.checked("vkCreateImage")?;
        let (usage, has_layout) = Default::default();
        let image = Self { device: device.clone(), handle, memory: None, uses, spec, usage, has_layout };
        if is_linear {
            image.check_row_pitch(create.tiling, row_pitch)?;
        }
        // SAFETY: the image is live.
        Ok((image, unsafe { device.raw.get_image_memory_requirements(handle) }))
    }

    fn check_row_pitch(&self, tiling: vk::ImageTiling, wanted: u64) -> Result<()> {
        use vk::ImageAspectFlags as Aspect;
        let aspect =
            if tiling == vk::ImageTiling::LINEAR { Aspect::COLOR } else { Aspect::MEMORY_PLANE_0_EXT };
        let plane = vk::ImageSubresource::default().aspect_mask(aspect);
        // SAFETY: the image is linear.
        let pitch = unsafe { self.device.raw.get_image_subresource_layout(self.handle, plane) }.row_pitch;
        ensure!(
            pitch == wanted,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the device needs a row pitch of {pitch}, not {wanted}"
        );
        Ok(())
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: commands and views keep the image alive while they use it.
        self.device.destroy(|raw| unsafe { raw.destroy_image(self.handle, None) });
    }
}

#[derive(Clone, Copy)]
pub struct ViewFormat {
    pub format: vk::Format,
    /// Only sampled images can have one.
    pub swizzle: Option<[vk::ComponentSwizzle; 4]>,
}

/// An image or a texel buffer as a kernel sees it.
pub enum View {
    Image(Arc<Image>, vk::ImageView),
    Texels(Arc<Buffer>, vk::BufferView),
}

impl View {
    /// Of its first level.
    pub fn of_image(image: &Arc<Image>, format: ViewFormat) -> Result<Self> {
        Self::of_levels(image, format, 1)
    }

    pub fn of_levels(image: &Arc<Image>, format: ViewFormat, levels: u64) -> Result<Self> {
        let view_type = match image.spec.shape {
            ImageShape::Line | ImageShape::LineBuffer => vk::ImageViewType::TYPE_1D,
            ImageShape::LineArray => vk::ImageViewType::TYPE_1D_ARRAY,
            ImageShape::Plane => vk::ImageViewType::TYPE_2D,
            ImageShape::PlaneArray => vk::ImageViewType::TYPE_2D_ARRAY,
            ImageShape::Volume => vk::ImageViewType::TYPE_3D,
        };
        let uses = match format.swizzle {
            Some(_) => vk::ImageUsageFlags::SAMPLED,
            None => image.uses & shader_uses(&image.device, format.format),
        };
        let mut uses = vk::ImageViewUsageCreateInfo::default().usage(uses);
        let [r, g, b, a] = format.swizzle.unwrap_or_default();
        let create = vk::ImageViewCreateInfo::default()
            .image(image.handle)
            .view_type(view_type)
            .format(format.format)
            .components(vk::ComponentMapping { r, g, b, a })
            .subresource_range(WHOLE_IMAGE.level_count(levels as u32))
            .push_next(&mut uses);
        // SAFETY: the format is the image's own or a twin, for which the image is mutable.
        let view =
            unsafe { image.device.raw.create_image_view(&create, None) }.checked("vkCreateImageView")?;
        Ok(Self::Image(image.clone(), view))
    }

    pub fn of_texels(buffer: &Arc<Buffer>, offset: u64, size: u64, format: vk::Format) -> Result<Self> {
        let alignment = buffer.allocation.device.adapter.limits().min_texel_buffer_offset_alignment;
        ensure!(
            offset.is_multiple_of(alignment),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "an image's buffer must start at a multiple of {alignment} bytes"
        );
        let create = vk::BufferViewCreateInfo::default()
            .buffer(buffer.handle())
            .format(format)
            .offset(buffer.at(offset))
            .range(size);
        // SAFETY: the range lies in the buffer, at an offset with the device's base alignment.
        let view = unsafe { buffer.allocation.device.raw.create_buffer_view(&create, None) };
        Ok(Self::Texels(buffer.clone(), view.checked("vkCreateBufferView")?))
    }

    pub fn descriptor(&self) -> Descriptor {
        match self {
            Self::Image(_, view) => Descriptor::Image(*view),
            Self::Texels(_, view) => Descriptor::Texels(*view),
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: commands keep the view's owner alive while they use it.
        unsafe {
            match self {
                Self::Image(image, view) => image.device.destroy(|raw| raw.destroy_image_view(*view, None)),
                Self::Texels(buffer, view) => {
                    buffer.allocation.device.destroy(|raw| raw.destroy_buffer_view(*view, None))
                }
            }
        }
    }
}
