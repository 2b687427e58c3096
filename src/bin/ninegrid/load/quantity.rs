//! Numbers that are checked as they are read, from a flag or from a scenario.

use anyhow::ensure;
use serde::Deserialize;
use std::{str::FromStr, time::Duration};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident, $range:expr, $allowed:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Deserialize)]
        #[serde(try_from = "f64")]
        pub struct $name(pub f64);

        impl TryFrom<f64> for $name {
            type Error = anyhow::Error;

            fn try_from(value: f64) -> anyhow::Result<Self> {
                ensure!($range.contains(&value), "{value} is not {}", $allowed);
                Ok(Self(value))
            }
        }

        impl FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                text.parse::<f64>()?.try_into()
            }
        }
    };
}

quantity!(
    /// How often something happens in a second.
    Rate, 0.001..=1e6, "a rate from 0.001 to 1000000 a second"
);
quantity!(
    /// A part of a whole.
    Share, 0.0..=1.0, "a share from 0 to 1"
);
quantity!(
    /// A length, speed or time. The bound keeps it valid as an `f32` and as a `Duration`.
    Positive, f64::MIN_POSITIVE..=1e12, "a number above 0 and at most 1e12"
);
quantity!(
    /// A `z`.
    Height, -1e12..=1e12, "a height from -1e12 to 1e12"
);
quantity!(
    /// How far a cone opens to each side.
    HalfAngle, 0.0..=std::f64::consts::PI, "an angle from 0 to pi, in radians"
);

impl Rate {
    pub fn period(self) -> Duration {
        Duration::from_secs_f64(self.0.recip())
    }
}
