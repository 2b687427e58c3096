//! Reads scripts and traces. Nothing here needs an engine, so `fuzz/` compiles it by itself.

mod columns;
mod command;
mod fields;
mod layout;
mod lines;
mod marks;
mod names;
mod number;
mod object;
pub mod script;
pub mod step;
pub mod trace;

pub use columns::Columns;
pub use lines::{Lines, at};
pub use marks::Mark;
pub use names::{Label, Names};

/// How many lines a script may begin with that are no JSON, and still be blamed as a script.
const LINES_TO_TELL_BY: usize = 8;

/// Whether the input is a script rather than a trace. It consumes nothing.
pub fn is_script(lines: &mut Lines) -> anyhow::Result<bool> {
    for ahead in 0..LINES_TO_TELL_BY {
        let Some(line) = lines.peek(ahead + 1)?.get(ahead) else { break };
        let text = line.text.trim_start();
        if (ahead == 0 && text.starts_with('{')) || text.contains("\"op\":") {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A piece of the input, made short and printable for a message.
fn quoted(text: &str) -> String {
    const MOST_CHARS: usize = 60;
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let start: String = text.chars().take(MOST_CHARS).map(printable).collect();
    let cut = if text.chars().nth(MOST_CHARS).is_some() { "…" } else { "" };
    format!("`{start}{cut}`")
}
