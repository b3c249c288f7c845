//! Finds every file that a source could include, without running a compiler.
//!
//! The search is wider than the preprocessor's: it ignores `#if`, and notes each place where a name is looked
//! for, so a new file that shadows another changes the result too.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::{Header, Key, Options};

const MAX_FILES: usize = 4096;
const MAX_FILE_BYTES: u64 = 64 << 20;
/// The text of a source that uses one of these does not settle what it compiles to. The last is a trigraph.
const UNSETTLED: [&[u8]; 6] = [b"__DATE__", b"__TIME", b"__has_include", b"__has_embed", b"#embed", b"??/"];

/// A hash of all that the source can include, when the compiler searches the folder of the including file,
/// the headers, `options.include_dirs` and the working directory.
///
/// `None` when only the preprocessor can tell, as with `#include MACRO`.
pub fn fingerprint(source: &[u8], headers: &[Header], options: &Options) -> Option<[u8; 32]> {
    let mut key = Key::of(headers);
    let mut wanted: Vec<(Option<PathBuf>, PathBuf)> = Vec::new();
    let macros = options.macro_directives();
    for text in headers.iter().map(|header| &header.text[..]).chain([source, &macros]) {
        wanted.extend(included_names(text)?.into_iter().map(|name| (None, name)));
    }
    let mut seen = HashSet::new();
    while let Some((beside, name)) = wanted.pop() {
        let folders =
            beside.iter().chain(&options.include_dirs).map(PathBuf::as_path).chain([Path::new(".")]);
        for path in folders.map(|folder| folder.join(&name)) {
            let Some(file) = path.metadata().ok().filter(|file| !file.is_dir()) else { continue };
            let folder = path.parent()?.canonicalize().ok()?;
            let place = folder.join(path.file_name()?);
            key = key.and((&path, &place));
            if !seen.insert(place) {
                continue;
            }
            if !file.is_file() || file.len() > MAX_FILE_BYTES || seen.len() > MAX_FILES {
                return None;
            }
            let text = std::fs::read(&path).ok()?;
            wanted.extend(included_names(&text)?.into_iter().map(|name| (Some(folder.clone()), name)));
            key = key.and(text);
        }
    }
    Some(key.bytes())
}

fn included_names(text: &[u8]) -> Option<Vec<PathBuf>> {
    let text = join_continued_lines(text);
    if UNSETTLED.iter().any(|word| memmem::find(&text, word).is_some()) {
        return None;
    }
    let mut names = Vec::new();
    for word in ["include", "import"] {
        for at in memmem::find_iter(&text, word) {
            let before = text[..at].trim_ascii_end();
            if ![&b"#"[..], b"%:", b"??=", b"*/"].iter().any(|mark| before.ends_with(mark)) {
                continue;
            }
            let after = &text[at + word.len()..];
            let (close, name) = match after.strip_prefix(b"_next").unwrap_or(after).trim_ascii_start() {
                [b'"', name @ ..] => (b'"', name),
                [b'<', name @ ..] => (b'>', name),
                _ => return None,
            };
            let name = &name[..name.iter().take(4096).position(|&byte| byte == close)?];
            names.push(PathBuf::from(OsStr::from_bytes(name)));
            // clang also tries a name with its backslashes turned round.
            if name.contains(&b'\\') {
                return None;
            }
        }
    }
    Some(names)
}

fn join_continued_lines(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    let mut from = 0;
    for at in memchr::memchr_iter(b'\\', text) {
        let blanks = text[at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let ending = match text[at + 1 + blanks..] {
            [b'\r', b'\n', ..] => 2,
            [b'\n' | b'\r', ..] => 1,
            _ => continue,
        };
        joined.extend_from_slice(&text[from..at]);
        from = at + 1 + blanks + ending;
    }
    joined.extend_from_slice(&text[from..]);
    joined
}
