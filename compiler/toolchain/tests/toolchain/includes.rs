use std::fs;

use toolchain::{Header, Options, includes::fingerprint};

#[test]
fn any_file_that_could_be_included_counts() {
    let root = tempfile::tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| root.path().join(name));
    fs::create_dir_all(second.join("deep")).unwrap();
    fs::create_dir(&first).unwrap();
    let options = Options { include_dirs: vec![first.clone(), second.clone()], ..Options::default() };
    let now = || fingerprint(b"  # /* */ inc\\\r\nlude <deep/a.h>\r\n", &[], &options).unwrap();

    let mut seen = vec![now()];
    for (path, text) in [
        (second.join("deep/a.h"), "#include \"b.h\"\n#include \"../deep/a.h\""),
        (second.join("b.h"), "found by -I"),
        (second.join("b.h"), "edited"),
        (first.join("b.h"), "shadows by order"),
        (second.join("deep/b.h"), "shadows by lying beside"),
    ] {
        fs::write(path, text).unwrap();
        assert!(!seen.contains(&now()), "{text}");
        seen.push(now());
    }
    fs::write(first.join("unrelated.h"), "").unwrap();
    assert_eq!(Some(&now()), seen.last());
}

#[test]
fn headers_count() {
    let with = |text: &str| {
        fingerprint(b"", &[Header { name: b"a.h".into(), text: text.into() }], &Options::default())
    };
    assert_ne!(with("1").unwrap(), with("2").unwrap());
}

#[test]
fn what_only_a_preprocessor_knows_has_no_fingerprint() {
    for source in
        ["#include NAME", "#if __has_include(\"a.h\")", "char t[] = __TIME__;", "#include \"/dev/null\""]
    {
        assert_eq!(fingerprint(source.as_bytes(), &[], &Options::default()), None, "{source}");
    }
}
