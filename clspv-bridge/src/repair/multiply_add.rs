use std::collections::HashMap;

use rspirv::spirv::{Op, Word};

use crate::spirv::{Operands, Shader, ids};

/// The optimiser factors `x * y + y` into `(x + 1) * y`: two instructions, where a GPU has one for the first.
pub fn restore(shader: &mut Shader) {
    let is_one = |id: Word| {
        let lanes: Vec<_> = shader.global(id).into_iter().flat_map(Operands::id_operands).collect();
        (if lanes.is_empty() { vec![id] } else { lanes })
            .into_iter()
            .all(|lane| shader.constant_value(lane) == Some(1))
    };
    let increments = shader.code().filter(|sum| sum.op() == Op::IAdd && sum.id_at(1).is_some_and(is_one));
    let increments: HashMap<_, _> = increments.filter_map(|sum| sum.result_id.zip(sum.id_at(0))).collect();
    let mut uses: HashMap<Word, u32> = HashMap::new();
    for id in shader.code().flat_map(Operands::id_operands).filter(|id| increments.contains_key(id)) {
        *uses.entry(id).or_default() += 1;
    }
    shader.rewrite(|shader, product, before| {
        let (Op::IMul, Some(ty), Some(a), Some(b)) =
            (product.op(), product.result_type, product.id_at(0), product.id_at(1))
        else {
            return;
        };
        if let Some((sum, other)) = [(a, b), (b, a)].into_iter().find(|(sum, _)| uses.get(sum) == Some(&1)) {
            let partial = shader.emit(before, Op::IMul, ty, ids([increments[&sum], other]));
            product.turn_into(Op::IAdd, ids([partial, other]));
        }
    });
}
