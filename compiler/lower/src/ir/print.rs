//! The text form, for dumps and snapshot tests.

use std::fmt::{self, Display, Formatter};

use super::{ExitKind, Function, Op, Type, Value};

/// Numbers values in the order in which they are printed, so that the text does not depend on history.
struct Printer<'f> {
    function: &'f Function,
    numbers: rustc_hash::FxHashMap<Value, usize>,
}

impl Printer<'_> {
    fn name(&mut self, value: Value) -> String {
        let inst = &self.function[value];
        match (inst.op, inst.ty) {
            (Op::Const(bits), ty) if ty.is_int() => format!("{}:{ty:?}", ty.sign_extend(bits)),
            (Op::Const(bits), ty) => format!("{bits:#x}:{ty:?}"),
            (Op::Input(input), _) => format!("{input:?}"),
            (op, _) if op.is_leaf() => format!("{op:?}"),
            _ => {
                let next = self.numbers.len();
                format!("%{}", self.numbers.entry(value).or_insert(next))
            }
        }
    }

    fn list(&mut self, values: &[Value]) -> String {
        values.iter().map(|&value| self.name(value)).collect::<Vec<_>>().join(", ")
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut printer = Printer { function: self, numbers: Default::default() };
        for value in self.used_leaves() {
            if let Op::Variable(index) = self[value].op {
                writeln!(out, "{index}: {:?}", self.variables[index as usize])?;
            }
        }
        for (index, array) in self.arrays.iter().enumerate() {
            writeln!(out, "{index}: {array:?}")?;
        }
        let graph = self.graph();
        for &id in &graph.order {
            let block = &self.blocks[id];
            writeln!(out, "b{}({}):", graph.rank[id], printer.list(&block.params))?;
            for &value in &block.body {
                let inst = &self[value];
                write!(out, "    ")?;
                if inst.ty != Type::Void || matches!(inst.op, Op::Call(_) | Op::Enter(_)) {
                    write!(out, "{}:{:?} = ", printer.name(value), inst.ty)?;
                }
                match inst.op {
                    Op::Core(op) => write!(out, "{op:?}")?,
                    op => write!(out, "{op:?}")?,
                }
                writeln!(out, "{}", format!(" {}", printer.list(&inst.args)).trim_end())?;
            }
            write!(out, "    {:?}", block.exit.kind)?;
            if block.exit.kind != ExitKind::Jump && !block.exit.args.is_empty() {
                write!(out, " {}", printer.list(&block.exit.args))?;
            }
            for edge in &block.exit.edges {
                write!(out, " b{}({})", graph.rank[edge.target], printer.list(&edge.args))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
