//! What a built program keeps so that its kernels can be lowered again, for the launches that they then get.

use std::sync::OnceLock;

use clang_bridge::{Linked, Special};
use kernel_interface::{Executable, Facts, Language, Target};
use serde::{Deserialize, Serialize};
use toolchain::{Error, Key, cache};

use crate::cached::CODE_VERSION;
use crate::{encoding, vetting};

/// A larger program would take too long to read again, and too much room in its binary.
const MOST_BYTES: usize = 4 << 20;
/// The special shaders of one kernel that the cache keeps.
const MOST_KEPT: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Recipe {
    /// Another release, or another device, might not give the general shader's results.
    #[serde(with = "serde_bytes")]
    made_by: Vec<u8>,
    #[serde(with = "serde_bytes")]
    linked: Vec<u8>,
    #[serde(skip)]
    digest: OnceLock<blake3::Hash>,
}

fn maker(target: &Target) -> [u8; 32] {
    // Only the front end minds the language, which depends on the tools that are installed.
    Key::of((CODE_VERSION, Target { language: Language::default(), ..target.clone() })).bytes()
}

impl Recipe {
    pub(crate) fn new(linked: &Linked, target: &Target) -> Option<Self> {
        let linked = encoding::encode(linked);
        (linked.len() <= MOST_BYTES).then(|| Self {
            made_by: maker(target).into(),
            linked,
            digest: OnceLock::new(),
        })
    }

    pub(crate) fn suits(&self, target: &Target) -> bool {
        self.made_by == maker(target)
    }

    fn key(&self, kernel: usize) -> [u8; 32] {
        let digest = self.digest.get_or_init(|| blake3::hash(&self.linked));
        Key::of(("special shaders", &self.made_by, digest.as_bytes(), kernel)).bytes()
    }

    /// What earlier processes made for the kernel with this index, the newest first.
    pub fn kept(&self, kernel: usize) -> Vec<Special> {
        cache::load(&self.key(kernel)).and_then(|bytes| encoding::decode(&bytes).ok()).unwrap_or_default()
    }

    pub fn specialise(&self, kernel: usize, facts: &Facts, target: &Target) -> Result<Special, Error> {
        let linked = encoding::decode(&self.linked).map_err(Error::failed)?;
        let special = clang_bridge::specialise(&linked, kernel, facts, target)?;
        // The recipe may have come in a program binary.
        let shaders = Executable { shaders: vec![special.shader.clone()], ..Executable::default() };
        vetting::validate(&shaders, "the native compiler", target).map(|()| special)
    }

    pub fn keep(&self, kernel: usize, special: Special) {
        let others = self.kept(kernel).into_iter().filter(|other| other.facts != special.facts);
        let others: Vec<Special> = others.take(MOST_KEPT - 1).collect();
        cache::store(&self.key(kernel), &encoding::encode(&[vec![special], others].concat()));
    }
}
