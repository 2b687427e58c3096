//! Finds where a trace's table starts, and how its rows are laid out.

use super::{
    columns::{Choice, Column, Columns, HINT},
    fields::{SEPARATORS, Splitter},
    lines::{Line, at},
    marks::is_number,
    quoted,
};
use anyhow::{Context, Result, bail, ensure};

pub const MAX_TITLE_LINES: usize = 100;

#[derive(Default)]
pub struct Layout {
    pub separator: char,
    pub has_header: bool,
    /// The field of each wanted [`Column`].
    pub places: Vec<usize>,
    /// The number of the header's line, if there is one, or else of the first row's.
    pub line: u64,
    /// Those of that line.
    pub fields: Vec<String>,
    is_comment: bool,
    /// How many fields must be empty at the start of a row.
    margin: usize,
}

impl Layout {
    /// `lines` are the file's first, and at least one.
    pub fn find(lines: &[Line], columns: &Columns) -> Result<Self> {
        let is_data = |text: &str| !is_comment(text) && text.contains(|c: char| c.is_ascii_digit());
        let mut header: Option<Self> = None;
        for (index, line @ Line { number, text }) in lines.iter().enumerate() {
            ensure!(
                !text.contains('\0'),
                "line {number}: this is not text: save it as CSV, in UTF-8 or in UTF-16 with a \
                 byte-order mark"
            );
            if let Some(found) = Self::of_header(line, columns) {
                // A title or a comment may hold the same words as the header.
                header = header.filter(|last| found.is_comment && !last.is_comment).or(Some(found));
            } else if let Some(header) = header.as_mut().filter(|_| is_data(text)) {
                // A comment need not have the rows' separator.
                let row =
                    cuts(line, text).find(|cut| header.is_comment && cut.is_row(&header.places));
                header.separator = row.map_or(header.separator, |row| row.separator);
                break;
            } else if let Some(row) = cuts(line, text).find_map(|cut| cut.into_row(columns)) {
                for title in &lines[..index] {
                    row.check_title(title, columns).with_context(|| at(title.number))?;
                }
                // A file may also name each column on a line of its own.
                let titles: Vec<_> = lines[..index].iter().map(|title| &*title.text).collect();
                refuse_names(&titles.join(" "), 3, columns).with_context(|| at(lines[0].number))?;
                return row.checked(columns);
            }
        }
        if let Some(header) = header {
            return header.checked(columns);
        }
        for line in lines {
            refuse_names(&line.text, 2, columns).with_context(|| at(line.number))?;
        }
        bail!(
            "{}: {} starts neither a script nor a trace: a script has a JSON object on each line, \
             and a trace has rows of frame, id, x and y; {HINT}",
            at(lines[0].number),
            quoted(&lines[0].text)
        )
    }

    /// A row's value for each [`Column`], which is empty if it has none.
    pub fn values<'a>(&self, row: &'a [String]) -> [&'a str; 5] {
        let field = |column| row.get(*self.places.get(column as usize)?);
        Column::ALL.map(|column| field(column).map_or("", String::as_str))
    }

    /// Refuses a row whose fields may have shifted.
    pub fn check_row(&self, fields: &[String]) -> Result<()> {
        let (found, line, width) = (fields.len(), self.line, filled(&self.fields));
        ensure!(found >= width, "the row has {found} of the {width} fields that line {line} has");
        ensure!(
            filled(fields) <= self.fields.len(),
            "the row has {found} fields, but line {line} has {width}"
        );
        ensure!(
            filled(&fields[..self.margin]) == 0,
            "the row has a value where line {line} starts with an empty field: mend that line, or \
             {HINT}"
        );
        Ok(())
    }

    /// NumPy and gnuplot write the header as a comment.
    fn of_header(line: &Line, columns: &Columns) -> Option<Self> {
        columns.wanted().iter().find(|&&column| columns.needs_name(column))?;
        let is_comment = line.text.starts_with('#');
        // A label, as in `# columns: id frame x y`, would shift the names.
        let text =
            line.text.split_once(": ").filter(|_| is_comment).map_or(&*line.text, |cut| cut.1);
        cuts(line, text.trim_start_matches('#')).find_map(|cut| {
            let place = |&column| columns.find(column, &cut.fields).first().copied();
            let places = columns.wanted().iter().map(place).collect::<Option<_>>()?;
            Some(Self { has_header: true, is_comment, places, ..cut })
        })
    }

    fn into_row(self, columns: &Columns) -> Option<Self> {
        let is_by_order = Column::NEEDED.iter().any(|&column| columns.needs_name(column));
        let margin = self.fields.iter().take_while(|field| is_by_order && field.is_empty()).count();
        let places = columns.by_order(margin);
        // In a wider table, a word in the second column may as well be a kind of entity.
        let may_be_name = !columns.needs_name(Column::Id) || filled(&self.fields) == margin + 4;
        let has_id = may_be_name || is_number(self.fields.get(places[Column::Id as usize])?);
        (has_id && self.is_row(&places)).then_some(Self { places, margin, ..self })
    }

    fn is_row(&self, places: &[usize]) -> bool {
        // With commas, a space inside a field means that the spaces are the separators.
        let is_value = |f: &String| is_number(f) && !(self.separator == ',' && f.contains(' '));
        let has_number = |column| self.fields.get(places[column as usize]).is_some_and(is_value);
        [Column::Frame, Column::X, Column::Y].into_iter().all(has_number)
    }

    fn checked(self, columns: &Columns) -> Result<Self> {
        let Self { line, fields, places, .. } = &self;
        for (&column, place) in columns.wanted().iter().zip(places) {
            if let (true, &[one, other, ..]) = (self.has_header, &*columns.find(column, fields)) {
                let [one, other] = [one, other].map(|place| quoted(&fields[place]));
                bail!("line {line}: both {one} and {other} could be the {column} column: {HINT}");
            }
            ensure!(
                self.has_header || !matches!(columns.choice(column), Some(Choice::Name(_))),
                "line {line}: there is no header, and so no {}: {HINT}",
                columns.describe(column)
            );
            if let Some(earlier) = places[..column as usize].iter().position(|other| other == place)
            {
                let (number, other) = (place + 1, Column::ALL[earlier]);
                bail!("line {line}: column {number} would be both {other} and {column}: {HINT}");
            }
        }
        let is_told = self.has_header || !columns.needs_name(Column::Y);
        let integers = fields.iter().filter(|field| field.parse::<i128>().is_ok()).count();
        ensure!(
            is_told || self.separator != ',' || integers < 6,
            "line {line}: the row is ambiguous, as some of its commas may be decimal commas: if none \
             is, {HINT}"
        );
        Ok(self)
    }

    /// Without a header, what lies above the table may be a damaged row, or a header in other
    /// words that gives another order.
    fn check_title(&self, title: &Line, columns: &Columns) -> Result<()> {
        let text = title.text.trim_start_matches('#');
        let is_as_wide = |cut: &Self| filled(&cut.fields) == filled(&self.fields);
        // Any title of four words has four fields between spaces.
        let is_in_table = self.separator != ' '
            && cuts(title, text).any(|cut| cut.separator == self.separator && is_as_wide(&cut));
        let numbers = words(text).filter(|word| is_number(word)).count();
        let is_row = 2 * numbers > words(text).count() || (is_in_table && numbers > 0);
        ensure!(
            !is_row || is_comment(&title.text),
            "{} looks like a damaged row: mend it, start it with `# ` if it is a title, or {HINT}",
            quoted(&title.text)
        );
        let enough_names = match numbers == 0 && cuts(title, text).any(|cut| is_as_wide(&cut)) {
            true if is_in_table && !is_comment(&title.text) => 0,
            true => 1,
            false => 2,
        };
        refuse_names(text, enough_names, columns)
    }
}

/// `text`, which is of `line`, split by each separator in turn.
fn cuts(line: &Line, text: &str) -> impl Iterator<Item = Layout> {
    SEPARATORS.into_iter().filter_map(move |separator| {
        let fields = Splitter::new(separator).split(text).ok()?;
        Some(Layout { separator, fields, line: line.number, ..Layout::default() })
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",;|=:#\"".contains(c))
        .filter(|word| !word.is_empty())
}

/// Refuses a `text` that wasn't read as a header, though it names `enough` columns.
fn refuse_names(text: &str, enough: usize, columns: &Columns) -> Result<()> {
    let words: Vec<_> = words(text).map(String::from).collect();
    let (missing, found): (Vec<Column>, Vec<Column>) =
        columns.wanted().iter().partition(|&&column| columns.find(column, &words).is_empty());
    let nameable =
        |all: &[Column]| all.iter().filter(|&&column| columns.needs_name(column)).count();
    // Columns that are given by number leave fewer names to know a header by.
    let most = nameable(columns.wanted());
    let is_header = most > 0 && nameable(&found) >= enough.min((most - 1).max(1));
    let missing: Vec<_> = missing.into_iter().map(|column| columns.describe(column)).collect();
    let lack =
        if missing.is_empty() { "plain row of names".into() } else { missing.join(" and no ") };
    ensure!(!is_header, "this looks like a header, but has no {lack}: {HINT}");
    Ok(())
}

/// A spreadsheet's `#N/A` at the start of a row doesn't make it a comment.
pub fn is_comment(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix('#');
    rest.is_some_and(|rest| rest.starts_with(' ') || !rest.contains(|c: char| c.is_ascii_digit()))
}

/// How many fields there are, up to the last that isn't empty.
fn filled(fields: &[String]) -> usize {
    fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
}
