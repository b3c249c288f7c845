//! The two halves of a link that read clspv's output, for fuzz targets. Neither runs a process.

use kernel_interface::{Argument, ArgumentKind, Executable, Kernel, SubGroups, Target};

use crate::prepare::Program;
use crate::spirv::Shader;
use crate::{Strategy, Unit, interface};

fn target() -> Target {
    let sub_groups = Some(SubGroups { size: 32, ..SubGroups::default() });
    Target {
        addresses: true,
        address_bits: 64,
        max_push_constant_bytes: 128,
        sub_groups,
        ..Target::default()
    }
}

pub fn spirv(bytes: &[u8]) {
    let Ok((shader, _)) = Shader::parse(bytes) else { return };
    let kinds = [
        ArgumentKind::Global { written: true },
        ArgumentKind::Constant,
        ArgumentKind::Value { bytes: 8 },
        ArgumentKind::Local,
    ];
    let arguments = kinds.map(|kind| Argument {
        name: String::new(),
        type_name: String::new(),
        qualifiers: Default::default(),
        kind,
    });
    let kernels = shader.entry_points().into_iter().map(|entry| Kernel {
        name: entry.name,
        arguments: arguments.to_vec(),
        ..Kernel::default()
    });
    let outline = Executable { kernels: kernels.collect(), ..Executable::default() };
    for strategy in Strategy::all(false, &target()) {
        _ = interface::executable(bytes, outline.clone(), strategy, &target());
    }
}

pub fn llvm_text(text: &str) {
    let unit = Unit { text: text.into(), uniform_groups_only: true, relaxed_math: false };
    let Ok(program) = Program::new(&[&unit], &target(), |_| Ok(None)) else { return };
    for strategy in Strategy::all(false, &target()) {
        _ = program.clone().bind(strategy, &target());
    }
}
