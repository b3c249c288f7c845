//! Programs, kernels and their arguments.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use bytemuck::Pod;

use crate::handle::{handle, list, query};
use crate::sys::*;
use crate::{Context, Device, Error, Info, Mem, Result, Sampler, check, create};

handle!(Program, clGetProgramInfo, clReleaseProgram, clRetainProgram);
handle!(
    /// Not `Sync`, since setting arguments is not thread-safe.
    Kernel,
    clGetKernelInfo,
    clReleaseKernel
);

fn c_string(text: impl AsRef<[u8]>) -> CString {
    CString::new(text.as_ref()).expect("names and options hold no NUL")
}

impl Context {
    /// An unbuilt program.
    pub fn program(&self, source: impl AsRef<[u8]>) -> Result<Program> {
        // A length of zero would mean that the text is terminated, so the empty source needs its NUL.
        let source = if source.as_ref().is_empty() { &b"\0"[..0] } else { source.as_ref() };
        // SAFETY: one string of the given length.
        create("clCreateProgramWithSource", |status| unsafe {
            clCreateProgramWithSource(self.0, 1, &mut source.as_ptr().cast(), &source.len(), status)
        })
        .map(Program)
    }

    pub fn program_from_binary(&self, device: Device, binary: &[u8]) -> Result<Program> {
        // SAFETY: each list has one entry.
        create("clCreateProgramWithBinary", |status| unsafe {
            clCreateProgramWithBinary(
                self.0,
                1,
                &device.0,
                &binary.len(),
                &mut binary.as_ptr(),
                null_mut(),
                status,
            )
        })
        .map(Program)
    }

    pub fn program_from_il(&self, module: &[u8]) -> Result<Program> {
        // SAFETY: the length is the slice's.
        create("clCreateProgramWithIL", |status| unsafe {
            clCreateProgramWithIL(self.0, module.as_ptr().cast(), module.len(), status)
        })
        .map(Program)
    }

    /// Creates and builds a program. An error holds the build log.
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program> {
        let program = self.program(source)?;
        program.build(options).map(|()| program)
    }

    pub fn link(&self, inputs: &[&Program], options: &str) -> Result<Program> {
        let inputs: Vec<_> = inputs.iter().map(|input| input.0).collect();
        let ((count, inputs), options, mut status) = (list(&inputs), c_string(options), cl_int::MAX);
        // SAFETY: the list and the options outlive the call, which blocks since it has no callback.
        let raw = unsafe {
            clLinkProgram(self.0, 0, null(), options.as_ptr(), count, inputs, None, null_mut(), &mut status)
        };
        if raw.is_null() {
            return Err(Error { call: "clLinkProgram", code: status, log: String::new() });
        }
        let program = Program(raw);
        program.check_with_log("clLinkProgram", status).map(|()| program)
    }
}

impl Program {
    pub fn build(&self, options: impl AsRef<[u8]>) -> Result<()> {
        let options = c_string(options);
        // SAFETY: the options outlive the call, which blocks since it has no callback.
        let status = unsafe { clBuildProgram(self.0, 0, null(), options.as_ptr(), None, null_mut()) };
        self.check_with_log("clBuildProgram", status)
    }

    pub fn compile(&self, options: &str, headers: &[(&str, &Program)]) -> Result<()> {
        let options = c_string(options);
        let names: Vec<_> = headers.iter().map(|(name, _)| c_string(name)).collect();
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        let texts: Vec<_> = headers.iter().map(|(_, text)| text.0).collect();
        let ((count, texts), (_, names)) = (list(&texts), list(&names));
        // SAFETY: the lists are equally long and outlive the call, which blocks since it has no callback.
        let status = unsafe {
            clCompileProgram(
                self.0,
                0,
                null(),
                options.as_ptr(),
                count,
                texts,
                names.cast_mut(),
                None,
                null_mut(),
            )
        };
        self.check_with_log("clCompileProgram", status)
    }

    fn check_with_log(&self, call: &'static str, status: cl_int) -> Result<()> {
        check(call, status).map_err(|error| Error { log: self.log().unwrap_or_default(), ..error })
    }

    /// The first device's build log.
    pub fn log(&self) -> Result<String> {
        let device = Device(self.info_vec::<usize>(CL_PROGRAM_DEVICES)?[0] as _);
        self.build_info(device).info_string(CL_PROGRAM_BUILD_LOG)
    }

    pub fn build_info(&self, device: Device) -> impl Info {
        query!(clGetProgramBuildInfo, self.0, device.0)
    }

    /// One binary for each device.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes = self.info_vec::<usize>(CL_PROGRAM_BINARY_SIZES)?;
        let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0; size]).collect();
        let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
        let size = size_of_val(&starts[..]);
        // SAFETY: each pointer has the room that the driver asked for.
        check("clGetProgramInfo", unsafe {
            clGetProgramInfo(self.0, CL_PROGRAM_BINARIES, size, starts.as_mut_ptr().cast(), null_mut())
        })?;
        Ok(binaries)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string(name);
        // SAFETY: the name outlives the call.
        create("clCreateKernel", |status| unsafe { clCreateKernel(self.0, name.as_ptr(), status) })
            .map(Kernel)
    }
}

/// A kernel argument: plain data, a [`Mem`], a [`Sampler`], [`Svm`](crate::Svm), [`Local`] or [`Null`].
pub trait Arg {
    /// The size, and the value where there is one.
    fn size_and_value(&self) -> (usize, Option<&[u8]>);

    /// Where there is one, it is set in place of the value.
    fn svm_pointer(&self) -> Option<*mut c_void> {
        None
    }
}

/// So many bytes of local memory.
pub struct Local(pub usize);

/// A null buffer.
pub struct Null;

impl<T: Pod> Arg for T {
    fn size_and_value(&self) -> (usize, Option<&[u8]>) {
        (size_of::<T>(), Some(bytemuck::bytes_of(self)))
    }
}

impl Arg for Local {
    fn size_and_value(&self) -> (usize, Option<&[u8]>) {
        (self.0, None)
    }
}

impl Arg for Null {
    fn size_and_value(&self) -> (usize, Option<&[u8]>) {
        (size_of::<cl_mem>(), None)
    }
}

fn handle_argument(handle: &*mut c_void) -> (usize, Option<&[u8]>) {
    let size = size_of_val(handle);
    // SAFETY: a pointer's bytes are all initialised.
    (size, Some(unsafe { std::slice::from_raw_parts(std::ptr::from_ref(handle).cast(), size) }))
}

impl Arg for Mem {
    fn size_and_value(&self) -> (usize, Option<&[u8]>) {
        handle_argument(&self.0)
    }
}

impl Arg for Sampler {
    fn size_and_value(&self) -> (usize, Option<&[u8]>) {
        handle_argument(&self.0)
    }
}

impl Kernel {
    pub fn set_arg(&self, index: u32, argument: &(impl Arg + ?Sized)) -> Result<()> {
        if let Some(pointer) = argument.svm_pointer() {
            // SAFETY: the kernel is live, and the pointer is not followed here.
            return check("clSetKernelArgSVMPointer", unsafe {
                clSetKernelArgSVMPointer(self.0, index, pointer)
            });
        }
        let (size, value) = argument.size_and_value();
        let value = value.map_or(null(), |value| value[..size].as_ptr());
        // SAFETY: the value is null or has `size` bytes.
        check("clSetKernelArg", unsafe { clSetKernelArg(self.0, index, size, value.cast()) })
    }

    /// Sets the first arguments, and gives the kernel back for a launch.
    pub fn with(&self, arguments: &[&dyn Arg]) -> Result<&Self> {
        (0..).zip(arguments).try_for_each(|(index, &argument)| self.set_arg(index, argument)).map(|()| self)
    }

    /// A new kernel with this one's arguments.
    pub fn duplicate(&self) -> Result<Self> {
        // SAFETY: the kernel is live.
        create("clCloneKernel", |status| unsafe { clCloneKernel(self.0, status) }).map(Self)
    }

    pub fn arg_info(&self, index: u32) -> impl Info {
        query!(clGetKernelArgInfo, self.0, index)
    }

    pub fn work_group_info(&self, device: Device) -> impl Info {
        query!(clGetKernelWorkGroupInfo, self.0, device.0)
    }
}
