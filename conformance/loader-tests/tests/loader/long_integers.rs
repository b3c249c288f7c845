//! 64-bit operators and built-ins, which some devices do as pairs of words, against Rust's.

use crate::harness::prelude::*;

tests! {
    NATIVE => operators, built_ins, conversions;
    &[DEFAULT, SPECIAL, QUIRKS] => an_index_of_one_bit_is_scaled;
}

type Expected = fn(u64, u64) -> u64;

/// Every pair of edges, then noise of every length.
fn operands() -> Vec<[u64; 2]> {
    let powers = [0, 1, 24, 31, 32, 33, 53, 63].map(|bit| 1u64 << bit);
    let edges: Vec<u64> =
        powers.iter().flat_map(|&it| [it - 1, it, it + 1, it.wrapping_neg(), !it]).collect();
    let mut pairs: Vec<[u64; 2]> = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y])).collect();
    let shortened = |word: u64| ((word as i64) >> (word % 64)) as u64;
    pairs.extend(noise::<[u64; 2]>(1, 2048).into_iter().map(|pair| pair.map(shortened)));
    pairs
}

/// `x` and `y` are unsigned, `p` and `q` the same bits signed, and `d` is `q` where that is a safe divisor.
fn check(rows: &[(&str, Expected)]) -> Outcome {
    let (cl, pairs) = (Cl::open()?, operands());
    let stores =
        table(rows.len(), |n| format!("out[{n} * get_global_size(0) + i] = {};", rows[n].0)).concat();
    let kernel = cl.kernel(&format!(
        "kernel void k(global ulong *out, global ulong2 *in) {{
            size_t i = get_global_id(0);
            ulong x = in[i].x, y = in[i].y;
            long p = x, q = y, d = q == 0 || q == -1 ? 3 : q;
            {stores}
        }}"
    ))?;
    let out = cl.zeros(2 * rows.len() * pairs.len())?;
    cl.queue.launch(kernel.with(&[&out, &cl.buffer(&pairs)?])?, pairs.len())?;
    for ((expression, expected), results) in
        rows.iter().zip(cl.queue.read_all::<u64>(&out)?.chunks(pairs.len()))
    {
        for (&[x, y], &result) in pairs.iter().zip(results) {
            assert_eq!(result, expected(x, y), "{expression} of {x:#x} and {y:#x}");
        }
    }
    Ok(())
}

fn divisor(y: u64) -> u64 {
    if y == 0 || y == u64::MAX { 3 } else { y }
}

fn signed(x: u64) -> i128 {
    (x as i64).into()
}

fn operators() -> Outcome {
    check(&[
        ("x + y", u64::wrapping_add),
        ("x - y", u64::wrapping_sub),
        ("x * y", u64::wrapping_mul),
        ("x / (ulong)d", |x, y| x / divisor(y)),
        ("x % (ulong)d", |x, y| x % divisor(y)),
        ("p / d", |x, y| (signed(x) / signed(divisor(y))) as u64),
        ("p % d", |x, y| (signed(x) % signed(divisor(y))) as u64),
        ("x / 1000000007", |x, _| x / 1_000_000_007),
        ("p % 10", |x, _| (signed(x) % 10) as u64),
        ("x << y", |x, y| x << (y % 64)),
        ("x >> y", |x, y| x >> (y % 64)),
        ("p >> y", |x, y| (signed(x) >> (y % 64)) as u64),
        ("(x << 32) ^ (y >> 7) ^ (p >> 45)", |x, y| x << 32 ^ y >> 7 ^ (signed(x) >> 45) as u64),
        ("(x < y) + 2 * (p <= q) + 4 * (x == y)", |x, y| {
            u64::from(x < y) + 2 * u64::from(signed(x) <= signed(y)) + 4 * u64::from(x == y)
        }),
        ("(long)(char)x + (short)y", |x, y| (i64::from(x as i8) + i64::from(y as i16)) as u64),
    ])
}

fn built_ins() -> Outcome {
    fn saturated(value: i128) -> u64 {
        value.clamp(i64::MIN.into(), i64::MAX.into()) as u64
    }
    check(&[
        ("mul_hi(x, y)", |x, y| ((u128::from(x) * u128::from(y)) >> 64) as u64),
        ("mul_hi(p, q)", |x, y| ((signed(x) * signed(y)) >> 64) as u64),
        ("mad_sat(x, y, x)", |x, y| x.saturating_mul(y).saturating_add(x)),
        ("mad_sat(p, q, p)", |x, y| saturated(signed(x) * signed(y) + signed(x))),
        ("add_sat(x, y)", u64::saturating_add),
        ("sub_sat(p, q)", |x, y| saturated(signed(x) - signed(y))),
        ("rhadd(p, q)", |x, y| ((signed(x) + signed(y) + 1) >> 1) as u64),
        ("abs(p)", |x, _| signed(x).unsigned_abs() as u64),
        ("abs_diff(p, q)", |x, y| signed(x).abs_diff(signed(y)) as u64),
        ("min(x, y)", u64::min),
        ("max(p, q)", |x, y| signed(x).max(signed(y)) as u64),
        ("clz(x)", |x, _| x.leading_zeros().into()),
        ("popcount(x)", |x, _| x.count_ones().into()),
        ("rotate(x, y)", |x, y| x.rotate_left(y as u32)),
        ("upsample((uint)x, (uint)y)", |x, y| x << 32 | y & 0xffff_ffff),
    ])
}

fn conversions() -> Outcome {
    check(&[
        ("as_uint((float)x)", |x, _| (x as f32).to_bits().into()),
        ("as_uint((float)p)", |x, _| (x as i64 as f32).to_bits().into()),
        ("as_uint(convert_float_rtz(x))", |x, _| {
            let nearest = x as f32;
            (nearest.to_bits() - u32::from(nearest as u128 > x.into())).into()
        }),
        ("convert_ulong_sat((float)q)", |_, y| y as i64 as f32 as u64),
        ("convert_long_sat(as_float((uint)x))", |x, _| f32::from_bits(x as u32) as i64 as u64),
        ("(long)((float)p / 4)", |x, _| (x as i64 as f32 / 4.0) as i64 as u64),
        ("convert_int_sat(p)", |x, _| signed(x).clamp(i32::MIN.into(), i32::MAX.into()) as u64),
    ])
}

/// Each pair has a kernel of its own, since a driver's compiler treats a value with several uses differently.
fn an_index_of_one_bit_is_scaled() -> Outcome {
    let bits: &[(&str, Expected)] = &[
        ("(uint)(x / 7) % 2", |x, _| x / 7 % 2),
        ("(uint)(x >> 9) & 1", |x, _| x >> 9 & 1),
        ("(uint)(x / 7) % get_local_size(0)", |x, _| x / 7 % 2),
        ("((uint)(x / 7) & 8) != 0", |x, _| (x / 7) >> 3 & 1),
    ];
    let uses: &[(&str, Expected)] = &[
        ("((global const Record *)bytes)[BIT].bytes[2]", |bit, _| 13 * bit + 2),
        ("bytes[(ulong)(BIT) * (y & 63)]", |bit, y| bit * (y & 63)),
        ("bytes[(y & 63) + (ulong)(BIT) * 13]", |bit, y| (y & 63) + 13 * bit),
    ];
    let forms = Vec::from_iter(bits.iter().flat_map(|bit| uses.iter().map(move |used| (bit, used))));
    let kernels = table(forms.len(), |n| {
        format!(
            "kernel void k{n}(global ulong *out, global ulong2 *in, global const uchar *bytes) {{
                ulong x = in[get_global_id(0)].x, y = in[get_global_id(0)].y;
                out[get_global_id(0)] = {};
            }}\n",
            forms[n].1.0.replace("BIT", forms[n].0.0)
        )
    });
    let source = format!("typedef struct {{ uchar bytes[13]; }} Record;\n{}", kernels.concat());
    let (cl, pairs) = (Cl::open()?, noise::<[u64; 2]>(2, 64));
    let (out, input, bytes) = (cl.zeros(2 * 64)?, cl.buffer(&pairs)?, cl.buffer(&table(128, |n| n as u8))?);
    for options in ["", "-cl-opt-disable"] {
        let program = cl.context.build(&source, options)?;
        for (n, (bit, used)) in forms.iter().enumerate() {
            let kernel = program.kernel(&format!("k{n}"))?;
            cl.queue.launch(kernel.with(&[&out, &input, &bytes])?, Range::new([64]).local([2]))?;
            let expected = Vec::from_iter(pairs.iter().map(|&[x, y]| used.1(bit.1(x, y), y)));
            assert_eq!(cl.queue.read_all::<u64>(&out)?, expected, "{} of {} {options}", used.0, bit.0);
        }
    }
    Ok(())
}
