//! A program's memory: root buffers, some of them over SVM, and overlapping sub-buffers.

use std::fmt;
use std::ops::Range as Span;

use fastrand::Rng;

use crate::harness::prelude::*;

/// A root buffer is this many times the sub-buffer alignment.
const UNITS: usize = 6;

/// A buffer or a sub-buffer, and where its bytes are in the model's memory.
#[derive(Clone)]
pub struct View {
    pub mem: Mem,
    pub span: Span<usize>,
    pub shared: Option<Shared>,
}

/// The same bytes as SVM.
#[derive(Clone)]
pub struct Shared {
    pub memory: Svm<u8>,
    pub stored_pointer: Svm<u64>,
}

impl fmt::Debug for View {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}{}", self.span, if self.shared.is_some() { " in SVM" } else { "" })
    }
}

impl View {
    fn new(cl: &Cl, mem: Mem, span: Span<usize>, memory: Option<Svm<u8>>) -> Result<Self> {
        let share = |memory: Svm<u8>| {
            cl.svm(&[memory.address()]).map(|stored_pointer| Shared { memory, stored_pointer })
        };
        Ok(Self { mem, span, shared: memory.map(share).transpose()? })
    }

    pub fn overlaps(&self, other: &Span<usize>) -> bool {
        self.span.start < other.end && other.start < self.span.end
    }

    pub fn svm(&self, offset: usize, size: usize) -> Option<Svm<u8>> {
        self.shared.as_ref().map(|shared| shared.memory.part(offset..offset + size))
    }
}

pub struct Memory {
    /// All root buffers, end to end.
    pub model: Vec<u8>,
    pub roots: Vec<View>,
    views: Vec<View>,
}

impl Memory {
    pub fn random(cl: &Cl, random: &mut Rng) -> Result<Self> {
        let unit = cl.alignment()?;
        let size = UNITS * unit;
        let model = noise::<u8>(random.u64(..), random.usize(2..4) * size);
        let mut grains = vec![None];
        for (grain, flags) in [
            (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, 0),
            (CL_DEVICE_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER),
        ] {
            grains.extend(cl.has_svm(grain)?.then_some(Some(flags)));
        }

        let mut roots = Vec::new();
        for (start, data) in (0..).step_by(size).zip(model.chunks(size)) {
            let memory =
                random.choice(&grains).unwrap().map(|flags| cl.context.svm(flags, size)).transpose()?;
            let flags = CL_MEM_COPY_HOST_PTR | if random.bool() { CL_MEM_ALLOC_HOST_PTR } else { 0 };
            let mem = match &memory {
                Some(memory) => cl.queue.svm_write(memory, data).and(memory.as_buffer()),
                // SAFETY: the data has `size` bytes, which are only copied.
                None => unsafe { cl.context.buffer_at(flags, size, data.as_ptr().cast_mut().cast()) },
            };
            roots.push(View::new(cl, mem?, start..start + size, memory)?);
        }
        let mut views = roots.clone();
        for _ in 0..random.usize(1..6) {
            let (root, origin) = (random.choice(&roots).unwrap(), unit * random.usize(..UNITS));
            let (length, start) = (random.usize(64..=size - origin), root.span.start + origin);
            let mem = root.mem.sub_buffer(0, origin, length)?;
            views.push(View::new(cl, mem, start..start + length, root.svm(origin, length))?);
        }
        cl.queue.finish().map(|()| Self { model, roots, views })
    }

    /// Two views that do not overlap.
    pub fn pair(&self, random: &mut Rng) -> [View; 2] {
        let first = random.choice(&self.views).unwrap();
        let apart: Vec<_> = self.views.iter().filter(|view| !view.overlaps(&first.span)).collect();
        [first, random.choice(apart).expect("there is a second root buffer")].map(View::clone)
    }

    pub fn root_of(&self, view: &View) -> View {
        self.roots.iter().find(|root| root.overlaps(&view.span)).expect("every view has a root").clone()
    }
}

/// How many elements of a width, and the first of them in each view.
pub fn stretch(random: &mut Rng, pair: [&View; 2], width: usize) -> (usize, [usize; 2]) {
    let room = pair.map(|view| view.span.len() / width);
    let count = random.usize(1..=room[0].min(room[1]));
    (count, room.map(|room| random.usize(..=room - count)))
}
