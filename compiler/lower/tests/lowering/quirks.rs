//! What the workarounds for drivers leave in a shader. Only the driver that has the fault can show that it helps.

use std::collections::HashMap;

use kernel_interface::{Fact, Facts, FloatControls, Quirks, Target};
use spirv::Op;
use spirv_lower::{Code, Program, Unit, UnitOptions};

use crate::{final_form_for, function, kernel_with, lower_for, target, validate, with_quirks};

#[test]
fn short_divisions_and_bit_counts_are_done_on_words() {
    let body = "  %x = load i8, ptr addrspace(1) %out, align 1
  %ones = call i8 @llvm.ctpop.i8(i8 %x)
  %rest = srem i8 100, %ones
  store i8 %rest, ptr addrspace(1) %out, align 1";
    let last = final_form_for(&with_quirks(), kernel_with(body, "declare i8 @llvm.ctpop.i8(i8)"));
    assert!(last.contains(":I32 = SDiv") && !last.contains(":I8 = SDiv"), "{last}");
    assert!(last.contains("65536:I32"), "{last}");
}

/// Three rounds of `inner`, which starts at `%inner` and ends at `%after`, each with a barrier.
fn in_rounds(inner: &str) -> Code {
    let body = format!(
        "  br label %round
round:
  %turn = phi i32 [ 0, %0 ], [ %next, %after ]
  br label %inner
{inner}
  call void @_Z7barrierj(i32 1)
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %round, label %end
end:"
    );
    kernel_with(
        &body,
        "declare void @_Z7barrierj(i32)\ndeclare i32 @_Z11atomic_xchgPU3AS1Vii(ptr addrspace(1), i32)",
    )
}

const TRY_LOCK: &str = "  %old = call i32 @_Z11atomic_xchgPU3AS1Vii(ptr addrspace(1) %out, i32 1)
  %held = icmp ne i32 %old, 0";

#[test]
fn a_loop_with_only_a_flag_is_kept_apart_from_the_one_around_it() {
    let fences = |step: &str| {
        let inner = format!(
            "inner:\n  %state = phi i32 [ 0, %round ], [ %later, %inner ]\n{TRY_LOCK}\n  %later = {step}
  %again = icmp ult i32 %later, %old\n  br i1 %again, label %inner, label %after\nafter:"
        );
        final_form_for(&with_quirks(), in_rounds(&inner)).matches("    Fence(").count()
    };
    assert_eq!([fences("select i1 %held, i32 %state, i32 1"), fences("add i32 %state, 1")], [1, 0]);
}

#[test]
fn each_unrolled_copy_of_a_lock_s_loop_keeps_its_vote() {
    const VOTE: u32 = 5 << 16 | Op::GroupNonUniformAny as u32;
    let inner = format!(
        "inner:\n{TRY_LOCK}\n  br i1 %held, label %inner, label %after
after:\n  store volatile i32 0, ptr addrspace(1) %out, align 4"
    );
    let (target, units) =
        (with_quirks(), [Unit { code: in_rounds(&inner), options: UnitOptions::default() }]);
    let facts =
        Facts { work_dim: 1, local_size: [64, 1, 1], arguments: vec![Fact::Unknown], ..Facts::default() };
    let program = || Program::link(&units, &target).unwrap();
    let votes = |shader: &[u32]| shader.iter().filter(|&&word| word == VOTE).count();
    assert_eq!(votes(&program().lower(None).unwrap().shaders[0]), 1);
    assert_eq!(votes(&program().specialise(0, &facts, None).unwrap().shader), 3);
}

#[test]
fn only_a_factor_of_few_bits_is_hidden() {
    for (mask, is_hidden) in [(1, true), (0xffff, false)] {
        let body = format!(
            "  %x = load i64, ptr addrspace(1) %out, align 8
  %few = and i64 %x, {mask}
  %at = getelementptr [13 x i8], ptr addrspace(1) %out, i64 %few
  store i8 1, ptr addrspace(1) %at, align 1"
        );
        let last = final_form_for(&with_quirks(), kernel_with(&body, ""));
        assert_eq!(last.contains("Unforeseen"), is_hidden, "{last}");
    }
}

/// A kernel that does `first` and then makes `count` calls of a function, which does `start` and then `size` stores.
fn with_calls(first: &str, count: usize, start: &str, size: usize) -> Code {
    let stores = "  store i32 1, ptr addrspace(1) %out, align 4\n".repeat(size);
    let calls = "  call void @large(ptr addrspace(1) %out)\n".repeat(count);
    kernel_with(&format!("{first}{calls}"), &function("large", &format!("{start}{stores}")))
}

#[test]
fn only_a_huge_kernel_of_much_code_and_no_barrier_keeps_its_calls() {
    let barrier = "  call void @_Z7barrierj(i32 1)\n";
    for (first, size, count, expected) in
        [("", 11_000, 15, 15), (barrier, 11_000, 15, 0), ("", 11_000, 3, 0), ("", 2_000, 80, 0)]
    {
        let executable = lower_for(&with_quirks(), vec![with_calls(first, count, "", size)], None).unwrap();
        validate(&executable, "vulkan1.2");
        let call = 4 << 16 | Op::FunctionCall as u32;
        assert_eq!(executable.shaders[0].iter().filter(|&&word| word == call).count(), expected);
    }
}

#[test]
fn a_shader_with_calls_loads_what_it_tests_and_never_breaks() {
    let search = "  br label %turn
turn:
  %at = phi i64 [ 0, %0 ], [ %next, %again ]
  %cell = getelementptr i32, ptr addrspace(1) %out, i64 %at
  %seen = load i32, ptr addrspace(1) %cell, align 4
  switch i32 %seen, label %again [ i32 1, label %found  i32 7, label %mark  i32 9, label %end ]
mark:
  store i32 2, ptr addrspace(1) %cell, align 4
  br label %again
again:
  %next = add i64 %at, 1
  br label %turn
found:
  store i32 3, ptr addrspace(1) %cell, align 4
  br label %end
end:\n";
    let target = Target { quirks: Quirks { keeps_calls: true, ..Quirks::default() }, ..target() };
    let executable = lower_for(&target, vec![with_calls("", 15, search, 11_000)], None).unwrap();
    validate(&executable, "vulkan1.2");

    let (mut rest, mut class_of, mut merges, mut tests) =
        (&executable.shaders[0][5..], HashMap::new(), vec![], 0);
    while let Some(words) = rest.first().and_then(|&first| rest.split_off(..first as usize >> 16)) {
        let from = |at: usize| class_of.get(&words[at]).copied();
        match Op::from_u32(words[0] & 0xffff).unwrap() {
            Op::Variable => _ = class_of.insert(words[2], words[3]),
            Op::AccessChain | Op::Load | Op::INotEqual => {
                class_of.extend(from(3).map(|class| (words[2], class)))
            }
            Op::BranchConditional | Op::Switch => {
                assert_eq!(from(1), Some(spirv::StorageClass::Private as u32));
                tests += 1;
            }
            Op::LoopMerge => merges.push(words[1]),
            Op::Branch => assert!(!merges.contains(&words[1])),
            _ => {}
        }
    }
    assert!(tests >= 3 && merges.len() == 1, "{tests} tests, {merges:?}");
}

#[test]
fn a_half_is_hidden_between_its_conversions() {
    let body = "  %x = load float, ptr addrspace(1) %out, align 4
  %narrow = fptrunc float %x to half
  %wide = fpext half %narrow to float
  store float %wide, ptr addrspace(1) %out, align 4";
    let exact =
        FloatControls { denorm_preserve: true, round_to_nearest_even: true, ..FloatControls::default() };
    for skips_half_rounding in [false, true] {
        let quirks = Quirks { skips_half_rounding, ..Quirks::default() };
        let last =
            final_form_for(&Target { float16: Some(exact), quirks, ..target() }, kernel_with(body, ""));
        assert_eq!(last.matches("FConvert").count(), 2, "{last}");
        assert_eq!(last.contains("BitwiseXor"), skips_half_rounding, "{last}");
    }
}
