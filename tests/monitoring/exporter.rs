//! A Prometheus recorder for one test alone, set up as `docs/metrics.md` tells a game to.

use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusRecorder};
use ninegrid::{
    BlockingEngine, Config, Grid, InlineEngine,
    telemetry::{DURATION_BUCKETS, HISTOGRAMS},
};

/// Ten rows of cells of 100, in two bands that meet at y = 500.
pub fn config() -> Config {
    Config::new(Grid::new(0.0..1000.0, 10, 0.0..1000.0, 10).unwrap())
        .with_bands(2)
        .with_balance(false)
}

pub struct Exporter(PrometheusRecorder);

impl Exporter {
    pub fn new() -> Self {
        crate::sabotage::install();
        let with_buckets = |builder: PrometheusBuilder, &name: &&str| {
            builder.set_buckets_for_metric(Matcher::Full(name.into()), DURATION_BUCKETS).unwrap()
        };
        Self(HISTOGRAMS.iter().fold(PrometheusBuilder::new(), with_buckets).build_recorder())
    }

    pub fn start(&self, config: Config) -> BlockingEngine {
        metrics::with_local_recorder(&self.0, || BlockingEngine::start(config)).unwrap()
    }

    pub fn start_inline(&self, config: Config) -> InlineEngine {
        metrics::with_local_recorder(&self.0, || InlineEngine::start(config)).unwrap()
    }

    pub fn text(&self) -> String {
        self.0.handle().render()
    }

    /// Each series as it is written, labels and all, with its value.
    pub fn samples(&self) -> Vec<(String, f64)> {
        let sample = |line: &str| {
            let (series, value) = line.rsplit_once(' ').unwrap();
            (series.to_owned(), value.parse().unwrap())
        };
        self.text()
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(sample)
            .collect()
    }

    /// The value of the one series of `ninegrid_{name}` whose labels contain `labels`.
    #[track_caller]
    pub fn value(&self, name: &str, labels: &str) -> f64 {
        let mut samples = self.samples();
        let prefix = format!("ninegrid_{name}{{");
        samples.retain(|(series, _)| series.starts_with(&prefix) && series.contains(labels));
        assert_eq!(samples.len(), 1, "{name} with {labels} is {samples:?}");
        samples[0].1
    }

    /// Asserts the values of series that differ in one label.
    #[track_caller]
    pub fn assert_by(&self, name: &str, label: &str, expected: &[(&str, u32)]) {
        for &(key, value) in expected {
            let labels = format!(r#"{label}="{key}""#);
            assert_eq!(self.value(name, &labels), f64::from(value), "{name} with {labels}");
        }
    }
}
