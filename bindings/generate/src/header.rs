//! The C header, as text and as the declarations that cbindgen found.

use anyhow::{Context, Error, Result};
use cbindgen::{
    Bindings, Builder, Config,
    ir::{Field, ItemContainer, Struct, Type},
};

pub struct Header {
    pub text: String,
    pub bindings: Bindings,
    /// A checksum of all but the comments.
    pub fingerprint: u32,
}

/// An array of `NinegridChange` or `NinegridExtras`.
pub struct List<'a> {
    pub name: &'a str,
    pub element: &'a Type,
    /// The member that holds its length.
    pub count: &'a str,
    pub doc: String,
    /// Whether it is reached through the change's `extras`.
    pub is_extra: bool,
}

impl Header {
    pub fn read() -> Result<Self> {
        let config = Config::from_file("cbindgen.toml").map_err(Error::msg)?;
        let bindings = Builder::new().with_config(config).with_src("src/capi/mod.rs").generate()?;
        let mut bytes = Vec::new();
        bindings.write(&mut bytes);
        let text = String::from_utf8(bytes)?;

        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let fingerprint = crc32fast::hash(code.collect::<String>().as_bytes());
        let text = text.replace("@FINGERPRINT@", &format!("{fingerprint:#010x}u"));
        Ok(Self { text, bindings, fingerprint })
    }

    pub fn structs(&self) -> impl Iterator<Item = &Struct> {
        self.bindings.items.iter().filter_map(|item| match item {
            ItemContainer::Struct(declaration) => Some(declaration),
            _ => None,
        })
    }

    pub fn change_lists(&self) -> Result<Vec<List<'_>>> {
        let mut lists = Vec::new();
        for (holder, is_extra) in [("NinegridChange", false), ("NinegridExtras", true)] {
            let declaration = self.structs().find(|found| found.export_name == holder);
            let fields =
                &declaration.with_context(|| format!("the header has no {holder}"))?.fields;
            for Field { name, ty, documentation, .. } in fields {
                if let Type::Ptr { ty: element, .. } = ty
                    && name != "extras"
                {
                    let count = count_of(name, fields)
                        .with_context(|| format!("{holder} has no count for `{name}`"))?;
                    let doc = documentation.doc_comment.concat().trim().replace('`', "");
                    lists.push(List { name, element, count, doc, is_extra });
                }
            }
        }
        Ok(lists)
    }
}

/// `entered_count` counts `entered`, and also arrays such as `entered_z` that have no count of their own.
fn count_of<'a>(list: &str, fields: &'a [Field]) -> Option<&'a str> {
    let counts_list =
        |name: &&str| name.strip_suffix("_count").is_some_and(|stem| list.starts_with(stem));
    fields.iter().map(|field| field.name.as_str()).filter(counts_list).max_by_key(|name| name.len())
}

/// The name of a number or a struct as Rust spells it, such as `u64` or `NinegridPosition`.
pub fn rust_name(ty: &Type) -> Result<&str> {
    match ty {
        Type::Primitive(primitive) => Ok(primitive.to_repr_rust()),
        Type::Path(path) => Ok(path.export_name()),
        _ => Err(Error::msg(format!("{ty:?} is neither a number nor a struct"))),
    }
}
