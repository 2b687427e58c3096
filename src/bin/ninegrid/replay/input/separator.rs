//! Cuts a row of a table into fields.
//!
//! The `csv` crate has no runs of spaces, and reads on past a stray quote, which would swallow rows.

#[derive(Clone, Copy, PartialEq)]
pub enum Separator {
    Tab,
    Semicolon,
    Bar,
    Comma,
    /// Any run of spaces and tabs.
    Spaces,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadQuote {
    #[error("a quoted field is never closed")]
    Unclosed,
    #[error("a quoted field goes on after its closing quote")]
    TextAfter,
}

impl Separator {
    /// Commas and spaces come last, as they also occur inside numbers.
    pub const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Bar, Self::Comma, Self::Spaces];

    /// The fields, without their padding and outer quotes.
    pub fn split(self, row: &str) -> Result<Vec<&str>, BadQuote> {
        let is_padding = |c: char| c.is_whitespace() && !self.is(c);
        let mut rest = if self == Self::Spaces { row.trim() } else { row };
        let mut fields = Vec::new();
        loop {
            rest = rest.trim_start_matches(is_padding);
            let (field, after) = match rest.strip_prefix('"') {
                Some(inside) => split_at_closing_quote(inside)?,
                None => rest.split_at(rest.find(|c| self.is(c)).unwrap_or(rest.len())),
            };
            fields.push(field.trim());
            let after = after.trim_start_matches(is_padding);
            if after.is_empty() {
                return Ok(fields);
            }
            rest = after.strip_prefix(|c| self.is(c)).ok_or(BadQuote::TextAfter)?;
            if self == Self::Spaces {
                rest = rest.trim_start();
            }
        }
    }

    fn is(self, c: char) -> bool {
        match self {
            Self::Tab => c == '\t',
            Self::Semicolon => c == ';',
            Self::Bar => c == '|',
            Self::Comma => c == ',',
            Self::Spaces => c == ' ' || c == '\t',
        }
    }
}

/// A doubled quote doesn't close the field.
fn split_at_closing_quote(text: &str) -> Result<(&str, &str), BadQuote> {
    let mut end = 0;
    loop {
        end += text[end..].find('"').ok_or(BadQuote::Unclosed)?;
        if !text[end + 1..].starts_with('"') {
            return Ok((&text[..end], &text[end + 1..]));
        }
        end += 2;
    }
}
