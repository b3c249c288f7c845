//! Program binaries: `MAGIC`, a little-endian 32-bit version, the BLAKE3 hash of the rest, and the encoded
//! [`Contents`]. A stored binary must open in every later release; `tests/fixtures` holds some.

use std::sync::Arc;

use kernel_interface::{Executable, Target};
use serde::{Deserialize, Serialize};
use toolchain::{Error, ErrorKind, Header};

use crate::cached::CODE_VERSION;
use crate::compiler::Unit;
use crate::{Input, MAX_SOURCE_BYTES, compatible, consistent, encoding};

const MAGIC: &[u8; 8] = b"vulcl\0\r\n";
const VERSION: u32 = 1;
const MAX_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryKind {
    Object,
    Library,
    Executable,
}

#[derive(Clone)]
pub struct Binary(Arc<Contents>);

#[derive(Serialize, Deserialize)]
struct Contents {
    kind: BinaryKind,
    target: Target,
    objects: Vec<Arc<Object>>,
    executable: Option<Arc<Executable>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Object {
    pub origin: Origin,
    /// What `origin` compiled to, with its included files as they were then. Only the release that wrote it
    /// reads it; others compile `origin` again.
    pub compiled: Option<Compiled>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Compiled {
    code_version: String,
    /// A list, with a unit for each compiler that has run.
    #[serde(with = "serde_bytes")]
    unit: Vec<u8>,
}

/// What the application passed in.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub input: Input,
    #[serde(with = "serde_bytes")]
    pub options: Vec<u8>,
    pub headers: Vec<Header>,
}

impl Origin {
    pub fn new(input: &Input, options: &[u8], headers: &[Header]) -> Result<Self, Error> {
        let (Input::Source(text) | Input::Il { module: text, .. }) = input;
        let bytes = text.len() + headers.iter().map(|header| header.text.len()).sum::<usize>();
        if bytes > MAX_SOURCE_BYTES {
            return Err(Error::failed(format!(
                "the program has {bytes} bytes, and the limit is {MAX_SOURCE_BYTES}"
            )));
        }
        Ok(Self { input: input.clone(), options: options.to_vec(), headers: headers.to_vec() })
    }
}

impl Object {
    pub fn new(origin: Origin, units: &[Unit]) -> Self {
        Self {
            origin,
            compiled: Some(Compiled { code_version: CODE_VERSION.into(), unit: encoding::encode(&units) }),
        }
    }

    pub fn units(&self) -> Vec<Unit> {
        let compiled = self.compiled.as_ref().filter(|compiled| compiled.code_version == CODE_VERSION);
        compiled.and_then(|compiled| encoding::decode(&compiled.unit).ok()).unwrap_or_default()
    }
}

impl Binary {
    pub(crate) fn new(
        kind: BinaryKind,
        objects: Vec<Arc<Object>>,
        executable: Option<Arc<Executable>>,
        target: &Target,
    ) -> Self {
        Self(Arc::new(Contents { kind, target: target.clone(), objects, executable }))
    }

    pub fn kind(&self) -> BinaryKind {
        self.0.kind
    }

    pub fn executable(&self) -> Option<&Arc<Executable>> {
        self.0.executable.as_ref()
    }

    pub(crate) fn objects(&self) -> &[Arc<Object>] {
        &self.0.objects
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let contents = encoding::encode(&*self.0);
        [&MAGIC[..], &VERSION.to_le_bytes(), blake3::hash(&contents).as_bytes(), &contents].concat()
    }

    /// Opens a binary for a device. Needs no compiler.
    pub fn from_bytes(bytes: &[u8], target: &Target) -> Result<Self, Error> {
        let (binary, made_for) = Self::inspect(bytes)?;
        match compatible::difference(&made_for, target) {
            Some(what) => {
                Err(invalid(format!("was made for another kind of device: this one differs in {what}")))
            }
            None => Ok(binary),
        }
    }

    /// Opens a binary whatever it was made for, and says what that is.
    pub fn inspect(bytes: &[u8]) -> Result<(Self, Target), Error> {
        if bytes.len() > MAX_BYTES {
            return Err(invalid(format!("is longer than the limit of {MAX_BYTES} bytes")));
        }
        let damaged = || invalid("is damaged or cut short");
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| invalid("was not made by vulcl"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(invalid(format!("has format version {version}, and this release reads {VERSION}")));
        }
        let (checksum, contents) = rest.split_first_chunk::<{ blake3::OUT_LEN }>().ok_or_else(damaged)?;
        if blake3::hash(contents) != *checksum {
            return Err(damaged());
        }
        let contents: Contents =
            encoding::decode(contents).map_err(|error| invalid(format!("cannot be read: {error}")))?;
        if (contents.kind == BinaryKind::Executable) != contents.executable.is_some() {
            return Err(damaged());
        }
        let target = contents.target.clone();
        if !contents
            .executable
            .iter()
            .all(|executable| consistent::executable(executable, target.max_push_constant_bytes))
        {
            return Err(invalid("has parts that do not fit each other"));
        }
        Ok((Self(Arc::new(contents)), target))
    }
}

fn invalid(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidBinary, format!("the program binary {what}"))
}
