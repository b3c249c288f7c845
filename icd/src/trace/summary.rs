//! The tables that follow a traced run: time by kernel, and by category.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Category, Event};

#[derive(Default)]
struct Total {
    count: u64,
    milliseconds: f64,
    longest: f64,
}

impl Total {
    fn add(&mut self, event: &Event) {
        let milliseconds = event.dur / 1000.0;
        // The deferred part of a pipeline's making has an event of its own.
        self.count += u64::from(!event.args.contains_key("deferred"));
        self.milliseconds += milliseconds;
        self.longest = self.longest.max(milliseconds);
    }
}

#[derive(Default)]
struct Kernel {
    launches: Total,
    pipelines: Total,
}

pub fn write(events: &[Event], out: &mut impl Write) -> io::Result<()> {
    if events.is_empty() {
        return writeln!(out, "vulcl: the program gave the driver no work");
    }
    let mut kernels = BTreeMap::<&str, Kernel>::new();
    let mut categories = BTreeMap::<Category, Total>::new();
    for event in events {
        categories.entry(event.cat).or_default().add(event);
        match event.cat {
            Category::Pipeline => kernels.entry(&event.name).or_default().pipelines.add(event),
            Category::Device if event.args.get("kernel").is_some_and(|is| is == true) => {
                kernels.entry(&event.name).or_default().launches.add(event)
            }
            _ => {}
        }
    }
    let width = kernels.keys().map(|name| name.len()).fold(Category::Pipeline.label().len(), usize::max);
    let mut kernels = Vec::from_iter(kernels);
    let cost = |kernel: &Kernel| kernel.launches.milliseconds + kernel.pipelines.milliseconds;
    kernels.sort_by(|(_, a), (_, b)| cost(b).total_cmp(&cost(a)));

    writeln!(
        out,
        "\n{:width$}  launches   device ms     mean ms  longest ms  pipelines  pipeline ms",
        "kernel"
    )?;
    for (name, Kernel { launches: Total { count, milliseconds, longest }, pipelines }) in kernels {
        let mean = milliseconds / count.max(1) as f64;
        writeln!(
            out,
            "{name:width$}  {count:8}  {milliseconds:10.3}  {mean:10.3}  {longest:10.3}  {:9}  {:11.3}",
            pipelines.count, pipelines.milliseconds
        )?;
    }
    writeln!(out, "\n{:width$}     count    total ms  longest ms", "activity")?;
    for (category, Total { count, milliseconds, longest }) in categories {
        writeln!(out, "{:width$}  {count:8}  {milliseconds:10.3}  {longest:10.3}", category.label())?;
    }
    writeln!(out)
}
