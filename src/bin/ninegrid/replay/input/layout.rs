//! Finds where a trace's table starts, how its fields are separated and which column is which.

use super::{
    lines::{Line, Lines},
    marks::Spelled,
    quoted,
    separator::Separator,
};
use anyhow::{Context, Result, bail, ensure};
use std::fmt;

const MAX_TITLE_LINES: usize = 100;
const A_HEADER: &str = "a header names the columns frame (or tick or time), id, x and y";

#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    Frame,
    Id,
    X,
    Y,
}

impl Column {
    pub const ALL: [Self; 4] = [Self::Frame, Self::Id, Self::X, Self::Y];

    /// Its names, in ranks. A table with both `frame` and `time` goes by `frame`.
    fn names(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Frame => &[
                &["frame", "tick"],
                &["frameid", "frameno", "framenumber"],
                &["time"],
                &["timestamp", "t"],
            ],
            Self::Id => {
                &[&["id"], &["entity", "entityid", "trackid", "agentid", "playerid", "objectid"]]
            }
            Self::X => &[&["x"], &["posx", "xpos", "positionx", "xposition"]],
            Self::Y => &[&["y"], &["posy", "ypos", "positiony", "yposition"]],
        }
    }

    /// The places of the headings that have its best name.
    fn find(self, headings: &[&str]) -> Vec<usize> {
        let names: Vec<_> = headings.iter().map(|heading| bare_name(heading)).collect();
        let places = |rank: &&[&str]| -> Vec<_> {
            (0..names.len()).filter(|&place| rank.contains(&&*names[place])).collect()
        };
        self.names().iter().map(places).find(|places| !places.is_empty()).unwrap_or_default()
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names()[0][0])
    }
}

/// `Pos_X (m)` gives `posx`.
fn bare_name(heading: &str) -> String {
    let name = heading.split(['(', '[']).next().unwrap_or_default();
    name.to_lowercase().replace(|c: char| c.is_whitespace() || "_-.".contains(c), "")
}

pub struct Layout {
    pub separator: Separator,
    /// The header, if there is one, or else the first row.
    first_line: u64,
    pub header: Option<String>,
    /// The field of each [`Column`].
    places: [usize; 4],
    /// How many fields the first line has, and how many up to its last that isn't empty.
    width: usize,
    filled_width: usize,
}

impl Layout {
    /// Takes the titles and the header from `lines`. `None` if there are no lines at all.
    pub fn find(lines: &mut Lines, notes: &mut Vec<String>) -> Result<Option<Self>> {
        let mut titles = Vec::new();
        while titles.len() <= MAX_TITLE_LINES
            && let Some(line) = lines.peek(0)?
        {
            let at_line = || format!("line {}", line.number);
            ensure!(
                !line.text.contains('\0'),
                "{}: this is not text: save it as CSV, in UTF-8 or in UTF-16 with a byte-order mark",
                at_line()
            );
            if let Some(layout) = Self::of_header(line).with_context(at_line)? {
                lines.take()?;
                return Ok(Some(layout));
            }
            if let Some(layout) = Self::of_first_row(line).with_context(at_line)? {
                for title @ Line { number, .. } in &titles {
                    layout.check_title(title).with_context(|| format!("line {number}"))?;
                }
                if !titles.is_empty() || layout.filled_width > Column::ALL.len() {
                    notes.push(format!(
                        "no header: the table starts at {}, and its first four columns are read as \
                         frame, id, x, y",
                        at_line()
                    ));
                }
                return Ok(Some(layout));
            }
            titles.extend(lines.take()?);
        }
        for Line { number, text } in &titles {
            for fields in Separator::ALL.iter().flat_map(|separator| separator.split(text)) {
                check_not_a_header(&fields, 3).with_context(|| format!("line {number}"))?;
            }
        }
        let Some(Line { number, text }) = titles.first() else { return Ok(None) };
        bail!(
            "line {number}: {} starts neither a script nor a trace: a script has a JSON object on \
             each line, and a trace has rows of frame, id, x, y",
            quoted(text)
        )
    }

    /// The text of each [`Column`].
    pub fn pick<'a>(&self, fields: &[&'a str]) -> Result<[&'a str; 4]> {
        let (found, &Self { first_line, filled_width: width, .. }) = (fields.len(), self);
        ensure!(
            found >= width,
            "the row has {found} of the {width} fields that line {first_line} has"
        );
        ensure!(
            filled_width(fields) <= self.width,
            "the row has {found} fields, but line {first_line} has {width}"
        );
        let margin = if self.header.is_none() { &fields[..self.places[0]] } else { &[] };
        ensure!(
            filled_width(margin) == 0,
            "the row has a value where line {first_line} starts with an empty field: mend that \
             line, or add a header"
        );
        Ok(self.places.map(|place| fields[place]))
    }

    fn new(line: &Line, separator: Separator, fields: &[&str], places: [usize; 4]) -> Self {
        let (width, filled_width) = (fields.len(), filled_width(fields));
        Self { separator, first_line: line.number, header: None, places, width, filled_width }
    }

    fn of_header(line: &Line) -> Result<Option<Self>> {
        for separator in Separator::ALL {
            let Ok(headings) = separator.split(uncommented(&line.text)) else { continue };
            let found = Column::ALL.map(|column| column.find(&headings));
            if found.iter().any(Vec::is_empty) {
                continue;
            }
            for (column, places) in Column::ALL.iter().zip(&found) {
                if let [one, other, ..] = places[..] {
                    let [one, other] = [one, other].map(|place| quoted(headings[place]));
                    bail!("both {one} and {other} could be the {column} column: rename one");
                }
            }
            let layout = Self::new(line, separator, &headings, found.map(|places| places[0]));
            return Ok(Some(Self { header: Some(line.text.clone()), ..layout }));
        }
        Ok(None)
    }

    fn of_first_row(line: &Line) -> Result<Option<Self>> {
        for separator in Separator::ALL {
            let Ok(fields) = separator.split(&line.text) else { continue };
            let start = fields.iter().take_while(|field| field.is_empty()).count();
            let places = Column::ALL.map(|column| start + column as usize);
            // With commas, a space inside a field means that the spaces are the separators.
            let is_value = |field: &&str| {
                is_number(field) && !(separator == Separator::Comma && field.contains(' '))
            };
            if !places.iter().all(|&place| fields.get(place).is_some_and(is_value)) {
                continue;
            }
            let is_integer = |field: &&&str| field.parse::<i128>().is_ok();
            ensure!(
                separator != Separator::Comma || fields.iter().filter(is_integer).count() < 6,
                "the row is ambiguous, as some of its commas may be decimal commas: add a header"
            );
            return Ok(Some(Self::new(line, separator, &fields, places)));
        }
        Ok(None)
    }

    /// Without a header, what lies above the table may be a damaged row, or a header in other
    /// words that gives another order.
    fn check_title(&self, Line { text, .. }: &Line) -> Result<()> {
        let fields = self.separator.split(uncommented(text)).unwrap_or_default();
        let filled = fields.iter().filter(|field| !field.is_empty()).count();
        // Any title of four words has four fields between spaces.
        let is_as_wide = filled >= Column::ALL.len() && self.separator != Separator::Spaces;
        let has_number = fields.iter().any(|field| is_number(field));
        let is_row = is_mostly_numbers(text) || (is_as_wide && has_number);
        ensure!(
            !is_row || is_comment(text),
            "{} looks like a damaged row of frame, id, x, y: mend it, or start it with `# ` if it \
             is a title",
            quoted(text)
        );
        let names_needed = match filled == self.filled_width {
            true if is_as_wide && !text.starts_with('#') => 0,
            true => 1,
            false => 2,
        };
        check_not_a_header(&fields, names_needed)?;
        let mut cuts = Separator::ALL.iter().flat_map(|other| other.split(uncommented(text)));
        cuts.try_for_each(|fields| check_not_a_header(&fields, 3))
    }
}

/// Refuses `fields` if they name at least `names_needed` of the columns.
fn check_not_a_header(fields: &[&str], names_needed: usize) -> Result<()> {
    let missing: Vec<_> = Column::ALL.iter().filter(|name| name.find(fields).is_empty()).collect();
    match missing.first() {
        Some(column) if Column::ALL.len() - missing.len() >= names_needed => {
            bail!("this looks like a header, but has no `{column}` column: {A_HEADER}")
        }
        _ => Ok(()),
    }
}

/// A spreadsheet's `#N/A` at the start of a row doesn't make it a comment.
pub fn is_comment(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix('#');
    rest.is_some_and(|rest| rest.starts_with(' ') || !rest.contains(|c: char| c.is_ascii_digit()))
}

/// NumPy and gnuplot write the header as a comment.
fn uncommented(text: &str) -> &str {
    text.strip_prefix('#').map_or(text, str::trim_start)
}

fn filled_width(fields: &[&str]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

pub fn is_number(field: &str) -> bool {
    Spelled::read(field, None).is_some()
}

fn is_mostly_numbers(text: &str) -> bool {
    let words = text.split(|c: char| c.is_whitespace() || ",;|\"".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).map(is_number).collect();
    let numbers = words.iter().filter(|&&is_number| is_number).count();
    2 * numbers + usize::from(words.first() == Some(&true)) > words.len()
}
