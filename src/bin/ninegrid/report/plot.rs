//! The frame that the line charts share: milliseconds up, anything across.

use std::fmt::Display;

const HEIGHT: f64 = 250.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = 24.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 26.0;

/// Stands in for a chart that has nothing to show.
pub const NO_TICKS: &str = "<p class='note'>No tick was measured.</p>\n";

/// Rounds to about three digits.
pub fn short(value: f64) -> f64 {
    let scale = 10f64.powf((2.0 - value.abs().log10().floor()).clamp(0.0, 6.0));
    (value * scale).round() / scale
}

/// The step of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`.
pub fn round_step(span: f64, parts: f64) -> f64 {
    let power = 10f64.powf((span / parts).log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    steps.find(|step| step * parts >= span).unwrap_or(10.0 * power)
}

/// Places across it run from 0 at the left to 1 at the right.
pub struct Plot {
    svg: String,
    legend: String,
    width: f64,
    pub top_ms: f64,
}

impl Plot {
    /// Opens an `<svg>` with its time axis.
    pub fn new(label: &str, width: f64, longest_ms: f64) -> Self {
        let longest_ms = longest_ms.max(0.001);
        let step_ms = round_step(longest_ms, 6.0);
        let steps = (longest_ms / step_ms).ceil();
        let svg = format!("<svg viewBox='0 0 {width} {HEIGHT}' role='img' aria-label='{label}'>\n");
        let mut plot = Self { svg, legend: String::new(), width, top_ms: step_ms * steps };
        for ms in (0..=steps as u32).map(|step| f64::from(step) * step_ms) {
            plot.rule("grid", ms);
            let (x, y, ms) = (LEFT - 8.0, plot.y(ms) + 4.0, short(ms));
            plot.svg += &format!("<text x='{x}' y='{y:.1}' text-anchor='end'>{ms} ms</text>\n");
        }
        plot
    }

    fn x(&self, across: f64) -> f64 {
        LEFT + across * (self.width - LEFT - RIGHT)
    }

    /// What is off the scale goes in the margin above it.
    fn y(&self, ms: f64) -> f64 {
        (HEIGHT - BOTTOM - ms / self.top_ms * (HEIGHT - TOP - BOTTOM)).max(0.0)
    }

    pub fn rule(&mut self, class: &str, ms: f64) {
        let (label_x, right, y) = (LEFT - 8.0, self.x(1.0), self.y(ms));
        if ms > self.top_ms {
            self.svg += &format!("<text x='{label_x}' y='3' text-anchor='end'>far above</text>\n");
        }
        self.svg += &format!("<path class='{class}' d='M{LEFT} {y:.1}H{right}'/>\n");
    }

    /// Labels a place on the bottom axis.
    pub fn mark(&mut self, across: f64, text: impl Display) {
        let (x, axis) = (self.x(across), HEIGHT - BOTTOM);
        let y = axis + 19.0;
        self.svg += &format!("<path class='grid' d='M{x:.1} {axis}v5'/>\n");
        self.svg += &format!("<text x='{x:.1}' y='{y}' text-anchor='middle'>{text}</text>\n");
    }

    /// Each point is a place across, and a time.
    pub fn line(&mut self, class: &str, points: impl Iterator<Item = (f64, f64)>) {
        let path: String = points
            .map(|(across, ms)| format!(" {:.1},{:.1}", self.x(across), self.y(ms)))
            .collect();
        // The empty stroke makes a dot of a line that has one point.
        self.svg += &format!("<path class='line {class}' d='M{path}h0'/>\n");
    }

    pub fn key(&mut self, class: &str, text: impl Display) {
        self.legend += &key(class, text);
    }

    pub fn finish(self) -> String {
        self.svg + "</svg>\n" + &self.legend
    }
}

/// One entry of a legend, in the colour of `class`.
pub fn key(class: &str, text: impl Display) -> String {
    format!("<span class='key'><i class='{class}'></i>{text}</span>\n")
}
