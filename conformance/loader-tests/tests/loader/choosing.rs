//! Which compiler builds, and what happens without it. Most tests build in a further process.

use std::process::Command;

use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, pass, printed, repeat};

tests! {
    ONCE => the_setting_alone_chooses, a_compiler_that_cannot_run_is_reported_and_not_replaced,
        a_warm_build_runs_nothing, objects_link_after_their_headers_are_gone, objects_of_clspv_link_by_default,
        clspv_does_not_pass_spirv_on;
}

const SEVEN: &str = "kernel void k(global uint *out) { *out = 7; }";
const REMEDY: &str = "VULCL_TEST_REMEDY";
const OBJECT: &str = "VULCL_TEST_OBJECT";

/// A repeat with an empty cache.
fn cold() -> Command {
    let mut command = repeat();
    command.env("VULCL_CACHE_DIR", folder_with(&[]).join("cache")).env_remove("VULCL_CACHE_MB");
    command
}

fn log_of(command: &mut Command) -> String {
    let output = command.env("VULCL_LOG", "debug").output().unwrap();
    let log = printed(&output);
    assert!(output.status.success() && !log.contains("Validation"), "{log}");
    log
}

fn build_seven() -> Outcome {
    let cl = Cl::open()?;
    assert_eq!(cl.device.info::<u32>(CL_DEVICE_COMPILER_AVAILABLE)?, CL_TRUE);
    cl.expect_output(&cl.kernel(SEVEN)?, &[7]);
    Ok(())
}

fn the_setting_alone_chooses() -> Outcome {
    if is_repeat() {
        return build_seven();
    }
    for (settings, compiler) in [
        (&[][..], "the native compiler"),
        (&[("VULCL_CLSPV", "/nowhere"), ("VULCL_COMPILER", "auto")], "the native compiler"),
        (&[BY_CLSPV, ("VULCL_CLANG", "/nowhere")], "clspv"),
        (&[("VULCL_MASK", "small-device"), ("VULCL_CLSPV", "/nowhere")], "the native compiler"),
    ] {
        let log = log_of(cold().envs(settings.iter().copied()));
        assert!(log.contains(&format!("compiled by {compiler}\n")), "{settings:?}: {log}");
    }
    Ok(())
}

fn a_compiler_that_cannot_run_is_reported_and_not_replaced() -> Outcome {
    if is_repeat() {
        let cl = Cl::open()?;
        for query in [CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_LINKER_AVAILABLE] {
            assert_eq!(cl.device.info::<u32>(query)?, CL_FALSE);
        }
        let error = cl.context.program(SEVEN)?.build("").unwrap_err();
        assert_eq!(error.code, CL_COMPILER_NOT_AVAILABLE);
        assert!(error.log.contains(&std::env::var(REMEDY).unwrap()), "{error}");
        return Ok(());
    }
    let old = tool("echo 'Debian clang version 14.0.6'; exit 0");
    let install = "install clang 16 or later";
    for (settings, remedy) in [
        (&[("VULCL_CLANG", "/nowhere")][..], install),
        (&[("PATH", "/nowhere"), ("VULCL_CLANG", "")], install),
        (&[("VULCL_CLANG", "false")], install),
        (&[("VULCL_CLANG", old.to_str().unwrap())], "clang 14 is too old"),
        (&[BY_CLSPV, ("VULCL_CLSPV", "/nowhere")], "VULCL_CLSPV"),
    ] {
        pass(cold().envs(settings.iter().copied()).env(REMEDY, remedy));
    }
    Ok(())
}

fn a_warm_build_runs_nothing() -> Outcome {
    if is_repeat() {
        return build_seven();
    }
    let mut command = cold();
    for is_cold in [true, false] {
        let log = log_of(&mut command);
        assert_eq!(log.contains("running "), is_cold, "{log}");
    }
    Ok(())
}

fn objects_link_after_their_headers_are_gone() -> Outcome {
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
    let counter = object("global uint count = 1; uint next(void) { return ++count; }")?;
    std::fs::remove_file(folder.join("step.h")).unwrap();
    let library = cl.context.link(&[&plain, &counter], "-create-library")?;
    cl.expect_output(&cl.context.link(&[&main, &library], "")?.kernel("k")?, &[7]);
    Ok(())
}

fn objects_of_clspv_link_by_default() -> Outcome {
    let cl = Cl::open()?;
    if is_repeat() {
        // Only clang warns of the sum in a shift.
        let program = cl.context.program("kernel void k(global uint *out) { *out = 7 << *out + *out; }")?;
        program.compile("-Werror", &[])?;
        std::fs::write(std::env::var_os(OBJECT).unwrap(), &program.binaries()?[0]).unwrap();
        return Ok(());
    }
    let path = folder_with(&[]).join("object");
    pass(repeat().envs([BY_CLSPV]).env(OBJECT, &path));
    let object = cl.context.program_from_binary(cl.device, &std::fs::read(path).unwrap())?;
    cl.expect_output(&cl.context.link(&[&object], "")?.kernel("k")?, &[7]);
    Ok(())
}

fn clspv_does_not_pass_spirv_on() -> Outcome {
    let cl = Cl::open()?;
    if is_repeat() {
        let stored = std::fs::read(std::env::var_os(OBJECT).unwrap()).unwrap();
        let error = cl.context.program_from_binary(cl.device, &stored)?.build("").unwrap_err();
        assert!(error.log.contains("clspv does not read"), "{error}");
        return Ok(());
    }
    let (program, path) =
        (cl.context.program_from_il(&crate::il::squaring())?, folder_with(&[]).join("object"));
    program.compile("", &[])?;
    std::fs::write(&path, &program.binaries()?[0]).unwrap();
    pass(repeat().envs([BY_CLSPV]).env(OBJECT, &path));
    Ok(())
}
