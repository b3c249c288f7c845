//! `cl_khr_command_buffer` and its mutable dispatch. [`Enqueue::replay`](crate::Enqueue::replay) runs a buffer.

use std::ptr::{from_ref, null, null_mut};

use bytemuck::Pod;

use crate::geometry::optional;
use crate::handle::list;
use crate::sys::*;
use crate::{Arg, Groups, Info, Kernel, Mem, Queue, Range, Rect, Result, Svm, check, create, query_bytes};

pub struct CommandBuffer {
    raw: cl_command_buffer_khr,
    pub(crate) extensions: Extensions,
}

// SAFETY: OpenCL's calls on a command buffer are thread-safe.
unsafe impl Sync for CommandBuffer {}

/// A recorded command: its sync point, and for a launch the handle by which it is updated.
#[derive(Clone, Copy, Debug)]
pub struct Command {
    pub point: cl_sync_point_khr,
    pub handle: cl_mutable_command_khr,
}

/// What to change in a recorded launch. The rest stays.
#[derive(Default)]
pub struct Update<'a> {
    /// Each after its index.
    pub arguments: &'a [(u32, &'a dyn Arg)],
    pub offset: Option<&'a [usize]>,
    pub global: Option<&'a [usize]>,
    pub local: Option<&'a [usize]>,
    /// A new list for `CL_KERNEL_EXEC_INFO_SVM_PTRS`.
    pub svm_pointers: Option<&'a [u64]>,
}

impl Queue {
    pub fn command_buffer(&self, flags: cl_bitfield) -> Result<CommandBuffer> {
        let (extensions, properties) =
            (self.device()?.extensions()?, [CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0]);
        // SAFETY: one live queue, and a list that ends in 0.
        let raw = create("clCreateCommandBufferKHR", |status| unsafe {
            extensions.clCreateCommandBufferKHR(1, &self.0, properties.as_ptr(), status)
        })?;
        Ok(CommandBuffer { raw, extensions })
    }
}

impl CommandBuffer {
    pub fn raw(&self) -> cl_command_buffer_khr {
        self.raw
    }

    /// Records with no sync points: an in-order queue's commands follow each other anyway.
    pub fn record(&self) -> Recorder<'_> {
        self.after(&[])
    }

    pub fn after(&self, commands: &[Command]) -> Recorder<'_> {
        Recorder {
            buffer: self,
            waits: commands.iter().map(|command| command.point).collect(),
            properties: None,
        }
    }

    pub fn finalize(&self) -> Result<()> {
        // SAFETY: the buffer is live.
        check("clFinalizeCommandBufferKHR", unsafe { self.extensions.clFinalizeCommandBufferKHR(self.raw) })
    }

    /// Changes launches for the replays that are enqueued from now on.
    pub fn update(&self, updates: &[(Command, Update)]) -> Result<()> {
        let lists: Vec<_> = updates.iter().map(|(_, update)| update.lists()).collect();
        let configs: Vec<_> = std::iter::zip(updates, &lists)
            .map(|((command, update), lists)| update.config(*command, lists))
            .collect();
        let configs: Vec<_> = configs.iter().map(|config| from_ref(config).cast()).collect();
        let types = vec![CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR; configs.len()];
        let ((count, types), (_, configs)) = (list(&types), list(&configs));
        // SAFETY: all that the structures point to outlives the call.
        check("clUpdateMutableCommandsKHR", unsafe {
            self.extensions.clUpdateMutableCommandsKHR(self.raw, count, types, configs)
        })
    }

    pub fn command_info<T: Pod>(&self, command: Command, name: cl_uint) -> Result<Vec<T>> {
        // SAFETY: a handle lives as long as its buffer, and `query_bytes` passes `size` bytes or none.
        let bytes = query_bytes("clGetMutableCommandInfoKHR", |size, value, size_ret| unsafe {
            self.extensions.clGetMutableCommandInfoKHR(command.handle, name, size, value, size_ret)
        })?;
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}

impl Info for CommandBuffer {
    fn info_bytes(&self, name: cl_uint) -> Result<Vec<u8>> {
        // SAFETY: the buffer is live, and `query_bytes` passes `size` bytes or none.
        query_bytes("clGetCommandBufferInfoKHR", |size, value, size_ret| unsafe {
            self.extensions.clGetCommandBufferInfoKHR(self.raw, name, size, value, size_ret)
        })
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // SAFETY: this value owns one reference.
        let code = unsafe { self.extensions.clReleaseCommandBufferKHR(self.raw) };
        assert!(code == CL_SUCCESS || std::thread::panicking(), "clReleaseCommandBufferKHR returned {code}");
    }
}

/// The ordinary arguments, the SVM arguments and the execution information, whose entries have the same layout.
type Lists = [Vec<cl_mutable_dispatch_arg_khr>; 3];

impl Update<'_> {
    fn lists(&self) -> Lists {
        let entry =
            |arg_index, arg_size, arg_value| cl_mutable_dispatch_arg_khr { arg_index, arg_size, arg_value };
        let [mut ordinary, mut svm, mut infos] = Lists::default();
        for &(index, argument) in self.arguments {
            let (size, value) = argument.size_and_value();
            match argument.svm_pointer() {
                Some(pointer) => svm.push(entry(index, size, pointer)),
                None => {
                    ordinary.push(entry(index, size, value.map_or(null(), |value| value.as_ptr().cast())))
                }
            }
        }
        if let Some(pointers) = self.svm_pointers {
            infos.push(entry(CL_KERNEL_EXEC_INFO_SVM_PTRS, size_of_val(pointers), list(pointers).1.cast()));
        }
        [ordinary, svm, infos]
    }

    fn config(&self, command: Command, lists: &Lists) -> cl_mutable_dispatch_config_khr {
        let [(num_args, arg_list), (num_svm_args, arg_svm_list), (num_exec_infos, exec_info_list)] =
            lists.each_ref().map(|entries| list(entries));
        let sizes = [self.offset, self.global, self.local];
        let [global_work_offset, global_work_size, local_work_size] =
            sizes.map(|sizes| sizes.map_or(null(), <[usize]>::as_ptr));
        cl_mutable_dispatch_config_khr {
            command: command.handle,
            num_args,
            num_svm_args,
            num_exec_infos,
            work_dim: sizes.into_iter().flatten().map(<[usize]>::len).min().unwrap_or(0) as cl_uint,
            arg_list,
            arg_svm_list,
            exec_info_list: exec_info_list.cast(),
            global_work_offset,
            global_work_size,
            local_work_size,
        }
    }
}

/// A command buffer with sync points to wait for. Its methods match those of [`Enqueue`](crate::Enqueue).
pub struct Recorder<'a> {
    buffer: &'a CommandBuffer,
    waits: Vec<cl_sync_point_khr>,
    properties: Option<[cl_ulong; 3]>,
}

/// Makes a `clCommand*` call. Only a launch may be asked for its handle.
macro_rules! record {
    ($self:ident, $is_launch:literal, $function:ident $(, $argument:expr)*) => {{
        let mut command = Command { point: 0, handle: null_mut() };
        let handle = if $is_launch { &raw mut command.handle } else { null_mut() };
        let ((count, waits), buffer) = (list(&$self.waits), $self.buffer);
        let properties = $self.properties.as_ref().map_or(null(), |list| list.as_ptr());
        // SAFETY: the handles are live, and the call copies what the other pointers lead to.
        let code = unsafe {
            buffer.extensions.$function(
                buffer.raw, null_mut(), properties, $($argument,)* count, waits, &mut command.point, handle,
            )
        };
        check(stringify!($function), code).map(|()| command)
    }};
}

impl Recorder<'_> {
    /// Limits what may be updated in a launch to these `CL_MUTABLE_DISPATCH_*` fields.
    pub fn updatable(self, fields: cl_bitfield) -> Self {
        Self { properties: Some([CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, fields, 0]), ..self }
    }

    pub fn launch<const N: usize>(&self, kernel: &Kernel, range: impl Into<Range<N>>) -> Result<Command> {
        let range = range.into();
        let (offset, global, local) =
            (optional(&range.offset), range.global.as_ptr(), optional(&range.local));
        record!(self, true, clCommandNDRangeKernelKHR, kernel.0, N as cl_uint, offset, global, local)
    }

    pub fn launch_indirect<const N: usize>(&self, kernel: &Kernel, groups: Groups<N>) -> Result<Command> {
        record! {
            self, true, clCommandNDRangeKernelIndirectVULCL, kernel.0, N as cl_uint, groups.counts.0, groups.offset,
            optional(&groups.local)
        }
    }

    pub fn barrier(&self) -> Result<Command> {
        record!(self, false, clCommandBarrierWithWaitListKHR)
    }

    pub fn copy(
        &self,
        from: &Mem,
        from_offset: usize,
        to: &Mem,
        to_offset: usize,
        size: usize,
    ) -> Result<Command> {
        record!(self, false, clCommandCopyBufferKHR, from.0, to.0, from_offset, to_offset, size)
    }

    pub fn fill<T: Pod>(&self, buffer: &Mem, pattern: &[T], offset: usize, size: usize) -> Result<Command> {
        let (width, pattern) = (size_of_val(pattern), pattern.as_ptr().cast());
        record!(self, false, clCommandFillBufferKHR, buffer.0, pattern, width, offset, size)
    }

    pub fn copy_rect(&self, from: (&Mem, Rect), to: (&Mem, Rect), region: [usize; 3]) -> Result<Command> {
        let ((from, source), (to, target)) = (from, to);
        record! {
            self, false, clCommandCopyBufferRectKHR, from.0, to.0, source.origin.as_ptr(), target.origin.as_ptr(),
            region.as_ptr(), source.row, source.slice, target.row, target.slice
        }
    }

    /// This and the other image commands start at the origin.
    pub fn fill_image(&self, image: &Mem, colour: [u32; 4], region: [usize; 3]) -> Result<Command> {
        record!(self, false, clCommandFillImageKHR, image.0, colour.as_ptr().cast(), ORIGIN, region.as_ptr())
    }

    pub fn copy_image(&self, from: &Mem, to: &Mem, region: [usize; 3]) -> Result<Command> {
        record!(self, false, clCommandCopyImageKHR, from.0, to.0, ORIGIN, ORIGIN, region.as_ptr())
    }

    pub fn copy_image_to_buffer(&self, image: &Mem, buffer: &Mem, region: [usize; 3]) -> Result<Command> {
        record!(self, false, clCommandCopyImageToBufferKHR, image.0, buffer.0, ORIGIN, region.as_ptr(), 0)
    }

    pub fn copy_buffer_to_image(&self, buffer: &Mem, image: &Mem, region: [usize; 3]) -> Result<Command> {
        record!(self, false, clCommandCopyBufferToImageKHR, buffer.0, image.0, 0, ORIGIN, region.as_ptr())
    }

    pub fn svm_copy<T: Pod>(&self, from: &Svm<T>, to: &Svm<T>) -> Result<Command> {
        assert_eq!(from.bytes(), to.bytes());
        record!(self, false, clCommandSVMMemcpyKHR, to.raw(), from.raw(), to.bytes())
    }

    pub fn svm_fill<T: Pod, P: Pod>(&self, to: &Svm<T>, pattern: &[P]) -> Result<Command> {
        let (width, pattern) = (size_of_val(pattern), pattern.as_ptr().cast());
        record!(self, false, clCommandSVMMemFillKHR, to.raw(), pattern, width, to.bytes())
    }
}

const ORIGIN: *const usize = [0; 3].as_ptr();
