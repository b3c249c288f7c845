//! Runs one generated program on this process's driver. All programs take the same arguments.

use cl_client::{Context, Device, Enqueue, Kernel, Local, Queue, Range, Result};

/// A program's first line is this and its build options.
pub const OPTIONS_MARK: &str = "// options: ";
/// Not a whole number of sub-groups on any device.
pub const GROUP: usize = 12;
pub const ITEMS: usize = 2 * GROUP;
/// The room that each work-item has in each buffer.
pub const CELL_BYTES: usize = 64;

pub struct Session {
    queue: Queue,
    context: Context,
}

pub fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..16].into()
}

impl Session {
    pub fn open(device: Device) -> Result<Self> {
        let context = Context::new(&[device])?;
        Ok(Self { queue: context.queue(device, 0)?, context })
    }

    /// Gives a digest for each kernel, in the order of the source.
    pub fn run(&self, source: &str) -> Result<Vec<String>> {
        let options =
            source.lines().next().and_then(|line| line.split_once(OPTIONS_MARK)).map_or("", |line| line.1);
        let program = self.context.build(source, options)?;
        let names = source.split("kernel void ").skip(1).filter_map(|rest| rest.split('(').next());
        names.map(|name| self.launch(&program.kernel(name)?)).collect()
    }

    /// Gives a digest of the two buffers that hold the results.
    fn launch(&self, kernel: &Kernel) -> Result<String> {
        let mut noise = blake3::Hasher::new().finalize_xof();
        let mut buffer = || {
            let mut bytes = [0u8; ITEMS * CELL_BYTES];
            noise.fill(&mut bytes);
            self.context.buffer_from(&bytes)
        };
        let [out, checked, cells, input] = [buffer()?, buffer()?, buffer()?, buffer()?];
        let mut passed = [0u8; CELL_BYTES];
        noise.fill(&mut passed);
        kernel.with(&[&out, &checked, &cells, &input, &Local(GROUP * CELL_BYTES), &passed, &0u32])?;
        self.queue.launch(kernel, Range::new([ITEMS]).local([GROUP]))?;
        Ok(digest(&[self.queue.read_all::<u8>(&out)?, self.queue.read_all(&checked)?].concat()))
    }
}
