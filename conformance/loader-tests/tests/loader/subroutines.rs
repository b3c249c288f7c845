//! Programs that would be far too large with every call inlined, against a model on the host.

use fastrand::Rng;

use crate::harness::prelude::*;

tests! {
    &[SPECIAL, SMALL_DEVICE] => calls_share_one_copy;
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
