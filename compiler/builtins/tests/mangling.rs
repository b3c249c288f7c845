//! Symbols as clang writes them, and damaged ones.

use device_library::mangling::{Type, demangle, parameters};

fn spell(ty: Option<Type>) -> String {
    let Some(ty) = ty else { return "?".into() };
    let volatile = if ty.is_volatile { "volatile " } else { "" };
    let atomic = if ty.is_atomic { "atomic_" } else { "" };
    let scalar = ty.scalar.map_or("opaque", |scalar| scalar.name);
    let lanes = if ty.lanes > 1 { ty.lanes.to_string() } else { String::new() };
    let pointer = ty.space.map(|space| format!(" *{space}")).unwrap_or_default();
    format!("{volatile}{atomic}{scalar}{lanes}{pointer}")
}

fn declaration(symbol: &str) -> Option<String> {
    let (name, codes) = demangle(symbol)?;
    Some(format!("{name}({})", Vec::from_iter(parameters(codes).map(spell)).join(", ")))
}

#[test]
fn each_kind_of_parameter_is_read() {
    for (symbol, expected) in [
        ("_Z12get_work_dimv", "get_work_dim()"),
        ("_Z5ldexpDhi", "ldexp(half, int)"),
        ("_Z11dot_acc_satDv4_cDv4_hi", "dot_acc_sat(char4, uchar4, int)"),
        ("_Z6remquoDv3_fS_PDv3_i", "remquo(float3, float3, int3 *0)"),
        ("_Z8shuffle2Dv16_dS_Dv2_m", "shuffle2(double16, double16, ulong2)"),
        ("_Z10atomic_minPU3AS3Vjj", "atomic_min(volatile uint *3, uint)"),
        ("_Z17wait_group_eventsiPU3AS49ocl_event", "wait_group_events(int, opaque *4)"),
        ("_Z12write_imagei14ocl_image2d_woDv2_iDv4_i", "write_imagei(opaque, int2, int4)"),
        ("_Z12write_imagei14ocl_image3d_woDv4_iS0_", "write_imagei(opaque, int4, int4)"),
        (
            "_Z21async_work_group_copyPU3AS3Dv8_sPU3AS1KS_m9ocl_event",
            "async_work_group_copy(short8 *3, short8 *1, ulong, opaque)",
        ),
        (
            "_Z39atomic_compare_exchange_strong_explicitPU3AS1VU7_AtomiclPll12memory_orderS4_",
            "atomic_compare_exchange_strong_explicit(volatile atomic_long *1, long *0, long, opaque, opaque)",
        ),
    ] {
        assert_eq!(declaration(symbol).as_deref(), Some(expected));
    }
}

#[test]
fn a_type_knows_its_sign_and_its_room() {
    let facts = |ty: Option<Type>| ty.map(|ty| (ty.is_signed(), ty.bytes()));
    let expected = [(true, Some(8)), (false, Some(8)), (false, Some(2)), (false, None)].map(Some);
    assert_eq!(Vec::from_iter(parameters("PU3AS1Dv3_smDh9ocl_event").map(facts)), expected);
}

#[test]
fn damage_is_refused_where_it_starts() {
    for symbol in ["", "sin", "_Z", "_Z3", "_Z9sinf", "_Z1éf", "_Z99999999999sinf"] {
        assert_eq!(declaration(symbol), None, "{symbol}");
    }
    for codes in ["Dv5_ff", "Dv4f", "S_f", "SZZZZ_", "PPff", "PU3ASéf", "9short", "é"] {
        assert_eq!(declaration(&format!("_Z1fi{codes}")).as_deref(), Some("f(int, ?)"), "{codes}");
    }
}
