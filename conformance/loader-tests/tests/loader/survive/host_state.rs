//! What a host may have set up for itself: its floating-point mode, its locale and its stacks. And its death.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, pass, repeat, set_env};
use crate::vulkan_calls::CallLog;

tests! {
    EACH_COMPILER => the_float_mode_reaches_no_kernel_and_no_cache, a_compiler_dies_with_its_host,
        a_killed_host_s_files_go_with_the_next_build;
    ONCE => printf_ignores_the_locale, a_small_stack_builds_and_launches, an_exit_waits_three_seconds_at_most,
        an_exit_lets_the_device_s_compiler_finish, an_exit_gives_that_compiler_its_time_once;
}

/// Flushes denormals, rounds upward, and traps where it can.
#[cfg(target_arch = "x86_64")]
const ODD_MODE: u64 = 0x8040 | 0x4000 | 0x1000 | 0x0800 | 0x0100;
#[cfg(target_arch = "aarch64")]
const ODD_MODE: u64 = 1 << 24 | 1 << 22;

/// Sets the control register, and gives the control bits that it had.
fn swap_mode(mode: u64) -> u64 {
    let mut old = 0u64;
    // SAFETY: the instructions move one control register, and the caller does no float arithmetic meanwhile.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &mode);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) mode);
    }
    old & !0x3f
}

fn the_float_mode_reaches_no_kernel_and_no_cache() -> Outcome {
    const SOURCE: &str = "kernel void k(global float *out, float one, float zero) {
        float tiny = 1e-40f, small = 0x1p-30f;
        out[0] = tiny; out[1] = 1 + small; out[2] = one + small; out[3] = one / zero; out[4] = isnan(zero / zero);
    }";
    if !is_repeat() {
        set_env("VULCL_CACHE_DIR", folder_with(&[]).join("cache"));
        pass(&mut repeat());
    }
    let usual = is_repeat().then(|| swap_mode(ODD_MODE));
    let cl = Cl::open()?;
    for options in ["", "-cl-opt-disable"] {
        let kernel = cl.context.build(SOURCE, options)?.kernel("k")?;
        let one = 0x3f80_0000u32;
        cl.expect_output(kernel.with(&[&Null, &one, &0u32])?, &[0x116c2, one, one, 0x7f80_0000, one]);
    }
    usual.into_iter().for_each(|usual| assert_eq!(swap_mode(usual), ODD_MODE, "the host's mode is kept"));
    Ok(())
}

fn printf_ignores_the_locale() -> Outcome {
    let folder = folder_with(&[]);
    let made =
        Command::new("localedef").args(["-i", "de_DE", "-f", "ISO-8859-1"]).arg(folder.join("de")).status();
    assert!(made.unwrap().success(), "the package `locales` is needed");
    set_env("LOCPATH", folder);
    // SAFETY: this is the only thread.
    assert!(!unsafe { libc::setlocale(libc::LC_ALL, c"de".as_ptr()) }.is_null());
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        r#"kernel void k(float x) { printf("%.2f %.1e %a %.1v2hlf", x, x, 3 * x, (float2)(x * 2)); }"#,
    )?;
    let text = captured(|| cl.queue.launch(kernel.with(&[&0.25f32])?, 1).and(cl.queue.finish()))?;
    assert_eq!(text, "0.25 2.5e-01 0x1.8p-1 0.5,0.5");
    // SAFETY: the result is valid until the next change of locale.
    assert_eq!(unsafe { *(*libc::localeconv()).decimal_point } as u8, b',', "the host's locale is kept");
    Ok(())
}

fn a_small_stack_builds_and_launches() -> Outcome {
    const DEPTH: u32 = 60;
    set_env("VULCL_CACHE_MB", "0");
    set_env("MESA_SHADER_CACHE_DISABLE", "true");
    let types: String = (1..=DEPTH).map(|n| format!("typedef struct {{ T{} m[1]; }} T{n};", n - 1)).collect();
    let loops: String = (0..DEPTH).map(|n| format!("for (uint i{n} = 0; i{n} < n; i{n}++) ")).collect();
    let chain = "x = x * 3 + n;".repeat(3000);
    let source = format!(
        "typedef uint T0; {types} kernel void k(global T{DEPTH} *out, uint n) {{
            uint x = 0; {loops} x++; {chain} T{DEPTH} t; *(uint *)&t = x; *out = t;
        }}"
    );
    let run = move || {
        let cl = Cl::open().unwrap();
        let kernel = cl.context.build(&source, "-cl-opt-disable").unwrap().kernel("k").unwrap();
        cl.expect_output(kernel.with(&[&Null, &1u32]).unwrap(), &[advanced(1, [1; 3000])]);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
    Ok(())
}

/// Starts a host whose compiler never ends. `note` gets the ids of that compiler and of its child.
fn stuck_host(note: &Path) -> Child {
    let sleeper =
        tool(&format!("sleep 100 & echo $$ $! > '{0}.new'; mv '{0}.new' '{0}'; wait", note.display()));
    let host = repeat().env("VULCL_CLANG", &sleeper).env("VULCL_CLSPV", &sleeper).spawn().unwrap();
    eventually("the compiler started", || note.exists());
    host
}

fn a_compiler_dies_with_its_host() -> Outcome {
    if is_repeat() {
        return Cl::open()?.kernel(ADVANCE).map(drop).map_err(Into::into);
    }
    let note = folder_with(&[]).join("pids");
    let mut host = stuck_host(&note);
    pause();
    host.kill().and_then(|()| host.wait()).unwrap();
    // An orphan stays a zombie where nothing reaps it.
    let runs =
        |pid| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"));
    let pids = std::fs::read_to_string(note).unwrap();
    eventually("the compiler and its child ended", || !pids.split_whitespace().any(runs));
    Ok(())
}

fn a_killed_host_s_files_go_with_the_next_build() -> Outcome {
    if is_repeat() {
        return Cl::open()?.kernel(ADVANCE).map(drop).map_err(Into::into);
    }
    let (note, temporary) = (folder_with(&[]).join("pids"), folder_with(&[]));
    set_env("VULCL_CACHE_MB", "0");
    set_env("TMPDIR", &temporary);
    std::fs::create_dir(temporary.join("vulcl-source")).unwrap();
    let folders = || {
        let names = std::fs::read_dir(&temporary).unwrap().map(|entry| entry.unwrap().file_name());
        BTreeSet::from_iter(names.filter(|name| name.to_string_lossy().starts_with("vulcl-")))
    };
    pass(repeat().env("VULCL_DUMP_DIR", &temporary));
    let users = folders();
    let mut host = stuck_host(&note);
    // A slow build may yet make a second folder.
    let in_use = folders();
    assert!(in_use.len() > users.len());
    pass(&mut repeat());
    assert!(folders().is_superset(&in_use), "a build that still runs keeps its folder");
    host.kill().and_then(|()| host.wait()).unwrap();
    pass(&mut repeat());
    assert_eq!(folders(), users);
    Ok(())
}

fn an_exit_waits_three_seconds_at_most() -> Outcome {
    const EXITS: &str = "VULCL_TEST_EXITS";
    if is_repeat() {
        let cl = Cl::open()?;
        let kernel = cl.kernel(
            "kernel void k(global uint *out, ulong n) { uint x = 0; while (n--) x = x * 3 + (x >> 9) + 1; *out = x; }",
        )?;
        cl.expect_output(kernel.with(&[&Null, &1u64])?, &[1]);
        let out = cl.zeros(1)?;
        cl.queue.launch(kernel.with(&[&out, &(1u64 << 33)])?, 1).and(cl.queue.flush())?;
        std::fs::write(std::env::var_os(EXITS).unwrap(), "").unwrap();
        std::process::exit(0)
    }
    // A GPU's own driver may hold the process until the kernel ends.
    if Device::first()?.info::<u64>(CL_DEVICE_TYPE)? != CL_DEVICE_TYPE_CPU {
        return Err(Skipped("the device is a GPU".into()));
    }
    let note = folder_with(&[]).join("exits");
    let mut host = repeat()
        .env(EXITS, &note)
        .env("VK_INSTANCE_LAYERS", "")
        .env("VULCL_TEST_VALIDATION", "0")
        .spawn()
        .unwrap();
    eventually("the host began to exit", || note.exists());
    let start = Instant::now();
    assert!(host.wait().unwrap().success());
    let waited = start.elapsed();
    assert!((Duration::from_secs(2)..Duration::from_secs(4)).contains(&waited), "{waited:?}");
    Ok(())
}

fn exit_while_a_special_pipeline_is_made() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel("kernel void k(global uint *out, uint n) { while (n--) atomic_inc(out); }")?;
    let (out, log) = (cl.zeros(1)?, std::env::var_os(fault_layer::CALL_LOG).unwrap());
    while std::fs::read_to_string(&log).unwrap().matches("vkCreateComputePipelines").count() < 2 {
        cl.queue.launch(kernel.with(&[&out, &1_000_000u32])?, 1).and(cl.queue.finish())?;
    }
    std::process::exit(0)
}

fn an_exit_lets_the_device_s_compiler_finish() -> Outcome {
    if is_repeat() {
        return exit_while_a_special_pipeline_is_made();
    }
    let log = CallLog::start();
    pass(repeat().env(fault_layer::SLOW_PIPELINES, "5").env("VULCL_CACHE_MB", "0"));
    assert_eq!(log.take().get("vkGetPipelineCacheData"), Some(&4), "two calls follow each pipeline");
    Ok(())
}

fn an_exit_gives_that_compiler_its_time_once() -> Outcome {
    if is_repeat() {
        return exit_while_a_special_pipeline_is_made();
    }
    let log = CallLog::start();
    let slow = [(fault_layer::SLOW_PIPELINES, "9"), ("VULCL_COMPILE_SECONDS", "5"), ("VULCL_CACHE_MB", "0")];
    pass(repeat().envs(slow));
    assert_eq!(log.take().get("vkGetPipelineCacheData"), Some(&2), "the second pipeline was not awaited");
    Ok(())
}
