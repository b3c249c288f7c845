//! A launch whose group counts are on the device.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Access, Engine, Place, Resource, Step};
use crate::error::Result;
use crate::geometry::overlap;
use crate::host_place::HostPlace;
use crate::vulkan::{Buffer, ComputeKernel, Descriptor, GuardInputs, Pipeline, Recorder, Residence};

/// Enough for any descriptor.
const BINDING_ALIGNMENT: u64 = 256;

/// The step that checks a launch's counts, and copies them to where the launch reads them.
pub struct Guard {
    pub(super) kernel: Arc<ComputeKernel>,
    pipeline: Pipeline,
    descriptors: [Descriptor; 3],
    inputs: GuardInputs,
    /// The application knows the counts' address, so a stored pointer may lead to them.
    is_addressed: bool,
    /// The first is of the application's counts.
    pub(super) accesses: [Access; 3],
    pub(super) error_flag: Arc<ErrorFlag>,
}

/// Tells the host that the guard refused. It costs nothing while the counts are good.
pub(super) struct ErrorFlag {
    word: Arc<Buffer>,
    runs: AtomicU64,
    /// A recorded launch can be in flight many times, and the word does not say which run set it. So all up to
    /// this one count as refused.
    suspects: AtomicU64,
}

impl Guard {
    /// `bytes` holds a count for each dimension. Also returns the buffer of counts for the launch.
    pub fn new(
        engine: &Engine,
        counts: &Arc<Buffer>,
        bytes: Range<u64>,
        limits: [u32; 3],
        is_addressed: bool,
    ) -> Result<(Box<Self>, Arc<Buffer>)> {
        let kernel = engine.guard()?.clone();
        let groups = Buffer::new(&engine.device, Residence::Device, 12)?;
        let word = Buffer::new(&engine.device, Residence::Host, 4)?;
        let error_flag = ErrorFlag { word: word.clone(), runs: 0.into(), suspects: 0.into() };
        error_flag.clear();
        let start = bytes.start - bytes.start % BINDING_ALIGNMENT;
        let descriptors =
            [counts.descriptor(start, bytes.end - start), groups.descriptor(0, 12), word.descriptor(0, 4)];
        let inputs = GuardInputs {
            first: ((bytes.start - start) / 4) as u32,
            dimensions: ((bytes.end - bytes.start) / 4) as u32,
            limits,
        };
        let accesses = [
            Access { resource: Resource::Buffer(counts.clone()), bytes, writes: false },
            Access::whole_buffer(&groups, true),
            Access::whole_buffer(&word, true),
        ];
        let (pipeline, error_flag) = (kernel.pipeline(&[])?, Arc::new(error_flag));
        Ok((
            Box::new(Self { kernel, pipeline, descriptors, inputs, is_addressed, accesses, error_flag }),
            groups,
        ))
    }

    /// Whether `step` may write the counts.
    pub(super) fn depends_on(&self, step: &Step) -> bool {
        let counts = &self.accesses[0];
        let changes_them = |access: &Access| {
            access.writes
                && access.resource.usage().identity() == counts.resource.usage().identity()
                && overlap(&access.bytes, &counts.bytes)
        };
        (self.is_addressed && step.reaches_everything())
            || step.with_accesses(|accesses| accesses.iter().any(changes_them))
    }

    pub(super) fn encode(&self, recorder: &mut Recorder) -> Result<()> {
        recorder.bind_descriptors(&self.kernel, &self.descriptors)?;
        recorder.bind_pipeline(&self.kernel, self.pipeline, &self.inputs.bytes());
        recorder.dispatch([1; 3]);
        recorder.note_counts_written();
        Ok(())
    }
}

impl ErrorFlag {
    fn host(&self) -> HostPlace {
        Place::linear(self.word.clone(), 0).mapped().expect("host memory is always mapped")
    }

    fn clear(&self) {
        self.host().with_bytes_mut(4, |word| word.fill(0));
    }

    /// Numbers a run, before it is submitted.
    pub fn arm(&self) -> u64 {
        self.runs.fetch_add(1, Ordering::SeqCst) + 1
    }

    /// Once that run has ended.
    pub fn check(&self, run: u64) -> Result<()> {
        if self.host().with_bytes(4, |word| word != [0; 4]) {
            self.clear();
            std::sync::atomic::fence(Ordering::SeqCst);
            self.suspects.store(self.runs.load(Ordering::SeqCst), Ordering::SeqCst);
        }
        ensure!(
            run > self.suspects.load(Ordering::SeqCst),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "an indirect launch was skipped, because a count of groups is past its limit"
        );
        Ok(())
    }
}
