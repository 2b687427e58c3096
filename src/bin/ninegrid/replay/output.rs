//! What a replay writes: JSON Lines on standard output, and perhaps its events as CSV.

use super::input::{Label, Names, step::Order, trace::Frame};
use crate::destination::cannot_write;
use anyhow::{Context, Result};
use ninegrid::{Change, Entity, EntityId, Gid, Reason, Rejection, Tick, Why};
use serde::Serialize;
use std::{
    fs::File,
    io::{self, BufWriter, ErrorKind, Write},
    path::Path,
};

type Count = fn(&Tick) -> u64;

/// What the summary adds up. After the first [`ALWAYS_SHOWN`], it leaves out a total of 0.
const COUNTS: [(&str, Count); 9] = [
    ("ticks", |_| 1),
    ("enters", Tick::enters),
    ("leaves", Tick::leaves),
    ("moves", Tick::moves),
    ("jumps", Tick::jumps),
    ("touches", Tick::touches),
    ("signals", Tick::signals),
    ("cells left", Tick::cells_left),
    ("cells entered", Tick::cells_entered),
];
const ALWAYS_SHOWN: usize = 4;

pub struct Output<'a> {
    stdout: Box<dyn Write>,
    /// Whether the run goes on after a reader such as `head` has gone away.
    outlives_reader: bool,
    csv: Option<(csv::Writer<File>, &'a Path)>,
    /// That of a change's lists.
    order: Order,
    pub names: &'a Names,
    totals: [u64; COUNTS.len()],
    rejected: u64,
}

/// A line of output, but for its closing brace. Its keys stay in the order in which they are added.
pub struct Json(Vec<u8>);

impl Json {
    /// Starts an answer to a line of the input.
    pub fn line(line: u64) -> Self {
        Self(format!(r#"{{"line":{line}"#).into())
    }

    pub fn tick(tick: u64) -> Self {
        Self(format!(r#"{{"tick":{tick}"#).into())
    }

    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        write!(self.0, r#","{key}":"#).expect("a vector takes any text");
        serde_json::to_writer(&mut self.0, &value).expect("a vector takes any plain data");
        self
    }

    fn with_if(self, is_wanted: bool, key: &str, value: impl Serialize) -> Self {
        if is_wanted { self.with(key, value) } else { self }
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
enum Event<'a> {
    Target(Label<'a>),
    /// A target with its fields.
    Touch(Label<'a>, u32),
    /// A signal's tag or a cell's gid.
    Number(u64),
}

impl<'a> Output<'a> {
    pub fn new(
        order: Order,
        names: &'a Names,
        csv: Option<&'a Path>,
        outlives_reader: bool,
    ) -> Result<Self> {
        let stdout = Box::new(BufWriter::with_capacity(1 << 16, io::stdout().lock()));
        let csv = csv.map(create_csv).transpose()?.zip(csv);
        let totals = Default::default();
        Ok(Self { stdout, outlives_reader, csv, order, names, totals, rejected: 0 })
    }

    pub fn tick(&mut self, tick: &Tick, frame: Option<Frame>) -> Result<()> {
        for (total, (_, count)) in self.totals.iter_mut().zip(COUNTS) {
            *total += count(tick);
        }
        let frame = frame.map(|frame| frame.to_string()).unwrap_or_default();
        let Self { order, names, .. } = *self;
        let targets = |order: Order, ids: &[EntityId]| {
            order.of(ids.to_vec()).into_iter().map(|id| Event::Target(names.label(id))).collect()
        };
        let cells = |gids: &[Gid]| {
            order.of(gids.to_vec()).into_iter().map(|gid| Event::Number(gid.0.into())).collect()
        };
        let touch = |(&id, &fields)| Event::Touch(names.label(id), fields);
        let mut changes: Vec<_> = tick.changes().collect();
        changes.sort_unstable_by_key(|change| change.watcher());
        for change in changes {
            let touched = order.of(change.touched().iter().zip(change.touched_fields()).collect());
            let lists = [
                ("leave", targets(order, change.left())),
                ("enter", targets(order, change.entered())),
                ("moved", targets(order, change.moved())),
                ("jumped", targets(order, change.jumped())),
                ("touched", touched.into_iter().map(touch).collect()),
                ("signals", change.signals().iter().copied().map(Event::Number).collect()),
                ("cells_left", cells(change.cells_left())),
                ("cells_entered", cells(change.cells_entered())),
            ];
            self.events(tick.number(), &frame, Some(change), &lists)?;
        }
        let waking = [
            ("unwatched", targets(Order::ById, tick.unwatched())),
            ("watched", targets(Order::ById, tick.watched())),
        ];
        self.events(tick.number(), &frame, None, &waking)
    }

    /// Writes the lists of one watcher's change, or with none, of who fell asleep and who woke.
    fn events(
        &mut self,
        tick: u64,
        frame: &str,
        change: Option<Change>,
        lists: &[(&str, Vec<Event>)],
    ) -> Result<()> {
        let watcher = change.map(|change| self.names.label(change.watcher()));
        let reset = change.is_some_and(|change| change.is_reset());
        if !reset && lists.iter().all(|(_, events)| events.is_empty()) {
            return Ok(());
        }
        let mut json = Json::tick(tick).with_if(watcher.is_some(), "watcher", watcher);
        json = json.with_if(reset, "reset", true);
        for (list, events) in lists {
            json = json.with_if(!events.is_empty(), list, events);
        }
        self.print(json)?;

        let Some((csv, path)) = &mut self.csv else { return Ok(()) };
        let watcher = watcher.map(csv_cell);
        for (list, events) in lists {
            for &event in events {
                let (target, value) = match event {
                    Event::Target(target) => (Some(target), None),
                    Event::Touch(target, fields) => (Some(target), Some(fields.into())),
                    Event::Number(number) => (None, Some(number)),
                };
                let row = (tick, frame, list, &watcher, target.map(csv_cell), reset, value);
                csv.serialize(row).with_context(|| cannot_write(path))?;
            }
        }
        Ok(())
    }

    pub fn entity(&mut self, about: Json, Entity { position, gid, z, .. }: Entity) -> Result<()> {
        let json = about.with("x", position.x).with("y", position.y);
        self.print(json.with_if(z != 0.0, "z", z).with("gid", gid))
    }

    pub fn rejection(&mut self, about: Json, rejection: &Rejection) -> Result<()> {
        self.rejected(about, rejection.reason(), &rejection.to_string())
    }

    pub fn rejected(&mut self, about: Json, reason: Reason, message: &str) -> Result<()> {
        self.rejected += 1;
        self.print(about.with("rejected", reason).with("message", self.names.reword(message)))
    }

    pub fn why(&mut self, about: Json, why: &Why) -> Result<()> {
        let json = about.with("sees", why.sees()).with("because", why.because.as_str());
        self.print(json.with("message", self.names.reword(&why.to_string())))
    }

    pub fn print(&mut self, Json(mut line): Json) -> Result<()> {
        line.extend(b"}\n");
        self.use_stdout(|stdout| stdout.write_all(&line))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.use_stdout(|stdout| stdout.flush())?;
        let Some((csv, path)) = &mut self.csv else { return Ok(()) };
        csv.flush().with_context(|| cannot_write(path))
    }

    pub fn summary(&self) -> String {
        let mut summary = String::new();
        for (place, ((name, _), total)) in COUNTS.into_iter().zip(self.totals).enumerate() {
            if place < ALWAYS_SHOWN || total > 0 {
                summary += &format!("{name} {total}, ");
            }
        }
        format!("{summary}rejected {}", self.rejected)
    }

    fn use_stdout(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match write(&mut self.stdout) {
            Err(error) if self.outlives_reader && error.kind() == ErrorKind::BrokenPipe => {
                self.stdout = Box::new(io::sink());
                Ok(())
            }
            written => written.context("can't write to standard output"),
        }
    }
}

fn create_csv(path: &Path) -> Result<csv::Writer<File>> {
    let mut csv = csv::Writer::from_path(path).with_context(|| cannot_write(path))?;
    csv.write_record(["tick", "frame", "event", "watcher", "target", "reset", "value"])?;
    Ok(csv)
}

/// A spreadsheet would run a name that starts as a formula does, unless it has an apostrophe.
fn csv_cell(label: Label) -> String {
    let text = label.to_string();
    if text.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}
