//! Who sees whom: each rule once, as a pure function, with the vector kernels beside them.

mod eye;
pub(crate) mod kernel;
mod profile;
mod tiers;

pub(crate) use eye::{Eye, Spot};
pub(crate) use profile::{Profile, ProfileId, State};
pub(crate) use tiers::{DUE_BITS, Due, Tiers};
