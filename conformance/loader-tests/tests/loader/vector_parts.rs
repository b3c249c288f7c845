//! Narrow parts of a vector's lanes, spelt in each way. The optimiser makes casts to long vectors of many of them.

use crate::harness::prelude::*;

tests! {
    EACH_LOWERING => of_shorts, of_ints, of_floats, of_longs, of_doubles;
}

fn of_shorts() -> Outcome {
    check("ushort", 2)
}

fn of_ints() -> Outcome {
    check("uint", 4)
}

fn of_floats() -> Outcome {
    check("float", 4)
}

fn of_longs() -> Outcome {
    check("ulong", 8)
}

fn of_doubles() -> Outcome {
    Cl::open()?.require("cl_khr_fp64")?;
    check("double", 8)
}

fn unsigned(bytes: usize) -> &'static str {
    ["uchar", "ushort", "uint", "ulong"][bytes.ilog2() as usize]
}

/// Expressions over a vector's first and last lane, each with the numbers of the parts that it gives.
fn spellings(vector: &str, lanes: usize, lane_bytes: usize, part_bytes: usize) -> Vec<(String, Vec<usize>)> {
    let (part, whole, each) = (unsigned(part_bytes), unsigned(lane_bytes), lane_bytes / part_bytes);
    let (count, mut found) = (lanes * each, Vec::new());
    for number in (0..each).chain(count - each..count) {
        let (lane, place) = (number / each, number % each);
        let shift = 8 * part_bytes * place;
        found.push((format!("({part})(as_{whole}({vector}.s{lane:x}) >> {shift})"), vec![number]));
        found.push((format!("as_{part}{each}({vector}.s{lane:x}).s{place}"), vec![number]));
        if lane == 0 {
            let pair = format!("convert_{part}2(as_{whole}2({vector}.s{:x}0) >> {shift})", lanes - 1);
            found.push((pair, vec![count - each + place, place]));
        }
        if lanes != 3 && count <= 16 {
            let (cast, other) = (format!("as_{part}{count}({vector})"), (number + 2) % count);
            found.push((format!("{cast}.s{number:x}"), vec![number]));
            found.push((format!("{cast}.s{number:x}{other:x}"), vec![number, other]));
        }
    }
    found
}

/// Vectors that equal the start of `in`, each with the statements that it needs: in a buffer, in local memory and
/// in registers.
fn origins(lane: &str, lane_bytes: usize, lanes: usize) -> [(String, String); 3] {
    let (ty, bits) = (format!("{lane}{lanes}"), format!("{}{lanes}", unsigned(lane_bytes)));
    let loaded = format!("(*(global const {ty} *)in)");
    [
        (
            format!("local {ty} m[2]; m[zero] = {loaded}; barrier(CLK_LOCAL_MEM_FENCE);"),
            "m[get_local_id(0)]".into(),
        ),
        (format!("{ty} v = as_{ty}(as_{bits}({loaded}) + ({bits})zero);"), "v".into()),
        (String::new(), loaded),
    ]
}

fn check(lane: &str, lane_bytes: usize) -> Outcome {
    let cl = Cl::open()?;
    // No float or double is a NaN or a denormal.
    let input = table(64, |index| index as u8 + 1);
    let given = cl.buffer(&input)?;
    for part_bytes in [1, 2, 4].into_iter().filter(|&bytes| bytes < lane_bytes) {
        for lanes in [2, 3, 4, 8] {
            let (mut body, mut expected) = (String::new(), Vec::<u8>::new());
            for (set_up, vector) in origins(lane, lane_bytes, lanes) {
                body += &set_up;
                for (value, numbers) in spellings(&vector, lanes, lane_bytes, part_bytes) {
                    let at = expected.len() / part_bytes;
                    body += &match numbers.len() {
                        1 => format!("out[{at}] = {value};\n"),
                        _ => format!("vstore2({value}, 0, out + {at});\n"),
                    };
                    expected.extend(
                        numbers.iter().flat_map(|number| &input[number * part_bytes..][..part_bytes]),
                    );
                }
            }
            let parameters =
                format!("global {} *out, global const uint *in, uchar zero", unsigned(part_bytes));
            let kernel = cl.kernel(&format!("kernel void k({parameters}) {{\n{body}}}"))?;
            let out = cl.zeros(expected.len().div_ceil(4))?;
            cl.queue.launch(kernel.with(&[&out, &given, &0u8])?, 1)?;
            cl.expect(&out, &expected);
        }
    }
    Ok(())
}
