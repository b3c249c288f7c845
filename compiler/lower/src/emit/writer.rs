//! The sections of a SPIR-V module, with types and constants made once each.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{Capability, Decoration, StorageClass};

use crate::ir::{Spv, Type};

pub type Id = u32;

#[derive(Default)]
pub struct Section(pub Vec<u32>);

impl Section {
    pub fn put(&mut self, op: Spv, operands: &[u32]) {
        self.0.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
    }
}

pub fn string(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[derive(Default)]
pub struct Writer {
    pub last_id: Id,
    pub capabilities: BTreeSet<Capability>,
    pub floats: BTreeSet<Type>,
    pub annotations: Section,
    pub declarations: Section,
    pub functions: Section,
    /// These two are of the function that is being written.
    locals: Section,
    pub code: Section,
    pub globals: Vec<(Id, StorageClass)>,
    shared: FxHashMap<(Spv, Vec<u32>), Id>,
    scalars: [Id; Type::Place as usize],
}

impl Writer {
    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn need(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.annotations.put(Spv::Decorate, &[&[id, decoration as u32], operands].concat());
    }

    /// Declares something that has a type, and is not shared.
    pub fn declare(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.declarations.put(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn new_type(&mut self, op: Spv, operands: &[u32]) -> Id {
        let id = self.id();
        self.declarations.put(op, &[&[id], operands].concat());
        id
    }

    fn share(&mut self, op: Spv, operands: &[u32], make: impl FnOnce(&mut Self) -> Id) -> Id {
        let key = (op, operands.to_vec());
        self.shared.get(&key).copied().unwrap_or_else(|| {
            let id = make(self);
            self.shared.insert(key, id);
            id
        })
    }

    pub fn type_of(&mut self, op: Spv, operands: &[u32]) -> Id {
        self.share(op, operands, |this| this.new_type(op, operands))
    }

    pub fn scalar(&mut self, ty: Type) -> Id {
        if self.scalars[ty as usize] == 0 {
            self.capabilities.extend(match ty {
                Type::I8 => Some(Capability::Int8),
                Type::I16 => Some(Capability::Int16),
                Type::I64 => Some(Capability::Int64),
                Type::F16 => Some(Capability::Float16),
                Type::F64 => Some(Capability::Float64),
                _ => None,
            });
            self.floats.extend(ty.is_float().then_some(ty));
            self.scalars[ty as usize] = match ty {
                Type::Void => self.new_type(Spv::TypeVoid, &[]),
                Type::Bool => self.new_type(Spv::TypeBool, &[]),
                _ if ty.is_int() => self.new_type(Spv::TypeInt, &[ty.bits(), 0]),
                _ => self.new_type(Spv::TypeFloat, &[ty.bits()]),
            };
        }
        self.scalars[ty as usize]
    }

    /// A scalar for one lane.
    pub fn vector(&mut self, ty: Type, lanes: usize) -> Id {
        let scalar = self.scalar(ty);
        if lanes == 1 { scalar } else { self.type_of(Spv::TypeVector, &[scalar, lanes as u32]) }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.type_of(Spv::TypePointer, &[class as u32, pointee])
    }

    pub fn plain_struct(&mut self, members: &[Id]) -> Id {
        self.type_of(Spv::TypeStruct, members)
    }

    /// A struct of one member, since only a member can have these decorations.
    pub fn decorated_block(&mut self, member: Id, decorations: &[Decoration]) -> Id {
        let key: Vec<u32> = decorations.iter().map(|&decoration| decoration as u32).chain([member]).collect();
        // Under `TypeStruct`, the key could be that of a `plain_struct`.
        self.share(Spv::MemberDecorate, &key, |this| {
            let block = this.new_type(Spv::TypeStruct, &[member]);
            this.decorate(block, Decoration::Block, &[]);
            this.annotations.put(Spv::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
            for &decoration in decorations {
                this.annotations.put(Spv::MemberDecorate, &[block, 0, decoration as u32]);
            }
            block
        })
    }

    /// A struct that is one array of unknown length.
    pub fn array_block(&mut self, element: Id, stride: u32) -> Id {
        self.share(Spv::TypeRuntimeArray, &[element], |this| {
            let array = this.new_type(Spv::TypeRuntimeArray, &[element]);
            this.decorate(array, Decoration::ArrayStride, &[stride]);
            let block = this.new_type(Spv::TypeStruct, &[array]);
            this.decorate(block, Decoration::Block, &[]);
            this.annotations.put(Spv::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]);
            block
        })
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let words = [self.scalar(ty), bits as u32, (bits >> 32) as u32];
        let (op, words) = match (ty, bits) {
            (Type::Bool, 0) => (Spv::ConstantFalse, &words[..1]),
            (Type::Bool, _) => (Spv::ConstantTrue, &words[..1]),
            _ => (Spv::Constant, &words[..1 + ty.bits().div_ceil(32) as usize]),
        };
        self.share(op, words, |this| this.declare(op, words[0], &words[1..]))
    }

    pub fn undefined(&mut self, ty: Id) -> Id {
        self.share(Spv::Undef, &[ty], |this| this.declare(Spv::Undef, ty, &[]))
    }

    pub fn word(&mut self, number: u32) -> Id {
        self.constant(Type::I32, number.into())
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Id) -> Id {
        let (ty, id) = (self.pointer(class, pointee), self.id());
        if class == StorageClass::Function {
            self.locals.put(Spv::Variable, &[ty, id, class as u32]);
        } else {
            self.declarations.put(Spv::Variable, &[ty, id, class as u32]);
            self.globals.push((id, class));
        }
        id
    }

    pub fn end_function(&mut self) {
        let label = self.id();
        self.functions.put(Spv::Label, &[label]);
        self.functions.0.append(&mut self.locals.0);
        self.functions.0.append(&mut self.code.0);
        self.functions.put(Spv::FunctionEnd, &[]);
    }

    /// Appends an instruction with a result to the code.
    pub fn compute(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.code.0.extend([(operands.len() as u32 + 3) << 16 | op as u32, ty, id]);
        self.code.0.extend(operands);
        id
    }

    /// A scalar for one lane.
    pub fn compose(&mut self, ty: Type, lanes: &[Id]) -> Id {
        let vector = self.vector(ty, lanes.len());
        if let [only] = lanes { *only } else { self.compute(Spv::CompositeConstruct, vector, lanes) }
    }
}
