//! The frame that the line charts share: milliseconds up, anything across.

use std::fmt::{self, Formatter};

const HEIGHT: f64 = 250.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = 24.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 26.0;

/// A number to about three digits, with no trailing zeros.
pub struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scale = 10f64.powf((2.0 - self.0.abs().log10().floor()).clamp(0.0, 6.0));
        write!(f, "{}", (self.0 * scale).round() / scale)
    }
}

/// The step of 1, 2 or 5 times a power of ten that cuts `span` into at most `parts`.
pub fn round_step(span: f64, parts: f64) -> f64 {
    let power = 10f64.powf((span / parts).log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    steps.find(|step| step * parts >= span).unwrap_or(10.0 * power)
}

pub struct Point {
    /// From 0 at the left to 1 at the right.
    pub across: f64,
    pub ms: f64,
}

pub struct Plot {
    width: f64,
    step_ms: f64,
    steps: u32,
}

impl Plot {
    /// Opens an `<svg>` with its time axis.
    pub fn begin(
        f: &mut Formatter<'_>,
        label: &str,
        width: f64,
        longest_ms: f64,
    ) -> Result<Self, fmt::Error> {
        let longest_ms = longest_ms.max(0.001);
        let step_ms = round_step(longest_ms, 6.0);
        let plot = Self { width, step_ms, steps: (longest_ms / step_ms).ceil() as u32 };
        writeln!(f, "<svg viewBox='0 0 {width} {HEIGHT}' role='img' aria-label='{label}'>")?;
        for step in 0..=plot.steps {
            let ms = f64::from(step) * step_ms;
            plot.rule(f, "grid", ms)?;
            let (x, y) = (LEFT - 8.0, plot.y(ms) + 4.0);
            writeln!(f, "<text x='{x}' y='{y:.1}' text-anchor='end'>{} ms</text>", Short(ms))?;
        }
        Ok(plot)
    }

    fn x(&self, across: f64) -> f64 {
        LEFT + across * (self.width - LEFT - RIGHT)
    }

    pub fn top_ms(&self) -> f64 {
        self.step_ms * f64::from(self.steps)
    }

    /// What is off the scale goes in the margin above it.
    fn y(&self, ms: f64) -> f64 {
        (HEIGHT - BOTTOM - ms / self.top_ms() * (HEIGHT - TOP - BOTTOM)).max(0.0)
    }

    pub fn rule(&self, f: &mut Formatter<'_>, class: &str, ms: f64) -> fmt::Result {
        if ms > self.top_ms() {
            writeln!(f, "<text x='{}' y='3' text-anchor='end'>far above</text>", LEFT - 8.0)?;
        }
        writeln!(f, "<path class='{class}' d='M{LEFT} {:.1}H{}'/>", self.y(ms), self.x(1.0))
    }

    /// Labels a place on the bottom axis.
    pub fn mark(&self, f: &mut Formatter<'_>, across: f64, text: impl fmt::Display) -> fmt::Result {
        let (x, axis) = (self.x(across), HEIGHT - BOTTOM);
        writeln!(f, "<path class='grid' d='M{x:.1} {axis}v5'/>")?;
        writeln!(f, "<text x='{x:.1}' y='{}' text-anchor='middle'>{text}</text>", axis + 19.0)
    }

    pub fn line(
        &self,
        f: &mut Formatter<'_>,
        class: &str,
        points: impl Iterator<Item = Point>,
    ) -> fmt::Result {
        write!(f, "<path class='{class}' d='M")?;
        for Point { across, ms } in points {
            write!(f, " {:.1},{:.1}", self.x(across), self.y(ms))?;
        }
        // The empty stroke makes a dot of a line that has one point.
        writeln!(f, "h0'/>")
    }

    pub fn end(self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "</svg>")
    }
}

/// One entry of a legend, in the colour of `class`.
pub fn key(f: &mut Formatter<'_>, class: &str, text: impl fmt::Display) -> fmt::Result {
    writeln!(f, "<span class='key'><i class='{class}'></i>{text}</span>")
}

/// Stands in for a chart that has nothing to show.
pub fn no_ticks(f: &mut Formatter<'_>) -> fmt::Result {
    writeln!(f, "<p class='note'>No tick was measured.</p>")
}
