//! Blocks, branches, loops, jumps and calls. Every loop has a small bound, and every `goto` spends fuel.

use std::collections::BTreeSet;

use super::places::{Place, Pointers, Space};
use super::types::{Form, Type};
use super::{Generator, Scope};

pub const DEEPEST: u32 = 4;

#[derive(Clone)]
pub enum Parameter {
    Value(Type),
    Pointer(Place),
}

#[derive(Clone)]
pub struct Helper {
    name: String,
    parameters: Vec<Parameter>,
    /// Without one it gives the new `h`.
    result: Option<Type>,
}

impl Generator {
    /// The lines of a block, after `prepare` has added to its scope.
    pub(super) fn block(&mut self, prepare: impl FnOnce(&mut Scope)) -> String {
        let outer = self.scope.clone();
        self.scope.depth += 1;
        prepare(&mut self.scope);
        let known = self.scope.places.len();
        let mut lines: String = (0..self.random.u8(1..4)).map(|_| self.statement()).collect();
        for place in self.scope.places.split_off(known) {
            lines += &self.observe(&place.text, &place.ty);
        }
        self.scope = outer;
        lines
    }

    /// One that work-items may reach at different times, or not at all.
    pub(super) fn statement(&mut self) -> String {
        if self.budget == 0 {
            return String::new();
        }
        self.budget -= 1;
        if self.is_searching
            && let Some(statement) = self.search_statement()
        {
            return statement;
        }
        loop {
            let may_nest = self.scope.depth < DEEPEST && self.budget > 1;
            let statement = match self.random.u8(..20) {
                0..2 if may_nest => Some(self.branch()),
                2..4 if may_nest => self.repetition(),
                4 if may_nest => Some(self.switch()),
                5 if may_nest && self.scope.labels.is_empty() => Some(self.maze()),
                6 | 7 if may_nest => self.call(),
                8..12 => self.jump(),
                12.. => self.plain_statement(),
                _ => None,
            };
            if let Some(statement) = statement {
                return statement;
            }
        }
    }

    /// A condition in parentheses.
    pub(super) fn test(&mut self) -> String {
        format!("({})", self.condition())
    }

    fn branch(&mut self) -> String {
        let (test, yes) = (self.test(), self.block(|_| ()));
        let no = if self.chance(50) { self.block(|_| ()) } else { String::new() };
        let otherwise = if no.is_empty() { String::new() } else { format!("}} else {{\n{no}") };
        let simpler = [String::new(), format!("{{\n{yes}}}\n"), format!("{{\n{no}}}\n")];
        self.draft.choice(format!("if {test} {{\n{yes}{otherwise}}}\n"), simpler)
    }

    fn repetition(&mut self) -> Option<String> {
        let (i, bound) = (self.name("i"), self.index(4));
        let mut walked = None;
        let (start, end) = match self.random.u8(..5) {
            0 => (
                format!("{{\nuint {i} = 0;\ndo {{\n"),
                format!("}} while (++{i} < 3 && {});\n}}\n", self.condition()),
            ),
            1 => {
                let array = self.pointee(&|place| place.ty.is_array())?;
                let Some(Form::Array(element, count)) = array.ty.form() else { return None };
                let (p, end) = (self.name("p"), self.name("p"));
                walked = Some(Place::new(format!("(*{p})"), element.clone(), array.space, self.scope.depth));
                let pointers = format!(
                    "{}{element} *{p} = {}, *{end} = {p} + {}",
                    array.space,
                    array.text,
                    count.min(&5)
                );
                (format!("for ({pointers}; {p} != {end}; {p}++) {{\nuint {i} = {end} - {p};\n"), "}\n".into())
            }
            _ => (format!("for (uint {i} = 0, n{i} = {bound}; {i} <= n{i}; {i}++) {{\n"), "}\n".into()),
        };
        let body = self.block(|scope| {
            scope.counters.push(i);
            scope.places.extend(walked.iter().chain(&walked).cloned());
            scope.exits.extend(["break", "continue"].map(String::from));
        });
        Some(self.draft.optional(format!("{start}{body}{end}")))
    }

    fn switch(&mut self) -> String {
        let (ty, spread) = (self.integer(1), self.pick(&[1, 1, 3, 17]));
        let spread = if ty.bytes == 8 { spread << 31 } else { spread } as u64;
        let mut text = format!("switch (({ty})(({} & 7) * {spread})) {{\n", self.value(ty, 1));
        let cases: BTreeSet<u64> = (0..self.random.u8(2..5)).map(|_| self.random.u64(..8)).collect();
        let mut labels: Vec<String> = cases.iter().map(|case| format!("case {}", case * spread)).collect();
        labels.extend(self.chance(60).then(|| "default".into()));
        self.random.shuffle(&mut labels);
        for label in labels {
            let body = self.block(|scope| scope.exits.push("break".into()));
            let end = if self.chance(70) { " break;" } else { "" };
            text += &self.draft.optional(format!("{label}: {{\n{body}}}{end}\n"));
        }
        self.draft.optional(text + "}\n")
    }

    /// Labelled blocks that jump to one another, also into the middle of loops and branches.
    fn maze(&mut self) -> String {
        let fuel = self.name("fuel");
        let labels: Vec<String> = (0..self.random.u8(2..5)).map(|_| self.name("L")).collect();
        self.scope.labels = labels.iter().map(|label| format!("{fuel}-- > 0) goto {label}")).collect();
        let mut text = format!("{{\nint {fuel} = {};\n{}", self.random.u8(2..9), self.goto());
        for pair in labels.chunks(2) {
            let mut rooms = pair.iter().map(|label| {
                let (label, body) = (self.draft.declaration(label, format!("{label}: ")), self.block(|_| ()));
                format!("{label}{{\n{body}{}}}\n", self.goto())
            });
            let [first, second] = [(); 2].map(|()| rooms.next().unwrap_or_default());
            let shell = match self.random.u8(..3) {
                0 => format!("while ({fuel}-- > 0 && {}) {{\n{first}{second}}}\n", self.condition()),
                1 => format!("if {} {{\n{first}}} else {{\n{second}}}\n", self.test()),
                _ => format!("{first}{second}"),
            };
            text += &self.draft.choice(shell, [format!("{first}{second}")]);
        }
        self.scope.labels.clear();
        self.draft.optional(text + "}\n")
    }

    fn goto(&mut self) -> String {
        let label = self.scope.labels[self.random.usize(..self.scope.labels.len())].clone();
        let line = format!("if ({} && {label};\n", self.condition());
        self.draft.optional(line)
    }

    fn jump(&mut self) -> Option<String> {
        if self.chance(60) {
            return None;
        }
        if !self.scope.labels.is_empty() && self.chance(50) {
            return Some(self.goto());
        }
        let exit = self.random.choice(&self.scope.exits)?.clone();
        let line = format!("if {} {exit};\n", self.test());
        Some(self.draft.optional(line))
    }

    fn call(&mut self) -> Option<String> {
        let helper = match self.random.choice(&self.helpers).cloned() {
            Some(known) if self.chance(50) => known,
            _ => self.helper(),
        };
        let mut arguments = String::from("h, zero");
        for parameter in &helper.parameters {
            arguments += ", ";
            arguments += &match parameter {
                Parameter::Value(Type::Number(number)) => self.value(*number, 1),
                Parameter::Value(ty) => match self.place(&|place| place.ty == *ty) {
                    Some(place) => place.text,
                    None => format!("({ty}){}", self.initialiser(ty, false)),
                },
                Parameter::Pointer(target) => {
                    self.address_like(&Place { depth: DEEPEST, ..target.clone() })?
                }
            };
        }
        let call = format!("{}({arguments})", helper.name);
        Some(match helper.result {
            None => self.draft.optional(format!("h = {call};\n")),
            Some(ty) => self.variable_with(ty, &call).1,
        })
    }

    fn passed_type(&mut self) -> Type {
        self.near_type(|this| this.any_type(32, |ty| !ty.is_array()))
    }

    /// Defines a function whose pointers suit the present scope.
    fn helper(&mut self) -> Helper {
        let mut parameters: Vec<_> =
            (0..self.random.u8(1..3)).filter_map(|_| Some(Parameter::Pointer(self.target()?.1))).collect();
        parameters.push(Parameter::Value(self.passed_type()));
        let result = self.chance(35).then(|| self.passed_type());
        let depth = self.scope.depth;
        let caller = std::mem::replace(
            &mut self.scope,
            Scope { places: self.program_scope.clone(), depth, ..Scope::default() },
        );
        let mut list = String::from("uint h, uint zero");
        for parameter in &parameters {
            let name = self.name("a");
            match parameter {
                Parameter::Value(ty) => {
                    list += &format!(", {ty} {name}");
                    self.scope.places.push(Place::new(name, ty.clone(), Space::Private, depth));
                }
                Parameter::Pointer(target) => {
                    list += &format!(", {}{} *{name}", target.space, target.ty);
                    self.scope.pointers.push(Pointers {
                        text: name,
                        count: None,
                        target: Place { depth, ..target.clone() },
                    });
                }
            }
        }
        let (returned, start) = match &result {
            Some(ty) => {
                let value = self.initialiser(ty, false);
                self.variable_with(ty.clone(), &value)
            }
            None => ("h".into(), String::new()),
        };
        let body =
            self.use_of_last_pointer() + &self.block(|scope| scope.exits.push(format!("return {returned}")));
        self.scope = caller;
        let (name, attribute) = (self.name("f"), self.pick(&["", "static ", "__attribute__((noinline)) "]));
        let ty = result.as_ref().map_or("uint".into(), Type::to_string);
        let text = format!("{attribute}{ty} {name}({list}) {{\n{start}{body}return {returned};\n}}\n");
        self.functions += &self.draft.declaration(&name, text);
        self.helpers.push(Helper { name, parameters, result });
        self.helpers[self.helpers.len() - 1].clone()
    }
}
