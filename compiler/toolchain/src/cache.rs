//! The disk cache: one file for each key, private to the user and bounded in size.
//!
//! A file appears by rename and starts with a hash of its key and contents, so a reader gets the whole value
//! or none. Nothing is locked. Failures are logged, and count as misses.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Grows by a byte for each block stored. Appending is atomic, so its length is a shared count that spares
/// a store from listing the folder.
const TALLY: &str = "tally";
const BLOCK_BYTES: u64 = 4096;
const PARTIAL_PREFIX: &str = "partial-";
/// A hit marks its file as recently used at most this often.
const TOUCH_AFTER: Duration = Duration::from_secs(600);

pub fn load(key: &[u8]) -> Option<Vec<u8>> {
    Cache::from_settings()?.load(key)
}

pub fn store(key: &[u8], value: &[u8]) {
    if let Some(cache) = Cache::from_settings() {
        cache.store(key, value);
    }
}

/// The number of entries, and their bytes.
pub fn usage() -> io::Result<(u64, u64)> {
    let entries = Cache::at_settings_folder().map_or(Ok(Vec::new()), |cache| cache.entries())?;
    Ok((entries.len() as u64, entries.iter().map(|entry| entry.bytes).sum()))
}

/// Removes the cache's own files and no others.
pub fn clear() -> io::Result<()> {
    Cache::at_settings_folder().map_or(Ok(()), |cache| cache.shrink_to(0).map(drop))
}

pub struct Cache {
    folder: PathBuf,
    limit_blocks: u64,
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

impl Cache {
    pub fn new(folder: &Path, limit_bytes: u64) -> Self {
        Self { folder: folder.join("entries"), limit_blocks: limit_bytes / BLOCK_BYTES }
    }

    fn at_settings_folder() -> Option<Self> {
        let settings = settings::get();
        Some(Self::new(settings.cache_dir.as_ref()?, settings.cache_mb.saturating_mul(1 << 20)))
    }

    fn from_settings() -> Option<Self> {
        Self::at_settings_folder().filter(|cache| cache.limit_blocks > 0)
    }

    pub fn load(&self, key: &[u8]) -> Option<Vec<u8>> {
        let failure = |error: &io::Error| {
            if error.kind() != io::ErrorKind::NotFound {
                log::info!("the cache in {} was not read: {error}", self.folder.display());
            }
        };
        self.read(&blake3::hash(key)).inspect_err(failure).ok()
    }

    pub fn store(&self, key: &[u8], value: &[u8]) {
        if let Err(error) = self.write(&blake3::hash(key), value) {
            log::info!("the cache in {} was not written: {error}", self.folder.display());
        }
    }

    fn path(&self, name: &blake3::Hash) -> PathBuf {
        self.folder.join(name.to_hex().as_str())
    }

    /// Whoever can write to the cache can run code on the device as this user.
    fn check_private(&self) -> io::Result<()> {
        let folder = self.folder.metadata()?;
        if folder.uid() != rustix::process::geteuid().as_raw() || folder.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
        Ok(())
    }

    fn read(&self, name: &blake3::Hash) -> io::Result<Vec<u8>> {
        self.check_private()?;
        let mut file = File::open(self.path(name))?;
        let (mut checksum, mut value) = ([0; blake3::OUT_LEN], Vec::new());
        file.read_exact(&mut checksum)?;
        file.read_to_end(&mut value)?;
        if blake3::keyed_hash(name.as_bytes(), &value) != checksum {
            return Err(io::Error::other(format!("entry {name} is damaged")));
        }
        if file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > TOUCH_AFTER) {
            // A read-only cache still serves.
            _ = file.set_modified(SystemTime::now());
        }
        Ok(value)
    }

    fn write(&self, name: &blake3::Hash, value: &[u8]) -> io::Result<()> {
        let size = blocks((blake3::OUT_LEN + value.len()) as u64);
        if size > self.limit_blocks / 2 {
            return Err(io::Error::other("the entry would take more than half of it"));
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        self.check_private()?;
        // Counted first, so that a file left by a killed process is counted too.
        let mut tally =
            OpenOptions::new().append(true).create(true).mode(0o600).open(self.folder.join(TALLY))?;
        let counted = tally.metadata()?.len();
        if counted == 0 || counted + size > self.limit_blocks {
            tally.set_len(self.shrink_to((self.limit_blocks - size) / 4 * 3)?)?;
        }
        tally.write_all(&vec![0; size as usize])?;

        let mut file = tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempfile_in(&self.folder)?;
        file.write_all(blake3::keyed_hash(name.as_bytes(), value).as_bytes())?;
        file.write_all(value)?;
        file.persist(self.path(name))?;
        Ok(())
    }

    fn entries(&self) -> io::Result<Vec<Entry>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let entry = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let ours = name.starts_with(PARTIAL_PREFIX) || blake3::Hash::from_hex(name).is_ok();
            let data = file.metadata().ok().filter(|data| ours && data.is_file())?;
            Some(Entry { path: file.path(), bytes: data.len(), used: data.modified().ok()? })
        };
        Ok(listing.flatten().filter_map(entry).collect())
    }

    /// Removes the least recently used entries, and returns the blocks that remain.
    fn shrink_to(&self, goal_blocks: u64) -> io::Result<u64> {
        let mut entries = self.entries()?;
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.used));
        let mut total: u64 = entries.iter().map(|entry| blocks(entry.bytes)).sum();
        while let Some(oldest) = entries.pop().filter(|_| total > goal_blocks) {
            match fs::remove_file(&oldest.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => total -= blocks(oldest.bytes),
            }
        }
        Ok(total)
    }
}

fn blocks(bytes: u64) -> u64 {
    bytes.div_ceil(BLOCK_BYTES).max(1)
}
