//! Macros that turn a table into methods that differ only in a name or a field.

/// Declares builder methods. The row `with_size(size: u32) => shape.size = size;` takes `self`, sets
/// `self.shape.size` and returns `self`.
macro_rules! setters {
    ($($(#[$meta:meta])* $name:ident($given:ident: $type:ty) => $($field:ident).+ = $value:expr;)*) => {$(
        $(#[$meta])*
        pub fn $name(mut self, $given: $type) -> Self {
            self.$($field).+ = $value;
            self
        }
    )*};
}

/// Declares an enum whose rows are `Variant = "name",` with its `NAMES` and a `Display` of them.
macro_rules! named_enum {
    (
        $(#[$meta:meta])*
        $vis:vis enum $enum:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }
    ) => {
        $(#[$meta])*
        $vis enum $enum {
            $($(#[$doc])* $variant,)*
        }

        impl $enum {
            /// In the order of the variants.
            pub(crate) const NAMES: [&'static str; [$($name),*].len()] = [$($name),*];
        }

        impl std::fmt::Display for $enum {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(Self::NAMES[*self as usize])
            }
        }
    };
}

pub(super) use {named_enum, setters};
