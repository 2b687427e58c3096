//! Decimal marks and thousands separators.
//!
//! Most numbers show their own decimal mark. `1.234` and `1,234` don't: each is read as a fraction,
//! and that reading must be borne out by the rest of the file.

use super::{lines::Line, number, quoted};
use std::borrow::Cow;

/// Spaces of three widths, and Swiss apostrophes.
const NEVER_DECIMAL: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    /// The form that Rust parses, or `None` if `text` is no number with this decimal mark.
    pub fn read(self, text: &str) -> Option<Cow<'_, str>> {
        let (mark, other) = [('.', ','), (',', '.')][self as usize];
        let groups_digits = |c| c == other || NEVER_DECIMAL.contains(&c);
        let mut plain = text.strip_prefix('−').map_or(Cow::from(text), |n| format!("-{n}").into());
        if plain.contains(groups_digits) {
            let (whole, fraction) = plain.split_once(mark).unwrap_or((&plain, ""));
            let mut groups = whole.trim_start_matches(['-', '+']).split(groups_digits);
            let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
            let is_first = |group: &str| matches!(group.len(), 1..=3) && !group.starts_with('0');
            let is_grouped = groups.next().is_some_and(is_first)
                && groups.all(|group| group.len() == 3 && is_digits(group))
                && is_digits(fraction);
            plain = is_grouped.then(|| plain.replace(groups_digits, ""))?.into();
        }
        if plain.contains(',') {
            plain = (!plain.ends_with(',')).then(|| plain.replace(',', "."))?.into();
        }
        number::real(&plain).map(|_| plain)
    }
}

/// With either mark.
pub fn real(text: &str) -> Option<f32> {
    number::real(&Mark::Point.read(text).or_else(|| Mark::Comma.read(text))?)
}

/// What the numbers of one column have shown. Both arrays are indexed by [`Mark`].
#[derive(Default)]
pub struct Clues {
    is_shown: [bool; 2],
    first_assumed: [Option<Line>; 2],
    has_unmarked: bool,
}

impl Clues {
    /// As [`Mark::read`], with the mark that `text` shows or suggests.
    pub fn read<'a>(&mut self, text: &'a str, line: u64) -> Option<Cow<'a, str>> {
        let readings = [Mark::Point, Mark::Comma].map(|mark| mark.read(text));
        let mark = match &readings {
            [Some(_), Some(_)] if text.contains(['.', ',']) => {
                let mark = usize::from(text.contains(','));
                self.first_assumed[mark]
                    .get_or_insert_with(|| Line { number: line, text: text.into() });
                mark
            }
            [Some(_), Some(_)] => {
                self.has_unmarked = true;
                0
            }
            _ => {
                let mark = readings.iter().position(Option::is_some)?;
                self.is_shown[mark] = true;
                mark
            }
        };
        readings.into_iter().nth(mark)?
    }

    /// A number of this column whose reading nothing bears out. The column's own numbers decide,
    /// or else those of `all` columns, or else what is usual with the separator.
    pub fn unfounded(&self, all: &[Self], separator: char) -> Option<&Line> {
        let in_any = [0, 1].map(|mark| all.iter().any(|clues| clues.is_shown[mark]));
        // 987 beside 1,234 looks like thousands.
        let usual = [separator != ';', separator == ';' && !self.has_unmarked];
        let shown = [self.is_shown, in_any].into_iter().find(|shown| shown.contains(&true));
        let shown = shown.unwrap_or(usual);
        let mut unfounded = (0..2).filter(|&mark| !shown[mark] || shown[1 - mark]);
        unfounded.find_map(|mark| self.first_assumed[mark].as_ref())
    }
}

pub fn is_ambiguous(text: &str) -> bool {
    Mark::Point.read(text).zip(Mark::Comma.read(text)).is_some_and(|(one, other)| one != other)
}

pub fn ambiguity(column: impl std::fmt::Display, text: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "{column} is {}, which is ambiguous: it may be {} or {}; name the decimal mark with \
         `--decimal point` or `--decimal comma`",
        quoted(text),
        text.replace(',', "."),
        text.replace([',', '.'], "")
    )
}
