//! Which code a compiler is handed.

use device_library::{Builtin, Options, Precision, for_builtins, for_symbols};
use kernel_interface::Target;

fn unit(symbols: &[&str]) -> Option<String> {
    for_symbols(symbols, &Target::default(), Options::default())
}

#[test]
fn other_symbols_need_nothing() {
    let others =
        ["_Z13get_global_idj", "_Z3maxii", "_Z4fmaxff", "_Z3sini", "_Z4maddfff", "_Z11convert_intf", "sin"];
    let malformed = ["", "_Z", "_Z9sinf", "_Z3sin", "_Z3sinDv5_f", "_Z3sinS_", "_Z1éf", "_Z99999999999sinf"];
    assert_eq!(unit(&others), None);
    assert_eq!(unit(&malformed), None);
}

#[test]
fn a_unit_holds_only_what_is_reached_whatever_the_order() {
    let text = unit(&["_Z3expf", "_Z3logDv4_f"]).unwrap();
    assert!(text.contains("exp_poly") && text.contains("log_poly") && !text.contains("sin_poly"));
    assert_eq!(unit(&["_Z3logDv4_f", "_Z3expf", "_Z3expf"]), Some(text));
}

#[test]
fn float_code_needs_no_other_widths_on_a_small_device() {
    let names = "acos asinh atan2pi cbrt erf exp10 expm1 fma half_divide hypot length lgamma_r log10 nan nextafter \
                 normalize pow pown remquo rootn sincos sinh tan tanh tanpi tgamma";
    let builtin = |name: &str| Builtin { name: name.to_owned(), precision: Precision::Float, width: 2 };
    let builtins: Vec<Builtin> = names.split(' ').map(builtin).collect();
    assert!(builtins.iter().all(Builtin::is_supplied));
    let text = for_builtins(&builtins, &Target::default(), Options::default());
    for word in ["double", "long", "short", "char", "half "] {
        assert!(!text.contains(word), "{word}");
    }
}

#[test]
fn halves_in_memory_are_supplied_unless_aligned_and_on_16_bit_integers() {
    let symbols = ["_Z12vloada_half3jPU3AS2KDh", "_Z16vstore_half2_rtnDv2_fjPU3AS1Dh"];
    let text = unit(&symbols).unwrap();
    assert!(text.contains("p1[p0 * 4 + 2]") && text.contains("p2[p1 * 2 + 1]"), "{text}");
    let text =
        for_symbols(symbols, &Target { int16: true, ..Target::default() }, Options::default()).unwrap();
    assert!(!text.contains("p1[p0 * 4 + 2]") && text.contains("p2[p1 * 2 + 1]"), "{text}");
}
