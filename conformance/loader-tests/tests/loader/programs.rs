//! Building, linking, storing and asking about programs.

use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, repeat, verdict};

tests! {
    EACH_COMPILER => source_comes_in_pieces, options_are_read_as_people_write_them, source_is_read_as_people_save_it,
        an_error_reaches_the_log_with_its_line, an_edited_header_is_seen, a_program_is_built_again_with_other_options,
        a_binary_loads_without_a_compiler, a_damaged_binary_is_refused, objects_and_libraries_link,
        an_undefined_function_fails_the_link, a_build_calls_back, kernels_tell_their_arguments_and_attributes;
}

const STORE_VALUE: &str = "kernel void k(global uint *out) { *out = VALUE; }";

fn source_comes_in_pieces() -> Outcome {
    let cl = Cl::open()?;
    let mut pieces =
        [c"kernel void k(global uint *out)".as_ptr(), c"{ *out = 4 ignored".as_ptr(), c"2; }".as_ptr()];
    // SAFETY: each piece is terminated or has its length, and the new reference is ours.
    let program = unsafe {
        Program::from_raw(create("clCreateProgramWithSource", |status| {
            clCreateProgramWithSource(cl.context.raw(), 3, pieces.as_mut_ptr(), [0, 10, 0].as_ptr(), status)
        })?)
    };
    assert_eq!(program.info_string(CL_PROGRAM_SOURCE)?, "kernel void k(global uint *out){ *out = 42; }");
    program.build("")?;
    cl.expect_output(&program.kernel("k")?, &[42]);
    Ok(())
}

fn options_are_read_as_people_write_them() -> Outcome {
    let cl = Cl::open()?;
    let folder = folder_with(&[("my $(kernels); é/value.h", "#define HEADER 5\n")]).join("my $(kernels); é");
    let options = format!(
        " -I \"{}\"\t-DF(x)=(x)*2\n-D SUM=\"1 + 2\" -DFLAG -D BITS=(8|1)&~1\r\n-cl-mad-enable -w ",
        folder.display()
    );
    let source = "#include \"value.h\"
        kernel void k(global uint *out) { out[0] = HEADER; out[1] = F(3); out[2] = SUM; out[3] = FLAG; out[4] = BITS; }";
    let program = cl.context.build(source, &options)?;
    assert_eq!(program.build_info(cl.device).info_string(CL_PROGRAM_BUILD_OPTIONS)?, options);
    cl.expect_output(&program.kernel("k")?, &[5, 6, 3, 1, 8]);
    Ok(())
}

fn source_is_read_as_people_save_it() -> Outcome {
    let cl = Cl::open()?;
    let source = b"\xEF\xBB\xBF// caf\xE9\r\n#define TWO \\\r\n 2\r\nkernel void k(global uint *out) { *out = TWO + __LINE__; } // end";
    cl.expect_output(&cl.context.build(source, "")?.kernel("k")?, &[6]);
    Ok(())
}

fn an_error_reaches_the_log_with_its_line() -> Outcome {
    let cl = Cl::open()?;
    let program = cl.context.program("kernel void k(global uint *out) {\n\n    *out = VALUE;\n}")?;
    let error = program.build("").unwrap_err();
    assert_eq!(error.code, CL_BUILD_PROGRAM_FAILURE);
    assert!(error.log.contains(":3:") && error.log.contains("VALUE"), "{error}");
    assert_eq!(program.build_info(cl.device).info::<i32>(CL_PROGRAM_BUILD_STATUS)?, CL_BUILD_ERROR);
    program.build("-DVALUE=3")?;
    assert!(!program.log()?.contains("error"));
    cl.expect_output(&program.kernel("k")?, &[3]);
    Ok(())
}

fn an_edited_header_is_seen() -> Outcome {
    let cl = Cl::open()?;
    let folder = folder_with(&[("outer.h", "#include \"inner.h\"\n")]);
    for value in [1, 2, 1] {
        std::fs::write(folder.join("inner.h"), format!("#define VALUE {value}\n")).unwrap();
        let program = cl
            .context
            .build(format!("#include <outer.h>\n{STORE_VALUE}"), &format!("-I{}", folder.display()))?;
        cl.expect_output(&program.kernel("k")?, &[value]);
    }
    Ok(())
}

fn a_program_is_built_again_with_other_options() -> Outcome {
    let cl = Cl::open()?;
    let program = cl.context.program(STORE_VALUE)?;
    for value in [1, 2, 1] {
        program.build(format!("-DVALUE={value}"))?;
        cl.expect_output(&program.kernel("k")?, &[value]);
    }
    Ok(())
}

fn a_binary_loads_without_a_compiler() -> Outcome {
    const BINARY: &str = "VULCL_TEST_BINARY";
    let cl = Cl::open()?;
    if is_repeat() {
        let binary = std::fs::read(std::env::var_os(BINARY).unwrap()).unwrap();
        let program = cl.context.program_from_binary(cl.device, &binary)?;
        program.build("")?;
        cl.expect_output(&program.kernel("k")?, &[9]);
        return Ok(());
    }
    let folder = folder_with(&[]);
    std::fs::write(folder.join("binary"), &cl.context.build(STORE_VALUE, "-DVALUE=9")?.binaries()?[0])
        .unwrap();
    let nothing = ["VULCL_CLSPV", "VULCL_CLANG", "VULCL_DATA_DIR", "VULCL_CACHE_DIR"]
        .map(|name| (name, folder.join("none")));
    verdict(&repeat().env(BINARY, folder.join("binary")).envs(nothing).output().unwrap()).unwrap()
}

fn a_damaged_binary_is_refused() -> Outcome {
    let cl = Cl::open()?;
    let binary = cl.context.build(STORE_VALUE, "-DVALUE=9")?.binaries()?.remove(0);
    let load = |bytes: &[u8]| cl.context.program_from_binary(cl.device, bytes);
    for at in (0..binary.len()).step_by(binary.len() / 50).chain([binary.len() - 1]) {
        let mut flipped = binary.clone();
        flipped[at] ^= 4;
        refused(CL_INVALID_BINARY, load(&flipped));
        refused(CL_INVALID_BINARY, load(&binary[..at.max(1)]));
    }
    refused(CL_INVALID_BINARY, load(b"\x7fELF from another driver"));
    refused(CL_INVALID_BINARY, load(&[&binary[..], b"more"].concat()));
    Ok(())
}

fn objects_and_libraries_link() -> Outcome {
    let cl = Cl::open()?;
    let header = cl.context.program("uint triple(uint x); uint offset(void);")?;
    let object = |source: &str, options: &str| -> Result<Program> {
        let program = cl.context.program(format!("#include \"lib/api.h\"\n{source}"))?;
        program.compile(options, &[("lib/api.h", &header)]).map(|()| program)
    };
    let stored = |program: &Program| cl.context.program_from_binary(cl.device, &program.binaries()?[0]);
    let kind = |program: &Program| program.build_info(cl.device).info::<u32>(CL_PROGRAM_BINARY_TYPE);

    // Each unit has its own macros and its own static function of one name.
    let triple =
        object("static uint own(void) { return N; } uint triple(uint x) { return own() * x; }", "-DN=3")?;
    let offset =
        object("static uint own(void) { return N; } uint offset(void) { return own(); }", "-DN=100")?;
    let main = stored(&object("kernel void k(global uint *out) { *out = triple(7) + offset(); }", "")?)?;
    let library = stored(&cl.context.link(&[&triple, &offset], "-create-library")?)?;
    let linked = cl.context.link(&[&main, &library], "")?;
    let expected = [
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
        CL_PROGRAM_BINARY_TYPE_LIBRARY,
        CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
    ];
    assert_eq!([kind(&main)?, kind(&library)?, kind(&linked)?], expected);
    cl.expect_output(&linked.kernel("k")?, &[121]);
    Ok(())
}

fn an_undefined_function_fails_the_link() -> Outcome {
    let cl = Cl::open()?;
    let object =
        cl.context.program("uint absent(void); kernel void k(global uint *out) { *out = absent(); }")?;
    object.compile("", &[])?;
    refused(CL_LINK_PROGRAM_FAILURE, cl.context.link(&[&object], ""));
    let error = object.build("").unwrap_err();
    assert!(error.code == CL_BUILD_PROGRAM_FAILURE && error.log.contains("absent"), "{error}");
    Ok(())
}

fn a_build_calls_back() -> Outcome {
    type Report = Box<dyn Fn(cl_program) + Send>;
    extern "C" fn done(program: cl_program, report: *mut c_void) {
        // SAFETY: `report` is the box made below, and a build calls back once.
        let report = unsafe { Box::from_raw(report.cast::<Report>()) };
        report(program);
    }
    let (cl, finished) = (Cl::open()?, Signals::new());
    for (options, expected) in [(c"", CL_BUILD_ERROR), (c"-DVALUE=8", CL_BUILD_SUCCESS)] {
        let (program, signal) = (cl.context.program(STORE_VALUE)?, finished.sender());
        let (own, device) = (program.clone(), cl.device);
        let report: Box<Report> = Box::new(Box::new(move |given| {
            assert_eq!(given, own.raw());
            signal(own.build_info(device).info::<i32>(CL_PROGRAM_BUILD_STATUS).unwrap());
        }));
        // SAFETY: the callback matches its data.
        let status = unsafe {
            clBuildProgram(
                program.raw(),
                0,
                null(),
                options.as_ptr(),
                Some(done),
                Box::into_raw(report).cast(),
            )
        };
        assert!(
            status == CL_SUCCESS || (status, expected) == (CL_BUILD_PROGRAM_FAILURE, CL_BUILD_ERROR),
            "{status}"
        );
        assert_eq!(finished.next(), expected);
        if expected == CL_BUILD_SUCCESS {
            cl.expect_output(&program.kernel("k")?, &[8]);
        }
    }
    Ok(())
}

fn kernels_tell_their_arguments_and_attributes() -> Outcome {
    let cl = Cl::open()?;
    let source = "typedef struct { int x; } Cell;
        __attribute__((work_group_size_hint(8, 1, 1)))
        kernel void k(global volatile unsigned int *restrict out, constant float4 *weights, local Cell *cells, uint n) {
            cells[0].x = n; *out = weights[0].x + cells[0].x;
        }
        kernel void other(void) {}";
    let program = cl.context.build(source, "-cl-kernel-arg-info")?;
    assert_eq!(program.info::<usize>(CL_PROGRAM_NUM_KERNELS)?, 2);
    assert!(["k;other", "other;k"].contains(&&*program.info_string(CL_PROGRAM_KERNEL_NAMES)?));
    let kernel = program.kernel("k")?;
    assert_eq!(
        (&*kernel.info_string(CL_KERNEL_FUNCTION_NAME)?, kernel.info::<u32>(CL_KERNEL_NUM_ARGS)?),
        ("k", 4)
    );
    assert_eq!(kernel.info_string(CL_KERNEL_ATTRIBUTES)?.replace(' ', ""), "work_group_size_hint(8,1,1)");
    let arguments = [
        (
            "out",
            "uint*",
            CL_KERNEL_ARG_ADDRESS_GLOBAL,
            CL_KERNEL_ARG_TYPE_VOLATILE | CL_KERNEL_ARG_TYPE_RESTRICT,
        ),
        ("weights", "float4*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST),
        ("cells", "Cell*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_NONE),
        ("n", "uint", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_NONE),
    ];
    for (index, expected) in (0..).zip(arguments) {
        let info = kernel.arg_info(index);
        let (name, type_name) =
            (info.info_string(CL_KERNEL_ARG_NAME)?, info.info_string(CL_KERNEL_ARG_TYPE_NAME)?);
        let qualifiers = (
            info.info(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?,
            info.info::<cl_bitfield>(CL_KERNEL_ARG_TYPE_QUALIFIER)? as u32,
        );
        assert_eq!((&*name, &*type_name, qualifiers.0, qualifiers.1), expected);
        assert_eq!(info.info::<u32>(CL_KERNEL_ARG_ACCESS_QUALIFIER)?, CL_KERNEL_ARG_ACCESS_NONE);
    }
    Ok(())
}
