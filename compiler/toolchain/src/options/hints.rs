//! Options that only tune some vendor's compiler. Programs pass them to every driver.

const HINTS: &[&str] = &[
    // Argument information is always kept.
    "-cl-kernel-arg-info",
    "-cl-strict-aliasing",
    "-cl-no-subgroup-ifp",
    "-cl-no-prera-scheduling",
    "-fstrict-aliasing",
    "-fno-strict-aliasing",
    "-funroll-loops",
    "-fno-unroll-loops",
    "-ffp-contract=on",
    "-ffp-contract=fast",
    "-gline-tables-only",
    "-legacy",
    "-pedantic",
];

const FAMILIES: &[&str] = &[
    // NVIDIA.
    "-cl-nv-",
    "-nv-",
    // Intel.
    "-cl-intel-",
    "-ze-",
    // Arm.
    "-cl-arm-",
    "-fkernel-",
    "-fno-kernel-",
    "-fregister-allocation=",
    // Qualcomm.
    "-cl-qcom-",
    "-qcom-",
    // AMD.
    "-cl-amd-",
    "-fbin-",
    "-fno-bin-",
    "-frontend=",
    "-save-temps",
];

pub(super) fn is_hint(word: &str) -> bool {
    let is_level = |level: &str| level.bytes().all(|digit| digit.is_ascii_digit());
    HINTS.contains(&word)
        || FAMILIES.iter().any(|family| word.starts_with(family))
        || word.strip_prefix("-g").is_some_and(is_level)
        || word
            .strip_prefix("-O")
            .is_some_and(|level| is_level(level) || matches!(level, "s" | "z" | "g" | "fast"))
}

pub(super) fn takes_next_word(word: &[u8]) -> bool {
    matches!(word, b"-cl-nv-arch" | b"-cl-nv-maxrregcount" | b"-cl-nv-opt-level" | b"-igc_opts")
}

/// With no comma, which would pass what follows to another of clang's tools.
pub(super) fn is_warning(word: &str) -> bool {
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-=+#".contains(&byte));
    word.strip_prefix("-W").is_some_and(is_name)
}
