//! Writes new instructions.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::{Function, Type, Value};

/// Lines for one function at a time, and the functions that they call.
#[derive(Default)]
pub struct Code {
    lines: Vec<String>,
    pub(super) names_used: usize,
    pub(super) functions: BTreeMap<String, Function>,
}

impl Code {
    /// A name that no program and no earlier pass has used.
    pub fn fresh(&mut self) -> String {
        self.names_used += 1;
        format!("%.v{}", self.names_used)
    }

    pub fn line(&mut self, line: impl Display) {
        self.lines.extend(line.to_string().lines().map(Into::into));
    }

    pub fn take(&mut self) -> Vec<String> {
        std::mem::take(&mut self.lines)
    }

    pub fn value(&mut self, ty: &Type, instruction: impl Display) -> Value {
        let name = self.fresh();
        self.line(format_args!("{name} = {instruction}"));
        Value::new(ty, name)
    }

    /// Gives `value` the name that later lines know it by.
    pub fn bind(&mut self, name: &str, value: &Value) {
        // Not a bitcast: clspv drops an unused one together with the call that it casts.
        self.line(format_args!("{name} = select i1 true, {value}, {value}"));
    }

    pub fn binary(&mut self, operation: &str, left: &Value, right: impl Display) -> Value {
        self.value(&left.ty, format_args!("{operation} {left}, {right}"))
    }

    /// `test` is such as `icmp eq`.
    pub fn compare(&mut self, test: &str, left: &Value, right: impl Display) -> Value {
        self.value(&Type::Int(1).with_lanes(left.ty.lanes().0), format_args!("{test} {left}, {right}"))
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.value(&yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    pub fn cast(&mut self, operation: &str, value: &Value, to: &Type) -> Value {
        if value.ty == *to {
            value.clone()
        } else {
            self.value(to, format_args!("{operation} {value} to {to}"))
        }
    }

    /// Cuts or zero-extends an integer.
    pub fn resize(&mut self, value: &Value, bits: u32) -> Value {
        let operation = if matches!(value.ty, Type::Int(from) if from > bits) { "trunc" } else { "zext" };
        self.cast(operation, value, &Type::Int(bits))
    }

    /// A scalar's or pointer's bits as an integer.
    pub fn bits_of(&mut self, value: &Value, bits: u32) -> Value {
        let operation = if matches!(value.ty, Type::Pointer(_)) { "ptrtoint" } else { "bitcast" };
        self.cast(operation, value, &Type::Int(bits))
    }

    pub fn with_bits(&mut self, ty: &Type, bits: &Value) -> Value {
        self.cast(if matches!(ty, Type::Pointer(_)) { "inttoptr" } else { "bitcast" }, bits, ty)
    }

    /// One integer from integers of one width, the lowest first.
    pub fn join(&mut self, pieces: &[Value], bits: u32) -> Value {
        (0..).zip(pieces).fold(Value::int(bits, 0), |whole, (index, piece)| {
            let width = if let Type::Int(width) = piece.ty { width } else { 0 };
            let piece = self.resize(piece, bits);
            let piece = self.binary("shl", &piece, index * width);
            self.binary("or", &whole, piece.text)
        })
    }

    pub fn lanes_of(&mut self, value: &Value) -> Vec<Value> {
        let Type::Vector(count, element) = &value.ty else { return vec![value.clone()] };
        (0..*count)
            .map(|lane| self.value(element, format_args!("extractelement {value}, i32 {lane}")))
            .collect()
    }

    /// A vector of the lanes, or the one lane itself.
    pub fn gather(&mut self, lanes: &[Value]) -> Value {
        if let [scalar] = lanes {
            return scalar.clone();
        }
        let ty = lanes[0].ty.with_lanes(lanes.len() as u64);
        lanes.iter().enumerate().fold(Value::new(&ty, "poison"), |vector, (index, lane)| {
            self.value(&ty, format_args!("insertelement {vector}, {lane}, i32 {index}"))
        })
    }

    /// Starts a loop that runs at least once, and returns its index.
    ///
    /// This cuts the block in two, so it must not be one that a `phi` names.
    pub fn start_loop(&mut self, ty: &Type) -> Value {
        let index = self.fresh();
        let label = &index[1..];
        self.line(format_args!(
            "br label {index}.before\n{label}.before:\nbr label {index}.body\n{label}.body:"
        ));
        self.line(format_args!("{index} = phi {ty} [ 0, {index}.before ], [ {index}.next, {index}.body ]"));
        Value::new(ty, index)
    }

    pub fn end_loop(&mut self, index: &Value, count: u64) {
        let (name, label) = (&index.text, &index.text[1..]);
        self.line(format_args!("{name}.next = add {index}, 1"));
        let more = self.compare("icmp ult", &Value::new(&index.ty, format_args!("{name}.next")), count);
        self.line(format_args!("br {more}, label {name}.body, label {name}.after\n{label}.after:"));
    }

    /// Calls a function of this unit's own. If it is new, `body` writes it, given its parameters.
    pub fn call_helper(
        &mut self,
        returns: &Type,
        name: &str,
        arguments: &[Value],
        body: impl FnOnce(&mut Self, &[Value]),
    ) -> Value {
        if !self.functions.contains_key(name) {
            let caller = self.take();
            let parameters: Vec<_> =
                arguments.iter().map(|argument| Value::new(&argument.ty, self.fresh())).collect();
            body(self, &parameters);
            let helper = Function {
                lead: format!("define internal spir_func {returns} "),
                name: name.into(),
                parameters: parameters.iter().map(Value::to_string).collect(),
                trail: " alwaysinline convergent nounwind".into(),
                body: std::mem::replace(&mut self.lines, caller),
            };
            self.functions.insert(name.into(), helper);
        }
        self.call(returns, name, arguments, "")
    }

    /// Calls a function, and declares it with `attributes` if the module lacks it.
    pub fn call(&mut self, returns: &Type, callee: &str, arguments: &[Value], attributes: &str) -> Value {
        self.functions.entry(callee.into()).or_insert_with(|| Function {
            lead: format!("declare spir_func {returns} "),
            name: callee.into(),
            parameters: arguments.iter().map(|argument| argument.ty.to_string()).collect(),
            trail: format!(" {attributes}"),
            body: Vec::new(),
        });
        let call = format!("call spir_func {returns} {callee}({})", list(arguments));
        if *returns == Type::Void {
            self.line(call);
            return Value::new(returns, "");
        }
        self.value(returns, call)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
