//! Reads the Itanium names that clang gives to OpenCL C's built-ins. Both compilers use it.

/// A number, or a lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    /// In OpenCL C.
    pub name: &'static str,
    pub class: Class,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A parameter. For a pointer, all but `space` describe what it points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    /// `None` for what is no number, such as an image, an enumeration or `void`.
    pub scalar: Option<Scalar>,
    pub lanes: u32,
    /// For a pointer, SPIR's number of its address space.
    pub space: Option<u32>,
    pub is_volatile: bool,
    pub is_atomic: bool,
}

impl Type {
    const OPAQUE: Self = Self { scalar: None, lanes: 1, space: None, is_volatile: false, is_atomic: false };

    pub fn is_signed(self) -> bool {
        self.scalar.is_some_and(|scalar| scalar.class == Class::Signed)
    }

    /// Three lanes take the room of four.
    pub fn bytes(self) -> Option<u64> {
        Some(u64::from(self.scalar?.bytes) * u64::from(self.lanes).next_power_of_two())
    }
}

const SCALARS: [(&str, &str, Class, u32); 12] = [
    ("Dh", "half", Class::Float, 2),
    ("f", "float", Class::Float, 4),
    ("d", "double", Class::Float, 8),
    ("c", "char", Class::Signed, 1),
    ("a", "char", Class::Signed, 1),
    ("h", "uchar", Class::Unsigned, 1),
    ("s", "short", Class::Signed, 2),
    ("t", "ushort", Class::Unsigned, 2),
    ("i", "int", Class::Signed, 4),
    ("j", "uint", Class::Unsigned, 4),
    ("l", "long", Class::Signed, 8),
    ("m", "ulong", Class::Unsigned, 8),
];

/// Splits `_Z4sqrtf` into the name `sqrt` and the codes of its parameters.
pub fn demangle(symbol: &str) -> Option<(&str, &str)> {
    let mut reader = Reader::new(symbol.strip_prefix("_Z")?);
    Some((reader.name()?, reader.rest))
}

/// The types that `codes` stand for. One that no built-in has gives `None`, and ends the list.
pub fn parameters(codes: &str) -> impl Iterator<Item = Option<Type>> {
    let mut reader = Reader::new(if codes == "v" { "" } else { codes });
    std::iter::from_fn(move || {
        let parameter = (!reader.rest.is_empty()).then(|| reader.parameter())?;
        if parameter.is_none() {
            reader.rest = "";
        }
        Some(parameter)
    })
}

struct Reader<'a> {
    rest: &'a str,
    /// What `S_`, `S0_` and so on refer back to: each type so far but the plain scalars, inner ones first.
    seen: Vec<Type>,
}

impl<'a> Reader<'a> {
    fn new(rest: &'a str) -> Self {
        Self { rest, seen: Vec::new() }
    }

    fn parameter(&mut self) -> Option<Type> {
        if !self.take("P") {
            return self.value();
        }
        // Private memory has no code.
        let space = if self.take("U3AS") { self.digit()? } else { 0 };
        let [_restrict, is_volatile, _const] = ["r", "V", "K"].map(|qualifier| self.take(qualifier));
        let is_atomic = self.take("U7_Atomic");
        let mut pointee = self.value().filter(|pointee| pointee.space.is_none())?;
        if is_atomic {
            pointee = self.remember(Type { is_atomic, ..pointee });
        }
        // Every pointee counts as qualified, since it has an address space.
        let qualified = self.remember(Type { is_volatile, ..pointee });
        Some(self.remember(Type { space: Some(space), ..qualified }))
    }

    fn value(&mut self) -> Option<Type> {
        if self.take("S") {
            let (digits, rest) = self.rest.split_once('_')?;
            self.rest = rest;
            let index =
                if digits.is_empty() { 0 } else { usize::from(u8::from_str_radix(digits, 36).ok()?) + 1 };
            self.seen.get(index).copied()
        } else if self.take("Dv") {
            let lanes = self.number().filter(|lanes| matches!(lanes, 2 | 3 | 4 | 8 | 16))?;
            let scalar = self.take("_").then(|| self.scalar())??;
            Some(self.remember(Type { scalar: Some(scalar), lanes, ..Type::OPAQUE }))
        } else if self.take("v") || self.take("b") {
            Some(Type::OPAQUE)
        } else if let Some(scalar) = self.scalar() {
            Some(Type { scalar: Some(scalar), ..Type::OPAQUE })
        } else {
            self.name().map(|_| self.remember(Type::OPAQUE))
        }
    }

    fn remember(&mut self, ty: Type) -> Type {
        self.seen.push(ty);
        ty
    }

    fn scalar(&mut self) -> Option<Scalar> {
        let (_, name, class, bytes) = SCALARS.into_iter().find(|(code, ..)| self.take(code))?;
        Some(Scalar { name, class, bytes })
    }

    /// A name has its length in front.
    fn name(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        let (name, rest) = self.rest.split_at_checked(length as usize)?;
        self.rest = rest;
        Some(name)
    }

    fn number(&mut self) -> Option<u32> {
        let (digits, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        self.rest = rest;
        digits.parse().ok()
    }

    fn digit(&mut self) -> Option<u32> {
        let (digit, rest) = self.rest.split_at_checked(1)?;
        self.rest = rest;
        digit.parse().ok()
    }

    fn take(&mut self, code: &str) -> bool {
        self.rest.strip_prefix(code).map(|rest| self.rest = rest).is_some()
    }
}
