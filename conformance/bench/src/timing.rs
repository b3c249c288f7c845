//! The one method by which everything is timed.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Long enough for a GPU to raise its clock.
const WARM_UP: Duration = Duration::from_millis(100);
const SAMPLING: Duration = Duration::from_millis(250);
const LEAST_SAMPLES: usize = 5;

pub struct Timing {
    /// The median of the runs after the warm-up.
    pub seconds: f64,
    /// How often the work ran, with the warm-up.
    pub runs: usize,
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn sample(work: &mut impl FnMut() -> Result<()>, least: usize, span: Duration) -> Result<Vec<f64>> {
    let (begin, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < least || begin.elapsed() < span {
        let start = Instant::now();
        work()?;
        samples.push(start.elapsed().as_secs_f64());
    }
    Ok(samples)
}

pub fn time(mut work: impl FnMut() -> Result<()>) -> Result<Timing> {
    // The first run may compile, which must not use up the warm-up.
    work()?;
    let warm_ups = 1 + sample(&mut work, 1, WARM_UP)?.len();
    let samples = sample(&mut work, LEAST_SAMPLES, SAMPLING)?;
    Ok(Timing { runs: warm_ups + samples.len(), seconds: median(samples) })
}
