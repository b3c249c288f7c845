//! Finds definitions in the embedded OpenCL C.
//!
//! A definition is a one-line `#define` or a function whose signature is on its first line. `NAME` serves
//! float and double, written in terms of `real`; `NAME_f16`, `NAME_f32` or `NAME_f64` serves one precision
//! and wins; a suffix on a name that the library lacks is dropped. Functions that are not `static` are the built-ins. A target's files override the portable ones.

use std::collections::HashMap;
use std::sync::LazyLock;

use kernel_interface::{Driver, Target};

use crate::types::Precision;

type Layer = LazyLock<HashMap<&'static str, Definition>>;

macro_rules! layer {
    ($($file:literal),+) => {
        LazyLock::new(|| {
            [$(include_str!(concat!("../cl/", $file, ".cl"))),+].into_iter().flat_map(definitions).collect()
        })
    };
}

static PORTABLE: Layer = layer!(
    "arithmetic",
    "bits",
    "conversion",
    "exact",
    "exponential",
    "generated/double",
    "generated/float",
    "geometric",
    "half",
    "logarithm",
    "power",
    "reduced",
    "reduction",
    "roots",
    "special",
    "trigonometric"
);
static FLOAT64: Layer = layer!("targets/float64");
static LAVAPIPE: Layer = layer!("targets/lavapipe");
static NVIDIA: Layer = layer!("targets/nvidia");
static NVIDIA_FLUSHING: Layer = layer!("targets/nvidia_flushing");

/// The text of one definition, without comments.
pub(crate) struct Definition(pub String);

impl Definition {
    pub fn is_builtin(&self) -> bool {
        !self.0.starts_with('#') && !self.0.starts_with("static ")
    }

    /// The types of a built-in's result and of its parameters, as written: `real`, `private int` and so on.
    pub fn signature(&self) -> Option<(&str, impl Iterator<Item = &str>)> {
        let (result, _) = self.0.split_once(' ')?;
        let (parameters, _) = self.0.split_once('(')?.1.split_once(')')?;
        Some((result, parameters.split(", ").filter_map(|parameter| Some(parameter.rsplit_once(' ')?.0))))
    }
}

fn definitions(file: &'static str) -> Vec<(&'static str, Definition)> {
    let mut found: Vec<(&str, Definition)> = Vec::new();
    for line in file.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with("//")) {
        if !line.starts_with([' ', '}']) {
            let name = match line.strip_prefix("#define ") {
                Some(rest) => rest.split(' ').next(),
                None => line.split('(').next().and_then(|head| head.rsplit(' ').next()),
            };
            found.push((name.unwrap_or(line), Definition(String::new())));
        }
        if let Some((_, Definition(text))) = found.last_mut() {
            text.extend([line, "\n"]);
        }
    }
    found
}

/// The definitions in force for one target.
pub(crate) struct Catalogue {
    /// The most specific first.
    layers: Vec<&'static Layer>,
}

impl Catalogue {
    pub fn new(target: &Target) -> Self {
        let nvidia = target.driver == Driver::Nvidia;
        let layers = [
            (&NVIDIA_FLUSHING, nvidia && !target.float32.denorm_preserve),
            (&NVIDIA, nvidia),
            (&LAVAPIPE, target.driver == Driver::Lavapipe),
            (&FLOAT64, target.float64.is_some() && target.int64),
            (&PORTABLE, true),
        ];
        Self { layers: layers.into_iter().filter_map(|(layer, applies)| applies.then_some(layer)).collect() }
    }

    pub fn find(&self, name: &str, precision: Precision) -> Option<&'static Definition> {
        let specific = format!("{name}{}", precision.suffix());
        self.layers.iter().find_map(|&layer| {
            layer.get(specific.as_str()).or_else(|| layer.get(name).filter(|_| precision != Precision::Half))
        })
    }
}

/// Splits a word into the name and the precision that its suffix asks for, if it has one.
pub(crate) fn split_suffix(word: &str) -> Option<(&str, Precision)> {
    Precision::ALL.into_iter().find_map(|precision| Some((word.strip_suffix(precision.suffix())?, precision)))
}
