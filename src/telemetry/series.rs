//! One engine's metric handles, looked up once and fed once per batch.

use super::{
    histograms::{QUERY_DURATION, TICK_DURATION},
    lock,
};
use crate::{
    Answers, Batch, Error, Query, Reason, Rejected, Rejection, Tick, Waits,
    coordinator::{Committed, Coordinator},
    model::{command::CommandKind, query::Question},
};
use metrics::{Counter, Gauge, Histogram, Label, counter, gauge, histogram};
use std::{
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

/// Declares a struct of series, and its `register`. A series has its help text as its doc comment,
/// and is made by the method of [`Scope`] that follows `=`. `register` is given the other fields.
macro_rules! series {
    ($name:ident($($other:ident: $other_type:ty),*) {
        $(#[doc = $help:literal] $field:ident: $type:ty = $make:ident($($argument:expr),*),)*
    }) => {
        pub(crate) struct $name {
            $(pub $other: $other_type,)*
            $(pub $field: $type,)*
        }

        impl $name {
            fn register(scope: &Scope, $($other: $other_type),*) -> Self {
                Self { $($other,)* $($field: scope.$make($($argument,)* $help.trim_start()),)* }
            }
        }
    };
}

series!(Series(waits: [WaitMetrics; 3], bands: Vec<BandMetrics>) {
    /// Commands received, rejected ones included.
    commands: [Counter; CommandKind::NAMES.len()] =
        counters("ninegrid_commands_total", "kind", CommandKind::NAMES),
    /// Commands and queries that were rejected.
    rejections: [Counter; Reason::NAMES.len()] =
        counters("ninegrid_rejections_total", "reason", Reason::NAMES),
    /// Queries received.
    queries: [Counter; Question::KINDS.len()] =
        counters("ninegrid_queries_total", "kind", Question::KINDS),
    /// Events that ticks reported.
    events: [Counter; EVENTS.len()] =
        counters("ninegrid_events_total", "kind", EVENTS.map(|(kind, _)| kind)),
    /// Watchers whose bandwidth held something back at the last tick.
    full_links: Level = level("ninegrid_full_links"),
    /// Ticks completed.
    ticks: Counter = counter("ninegrid_ticks_total"),
    /// Ticks refused for passing a limit.
    refused_ticks: [Counter; 2] =
        counters("ninegrid_refused_ticks_total", "limit", ["max_events_per_tick", "max_pairs"]),
    /// Entities that ended a tick with another band.
    handovers: Counter = counter("ninegrid_handovers_total"),
    /// Ticks after which a band border moved.
    border_moves: Counter = counter("ninegrid_border_moves_total"),
    /// Calls that found the queue full.
    queue_full: Counter = counter("ninegrid_queue_full_total"),
    /// Ticks dropped for subscribers that fell behind.
    missed_ticks: Counter = counter("ninegrid_missed_ticks_total"),
    /// Entities in the world.
    entities: Level = level("ninegrid_entities"),
    /// Commands and queries in flight. A call counts as at least 64.
    queue_depth_gauge: Gauge = gauge("ninegrid_queue_depth"),
    /// The queue depth from which callers wait.
    queue_capacity: Level = level("ninegrid_queue_capacity"),
    /// Time from a tick's call until its result is ready, queueing included.
    tick_duration: Histogram = histogram(TICK_DURATION),
    /// Time from a query call until its answers are ready, queueing included.
    query_duration: Histogram = histogram(QUERY_DURATION),
    /// Time the coordinator has worked.
    coordinator_busy: BusyTime = busy_time("ninegrid_coordinator_busy_seconds"),
});

series!(BandMetrics() {
    /// Entities that the band owned at the last tick.
    entities: Level = level("ninegrid_band_entities"),
    /// The lowest row that the band owns.
    first_row: Level = level("ninegrid_band_first_row"),
    /// How many rows the band owns.
    rows: Level = level("ninegrid_band_rows"),
    /// Time the band has worked.
    busy: BusyTime = busy_time("ninegrid_band_busy_seconds"),
    /// Times the band was rebuilt after a fault.
    restarts: Counter = counter("ninegrid_band_restarts_total"),
    /// 1 for the host that runs the band now, 0 for those that ran it before.
    placement: Placement = placement("ninegrid_band_placement"),
});

series!(WaitMetrics() {
    /// Events that budgets held back at the last tick.
    waiting: Level = level("ninegrid_waiting_events"),
    /// Events reported after a wait.
    late: Counter = counter("ninegrid_late_events_total"),
    /// Ticks that the late events had waited.
    late_ticks: Counter = counter("ninegrid_waited_ticks_total"),
    /// The longest wait among the last tick's late events.
    longest_ticks: Level = level("ninegrid_longest_wait_ticks"),
});

type CountEvents = fn(&Tick) -> u64;

const EVENTS: [(&str, CountEvents); 10] = [
    ("leave", Tick::leaves),
    ("enter", Tick::enters),
    ("moved", Tick::moves),
    ("jumped", Tick::jumps),
    ("touched", Tick::touches),
    ("signal", Tick::signals),
    ("cell_left", Tick::cells_left),
    ("cell_entered", Tick::cells_entered),
    ("unwatched", |tick| tick.unwatched().len() as u64),
    ("watched", |tick| tick.watched().len() as u64),
];

impl WaitMetrics {
    fn record(&self, waits: Waits) {
        self.waiting.set(waits.waiting as f64);
        self.late.increment(waits.late);
        self.late_ticks.increment(waits.late_ticks);
        self.longest_ticks.set(waits.longest_ticks as f64);
    }
}

/// One engine's part of a gauge, which it takes back when it ends. It adds and subtracts, since a
/// successor of the same name shares the series and may start before that.
pub(crate) struct Level {
    series: Gauge,
    /// The bits of an `f64`.
    part: AtomicU64,
}

impl Level {
    pub fn set(&self, value: f64) {
        if self.part.load(Relaxed) != value.to_bits() {
            self.series.increment(value - f64::from_bits(self.part.swap(value.to_bits(), Relaxed)));
        }
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        self.set(0.0);
    }
}

/// A band's series for each host. Hosts come and go, so this is the one metric that is looked up
/// while the engine runs.
pub(crate) struct Placement {
    scope: Scope,
    name: &'static str,
    help: &'static str,
    /// The present host, and its series, which is at 1 until it is dropped.
    now: Mutex<Option<(String, Level)>>,
}

impl BandMetrics {
    pub fn set_host(&self, host: &str) {
        let Placement { scope, name, help, now } = &self.placement;
        let mut now = lock(now);
        if now.as_ref().is_none_or(|(present, _)| present != host) {
            let series = scope.with("host", host).level(name, help);
            series.set(1.0);
            *now = Some((host.into(), series));
        }
    }
}

/// Time worked, in seconds. The facade's counters hold only whole numbers, so this is a gauge.
pub(crate) struct BusyTime(Level);

impl BusyTime {
    pub fn set(&self, total: Duration) {
        // Sums of these steps are exact, so the gauge returns to exactly zero.
        const STEPS_PER_SECOND: f64 = (1 << 20) as f64;
        self.0.set((total.as_secs_f64() * STEPS_PER_SECOND).ceil() / STEPS_PER_SECOND);
    }
}

/// Registers series under some labels, each at zero.
#[derive(Clone)]
struct Scope(Vec<Label>);

impl Scope {
    fn with(&self, key: &'static str, value: &str) -> Self {
        let mut scope = self.clone();
        // The Prometheus exporter takes a backslash for an escape, which would merge distinct names.
        scope.0.push(Label::new(key, value.replace('\\', r"\\")));
        scope
    }

    fn counter(&self, name: &'static str, help: &'static str) -> Counter {
        metrics::describe_counter!(name, help);
        counter!(name, self.0.clone())
    }

    fn counters<const N: usize>(
        &self,
        name: &'static str,
        key: &'static str,
        values: [&str; N],
        help: &'static str,
    ) -> [Counter; N] {
        values.map(|value| self.with(key, value).counter(name, help))
    }

    fn gauge(&self, name: &'static str, help: &'static str) -> Gauge {
        metrics::describe_gauge!(name, help);
        gauge!(name, self.0.clone())
    }

    fn level(&self, name: &'static str, help: &'static str) -> Level {
        Level { series: self.gauge(name, help), part: AtomicU64::new(0.0_f64.to_bits()) }
    }

    fn busy_time(&self, name: &'static str, help: &'static str) -> BusyTime {
        BusyTime(self.level(name, help))
    }

    fn placement(&self, name: &'static str, help: &'static str) -> Placement {
        Placement { scope: self.clone(), name, help, now: Mutex::new(None) }
    }

    fn histogram(&self, name: &'static str, help: &'static str) -> Histogram {
        metrics::describe_histogram!(name, help);
        histogram!(name, self.0.clone())
    }
}

impl Series {
    pub fn new(engine: &str, bands: usize) -> Self {
        let scope = Scope(Vec::new()).with("engine", engine);
        let waits = ["enter", "moved", "cell_entered"]
            .map(|kind| WaitMetrics::register(&scope.with("kind", kind)));
        let new_band = |number: usize| {
            let band = BandMetrics::register(&scope.with("band", &number.to_string()));
            band.set_host("local");
            band
        };
        Self::register(&scope, waits, (0..bands).map(new_band).collect())
    }

    fn levels(&self) -> impl Iterator<Item = &Level> {
        let of_waits = self.waits.iter().flat_map(|waits| [&waits.waiting, &waits.longest_ticks]);
        let of_bands = self
            .bands
            .iter()
            .flat_map(|band| [&band.entities, &band.first_row, &band.rows, &band.busy.0]);
        let own =
            [&self.entities, &self.full_links, &self.queue_capacity, &self.coordinator_busy.0];
        own.into_iter().chain(of_waits).chain(of_bands)
    }

    pub(super) fn copy_levels(&self, from: &Self) {
        for (level, source) in self.levels().zip(from.levels()) {
            level.set(f64::from_bits(source.part.load(Relaxed)));
        }
        for (band, source) in self.bands.iter().zip(&from.bands) {
            if let Some((host, _)) = &*lock(&source.placement.now) {
                band.set_host(host);
            }
        }
    }

    pub(super) fn zero_levels(&self) {
        self.levels().for_each(|level| level.set(0.0));
        self.bands.iter().for_each(|band| *lock(&band.placement.now) = None);
    }

    fn count_rejection(&self, rejection: &Rejection) {
        self.rejections[rejection.reason() as usize].increment(1);
    }

    pub fn record_commands(&self, coordinator: &Coordinator, batch: &Batch, rejected: &[Rejected]) {
        add_each(&self.commands, batch.counts());
        rejected.iter().for_each(|rejected| self.count_rejection(&rejected.rejection));
        self.entities.set(coordinator.entities() as f64);
    }

    pub fn record_queries(
        &self,
        coordinator: &Coordinator,
        queries: &[Query],
        answers: &Result<Answers, Error>,
        took: Duration,
    ) {
        let mut counts = [0; Question::KINDS.len()];
        queries.iter().for_each(|query| counts[query.question.kind()] += 1);
        add_each(&self.queries, counts);
        for rejection in answers.iter().flat_map(|answers| &answers.rejections) {
            self.count_rejection(rejection);
        }
        self.query_duration.record(took);
        self.record_sizes(coordinator);
    }

    pub fn record_tick(&self, tick: &Result<Tick, Error>, took: Duration) {
        let tick = match tick {
            Ok(tick) => tick,
            Err(Error::TooManyPairs { .. }) => return self.refused_ticks[1].increment(1),
            Err(_) => return self.refused_ticks[0].increment(1),
        };
        add_each(&self.events, EVENTS.map(|(_, count)| count(tick)));
        self.waits[0].record(tick.enter_waits());
        self.waits[1].record(tick.move_waits());
        self.waits[2].record(tick.cell_waits());
        self.full_links.set(tick.full_links() as f64);
        self.ticks.increment(1);
        self.tick_duration.record(took);
    }

    pub fn record_commit(&self, coordinator: &Coordinator, committed: Committed) {
        self.handovers.increment(committed.handovers);
        if committed.has_moved_borders {
            tracing::debug!(last_tick = coordinator.last_tick(), "band borders moved");
            self.border_moves.increment(1);
        }
        self.record_sizes(coordinator);
    }

    pub fn record_sizes(&self, coordinator: &Coordinator) {
        self.entities.set(coordinator.entities() as f64);
        for (metrics, band) in self.bands.iter().zip(coordinator.band_stats()) {
            metrics.first_row.set(band.rows.start.into());
            metrics.rows.set((band.rows.end - band.rows.start).into());
            metrics.entities.set(band.entities as f64);
            metrics.busy.set(band.busy);
        }
    }
}

fn add_each<const N: usize>(counters: &[Counter; N], counts: [u64; N]) {
    for (counter, count) in counters.iter().zip(counts).filter(|&(_, count)| count > 0) {
        counter.increment(count);
    }
}

#[cfg(all(test, feature = "exporter"))]
mod tests {
    use super::Series;
    use metrics_exporter_prometheus::PrometheusBuilder;

    #[test]
    fn only_a_bands_present_host_is_at_one() {
        let recorder = PrometheusBuilder::new().build_recorder();
        let _installed = metrics::set_default_local_recorder(&recorder);
        let metrics = Series::new("e", 1);
        ["a", "b", "a", "a"].iter().for_each(|host| metrics.bands[0].set_host(host));

        let text = recorder.handle().render();
        for (host, value) in [("local", 0), ("a", 1), ("b", 0)] {
            let line = format!(r#"placement{{engine="e",band="0",host="{host}"}} {value}"#);
            assert!(text.contains(&line), "{line} is not in {text}");
        }
    }
}
