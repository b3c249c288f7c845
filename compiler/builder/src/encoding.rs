//! MessagePack, with fields and variants by name, so that stored values outlive changes to their types:
//! fields may be reordered or dropped, variants added, and fields added with `#[serde(default)]`.

use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_DEPTH: usize = 32;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("derived serialisers cannot fail on a vector")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, rmp_serde::decode::Error> {
    let mut decoder = rmp_serde::Deserializer::from_read_ref(bytes);
    decoder.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut decoder)
}
