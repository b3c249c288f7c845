//! A function's header, blocks and phis.

use std::rc::Rc;

use super::cursor::{Cursor, Token};
use super::types::flags;
use super::values::{Operand, Scope};
use super::{Linkage, Text, kernel};
use crate::builtins::Context;
use crate::error::{bail, ensure, error};
use crate::ir::{BlockId, Builder, ENTRY, Exit, Function, FunctionId, Spv, Unrolling, Value};
use crate::read::entry::Parameter;
use crate::read::phis::Labels;
use crate::read::shape::Shape;
use crate::{Result, UnitOptions};

pub fn name_of<'t>(mut header: Cursor<'t>) -> Result<&'t str> {
    while !matches!(header.next, Token::Named(b'@', _) | Token::End) {
        header.take();
    }
    header.named(b'@')
}

pub fn define<'t>(
    text: &Text<'t>,
    context: &mut Context,
    id: FunctionId,
    mut header: Cursor<'t>,
    body: &'t str,
    options: UnitOptions,
) -> Result<()> {
    let is_kernel = header.after(Token::Word("spir_kernel")).is_some();
    let linkage = Linkage::of(header);
    let mut function = Function::default();
    flags(&mut header);
    function.results = text.shape(&mut header)?.types()?;
    header.named(b'@')?;
    header.expect(b'(')?;
    let mut scope = Scope::new(text, Builder::new(&mut function, ENTRY));
    let mut numbered = 0;
    let parameters = header.list(b')', |cursor| {
        let shape = text.shape(cursor)?;
        let attributes = text.attributes(cursor)?;
        let name = cursor.named(b'%')?;
        numbered += usize::from(name.parse::<u32>().is_ok());
        scope.define(name, scope.b.add_params(ENTRY, shape.types()?))?;
        Ok(Parameter { shape, by_value: attributes.by_value.map(|shape| (shape, attributes.align)) })
    })?;
    let mut reader =
        BodyReader { scope, labels: Labels::new(), phis: Vec::new(), numbered: numbered.to_string() };
    reader.read(context, body)?;
    let BodyReader { scope, labels, .. } = reader;
    labels.finish(&scope.b)?;
    let mut forward = scope.forward;
    function.replace_uses(&mut forward);
    if is_kernel {
        let name = context.module.functions.name(id);
        let kernel = kernel::describe(text, id, name, header, &parameters, options)?;
        context.module.kernels.push(kernel);
    }
    // Each unit that includes an `inline` function's header defines it.
    let weak = !is_kernel
        && (linkage == Linkage::Weak || kernel::attribute(text, header, Token::Word("inlinehint")).is_some());
    let function = crate::read::finish(context.module, function)?;
    context.module.functions.define(id, function, weak)
}

struct BodyReader<'a, 't> {
    scope: Scope<'a, 't>,
    /// The first block's label is `None`, where the text leaves it out.
    labels: Labels<Option<&'t str>>,
    phis: Vec<(BlockId, Rc<Shape>, Cursor<'t>)>,
    /// The number that such a block has.
    numbered: String,
}

impl<'t> BodyReader<'_, 't> {
    fn read(&mut self, context: &mut Context, body: &'t str) -> Result<()> {
        let (mut rest, mut block) = (body, ENTRY);
        while !rest.is_empty() {
            let statement;
            let end = if rest.trim_ascii_start().starts_with("switch ") { "]" } else { "\n" };
            (statement, rest) = rest.split_once(end).unwrap_or((rest, ""));
            let mut cursor = Cursor::new(statement);
            match (cursor.take(), cursor.next) {
                (Token::End | Token::Named(b'#', _) | Token::Mark(b','), _) => {}
                (Token::Word(name) | Token::Text(name), Token::Mark(b':')) => {
                    block = self.labels.open(&self.scope.b, self.label_named(name))?;
                }
                _ => {
                    if !self.labels.is_open() {
                        block = self.labels.open(&self.scope.b, None)?;
                    }
                    let read = self.statement(context, block, Cursor::new(statement));
                    read.map_err(|error| error.within(format_args!("`{:.200}`", statement.trim())))?;
                    self.scope.b.function().check_size()?;
                }
            }
        }
        for (phi, (block, shape, mut cursor)) in std::mem::take(&mut self.phis).into_iter().enumerate() {
            while cursor.mark(b'[') {
                let mut value = cursor;
                let (label, after) = incoming_label(cursor)?;
                let label = self.label_named(label);
                self.labels.enter_source(&self.scope.b, label)?;
                let values = self.scope.value(&shape, &mut value)?;
                self.labels.add_incoming(&self.scope.b, phi, block, values);
                cursor = after;
                cursor.mark(b',');
            }
        }
        Ok(())
    }

    fn label_named(&self, name: &'t str) -> Option<&'t str> {
        (name != self.numbered).then_some(name)
    }

    fn target(&mut self, cursor: &mut Cursor<'t>) -> Result<BlockId> {
        cursor.mark(b',');
        cursor.keyword("label");
        let label = self.label_named(cursor.named(b'%')?);
        Ok(self.labels.block(&self.scope.b, label))
    }

    fn statement(&mut self, context: &mut Context, block: BlockId, mut cursor: Cursor<'t>) -> Result<()> {
        let name = match cursor.next {
            Token::Named(..) => Some(cursor.named(b'%').and_then(|name| cursor.expect(b'=').map(|()| name))?),
            _ => None,
        };
        let opcode = cursor.word()?;
        let values = match opcode {
            "ret" | "br" | "switch" | "unreachable" => {
                let exit = self.exit(opcode, &mut cursor)?;
                self.note_loop_hint(&exit, block, cursor);
                self.labels.close(&self.scope.b, exit);
                return Ok(());
            }
            "phi" => {
                flags(&mut cursor);
                let shape = self.scope.text.shape(&mut cursor)?;
                let params = self.scope.b.add_params(block, shape.types()?);
                self.phis.push((block, shape, cursor));
                params
            }
            _ => self.scope.instruction(context, opcode, &mut cursor)?,
        };
        name.map_or(Ok(()), |name| self.scope.define(name, values))
    }

    /// LLVM puts it on the branch back to the header, which is this block or one that has its own exit already.
    fn note_loop_hint(&self, exit: &Exit, block: BlockId, rest: Cursor<'t>) {
        let text = self.scope.text;
        let Some(mut node) = kernel::node(text, rest, "llvm.loop") else { return };
        let hint_of = |option: &str| match text.metadata.get(option)?.after(Token::Mark(b'{'))?.next {
            Token::Named(b'!', "llvm.loop.unroll.disable") => Some(Unrolling::Never),
            Token::Named(
                b'!',
                "llvm.loop.unroll.enable" | "llvm.loop.unroll.full" | "llvm.loop.unroll.count",
            ) => Some(Unrolling::Wanted),
            _ => None,
        };
        let options = node.list(b'}', |option| option.named(b'!')).unwrap_or_default();
        let Some(hint) = options.into_iter().find_map(hint_of) else { return };
        let blocks = &mut self.scope.b.function_mut().blocks;
        for target in exit.edges.iter().map(|edge| edge.target) {
            if target == block || !blocks[target].exit.edges.is_empty() {
                blocks[target].marks.unrolling = hint;
            }
        }
    }

    fn exit(&mut self, opcode: &str, cursor: &mut Cursor<'t>) -> Result<Exit> {
        Ok(match (opcode, cursor.next) {
            ("ret", Token::Word("void")) => Exit::leave(Vec::new()),
            ("ret", _) => Exit::leave(self.scope.operand(cursor)?.values),
            ("br", Token::Word("label")) => Exit::jump(self.target(cursor)?, Vec::new()),
            ("br", _) => Exit::branch(
                self.scope.operand(cursor)?.scalar()?,
                [self.target(cursor)?, self.target(cursor)?],
            ),
            ("switch", _) => {
                let selector = self.scope.operand(cursor)?;
                let default = self.target(cursor)?;
                cursor.expect(b'[')?;
                let mut cases = Vec::new();
                while cursor.next != Token::End {
                    cases.push((self.scope.operand(cursor)?.values, self.target(cursor)?));
                }
                self.switch(&selector, default, &cases)?
            }
            _ => Exit::default(),
        })
    }

    fn switch(&self, selector: &Operand, default: BlockId, cases: &[(Vec<Value>, BlockId)]) -> Result<Exit> {
        let (b, integers) = (&self.scope.b, self.scope.integers(&selector.shape));
        ensure!(
            cases.iter().all(|case| case.0.len() == selector.values.len()),
            Malformed,
            "a case of another type"
        );
        if let [only] = integers.extend(&selector.values, false)[..] {
            let known = |case: &(Vec<_>, _)| Some((b.known(case.0[0])?, case.1));
            let cases: Option<Vec<_>> = cases.iter().map(known).collect();
            return Ok(Exit::switch(
                only,
                default,
                &cases.ok_or_else(|| error!(Malformed, "a case is not constant"))?,
            ));
        }
        let mut position = b.word(u64::MAX);
        for (index, (value, _)) in (0..).zip(cases) {
            position =
                b.select(integers.compare(Spv::IEqual, &selector.values, value), b.word(index), position);
        }
        Ok(Exit::switch(position, default, &(0..).zip(cases.iter().map(|case| case.1)).collect::<Vec<_>>()))
    }
}

/// From within `[ value, %label ]`, finds the label and what follows the bracket.
fn incoming_label(mut cursor: Cursor<'_>) -> Result<(&str, Cursor<'_>)> {
    // The value may hold a type such as `[3 x %struct.S]`.
    let mut depth = 0;
    loop {
        match cursor.take() {
            Token::Named(b'%', label) if depth == 0 && cursor.mark(b']') => return Ok((label, cursor)),
            Token::Mark(b'[') => depth += 1,
            Token::Mark(b']') => depth -= 1,
            Token::End => bail!(Malformed, "a phi lacks a label"),
            _ => {}
        }
    }
}
