//! Turns the records that kernels write for `printf` into text.
//!
//! `kernel_interface::PRINTF_BUFFER_BYTES` describes the buffer. A kernel can write anything there, so nothing
//! in it is trusted: formatting stops at the first record that makes no sense.

mod conversion;

use conversion::Conversion;
use kernel_interface::{PRINTF_INLINE_TEXT, PrintfString};

/// The most text that one launch can print.
pub const MOST_OUTPUT_BYTES: usize = 64 << 20;

pub fn format(buffer: &[u8], strings: &[PrintfString]) -> Vec<u8> {
    let mut text = Vec::new();
    let Some((words, records)) = buffer.split_first_chunk() else { return text };
    let mut records = &records[..records.len().min((u32::from_le_bytes(*words) as usize).saturating_mul(4))];
    while text.len() < MOST_OUTPUT_BYTES
        && let Some((format, arguments)) = next_record(&mut records, strings)
    {
        expand(&format.text, &arguments, strings, &mut text);
    }
    text.truncate(MOST_OUTPUT_BYTES);
    text
}

fn string<'a>(bytes: &[u8], strings: &'a [PrintfString]) -> Option<&'a PrintfString> {
    let id = u32::from_le_bytes(*bytes.first_chunk()?);
    strings.iter().find(|string| string.id == id)
}

struct Argument<'a> {
    bytes: &'a [u8],
    is_text: bool,
}

fn next_record<'a>(
    records: &mut &'a [u8],
    strings: &'a [PrintfString],
) -> Option<(&'a PrintfString, Vec<Argument<'a>>)> {
    let format = string(records.split_off(..4)?, strings)?;
    let argument = |&size: &u32| {
        let is_text = size == PRINTF_INLINE_TEXT;
        let size =
            if is_text { u32::from_le_bytes(*records.split_off(..4)?.first_chunk()?) } else { size } as usize;
        Some(Argument { bytes: &records.split_off(..size.checked_next_multiple_of(4)?)?[..size], is_text })
    };
    Some((format, format.argument_bytes.iter().map(argument).collect::<Option<_>>()?))
}

fn expand(mut format: &[u8], arguments: &[Argument], strings: &[PrintfString], text: &mut Vec<u8>) {
    let mut arguments = arguments.iter();
    while let Some((&byte, rest)) = format.split_first()
        && text.len() < MOST_OUTPUT_BYTES
    {
        format = rest;
        match byte {
            0 => break,
            b'%' if rest.first() == Some(&b'%') => {
                text.push(b'%');
                format = &rest[1..];
            }
            // A conversion that is malformed, or that has no argument, is printed as it stands.
            b'%' => match Conversion::parse(rest).and_then(|parsed| Some((parsed, arguments.next()?))) {
                Some(((conversion, after), &Argument { bytes, is_text })) => {
                    let literal =
                        || if is_text { Some(bytes) } else { Some(&string(bytes, strings)?.text[..]) };
                    conversion.print(bytes, literal, text);
                    format = after;
                }
                None => text.push(b'%'),
            },
            _ => text.push(byte),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format_text: &str, arguments: &[&[u8]]) -> String {
        let argument_bytes = arguments.iter().map(|argument| argument.len() as u32).collect();
        let strings = [
            PrintfString { id: 0, text: format_text.into(), argument_bytes },
            PrintfString { id: 7, text: "word".into(), argument_bytes: Vec::new() },
        ];
        let mut buffer = vec![0; 8];
        for argument in arguments {
            buffer.extend(*argument);
            buffer.resize(buffer.len().next_multiple_of(4), 0);
        }
        buffer[0] = (buffer.len() / 4 - 1) as u8;
        String::from_utf8(format(&buffer, &strings)).unwrap()
    }

    #[test]
    fn scalars_follow_c() {
        assert_eq!(
            printed(
                "%5d|%-4u|%#x|100%%",
                &[&(-3i32).to_le_bytes(), &7u32.to_le_bytes(), &255u32.to_le_bytes()]
            ),
            "   -3|7   |0xff|100%"
        );
        assert_eq!(
            printed("%hhd %ld", &[&255u32.to_le_bytes(), &i64::MIN.to_le_bytes()]),
            "-1 -9223372036854775808"
        );
        assert_eq!(printed("%.2f %e", &[&1.5f32.to_le_bytes(), &0.25f64.to_le_bytes()]), "1.50 2.500000e-01");
        assert_eq!(printed("%3c|%-6.3s|", &[&65u32.to_le_bytes(), &7u32.to_le_bytes()]), "  A|wor   |");
    }

    #[test]
    fn vectors_are_packed_at_their_own_width() {
        assert_eq!(printed("%v3hhd", &[&[1, 2, 0xff, 0]]), "1,2,-1");
        assert_eq!(printed("%.1v2hf", &[&[0, 0x3c, 0, 0xc0]]), "1.0,-2.0");
    }

    #[test]
    fn nonsense_is_printed_as_it_stands() {
        assert_eq!(printed("%n %d %", &[]), "%n %d %");
        assert_eq!(format(&[9, 0, 0, 0, 5, 0, 0, 0], &[]), b"");
    }
}
