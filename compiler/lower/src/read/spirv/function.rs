//! A function's blocks, phis and calls.

use spirv::LoopControl;

use super::Reader;
use super::operands::Scope;
use super::words::{Id, Instruction};
use crate::Result;
use crate::builtins::{Call, Context, expand_symbol};
use crate::error::ensure;
use crate::ir::{BlockId, Builder, ENTRY, Exit, Function, Spv, Unrolling, Value};
use crate::read::memory::Place;
use crate::read::phis::Labels;

struct BodyReader<'a, 'w> {
    scope: Scope<'a, 'w>,
    labels: Labels<Id>,
    block: BlockId,
    /// Each with its pairs of a value and a label.
    phis: Vec<(BlockId, &'w [u32])>,
}

pub fn read<'w>(
    reader: &Reader<'w>,
    context: &mut Context,
    id: Id,
    result: Id,
    body: &[Instruction<'w>],
) -> Result<Function> {
    let mut function = Function::default();
    function.results = reader.shape(result)?.types()?;
    let mut scope = Scope::new(reader, Builder::new(&mut function, ENTRY));
    for &[ty, id] in &reader.header(id)?.parameters {
        scope.define([ty, id], scope.b.add_params(ENTRY, reader.shape(ty)?.types()?))?;
        scope.b.function().check_size()?;
    }
    let mut this = BodyReader { scope, labels: Labels::new(), block: ENTRY, phis: Vec::new() };
    for &inst in body {
        this.instruction(context, inst).map_err(|error| error.within(format_args!("Op{:?}", inst.op)))?;
        this.scope.b.function().check_size()?;
    }
    let BodyReader { scope, mut labels, phis, .. } = this;
    for (phi, (block, pairs)) in phis.into_iter().enumerate() {
        for &[value, source] in pairs.as_chunks().0 {
            labels.enter_source(&scope.b, source)?;
            labels.add_incoming(&scope.b, phi, block, scope.operand(context, value)?.values);
        }
    }
    labels.finish(&scope.b)?;
    crate::read::finish(context.module, function)
}

impl<'w> BodyReader<'_, 'w> {
    fn instruction(&mut self, context: &mut Context, mut inst: Instruction<'w>) -> Result<()> {
        let scope = &mut self.scope;
        if inst.op == Spv::Label {
            self.block = self.labels.open(&scope.b, inst.word()?)?;
            return Ok(());
        }
        ensure!(self.labels.is_open(), Malformed, "an instruction outside any block");
        match inst.op {
            Spv::Branch
            | Spv::BranchConditional
            | Spv::Switch
            | Spv::Return
            | Spv::ReturnValue
            | Spv::Unreachable => {
                let exit = self.exit(context, inst)?;
                self.labels.close(&self.scope.b, exit);
                Ok(())
            }
            Spv::LoopMerge => {
                let [_, _, control] = inst.words()?;
                let control = LoopControl::from_bits_truncate(control);
                scope.b.function_mut().blocks[self.block].marks.unrolling = match control {
                    _ if control.contains(LoopControl::DONT_UNROLL) => Unrolling::Never,
                    _ if control.contains(LoopControl::UNROLL) => Unrolling::Wanted,
                    _ => Unrolling::Free,
                };
                Ok(())
            }
            Spv::SelectionMerge | Spv::LifetimeStart | Spv::LifetimeStop | Spv::AssumeTrueKHR => Ok(()),
            Spv::Store | Spv::CopyMemory | Spv::CopyMemorySized => scope.write_memory(context, inst),
            Spv::AtomicStore | Spv::AtomicFlagClear => scope.atomic(context, None, inst).map(drop),
            Spv::ControlBarrier
            | Spv::MemoryBarrier
            | Spv::GroupWaitEvents
            | Spv::ImageWrite
            | Spv::SubgroupBlockWriteINTEL
            | Spv::SubgroupImageBlockWriteINTEL => scope.effect(context, inst),
            Spv::Phi => {
                let [ty, id] = inst.words()?;
                self.phis.push((self.block, inst.rest));
                scope.define([ty, id], scope.b.add_params(self.block, scope.reader.shape(ty)?.types()?))
            }
            _ => {
                let result = inst.words()?;
                let values = match inst.op {
                    Spv::FunctionCall => scope.call_function(context, result[0], inst)?,
                    _ => scope.compute(context, result, inst)?,
                };
                scope.check(result[0], &values)?;
                context.module.spend(values.len())?;
                scope.define(result, values)
            }
        }
    }

    fn exit(&mut self, context: &mut Context, mut inst: Instruction) -> Result<Exit> {
        let scope = &self.scope;
        let mut target = |inst: &mut Instruction| inst.word().map(|label| self.labels.block(&scope.b, label));
        Ok(match inst.op {
            Spv::Branch => Exit::jump(target(&mut inst)?, Vec::new()),
            Spv::BranchConditional => {
                Exit::branch(scope.next_scalar(context, &mut inst)?, [target(&mut inst)?, target(&mut inst)?])
            }
            Spv::Switch => {
                let (selector, default) = (scope.next(context, &mut inst)?, target(&mut inst)?);
                let mut cases = Vec::new();
                while !inst.rest.is_empty() {
                    cases.push((inst.number(selector.shape.lane_bits())?, target(&mut inst)?));
                }
                Exit::switch(selector.scalar()?, default, &cases)
            }
            Spv::Return => Exit::leave(Vec::new()),
            Spv::ReturnValue => Exit::leave(scope.next(context, &mut inst)?.values),
            _ => Exit::default(),
        })
    }
}

impl Scope<'_, '_> {
    fn call_function(&self, context: &mut Context, result: Id, mut inst: Instruction) -> Result<Vec<Value>> {
        let header = self.reader.header(inst.word()?)?;
        // LLVM's back end leaves some built-ins as calls.
        if let Some(name) = &header.import {
            let result = self.reader.shape(result)?;
            let call =
                Call::new(name, self.arguments(context, inst)?, result.lane_type(), result.lane_count());
            if let Some(values) = expand_symbol(context, &self.b, call)? {
                return Ok(values);
            }
        }
        let mut values = Vec::new();
        for &parameter in &header.parameters {
            let argument = self.next(context, &mut inst)?;
            match self.reader.parameter(parameter)?.by_value {
                Some((shape, align)) => {
                    let place =
                        Place { space: argument.shape.space(), ..Place::private(argument.scalar()?, align) };
                    values.push(place.duplicate(&self.b, &shape));
                }
                None => values.extend(argument.values),
            }
        }
        ensure!(inst.rest.is_empty(), Malformed, "a call has too many arguments");
        Ok(self.b.call(header.symbol, &values, &self.reader.shape(result)?.types()?))
    }
}
