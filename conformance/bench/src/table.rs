//! The workloads, the rows that each measures, and their targets.

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::bare_vulkan::{self, Bare};
use crate::workloads::{
    Bench, builds, drawing, everyday, launches, memory, overlap, particles, programs, real_use, throughput,
};

/// What vulcl should reach.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// Its time over the peer's.
    TimeAtMost(f64),
    /// Its rate over the peer's.
    RateAtLeast(f64),
    /// Its own value.
    ValueAtMost(f64),
}

/// The target for each workload that bare Vulkan runs too.
pub const BARE_TARGET: Target = Target::TimeAtMost(1.5);

#[derive(Clone, Copy, Serialize)]
pub struct Row {
    pub title: &'static str,
    pub unit: &'static str,
    pub target: Target,
}

pub struct Workload {
    pub name: &'static str,
    pub group: &'static str,
    /// Gives a value for each row.
    pub run: fn(&Bench) -> Result<Vec<f64>>,
    pub rows: &'static [Row],
}

impl Workload {
    /// What earlier workloads left in a process would hide its growth, or what it does only once.
    pub fn needs_fresh_process(&self) -> bool {
        self.group == "memory" || self.name == "first-upload"
    }

    /// The same dispatches with no OpenCL.
    pub fn in_bare_vulkan(&self) -> Option<fn(&Bare) -> Result<f64>> {
        match self.name {
            "launch" => Some(bare_vulkan::one_launch),
            "dependent" => Some(bare_vulkan::dependent),
            "independent" => Some(bare_vulkan::independent),
            _ => None,
        }
    }
}

const EVERYDAY: Workload =
    Workload { name: "everyday", group: "kernels", run: everyday::each, rows: &everyday::ROWS };

macro_rules! workloads {
    ($($name:literal, $group:literal, $run:path { $($title:literal, $unit:literal, $kind:ident $bound:literal;)+ })+) => {
        const WORKLOADS: &[Workload] = &[$(Workload {
            name: $name,
            group: $group,
            run: $run,
            rows: &[$(Row { title: $title, unit: $unit, target: Target::$kind($bound) }),+],
        }),+, EVERYDAY];
    };
}

workloads! {
    "launch", "launches", launches::one_launch { "one launch, then finish", "µs", TimeAtMost 1.3; }
    "round-trip", "launches", launches::round_trip { "write 256 B, launch, blocking read", "µs", TimeAtMost 1.0; }
    "dependent", "launches", launches::dependent { "4,000 dependent launches, each", "µs", TimeAtMost 0.6; }
    "independent", "launches", launches::independent { "4,000 launches over 16 buffers, each", "µs", TimeAtMost 0.25; }
    "short-lived", "launches", launches::short_lived {
        "create 1 MiB, fill, launch, read, release", "µs", TimeAtMost 1.0;
    }
    "replay", "launches", launches::replay {
        "1,000 dependent launches, replayed", "µs", TimeAtMost 0.6;
        "the host's part of that", "µs", ValueAtMost 50.0;
    }
    "particles", "launches", particles::step { "a step of 10,000 particles", "µs", TimeAtMost 0.5; }
    "transfer", "throughput", throughput::transfer {
        "upload from malloc memory", "GB/s", RateAtLeast 4.0;
        "download to malloc memory", "GB/s", RateAtLeast 1.5;
    }
    "overlap", "throughput", overlap::upload_and_kernel {
        "an upload beside a kernel, over either alone", "×", ValueAtMost 1.3;
    }
    "triad", "throughput", throughput::triad { "triad with local size NULL", "GB/s", RateAtLeast 0.95; }
    "sgemm", "throughput", throughput::sgemm { "tiled SGEMM", "GFLOP/s", RateAtLeast 1.1; }
    "maths", "throughput", throughput::maths { "sin, exp, log, sqrt and pow in a loop", "Gitem/s", RateAtLeast 0.8; }
    "histogram", "throughput", throughput::histogram { "histogram with local atomics", "Gitem/s", RateAtLeast 0.95; }
    "bytes", "throughput", throughput::bytes { "one byte stored by each item", "Gitem/s", RateAtLeast 0.9; }
    "longs", "throughput", throughput::longs { "64-bit multiplies and shifts", "Gitem/s", RateAtLeast 0.9; }
    "beside", "use", real_use::beside_a_long_kernel {
        "a short kernel beside another queue's long one", "ms", ValueAtMost 1.0;
    }
    "large", "use", real_use::large_buffer { "a kernel over a 6 GiB buffer", "GB/s", RateAtLeast 0.9; }
    "sizes", "use", real_use::round_trips {
        "write and read 4 B", "µs", TimeAtMost 1.0;
        "write and read 16 KiB", "µs", TimeAtMost 1.0;
        "write and read 256 KiB", "µs", TimeAtMost 1.0;
        "write and read 1 MiB", "µs", TimeAtMost 1.0;
        "write and read 4 MiB", "µs", TimeAtMost 0.8;
        "write and read 16 MiB", "µs", TimeAtMost 0.8;
        "write and read 64 MiB", "µs", TimeAtMost 1.0;
        "write and read 1 GiB", "µs", TimeAtMost 1.0;
    }
    "light-use", "use", real_use::after_light_use { "a kernel after seconds of light use", "ms", TimeAtMost 1.2; }
    "first-upload", "use", real_use::first_upload { "the first upload of 256 MiB", "GB/s", RateAtLeast 2.0; }
    "shared-frame", "drawing", drawing::shared_frame { "a frame of a million particles, shared", "µs", TimeAtMost 1.1; }
    "copied-frame", "drawing", drawing::copied_frame { "the same, copied through the host", "µs", TimeAtMost 1.1; }
    "still-frame", "drawing", drawing::still_frame { "the drawing alone", "µs", TimeAtMost 1.1; }
    "build", "builds", builds::builds {
        "new source to its first result", "ms", TimeAtMost 0.5;
        "the same build again", "ms", TimeAtMost 1.0;
        "the same build in a new process", "ms", TimeAtMost 1.0;
    }
    "clpeak", "programs", programs::clpeak {
        "clpeak: bandwidth", "GB/s", RateAtLeast 0.95;
        "clpeak: fp32", "GFLOP/s", RateAtLeast 0.95;
        "clpeak: fp64", "GFLOP/s", RateAtLeast 0.95;
        "clpeak: integer", "GIOP/s", RateAtLeast 0.95;
    }
    "clblast", "programs", programs::clblast { "CLBlast's SGEMM", "ms", TimeAtMost 1.1; }
    "pyopencl", "programs", programs::pyopencl { "pyopencl's scan", "ms", TimeAtMost 1.1; }
    "radix-sort", "programs", programs::radix_sort { "pyopencl's radix sort", "Mkey/s", RateAtLeast 0.9; }
    "hashcat-md5", "programs", programs::hashcat_md5 { "hashcat: MD5", "MH/s", RateAtLeast 0.9; }
    "hashcat-sha256", "programs", programs::hashcat_sha256 { "hashcat: SHA-256", "MH/s", RateAtLeast 0.9; }
    "opencv", "programs", programs::opencv { "OpenCV edge pipeline", "ms", TimeAtMost 1.1; }
    "solver", "programs", programs::solver { "1,000-pass solver", "ms", TimeAtMost 1.1; }
    "launch-growth", "memory", memory::launch_growth {
        "process size, a million launches over 10,000", "×", ValueAtMost 1.1;
    }
    "buffer-growth", "memory", memory::buffer_growth {
        "process size, a million buffers over 10,000", "×", ValueAtMost 1.1;
    }
    "idle", "memory", memory::idle { "CPU time in an idle second", "ms", ValueAtMost 1.0; }
}

/// The workloads that `names` picks by name or by group, in the table's order.
pub fn select(names: &[String]) -> Result<Vec<&'static Workload>> {
    let picks =
        |name: &String, workload: &Workload| [workload.name, workload.group, "all"].contains(&name.trim());
    for name in names {
        ensure!(
            WORKLOADS.iter().any(|workload| picks(name, workload)),
            "no workload is named {name:?}: see --list"
        );
    }
    Ok(WORKLOADS.iter().filter(|workload| names.iter().any(|name| picks(name, workload))).collect())
}

pub fn print_list() {
    println!("{:15}{:12}rows", "workload", "group");
    for workload in WORKLOADS {
        let titles: Vec<_> = workload.rows.iter().map(|row| row.title).collect();
        println!("{:15}{:12}{}", workload.name, workload.group, titles.join("; "));
    }
    println!("The name `all` stands for every workload.");
}
