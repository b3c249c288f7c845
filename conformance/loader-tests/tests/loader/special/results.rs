//! Seeded programs of loops over floats give the same bits with special pipelines as without.

use fastrand::Rng;

use crate::harness::prelude::*;
use crate::harness::process::{is_repeat, number, pass, repeat};

tests! {
    &[SPECIAL] => results_keep_every_bit;
}

const ITEMS: usize = 16;
/// Of each buffer, for each work-item. No index goes past it.
const ROW: usize = 256;
const KERNELS_IN_A_PROGRAM: u64 = 10;

struct Writer {
    rng: Rng,
    /// The loop counters in scope, each from 0 to 70.
    counters: Vec<String>,
}

impl Writer {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].into()
    }

    /// From 0 to 70.
    fn integer(&mut self) -> String {
        match self.rng.choice(&self.counters).cloned() {
            Some(counter) if self.rng.u8(..4) > 0 => counter,
            _ => self.pick(&["n", "m", "0", "3", "(int)get_local_size(0)", "(int)get_num_groups(0)"]),
        }
    }

    fn place(&mut self, arrays: &[&str]) -> String {
        let (array, index, shift) = (self.pick(arrays), self.integer(), self.rng.usize(..5));
        match (array.as_str(), self.rng.u8(..4)) {
            ("own", _) => format!("own[{index} % 8]"),
            (_, 0) => format!("{array}[row + {shift}]"),
            (_, 1) => format!("({array} + row)[2 * {index} + {shift}]"),
            (_, 2) => format!("{array}[(uint)(row + 80 - {index}) + {shift}]"),
            _ => format!("{array}[row + {index} + {shift}]"),
        }
    }

    fn float(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u8(..6) {
                0 => format!("(float){}", self.integer()),
                1 => self.pick(&["sum", "scale", "0.3f", "1.0f", "0.0f"]),
                2 => format!("((global const uchar *)(in + row))[{}]", self.integer()),
                _ => self.place(&["in", "in", "out", "other", "own"]),
            };
        }
        let [x, y] = [(); 2].map(|()| format!("(float)({})", self.float(depth - 1)));
        match self.rng.u8(..9) {
            0 => format!("{x} / (fabs({y}) + 0.7f)"),
            1 => format!("native_sin({x})"),
            2 => format!("sqrt(fabs({x})) - {y}"),
            3 => format!("native_exp2(-fabs({x})) * {y}"),
            4 => format!("{x} * {y} * 0.01f + sum"),
            5 => format!("{} < m ? {x} : {y}", self.integer()),
            _ => format!("{x} {} {y}", self.pick(&["+", "-", "* 0.1f +"])),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..5) == 0 {
            let (depth, how) = (self.rng.u32(..3), self.pick(&["=", "+=", "+="]));
            let target = if self.rng.u8(..4) == 0 {
                "sum".into()
            } else {
                self.place(&["out", "out", "other", "own"])
            };
            let condition =
                if self.rng.u8(..6) == 0 { format!("if ({} > 1) ", self.float(0)) } else { String::new() };
            return format!(
                "{condition}{target} {how} clamp((float)({}), -9.0f, 9.0f);\n",
                self.float(depth)
            );
        }
        let (name, ty) = (format!("i{}", self.counters.len()), self.pick(&["int", "int", "uint", "long"]));
        let (end, step) = (self.pick(&["n", "m", "64", "id + 9", "id * 4", "5"]), self.rng.usize(1..4));
        let header = match self.rng.u8(..6) {
            0 => format!("int {name} = {end}; {name} >= 0; {name} -= {step}"),
            1 => format!("{ty} {name} = 0; {name} != {end}; {name}++"),
            2 => format!("{ty} {name} = id % 3; {name} <= {end}; {name} += {step}"),
            3 => format!("{ty} {name} = {end}; {name} > 0; {name} /= 2"),
            _ => format!("{ty} {name} = 0; {name} < {end}; {name} += {step}"),
        };
        self.counters.push(format!("(int){name}"));
        let inner = self.rng.u32(..depth);
        let body: String = (0..self.rng.usize(1..3)).map(|_| self.statement(inner)).collect();
        let exit = if self.rng.u8(..8) == 0 { "if (sum > 5) break;" } else { "" };
        self.counters.pop();
        format!("for ({header}) {{\n{body}{exit}}}\n")
    }
}

fn kernel(seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), counters: Vec::new() };
    let body: String = (0..3).map(|_| writer.statement(2)).collect();
    format!(
        "kernel void k{seed}(global float *out, global float *other, global const float *in, int n, int m, float scale) {{
            int id = get_global_id(0), row = id * {ROW};
            float sum = 0, own[8] = {{0}};
            {body}
            out[row + {ROW} - 1] = sum + own[1];
        }}\n"
    )
}

/// Every second kernel is given one buffer twice.
fn results(cl: &Cl, program: u64) -> Result<Vec<u32>> {
    let seeds = KERNELS_IN_A_PROGRAM * program..KERNELS_IN_A_PROGRAM * (program + 1);
    let options = ["", "-cl-fast-relaxed-math", "", "-cl-opt-disable"][program as usize % 4];
    let built = cl.context.build(seeds.clone().map(kernel).collect::<String>(), options)?;
    let mut results = Vec::new();
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let [out, other, input] =
            [(); 3].map(|()| cl.buffer(&table(ITEMS * ROW, |_| 4.0 * rng.f32() - 2.0)).unwrap());
        let (second, n, m) = (if seed % 2 == 0 { &other } else { &out }, 8 * rng.i32(0..9), rng.i32(0..20));
        let kernel = built.kernel(&format!("k{seed}"))?;
        cl.queue
            .launch(kernel.with(&[&out, second, &input, &n, &m, &1.7f32])?, Range::new([ITEMS]).local([8]))?;
        results.extend([cl.queue.read_all::<u32>(&out)?, cl.queue.read_all(&other)?].concat());
    }
    Ok(results)
}

fn results_keep_every_bit() -> Outcome {
    let folder = std::env::var_os("RESULTS").map_or_else(|| folder_with(&[]), Into::into);
    if !is_repeat() {
        pass(repeat().env("RESULTS", &folder).env("VULCL_SPECIALISE", "none"));
    }
    let cl = Cl::open()?;
    for program in 0..number("VULCL_TEST_SPECIAL_COUNT", 80) / KERNELS_IN_A_PROGRAM {
        let (file, results) = (folder.join(program.to_string()), results(&cl, program)?);
        if is_repeat() {
            std::fs::write(file, bytemuck::cast_slice(&results)).unwrap();
            continue;
        }
        let general: Vec<u32> =
            std::fs::read(file).unwrap().as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
        if let Some(at) = (0..results.len()).find(|&at| results[at] != general[at]) {
            let source = kernel(KERNELS_IN_A_PROGRAM * program + (at / (2 * ITEMS * ROW)) as u64);
            panic!(
                "word {at} of program {program} is {:#x}, not {:#x}, from\n{source}",
                results[at], general[at]
            );
        }
    }
    Ok(())
}
