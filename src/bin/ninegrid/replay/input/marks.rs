//! Decimal marks and thousands separators.
//!
//! Most numbers show their own decimal mark. `1.234` and `1,234` don't: each is read as a fraction,
//! and that reading must be borne out by the rest of the file.

use super::{columns::Column, lines::Line, number, quoted};
use anyhow::{Context, Result, bail, ensure};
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

pub fn is_number(text: &str) -> bool {
    real(text).is_some()
}

/// Reads the numbers of a table.
pub struct Numbers {
    /// The decimal mark, if the user has named it.
    given: Option<Mark>,
    clues: [Clues; Column::ALL.len()],
}

/// What the numbers of one column have shown. Both arrays are indexed by [`Mark`].
#[derive(Default)]
struct Clues {
    is_shown: [bool; 2],
    first_assumed: [Option<Line>; 2],
    has_unmarked: bool,
}

impl Numbers {
    pub fn new(given: Option<Mark>) -> Self {
        Self { given, clues: Default::default() }
    }

    /// As [`Mark::read`], with the mark that is given, or that `text` shows or suggests.
    pub fn read<'a>(&mut self, column: Column, text: &'a str, line: u64) -> Result<Cow<'a, str>> {
        ensure!(!text.is_empty(), "{column} is empty");
        let clues = &mut self.clues[column as usize];
        let plain = match (self.given, [Mark::Point, Mark::Comma].map(|mark| mark.read(text))) {
            (Some(mark), _) => mark.read(text),
            (None, readings @ [Some(_), Some(_)]) if text.contains(['.', ',']) => {
                let mark = usize::from(text.contains(','));
                clues.first_assumed[mark]
                    .get_or_insert_with(|| Line { number: line, text: text.into() });
                readings.into_iter().flatten().nth(mark)
            }
            (None, [point, comma]) => {
                clues.has_unmarked |= point.is_some() && comma.is_some();
                clues.is_shown[usize::from(point.is_none())] |= point.is_some() != comma.is_some();
                point.or(comma)
            }
        };
        // A coordinate that isn't finite is for the engine to reject.
        let may_be_word = !matches!(column, Column::Frame | Column::Id);
        let plain = plain.filter(|_| may_be_word || text.contains(|c: char| c.is_ascii_digit()));
        plain.with_context(|| format!("{column} is {}, which is not a number", quoted(text)))
    }

    /// Refuses a reading that nothing bears out. Its column's own numbers decide, or else those of
    /// all columns, or else what is usual with the separator.
    pub fn check(&self, separator: char) -> Result<()> {
        let in_any = [0, 1].map(|mark| self.clues.iter().any(|clues| clues.is_shown[mark]));
        for (column, clues) in Column::ALL.iter().zip(&self.clues) {
            // 987 beside 1,234 looks like thousands.
            let usual = [separator != ';', separator == ';' && !clues.has_unmarked];
            let shown = [clues.is_shown, in_any].into_iter().find(|shown| shown.contains(&true));
            let shown = shown.unwrap_or(usual);
            let mut unfounded = (0..2).filter(|&mark| !shown[mark] || shown[1 - mark]);
            if let Some(Line { number, text }) =
                unfounded.find_map(|i| clues.first_assumed[i].as_ref())
            {
                let (fraction, whole) = (text.replace(',', "."), text.replace([',', '.'], ""));
                bail!(
                    "line {number}: {column} is `{text}`, which is ambiguous: it may be {fraction} or \
                     {whole}; name the decimal mark with `--decimal point` or `--decimal comma`"
                );
            }
        }
        Ok(())
    }
}
