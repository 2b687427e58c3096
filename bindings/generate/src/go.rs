//! The methods of Go's `Properties` and `Change`.

use crate::{
    NOTICE,
    header::{List, rust_name},
    property::{Kind, Property},
    with_initial,
};
use anyhow::{Context, Result};
use heck::ToUpperCamelCase;
use std::fmt::Write;

pub fn accessors(properties: &[Property], lists: &[List]) -> Result<String> {
    let mut code =
        format!("{NOTICE}\n\npackage ninegrid\n\n// #include <ninegrid.h>\nimport \"C\"\n");
    write_copy(&mut code, properties)?;
    for property in properties {
        write_property(&mut code, property)?;
    }
    for list in lists {
        write_list(&mut code, list)?;
    }
    Ok(code)
}

/// cgo renames a member that is one of Go's keywords.
fn member_name(property: &Property) -> &str {
    if property.name == "range" { "_range" } else { &property.name }
}

fn write_copy(code: &mut String, properties: &[Property]) -> Result<()> {
    *code += "
// propertiesOf leaves C's padding behind, as reflect.DeepEqual would compare it.
func propertiesOf(c *C.NinegridProperties) (p Properties) {
";
    for member in ["has", "none"].into_iter().chain(properties.iter().map(member_name)) {
        writeln!(code, "\tp.c.{member} = c.{member}")?;
    }
    Ok(writeln!(code, "\treturn p\n}}")?)
}

fn write_property(code: &mut String, property: &Property) -> Result<()> {
    let (title, bit, phrase) = (property.title(), property.bit(), property.phrase());
    let member = format!("p.c.{}", member_name(property));
    let (go_type, to_c, to_go) = match property.kind {
        Kind::Bool => ("bool", "number(value)", "member != 0"),
        Kind::U8 => ("uint8", "C.uint8_t(value)", "uint8(member)"),
        Kind::U32 => ("uint32", "C.uint32_t(value)", "uint32(member)"),
        Kind::U64 => ("uint64", "C.uint64_t(value)", "uint64(member)"),
        Kind::F32 => ("float32", "C.float(value)", "float32(member)"),
        Kind::View => ("View", "value.c", "View{member}"),
        Kind::Beacon => ("Beacon", "value.c", "Beacon{member}"),
        Kind::Limit => ("uint32", "C.uint32_t(value)", "member"),
        Kind::Linger => ("Linger", "C.uint32_t(value)", "Linger(member)"),
    };
    let value = to_go.replace("member", &member);
    write!(
        code,
        "
// With{title} sets {phrase}
func (p Properties) With{title}(value {go_type}) Properties {{
\t{member} = {to_c}
\treturn p.giving(C.{bit})
}}
"
    )?;

    let (cleared, found) = match property.kind {
        Kind::Limit => {
            ("(C.NINEGRID_NO_LIMIT)".into(), format!("limitOf({value}, p.has(C.{bit}))"))
        }
        _ if property.optional => {
            (format!("(0).clearing(C.{bit})"), format!("{value}, p.has(C.{bit})"))
        }
        _ => {
            return Ok(write!(
                code,
                "
// {title} gives what [Properties.With{title}] sets.
func (p Properties) {title}() {go_type} {{
\treturn {value}
}}
"
            )?);
        }
    };
    Ok(write!(
        code,
        "
// Without{title} clears what [Properties.With{title}] sets.
func (p Properties) Without{title}() Properties {{
\treturn p.With{title}{cleared}
}}

// {title} gives what [Properties.With{title}] sets, if there is a value.
func (p Properties) {title}() ({go_type}, bool) {{
\treturn {found}
}}
"
    )?)
}

fn write_list(code: &mut String, list: &List) -> Result<()> {
    let List { name, element, count, doc, is_extra } = list;
    let holder = if *is_extra { "c.c.extras" } else { "c.c" };
    let (title, phrase) = (name.to_upper_camel_case(), with_initial(doc, str::to_lowercase));
    let element = match rust_name(element)? {
        "u32" => "uint32",
        "u64" => "uint64",
        "f32" => "float32",
        other => other.strip_prefix("Ninegrid").with_context(|| format!("Go has no {other}"))?,
    };
    Ok(write!(
        code,
        "
// {title} gives {phrase}
func (c Change) {title}() []{element} {{
\treturn borrow[{element}]({holder}.{name}, {holder}.{count})
}}
"
    )?)
}
