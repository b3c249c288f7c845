//! One `%` conversion of OpenCL C's printf: `%[flags][width][.precision][vector][length]letter`.

use std::ffi::CString;

/// Wider fields and longer precisions are cut to this.
const WIDEST_FIELD: usize = 4096;

pub struct Conversion<'a> {
    flags: &'a [u8],
    width: usize,
    precision: Option<usize>,
    lanes: Option<usize>,
    /// The size that the length modifier gives.
    bytes: Option<usize>,
    letter: u8,
}

fn take_while<'a>(text: &mut &'a [u8], is_wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| is_wanted(byte)).count());
    taken
}

fn number(text: &mut &[u8]) -> usize {
    take_while(text, u8::is_ascii_digit)
        .iter()
        .fold(0, |value, digit| (value * 10 + usize::from(digit - b'0')).min(WIDEST_FIELD))
}

fn number_after(mark: &[u8], text: &mut &[u8]) -> Option<usize> {
    *text = text.strip_prefix(mark)?;
    Some(number(text))
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`, and returns the rest too.
    pub fn parse(mut text: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let flags = take_while(&mut text, |byte| b"-+ #0".contains(byte));
        let width = number(&mut text);
        let precision = number_after(b".", &mut text);
        let lanes = number_after(b"v", &mut text);
        let bytes = match take_while(&mut text, |byte| b"hlzt".contains(byte)) {
            b"" => None,
            b"hh" => Some(1),
            b"h" => Some(2),
            b"hl" => Some(4),
            b"l" | b"ll" | b"z" | b"t" => Some(8),
            _ => return None,
        };
        let (&letter, rest) = text.split_first()?;
        let is_valid =
            b"diouxXfFeEgGaAcsp".contains(&letter) && matches!(lanes, None | Some(2 | 3 | 4 | 8 | 16));
        is_valid.then_some((Self { flags, width, precision, lanes, bytes, letter }, rest))
    }

    pub fn print<'s>(&self, argument: &[u8], literal: impl FnOnce() -> Option<&'s [u8]>, text: &mut Vec<u8>) {
        match (self.letter, self.lanes) {
            (b's', _) => {
                let literal =
                    literal().unwrap_or(b"(null)").split(|&byte| byte == 0).next().unwrap_or_default();
                self.pad(&literal[..literal.len().min(self.precision.unwrap_or(usize::MAX))], text);
            }
            (b'c', _) => self.pad(&argument[..argument.len().min(1)], text),
            (_, None) => self.print_number(argument, text),
            (_, Some(lanes)) => {
                let lane_bytes = self.bytes.unwrap_or(argument.len() / lanes).max(1);
                for (index, lane) in argument.chunks_exact(lane_bytes).take(lanes).enumerate() {
                    text.extend((index > 0).then_some(b','));
                    self.print_number(lane, text);
                }
            }
        }
    }

    fn pad(&self, field: &[u8], text: &mut Vec<u8>) {
        let padding = vec![b' '; self.width.saturating_sub(field.len())];
        text.extend(
            if self.flags.contains(&b'-') { [field, &padding] } else { [&padding[..], field] }.concat(),
        );
    }

    fn print_number(&self, value: &[u8], text: &mut Vec<u8>) {
        let mut bits = [0; 8];
        let size = value.len().min(8);
        bits[..size].copy_from_slice(&value[..size]);
        let bits = u64::from_le_bytes(bits);
        let unused =
            64 - 8 * self.bytes.unwrap_or(if self.lanes.is_some() { 8 } else { 4 }).min(size).max(1) as u32;
        let number = match self.letter {
            b'p' => return self.pad(format!("{bits:#x}").as_bytes(), text),
            b'd' | b'i' => Number::Integer(((bits << unused) as i64 >> unused) as u64),
            b'o' | b'u' | b'x' | b'X' => Number::Integer(bits << unused >> unused),
            _ => Number::Float(match size {
                2 => half::f16::from_bits(bits as u16).into(),
                4 => f32::from_bits(bits as u32).into(),
                _ => f64::from_bits(bits),
            }),
        };
        self.print_with_c(number, text);
    }

    fn print_with_c(&self, number: Number, text: &mut Vec<u8>) {
        let length: &[u8] = if matches!(number, Number::Integer(_)) { b"ll" } else { b"" };
        let format =
            CString::new([b"%", self.flags, b"*.*", length, &[self.letter]].concat()).unwrap_or_default();
        let (width, precision) =
            (self.width as libc::c_int, self.precision.map_or(-1, |digits| digits as libc::c_int));
        // The largest double has 309 digits before its point.
        let mut field = vec![0u8; self.width.max(self.precision.unwrap_or(0) + 320) + 1];
        let (out, room) = (field.as_mut_ptr().cast(), field.len());
        // SAFETY: the format holds one conversion, made of checked letters, and the arguments have its types.
        let written = in_c_locale(|| unsafe {
            match number {
                Number::Integer(value) => libc::snprintf(out, room, format.as_ptr(), width, precision, value),
                Number::Float(value) => libc::snprintf(out, room, format.as_ptr(), width, precision, value),
            }
        });
        text.extend(&field[..usize::try_from(written).unwrap_or(0).min(room - 1)]);
    }
}

/// The host's locale may have another decimal point.
fn in_c_locale<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the locale is this thread's only during `work`, and is freed after it. A null one changes nothing.
    unsafe {
        let plain = libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), std::ptr::null_mut());
        let hosts = libc::uselocale(plain);
        let result = work();
        libc::uselocale(hosts);
        if !plain.is_null() {
            libc::freelocale(plain);
        }
        result
    }
}

#[derive(Clone, Copy)]
enum Number {
    Integer(u64),
    Float(f64),
}
