//! Constructs that a compiler's own passes rewrite, each compared with the same sum on the host.

use crate::harness::prelude::*;

tests! {
    EACH_LOWERING => shorts_wrap_and_keep_their_sign, neighbours_store_bytes_and_shorts, a_division_by_zero_spoils_one_lane,
        a_switch_jumps_into_nested_loops, floats_add_atomically_in_local_memory, an_unused_result_keeps_its_effect,
        large_structs_and_unions_are_copied_whole, groups_copy_with_a_stride, indices_go_backwards,
        the_bits_of_a_float_are_not_flushed, a_private_address_is_aligned, two_gotos_enter_one_loop, an_invariant_leaves_a_loop_from_a_branch,
        chains_of_products_keep_their_value, structs_of_arrays_are_passed_by_value,
        arrays_in_structs_are_indexed_through_pointers, a_private_struct_holds_a_stack,
        a_struct_of_a_byte_and_an_array_passes_through_calls, a_computed_negative_zero_keeps_its_sign,
        short_circuits_choose_and_skip;
    EACH_LOWERING => constants_point_to_constants, doubles_take_a_sign, vectors_convert_and_multiply, structs_hold_pointers, longs_divide_at_any_size, sub_group_extensions_agree_with_the_lane_s_id;
}

const ITEMS: usize = 64;

/// Runs `body` in one group, with `i`, `in` and `x = in[i]` in scope, and checks each `out[i]`.
fn check(declarations: &str, body: &str, expected: impl Fn(usize, &[u32]) -> u32) -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(&format!(
        "{declarations}
        kernel void k(global uint *out, global const uint *in) {{ uint i = get_global_id(0), x = in[i]; {body} }}"
    ))?;
    let input = table(4096, |index| (index as u32 + 1).wrapping_mul(0x9e37_79b9).rotate_left(index as u32));
    let (out, given) = (cl.zeros(4096)?, cl.buffer(&input)?);
    cl.queue.launch(kernel.with(&[&out, &given])?, Range::new([ITEMS]).local([ITEMS]))?;
    assert_eq!(cl.queue.read_all::<u32>(&out)?[..ITEMS], table(ITEMS, |index| expected(index, &input)));
    Ok(())
}

fn shorts_wrap_and_keep_their_sign() -> Outcome {
    let body = "short2 v = as_short2(x), w = as_short2(in[i + 1]);
        short2 sum = v * w - (v >> 3) + v / (w | (short)2) + max(v, w) + mul_hi(v, w) + add_sat(v, w) + (v < w);
        out[i] = as_uint(sum) + (int)(float)v.x;";
    check("", body, |i, input| {
        let lane = |shift: u32| {
            let (v, w) = ((input[i] >> shift) as i16, (input[i + 1] >> shift) as i16);
            let high = ((i32::from(v) * i32::from(w)) >> 16) as i16;
            let terms = [
                v.wrapping_mul(w),
                -(v >> 3),
                v / (w | 2),
                v.max(w),
                high,
                v.saturating_add(w),
                -i16::from(v < w),
            ];
            u32::from(terms.into_iter().fold(0, i16::wrapping_add) as u16) << shift
        };
        (lane(0) | lane(16)).wrapping_add(input[i] as i16 as u32)
    })
}

fn neighbours_store_bytes_and_shorts() -> Outcome {
    let body = "((global ushort *)out)[i] = ((global const ushort *)in)[i] + table[x & 1];
        vstore2(as_uchar4(x).wx, i, (global uchar *)(out + 32));";
    check("constant ushort table[] = {1, 0xfffe};", body, |i, input| {
        let half = |item: usize| match i {
            ..32 => ((input[item / 2] >> (item % 2 * 16)) as u16)
                .wrapping_add([1, 0xfffe][input[item] as usize & 1]),
            _ => input[item].rotate_left(8) as u16,
        };
        u32::from(half(i % 32 * 2)) | u32::from(half(i % 32 * 2 + 1)) << 16
    })
}

fn a_switch_jumps_into_nested_loops() -> Outcome {
    let body = "uint outer = 0, inner = 0;
        switch (i % 3) {
            do {
                case 0: x += 7; inner = 0;
                do { case 1: x *= 3; case 2: x ^= x >> 5; } while (++inner < 3);
            } while (++outer < 2 + (i & 1));
        }
        out[i] = x;";
    check("", body, |i, input| {
        let mut x = input[i];
        for step in 0..3 * (2 + i % 2) {
            let skipped = if step == 0 { i % 3 } else { 0 };
            x = x.wrapping_add(if step % 3 == 0 && skipped == 0 { 7 } else { 0 });
            x = x.wrapping_mul(if skipped < 2 { 3 } else { 1 });
            x ^= x >> 5;
        }
        x
    })
}

fn floats_add_atomically_in_local_memory() -> Outcome {
    let body = "volatile local float sums[4];
        if (i < 4) sums[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        float seen;
        do seen = sums[i & 3];
        while (atomic_cmpxchg((volatile local uint *)&sums[i & 3], as_uint(seen), as_uint(seen + (x & 15))) != as_uint(seen));
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = sums[i & 3];";
    check("", body, |i, input| input[i % 4..ITEMS].iter().step_by(4).map(|x| x & 15).sum())
}

fn an_unused_result_keeps_its_effect() -> Outcome {
    let body = "atomic_inc(out + i); atomic_xchg((global float *)out + 64 + i, 0.0f); atomic_max((global int *)out + i, -1);";
    check("", body, |_, _| 1)
}

fn large_structs_and_unions_are_copied_whole() -> Outcome {
    let types = "typedef struct { uint words[1500]; } Large;
        typedef union { struct { uchar tag; uint value; } tagged; uint words[2]; } Either;";
    let body = "if (i == 0) *(global Large *)(out + 2000) = *(global const Large *)(in + 1);
        barrier(CLK_GLOBAL_MEM_FENCE);
        Either either = ((global const Either *)in)[i];
        out[i] = out[3499 - i] + either.words[0] + either.tagged.value;";
    check(types, body, |i, input| input[1500 - i].wrapping_add(input[2 * i]).wrapping_add(input[2 * i + 1]))
}

fn groups_copy_with_a_stride() -> Outcome {
    let body = "local uint2 pairs[100];
        event_t copied = async_work_group_strided_copy(pairs, (global const uint2 *)in, 100, 3, 0);
        wait_group_events(1, &copied);
        out[i] = pairs[99 - i].y;";
    check("", body, |i, input| input[(99 - i) * 6 + 1])
}

fn indices_go_backwards() -> Outcome {
    let body = "size_t n = get_global_id(0) + 4;
        local uint near[128];
        near[n - 4] = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = (in + 9)[-(int)(i & 7)] + in[n - 3] + near[(n & ~3) - 1] + (table + 4)[(int)(n & 3) - 4];";
    check("constant uint table[] = {5, 6, 7, 8};", body, |i, input| {
        [input[9 - i % 8], input[i + 1], input[i | 3], 5 + i as u32 % 4]
            .into_iter()
            .fold(0, u32::wrapping_add)
    })
}

fn constants_point_to_constants() -> Outcome {
    let tables = "typedef struct { char tag; float3 v; constant char *name; } Entry;
        constant char letters[] = \"abcdef\";
        constant Entry entries[] = {{1, (float3)(0.1f, 2, 3), letters + 2}, {-2, (float3)(7), \"xy\"}};";
    let body = "constant Entry *entry = entries + (x & 1); out[i] = entry->tag + entry->name[i & 1] + (int)(entry->v.x * 20);";
    check(tables, body, |i, input| {
        if input[i] & 1 == 0 { 1 + b"cd"[i % 2] as u32 + 2 } else { b"xy"[i % 2] as u32 + 140 - 2 }
    })
}

fn doubles_take_a_sign() -> Outcome {
    Cl::open()?.require("cl_khr_fp64")?;
    let body = "out[i] = (int)__builtin_copysign(x / 4 + 0.5, (double)(int)in[i + 1]);";
    check("", body, |i, input| f64::from(input[i] / 4).copysign((input[i + 1] as i32).into()) as i32 as u32)
}

fn longs_divide_at_any_size() -> Outcome {
    let body = "long a = (long)upsample(x, in[i + 1]) >> (i & 32), b = (long)upsample(in[i + 2], x) >> (i * 3 & 48) | 1;
        ulong2 sum = as_ulong2((long2)(a, -a) / b * 3 + (long2)(a, -a) % b * 5) + (ulong)a / b * 7 + (ulong)a % b;
        out[i] = (sum.x + 2 * sum.y) % 0xfffffffb;";
    check("", body, |i, input| {
        let long = |high: u32, low: u32| (u64::from(high) << 32 | u64::from(low)) as i64;
        let (a, b) =
            (long(input[i], input[i + 1]) >> (i & 32), long(input[i + 2], input[i]) >> ((i * 3) & 48) | 1);
        let unsigned = (a as u64 / b as u64).wrapping_mul(7).wrapping_add(a as u64 % b as u64);
        let lane = |a: i64| {
            unsigned.wrapping_add_signed((a / b).wrapping_mul(3).wrapping_add((a % b).wrapping_mul(5)))
        };
        (lane(a).wrapping_add(lane(-a).wrapping_mul(2)) % 0xffff_fffb) as u32
    })
}

fn vectors_convert_and_multiply() -> Outcome {
    Cl::open()?.require("cl_khr_fp64")?;
    let body = "uint4 v = vload4(i, in), w = v * v.yzwx + v;
        double4 d = mad(convert_double4(w), 0.25, convert_double4(as_int4(v)) * 0.125);
        out[i] = (long)(d.x + d.w);";
    check("", body, |i, input| {
        let v = &input[4 * i..][..4];
        let lane = |at: usize| {
            f64::from(v[at].wrapping_mul(v[(at + 1) % 4]).wrapping_add(v[at])) * 0.25
                + f64::from(v[at] as i32) * 0.125
        };
        (lane(0) + lane(3)) as i64 as u32
    })
}

fn structs_hold_pointers() -> Outcome {
    let types = "typedef struct Node { global struct Node *next; global const uint *value; } Node;";
    let body = "global Node *nodes = (global Node *)(out + 64);
        nodes[i] = (Node){nodes + (i + 1) % 64, in + i};
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[i] = *nodes[i].next->next->value;";
    check(types, body, |i, input| input[(i + 2) % ITEMS])
}

fn arrays_in_structs_are_indexed_through_pointers() -> Outcome {
    let declarations = "typedef struct { uint first[16]; uint second[8]; uint count; } Words;
        typedef struct { uchar bytes[16]; float scale; } Mixed;
        uint pair(const uint *words, int at) { return words[at] + 3 * words[at + 1]; }
        uint local_pair(local uint *words, int at) { return words[at] + 3 * words[at + 1]; }
        uint byte(const uchar *bytes, int at) { return bytes[at]; }";
    let body = "Words own = *(global const Words *)(in + i), copy = own, several[2] = {own, own};
        Mixed mixed = *(global const Mixed *)(in + i);
        local Words shared;
        if (i == 0) shared = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = pair(copy.first, x % 15) + pair(copy.second, x % 7) + pair(several[0].first, x % 13)
            + pair(several[x & 1].first, x % 11) + local_pair(shared.first, x % 15) + byte(mixed.bytes, x % 16);";
    check(declarations, body, |i, input| {
        let x = input[i] as usize;
        let pair = |at: usize| input[at].wrapping_add(input[at + 1].wrapping_mul(3));
        let byte = input[i + x % 16 / 4] >> (x % 4 * 8) & 255;
        [i + x % 15, i + 16 + x % 7, i + x % 13, i + x % 11, x % 15]
            .map(pair)
            .into_iter()
            .fold(byte, u32::wrapping_add)
    })
}

/// The last sub-group is partial. Each failed claim sets its bit.
fn sub_group_extensions_agree_with_the_lane_s_id() -> Outcome {
    let cl = Cl::open()?;
    for name in ["ballot", "shuffle_relative", "clustered_reduce", "non_uniform_arithmetic", "extended_types"]
    {
        cl.require(&format!("cl_khr_subgroup_{name}"))?;
    }
    let kernel = cl.kernel_3_0(
        "#define CLAIM(bit, claim) if (!(claim)) atomic_or(out, 1 << bit)
        kernel void k(global uint *out) {
            uint lane = get_sub_group_local_id(), n = get_sub_group_size(), id = get_local_id(0), first = id - lane;
            CLAIM(0, n == min(get_max_sub_group_size(), 22 - first));
            CLAIM(1, sub_group_scan_exclusive_max((short)(lane - 3)) == (lane ? (short)(lane - 4) : SHRT_MIN));
            CLAIM(2, sub_group_broadcast((long3)(id, 1, 2), n - 1).x == first + n - 1);
            uint4 odd = sub_group_ballot(lane & 1);
            CLAIM(3, odd.x == (0xaaaaaaaa & ((1 << n) - 1)));
            CLAIM(4, sub_group_ballot_exclusive_scan(odd) == lane / 2);
            CLAIM(5, sub_group_inverse_ballot(odd) == (lane & 1));
            CLAIM(6, get_sub_group_lt_mask().x == (1 << lane) - 1);
            CLAIM(7, sub_group_shuffle_xor(id, 1) == (id ^ 1));
            CLAIM(8, sub_group_shuffle_up(id, 1) == id - 1 || lane == 0);
            CLAIM(9, sub_group_clustered_reduce_add(lane, 2) == (lane & ~1) * 2 + 1);
            if (lane & 1) {
                CLAIM(10, sub_group_non_uniform_scan_inclusive_mul(2) == 1 << (lane + 1) / 2);
                CLAIM(11, sub_group_broadcast_first(lane) == 1);
            }
            atomic_inc(out + 1);
        }",
    )?;
    let out = cl.zeros(2)?;
    cl.queue.launch(kernel.with(&[&out])?, Range::new([44]).local([22]))?;
    assert_eq!(cl.queue.read_all::<u32>(&out)?, [0, 44]);
    Ok(())
}

/// An optimiser makes `fabs`, a negation or a comparison of these, in which a device may flush or quieten.
fn the_bits_of_a_float_are_not_flushed() -> Outcome {
    let body = "global float *floats = (global float *)out + 64;
        out[64 + i] = i & 1 ? x & 0x807fffff : x | 0x7f800000;
        barrier(CLK_GLOBAL_MEM_FENCE);
        uint bits = as_uint(floats[i ^ 2]);
        floats[64 + i] = floats[i ^ 2] * 2;
        out[i] = (bits & 0x7fffffff) + 3 * (bits ^ 0x80000000) + 5 * (bits | 0x80000000) + (bits << 1 == 0);";
    check("", body, |i, input| {
        let bits = if i & 1 == 1 { input[i ^ 2] & 0x807f_ffff } else { input[i ^ 2] | 0x7f80_0000 };
        let terms =
            [(bits & !(1 << 31), 1), (bits ^ 1 << 31, 3), (bits | 1 << 31, 5), ((bits << 1 == 0).into(), 1)];
        terms.into_iter().fold(0u32, |sum, (term, weight)| sum.wrapping_add(term.wrapping_mul(weight)))
    })
}

fn a_private_address_is_aligned() -> Outcome {
    let body = "volatile int16 wide = x; volatile uintptr_t address = (uintptr_t)&wide; out[i] = x + (address & 63);";
    check("", body, |i, input| input[i])
}

fn structs_of_arrays_are_passed_by_value() -> Outcome {
    let declarations = "typedef struct { uint words[9]; } Row;
        __attribute__((noinline)) uint pick(Row a, Row b, uint at) { a.words[at] += b.words[8 - at]; return a.words[at]; }";
    let body = "Row row; for (uint at = 0; at < 9; at++) row.words[at] = in[at];
        out[i] = pick(row, row, x % 9); out[i] ^= row.words[x % 9];";
    check(declarations, body, |i, input| {
        let at = input[i] as usize % 9;
        input[at].wrapping_add(input[8 - at]) ^ input[at]
    })
}

fn chains_of_products_keep_their_value() -> Outcome {
    let body = "uint2 a = (uint2)(x, i), b = in[i + 1];
        for (int round = 0; round < 4; round++) { a = b * a + b; b = a * b + a; }
        out[i] = b.x - b.y;";
    check("", body, |i, input| {
        let step = |a: u32, b: u32| b.wrapping_mul(a).wrapping_add(b);
        let lane = |a| (0..4).fold((a, input[i + 1]), |(a, b), _| (step(a, b), step(b, step(a, b)))).1;
        lane(input[i]).wrapping_sub(lane(i as u32))
    })
}

fn two_gotos_enter_one_loop() -> Outcome {
    let body = "int fuel = 8;
        if (x & 16 && fuel-- > 0) goto inside;
        while (fuel-- > 0) {
            x += 5;
        inside:
            for (uint round = 0; round < 4; round++) x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
            if (x & 256 && fuel-- > 0) goto inside;
        }
        out[i] = x;";
    check("", body, |i, input| {
        let (mut x, mut fuel) = (input[i], 0..8);
        let mut jumps = x & 16 != 0 && fuel.next().is_some();
        while jumps || fuel.next().is_some() {
            let start = x.wrapping_add(if jumps { 0 } else { 5 });
            x = (0..4).fold(start, |x, _| (x ^ x >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(1));
            jumps = x & 256 != 0 && fuel.next().is_some();
        }
        x
    })
}

/// `at` is the same in each turn, but a division is not moved out of its branch, which holds the only exit.
fn an_invariant_leaves_a_loop_from_a_branch() -> Outcome {
    let body = "uint turn = x, at;
        for (;; turn++) {
            if (turn & 1) { out[i] += 1; continue; }
            at = i * 4000 / (get_local_size(0) + get_group_id(0) + i);
            out[i] = turn * 7 ^ turn >> 3;
            if ((in[at + 1] + turn & 6) == 0) break;
        }
        out[i] = in[at] + turn;";
    check("", body, |i, input| {
        let at = i * 4000 / (ITEMS + i);
        let mut turns = (0..8).map(|step| input[i].wrapping_add(step));
        let last = turns.find(|turn| turn & 1 == 0 && input[at + 1].wrapping_add(*turn) & 6 == 0);
        input[at].wrapping_add(last.expect("four even turns take each value of two bits"))
    })
}

fn a_private_struct_holds_a_stack() -> Outcome {
    let body = "struct { int count; uint items[8]; float weight; } stack = {0};
        for (int j = 0; j < 8; j++) stack.items[j] = in[i + j];
        stack.count = x % 8;
        stack.items[stack.count++] = 0;
        stack.weight = stack.count;
        out[i] = stack.items[(int)(x >> 8) % 8] + (uint)stack.weight;";
    check("", body, |i, input| {
        let (count, place) = (input[i] % 8 + 1, (input[i] >> 8) % 8);
        if place + 1 == count { 0 } else { input[i + place as usize] }.wrapping_add(count)
    })
}

fn a_computed_negative_zero_keeps_its_sign() -> Outcome {
    let body = "float zero = 0, row[16] = {i, -zero}, grid[4][4] = {{i}};
        grid[x % 2][1] = -zero;
        local float2 pairs[9];
        if (i == 0) { for (int j = 0; j < 9; j++) pairs[j] = 0; pairs[1] = -zero; }
        barrier(CLK_LOCAL_MEM_FENCE);
        uint place = x >> 8 & 1;
        out[i] = as_uint(row[place]) >> 31 | as_uint(grid[x % 2][place]) >> 31 << 1 | as_uint(pairs[place].y) >> 31 << 2;";
    check("", body, |i, input| 7 * (input[i] >> 8 & 1))
}

fn a_struct_of_a_byte_and_an_array_passes_through_calls() -> Outcome {
    let declarations = "typedef struct { uchar tag; uint words[4]; } Record;
        __attribute__((noinline)) Record stepped(Record record) { record.tag += 3; record.words[2] += 5; return record; }
        __attribute__((noinline)) uint total(Record record) {
            uint sum = record.tag;
            for (int j = 0; j < 4; j++) sum += record.words[j];
            return sum;
        }";
    let body = "volatile Record first; first.tag = i;
        first.words[0] = 1; first.words[1] = 2; first.words[2] = x; first.words[3] = 4;
        out[i] = total(stepped(first)) + first.words[2];";
    check(declarations, body, |i, input| input[i].wrapping_mul(2).wrapping_add(i as u32 + 15))
}

fn a_division_by_zero_spoils_one_lane() -> Outcome {
    let cl = Cl::open()?;
    let kernel = cl.kernel(
        "kernel void k(global ushort2 *out, global const ushort2 *in) { out[0] = in[0] / in[1]; out[1] = in[0] % in[1]; }",
    )?;
    let out = cl.zeros(2)?;
    cl.queue.launch(kernel.with(&[&out, &cl.buffer(&[5u16, 17, 0, 5])?])?, 1)?;
    let results = cl.queue.read_all::<u16>(&out)?;
    assert_eq!([results[1], results[3]], [3, 2]);
    Ok(())
}

/// The calls keep clang from joining the tests. The load would be far outside its buffer.
fn short_circuits_choose_and_skip() -> Outcome {
    let body = "uint count = 0, chosen = 1;
        for (uint turn = 0; turn < 20 + x % 8; turn++) {
            uint other = in[turn] % 4;
            if (other < x % 4 || (other == x % 4 && turn < get_global_id(0))) count++;
            if (other != 1 && (chosen += 3, get_local_id(0) > turn) && (chosen ^= turn, get_local_id(0) % 3)) out[64 + i] = turn;
            if (other > 0 && get_local_id(0) / other > 9) count += 100;
            if (get_global_id(0) < turn && in[(get_global_id(0) / 64 + (i >= turn)) << 28] == 0) count = 0;
        }
        out[i] = count << 8 | chosen;";
    check("", body, |i, input| {
        let (i, x, mut count, mut chosen) = (i as u32, input[i], 0, 1);
        for turn in 0..20 + x % 8 {
            let other = input[turn as usize] % 4;
            count += u32::from(other < x % 4 || (other == x % 4 && turn < i));
            if other != 1 {
                chosen = (chosen + 3) ^ if i > turn { turn } else { 0 };
            }
            count += if i.checked_div(other) > Some(9) { 100 } else { 0 };
        }
        count << 8 | chosen
    })
}
