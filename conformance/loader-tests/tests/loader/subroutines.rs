//! Programs that would be far too large with every call inlined, against a model on the host.

use fastrand::Rng;

use crate::harness::prelude::*;

tests! {
    &[SPECIAL, SMALL_DEVICE] => calls_share_one_copy;
    &[DEFAULT, SPECIAL, QUIRKS] => kept_calls_pass_each_kind_of_value, each_kept_call_has_its_own_results;
    ONCE => barriers_still_meet_around_shared_copies;
}

const ITEMS: usize = 32;
const LEVELS: u32 = 7;
const ROUNDS: u32 = 50;

/// Each level calls the one below from four places, of which a work-item reaches few. Numbers, a flag and pointers to
/// private and global memory outlive the calls.
fn functions(seed: u64) -> String {
    let mut source = String::from(
        "#define ARGUMENTS uint x, ulong wide, private uint *own, global const uint *in
        uint f0(ARGUMENTS) { *own += x; return in[x % 8] ^ (uint)(wide >> 32); }\n",
    );
    for level in 1..=LEVELS {
        let (below, mut rng) = (level - 1, Rng::with_seed(seed + u64::from(level)));
        let mixing: String =
            (0..ROUNDS).map(|_| format!("x = (x ^ x >> 13) * {}u; ", rng.u32(..) | 1)).collect();
        source += &format!(
            "__attribute__((noinline)) uint f{level}(ARGUMENTS) {{
                {mixing}
                uint mine[2] = {{ x, 1 }};
                bool is_odd = x & 1;
                if (x % 7 == 0) for (uint turn = 0; turn < (x >> 8) % 3; turn++) mine[0] += f{below}(turn, wide, own, in);
                else if (x % 7 == 1) wide += f{below}(f{below}(x, wide, own, in + 1), wide * 3, mine + 1, in);
                else mine[0] ^= f{below}(x, wide + ((ulong)x << 20), is_odd ? own : mine, in);
                *own += mine[1];
                return (is_odd ? mine[0] : ~mine[0]) + in[x % 8] + (uint)(wide >> 7);
            }}\n"
        );
    }
    source
}

fn model(seed: u64, level: u32, mut x: u32, mut wide: u64, own: &mut u32, input: &[u32]) -> u32 {
    if level == 0 {
        *own = own.wrapping_add(x);
        return input[x as usize % 8] ^ (wide >> 32) as u32;
    }
    let mut rng = Rng::with_seed(seed + u64::from(level));
    (0..ROUNDS).for_each(|_| x = (x ^ x >> 13).wrapping_mul(rng.u32(..) | 1));
    let below = |x, wide, own: &mut u32, input: &[u32]| model(seed, level - 1, x, wide, own, input);
    let (mut mine, is_odd) = ([x, 1], x & 1 == 1);
    match x % 7 {
        0 => (0..(x >> 8) % 3).for_each(|turn| mine[0] = mine[0].wrapping_add(below(turn, wide, own, input))),
        1 => {
            let first = below(x, wide, own, &input[1..]);
            wide = wide.wrapping_add(below(first, wide.wrapping_mul(3), &mut mine[1], input).into());
        }
        _ => {
            let target = if is_odd { &mut *own } else { &mut mine[0] };
            let result = below(x, wide.wrapping_add(u64::from(x) << 20), target, input);
            mine[0] ^= result;
        }
    }
    *own = own.wrapping_add(mine[1]);
    let chosen = if is_odd { mine[0] } else { !mine[0] };
    chosen.wrapping_add(input[x as usize % 8]).wrapping_add((wide >> 7) as u32)
}

/// `body` has `call(x)`, and gives `result`. `expected` is given the model of that call.
fn agrees(seed: u64, body: &str, expected: impl Fn(&dyn Fn(u32) -> u32, u32) -> u32) -> Outcome {
    let (cl, words) = (Cl::open()?, noise::<u32>(seed, 64));
    let source = format!(
        "{}
        #define call(x) (own = 0, result = f{LEVELS}(x, 1ul << 40, &own, in), result += own)
        kernel void k(global uint *out, global const uint *in) {{
            uint id = get_global_id(0), own, result;
            {body}
            out[id] = result;
        }}",
        functions(seed)
    );
    let (program, out, input) = (cl.context.build(source, "")?, cl.zeros(ITEMS)?, cl.buffer(&words)?);
    assert!(program.binaries()?[0].len() < 2 << 20);
    cl.queue.launch(program.kernel("k")?.with(&[&out, &input])?, Range::new([ITEMS]).local([ITEMS]))?;
    let call = |x| {
        let mut own = 0;
        model(seed, LEVELS, x, 1 << 40, &mut own, &words).wrapping_add(own)
    };
    cl.expect(&out, &table(ITEMS, |id| expected(&call, id as u32)));
    Ok(())
}

fn calls_share_one_copy() -> Outcome {
    agrees(100, "call(id);", |call, id| call(id))
}

fn barriers_still_meet_around_shared_copies() -> Outcome {
    let body = "local uint passed[32];
        passed[id] = call(id);
        barrier(CLK_LOCAL_MEM_FENCE);
        call(passed[31 - id]);";
    agrees(200, body, |call, id| call(call(31 - id)))
}

const MIXING: &str = "x = (x ^ x >> 13) * 2654435761u; ";

/// Defines `BALLAST(x)`. Its calls, which are never made, give a kernel its size, and a driver can drop them before it
/// generates code.
fn ballast() -> String {
    format!(
        "__attribute__((noinline)) uint ballast(uint x) {{ {} return x; }}
        #define BALLAST(x) if (get_work_dim() == 3) {{ {} }}\n",
        MIXING.repeat(70 * ROUNDS as usize),
        "x = ballast(x); ".repeat(15)
    )
}

fn mixed(start: u32) -> u32 {
    (0..ROUNDS).fold(start, |x, _| (x ^ x >> 13).wrapping_mul(2_654_435_761))
}

fn each_kept_call_has_its_own_results() -> Outcome {
    const CALLS: usize = 60;
    let (ballast, mixing) = (ballast(), MIXING.repeat(ROUNDS as usize));
    let calls = "parts = split(own); own += parts.x + parts.y * 3; ".repeat(CALLS);
    let cl = Cl::open()?;
    let kernel = cl.kernel(&format!(
        "{ballast}
        __attribute__((noinline)) uint2 split(uint x) {{ {mixing} return (uint2)(x >> 3, x * x); }}
        kernel void k(global uint *out) {{
            uint own = get_global_id(0) + 1;
            uint2 parts;
            BALLAST(own)
            {calls}
            out[get_global_id(0)] = own;
        }}"
    ))?;
    let step = |own: u32, _| {
        let x = mixed(own);
        own.wrapping_add(x >> 3).wrapping_add(x.wrapping_mul(x).wrapping_mul(3))
    };
    let out = cl.zeros(ITEMS)?;
    cl.queue.launch(kernel.with(&[&out])?, ITEMS)?;
    cl.expect(&out, &table(ITEMS, |id| (0..CALLS).fold(id as u32 + 1, step)));
    Ok(())
}

/// `own` is the same variable in each call, and a branch on it parts the work-items. Some leave two loops at once.
fn kept_calls_pass_each_kind_of_value() -> Outcome {
    const CALLS: u32 = 56;
    let (ballast, mixing) = (ballast(), MIXING.repeat(ROUNDS as usize));
    let calls = "pair = step(&own, (char)own, own & 4, pair.y, wide += pair.x, in); ".repeat(CALLS as usize);
    let source = format!(
        "{ballast}
        __attribute__((noinline))
        short2 step(private uint *own, char small, bool flag, float real, ulong wide, global const uint *in) {{
            uint x = small + (uint)(wide >> 20) + get_local_id(0);
            {mixing}
            if (*own & 1) for (uint turn = 0; turn < x % 4; turn++) for (uint at = 0; at <= turn + x % 2; at++) {{
                if ((*own += in[at]) % 5 == 0) goto done;
            }}
            *own += x >> 3;
        done:
            return (short2)(x, (int)(flag ? fabs(real) : -real) + 5);
        }}
        kernel void k(global uint *out, global const uint *in) {{
            uint own = get_global_id(0);
            ulong wide = 1ul << 40;
            short2 pair = 1;
            BALLAST(own)
            {calls}
            out[get_global_id(0)] = own + pair.x * pair.y;
        }}"
    );
    let (cl, words) = (Cl::open()?, noise::<u32>(300, 64));
    let expected = |id: u32| {
        let (mut own, mut wide, mut pair) = (id, 1u64 << 40, [1i16; 2]);
        for _ in 0..CALLS {
            wide = wide.wrapping_add_signed(pair[0].into());
            let (flag, real) = (own & 4 != 0, i32::from(pair[1]));
            let start = (own as i8 as u32).wrapping_add((wide >> 20) as u32).wrapping_add(id);
            let x = mixed(start);
            let turns = if own & 1 == 1 { x % 4 } else { 0 };
            let leaves_early = (0..turns).flat_map(|turn| 0..=turn + x % 2).any(|at| {
                own = own.wrapping_add(words[at as usize]);
                own % 5 == 0
            });
            own = own.wrapping_add(if leaves_early { 0 } else { x >> 3 });
            pair = [x as i16, (if flag { real.abs() } else { -real } + 5) as i16];
        }
        own.wrapping_add_signed(i32::from(pair[0]) * i32::from(pair[1]))
    };
    let (out, input) = (cl.zeros(ITEMS)?, cl.buffer(&words)?);
    cl.queue.launch(cl.kernel(&source)?.with(&[&out, &input])?, Range::new([ITEMS]).local([ITEMS]))?;
    cl.expect(&out, &table(ITEMS, |id| expected(id as u32)));
    Ok(())
}
