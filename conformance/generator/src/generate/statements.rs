//! Statements that declare, change and observe memory. A work-item touches only memory that is its own.

use super::Generator;
use super::places::{Address, Place, Pointers, Space};
use super::types::{Form, Kind, Number, Type, UINT};

/// Each shared counter has one of these to itself, so the order of work-items does not matter.
pub const COUNTER_OPERATIONS: [&str; 5] = ["add", "xor", "max", "min", "sub"];

impl Generator {
    /// `None` where the scope lacks what the chosen kind needs.
    pub(super) fn plain_statement(&mut self) -> Option<String> {
        let statement = match self.random.u8(..24) {
            0..2 => return Some(self.variable()),
            2..6 => return self.pointers(),
            6..12 => self.assignment()?,
            12..15 => self.copy()?,
            15..18 => self.redirection()?,
            18 => self.own_atomic()?,
            19 => self.shared_atomic()?,
            20 | 21 => self.vector_move()?,
            _ => self.observation(),
        };
        Some(self.draft.optional(statement))
    }

    pub(super) fn observation(&mut self) -> String {
        let ty = self.number(16);
        let value = self.value(ty, 2);
        self.observe(&value, &Type::Number(ty))
    }

    /// Mixes every number of a value into `h`.
    pub(super) fn observe(&mut self, value: &str, ty: &Type) -> String {
        let full = match ty {
            Type::Number(number @ Number { lanes: 1, .. }) => {
                format!("h = stir(h, as_{}({value}));\n", number.of_kind(Kind::Unsigned))
            }
            Type::Number(number) => {
                let (bits, name) = (number.of_kind(Kind::Unsigned), self.name("t"));
                let lanes: Vec<_> =
                    (0..number.lanes).map(|lane| format!("{name}.s{lane:x} * {}u", 2 * lane + 1)).collect();
                format!("{{ {bits} {name} = as_{bits}({value}); h = stir(h, {}); }}\n", lanes.join(" + "))
            }
            Type::Composite(composite) => match &composite.form {
                Form::Array(element, count) => {
                    let i = self.name("i");
                    let body = self.observe(&format!("{value}[{i}]"), element);
                    format!("for (int {i} = 0; {i} < {count}; {i}++) {{\n{body}}}\n")
                }
                Form::Struct { members, .. } => {
                    let members = members.iter().enumerate();
                    members
                        .map(|(index, member)| self.observe(&format!("{value}.m{index}"), &member.0))
                        .collect()
                }
                Form::Union(members) => return self.observe(&format!("{value}.m0"), &members[0]),
            },
        };
        self.draft.optional(full)
    }

    pub(super) fn variable(&mut self) -> String {
        let element = Type::Number(self.number(8));
        let ty = match self.random.u8(..40) {
            0 => self.array(element, 70),
            count @ 1..9 => self.array(element, u32::from(count) + 1),
            _ => self.near_type(Self::object_type),
        };
        let value = self.initialiser(&ty, false);
        self.variable_with(ty, &value).1
    }

    /// Gives the name and the declaration.
    pub(super) fn variable_with(&mut self, ty: Type, value: &str) -> (String, String) {
        let name = self.name("v");
        let declaration = self.draft.declaration(&name, format!("{ty} {name} = {value};\n"));
        self.scope.places.push(Place::new(name.clone(), ty, Space::Private, self.scope.depth));
        (name, declaration)
    }

    /// Any place that a pointer may point to. Its space may be widened to the generic one.
    pub(super) fn target(&mut self) -> Option<(String, Place)> {
        let place = self.pointee(&|_| true)?;
        let is_generic = self.has_generic_pointers && place.space != Space::Constant && self.chance(60);
        let space = if is_generic { Space::Generic } else { place.space };
        Some((
            format!("({space}{} *)&{}", place.ty, place.text),
            Place::new(String::new(), place.ty, space, self.scope.depth),
        ))
    }

    fn pointers(&mut self) -> Option<String> {
        let ((first, target), name) = (self.target()?, self.name("p"));
        let second = (0..3).find_map(|_| self.address_like(&target).filter(|second| *second != first))?;
        let ty = format!("{}{} *", target.space, target.ty);
        let (declaration, text, count) = match self.random.u8(..6) {
            0 => (format!("{ty}{name}[2] = {{{first}, {second}}}"), name.clone(), Some(2)),
            1 => (
                format!("struct {{ char tag; {ty}to[2]; }} {name} = {{1, {{{first}, {second}}}}}"),
                format!("{name}.to"),
                Some(2),
            ),
            2 => (format!("{ty}{name} = ({ty})((uintptr_t){first} + (uintptr_t)zero)"), name.clone(), None),
            _ => (format!("{ty}{name} = {} ? {first} : {second}", self.condition()), name.clone(), None),
        };
        self.scope.pointers.push(Pointers { text, count, target });
        Some(self.draft.declaration(&name, format!("{declaration};\n")) + &self.use_of_last_pointer())
    }

    pub(super) fn use_of_last_pointer(&mut self) -> String {
        let Some(pointers) = self.scope.pointers.last().cloned() else { return String::new() };
        let outer = self.scope.clone();
        self.scope.places = vec![self.behind(pointers)];
        self.scope.pointers.clear();
        let statement = self.assignment().unwrap_or_else(|| self.observation());
        self.scope = outer;
        self.draft.optional(statement)
    }

    fn redirection(&mut self) -> Option<String> {
        let pointers = self.random.choice(&self.scope.pointers)?.clone();
        let address = self.address_like(&pointers.target)?;
        let change = format!("if {} {} = {address};\n", self.test(), self.one_of(&pointers));
        Some(change + &self.use_of_last_pointer())
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.place(&|place| place.writable && place.ty.number().is_some())?;
        let ty = place.ty.number()?;
        let operator = if ty.kind == Kind::Float { "=" } else { self.pick(&["=", "=", "^=", "|="]) };
        Some(format!("{} {operator} {};\n", place.text, self.value(ty, 2)))
    }

    fn vector_move(&mut self) -> Option<String> {
        let place = self.place(&|place| place.ty.is_array())?;
        let Some(Form::Array(element, _)) = place.ty.form() else { return None };
        let ty = element.number()?.of_lanes(self.pick(&[2, 3, 4]));
        let (from, to) = (self.run_of(ty, false)?, self.run_of(ty, true)?);
        let value = if self.chance(50) { format!("vload{}(0, {from})", ty.lanes) } else { self.value(ty, 1) };
        Some(format!("vstore{}({value}, 0, {to});\n", ty.lanes))
    }

    fn copy(&mut self) -> Option<String> {
        let to = self.place(&|place| place.writable && place.ty.form().is_some() && !place.ty.is_array())?;
        let from = self.place(&|place| place.ty == to.ty && place.text != to.text)?;
        let (ty, spare, may_overlap) =
            (&to.ty, self.name("t"), to.address < Address::Anything || from.address < Address::Anything);
        Some(match (&to.text, &from.text) {
            (to, from) if may_overlap => format!("{{ {ty} {spare} = {from}; {to} = {spare}; }}\n"),
            (x, y) if from.writable && self.chance(30) => {
                format!("{{ {ty} {spare} = {x}; {x} = {y}; {y} = {spare}; }}\n")
            }
            (to, from) => format!("{to} = {from};\n"),
        })
    }

    /// No other work-item touches the place, so the result is known.
    fn own_atomic(&mut self) -> Option<String> {
        let place = self.place(&|place| {
            let is_word =
                place.ty.number().is_some_and(|ty| ty.size() == 4 && ty.lanes == 1 && ty.kind != Kind::Float);
            is_word
                && place.writable
                && place.address == Address::Anything
                && matches!(place.space, Space::Global | Space::Local)
        })?;
        let (name, count) =
            self.pick(&[("inc", 0), ("add", 1), ("xchg", 1), ("min", 1), ("and", 1), ("cmpxchg", 2)]);
        let ty = place.ty.number()?;
        let operands: String = (0..count).map(|_| format!(", {}", self.value(ty, 0))).collect();
        Some(format!("h = stir(h, (uint)atomic_{name}(&{}{operands}));\n", place.text))
    }

    fn shared_atomic(&mut self) -> Option<String> {
        let counters = self.random.choice(&self.scope.shared_counters)?.clone();
        let slot = self.random.usize(..COUNTER_OPERATIONS.len());
        Some(format!("atomic_{}(&{counters}[{slot}], {});\n", COUNTER_OPERATIONS[slot], self.value(UINT, 1)))
    }
}
