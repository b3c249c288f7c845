//! The types that settings have, and how each is spelled.

use std::ffi::OsStr;
use std::path::PathBuf;

use kernel_interface::Quirks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    Off,
    Error,
    Info,
    Debug,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Clspv,
    Native,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Addresses,
    Descriptors,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specialising {
    None,
    Hot,
    All,
}

/// Something optional in Vulkan that `VULCL_MASK` can hide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Addresses,
    Int8,
    Int16,
    Int64,
    ShortArithmetic,
    ShortStorage,
    StorageBuffers,
    Fp16,
    Fp64,
    Images,
    SubGroups,
    PushDescriptors,
    PushConstants,
    LocalMemory,
    GroupCount,
    AllocationSize,
    MemoryModel,
    LocalInt64Atomics,
    FormatlessImages,
    CoherentCache,
    GlMemory,
    /// The device's own maker: it passes for that of this PCI id.
    Vendor(u32),
    /// The absence of this fault of `Quirks`: its workaround then runs.
    Quirk(&'static str),
}

/// The error says what was expected.
pub(crate) trait Parse: Sized {
    fn parse(value: &OsStr) -> Result<Self, String>;
}

fn one_of<T: Copy>(value: &OsStr, words: &[(&str, T)]) -> Result<T, String> {
    let value = value.to_string_lossy();
    let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(value.trim()));
    found.map(|&(_, meaning)| meaning).ok_or_else(|| {
        format!("one of {}", words.iter().map(|&(word, _)| word).collect::<Vec<_>>().join(", "))
    })
}

impl Parse for bool {
    fn parse(value: &OsStr) -> Result<Self, String> {
        one_of(
            value,
            &[("0", false), ("1", true), ("off", false), ("on", true), ("false", false), ("true", true)],
        )
    }
}

impl Parse for u64 {
    fn parse(value: &OsStr) -> Result<Self, String> {
        value.to_string_lossy().trim().parse().map_err(|_| "a whole number".into())
    }
}

impl Parse for Option<u64> {
    fn parse(value: &OsStr) -> Result<Self, String> {
        u64::parse(value).map(Some)
    }
}

impl Parse for Option<String> {
    fn parse(value: &OsStr) -> Result<Self, String> {
        Ok(Some(value.to_string_lossy().trim().into()))
    }
}

impl Parse for Option<PathBuf> {
    fn parse(value: &OsStr) -> Result<Self, String> {
        Ok(Some(value.into()))
    }
}

impl Parse for LogLevel {
    fn parse(value: &OsStr) -> Result<Self, String> {
        use LogLevel::{Debug, Error, Info, Off};
        one_of(
            value,
            &[("off", Off), ("0", Off), ("error", Error), ("1", Error), ("info", Info), ("debug", Debug)],
        )
    }
}

impl Parse for Compiler {
    fn parse(value: &OsStr) -> Result<Self, String> {
        one_of(value, &[("auto", Self::Native), ("clspv", Self::Clspv), ("native", Self::Native)])
    }
}

impl Parse for Specialising {
    fn parse(value: &OsStr) -> Result<Self, String> {
        one_of(value, &[("none", Self::None), ("hot", Self::Hot), ("all", Self::All)])
    }
}

impl Parse for Binding {
    fn parse(value: &OsStr) -> Result<Self, String> {
        one_of(value, &[("addresses", Self::Addresses), ("descriptors", Self::Descriptors)])
    }
}

impl Parse for Vec<Feature> {
    fn parse(value: &OsStr) -> Result<Self, String> {
        use Feature::*;
        const WORDS: &[(&str, &[Feature])] = &[
            ("addresses", &[Addresses]),
            ("int8", &[Int8]),
            ("int16", &[Int16]),
            ("int64", &[Int64]),
            ("short-arithmetic", &[ShortArithmetic]),
            ("short-storage", &[ShortStorage]),
            ("storage-buffers", &[StorageBuffers]),
            ("fp16", &[Fp16]),
            ("fp64", &[Fp64]),
            ("images", &[Images]),
            ("sub-groups", &[SubGroups]),
            ("push-descriptors", &[PushDescriptors]),
            ("push-constants", &[PushConstants]),
            ("local-memory", &[LocalMemory]),
            ("group-count", &[GroupCount]),
            ("allocation-size", &[AllocationSize]),
            ("memory-model", &[MemoryModel]),
            ("local-int64-atomics", &[LocalInt64Atomics]),
            ("formatless-images", &[FormatlessImages]),
            ("coherent-cache", &[CoherentCache]),
            ("gl-memory", &[GlMemory]),
            ("as-amd", &[Vendor(0x1002)]),
            ("as-intel", &[Vendor(0x8086)]),
            ("as-nvidia", &[Vendor(0x10de)]),
            (
                "small-device",
                &[
                    Addresses,
                    Int16,
                    Int64,
                    Fp16,
                    Fp64,
                    PushDescriptors,
                    PushConstants,
                    LocalMemory,
                    StorageBuffers,
                ],
            ),
        ];
        let quirks: Vec<Feature> = Quirks::NAMES.iter().copied().map(Quirk).collect();
        let each_quirk = Quirks::NAMES.iter().copied().zip(quirks.chunks(1));
        let words: Vec<_> =
            WORDS.iter().copied().chain(each_quirk).chain([("quirks", &quirks[..])]).collect();
        let mut features = Vec::new();
        for word in value.to_string_lossy().split(',').filter(|word| !word.trim().is_empty()) {
            features.extend(one_of(word.as_ref(), &words)?);
        }
        Ok(features)
    }
}
