//! Built-in functions that take buffer pointers.

use super::Flattener;
use super::access::{Access, pointer_for};
use crate::ir::{Call, Type, Value, first_type, syntax};

/// A longer copy becomes a loop.
const MAX_UNROLLED_PIECES: u64 = 256;
/// The bytes of the widest access that a GPU makes at once.
const WIDEST: u64 = 16;

impl Flattener<'_> {
    pub(super) fn call(&mut self, line: &str, result: Option<&str>, call: &Call) -> Option<()> {
        if !self.built_ins.contains(call.callee) {
            return self.keep(line);
        }
        let name = syntax::demangle(call.callee).map_or(call.callee, |(name, _)| name);
        let is_vector = |stem| name.strip_prefix(stem).is_some_and(|lanes: &str| lanes.parse::<u8>().is_ok());
        match call.values()?.as_slice() {
            [offset, pointer] if is_vector("vload") && pointer.ty.is_buffer_pointer() => {
                let ty = first_type(call.lead)?.0;
                let value = self.vector_access(&ty, offset, pointer)?.load(self.code, self.memory, &ty)?;
                self.code.bind(result?, &value);
                Some(())
            }
            [value, offset, pointer] if is_vector("vstore") && pointer.ty.is_buffer_pointer() => {
                self.vector_access(&value.ty, offset, pointer)?.store(self.code, self.memory, value)
            }

            [to, from, ..]
                if name.starts_with("@llvm.memcpy")
                    && !to.ty.is_buffer_pointer()
                    && self.globals.contains_key(&from.text) =>
            {
                // An initialiser, which the optimiser folds best as it is.
                self.code.line(line);
                Some(())
            }
            [_, _, bytes, _] if name.starts_with("@llvm.mem") && !name.contains("memmove") => {
                self.copy(call.arguments[0], call.arguments[1], bytes.text.parse().ok()?)
            }
            _ => self.call_with_pointers(result, call),
        }
    }

    fn vector_access(&mut self, ty: &Type, offset: &Value, pointer: &Value) -> Option<Access> {
        let (lanes, lane) = ty.lanes();
        let (base, lane_bytes) = (self.address(pointer)?, self.memory.types.size(lane)?);
        let offset = self.code.binary("mul", offset, lanes * lane_bytes);
        Some(Access::new(self.code.binary("add", &base, offset.text), &pointer.ty, lane_bytes))
    }

    fn call_with_pointers(&mut self, result: Option<&str>, call: &Call) -> Option<()> {
        let mut arguments = Vec::new();
        for argument in &call.arguments {
            let value = Value::parse(argument)?;
            arguments.push(match value.ty.is_buffer_pointer() {
                true => self
                    .address(&value)
                    .map(|address| pointer_for(self.code, &value.ty, &address, call.callee))?
                    .to_string(),
                false => self.retype(argument),
            });
        }
        let assignment = result.map(|name| format!("{name} = ")).unwrap_or_default();
        let Call { lead, callee, trail, .. } = call;
        self.code.line(format_args!("{assignment}call {lead}{callee}({}){trail}", arguments.join(", ")));
        Some(())
    }

    /// `memcpy`, or `memset` when `from` is a byte.
    fn copy(&mut self, to: &str, from: &str, bytes: u64) -> Option<()> {
        let (to, from) = (self.side(to)?, self.side(from)?);
        // A variable on either side is copied member by member, so that clspv sees no cast.
        let variable = [&to, &from].into_iter().filter(|side| side.access.is_none()).find_map(|side| {
            self.typed(&side.value)
                .map(|typed| typed.pointee)
                .filter(|ty| self.memory.types.size(ty) == Some(bytes))
        });
        let align = [&to, &from].iter().filter_map(|side| Some(side.access.as_ref()?.align)).min()?;
        let width = 1u64 << (align | bytes | WIDEST).trailing_zeros();
        let piece = Type::Int(width.min(4) as u32 * 8).with_lanes(width.div_ceil(4));
        // A union's bytes may lie in the padding of the member that stands for it.
        let is_union = |ty: &Type| matches!(ty, Type::Named(name) if name.contains("union."));
        let whole = variable
            .filter(|ty| bytes <= MAX_UNROLLED_PIECES * WIDEST && !self.memory.types.contains(ty, &is_union));
        if whole.is_none() && bytes / width > MAX_UNROLLED_PIECES {
            return self.copy_in_loop(&to, &from, &piece, bytes / width);
        }
        let whole = whole.unwrap_or_else(|| Type::Array(bytes / width, Box::new(piece)));
        for leaf in self.memory.types.leaves(&whole)? {
            let ty = if leaf.ty.is_buffer_pointer() { self.memory.address_type() } else { leaf.ty };
            let path = format!("i32 0{}", leaf.path);
            let [to, from] = [&to, &from].map(|side| self.member(side, &whole, &path, leaf.offset));
            self.move_piece(&to, &from, &ty)?;
        }
        Some(())
    }

    fn side(&mut self, argument: &str) -> Option<Side> {
        let (value, align) = (Value::parse(argument)?, syntax::alignment(argument).unwrap_or(1));
        let access = match value.ty.is_buffer_pointer() {
            true => Some(Access::new(self.address(&value)?, &value.ty, align)),
            false => None,
        };
        Some(Side { value, align, access })
    }

    fn member(&mut self, side: &Side, whole: &Type, path: &str, offset: u64) -> Side {
        let value = match (&side.access, &side.value.ty) {
            (None, ty @ Type::Pointer(_)) => {
                self.code.value(ty, format_args!("getelementptr {whole}, {}, {path}", side.value))
            }
            _ => side.value.clone(),
        };
        let access = side.access.as_ref().map(|access| access.at(self.code, offset));
        Side { value, align: 1 << (side.align | offset).trailing_zeros(), access }
    }

    fn move_piece(&mut self, to: &Side, from: &Side, ty: &Type) -> Option<()> {
        let value = match (&from.access, &from.value.ty) {
            (Some(access), _) => access.load(self.code, self.memory, ty)?,
            (None, Type::Pointer(_)) => {
                self.code.value(ty, format_args!("load {ty}, {}, align {}", from.value, from.align))
            }
            // clang sets memory only to zero.
            _ => Value::new(ty, (from.value.text == "0").then_some("zeroinitializer")?),
        };
        match &to.access {
            Some(access) => access.store(self.code, self.memory, &value)?,
            None => self.code.line(format_args!("store {value}, {}, align {}", to.value, to.align)),
        }
        Some(())
    }

    fn copy_in_loop(&mut self, to: &Side, from: &Side, piece: &Type, count: u64) -> Option<()> {
        let width = self.memory.types.size(piece)?;
        let index = self.code.start_loop(&self.memory.address_type());
        let [to, from] = [to, from].map(|side| {
            let mut side = self.member(side, piece, &index.to_string(), 0);
            side.align = side.align.min(width);
            if let Some(access) = &mut side.access {
                let offset = self.code.binary("mul", &index, width);
                *access =
                    Access::new(self.code.binary("add", &access.address, offset.text), &access.space, width);
            }
            side
        });
        self.move_piece(&to, &from, piece)?;
        self.code.end_loop(&index, count);
        Some(())
    }
}

/// One side of a copy.
struct Side {
    value: Value,
    align: u64,
    /// Present in a buffer.
    access: Option<Access>,
}
