//! `--kill-band-every`.

use ninegrid::{
    BlockingEngine, Error,
    internals::{Fault, SABOTAGE},
};
use std::panic;

/// Keeps the panics that were asked for off standard error. Any other is printed as usual.
pub fn hide_its_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.payload().downcast_ref::<String>().is_none_or(|message| message != SABOTAGE) {
            print(panic);
        }
    }));
}

/// Makes the next band in turn panic in the tick of `step`, if that is an `every`th one.
pub fn prepare(engine: &BlockingEngine, step: u64, every: u64) -> Result<(), Error> {
    if !step.is_multiple_of(every) {
        return Ok(());
    }
    engine.inject(Fault::PanicMidTick { band: (step / every - 1) as usize, times: 1 })
}
