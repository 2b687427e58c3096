//! Decimal marks and thousands separators.
//!
//! Most numbers show their own decimal mark. `1.234` and `1,234` don't: each is read as a fraction,
//! and that reading must be borne out by the rest of the file.

use super::{number, quoted, separator::Separator};
use std::borrow::Cow;

/// Spaces of three widths, and Swiss apostrophes.
const NEVER_DECIMAL: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

/// A number in the form that Rust parses, and what its spelling shows.
pub struct Spelled<'a> {
    pub plain: Cow<'a, str>,
    pub clue: Clue,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clue {
    None,
    Shows(Mark),
    /// It was read with this decimal mark, which might separate thousands instead.
    Assumes(Mark),
}

impl Mark {
    const BOTH: [Self; 2] = [Self::Point, Self::Comma];

    fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    fn char(self) -> char {
        ['.', ','][self as usize]
    }

    /// `None` if `text` is no number with this decimal mark.
    fn read(self, text: &str) -> Option<Cow<'_, str>> {
        let groups_digits = |c| c == self.other().char() || NEVER_DECIMAL.contains(&c);
        let mut plain = Cow::Borrowed(text);
        if let Some(size) = text.strip_prefix('−') {
            plain = format!("-{size}").into();
        }
        if plain.contains(groups_digits) {
            let (whole, fraction) = plain.split_once(self.char()).unwrap_or((&plain, ""));
            let mut groups = whole.trim_start_matches(['-', '+']).split(groups_digits);
            let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
            let first = groups.next()?;
            let is_grouped = matches!(first.len(), 1..=3)
                && !first.starts_with('0')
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

impl<'a> Spelled<'a> {
    /// `None` if `text` is no number. `given` is the decimal mark, if the user has named it.
    pub fn read(text: &'a str, given: Option<Mark>) -> Option<Self> {
        if let Some(mark) = given {
            return mark.read(text).map(|plain| Self { plain, clue: Clue::None });
        }
        let (plain, clue) = match Mark::BOTH.map(|mark| mark.read(text)) {
            [Some(plain), None] => (plain, Clue::Shows(Mark::Point)),
            [None, Some(plain)] => (plain, Clue::Shows(Mark::Comma)),
            [Some(plain), _] if text.contains('.') => (plain, Clue::Assumes(Mark::Point)),
            [_, Some(plain)] if text.contains(',') => (plain, Clue::Assumes(Mark::Comma)),
            [plain, _] => (plain?, Clue::None),
        };
        Some(Self { plain, clue })
    }
}

/// What the numbers of one column have shown. Both arrays are indexed by [`Mark`].
#[derive(Default)]
pub struct Clues {
    is_shown: [bool; 2],
    first_assumed: [Option<Assumption>; 2],
    has_unmarked: bool,
}

pub struct Assumption {
    pub line: u64,
    pub text: String,
}

impl Clues {
    pub fn note(&mut self, clue: Clue, line: u64, text: &str) {
        match clue {
            Clue::None => self.has_unmarked = true,
            Clue::Shows(mark) => self.is_shown[mark as usize] = true,
            Clue::Assumes(mark) => {
                self.first_assumed[mark as usize]
                    .get_or_insert_with(|| Assumption { line, text: text.into() });
            }
        }
    }

    /// A number of this column whose reading nothing bears out. The column's own numbers decide,
    /// or else those of `all` columns, or else what is usual with the separator.
    pub fn unfounded(&self, all: &[Self], separator: Separator) -> Option<&Assumption> {
        let in_any = Mark::BOTH.map(|mark| all.iter().any(|clues| clues.is_shown[mark as usize]));
        let usual = match separator {
            // 987 beside 1,234 looks like thousands.
            Separator::Semicolon => [false, !self.has_unmarked],
            _ => [true, false],
        };
        let shown = [self.is_shown, in_any].into_iter().find(|shown| shown.contains(&true));
        let shown = shown.unwrap_or(usual);
        let is_founded = |mark: Mark| shown[mark as usize] && !shown[mark.other() as usize];
        let mut unfounded = Mark::BOTH.into_iter().filter(|&mark| !is_founded(mark));
        unfounded.find_map(|mark| self.first_assumed[mark as usize].as_ref())
    }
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
