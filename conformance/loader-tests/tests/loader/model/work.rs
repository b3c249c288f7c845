//! Work that stays on the device, as data: it can be enqueued or recorded, and applied to the model any number of times.

use fastrand::Rng;

use super::memory::{View, stretch};
use super::order::{Slot, Use};
use crate::harness::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Stamp,
    Fold,
    Trade,
    Fill,
    Copy,
}

/// How a command is told of its memory.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Buffer,
    Pointer,
    /// For launches: a pointer to where the pointer is stored.
    Stored,
}

const GROUP: usize = 32;

/// Stamp, fold and trade: the type of the second array, and the body. Each works on `count` words, from a starting
/// word in each array.
///
/// They are separate programs because validation takes a binding for written if any kernel of its module writes it.
const KERNELS: [(Option<&str>, &str); 3] = [
    (None, "a[at + i] = a[at + i] * 3 + salt;"),
    (Some("const uint"), "a[at + i] = a[at + i] * 3 + b[from + i] + salt;"),
    (Some("uint"), "uint old = a[at + i]; a[at + i] = b[from + i]; b[from + i] = old + salt;"),
];

/// What all the programs share.
pub struct Tools<'a> {
    pub cl: &'a Cl,
    /// Those of `KERNELS` and then, with SVM, the same through stored pointers.
    kernels: Vec<Kernel>,
    /// Word `n` holds `n`, for indirect launches.
    counting: Option<Mem>,
}

impl<'a> Tools<'a> {
    pub fn new(cl: &'a Cl) -> Result<Self> {
        let mut kernels = Vec::new();
        let stored = cl.has_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER)?.then_some(("const global *", "*"));
        for (indirection, follow) in [("", "")].into_iter().chain(stored) {
            for (second, body) in KERNELS {
                let (parameters, b) = second.map_or(Default::default(), |word| {
                    (
                        format!(", global {word} *{indirection} y, uint from"),
                        format!("global {word} *b = {follow}y;"),
                    )
                });
                kernels.push(cl.kernel_3_0(&format!(
                    "kernel void k(uint count, uint salt, global uint *{indirection} x, uint at{parameters}) {{
                        uint i = get_global_id(0);
                        global uint *a = {follow}x; {b}
                        if (i < count) {{ {body} }}
                    }}"
                ))?);
            }
        }
        let indirect = cl.device.supports("cl_vulcl_indirect_dispatch")?;
        let counting = indirect.then(|| cl.buffer(&table(256, |n| n as u32))).transpose()?;
        Ok(Self { cl, kernels, counting })
    }
}

#[derive(Clone, Debug)]
pub struct Work {
    kind: Kind,
    route: Route,
    indirect: bool,
    pair: [View; 2],
    /// The bytes of an element, how many there are, and the first in each view.
    width: usize,
    count: usize,
    starts: [usize; 2],
    pub salt: u32,
}

impl Work {
    pub fn random(random: &mut Rng, pair: [&View; 2]) -> Self {
        use Kind::*;
        let kind = random.choice([Stamp, Fold, Fold, Trade, Fill, Copy]).unwrap();
        let (width, routes) = match kind {
            Fill => (1 << random.u8(..7), 2),
            Copy => (1 << random.u8(..3), 2),
            _ => (4, 3),
        };
        let touched = if matches!(kind, Stamp | Fill) { 1 } else { 2 };
        let routes = if pair[..touched].iter().all(|view| view.shared.is_some()) { routes } else { 1 };
        let route = [Route::Buffer, Route::Pointer, Route::Stored][random.usize(..routes)];
        let ((count, starts), indirect) = (stretch(random, pair, width), random.u8(..4) == 0);
        Self {
            kind,
            route,
            indirect,
            pair: pair.map(View::clone),
            width,
            count,
            starts,
            salt: random.u32(..),
        }
    }

    pub fn uses(&self) -> Vec<(&View, Use)> {
        let second = match self.kind {
            Kind::Stamp | Kind::Fill => None,
            Kind::Fold | Kind::Copy => Some(Use::Reads),
            Kind::Trade => Some(Use::Writes),
        };
        self.pair.iter().zip([Use::Writes].into_iter().chain(second)).collect()
    }

    pub fn is_launch(&self) -> bool {
        !matches!(self.kind, Kind::Fill | Kind::Copy)
    }

    pub fn apply(&self, model: &mut [u8]) {
        let ([to, from], size) =
            ([0, 1].map(|side| self.pair[side].span.start + self.offset(side)), self.size());
        match self.kind {
            Kind::Fill => return model[to..to + size].copy_from_slice(&self.pattern().repeat(self.count)),
            Kind::Copy => return model.copy_within(from..from + size, to),
            _ => {}
        }
        for at in (0..size).step_by(4).map(|step| [to + step, from + step]) {
            let [a, b] = at.map(|at| bytemuck::pod_read_unaligned::<u32>(&model[at..at + 4]));
            let new = match self.kind {
                Kind::Stamp => [advanced(a, [self.salt]), b],
                Kind::Fold => [advanced(a, [b.wrapping_add(self.salt)]), b],
                _ => [b, a.wrapping_add(self.salt)],
            };
            at.into_iter()
                .zip(new)
                .for_each(|(at, word)| model[at..at + 4].copy_from_slice(&word.to_ne_bytes()));
        }
    }

    fn size(&self) -> usize {
        self.count * self.width
    }

    fn offset(&self, side: usize) -> usize {
        self.starts[side] * self.width
    }

    fn pattern(&self) -> Vec<u8> {
        noise(self.salt.into(), self.width)
    }

    fn svm(&self, side: usize) -> Svm<u8> {
        self.pair[side].svm(self.offset(side), self.size()).expect("the route was chosen for SVM")
    }

    fn kernel<'a>(&self, tools: &'a Tools) -> Result<&'a Kernel> {
        let kernel =
            &tools.kernels[self.kind as usize + if self.route == Route::Stored { KERNELS.len() } else { 0 }];
        kernel.with(&[&(self.count as u32), &self.salt])?;
        let mut reached = Vec::new();
        for ((view, _), (index, start)) in self.uses().into_iter().zip([2, 4].into_iter().zip(self.starts)) {
            let memory: &dyn Arg = match (self.route, &view.shared) {
                (Route::Pointer, Some(shared)) => &shared.memory,
                (Route::Stored, Some(shared)) => {
                    reached.push(shared.memory.address());
                    &shared.stored_pointer
                }
                _ => &view.mem,
            };
            kernel.set_arg(index, memory).and(kernel.set_arg(index + 1, &(start as u32)))?;
        }
        if self.route == Route::Stored {
            kernel.set_exec_info(CL_KERNEL_EXEC_INFO_SVM_PTRS, &reached)?;
        }
        Ok(kernel)
    }

    fn range(&self) -> Range<1> {
        Range::new([self.count.next_multiple_of(GROUP)]).local([GROUP])
    }

    fn groups<'a>(&self, tools: &'a Tools) -> Option<Groups<'a, 1>> {
        let counting = tools.counting.as_ref().filter(|_| self.indirect)?;
        Some(Groups::at(counting, 4 * self.count.div_ceil(GROUP), [GROUP]))
    }
}

/// A queue and a command buffer take the same commands, but for what an indirect launch on a queue also needs.
macro_rules! issue {
    ($work:ident, $tools:ident, $to:ident $(, $extensions:expr)?) => {{
        let [first, second] = $work.pair.each_ref().map(|view| &view.mem);
        match ($work.kind, $work.route, $work.groups($tools)) {
            (Kind::Fill, Route::Buffer, _) => $to.fill(first, &$work.pattern(), $work.offset(0), $work.size()),
            (Kind::Fill, ..) => $to.svm_fill(&$work.svm(0), &$work.pattern()),
            (Kind::Copy, Route::Buffer, _) => $to.copy(second, $work.offset(1), first, $work.offset(0), $work.size()),
            (Kind::Copy, ..) => $to.svm_copy(&$work.svm(1), &$work.svm(0)),
            (.., Some(groups)) => $to.launch_indirect($($extensions,)? $work.kernel($tools)?, groups),
            (.., None) => $to.launch($work.kernel($tools)?, $work.range()),
        }
    }};
}

impl Work {
    pub fn enqueue(&self, tools: &Tools, slot: &Slot) -> Result<Option<Event>> {
        issue!(self, tools, slot, &tools.cl.extensions)
    }

    pub fn record(&self, tools: &Tools, recorder: Recorder) -> Result<Command> {
        issue!(self, tools, recorder)
    }
}
