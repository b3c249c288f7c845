use program_builder::{Binary, BinaryKind, Header, compile, link};

use crate::{failure, source, targets};

fn object(text: &str, options: &str, headers: &[(&str, &str)]) -> Binary {
    let headers: Vec<_> =
        headers.iter().map(|&(name, text)| Header { name: name.into(), text: text.into() }).collect();
    let built = compile(&source(text), options.as_bytes(), &headers, &targets::full());
    built.unwrap_or_else(|error| panic!("{error}")).binary
}

#[test]
fn each_object_has_its_own_static_names_options_and_headers() {
    let target = targets::full();
    let text = "#include \"dir/own.h\"
        extern constant int table[];
        static int own(int x) { return x + VALUE; }
        inline int shared(int x) { return 2 * x; }
        kernel void NAME(global int *out) { out[0] = shared(own(table[out[1]])); }";
    let first =
        object(text, "-DNAME=first", &[("dir/own.h", "#include \"../v.h\""), ("v.h", "#define VALUE 1")]);
    let second = object(text, "-DNAME=second -cl-std=CL3.0", &[("dir/own.h", "#define VALUE 2")]);
    let table = object("constant int table[] = {0x11223344, 5};", "", &[]);
    let library = link(&[&second, &table], b"-create-library", &target).ok().unwrap().binary;
    assert_eq!((first.kind(), library.kind()), (BinaryKind::Object, BinaryKind::Library));

    let linked = link(&[&first, &library], b"", &target).unwrap_or_else(|error| panic!("{error}")).binary;
    let executable = linked.executable().unwrap();
    let kernels: Vec<_> =
        executable.kernels.iter().map(|it| (it.name.as_str(), it.uniform_groups_only)).collect();
    assert_eq!(kernels, [("first", true), ("second", false)]);
    assert!(executable.data[0].initial.starts_with(&[0x44, 0x33, 0x22, 0x11, 5]));
}

#[test]
fn faults_are_reported_by_the_step_that_can_see_them() {
    let target = targets::full();
    assert!(failure(compile(&source("int f( {"), b"", &[], &target)).log.contains("<source>:1"));
    let user = object("int f(void); kernel void k(global int *out) { *out = f(); }", "", &[]);
    let definition = object("int f(void) { return 1; }", "", &[]);
    assert_eq!(failure(link(&[&user], b"", &target)).log, "error: 'f' is used but not defined\n");
    let twice = failure(link(&[&user, &definition, &definition], b"", &target));
    assert_eq!(twice.log, "error: 'f' is defined more than once\n");
}

#[test]
fn a_header_is_never_written_outside_the_build() {
    let root = tempfile::tempdir().unwrap();
    let outside = root.path().join("outside.h").display().to_string();
    for name in [outside.clone(), "../".repeat(20) + &outside, "../".repeat(100) + &outside] {
        let headers = [Header { name: name.into(), text: b"text".into() }];
        _ = compile(&source(""), b"", &headers, &targets::full());
        assert!(!std::fs::exists(&outside).unwrap());
    }
}
