//! Turns a kernel's arguments and a range into a command, as the kernel's interface directs.

use std::sync::Arc;

use kernel_interface::{
    self as interface, ArgumentKind, ImageAccess, PRINTF_BUFFER_BYTES, Place, Resource, SamplerState, Source,
};
use smallvec::{SmallVec, smallvec};

use super::kernel::Code;
use super::{Memory, NdRange, Queue, Value};
use crate::error::Result;
use crate::ffi::Object;
use crate::schedule::{self, Access, Command, Launch, Printf, Region, Step};
use crate::vulkan::{Buffer, Descriptor, Residence};

/// Each takes memory, so a range that needs more is refused.
const MOST_REGIONS: usize = 1 << 20;

/// What an argument has become on the queue's device.
#[derive(Clone, Copy)]
enum Bound {
    Plain,
    /// The buffer's index among the accesses.
    Buffer(usize),
    Image {
        descriptor: Descriptor,
        order: u32,
        data_type: u32,
    },
}

struct Binder<'a> {
    queue: &'a Queue,
    code: &'a Code,
    interface: &'a interface::Kernel,
    arguments: &'a [Value],
    bound: SmallVec<[Bound; 16]>,
    launch: Launch,
    afterwards: Vec<Step>,
}

impl Code {
    /// Adds the launch to `command`.
    pub fn launch(
        &self,
        command: &mut Command,
        queue: &Queue,
        arguments: &[Value],
        range: &NdRange,
    ) -> Result<()> {
        let interface = self.interface();
        let launch = Launch {
            kernel: self.loaded.kernel(self.index)?.clone(),
            regions: SmallVec::new(),
            descriptors: SmallVec::new(),
            block: None,
            accesses: SmallVec::new(),
            reaches_everything: interface.follows_stored_pointers,
            printf: None,
        };
        let mut binder = Binder {
            queue,
            code: self,
            interface,
            arguments,
            bound: SmallVec::new(),
            launch,
            afterwards: Vec::new(),
        };
        for index in 0..arguments.len() {
            let bound = binder.bind_argument(command, index)?;
            binder.bound.push(bound);
        }
        if range.global.contains(&0) {
            command.steps.clear();
            return Ok(());
        }
        binder.declare_program_data()?;
        binder.fill_descriptors()?;
        binder.fill_values(range)?;
        command.steps.push(Step::Launch(binder.launch));
        command.steps.extend(binder.afterwards);
        Ok(())
    }
}

impl Binder<'_> {
    fn name(&self, index: usize) -> String {
        format!(
            "argument {index} ({}) of kernel {}",
            self.interface.arguments[index].name, self.interface.name
        )
    }

    fn bind_argument(&mut self, command: &mut Command, index: usize) -> Result<Bound> {
        let memory = match &self.arguments[index] {
            Value::Unset => bail!(CL_INVALID_KERNEL_ARGS, "{} is not set", self.name(index)),
            Value::Memory(memory) => memory.upgrade(),
            _ => return Ok(Bound::Plain),
        };
        let memory = memory.ok_or_else(|| {
            error!(CL_INVALID_KERNEL_ARGS, "the memory object of {} was released", self.name(index))
        })?;
        let (kind, device) = (self.interface.arguments[index].kind, self.queue.device);
        if let (ArgumentKind::Image { access, .. }, Some(image)) = (kind, &memory.image) {
            let adapter = self.queue.vulkan().adapter;
            ensure!(
                image.format.works_on(adapter, image.spec.shape, access),
                CL_IMAGE_FORMAT_NOT_SUPPORTED,
                "the device cannot use the format of {} as {access:?}",
                self.name(index)
            );
            let bound = image.bind(&memory, command, device, access != ImageAccess::ReadOnly)?;
            self.launch.accesses.push(bound.access);
            self.afterwards.extend(bound.afterwards);
            return Ok(Bound::Image {
                descriptor: bound.descriptor,
                order: image.format.order,
                data_type: image.format.data_type,
            });
        }
        let access = self.buffer_access(command, &memory, kind == ArgumentKind::Global { written: true })?;
        self.launch.accesses.push(access);
        command.own(memory);
        Ok(Bound::Buffer(self.launch.accesses.len() - 1))
    }

    fn buffer_access(&self, command: &mut Command, memory: &Object<Memory>, writes: bool) -> Result<Access> {
        memory.check_alignment(self.queue.capabilities())?;
        let (device, extent) = (self.queue.device, [memory.size, 1, 1]);
        memory.replicas.claim(
            command,
            device,
            schedule::Pitched::packed(memory.start, extent),
            extent,
            writes,
        );
        Ok(Access {
            resource: memory.replicas.on(device)?.clone(),
            bytes: memory.start..memory.start + memory.size,
            writes,
        })
    }

    fn declare_program_data(&mut self) -> Result<()> {
        let loaded = &self.code.loaded;
        for (data, buffer) in loaded.executable.data.iter().zip(loaded.data()?) {
            self.launch.accesses.push(whole(buffer, data.writable));
        }
        Ok(())
    }

    fn printf_buffer(&mut self) -> Result<Arc<Buffer>> {
        if let Some(printf) = &self.launch.printf {
            return Ok(printf.buffer.clone());
        }
        let buffer = Buffer::new(self.queue.vulkan(), Residence::Host, PRINTF_BUFFER_BYTES.into())?;
        self.launch.accesses.push(whole(&buffer, true));
        self.launch.printf =
            Some(Printf { buffer: buffer.clone(), program: self.code.loaded.executable.clone() });
        Ok(buffer)
    }

    /// The buffer behind a pointer argument, with its offset and size; None for NULL.
    fn buffer(&self, argument: u32) -> Option<(&Buffer, u64, u64)> {
        let Bound::Buffer(index) = self.bound[argument as usize] else { return None };
        let Access { resource: schedule::Resource::Buffer(buffer), bytes, .. } = &self.launch.accesses[index]
        else {
            return None;
        };
        Some((buffer, bytes.start, bytes.end - bytes.start))
    }

    fn image(&self, argument: u32) -> Result<(Descriptor, u32, u32)> {
        match self.bound[argument as usize] {
            Bound::Image { descriptor, order, data_type } => Ok((descriptor, order, data_type)),
            _ => bail!(CL_INVALID_KERNEL_ARGS, "{} is not an image", self.name(argument as usize)),
        }
    }

    fn sampler(&self, argument: u32) -> Result<SamplerState> {
        match self.arguments[argument as usize] {
            Value::Sampler(state) => Ok(state),
            _ => bail!(CL_INVALID_KERNEL_ARGS, "{} is not a sampler", self.name(argument as usize)),
        }
    }

    fn fill_descriptors(&mut self) -> Result<()> {
        let device = self.queue.vulkan();
        for (position, descriptor) in self.interface.descriptors.iter().enumerate() {
            let descriptor = match descriptor.resource {
                Resource::ArgumentBlock { .. } => {
                    self.launch.block = Some((position, vec![0; self.interface.block_bytes.max(4) as usize]));
                    continue;
                }
                Resource::Buffer { argument } => self.buffer_descriptor(argument)?,
                Resource::SampledImage { argument } | Resource::StorageImage { argument } => {
                    self.image(argument)?.0
                }
                Resource::Sampler { argument, always_normalized } => {
                    let state = self.sampler(argument)?;
                    device.sampler(SamplerState {
                        normalized: state.normalized || always_normalized,
                        ..state
                    })?
                }
                Resource::LiteralSampler(state) => device.sampler(state)?,
                Resource::Data { data } => {
                    let buffer = &self.code.loaded.data()?[data as usize];
                    buffer.descriptor(0, buffer.size)
                }
                Resource::Printf => self.printf_buffer()?.descriptor(0, PRINTF_BUFFER_BYTES.into()),
            };
            self.launch.descriptors.push(descriptor);
        }
        Ok(())
    }

    fn buffer_descriptor(&mut self, argument: u32) -> Result<Descriptor> {
        let Some((buffer, offset, size)) = self.buffer(argument) else {
            // Vulkan has no null descriptor that every device takes.
            let placeholder = Buffer::new(self.queue.vulkan(), Residence::Device, 256)?;
            self.launch.accesses.push(whole(&placeholder, true));
            return Ok(placeholder.descriptor(0, placeholder.size));
        };
        let most = self.queue.capabilities().max_descriptor_bytes;
        ensure!(
            size <= most,
            CL_OUT_OF_RESOURCES,
            "{} is bound by descriptor, which reaches {most} bytes, not {size}",
            self.name(argument as usize)
        );
        Ok(buffer.descriptor(offset, size))
    }

    /// A value that is the same for the whole launch.
    fn number(&mut self, source: Source) -> Result<u64> {
        Ok(match source {
            Source::BufferAddress { argument } => {
                self.buffer(argument).map_or(0, |(buffer, offset, _)| buffer.address() + offset)
            }
            Source::BufferIsNull { argument } => self.buffer(argument).is_none().into(),
            Source::LocalElements { argument, element_bytes } => match self.arguments[argument as usize] {
                Value::Local(bytes) => bytes.div_ceil(element_bytes.max(1).into()),
                _ => 1,
            },
            Source::ImageChannelOrder { argument } => self.image(argument)?.1.into(),
            Source::ImageChannelType { argument } => self.image(argument)?.2.into(),
            Source::SamplerFlags { argument } => self.sampler(argument)?.flags().into(),
            Source::DataAddress { data } => self.code.loaded.data()?[data as usize].address(),
            Source::PrintfAddress => self.printf_buffer()?.address(),
            Source::ArgumentBytes { .. } | Source::Range(_) => 0,
        })
    }

    fn fill_values(&mut self, range: &NdRange) -> Result<()> {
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
        let Launch { kernel, regions, .. } = &mut self.launch;
        range.each_region(self.queue.capabilities().max_group_count, |region| {
            ensure!(
                regions.len() < MOST_REGIONS,
                CL_OUT_OF_RESOURCES,
                "the range needs more than {MOST_REGIONS} dispatches"
            );
            inputs.set_range(interface, range, |value| range.value(region, value))?;
            let (pipeline, groups) =
                (kernel.pipeline(&inputs.constants)?, region.map(|stretch| stretch.groups));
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

fn whole(buffer: &Arc<Buffer>, writes: bool) -> Access {
    Access { resource: schedule::Resource::Buffer(buffer.clone()), bytes: 0..buffer.size, writes }
}
