//! When each tick is due.
//!
//! The generator makes up a step and hashes the last one between ticks, on the ticking thread, so
//! that it never competes with the engine for a core. A real server doesn't do that work. So when it
//! holds a tick up, the whole schedule slips by as much: the engine is charged for its own backlog
//! and nothing else, and the slip is reported.

use std::time::{Duration, Instant};

pub struct Pace {
    period: Duration,
    due: Instant,
    /// How far the generator has made the schedule slip.
    pub slip: Duration,
}

impl Pace {
    pub fn new(start: Instant, period: Duration) -> Self {
        Self { period, due: start, slip: Duration::ZERO }
    }

    /// When the next tick is due, if the last one `ended` then and the commands were `ready` then.
    pub fn next_due(&mut self, ended: Instant, ready: Instant) -> Instant {
        self.due += self.period;
        let held_up = ready.saturating_duration_since(self.due.max(ended));
        self.due += held_up;
        self.slip += held_up;
        self.due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The ticks' latencies and the slip, at one tick in 50 ms. All are in milliseconds.
    fn simulate(generator: u64, ticks: [u64; 4]) -> ([u128; 4], u128) {
        let mut now = Instant::now();
        let mut pace = Pace::new(now, Duration::from_millis(50));
        let latencies = ticks.map(|work| {
            let ready = now + Duration::from_millis(generator);
            let due = pace.next_due(now, ready);
            now = due.max(ready) + Duration::from_millis(work);
            (now - due).as_millis()
        });
        (latencies, pace.slip.as_millis())
    }

    #[test]
    fn a_slow_tick_delays_those_behind_it() {
        assert_eq!(simulate(0, [10, 120, 10, 10]), ([10, 120, 80, 40], 0));
    }

    #[test]
    fn a_generator_that_fits_between_ticks_changes_nothing() {
        assert_eq!(simulate(40, [10; 4]), ([10; 4], 0));
    }

    #[test]
    fn a_slow_generator_makes_the_schedule_slip_and_is_not_charged_to_the_engine() {
        assert_eq!(simulate(70, [10, 120, 10, 10]), ([10, 120, 80, 40], 20 + 30 + 70 + 70));
    }
}
