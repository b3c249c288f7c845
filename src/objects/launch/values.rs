//! Fills in a launch's push constants, argument block and specialisation constants, region by region.

use kernel_interface::{self as interface, Place, Source};
use smallvec::{SmallVec, smallvec};

use super::Binder;
use crate::error::Result;
use crate::objects::{NdRange, Value};
use crate::schedule::{Launch, Region};

/// Each takes memory, so a range that needs more is refused.
const MOST_REGIONS: usize = 1 << 20;

impl Binder<'_> {
    fn address(&self, argument: u32) -> u64 {
        match (self.buffer(argument), &self.arguments[argument as usize]) {
            (Some((buffer, offset, _)), _) if self.interface.translates_addresses => {
                buffer.address() + offset
            }
            (Some((buffer, offset, _)), _) => (buffer.address() + offset).wrapping_add(buffer.address_bias()),
            (None, &Value::Address(address)) => address,
            (None, _) => 0,
        }
    }

    /// A value that is the same for the whole launch.
    fn number(&mut self, source: Source) -> Result<u64> {
        Ok(match source {
            Source::BufferAddress { argument } => self.address(argument),
            Source::BufferIsNull { argument } => {
                (self.buffer(argument).is_none() && self.address(argument) == 0).into()
            }
            Source::LocalElements { argument, element_bytes } => match self.arguments[argument as usize] {
                Value::Local(bytes) => bytes.div_ceil(element_bytes.max(1).into()).max(1),
                _ => 1,
            },
            Source::ImageChannelOrder { argument } => self.image(argument)?.order.into(),
            Source::ImageChannelType { argument } => self.image(argument)?.data_type.into(),
            Source::LevelCount { argument } => self.image(argument)?.level_count,
            Source::TexelBytes { argument } => self.image(argument)?.texel_bytes,
            Source::SamplerFlags { argument } => self.sampler(argument)?.flags().into(),
            Source::DataAddress { data } => self.code.loaded.data()?[data as usize].address(),
            Source::PrintfAddress => self.printf_buffer()?.address(),
            Source::AddressBias => self.queue.vulkan().address_bias(),
            Source::StorageBytes(storage) => {
                self.stored(storage)?.map_or(0, |it| (it.bytes.end - it.bytes.start).next_multiple_of(4))
            }
            Source::WindowIndex(storage) => self.windows.place(storage).0,
            Source::WindowOffset(storage) => self.windows.place(storage).1,
            Source::ArgumentBytes { .. } | Source::Range(_) => 0,
        })
    }

    pub(super) fn fill_values(&mut self, range: &NdRange, most_groups: [u32; 3]) -> Result<()> {
        let (interface, arguments) = (self.interface, self.arguments);
        let mut inputs = Inputs {
            push_constants: smallvec![0; interface.push_constant_bytes.next_multiple_of(4) as usize],
            constants: SmallVec::new(),
        };
        for value in interface.values.iter() {
            let number;
            let bytes = match value.source {
                Source::Range(_) if !matches!(value.place, Place::SpecConstant { .. }) => continue,
                Source::ArgumentBytes { argument, from } => match &arguments[argument as usize] {
                    Value::Bytes(bytes) => bytes.get(from as usize..).unwrap_or_default(),
                    _ => &[],
                },
                source => {
                    number = self.number(source)?.to_le_bytes();
                    &number[..]
                }
            };
            match (value.place, &mut self.launch.block) {
                (Place::PushConstant { offset, bytes: room }, _) => {
                    put(&mut inputs.push_constants, offset, room, bytes)
                }
                (Place::Block { offset, bytes: room }, Some((_, block))) => put(block, offset, room, bytes),
                (Place::Block { .. }, None) => {}
                (Place::SpecConstant { .. }, _) => {
                    inputs.constants.push(bytes.first_chunk().map_or(0, |word| u32::from_le_bytes(*word)))
                }
            }
        }
        let Launch { kernel, regions, metered, .. } = &mut self.launch;
        range.each_region(most_groups, |region| {
            ensure!(
                regions.len() < MOST_REGIONS,
                CL_OUT_OF_RESOURCES,
                "the range needs more than {MOST_REGIONS} dispatches"
            );
            inputs.set_range(interface, range, |value| range.value(region, value))?;
            let (pipeline, mut groups) =
                (kernel.pipeline(&inputs.constants)?, region.map(|stretch| stretch.groups));
            if let Some((axis, count)) = self.merged_groups {
                groups[usize::from(axis)] /= count;
                metered.iter_mut().for_each(|metered| metered.items_a_group *= u64::from(count));
            }
            regions.push(Region {
                pipeline,
                groups,
                push_constants: SmallVec::from_slice(&inputs.push_constants),
            });
            Ok(())
        })
    }
}

/// What a dispatch is given beside its descriptors.
struct Inputs {
    push_constants: SmallVec<[u8; 256]>,
    constants: SmallVec<[u32; 16]>,
}

impl Inputs {
    fn set_range(
        &mut self,
        interface: &interface::Kernel,
        range: &NdRange,
        of_region: impl Fn(interface::RangeValue) -> u64,
    ) -> Result<()> {
        let is_wide = (0..3).any(|axis| range.offset[axis] + range.global[axis] > u32::MAX.into());
        let mut constants = self.constants.iter_mut();
        for value in &interface.values {
            let constant =
                matches!(value.place, Place::SpecConstant { .. }).then(|| constants.next()).flatten();
            let Source::Range(which) = value.source else { continue };
            if let Some(constant) = constant {
                *constant = of_region(which) as u32;
            } else if let Place::PushConstant { offset, bytes } = value.place {
                let is_cut = is_wide
                    && bytes < 8
                    && matches!(
                        which,
                        interface::RangeValue::RegionOffset(_) | interface::RangeValue::GlobalSize(_)
                    );
                ensure!(
                    !is_cut,
                    CL_INVALID_GLOBAL_WORK_SIZE,
                    "kernel {} was compiled with 32-bit ids, and the range goes past them",
                    interface.name
                );
                put(&mut self.push_constants, offset, bytes, &of_region(which).to_le_bytes());
            }
        }
        Ok(())
    }
}

fn put(target: &mut [u8], offset: u32, room: u32, bytes: &[u8]) {
    let count = bytes.len().min(room as usize);
    target[offset as usize..][..count].copy_from_slice(&bytes[..count]);
}
