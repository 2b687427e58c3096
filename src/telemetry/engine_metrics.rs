//! Ties an engine to a recorder, which may be installed after the engine has started.

use super::{
    engine_label::{EngineLabel, RecorderId},
    series::Series,
};
use metrics::Gauge;
use std::{
    ops::Deref,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

/// Stands for the engine's [`Series`]. While there is no recorder, each use looks for one.
pub(crate) struct Metrics {
    name: String,
    queue_capacity: usize,
    /// These go nowhere, and serve until there is a recorder.
    unrecorded: Option<Series>,
    recorded: OnceLock<Series>,
    label: Mutex<Option<EngineLabel>>,
    pub queue_depth: QueueDepth,
}

impl Metrics {
    pub fn new(name: &str, bands: usize, queue_capacity: usize) -> Self {
        let mut metrics = Self {
            name: name.into(),
            queue_capacity,
            unrecorded: None,
            recorded: OnceLock::new(),
            label: Mutex::new(None),
            queue_depth: QueueDepth(Mutex::new(Depth { value: 0.0, gauge: Gauge::noop() })),
        };
        match RecorderId::current() {
            Some(recorder) => metrics.recorded = metrics.register(recorder, bands).into(),
            None => metrics.unrecorded = Some(Series::new(name, bands, queue_capacity)),
        }
        metrics
    }

    fn register(&self, recorder: RecorderId, bands: usize) -> Series {
        let label = EngineLabel::claim(recorder, &self.name);
        let series = Series::new(&label.text, bands, self.queue_capacity);
        *lock(&self.label) = Some(label);
        self.queue_depth.show_in(series.queue_depth_gauge.clone());
        series
    }

    /// Lets a successor have the label, though this engine may take a moment to end.
    pub fn release_label(&self) {
        *lock(&self.label) = None;
    }

    /// Zeroes the gauges once the engine has ended, since its handles may outlive it by far.
    pub fn retire(&self) {
        self.zero_levels();
        self.release_label();
    }
}

impl Deref for Metrics {
    type Target = Series;

    fn deref(&self) -> &Series {
        if let Some(series) = self.recorded.get() {
            return series;
        }
        let unrecorded = self.unrecorded.as_ref().expect("`new` makes one of the two");
        let Some(recorder) = RecorderId::current().filter(|_| !unrecorded.is_retired()) else {
            return unrecorded;
        };
        self.recorded.get_or_init(|| {
            let series = self.register(recorder, unrecorded.bands.len());
            series.copy_levels(unrecorded);
            series
        })
    }
}

/// It is kept apart from the [`Series`], as a call may be in flight when the recorder comes.
pub(crate) struct QueueDepth(Mutex<Depth>);

struct Depth {
    value: f64,
    gauge: Gauge,
}

impl QueueDepth {
    pub fn increment(&self, by: f64) {
        let mut depth = lock(&self.0);
        depth.value += by;
        depth.gauge.increment(by);
    }

    pub fn decrement(&self, by: f64) {
        self.increment(-by);
    }

    fn show_in(&self, gauge: Gauge) {
        let mut depth = lock(&self.0);
        gauge.increment(depth.value);
        depth.gauge = gauge;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
