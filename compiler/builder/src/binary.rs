//! Program binaries: `MAGIC`, a little-endian 32-bit version, the BLAKE3 hash of the rest, and the encoded
//! [`Contents`], deflated from version 2 on. A stored binary must open in every later release; `tests/fixtures` holds some.

use std::borrow::Cow;
use std::sync::Arc;

use kernel_interface::{Executable, Target};
use miniz_oxide::{deflate, inflate};
use serde::{Deserialize, Serialize};
use toolchain::{Error, ErrorKind, Header, tools};

use crate::cached::CODE_VERSION;
use crate::compiler::Unit;
use crate::{Input, Lowered, MAX_SOURCE_BYTES, Recipe, compatible, consistent, encoding, vetting};

const MAGIC: &[u8; 8] = b"vulcl\0\r\n";
const VERSION: u32 = 2;
/// The quickest, which already saves three quarters.
const DEFLATE_LEVEL: u8 = 1;
/// Both deflated and inflated.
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
    #[serde(default)]
    recipe: Option<Arc<Recipe>>,
    #[serde(skip)]
    is_built_here: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Object {
    pub origin: Origin,
    /// What `origin` compiled to, with its included files as they were then. Only the release that wrote it
    /// reads it; others compile `origin` again.
    compiled: Option<Compiled>,
    #[serde(skip)]
    pub is_compiled_here: bool,
}

#[derive(Serialize, Deserialize)]
struct Compiled {
    code_version: String,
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

    pub fn is_il(&self) -> bool {
        matches!(self.input, Input::Il { .. })
    }
}

impl Object {
    pub fn new(origin: Origin, unit: &Unit) -> Self {
        let compiled = Compiled { code_version: CODE_VERSION.into(), unit: encoding::encode(unit) };
        Self { origin, compiled: Some(compiled), is_compiled_here: true }
    }

    pub fn without_code(origin: Origin) -> Self {
        Self { origin, compiled: None, is_compiled_here: false }
    }

    pub fn unit(&self) -> Option<Unit> {
        let compiled = self.compiled.as_ref().filter(|compiled| compiled.code_version == CODE_VERSION)?;
        encoding::decode(&compiled.unit).ok()
    }
}

impl Binary {
    pub(crate) fn new(
        kind: BinaryKind,
        objects: Vec<Arc<Object>>,
        lowered: Option<Lowered>,
        target: &Target,
    ) -> Self {
        let (executable, recipe) = lowered.unzip();
        Self(Arc::new(Contents {
            kind,
            target: target.clone(),
            objects,
            executable,
            recipe: recipe.flatten(),
            is_built_here: true,
        }))
    }

    pub fn kind(&self) -> BinaryKind {
        self.0.kind
    }

    pub fn executable(&self) -> Option<&Arc<Executable>> {
        self.0.executable.as_ref()
    }

    pub fn recipe(&self, target: &Target) -> Option<&Arc<Recipe>> {
        self.0.recipe.as_ref().filter(|recipe| recipe.suits(target))
    }

    pub(crate) fn target(&self) -> &Target {
        &self.0.target
    }

    pub(crate) fn objects(&self) -> &[Arc<Object>] {
        &self.0.objects
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let contents = deflate::compress_to_vec(&encoding::encode(&*self.0), DEFLATE_LEVEL);
        let checksum = blake3::hash(&contents);
        if self.0.is_built_here && self.0.executable.is_some() {
            vetting::remember(&checksum);
        }
        [&MAGIC[..], &VERSION.to_le_bytes(), checksum.as_bytes(), &contents].concat()
    }

    /// Opens a binary for a device. Needs no compiler.
    pub fn from_bytes(bytes: &[u8], target: &Target) -> Result<Self, Error> {
        let (binary, checksum) = Self::read(bytes)?;
        if let Some(what) = compatible::difference(&binary.0.target, target) {
            return Err(invalid(format!("was made for another kind of device: this one differs in {what}")));
        }
        if let Some(executable) = binary.executable().filter(|_| !vetting::is_remembered(&checksum)) {
            vetting::validate(executable, "the maker of the program binary", target)
                .map_err(|error| Error { kind: ErrorKind::InvalidBinary, ..error })?;
            if tools::spirv_val().is_ok() {
                vetting::remember(&checksum);
            }
        }
        Ok(binary)
    }

    /// Opens a binary whatever it was made for, and says what that is. Its shaders are not validated.
    pub fn inspect(bytes: &[u8]) -> Result<(Self, Target), Error> {
        let (binary, _) = Self::read(bytes)?;
        let target = binary.0.target.clone();
        Ok((binary, target))
    }

    /// Also gives the checksum.
    fn read(bytes: &[u8]) -> Result<(Self, blake3::Hash), Error> {
        if bytes.len() > MAX_BYTES {
            return Err(invalid(format!("is longer than the limit of {MAX_BYTES} bytes")));
        }
        let damaged = || invalid("is damaged or cut short");
        let rest = bytes.strip_prefix(MAGIC).ok_or_else(|| invalid("was not made by vulcl"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(*version);
        if !(1..=VERSION).contains(&version) {
            return Err(invalid(format!(
                "has format version {version}, and this release reads 1 to {VERSION}"
            )));
        }
        let (checksum, contents) = rest.split_first_chunk::<{ blake3::OUT_LEN }>().ok_or_else(damaged)?;
        if blake3::hash(contents) != *checksum {
            return Err(damaged());
        }
        let contents = match version {
            1 => Cow::Borrowed(contents),
            _ => inflate::decompress_to_vec_with_limit(contents, MAX_BYTES)
                .map_err(|error| invalid(format!("cannot be inflated within {MAX_BYTES} bytes: {error}")))?
                .into(),
        };
        let contents: Contents =
            encoding::decode(&contents).map_err(|error| invalid(format!("cannot be read: {error}")))?;
        if (contents.kind == BinaryKind::Executable) != contents.executable.is_some() {
            return Err(damaged());
        }
        if !contents.executable.iter().all(|executable| consistent::executable(executable, &contents.target))
        {
            return Err(invalid("has parts that do not fit each other"));
        }
        Ok((Self(Arc::new(contents)), (*checksum).into()))
    }
}

fn invalid(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidBinary, format!("the program binary {what}"))
}
