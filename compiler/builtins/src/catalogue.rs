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
static FUSED: Layer = layer!("targets/fused");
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
    /// The most specific first, each with whether it applies to floats and to doubles.
    layers: [(&'static Layer, [bool; 2]); 6],
}

impl Catalogue {
    pub fn new(target: &Target) -> Self {
        let nvidia = target.driver == Driver::Nvidia;
        let layers = [
            (&NVIDIA_FLUSHING, [nvidia && !target.float32.denorm_preserve; 2]),
            (&NVIDIA, [nvidia; 2]),
            (&FUSED, [target.fuses_floats, target.fuses_doubles]),
            (&LAVAPIPE, [target.driver == Driver::Lavapipe; 2]),
            (&FLOAT64, [target.float64.is_some() && target.int64; 2]),
            (&PORTABLE, [true; 2]),
        ];
        Self { layers }
    }

    pub fn find(&self, name: &str, precision: Precision) -> Option<&'static Definition> {
        let specific = format!("{name}{}", precision.suffix());
        let in_force =
            self.layers.iter().filter(|(_, applies)| applies[usize::from(precision == Precision::Double)]);
        in_force.map(|layer| layer.0).find_map(|layer| {
            layer.get(specific.as_str()).or_else(|| layer.get(name).filter(|_| precision != Precision::Half))
        })
    }
}

/// Splits a word into the name and the precision that its suffix asks for, if it has one.
pub(crate) fn split_suffix(word: &str) -> Option<(&str, Precision)> {
    Precision::ALL.into_iter().find_map(|precision| Some((word.strip_suffix(precision.suffix())?, precision)))
}
