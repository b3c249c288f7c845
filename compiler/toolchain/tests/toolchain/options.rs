use std::path::PathBuf;

use toolchain::{ErrorKind, Options, Stage, Standard};

fn parse(text: &str) -> Options {
    Options::parse(text.as_bytes(), Stage::Compile).unwrap()
}

#[test]
fn macros_keep_what_users_write() {
    for (text, definition) in [
        ("-DA", "A 1"),
        ("-D A=", "A "),
        ("-DF(x)=(x)", "F(x) (x)"),
        ("-D XM2S(x)=#x", "XM2S(x) #x"),
        ("-DA=\"b c\"", "A b c"),
        ("-DA='b c'", "A b c"),
        ("-D 'A=b c'", "A b c"),
        (r#"-DS=\"text\""#, "S \"text\""),
        (r#"-DS='"a b"'"#, "S \"a b\""),
        ("-DC='x'", "C 'x'"),
        (r"-DC='\n'", r"C '\n'"),
        ("-DC=' '", "C ' '"),
        ("-DA=$HOME;`b`|c&*", "A $HOME;`b`|c&*"),
        ("-DA=\"b\nc\"", "A b c"),
        ("-DA=b==c", "A b==c"),
    ] {
        let directives = String::from_utf8(parse(text).macro_directives()).unwrap();
        assert_eq!(directives, format!("#define {definition} /**/\n"), "{text}");
    }
}

#[test]
fn paths_may_be_quoted_or_escaped() {
    let options = parse(r#"-I "a b" -I"c d" -I 'e f' -Ig\ h -I /home/o'brien -I "é""#);
    assert_eq!(options.include_dirs, ["a b", "c d", "e f", "g h", "/home/o'brien", "é"].map(PathBuf::from));
}

#[test]
fn an_empty_path_takes_no_other_option() {
    for text in [r#"-I "" -DV=7"#, r#"-I"" -DV=7"#, "-I '' -DV=7", "-I  -DV=7", r#"-DV=7 "" -I"#] {
        assert_eq!(parse(text), parse("-DV=7"), "{text}");
    }
}

#[test]
fn any_white_space_separates() {
    assert_eq!(parse("\u{feff}\t-w\r\n  -D\tA=1\n-cl-std=CL3.0 \n"), parse("-w -DA=1 -cl-std=CL3.0"));
}

#[test]
fn options_imply_others() {
    let options = parse("-cl-fast-relaxed-math");
    assert!(options.unsafe_math && options.finite_math_only && options.no_signed_zeros && options.mad_enable);
    assert_eq!((options.standard, options.uniform_groups_only()), (Standard::Cl12, true));
    assert!(!parse("-cl-std=CL3.0").uniform_groups_only());
    assert!(parse("-cl-std=CL3.0 -cl-uniform-work-group-size").uniform_groups_only());
}

#[test]
fn a_refusal_names_its_cause() {
    let long = "-w ".repeat(1 << 20);
    for (text, stage, cause) in [
        ("-cl-nonsense", Stage::Compile, "-cl-nonsense"),
        ("-o /etc/passwd", Stage::Compile, "'-o'"),
        ("@file", Stage::Compile, "@file"),
        ("-cl-std=CL9.9", Stage::Compile, "CL9.9"),
        ("-D", Stage::Compile, "needs a value"),
        ("-D -w", Stage::Compile, "macro name"),
        ("-I \"open", Stage::Compile, "quote"),
        ("-create-library", Stage::Compile, "-create-library"),
        ("-D \"\" -DA", Stage::Compile, "macro name"),
        ("-enable-link-options", Stage::Link, "-create-library"),
        (&long, Stage::Compile, "longer than"),
    ] {
        let error = Options::parse(text.as_bytes(), stage).unwrap_err();
        assert!(error.kind == ErrorKind::InvalidOptions && error.log.contains(cause), "{error}");
    }
}
