//! Code as searches are written: loops that may not run at all, and that are left in several ways, each with work of
//! its own.

use super::Generator;
use super::control::DEEPEST;

impl Generator {
    /// `None` leaves the choice to the usual statements.
    pub(super) fn search_statement(&mut self) -> Option<String> {
        let may_nest = self.scope.depth < DEEPEST && self.budget > 1;
        match self.random.u8(..10) {
            0..2 if may_nest => Some(self.escapable_block()),
            2..5 if may_nest => Some(self.search_loop()),
            5..8 => self.departure(),
            _ => None,
        }
    }

    /// What is inside may skip the rest of it.
    fn escapable_block(&mut self) -> String {
        let label = self.name("E");
        let body = self.block(|scope| scope.exits.push(format!("goto {label}")));
        let end = self.mark();
        self.draft.optional(format!("{{\n{body}{end}}}\n{label}: ;\n"))
    }

    fn search_loop(&mut self) -> String {
        let (i, bound) = (self.name("i"), self.index(7));
        let (start, end) = match self.random.u8(..4) {
            0 => (format!("for (uint {i} = 0;; {i}++) {{\nif ({i} > 5) break;\n"), String::new()),
            1 => (format!("for (uint {i} = {bound}; {i}-- && {};) {{\n", self.condition()), String::new()),
            2 => (format!("if {} for (uint {i} = 0; {i} < 9; {i}++) {{\n", self.test()), String::new()),
            _ => (format!("for (uint {i} = 0, n{i} = {bound}; {i} < n{i}; {i}++) {{\n"), self.mark()),
        };
        let outer = self.scope.clone();
        self.scope.counters.push(i);
        self.scope.exits.extend(["break", "continue"].map(String::from));
        let body = [self.block(|_| ()), self.departure().unwrap_or_default()].concat();
        self.scope = outer;
        self.draft.optional(format!("{start}{body}{end}}}\n"))
    }

    fn departure(&mut self) -> Option<String> {
        let exit = self.random.choice(&self.scope.exits)?.clone();
        let work = if self.chance(40) { self.block(|_| ()) } else { String::new() };
        let text = format!("if {} {{\n{}{work}{exit};\n}}\n", self.test(), self.mark());
        Some(self.draft.optional(text))
    }

    /// Shows in the result that a work-item came this way.
    fn mark(&mut self) -> String {
        let line = format!("h = stir(h, {});\n", self.counter());
        self.draft.optional(line)
    }
}
