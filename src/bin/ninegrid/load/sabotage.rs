//! Kills bands, for `--kill-band-every` and for the tests, which include this file.
//!
//! A band logs that it has worked out its part of a tick before it answers, so a logger that panics
//! then takes the band with it. That is a real panic at the worst moment, and it needs no switch in
//! the engine, which would have to run through its config, its handles and every band.

use std::{
    fmt, panic,
    sync::{Mutex, MutexGuard, PoisonError},
};
use tracing::{
    Event, Level, Subscriber,
    field::{Field, Visit},
};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, registry::LookupSpan};

/// The payload of the panics that were asked for.
pub const SABOTAGE: &str = "killed on purpose";

#[derive(Default)]
struct Victim {
    engine: Option<String>,
    band: u64,
}

fn victims() -> MutexGuard<'static, Vec<Victim>> {
    static VICTIMS: Mutex<Vec<Victim>> = Mutex::new(Vec::new());
    VICTIMS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes a band of the engine with this name, or of any, panic once more in the middle of a tick.
pub fn doom(engine: Option<&str>, band: usize) {
    victims().push(Victim { engine: engine.map(String::from), band: band as u64 });
}

/// The logger that kills. Its panics stay off standard error, and any other is printed as usual.
pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.payload().downcast_ref() != Some(&SABOTAGE) {
            print(panic);
        }
    }));
    Saboteur.with_filter(Targets::new().with_target("ninegrid::band", Level::TRACE))
}

struct Saboteur;

impl<S: Subscriber> Layer<S> for Saboteur {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let (mut source, mut victims) = (Victim::default(), victims());
        event.record(&mut source);
        let is_meant = |Victim { engine, band }: &Victim| {
            *band == source.band && (engine.is_none() || *engine == source.engine)
        };
        if let Some(place) = victims.iter().position(is_meant) {
            victims.swap_remove(place);
            panic::panic_any(SABOTAGE);
        }
    }
}

impl Visit for Victim {
    fn record_u64(&mut self, field: &Field, value: u64) {
        if field.name() == "band" {
            self.band = value;
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if field.name() == "engine" {
            self.engine = Some(value.into());
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}
