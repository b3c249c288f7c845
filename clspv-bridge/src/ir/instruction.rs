//! The parts of one line of a function.

use std::fmt;

use super::{Type, Types, syntax};

/// A value with its type, such as `i32 %x`.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    pub ty: Type,
    pub text: String,
}

impl Value {
    pub fn new(ty: &Type, text: impl ToString) -> Self {
        Self { ty: ty.clone(), text: text.to_string() }
    }

    pub fn int(bits: u32, number: impl ToString) -> Self {
        Self::new(&Type::Int(bits), number)
    }

    /// Drops any attributes between the type and the value.
    pub fn parse(text: &str) -> Option<Self> {
        let (ty, rest) = Type::parse(text)?;
        Some(Self { ty, text: syntax::skip_attributes(rest).trim().into() })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.text)
    }
}

/// `result = opcode operands`
pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub opcode: &'a str,
    pub operands: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn parse(line: &'a str) -> Self {
        let assigned = syntax::name(line).and_then(|(name, rest)| Some((name, rest.strip_prefix(" = ")?)));
        let (opcode, operands) = syntax::word(assigned.map_or(line, |(_, rest)| rest));
        Self { result: assigned.map(|(name, _)| name), opcode, operands: operands.trim_start() }
    }

    pub fn call(&self) -> Option<Call<'a>> {
        let at = self.operands.find('@').filter(|_| self.opcode == "call")?;
        let (callee, rest) = syntax::name(&self.operands[at..])?;
        let (arguments, trail) = syntax::bracketed(rest)?;
        Some(Call { lead: &self.operands[..at], callee, arguments: syntax::items(arguments), trail })
    }
}

/// `call lead callee(arguments) trail`
pub struct Call<'a> {
    pub lead: &'a str,
    pub callee: &'a str,
    pub arguments: Vec<&'a str>,
    pub trail: &'a str,
}

impl Call<'_> {
    pub fn values(&self) -> Option<Vec<Value>> {
        self.arguments.iter().map(|argument| Value::parse(argument)).collect()
    }
}

/// The first type in `text`, after any keywords.
pub fn first_type(mut text: &str) -> Option<(Type, &str)> {
    loop {
        match (Type::parse(text), syntax::word(text)) {
            (Some(found), _) => return Some(found),
            (None, ("", _)) => return None,
            (None, (_, rest)) => text = rest,
        }
    }
}

/// The operands of a `getelementptr`, as an instruction or as a constant.
pub struct Gep {
    pub source: Type,
    pub base: Value,
    pub indices: Vec<Value>,
}

impl Gep {
    pub fn parse(operands: &str) -> Option<Self> {
        let items = syntax::items(operands);
        let [source, base, indices @ ..] = items.as_slice() else { return None };
        let indices = indices.iter().filter(|item| !item.starts_with('!'));
        Some(Self {
            source: first_type(source)?.0,
            base: Value::parse(base)?,
            indices: indices.map(|index| Value::parse(index)).collect::<Option<_>>()?,
        })
    }

    pub fn walk(&self, types: &Types) -> Option<Walk> {
        let mut walk = Walk { pointee: self.source.clone(), offset: 0, scaled: Vec::new() };
        for (position, index) in self.indices.iter().enumerate() {
            match types.resolve(&walk.pointee) {
                _ if position == 0 => {}
                Type::Array(_, element) | Type::Vector(_, element) => walk.pointee = (**element).clone(),
                fields => {
                    let (field, offset) = types.field(fields, index.text.parse().ok()?)?;
                    walk.offset = walk.offset.wrapping_add_unsigned(offset);
                    walk.pointee = field.clone();
                    continue;
                }
            }
            let stride = types.size(&walk.pointee)? as i64;
            match index.text.parse::<i64>() {
                Ok(index) => walk.offset = walk.offset.wrapping_add(index.wrapping_mul(stride)),
                Err(_) => walk.scaled.push((index.clone(), stride)),
            }
        }
        Some(walk)
    }

    /// The constant expression that starts `text`, and what follows it.
    pub fn parse_constant(text: &str) -> Option<(Self, &str)> {
        let text = text.strip_prefix("getelementptr")?;
        let (operands, rest) = syntax::bracketed(&text[text.find('(')?..])?;
        Some((Self::parse(operands)?, rest))
    }
}

/// Where a `getelementptr` leads: `offset`, plus each index times its stride.
pub struct Walk {
    pub pointee: Type,
    pub offset: i64,
    pub scaled: Vec<(Value, i64)>,
}
