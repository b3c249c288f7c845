use std::hash::{Hash, Hasher};

/// A cache key: a strong hash of everything that a result depends on.
#[derive(Clone, Default)]
pub struct Key(blake3::Hasher);

impl Key {
    pub fn of(value: impl Hash) -> Self {
        Self::default().and(value)
    }

    pub fn and(mut self, value: impl Hash) -> Self {
        value.hash(&mut self);
        self
    }

    pub fn bytes(&self) -> [u8; 32] {
        self.0.finalize().into()
    }
}

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.bytes().iter().take(8).fold(0, |word, &byte| word << 8 | u64::from(byte))
    }
}
