//! Deep control flow is right or refused, and what is past a limit is refused soon.

use std::time::{Duration, Instant};

use crate::harness::prelude::*;
use crate::harness::process::set_env;

tests! {
    ONCE => long_runs_of_exits_are_right, programs_past_a_limit_are_refused_soon;
    &[CLSPV] => long_runs_of_exits_are_right_or_refused;
    EACH_COMPILER => nested_loops_are_right_or_refused;
}

const STEPS: usize = 120;

/// Item `i` must leave at step `i`, and store that number.
fn runs_of_exits() -> Vec<String> {
    let each = |step: &dyn Fn(usize) -> String| (0..STEPS).map(step).collect::<String>();
    let leave_by = |jump: &str| each(&|n| format!("if (in[{n}] == i) {jump}; out[i]++;"));
    vec![
        leave_by("return"),
        format!("for (uint t = 0; t < in[1]; t++) {{ {} }}", leave_by("break")),
        format!("for (uint t = 0; t < in[1]; t++) {{ {} }}", leave_by("continue")),
        format!(
            "switch (in[2]) {{ case 1: out[i] = 9; break; case 2: {} break; case 3: out[0] = 0; }}",
            leave_by("break")
        ),
        format!(
            "uint n = 0; if ({} 1) n = {STEPS}; out[i] = n;",
            each(&|n| format!("in[{n}] != i && ++n && "))
        ),
        format!("uint n;\n#pragma unroll\nfor (n = 0; n < {STEPS}; n++) if (in[n] == i) break; out[i] = n;"),
        each(&|n| format!("if (in[{n}] != i) {{ out[i] += 2;")) + &"out[i]--; }".repeat(STEPS),
        each(&|n| {
            format!("if (in[{n}] > 999) {{ atomic_inc(out); __builtin_unreachable(); }} out[i] += {n} < i;")
        }),
    ]
}

/// Gives whether the program built.
fn gives_each_its_id(cl: &Cl, body: &str) -> Result<bool> {
    let source =
        format!("kernel void k(global uint *out, global uint *in) {{ uint i = get_global_id(0); {body} }}");
    let program = match cl.context.build(source, "") {
        Err(error) if error.code == CL_BUILD_PROGRAM_FAILURE => return Ok(false),
        built => built?,
    };
    let (out, ids) = (cl.zeros(STEPS)?, table(STEPS, |id| id as u32));
    cl.queue.launch(program.kernel("k")?.with(&[&out, &cl.buffer(&ids)?])?, STEPS)?;
    assert_eq!(cl.queue.read_all::<u32>(&out)?, ids, "{body:.100}");
    Ok(true)
}

fn long_runs_of_exits_are_right() -> Outcome {
    let cl = Cl::open()?;
    for body in runs_of_exits() {
        assert!(gives_each_its_id(&cl, &body)?, "{body:.100}");
    }
    Ok(())
}

fn long_runs_of_exits_are_right_or_refused() -> Outcome {
    let cl = Cl::open()?;
    for body in &runs_of_exits()[..7] {
        gives_each_its_id(&cl, body)?;
    }
    Ok(())
}

fn loops(depth: usize) -> String {
    (0..depth).map(|n| format!("for (uint a{n} = 0; a{n} < in[1]; a{n}++) ")).collect()
}

fn nested_loops_are_right_or_refused() -> Outcome {
    let cl = Cl::open()?;
    for depth in [2, 70, 84] {
        let built = gives_each_its_id(&cl, &format!("{} out[i] += i;", loops(depth)))?;
        assert!(built || depth > 2);
    }
    Ok(())
}

fn programs_past_a_limit_are_refused_soon() -> Outcome {
    set_env("VULCL_CACHE_MB", "0");
    let cl = Cl::open()?;
    let kernel = |more: &str, body: &str| {
        format!("kernel void k(global uint *out, global uint *in {more}) {{ {body} }}")
    };
    let structs = "typedef struct { char bytes[10000]; } Half; typedef struct { Half a, b; } Whole;";
    let calls: String =
        (1..=3).map(|n| format!("void f{n}(global uint *in) {{ {} f{}(in); }}", loops(70), n - 1)).collect();
    for (source, cause) in [
        (structs.to_owned() + &kernel(", Whole w", "*out = w.b.bytes[*in];"), "by-value arguments"),
        (structs.to_owned() + &kernel(", Half a, Half b", "*out = b.bytes[*in];"), "by-value arguments"),
        (kernel("", "uint a[1 << 19] = {0}; a[in[0]] = 1; *out = a[in[1]];"), "private memory"),
        (kernel("", &format!("{} *out = *out * 3 + 1;", loops(210))), "nested more than 200"),
        (
            format!(
                "#define L for (int i = 0; i < in[1]; i++)\n{}",
                kernel("", &("L ".repeat(400) + "*out = *out * 3 + 1;"))
            ),
            "nested more than 200",
        ),
        (
            format!("void f0(global uint *in) {{ *in = *in * 3 + 1; }} {calls} {}", kernel("", "f3(in);")),
            "nested more than 200",
        ),
    ] {
        let start = Instant::now();
        let error = cl.context.build(&source, "").expect_err("it is refused");
        assert!(error.code == CL_BUILD_PROGRAM_FAILURE && error.log.contains(cause), "{cause}: {error}");
        // An idle machine takes under a second. Without the early check the fifth takes minutes.
        assert!(start.elapsed() < Duration::from_secs(6), "{cause}: {:?}", start.elapsed());
    }
    Ok(())
}
