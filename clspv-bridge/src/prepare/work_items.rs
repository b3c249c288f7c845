//! Writes the work-item functions in terms of Vulkan's ids, which start at zero in each region, and inputs.
//!
//! clspv's own versions cut offsets and sizes to 32 bits, and reserve push constants for every kernel of a
//! program if one of them needs it.

use kernel_interface::Target;

use crate::ir::{Code, Module, Type, Value, syntax};
use crate::marker::InputKind;

const GROUP_COUNT: &str = "@_Z14get_num_groupsj";

pub fn run(module: &mut Module, target: &Target) {
    module.expand_calls(|code, _, call| {
        let (name, _) = syntax::demangle(call.callee)?;
        let mut range = Range { code, target };
        match (name, call.values()?.as_slice()) {
            ("get_global_id", [axis]) => range.on_axis(axis, 0, Range::global_id),
            ("get_group_id", [axis]) => range.on_axis(axis, 0, Range::group_id),
            ("get_global_offset", [axis]) => range.input_on_axis(axis, 0, InputKind::GlobalOffset),
            ("get_global_size", [axis]) => range.input_on_axis(axis, 1, InputKind::GlobalSize),
            ("get_num_groups", [axis]) => range.input_on_axis(axis, 1, InputKind::GroupCount),
            ("get_enqueued_local_size", [axis]) => range.input_on_axis(axis, 1, InputKind::EnqueuedLocalSize),
            ("get_work_dim", []) => Some(InputKind::WorkDim.of(0).read(code, 32)),
            ("get_global_linear_id", []) => Some(range.global_linear_id()),
            ("get_max_sub_group_size", []) => Some(Value::int(32, target.sub_groups?.size)),
            ("get_enqueued_num_sub_groups", []) => Some(range.enqueued_sub_groups(target.sub_groups?.size)),
            _ => None,
        }
    });
}

struct Range<'a> {
    code: &'a mut Code,
    target: &'a Target,
}

impl Range<'_> {
    /// `value` on the axis that `axis` names, or `beyond` if it names none.
    fn on_axis(
        &mut self,
        axis: &Value,
        beyond: u32,
        value: impl Fn(&mut Self, u32) -> Value,
    ) -> Option<Value> {
        if let Ok(axis @ 0..3) = axis.text.parse() {
            return Some(value(self, axis));
        }
        Some((0..3).fold(Value::int(self.target.address_bits, beyond), |otherwise, candidate| {
            let (chosen, value) = (self.code.compare("icmp eq", axis, candidate), value(self, candidate));
            self.code.select(&chosen, &value, &otherwise)
        }))
    }

    fn input_on_axis(&mut self, axis: &Value, beyond: u32, kind: InputKind) -> Option<Value> {
        self.on_axis(axis, beyond, |range, axis| range.input(kind, axis))
    }

    /// As a `size_t`.
    fn input(&mut self, kind: InputKind, axis: u32) -> Value {
        // All range values together must fit in the 128 bytes that every device has.
        let roomy = self.target.max_push_constant_bytes >= 256;
        let bits = match kind {
            InputKind::EnqueuedLocalSize => 32,
            InputKind::GroupCount | InputKind::RegionGroupOffset if !roomy => 32,
            _ => self.target.address_bits,
        };
        let value = kind.of(axis).read(self.code, bits);
        let value = self.code.resize(&value, self.target.address_bits);
        // A plain launch has no offsets, and only Vulkan knows the size of one that is indirect.
        let when_plain = match kind {
            InputKind::EnqueuedLocalSize => return value,
            InputKind::GroupCount => self.vulkan(GROUP_COUNT, axis),
            InputKind::GlobalSize => {
                let [groups, side] = [GROUP_COUNT, "@_Z14get_local_sizej"].map(|name| {
                    let value = self.vulkan(name, axis);
                    self.code.resize(&value, 32)
                });
                let size = self.code.binary("mul", &groups, side.text);
                self.code.resize(&size, self.target.address_bits)
            }
            InputKind::RegionOffset | InputKind::GlobalOffset | InputKind::RegionGroupOffset => {
                Value::new(&value.ty, 0)
            }
            other => unreachable!("{other:?} has no axis"),
        };
        let flag = InputKind::IsPlain.of(0).read(self.code, 32);
        let is_plain = self.code.compare("icmp ne", &flag, 0);
        self.code.select(&is_plain, &when_plain, &value)
    }

    /// clspv's own work-item function, which is a Vulkan built-in.
    fn vulkan(&mut self, function: &str, axis: u32) -> Value {
        let size_t = Type::Int(self.target.address_bits);
        self.code.call(&size_t, function, &[Value::int(32, axis)], "nounwind willreturn memory(none)")
    }

    fn offset_id(&mut self, vulkan_id: &str, offset: InputKind, axis: u32) -> Value {
        let (id, offset) = (self.vulkan(vulkan_id, axis), self.input(offset, axis));
        self.code.binary("add", &id, offset.text)
    }

    fn global_id(&mut self, axis: u32) -> Value {
        self.offset_id("@_Z13get_global_idj", InputKind::RegionOffset, axis)
    }

    fn group_id(&mut self, axis: u32) -> Value {
        self.offset_id("@_Z12get_group_idj", InputKind::RegionGroupOffset, axis)
    }

    fn global_linear_id(&mut self) -> Value {
        (0..3).rev().fold(Value::int(self.target.address_bits, 0), |slower, axis| {
            let (id, offset) = (self.global_id(axis), self.input(InputKind::GlobalOffset, axis));
            let (size, id) =
                (self.input(InputKind::GlobalSize, axis), self.code.binary("sub", &id, offset.text));
            let start = self.code.binary("mul", &slower, size.text);
            self.code.binary("add", &start, id.text)
        })
    }

    fn enqueued_sub_groups(&mut self, size: u32) -> Value {
        let items = (0..3).fold(Value::int(32, 1), |items, axis| {
            let side = InputKind::EnqueuedLocalSize.of(axis).read(self.code, 32);
            self.code.binary("mul", &items, side.text)
        });
        let rounded_up = self.code.binary("add", &items, size.saturating_sub(1));
        self.code.binary("udiv", &rounded_up, size)
    }
}
