//! Fits the library's scalar functions to the overload that a program calls: any vector width, any address
//! space, and half by way of float.

use crate::catalogue::Catalogue;
use crate::symbols::signature;
use crate::types::{Parameter, Precision, Value, WIDTHS};
use crate::unit::{Wrapper, each_parameter};
use crate::{Builtin, Options};

/// A function of the library, in the types of one precision.
struct Function {
    name: String,
    precision: Precision,
    computed_in: Precision,
    result: Value,
    parameters: Vec<Parameter>,
}

impl Function {
    fn find(name: &str, precision: Precision, catalogue: &Catalogue) -> Option<Self> {
        let by_way_of_float = precision == Precision::Half && catalogue.find(name, precision).is_none();
        let computed_in = if by_way_of_float { Precision::Float } else { precision };
        let definition = catalogue.find(name, computed_in).filter(|definition| definition.is_builtin())?;
        let value = |written: &'static str| match written {
            "real4" => Value { element: precision.spell("real"), width: 4 },
            "float" if by_way_of_float => Value { element: "half", width: 1 },
            _ => Value { element: precision.spell(written), width: 1 },
        };
        let parameter = |written: &'static str| match written.strip_prefix("private ") {
            Some(pointee) => Parameter { value: value(pointee), space: Some("private") },
            None => Parameter { value: value(written), space: None },
        };
        let (result, parameters) = definition.signature()?;
        let (result, parameters) = (value(result), parameters.map(parameter).collect());
        Some(Self { name: name.to_owned(), precision, computed_in, result, parameters })
    }

    /// Geometric functions take whole vectors; the others work on each component alone.
    fn is_geometric(&self) -> bool {
        self.parameters[0].value.width > 1
    }

    fn accepts(&self, given: &[Parameter], width: u32) -> bool {
        let fits = |(given, own): (&Parameter, &Parameter)| {
            let may_be_scalar = own.space.is_none() && !self.is_geometric();
            given.value.element == own.value.element
                && given.space.is_some() == own.space.is_some()
                && (given.value.width == width || given.value.width == 1 && may_be_scalar)
        };
        WIDTHS.contains(&width)
            && (width <= 4 || !self.is_geometric())
            && given.len() == self.parameters.len()
            && given.iter().zip(&self.parameters).all(fits)
    }

    /// The type that the library's code has in place of `element`.
    fn inner(&self, element: &'static str) -> &'static str {
        if element == "half" { self.computed_in.spell("real") } else { element }
    }
}

/// An overload that the library supplies.
pub(crate) struct Call {
    symbol: String,
    function: Function,
    parameters: Vec<Parameter>,
    width: u32,
}

impl Call {
    pub fn of_builtin(builtin: &Builtin, catalogue: &Catalogue) -> Option<Self> {
        let function = Function::find(&builtin.name, builtin.precision, catalogue)?;
        let widen =
            |own: &Parameter| Parameter { value: Value { width: builtin.width, ..own.value }, ..*own };
        let parameters = function.parameters.iter().map(widen).collect();
        Self::new(builtin.symbol(), function, parameters)
    }

    pub fn of_symbol(symbol: &str, catalogue: &Catalogue) -> Option<Self> {
        let (name, parameters) = signature(symbol)?;
        Precision::ALL.into_iter().find_map(|precision| {
            Self::new(symbol.to_owned(), Function::find(name, precision, catalogue)?, parameters.clone())
        })
    }

    fn new(symbol: String, function: Function, parameters: Vec<Parameter>) -> Option<Self> {
        let width = parameters.iter().map(|parameter| parameter.value.width).max()?;
        function.accepts(&parameters, width).then_some(Self { symbol, function, parameters, width })
    }

    /// clspv's own version is right, and is one instruction or a few.
    pub fn suits_clspv(&self) -> bool {
        match self.function.name.as_str() {
            "fmin" | "fmax" | "min" | "max" | "clamp" | "step" => true,
            "signbit" => self.function.precision != Precision::Double || self.width > 1,
            _ => false,
        }
    }

    pub fn wrapper(&self, catalogue: &Catalogue, options: Options) -> Wrapper {
        let Function { name, precision, computed_in, .. } = &self.function;
        let relaxed = format!("relaxed_{name}");
        let name =
            if options.relaxed && catalogue.find(&relaxed, *precision).is_some() { &relaxed } else { name };
        let callee = format!("{name}{}", computed_in.suffix());
        let (result, body) = if self.function.is_geometric() {
            self.whole_vectors(&callee)
        } else {
            self.by_component(&callee)
        };
        Wrapper::new(&self.symbol, result, &self.parameters, &body, *precision == Precision::Half)
    }

    fn by_component(&self, callee: &str) -> (Value, String) {
        let result = Value { width: self.width, ..self.function.result };
        let output = self.parameters.iter().enumerate().find(|(_, parameter)| parameter.space.is_some());
        let mut body = String::new();
        for index in 0..self.width {
            if let Some((_, output)) = output {
                body += &format!("    {} stored{index};\n", self.function.inner(output.value.element));
            }
            let arguments = each_parameter(&self.parameters, |name, parameter| match parameter.space {
                Some(_) => format!("&stored{index}"),
                None => parameter.value.component(name, index),
            });
            body += &format!("    {} result{index} = {callee}({arguments});\n", result.element);
        }
        if let Some((position, output)) = output {
            body +=
                &format!("    *p{position} = {};\n", output.value.gather(|index| format!("stored{index}")));
        }
        body += &format!("    return {};\n", result.gather(|index| format!("result{index}")));
        (result, body)
    }

    fn whole_vectors(&self, callee: &str) -> (Value, String) {
        let own = self.function.result;
        let inner = Value { element: self.function.inner(own.element), ..own };
        let arguments = each_parameter(&self.parameters, |name, Parameter { value, .. }| {
            let padded =
                |index| if index < value.width { value.component(name, index) } else { "0".to_owned() };
            Value { width: 4, ..inner }.gather(padded)
        });
        let result = Value { width: own.width.min(self.width), ..own };
        let returned = result.gather(|index| inner.component("result", index));
        (result, format!("    {inner} result = {callee}({arguments});\n    return {returned};\n"))
    }
}
