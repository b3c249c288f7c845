//! Programs made from SPIR-V.

use std::process::Command;

use crate::harness::prelude::*;

tests! {
    ONCE => a_module_builds_and_is_given_back, specialisation_constants_change_each_build,
        a_module_links_with_source, a_damaged_module_is_refused;
}

/// The kernel `k` stores `%value`, which `code` defines. `%seven` is specialisation constant 3.
fn module(annotations: &str, declarations: &str, code: &str) -> Vec<u8> {
    let text = format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpCapability Linkage
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        OpDecorate %seven SpecId 3
        {annotations}
        %void = OpTypeVoid
        %uint = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %uint
        %kernel = OpTypeFunction %void %pointer
        %seven = OpSpecConstant %uint 7
        {declarations}
        %k = OpFunction %void None %kernel
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        {code}
        OpStore %out %value Aligned 4
        OpReturn
        OpFunctionEnd"#
    );
    assemble(&text)
}

pub fn assemble(text: &str) -> Vec<u8> {
    let folder = folder_with(&[("module.spvasm", text)]);
    let mut assembler = Command::new("spirv-as");
    assembler.args(["--target-env", "spv1.0", "module.spvasm", "-o", "module.spv"]).current_dir(&folder);
    assert!(assembler.status().expect("spirv-as is installed").success());
    std::fs::read(folder.join("module.spv")).unwrap()
}

pub fn squaring() -> Vec<u8> {
    module("", "", "%value = OpIMul %uint %seven %seven")
}

fn specialise(program: &Program, id: u32, value: &[u8]) -> cl_int {
    // SAFETY: the pointer has that many bytes.
    unsafe { clSetProgramSpecializationConstant(program.raw(), id, value.len(), value.as_ptr().cast()) }
}

fn a_module_builds_and_is_given_back() -> Outcome {
    const CL_PROGRAM_IL: u32 = 0x1169;
    let (cl, module) = (Cl::open()?, squaring());
    let program = cl.context.program_from_il(&module)?;
    assert_eq!(program.info_bytes(CL_PROGRAM_IL)?, module);
    program.build("")?;
    cl.expect_output(&program.kernel("k")?, &[49]);
    let stored = cl.context.program_from_binary(cl.device, &program.binaries()?[0])?;
    stored.build("")?;
    cl.expect_output(&stored.kernel("k")?, &[49]);
    Ok(())
}

fn specialisation_constants_change_each_build() -> Outcome {
    const CL_INVALID_SPEC_ID: cl_int = -71;
    let cl = Cl::open()?;
    let program = cl.context.program_from_il(&squaring())?;
    expect_status(CL_INVALID_SPEC_ID, specialise(&program, 4, &[0; 4]));
    expect_status(CL_INVALID_VALUE, specialise(&program, 3, &[0; 8]));
    expect_status(CL_INVALID_PROGRAM, specialise(&cl.context.program("kernel void k() {}")?, 3, &[0; 4]));
    for value in [5u32, 6, 5] {
        expect_status(CL_SUCCESS, specialise(&program, 3, &value.to_ne_bytes()));
        program.build("")?;
        cl.expect_output(&program.kernel("k")?, &[value * value]);
    }
    Ok(())
}

fn a_module_links_with_source() -> Outcome {
    let cl = Cl::open()?;
    let caller = cl.context.program_from_il(&module(
        r#"OpDecorate %triple LinkageAttributes "triple" Import"#,
        "%function = OpTypeFunction %uint %uint
        %triple = OpFunction %uint None %function
        %x = OpFunctionParameter %uint
        OpFunctionEnd",
        "%value = OpFunctionCall %uint %triple %seven",
    ))?;
    expect_status(CL_SUCCESS, specialise(&caller, 3, &10u32.to_ne_bytes()));
    caller.compile("", &[])?;
    refused(CL_LINK_PROGRAM_FAILURE, cl.context.link(&[&caller], ""));
    let callee = cl.context.program("uint triple(uint x) { return 3 * x; }")?;
    callee.compile("", &[])?;
    let library = cl.context.link(&[&callee], "-create-library")?;
    cl.expect_output(&cl.context.link(&[&caller, &library], "")?.kernel("k")?, &[30]);
    Ok(())
}

fn a_damaged_module_is_refused() -> Outcome {
    let (cl, module) = (Cl::open()?, squaring());
    refused(CL_INVALID_VALUE, cl.context.program_from_il(b"kernel void k() {}  "));
    refused(CL_INVALID_VALUE, cl.context.program_from_il(&module[..module.len() - 1]));
    let undefined =
        cl.context.program_from_il(&self::module("", "", "%value = OpIMul %uint %seven %none"))?;
    let error = undefined.build("").unwrap_err();
    assert!(error.code == CL_BUILD_PROGRAM_FAILURE && error.log.contains("error"), "{error}");
    Ok(())
}
