//! Just enough of LLVM's text form to edit what clspv's front end prints and hand it back.
//!
//! A module stays lines of text. A pass parses the few lines that it cares about.

mod code;
mod instruction;
pub mod syntax;
mod types;

use std::collections::{HashMap, HashSet};
use std::fmt;

pub use code::{Code, list};
pub use instruction::{Call, Gep, Instruction, Value, first_type};
use toolchain::Error;
pub use types::{Space, Type, Types};

#[derive(Clone)]
pub struct Module {
    pub types: Types,
    /// The target and the named types.
    pub head: Vec<String>,
    pub globals: Vec<String>,
    pub functions: Vec<Function>,
    /// Attribute groups and metadata.
    pub tail: Vec<String>,
    names_used: usize,
}

/// `lead name(parameters) trail { body }`. A declaration has no body.
#[derive(Clone)]
pub struct Function {
    pub lead: String,
    pub name: String,
    pub parameters: Vec<String>,
    pub trail: String,
    pub body: Vec<String>,
}

pub fn unreadable(line: &str) -> Error {
    let start: String = line.chars().take(200).collect();
    Error::failed(format!(
        "clspv's front end produced invalid or unexpected output: {}",
        start.escape_debug()
    ))
}

impl Function {
    fn parse(line: &str) -> Option<Self> {
        let (lead, rest) = line.split_at(line.find('@')?);
        let (name, rest) = syntax::name(rest)?;
        let (parameters, trail) = syntax::bracketed(rest)?;
        Some(Self {
            lead: lead.into(),
            name: name.into(),
            parameters: syntax::items(parameters).into_iter().map(Into::into).collect(),
            trail: trail.trim_end_matches('{').into(),
            body: Vec::new(),
        })
    }

    /// Puts `lines` before all other code.
    pub fn prepend(&mut self, lines: Vec<String>) {
        let after_label = usize::from(self.body.first().is_some_and(|line| line.ends_with(':')));
        self.body.splice(after_label..after_label, lines);
    }

    /// Replaces the attributes, since they may say `noinline`.
    pub fn always_inline(&mut self) {
        self.trail = " alwaysinline convergent norecurse nounwind".into();
    }

    pub fn is_kernel(&self) -> bool {
        !self.body.is_empty() && self.lead.contains(" spir_kernel ")
    }
}

impl Module {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (mut head, mut globals, mut functions, mut tail) = (vec![], vec![], vec![], vec![]);
        let mut named = Vec::new();
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(';'));
        while let Some(line) = lines.next() {
            match syntax::word(line).0 {
                keyword @ ("define" | "declare") => {
                    let mut function = Function::parse(line).ok_or_else(|| unreadable(line))?;
                    if keyword == "define" {
                        function.body =
                            lines.by_ref().take_while(|line| *line != "}").map(Into::into).collect();
                    }
                    functions.push(function);
                }
                "source_filename" => {}
                "target" => head.push(line.to_owned()),
                name if name.starts_with(['%', '$']) => {
                    let definition = line.split_once(" = type ").and_then(|(_, ty)| Type::parse(ty));
                    named.extend(definition.map(|(ty, _)| (name.to_owned(), ty)));
                    head.push(line.to_owned());
                }
                name if name.starts_with('@') => globals.push(line.to_owned()),
                name if name.starts_with('!') || name == "attributes" => tail.push(line.to_owned()),
                _ => return Err(unreadable(line)),
            }
        }
        let triple = head.iter().find(|line| line.starts_with("target triple"));
        let wide = triple.ok_or_else(|| unreadable("no target"))?.contains("64-");
        let types = Types::new(named, if wide { 8 } else { 4 });
        Ok(Self { types, head, globals, functions, tail, names_used: 0 })
    }

    /// The items of each numbered metadata node.
    pub fn metadata(&self) -> HashMap<&str, Vec<&str>> {
        let nodes = self.tail.iter().filter_map(|line| line.split_once(" = !"));
        nodes.filter_map(|(id, node)| Some((id, syntax::items(syntax::bracketed(node)?.0)))).collect()
    }

    /// Runs `edit`, which writes new code, and then declares what that code calls.
    pub fn edit<T>(&mut self, edit: impl FnOnce(&mut Self, &mut Code) -> T) -> T {
        let mut code = Code::default();
        code.names_used = self.names_used;
        let result = edit(self, &mut code);
        self.names_used = code.names_used;
        let known: HashSet<_> = self.functions.iter().map(|function| &function.name).collect();
        code.functions.retain(|name, _| !known.contains(name));
        self.functions.extend(code.functions.into_values());
        result
    }

    /// Offers each call of a function that is only declared to `expand`, which may write code in its place
    /// and return the result.
    pub fn expand_calls(&mut self, mut expand: impl FnMut(&mut Code, &Types, &Call) -> Option<Value>) {
        let declared = self.functions.iter().filter(|function| function.body.is_empty());
        let declared: HashSet<_> = declared.map(|function| function.name.clone()).collect();
        self.edit_lines(|code, types, line| {
            let instruction = Instruction::parse(line);
            let value =
                expand(code, types, &instruction.call().filter(|call| declared.contains(call.callee))?)?;
            instruction.result.into_iter().for_each(|name| code.bind(name, &value));
            Some(())
        });
    }

    /// Offers each line of code to `replace`. The line stays, after whatever was written, if that returns `None`.
    pub fn edit_lines(&mut self, mut replace: impl FnMut(&mut Code, &Types, &str) -> Option<()>) {
        self.edit(|module, code| {
            for function in &mut module.functions {
                function.body = edited(code, &function.body, |code, line| replace(code, &module.types, line));
            }
        });
    }

    /// As `edit_lines`, with the names of the variables of the line's function.
    pub fn edit_accesses(&mut self, mut replace: impl FnMut(&mut Code, &HashSet<&str>, &str) -> Option<()>) {
        self.edit(|module, code| {
            for function in &mut module.functions {
                let instructions = function.body.iter().map(|line| Instruction::parse(line));
                let variables =
                    instructions.filter(|it| it.opcode == "alloca").filter_map(|it| it.result).collect();
                function.body = edited(code, &function.body, |code, line| replace(code, &variables, line));
            }
        });
    }

    pub fn drop_unused_declarations(&mut self) {
        let lines = self.functions.iter().flat_map(|function| &function.body);
        let used: HashSet<String> =
            lines.flat_map(|line| syntax::global_names(line)).map(Into::into).collect();
        self.functions.retain(|function| !function.body.is_empty() || used.contains(&function.name));
    }
}

fn edited(
    code: &mut Code,
    body: &[String],
    mut replace: impl FnMut(&mut Code, &str) -> Option<()>,
) -> Vec<String> {
    for line in body {
        replace(code, line).unwrap_or_else(|| code.line(line));
    }
    code.take()
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.head.iter().chain(&self.globals).try_for_each(|line| writeln!(out, "{line}"))?;
        for Function { lead, name, parameters, trail, body } in &self.functions {
            write!(out, "{lead}{name}({}){trail}", parameters.join(", "))?;
            match body.is_empty() {
                true => writeln!(out)?,
                false => writeln!(out, " {{\n  {}\n}}", body.join("\n  "))?,
            }
        }
        self.tail.iter().try_for_each(|line| writeln!(out, "{line}"))
    }
}
