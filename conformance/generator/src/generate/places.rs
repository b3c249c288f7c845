//! Places in memory: variables, their members, what pointers reach, and the same bytes as another type.

use std::fmt::{self, Display};

use super::Generator;
use super::types::{Form, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

impl Space {
    pub fn holds(self, other: Self) -> bool {
        self == other || (self == Self::Generic && other != Self::Constant)
    }
}

/// The qualifier and a space, or nothing.
impl Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(["private ", "global ", "local ", "constant ", ""][*self as usize])
    }
}

/// What may be done with a place's address.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Address {
    Nothing,
    /// Only a cast to a type that may alias: the place is unaligned, or its bytes have other types too.
    Cast,
    Anything,
}

#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    pub space: Space,
    pub writable: bool,
    pub align: u32,
    pub address: Address,
    /// It lives at least as long as the block that is this deep in its function.
    pub depth: u32,
}

impl Place {
    pub fn new(text: String, ty: Type, space: Space, depth: u32) -> Self {
        let (align, writable) = (ty.align(), space != Space::Constant);
        Self { text, ty, space, writable, align, address: Address::Anything, depth }
    }

    /// `step` divides the part's offset.
    fn part(&self, text: String, ty: Type, step: u32, address: Address) -> Self {
        let address = if address < self.address { address } else { self.address };
        Self { text, ty, align: 1 << (self.align | step).trailing_zeros(), address, ..*self }
    }
}

/// One or more pointers that may be changed.
#[derive(Clone)]
pub struct Pointers {
    /// An lvalue, or an array of `count`.
    pub text: String,
    pub count: Option<u32>,
    /// Like what they point to.
    pub target: Place,
}

impl Generator {
    /// A place for which `fits` holds, if a few tries find one.
    pub(super) fn place(&mut self, fits: &dyn Fn(&Place) -> bool) -> Option<Place> {
        for _ in 0..24 {
            let mut next = Some(self.root());
            while let Some(place) = next {
                next = if self.chance(12) { self.cast(&place) } else { self.member(&place) };
                if fits(&place) && (next.is_none() || self.chance(60)) {
                    return Some(place);
                }
            }
        }
        None
    }

    /// A place that a pointer like `target`'s may point to.
    pub(super) fn address_like(&mut self, target: &Place) -> Option<String> {
        let place = self.place(&|place| {
            let is_alike = place.ty == target.ty && target.space.holds(place.space);
            is_alike && place.address == Address::Anything && place.depth <= target.depth
        })?;
        Some(format!("({}{} *)&{}", target.space, target.ty, place.text))
    }

    pub(super) fn may_point_to(&self, place: &Place) -> bool {
        !self.is_plain || matches!(place.space, Space::Global | Space::Constant)
    }

    /// A place for which `fits` holds, and whose address may be taken.
    pub(super) fn pointee(&mut self, fits: &dyn Fn(&Place) -> bool) -> Option<Place> {
        self.place(&|place| place.address == Address::Anything && fits(place))
            .filter(|place| self.may_point_to(place))
    }

    pub(super) fn one_of(&mut self, pointers: &Pointers) -> String {
        match pointers.count {
            Some(count) => format!("{}[{}]", pointers.text, self.index(count)),
            None => pointers.text.clone(),
        }
    }

    pub(super) fn behind(&mut self, pointers: Pointers) -> Place {
        Place { text: format!("(*{})", self.one_of(&pointers)), ..pointers.target }
    }

    fn root(&mut self) -> Place {
        match self.random.choice(&self.scope.pointers).cloned() {
            Some(pointers) if self.chance(40) => self.behind(pointers),
            _ => self.scope.places[self.random.usize(..self.scope.places.len())].clone(),
        }
    }

    fn member(&mut self, whole: &Place) -> Option<Place> {
        let text = &whole.text;
        Some(match whole.ty.form() {
            Some(Form::Array(element, count)) => {
                let text = format!("{text}[{}]", self.index(*count));
                whole.part(text, element.clone(), element.size(), Address::Anything)
            }
            Some(Form::Struct { members, packed }) => {
                let index = self.random.usize(..members.len());
                let ((ty, offset), address) =
                    (&members[index], if *packed { Address::Cast } else { Address::Anything });
                whole.part(format!("{text}.m{index}"), ty.clone(), *offset, address)
            }
            Some(Form::Union(members)) => {
                let index = self.random.usize(..members.len());
                whole.part(format!("{text}.m{index}"), members[index].clone(), 0, Address::Cast)
            }
            None => {
                let vector = whole.ty.number().filter(|number| number.lanes > 1)?;
                if self.is_searching && whole.address != Address::Nothing && self.chance(50) {
                    let (text, lane) = (format!("{text}[{}]", self.index(vector.lanes)), vector.of_lanes(1));
                    return Some(whole.part(text, Type::Number(lane), 1, Address::Nothing));
                }
                let (lanes, name) = if vector.lanes > 3 && self.chance(30) {
                    (vector.lanes / 2, self.pick(&["lo", "hi", "even", "odd"]).to_string())
                } else {
                    (1, format!("s{:x}", self.random.u32(..vector.lanes)))
                };
                whole.part(
                    format!("{text}.{name}"),
                    Type::Number(vector.of_lanes(lanes)),
                    1,
                    Address::Nothing,
                )
            }
        })
    }

    fn cast(&mut self, whole: &Place) -> Option<Place> {
        if whole.address == Address::Nothing || !whole.ty.is_solid() || !self.may_point_to(whole) {
            return self.member(whole);
        }
        let (room, space, text) = (whole.ty.size(), whole.space, &whole.text);
        let fits =
            |ty: &Type| ty.is_solid() && !ty.is_array() && ty.size() <= room && ty.align() <= whole.align;
        let ty = match self.random.choice(&self.types).cloned().filter(fits) {
            Some(known) => known,
            None => Some(Type::Number(self.number(whole.align.min(room)))).filter(fits)?,
        };
        self.aliased.insert(ty.to_string());
        let alias = format!("{space}Any{ty}");
        let text = if self.chance(50) {
            format!("(({alias} *)&{text})[{}]", self.index(room / ty.size()))
        } else {
            let step = self.index((room - ty.size()) / ty.align() + 1);
            format!("(*({alias} *)(({space}uchar *)&{text} + {} * ({step})))", ty.align())
        };
        Some(whole.part(text, ty.clone(), ty.align(), Address::Cast))
    }

    /// Below `count`.
    pub(super) fn index(&mut self, count: u32) -> String {
        let constant = self.random.u32(..count).to_string();
        if count == 1 || self.chance(45) {
            return constant;
        }
        let varying = format!("{} % {count}", self.counter());
        self.draft.choice(varying, [constant])
    }

    /// A cheap `uint` that is not constant.
    pub(super) fn counter(&mut self) -> String {
        match self.random.choice(&self.scope.counters).cloned() {
            Some(counter) if self.chance(50) => counter,
            _ => format!("(h >> {})", self.random.u32(1..24)),
        }
    }
}
