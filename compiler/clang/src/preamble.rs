//! What goes before a program's source.

use kernel_interface::Target;
use toolchain::{Options, Standard};

pub const SUB_GROUPS: &str = "__opencl_c_subgroups";

/// Each with a word that a source which needs it must have.
const DECLARATIONS: [(&str, &str); 2] = [
    ("intel_sub_group_", include_str!("../cl/intel_sub_groups.h")),
    ("clock_read_", include_str!("../cl/kernel_clock.h")),
];

/// What the header of an older clang defines whatever `-cl-ext` says.
fn presumed_macros(standard: Standard) -> Vec<String> {
    let with =
        |start: &str, ends: &str| Vec::from_iter(ends.split_whitespace().map(|end| format!("{start}{end}")));
    let mut names = with(
        "cl_",
        "khr_extended_bit_ops khr_integer_dot_product khr_kernel_clock khr_mipmap_image khr_mipmap_image_writes ext_float_atomics",
    );
    names.extend(with(
        "cl_khr_subgroup_",
        "extended_types non_uniform_vote ballot non_uniform_arithmetic shuffle shuffle_relative clustered_reduce rotate",
    ));
    names.extend(with("__opencl_c_integer_dot_product_input_", "4x8bit 4x8bit_packed"));
    for width in with("__opencl_c_ext_fp", "16 32 64") {
        names.extend(with(&format!("{width}_global_atomic_"), "load_store add min_max"));
        names.extend(with(&format!("{width}_local_atomic_"), "load_store add min_max"));
    }
    names.extend(with("__opencl_c_kernel_clock_scope_", "device work_group sub_group"));
    if standard.has_optional_features() {
        names.extend(with("__opencl_c_", "work_group_collective_functions read_write_images"));
        names.extend(with("__opencl_c_atomic_", "order_seq_cst scope_device scope_all_devices"));
    }
    names
}

/// Programs that see NVIDIA's name use its inline assembly.
pub fn takes_assembly(target: &Target) -> bool {
    target.language.has("cl_nv_device_attribute_query")
}

/// The macros and declarations that clang leaves to the driver, and then the user's macros. `may_use` says whether the
/// program may have a word.
pub fn preamble(options: &Options, target: &Target, may_use: impl Fn(&str) -> bool) -> Vec<u8> {
    let language = &target.language;
    // Extensions bring their features to the earlier languages too.
    let of_extension = |name: &str| {
        ["dot_product", "__opencl_c_ext_", "kernel_clock"].iter().any(|part| name.contains(part))
    };
    let features = language
        .features
        .iter()
        .filter(|name| options.standard.has_optional_features() || of_extension(name));
    let set = |name: &str, value: u32| format!("#undef {name}\n#define {name} {value}");
    // Whatever warnings the program asks for are about its own text.
    let mut lines =
        vec!["#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"".into()];
    lines
        .extend([set("__OPENCL_VERSION__", 300 + 10 * language.minor_version()), set("CL_VERSION_3_1", 310)]);
    lines.extend((options.standard == Standard::Cl31).then(|| set("__OPENCL_C_VERSION__", 310)));
    // Clang's own cannot initialise a variable at program scope.
    lines.push("#undef NAN\n#define NAN __builtin_nanf(\"0x3fffff\")".into());
    lines.push(format!("#undef {SUB_GROUPS}"));
    lines.extend(presumed_macros(options.standard).iter().map(|name| format!("#undef {name}")));
    lines.extend(language.extensions.iter().chain(features).map(|name| set(name, 1)));
    lines.extend((!language.has("__opencl_c_images")).then(|| "#undef __IMAGE_SUPPORT__".into()));
    lines.extend(language.embedded_profile.then(|| "#define __EMBEDDED_PROFILE__ 1".into()));
    // A keyword of NVIDIA's compiler, and a free name in OpenCL C.
    lines.extend(takes_assembly(target).then(|| "#define asm __asm__".into()));
    lines.extend(DECLARATIONS.iter().filter(|(word, _)| may_use(word)).map(|(_, text)| text.to_string()));
    lines.push("#pragma clang diagnostic pop\n#line 1 \"<options>\"\n".into());
    [lines.join("\n").into_bytes(), options.macro_directives()].concat()
}
