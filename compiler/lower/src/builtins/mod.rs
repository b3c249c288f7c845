//! OpenCL C's built-in functions, by name. Both readers come here.

mod atomic;
mod clock;
mod convert;
mod dot_product;
mod float;
mod group;
mod image;
mod integer;
mod intel;
mod mangling;
mod memory;
mod ptx;
mod relational;
mod work_item;

use kernel_interface::Target;

pub use atomic::{Order, atomic, fence_of_flags, ordered_fence};
pub use convert::{Conversion, Rounding};
pub use float::{call_maths, divide};
pub use group::{Combiner, SCRATCH_NAME, scratch_bytes};
pub use integer::{leading_zeros, multiply_high, remainder};
pub use mangling::expand_symbol;
pub use memory::{load_lanes, store_lanes};
pub use ptx::inline_assembly;
pub use relational::pick;

use crate::Result;
use crate::error::{ensure, error};
use crate::ir::{Builder, Module, Space, Type, Value};

/// What a reader shares with the built-ins that it expands.
pub struct Context<'a> {
    pub module: &'a mut Module,
    pub target: &'a Target,
    /// Within the device library, where a maths function means the device's own instruction.
    pub bare_maths: bool,
}

#[derive(Clone, Default)]
pub struct Argument {
    pub lanes: Vec<Value>,
    /// Where it points, if it is a pointer.
    pub space: Space,
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self { lanes: vec![value], space: Space::Private }
    }
}

#[derive(Clone)]
pub struct Call<'a> {
    pub name: &'a str,
    pub args: Vec<Argument>,
    /// Of the first argument, or of what it points to.
    pub signed: bool,
    pub second_signed: bool,
    /// The size of what the first argument points to.
    pub pointee_bytes: u64,
    pub result: Type,
    pub result_lanes: usize,
}

/// `None` where the name is not one of this family.
type Expansion = Result<Option<Vec<Value>>>;

/// Gives the lanes of the result, or `None` if no built-in has this name.
pub fn expand(context: &mut Context, b: &Builder, call: &Call) -> Expansion {
    type Family = fn(&mut Context, &Builder, &Call) -> Expansion;
    const FAMILIES: [Family; 12] = [
        work_item::expand,
        dot_product::expand,
        integer::expand,
        relational::expand,
        convert::expand,
        memory::expand,
        atomic::expand,
        group::expand,
        intel::expand,
        clock::expand,
        image::expand,
        float::expand,
    ];
    for family in FAMILIES {
        if let Some(lanes) = family(context, b, call)? {
            return Ok(Some(lanes));
        }
    }
    Ok(None)
}

impl<'a> Call<'a> {
    pub fn new(name: &'a str, args: Vec<Argument>, result: Type, result_lanes: usize) -> Self {
        Self { name, args, signed: false, second_signed: false, pointee_bytes: 1, result, result_lanes }
    }

    fn arg(&self, index: usize) -> Result<&Argument> {
        let found = self.args.get(index).filter(|arg| !arg.lanes.is_empty());
        found.ok_or_else(|| error!(Malformed, "`{}` lacks its argument {}", self.name, index + 1))
    }

    fn lanes(&self, index: usize) -> Result<&[Value]> {
        Ok(&self.arg(index)?.lanes)
    }

    fn scalar(&self, index: usize) -> Result<Value> {
        Ok(self.lanes(index)?[0])
    }

    fn first_type(&self, b: &Builder) -> Type {
        self.scalar(0).map_or(Type::Void, |first| b.ty(first))
    }

    /// For each lane, the first `count` arguments. A scalar stands for a vector of copies.
    fn by_lane(&self, count: usize) -> Result<Vec<Vec<Value>>> {
        let args = (0..count).map(|index| self.lanes(index)).collect::<Result<Vec<_>>>()?;
        let width = args.iter().map(|lanes| lanes.len()).max().unwrap_or(1);
        let fit = args.iter().all(|lanes| lanes.len() == width || lanes.len() == 1);
        ensure!(fit, Malformed, "the arguments of `{}` differ in width", self.name);
        Ok((0..width).map(|lane| args.iter().map(|lanes| lanes[lane % lanes.len()]).collect()).collect())
    }

    fn map<const N: usize>(&self, mut each: impl FnMut([Value; N]) -> Value) -> Expansion {
        let lanes = self.by_lane(N)?;
        Ok(Some(lanes.iter().map(|args| each(std::array::from_fn(|index| args[index]))).collect()))
    }
}

fn one(value: Value) -> Expansion {
    Ok(Some(vec![value]))
}

fn nothing() -> Expansion {
    Ok(Some(Vec::new()))
}
