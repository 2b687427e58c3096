//! The numbered lines of a text file.

use anyhow::{Context, Result, ensure};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::{
    collections::VecDeque,
    io::{BufReader, Bytes, Read},
    iter::Peekable,
};

pub const MAX_LINE_BYTES: usize = 1 << 20;

pub struct Line {
    /// Counts from 1, blank lines included.
    pub number: u64,
    pub text: String,
}

/// Where a message says that a line is.
pub fn at(line: u64) -> String {
    format!("line {line}")
}

/// The lines that aren't blank, of UTF-8 or of UTF-16 with a byte-order mark. A line ends with LF,
/// CRLF or CR. The source is read once, so it may be a pipe.
pub struct Lines<'a> {
    bytes: Peekable<Bytes<BufReader<Box<dyn Read + 'a>>>>,
    lines_read: u64,
    peeked: VecDeque<Line>,
}

impl<'a> Lines<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        let text =
            DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).build(source);
        let bytes = BufReader::with_capacity(1 << 16, Box::new(text) as Box<dyn Read>).bytes();
        Self { bytes: bytes.peekable(), lines_read: 0, peeked: VecDeque::new() }
    }

    pub fn take(&mut self) -> Result<Option<Line>> {
        self.peeked.pop_front().map_or_else(|| self.read(), |line| Ok(Some(line)))
    }

    /// The next `count` lines that [`Self::take`] will give, or as many as there are.
    pub fn peek(&mut self, count: usize) -> Result<&[Line]> {
        while self.peeked.len() < count
            && let Some(line) = self.read()?
        {
            self.peeked.push_back(line);
        }
        let peeked = self.peeked.make_contiguous();
        Ok(&peeked[..count.min(peeked.len())])
    }

    fn read(&mut self) -> Result<Option<Line>> {
        while self.bytes.peek().is_some() {
            self.lines_read += 1;
            let number = self.lines_read;
            let text = self.read_to_line_end().with_context(|| at(number))?;
            // Files that were joined keep their marks.
            let text = text.trim_start_matches('\u{feff}');
            if !text.trim().is_empty() {
                return Ok(Some(Line { number, text: text.into() }));
            }
        }
        Ok(None)
    }

    fn read_to_line_end(&mut self) -> Result<String> {
        let mut line = Vec::new();
        while let Some(byte) = self.bytes.next_if(|byte| !matches!(byte, Ok(b'\r' | b'\n'))) {
            ensure!(
                line.len() < MAX_LINE_BYTES,
                "the line is too long: the limit is {MAX_LINE_BYTES} bytes"
            );
            line.push(byte?);
        }
        self.bytes.next_if(|byte| matches!(byte, Ok(b'\r')));
        self.bytes.next_if(|byte| matches!(byte, Ok(b'\n')));
        Ok(String::from_utf8(line)?)
    }
}
