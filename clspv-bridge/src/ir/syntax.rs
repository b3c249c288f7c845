//! Cutting LLVM's text at the right places. Brackets nest, and quoted text is opaque.

/// The bytes of `text` that lie outside all brackets and quotes, with their offsets. A closing bracket
/// that was not opened in `text` counts as outside.
fn outermost(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut depth, mut quoted) = (0usize, false);
    text.bytes().enumerate().filter(move |&(_, byte)| {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth > 0 => depth -= 1,
            _ => return depth == 0,
        }
        false
    })
}

/// The trimmed items of a list with commas between.
pub fn items(text: &str) -> Vec<&str> {
    let mut from = 0;
    let ends = outermost(text).filter(|&(_, byte)| byte == b',').map(|(at, _)| at).chain([text.len()]);
    let items = ends.map(|end| text[std::mem::replace(&mut from, end + 1)..end].trim());
    items.filter(|item| !item.is_empty()).collect()
}

/// The first word, with any brackets in it, and what follows. The word is empty before a separator.
pub fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = outermost(text).find(|(_, byte)| b" ,)]}>".contains(byte));
    text.split_at(end.map_or(text.len(), |(at, _)| at))
}

/// What is inside the bracket that opens `text`, and what follows it.
pub fn bracketed(text: &str) -> Option<(&str, &str)> {
    let inside = text.trim_start().strip_prefix(['(', '[', '{', '<'])?;
    let (end, _) = outermost(inside).find(|(_, byte)| b")]}>".contains(byte))?;
    Some((&inside[..end], &inside[end + 1..]))
}

/// A name that starts with `%` or `@`, and what follows.
pub fn name(text: &str) -> Option<(&str, &str)> {
    let rest = text.strip_prefix(['%', '@'])?;
    let length = match rest.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)).unwrap_or(rest.len()),
    };
    Some(text.split_at(1 + length))
}

/// The bytes that a name or a string stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let text = text.split('"').nth(1).unwrap_or_else(|| text.trim_start_matches(['%', '@']));
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let [first, after @ ..] = rest {
        let code = after.get(..2).filter(|_| *first == b'\\').and_then(|digits| hex::decode(digits).ok());
        let doubled = *first == b'\\' && after.first() == Some(&b'\\');
        bytes.push(code.as_ref().map_or(*first, |code| code[0]));
        rest = &after[if code.is_some() { 2 } else { usize::from(doubled) }..];
    }
    bytes
}

pub fn unescape_text(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}

/// A function or variable as the user knows it.
pub fn source_name(symbol: &str) -> String {
    unescape_text(symbol).trim_start_matches("__clang_ocl_kern_imp_").into()
}

/// Every `@name` in a line of code.
pub fn global_names(line: &str) -> impl Iterator<Item = &str> {
    line.match_indices('@').filter_map(|(at, _)| Some(name(&line[at..])?.0))
}

/// The source-level name in a mangled `@_Z3foo…`, and the parameter codes after it.
pub fn demangle(name: &str) -> Option<(&str, &str)> {
    device_library::mangling::demangle(name.strip_prefix('@')?)
}

/// Skips the attributes between a parameter's type and its value.
pub fn skip_attributes(mut text: &str) -> &str {
    const ATTRIBUTES: &str = "align byval captures dead_on_return dead_on_unwind dereferenceable \
        dereferenceable_or_null immarg initializes noalias nocapture nofpclass nofree nonnull noundef range \
        readnone readonly returned signext sret writable writeonly zeroext";
    loop {
        let (attribute, rest) = word(text);
        let stem = attribute.split('(').next();
        if !ATTRIBUTES.split(' ').any(|known| Some(known) == stem) {
            return text;
        }
        text = if attribute == "align" { word(rest).1 } else { rest };
    }
}

/// The number after `align`.
pub fn alignment(text: &str) -> Option<u64> {
    word(text.split_once("align ")?.1).0.parse().ok()
}
