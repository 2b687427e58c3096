//! Cuts a row into fields with the `csv` crate's parser, and adds what that lacks: padding before a
//! quote, runs of spaces, and an error for a stray quote, which would swallow rows.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

/// Commas and spaces come last, as they also occur inside numbers.
pub const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];

#[derive(Debug, thiserror::Error)]
pub enum BadQuote {
    #[error("a quoted field is never closed")]
    Unclosed,
    #[error("a quoted field goes on after its closing quote")]
    TextAfter,
}

pub struct Splitter {
    /// A space stands for any run of spaces and tabs.
    pub separator: char,
    parser: Reader,
}

impl Splitter {
    pub fn new(separator: char) -> Self {
        Self { separator, parser: ReaderBuilder::new().delimiter(separator as u8).build() }
    }

    /// The fields, without their padding and quotes.
    pub fn split(&mut self, row: &str) -> Result<Vec<String>, BadQuote> {
        let separator = self.separator;
        let row = if separator == ' ' { row.trim().replace('\t', " ") } else { row.into() } + "\n";
        let is_padding = |c: char| c.is_whitespace() && c != '\n' && (c == ' ' || c != separator);
        let (mut rest, mut field, mut fields) = (&*row, vec![0; row.len()], Vec::new());
        self.parser.reset();
        loop {
            rest = rest.trim_start_matches(is_padding);
            let (end, read, written) = self.parser.read_field(rest.as_bytes(), &mut field);
            let ReadFieldResult::Field { record_end } = end else { return Err(BadQuote::Unclosed) };
            let raw = rest[..read - 1].trim_end();
            if raw.starts_with('"') && (!raw.ends_with('"') || raw.matches('"').count() % 2 == 1) {
                return Err(BadQuote::TextAfter);
            }
            fields.push(String::from_utf8_lossy(&field[..written]).trim().into());
            if record_end {
                return Ok(fields);
            }
            rest = &rest[read..];
        }
    }
}
