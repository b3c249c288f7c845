//! `vulcl cache`.

use indicatif::HumanBytes;
use toolchain::cache;

use crate::error::{AtPath, Error, Result};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Request {
    Size,
    Clear,
}

pub fn cache(request: Request) -> Result<()> {
    let settings = settings::get();
    let folder = settings.cache_dir.as_ref().ok_or(Error::NoHome("VULCL_CACHE_DIR"))?;
    let (entries, bytes) = cache::usage().at(folder)?;
    let (size, limit) = (HumanBytes(bytes), HumanBytes(settings.cache_mb.saturating_mul(1 << 20)));
    if request == Request::Clear {
        cache::clear().at(folder)?;
        println!("removed {entries} entries, {size}, from {}", folder.display());
    } else {
        println!("{entries} entries, {size} of at most {limit}, in {}", folder.display());
    }
    Ok(())
}
