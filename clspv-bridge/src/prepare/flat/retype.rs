//! Respells buffer pointers as integers in any piece of LLVM text.

use super::{Flattener, data};
use crate::ir::{Type, Value, syntax};

/// The offset of the first buffer pointer type, the type, and what follows it.
fn find_buffer_pointer(text: &str) -> Option<(usize, Type, &str)> {
    text.match_indices("ptr addrspace(").find_map(|(at, _)| {
        Type::parse(&text[at..]).filter(|(ty, _)| ty.is_buffer_pointer()).map(|(ty, rest)| (at, ty, rest))
    })
}

pub fn mentions_buffer_pointer(text: &str) -> bool {
    find_buffer_pointer(text).is_some()
}

impl Flattener<'_> {
    pub(super) fn retype(&mut self, mut text: &str) -> String {
        let mut out = String::new();
        let integer = format!("{} ", self.memory.address_type());
        while let Some((at, _, rest)) = find_buffer_pointer(text) {
            let (before, rest) = (&text[..at], syntax::skip_attributes(rest));
            let (address, rest) = self.constant_address(rest).unwrap_or((String::new(), rest));
            // A constant that is cast to an integer has become the address itself.
            (out, text) = match (before.strip_suffix("ptrtoint ("), rest.split_once(')')) {
                (Some(before), Some((_, rest))) => (out + before + &address, rest),
                _ => (out + before + &integer + &address, rest),
            };
        }
        out + text
    }

    /// `icmp` and `phi` name the type once, and not before each operand.
    pub(super) fn retype_bare_operands(&mut self, line: &str) -> Option<String> {
        let (at, ty, operands) = find_buffer_pointer(line)?;
        if line[..at].ends_with('(') {
            return Some(self.retype(line));
        }
        let mut address = |text: &str| Some(self.address(&Value::new(&ty, text))?.text);
        let operand =
            |item: &str| match syntax::bracketed(item).map(|(pair, _)| syntax::items(pair)).as_deref() {
                Some([value, label]) => Some(format!("[ {}, {label} ]", address(value)?)),
                _ => address(item),
            };
        let operands: Vec<_> = syntax::items(operands).into_iter().map(operand).collect::<Option<_>>()?;
        Some(format!("{}{} {}", &line[..at], self.memory.address_type(), operands.join(", ")))
    }

    pub(super) fn address(&mut self, pointer: &Value) -> Option<Value> {
        let text = match self.constant_address(&pointer.text) {
            Some((address, _)) => address,
            None if pointer.text.contains(['(', '@']) => return None,
            None => pointer.text.clone(),
        };
        Some(Value::new(&self.memory.address_type(), text))
    }

    /// If `text` starts with a constant pointer: its address, and what follows.
    fn constant_address<'t>(&mut self, text: &'t str) -> Option<(String, &'t str)> {
        let text = text.trim_start();
        let rest = match syntax::word(text) {
            ("null", rest) => return Some(("0".into(), rest)),
            ("inttoptr", rest) => {
                let (inside, rest) = syntax::bracketed(rest)?;
                return Some((Value::parse(&self.retype(inside.rsplit_once(" to ")?.0))?.text, rest));
            }
            ("getelementptr", rest) => syntax::bracketed(&rest[rest.find('(')?..])?.1,
            (_, rest) => rest,
        };
        let offset = data::offset_of(text, self.offsets, self.memory.types)?;
        Some((self.data_addresses.entry(offset).or_insert_with(|| self.code.fresh()).clone(), rest))
    }
}
