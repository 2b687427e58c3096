//! Fails when a message changes its shape and the protocol keeps its version. `shape.txt` records
//! both. The shape comes from the types' `Deserialize`, so it misses no field or variant.

use super::{
    contents::{Findings, Opening, Response, Step},
    ending::Ending,
    wire::{Body, Envelope, VERSION},
};
use crate::{
    Beacon, Distance, Linger, OutOfBounds, View,
    model::properties::Property,
    recording::format::{Command, Place, Update},
    world::{Attention, Content, Link, Role, SignalSource},
};
use serde_reflection::{
    ContainerFormat, Error, Format, Named, Registry, Tracer, TracerConfig, VariantFormat,
};
use std::{env, fs};

const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/nats/shape.txt");
const BLESS: &str = "NINEGRID_BLESS=1 cargo test --features nats --lib nats::shape";

fn trace_messages() -> Result<Registry, Error> {
    let mut tracer = Tracer::new(TracerConfig::default());
    macro_rules! trace {
        ($($type:ty),*) => { $(tracer.trace_simple_type::<$type>()?;)* };
    }
    // The tracer finds all of an enum's variants only when it starts from that enum.
    trace!(
        Attention,
        Beacon, Distance, Ending, Linger, OutOfBounds, Place, Role, SignalSource, View
    );
    trace!(Content, Link, Property, Findings, Command<Update>, Envelope, Body, Step, Response);
    // A config of zeros is refused, but only once all of it has been read.
    let opening = tracer.trace_simple_type::<Opening>();
    assert!(matches!(opening, Err(Error::Custom(_))), "{:?}", opening.err());

    let mut registry = tracer.registry()?;
    // A host is never sent the config's `[nats]`.
    registry.remove("Nats");
    Ok(registry)
}

/// A line for each field and variant, so that a diff shows what changed.
fn describe(name: &str, container: &ContainerFormat) -> String {
    let field = |field: &Named<Format>| format!("{}: {:?}", field.name, field.value);
    let lines: Vec<_> = match container {
        ContainerFormat::Struct(fields) => fields.iter().map(field).collect(),
        ContainerFormat::Enum(variants) => (variants.iter())
            .map(|(tag, Named { name, value })| match value {
                VariantFormat::Struct(fields) => {
                    let fields: Vec<_> = fields.iter().map(field).collect();
                    format!("{tag} {name} {{ {} }}", fields.join(", "))
                }
                _ => format!("{tag} {name} {value:?}"),
            })
            .collect(),
        _ => vec![format!("{container:?}")],
    };
    format!("\n{name}\n  {}\n", lines.join("\n  "))
}

#[test]
fn a_changed_message_has_a_new_version() {
    let registry = trace_messages().unwrap_or_else(|error| match error {
        Error::MissingVariants(enums) => panic!("add {enums:?} to `trace!` in {}", file!()),
        _ => panic!("{error}\n{}", error.explanation()),
    });
    let heading = format!("version {VERSION}\n");
    let shape: String = registry.iter().map(|(name, it)| describe(name, it)).collect();
    let (actual, recorded) = (heading.clone() + &shape, fs::read_to_string(RECORD).unwrap());
    if actual == recorded {
        return;
    }
    let difference = actual.lines().zip(recorded.lines()).find(|(new, old)| new != old);
    assert!(
        !recorded.starts_with(&heading),
        "a message has changed, first at (new, old) = {difference:?}\n\
         Raise VERSION in src/nats/wire.rs, then run: {BLESS}"
    );
    assert!(env::var_os("NINEGRID_BLESS").is_some(), "to record version {VERSION}, run: {BLESS}");
    fs::write(RECORD, actual).unwrap();
}
