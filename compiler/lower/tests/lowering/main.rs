//! Snapshots of the passes, and what bad input gets. Needs `spirv-as` and `spirv-val`.
//!
//! `UPDATE_EXPECT=1` rewrites the snapshots.

mod quirks;

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

use kernel_interface::{
    ArgumentKind, Executable, FloatControls, Narrowing, Quirks, SmallStorage, SubGroups, Target,
};
use spirv_lower::{Code, Error, Program, Unit, UnitOptions, specialisation_constants};

const PROGRAMS: [&str; 7] = [
    "gather.ll",
    "indirect.ll",
    "tile.ll",
    "union.ll",
    "generic.spvasm",
    "builtins.spvasm",
    "float_atomics.spvasm",
];

fn target() -> Target {
    let storage = SmallStorage { storage_buffer: true, ..SmallStorage::default() };
    Target {
        spirv_minor: 5,
        addresses: true,
        address_bits: 64,
        int8: true,
        int16: true,
        int64: true,
        float32_atomic_add: true,
        float64: Some(FloatControls::default()),
        storage8: storage,
        storage16: storage,
        sub_groups: Some(SubGroups { size: 32, extended_types: true, shuffle: true, ..SubGroups::default() }),
        max_push_constant_bytes: 128,
        max_uniform_bytes: 16384,
        ..Target::default()
    }
}

fn pipe(tool: &str, args: &[&str], input: &[u8]) -> Vec<u8> {
    let mut child =
        Command::new(tool).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(tool);
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{tool} failed");
    output.stdout
}

fn spirv(module: Vec<u8>) -> Code {
    Code::Spirv { module, constants: BTreeMap::new() }
}

fn bytes_of(name: &str) -> Vec<u8> {
    let text = std::fs::read(format!("{}/tests/programs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    if name.ends_with(".ll") {
        text
    } else {
        pipe("spirv-as", &["--target-env", "spv1.2", "-o", "-", "-"], &text)
    }
}

fn code_of(name: &str, bytes: Vec<u8>) -> Code {
    if name.ends_with(".ll") { Code::Llvm(String::from_utf8_lossy(&bytes).into()) } else { spirv(bytes) }
}

fn lower_for(
    target: &Target,
    codes: Vec<Code>,
    observer: spirv_lower::Observer,
) -> Result<Executable, Error> {
    let units: Vec<Unit> =
        codes.into_iter().map(|code| Unit { code, options: UnitOptions::default() }).collect();
    Program::link(&units, target)?.lower(observer)
}

fn lower(code: Code) -> Result<Executable, Error> {
    lower_for(&target(), vec![code], None)
}

/// The IR after the last pass.
fn final_form(code: Code) -> String {
    final_form_for(&target(), code)
}

fn with_quirks() -> Target {
    Target { quirks: Quirks::default().with(|_| true), ..target() }
}

fn final_form_for(target: &Target, code: Code) -> String {
    let mut last = String::new();
    let mut observer = |_: &str, _: &str, code: &dyn std::fmt::Display| last = code.to_string();
    lower_for(target, vec![code], Some(&mut observer)).unwrap();
    last
}

fn validate(executable: &Executable, environment: &str) {
    for shader in &executable.shaders {
        let bytes: Vec<u8> = shader.iter().flat_map(|word| word.to_le_bytes()).collect();
        pipe("spirv-val", &["--target-env", environment, "-"], &bytes);
    }
}

#[test]
fn passes_match_their_snapshots() {
    for name in PROGRAMS {
        let mut dump = String::new();
        let mut observer = |_: &str, pass: &str, code: &dyn std::fmt::Display| {
            if matches!(pass, "promote" | "simplify") {
                writeln!(dump, "; after {pass}\n{code}").unwrap();
            }
        };
        lower_for(&target(), vec![code_of(name, bytes_of(name))], Some(&mut observer)).unwrap();
        expect_test::expect_file![format!("../snapshots/{name}.txt")].assert_eq(&dump);
    }
}

#[test]
fn the_output_is_valid_in_the_oldest_and_the_newest_version() {
    for (spirv_minor, environment) in [(3, "vulkan1.1"), (6, "vulkan1.3")] {
        for name in PROGRAMS {
            let executable = lower_for(
                &Target { spirv_minor, ..with_quirks() },
                vec![code_of(name, bytes_of(name))],
                None,
            );
            validate(&executable.unwrap(), environment);
        }
    }
}

#[test]
fn the_output_is_valid_on_a_device_with_nothing_optional() {
    let (max_push_constant_bytes, max_uniform_bytes) = (128, 16384);
    let bare = Target {
        spirv_minor: 3,
        address_bits: 64,
        max_push_constant_bytes,
        max_uniform_bytes,
        ..Target::default()
    };
    for max_storage_buffers in [1, 8] {
        for name in ["gather.ll", "indirect.ll", "union.ll"] {
            let target = Target { max_storage_buffers, ..bare.clone() };
            validate(
                &lower_for(&target, vec![code_of(name, bytes_of(name))], None).expect(name),
                "vulkan1.1",
            );
        }
    }
}

#[test]
fn only_a_buffer_that_is_stored_to_counts_as_written() {
    let kernel = &lower(code_of("tile.ll", bytes_of("tile.ll"))).unwrap().kernels[0];
    let kinds: Vec<_> =
        kernel.arguments.iter().map(|argument| (argument.name.as_str(), argument.kind)).collect();
    let global = |written| ArgumentKind::Global { written };
    assert_eq!(
        kinds,
        [("out", global(true)), ("in", global(false)), ("n", ArgumentKind::Value { bytes: 4 })]
    );
    assert_eq!((kernel.local_bytes, kernel.follows_stored_pointers), (8 * 9 * 4, false));
}

#[test]
fn a_specialisation_constant_reaches_an_initialiser() {
    let module = bytes_of("generic.spvasm");
    assert_eq!(specialisation_constants(&module), Ok(BTreeMap::from([(7, 4)])));
    let constants = BTreeMap::from([(7, 21u32.to_le_bytes().into())]);
    assert_eq!(lower(Code::Spirv { module, constants }).unwrap().data[0].initial, [42, 0, 0, 0, 2, 0, 0, 0]);
}

#[test]
fn a_big_endian_module_is_the_same_program() {
    let module = bytes_of("generic.spvasm");
    let swapped = module.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    assert_eq!(lower(spirv(swapped)).unwrap(), lower(spirv(module)).unwrap());
}

fn kernel_with(body: &str, others: &str) -> Code {
    Code::Llvm(format!(
        "define spir_kernel void @k(ptr addrspace(1) %out) {{\n{body}\n  ret void\n}}\n{others}"
    ))
}

fn function(name: &str, body: &str) -> String {
    format!("define void @{name}(ptr addrspace(1) %out) {{\n{body}\n  ret void\n}}\n")
}

#[test]
fn only_a_fence_across_the_device_orders_a_later_write() {
    for (fence, is_volatile) in [("_Z9mem_fencej", true), ("_Z7barrierj", false)] {
        let body = format!("  call void @{fence}(i32 2)\n  store i32 1, ptr addrspace(1) %out, align 4");
        let last = final_form(kernel_with(&body, ""));
        assert!(last.contains(&format!("volatile: {is_volatile}")), "{last}");
    }
}

#[test]
fn a_phi_takes_an_address_within_an_array_of_structs() {
    let body = "  br label %next
next:
  %p = phi ptr addrspace(2) [ getelementptr ([3 x %S], ptr addrspace(2) @table, i64 0, i64 2), %0 ]
  %x = load i32, ptr addrspace(2) %p, align 4
  store i32 %x, ptr addrspace(1) %out, align 4";
    let code =
        kernel_with(body, "%S = type { i32 }\n@table = addrspace(2) constant [3 x %S] zeroinitializer");
    let last = final_form(code);
    assert!(last.contains("Offset { scale: 4 } DataAddress(0), 2:I64"), "{last}");
}

#[test]
fn errors_name_their_causes() {
    let call = |name: &str| format!("  call void @{name}(ptr addrspace(1) %out)\n");
    let deep_type = format!("  %a = alloca {}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000));
    let cases = [
        (vec![kernel_with(&call("absent"), "")], "link error: `absent` is not defined"),
        (vec![kernel_with(&call("f"), &function("f", &call("f")))], "recursion through `f`"),
        (vec![kernel_with("", &function("f", "")), Code::Llvm(function("f", ""))], "`f` is defined twice"),
        (
            vec![kernel_with("  call void @f(i32 1)", ""), Code::Llvm(function("f", ""))],
            "does not match its parameters",
        ),
        (
            vec![kernel_with("  store i32 %nowhere, ptr addrspace(1) %out", "")],
            "definition need not have run",
        ),
        (vec![kernel_with(&deep_type, "")], "types nested more than"),
        (
            vec![kernel_with("", "@g = addrspace(1) global [4000000000 x i64] zeroinitializer")],
            "program-scope variables",
        ),
        (vec![spirv(b"this is not a module".into())], "magic number"),
    ];
    for (codes, cause) in cases {
        let error = lower_for(&target(), codes, None).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_long_chain_of_calls_needs_no_deep_stack() {
    let link = |index: usize| {
        function(&format!("f{index}"), &format!("  call void @f{}(ptr addrspace(1) %out)", index + 1))
    };
    let chain = (0..5000).map(link).collect::<String>()
        + &function("f5000", "  store i32 1, ptr addrspace(1) %out, align 4");
    let code = kernel_with("  call void @f0(ptr addrspace(1) %out)", &chain);
    let lowered =
        std::thread::Builder::new().stack_size(256 << 10).spawn(|| lower(code)).unwrap().join().unwrap();
    assert_eq!(lowered.unwrap().kernels[0].arguments[0].kind, ArgumentKind::Global { written: true });
}

/// Swaps, drops and changes words or tokens. `FUZZ_ROUNDS` asks for a longer run, which validates more too.
#[test]
fn damaged_programs_get_an_error_or_valid_code() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let (mut refused, mut accepted) = (0, std::collections::HashSet::new());
    for name in PROGRAMS {
        let original = bytes_of(name);
        let pieces: Vec<&[u8]> = if name.ends_with(".ll") {
            original.split_inclusive(|byte| b" \n".contains(byte)).collect()
        } else {
            original.chunks(4).collect()
        };
        for seed in 0..rounds {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut damaged: Vec<Vec<u8>> = pieces.iter().map(|piece| piece.to_vec()).collect();
            for _ in 0..random.usize(1..3) {
                let at = random.usize(..damaged.len());
                let byte = random.usize(..damaged[at].len());
                match random.u8(..8) {
                    0 => _ = damaged.remove(at),
                    1 => damaged[at][byte] = random.u8(..),
                    2..5 => damaged[at][0] = damaged[at][0].wrapping_add_signed(random.i8(-4..5)),
                    _ => damaged[at] = pieces[random.usize(..pieces.len())].to_vec(),
                }
            }
            match lower(code_of(name, damaged.concat())) {
                Err(Error::Internal(fault)) => panic!("{name} with seed {seed}: {fault}"),
                Err(_) => refused += 1,
                Ok(executable) if accepted.insert(executable.shaders.clone()) && accepted.len() % 4 == 0 => {
                    println!("{name} with seed {seed}");
                    validate(&executable, "vulkan1.2");
                }
                Ok(_) => {}
            }
        }
    }
    assert!(refused > rounds && accepted.len() > 20, "{refused} refused, {} accepted", accepted.len());
}

/// A kernel that writes global memory, before a barrier or after it.
fn with_barrier(writes_first: bool) -> Code {
    let (store, barrier) =
        ("store i32 1, ptr addrspace(1) %out, align 4", "call spir_func void @_Z7barrierj(i32 3)");
    let (first, second) = if writes_first { (store, barrier) } else { (barrier, store) };
    kernel_with(&format!("  {first}\n  {second}"), "")
}

#[test]
fn a_barrier_after_a_write_makes_it_visible() {
    let text_of = |memory_model, writes_first| {
        let executable =
            lower_for(&Target { memory_model, ..target() }, vec![with_barrier(writes_first)], None).unwrap();
        validate(&executable, "vulkan1.2");
        let bytes: Vec<u8> = executable.shaders[0].iter().flat_map(|word| word.to_le_bytes()).collect();
        String::from_utf8(pipe("spirv-dis", &["-"], &bytes)).unwrap()
    };
    let modelled = text_of(true, true);
    // Both kinds of memory, acquired and released, made available and visible.
    assert!(
        modelled.contains("NonPrivatePointer") && modelled.contains(&format!(" {}", 0x6148)),
        "{modelled}"
    );
    assert!(!modelled.contains("Volatile"), "{modelled}");
    assert!(text_of(false, true).contains("Coherent"));
    assert!(text_of(true, false).contains("GLSL450") && !text_of(false, false).contains("Coherent"));
}

#[test]
fn only_a_kernel_that_can_tell_needs_one_size_of_sub_group() {
    let ignores = |name| lower(code_of(name, bytes_of(name))).unwrap().kernels[0].ignores_sub_groups;
    assert!(ignores("tile.ll") && !ignores("builtins.spvasm"));
}

#[test]
fn a_kernel_runs_at_the_least_real_size_of_sub_group_that_holds_its_group() {
    let real_size = |size: u32, rows: Option<u32>, narrowing| {
        let text = format!(
            "define spir_kernel void @k() !intel_reqd_sub_group_size !0 {} {{\n  ret void\n}}\n\
             !0 = !{{i32 {size}}}\n!1 = !{{i32 8, i32 {}, i32 1}}\n",
            if rows.is_some() { "!reqd_work_group_size !1" } else { "" },
            rows.unwrap_or(0),
        );
        let sub_groups = target().sub_groups.map(|it| SubGroups { narrowing, ..it });
        let executable = lower_for(&Target { sub_groups, ..target() }, vec![Code::Llvm(text)], None);
        executable.unwrap().kernels[0].narrowed_sub_group_size
    };
    let narrowing = Some(Narrowing { least_size: 8, most_in_group: 16 });
    for (size, rows, expected) in [
        (8, Some(16), Some(8)),
        (4, Some(16), Some(8)),
        (8, Some(17), Some(16)),
        (8, Some(33), None),
        (32, Some(1), None),
        (8, None, None),
    ] {
        assert_eq!(real_size(size, rows, narrowing), expected, "size {size}, {rows:?} rows");
        assert_eq!(real_size(size, rows, None), None);
    }
}
