//! Gives each global its place: a variable of the kernel if it is local, else bytes of a program buffer.

use kernel_interface::{DataPointer, ProgramData};
use rustc_hash::FxHashMap;

use super::{Job, Shared};
use crate::Result;
use crate::error::ensure;
use crate::ir::{GlobalId, Input, Module, Op, Replacements, Size, Space, Type, Variable};

/// At most two buffers: one for constants and one for variables.
#[derive(Default)]
pub struct Data {
    pub buffers: Vec<ProgramData>,
    places: FxHashMap<GlobalId, (u32, u64)>,
}

pub fn run(shared: &mut Shared, job: &mut Job) -> Result<()> {
    let mut replacements = Replacements::default();
    let leaves = job.function.used_leaves();
    job.function.prepend(|b| {
        leaves.into_iter().try_for_each(|leaf| {
            let Op::Global(id) = b.inst(leaf).op else { return Ok(()) };
            let global = shared.module.globals.get(id)?;
            let address = if global.space == Space::Local {
                b.variable(Variable {
                    space: Space::Local,
                    size: Size::Bytes(global.bytes.len() as u64),
                    align: global.align,
                })
            } else {
                let (buffer, offset) = shared.data.place_with_targets(&shared.module, id)?;

                b.offset_bytes(b.input(Input::DataAddress(buffer), Type::I64), offset)
            };
            replacements.set(leaf, address);
            Ok(())
        })
    })?;
    job.function.replace_uses(&mut replacements);
    Ok(())
}

impl Data {
    /// Variables in global memory count toward the program's size, used or not. Constants wait for a use.
    pub fn new(module: &Module) -> Result<Self> {
        let mut data = Self::default();
        for id in 0..module.globals.count() as GlobalId {
            if module.globals.get(id).is_ok_and(|global| global.space == Space::Global) {
                data.place_with_targets(module, id)?;
            }
        }
        Ok(data)
    }

    /// Places a global and all that its initial value points to.
    fn place_with_targets(&mut self, module: &Module, id: GlobalId) -> Result<(u32, u64)> {
        let mut fresh = Vec::new();
        let place = self.place(module, id, &mut fresh)?;
        while let Some(id) = fresh.pop() {
            let (buffer, start) = self.places[&id];
            for pointer in &module.globals.get(id)?.pointers {
                let (data, target) = self.place(module, pointer.target, &mut fresh)?;
                let pointer =
                    DataPointer { at: start + pointer.at, data, offset: target.wrapping_add(pointer.offset) };
                self.buffers[buffer as usize].pointers.push(pointer);
            }
        }
        Ok(place)
    }

    fn place(&mut self, module: &Module, id: GlobalId, fresh: &mut Vec<GlobalId>) -> Result<(u32, u64)> {
        if let Some(&place) = self.places.get(&id) {
            return Ok(place);
        }
        let global = module.globals.get(id)?;
        ensure!(global.space != Space::Local, Malformed, "an initialiser points to local memory");
        let writable = global.space == Space::Global || !global.read_only;
        let index = self.buffers.iter().position(|buffer| buffer.writable == writable).unwrap_or_else(|| {
            self.buffers.push(ProgramData { writable, ..ProgramData::default() });
            self.buffers.len() - 1
        });
        let bytes = &mut self.buffers[index].initial;
        let start = bytes.len().next_multiple_of(global.align as usize);
        bytes.resize(start, 0);
        bytes.extend(&global.bytes);
        bytes.resize(bytes.len().max(start + 1), 0);
        self.places.insert(id, (index as u32, start as u64));
        fresh.push(id);
        Ok((index as u32, start as u64))
    }
}
