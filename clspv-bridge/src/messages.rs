use std::path::Path;

/// Makes the front end's messages point into the user's source. clspv ignores `#line` in them, so they name
/// the temporary file and count the preamble.
pub fn renumber(log: &str, file: &Path, preamble: &[u8]) -> String {
    let name = format!("{}:", file.file_name().unwrap_or_default().display());
    // The preamble is followed by an empty line and the `#line`.
    let skipped = preamble.iter().filter(|&&byte| byte == b'\n').count() + 2;
    let mut pieces = log.split(&name);
    let mut renumbered = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        renumbered.truncate(renumbered.trim_end_matches("s/").len());
        let place = piece.split_once(':').and_then(|(line, rest)| Some((line.parse::<usize>().ok()?, rest)));
        renumbered += &match place {
            Some((line, rest)) if line > skipped => format!("<source>:{}:{rest}", line - skipped),
            Some((_, rest)) => format!("<options>:1:{rest}"),
            None => format!("<source>:{piece}"),
        };
    }
    renumbered
}
