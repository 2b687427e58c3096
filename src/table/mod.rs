//! The truth about every entity, now and as of the last tick. Bands are built from it.

mod commands;
mod entities;
mod follows;
mod move_order;
mod profiles;
mod rows;

pub(crate) use commands::{Step, Table};
pub(crate) use profiles::Views;
pub(crate) use rows::Slot;
