use serde::Serialize;
use serde::de::DeserializeOwned;
use toolchain::{Error, Key, cache};

use crate::encoding;

/// Changes with any edit to the compilers' source.
pub const CODE_VERSION: &str = env!("CODE_VERSION");

/// The value stored under `key`, or else the one that `make` gives.
///
/// That is stored only if `key_now` still gives the same key: an included file may have been edited meanwhile.
pub fn cached<T: Serialize + DeserializeOwned>(
    key: Option<&Key>,
    key_now: impl FnOnce() -> Option<Key>,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let versioned = |key: Key| key.and(CODE_VERSION).bytes();
    let Some(key) = key.cloned().map(versioned) else { return make() };
    if let Some(value) = cache::load(&key).and_then(|bytes| encoding::decode(&bytes).ok()) {
        log::info!("the build was found in the cache");
        return Ok(value);
    }
    let value = make()?;
    if key_now().map(versioned) == Some(key) {
        cache::store(&key, &encoding::encode(&value));
    }
    Ok(value)
}
