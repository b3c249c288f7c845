//! Special pipelines that merge light groups, or loads of local memory.

use crate::harness::prelude::*;

const WITH_QUIRKS: Config =
    Config { name: "special-quirks", settings: &[("VULCL_SPECIALISE", "all"), ("VULCL_MASK", "quirks")] };

tests! {
    &[SPECIAL, WITH_QUIRKS] => many_light_groups_keep_their_ids, neighbours_in_local_memory_keep_their_values;
}

fn many_light_groups_keep_their_ids() -> Outcome {
    let cl = Cl::open()?;
    let source =
        "#define IDS(axis) get_group_id(axis), get_local_id(axis), get_num_groups(axis), get_local_size(axis)
        kernel void k(global uint8 *out) {
            out[get_global_id(1) * get_global_size(0) + get_global_id(0)] = (uint8)(IDS(0), IDS(1));
        }";
    for (groups, local) in [([8192, 1], [4, 1]), ([4098, 1], [3, 2]), ([64, 96], [2, 3]), ([4097, 1], [8, 1])]
    {
        let [width, height] = [0, 1].map(|axis| groups[axis] * local[axis]);
        let out = cl.zeros(8 * width * height)?;
        cl.queue.launch(cl.kernel(source)?.with(&[&out])?, Range::new([width, height]).local(local))?;
        let ids = |id: usize, axis: usize| {
            [id / local[axis], id % local[axis], groups[axis], local[axis]].map(|value| value as u32)
        };
        cl.expect(&out, &table(width * height, |item| [ids(item % width, 0), ids(item / width, 1)]));
    }
    Ok(())
}

fn neighbours_in_local_memory_keep_their_values() -> Outcome {
    const ITEMS: usize = 16;
    let cl = Cl::open()?;
    let source = "kernel void k(global uint *out, global const uint *in) {
        local uint tile[16 * ROW + 3];
        uint id = get_local_id(0), sum = 0;
        for (uint at = id; at < 16 * ROW + 3; at += 16) tile[at] = in[at];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int at = 0; at < ROW; at++) sum = sum * 3 + tile[(15 - id) * ROW + at + SHIFT];
        for (int at = 0; at < ROW; at++) sum = sum * 3 + tile[id * ROW + ROW - 1 - at];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[id * ROW];
        tile[id * ROW + sum % 4] = sum;
        for (int at = 0; at < 4; at++) sum = sum * 3 + tile[id * ROW + at];
        out[id] = sum;
    }";
    let words = noise::<u32>(3, ITEMS * 17 + 3);
    let (input, out) = (cl.buffer(&words)?, cl.zeros(ITEMS)?);
    for (row, shift) in [(16, 0), (16, 1), (12, 3), (17, 0), (6, 2)] {
        let kernel = cl.context.build(source, &format!("-DROW={row} -DSHIFT={shift}"))?.kernel("k")?;
        cl.queue.launch(kernel.with(&[&out, &input])?, Range::new([ITEMS]).local([ITEMS]))?;
        let expected = table(ITEMS, |id| {
            let (other, mut own) =
                (&words[(15 - id) * row + shift..][..row], words[id * row..][..row].to_vec());
            let sum = advanced(0, other.iter().chain(own.iter().rev()).copied()).wrapping_add(own[0]);
            own[sum as usize % 4] = sum;
            advanced(sum, own[..4].iter().copied())
        });
        cl.expect(&out, &expected);
    }
    Ok(())
}
