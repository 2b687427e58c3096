//! How the library and the command save a file, and read one that a person wrote.

mod save;
mod toml_text;

pub use save::save_file;
pub(crate) use toml_text::check_decoded;
pub use toml_text::read_toml;
