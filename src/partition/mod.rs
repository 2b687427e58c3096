//! Which band owns what, which bands hold a copy of it, and when that changes.

mod balancer;
mod borders;
mod census;
mod layout;

pub(crate) use balancer::{Balancer, RowWork, Work};
pub(crate) use census::Census;
pub(crate) use layout::{BandSet, Layout};
