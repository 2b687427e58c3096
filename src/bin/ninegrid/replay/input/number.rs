//! Numbers read digit by digit, because ids and frames don't all fit in an `f64`.

use std::fmt;

/// From here on, an `f64` skips whole numbers.
const FIRST_INEXACT: u64 = 1 << 53;
const FRAME_PLACES: u32 = 18;

/// A number as it was written, such as `-12.5e3`.
#[derive(Clone, Copy)]
pub struct Decimal<'a> {
    is_negative: bool,
    integer: &'a str,
    fraction: &'a str,
    exponent: i16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotWhole {
    #[error("is negative")]
    Negative,
    #[error("is not a whole number")]
    Fractional,
    #[error("is too large")]
    TooLarge,
    #[error("may have been rounded as a floating-point number: write it with digits alone")]
    Rounded,
}

/// A trace's frame or time, exact to [`FRAME_PLACES`] decimal places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame(i128);

impl<'a> Decimal<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (digits, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((digits, exponent)) => (digits, exponent.parse().ok()?),
            None => (unsigned, 0),
        };
        let (integer, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let number = Self { is_negative: text.starts_with('-'), integer, fraction, exponent };
        let is_number =
            number.digits().next().is_some() && number.digits().all(|digit| digit.is_ascii_digit());
        is_number.then_some(number)
    }

    pub fn whole(self) -> Result<u64, NotWhole> {
        if self.is_negative && self.digits().any(|digit| digit != b'0') {
            return Err(NotWhole::Negative);
        }
        if self.digits().skip(self.digits_before(0)).any(|digit| digit != b'0') {
            return Err(NotWhole::Fractional);
        }
        let whole = self.shifted(0).and_then(|whole| u64::try_from(whole).ok());
        let whole = whole.ok_or(NotWhole::TooLarge)?;
        let is_plain = self.fraction.is_empty() && self.exponent == 0;
        // As in a spreadsheet's 1.23457E+11.
        let lacks_digits =
            !self.fraction.is_empty() && self.digits_before(0) > self.digits().count();
        if lacks_digits || (!is_plain && whole >= FIRST_INEXACT) {
            return Err(NotWhole::Rounded);
        }
        Ok(whole)
    }

    /// `None` if it is too large.
    pub fn frame(self) -> Option<Frame> {
        self.shifted(FRAME_PLACES).map(|size| Frame(if self.is_negative { -size } else { size }))
    }

    fn digits(self) -> impl Iterator<Item = u8> {
        self.integer.bytes().chain(self.fraction.bytes())
    }

    /// How many digits lie before the point, once that has moved `places` to the right.
    fn digits_before(self, places: u32) -> usize {
        self.integer.len().saturating_add_signed(isize::from(self.exponent) + places as isize)
    }

    /// Its size times ten to the `places`, rounded down.
    fn shifted(self, places: u32) -> Option<i128> {
        let mut digits =
            self.digits().chain(std::iter::repeat(b'0')).take(self.digits_before(places));
        digits.try_fold(0, |n: i128, digit| n.checked_mul(10)?.checked_add((digit - b'0').into()))
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, one) = (self.0.unsigned_abs(), 10_u128.pow(FRAME_PLACES));
        let sign = if self.0 < 0 { "-" } else { "" };
        let fraction = format!(".{:01$}", size % one, FRAME_PLACES as usize);
        write!(f, "{sign}{}{}", size / one, fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// A coordinate or a distance. It is rounded twice, as those of a config are, so that the same
/// digits give the same `f32` in both. What is too large becomes infinite.
pub fn real(text: &str) -> Option<f32> {
    text.parse::<f64>().ok().map(|real| real as f32)
}
