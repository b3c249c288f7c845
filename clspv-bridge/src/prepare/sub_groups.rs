//! Writes the sub-group functions, of which clspv has only some, as markers for SPIR-V's group instructions.

use device_library::mangling;
use kernel_interface::Target;
use rspirv::spirv::{GroupOperation, Op};

use crate::ir::{Code, Module, Type, Value, first_type, syntax};
use crate::marker::{CONVERGENT, Marker, NO_GROUP_OPERATION, PURE};

pub fn run(module: &mut Module, target: &Target) {
    let Some(groups) = target.sub_groups else { return };
    module.expand_calls(|code, _, call| {
        let (name, codes) = syntax::demangle(call.callee)?;
        let mut group = Group { code, size: groups.size, address_bits: target.address_bits };
        match name.strip_prefix("sub_group_") {
            Some(name) => group.function(name, codes, &first_type(call.lead)?.0, &call.values()?),
            None => group.query(name.strip_prefix("get_sub_group_")?),
        }
    });
}

struct Group<'a> {
    code: &'a mut Code,
    size: u32,
    address_bits: u32,
}

impl Group<'_> {
    fn emit(
        &mut self,
        op: Op,
        operation: Option<GroupOperation>,
        returns: &Type,
        operands: &[Value],
    ) -> Value {
        let head = [op as u32, operation.map_or(NO_GROUP_OPERATION, |it| it as u32)]
            .map(|word| Value::int(32, word));
        Marker::Group.call(self.code, returns, &[&head, operands].concat(), CONVERGENT)
    }

    /// For an instruction that gives a truth, which OpenCL C has as an `int`.
    fn test(&mut self, op: Op, operation: Option<GroupOperation>, operands: &[Value]) -> Value {
        let truth = self.emit(op, operation, &Type::Int(1), operands);
        self.code.resize(&truth, 32)
    }

    /// Moves a value between work-items, lane by lane.
    fn exchange(&mut self, op: Op, value: &Value, rest: &[Value]) -> Value {
        let lanes = self.code.lanes_of(value).into_iter();
        let lanes: Vec<_> =
            lanes.map(|lane| self.emit(op, None, &lane.ty.clone(), &[&[lane], rest].concat())).collect();
        self.code.gather(&lanes)
    }

    fn local_id(&mut self) -> Value {
        self.code.call(&Type::Int(32), "@_Z22get_sub_group_local_idv", &[], PURE)
    }

    fn query(&mut self, name: &str) -> Option<Value> {
        let test = match name {
            "size" => return Some(self.own_size()),
            "eq_mask" => "icmp eq",
            "ge_mask" => "icmp ule",
            "gt_mask" => "icmp ult",
            "le_mask" => "icmp uge",
            "lt_mask" => "icmp ugt",
            _ => return None,
        };
        let id = self.local_id();
        let word = |first: u32| {
            (first..self.size.min(first + 32)).fold(Value::int(32, 0), |word, other| {
                let set = self.code.compare(test, &id, other);
                let bit = self.code.select(&set, &Value::int(32, 1i32 << (other % 32)), &Value::int(32, 0));
                self.code.binary("or", &word, bit.text)
            })
        };
        let words = [0, 32, 64, 96].map(word);
        Some(self.code.gather(&words))
    }

    /// Vulkan's size counts work-items that the last sub-group of a group may lack.
    fn own_size(&mut self) -> Value {
        let (word, size_t) = (Type::Int(32), Type::Int(self.address_bits));
        let items = (0..3).fold(Value::int(32, 1), |items, axis| {
            let side = self.code.call(&size_t, "@_Z14get_local_sizej", &[Value::int(32, axis)], PURE);
            let side = self.code.resize(&side, 32);
            self.code.binary("mul", &items, side.text)
        });
        let id = self.code.call(&word, "@_Z16get_sub_group_idv", &[], PURE);
        let earlier = self.code.binary("mul", &id, self.size);
        let left = self.code.binary("sub", &items, earlier.text);
        let is_last = self.code.compare("icmp ult", &left, self.size);
        self.code.select(&is_last, &left, &Value::int(32, self.size))
    }

    fn function(&mut self, name: &str, codes: &str, returns: &Type, arguments: &[Value]) -> Option<Value> {
        use GroupOperation::{ExclusiveScan, InclusiveScan, Reduce};
        let word = Type::Int(32);
        let mut count =
            |operation| Some(self.emit(Op::GroupNonUniformBallotBitCount, Some(operation), &word, arguments));
        Some(match (name.trim_start_matches("non_uniform_"), arguments) {
            ("ballot_bit_count", _) => count(Reduce)?,
            ("ballot_inclusive_scan", _) => count(InclusiveScan)?,
            ("ballot_exclusive_scan", _) => count(ExclusiveScan)?,
            ("ballot_find_lsb", _) => self.emit(Op::GroupNonUniformBallotFindLSB, None, &word, arguments),
            ("ballot_find_msb", _) => self.emit(Op::GroupNonUniformBallotFindMSB, None, &word, arguments),
            ("ballot_bit_extract", _) => self.test(Op::GroupNonUniformBallotBitExtract, None, arguments),
            ("inverse_ballot", [mask]) => {
                let operands = [mask.clone(), self.local_id()];
                self.test(Op::GroupNonUniformBallotBitExtract, None, &operands)
            }
            ("elect", []) => self.test(Op::GroupNonUniformElect, None, &[]),
            ("all_equal", _) => self.test(Op::GroupNonUniformAllEqual, None, arguments),
            (vote @ ("all" | "any" | "ballot"), [value]) => {
                let truth = [self.code.compare("icmp ne", value, 0)];
                match vote {
                    "all" => self.test(Op::GroupNonUniformAll, None, &truth),
                    "any" => self.test(Op::GroupNonUniformAny, None, &truth),
                    _ => self.emit(Op::GroupNonUniformBallot, None, returns, &truth),
                }
            }
            ("broadcast", [value, rest @ ..]) => self.exchange(Op::GroupNonUniformBroadcast, value, rest),
            ("broadcast_first", [value]) => self.exchange(Op::GroupNonUniformBroadcastFirst, value, &[]),
            ("shuffle", [value, rest @ ..]) => self.exchange(Op::GroupNonUniformShuffle, value, rest),
            ("shuffle_xor", [value, rest @ ..]) => self.exchange(Op::GroupNonUniformShuffleXor, value, rest),
            ("shuffle_up", [value, rest @ ..]) => self.exchange(Op::GroupNonUniformShuffleUp, value, rest),
            ("shuffle_down", [value, rest @ ..]) => {
                self.exchange(Op::GroupNonUniformShuffleDown, value, rest)
            }
            (name, _) => self.combine(name, mangling::parameters(codes).next()??.is_signed(), arguments)?,
        })
    }

    /// A reduction or a scan.
    fn combine(&mut self, name: &str, signed: bool, arguments: &[Value]) -> Option<Value> {
        let (operation, operator) = [
            ("reduce_", GroupOperation::Reduce),
            ("scan_inclusive_", GroupOperation::InclusiveScan),
            ("scan_exclusive_", GroupOperation::ExclusiveScan),
            ("clustered_reduce_", GroupOperation::ClusteredReduce),
        ]
        .into_iter()
        .find_map(|(start, operation)| Some((operation, name.strip_prefix(start)?)))?;
        let (value, cluster) = arguments.split_first()?;
        let op = match (operator, matches!(value.ty, Type::Float(_)), signed) {
            ("add", true, _) => Op::GroupNonUniformFAdd,
            ("add", ..) => Op::GroupNonUniformIAdd,
            ("mul", true, _) => Op::GroupNonUniformFMul,
            ("mul", ..) => Op::GroupNonUniformIMul,
            ("min", true, _) => Op::GroupNonUniformFMin,
            ("min", _, true) => Op::GroupNonUniformSMin,
            ("min", ..) => Op::GroupNonUniformUMin,
            ("max", true, _) => Op::GroupNonUniformFMax,
            ("max", _, true) => Op::GroupNonUniformSMax,
            ("max", ..) => Op::GroupNonUniformUMax,
            ("and", ..) => Op::GroupNonUniformBitwiseAnd,
            ("or", ..) => Op::GroupNonUniformBitwiseOr,
            ("xor", ..) => Op::GroupNonUniformBitwiseXor,
            ("logical_and", ..) => Op::GroupNonUniformLogicalAnd,
            ("logical_or", ..) => Op::GroupNonUniformLogicalOr,
            ("logical_xor", ..) => Op::GroupNonUniformLogicalXor,
            _ => return None,
        };
        if !operator.starts_with("logical") {
            return Some(self.emit(op, Some(operation), &value.ty, arguments));
        }
        let truth = self.code.compare("icmp ne", value, 0);
        Some(self.test(op, Some(operation), &[&[truth], cluster].concat()))
    }
}
