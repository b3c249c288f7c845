//! The private folder in which one build keeps its files.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::process::{self, Limits};
use crate::{Error, orphans};

const PREFIX: &str = "vulcl-";

/// How far up `../` may lead from a source before it leaves the scratch folder.
const MAX_DEPTH: usize = 32;

/// A header that was passed to `clCompileProgram`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Header {
    #[serde(with = "serde_bytes")]
    pub name: Vec<u8>,
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
}

/// Removed when dropped, unless `VULCL_DUMP_DIR` asks to keep it.
pub struct Scratch {
    /// Closed first: NFS cannot remove a folder that has an open file.
    _claim: Option<fs::File>,
    folder: TempDir,
}

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        let dump = settings::get().dump_dir.as_ref();
        let parent = dump.cloned().unwrap_or_else(std::env::temp_dir);
        static SWEPT: Once = Once::new();
        SWEPT.call_once(|| orphans::remove(&parent, PREFIX));
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(fs::Permissions::from_mode(0o700)).disable_cleanup(dump.is_some());
        let folder = dump.map_or(Ok(()), fs::create_dir_all).and_then(|()| builder.tempdir_in(&parent));
        let folder =
            folder.map_err(|error| Error::failed(format!("cannot make a temporary folder: {error}")))?;
        let _claim = if dump.is_none() { orphans::claim(folder.path()).ok() } else { None };
        Ok(Self { _claim, folder })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.path(name);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, bytes));
        written.map_err(|error| Error::failed(format!("cannot write {}: {error}", path.display())))?;
        Ok(path)
    }

    /// Writes a source with its headers beside it, and returns its path. Search its folder first.
    ///
    /// The file starts with `preamble`, yet messages count lines from the start of `source`.
    pub fn write_source(&self, preamble: &[u8], source: &[u8], headers: &[Header]) -> Result<PathBuf, Error> {
        let texts = headers.iter().flat_map(|header| [&header.name[..], &header.text]).chain([source]);
        let depth = texts.map(|text| memchr::memmem::find_iter(text, b"../").count()).sum::<usize>();
        let folder: PathBuf = std::iter::repeat_n("s", 1 + depth.min(MAX_DEPTH)).collect();
        // The first header of a name counts.
        for header in headers.iter().rev() {
            let name = Path::new(OsStr::from_bytes(&header.name));
            let climbs = name.components().filter(|part| *part == Component::ParentDir).count();
            if name.is_absolute() || name.file_name().is_none() || climbs > MAX_DEPTH {
                return Err(Error::failed(format!("the header name {name:?} is not a relative file name")));
            }
            self.write(folder.join(name), &header.text)?;
        }
        let source = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
        let text = [preamble, b"\n#line 1 \"<source>\"\n", source, b"\n"].concat();
        // No program includes a file with the folder's random name.
        let name = self.folder.path().file_name().unwrap_or_default();
        self.write(folder.join(name).with_extension("cl"), &text)
    }

    /// Runs a tool that writes the file `output`, and returns that file and the tool's messages.
    pub fn produce(&self, tool: &str, command: Command, output: &Path) -> Result<(Vec<u8>, String), Error> {
        self.produce_within(tool, command, output, Limits::from_settings(), || Ok(()))
    }

    /// `if_slow` is that of [`process::run_watched`].
    pub fn produce_within(
        &self,
        tool: &str,
        command: Command,
        output: &Path,
        limits: Limits,
        if_slow: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(Vec<u8>, String), Error> {
        if settings::get().dump_dir.is_some() {
            self.write(output.with_added_extension("command"), format!("{command:?}\n").as_bytes())?;
        }
        let mut finished = process::run_watched(command, limits, if_slow)?;
        finished.messages = finished.messages.replace(&format!("{}/", self.path("s").display()), "");
        let messages = finished.check(tool)?;
        match fs::read(output) {
            Ok(bytes) => Ok((bytes, messages)),
            Err(_) => {
                Err(Error::failed(format!("{tool} failed or crashed: it wrote no output")).after(&messages))
            }
        }
    }
}
