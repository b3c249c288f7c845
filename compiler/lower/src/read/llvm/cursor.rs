//! The tokens of one statement of LLVM's text form.

use crate::Result;
use crate::error::{bail, ensure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'t> {
    /// A keyword, a number or a primitive type.
    Word(&'t str),
    /// `%name`, `@name`, `!name`, `#name` or `$name`, without quotes.
    Named(u8, &'t str),
    /// Still escaped.
    Text(&'t str),
    Mark(u8),
    End,
}

#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub next: Token<'t>,
    rest: &'t str,
}

impl<'t> Cursor<'t> {
    pub fn new(statement: &'t str) -> Self {
        let mut cursor = Self { next: Token::End, rest: statement };
        cursor.take();
        cursor
    }

    pub fn take(&mut self) -> Token<'t> {
        let mut text = self.rest.trim_ascii_start();
        // LLVM 23 explains some operands in comments.
        while let Some(comment) = text.strip_prefix("/*") {
            text = comment.split_once("*/").map_or("", |(_, rest)| rest.trim_ascii_start());
        }
        let (token, rest) = match text.as_bytes().first() {
            None | Some(b';' | 128..) => (Token::End, ""),
            Some(&sigil @ (b'%' | b'@' | b'!' | b'#' | b'$')) => {
                let (name, rest) = split_name(&text[1..]);
                (Token::Named(sigil, name), rest)
            }
            Some(&first) => match split_name(text) {
                (text, rest) if first == b'"' => (Token::Text(text), rest),
                ("", _) => (Token::Mark(first), &text[1..]),
                (word, rest) => (Token::Word(word), rest),
            },
        };
        self.rest = rest;
        std::mem::replace(&mut self.next, token)
    }

    fn take_if(&mut self, token: Token) -> bool {
        let found = self.next == token;
        if found {
            self.take();
        }
        found
    }

    pub fn mark(&mut self, mark: u8) -> bool {
        self.take_if(Token::Mark(mark))
    }

    pub fn keyword(&mut self, word: &str) -> bool {
        self.take_if(Token::Word(word))
    }

    pub fn expect(&mut self, mark: u8) -> Result<()> {
        ensure!(self.mark(mark), Malformed, "expected `{}` before {:?}", mark as char, self.next);
        Ok(())
    }

    pub fn word(&mut self) -> Result<&'t str> {
        match self.take() {
            Token::Word(word) => Ok(word),
            other => bail!(Malformed, "expected a word, not {other:?}"),
        }
    }

    pub fn named(&mut self, sigil: u8) -> Result<&'t str> {
        match self.take() {
            Token::Named(found, name) if found == sigil => Ok(name),
            other => bail!(Malformed, "expected a name after `{}`, not {other:?}", sigil as char),
        }
    }

    pub fn number(&mut self) -> Result<u64> {
        let word = self.word()?;
        word.parse().map_err(|_| crate::error::error!(Malformed, "expected a number, not `{word}`"))
    }

    /// Skips from an opening parenthesis to its match, if one comes next.
    pub fn skip_parentheses(&mut self) {
        let mut depth = usize::from(self.mark(b'('));
        while depth > 0 {
            match self.take() {
                Token::Mark(b'(') => depth += 1,
                Token::Mark(b')') => depth -= 1,
                Token::End => return,
                _ => {}
            }
        }
    }

    /// Reads items with commas between them, up to and including `close`.
    pub fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.mark(close) {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Moves just past the next `token`, if there is one.
    pub fn after(mut self, token: Token) -> Option<Self> {
        while self.next != Token::End {
            if self.take() == token {
                return Some(self);
            }
        }
        None
    }

    /// The `align` that ends a statement.
    pub fn alignment(self) -> Option<u64> {
        self.after(Token::Word("align"))?
            .number()
            .ok()
            .filter(|align| align.is_power_of_two() && *align <= 1 << 32)
    }
}

fn split_name(text: &str) -> (&str, &str) {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"').unwrap_or((quoted, ""));
    }
    let ends = |byte: u8| !byte.is_ascii_alphanumeric() && !b"-+._$".contains(&byte);
    text.split_at(text.bytes().position(ends).unwrap_or(text.len()))
}

/// Reads `\\` and `\XX`.
pub fn unescape(text: &str) -> Vec<u8> {
    let (mut bytes, mut at) = (Vec::with_capacity(text.len()), 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        let escaped = text
            .get(at + 1..at + 3)
            .filter(|_| byte == b'\\')
            .and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.push(escaped.unwrap_or(byte));
        at += if escaped.is_some() { 3 } else { 1 + usize::from(byte == b'\\') };
    }
    bytes
}

pub fn unescape_name(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}
