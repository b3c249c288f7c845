//! What a module says about its ids before it defines them.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::{
    AddressingModel, Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, LinkageType,
    MemoryModel,
};

use super::words::{Id, Instruction};
use crate::Result;
use crate::builtins::Rounding;
use crate::error::ensure;
use crate::ir::Spv;
use crate::read::entry::{size_attribute, vector_hint};

#[derive(Clone, Default)]
pub struct Decorations {
    pub name: Option<Rc<str>>,
    pub linkage: Option<(Rc<str>, LinkageType)>,
    pub built_in: Option<u32>,
    pub specialisation: Option<u32>,
    pub align: Option<u32>,
    pub rounding: Option<Rounding>,
    pub saturated: bool,
    pub packed: bool,
    pub constant: bool,
    pub by_value: bool,
}

#[derive(Default)]
pub struct Modes {
    pub attributes: Vec<String>,
    pub required_local_size: Option<[u32; 3]>,
    /// The same as ids of constants.
    pub required_local_size_ids: Option<[Id; 3]>,
    pub sub_group_size: Option<u32>,
    pub is_initialiser: bool,
}

#[derive(Default)]
pub struct Annotations {
    decorations: FxHashMap<Id, Decorations>,
    pub entry_points: Vec<(Id, String)>,
    pub modes: FxHashMap<Id, Modes>,
    /// The name of each imported set of instructions.
    pub imports: FxHashMap<Id, String>,
}

pub fn rounding_mode(word: u32) -> Option<Rounding> {
    [Rounding::NearestEven, Rounding::Zero, Rounding::Up, Rounding::Down].get(word as usize).copied()
}

impl Annotations {
    pub fn read(instructions: &[Instruction]) -> Result<Self> {
        let mut this = Self::default();
        let mut has_memory_model = false;
        for &instruction in instructions {
            has_memory_model |= instruction.op == Spv::MemoryModel;
            this.add(instruction).map_err(|error| error.within(format_args!("Op{:?}", instruction.op)))?;
        }
        ensure!(has_memory_model, Malformed, "the module has no OpMemoryModel");
        Ok(this)
    }

    pub fn of(&self, id: Id) -> Decorations {
        self.decorations.get(&id).cloned().unwrap_or_default()
    }

    fn add(&mut self, mut inst: Instruction) -> Result<()> {
        match inst.op {
            Spv::MemoryModel => {
                let is_opencl =
                    inst.words()? == [AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32];
                ensure!(is_opencl, Unsupported, "a module that is not for OpenCL with 64-bit addresses");
            }
            Spv::EntryPoint => {
                ensure!(
                    inst.word()? == ExecutionModel::Kernel as u32,
                    Unsupported,
                    "an entry point that is not a kernel"
                );
                self.entry_points.push((inst.word()?, inst.string()?));
            }
            Spv::ExtInstImport => _ = self.imports.insert(inst.word()?, inst.string()?),
            Spv::ExecutionMode | Spv::ExecutionModeId => {
                self.modes.entry(inst.word()?).or_default().add(inst)?
            }
            Spv::Name => {
                let decorations = self.decorations.entry(inst.word()?).or_default();
                decorations.name = Some(inst.string()?.into());
            }
            Spv::Decorate => self.decorations.entry(inst.word()?).or_default().add(inst)?,
            Spv::GroupDecorate => {
                let group = self.of(inst.word()?);
                inst.rest.iter().for_each(|&id| self.decorations.entry(id).or_default().merge(&group));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Decorations {
    fn add(&mut self, mut inst: Instruction) -> Result<()> {
        match Decoration::from_u32(inst.word()?) {
            Some(Decoration::BuiltIn) => self.built_in = Some(inst.word()?),
            Some(Decoration::SpecId) => self.specialisation = Some(inst.word()?),
            Some(Decoration::Alignment) => {
                self.align = Some(inst.word()?).filter(|align| align.is_power_of_two())
            }
            Some(Decoration::FPRoundingMode) => self.rounding = rounding_mode(inst.word()?),
            Some(Decoration::SaturatedConversion) => self.saturated = true,
            Some(Decoration::CPacked) => self.packed = true,
            Some(Decoration::Constant) => self.constant = true,
            Some(Decoration::FuncParamAttr) => {
                self.by_value |= inst.word()? == FunctionParameterAttribute::ByVal as u32
            }
            Some(Decoration::LinkageAttributes) => {
                let name = inst.string()?;
                self.linkage = LinkageType::from_u32(inst.word()?).map(|kind| (name.into(), kind));
            }
            _ => {}
        }
        Ok(())
    }

    fn merge(&mut self, group: &Self) {
        self.linkage = group.linkage.clone().or(self.linkage.take());
        self.built_in = group.built_in.or(self.built_in);
        self.align = group.align.or(self.align);
        self.rounding = group.rounding.or(self.rounding);
        self.saturated |= group.saturated;
        self.packed |= group.packed;
        self.constant |= group.constant;
        self.by_value |= group.by_value;
    }
}

impl Modes {
    fn add(&mut self, mut inst: Instruction) -> Result<()> {
        match ExecutionMode::from_u32(inst.word()?) {
            Some(ExecutionMode::LocalSize) => self.required_local_size = Some(inst.words()?),
            Some(ExecutionMode::LocalSizeId) => self.required_local_size_ids = Some(inst.words()?),
            Some(ExecutionMode::SubgroupSize) => self.sub_group_size = Some(inst.word()?),
            Some(ExecutionMode::Initializer) => self.is_initialiser = true,
            Some(ExecutionMode::LocalSizeHint) => {
                self.attributes.push(size_attribute("work_group_size_hint", inst.words()?))
            }
            Some(ExecutionMode::VecTypeHint) => {
                let hint = inst.word()? as usize;
                let scalar = ["char", "short", "int", "long", "half", "float", "double"].get(hint & 0xffff);
                self.attributes.extend(scalar.map(|scalar| vector_hint(scalar, hint >> 16)));
            }
            _ => {}
        }
        Ok(())
    }
}
