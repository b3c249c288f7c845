//! Writes a translation unit: the wrappers asked for, after everything that they reach.

use std::collections::HashSet;

use crate::Options;
use crate::catalogue::{Catalogue, split_suffix};
use crate::types::Precision;
use crate::wrapper::Call;

pub(crate) struct Unit<'a> {
    catalogue: &'a Catalogue,
    written: HashSet<String>,
    text: String,
}

impl Unit<'_> {
    /// The text depends only on the set of calls, so that it can serve as a cache key.
    pub fn write(mut calls: Vec<Call>, catalogue: &Catalogue, options: Options) -> String {
        calls.sort_by(|a, b| a.symbol().cmp(b.symbol()));
        calls.dedup_by(|a, b| a.symbol() == b.symbol());
        let mut unit = Unit { catalogue, written: HashSet::new(), text: String::new() };
        for call in &calls {
            let relaxed = (options.relaxed && call.precision() == Precision::Float)
                .then(|| unit.require(&format!("relaxed_{}", call.name()), Precision::Float));
            if let Some(callee) = relaxed.flatten().or_else(|| unit.require(call.name(), call.computed_in()))
            {
                unit.text += &call.wrapper(&callee);
            }
        }
        let mut preamble = String::from("#pragma OPENCL FP_CONTRACT OFF\n");
        if calls.iter().any(|call| call.precision() == Precision::Half) {
            preamble += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
        }
        preamble + &unit.text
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
            text.extend([instance.as_deref().unwrap_or(precision.spell(word)), &piece[word.len()..]]);
        }
        text
    }
}
