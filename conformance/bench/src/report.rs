//! The results beside their targets, as text and as JSON.

use std::fmt;

use serde::Serialize;

use crate::drivers::{BARE_VULKAN, Outcomes, VULCL};
use crate::table::{BARE_TARGET, Row, Target, Workload};
use crate::timing::median;
use crate::worker::{Identity, Outcome};

#[derive(Serialize)]
pub struct Report {
    small: bool,
    drivers: Vec<Identity>,
    rows: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    workload: &'static str,
    #[serde(flatten)]
    row: Row,
    /// In the order of the drivers; none where the workload does not apply.
    results: Vec<Option<Outcome<f64>>>,
    /// For each driver, its value in each process, sorted.
    values: Vec<Vec<f64>>,
    verdicts: Vec<Verdict>,
}

#[derive(Serialize, Debug, PartialEq)]
struct Verdict {
    /// None where the target is vulcl's own value.
    peer: Option<String>,
    /// vulcl's value over the peer's.
    figure: f64,
    target: String,
    met: bool,
}

impl Verdict {
    fn new(peer: Option<&str>, figure: f64, target: Target) -> Self {
        let (target, met) = match target {
            Target::TimeAtMost(bound) | Target::ValueAtMost(bound) => (format!("≤ {bound}"), figure <= bound),
            Target::RateAtLeast(bound) => (format!("≥ {bound}"), figure >= bound),
        };
        Self { peer: peer.map(Into::into), figure, target, met }
    }
}

fn judge(target: Target, drivers: &[Identity], results: &[Option<Outcome<f64>>]) -> Vec<Verdict> {
    let mut measured = drivers.iter().zip(results).filter_map(|(driver, result)| match result {
        Some(Outcome::Measured(value)) => Some((driver.name.as_str(), *value)),
        _ => None,
    });
    let Some((VULCL, ours)) = measured.next() else { return Vec::new() };
    if let Target::ValueAtMost(_) = target {
        return vec![Verdict::new(None, ours, target)];
    }
    let against = |(peer, theirs)| {
        Verdict::new(Some(peer), ours / theirs, if peer == BARE_VULKAN { BARE_TARGET } else { target })
    };
    measured.map(against).collect()
}

/// A row's median over several processes, and all its values. One process that has none spoils it.
fn of_row(runs: &[Outcomes], workload: &str, row: usize) -> (Option<Outcome<f64>>, Vec<f64>) {
    let mut values = Vec::new();
    for run in runs {
        match run.get(workload) {
            Some(Outcome::Measured(rows)) => values.push(rows[row]),
            Some(Outcome::Missing(cause)) => return (Some(Outcome::Missing(cause.clone())), Vec::new()),
            Some(Outcome::Failed(cause)) => return (Some(Outcome::Failed(cause.clone())), Vec::new()),
            None => return (None, Vec::new()),
        }
    }
    values.sort_by(f64::total_cmp);
    (Some(Outcome::Measured(median(values.clone()))), values)
}

impl Report {
    /// `outcomes` has each driver's runs.
    pub fn new(
        drivers: Vec<Identity>,
        workloads: &[&Workload],
        outcomes: &[Vec<Outcomes>],
        small: bool,
    ) -> Self {
        let mut rows = Vec::new();
        for workload in workloads {
            for (index, &row) in workload.rows.iter().enumerate() {
                let (results, values): (Vec<_>, _) =
                    outcomes.iter().map(|runs| of_row(runs, workload.name, index)).unzip();
                let verdicts = judge(row.target, &drivers, &results);
                rows.push(Line { workload: workload.name, row, results, values, verdicts });
            }
        }
        Self { small, drivers, rows }
    }

    pub fn vulcl_failed(&self) -> bool {
        self.drivers[0].name == VULCL
            && self.rows.iter().any(|line| matches!(line.results[0], Some(Outcome::Failed(_))))
    }
}

/// Three significant digits.
fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 5.0) as usize;
    format!("{value:.decimals$}")
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for driver in &self.drivers {
            writeln!(out, "{}: {} {}", driver.name, driver.device, driver.version)?;
        }
        write!(out, "\n{:46}{:8}", if self.small { "medians, at the small sizes" } else { "medians" }, "")?;
        self.drivers.iter().try_for_each(|driver| write!(out, "{:>13.12}", driver.name))?;
        writeln!(out, "  vulcl ÷ each other driver (target)")?;

        let mut notes = Vec::new();
        for line in &self.rows {
            write!(out, "{:46}{:8}", line.row.title, line.row.unit)?;
            for (driver, result) in self.drivers.iter().zip(&line.results) {
                let (cell, cause) = match result {
                    None => (String::new(), None),
                    Some(Outcome::Measured(value)) => (rounded(*value), None),
                    Some(Outcome::Missing(cause)) => ("missing".into(), Some(cause)),
                    Some(Outcome::Failed(cause)) => ("FAILED".into(), Some(cause)),
                };
                write!(out, "{cell:>13}")?;
                let note = cause.map(|cause| format!("{} on {}: {cause}", line.workload, driver.name));
                notes.extend(note.filter(|note| !notes.contains(note)));
            }
            for Verdict { figure, target, met, .. } in &line.verdicts {
                write!(
                    out,
                    "  {:24}",
                    format!("{figure:.2} ({target}) {}", if *met { "met" } else { "SHORT" })
                )?;
            }
            for values in &line.values {
                if let [least, .., most] = values[..] {
                    write!(out, "  {} to {}", rounded(least), rounded(most))?;
                }
            }
            writeln!(out)?;
        }
        notes.iter().try_for_each(|note| writeln!(out, "{note}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(target: Target, ours: Outcome<f64>) -> Vec<(f64, bool)> {
        let named =
            |name: &str| Identity { name: name.into(), device: String::new(), version: String::new() };
        let results = [ours, Outcome::Measured(4.0), Outcome::Measured(2.0)].map(Some);
        let all = judge(target, &[VULCL, "peer", BARE_VULKAN].map(named), &results);
        all.iter().map(|verdict| (verdict.figure, verdict.met)).collect()
    }

    #[test]
    fn times_and_rates_are_judged_in_opposite_directions_and_bare_vulkan_has_its_own_target() {
        assert_eq!(verdicts(Target::TimeAtMost(0.6), Outcome::Measured(3.0)), [(0.75, false), (1.5, true)]);
        assert_eq!(verdicts(Target::RateAtLeast(0.6), Outcome::Measured(3.0))[0], (0.75, true));
    }

    #[test]
    fn a_failed_workload_gets_no_ratio() {
        assert_eq!(verdicts(Target::TimeAtMost(1.0), Outcome::Failed("wrong".into())), []);
    }
}
