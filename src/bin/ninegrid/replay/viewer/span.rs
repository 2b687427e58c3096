//! The ticks that `--report-ticks` asks for.

use std::{fmt, str::FromStr};

/// Both ends are included.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Span {
    first: Option<u64>,
    last: Option<u64>,
}

impl Span {
    pub fn contains(self, tick: u64) -> bool {
        self.first.is_none_or(|first| first <= tick) && self.last.is_none_or(|last| tick <= last)
    }
}

impl FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let end = |text: &str| match text.trim() {
            "" => Some(None),
            number => number.parse().ok().map(Some),
        };
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let span = end(first).zip(end(last)).map(|(first, last)| Self { first, last });
        span.filter(|span| span.first.is_none_or(|first| span.contains(first)))
            .ok_or("it must be a tick's number, or a first and a last, such as 100..120 or 100..")
    }
}

/// Words to follow "tick".
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.first.iter().try_for_each(|first| write!(f, " from {first}"))?;
        self.last.iter().try_for_each(|last| write!(f, " up to {last}"))
    }
}
