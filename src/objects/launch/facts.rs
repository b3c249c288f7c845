//! What is true of a launch, for choosing among a kernel's special pipelines.

use std::sync::Arc;

use kernel_interface::{BufferFact, Fact, Facts};

use super::{Binder, Bound};
use crate::objects::range::LARGEST_PLAIN_SIZE;
use crate::objects::{NdRange, Value};
use crate::schedule::{Access, Command, Resource};

impl Binder<'_> {
    /// Every argument is bound by now, and every access declared.
    pub(super) fn choose_pipeline(&mut self, command: &mut Command, range: &NdRange, most: [u32; 3]) {
        let Some(variants) = self.code.loaded.variants(self.code.index) else { return };
        let count = |axis: usize| (range.global[axis] / range.local[axis]) as u32;
        let is_plain = |axis: usize| {
            let global = range.global[axis];
            range.offset[axis] == 0
                && global <= LARGEST_PLAIN_SIZE
                && count(axis) <= most[axis]
                && u64::from(count(axis)) * range.local[axis] == global
        };
        if !(0..3).all(is_plain) {
            return;
        }
        let group_count = [0, 1, 2].map(|axis| self.launch.groups.is_none().then(|| count(axis)));
        let (work_dim, local_size) = (range.dimensions, range.local.map(|size| size as u32));
        let hold = |facts: &Facts| {
            let holds = |(index, &fact): (usize, &Fact)| {
                fact == Fact::Unknown || fact.shared_with(self.fact(index)) == fact
            };
            (facts.work_dim, facts.local_size) == (work_dim, local_size)
                && (0..3)
                    .all(|axis| facts.group_count[axis].is_none_or(|count| Some(count) == group_count[axis]))
                && facts.arguments.iter().enumerate().all(holds)
        };
        let observe = || {
            let arguments = (0..self.arguments.len()).map(|index| self.fact(index)).collect();
            Facts { work_dim, local_size, group_count, arguments }
        };
        if let Some(variant) = variants.choose(command, hold, observe) {
            (self.interface, self.launch.kernel) = (&variant.interface, variant.kernel.clone());
            self.merged_groups = variant.merged_groups;
        }
    }

    fn fact(&self, argument: usize) -> Fact {
        match (&self.arguments[argument], self.bound[argument]) {
            (_, Bound::Buffer(access, inside)) => Fact::Buffer(self.buffer_fact(access, inside)),
            (&Value::Local(bytes), _) => Fact::LocalBytes(bytes),
            (Value::Bytes(bytes), _) if bytes.len() <= 8 => {
                Fact::Scalar(bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            }
            // Nothing may be reached through it.
            (Value::Null, _) => Fact::Buffer(BufferFact { is_apart: true, is_small: true, is_aligned: true }),
            _ => Fact::Unknown,
        }
    }

    fn buffer_fact(&self, index: usize, inside: u64) -> BufferFact {
        let accesses = &self.launch.accesses;
        let own = &accesses[index];
        let Resource::Buffer(buffer) = &own.resource else { return BufferFact::default() };
        let clashes = |(other_index, other): (usize, &Access)| {
            other_index != index
                && (own.writes || other.writes)
                && matches!(&other.resource, Resource::Buffer(it) if Arc::ptr_eq(it, buffer))
                && own.bytes.start < other.bytes.end
                && other.bytes.start < own.bytes.end
        };
        // An address that the context does not know may lead anywhere.
        let is_stray =
            |(value, bound): (&Value, &Bound)| matches!((value, bound), (Value::Address(1..), Bound::Plain));
        BufferFact {
            is_apart: !accesses.iter().enumerate().any(clashes)
                && !self.arguments.iter().zip(&self.bound).any(is_stray),
            is_small: own.bytes.end - own.bytes.start <= BufferFact::SMALL_BYTES,
            is_aligned: (own.bytes.start + inside).is_multiple_of(16),
        }
    }
}
