//! The types of the source, with OpenCL's layout.

use std::rc::Rc;

use crate::error::{bail, ensure, error};
use crate::ir::{Space, Type};
use crate::{Result, limits};

#[derive(Debug)]
pub struct Shape {
    pub kind: Kind,
    /// With padding: the stride in an array.
    pub size: u64,
    pub align: u64,
    /// How many scalars of the IR hold a value of this shape.
    pub scalars: u64,
    depth: u32,
}

#[derive(Debug)]
pub enum Kind {
    Void,
    /// One bit is a boolean.
    Int(u32),
    Float(Type),
    Pointer(Space),
    /// An image, a sampler or an event.
    Handle,
    Vector(Rc<Shape>, u64),
    Array(Rc<Shape>, u64),
    Struct(Vec<Member>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub shape: Rc<Shape>,
    pub offset: u64,
    pub first_scalar: u64,
}

impl Member {
    pub fn scalar_range(&self) -> std::ops::Range<usize> {
        self.first_scalar as usize..(self.first_scalar + self.shape.scalars) as usize
    }
}

/// No object is as large, and sums of such sizes do not overflow.
const LARGEST: u64 = 1 << 48;

impl Shape {
    fn new(kind: Kind, size: u64, align: u64, scalars: u64, depth: u32) -> Result<Rc<Self>> {
        ensure!(depth <= limits::NESTING, Limit, "types nested more than {} deep", limits::NESTING);
        ensure!(size < LARGEST && scalars < LARGEST, Limit, "a type of more than 2^48 bytes");
        Ok(Rc::new(Self { kind, size, align, scalars, depth }))
    }

    fn leaf(kind: Kind, size: u64, scalars: u64) -> Rc<Self> {
        Rc::new(Self { kind, size, align: size.clamp(1, 8), scalars, depth: 0 })
    }

    pub fn void() -> Rc<Self> {
        Self::leaf(Kind::Void, 0, 0)
    }

    pub fn float(ty: Type) -> Rc<Self> {
        Self::leaf(Kind::Float(ty), ty.bytes(), 1)
    }

    pub fn pointer(space: Space) -> Rc<Self> {
        Self::leaf(Kind::Pointer(space), 8, 1)
    }

    pub fn handle() -> Rc<Self> {
        Self::leaf(Kind::Handle, 8, 1)
    }

    pub fn int(bits: u32) -> Result<Rc<Self>> {
        ensure!((1..=limits::INTEGER_BITS).contains(&bits), Unsupported, "an integer of {bits} bits");
        let limbs = u64::from(bits.div_ceil(64));
        Ok(Self::leaf(Kind::Int(bits), Type::int_holding(bits).bytes() * limbs, limbs))
    }

    pub fn vector(lane: Rc<Self>, count: u64) -> Result<Rc<Self>> {
        let is_scalar = matches!(lane.kind, Kind::Int(_) | Kind::Float(_) | Kind::Pointer(_));
        ensure!(
            is_scalar && (1..=1024).contains(&count),
            Malformed,
            "a vector of {count} of {:?}",
            lane.kind
        );
        let size = (count * u64::from(lane.lane_bits())).div_ceil(8).next_power_of_two();
        let scalars = count * lane.scalars;
        Self::new(Kind::Vector(lane, count), size, size, scalars, 1)
    }

    pub fn array(element: Rc<Self>, count: u64) -> Result<Rc<Self>> {
        let Self { size, align, scalars, depth, .. } = *element;
        Self::new(
            Kind::Array(element, count),
            size.saturating_mul(count),
            align,
            scalars.saturating_mul(count),
            depth + 1,
        )
    }

    pub fn record(shapes: Vec<Rc<Self>>, packed: bool) -> Result<Rc<Self>> {
        let (mut members, mut size, mut align, mut scalars, mut depth) = (Vec::new(), 0u64, 1, 0, 0);
        for shape in shapes {
            let member_align = if packed { 1 } else { shape.align };
            let (offset, first_scalar) = (size.next_multiple_of(member_align), scalars);
            (size, scalars) = ((offset + shape.size).min(LARGEST), (scalars + shape.scalars).min(LARGEST));
            (align, depth) = (align.max(member_align), depth.max(shape.depth));
            members.push(Member { shape, offset, first_scalar });
        }
        Self::new(Kind::Struct(members), size.next_multiple_of(align), align, scalars, depth + 1)
    }

    /// A vector's element; anything else is its own lane.
    pub fn lane(&self) -> &Self {
        if let Kind::Vector(lane, _) = &self.kind { lane } else { self }
    }

    pub fn lane_count(&self) -> usize {
        if let Kind::Vector(_, count) = self.kind { count as usize } else { 1 }
    }

    pub fn lane_bits(&self) -> u32 {
        match self.lane().kind {
            Kind::Int(bits) => bits,
            Kind::Float(ty) => ty.bits(),
            _ => 64,
        }
    }

    /// The type of each scalar of a lane; `Void` for an aggregate.
    pub fn lane_type(&self) -> Type {
        match self.lane().kind {
            Kind::Int(1) => Type::Bool,
            Kind::Int(bits) => Type::int_holding(bits),
            Kind::Float(ty) => ty,
            Kind::Pointer(_) | Kind::Handle => Type::I64,
            _ => Type::Void,
        }
    }

    pub fn space(&self) -> Space {
        if let Kind::Pointer(space) = self.lane().kind { space } else { Space::Private }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }

    pub fn member_count(&self) -> u64 {
        match &self.kind {
            Kind::Vector(_, count) | Kind::Array(_, count) => *count,
            Kind::Struct(members) => members.len() as u64,
            _ => 0,
        }
    }

    pub fn member(&self, index: u64) -> Result<Member> {
        match &self.kind {
            Kind::Vector(shape, count) | Kind::Array(shape, count) if index < *count => Ok(Member {
                shape: shape.clone(),
                offset: index * shape.size,
                first_scalar: index * shape.scalars,
            }),
            Kind::Struct(members) if index < members.len() as u64 => Ok(members[index as usize].clone()),
            _ => Err(error!(Malformed, "index {index} is outside its composite")),
        }
    }

    /// The member that a path of indices leads to, placed within `self`.
    pub fn nested(self: &Rc<Self>, path: impl IntoIterator<Item = u64>) -> Result<Member> {
        let whole = Member { shape: self.clone(), offset: 0, first_scalar: 0 };
        path.into_iter().try_fold(whole, |outer, index| {
            let inner = outer.shape.member(index)?;
            Ok(Member {
                offset: outer.offset + inner.offset,
                first_scalar: outer.first_scalar + inner.first_scalar,
                ..inner
            })
        })
    }

    /// Calls `visit` with each scalar or vector inside a value of this shape, and its offset.
    pub fn for_each_part(&self, offset: u64, visit: &mut dyn FnMut(&Self, u64)) -> Result<()> {
        match &self.kind {
            _ if self.scalars == 0 => {}
            _ if self.scalars > limits::VALUE_SCALARS => {
                bail!(Limit, "a value of more than {} scalars", limits::VALUE_SCALARS)
            }
            Kind::Array(shape, count) => {
                (0..*count).try_for_each(|index| shape.for_each_part(offset + index * shape.size, visit))?;
            }
            Kind::Struct(members) => {
                members
                    .iter()
                    .try_for_each(|member| member.shape.for_each_part(offset + member.offset, visit))?;
            }
            _ => visit(self, offset),
        }
        Ok(())
    }

    pub fn types(&self) -> Result<Vec<Type>> {
        let mut types = Vec::new();
        self.for_each_part(0, &mut |part, _| {
            types.extend(std::iter::repeat_n(part.lane_type(), part.scalars as usize))
        })?;
        Ok(types)
    }

    /// The type of each scalar of a scalar or vector, and how many of its bits count.
    pub fn fields(&self) -> Vec<(Type, u32)> {
        let (ty, bits) = (self.lane_type(), self.lane_bits());
        let lane = (0..bits).step_by(64).map(|from| (ty, (bits - from).min(64)));
        lane.cycle().take(self.lane_count() * bits.div_ceil(64) as usize).collect()
    }
}
