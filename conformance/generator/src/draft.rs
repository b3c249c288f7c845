//! A program's text, with the simpler forms that each of its parts may take.
//!
//! A part stands in other text as `@number@`. Whichever forms are chosen, a program that still compiles is still
//! well defined, so the reducer needs to know nothing of C.

#[derive(Default)]
pub struct Draft {
    parts: Vec<Part>,
    pub outline: String,
}

struct Part {
    /// The last is in use, and those before it are simpler.
    forms: Vec<String>,
    /// A name that the part declares.
    name: Option<String>,
}

/// Cuts text into plain pieces, each with the part that follows it.
fn pieces(text: &str) -> impl Iterator<Item = (&str, Option<usize>)> {
    let mut split = text.split('@');
    std::iter::from_fn(move || Some((split.next()?, split.next().and_then(|number| number.parse().ok()))))
}

impl Draft {
    fn add(&mut self, forms: Vec<String>, name: Option<String>) -> String {
        self.parts.push(Part { forms, name });
        format!("@{}@", self.parts.len() - 1)
    }

    /// `simpler` starts with the simplest.
    pub fn choice(&mut self, full: String, simpler: impl IntoIterator<Item = String>) -> String {
        self.add(simpler.into_iter().chain([full]).collect(), None)
    }

    pub fn optional(&mut self, full: String) -> String {
        self.choice(full, [String::new()])
    }

    /// May go once nothing else mentions `name`.
    pub fn declaration(&mut self, name: &str, full: String) -> String {
        self.add(vec![String::new(), full], Some(name.into()))
    }

    fn expand(&self, text: &str, out: &mut String) {
        for (plain, part) in pieces(text) {
            out.push_str(plain);
            if let Some(form) = part.and_then(|part| self.parts[part].forms.last()) {
                self.expand(form, out);
            }
        }
    }

    pub fn source(&self) -> String {
        let (mut flat, mut source, mut depth) = (String::new(), String::new(), 0);
        self.expand(&self.outline, &mut flat);
        for line in flat.lines() {
            depth -= usize::from(line.starts_with('}'));
            source.extend([&"    ".repeat(depth), line, "\n"]);
            depth += usize::from(line.ends_with('{'));
        }
        source
    }

    /// What the outline itself declares.
    pub fn outer_names(&self) -> impl Iterator<Item = &str> {
        pieces(&self.outline).filter_map(|piece| self.parts[piece.1?].name.as_deref())
    }

    /// Drops the types, whose names are in capitals, that nothing uses.
    pub fn drop_unused(&mut self) {
        let parts: Vec<usize> = pieces(&self.outline).filter_map(|piece| piece.1).collect();
        for part in parts.into_iter().rev() {
            if self.parts[part].name.as_ref().is_some_and(|name| name.starts_with(char::is_uppercase)) {
                let Ok(_) = self.simplify::<std::convert::Infallible>(part, &mut |_| Ok(true));
            }
        }
    }

    /// Takes every simpler form for which `keeps` holds of the source, until none is left.
    pub fn shrink<E>(&mut self, keeps: &mut dyn FnMut(&str) -> Result<bool, E>) -> Result<(), E> {
        while self.shrink_within(&self.outline.clone(), keeps)? {}
        Ok(())
    }

    /// Later parts go first, since they use what the earlier ones declare.
    fn shrink_within<E>(
        &mut self,
        text: &str,
        keeps: &mut dyn FnMut(&str) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let mut shrunk = false;
        let parts: Vec<usize> = pieces(text).filter_map(|piece| piece.1).collect();
        for part in parts.into_iter().rev() {
            shrunk |= self.simplify(part, keeps)?;
            let form = self.parts[part].forms.last().cloned().unwrap_or_default();
            shrunk |= self.shrink_within(&form, keeps)?;
        }
        Ok(shrunk)
    }

    fn simplify<E>(
        &mut self,
        part: usize,
        keeps: &mut dyn FnMut(&str) -> Result<bool, E>,
    ) -> Result<bool, E> {
        let forms = self.parts[part].forms.clone();
        for count in 1..forms.len() {
            self.parts[part].forms = forms[..count].to_vec();
            let source = self.source();
            let mut words = source.split(|c: char| !c.is_ascii_alphanumeric());
            let dangles = self.parts[part].name.as_ref().is_some_and(|name| words.any(|word| word == name));
            if !dangles && keeps(&source)? {
                return Ok(true);
            }
        }
        self.parts[part].forms = forms;
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use crate::generate::generate;

    #[test]
    fn shrinking_keeps_what_matters_and_little_else() {
        let has_jump = |source: &str| source.contains("goto ");
        let mut draft = (0..).map(generate).find(|draft| has_jump(&draft.source())).unwrap();
        let before = draft.source();
        draft.shrink(&mut |source| Ok::<_, ()>(has_jump(source))).unwrap();
        let after = draft.source();
        assert_eq!(after.matches("goto ").count(), 1, "{after}");
        let label = after.split("goto ").nth(1).unwrap().split(';').next().unwrap();
        assert!(after.contains(&format!("{label}:")) && after.len() < before.len() / 2, "{after}");
    }
}
