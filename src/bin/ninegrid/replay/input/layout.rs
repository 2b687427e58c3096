//! Finds where a trace's table starts, and how its rows are laid out.

use super::{
    columns::{Choice, Column, Columns, HINT},
    fields::{SEPARATORS, Splitter},
    lines::Line,
    marks, quoted,
};
use anyhow::{Context, Result, bail, ensure};

pub const MAX_TITLE_LINES: usize = 100;

pub struct Layout {
    pub separator: char,
    /// How many lines lie above the first row.
    pub head: usize,
    pub has_header: bool,
    /// The field of each wanted [`Column`].
    pub places: Vec<usize>,
    /// The header, if there is one, or else the first row.
    pub first_line: u64,
    pub first_fields: Vec<String>,
    /// How many fields must be empty at the start of a row.
    margin: usize,
}

impl Layout {
    /// `lines` are the file's first, and at least one.
    pub fn find(lines: &[Line], columns: &Columns) -> Result<Self> {
        // Titles have this word too, so it is a name only in a file that can't be read otherwise.
        let by_player = || Self::search(lines, &columns.clone().or_name(Column::Id, "player"));
        Self::search(lines, columns).or_else(|error| by_player().or(Err(error)))
    }

    /// Refuses a row whose fields may have shifted.
    pub fn check(&self, fields: &[String]) -> Result<()> {
        let (found, line, width) = (fields.len(), self.first_line, filled(&self.first_fields));
        ensure!(found >= width, "the row has {found} of the {width} fields that line {line} has");
        ensure!(
            filled(fields) <= self.first_fields.len(),
            "the row has {found} fields, but line {line} has {width}"
        );
        ensure!(
            filled(&fields[..self.margin]) == 0,
            "the row has a value where line {line} starts with an empty field: mend that line, or \
             {HINT}"
        );
        Ok(())
    }

    fn search(lines: &[Line], columns: &Columns) -> Result<Self> {
        for (index, line @ Line { number, text }) in lines.iter().enumerate() {
            ensure!(
                !text.contains('\0'),
                "line {number}: this is not text: save it as CSV, in UTF-8 or in UTF-16 with a \
                 byte-order mark"
            );
            let header = || cuts(uncommented(text)).find_map(|cut| cut.header(line, columns));
            let row = || cuts(text).find_map(|cut| cut.first_row(line, columns));
            let Some(layout) = header().or_else(row) else { continue };
            for title in if layout.has_header { &[] } else { &lines[..index] } {
                layout.check_title(&title.text, columns).with_context(|| title.at())?;
            }
            layout.check_places(columns).with_context(|| line.at())?;
            return Ok(Self { head: index + usize::from(layout.has_header), ..layout });
        }
        for line in lines {
            check_not_a_header(cuts(&line.text), 2, columns).with_context(|| line.at())?;
        }
        bail!(
            "{}: {} starts neither a script nor a trace: a script has a JSON object on each line, \
             and a trace has rows with numbers for frame, id, x and y; {HINT}",
            lines[0].at(),
            quoted(&lines[0].text)
        )
    }

    fn check_places(&self, columns: &Columns) -> Result<()> {
        let fields = &self.first_fields;
        for &column in columns.wanted() {
            if !self.has_header {
                let is_named = matches!(columns.choice(column), Some(Choice::Name(_)));
                ensure!(
                    !is_named,
                    "there is no header, and so no {}: {HINT}",
                    columns.describe(column)
                );
            } else if let [one, other, ..] = columns.find(column, fields)[..] {
                let [one, other] = [one, other].map(|place| quoted(&fields[place]));
                bail!("both {one} and {other} could be the {column} column: {HINT}");
            }
        }
        for (index, place) in self.places.iter().enumerate() {
            if let Some(earlier) = self.places[..index].iter().position(|other| other == place) {
                let [one, other] = [earlier, index].map(|index| Column::ALL[index]);
                bail!("column {} would be both {one} and {other}: {HINT}", place + 1);
            }
        }
        let is_told = self.has_header || !columns.needs_name(Column::Y);
        let integers = fields.iter().filter(|field| field.parse::<i128>().is_ok()).count();
        ensure!(
            is_told || self.separator != ',' || integers < 6,
            "the row is ambiguous, as some of its commas may be decimal commas: if none is, {HINT}"
        );
        Ok(())
    }

    /// Without a header, what lies above the table may be a damaged row, or a header in other
    /// words that gives another order.
    fn check_title(&self, text: &str, columns: &Columns) -> Result<()> {
        let fields = Splitter::new(self.separator).split(uncommented(text)).unwrap_or_default();
        let count = fields.iter().filter(|field| !field.is_empty()).count();
        // Any title of four words has four fields between spaces.
        let is_as_wide = count >= Column::NEEDED.len() && self.separator != ' ';
        let is_row = is_mostly_numbers(text) || (is_as_wide && fields.iter().any(|f| is_number(f)));
        ensure!(
            !is_row || is_comment(text),
            "{} looks like a damaged row: mend it, start it with `# ` if it is a title, or {HINT}",
            quoted(text)
        );
        let names_needed = match count == filled(&self.first_fields) {
            true if is_as_wide && !text.starts_with('#') => 0,
            true => 1,
            false => 2,
        };
        check_not_a_header([Cut { separator: self.separator, fields }], names_needed, columns)?;
        check_not_a_header(cuts(uncommented(text)), 3, columns)
    }
}

/// A line's fields by one separator.
struct Cut {
    separator: char,
    fields: Vec<String>,
}

fn cuts(text: &str) -> impl Iterator<Item = Cut> {
    SEPARATORS.into_iter().filter_map(|separator| {
        Some(Cut { separator, fields: Splitter::new(separator).split(text).ok()? })
    })
}

impl Cut {
    fn header(self, line: &Line, columns: &Columns) -> Option<Layout> {
        columns.wanted().iter().find(|&&column| columns.needs_name(column))?;
        let place = |&column| columns.find(column, &self.fields).first().copied();
        let places = columns.wanted().iter().map(place).collect::<Option<_>>()?;
        Some(Layout { has_header: true, ..self.layout(line, places, 0) })
    }

    fn first_row(self, line: &Line, columns: &Columns) -> Option<Layout> {
        let is_by_order = Column::NEEDED.iter().any(|&column| columns.needs_name(column));
        let margin = self.fields.iter().take_while(|field| is_by_order && field.is_empty()).count();
        let places = columns.by_order(margin);
        // With commas, a space inside a field means that the spaces are the separators.
        let is_value = |f: &String| is_number(f) && !(self.separator == ',' && f.contains(' '));
        let is_row = places.iter().all(|&place| self.fields.get(place).is_some_and(is_value));
        is_row.then(|| self.layout(line, places, margin))
    }

    fn layout(self, line: &Line, places: Vec<usize>, margin: usize) -> Layout {
        let (Self { separator, fields: first_fields }, first_line) = (self, line.number);
        Layout { separator, head: 0, has_header: false, places, first_line, first_fields, margin }
    }
}

/// Refuses a cut that lacks a column, though it names at least `names_needed` of them.
fn check_not_a_header(
    cuts: impl IntoIterator<Item = Cut>,
    names_needed: usize,
    columns: &Columns,
) -> Result<()> {
    // Columns that are given by number leave fewer names to know a header by.
    let nameable = columns.wanted().iter().filter(|&&column| columns.needs_name(column)).count();
    let names_needed = names_needed.min(nameable.saturating_sub(1).max(1));
    for Cut { fields, .. } in cuts {
        let (missing, found): (Vec<Column>, Vec<Column>) =
            columns.wanted().iter().partition(|&&column| columns.find(column, &fields).is_empty());
        let names = found.into_iter().filter(|&column| columns.needs_name(column)).count();
        if !missing.is_empty() && names >= names_needed {
            let missing: Vec<_> = missing.into_iter().map(|one| columns.describe(one)).collect();
            bail!("this looks like a header, but has no {}: {HINT}", missing.join(" and no "));
        }
    }
    Ok(())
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

/// How many fields there are, up to the last that isn't empty.
fn filled(fields: &[String]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}

pub fn is_number(field: &str) -> bool {
    marks::real(field).is_some()
}

fn is_mostly_numbers(text: &str) -> bool {
    let words = text.split(|c: char| c.is_whitespace() || ",;|\"".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).map(is_number).collect();
    let numbers = words.iter().filter(|&&is_number| is_number).count();
    2 * numbers + usize::from(words.first() == Some(&true)) > words.len()
}
