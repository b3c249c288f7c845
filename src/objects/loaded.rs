//! An executable on one device. Its Vulkan objects are made when a launch first needs them.

use std::collections::HashMap;
use std::sync::Arc;

use kernel_interface::{Executable, ImageAccess};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use program_builder::BoundFormat;

use super::{Context, Shared};
use crate::error::Result;
use crate::host_place::HostPlace;
use crate::schedule::{Command, Place, Step};
use crate::vulkan::{Buffer, ComputeKernel, Residence, Shader};

pub struct Loaded {
    context: Shared<Context>,
    device: usize,
    pub executable: Arc<Executable>,
    shaders: Vec<OnceCell<Arc<Shader>>>,
    kernels: Vec<OnceCell<Arc<ComputeKernel>>>,
    /// The kernels that had to declare the formats of their images.
    with_formats: Mutex<HashMap<(usize, Vec<BoundFormat>), Arc<ComputeKernel>>>,
    data: OnceCell<Vec<Arc<Buffer>>>,
}

impl Loaded {
    pub(super) fn new(context: Shared<Context>, device: usize, executable: Arc<Executable>) -> Arc<Self> {
        Arc::new(Self {
            context,
            device,
            shaders: executable.shaders.iter().map(|_| OnceCell::new()).collect(),
            kernels: executable.kernels.iter().map(|_| OnceCell::new()).collect(),
            with_formats: Mutex::default(),
            data: OnceCell::new(),
            executable,
        })
    }

    pub(super) fn kernel(&self, index: usize, formats: &[BoundFormat]) -> Result<Arc<ComputeKernel>> {
        let interface = &self.executable.kernels[index];
        let (shader, device) = (interface.shader as usize, &self.context.engines[self.device].device);
        let words = &self.executable.shaders[shader];
        if formats.is_empty() {
            let make = || {
                ComputeKernel::new(
                    self.shaders[shader].get_or_try_init(|| Shader::new(device, words))?,
                    interface,
                )
            };
            return self.kernels[index].get_or_try_init(make).cloned();
        }
        let key = (index, formats.to_vec());
        if let Some(known) = self.with_formats.lock().get(&key) {
            return Ok(known.clone());
        }
        let can_write_unnamed = !device.adapter.needs_declared_format(ImageAccess::WriteOnly);
        let words = program_builder::name_image_formats(words, formats, can_write_unnamed);
        let made = ComputeKernel::new(&Shader::new(device, &words)?, interface)?;
        Ok(self.with_formats.lock().entry(key).or_insert(made).clone())
    }

    /// The buffers of the program-scope constants and variables.
    pub(super) fn data(&self) -> Result<&[Arc<Buffer>]> {
        self.data.get_or_try_init(|| self.load_data()).map(Vec::as_slice)
    }

    fn load_data(&self) -> Result<Vec<Arc<Buffer>>> {
        let (all, device) = (&self.executable.data, &self.context.engines[self.device].device);
        let buffers =
            all.iter().map(|data| Buffer::new(device, Residence::Device, data.initial.len().max(1) as u64));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        for (data, buffer) in all.iter().zip(&buffers).filter(|(data, _)| !data.initial.is_empty()) {
            let mut bytes = data.initial.clone();
            for pointer in &data.pointers {
                let address = buffers[pointer.data as usize].address().wrapping_add(pointer.offset);
                bytes[pointer.at as usize..][..8].copy_from_slice(&address.to_le_bytes());
            }
            let extent = [bytes.len() as u64, 1, 1];
            // SAFETY: `load` returns only once it has finished with `bytes`.
            let from = unsafe { HostPlace::of_bytes(bytes.as_ptr() as u64, extent[0]) };
            self.context.load(
                self.device,
                &mut Command::of(Step::Upload { from, to: Place::linear(buffer.clone(), 0), extent }),
            )?;
        }
        Ok(buffers)
    }
}
