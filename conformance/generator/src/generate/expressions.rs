//! Expressions. None has a side effect, so the order of evaluation never matters, and none can overflow or
//! divide by zero.

use super::Generator;
use super::places::{Address, Space};
use super::types::{Form, Kind, Number, Type, UINT};

/// Converts between integers of as many lanes. A float counts as its bits.
fn converted(value: &str, from: Number, to: Number) -> String {
    match (from.kind, to.lanes) {
        _ if from == to => value.into(),
        (Kind::Float, _) => {
            let bits = from.of_kind(Kind::Unsigned);
            converted(&format!("as_{bits}({value})"), bits, to)
        }
        (_, 1) => format!("(({to}){value})"),
        _ => format!("convert_{to}({value})"),
    }
}

impl Generator {
    /// An expression of exactly this type, which binds as tightly as a name.
    pub(super) fn value(&mut self, ty: Number, depth: u32) -> String {
        if ty.kind == Kind::Float {
            return match self.place(&|place| place.ty == Type::Number(ty)) {
                Some(place) if self.chance(50) => place.text,
                _ => format!("as_{ty}({})", self.value(ty.of_kind(Kind::Unsigned), depth)),
            };
        }
        let mut simpler = vec![format!("(({ty})1)")];
        let full = match self.random.u8(..10) {
            _ if depth == 0 => self.leaf(ty),
            0..2 => self.leaf(ty),
            2..4 if ty.lanes == 1 => self.scalar_only(ty, depth - 1),
            2..5 if ty.lanes > 1 => self.vector_only(ty, depth - 1),
            _ => {
                let [x, y] = [self.value(ty, depth - 1), self.value(ty, depth - 1)];
                let full = self.combined(ty, &x, &y);
                simpler.extend([x, y]);
                full
            }
        };
        self.draft.choice(full, simpler)
    }

    fn literal(&mut self, ty: Number) -> String {
        let bits = 8 * ty.bytes;
        let number = match self.random.u8(..4) {
            0 | 1 => self.random.u64(..10),
            2 => (1u64 << self.pick(&[0, bits / 2, bits - 1])).wrapping_sub(self.random.u64(..3)),
            _ => self.random.u64(..),
        };
        match ty.kind {
            Kind::Float => format!("(({ty}){}.5f)", number % 1000),
            _ => format!("(({ty}){:#x})", number & (u64::MAX >> (64 - bits))),
        }
    }

    fn leaf(&mut self, ty: Number) -> String {
        let place = self.place(&|place| place.ty.number().is_some_and(|number| number.lanes == ty.lanes));
        match place.and_then(|place| Some((place.ty.number()?, place.text))) {
            Some((from, text)) if self.chance(75) => converted(&text, from, ty),
            _ if ty.lanes > 1 => self.lanes(ty, |this| this.cheap(ty.of_lanes(1))),
            _ => self.cheap(ty),
        }
    }

    fn cheap(&mut self, ty: Number) -> String {
        if ty.kind == Kind::Float || self.chance(55) {
            self.literal(ty)
        } else {
            converted(&self.counter(), UINT, ty)
        }
    }

    /// A vector literal. In a long one, each lane stands for several.
    fn lanes(&mut self, ty: Number, mut lane: impl FnMut(&mut Self) -> String) -> String {
        let (count, each) = if ty.lanes > 4 { (4, ty.lanes / 4) } else { (ty.lanes, 1) };
        let piece =
            |_| if each == 1 { lane(self) } else { format!("({})({})", ty.of_lanes(each), lane(self)) };
        format!("(({ty})({}))", (0..count).map(piece).collect::<Vec<_>>().join(", "))
    }

    fn combined(&mut self, ty: Number, x: &str, y: &str) -> String {
        // Narrow scalars would be promoted to `int`, which may overflow.
        let unsigned = Number {
            bytes: if ty.lanes == 1 { ty.bytes.max(4) } else { ty.bytes },
            ..ty.of_kind(Kind::Unsigned)
        };
        let exact = |value: String| {
            if ty.lanes == 1 { format!("(({ty})({value}))") } else { format!("as_{ty}({value})") }
        };
        match self.random.u8(..20) {
            0..8 => {
                let [x, y] = [x, y].map(|value| converted(value, ty, unsigned));
                exact(format!("{x} {} {y}", self.pick(&["+", "+", "-", "*", "<<"])))
            }
            8..12 => exact(format!("{x} {} {y}", self.pick(&["&", "|", "^", "^", ">>"]))),
            12 => exact(format!("{x} {} {y}", self.pick(&["<", "<=", "==", "!=", ">"]))),
            // Neither zero nor minus one.
            13 | 14 if ty.lanes <= 2 => {
                exact(format!("{x} {} ({y} & ({ty})-2 | ({ty})2)", self.pick(&["/", "%"])))
            }
            15 => exact(format!("{}({x}) ^ {y}", self.pick(&["clz", "popcount", "~"]))),
            16 => format!("{}({x}, {y}, {})", self.pick(&["select", "bitselect"]), self.leaf(ty)),
            _ => {
                let functions = ["min", "max", "rotate", "mul_hi", "hadd", "rhadd", "add_sat", "sub_sat"];
                format!("{}({x}, {y})", self.pick(&functions))
            }
        }
    }

    fn scalar_only(&mut self, ty: Number, depth: u32) -> String {
        let other = self.integer(1);
        let value = match self.random.u8(..8) {
            0 | 1 => format!("{} ? {} : {}", self.condition(), self.value(ty, depth), self.value(ty, depth)),
            2 => format!("convert_{ty}_sat({})", self.value(other, depth)),
            // Exact in floats, fused or not.
            3 => format!(
                "(int)((float)({} & 1023) * 0.5f + (float){})",
                self.value(UINT, depth),
                self.random.i8(..)
            ),
            4 if ty.bytes > 1 => {
                format!("as_{ty}({})", self.value(Number { bytes: ty.bytes / 2, lanes: 2, ..other }, depth))
            }
            5 => {
                let lanes = self.pick(&[2, 3, 4]);
                format!(
                    "{}({})",
                    self.pick(&["any", "all"]),
                    self.value(Number { kind: Kind::Signed, lanes, ..other }, depth)
                )
            }
            _ => self.value(other, depth + 1),
        };
        format!("(({ty})({value}))")
    }

    fn vector_only(&mut self, ty: Number, depth: u32) -> String {
        let (other, lanes) = (self.integer(ty.lanes), self.pick(&[2, 4, 8]));
        match self.random.u8(..6) {
            0 => format!("convert_{ty}{}({})", self.pick(&["", "_sat"]), self.value(other, depth)),
            1 if ty.lanes != 3 && (1..=16).contains(&(ty.size() / other.bytes)) => {
                format!("as_{ty}({})", self.value(other.of_lanes(ty.size() / other.bytes), depth))
            }
            2 => {
                let chosen: String = (0..ty.lanes).map(|_| self.random.u32(..lanes).to_string()).collect();
                format!("{}.s{chosen}", self.value(ty.of_lanes(lanes), depth))
            }
            3 if matches!(ty.lanes, 2 | 4) => {
                format!(
                    "shuffle({}, {})",
                    self.value(ty.of_lanes(lanes), depth),
                    self.leaf(ty.of_kind(Kind::Unsigned))
                )
            }
            _ => match self.run_of(ty, false) {
                Some(start) => format!("vload{}(0, {start})", ty.lanes),
                None => self.lanes(ty, |this| this.leaf(ty.of_lanes(1))),
            },
        }
    }

    /// A pointer into an array of `ty`'s scalars, with room after it for all the lanes.
    pub(super) fn run_of(&mut self, ty: Number, to_write: bool) -> Option<String> {
        let spare = |whole: &Type| match whole.form() {
            Some(Form::Array(element, count)) if element.number() == Some(ty.of_lanes(1)) => {
                count.checked_sub(ty.lanes)
            }
            _ => None,
        };
        let array = self.place(&|place| {
            place.address == Address::Anything && (place.writable || !to_write) && spare(&place.ty).is_some()
        })?;
        Some(format!("&{}[{}]", array.text, self.index(spare(&array.ty)? + 1)))
    }

    /// Holds for some work-items and not for others.
    pub(super) fn condition(&mut self) -> String {
        let ty = self.integer(1);
        let full = match self.random.u8(..10) {
            0..3 => format!("({} & {})", self.counter(), self.pick(&[1, 2, 3])),
            3 => format!("({} {} {})", self.condition(), self.pick(&["&&", "||"]), self.condition()),
            4 | 5 => self.pointer_comparison().unwrap_or_else(|| format!("({} & 1)", self.counter())),
            6 | 7 => format!("({} & {})", self.value(ty, 1), self.pick(&[1, 4, 6])),
            _ => format!("({} {} {})", self.value(ty, 1), self.pick(&["<", ">="]), self.value(ty, 0)),
        };
        self.draft.choice(full, ["0".into(), "1".into()])
    }

    fn pointer_comparison(&mut self) -> Option<String> {
        // Equal constants may share an address.
        let pointers = self.random.choice(&self.scope.pointers).cloned();
        let pointers = pointers.filter(|pointers| pointers.target.space != Space::Constant)?;
        let other = self.address_like(&pointers.target)?;
        Some(format!("({} {} {other})", self.one_of(&pointers), self.pick(&["==", "!="])))
    }

    /// What may follow the `=` of a declaration. Members that it leaves out are zero.
    pub(super) fn initialiser(&mut self, ty: &Type, constant: bool) -> String {
        let members: Vec<&Type> = match ty {
            Type::Number(number) if constant => return self.literal(*number),
            Type::Number(number) if number.lanes == 1 && self.chance(60) => return self.cheap(*number),
            Type::Number(number) => return self.value(*number, 0),
            Type::Composite(composite) => match &composite.form {
                Form::Array(element, count) => vec![element; self.random.usize(1..5).min(*count as usize)],
                Form::Struct { members, .. } => members.iter().map(|member| &member.0).collect(),
                Form::Union(members) => vec![&members[0]],
            },
        };
        let values: Vec<String> =
            members.into_iter().map(|member| self.initialiser(member, constant)).collect();
        self.draft.choice(format!("{{{}}}", values.join(", ")), ["{0}".into()])
    }
}
