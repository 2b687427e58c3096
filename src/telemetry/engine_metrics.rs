//! Ties an engine to a recorder, which may be installed after the engine has started.

use super::{
    engine_label::{EngineLabel, RecorderId},
    lock,
    series::Series,
};
use metrics::{Gauge, NoopRecorder, with_local_recorder};
use std::{
    ops::Deref,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// Stands for the engine's [`Series`]. While there is no recorder, each use looks for one.
pub(crate) struct Metrics {
    name: String,
    /// These go nowhere, and serve until there is a recorder.
    unrecorded: Series,
    recorded: OnceLock<Series>,
    label: Mutex<Option<EngineLabel>>,
    is_retired: AtomicBool,
    pub queue_depth: QueueDepth,
}

impl Metrics {
    pub fn new(name: &str, bands: usize, queue_capacity: usize) -> Self {
        let metrics = Self {
            name: name.into(),
            unrecorded: with_local_recorder(&NoopRecorder, || Series::new(name, bands)),
            recorded: OnceLock::new(),
            label: Mutex::new(None),
            is_retired: AtomicBool::new(false),
            queue_depth: QueueDepth(Mutex::new(Depth { value: 0.0, gauge: Gauge::noop() })),
        };
        // As the first use, this also registers the series with any recorder that there is now.
        metrics.queue_capacity.set(queue_capacity as f64);
        metrics
    }

    fn register(&self, recorder: RecorderId) -> Series {
        let label = EngineLabel::claim(recorder, &self.name);
        let series = Series::new(&label.text, self.unrecorded.bands.len());
        *lock(&self.label) = Some(label);
        self.queue_depth.show_in(series.queue_depth_gauge.clone());
        series.copy_levels(&self.unrecorded);
        series
    }

    /// Lets a successor have the label, though this engine may take a moment to end.
    pub fn release_label(&self) {
        *lock(&self.label) = None;
    }

    /// Zeroes the gauges once the engine has ended, since its handles may outlive it by far.
    pub fn retire(&self) {
        let series: &Series = self;
        self.is_retired.store(true, Relaxed);
        series.zero_levels();
        self.release_label();
    }
}

impl Deref for Metrics {
    type Target = Series;

    fn deref(&self) -> &Series {
        if let Some(series) = self.recorded.get() {
            return series;
        }
        match RecorderId::current().filter(|_| !self.is_retired.load(Relaxed)) {
            Some(recorder) => self.recorded.get_or_init(|| self.register(recorder)),
            None => &self.unrecorded,
        }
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
