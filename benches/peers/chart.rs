//! The table of tick times as an SVG chart.

use crate::{Line, harness::figure};
use std::fmt::Write;

const LEFT: f64 = 120.0;
const DECADE: f64 = 115.0;
const ROW: f64 = 26.0;
const COLOURS: [&str; 8] =
    ["#d1242f", "#8c959f", "#0969da", "#8250df", "#1a7f37", "#bf8700", "#1b9aaa", "#bc4c00"];

/// A dot for each contestant on a logarithmic axis, and a row for each scene and view.
pub fn draw(names: &[&str], lines: &[Line]) -> String {
    let x = |ms: f64| LEFT + DECADE * (ms.log10() + 2.0).clamp(0.0, 6.3);
    let bottom = 50.0 + ROW * lines.len() as f64;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 860 {}' font-family='sans-serif' font-size='13'>\n\
         <rect width='100%' height='100%' fill='white'/>\n",
        bottom + 45.0
    );
    let mut add = |element: String| writeln!(svg, "{element}").unwrap();
    for (place, (name, colour)) in names.iter().zip(COLOURS).enumerate() {
        let left = 30 + 102 * place;
        add(format!(
            "<circle cx='{left}' cy='18' r='5' fill='{colour}'/><text x='{}' y='23'>{name}</text>",
            left + 10
        ));
    }
    for ms in [0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0] {
        add(format!("<path d='M{:.0} 40V{bottom}' stroke='#d0d7de'/>", x(ms)));
        add(format!(
            "<text x='{:.0}' y='{}' text-anchor='middle'>{ms}</text>",
            x(ms),
            bottom + 16.0
        ));
    }
    let caption = "Median tick time in milliseconds, on a logarithmic scale. Left is faster.";
    add(format!("<text x='465' y='{}' text-anchor='middle'>{caption}</text>", bottom + 36.0));
    for (row, line) in lines.iter().enumerate() {
        let y = 58.0 + ROW * row as f64;
        add(format!(
            "<text x='10' y='{}'>{}</text><path d='M{LEFT} {y}H850' stroke='#eaeef2'/>",
            y + 4.0,
            line.label
        ));
        for ((ms, colour), name) in line.ms.iter().zip(COLOURS).zip(names).rev() {
            if let Some(ms) = *ms {
                let title = format!("<title>{name}: {} ms</title>", figure(ms));
                add(format!(
                    "<circle cx='{:.0}' cy='{y}' r='5' fill='{colour}' opacity='.85'>{title}</circle>",
                    x(ms)
                ));
            }
        }
    }
    svg + "</svg>\n"
}
