//! Compilers that are missing or misbehave, and hosts that do. Settings are read once, so each case runs in a
//! process of its own: this test program again, with only [`child`] chosen.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use crate::{targets, try_build};

#[test]
#[ignore = "the other tests of this module run it"]
fn child() {
    let report = std::env::var_os("REPORT").expect("the path of the report");
    if std::env::var_os("CLOSE_STREAMS").is_some() {
        // SAFETY: nothing in this process owns the standard streams, and Rust ignores writes to closed ones.
        (0..3).for_each(|stream| _ = unsafe { libc::close(stream) });
    }
    let source = std::env::var("SOURCE").unwrap_or("kernel void k(global int *out) { *out = 1; }".into());
    let outcome = match try_build(source, "", &targets::full()) {
        Ok(built) => format!("built {}", built.binary.executable().unwrap().kernels[0].name),
        Err(error) => format!("{:?} {error}", error.kind),
    };
    fs::write(report, outcome).unwrap();
}

struct Host(tempfile::TempDir);

impl Host {
    /// `script` stands in for clspv. It finds the real one in `$REAL`, and its output file in `$out`.
    fn with(script: &str) -> Self {
        let host = Self(tempfile::tempdir().unwrap());
        let find_output = r#"for word; do [ "$last" = -o ] && out=$word; last=$word; done"#;
        // Copied by another process: a file that a thread of this one has open for writing cannot be run.
        fs::write(host.path("script"), format!("#!/bin/sh\n{find_output}\n{script}\n")).unwrap();
        assert!(
            Command::new("cp").args([host.path("script"), host.path("fake")]).status().unwrap().success()
        );
        fs::set_permissions(host.path("fake"), fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(host.path("tmp")).unwrap();
        host
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `setup` holds arguments for `env`.
    fn build(&self, setup: &[&str]) -> String {
        let mut command = Command::new("env");
        command.args(setup).arg(std::env::current_exe().unwrap()).args([
            "--ignored",
            "--exact",
            "compilers::child",
        ]);
        for (variable, name) in
            [("REPORT", "report"), ("VULCL_CLSPV", "fake"), ("VULCL_CACHE_DIR", "cache"), ("TMPDIR", "tmp")]
        {
            command.env(variable, self.path(name));
        }
        crate::choose_clspv();
        command.env("REAL", program_builder::tools::clspv().unwrap());
        assert!(command.env_remove("VULCL_CACHE_MB").output().unwrap().status.success());
        assert_eq!(fs::read_dir(self.path("tmp")).unwrap().count(), 0, "temporary files are left");
        fs::read_to_string(self.path("report")).unwrap()
    }
}

const REAL: &str = r#"exec "$REAL" "$@""#;

#[test]
fn a_missing_tool_is_named() {
    for variable in ["VULCL_CLSPV", "VULCL_SPIRV_VAL"] {
        let outcome = Host::with(REAL).build(&[&format!("{variable}=/no/such/tool")]);
        assert!(outcome.starts_with("NoCompiler") && outcome.contains(variable), "{outcome}");
    }
}

#[test]
fn each_way_to_misbehave_fails_the_build_with_its_cause() {
    let in_back_end = |script: &str| format!(r#""$REAL" "$@" || exit; case $out in *.spv) {script};; esac"#);
    for (script, cause) in [
        ("kill -SEGV $$".into(), "crashed with signal 11"),
        ("exit 9".into(), "exit status 9"),
        ("exit 0".into(), "no output"),
        (r#"echo rubbish > "$out""#.into(), "invalid"),
        (r#": > "$out""#.into(), "invalid"),
        (in_back_end(r#"echo rubbish > "$out""#), "invalid SPIR-V"),
        (in_back_end(r#"truncate -s 200 "$out""#), "invalid SPIR-V"),
        // The version becomes 1.9. Only the validator objects.
        (in_back_end(r#"printf '\11' | dd of="$out" bs=1 seek=5 conv=notrunc"#), "invalid SPIR-V: error"),
    ] {
        let outcome = Host::with(&script).build(&[]);
        assert!(outcome.starts_with("Failed") && outcome.contains(cause), "{script}: {outcome}");
    }
    assert!(Host::with("sleep 600").build(&["VULCL_COMPILE_SECONDS=1"]).contains("timed out"));
}

#[test]
fn descriptors_are_tried_when_addresses_fail() {
    let host =
        Host::with(&format!(r#"case "$*" in *-physical-storage-buffers*) kill -SEGV $$;; esac; {REAL}"#));
    assert_eq!(host.build(&[]), "built k");
    let outcome = host.build(&["SOURCE=kernel void k(global ulong *in) { *(global int *)*in = 1; }"]);
    assert!(outcome.contains("a stored pointer cannot be followed"), "{outcome}");
}

#[test]
fn the_host_may_ignore_children_or_close_its_streams() {
    for setup in ["--ignore-signal=CHLD", "CLOSE_STREAMS=1"] {
        assert_eq!(Host::with(REAL).build(&[setup]), "built k", "{setup}");
        assert!(Host::with("kill -SEGV $$").build(&[setup]).contains("crashed"), "{setup}");
    }
}

#[test]
fn a_cached_build_runs_nothing_until_the_compiler_changes() {
    let host = Host::with(&format!(r#"[ -z "$FORBIDDEN" ] || exit 9; {REAL}"#));
    assert_eq!(host.build(&[]), "built k");
    assert_eq!(host.build(&["FORBIDDEN=1"]), "built k");
    assert!(host.build(&["FORBIDDEN=1", "VULCL_CACHE_MB=0"]).contains("exit status 9"));
    assert!(Command::new("sed").args(["-i", "1a #"]).arg(host.path("fake")).status().unwrap().success());
    assert!(host.build(&["FORBIDDEN=1"]).contains("exit status 9"));
}
