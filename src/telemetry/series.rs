//! One engine's metric handles, looked up once and fed once per batch.

use super::histograms::{QUERY_DURATION, TICK_DURATION};
use crate::{
    coordinator::{Committed, Coordinator},
    geometry::Rows,
    model::{
        answers::Answers,
        batch::Batch,
        command::CommandKind,
        error::{Error, Reason, Rejected, Rejection},
        events::Waits,
        query::{Query, Question},
        tick::Tick,
    },
};
use metrics::{Counter, Gauge, Histogram, Label, counter, gauge, histogram};
use std::{
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

pub(crate) struct Series {
    pub commands: [Counter; CommandKind::NAMES.len()],
    rejections: [Counter; Reason::NAMES.len()],
    pub queries: [Counter; Question::KINDS.len()],
    events: [Counter; 10],
    /// Of enters, of updates, and of cells.
    waits: [WaitMetrics; 3],
    full_links: Level,
    ticks: Counter,
    /// For their events, and for their pairs.
    refused_ticks: [Counter; 2],
    pub handovers: Counter,
    pub border_moves: Counter,
    pub queue_full: Counter,
    pub missed_ticks: Counter,
    pub entities: Level,
    pub(super) queue_depth_gauge: Gauge,
    queue_capacity: Level,
    tick_duration: Histogram,
    pub query_duration: Histogram,
    pub coordinator_busy: BusyTime,
    pub bands: Vec<BandMetrics>,
    is_retired: AtomicBool,
}

pub(crate) struct BandMetrics {
    pub entities: Level,
    first_row: Level,
    rows: Level,
    pub busy: BusyTime,
    pub restarts: Counter,
    scope: Scope,
    placement: Mutex<Option<Placement>>,
}

/// What budgets hold back of one kind of event.
struct WaitMetrics {
    waiting: Level,
    late: Counter,
    late_ticks: Counter,
    longest_ticks: Level,
}

impl WaitMetrics {
    fn new(scope: &Scope) -> Self {
        Self {
            waiting: scope.level(
                "ninegrid_waiting_events",
                "Events that budgets held back at the last tick.",
            ),
            late: scope.counter("ninegrid_late_events_total", "Events reported after a wait."),
            late_ticks: scope
                .counter("ninegrid_waited_ticks_total", "Ticks that the late events had waited."),
            longest_ticks: scope.level(
                "ninegrid_longest_wait_ticks",
                "The longest wait among the last tick's late events.",
            ),
        }
    }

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

/// Holds a band's series for one host at 1 while it lives.
struct Placement {
    host: String,
    _series: Level,
}

impl Placement {
    fn new(band: &Scope, host: &str) -> Self {
        let series = band.with("host", host).level(
            "ninegrid_band_placement",
            "1 for the host that runs the band now, 0 for those that ran it before.",
        );
        series.set(1.0);
        Self { host: host.into(), _series: series }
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

    fn histogram(&self, name: &'static str, help: &'static str) -> Histogram {
        metrics::describe_histogram!(name, help);
        histogram!(name, self.0.clone())
    }
}

impl Series {
    pub fn new(engine: &str, bands: usize, queue_capacity: usize) -> Self {
        let scope = Scope(Vec::new()).with("engine", engine);
        let capacity =
            scope.level("ninegrid_queue_capacity", "The queue depth from which callers wait.");
        capacity.set(queue_capacity as f64);
        Self {
            queue_capacity: capacity,
            commands: scope.counters(
                "ninegrid_commands_total",
                "kind",
                CommandKind::NAMES,
                "Commands received, rejected ones included.",
            ),
            rejections: scope.counters(
                "ninegrid_rejections_total",
                "reason",
                Reason::NAMES,
                "Commands and queries that were rejected.",
            ),
            queries: scope.counters(
                "ninegrid_queries_total",
                "kind",
                Question::KINDS,
                "Queries received.",
            ),
            events: scope.counters(
                "ninegrid_events_total",
                "kind",
                [
                    "leave",
                    "enter",
                    "moved",
                    "jumped",
                    "touched",
                    "signal",
                    "cell_left",
                    "cell_entered",
                    "unwatched",
                    "watched",
                ],
                "Events that ticks reported.",
            ),
            waits: ["enter", "moved", "cell_entered"]
                .map(|kind| WaitMetrics::new(&scope.with("kind", kind))),
            full_links: scope.level(
                "ninegrid_full_links",
                "Watchers whose bandwidth held something back at the last tick.",
            ),
            ticks: scope.counter("ninegrid_ticks_total", "Ticks completed."),
            refused_ticks: scope.counters(
                "ninegrid_refused_ticks_total",
                "limit",
                ["max_events_per_tick", "max_pairs"],
                "Ticks refused for passing a limit.",
            ),
            handovers: scope.counter(
                "ninegrid_handovers_total",
                "Entities that ended a tick with another band.",
            ),
            border_moves: scope
                .counter("ninegrid_border_moves_total", "Ticks after which a band border moved."),
            queue_full: scope
                .counter("ninegrid_queue_full_total", "Calls that found the queue full."),
            missed_ticks: scope.counter(
                "ninegrid_missed_ticks_total",
                "Ticks dropped for subscribers that fell behind.",
            ),
            entities: scope.level("ninegrid_entities", "Entities in the world."),
            queue_depth_gauge: scope.gauge(
                "ninegrid_queue_depth",
                "Commands and queries in flight. A call counts as at least 64.",
            ),
            tick_duration: scope.histogram(
                TICK_DURATION,
                "Time from a tick's call until its result is ready, queueing included.",
            ),
            query_duration: scope.histogram(
                QUERY_DURATION,
                "Time from a query call until its answers are ready, queueing included.",
            ),
            coordinator_busy: BusyTime(
                scope
                    .level("ninegrid_coordinator_busy_seconds", "Time the coordinator has worked."),
            ),
            bands: (0..bands)
                .map(|band| BandMetrics::new(&scope.with("band", &band.to_string())))
                .collect(),
            is_retired: AtomicBool::new(false),
        }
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
            if let Some(placement) = &*source.placement() {
                band.set_host(&placement.host);
            }
        }
    }

    pub(super) fn zero_levels(&self) {
        self.is_retired.store(true, Relaxed);
        self.levels().for_each(|level| level.set(0.0));
        self.bands.iter().for_each(|band| *band.placement() = None);
    }

    pub(super) fn is_retired(&self) -> bool {
        self.is_retired.load(Relaxed)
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
        let (unwatched, watched) = (tick.unwatched().len() as u64, tick.watched().len() as u64);
        let counts = [
            tick.leaves(),
            tick.enters(),
            tick.moves(),
            tick.jumps(),
            tick.touches(),
            tick.signals(),
            tick.cells_left(),
            tick.cells_entered(),
            unwatched,
            watched,
        ];
        add_each(&self.events, counts);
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
            metrics.set_rows(&band.rows);
            metrics.entities.set(band.entities as f64);
            metrics.busy.set(band.busy);
        }
    }
}

impl BandMetrics {
    fn new(scope: &Scope) -> Self {
        let band = Self {
            entities: scope
                .level("ninegrid_band_entities", "Entities that the band owned at the last tick."),
            first_row: scope.level("ninegrid_band_first_row", "The lowest row that the band owns."),
            rows: scope.level("ninegrid_band_rows", "How many rows the band owns."),
            busy: BusyTime(scope.level("ninegrid_band_busy_seconds", "Time the band has worked.")),
            restarts: scope.counter(
                "ninegrid_band_restarts_total",
                "Times the band was rebuilt after a fault.",
            ),
            scope: scope.clone(),
            placement: Mutex::new(None),
        };
        band.set_host("local");
        band
    }

    /// Hosts come and go, so this is the one metric that is looked up while the engine runs.
    pub fn set_host(&self, host: &str) {
        let mut placement = self.placement();
        if placement.as_ref().is_none_or(|now| now.host != host) {
            *placement = Some(Placement::new(&self.scope, host));
        }
    }

    fn placement(&self) -> MutexGuard<'_, Option<Placement>> {
        self.placement.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_rows(&self, rows: &Rows) {
        self.first_row.set(rows.start.into());
        self.rows.set((rows.end - rows.start).into());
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
        let metrics = Series::new("e", 1, 1);
        ["a", "b", "a", "a"].iter().for_each(|host| metrics.bands[0].set_host(host));

        let text = recorder.handle().render();
        for (host, value) in [("local", 0), ("a", 1), ("b", 0)] {
            let line = format!(r#"placement{{engine="e",band="0",host="{host}"}} {value}"#);
            assert!(text.contains(&line), "{line} is not in {text}");
        }
    }
}
