//! Cuts an option string into words.
//!
//! Quotes group as in a shell, but nothing is expanded, and what a shell would mangle in a macro or a path
//! stays as written: a character literal, a lone apostrophe, a backslash before an ordinary character.

/// `None` if a double quote is left open.
pub(super) fn split(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quoted = false;
    let mut rest = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    while let [byte, after @ ..] = rest {
        rest = after;
        if byte.is_ascii_whitespace() && !quoted {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (byte, after) {
            (b'\\', [next, after @ ..]) if matches!(next, b'"' | b'\\') || (*next == b' ' && !quoted) => {
                word.push(*next);
                rest = after;
            }
            (b'"', _) => quoted = !quoted,
            (b'\'', _) if !quoted => rest = after_apostrophe(word, after),
            _ => word.push(*byte),
        }
    }
    words.extend(word);
    (!quoted).then_some(words)
}

fn after_apostrophe<'a>(word: &mut Vec<u8>, text: &'a [u8]) -> &'a [u8] {
    let at_start = matches!(word.as_slice(), b"" | b"-I" | b"-D");
    let literal = match text {
        [b'\\', _, b'\'', ..] if !at_start => 3,
        [_, b'\'', ..] if !at_start => 2,
        _ => 0,
    };
    let may_group = literal == 0 && (at_start || word.ends_with(b"="));
    if let Some(end) = may_group.then(|| memchr::memchr(b'\'', text)).flatten() {
        word.extend(&text[..end]);
        return &text[end + 1..];
    }
    word.push(b'\'');
    word.extend(&text[..literal]);
    &text[literal..]
}
