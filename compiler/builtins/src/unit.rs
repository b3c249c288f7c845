//! Writes a translation unit: the wrappers asked for, after everything that they reach.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use crate::catalogue::{Catalogue, split_suffix};
use crate::types::{Parameter, Precision};

/// A function that a program links to. It calls the library by names with a precision's suffix.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wrapper {
    text: String,
    computes_with_half: bool,
}

impl Wrapper {
    /// In `body`, the parameters are `p0`, `p1` and so on.
    pub fn new(
        symbol: &str,
        result: impl Display,
        parameters: &[Parameter],
        body: &str,
        computes_with_half: bool,
    ) -> Self {
        let parameters = each_parameter(parameters, |name, parameter| format!("{parameter} {name}"));
        let text = format!("__attribute__((always_inline)) {result} {symbol}({parameters}) {{\n{body}}}\n");
        Self { text, computes_with_half }
    }
}

/// A comma-separated list with an entry for each parameter, which is given with its name.
pub(crate) fn each_parameter(parameters: &[Parameter], write: impl Fn(&str, Parameter) -> String) -> String {
    let entries = parameters.iter().enumerate().map(|(index, each)| write(&format!("p{index}"), *each));
    entries.collect::<Vec<_>>().join(", ")
}

pub(crate) struct Unit<'a> {
    catalogue: &'a Catalogue,
    written: HashSet<String>,
    text: String,
}

impl Unit<'_> {
    /// The text depends only on the set of wrappers, so that it can serve as a cache key.
    pub fn write(wrappers: &BTreeSet<Wrapper>, catalogue: &Catalogue) -> String {
        let mut text = String::from("#pragma OPENCL FP_CONTRACT OFF\n");
        if wrappers.iter().any(|wrapper| wrapper.computes_with_half) {
            text += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
        }
        let mut unit = Unit { catalogue, written: HashSet::new(), text };
        for wrapper in wrappers {
            let text = unit.instantiate(&wrapper.text, Precision::Float);
            unit.text += &text;
        }
        unit.text
    }

    /// Writes the definition of `name`, if the library has one, and gives the name that it has in the unit.
    fn require(&mut self, name: &str, precision: Precision) -> Option<String> {
        let definition = self.catalogue.find(name, precision)?;
        let instance = format!("{name}{}", precision.suffix());
        if self.written.insert(instance.clone()) {
            let text = self.instantiate(&definition.0, precision);
            self.text.extend([if definition.is_builtin() { "static " } else { "" }, &text]);
        }
        Some(instance)
    }

    fn instantiate(&mut self, code: &str, precision: Precision) -> String {
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
        let mut text = String::new();
        for piece in code.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            let (name, wanted) = split_suffix(word).unwrap_or((word, precision));
            let instance = if word.is_empty() { None } else { self.require(name, wanted) };
            text.extend([instance.as_deref().unwrap_or(precision.spell(name)), &piece[word.len()..]]);
        }
        text
    }
}
