//! The generated files of `src/capi`.

use crate::{
    NOTICE,
    property::{Kind, Property},
};
use anyhow::{Context, Result, ensure};
use std::{
    fmt::Write as _,
    io::Write as _,
    process::{Command, Stdio},
};

pub fn fingerprint(fingerprint: u32) -> String {
    format!(
        "{NOTICE}\n\n/// The checksum of the declarations in `include/ninegrid.h`.\n\
         pub(super) const FINGERPRINT: u32 = {fingerprint:#010x};\n"
    )
}

/// How a kind of property lies in C, and the expressions that convert a `value` to and from that.
struct Member {
    c_type: &'static str,
    to_engine: &'static str,
    to_c: &'static str,
}

fn member(kind: Kind) -> Member {
    let (c_type, to_engine, to_c) = match kind {
        Kind::Bool => ("u32", "value != 0", "value.into()"),
        Kind::U8 => ("u8", "value", "value"),
        Kind::U32 => ("u32", "value", "value"),
        Kind::U64 => ("u64", "value", "value"),
        Kind::F32 => ("f32", "value", "value"),
        Kind::View => ("NinegridView", "value.to_view()?", "value.into()"),
        Kind::Beacon => ("NinegridBeacon", "value.to_beacon()?", "value.into()"),
        Kind::Limit => ("u32", "to_limit(value)", "value.unwrap_or(NINEGRID_NO_LIMIT)"),
        Kind::Linger => ("u32", "to_linger(value)", "ticks_of(value)"),
    };
    Member { c_type, to_engine, to_c }
}

pub fn properties(properties: &[Property]) -> Result<String> {
    let [mut bits, mut fields, mut reads, mut writes] = [const { String::new() }; 4];
    let (mut all, mut optional) = (0u32, 0u32);
    for (index, property) in properties.iter().enumerate() {
        let (name, bit) = (&property.name, property.bit());
        let Member { c_type, to_engine, to_c } = member(property.kind);
        all |= 1 << index;
        optional |= u32::from(property.optional) << index;

        let (read, write) = if property.optional {
            ("given_or_cleared", "give_or_clear")
        } else {
            ("given", "give")
        };
        let note = match property.kind {
            Kind::Limit => " The default is `NINEGRID_NO_LIMIT`.",
            Kind::Linger => " It may be `NINEGRID_LINGER_FOREVER`.",
            _ if property.optional => " `none` can clear it.",
            _ => "",
        };
        let value = to_c.replace("value", &format!("all.{name}"));
        writeln!(bits, "pub const {bit}: u32 = 1 << {index};")?;
        writeln!(fields, "/// {}{note}\npub {name}: {c_type},", property.sentence())?;
        writeln!(
            reads,
            "if let Some(value) = self.{read}({bit}, {name:?}, self.{name})? {{
                update = update.with_{name}({to_engine});
            }}"
        )?;
        writeln!(writes, "properties.{name} = properties.{write}({bit}, {value});")?;
    }
    formatted(&format!(
        "{NOTICE}

        use super::{{
            property_values::{{NINEGRID_NO_LIMIT, NinegridBeacon, NinegridView, ticks_of, to_limit, to_linger}},
            status::Failure,
        }};
        use crate::{{Properties, Update}};

        /// The bits of `NinegridProperties.has` and `NinegridProperties.none`.
        {bits}
        /// The bits of every property, and of those that can be cleared.
        pub(super) const ALL: u32 = {all:#x};
        pub(super) const OPTIONAL: u32 = {optional:#x};

        /// Some or all of an entity's properties. Those left out keep their value in a set, and get their
        /// default in an add, which is none or 0 unless it says otherwise. Any number but 0 is true.
        #[repr(C)]
        #[derive(Clone, Copy, Default, PartialEq)]
        pub struct NinegridProperties {{
            /// A `NINEGRID_HAS_` bit for each member that is given. The other members must be zero.
            pub has: u32,
            /// A `NINEGRID_HAS_` bit for each member that is cleared.
            pub none: u32,
            {fields}
        }}

        impl NinegridProperties {{
            pub(super) fn to_update(self) -> Result<Update, Failure> {{
                self.check_bits()?;
                let mut update = Update::new();
                {reads} Ok(update)
            }}
        }}

        impl From<Properties> for NinegridProperties {{
            fn from(all: Properties) -> Self {{
                let mut properties = Self::default();
                {writes} properties
            }}
        }}"
    ))
}

fn formatted(code: &str) -> Result<String> {
    let mut rustfmt = Command::new("rustfmt");
    rustfmt.args(["--edition", "2024"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut running = rustfmt.spawn().context("can't run rustfmt")?;
    running.stdin.take().context("rustfmt takes no input")?.write_all(code.as_bytes())?;
    let output = running.wait_with_output()?;
    ensure!(output.status.success(), "rustfmt refused the generated code");
    Ok(String::from_utf8(output.stdout)?)
}
