//! Which compiler builds what by default. Each test builds in a further process, and reads that one's log.

use std::path::PathBuf;
use std::process::Command;

use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, printed, repeat};

tests! {
    &[AUTO] => plain_programs_go_to_clspv, each_rule_leads_to_the_native_compiler,
        each_failure_of_clspv_leads_to_the_native_compiler, clspv_is_awaited_when_it_alone_can_build,
        without_clang_only_clspv_is_advertised, a_warm_build_runs_nothing_and_keeps_the_choice,
        a_syntax_error_is_reported_once, objects_of_both_compilers_link_after_their_headers_are_gone,
        warnings_of_the_second_compiler_fail_no_build;
}

const BY_CLSPV: &str = "clspv: it is the first choice";
const SEVEN: &str = "kernel void k(global uint *out) { *out = 7; }";
/// So that a busy machine does not change the choice.
const PATIENT: (&str, &str) = ("VULCL_HEAD_START_MS", "100000");

/// What the repeat logged after each `compiled by`.
fn choices(command: &mut Command) -> Vec<String> {
    let output = command.env("VULCL_LOG", "info").output().unwrap();
    let log = printed(&output);
    assert!(output.status.success() && !log.contains("Validation"), "{log}");
    log.lines().filter_map(|line| Some(line.split_once("the program was compiled by ")?.1.into())).collect()
}

/// A repeat with an empty cache.
fn cold() -> Command {
    let mut command = repeat();
    command
        .envs([PATIENT])
        .env("VULCL_CACHE_DIR", folder_with(&[]).join("cache"))
        .env_remove("VULCL_CACHE_MB");
    command
}

/// A program that runs `script`, in which `$out` is the file after `-o`.
fn tool(script: &str) -> PathBuf {
    let text =
        format!("#!/bin/sh\nfor word; do [ \"$last\" = -o ] && out=$word; last=$word; done\n{script}\n");
    let path = folder_with(&[("tool", &text)]).join("tool");
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path
}

/// The real clspv, with `script` after each run of its back end.
fn clspv_and_then(script: &str) -> PathBuf {
    let real = toolchain::tools::clspv().unwrap();
    tool(&format!("'{}' \"$@\" || exit; case $out in *.spv) {script};; esac", real.display()))
}

fn clspv_after(script: &str) -> PathBuf {
    tool(&format!("{script}; exec '{}' \"$@\"", toolchain::tools::clspv().unwrap().display()))
}

fn build_seven() -> Outcome {
    let cl = Cl::open()?;
    cl.expect_output(&cl.kernel(SEVEN)?, &[7]);
    Ok(())
}

/// Each program is options, declarations, and statements that leave 7 in `*out`. `z` is zero.
fn run_each<'a>(programs: impl IntoIterator<Item = [&'a str; 3]>) -> Outcome {
    let cl = Cl::open()?;
    for [options, declarations, statements] in programs {
        let source =
            format!("{declarations}\nkernel void k(global uint *out) {{ uint z = *out; {statements} }}");
        eprintln!("{source}");
        let program = cl.context.build(source, options)?;
        assert_eq!(program.log()?.trim(), "");
        cl.expect_output(&program.kernel("k")?, &[7]);
    }
    Ok(())
}

fn plain_programs_go_to_clspv() -> Outcome {
    const PROGRAMS: &[[&str; 3]] = &[
        [
            "",
            "",
            "local uint t[4][4]; t[z][1] = 3; t[1][2] = 4; barrier(CLK_LOCAL_MEM_FENCE); *out = t[0][z + 1] + t[1][2];",
        ],
        ["", "", "local uint n[2]; n[0] = 6; atomic_inc(&n[z]); *out = n[0];"],
        [
            "",
            "void add(uint *to, const uint *from) { *to += from[1]; }",
            "uint a[3] = {1, 5, 9}, s = 2; add(&s, a + z); *out = s;",
        ],
        [
            "",
            "typedef struct { uint a; float b; } S; S twice(S s) { s.a *= 2; return s; }",
            "S s = {z + 3, 1}, t = twice(s); *out = t.a + t.b;",
        ],
        ["", "", "float whole; fract(z + 7.5f, &whole); *out = whole;"],
        ["", "", "((global uchar *)out)[z] = 7;"],
        ["-cl-std=CL3.0", "", "*out = z + 7;"],
        ["", "uint unused(uint *p) { return *(uchar *)p; }", "*out = 7;"],
    ];
    if is_repeat() {
        return run_each(PROGRAMS.iter().copied());
    }
    assert_eq!(choices(&mut cold()), [BY_CLSPV; PROGRAMS.len()]);
    Ok(())
}

fn each_rule_leads_to_the_native_compiler() -> Outcome {
    const V2: &str = "-cl-std=CL2.0";
    const V3: &str = "-cl-std=CL3.0";
    const RULES: &[(&str, [&str; 3])] = &[
        ("generic pointer", [V3, "", "uint *p = out; *p = 7;"]),
        ("program-scope variable", [V2, "global uint count = 6;", "*out = ++count;"]),
        ("clspv failed", [V3, "global uint count = 6;", "*out = ++count;"]),
        ("unusual width", ["", "", "*out = ((z + 7ULL) << 70) >> (z + 70);"]),
        ("built-in that clspv lacks", [V3, "", "*out = work_group_reduce_add(z + 7);"]),
        ("built-in that clspv lacks", ["", "", "*out = bit_reverse(z + 0xe0000000);"]),
        (
            "jumps into a loop",
            ["", "", "if (!z) goto inside; while (z < 7) { z += 2; inside: z++; } *out = z;"],
        ),
        ("two types", ["", "", "union { uint u; uchar c[4]; } x; x.u = 0x700; *out = x.c[z + 1];"]),
        (
            "two types",
            ["", "", "local uint t[2]; t[1] = 7; *out = *(local uint *)((local char *)t + 4 + z);"],
        ),
        (
            "two types",
            ["", "uint low(ushort *p) { return *p; }", "uint x = z + 7; *out = low((ushort *)&x);"],
        ),
        ("chooses", ["", "", "uint a = 1, b = 7; *out = *(z ? &a : &b);"]),
        ("chooses", ["", "", "uint a[2] = {1, 7}, *p = a; while (p[z] != 7) p++; *out = *p;"]),
        ("in memory", ["", "", "uint a = 7, b = 1, *both[2]; both[0] = &a; both[1] = &b; *out = *both[z];"]),
        ("as a number", ["", "", "uint a[8]; *out = &a[z + 7] - a;"]),
        ("steps a pointer", ["", "", "uint a[2][2] = {{1, 2}, {7, 4}}, *p = &a[0][0]; *out = p[z + 2];"]),
        ("or an array", ["", "", "struct { uint a[2], b; } s = {{1, 7}, 3}; *out = s.a[z + 1];"]),
        ("or an array", ["", "", "struct { uint b, a[2]; } s = {3, {1, 7}}; *out = s.a[z + 1];"]),
        (
            "is packed",
            ["", "", "struct __attribute__((packed)) { char c; uint u; } s; s.u = z + 7; *out = s.u;"],
        ),
        (
            "has padding",
            [
                "",
                "typedef struct { uchar c; uint u; } S;",
                "local S l[2]; S s = {0, 7}; l[z] = s; barrier(CLK_LOCAL_MEM_FENCE); *out = l[0].u;",
            ],
        ),
        (
            "holds a vector",
            [
                "",
                "typedef struct { uchar4 v; uint a, b; } S;",
                "local S l[2]; S s = {(uchar4)0, z, z + 7}; l[z] = s; barrier(CLK_LOCAL_MEM_FENCE); *out = l[0].b;",
            ],
        ),
        ("negative zero", ["", "", "float a[16] = {z, -0.0f}; *out = 7 * signbit(a[z + 1]);"]),
        ("negative zero", ["", "", "float a[2] = {1, -0.0f}; *out = 7 * signbit(a[z + 1]);"]),
        (
            "built-in that copies",
            ["", "", "local ushort h[1]; h[0] = 0x4700; *out = vload_half(z, (local half *)h);"],
        ),
    ];
    if is_repeat() {
        return run_each(RULES.iter().map(|rule| rule.1));
    }
    let choices = choices(&mut cold());
    assert_eq!(choices.len(), RULES.len());
    for (choice, (reason, program)) in choices.iter().zip(RULES) {
        assert!(
            choice.starts_with("the native compiler: ") && choice.contains(reason),
            "{program:?}: {choice}"
        );
    }
    Ok(())
}

fn each_failure_of_clspv_leads_to_the_native_compiler() -> Outcome {
    if is_repeat() {
        return build_seven();
    }
    let by_address_only = r#"case "$*" in *-physical-storage-buffers*) exit 9;; esac"#;
    for (clspv, head_start, reason) in [
        ("/nowhere".into(), PATIENT.1, "clspv was not found"),
        (tool("kill -SEGV $$"), PATIENT.1, "crashed with signal 11"),
        (clspv_and_then("kill -SEGV $$"), PATIENT.1, "crashed with signal 11"),
        // The version becomes 1.9. Only the validator objects.
        (
            clspv_and_then(r#"printf '\11' | dd of="$out" bs=1 seek=5 conv=notrunc"#),
            PATIENT.1,
            "invalid SPIR-V",
        ),
        // Descriptors would work, but not with shared virtual memory.
        (clspv_and_then(by_address_only), PATIENT.1, "exit status 9"),
        (tool("sleep 600"), "100", "overran"),
        (clspv_and_then("sleep 600"), "2000", "overran"),
    ] {
        let temporary = folder_with(&[]);
        let mut command = cold();
        command.env("VULCL_CLSPV", clspv).env(PATIENT.0, head_start).env("TMPDIR", &temporary);
        let [choice] = &choices(&mut command)[..] else { panic!("there is one build") };
        assert!(choice.starts_with("the native compiler: ") && choice.contains(reason), "{reason}: {choice}");
        assert_eq!(std::fs::read_dir(temporary).unwrap().count(), 0, "temporary files are left");
    }
    Ok(())
}

fn clspv_is_awaited_when_it_alone_can_build() -> Outcome {
    if is_repeat() {
        return build_seven();
    }
    for clang in ["exit 9", "sleep 600"] {
        assert_eq!(choices(cold().env("VULCL_CLANG", tool(clang)).env(PATIENT.0, "0")), [BY_CLSPV]);
    }
    // This front end wins the race, with text that cannot be linked.
    let (slow, quick) =
        (clspv_after("sleep 1"), tool(r#"printf '\ntarget triple = "spirv64"\ndefine (' >"$out""#));
    let choices = choices(cold().env("VULCL_CLSPV", slow).env("VULCL_CLANG", quick).env(PATIENT.0, "0"));
    assert!(choices[0].starts_with("clspv: the native compiler failed"), "{choices:?}");
    Ok(())
}

fn without_clang_only_clspv_is_advertised() -> Outcome {
    let device = Device::first()?;
    for name in ["cl_khr_il_program", "__opencl_c_generic_address_space", "cl_khr_extended_bit_ops"] {
        assert_eq!(device.supports(name)?, !is_repeat(), "{name}");
    }
    if is_repeat() {
        return build_seven();
    }
    assert_eq!(choices(cold().env("VULCL_CLANG", "/nowhere")), ["clspv: clang was not found"]);
    Ok(())
}

fn a_warm_build_runs_nothing_and_keeps_the_choice() -> Outcome {
    if is_repeat() {
        return build_seven();
    }
    let mut command = cold();
    command.env("VULCL_CLSPV", tool("exit 9")).env("VULCL_LOG", "debug");
    for is_cold in [true, false] {
        let output = command.output().unwrap();
        let log = printed(&output);
        assert!(output.status.success() && log.contains("by the native compiler: clspv failed"), "{log}");
        assert_eq!(log.contains("running "), is_cold, "{log}");
    }
    Ok(())
}

fn a_syntax_error_is_reported_once() -> Outcome {
    let cl = Cl::open()?;
    // clspv would also object to the first line, which is valid here.
    let source = "global uint count;\nkernel void k(global uint *out) { *out = oops; }";
    let error = cl.context.program(source)?.build("-cl-std=CL3.0").unwrap_err();
    assert_eq!(error.code, CL_BUILD_PROGRAM_FAILURE);
    assert!(error.log.matches("error:").count() == 1 && error.log.contains(":2:"), "{error}");
    Ok(())
}

fn objects_of_both_compilers_link_after_their_headers_are_gone() -> Outcome {
    let cl = Cl::open()?;
    let folder = folder_with(&[("step.h", "#define STEP 5\n")]);
    let object = |source: &str| -> Result<Program> {
        let program = cl.context.program(source)?;
        program.compile(&format!("-cl-std=CL3.0 -I {}", folder.display()), &[])?;
        cl.context.program_from_binary(cl.device, &program.binaries()?[0])
    };
    let plain = object("#include <step.h>\nuint stepped(uint x) { return x + STEP; }")?;
    let main = object(
        "uint stepped(uint), next(void); kernel void k(global uint *out) { *out = stepped(next()); }",
    )?;
    let beyond_clspv = object("global uint count = 1; uint next(void) { return ++count; }")?;
    std::fs::remove_file(folder.join("step.h")).unwrap();
    let library = cl.context.link(&[&plain, &beyond_clspv], "-create-library")?;
    cl.expect_output(&cl.context.link(&[&main, &library], "")?.kernel("k")?, &[7]);
    Ok(())
}

fn warnings_of_the_second_compiler_fail_no_build() -> Outcome {
    if is_repeat() {
        // Only clang warns of the sum in a shift.
        return run_each([["-Werror", "", "uint a = 1, b = 7; z = z << z + 1; *out = *(z ? &a : &b);"]]);
    }
    assert!(choices(&mut cold())[0].contains("chooses"));
    Ok(())
}
