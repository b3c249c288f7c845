use std::collections::HashMap;

use rspirv::spirv::{Op, Word};

use crate::spirv::{Operands, Shader, ids};

/// Turns `a * (p + q)` back into `a * p + a * q` where `q` is one, or `a * q` is at hand.
///
/// The optimiser factors `x * y + y` into `(x + 1) * y`, and goes on through a chain of those. That takes two
/// instructions, where a GPU has one for the first.
pub fn restore(shader: &mut Shader) {
    let (mut sums, mut blocks) = (HashMap::new(), HashMap::new());
    for (index, block) in shader.module.functions.iter().flat_map(|function| &function.blocks).enumerate() {
        for instruction in &block.instructions {
            match (instruction.op(), instruction.result_id, instruction.id_at(0).zip(instruction.id_at(1))) {
                (Op::IAdd, Some(id), Some(terms)) => _ = sums.insert(id, terms),
                (Op::IMul, Some(id), _) => _ = blocks.insert(id, index),
                _ => {}
            }
        }
    }
    let mut products: HashMap<_, Word> = HashMap::new();
    shader.rewrite(|shader, product, before| {
        let (Some(id), Some(ty), Some(x), Some(y)) =
            (product.result_id, product.result_type, product.id_at(0), product.id_at(1))
        else {
            return;
        };
        let Some(&block) = blocks.get(&id) else { return };
        let key = |x: Word, y: Word| (block, x.min(y), x.max(y));
        let at_hand = |a, q| if is_one(shader, q) { Some(a) } else { products.get(&key(a, q)).copied() };
        let spread = [(x, y), (y, x)].into_iter().find_map(|(a, sum)| {
            // A constant factor is better left outside, where it can become a shift or an index.
            let &(p, q) = sums.get(&sum).filter(|_| shader.global(a).is_none())?;
            [(p, q), (q, p)].into_iter().find_map(|(p, q)| Some((a, p, at_hand(a, q)?)))
        });
        products.insert(key(x, y), id);
        if let Some((a, rest, known)) = spread {
            let partial = shader.emit(before, Op::IMul, ty, ids([a, rest]));
            product.turn_into(Op::IAdd, ids([partial, known]));
        }
    });
}

fn is_one(shader: &Shader, id: Word) -> bool {
    let lanes: Vec<_> = shader.global(id).into_iter().flat_map(Operands::id_operands).collect();
    (if lanes.is_empty() { vec![id] } else { lanes })
        .into_iter()
        .all(|lane| shader.constant_value(lane) == Some(1))
}
