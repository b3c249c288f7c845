//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

mod hints;
mod words;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use crate::{Error, ErrorKind};

const MAX_BYTES: usize = 1 << 20;

/// Which call the options were given to. A build takes those of a compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compile,
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standard {
    Cl10,
    Cl11,
    #[default]
    Cl12,
    Cl20,
    Cl30,
    Cl31,
    /// C++ for OpenCL.
    Cxx10,
    Cxx2021,
}

impl Standard {
    const NAMES: [(Self, &str); 9] = [
        (Self::Cl10, "CL1.0"),
        (Self::Cl11, "CL1.1"),
        (Self::Cl12, "CL1.2"),
        (Self::Cl20, "CL2.0"),
        (Self::Cl30, "CL3.0"),
        (Self::Cl31, "CL3.1"),
        (Self::Cxx10, "CLC++1.0"),
        (Self::Cxx2021, "CLC++2021"),
        // The version that the device reports.
        (Self::Cxx10, "CLC++"),
    ];

    /// As `-cl-std=` spells it.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn is_cxx(self) -> bool {
        self >= Self::Cxx10
    }

    /// Whether the `__opencl_c_*` macros say what the device has.
    pub fn has_optional_features(self) -> bool {
        matches!(self, Self::Cl30 | Self::Cl31 | Self::Cxx2021)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Macro {
    /// `name` includes the parameter list, if there is one.
    Define {
        name: Vec<u8>,
        body: Vec<u8>,
    },
    Undefine {
        name: Vec<u8>,
    },
}

/// Options that imply others have set them: `fast_relaxed_math` comes with `unsafe_math`, and so on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub macros: Vec<Macro>,
    pub include_dirs: Vec<PathBuf>,
    pub standard: Standard,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub opt_disable: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    pub uniform_work_group_size: bool,
    /// Partial groups are allowed under OpenCL C 1.x too.
    pub non_uniform_work_group_size: bool,
    pub no_contraction: bool,
    /// Clang's `-W` options.
    pub warnings: Vec<String>,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    pub create_library: bool,
}

impl Options {
    pub fn parse(text: &[u8], stage: Stage) -> Result<Self, Error> {
        if text.len() > MAX_BYTES {
            return Err(invalid(format!("the options are longer than {MAX_BYTES} bytes")));
        }
        let words = words::split(text).ok_or_else(|| invalid("a quote in the options is not closed"))?;
        let mut words = words.into_iter().peekable();
        let mut options = Self::default();
        let mut enable_link_options = false;
        while let Some(word) = words.next() {
            match (word.as_slice(), stage) {
                (b"", _) => {}
                // A program has pasted in an empty path, and the next word is an option of its own.
                (b"-I", _) if words.peek().is_none_or(|next| next.starts_with(b"-")) => {}
                // Programs give the linker the compiler's options too. These then have nothing to act on.
                ([b'-', letter @ (b'D' | b'U' | b'I'), joined @ ..], _) => {
                    let value = if joined.is_empty() { words.next() } else { Some(joined.to_vec()) };
                    let value =
                        value.ok_or_else(|| invalid(format!("-{} needs a value", *letter as char)))?;
                    options.add_value(*letter, value)?;
                }
                (b"-create-library", Stage::Link) => options.create_library = true,
                (b"-enable-link-options", Stage::Link) => enable_link_options = true,
                (b"-x", _) if words.next_if(|language| language == b"clc++").is_some() => {
                    options.standard = Standard::Cxx10
                }
                _ if hints::takes_next_word(&word) && words.next().is_some() => {}
                _ => options.add_flag(&String::from_utf8_lossy(&word))?,
            }
        }
        if enable_link_options && !options.create_library {
            return Err(invalid("-enable-link-options needs -create-library"));
        }
        options.unsafe_math |= options.fast_relaxed_math;
        options.finite_math_only |= options.fast_relaxed_math;
        options.no_signed_zeros |= options.unsafe_math;
        options.mad_enable |= options.unsafe_math;
        Ok(options)
    }

    /// Whether the local size of this unit's kernels must divide the global size.
    pub fn uniform_groups_only(&self) -> bool {
        self.uniform_work_group_size || (self.standard < Standard::Cl20 && !self.non_uniform_work_group_size)
    }

    /// `-D` and `-U` as preprocessor lines, to go before the source.
    pub fn macro_directives(&self) -> Vec<u8> {
        // The empty comment keeps a body's last backslash from joining the next line.
        let lines = self.macros.iter().map(|entry| match entry {
            Macro::Define { name, body } => [b"#define ", &name[..], b" ", body, b" /**/\n"].concat(),
            Macro::Undefine { name } => [b"#undef ", &name[..], b" /**/\n"].concat(),
        });
        lines.flatten().collect()
    }

    fn add_value(&mut self, letter: u8, mut value: Vec<u8>) -> Result<(), Error> {
        if letter == b'I' {
            self.include_dirs.extend((!value.is_empty()).then(|| OsString::from_vec(value).into()));
            return Ok(());
        }
        if !value.first().is_some_and(|&first| first.is_ascii_alphabetic() || b"_$".contains(&first)) {
            let value = String::from_utf8_lossy(&value);
            return Err(invalid(format!("-{} needs a macro name, not '{value}'", letter as char)));
        }
        value.iter_mut().filter(|byte| matches!(byte, b'\r' | b'\n')).for_each(|byte| *byte = b' ');
        self.macros.push(match (letter, memchr::memchr(b'=', &value)) {
            (b'U', _) => Macro::Undefine { name: value },
            (_, Some(at)) => Macro::Define { name: value[..at].to_vec(), body: value[at + 1..].to_vec() },
            (_, None) => Macro::Define { name: value, body: b"1".to_vec() },
        });
        Ok(())
    }

    fn add_flag(&mut self, word: &str) -> Result<(), Error> {
        if let Some(name) = word.strip_prefix("-cl-std=") {
            let known = Standard::NAMES
                .into_iter()
                .find(|known| known.1.eq_ignore_ascii_case(name))
                .map(|known| known.0);
            self.standard = known.ok_or_else(|| invalid(format!("'{word}' names no OpenCL C version")))?;
            return Ok(());
        }
        *match word {
            "-cl-single-precision-constant" => &mut self.single_precision_constant,
            "-cl-denorms-are-zero" => &mut self.denorms_are_zero,
            "-cl-fp32-correctly-rounded-divide-sqrt" => &mut self.correctly_rounded_divide_sqrt,
            "-cl-opt-disable" => &mut self.opt_disable,
            "-cl-mad-enable" => &mut self.mad_enable,
            // The specification spells the linker's option with an e.
            "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => &mut self.no_signed_zeros,
            "-cl-unsafe-math-optimizations" => &mut self.unsafe_math,
            "-cl-finite-math-only" => &mut self.finite_math_only,
            "-cl-fast-relaxed-math" | "-ffast-math" => &mut self.fast_relaxed_math,
            "-cl-uniform-work-group-size" => &mut self.uniform_work_group_size,
            "-w" => &mut self.no_warnings,
            "-Werror" => &mut self.warnings_are_errors,
            "-cl-arm-non-uniform-work-group-size" => &mut self.non_uniform_work_group_size,
            "-ffp-contract=off" => &mut self.no_contraction,
            _ if hints::is_warning(word) => {
                self.warnings.push(word.into());
                return Ok(());
            }
            _ if hints::is_hint(word) => return Ok(()),
            _ => return Err(invalid(format!("unknown option '{word}'"))),
        } = true;
        Ok(())
    }
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidOptions, cause)
}
