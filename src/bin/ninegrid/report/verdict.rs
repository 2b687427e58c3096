//! What the reader of a run must not miss, which leads the page.

use super::Text;
use std::fmt::{self, Formatter};

pub struct Verdict {
    pub name: &'static str,
    pub text: String,
    pub tone: Tone,
}

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Bad,
    Caution,
}

impl Verdict {
    pub(super) fn draw(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let class = match self.tone {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Caution => "caution",
        };
        let text = Text(self.text.clone());
        writeln!(f, "<p class='verdict {class}'><b>{}</b> {text}</p>", self.name)
    }
}
