use rspirv::dr::Operand;
use rspirv::spirv::StorageClass;

use crate::spirv::{Operands, Shader};

/// The operands of `OpEntryPoint` before its variables: model, function and name.
const FIXED_OPERANDS: usize = 3;

/// Makes each entry point list just the variables that it now uses.
pub fn list_variables(shader: &mut Shader) {
    let all = shader.lists_all_variables();
    for entry in shader.entry_points() {
        let mut variables = shader.reached_variables(&entry);
        variables.retain(|&id| all || matches!(shader.variable(id), Some((StorageClass::Input, _))));
        if let Some(declaration) =
            shader.module.entry_points.iter_mut().find(|it| it.text_at(2) == Some(&entry.name))
        {
            declaration.operands.truncate(FIXED_OPERANDS);
            declaration.operands.extend(variables.into_iter().map(Operand::IdRef));
        }
    }
}
