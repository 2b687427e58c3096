//! The numbered lines of a text file.

use anyhow::{Context, Result, ensure};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read},
};

pub const MAX_LINE_BYTES: usize = 1 << 20;

pub struct Line {
    /// Counts from 1, blank lines included.
    pub number: u64,
    pub text: String,
}

impl Line {
    pub fn at(&self) -> String {
        format!("line {}", self.number)
    }
}

/// The lines that aren't blank, of UTF-8 or of UTF-16 with a byte-order mark. A line ends with LF,
/// CRLF or CR. The source is read once, so it may be a pipe.
pub struct Lines<'a> {
    source: BufReader<Box<dyn Read + 'a>>,
    lines_read: u64,
    is_after_cr: bool,
    peeked: VecDeque<Line>,
}

impl<'a> Lines<'a> {
    pub fn new(source: impl Read + 'a) -> Self {
        let text =
            DecodeReaderBytesBuilder::new().encoding(Some(UTF_8)).bom_override(true).build(source);
        let source = BufReader::with_capacity(1 << 16, Box::new(text) as Box<dyn Read>);
        Self { source, lines_read: 0, is_after_cr: false, peeked: VecDeque::new() }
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
        loop {
            let number = self.lines_read + 1;
            let bytes = self.read_to_line_end().with_context(|| format!("line {number}"))?;
            let Some(bytes) = bytes else { return Ok(None) };
            self.lines_read = number;
            let text = str::from_utf8(&bytes)?;
            // Files that were joined keep their marks.
            let text = text.trim_start_matches('\u{feff}');
            if !text.trim().is_empty() {
                return Ok(Some(Line { number, text: text.into() }));
            }
        }
    }

    fn read_to_line_end(&mut self) -> Result<Option<Vec<u8>>> {
        if self.is_after_cr && self.source.fill_buf()?.starts_with(b"\n") {
            self.source.consume(1);
        }
        let mut line = Vec::new();
        loop {
            let buffer = self.source.fill_buf()?;
            if buffer.is_empty() {
                return Ok((!line.is_empty()).then_some(line));
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let len = end.unwrap_or(buffer.len());
            ensure!(
                line.len() + len <= MAX_LINE_BYTES,
                "the line is too long: the limit is {MAX_LINE_BYTES} bytes"
            );
            line.extend_from_slice(&buffer[..len]);
            self.is_after_cr = buffer.get(len) == Some(&b'\r');
            self.source.consume(len + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    }
}
