//! The truth about every entity, now and as of the last tick. Bands are built from it.

mod commands;
mod entities;
mod move_order;
mod profiles;
mod relation;
mod rows;
mod ties;

pub(crate) use commands::{Step, Table};
pub(crate) use entities::Stride;
pub(crate) use profiles::Views;
pub(crate) use relation::When;
pub(crate) use rows::Slot;
pub(crate) use ties::{Kin, Tie};
