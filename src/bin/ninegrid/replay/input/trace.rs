//! A table of `frame, id, x, y`, as people and their tools save it.

pub use super::number::Frame;
use super::{
    layout::{Column, Layout, is_comment, is_number},
    lines::{Line, Lines, MAX_LINE_BYTES},
    marks::{Assumption, Clue, Clues, Mark, Spelled, ambiguity},
    number::{self, Decimal, NotWhole},
    quoted,
    separator::BadQuote,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use ninegrid::{EntityId, Position};

/// Rows come in any order, so all are held in memory.
const MAX_ROWS: usize = 1 << 26;
const MAX_LINES_PER_ROW: usize = 100;

pub struct Row {
    pub frame: Frame,
    pub id: EntityId,
    pub at: Position,
    pub line: u64,
}

#[derive(Default)]
pub struct Trace {
    /// By frame, then by id. No two have the same of both.
    pub rows: Vec<Row>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

impl Trace {
    /// `decimal` is the decimal mark, if the user has named it.
    pub fn read(mut lines: Lines, decimal: Option<Mark>) -> Result<Self> {
        let mut trace = Self::default();
        let Some(layout) = Layout::find(&mut lines, &mut trace.notes)? else { return Ok(trace) };
        let mut reader = RowReader { layout, decimal, clues: Default::default() };
        reader.skip_units(&mut lines, &mut trace.notes)?;
        while let Some(line) = lines.take()? {
            let number = line.number;
            ensure!(
                trace.rows.len() < MAX_ROWS,
                "line {number}: a trace may have at most {MAX_ROWS} rows"
            );
            let row = reader.read(line, &mut lines).with_context(|| format!("line {number}"))?;
            trace.rows.extend(row);
        }
        reader.check_assumptions()?;
        trace.rows.sort_unstable_by_key(|row| (row.frame, row.id, row.line));
        for pair in trace.rows.windows(2) {
            let Row { frame, id, line, .. } = pair[1];
            ensure!(
                (pair[0].frame, pair[0].id) != (frame, id),
                "line {line}: id {id} comes twice in frame {frame}: also on line {}",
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
    decimal: Option<Mark>,
    /// For each [`Column`].
    clues: [Clues; 4],
}

impl RowReader {
    /// A row such as `s,,m,m` under the header gives units: no number, and the same for x and y.
    fn skip_units(&self, lines: &mut Lines, notes: &mut Vec<String>) -> Result<()> {
        let is_units = |line: &&Line| {
            let fields = self.layout.separator.split(&line.text).unwrap_or_default();
            self.layout.pick(&fields).is_ok_and(|values @ [_, _, x, y]| {
                x.contains(char::is_alphabetic) && x == y && !values.into_iter().any(is_number)
            })
        };
        if let Some(Line { number, .. }) = lines.peek(0)?.filter(is_units) {
            notes.push(format!("line {number} is read as the columns' units"));
            lines.take()?;
        }
        Ok(())
    }

    /// `None` for a line that holds no data. A quoted field may go on into the next `lines`.
    fn read(&mut self, Line { number, mut text }: Line, lines: &mut Lines) -> Result<Option<Row>> {
        let is_rule = !text.contains(char::is_alphanumeric);
        if is_rule || is_comment(&text) || self.layout.header.as_ref() == Some(&text) {
            return Ok(None);
        }
        for _ in 0..MAX_LINES_PER_ROW {
            match self.layout.separator.split(&text) {
                Err(BadQuote::Unclosed) if text.len() <= MAX_LINE_BYTES => {}
                fields => return self.row(self.layout.pick(&fields?)?, number).map(Some),
            }
            let Some(more) = lines.take()? else { break };
            text = text + "\n" + &more.text;
        }
        bail!(BadQuote::Unclosed)
    }

    fn row(&mut self, [frame, id, x, y]: [&str; 4], line: u64) -> Result<Row> {
        let frame = self.value(Column::Frame, frame, line, |plain| {
            Decimal::parse(plain).and_then(Decimal::frame).ok_or(NotWhole::TooLarge)
        })?;
        let id = self.value(Column::Id, id, line, |plain| {
            Decimal::parse(plain).ok_or(NotWhole::Fractional)?.whole()
        })?;
        let real = |plain: &str| Ok(number::real(plain).expect("it is spelled as a number"));
        let x = self.value(Column::X, x, line, real)?;
        let y = self.value(Column::Y, y, line, real)?;
        Ok(Row { frame, id, at: Position::new(x, y), line })
    }

    fn value<T>(
        &mut self,
        column: Column,
        text: &str,
        line: u64,
        convert: impl Fn(&str) -> Result<T, NotWhole>,
    ) -> Result<T> {
        ensure!(!text.is_empty(), "{column} is empty");
        // A coordinate that isn't finite is for the engine to reject.
        let may_be_word = matches!(column, Column::X | Column::Y);
        let Spelled { plain, clue } = Spelled::read(text, self.decimal)
            .filter(|_| may_be_word || text.contains(|c: char| c.is_ascii_digit()))
            .with_context(|| format!("{column} is {}, which is not a number", quoted(text)))?;
        self.clues[column as usize].note(clue, line, text);
        convert(&plain).map_err(|fault| match (fault, clue) {
            (NotWhole::Fractional, Clue::Assumes(_)) => ambiguity(column, text),
            _ => anyhow!("{column} is {}, which {fault}", quoted(text)),
        })
    }

    fn check_assumptions(&self) -> Result<()> {
        for (column, clues) in Column::ALL.iter().zip(&self.clues) {
            let unfounded = clues.unfounded(&self.clues, self.layout.separator);
            if let Some(Assumption { line, text }) = unfounded {
                return Err(ambiguity(column, text).context(format!("line {line}")));
            }
        }
        Ok(())
    }
}
