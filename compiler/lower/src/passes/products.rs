//! Turns `a * (p + q)` back into `a * p + a * q` where `a * q` is at hand.
//!
//! LLVM factors `x * y + y` into `(x + 1) * y`. A GPU does the first in one instruction, and the second in two.

use rustc_hash::FxHashMap;

use super::{Job, Shared};
use crate::Result;
use crate::ir::{Op, Spv, Type, Value};

pub fn run(_: &mut Shared, job: &mut Job) -> Result<()> {
    let graph = job.function.graph();
    let mut products = FxHashMap::default();
    job.function.rewrite(&graph, |b, block, value, inst| {
        let (Op::Core(Spv::IMul), Type::I32, &[x, y]) = (inst.op, inst.ty, &inst.args[..]) else {
            return Ok(None);
        };
        let key = |x: Value, y: Value| (block, x.min(y), x.max(y));
        let at_hand = |a, q| if b.known(q) == Some(1) { Some(a) } else { products.get(&key(a, q)).copied() };
        let spread = |(a, sum)| {
            let sum = b.inst(sum);
            let (Op::Core(Spv::IAdd), None, &[p, q]) = (sum.op, b.known(a), &sum.args[..]) else {
                return None;
            };
            let (rest, known) = [(p, q), (q, p)].into_iter().find_map(|(p, q)| Some((p, at_hand(a, q)?)))?;
            Some(b.add(b.mul(a, rest), known))
        };
        let spread = [(x, y), (y, x)].into_iter().find_map(spread);
        products.insert(key(x, y), spread.unwrap_or(value));
        Ok(spread)
    })
}
