//! Lays out the program's `constant` variables as bytes, so that they have flat addresses too.

use std::collections::HashMap;

use kernel_interface::{DataPointer, ProgramData};
use toolchain::Error;

use crate::ir::{Gep, Module, Type, Types, Value, first_type, syntax, unreadable};
use crate::marker::FLAT_DATA;

const MAX_BYTES: u64 = 1 << 28;

/// A line that defines a `constant` variable.
struct Variable<'a> {
    name: &'a str,
    shared: bool,
    initial: Value,
    align: u64,
}

impl<'a> Variable<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (name, rest) = syntax::name(line)?;
        let (linkage, rest) =
            rest.split_once("addrspace(2) ").filter(|(linkage, _)| !linkage.contains("external"))?;
        let items = syntax::items(rest);
        let (ty, text) = first_type(items.first()?)?;
        Some(Self {
            name,
            shared: !linkage.contains("internal") && !linkage.contains("private"),
            initial: Value::new(&ty, text.trim()),
            align: items[1..].iter().find_map(|item| syntax::alignment(item)).unwrap_or(1),
        })
    }
}

/// The offset of each variable that a module can name.
pub type Offsets = HashMap<String, u64>;

pub fn lay_out(modules: &[Module]) -> Result<(ProgramData, Vec<Offsets>), Error> {
    let too_large = || Error::failed(format!("the program's constants take more than {MAX_BYTES} bytes"));
    let (mut end, mut shared, mut own) = (0u64, Offsets::new(), Vec::new());
    for module in modules {
        let mut offsets = Offsets::new();
        for variable in module.globals.iter().filter_map(|line| Variable::parse(line)) {
            let offset = end.checked_next_multiple_of(variable.align).ok_or_else(too_large)?;
            let size = module.types.size(&variable.initial.ty).ok_or_else(|| unreadable(variable.name))?;
            end = offset.checked_add(size).filter(|&end| end <= MAX_BYTES).ok_or_else(too_large)?;
            shared.extend(variable.shared.then(|| (variable.name.into(), offset)));
            offsets.insert(variable.name.into(), offset);
        }
        own.push(offsets);
    }
    let mut data =
        ProgramData { initial: vec![0; end.next_multiple_of(16) as usize], ..ProgramData::default() };
    for (module, offsets) in modules.iter().zip(&mut own) {
        for (name, _) in module.globals.iter().filter_map(|line| syntax::name(line)) {
            offsets.extend(
                shared.get(name).filter(|_| !offsets.contains_key(name)).map(|&offset| (name.into(), offset)),
            );
        }
        let mut writer = Writer { data: &mut data, types: &module.types, offsets };
        for variable in module.globals.iter().filter_map(|line| Variable::parse(line)) {
            writer
                .write(offsets[variable.name], &variable.initial)
                .ok_or_else(|| unreadable(variable.name))?;
        }
    }
    Ok((data, own))
}

/// Where a constant pointer into the data points.
pub fn offset_of(pointer: &str, offsets: &Offsets, types: &Types) -> Option<u64> {
    let Some((gep, _)) = Gep::parse_constant(pointer) else {
        return offsets.get(syntax::word(pointer).0).copied();
    };
    let walk = gep.walk(types).filter(|walk| walk.scaled.is_empty())?;
    Some(offset_of(&gep.base.text, offsets, types)?.wrapping_add_signed(walk.offset))
}

struct Writer<'a> {
    data: &'a mut ProgramData,
    types: &'a Types,
    offsets: &'a Offsets,
}

impl Writer<'_> {
    fn write(&mut self, at: u64, value: &Value) -> Option<()> {
        let (text, size) = (value.text.as_str(), self.types.size(&value.ty)? as usize);
        let bytes = match self.types.resolve(&value.ty) {
            _ if matches!(text, "zeroinitializer" | "undef" | "poison" | "null" | "false") => return Some(()),
            _ if text == "true" => vec![1],
            _ if text.starts_with("c\"") => syntax::unescape(text),
            Type::Int(_) => text.parse::<i128>().ok()?.to_le_bytes().into(),
            Type::Float(bits) => float_bits(text, *bits)?.to_le_bytes().into(),
            Type::Pointer(_) => {
                let offset = offset_of(text, self.offsets, self.types)?;
                self.data.pointers.push(DataPointer { at, data: FLAT_DATA, offset });
                return Some(());
            }
            aggregate => return self.write_members(at, aggregate, text),
        };
        self.data.initial.get_mut(at as usize..)?.get_mut(..size)?.copy_from_slice(bytes.get(..size)?);
        Some(())
    }

    fn write_members(&mut self, at: u64, ty: &Type, text: &str) -> Option<()> {
        let members = match text.strip_prefix("splat") {
            Some(lane) => vec![syntax::bracketed(lane)?.0; ty.lanes().0 as usize],
            None => {
                syntax::items(syntax::bracketed(if text.starts_with("<{") { &text[1..] } else { text })?.0)
            }
        };
        members.into_iter().enumerate().try_for_each(|(index, member)| {
            let member = Value::parse(member)?;
            let offset = match ty {
                Type::Struct { .. } => self.types.field(ty, index)?.1,
                _ => index as u64 * self.types.size(&member.ty)?,
            };
            self.write(at + offset, &member)
        })
    }
}

/// LLVM prints a half as its own bits, and a float as a double: in decimal, or as the double's bits.
fn float_bits(text: &str, bits: u32) -> Option<u64> {
    let double = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits.trim_start_matches('H'), 16).ok()?,
        None => text.parse::<f64>().ok()?.to_bits(),
    };
    Some(if bits == 32 { (f64::from_bits(double) as f32).to_bits().into() } else { double })
}
