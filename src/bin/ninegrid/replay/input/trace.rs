//! A table of `frame, id, x, y`, as people and their tools save it.

pub use super::number::Frame;
use super::{
    columns::{Column, Columns, HINT},
    fields::{BadQuote, Splitter},
    layout::{Layout, MAX_TITLE_LINES, is_comment, is_number},
    lines::{Line, Lines, MAX_LINE_BYTES},
    marks::{self, Clues, Mark},
    number::{self, Decimal, NotWhole},
    quoted,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use ninegrid::{EntityId, Place, Position};

/// Rows come in any order, so all are held in memory.
const MAX_ROWS: usize = 1 << 26;
const MAX_LINES_PER_ROW: usize = 100;

pub struct Row {
    pub frame: Frame,
    pub id: EntityId,
    pub at: Position,
    pub z: Option<f32>,
    pub line: u64,
}

impl Row {
    pub fn place(&self) -> Place {
        let flat = Place::from(self.at);
        self.z.map_or(flat, |z| flat.with_z(z))
    }
}

#[derive(Default)]
pub struct Trace {
    /// By frame, then by id. No two have the same of both.
    pub rows: Vec<Row>,
}

impl Trace {
    /// `decimal` is the decimal mark, if the user has named it. `note` gets what the user should
    /// know about how the file is read, which may also explain a later error.
    pub fn read(
        mut lines: Lines,
        columns: &Columns,
        decimal: Option<Mark>,
        note: impl Fn(&str),
    ) -> Result<Self> {
        let mut trace = Self::default();
        let start = lines.peek(MAX_TITLE_LINES + 1)?;
        if start.is_empty() {
            return Ok(trace);
        }
        let mut reader = RowReader::new(Layout::find(start, columns)?, columns, decimal);
        reader.take_head(&mut lines, columns, note)?;
        while let Some(line) = lines.take()? {
            let number = line.number;
            ensure!(
                trace.rows.len() < MAX_ROWS,
                "line {number}: a trace may have at most {MAX_ROWS} rows"
            );
            let row = reader.read(line, &mut lines).map_err(|error| match trace.rows[..] {
                [] => anyhow!("{error}; if the columns are misread, {HINT}"),
                _ => error,
            });
            trace.rows.extend(row.with_context(|| format!("line {number}"))?);
        }
        reader.check_assumptions()?;
        trace.rows.sort_unstable_by_key(|row| (row.frame, row.id, row.line));
        for pair in trace.rows.windows(2) {
            let Row { frame, id, line, .. } = pair[1];
            ensure!(
                (pair[0].frame, pair[0].id) != (frame, id),
                "line {line}: id {id} comes twice in frame {frame}: also on line {}; if the \
                 columns are misread, {HINT}",
                pair[0].line
            );
        }
        Ok(trace)
    }

    /// The rows of each frame, in rising order.
    pub fn frames(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.frame == b.frame)
    }
}

struct RowReader {
    layout: Layout,
    splitter: Splitter,
    /// The lines above the first row, which come again in files that were joined.
    head: Vec<String>,
    decimal: Option<Mark>,
    /// For each [`Column`].
    clues: [Clues; 5],
    flat_y: Option<FlatY>,
}

/// Kept while a `y` that only the order of the columns has chosen is the same in every row. It is
/// then likely the height of `x, height, y`.
struct FlatY {
    /// A later column of numbers that does change.
    rival: Option<usize>,
}

impl RowReader {
    fn new(layout: Layout, columns: &Columns, decimal: Option<Mark>) -> Self {
        let is_y_assumed = !layout.has_header && columns.choice(Column::Y).is_none();
        Self {
            splitter: Splitter::new(layout.separator),
            layout,
            head: Vec::new(),
            decimal,
            clues: Default::default(),
            flat_y: is_y_assumed.then_some(FlatY { rival: None }),
        }
    }

    /// Takes the titles, the header and the units from `lines`.
    fn take_head(
        &mut self,
        lines: &mut Lines,
        columns: &Columns,
        note: impl Fn(&str),
    ) -> Result<()> {
        let &Layout { head, has_header, first_line, ref places, .. } = &self.layout;
        for _ in 0..head {
            self.head.extend(lines.take()?.map(|line| line.text));
        }
        let is_assumed = Column::NEEDED.iter().any(|&column| columns.choice(column).is_none());
        if !has_header && (is_assumed || head > 0) {
            let [frame, id, x, y] = Column::NEEDED.map(|column| places[column as usize] + 1);
            let hint = if is_assumed { HINT } else { "that is what --columns says" };
            note(&format!(
                "the table starts at line {first_line}, and its columns {frame}, {id}, {x}, {y} \
                 are read as frame, id, x, y: {hint}"
            ));
        }
        // A row such as `s,,m,m` has no number, and the same for x and y.
        let [line] = lines.peek(1)? else { return Ok(()) };
        let fields = self.splitter.split(&line.text).unwrap_or_default();
        let texts @ [_, _, x, y] = Column::NEEDED.map(|column| self.text(column, &fields));
        if x.contains(char::is_alphabetic) && x == y && !texts.into_iter().any(is_number) {
            note(&format!("{} is skipped as a row of units", line.at()));
            self.head.extend(lines.take()?.map(|line| line.text));
        }
        Ok(())
    }

    /// `None` for a line that holds no data. A quoted field may go on into the next `lines`.
    fn read(&mut self, Line { number, mut text }: Line, lines: &mut Lines) -> Result<Option<Row>> {
        let is_rule = !text.contains(char::is_alphanumeric);
        if is_rule || is_comment(&text) || self.head.contains(&text) {
            return Ok(None);
        }
        for _ in 0..MAX_LINES_PER_ROW {
            match self.splitter.split(&text) {
                Err(BadQuote::Unclosed) if text.len() <= MAX_LINE_BYTES => {}
                fields => return self.row(&fields?, number).map(Some),
            }
            let Some(more) = lines.take()? else { break };
            text = text + "\n" + &more.text;
        }
        bail!(BadQuote::Unclosed)
    }

    fn row(&mut self, fields: &[String], line: u64) -> Result<Row> {
        self.layout.check(fields)?;
        let frame = self.value(Column::Frame, fields, line, |plain| {
            Decimal::parse(plain).and_then(Decimal::frame).ok_or(NotWhole::TooLarge)
        })?;
        let id = self.value(Column::Id, fields, line, |plain| {
            Decimal::parse(plain).ok_or(NotWhole::Fractional)?.whole()
        })?;
        let real = |plain: &str| Ok(number::real(plain).expect("it is spelled as a number"));
        let x = self.value(Column::X, fields, line, real)?;
        let y = self.value(Column::Y, fields, line, real)?;
        let has_z = self.layout.places.len() > Column::Z as usize;
        let z = has_z.then(|| self.value(Column::Z, fields, line, real)).transpose()?;
        self.watch_y(fields);
        Ok(Row { frame, id, at: Position::new(x, y), z, line })
    }

    fn text<'a>(&self, column: Column, fields: &'a [String]) -> &'a str {
        fields.get(self.layout.places[column as usize]).map_or("", String::as_str)
    }

    fn value<T>(
        &mut self,
        column: Column,
        fields: &[String],
        line: u64,
        convert: impl Fn(&str) -> Result<T, NotWhole>,
    ) -> Result<T> {
        let text = self.text(column, fields);
        ensure!(!text.is_empty(), "{column} is empty");
        let plain = match self.decimal {
            Some(mark) => mark.read(text),
            None => self.clues[column as usize].read(text, line),
        };
        // A coordinate that isn't finite is for the engine to reject.
        let may_be_word = !matches!(column, Column::Frame | Column::Id);
        let plain = plain
            .filter(|_| may_be_word || text.contains(|c: char| c.is_ascii_digit()))
            .with_context(|| format!("{column} is {}, which is not a number", quoted(text)))?;
        convert(&plain).map_err(|fault| match fault {
            NotWhole::Fractional if self.decimal.is_none() && marks::is_ambiguous(text) => {
                marks::ambiguity(column, text)
            }
            _ => anyhow!("{column} is {}, which {fault}", quoted(text)),
        })
    }

    fn watch_y(&mut self, fields: &[String]) {
        let Some(FlatY { rival }) = self.flat_y else { return };
        let Layout { places, first_fields, .. } = &self.layout;
        let has_changed = |&place: &usize| {
            let [first, now] = [first_fields, fields].map(|row| marks::real(row.get(place)?));
            first.zip(now).is_some_and(|(first, now)| first != now)
        };
        let y = places[Column::Y as usize];
        let mut later = (y..fields.len()).filter(|place| !places.contains(place));
        self.flat_y =
            (!has_changed(&y)).then(|| FlatY { rival: rival.or_else(|| later.find(has_changed)) });
    }

    fn check_assumptions(&self) -> Result<()> {
        if let Some(FlatY { rival: Some(rival) }) = self.flat_y {
            bail!(
                "line {}: column {} never changes and column {} does, so it may be a height and \
                 not y: {HINT}",
                self.layout.first_line,
                self.layout.places[Column::Y as usize] + 1,
                rival + 1
            );
        }
        for (column, clues) in Column::ALL.iter().zip(&self.clues) {
            if let Some(number) = clues.unfounded(&self.clues, self.layout.separator) {
                return Err(marks::ambiguity(column, &number.text).context(number.at()));
            }
        }
        Ok(())
    }
}
