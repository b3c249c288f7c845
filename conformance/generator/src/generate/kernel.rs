//! The kernel: its arguments, its memory, and the statements that a whole work-group runs together.

use super::Generator;
use super::places::{Address, Place, Space};
use super::statements::COUNTER_OPERATIONS;
use super::types::Type;
use crate::launch::{CELL_BYTES, GROUP, ITEMS};

/// An array with an element for each work-item.
pub struct Shared {
    name: String,
    ty: Type,
    space: Space,
}

impl Shared {
    /// The element of the work-item so many places further round the group.
    fn element(&self, distance: u32) -> Place {
        let first = if self.space == Space::Local { "" } else { "first + " };
        let index = if distance == 0 { "id".into() } else { format!("(id + {distance}) % {GROUP}") };
        Place::new(format!("{}[{first}{index}]", self.name), self.ty.clone(), self.space, 0)
    }
}

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n";

impl Generator {
    /// Its arguments are those that `launch` sets.
    pub(super) fn kernel(&mut self) -> String {
        let checked = self.any_type(32, Type::is_solid);
        let [cell, input] = [(); 2].map(|()| self.object_type());
        let [scratch, passed] = [(); 2].map(|()| self.near_type(Self::object_type));
        let rest = CELL_BYTES as u32 - passed.size();
        self.declare_above(
            "Passed",
            format!("typedef struct {{ {passed} value; char rest[{rest}]; }} Passed;\n"),
        );
        let mut text = format!(
            "kernel void k(global uint *out, global {checked} *checked, global {cell} *cells, constant {input} *input, \
             local {scratch} *scratch, Passed passed, uint zero) {{\n\
             uint id = get_local_id(0), first = get_group_id(0) * {GROUP}, h = out[first + id];\n"
        );
        self.program_variables();
        self.scope.counters.push("id".into());
        self.scope.shared_counters.push(format!("(out + {ITEMS})"));
        self.scope.places = self.program_scope.clone();
        self.scope.places.push(Place::new("input[id]".into(), input, Space::Constant, 0));
        // PoCL 7.1 lets a work-item's stores to such an argument reach the others, so it is only read.
        let passed = Place::new("passed.value".into(), passed, Space::Private, 0);
        self.scope.places.push(Place { writable: false, address: Address::Cast, ..passed });
        self.share("checked".into(), checked, Space::Global);
        let unobserved = self.scope.places.len();
        self.share("cells".into(), cell, Space::Global);
        if self.chance(40) {
            text += &self.fill_local("scratch".into(), scratch, "");
        }
        if self.chance(70) {
            let ty = self.near_type(Self::object_type);
            let name = self.name("l");
            let declaration = format!("local {ty} {name}[{GROUP}];\n");
            text += &self.fill_local(name, ty, &declaration);
        }
        let (count, mut end) = (COUNTER_OPERATIONS.len(), String::new());
        if self.chance(20) {
            text += &self.draft.declaration(
                "tally",
                format!("local uint tally[{count}];\nif (id < {count}) tally[id] = h;\n{BARRIER}"),
            );
            end = self.draft.optional(format!("{BARRIER}h = stir(h, tally[id % {count}]);\n"));
            self.scope.shared_counters.push("tally".into());
        }
        text.extend((0..self.random.u8(1..3)).map(|_| self.variable()));
        while self.budget > 0 {
            text += &self.group_statement();
        }
        for place in self.scope.places.split_off(unobserved) {
            text += &self.observe(&place.text, &place.ty);
        }
        text + &end + "out[first + id] = h;\n}\n"
    }

    fn program_variables(&mut self) {
        if self.chance(40) {
            let (name, ty) = (self.name("c"), self.any_type(48, |ty| ty.form().is_some()));
            let value = self.initialiser(&ty, true);
            self.declare_above(&name, format!("constant {ty} {name} = {value};\n"));
            self.program_scope.push(Place::new(name, ty, Space::Constant, 0));
        }
        if self.has_generic_pointers && self.chance(10) {
            let (name, ty) = (self.name("g"), self.any_type(32, |_| true));
            let value = self.initialiser(&ty, true);
            self.declare_above(&name, format!("global {ty} {name}[{ITEMS}] = {{{value}}};\n"));
            self.program_scope.push(Place::new(format!("{name}[get_global_id(0)]"), ty, Space::Global, 0));
        }
    }

    fn share(&mut self, name: String, ty: Type, space: Space) {
        let shared = Shared { name, ty, space };
        self.scope.places.push(shared.element(0));
        self.shared.push(shared);
    }

    fn fill_local(&mut self, name: String, ty: Type, declaration: &str) -> String {
        let value = self.initialiser(&ty, false);
        let text = format!("{declaration}{{ {ty} start = {value}; {name}[id] = start; }}\n");
        let text = if declaration.is_empty() { text } else { self.draft.declaration(&name, text) };
        self.share(name, ty, Space::Local);
        text
    }

    /// One that every work-item of a group reaches equally often.
    fn group_statement(&mut self) -> String {
        let full = match self.random.u8(..12) {
            0 => self.exchange(),
            1 if self.scope.depth < 2 => {
                let (outer, i) = (self.scope.clone(), self.name("i"));
                self.scope.depth += 1;
                let body = [self.group_statement(), self.exchange(), self.group_statement()].concat();
                self.scope = outer;
                match self.chance(70) {
                    true => format!("for (uint {i} = zero; {i} < 2 + get_group_id(0); {i}++) {{\n{body}}}\n"),
                    false => format!("if (get_group_id(0) == zero) {{\n{body}}}\n"),
                }
            }
            _ => return self.statement(),
        };
        self.draft.optional(full)
    }

    /// Reads other work-items' memory, between two barriers where nobody writes.
    fn exchange(&mut self) -> String {
        self.budget = self.budget.saturating_sub(1);
        let outer = self.scope.clone();
        let distance = self.random.u32(1..GROUP as u32);
        self.scope.places = self.shared.iter().map(|shared| shared.element(distance)).collect();
        let last = self.scope.places[self.scope.places.len() - 1].clone();
        let reads = if self.chance(50) { self.observe(&last.text, &last.ty) } else { self.observation() };
        self.scope = outer;
        format!("{BARRIER}{reads}{BARRIER}")
    }
}
