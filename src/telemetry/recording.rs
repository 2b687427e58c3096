//! One engine's metric handles, looked up once and fed once per batch.

use crate::{
    Reason, Rejection, Tick,
    grid::Rows,
    model::{command::CommandKind, query::Question},
};
use metrics::{Counter, Gauge, Histogram, Label, counter, gauge, histogram};
use std::{
    sync::{Mutex, PoisonError},
    time::Duration,
};

pub(super) const TICK_DURATION: &str = "ninegrid_tick_duration_seconds";
pub(super) const QUERY_DURATION: &str = "ninegrid_query_duration_seconds";

pub(crate) struct Metrics {
    pub commands: [Counter; CommandKind::NAMES.len()],
    rejections: [Counter; Reason::NAMES.len()],
    pub queries: [Counter; Question::KINDS.len()],
    events: [Counter; 5],
    ticks: Counter,
    pub refused_ticks: Counter,
    pub handovers: Counter,
    pub border_moves: Counter,
    pub queue_full: Counter,
    pub missed_ticks: Counter,
    pub entities: Gauge,
    pub queue_depth: Gauge,
    tick_duration: Histogram,
    pub query_duration: Histogram,
    pub coordinator_busy: BusyTime,
    pub bands: Vec<BandMetrics>,
}

pub(crate) struct BandMetrics {
    pub entities: Gauge,
    first_row: Gauge,
    rows: Gauge,
    pub busy: BusyTime,
    pub restarts: Counter,
    scope: Scope,
    placement: Mutex<Option<Placement>>,
}

/// Holds a band's series for one host at 1 while it lives. It adds and subtracts, since an engine's
/// successor of the same name shares its series and may start before it has been dropped.
struct Placement {
    host: String,
    series: Gauge,
}

impl Placement {
    fn new(band: &Scope, host: &str) -> Self {
        let series = band.with("host", host).gauge(
            "ninegrid_band_placement",
            "1 for the host that runs the band now, 0 for those that ran it before.",
        );
        series.increment(1);
        Self { host: host.into(), series }
    }
}

impl Drop for Placement {
    fn drop(&mut self) {
        self.series.decrement(1);
    }
}

/// Time worked, in seconds. The facade's counters hold only whole numbers, so this is a gauge that
/// only rises, which `rate` treats the same.
pub(crate) struct BusyTime(Gauge);

impl BusyTime {
    pub fn set(&self, total: Duration) {
        self.0.set(total.as_secs_f64());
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

    fn histogram(&self, name: &'static str, help: &'static str) -> Histogram {
        metrics::describe_histogram!(name, help);
        histogram!(name, self.0.clone())
    }
}

impl Metrics {
    pub fn new(engine: &str, bands: usize, queue_capacity: usize) -> Self {
        let scope = Scope(Vec::new()).with("engine", engine);
        scope
            .gauge("ninegrid_queue_capacity", "The queue depth from which callers wait.")
            .set(queue_capacity as f64);
        Self {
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
                ["leave", "enter", "moved", "unwatched", "watched"],
                "Events that ticks reported.",
            ),
            ticks: scope.counter("ninegrid_ticks_total", "Ticks completed."),
            refused_ticks: scope.counter(
                "ninegrid_refused_ticks_total",
                "Ticks refused for passing max_events_per_tick.",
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
            entities: scope.gauge("ninegrid_entities", "Entities in the world."),
            queue_depth: scope.gauge(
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
            coordinator_busy: BusyTime(scope.gauge(
                "ninegrid_coordinator_busy_seconds",
                "Time the coordinator has worked. Only rises.",
            )),
            bands: (0..bands)
                .map(|band| BandMetrics::new(&scope.with("band", &band.to_string())))
                .collect(),
        }
    }

    pub fn count_rejection(&self, rejection: &Rejection) {
        self.rejections[rejection.reason() as usize].increment(1);
    }

    pub fn record_tick(&self, tick: &Tick, took: Duration) {
        let (unwatched, watched) = (tick.unwatched().len() as u64, tick.watched().len() as u64);
        let counts = [tick.leaves(), tick.enters(), tick.moves(), unwatched, watched];
        add_each(&self.events, counts);
        self.ticks.increment(1);
        self.tick_duration.record(took);
    }
}

impl BandMetrics {
    fn new(scope: &Scope) -> Self {
        let band = Self {
            entities: scope
                .gauge("ninegrid_band_entities", "Entities that the band owned at the last tick."),
            first_row: scope.gauge("ninegrid_band_first_row", "The lowest row that the band owns."),
            rows: scope.gauge("ninegrid_band_rows", "How many rows the band owns."),
            busy: BusyTime(
                scope.gauge("ninegrid_band_busy_seconds", "Time the band has worked. Only rises."),
            ),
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
        let mut placement = self.placement.lock().unwrap_or_else(PoisonError::into_inner);
        if placement.as_ref().is_none_or(|now| now.host != host) {
            *placement = Some(Placement::new(&self.scope, host));
        }
    }

    pub fn set_rows(&self, rows: &Rows) {
        self.first_row.set(rows.start);
        self.rows.set(rows.end - rows.start);
    }
}

pub(crate) fn add_each<const N: usize>(counters: &[Counter; N], counts: [u64; N]) {
    for (counter, count) in counters.iter().zip(counts).filter(|&(_, count)| count > 0) {
        counter.increment(count);
    }
}

#[cfg(all(test, feature = "exporter"))]
mod tests {
    use super::Metrics;
    use metrics_exporter_prometheus::PrometheusBuilder;

    #[test]
    fn only_a_bands_present_host_is_at_one() {
        let recorder = PrometheusBuilder::new().build_recorder();
        let _installed = metrics::set_default_local_recorder(&recorder);
        let metrics = Metrics::new("e", 1, 1);
        ["a", "b", "a", "a"].iter().for_each(|host| metrics.bands[0].set_host(host));

        let text = recorder.handle().render();
        for (host, value) in [("local", 0), ("a", 1), ("b", 0)] {
            let line = format!(r#"placement{{engine="e",band="0",host="{host}"}} {value}"#);
            assert!(text.contains(&line), "{line} is not in {text}");
        }
    }
}
