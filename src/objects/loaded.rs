//! An executable on one device. Its Vulkan objects are made when a launch first needs them.

use std::collections::HashMap;
use std::sync::Arc;

use kernel_interface::{Executable, ImageAccess, Resource};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use program_builder::{Binary, BoundFormat, Recipe};
use settings::Specialising;

use super::variants::{LARGEST_SHADER_WORDS, Variants};
use super::{Context, Shared};
use crate::error::Result;
use crate::host_place::HostPlace;
use crate::schedule::{Command, Place, Step};
use crate::vulkan::{Buffer, ComputeKernel, Residence, Shader};

/// A kernel's index, and the formats of its images.
type KernelWithFormats = (usize, Vec<BoundFormat>);

pub struct Loaded {
    context: Shared<Context>,
    device: usize,
    pub executable: Arc<Executable>,
    shaders: Vec<OnceCell<Arc<Shader>>>,
    kernels: Vec<OnceCell<Arc<ComputeKernel>>>,
    recipe: Option<Arc<Recipe>>,
    variants: Vec<OnceCell<Option<Arc<Variants>>>>,
    /// The kernels that had to declare the formats of their images.
    with_formats: Mutex<HashMap<KernelWithFormats, Arc<ComputeKernel>>>,
    data: OnceCell<Vec<Arc<Buffer>>>,
    /// The constructors of program-scope objects have run.
    pub(super) initialised: OnceCell<()>,
}

impl Loaded {
    /// `None` for an object or a library.
    pub(super) fn new(context: Shared<Context>, device: usize, binary: &Binary) -> Option<Arc<Self>> {
        let executable = binary.executable()?.clone();
        let recipe = binary.recipe(&context.devices[device].capabilities.target);
        Some(Arc::new(Self {
            recipe: recipe.filter(|_| settings::get().specialise != Specialising::None).cloned(),
            context,
            device,
            shaders: executable.shaders.iter().map(|_| OnceCell::new()).collect(),
            kernels: executable.kernels.iter().map(|_| OnceCell::new()).collect(),
            variants: executable.kernels.iter().map(|_| OnceCell::new()).collect(),
            with_formats: Mutex::default(),
            data: OnceCell::new(),
            initialised: OnceCell::new(),
            executable,
        }))
    }

    /// `None` for a kernel that keeps its general pipeline.
    pub(super) fn variants(&self, index: usize) -> Option<&Arc<Variants>> {
        let make = || {
            let kernel = &self.executable.kernels[index];
            let has_windows =
                kernel.descriptors.iter().any(|it| matches!(it.resource, Resource::Window { .. }));
            let is_modest = self.executable.shaders[kernel.shader as usize].len() <= LARGEST_SHADER_WORDS;
            let recipe = self.recipe.clone().filter(|_| is_modest && !has_windows)?;
            let (device, engine) = (self.context.devices[self.device], &self.context.engines[self.device]);
            Some(Variants::new(recipe, index, engine.device.clone(), &device.capabilities))
        };
        self.variants[index].get_or_init(make).as_ref()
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
