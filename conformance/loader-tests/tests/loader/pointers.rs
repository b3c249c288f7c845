//! Short programs that treat local and private memory as C allows and Vulkan does not.

use crate::harness::prelude::*;

tests! {
    NATIVE => each_idiom_gives_seven;
}

/// Each program is options, declarations, and statements that leave 7 in `*out`. `z` is zero.
fn each_idiom_gives_seven() -> Outcome {
    const V2: &str = "-cl-std=CL2.0";
    const V3: &str = "-cl-std=CL3.0";
    const PROGRAMS: &[[&str; 3]] = &[
        [V3, "", "uint *p = out; *p = 7;"],
        [V2, "global uint count = 6;", "*out = ++count;"],
        [V3, "global uint count = 6;", "*out = ++count;"],
        ["", "", "*out = ((z + 7ULL) << 70) >> (z + 70);"],
        [V3, "", "*out = work_group_reduce_add(z + 7);"],
        ["", "", "*out = bit_reverse(z + 0xe0000000);"],
        ["", "", "if (!z) goto inside; while (z < 7) { z += 2; inside: z++; } *out = z;"],
        ["", "", "union { uint u; uchar c[4]; } x; x.u = 0x700; *out = x.c[z + 1];"],
        ["", "", "local uint t[2]; t[1] = 7; *out = *(local uint *)((local char *)t + 4 + z);"],
        ["", "uint low(ushort *p) { return *p; }", "uint x = z + 7; *out = low((ushort *)&x);"],
        ["", "", "uint a = 1, b = 7; *out = *(z ? &a : &b);"],
        ["", "", "uint a[2] = {1, 7}, *p = a; while (p[z] != 7) p++; *out = *p;"],
        ["", "", "uint a = 7, b = 1, *both[2]; both[0] = &a; both[1] = &b; *out = *both[z];"],
        ["", "", "uint a[8]; *out = &a[z + 7] - a;"],
        ["", "", "uint a[2][2] = {{1, 2}, {7, 4}}, *p = &a[0][0]; *out = p[z + 2];"],
        ["", "", "struct { uint a[2], b; } s = {{1, 7}, 3}; *out = s.a[z + 1];"],
        ["", "", "struct { uint b, a[2]; } s = {3, {1, 7}}; *out = s.a[z + 1];"],
        ["", "", "struct __attribute__((packed)) { char c; uint u; } s; s.u = z + 7; *out = s.u;"],
        [
            "",
            "typedef struct { uchar c; uint u; } S;",
            "local S l[2]; S s = {0, 7}; l[z] = s; barrier(CLK_LOCAL_MEM_FENCE); *out = l[0].u;",
        ],
        [
            "",
            "typedef struct { uchar4 v; uint a, b; } S;",
            "local S l[2]; S s = {(uchar4)0, z, z + 7}; l[z] = s; barrier(CLK_LOCAL_MEM_FENCE); *out = l[0].b;",
        ],
        ["", "", "float a[16] = {z, -0.0f}; *out = 7 * signbit(a[z + 1]);"],
        ["", "", "float a[2] = {1, -0.0f}; *out = 7 * signbit(a[z + 1]);"],
        ["", "", "local ushort h[1]; h[0] = 0x4700; *out = vload_half(z, (local half *)h);"],
    ];
    let cl = Cl::open()?;
    for [options, declarations, statements] in PROGRAMS {
        let source =
            format!("{declarations}\nkernel void k(global uint *out) {{ uint z = *out; {statements} }}");
        let (kernel, out) = (cl.context.build(&source, options)?.kernel("k")?, cl.zeros(1)?);
        cl.queue.launch(kernel.with(&[&out])?, 1)?;
        assert_eq!(cl.queue.read_all::<u32>(&out)?, [7], "{source}");
    }
    Ok(())
}
