//! The ways to build a program, and the order in which they are tried.

use kernel_interface::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    /// Kernels reach buffers by device address, and not by descriptor.
    pub addresses: bool,
    /// Pointers to buffers become integers before clspv sees them.
    pub flat: bool,
    /// The program has generic pointers, which only clspv's own pointers can be.
    pub generic: bool,
}

impl Strategy {
    /// The best first.
    pub fn all(generic: bool, target: &Target) -> impl Iterator<Item = Self> {
        let has_addresses = target.addresses && target.address_bits == 64;
        [(true, !generic), (false, true), (false, false)]
            .into_iter()
            .map(move |(addresses, flat)| Self { addresses, flat, generic })
            .filter(move |it| (has_addresses || !it.addresses) && !(it.flat && generic))
    }

    /// Whether clspv sees buffer arguments, and gives them their descriptors.
    pub fn keeps_buffer_parameters(self) -> bool {
        !self.addresses && !self.flat
    }
}

impl std::fmt::Display for Strategy {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let pointers = if self.flat { "flat" } else { "typed" };
        write!(out, "{pointers} {}", if self.addresses { "addresses" } else { "descriptors" })
    }
}
