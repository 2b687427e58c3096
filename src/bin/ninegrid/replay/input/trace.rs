//! A table of `frame, id, x, y`, as people and their tools save it.

pub use super::number::Frame;
use super::{
    columns::{Column, Columns, HINT},
    fields::{BadQuote, Splitter},
    layout::{Layout, MAX_TITLE_LINES, is_comment},
    lines::{Line, Lines, MAX_LINE_BYTES, at},
    marks::{self, Mark, Numbers, is_number},
    names::{FIRST_NAMED, Names},
    number::{self, Decimal, NotWhole},
    quoted,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use ninegrid::{EntityId, Position};
use std::collections::{BTreeMap, HashMap};

/// Rows come in any order, so all are held in memory.
const MAX_ROWS: usize = 1 << 26;
const MAX_LINES_PER_ROW: usize = 100;
const MISREAD: &str = "if the columns are misread,";
/// What tools write for a missing value. Among numbers, these are not names.
const MISSING: [&str; 7] = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"];

pub struct Row {
    pub frame: Frame,
    pub id: EntityId,
    pub at: Position,
    pub z: Option<f32>,
    pub line: u64,
}

#[derive(Default)]
pub struct Trace {
    /// By frame, then by id. No two have the same of both.
    pub rows: Vec<Row>,
    pub names: Names,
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
        let start = lines.peek(MAX_TITLE_LINES + 1)?;
        if start.is_empty() {
            return Ok(Self::default());
        }
        let layout = Layout::find(start, columns)?;
        let (splitter, numbers) = (Splitter::new(layout.separator), Numbers::new(decimal));
        let mut reader = RowReader { layout, splitter, numbers, ids: BTreeMap::new() };
        let head = reader.take_head(&mut lines, &note)?;
        let mut rows = reader.read_rows(lines, &head, columns)?;
        let names = reader.settle_ids(&mut rows, note);
        // An id such as `1,234` may be faulty only for a mark that was assumed, so that comes first.
        reader.numbers.check(reader.layout.separator)?;
        let names = names.map_err(|error| anyhow!("{error:#}; {MISREAD} {HINT}"))?;
        rows.sort_unstable_by_key(|row| (row.frame, row.id, row.line));
        if let Some([first, Row { frame, id, line, .. }]) =
            rows.chunk_by(|a, b| (a.frame, a.id) == (b.frame, b.id)).find_map(<[_]>::first_chunk)
        {
            let (id, first) = (names.name_of(*id).map_or(id.to_string(), quoted), first.line);
            bail!(
                "line {line}: id {id} comes twice in frame {frame}: also on line {first}; \
                 {MISREAD} {HINT}"
            );
        }
        Ok(Self { rows, names })
    }
}

struct RowReader {
    layout: Layout,
    splitter: Splitter,
    numbers: Numbers,
    /// Each id as it is spelled, with its first line, which stands for it until all are known.
    ids: BTreeMap<String, u64>,
}

impl RowReader {
    /// Takes the titles, the header and the units, which come again in files that were joined.
    fn take_head(&mut self, lines: &mut Lines, note: impl Fn(&str)) -> Result<Vec<String>> {
        let &Layout { has_header, line: first, ref places, .. } = &self.layout;
        let mut head = Vec::new();
        while lines.peek(1)?.iter().any(|line| line.number < first + u64::from(has_header)) {
            head.extend(lines.take()?.map(|line| line.text));
        }
        if !has_header {
            let [frame, id, x, y] = Column::NEEDED.map(|column| places[column as usize] + 1);
            note(&format!(
                "the table starts at line {first}, and its columns {frame}, {id}, {x}, {y} are read \
                 as frame, id, x, y; {MISREAD} {HINT}"
            ));
        }
        // A row such as `s,,m,m` has no number, and the same for x and y.
        let [line] = lines.peek(1)? else { return Ok(head) };
        let fields = self.splitter.split(&line.text).unwrap_or_default();
        let texts @ [_, _, x, y, _] = self.layout.values(&fields);
        if x.contains(char::is_alphabetic) && x == y && !texts.into_iter().any(is_number) {
            note(&format!("{} is skipped as a row of units", at(line.number)));
            head.extend(lines.take()?.map(|line| line.text));
        }
        Ok(head)
    }

    fn read_rows(
        &mut self,
        mut lines: Lines,
        head: &[String],
        columns: &Columns,
    ) -> Result<Vec<Row>> {
        let (mut rows, y) = (Vec::new(), self.layout.places[Column::Y as usize]);
        // A `y` that only the order of the columns has chosen may be the height of `x, height, y`.
        let is_y_assumed = !self.layout.has_header && columns.needs_name(Column::Y);
        let mut has_changed = vec![!is_y_assumed; self.layout.fields.len()];
        while let Some(Line { number, text }) = lines.take()? {
            let is_rule = !text.contains(char::is_alphanumeric);
            if is_rule || is_comment(&text) || head.contains(&text) {
                continue;
            }
            ensure!(
                rows.len() < MAX_ROWS,
                "line {number}: a trace may have at most {MAX_ROWS} rows"
            );
            let fields = self.split(text, &mut lines).with_context(|| at(number))?;
            rows.push(self.row(&fields, number).map_err(|error| match rows[..] {
                [] => anyhow!("line {number}: {error}; {MISREAD} {HINT}"),
                _ => anyhow!("line {number}: {error}"),
            })?);
            if !has_changed[y] {
                for (place, (first, now)) in self.layout.fields.iter().zip(&fields).enumerate() {
                    let both = marks::real(first).zip(marks::real(now));
                    has_changed[place] |= both.is_some_and(|(first, now)| first != now);
                }
            }
        }
        let is_rival = |place: &usize| has_changed[*place] && !self.layout.places.contains(place);
        let rival = (y..has_changed.len()).find(is_rival).filter(|_| !has_changed[y]);
        let Some(rival) = rival else { return Ok(rows) };
        let (line, y, rival) = (self.layout.line, y + 1, rival + 1);
        bail!(
            "line {line}: column {y} never changes and column {rival} does, so it may be a \
             height and not y: {HINT}"
        )
    }

    /// A quoted field may go on into the next `lines`.
    fn split(&mut self, mut text: String, lines: &mut Lines) -> Result<Vec<String>> {
        for _ in 0..MAX_LINES_PER_ROW {
            match self.splitter.split(&text) {
                Err(BadQuote::Unclosed) if text.len() <= MAX_LINE_BYTES => {}
                fields => return Ok(fields?),
            }
            let Some(more) = lines.take()? else { break };
            text = text + "\n" + &more.text;
        }
        bail!(BadQuote::Unclosed)
    }

    fn row(&mut self, fields: &[String], line: u64) -> Result<Row> {
        self.layout.check_row(fields)?;
        let [frame, id, x, y, z] = self.layout.values(fields);
        let exact = Decimal::parse(&self.numbers.read(Column::Frame, frame, line)?)
            .and_then(Decimal::frame);
        let frame =
            exact.with_context(|| format!("frame is {}, which is too large", quoted(frame)))?;
        ensure!(!id.is_empty(), "id is empty");
        let id = *self.ids.entry(id.into()).or_insert(line);
        let mut real = |column, text| -> Result<f32> {
            Ok(number::real(&self.numbers.read(column, text, line)?).expect("it is a number"))
        };
        let at = Position::new(real(Column::X, x)?, real(Column::Y, y)?);
        let has_z = self.layout.places.len() > Column::Z as usize;
        Ok(Row { frame, id, at, z: has_z.then(|| real(Column::Z, z)).transpose()?, line })
    }

    /// Gives the rows their ids. If any of those is no number, all are taken as they are spelled.
    fn settle_ids(&mut self, rows: &mut [Row], note: impl Fn(&str)) -> Result<Names> {
        let name =
            self.ids.iter().find(|(id, _)| !is_number(id) && !MISSING.contains(&id.as_str()));
        if let Some((name, line)) = name {
            note(&format!("ids are read as text, as line {line} has {}", quoted(name)));
        }
        let (mut names, mut by_first_line) = (Vec::new(), HashMap::new());
        for (text, &line) in &self.ids {
            let is_decoded = !text.contains(char::REPLACEMENT_CHARACTER);
            ensure!(is_decoded, "line {line}: id has bytes that are not UTF-8: save it as UTF-8");
            let is_plain =
                text.parse().is_ok_and(|id: u64| id < FIRST_NAMED && id.to_string() == *text);
            let id = if name.is_some() && !is_plain {
                names.push(text.clone());
                FIRST_NAMED + names.len() as u64 - 1
            } else {
                let plain = self.numbers.read(Column::Id, text, line);
                let id = Decimal::parse(&plain.with_context(|| at(line))?)
                    .map_or(Err(NotWhole::TooLarge), Decimal::whole);
                id.map_err(|fault| anyhow!("line {line}: id is {}, which {fault}", quoted(text)))?
            };
            by_first_line.insert(line, id);
        }
        rows.iter_mut().for_each(|row| row.id = by_first_line[&row.id]);
        Ok(Names(names))
    }
}
