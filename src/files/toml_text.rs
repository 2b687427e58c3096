//! The text of a config or a scenario.

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Reads UTF-8, or UTF-16 with a byte-order mark. Only comments may have bytes that are neither.
pub fn read_toml(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let file = DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).build(file);
    let mut bytes = Vec::new();
    if file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it may have at most {MAX_FILE_BYTES} bytes")));
    }
    let text = String::from_utf8(bytes).map_err(io::Error::other)?;
    check_decoded(&text).map_err(io::Error::other)?;
    Ok(text)
}

/// Refuses a value with U+FFFD, which decoders put in the place of bytes that they can't read. The
/// error doesn't quote the value, which may be a password.
pub fn check_decoded(text: &str) -> Result<(), String> {
    // The second byte of a GBK or Shift JIS character can be a backslash, which spoils the syntax too.
    let (document, _) = DeTable::parse_recoverable(text);
    check_table(document.get_ref(), "", text)
}

fn check_table(table: &DeTable, prefix: &str, text: &str) -> Result<(), String> {
    table.iter().try_for_each(|(key, value)| check_value(value, &format!("{prefix}{key}"), text))
}

fn check_value(value: &Spanned<DeValue>, key: &str, text: &str) -> Result<(), String> {
    match value.get_ref() {
        DeValue::Table(table) => check_table(table, &format!("{key}."), text),
        DeValue::Array(items) => items.iter().try_for_each(|item| check_value(item, key, text)),
        _ if text[value.span()].contains(char::REPLACEMENT_CHARACTER) => {
            let line = text[..value.span().start].split('\n').count();
            Err(format!(
                "line {line}: `{key}` has bytes that are not UTF-8: save the file as UTF-8"
            ))
        }
        _ => Ok(()),
    }
}
