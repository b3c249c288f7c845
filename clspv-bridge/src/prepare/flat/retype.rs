//! Respells buffer pointers as `i64` in any piece of LLVM text.

use super::Flattener;
use crate::ir::{Gep, Type, Value, syntax};

const POINTER: &str = "ptr addrspace(";

/// The offset of the first buffer pointer type, the type, and what follows it.
fn find_buffer_pointer(text: &str) -> Option<(usize, Type, &str)> {
    text.match_indices(POINTER).find_map(|(at, _)| {
        Type::parse(&text[at..]).filter(|(ty, _)| ty.is_buffer_pointer()).map(|(ty, rest)| (at, ty, rest))
    })
}

pub fn mentions_buffer_pointer(text: &str) -> bool {
    find_buffer_pointer(text).is_some()
}

impl Flattener<'_> {
    pub(super) fn retype(&self, mut text: &str) -> Option<String> {
        let mut out = String::new();
        while let Some((at, ty, rest)) = find_buffer_pointer(text) {
            let (before, rest) = (&text[..at], syntax::skip_attributes(rest));
            let (address, rest) = self.constant_address(&ty, rest).unwrap_or((String::new(), rest));
            // A constant cast to an integer has become the address itself.
            match (before.strip_suffix("ptrtoint ("), rest.strip_prefix(" to i64)")) {
                (Some(before), Some(rest)) => (out, text) = (out + before + &address, rest),
                (Some(before), None) => (out, text) = (out + before + "trunc (i64 " + &address, rest),
                _ => (out, text) = (out + before + "i64 " + &address, rest),
            }
        }
        Some(out + text)
    }

    /// `icmp` and `phi` name the type once, and not before each operand.
    pub(super) fn retype_bare_operands(&self, line: &str) -> Option<String> {
        let (at, ty, operands) = find_buffer_pointer(line)?;
        if line[..at].ends_with('(') {
            return self.retype(line);
        }
        let operand =
            |item: &str| match syntax::bracketed(item).map(|(pair, _)| syntax::items(pair)).as_deref() {
                Some([value, label]) => {
                    Some(format!("[ {}, {label} ]", self.address(&Value::new(&ty, value))?.text))
                }
                _ => Some(self.address(&Value::new(&ty, item))?.text),
            };
        let operands: Vec<_> = syntax::items(operands).into_iter().map(operand).collect::<Option<_>>()?;
        Some(format!("{}i64 {}", &line[..at], operands.join(", ")))
    }

    pub(super) fn address(&self, pointer: &Value) -> Option<Value> {
        Some(Value::int(
            64,
            match self.constant_address(&pointer.ty, &pointer.text) {
                Some((address, _)) => address,
                None if pointer.text.contains('(') => return None,
                None => pointer.text.clone(),
            },
        ))
    }

    /// If `text` starts with a constant pointer: its address as an integer constant, and what follows.
    fn constant_address<'t>(&self, ty: &Type, text: &'t str) -> Option<(String, &'t str)> {
        let text = text.trim_start();
        match syntax::word(text) {
            ("null", rest) => Some(("0".into(), rest)),
            ("inttoptr", rest) => {
                let (inside, rest) = syntax::bracketed(rest)?;
                Some((Value::parse(&self.retype(inside.rsplit_once(" to ")?.0)?)?.text, rest))
            }
            ("getelementptr", _) => {
                let (gep, rest) = Gep::parse_constant(text)?;
                let walk = self.walk(&gep).filter(|walk| walk.scaled.is_empty())?;
                Some((format!("add ({}, i64 {})", self.address(&gep.base)?, walk.offset), rest))
            }
            (name, rest) => {
                self.globals.contains_key(name).then(|| (format!("ptrtoint ({ty} {name} to i64)"), rest))
            }
        }
    }
}
