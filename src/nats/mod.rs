//! Bands on other machines.

mod settings;

pub use settings::Nats;
