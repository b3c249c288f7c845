//! Turns a kernel's arguments and a range into a command, as the kernel's interface directs.

mod facts;
mod values;
mod windows;

use std::sync::Arc;

use kernel_interface::{
    self as interface, ArgumentKind, ImageAccess, PRINTF_BUFFER_BYTES, Resource, SamplerState,
};
use program_builder::BoundFormat;
use smallvec::SmallVec;

use self::windows::Windows;
use super::kernel::Code;
use super::range::LARGEST_PLAIN_SIZE;
use super::{Arguments, Backing, ImageFormat, Memory, NdRange, Part, Queue, Value};
use crate::error::Result;
use crate::geometry::Pitched;
use crate::objects::{Object, Shared};
use crate::schedule::{self, Access, Command, Guard, Launch, Metered, Printf, Step};
use crate::vulkan::{Buffer, Descriptor, Residence};

/// Where an indirect launch finds its counts of groups. Its `NdRange` is one group.
#[derive(Clone)]
pub struct Groups {
    pub buffer: Shared<Memory>,
    pub offset: u64,
}

/// What an argument has become on the queue's device.
#[derive(Clone, Copy)]
enum Bound {
    Plain,
    /// The buffer's index among the accesses, and how far into that access the argument points.
    Buffer(usize, u64),
    Image(ImageBinding),
}

#[derive(Clone, Copy)]
struct ImageBinding {
    descriptor: Descriptor,
    levels: Descriptor,
    level_count: u64,
    bits: Option<Descriptor>,
    order: u32,
    data_type: u32,
    texel_bytes: u64,
}

struct Binder<'a> {
    queue: &'a Queue,
    code: &'a Code,
    interface: &'a interface::Kernel,
    arguments: &'a [Value],
    bound: SmallVec<[Bound; 16]>,
    launch: Launch,
    afterwards: Vec<Step>,
    windows: Windows,
    merged_groups: Option<(u8, u32)>,
}

impl Code {
    /// Adds the launch to `command`.
    pub fn launch(
        &self,
        command: &mut Command,
        queue: &Queue,
        arguments: &Arguments,
        range: &NdRange,
        groups: Option<&Groups>,
    ) -> Result<()> {
        self.loaded.initialised.get_or_try_init(|| self.run_initialisers(queue))?;
        self.add_launch(command, queue, arguments, range, groups)
    }

    fn run_initialisers(&self, queue: &Queue) -> Result<()> {
        let kernels = self.loaded.executable.kernels.iter().enumerate();
        for (index, _) in kernels.filter(|(_, kernel)| kernel.is_initialiser && kernel.arguments.is_empty()) {
            let (code, mut command) = (Self { loaded: self.loaded.clone(), index }, Command::default());
            code.add_launch(&mut command, queue, &Arguments::default(), &NdRange::ONE_ITEM, None)?;
            queue.context.load(queue.device, &mut command)?;
        }
        Ok(())
    }

    fn add_launch(
        &self,
        command: &mut Command,
        queue: &Queue,
        arguments: &Arguments,
        range: &NdRange,
        groups: Option<&Groups>,
    ) -> Result<()> {
        let (interface, earlier_steps) = (self.interface(), command.steps.len());
        let (needed, most) = (self.local_bytes(arguments), queue.capabilities().local_bytes);
        ensure!(
            needed <= most,
            CL_OUT_OF_RESOURCES,
            "kernel {} needs {needed} bytes of local memory, and the device has {most}",
            interface.name
        );
        let formats = self.declared_formats(queue, arguments);
        let kernel = self.loaded.kernel(self.index, &formats)?;
        let metered = queue.capabilities().watchdog.filter(|_| groups.is_none()).map(|watchdog| Metered {
            kernel: kernel.clone(),
            items_a_group: range.local.iter().product(),
            watchdog,
        });
        let launch = Launch {
            kernel,
            metered,
            regions: SmallVec::new(),
            descriptors: SmallVec::new(),
            block: None,
            accesses: SmallVec::new(),
            reaches_everything: interface.follows_stored_pointers,
            printf: None,
            groups: None,
        };
        let mut binder = Binder {
            queue,
            code: self,
            interface,
            arguments: &arguments.values,
            bound: SmallVec::new(),
            launch,
            afterwards: Vec::new(),
            windows: Windows::default(),
            merged_groups: None,
        };
        for index in 0..arguments.values.len() {
            let bound = binder.bind_argument(command, index)?;
            binder.bound.push(bound);
        }
        if range.global.contains(&0) {
            command.steps.truncate(earlier_steps);
            return Ok(());
        }
        // Only another device can leave an allocation out of date, and stored pointers are hazards anyway.
        let may_be_stale = arguments.reaches_device_allocations && queue.context.devices.len() > 1;
        let unnamed =
            if may_be_stale { queue.context.addresses.device_allocations(queue.device) } else { Vec::new() };
        let named = [&arguments.svm_pointers, &arguments.usm_pointers, &arguments.device_pointers];
        for &address in named.into_iter().flatten().chain(&unnamed) {
            binder.bind_address(command, address, true)?;
        }
        if let Some(groups) = groups {
            binder.bind_groups(command, groups, range)?;
        }
        binder.declare_program_data()?;
        let most_groups = binder.most_groups(range);
        if formats.is_empty() {
            binder.choose_pipeline(command, range, most_groups);
        }
        binder.fill_descriptors(command)?;
        binder.fill_values(range, most_groups)?;
        command.steps.push(Step::Launch(binder.launch));
        command.steps.extend(binder.afterwards);
        Ok(())
    }
}

impl Code {
    /// Of the images whose formats the device must know when it makes a pipeline.
    fn declared_formats(&self, queue: &Queue, arguments: &Arguments) -> Vec<BoundFormat> {
        let interface = self.interface();
        let format_of = |descriptor: &interface::Descriptor| {
            let (argument, describe): (_, fn(&ImageFormat, u32) -> BoundFormat) = match descriptor.resource {
                Resource::StorageImage { argument } => (argument, ImageFormat::at),
                Resource::ImageBits { argument, is_sampled: false } => (argument, ImageFormat::bits_at),
                _ => return None,
            };
            let (ArgumentKind::Image { access, .. }, Value::Memory(memory)) =
                (interface.arguments[argument as usize].kind, &arguments.values[argument as usize])
            else {
                return None;
            };
            let format = memory.upgrade()?.image.as_ref()?.format;
            queue
                .vulkan()
                .adapter
                .needs_declared_format(access)
                .then(|| describe(&format, descriptor.binding))
        };
        interface.descriptors.iter().filter_map(format_of).collect()
    }
}

impl Binder<'_> {
    fn name(&self, index: usize) -> String {
        format!(
            "argument {index} ({}) of kernel {}",
            self.interface.arguments[index].name, self.interface.name
        )
    }

    /// Of one dispatch, along each axis.
    fn most_groups(&self, range: &NdRange) -> [u32; 3] {
        let most = self.queue.capabilities().max_group_count;
        let groups = || [0, 1, 2].map(|axis| range.global[axis].div_ceil(range.local[axis]));
        match self.launch.metered.as_ref().and_then(|metered| metered.piece(groups())) {
            Some(piece) => [0, 1, 2].map(|axis| piece[axis].min(most[axis].into()) as u32),
            None => most,
        }
    }

    fn bind_argument(&mut self, command: &mut Command, index: usize) -> Result<Bound> {
        let (kind, device) = (self.interface.arguments[index].kind, self.queue.device);
        let writes = kind == ArgumentKind::Global { written: true };
        let memory = match &self.arguments[index] {
            Value::Unset => bail!(CL_INVALID_KERNEL_ARGS, "{} is not set", self.name(index)),
            Value::Memory(memory) => memory.upgrade(),
            &Value::Address(address) => return self.bind_address(command, address, writes),
            _ => return Ok(Bound::Plain),
        };
        let memory = memory.ok_or_else(|| {
            error!(CL_INVALID_KERNEL_ARGS, "the memory object of {} was released", self.name(index))
        })?;
        if let (ArgumentKind::Image { access, .. }, Some(image)) = (kind, &memory.image) {
            let adapter = self.queue.vulkan().adapter;
            ensure!(
                image.format.works_on(adapter, image.spec.shape, access, !self.interface.filters_images),
                CL_IMAGE_FORMAT_NOT_SUPPORTED,
                "the device cannot use the format of {} as {access:?}",
                self.name(index)
            );
            let bits =
                Resource::ImageBits { argument: index as u32, is_sampled: access == ImageAccess::ReadOnly };
            let wants_bits = self.interface.descriptors.iter().any(|descriptor| descriptor.resource == bits);
            let bound = image.bind(&memory, command, device, access, wants_bits)?;
            self.launch.accesses.push(bound.access);
            self.afterwards.extend(bound.afterwards);
            let ImageFormat { order, data_type, texel_bytes, .. } = image.format;
            let (descriptor, levels, bits, level_count) =
                (bound.descriptor, bound.levels, bound.bits, image.spec.levels);
            return Ok(Bound::Image(ImageBinding {
                descriptor,
                levels,
                level_count,
                bits,
                order,
                data_type,
                texel_bytes,
            }));
        }
        let access = self.buffer_access(command, &memory, writes)?;
        self.launch.accesses.push(access);
        command.own(memory);
        Ok(Bound::Buffer(self.launch.accesses.len() - 1, 0))
    }

    fn bind_address(&mut self, command: &mut Command, address: u64, writes: bool) -> Result<Bound> {
        let Some(pointer) = self.queue.context.addresses.find(self.queue.device, address) else {
            return Ok(Bound::Plain);
        };
        let is_translated = pointer.span.replicas.buffer_on(self.queue.device)?.address_bias() != 0;
        ensure!(
            !is_translated || self.interface.translates_addresses || !self.interface.follows_stored_pointers,
            CL_INVALID_OPERATION,
            "kernel {} is from a binary that cannot follow shared pointers on this device; build it from source",
            self.interface.name
        );
        self.launch.accesses.push(pointer.reach(command, self.queue.device, writes)?);
        Ok(Bound::Buffer(self.launch.accesses.len() - 1, pointer.offset))
    }

    fn bind_groups(&mut self, command: &mut Command, groups: &Groups, range: &NdRange) -> Result<()> {
        let (queue, size) = (self.queue, 4 * u64::from(range.dimensions));
        let counts = Part::range(&groups.buffer, groups.offset, size);
        let bytes = counts.place(command, queue.device, false)?.access(counts.extent, false).bytes;
        // The launch is plain, and so takes its sizes from Vulkan.
        let limits = std::array::from_fn(|axis| {
            queue.capabilities().max_group_count[axis].min((LARGEST_PLAIN_SIZE / range.local[axis]) as u32)
        });
        let (engine, buffer) =
            (&queue.context.engines[queue.device], groups.buffer.replicas.buffer_on(queue.device)?);
        let is_addressed = groups.buffer.root().backing != Backing::Plain;
        let (guard, checked) = Guard::new(engine, buffer, bytes, limits, is_addressed)?;
        command.steps.push(Step::Guard(guard));
        self.launch.accesses.push(Access::whole_buffer(&checked, false));
        self.launch.groups = Some(checked);
        Ok(())
    }

    fn buffer_access(&self, command: &mut Command, memory: &Object<Memory>, writes: bool) -> Result<Access> {
        memory.check_alignment(self.queue.capabilities())?;
        let (device, extent) = (self.queue.device, [memory.size, 1, 1]);
        memory.replicas.claim(command, device, Pitched::packed(memory.start, extent), extent, writes);
        Ok(Access {
            resource: memory.replicas.on(device)?.clone(),
            bytes: memory.start..memory.start + memory.size,
            writes,
        })
    }

    fn declare_program_data(&mut self) -> Result<()> {
        let loaded = &self.code.loaded;
        for (data, buffer) in loaded.executable.data.iter().zip(loaded.data()?) {
            self.launch.accesses.push(Access::whole_buffer(buffer, data.writable));
        }
        Ok(())
    }

    fn printf_buffer(&mut self) -> Result<Arc<Buffer>> {
        if let Some(printf) = &self.launch.printf {
            return Ok(printf.buffer.clone());
        }
        let buffer = Buffer::new(self.queue.vulkan(), Residence::Host, PRINTF_BUFFER_BYTES.into())?;
        self.launch.accesses.push(Access::whole_buffer(&buffer, true));
        self.launch.printf =
            Some(Printf { buffer: buffer.clone(), program: self.code.loaded.executable.clone() });
        Ok(buffer)
    }

    /// The buffer behind a pointer argument, with its offset and size; None for NULL.
    fn buffer(&self, argument: u32) -> Option<(&Arc<Buffer>, u64, u64)> {
        let Bound::Buffer(index, inside) = self.bound[argument as usize] else { return None };
        let Access { resource: schedule::Resource::Buffer(buffer), bytes, .. } = &self.launch.accesses[index]
        else {
            return None;
        };
        Some((buffer, bytes.start + inside, bytes.end - bytes.start - inside))
    }

    fn image(&self, argument: u32) -> Result<ImageBinding> {
        match self.bound[argument as usize] {
            Bound::Image(image) => Ok(image),
            _ => bail!(CL_INVALID_KERNEL_ARGS, "{} is not an image", self.name(argument as usize)),
        }
    }

    fn sampler(&self, argument: u32) -> Result<SamplerState> {
        match self.arguments[argument as usize] {
            Value::Sampler(state) => Ok(state),
            _ => bail!(CL_INVALID_KERNEL_ARGS, "{} is not a sampler", self.name(argument as usize)),
        }
    }

    fn fill_descriptors(&mut self, command: &mut Command) -> Result<()> {
        let (device, filters) = (self.queue.vulkan(), !self.interface.filters_images);
        let sampler =
            |state: SamplerState| device.sampler(SamplerState { linear: state.linear && filters, ..state });
        for (position, descriptor) in self.interface.descriptors.iter().enumerate() {
            let descriptor = match descriptor.resource {
                Resource::ArgumentBlock { .. } => {
                    self.launch.block = Some((position, vec![0; self.interface.block_bytes.max(4) as usize]));
                    continue;
                }
                Resource::Buffer { argument } => self.buffer_descriptor(argument)?,
                Resource::SampledImage { argument } | Resource::StorageImage { argument } => {
                    self.image(argument)?.descriptor
                }
                Resource::ImageLevels { argument } => self.image(argument)?.levels,
                Resource::ImageBits { argument, .. } => self.image(argument)?.bits.ok_or_else(|| {
                    let name = self.name(argument as usize);
                    error!(
                        CL_IMAGE_FORMAT_NOT_SUPPORTED,
                        "{name} is used in blocks, so its texels must have at most 4 bytes"
                    )
                })?,
                Resource::Sampler { argument, always_normalized } => {
                    let state = self.sampler(argument)?;
                    sampler(SamplerState { normalized: state.normalized || always_normalized, ..state })?
                }
                Resource::LiteralSampler(state) => sampler(state)?,
                Resource::Data { data } => {
                    let buffer = &self.code.loaded.data()?[data as usize];
                    buffer.descriptor(0, buffer.size)
                }
                Resource::Window { index } => self.window(command, index)?,
                Resource::Printf => self.printf_buffer()?.descriptor(0, PRINTF_BUFFER_BYTES.into()),
            };
            self.launch.descriptors.push(descriptor);
        }
        Ok(())
    }

    /// Vulkan has no null descriptor that every device takes.
    fn placeholder(&mut self) -> Result<Descriptor> {
        let placeholder = Buffer::new(self.queue.vulkan(), Residence::Device, 256)?;
        self.launch.accesses.push(Access::whole_buffer(&placeholder, true));
        Ok(placeholder.descriptor(0, placeholder.size))
    }

    fn buffer_descriptor(&mut self, argument: u32) -> Result<Descriptor> {
        let Some((buffer, offset, size @ 1..)) = self.buffer(argument) else {
            return self.placeholder();
        };
        let most = self.queue.capabilities().max_descriptor_bytes;
        ensure!(
            size <= most,
            CL_OUT_OF_RESOURCES,
            "{} is bound by descriptor, which reaches {most} bytes, not {size}",
            self.name(argument as usize)
        );
        let alignment = self.queue.vulkan().adapter.limits().min_storage_buffer_offset_alignment;
        ensure!(
            offset.is_multiple_of(alignment),
            CL_INVALID_KERNEL_ARGS,
            "{} is bound by descriptor, so it must point to a multiple of {alignment} bytes",
            self.name(argument as usize)
        );
        Ok(buffer.descriptor(offset, size))
    }
}
