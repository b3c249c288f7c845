//! Launches in a command buffer: recording them, and `cl_khr_command_buffer_mutable_dispatch`.

use std::collections::BTreeMap;

use opencl_sys::*;

use super::command_buffer::flag_properties;
use super::enqueue::Enqueue;
use super::launch::{Request, padded};
use super::{Handle, In, Info, Recording, SyncPoints, kernel, required, unknown_query};
use crate::error::Result;
use crate::objects::{CommandBuffer, Dispatch, Entry, Kernel, Memory, MutableCommand, NdRange, Queue};

pub(super) const UPDATABLE_FIELDS: u64 = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// `cl_mutable_dispatch_arg_khr` and `cl_mutable_dispatch_exec_info_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Setting {
    which: u32,
    size: usize,
    value: In<u8>,
}

/// `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Update {
    command: Handle<MutableCommand>,
    argument_count: u32,
    pointer_count: u32,
    information_count: u32,
    dimensions: u32,
    arguments: In<Setting>,
    pointers: In<Setting>,
    information: In<Setting>,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
}

pub fn record_range(
    recording: Recording,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    points: SyncPoints,
) -> Result<()> {
    record(&recording, kernel, points, |_| Request::direct(dimensions, offset, global, local))
}

pub fn record_indirect(
    recording: Recording,
    kernel: Handle<Kernel>,
    dimensions: u32,
    counts: Handle<Memory>,
    offset: u64,
    local: In<usize>,
    points: SyncPoints,
) -> Result<()> {
    record(&recording, kernel, points, |enqueue| {
        Request::indirect(enqueue, dimensions, counts, offset, local)
    })
}

fn record(
    recording: &Recording,
    kernel: Handle<Kernel>,
    points: SyncPoints,
    request: impl FnOnce(&Enqueue) -> Result<Request>,
) -> Result<()> {
    let (enqueue, buffer, kernel) = (recording.begin(points)?, recording.buffer.get()?, kernel.get()?);
    let properties = recording.properties.properties();
    let [fields, asserts] = flag_properties(
        properties,
        [
            (CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, UPDATABLE_FIELDS),
            (CL_MUTABLE_DISPATCH_ASSERTS_KHR, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR),
        ],
    )?;
    enqueue.check_context(&kernel.program.context, "the kernel")?;
    let request = request(&enqueue)?;
    let has_local_size = request.local.is_some();
    ensure!(
        has_local_size || !(buffer.limits_groups || asserts.is_some_and(|asserts| asserts != 0)),
        CL_INVALID_VALUE,
        "a promise to add no groups needs a local_work_size"
    );
    let mut updatable_fields = fields.unwrap_or(UPDATABLE_FIELDS);
    if request.groups.is_some() {
        updatable_fields &= !(CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR);
    }
    let dispatch = Dispatch {
        kernel: kernel.share(),
        arguments: (*kernel.arguments()).clone(),
        range: request.check(kernel.code(buffer.queue.device)?.interface(), buffer.queue.capabilities())?,
        has_local_size,
        groups: request.groups,
        updatable_fields,
        properties: properties.to_vec(),
    };
    let may_lack_arguments = buffer.is_mutable && updatable_fields & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
    let point = buffer.record(Entry::of_dispatch(buffer, dispatch, may_lack_arguments)?)?;
    points.point.set(point);
    if !points.handle.is_null() {
        points.handle.set(MutableCommand::of(buffer, point).handle());
    }
    Ok(())
}

pub fn update(
    buffer: Handle<CommandBuffer>,
    count: u32,
    kinds: In<u32>,
    updates: In<In<Update>>,
) -> Result<()> {
    let buffer = buffer.get()?;
    let _turn = buffer.updating.lock();
    ensure!(
        buffer.contents().is_finalized,
        CL_INVALID_OPERATION,
        "the command buffer has not been finalized"
    );
    ensure!(buffer.is_mutable, CL_INVALID_OPERATION, "the command buffer was not made mutable");
    // SAFETY: the count is the one that the call gives for this list.
    let (kinds, updates) = (unsafe { kinds.optional_list(count, "config_types") }?, unsafe {
        updates.optional_list(count, "configs")
    }?);
    // All of them are tried on copies, since one error must leave everything as it was.
    let mut changed = BTreeMap::new();
    for (&kind, update) in kinds.iter().zip(updates) {
        ensure!(
            kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
            CL_INVALID_VALUE,
            "config type {kind} is unknown"
        );
        let update = required(update.read(), "an element of configs")?;
        let command = update.command.get()?;
        ensure!(
            std::ptr::eq(command.buffer.as_ptr(), buffer),
            CL_INVALID_MUTABLE_COMMAND_KHR,
            "the command belongs to another command buffer"
        );
        let dispatch =
            changed.entry(command.index).or_insert_with(|| buffer.contents().dispatch(command).clone());
        update.apply(dispatch, &buffer.queue)?;
    }
    let entry = |(index, dispatch)| Ok((index, Entry::of_dispatch(buffer, dispatch, true)?));
    let entries = changed.into_iter().map(entry).collect::<Result<Vec<_>>>()?;
    let mut contents = buffer.contents();
    let _replaced: Vec<_> =
        entries.into_iter().map(|(index, entry)| contents.replace(index, entry)).collect();
    drop(contents);
    Ok(())
}

impl Update {
    fn apply(&self, dispatch: &mut Dispatch, queue: &Queue) -> Result<()> {
        let fields = [
            (!self.offset.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "global offset"),
            (!self.global.is_null(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"),
            (!self.local.is_null(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"),
            (self.argument_count | self.pointer_count != 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments"),
            (self.information_count != 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution information"),
        ];
        for (is_given, field, name) in fields {
            let is_allowed = !is_given || dispatch.updatable_fields & field != 0;
            ensure!(is_allowed, CL_INVALID_OPERATION, "the command's {name} cannot be updated");
        }
        let Dispatch { kernel, arguments, .. } = dispatch;
        for &Setting { which, size, value } in
            // SAFETY: the count stands beside the list in the structure.
            unsafe { self.arguments.optional_list(self.argument_count, "arg_list") }?
        {
            let value = kernel::argument(kernel, which, size, value)?;
            arguments.values[which as usize] = value;
        }
        for &Setting { which, value, .. } in
            // SAFETY: the count stands beside the list in the structure.
            unsafe { self.pointers.optional_list(self.pointer_count, "arg_svm_list") }?
        {
            let value = kernel::svm_argument(kernel, which, value.address())?;
            arguments.values[which as usize] = value;
        }
        for &Setting { which, size, value } in
            // SAFETY: the count stands beside the list in the structure.
            unsafe { self.information.optional_list(self.information_count, "exec_info_list") }?
        {
            kernel::apply_information(kernel, arguments, which, size, value)?;
        }
        self.reshape(dispatch, queue)
    }

    fn reshape(&self, dispatch: &mut Dispatch, queue: &Queue) -> Result<()> {
        let old @ NdRange { dimensions, .. } = dispatch.range;
        ensure!(
            self.dimensions == 0 || self.dimensions == dimensions,
            CL_INVALID_OPERATION,
            "work_dim is {}, but the command was recorded with {dimensions}",
            self.dimensions
        );
        let request = Request {
            dimensions,
            offset: padded(self.offset, dimensions, 0).or(Some(old.offset)),
            global: padded(self.global, dimensions, 1).unwrap_or(old.global),
            local: padded(self.local, dimensions, 1).or(dispatch.has_local_size.then_some(old.local)),
            groups: dispatch.groups.clone(),
        };
        dispatch.range =
            request.check(dispatch.kernel.code(queue.device)?.interface(), queue.capabilities())?;
        ensure!(
            !dispatch.has_local_size || old.is_uniform() == dispatch.range.is_uniform(),
            CL_INVALID_OPERATION,
            "the update changes whether the local size divides the global size"
        );
        dispatch.has_local_size = request.local.is_some();
        Ok(())
    }
}

pub fn info(command: Handle<MutableCommand>, name: u32) -> Result<Info> {
    let command = command.get()?;
    let Some(buffer) = command.buffer.upgrade() else {
        bail!(CL_INVALID_MUTABLE_COMMAND_KHR, "the command's command buffer was released");
    };
    let contents = buffer.contents();
    let Dispatch { kernel, range, has_local_size, groups, properties, .. } = contents.dispatch(command);
    let sizes = |sizes: [u64; 3], is_given: bool| {
        Info::sizes(&(if is_given { sizes } else { [0; 3] })[..range.dimensions as usize])
    };
    Ok(match name {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => buffer.queue.handle().into(),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => buffer.handle().into(),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => CL_COMMAND_NDRANGE_KERNEL.into(),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => Info::list(properties),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => kernel.handle().into(),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => range.dimensions.into(),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sizes(range.offset, true),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sizes(range.global, groups.is_none()),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sizes(range.local, *has_local_size),
        _ => return Err(unknown_query(name)),
    })
}
