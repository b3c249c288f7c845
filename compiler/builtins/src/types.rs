//! The OpenCL C types that built-ins take and return.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Precision {
    Half,
    Float,
    Double,
}

impl Precision {
    pub(crate) const ALL: [Self; 3] = [Self::Half, Self::Float, Self::Double];

    pub(crate) fn suffix(self) -> &'static str {
        ["_f16", "_f32", "_f64"][self as usize]
    }

    /// What a word of the library's generic code stands for in this precision.
    pub(crate) fn spell(self, word: &str) -> &str {
        let spellings = match word {
            "real" => ["half", "float", "double"],
            "real2" => ["half2", "float2", "double2"],
            "real4" => ["half4", "float4", "double4"],
            "ubits" => ["ushort", "uint", "ulong"],
            "ibits" => ["short", "int", "long"],
            "as_real" => ["as_half", "as_float", "as_double"],
            "as_ubits" => ["as_ushort", "as_uint", "as_ulong"],
            "as_ibits" => ["as_short", "as_int", "as_long"],
            "BITS" => ["16", "32", "64"],
            // The compiler's own function, where the library has one of the same name.
            _ => return word.strip_prefix("builtin_").unwrap_or(word),
        };
        spellings[self as usize]
    }
}

pub(crate) const WIDTHS: [u32; 6] = [1, 2, 3, 4, 8, 16];

/// A scalar or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    pub element: &'static str,
    pub width: u32,
}

impl Value {
    /// The expression for one component of `variable`. A scalar serves as every component.
    pub fn component(self, variable: &str, index: u32) -> String {
        if self.width == 1 { variable.to_owned() } else { format!("{variable}.s{index:x}") }
    }

    /// The expression for a value of this type with the given components.
    pub fn gather(self, component: impl Fn(u32) -> String) -> String {
        let components: Vec<String> = (0..self.width).map(component).collect();
        format!("({self})({})", components.join(", "))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.width {
            1 => write!(out, "{}", self.element),
            width => write!(out, "{}{width}", self.element),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Parameter {
    pub value: Value,
    /// For a pointer to `value`, the qualifier of its address space.
    pub space: Option<&'static str>,
}

impl fmt::Display for Parameter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.space {
            Some(space) => write!(out, "{space} {} *", self.value),
            None => write!(out, "{}", self.value),
        }
    }
}
