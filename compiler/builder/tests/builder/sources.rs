//! Source and options as people save and type them.

use std::fs;

use program_builder::{ErrorKind, MAX_SOURCE_BYTES};

use crate::{build, failure, targets, try_build};

const KERNEL: &str = "kernel void k(global int *out) {\n    out[0] = 7;\n}\n";

#[test]
fn encodings_and_line_ends_change_nothing() {
    let target = targets::full();
    let clean = build(KERNEL, "", &target);
    for variant in [
        format!("\u{feff}{KERNEL}").into_bytes(),
        KERNEL.replace('\n', "\r\n").into_bytes(),
        [b"// caf\xe9 \xff\n/* \xb5 */", KERNEL.as_bytes()].concat(),
        format!("{KERNEL}// no end \\").into_bytes(),
        format!("{KERNEL}\0").into_bytes(),
    ] {
        assert_eq!(build(&variant, "-Werror", &target), clean, "{}", variant.escape_ascii());
    }
}

#[test]
fn messages_have_the_users_line_numbers() {
    let target = targets::full();
    let error = failure(try_build("\u{feff}\r\nkernel void k() {\r\n  nonsense;\r\n}", "-DA -DB", &target));
    assert!(error.kind == ErrorKind::Failed && error.log.starts_with("<source>:3:3: error"), "{error}");

    let warns = "kernel void k(global float *out, int n) {\n#warning mind\n out[0] = n; }";
    let log = try_build(warns, "", &target).ok().unwrap().log;
    assert!(log.starts_with("<source>:2:2: warning: mind") && !log.contains("conversion"), "{log}");
    assert_eq!(try_build(warns, "-w", &target).ok().unwrap().log, "");
    assert!(failure(try_build(warns, "-Werror", &target)).log.contains("error: mind"));
}

#[test]
fn an_included_file_is_read_afresh() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("a b;$c");
    fs::create_dir(&folder).unwrap();
    let options = format!("-I \"{}\" -DFILE=\\\"name.h\\\"", folder.display());
    for directive in ["#include \"name.h\"", "#include FILE"] {
        for name in ["before", "after"] {
            fs::write(folder.join("name.h"), format!("\u{feff}#define NAME {name}\r\n")).unwrap();
            let executable =
                build(format!("{directive}\nkernel void NAME() {{}}"), &options, &targets::full());
            assert_eq!(executable.kernels[0].name, name);
        }
    }
}

#[test]
fn macros_tell_what_the_device_has() {
    let check = |condition: &str, options, target| {
        build(format!("#if !({condition})\n#error\n#endif"), options, &target)
    };
    let always = "__OPENCL_VERSION__ == 300 && __ENDIAN_LITTLE__ && !defined cl_khr_gl_msaa_sharing && !defined VULKAN";
    check(
        &format!("{always} && cl_khr_fp64 && __OPENCL_C_VERSION__ == 120 && !defined __EMBEDDED_PROFILE__"),
        "",
        targets::full(),
    );
    check(
        "__opencl_c_fp64 && __opencl_c_subgroups && !defined __opencl_c_generic_address_space",
        "-cl-std=CL3.0",
        targets::full(),
    );
    check(
        "__EMBEDDED_PROFILE__ && !defined cl_khr_fp64 && !defined __opencl_c_int64",
        "-cl-std=CL3.0",
        targets::small(),
    );
    check("__FAST_RELAXED_MATH__ && F(2) == 3", "-cl-fast-relaxed-math -DF(x)=(x+1)", targets::full());
}

#[test]
fn limits_are_refused_by_name() {
    let target = targets::full();
    assert!(failure(try_build(vec![b' '; MAX_SOURCE_BYTES + 1], "", &target)).log.contains("limit"));
    let huge = "typedef struct { char bytes[1 << 30]; } Huge; kernel void k(Huge huge) {}";
    assert!(failure(try_build(huge, "", &target)).log.contains("arguments of k"));
}
