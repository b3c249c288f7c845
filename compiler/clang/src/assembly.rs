//! NVIDIA's inline assembly names the class of each output's register, and clang knows only `r` for our target.

use memchr::memchr_iter;

/// `None` if the text has no such output.
pub fn with_plain_outputs(text: &[u8]) -> Option<Vec<u8>> {
    let mut plain = text.to_vec();
    for quote in memchr_iter(b'"', text) {
        let [_, b'=' | b'+', rest @ ..] = &text[quote..] else { continue };
        let class = rest.strip_prefix(b"&").unwrap_or(rest);
        if let [b'h' | b'l' | b'f' | b'd', b'"', operand @ ..] = class
            && operand.trim_ascii_start().starts_with(b"(")
        {
            plain[text.len() - class.len()] = b'r';
        }
    }
    (plain != text).then_some(plain)
}
