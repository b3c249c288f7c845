//! Puts the device's timestamps on the host's clock.

use std::ops::Range;

use super::Adapter;

/// Needs no calibration extension. Work starts after it is submitted and ends before it is seen to have
/// ended; the offset between the clocks moves only as far as those two facts force it to.
pub struct DeviceClock {
    nanoseconds_a_tick: f64,
    tick_mask: u64,
    /// A tick, and the host's time at it.
    anchor: Option<(u64, u64)>,
}

impl DeviceClock {
    pub fn new(adapter: &Adapter) -> Self {
        Self {
            nanoseconds_a_tick: f64::from(adapter.limits().timestamp_period),
            tick_mask: u64::MAX.checked_shr(64 - adapter.timestamp_bits).unwrap_or(0),
            anchor: None,
        }
    }

    /// Converts the ticks of one batch, which ran within the host's `window`, in place.
    pub fn convert(&mut self, ticks: &mut [u64], window: Range<u64>) {
        let (Some(&first), Some(&last)) = (ticks.first(), ticks.last()) else { return };
        let between = |from: u64, to: u64| {
            ((to.wrapping_sub(from) & self.tick_mask) as f64 * self.nanoseconds_a_tick) as u64
        };
        let expected = self.anchor.map_or(0, |(tick, time)| time.saturating_add(between(tick, first)));
        let start = expected.min(window.end.saturating_sub(between(first, last))).max(window.start);
        for tick in ticks.iter_mut() {
            *tick = start + between(first, *tick);
        }
        self.anchor = Some((first, start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_survive_a_wrap_and_stay_inside_the_window() {
        let mut clock = DeviceClock { nanoseconds_a_tick: 2.0, tick_mask: 0xff, anchor: None };
        let mut ticks = [250, 4];
        clock.convert(&mut ticks, 1000..2000);
        assert_eq!(ticks, [1000, 1020]);
        let mut ticks = [100, 110];
        clock.convert(&mut ticks, 1100..1200);
        assert_eq!(ticks, [1180, 1200]);
    }
}
