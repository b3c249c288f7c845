//! The special pipelines of one kernel, and the watch that decides when to make another.
//!
//! The general pipeline is always right. A launch takes a special one only if its facts hold, which is checked every
//! time and with no lock. Launches that find none are observed: once they have taken long enough together, what they
//! share is compiled in the background. Facts only ever weaken, and there are few slots, so the watch soon ends.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use kernel_interface::{self as interface, Fact, Facts};
use parking_lot::Mutex;
use program_builder::{Recipe, Special};
use settings::Specialising;

use super::Capabilities;
use crate::error::Result;
use crate::schedule::{Command, unless_exiting};
use crate::vulkan::{ComputeKernel, Device, Shader};
use crate::workers::Workers;
use crate::{process, trace};

const SLOTS: usize = 4;
/// How long the launches must have been under way, summed. A CPU compiles with the cores that run the kernel.
const HOT_ON_A_GPU: Duration = Duration::from_micros(500);
const HOT_ON_A_CPU: Duration = Duration::from_secs(2);
/// Exit waits for the work in the background, which grows with the shader.
pub(super) const LARGEST_SHADER_WORDS: usize = 200_000;

static SPECIALISER: Workers = Workers::new("vulcl-special", || 1);

pub(super) struct Variant {
    pub facts: Facts,
    pub interface: interface::Kernel,
    pub merged_groups: Option<(u8, u32)>,
    pub kernel: Arc<ComputeKernel>,
}

/// It holds no context, so that work in the background keeps none alive.
pub(super) struct Variants {
    recipe: Arc<Recipe>,
    index: usize,
    device: Arc<Device>,
    capabilities: &'static Capabilities,
    slots: [OnceLock<Variant>; SLOTS],
    is_watching: AtomicBool,
    watch: Mutex<Watch>,
}

#[derive(Default)]
struct Watch {
    /// What earlier processes made. It is read at the first launch.
    kept: Option<Vec<Special>>,
    /// For each shape of group, what its launches have shared. The latest comes last.
    shared: Vec<Facts>,
    heat: Duration,
    has_missed: bool,
}

/// A command owns it, and so drops it when it ends.
struct Stopwatch(Arc<Variants>, Instant);

impl Drop for Stopwatch {
    fn drop(&mut self) {
        self.0.add_heat(self.1.elapsed());
    }
}

impl Variants {
    pub fn new(
        recipe: Arc<Recipe>,
        index: usize,
        device: Arc<Device>,
        capabilities: &'static Capabilities,
    ) -> Arc<Self> {
        let (slots, watch) = Default::default();
        Arc::new(Self {
            recipe,
            index,
            device,
            capabilities,
            slots,
            is_watching: AtomicBool::new(true),
            watch,
        })
    }

    /// `hold` says whether facts hold of the launch in `command`, and `observe` gives all that do.
    pub fn choose(
        self: &Arc<Self>,
        command: &mut Command,
        hold: impl Fn(&Facts) -> bool,
        observe: impl FnOnce() -> Facts,
    ) -> Option<&Variant> {
        let find = || self.slots.iter().map_while(OnceLock::get).find(|variant| hold(&variant.facts));
        if let found @ Some(_) = find() {
            return found;
        }
        if !self.is_watching.load(Ordering::Relaxed) {
            return None;
        }
        let kept = {
            let mut watch = self.watch.lock();
            watch.note(observe());
            let kept = watch.kept.get_or_insert_with(|| self.recipe.kept(self.index));
            kept.iter().position(|special| hold(&special.facts)).map(|found| kept.remove(found))
        };
        match kept {
            Some(special) => self.report(self.load(&special).map(|variant| self.add(variant))),
            None if settings::get().specialise == Specialising::All => self.specialise(),
            None => command.own(Arc::new(Stopwatch(self.clone(), Instant::now()))),
        }
        find()
    }

    fn add_heat(self: &Arc<Self>, time: Duration) {
        let mut watch = self.watch.lock();
        watch.heat += time;
        let is_hot = watch.heat >= if self.device.adapter.is_cpu() { HOT_ON_A_CPU } else { HOT_ON_A_GPU };
        if is_hot && watch.has_missed && self.is_watching.swap(false, Ordering::Relaxed) {
            let wanted = Arc::downgrade(self);
            SPECIALISER.run(move || {
                unless_exiting(|| wanted.upgrade().into_iter().for_each(|this| this.specialise()))
            });
        }
    }

    fn specialise(&self) {
        let Some(mut facts) = self.watch.lock().shared.last().cloned() else { return };
        // The last slot must serve all that comes.
        if self.slots[SLOTS - 2].get().is_some() {
            facts.group_count = [None; 3];
            facts
                .arguments
                .iter_mut()
                .filter(|fact| matches!(fact, Fact::Scalar(_)))
                .for_each(|fact| *fact = Fact::Unknown);
        }
        let make = || {
            let _span = trace::span("compile", "special pipeline");
            let special = self.recipe.specialise(self.index, &facts, &self.capabilities.target);
            let special = special.map_err(|cause| error!(CL_BUILD_PROGRAM_FAILURE, "{cause}"))?;
            let variant = self.load(&special)?;
            variant.kernel.pipeline(&[])?;
            self.recipe.keep(self.index, special);
            self.add(variant);
            Ok(())
        };
        self.report(process::on_deep_stack(make).and_then(|made| made));
    }

    fn load(&self, special: &Special) -> Result<Variant> {
        let fits = u64::from(special.kernel.local_bytes) <= self.capabilities.local_bytes;
        ensure!(fits, CL_OUT_OF_RESOURCES, "it would need too much local memory");
        let kernel = ComputeKernel::new(&Shader::new(&self.device, &special.shader)?, &special.kernel)?;
        Ok(Variant {
            facts: special.facts.clone(),
            interface: special.kernel.clone(),
            merged_groups: special.merged_groups,
            kernel,
        })
    }

    fn add(&self, variant: Variant) {
        log::info!("kernel {} has a special pipeline for {:?}", variant.interface.name, variant.facts);
        let mut watch = self.watch.lock();
        let mut free = self.slots.iter().filter(|slot| slot.get().is_none());
        free.next().into_iter().zip([variant]).for_each(|(slot, variant)| _ = slot.set(variant));
        watch.heat = Duration::ZERO;
        // Launches that were observed before may still add their heat, but only a new miss asks for more.
        watch.has_missed = false;
        self.is_watching.store(free.next().is_some(), Ordering::Relaxed);
    }

    fn report(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            log::warn!("a kernel stays with its general pipeline: {}", error.cause());
            self.is_watching.store(false, Ordering::Relaxed);
        }
    }
}

impl Watch {
    fn note(&mut self, mut seen: Facts) {
        let local_bytes = |facts: &Facts| {
            Vec::from_iter(facts.arguments.iter().copied().filter(|fact| matches!(fact, Fact::LocalBytes(_))))
        };
        let is_alike = |facts: &Facts| {
            (facts.work_dim, facts.local_size) == (seen.work_dim, seen.local_size)
                && local_bytes(facts) == local_bytes(&seen)
        };
        if let Some(earlier) = self.shared.iter().position(is_alike).map(|found| self.shared.remove(found)) {
            for (count, earlier) in seen.group_count.iter_mut().zip(earlier.group_count) {
                *count = count.filter(|_| *count == earlier);
            }
            for (fact, earlier) in seen.arguments.iter_mut().zip(earlier.arguments) {
                *fact = fact.shared_with(earlier);
            }
        }
        self.shared.drain(..self.shared.len().saturating_sub(SLOTS));
        self.shared.push(seen);
        self.has_missed = true;
    }
}
