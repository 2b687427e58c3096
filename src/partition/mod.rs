//! Which band owns what, which bands hold a copy of it, and when that changes.

mod balancer;
mod borders;
mod census;
mod layout;
mod resolve;
mod work;

pub(crate) use balancer::Balancer;
pub(crate) use census::Census;
pub(crate) use layout::{BandSet, Layout};
pub(crate) use work::{FineRows, Work, WorkMeter};
