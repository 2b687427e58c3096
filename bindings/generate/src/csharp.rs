//! The header's constants and structs in C#, and the members of its `Properties` and `Change`.

use crate::{
    NOTICE,
    header::{Header, List, rust_name},
    property::{Kind, Property},
};
use anyhow::{Context, Result, bail};
use cbindgen::ir::{Constant, Literal, Struct, Type};
use heck::ToUpperCamelCase;
use std::fmt::Write;

/// The structs that the package declares itself, as public types with the same layout.
const PUBLIC: [&str; 11] = [
    "Beacon", "Bounds", "Grid", "Hit", "Member", "Pair", "Position", "RoomLink", "Target", "View",
    "Waits",
];

pub fn declarations(header: &Header) -> Result<String> {
    let mut code = format!(
        "{NOTICE}
#pragma warning disable CS0649 // The library assigns these.

namespace Ninegrid.Interop;

internal static partial class Native
{{
    public const uint NINEGRID_FINGERPRINT = {:#010x};
",
        header.fingerprint
    );
    for Constant { export_name, ty, value, .. } in &header.bindings.constants {
        // Status codes are the public `ErrorCode`.
        let ty = match rust_name(ty)? {
            "u32" => "uint",
            "usize" => "int",
            _ => continue,
        };
        writeln!(code, "    public const {ty} {export_name} = {};", expression(value)?)?;
    }
    code += "}\n";
    for declaration in header.structs() {
        write_struct(&mut code, declaration)?;
    }
    Ok(code)
}

fn expression(value: &Literal) -> Result<String> {
    match value {
        Literal::Expr(number) => Ok(number.clone()),
        Literal::BinOp { left, op: "<<", right } => {
            Ok(format!("{}u << {}", expression(left)?, expression(right)?))
        }
        _ => bail!("{value:?} is neither a number nor a bit"),
    }
}

fn write_struct(code: &mut String, Struct { export_name, fields, .. }: &Struct) -> Result<()> {
    let name = named(export_name)?;
    if PUBLIC.contains(&name.as_str()) {
        return Ok(());
    }
    // A record compares its fields without boxing, but can hold no pointer.
    let is_unsafe =
        fields.iter().any(|field| matches!(field.ty, Type::Ptr { .. } | Type::Array(..)));
    writeln!(code, "\ninternal {} struct {name}\n{{", if is_unsafe { "unsafe" } else { "record" })?;
    for field in fields {
        let title = field.name.to_upper_camel_case();
        match &field.ty {
            Type::Array(element, length) => {
                let length = length.as_str().replace("NINEGRID_", "Native.NINEGRID_");
                writeln!(code, "    public fixed {} {title}[{length}];", spelled(element)?)?
            }
            ty => writeln!(code, "    public {} {title};", spelled(ty)?)?,
        }
    }
    Ok(writeln!(code, "}}")?)
}

fn spelled(ty: &Type) -> Result<String> {
    match ty {
        Type::Ptr { ty: target, .. } => Ok(spelled(target)? + "*"),
        _ => named(rust_name(ty)?),
    }
}

fn named(rust: &str) -> Result<String> {
    let name = match rust {
        "u8" | "c_char" => "byte",
        "u32" => "uint",
        "u64" => "ulong",
        "usize" => "nuint",
        "f32" => "float",
        "NinegridStatus" => "ErrorCode",
        _ => rust.strip_prefix("Ninegrid").with_context(|| format!("C# has no {rust}"))?,
    };
    let is_native = rust.ends_with(name) && !PUBLIC.contains(&name);
    Ok(format!("{}{name}", if is_native { "Native" } else { "" }))
}

pub fn accessors(properties: &[Property], lists: &[List]) -> Result<String> {
    let properties: Vec<_> = properties.iter().map(property).collect();
    let lists = lists.iter().map(list).collect::<Result<Vec<_>>>()?;
    Ok(format!(
        "{NOTICE}
using static Ninegrid.Interop.Native;

namespace Ninegrid;

public readonly partial record struct Properties
{{
{}}}

public readonly unsafe partial struct Change
{{
{}}}
",
        properties.join("\n"),
        lists.join("\n")
    ))
}

fn property(property: &Property) -> String {
    let (title, bit, sentence) = (property.title(), property.bit(), property.sentence());
    let (ty, to_c, to_csharp) = match property.kind {
        Kind::Bool => ("bool", "value ? 1u : 0u", "member != 0"),
        Kind::U8 => ("byte", "value", "member"),
        Kind::U32 | Kind::Linger => ("uint", "value", "member"),
        Kind::U64 => ("ulong", "value", "member"),
        Kind::F32 => ("float", "value", "member"),
        Kind::View => ("View", "value", "member"),
        Kind::Beacon => ("Beacon", "value", "member"),
        Kind::Limit => ("uint?", "value ?? NINEGRID_NO_LIMIT", "LimitOf(member)"),
    };
    let default = match (&property.default, property.kind) {
        (Some(default), _) => default.to_string(),
        (None, Kind::View) => "View.OfCells(1)".into(),
        (None, _) => "default".into(),
    };
    let value = to_csharp.replace("member", &format!("Raw.{title}"));
    let (ty, default, marked, to_c) = if property.optional {
        (format!("{ty}?"), "null".into(), format!("Marking({bit}, value.HasValue)"), "value ?? 0")
    } else {
        (ty.into(), default, format!("Marking({bit}, true)"), to_c)
    };
    format!(
        "    /// <summary>{sentence}</summary>
    public {ty} {title}
    {{
        get => Holds({bit}) ? {value} : {default};
        init => Raw = {marked} with {{ {title} = {to_c} }};
    }}
"
    )
}

fn list(List { name, element, count, doc, is_extra }: &List) -> Result<String> {
    let holder = if *is_extra { "It->Extras" } else { "It" };
    let (title, count) = (name.to_upper_camel_case(), count.to_upper_camel_case());
    let element = spelled(element)?;
    Ok(format!(
        "    /// <summary>{doc}</summary>
    public ReadOnlySpan<{element}> {title} => Borrow({holder}->{title}, {holder}->{count});
"
    ))
}
